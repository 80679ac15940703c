/* Files in their publishers' own form. */
#include "segments.h"

#define PARAMS(keys) "{'dim': 8, 'n_layers': 2, 'n_heads': 2, " keys "}"
#define LARGE_3(scales)                                                                            \
    PARAMS("'qk_nope_head_dim': 128, 'qk_rope_head_dim': 64, 'rope_theta': 1e4, 'yarn': {"         \
           "'factor': 36, 'beta': 32, 'alpha': 1, 'original_max_position_embeddings': 8192,"       \
           " 'apply_scale': " scales "}, 'llama_4_scaling': {'beta': 0.1,"                         \
           " 'original_max_position_embeddings': 8192}")

static void params_json_has_interleaved_pairs(void **state) {
    (void)state;
    const posenc_config *config = parsed(PARAMS("'n_kv_heads': 1, 'rope_theta': 1e6"));
    assert_int_equal(options_of(config, 1).layout, POSENC_LAYOUT_INTERLEAVED);
    assert_int_equal(layer_of(config, 1).key_heads, 1);
    assert_frequencies(rope_of(config, 1, 0), 1, 0.001);
    assert_frequencies(
        rope_of(parsed(PARAMS("'multiple_of': 256, 'model_type': 'transformer'")), 0, 0), 1, 0.01);
    assert_null(posenc_config_warning(config, 0));
}

static void mistral_large_3_has_latent_attention_and_a_temperature(void **state) {
    (void)state;
    const posenc_config *config = parsed(LARGE_3("false"));
    const posenc_rope_info rope = rope_of(config, 0, 0);
    posenc_temperature_options temperature = {.size = sizeof temperature};
    assert_int_equal(options_of(config, 0).rotary_start, 128);
    assert_relative(rope.frequencies[13], 0.02194027230143547, 1e-6);
    assert_relative(rope.frequencies[31], 3.704226401168853e-06, 1e-6);
    assert_true(rope.amplitude == 1 && rope.softmax_multiplier == 1);
    assert_ok(posenc_config_temperature_options(config, 0, &temperature, &last_error));
    assert_true(temperature.formula == POSENC_TEMPERATURE_MINISTRAL3 && temperature.beta == 0.1);
    assert_null(posenc_config_warning(config, 0));

    const posenc_rope_info scaled = rope_of(parsed(LARGE_3("true")), 0, 0);
    assert_near(scaled.amplitude, 1, 0);
    assert_relative(scaled.softmax_multiplier, pow(1 + 0.1 * log(36), 2), 1e-12);
}

static void params_json_has_towers(void **state) {
    (void)state;
    const posenc_config *tower,
        *config = parsed(PARAMS("'rope_theta': 1e6, 'vision_encoder': {" TINY "}, "
                                "'multimodal': {'whisper_model_args': {'encoder_args': {}}}"));
    assert_int_equal(options_of(tower_of(config, "vision"), 0).layout, POSENC_LAYOUT_INTERLEAVED);
    assert_refused(posenc_config_tower(config, "audio", &tower, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "multimodal.whisper_model_args");
    assert_null(posenc_config_tower_name(config, 2));
    config = parsed(PARAMS("'rope_theta': 1e6, 'multimodal': {'audio_model_args': {}}"));
    assert_refused(posenc_config_tower(config, "audio", &tower, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "multimodal|not known");
}

static void what_params_json_leaves_open_is_refused(void **state) {
    (void)state;
    static const char *const unsupported[][2] = {
        {PARAMS("'rope_theta': 5e5, 'use_scaled_rope': true"), "use_scaled_rope|8 or 32"},
        {PARAMS("'rope_theta': 5e5, 'nope_layer_interval': 4"), "nope_layer_interval"},
        {PARAMS("'rope_theta': 5e5, 'yarn': {'gamma': 2}"), "yarn.gamma"}};
    static const char *const invalid[][2] = {{PARAMS("'head_dim': 4"), "rope_theta is missing"}};
    refuse_all(unsupported, COUNT_OF(unsupported), POSENC_ERROR_UNSUPPORTED);
    refuse_all(invalid, COUNT_OF(invalid), POSENC_ERROR_INVALID);
}

static void qwen3_asr_may_have_a_thinker(void **state) {
    (void)state;
    const posenc_config *config = parsed(OF(
        "qwen3_asr", "'thinker_config': {'audio_config': {}, 'text_config': {" TINY
                     ", 'head_dim': 4, 'num_key_value_heads': 1, 'rope_theta': 1e6, 'rope_scaling':"
                     " {'interleaved': true, 'mrope_section': [1, 1, 0], 'type': 'default'}}}"));
    assert_frequencies(rope_of(config, 0, 0), 1, 0.001);
    assert_string_equal(posenc_config_tower_name(config, 0), "audio");
    assert_null(posenc_config_warning(config, 0));
}

static void wan_reads_the_same_from_its_own_config(void **state) {
    (void)state;
    const posenc_config *own = parsed(
        CLASS("WanModel", ", 'model_type': 't2v', 'dim': 1536, 'num_heads': 12, 'num_layers': 30"));
    const posenc_rope_info ours = rope_of(own, 29, 0);
    const posenc_rope_info theirs = rope_of(parsed(CLASS("WanTransformer3DModel", "")), 0, 0);
    assert_int_equal(layer_of(own, 0).heads, 12);
    assert_memory_equal(ours.frequencies, theirs.frequencies, 64 * sizeof(double));
    assert_memory_equal(ours.pair_axes, theirs.pair_axes, 64 * sizeof(int32_t));
}

static void pixart_is_read_under_the_class_that_it_was_published_with(void **state) {
    (void)state;
    const posenc_config *config = parsed(
        CLASS("Transformer2DModel", ", 'norm_type': 'ada_norm_single', 'num_attention_heads': 16"));
    assert_string_equal(info_of(config).family, "PixArtTransformer2DModel");
    assert_int_equal(layer_of(config, 27).dim, 72);
    assert_refused(try_parse(CLASS("Transformer2DModel", ""), &(posenc_config *){NULL}),
                   POSENC_ERROR_UNSUPPORTED, "Transformer2DModel|unknown");
}

static void deepseek_ocr_has_no_warning_about_where_its_global_view_goes(void **state) {
    (void)state;
    const posenc_config *config =
        parsed(OF("deepseek_vl_v2",
                  "'global_view_pos': 'head', 'language_config': {" TINY ", 'use_mla': false}"));
    assert_null(posenc_config_warning(config, 0));
}

static void a_draft_model_is_the_layer_that_it_holds(void **state) {
    (void)state;
#define DRAFT OF("llama", TINY ", 'rope_theta': 1e6")
    assert_frequencies(rope_of(parsed(OF("eagle", "'model': " DRAFT)), 0, 0), 1, 0.001);
    const char *speculator =
        "{'speculators_model_type': 'eagle3', 'transformer_layer_config': " DRAFT "}";
    assert_frequencies(rope_of(parsed(speculator), 0, 0), 1, 0.001);
    assert_refused(try_parse(TYPE("medusa"), &(posenc_config *){NULL}), POSENC_ERROR_UNSUPPORTED,
                   "medusa|no attention");
}

/* transformers permutes Moonshot's weights as it loads them. */
static void kimis_tower_pairs_channels_as_its_weights_do(void **state) {
    (void)state;
    const posenc_config *own =
        tower_of(parsed(VISION("kimi_k25", "'vt_hidden_size': 16, 'vt_num_attention_heads': 2,"
                                           " 'init_pos_emb_height': 8")),
                 "vision");
    const posenc_rope_info rope = rope_of(own, 0, 0);
    assert_int_equal(options_of(own, 0).layout, POSENC_LAYOUT_INTERLEAVED);
    assert_memory_equal(rope.pair_axes, ((int32_t[]){1, 0, 1, 0}), 4 * sizeof(int32_t));
    for (int pair = 0; pair < 4; pair++) {
        assert_relative(rope.frequencies[pair], pair < 2 ? 1 : 0.01, 1e-12);
    }
    assert_null(posenc_config_warning(own, 0));
    posenc_sinusoidal_options sinusoids = {.size = sizeof sinusoids};
    assert_refused(posenc_config_sinusoidal_options(own, &sinusoids, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "only a video");
    assert_int_equal(options_of(tower_of(parsed(VISION("kimi_k25", "")), "vision"), 0).layout,
                     POSENC_LAYOUT_HALF);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(params_json_has_interleaved_pairs),
        TEST(mistral_large_3_has_latent_attention_and_a_temperature),
        TEST(params_json_has_towers),
        TEST(what_params_json_leaves_open_is_refused),
        TEST(qwen3_asr_may_have_a_thinker),
        TEST(wan_reads_the_same_from_its_own_config),
        TEST(pixart_is_read_under_the_class_that_it_was_published_with),
        TEST(deepseek_ocr_has_no_warning_about_where_its_global_view_goes),
        TEST(a_draft_model_is_the_layer_that_it_holds),
        TEST(kimis_tower_pairs_channels_as_its_weights_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
