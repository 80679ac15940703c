#include "config.h"
#include "require.h"
#include "segments.h"

#include <float.h>
#include <posenc/config.h>

static posenc_error error;

static void create_rope(const posenc_config *config, int32_t layer, int64_t sequence_length) {
    posenc_rope_options options = {
        .size = sizeof options, .cache_positions = -1, .sequence_length = sequence_length};
    posenc_rope *rope = NULL;
    require(succeeded(posenc_config_rope_options(config, layer, &options, &error), &error),
            "each layer has a rotation, if only an empty one");
    const bool created = succeeded(posenc_rope_create(&options, &rope, &error), &error);
    require(created || sequence_length != 0, "a layer's rotation can be created");
    posenc_rope_destroy(rope);
}

static void create_temperature(const posenc_config *config, int32_t layer) {
    posenc_temperature_options options = {.size = sizeof options};
    posenc_temperature *temperature = NULL;
    require(succeeded(posenc_config_temperature_options(config, layer, &options, &error), &error) &&
                succeeded(posenc_temperature_create(&options, &temperature, &error), &error),
            "a layer's temperature can be created");
    posenc_temperature_destroy(temperature);
}

static bool creates_alibi(const posenc_config *config, int32_t layer) {
    posenc_alibi_options options = {.size = sizeof options};
    posenc_alibi *alibi = NULL;
    const bool created =
        succeeded(posenc_config_alibi_options(config, layer, &options, &error), &error) &&
        succeeded(posenc_alibi_create(&options, &alibi, &error), &error);
    posenc_alibi_destroy(alibi);
    return created;
}

static bool creates_t5(const posenc_config *config, int32_t layer) {
    static float row[1 << 16];
    posenc_t5_options options = {.size = sizeof options};
    if (!succeeded(posenc_config_t5_options(config, layer, &options, &error), &error)) {
        return false;
    }
    posenc_tensor weights =
        posenc_tensor_bshd(row, POSENC_F32, 1, options.buckets, 1, options.heads);
    weights.seq_stride = 0;
    options.weights = &weights;
    posenc_t5 *t5 = NULL;
    const bool created = succeeded(posenc_t5_create(&options, &t5, &error), &error);
    posenc_t5_destroy(t5);
    return created;
}

static void create_embeddings(const posenc_config *config) {
    static float row[1 << 16];
    posenc_learned_options table = {.size = sizeof table};
    posenc_sinusoidal_options sinusoids = {.size = sizeof sinusoids, .cache_positions = -1};
    if (succeeded(posenc_config_learned_options(config, &table, &error), &error)) {
        posenc_tensor weights = posenc_tensor_bshd(
            row, POSENC_F32, 1, table.max_positions + table.row_offset, 1, table.dim);
        posenc_learned *learned = NULL;
        weights.seq_stride = 0;
        table.weights = &weights;
        require(succeeded(posenc_learned_create(&table, &learned, &error), &error),
                "a model's table can be created");
        posenc_learned_destroy(learned);
    }
    if (succeeded(posenc_config_sinusoidal_options(config, &sinusoids, &error), &error)) {
        posenc_sinusoidal *sinusoidal = NULL;
        require(succeeded(posenc_sinusoidal_create(&sinusoids, &sinusoidal, &error), &error),
                "a model's sinusoids can be created");
        posenc_sinusoidal_destroy(sinusoidal);
    }
}

static void use_layers(const posenc_config *config) {
    posenc_config_info model = {.size = sizeof model};
    require(succeeded(posenc_config_describe(config, &model, &error), &error) && model.layers > 0,
            "a model has layers");
    for (int32_t layer = 0; layer < model.layers; layer++) {
        posenc_config_layer_info info = {.size = sizeof info};
        require(succeeded(posenc_config_describe_layer(config, layer, &info, &error), &error) &&
                    info.same_as >= 0 && info.same_as <= layer,
                "a layer is like itself or an earlier one");
        if (info.same_as == layer) {
            create_rope(config, layer, 0);
            create_rope(config, layer, 1 << 20);
            create_temperature(config, layer);
            require(info.softmax_scale >= 0 && info.softmax_scale <= DBL_MAX,
                    "a softmax scale is finite");
            require(creates_alibi(config, layer) == !!(info.encodings & POSENC_ENCODING_ALIBI) &&
                        creates_t5(config, layer) == !!(info.encodings & POSENC_ENCODING_T5),
                    "just the biases that a layer names can be created");
        }
    }
}

static void use_model(const posenc_config *config) {
    use_layers(config);
    create_embeddings(config);
    for (size_t count = 1; count <= 3; count++) {
        place_drawn_segments(config, count);
    }
    for (size_t i = 0; posenc_config_warning(config, i); i++) {
        require(posenc_config_warning(config, i)[0], "a warning says something");
    }
    const posenc_config *tower;
    for (size_t i = 0; posenc_config_tower_name(config, i); i++) {
        if (succeeded(
                posenc_config_tower(config, posenc_config_tower_name(config, i), &tower, &error),
                &error)) {
            use_model(tower);
        }
    }
}

static void use_and_destroy(posenc_status status, posenc_config *config) {
    if (succeeded(status, &error)) {
        use_model(config);
        posenc_config_destroy(config);
    } else {
        require(!config, "a failure writes nothing");
    }
}

void read_as(const char *bytes, size_t size, const char *family) {
    posenc_config *config = NULL;
    const posenc_status status = family
                                     ? posenc_config_parse_as(bytes, size, family, &config, &error)
                                     : posenc_config_parse(bytes, size, &config, &error);
    use_and_destroy(status, config);
}

void read_file(const char *path) {
    posenc_config *config = NULL;
    const posenc_status status = posenc_config_load(path, &config, &error);
    use_and_destroy(status, config);
}
