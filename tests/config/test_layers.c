/* Which layer has which encoding. */
#include "fixtures.h"

#include <stdio.h>

/* A letter for each layer: . no attention, - no encoding, or the sum of its encodings' bits. */
static void layers_have_their_encodings(void **state) {
    (void)state;
#define SIX "'num_hidden_layers': 6"
    static const char *const cases[][2] = {
        {"{'model_type': 'smollm3', " SIX "}", "111-11"},
        {"{'model_type': 'smollm3', " SIX ", 'no_rope_layers': [0, 1, 1, 1, 0, 1]}", "-111-1"},
        {"{'model_type': 'llama4', 'text_config': {" SIX ", 'no_rope_layers': []}}", "111811"},
        {"{'model_type': 'llama4_text', " SIX ", 'attn_temperature_tuning': 4}", "111811"},
        {"{'model_type': 'llama4_text', " SIX ", 'attn_temperature_tuning': false}", "111-11"},
        {"{'model_type': 'ministral3', " SIX "}", "999999"},
        {"{'model_type': 'ministral3', " SIX ", 'rope_parameters': {'rope_theta': 1e6}}", "111111"},
        {"{'model_type': 'cohere2', " SIX ", 'sliding_window_pattern': 3}", "11-11-"},
        {"{'model_type': 'exaone4', " SIX ", 'sliding_window_pattern': 'LG'}", "1-1-1-"},
        {"{'model_type': 'exaone4', " SIX ", 'sliding_window': null}", "111111"},
        {"{'model_type': 'qwen3_next', " SIX ", 'full_attention_interval': 3}", "..1..1"},
        {"{'model_type': 'bamba', " SIX ", 'attn_layer_indices': [4, 1]}", ".1..1."},
        {"{'model_type': 'jamba', " SIX "}", "....-."},
        {"{'model_type': 'nemotron_h', 'hybrid_override_pattern': 'M*-E*'}", ".-..-"},
        {"{'model_type': 'granitemoehybrid', " TINY ", 'layer_types': ['attention', 'mamba']}",
         "-."},
        {"{'model_type': 'mllama_text_model', " SIX "}", "111-11"},
        {"{'model_type': 'falcon', " TINY ", 'alibi': true}", "22"},
        {"{'model_type': 'bloom', 'n_layer': 3}", "222"},
        {"{'model_type': 't5', 'num_layers': 1, 'num_decoder_layers': 2}", "444"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const posenc_config *config = parsed(cases[i][0]);
        char letters[8] = "";
        assert_int_equal(info_of(config).layers, strlen(cases[i][1]));
        for (int32_t layer = 0; layer < info_of(config).layers; layer++) {
            const posenc_config_layer_info info = layer_of(config, layer);
            letters[layer] = ".-123456789"[info.attends + info.encodings];
            assert_int_equal(options_of(config, layer).layout == POSENC_LAYOUT_NONE,
                             !(info.encodings & POSENC_ENCODING_ROPE));
        }
        assert_string_equal(letters, cases[i][1]);
    }
}

static void layers_that_resolve_alike_are_the_same(void **state) {
    (void)state;
    const posenc_config *distinct = parsed("{'model_type': 'gemma3_text'}");
    assert_int_equal(layer_of(distinct, 6).same_as, 0);
    assert_int_equal(layer_of(distinct, 11).same_as, 5);
    const posenc_config *alike =
        parsed("{'model_type': 'modernbert', " TINY ", 'local_rope_theta': 160000, 'rope_scaling':"
               " {'type': 'longrope', 'short_factor': [1, 2], 'long_factor': [3, 4]}}");
    assert_int_equal(layer_of(alike, 1).same_as, 0);
}

static void a_layer_may_have_its_own_heads(void **state) {
    (void)state;
#define GEMMA4 "{'model_type': 'gemma4_text', " TINY ", 'num_key_value_heads': 2, 'head_dim': 8, "
    static const char *const fixtures[] = {
        GEMMA4 "'global_head_dim': 16, 'attention_k_eq_v': true, 'num_global_key_value_heads': 1}",
        GEMMA4 "'per_layer_config': {'01': {'head_dim': 16, 'num_key_value_heads': 1}}}"};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        const posenc_config *config = parsed(fixtures[i]);
        assert_int_equal(layer_of(config, 0).dim, 8);
        assert_int_equal(layer_of(config, 0).key_heads, 2);
        assert_int_equal(layer_of(config, 1).dim, 16);
        assert_int_equal(layer_of(config, 1).heads, 2);
        assert_int_equal(layer_of(config, 1).key_heads, 1);
        assert_int_equal(rope_of(config, 1, 0).pair_count, 8);
    }
}

static void alibi_has_the_heads_bias_and_scale_of_its_family(void **state) {
    (void)state;
    static const struct {
        const char *fixture;
        double max_bias, scale;
    } cases[] = {
        {"{'model_type': 'bloom', 'n_head': 12, 'n_embed': 192}", 0, 0},
        {"{'model_type': 'falcon', 'num_attention_heads': 12, 'hidden_size': 192, 'alibi': true}",
         0, 0.25},
        {"{'model_type': 'mpt', 'n_heads': 12, 'd_model': 192, 'attn_config': {'alibi_bias_max': "
         "16}}",
         16, 0}};
    posenc_alibi_options options = {.size = sizeof options, .threads = 3, .first_head = 6};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const posenc_config *config = parsed(cases[i].fixture);
        assert_ok(posenc_config_alibi_options(config, 1, &options, &last_error));
        assert_int_equal(layer_of(config, 1).dim, 16);
        assert_int_equal(options.heads, 12);
        assert_near(options.max_bias, cases[i].max_bias, 0);
        assert_near(options.scale, cases[i].scale, 0);
        assert_int_equal(options.threads, 3);
        assert_int_equal(options.first_head, 6);
    }
}

static void t5_lists_its_encoder_first(void **state) {
    (void)state;
    const posenc_config *config =
        parsed("{'model_type': 't5', 'num_layers': 2, 'num_heads': 3,"
               " 'relative_attention_num_buckets': 16, 'relative_attention_max_distance': 99}");
    const posenc_tensor weights = {0};
    posenc_t5_options options = {.size = sizeof options, .weights = &weights};
    assert_int_equal(info_of(config).layers, 4);
    assert_int_equal(info_of(config).max_positions, 0);
    for (int32_t layer = 0; layer < 4; layer++) {
        assert_ok(posenc_config_t5_options(config, layer, &options, &last_error));
        assert_int_equal(options.bidirectional, layer < 2);
        assert_int_equal(options.heads, 3);
        assert_int_equal(options.buckets, 16);
        assert_int_equal(options.max_distance, 99);
        assert_ptr_equal(options.weights, &weights);
    }
}

static void temperatures_have_their_formula(void **state) {
    (void)state;
#define LLAMA4 "{'model_type': 'llama4_text', 'floor_scale': 64, 'attn_scale': 0.25}"
    static const struct {
        const char *fixture;
        int32_t layer, formula;
        int64_t length;
        double beta;
    } cases[] = {{LLAMA4, 3, POSENC_TEMPERATURE_LLAMA4, 64, 0.25},
                 {LLAMA4, 2, POSENC_TEMPERATURE_NONE, 0, 0},
                 {"{'model_type': 'ministral3'}", 0, POSENC_TEMPERATURE_MINISTRAL3, 16384, 0.1}};
    posenc_temperature_options options = {.size = sizeof options};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(posenc_config_temperature_options(parsed(cases[i].fixture), cases[i].layer,
                                                    &options, &last_error));
        assert_int_equal(options.formula, cases[i].formula);
        assert_int_equal(options.original_length, cases[i].length);
        assert_near(options.beta, cases[i].beta, 0);
    }
}

static char *with_layer_bases(int layers, int distinct) {
    char *fixture = destroy_later(free, malloc(128 + 8 * (size_t)layers));
    char *end = fixture + sprintf(fixture,
                                  "{'model_type': 'granite_swa', 'num_hidden_layers': %d,"
                                  " 'layer_rope_theta': ",
                                  layers);
    for (int i = 0; i < layers; i++) {
        end += sprintf(end, "%c%d", i ? ',' : '[', 1000 + i % distinct);
    }
    memcpy(end, "]}", sizeof "]}");
    return fixture;
}

static void layers_and_their_kinds_have_limits(void **state) {
    (void)state;
    posenc_config *config = parsed(with_layer_bases(65536, 256));
    assert_int_equal(layer_of(config, 65535).same_as, 255);
    assert_near(options_of(config, 65535).base, 1255, 0);
    assert_refused(try_parse(with_layer_bases(257, 257), &config), POSENC_ERROR_RANGE,
                   "256|kinds of layer");
    assert_refused(try_parse(with_layer_bases(65537, 1), &config), POSENC_ERROR_INVALID,
                   "num_hidden_layers|65536");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(layers_have_their_encodings),
        TEST(layers_that_resolve_alike_are_the_same),
        TEST(a_layer_may_have_its_own_heads),
        TEST(alibi_has_the_heads_bias_and_scale_of_its_family),
        TEST(t5_lists_its_encoder_first),
        TEST(temperatures_have_their_formula),
        TEST(layers_and_their_kinds_have_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
