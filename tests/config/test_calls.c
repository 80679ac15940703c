/* The contract of the calls themselves. */
#include "fixtures.h"

static void one_struct_serves_layer_after_layer(void **state) {
    (void)state;
    const posenc_config *config = parsed("{'model_type': 'smollm3'}");
    for (int32_t layer = 2; layer < 4; layer++) {
        posenc_rope_options used, expected = options_of(config, layer);
        memset(&used, 0x55, sizeof used);
        used.size = sizeof used;
        expected.threads = used.threads;
        expected.isa = used.isa;
        expected.cache_positions = used.cache_positions;
        expected.sequence_length = used.sequence_length;
        expected.float32_angles = used.float32_angles;
        assert_ok(posenc_config_rope_options(config, layer, &used, &last_error));
        assert_memory_equal(&used, &expected, sizeof used);
    }
}

static void warnings_end_with_null(void **state) {
    (void)state;
    const posenc_config *config = parsed("{'model_type': 'qwen2', 'num_attention_heads': 8}");
    assert_non_null(strstr(posenc_config_warning(config, 0), "num_key_value_heads"));
    assert_null(posenc_config_warning(config, 1));
    assert_null(posenc_config_warning(config, SIZE_MAX));
    assert_null(posenc_config_warning(parsed("{'model_type': 'qwen2'}"), 0));
    assert_null(posenc_config_warning(NULL, 0));
}

static void a_size_is_checked_and_kept(void **state) {
    (void)state;
    const posenc_config *config = parsed("{'model_type': 'llama'}");
    struct {
        posenc_rope_options options;
        int64_t later_field;
    } grown = {0};
    assert_refused(posenc_config_rope_options(config, 0, &grown.options, &last_error),
                   POSENC_ERROR_INVALID, "options.size is 0");
    grown.options.size = offsetof(posenc_rope_options, block_dim);
    assert_refused(posenc_config_rope_options(config, 0, &grown.options, &last_error),
                   POSENC_ERROR_INVALID, "options.size");
    grown.options.size = sizeof grown;
    grown.later_field = 1;
    assert_refused(posenc_config_rope_options(config, 0, &grown.options, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "does not know");
    assert_int_equal(grown.options.dim, 0);
    grown.later_field = 0;
    assert_ok(posenc_config_rope_options(config, 0, &grown.options, &last_error));
    assert_int_equal(grown.options.size, sizeof grown);
    assert_int_equal(grown.options.dim, 128);

    assert_refused(posenc_config_describe(config, &(posenc_config_info){0}, &last_error),
                   POSENC_ERROR_INVALID, "info.size");
    assert_int_equal(info_of(config).size, sizeof(posenc_config_info));
    assert_int_equal(layer_of(config, 0).size, sizeof(posenc_config_layer_info));
}

static void a_layer_must_exist_and_have_the_encoding(void **state) {
    (void)state;
    const posenc_config *config = parsed("{'model_type': 'llama', " TINY "}");
    posenc_config_layer_info info = {.size = sizeof info};
    posenc_rope_options rope = {.size = sizeof rope};
    posenc_alibi_options alibi = {.size = sizeof alibi};
    posenc_t5_options t5 = {.size = sizeof t5};
    posenc_temperature_options temperature = {.size = sizeof temperature};
    posenc_error *error = &last_error;
    const posenc_status range = POSENC_ERROR_RANGE, unsupported = POSENC_ERROR_UNSUPPORTED;
    for (int32_t layer = -1; layer <= 2; layer += 3) {
        assert_refused(posenc_config_describe_layer(config, layer, &info, error), range, "0 to 1");
        assert_refused(posenc_config_rope_options(config, layer, &rope, error), range, "layer");
        assert_refused(posenc_config_alibi_options(config, layer, &alibi, error), range, "layer");
        assert_refused(posenc_config_t5_options(config, layer, &t5, error), range, "layer");
        assert_refused(posenc_config_temperature_options(config, layer, &temperature, error), range,
                       "layer");
    }
    assert_refused(posenc_config_alibi_options(config, 0, &alibi, error), unsupported, "no ALiBi");
    assert_refused(posenc_config_t5_options(config, 0, &t5, error), unsupported, "no T5");
}

static void a_null_argument_is_named(void **state) {
    (void)state;
    posenc_config *config = parsed("{'model_type': 'llama'}");
    posenc_config_info info = {.size = sizeof info};
    posenc_error *error = &last_error;
    const posenc_status invalid = POSENC_ERROR_INVALID;
    assert_refused(posenc_config_load(NULL, &config, error), invalid, "path is NULL");
    assert_refused(posenc_config_load("x", NULL, error), invalid, "config is NULL");
    assert_refused(posenc_config_load_as("x", NULL, &config, error), invalid, "family is NULL");
    assert_refused(posenc_config_parse(NULL, 2, &config, error), invalid, "json is NULL");
    assert_refused(posenc_config_parse(NULL, 0, &config, error), invalid, "not UTF-8 JSON");
    assert_refused(posenc_config_parse("{}", 2, NULL, error), invalid, "config is NULL");
    assert_refused(posenc_config_parse_as("{}", 2, NULL, &config, error), invalid,
                   "family is NULL");
    assert_refused(posenc_config_describe(NULL, &info, error), invalid, "config is NULL");
    assert_refused(posenc_config_rope_options(config, 0, NULL, error), invalid, "options is NULL");
    assert_int_equal(posenc_config_parse("{}", 2, &config, NULL), invalid);
    posenc_config_destroy(NULL);
}

static void a_family_overrides_the_model_type(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{" TINY "}", "cohere"},
        {"{'model_type': 'llama', " TINY "}", "cohere"},
        {"{'model_type': 'alpaca9', 'text_config': {'model_type': 'x', " TINY "}}", "cohere"},
        {"{'model_type': 'alpaca9', 'text_config': {'model_type': 'cohere', " TINY "}}", "llava"}};
    posenc_config *config = NULL;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(posenc_config_parse_as(json_of(cases[i][0]), strlen(cases[i][0]), cases[i][1],
                                         &config, &last_error));
        keep_until_end(config);
        assert_string_equal(info_of(config).family, "cohere");
        assert_int_equal(options_of(config, 0).layout, POSENC_LAYOUT_INTERLEAVED);
        assert_int_equal(options_of(config, 0).dim, 4);
    }
    assert_refused(posenc_config_parse_as("{}", 2, "alpaca9", &config, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "family|alpaca9");
    const char *nested = json_of("{'model_type': 'alpaca9', 'llm_config': {" TINY "}}");
    assert_refused(posenc_config_parse_as(nested, strlen(nested), "llama", &config, &last_error),
                   POSENC_ERROR_INVALID, "num_attention_heads|missing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(one_struct_serves_layer_after_layer),
        TEST(warnings_end_with_null),
        TEST(a_size_is_checked_and_kept),
        TEST(a_layer_must_exist_and_have_the_encoding),
        TEST(a_null_argument_is_named),
        TEST(a_family_overrides_the_model_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
