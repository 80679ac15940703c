/* A positional key that the result does not follow gets a warning. One that agrees gets none. */
#include "fixtures.h"

#include <stdio.h>

#define LLAMA(keys) OF("llama", TINY ", " keys)
#define LINEAR(factor) "{'type': 'linear', 'factor': " #factor "}"

typedef struct {
    const char *fixture;
    const char *warning; /* A part of one of them. NULL: there is none. */
    const char *family;
} warning_case;

static void check_all(const warning_case *cases, size_t count) {
    for (const warning_case *each = cases; each < cases + count; each++) {
        const char *json = json_of(each->fixture);
        posenc_config *config = NULL;
        describe_case("%s", json);
        assert_ok(each->family ? posenc_config_parse_as(json, strlen(json), each->family, &config,
                                                        &last_error)
                               : posenc_config_parse(json, strlen(json), &config, &last_error));
        keep_until_end(config);
        const char *warning = posenc_config_warning(config, 0);
        for (size_t i = 1; each->warning && warning && !strstr(warning, each->warning); i++) {
            warning = posenc_config_warning(config, i);
        }
        if (each->warning) {
            assert_non_null(warning);
        } else {
            assert_string_equal(warning ? warning : "", "");
        }
        end_case();
    }
}

static void an_unread_key_is_compared_with_the_result(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        /* The key, a value that agrees, and one that does not. */
        {"rotary_emb_base", "1e4", "500"},
        {"rope_freq_base", "10000", "1e6"},
        {"swa_rope_theta", "1e4", "5e4"},
        {"partial_rotary_factor", "1", "0.5"},
        {"rotary_percentage", "1.0", "0.5"},
        {"rotary_dim", "4", "2"},
        {"rope_interleaved", "false", "true"},
        {"is_rope_neox", "true", "false"},
        {"use_rope", "true", "false"},
        {"use_nope", "false", "true"},
        {"use_mrope", "false", "true"},
        {"alibi", "false", "true"},
        {"rope_ratio", "1", "50"},
        {"use_dynamic_ntk", "false", "true"},
        {"position_embedding_type", "'rope'", "'alibi'"},
        {"rope_type", "'default'", "'yarn'"},
        {"rope_layers", "[]", "[1, 0]"},
        {"use_rope", "[1, 1]", "[1, 0]"},
        {"n_head", "2", "4"},
        {"num_kv_heads", "2", "1"},
        {"multi_query", "false", "true"},
        {"kv_channels", "4", "8"},
        {"n_layer", "2", "3"},
        {"seq_length", "2048", "4096"},
        {"attn_config", "{'alibi': 0}", "{'alibi': 1}"},
        {"dual_chunk_attention_config", "{}", "{'chunk_size': 64}"},
        {"spiral_rope_twist", "null", "7"}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        char fixture[256];
        const char *key = cases[i / 2][0];
        snprintf(fixture, sizeof fixture, LLAMA("'%s': %s"), key, cases[i / 2][1 + i % 2]);
        check_all(&(warning_case){fixture, .warning = i % 2 ? key : NULL}, 1);
    }
}

static void a_key_that_another_hides_is_named(void **state) {
    (void)state;
    static const warning_case cases[] = {
        {LLAMA("'rope_theta': 5, 'rope_parameters': {'rope_theta': 6}"),
         .warning = "rope_theta is 5"},
        {LLAMA("'rope_theta': 6, 'rope_parameters': {'rope_theta': 6.0}"), .warning = NULL},
        {LLAMA("'rope_scaling': " LINEAR(2) ", 'rope_parameters': " LINEAR(4)),
         .warning = "rope_parameters.factor is 4"},
        {LLAMA("'rope_scaling': " LINEAR(2) ", 'rope_parameters': " LINEAR(2.0)), .warning = NULL},
        {LLAMA("'rope_scaling': {'rope_type': 'linear', 'type': 'yarn', 'factor': 2}"),
         .warning = "rope_scaling.type"},
        {OF("phi3", "'rope_scaling': {'type': 'llama3', 'factor': 2, 'low_freq_factor': 1, "
                    "'high_freq_factor': 4,"
                    " 'original_max_position_embeddings': 64}"),
         .warning = "original_max_position_embeddings is 64"},
        {OF("apertus", "'rope_theta': 5e5"), .warning = "rope_theta"},
        {OF("apertus", "'rope_theta': 1.2e7"), .warning = NULL},
        {OF("gpt_neox", "'rope_theta': 5e5"), .warning = "rope_theta"},
        {OF("bamba", "'attn_layer_indices': [1], 'partial_rotary_factor': 1"),
         .warning = "partial_rotary_factor"},
        {OF("llava", "'text_config': {}, 'rope_scaling': " LINEAR(2)), .warning = "rope_scaling"},
        {OF("llava", "'text_config': {'rope_scaling': " LINEAR(2) "}, 'rope_scaling': " LINEAR(2)),
         .warning = NULL},
        {OF("llava", "'text_config': {'rotary_pct': 0.5}"), .warning = "text_config.rotary_pct"},
        {OF("llava", "'text_config': {}, 'vision_config': {'rope_theta': 5}, 'num_heads': 3"),
         .warning = NULL},
        {OF("qwen3_vl_text", "'rope_scaling': {'mrope_interleaved': false}"),
         .warning = "mrope_interleaved"},
        {OF("qwen3_vl_text", "'rope_scaling': {'mrope_interleaved': true}"), .warning = NULL}};
    check_all(cases, COUNT_OF(cases));
}

static void a_key_is_compared_with_the_layers_that_it_is_for(void **state) {
    (void)state;
#define MIMO(keys) OF("mimo_v2_flash", "'num_hidden_layers': 2, " keys)
    static const warning_case cases[] = {
        {MIMO("'rope_theta': 5e6, 'swa_rope_theta': 1e4, 'hybrid_layer_pattern': [0, 1]"),
         .warning = NULL},
        {MIMO("'global_rope_theta': 1e4"), .warning = "global_rope_theta"},
        {MIMO("'local_rope_theta': 1e4"), .warning = NULL},
        {MIMO("'local_rope_theta': 5e6"), .warning = "local_rope_theta"},
        {MIMO("'swa_num_kv_heads': 4"), .warning = "swa_num_kv_heads"},
        {MIMO("'attn_type_list': [0, 0]"), .warning = "attn_type_list"},
        {OF("paddleocr_vl", "'auto_map': {}, 'use_3d_rope': true"), .warning = NULL},
        {LLAMA("'auto_map': {}, 'fine_tuning': true, 'dual_encoder': true"), .warning = NULL},
        {OF("gemma3_text", "'num_hidden_layers': 2, 'rope_theta': 5"), .warning = NULL},
        {OF("falcon", "'alibi': true, 'rope_theta': 5"), .warning = NULL},
        {OF("bloom", "'rope_theta': 5"), .warning = "rope_theta"},
        {OF("roformer", "'rotary_value': true"),
         .warning = "rotary_value is true, so rotate the values"},
        {OF("roformer", "'rotary_value': false"), .warning = NULL},
        {OF("qwen2", "'num_attention_heads': 8"), .warning = "num_key_value_heads"}};
    check_all(cases, COUNT_OF(cases));
}

static void another_family_leaves_no_key_unread_in_silence(void **state) {
    (void)state;
#define ALPACA(keys) OF("alpaca9", TINY ", " keys)
    static const warning_case cases[] = {
        {ALPACA("'rope_theta': 5, 'rope_scaling': " LINEAR(2)), NULL, "llama"},
        {ALPACA("'rope_ratio': 500"), "rope_ratio", "glm"},
        {ALPACA("'rope_theta': 5"), "rope_theta", "nemotron_h"},
        {ALPACA("'use_logn_attn': true"), "use_logn_attn", "qwen2"},
        {ALPACA("'position_embedding_type': 'absolute'"), "position_embedding_type", "modernbert"},
        {ALPACA("'layer_types': ['linear_attention', 'full_attention']"), "layer_types", "llama"},
        {ALPACA("'layer_types': ['full_attention', 'full_attention']"), NULL, "llama"},
        {ALPACA("'full_attention_interval': 2"), "full_attention_interval", "llama"},
        {ALPACA("'qk_rope_head_dim': 2"), "qk_rope_head_dim", "llama"},
        {OF("alpaca9", "'text_config': {" TINY "}, 'rope_theta': 5"), "rope_theta", "llama"},
        {OF("modernbert", TINY ", 'position_embedding_type': 'absolute'"), NULL, "modernbert"}};
    check_all(cases, COUNT_OF(cases));
}

static void warnings_have_a_limit(void **state) {
    (void)state;
    char fixture[2048], *end = fixture + sprintf(fixture, "{'model_type': 'llama'");
    for (int i = 0; i < 99; i++) {
        end += sprintf(end, ", 'rope_%d': 1%s", i, i < 98 ? "" : "}");
    }
    const posenc_config *config = parsed(fixture);
    assert_non_null(strstr(posenc_config_warning(config, 62), "rope_62 is 1"));
    assert_non_null(strstr(posenc_config_warning(config, 63), "left out"));
    assert_null(posenc_config_warning(config, 64));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_unread_key_is_compared_with_the_result),
        TEST(a_key_that_another_hides_is_named),
        TEST(a_key_is_compared_with_the_layers_that_it_is_for),
        TEST(another_family_leaves_no_key_unread_in_silence),
        TEST(warnings_have_a_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
