/* Prints what a config.json resolves to, for each tower and each kind of layer.
 *
 *     describe_config config.json [family]
 */
#include <inttypes.h>
#include <posenc/config.h>
#include <stdio.h>
#include <stdlib.h>

static posenc_error error;

static void check(posenc_status status) {
    if (status != POSENC_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static posenc_config_layer_info describe_layer(const posenc_config *config, int32_t layer) {
    posenc_config_layer_info info = {.size = sizeof info};
    check(posenc_config_describe_layer(config, layer, &info, &error));
    return info;
}

/* Prints the layers that are the same as `first`, as in "0-4, 6-10". */
static void print_layers(const posenc_config *config, int32_t first, int32_t layers) {
    for (int32_t start = first, end; start < layers; start = end + 1) {
        for (end = start; end < layers && describe_layer(config, end).same_as == first; end++) {
        }
        if (end > start) {
            printf("%s%" PRId32, start == first ? "layers " : ", ", start);
        }
        if (end > start + 1) {
            printf("-%" PRId32, end - 1);
        }
    }
}

static void print_rope(const posenc_config *config, int32_t layer) {
    static const char *const scalings[] = {"none",        "linear",       "NTK",
                                           "dynamic NTK", "Llama 3",      "YaRN",
                                           "LongRoPE",    "proportional", "explicit frequencies"};
    posenc_rope_options options = {.size = sizeof options, .cache_positions = -1};
    posenc_rope_info info = {.size = sizeof info};
    posenc_rope *rope;
    check(posenc_config_rope_options(config, layer, &options, &error));
    check(posenc_rope_create(&options, &rope, &error));
    check(posenc_rope_describe(rope, &info, &error));

    printf("  RoPE: %s pairs in channels %" PRId64 "-%" PRId64,
           options.layout == POSENC_LAYOUT_HALF ? "half" : "interleaved", options.rotary_start,
           options.rotary_start + options.rotary_dim - 1);
    if (options.base != 0) {
        printf(", base %.10g", options.base);
    }
    printf("\n  scaling: %s", scalings[options.scaling]);
    if (options.factor != 0) {
        printf(", factor %g", options.factor);
    }
    if (options.original_length != 0) {
        printf(", from %" PRId64 " positions", options.original_length);
    }
    printf("\n  frequencies %.7g to %.7g, amplitude %.7g, softmax multiplier %.7g\n",
           info.frequencies[0], info.frequencies[info.pair_count - 1], info.amplitude,
           info.softmax_multiplier);
    if (info.axis_count > 1) {
        printf("  axis of each pair: ");
        for (int32_t pair = 0; pair < info.pair_count; pair++) {
            printf("%" PRId32, info.pair_axes[pair]);
        }
        printf("\n");
    }
    posenc_rope_destroy(rope);
}

static void print_encodings(const posenc_config *config, int32_t layer, int32_t encodings) {
    if (encodings == 0) {
        printf("  no encoding in attention\n");
    }
    if (encodings & POSENC_ENCODING_ROPE) {
        print_rope(config, layer);
    }
    if (encodings & POSENC_ENCODING_ALIBI) {
        posenc_alibi_options alibi = {.size = sizeof alibi};
        check(posenc_config_alibi_options(config, layer, &alibi, &error));
        printf("  ALiBi: maximum bias %g, scale %g\n", alibi.max_bias != 0 ? alibi.max_bias : 8,
               alibi.scale != 0 ? alibi.scale : 1);
    }
    if (encodings & POSENC_ENCODING_T5) {
        posenc_t5_options t5 = {.size = sizeof t5};
        check(posenc_config_t5_options(config, layer, &t5, &error));
        printf("  T5 bias: %s, %" PRId64 " buckets up to distance %" PRId64 "\n",
               t5.bidirectional ? "bidirectional" : "causal", t5.buckets, t5.max_distance);
    }
    if (encodings & POSENC_ENCODING_RELATIVE) {
        posenc_relative_options relative = {.size = sizeof relative};
        check(posenc_config_relative_options(config, layer, &relative, &error));
        static const char *const maps[] = {"explicit", "clipped", "DeBERTa's", "T5's", "a window"};
        printf("  relative terms, whose map is %s\n", maps[relative.map]);
    }
    if (encodings & POSENC_ENCODING_OUTPUT_ROTATION) {
        printf("  attention's output is turned back by the query's position\n");
    }
    if (encodings & POSENC_ENCODING_TEMPERATURE) {
        posenc_temperature_options temperature = {.size = sizeof temperature};
        check(posenc_config_temperature_options(config, layer, &temperature, &error));
        static const char *const formulas[] = {"", "Llama 4", "Ministral 3", "log n"};
        printf("  temperature: %s, beta %g, length %" PRId64 "\n", formulas[temperature.formula],
               temperature.beta, temperature.original_length);
    }
}

static void print_embedding(const posenc_config *config) {
    posenc_learned_options table = {.size = sizeof table};
    posenc_sinusoidal_options sinusoids = {.size = sizeof sinusoids};
    if (posenc_config_learned_options(config, &table, NULL) == POSENC_OK) {
        printf("adds a table of %" PRId64 " channels, from row %" PRId32 "\n", table.dim,
               table.row_offset);
    }
    if (posenc_config_sinusoidal_options(config, &sinusoids, NULL) == POSENC_OK) {
        printf("adds sinusoids of %" PRId64 " channels, from position %" PRId64 "\n", sinusoids.dim,
               sinusoids.position_offset);
    }
}

static void print_model(const posenc_config *config) {
    for (size_t i = 0; posenc_config_warning(config, i); i++) {
        fprintf(stderr, "warning: %s\n", posenc_config_warning(config, i));
    }
    posenc_config_info model = {.size = sizeof model};
    check(posenc_config_describe(config, &model, &error));
    printf("%s: %" PRId32 " layers, %" PRId64 " positions\n", model.family, model.layers,
           model.max_positions);
    print_embedding(config);

    for (int32_t layer = 0; layer < model.layers; layer++) {
        const posenc_config_layer_info info = describe_layer(config, layer);
        if (info.same_as != layer) {
            continue;
        }
        print_layers(config, layer, model.layers);
        if (info.attends) {
            printf(": %" PRId64 " heads (%" PRId64 " for keys) of %" PRId64
                   " channels, softmax scale %.7g\n",
                   info.heads, info.key_heads, info.dim, info.softmax_scale);
            print_encodings(config, layer, info.encodings);
        } else {
            printf(": no attention\n");
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 2 && argc != 3) {
        fprintf(stderr, "usage: describe_config config.json [family]\n");
        return EXIT_FAILURE;
    }
    posenc_config *config;
    check(argc == 3 ? posenc_config_load_as(argv[1], argv[2], &config, &error)
                    : posenc_config_load(argv[1], &config, &error));
    print_model(config);
    const char *name;
    for (size_t i = 0; (name = posenc_config_tower_name(config, i)); i++) {
        const posenc_config *tower;
        if (posenc_config_tower(config, name, &tower, &error) == POSENC_OK) {
            printf("\n%s tower, ", name);
            print_model(tower);
        } else {
            printf("\n%s\n", error.message);
        }
    }
    posenc_config_destroy(config);
    return EXIT_SUCCESS;
}
