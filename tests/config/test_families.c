/* What holds for every row of the tables. */
#include "fixtures.h"

#include <stdio.h>

static void names_are_unique(void **state) {
    (void)state;
    size_t count = 0;
    for (; posenc_config_family(count); count++) {
        for (size_t i = 0; i < count; i++) {
            assert_string_not_equal(posenc_config_family(i), posenc_config_family(count));
        }
    }
    assert_true(count > 150);
    assert_null(posenc_config_family(SIZE_MAX));
}

/* Returns whether it was accepted. */
static bool is_usable_or_refused(const char *json) {
    posenc_config *config = NULL;
    describe_case("%s", json);
    reset_last_error();
    const posenc_status status = posenc_config_parse(json, strlen(json), &config, &last_error);
    if (status != POSENC_OK) {
        assert_true(status == POSENC_ERROR_INVALID || status == POSENC_ERROR_UNSUPPORTED);
        assert_true(strstr(last_error.message, " is ") || strstr(last_error.message, "rope_"));
        assert_null(config);
        return false;
    }
    keep_until_end(config);
    for (int32_t layer = 0; layer < info_of(config).layers; layer++) {
        if (layer_of(config, layer).same_as == layer) {
            const posenc_rope_info rope = rope_of(config, layer, 1 << 20);
            assert_true(isfinite(rope.amplitude) && rope.amplitude > 0);
        }
    }
    end_case();
    return true;
}

static const char *const top_keys[] = {"hidden_size",
                                       "num_attention_heads",
                                       "num_key_value_heads",
                                       "num_hidden_layers",
                                       "head_dim",
                                       "max_position_embeddings",
                                       "original_max_position_embeddings",
                                       "rope_theta",
                                       "rotary_dim",
                                       "partial_rotary_factor",
                                       "qk_rope_head_dim",
                                       "layer_types",
                                       "sliding_window_pattern",
                                       "no_rope_layers",
                                       "layer_rope_theta",
                                       "per_layer_config",
                                       "attn_config",
                                       "text_config",
                                       "rope_parameters",
                                       "hybrid_override_pattern",
                                       "attn_layer_indices",
                                       "block_types",
                                       "first_k_dense_replace",
                                       "compress_ratios",
                                       "global_head_dim",
                                       "local_rope_theta"};
static const char *const block_keys[] = {"factor",
                                         "rope_theta",
                                         "partial_rotary_factor",
                                         "original_max_position_embeddings",
                                         "beta_fast",
                                         "mscale_all_dim",
                                         "attention_factor",
                                         "mrope_section",
                                         "short_factor",
                                         "long_factor",
                                         "alpha",
                                         "llama_4_scaling_beta",
                                         "full_attention"};
static const char *const types[] = {"default", "linear",   "dynamic",
                                    "yarn",    "longrope", "proportional"};
static const char *const values[] = {"null",
                                     "0",
                                     "1",
                                     "2",
                                     "3",
                                     "4",
                                     "64",
                                     "0.5",
                                     "-1",
                                     "1e-18",
                                     "1e18",
                                     "4096",
                                     "NaN",
                                     "true",
                                     "\"LG\"",
                                     "[]",
                                     "[1, 2]",
                                     "[0, 0, 0]",
                                     "[[]]",
                                     "{}",
                                     "{\"0\": {\"head_dim\": 2}}",
                                     "[\"mamba\", \"sliding_attention\"]",
                                     "{\"rope_theta\": 9}"};

#define ANY(array) (array)[random_int(&random, 0, COUNT_OF(array) - 1)]

static void any_config_is_usable_or_refused(void **state) {
    (void)state;
    struct random random = random_stream(1);
    int accepted = 0, tried = 0;
    for (size_t i = 0; posenc_config_family(i); i++) {
        for (int n = 0; n < property_cases(60); n++, tried++) {
            char json[512];
            int length = snprintf(json, sizeof json, "{\"model_type\": \"%s\", \"%s\": %s",
                                  posenc_config_family(i), ANY(top_keys), ANY(values));
            if (n % 2) {
                length +=
                    snprintf(json + length, sizeof json - (size_t)length,
                             ", \"num_hidden_layers\": 2, \"rope_scaling\": {\"type\": \"%s\","
                             " \"factor\": 2, \"%s\": %s}",
                             ANY(types), ANY(block_keys), ANY(values));
            }
            memcpy(json + length, "}", sizeof "}");
            accepted += is_usable_or_refused(json);
        }
    }
    assert_in_range(accepted, tried / 10, tried - tried / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(names_are_unique),
        TEST(any_config_is_usable_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
