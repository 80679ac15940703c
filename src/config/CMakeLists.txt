posenc_add_library(posenc_config config SOURCES
    families/embeddings.c
    families/lookup.c
    families/placements.c
    families/read_axial.c
    families/read_biases.c
    families/read_layers.c
    families/read_remote.c
    families/read_sizes.c
    families/read_towers.c
    families/remote.c
    families/text.c
    families/towers.c
    families/vision.c
    families/wrappers.c
    gguf/architectures.c
    gguf/axes.c
    gguf/bytes.c
    gguf/front_end.c
    gguf/header.c
    gguf/hooks.c
    gguf/keys.c
    gguf/layers.c
    gguf/rotation.c
    gguf/shards.c
    gguf/tensors.c
    gguf/unread.c
    json/axes.c
    json/embedding.c
    json/front_end.c
    json/meaning.c
    json/parse.c
    json/placement.c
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
    model/ids.c
    model/layers.c
    model/model.c
    model/positions.c
    model/query.c
    model/segments.c)
target_include_directories(posenc_config PRIVATE .)
target_link_libraries(posenc_config PUBLIC posenc PRIVATE json-c::json-c)
# A GGUF file may be larger than a 32-bit offset reaches, as on Windows.
target_compile_definitions(posenc_config PRIVATE _FILE_OFFSET_BITS=64)
