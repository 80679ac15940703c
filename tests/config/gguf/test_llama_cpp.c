/* Each architecture against what llama.cpp does with it: tests/data/llama_cpp.txt. */
#include "recipes.h"

#include <stdio.h>

enum { MAX_DIM = 576, MAX_WORDS = 256 };

/* The product of one fixed vector, rotated, with another: it follows every option of a rotation. */
static double probe(const posenc_config *config, int32_t layer) {
    const posenc_rope_options options = options_of(config, layer);
    float values[MAX_DIM];
    int32_t positions[] = {197, 41, 113, 7};
    assert_in_range(options.dim, 1, MAX_DIM);
    for (int j = 0; j < options.dim; j++) {
        values[j] = (float)sin(j * j + 1.0);
    }
    const posenc_tensor head = posenc_tensor_bshd(values, POSENC_F32, 1, 1, 1, options.dim);
    const posenc_tensor ids = posenc_tensor_bshd(positions, POSENC_I32, 1, 1,
                                                 options.axis_count ? options.axis_count : 1, 1);
    posenc_rope_options long_options = options;
    long_options.sequence_length = 256;
    posenc_rope *rope = NULL;
    assert_ok(posenc_rope_create(&long_options, &rope, &last_error));
    const posenc_call call = {.size = sizeof call, .ids = &ids};
    assert_ok(posenc_rope_apply_ex(rope, &head, &head, 1, &call, &last_error));
    posenc_rope_destroy(rope);
    double sum = 0;
    for (int j = 0; j < options.dim; j++) {
        sum += values[j] * cos(3.0 * j * j);
    }
    return sum;
}

/* The number that follows `letter` in a layer's word. */
static double field(const char *word, char letter, double fallback) {
    const char *at = strchr(word, letter);
    return at ? strtod(at + 1, NULL) : fallback;
}

static void check_layer(const posenc_config *config, int32_t layer, const char *word,
                        bool has_mscale) {
    const posenc_config_layer_info info = layer_of(config, layer);
    assert_int_equal(info.heads, (int)field(word, 'h', 0));
    assert_int_equal(info.key_heads, (int)field(word, 'k', 0));
    assert_int_equal(info.encodings & ~POSENC_ENCODING_OUTPUT_ROTATION,
                     (strchr(word, 'r') ? POSENC_ENCODING_ROPE : 0) |
                         (strchr(word, 'a') ? POSENC_ENCODING_ALIBI : 0) |
                         (strchr(word, 't') ? POSENC_ENCODING_TEMPERATURE : 0));
    if (info.attends) {
        assert_int_equal(info.dim, (int)field(word, 'd', 0));
    }
    if (strchr(word, 'r')) {
        /* ggml reckons its angles in float32. */
        assert_near(probe(config, layer), field(word, 'r', 0), 5e-4);
        /* Without mscale_all_dim, the model leaves its softmax alone, whatever llama.cpp does. */
        assert_relative(rope_of(config, layer, 0).softmax_multiplier,
                        has_mscale ? field(word, 's', 1) : 1, 1e-5);
    }
    if (strchr(word, 'a')) {
        posenc_alibi_options alibi = {.size = sizeof alibi};
        assert_ok(posenc_config_alibi_options(config, layer, &alibi, &last_error));
        assert_near(alibi.max_bias, field(word, 'a', 0), 0);
    }
}

static size_t split(char *text, const char *separators, char **parts) {
    size_t count = 0;
    char *rest = NULL;
    for (char *part = strtok_r(text, separators, &rest); part && count < MAX_WORDS;
         part = strtok_r(NULL, separators, &rest)) {
        parts[count++] = part;
    }
    return count;
}

typedef struct {
    const char *setting, *keys, *pattern;
    char *kinds[MAX_WORDS];
} expectation;

/* The library follows a file's YaRN ramp, so each file gets the ramp that llama.cpp gave it. The
 * files also hold keys that llama.cpp passes over, which only a chosen architecture may do. */
static const posenc_config *read_as(const char *name, const expectation *expected) {
    char *recipe = NULL, word[64];
    snprintf(word, sizeof word, " %s ", name);
    const bool reads_betas = strstr(" grok k2-horizon laguna mistral3 ", word);
    assert_true(
        asprintf(&recipe, "other %s %s rope.scaling.yarn_truncate=true %s", expected->setting,
                 expected->keys,
                 reads_betas ? "" : "rope.scaling.yarn_beta_fast= rope.scaling.yarn_beta_slow=") >
        0);
    const gguf_image image = image_of(destroy_later(free, recipe));
    char *whole = memcpy(destroy_later(free, calloc(image.length, 1)), image.data, image.written);
    posenc_config *config = NULL;
    assert_ok(posenc_config_parse_as(whole, image.length, name, &config, &last_error));
    keep_until_end(config);
    return config;
}

static void check_architecture(const char *name, const expectation *expected) {
    const posenc_config *config = read_as(name, expected);
    const int32_t layers = (int32_t)strspn(expected->pattern, "0123456789");
    assert_string_equal(info_of(config).family, name);
    assert_int_equal(info_of(config).layers, layers);
    for (int32_t i = 0; i < layers; i++) {
        describe_case("layer %d of %s, with%.90s", (int)i, name, expected->setting);
        check_layer(config, i, expected->kinds[expected->pattern[i] - '0'],
                    strstr(expected->setting, "yarn_log_multiplier") &&
                        strcmp(name, "glm-dsa") != 0);
    }
    posenc_learned_options table = {.size = sizeof table};
    posenc_config_learned_options(config, &table, NULL);
    assert_int_equal(table.max_positions, (int)field(expected->pattern, 'p', 0));
    end_case();
}

static void each_architecture_runs_as_in_llama_cpp(void **state) {
    (void)state;
    static char text[1 << 17];
    FILE *file = fopen(data_path("llama_cpp.txt"), "r");
    assert_non_null(file);
    assert_in_range(fread(text, 1, sizeof text, file), 1, sizeof text - 1);
    fclose(file);

    expectation expected = {.setting = ""};
    size_t cases = 0;
    char *rest = NULL, *columns[MAX_WORDS], *names[MAX_WORDS];
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (line[0] == '#' || line[0] == '>') {
            expected.setting = line + 1;
            continue;
        }
        if (split(line, "|", columns) != 4) {
            fail_at(HERE, "\"%s\" lacks a column", line);
        }
        expected.keys = columns[1];
        expected.pattern = columns[2] + 1;
        split(columns[3], " ", expected.kinds);
        const size_t count = split(columns[0], " ", names);
        for (size_t i = 0; i < count; i++, cases++) {
            check_architecture(names[i], &expected);
        }
    }
    assert_true(cases > 800);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_architecture_runs_as_in_llama_cpp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
