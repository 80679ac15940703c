/* From a config's keys to its rotation. */
#include "fixtures.h"

static void theta_is_found_wherever_it_is(void **state) {
    (void)state;
    static const char *const fixtures[] = {
        "{'model_type': 'llama', " TINY ", 'rope_theta': 1e6}",
        "{'model_type': 'llama', " TINY ", 'rope_parameters': {'rope_theta': 1e6}}",
        "{'model_type': 'llama', " TINY ", 'rope_theta': 5, 'rope_scaling': {'rope_theta': 1e6}}",
        "{'model_type': 'llava', 'text_config': {" TINY ", 'rope_theta': 1e6}, 'rope_theta': 5,"
        " 'vision_config': {'rope_theta': 7}}",
        "{'model_type': 'mixtral', " TINY "}",
        "{'model_type': 'gpt_neox', " TINY ", 'rotary_emb_base': 1e6, 'rotary_pct': 1}"};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        assert_frequencies(rope_of(parsed(fixtures[i]), 0, 0), 1, 0.001);
    }
}

static void gemma_scales_its_full_layers_alone(void **state) {
    (void)state;
#define GEMMA "{'model_type': 'gemma3_text', 'head_dim': 4, 'num_hidden_layers': 6, "
    static const char *const fixtures[] = {
        GEMMA "'rope_theta': 1e6, 'rope_local_base_freq': 1e4,"
              " 'rope_scaling': {'rope_type': 'linear', 'factor': 8}}",
        GEMMA "'rope_scaling': {'type': 'linear', 'factor': 8}}",
        GEMMA "'rope_parameters': {'full_attention': {'rope_type': 'linear', 'factor': 8}}}",
        GEMMA "'rope_parameters': {'full_attention': {'rope_type': 'default'}},"
              " 'rope_scaling': {'type': 'linear', 'factor': 8}}"};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        const posenc_config *config = parsed(fixtures[i]);
        assert_frequencies(rope_of(config, 4, 0), 1, 0.01);
        assert_frequencies(rope_of(config, 5, 0), 0.125, 0.000125);
    }
}

static void yarn_keeps_its_factor_over_the_ratio_of_lengths(void **state) {
    (void)state;
    const posenc_rope_info rope = rope_of(
        parsed("{'model_type': 'qwen3', 'rope_theta': 1e6, 'max_position_embeddings': 40960,"
               " 'rope_scaling': {'type': 'yarn', 'factor': 4,"
               " 'original_max_position_embeddings': 32768}}"),
        0, 0);
    assert_relative(rope.frequencies[63], 3.102344e-7, 2e-6);
    assert_relative(rope.amplitude, 1.138629, 2e-6);
}

static void yarn_rounds_its_range_unless_told_not_to(void **state) {
    (void)state;
    assert_relative(rope_of(parsed("{'model_type': 'gpt_oss'}"), 0, 0).frequencies[17], 1.293187e-4,
                    2e-6);
    const posenc_config *rounded =
        parsed("{'model_type': 'gpt_oss', 'rope_scaling': {'rope_type': 'yarn', 'factor': 32,"
               " 'original_max_position_embeddings': 4096}}");
    assert_relative(rope_of(rounded, 0, 0).frequencies[17], 2.279478e-4, 2e-6);
}

static void only_latent_attention_multiplies_its_softmax(void **state) {
    (void)state;
#define MSCALES "'rope_scaling': {'type': 'yarn', 'factor': 40, 'mscale': 1, 'mscale_all_dim': 1}}"
    const posenc_config *latent = parsed("{'model_type': 'deepseek_v3', 'head_dim': 56, " MSCALES);
    const posenc_rope_options options = options_of(latent, 0);
    assert_int_equal(options.layout, POSENC_LAYOUT_INTERLEAVED);
    assert_int_equal(options.dim, 192);
    assert_int_equal(options.rotary_start, 128);
    assert_int_equal(options.rotary_dim, 64);
    assert_relative(rope_of(latent, 0, 0).amplitude, 1, 2e-6);
    assert_relative(rope_of(latent, 0, 0).softmax_multiplier, 1.873854, 2e-6);
    assert_near(rope_of(parsed("{'model_type': 'llama', " MSCALES), 0, 0).softmax_multiplier, 1, 0);
}

static void longrope_follows_the_sequence_length(void **state) {
    (void)state;
#define LONGROPE(family, keys)                                                                     \
    "{'model_type': '" family "', " TINY ", 'rope_theta': 1e4, 'max_position_embeddings': 64,"     \
    " 'original_max_position_embeddings': 16,"                                                     \
    " 'rope_scaling': {'short_factor': [1, 1], 'long_factor': [1, 4], " keys "}}"
    static const struct {
        const char *fixture;
        double amplitude, long_amplitude;
    } cases[] = {
        {LONGROPE("phi3", "'type': 'longrope'"), 1.224745, 1.224745},
        {LONGROPE("phi3", "'type': 'su'"), 1.224745, 1.224745},
        {LONGROPE("phi3", "'type': 'yarn'"), 1.224745, 1.224745},
        {LONGROPE("phimoe", "'type': 'longrope', 'short_mscale': 2, 'long_mscale': 3"), 2, 3}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const posenc_config *config = parsed(cases[i].fixture);
        assert_frequencies(rope_of(config, 0, 16), 1, 0.01);
        assert_frequencies(rope_of(config, 0, 17), 1, 0.0025);
        assert_relative(rope_of(config, 0, 16).amplitude, cases[i].amplitude, 2e-6);
        assert_relative(rope_of(config, 0, 17).amplitude, cases[i].long_amplitude, 2e-6);
    }
}

static void dynamic_ntk_starts_at_the_advertised_length(void **state) {
    (void)state;
    const posenc_config *config =
        parsed("{'model_type': 'llama', " TINY ", 'max_position_embeddings': 16, 'rope_scaling':"
               " {'type': 'dynamic', 'factor': 2, 'original_max_position_embeddings': 4}}");
    assert_frequencies(rope_of(config, 0, 8), 1, 1.0 / 100);
    assert_frequencies(rope_of(config, 0, 32), 1, 1.0 / 300);
    assert_frequencies(rope_of(config, 0, 20), 1, 1.0 / 150);
}

static void alpha_holds_at_any_length(void **state) {
    (void)state;
    const posenc_config *config =
        parsed("{'model_type': 'hunyuan_v1_dense', " TINY ", 'rope_scaling': {'type': 'dynamic',"
               " 'alpha': 1000, 'factor': 1, 'beta_fast': 32, 'beta_slow': 1, 'mscale': 1}}");
    assert_frequencies(rope_of(config, 0, 0), 1, 1e-5);
    assert_frequencies(rope_of(config, 0, 1000000), 1, 1e-5);
}

static void a_share_is_partial_or_proportional(void **state) {
    (void)state;
#define HALF_OF_8 "'head_dim': 8, 'partial_rotary_factor': 0.5"
    assert_frequencies(rope_of(parsed("{'model_type': 'phi', " HALF_OF_8 "}"), 0, 0), 1, 0.01);
    assert_int_equal(options_of(parsed("{'model_type': 'llama', " HALF_OF_8 "}"), 0).rotary_dim, 8);
    const posenc_rope_info rope = rope_of(
        parsed("{'model_type': 'llama', " HALF_OF_8 ", 'rope_scaling': {'type': 'proportional'}}"),
        0, 0);
    assert_int_equal(rope.pair_count, 4);
    assert_relative(rope.frequencies[1], 0.1, 2e-6);
    assert_near(rope.frequencies[2], 0, 0);
}

static void sections_are_laid_out_as_the_family_does(void **state) {
    (void)state;
#define SECTIONS(family, sections)                                                                 \
    "{'model_type': '" family "', 'hidden_size': 32, 'num_attention_heads': 2, 'head_dim': 16,"    \
    " 'rope_scaling': {'mrope_interleaved': false, 'mrope_section': " sections "}}"
    static const struct {
        const char *fixture;
        int32_t axes[8];
    } cases[] = {{SECTIONS("qwen2_vl", "[4, 2, 2]"), {0, 0, 0, 0, 1, 1, 2, 2}},
                 {SECTIONS("qwen3_vl_text", "[4, 2, 2]"), {0, 1, 2, 0, 1, 2, 0, 0}},
                 {SECTIONS("ernie4_5_vl_moe", "[3, 3, 2]"), {1, 2, 1, 2, 1, 2, 0, 0}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const posenc_rope_info rope = rope_of(parsed(cases[i].fixture), 0, 0);
        assert_int_equal(rope.axis_count, 3);
        assert_memory_equal(rope.pair_axes, cases[i].axes, sizeof cases[i].axes);
    }
}

static void compass_cycles_its_axes_over_plain_frequencies(void **state) {
    (void)state;
    const posenc_rope_info rope =
        rope_of(parsed("{'model_type': 'cohere_compass_text', 'head_dim': 10, 'rope_parameters':"
                       " {'full_attention': {'rope_theta': 1e5, 'mrope_section': [2, 2, 1]}}}"),
                0, 0);
    const int32_t axes[] = {0, 1, 2, 0, 1};
    const double frequencies[] = {1, 0.1, 0.01, 0.001, 0.0001};
    assert_memory_equal(rope.pair_axes, axes, sizeof axes);
    for (size_t i = 0; i < COUNT_OF(frequencies); i++) {
        assert_relative(rope.frequencies[i], frequencies[i], 2e-6);
    }
}

static void nanochat_turns_backward(void **state) {
    (void)state;
    assert_frequencies(rope_of(parsed("{'model_type': 'nanochat', " TINY "}"), 0, 0), -1, -0.01);
}

static void keys_that_transformers_overlooks_are_read(void **state) {
    (void)state;
    static const char *const fixtures[] = {
        "{'model_type': 'minimax_m2', 'head_dim': 8, 'rotary_dim': 4, 'rope_theta': 1e6}",
        "{'model_type': 'minimax', " TINY ", 'head_dim': 8, 'rotary_dim': 4,"
        " 'layer_types': ['linear_attention', 'full_attention']}",
        "{'model_type': 'dbrx', 'd_model': 8, 'n_heads': 2, 'attn_config': {'rope_theta': 1e6}}",
        "{'model_type': 'olmo3', " TINY ", 'rope_theta': 1e6}",
        "{'model_type': 'modernbert', " TINY
        ", 'global_rope_theta': 1e6, 'local_rope_theta': null}",
        "{'model_type': 'step3p5', " TINY ", 'head_dim': 4, 'rope_theta': [5, 1e6]}"};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        assert_frequencies(rope_of(parsed(fixtures[i]), 1, 0), 1, 0.001);
    }
}

static void nomic_has_keys_of_its_own(void **state) {
    (void)state;
    const posenc_config *config =
        parsed(OF("nomic_bert",
                  "'n_embd': 16, 'n_head': 2, 'rotary_emb_base': 1e4, 'rotary_emb_fraction': 0.5,"
                  " 'rotary_emb_interleaved': true, 'rotary_scaling_factor': 2, "
                  "'max_trained_positions': 16"));
    assert_int_equal(options_of(config, 0).layout, POSENC_LAYOUT_INTERLEAVED);
    assert_frequencies(rope_of(config, 0, 16), 1, 1.0 / 100);
    assert_frequencies(rope_of(config, 0, 32), 1, 1.0 / 300);
    assert_null(posenc_config_warning(config, 0));
}

static void nomics_keys_give_its_model_or_none(void **state) {
    (void)state;
#define NOMIC(keys) OF("nomic_bert", "'head_dim': 4, " keys)
    static const char *const cases[][2] = {
        {NOMIC("'rotary_emb_fraction': 2"), "rotary_emb_fraction is 2,"},
        {NOMIC("'rotary_emb_base': 1"), "rotary_emb_base is 1;"},
        {NOMIC("'rotary_emb_interleaved': 'no'"), "rotary_emb_interleaved"},
        {NOMIC("'rotary_emb_interleaved': true, 'rotary_emb_fraction': 0.3"), "fraction is 0.3,"},
        {NOMIC("'rotary_scaling_factor': 2, 'max_trained_positions': 0"), "max_trained_positions"},
        {NOMIC("'n_layer': -1"), "n_layer"},
        {OF("llava", "'text_config': " NOMIC("'n_head': []")), "text_config.n_head"}};
    static const char *const unsupported[][2] = {
        {NOMIC("'rotary_emb_fraction': 0.0"), "rotary_emb_fraction|table"},
        {NOMIC("'rotary_emb_scale_base': 512"), "rotary_emb_scale_base is 512|xPos"}};
    refuse_all(cases, COUNT_OF(cases), POSENC_ERROR_INVALID);
    refuse_all(unsupported, COUNT_OF(unsupported), POSENC_ERROR_UNSUPPORTED);
}

static void only_the_top_level_names_a_class(void **state) {
    (void)state;
    const posenc_config *llava = parsed(OF("llava", "'text_config': {'_class_name': 'bert'}"));
    assert_string_equal(info_of(llava).family, "llama");
}

static void a_null_switch_is_off_as_in_python(void **state) {
    (void)state;
    assert_int_equal(options_of(parsed(OF("deepseek_v3", "'rope_interleave': null")), 0).layout,
                     POSENC_LAYOUT_HALF);
    assert_int_equal(layer_of(parsed(OF("falcon", "'multi_query': null")), 0).key_heads, 71);
    assert_int_equal(
        layer_of(parsed(OF("llama4_text", "'attn_temperature_tuning': null")), 3).encodings, 0);
    const char *yarn =
        OF("llama", "'rope_scaling': {'type': 'yarn', 'factor': 2, 'truncate': null}");
    assert_true(options_of(parsed(yarn), 0).no_truncate);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(theta_is_found_wherever_it_is),
        TEST(gemma_scales_its_full_layers_alone),
        TEST(yarn_keeps_its_factor_over_the_ratio_of_lengths),
        TEST(yarn_rounds_its_range_unless_told_not_to),
        TEST(only_latent_attention_multiplies_its_softmax),
        TEST(longrope_follows_the_sequence_length),
        TEST(dynamic_ntk_starts_at_the_advertised_length),
        TEST(alpha_holds_at_any_length),
        TEST(a_share_is_partial_or_proportional),
        TEST(sections_are_laid_out_as_the_family_does),
        TEST(compass_cycles_its_axes_over_plain_frequencies),
        TEST(nanochat_turns_backward),
        TEST(keys_that_transformers_overlooks_are_read),
        TEST(nomic_has_keys_of_its_own),
        TEST(nomics_keys_give_its_model_or_none),
        TEST(only_the_top_level_names_a_class),
        TEST(a_null_switch_is_off_as_in_python),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
