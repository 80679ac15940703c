/* What an engine needs beside a layer's rotation. */
#include "fixtures.h"

#define YARN "'rope_scaling': {'type': 'yarn', 'factor': 40, 'mscale': 1, 'mscale_all_dim': 1}"

static void the_softmax_scale_is_the_whole_factor(void **state) {
    (void)state;
    const double correction = 1 + 0.1 * log(40);
    const struct {
        const char *fixture;
        int32_t layer;
        double scale;
    } cases[] = {{OF("llama", TINY), 0, 0.5},
                 {OF("llama", TINY ", " YARN), 0, 0.5},
                 {OF("granite", TINY ", 'attention_multiplier': 0.015625"), 1, 0.015625},
                 {OF("granitemoehybrid", TINY ", 'layer_types': ['mamba', 'attention']"), 0, 0},
                 {OF("granitemoehybrid", TINY ", 'layer_types': ['mamba', 'attention']"), 1, 1},
                 {OF("gemma2", "'query_pre_attn_scalar': 144"), 0, 1.0 / 12},
                 {OF("gemma3", "'text_config': {'head_dim': 128}"), 5, 1.0 / 16},
                 {OF("gemma4_text", TINY), 1, 1},
                 {OF("t5", "'d_kv': 64"), 7, 1},
                 {OF("gpt2", "'scale_attn_by_inverse_layer_idx': true"), 3, 1.0 / 32},
                 {OF("mpt", "'attn_config': {'softmax_scale': 0.25}"), 0, 0.25},
                 {OF("deepseek_v3", YARN), 0, correction * correction / sqrt(192)}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_near(layer_of(parsed(cases[i].fixture), cases[i].layer).softmax_scale,
                    cases[i].scale, 1e-15);
    }
    const posenc_config *indexer = tower_of(parsed(OF("deepseek_v32", YARN)), "indexer");
    assert_near(layer_of(indexer, 0).softmax_scale, 0, 0);
}

static void a_struct_of_1_1_gets_no_softmax_scale(void **state) {
    (void)state;
    posenc_config_layer_info info = {.size = offsetof(posenc_config_layer_info, softmax_scale),
                                     .softmax_scale = 7};
    assert_ok(posenc_config_describe_layer(parsed(OF("llama", TINY)), 0, &info, &last_error));
    assert_true(info.dim == 4 && info.softmax_scale == 7);
}

#define V4(keys) OF("deepseek_v4", "'num_hidden_layers': 2, 'qk_rope_head_dim': 64, " keys)

static void deepseek_v4_turns_its_output_back(void **state) {
    (void)state;
    const posenc_config *config = parsed(V4("'compress_ratios': [0, 4]"));
    for (int32_t layer = 0; layer < 2; layer++) {
        assert_int_equal(layer_of(config, layer).encodings,
                         POSENC_ENCODING_ROPE | POSENC_ENCODING_OUTPUT_ROTATION);
        assert_int_equal(options_of(config, layer).rotary_start, 448);
    }
    assert_int_equal(layer_of(tower_of(config, "indexer"), 1).encodings, POSENC_ENCODING_ROPE);
}

static void layers_that_predict_further_tokens_are_a_tower(void **state) {
    (void)state;
    static const struct {
        const char *fixture;
        double base;
    } cases[] = {{V4("'compress_ratios': [0, 4, 0]"), 1e4},
                 {V4("'compress_ratios': [0, 4, 128]"), 1.6e5},
                 {V4("'layer_types': ['sliding_attention', 'compressed_sparse_attention']"), 1e4},
                 {OF("deepseek_v3", TINY ", 'num_nextn_predict_layers': 1, 'rope_theta': 9"), 9}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const posenc_config *config = parsed(cases[i].fixture), *mtp = tower_of(config, "mtp");
        assert_int_equal(info_of(config).layers, 2);
        assert_int_equal(info_of(mtp).layers, 1);
        assert_int_equal(layer_of(mtp, 0).encodings, layer_of(config, 0).encodings);
        assert_near(options_of(mtp, 0).base, cases[i].base, 0);
    }
    const posenc_config *tower, *unknown = parsed(OF("llama", "'num_nextn_predict_layers': 1"));
    assert_refused(posenc_config_tower(unknown, "mtp", &tower, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "num_nextn_predict_layers is 1|not known");
    assert_null(
        posenc_config_tower_name(parsed(OF("deepseek_v3", "'num_nextn_predict_layers': 0")), 0));
}

static void a_slice_has_the_rotated_channels_alone(void **state) {
    (void)state;
    const posenc_config *config = parsed(OF("deepseek_v3", YARN));
    posenc_rope_options whole = options_of(config, 0), slice = whole;
    assert_ok(posenc_config_rope_slice_options(config, 0, &slice, &last_error));
    assert_true(whole.dim == 192 && whole.rotary_start == 128);
    whole.dim = 64;
    whole.rotary_start = 0;
    assert_memory_equal(&slice, &whole, sizeof slice);
    assert_refused(posenc_config_rope_slice_options(parsed(OF("smollm3", "'vocab_size': 9")), 3,
                                                    &slice, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "layer 3|no rotation");
    assert_memory_equal(&slice, &whole, sizeof slice);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_softmax_scale_is_the_whole_factor),
        TEST(a_struct_of_1_1_gets_no_softmax_scale),
        TEST(deepseek_v4_turns_its_output_back),
        TEST(layers_that_predict_further_tokens_are_a_tower),
        TEST(a_slice_has_the_rotated_channels_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
