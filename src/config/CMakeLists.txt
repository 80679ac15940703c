posenc_add_library(posenc_config config SOURCES
    axes.c families.c load.c parse.c query.c read_biases.c read_layers.c read_sizes.c resolve.c
    rope_block.c rotation.c scaling.c schedule.c shape.c storage.c values.c wrappers.c)
target_link_libraries(posenc_config PUBLIC posenc PRIVATE json-c::json-c)
