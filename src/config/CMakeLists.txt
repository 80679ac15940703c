posenc_add_library(posenc_config config SOURCES
    families/embeddings.c
    families/lookup.c
    families/read_biases.c
    families/read_layers.c
    families/read_remote.c
    families/read_sizes.c
    families/read_towers.c
    families/remote.c
    families/text.c
    families/towers.c
    families/wrappers.c
    json/axes.c
    json/embedding.c
    json/front_end.c
    json/meaning.c
    json/parse.c
    json/resolve.c
    json/rope_block.c
    json/rotation.c
    json/scaling.c
    json/schedule.c
    json/shape.c
    json/unread.c
    json/values.c
    load.c
    model/fault.c
    model/layers.c
    model/model.c
    model/query.c)
target_include_directories(posenc_config PRIVATE .)
target_link_libraries(posenc_config PUBLIC posenc PRIVATE json-c::json-c)
