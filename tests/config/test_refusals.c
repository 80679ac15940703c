/* What cannot be established is refused, with a message that names the key. */
#include "fixtures.h"

#include <stdio.h>

#define LLAMA(keys) OF("llama", keys)
#define SCALING(keys) LLAMA(TINY ", 'rope_scaling': {" keys "}")

static void what_is_unknown_is_refused_by_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'model_type': 'alpaca9'}", "model_type|alpaca9|load_as|gets a warning"},
        {"{'model_type': 'alpaca9', 'text_config': {'model_type': 'llama'}}", "alpaca9"},
        {OF("llava", "'text_config': {'model_type': 'alpaca9'}"), "text_config.model_type|alpaca9"},
        {SCALING("'rope_type': 'spiral'"), "rope_scaling.rope_type|spiral"},
        {SCALING("'type': 'mrope'"), "rope_scaling.type|mrope"},
        {SCALING("'type': 'yarn', 'factor': 4, 'attn_factor': 0.878"), "attn_factor|0.878"},
        {SCALING("'type': 'dynamic', 'factor': 4, 'alpha': 8"), "rope_scaling.alpha"},
        {SCALING("'factor': 8"), "rope_scaling.factor|default"},
        {SCALING("'mrope_section': [1, 1, 0]"), "mrope_section"},
        {SCALING("'llama_4_scaling_beta': 0.1"), "llama_4_scaling_beta"},
        {SCALING("'full_attention': {'rope_theta': 5}"), "full_attention"},
        {SCALING("'type': 'linear', 'factor': 2, 'partial_rotary_factor': 0.5"), "partial_rotary"},
        {LLAMA("'per_layer_config': {'1': {'head_dim': 8}}"), "per_layer_config.1.head_dim"},
        {OF("gemma3_text", "'rope_parameters': {'rope_theta': 5}"), "rope_parameters|each of"},
        {OF("gemma3_text", "'rope_parameters': {'full_attention': {}, 'factor': 2}"), "factor"},
        {OF("gemma3_text", "'rope_scaling': {'type': 'yarn', 'factor': 2, 'truncate': false}"),
         "truncate"},
        {OF("gemma4_text", "'rope_scaling': {'type': 'linear', 'factor': 2}"), "rope_scaling"},
        {OF("zaya",
            "'partial_rotary_factor': 0.25, 'rope_parameters': {'hybrid': {'rope_theta': 1e4}}"),
         "each kind of zaya layer"},
        {OF("minimax_m2", "'rotary_dim': 32, 'rope_parameters': {'rope_type': 'proportional'}"),
         "proportional|rotary_dim contradicts"},
        {OF("olmo3", TINY ", 'layer_types': ['full_attention', 'x']"), "layer_types[1]|\"x\""},
        {OF("gptj", "'rope_scaling': {'type': 'linear', 'factor': 2}"), "rope_scaling|gptj"},
        {OF("recurrent_gemma", "'rope_scaling': {'type': 'linear', 'factor': 2}"), "linear"},
        {OF("nanochat", "'rope_scaling': {'type': 'dynamic', 'factor': 2}"), "dynamic"},
        {OF("esm", "'position_embedding_type': 'relative_key'"), "position_embedding_type"},
        {OF("granitemoehybrid", "'position_embedding_type': 'alibi'"), "position_embedding_type"},
        {OF("mpt", "'attn_config': {'alibi': false}"), "attn_config.alibi"},
        {OF("mpt", "'attn_config': {'rope': true}"), "attn_config.rope"},
        {OF("minimax_m3_vl_text", "'rotary_dim': 32"), "rotary_dim"},
        {OF("muse_glimmer_text", TINY ", 'layer_rope_theta': [0, 5]"), "layer_rope_theta[1]"},
        {OF("step3p5", "'yarn_only_types': ['sliding_attention']"), "yarn_only_types"},
        {OF("step3p5", "'use_rope_layers': [true, false]"), "use_rope_layers"}};
    refuse_all(cases, COUNT_OF(cases), POSENC_ERROR_UNSUPPORTED);
}

#define BOTH(parameters) SCALING("'type': 'linear', 'factor': 2}, 'rope_parameters': {" parameters)

static void a_second_block_may_not_hide_the_only_base(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {BOTH("'rope_type': 'default', 'rope_theta': 1e6"), "rope_parameters.rope_theta|hide"}};
    refuse_all(cases, COUNT_OF(cases), POSENC_ERROR_INVALID);
    const char *harmless = BOTH("'rope_type': 'linear', 'factor': 4, 'rope_theta': 10000");
    assert_frequencies(rope_of(parsed(harmless), 0, 0), 0.5, 0.005);
}

static void a_wrong_type_names_its_key(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'hidden_size': 8}", "model_type is missing"},
        {"{'model_type': 7}", "model_type|string"},
        {"{'model_type': 'llama\\u0000x'}", "model_type|NUL"},
        {"{'model_type': 'llava'}", "text_config is missing"},
        {OF("llava", "'text_config': []"), "text_config|object"},
        {OF("llava", "'text_config': {'rope_theta': '1e6'}"), "text_config.rope_theta|number"},
        {LLAMA("'rope_theta': true"), "rope_theta is true"},
        {LLAMA("'rope_theta': {'__float__': 'Infinity'}"), "rope_theta"},
        {LLAMA("'hidden_size': 4096.5"), "hidden_size|whole"},
        {LLAMA("'rope_scaling': 'linear'"), "rope_scaling|object"},
        {SCALING("'type': ['linear']"), "rope_scaling.type|string"},
        {SCALING("'type': 'yarn', 'factor': 2, 'truncate': 'no'"), "truncate|true or false"},
        {SCALING("'type': 'longrope', 'short_factor': 1"), "short_factor|list"},
        {SCALING("'type': 'longrope', 'short_factor': [1, null]"), "short_factor[1] is null"},
        {OF("falcon", "'alibi': 'false'"), "alibi"},
        {OF("smollm3", TINY ", 'no_rope_layers': [1, 2]"), "no_rope_layers[1]"}};
    refuse_all(cases, COUNT_OF(cases), POSENC_ERROR_INVALID);
}

static void an_absurd_value_names_its_key(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {LLAMA("'rope_theta': 0"), "rope_theta is 0; it must be a number above 1"},
        {LLAMA("'rope_theta': 1"), "rope_theta is 1"},
        {LLAMA("'rope_theta': -1e4"), "rope_theta is -1e4"},
        {LLAMA("'rope_theta': NaN"), "rope_theta is NaN"},
        {LLAMA("'rope_theta': Infinity"), "rope_theta is Infinity"},
        {LLAMA("'rope_theta': 100000000000000000000000"), "rope_theta"},
        {LLAMA("'num_hidden_layers': 0"), "num_hidden_layers"},
        {LLAMA("'num_hidden_layers': 4294967298"), "num_hidden_layers"},
        {LLAMA("'num_attention_heads': 0"), "num_attention_heads"},
        {LLAMA("'hidden_size': 8"), "hidden_size|num_attention_heads"},
        {OF("zamba2", "'hidden_size': 1280000"), "hidden_size|65536"},
        {LLAMA("'head_dim': 7"), "head_dim is 7|even"},
        {LLAMA("'head_dim': 16384"), "head_dim|8192"},
        {LLAMA("'max_position_embeddings': 1e10"), "max_position_embeddings"},
        {LLAMA("'per_layer_config': {'32': {}}"), "per_layer_config.32|0 to 31"},
        {LLAMA("'per_layer_config': {'-1': {}}"), "per_layer_config.-1"},
        {SCALING("'type': 'linear'"), "factor is missing"},
        {SCALING("'type': 'yarn'"), "factor is missing"},
        {SCALING("'type': 'linear', 'factor': 0"), "factor is 0"},
        {SCALING("'type': 'yarn', 'factor': 2, 'attention_factor': 0"), "attention_factor is 0"},
        {SCALING("'type': 'yarn', 'factor': 2, 'beta_slow': 40"), "rope_scaling|beta_slow"},
        {SCALING("'type': 'llama3', 'factor': 2, 'low_freq_factor': 4, 'high_freq_factor': 1"),
         "high_freq_factor"},
        {SCALING("'type': 'longrope', 'short_factor': [1], 'long_factor': [1]"),
         "short_factor|2 pairs"},
        {SCALING("'type': 'longrope', 'short_factor': [1, 1], 'long_factor': [1]"), "long_factor"},
        {OF("phi", "'partial_rotary_factor': 1.5"), "partial_rotary_factor is 1.5"},
        {OF("phi", "'partial_rotary_factor': 0.3"), "partial_rotary_factor|19"},
        {OF("gptj", "'rotary_dim': 512"), "rotary_dim is 512|at most 256"},
        {OF("gptj", "'n_embd': 512"), "rotary_dim is 64 by default"},
        {OF("gpt_neox", "'head_dim': 64"), "head_dim|96"},
        {OF("minimax_m2", "'rotary_dim': 64, 'partial_rotary_factor': 0.25"), "rotary_dim"},
        {OF("dbrx", "'rope_theta': 1e4, 'attn_config': {'rope_theta': 5e5}"), "attn_config.rope"},
        {OF("qwen2_vl", "'rope_scaling': {'mrope_section': [1, 2, 3]}"), "mrope_section|64"},
        {OF("qwen3_vl_text", "'rope_scaling': {'mrope_section': [32, 32]}"), "mrope_section|3"},
        {OF("ernie4_5_vl_moe", "'rope_scaling': {'mrope_section': [2, 4, 58]}"), "equal"},
        {OF("gemma3_text", "'sliding_window_pattern': 0"), "sliding_window_pattern"},
        {OF("gemma3_text", "'layer_types': ['full_attention']"), "layer_types|26"},
        {OF("gemma4_text", "'rope_parameters': {'full_attention': {'rope_theta': 5}}"),
         "rope_parameters.sliding_attention is missing"},
        {OF("cohere_compass_text", "'rope_parameters': null"), "rope_parameters is missing"},
        {OF("exaone4", "'sliding_window_pattern': 'LLX'"), "sliding_window_pattern"},
        {OF("cohere2_moe", "'sliding_window_pattern': 0"), "sliding_window_pattern is 0"},
        {OF("nemotron_h", "'hybrid_override_pattern': ''"), "hybrid_override_pattern"},
        {OF("hrm_text", "'H_cycles': 60000, 'L_cycles': 60000"), "H_cycles"},
        {OF("t5", "'relative_attention_max_distance': 16"), "relative_attention_max_distance"}};
    refuse_all(cases, COUNT_OF(cases), POSENC_ERROR_INVALID);
}

static void nested_models_and_lists_of_layers_have_limits(void **state) {
    (void)state;
#define LLAVA(inner) OF("llava", "'text_config': " inner)
    char fixture[4096], *end = fixture + sprintf(fixture, "{'model_type': 'bamba'");
    for (int i = 0; i <= 1024; i++) {
        end += sprintf(end, "%s1", i ? "," : ", 'attn_layer_indices': [");
    }
    memcpy(end, "]}", sizeof "]}");
    const char *const cases[][2] = {
        {fixture, "attn_layer_indices|1024 entries"},
        {LLAVA(LLAVA(LLAVA(LLAVA(LLAVA(LLAVA("{}")))))), "more than 6 models"}};
    refuse_all(cases, COUNT_OF(cases), POSENC_ERROR_RANGE);
    assert_string_equal(info_of(parsed(LLAVA(LLAVA(LLAVA(LLAVA(LLAVA("{}"))))))).family, "llama");
}

static void a_long_name_is_cut_between_characters(void **state) {
    (void)state;
    char fixture[1024] = "{'model_type': 'x";
    size_t length = strlen(fixture);
    for (; length < 900; length += 3) {
        memcpy(fixture + length, "\xE2\x82\xAC", sizeof "\xE2\x82\xAC");
    }
    memcpy(fixture + length, "'}", sizeof "'}");
    posenc_config *config;
    assert_refused(try_parse(fixture, &config), POSENC_ERROR_UNSUPPORTED, "\xAC...;|unknown");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(what_is_unknown_is_refused_by_name),
        TEST(a_second_block_may_not_hide_the_only_base),
        TEST(a_wrong_type_names_its_key),
        TEST(an_absurd_value_names_its_key),
        TEST(nested_models_and_lists_of_layers_have_limits),
        TEST(a_long_name_is_cut_between_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
