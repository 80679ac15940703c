posenc_add_library(posenc_config config SOURCES
    catalogue/audio.c
    catalogue/catalogue.c
    catalogue/defaults.c
    catalogue/diffusion.c
    catalogue/embeddings.c
    catalogue/facts.c
    catalogue/gguf.c
    catalogue/gguf_traits.c
    catalogue/relative.c
    catalogue/remote.c
    catalogue/text.c
    catalogue/traits.c
    catalogue/vision.c
    catalogue/wrappers.c
    gguf/bytes.c
    gguf/factors.c
    gguf/front_end.c
    gguf/header.c
    gguf/keys.c
    gguf/shards.c
    gguf/tensors.c
    json/front_end.c
    json/meaning.c
    json/towers.c
    json/unread.c
    load.c
    model/fault.c
    model/ids.c
    model/layers.c
    model/model.c
    model/positions.c
    model/query.c
    model/segments.c
    resolve/biases.c
    resolve/embedding.c
    resolve/handles.c
    resolve/layers.c
    resolve/placement.c
    resolve/rotation.c
    resolve/scaling.c
    rules/formula.c
    rules/functions.c
    rules/json.c
    rules/lists.c
    rules/messages.c
    rules/rules.c
    rules/syntax.c
    rules/values.c)
target_include_directories(posenc_config PRIVATE .)
target_link_libraries(posenc_config PUBLIC posenc PRIVATE json-c::json-c)
# A GGUF file may be larger than a 32-bit offset reaches, as on Windows.
target_compile_definitions(posenc_config PRIVATE _FILE_OFFSET_BITS=64)
