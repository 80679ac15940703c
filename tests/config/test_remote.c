/* Models that ship their own code, which the conformance sweep cannot run. */
#include "fixtures.h"

static void plain_relatives_rotate_as_llama_does(void **state) {
    (void)state;
#define PLAIN(family) OF(family, TINY ", 'rope_theta': 1e6")
    static const char *const fixtures[] = {
        PLAIN("Dream"),
        PLAIN("bailing_moe"),
        PLAIN("dots_ocr"),
        PLAIN("new"),
        OF("llada", "'d_model': 8, 'n_heads': 2, 'n_layers': 2, 'rope': true, 'alibi': false,"
                    " 'rope_theta': 1e6, 'rope_full_precision': true"),
        OF("deepseek_vl_v2", "'use_mla': false, 'qk_rope_head_dim': 0, 'language_config': {" TINY
                             ", 'rope_theta': 1e6, 'use_mla': false, 'qk_rope_head_dim': 0}"),
        OF("qwen3_tts", "'talker_config': {" TINY ", 'rope_theta': 1e6}"),
        PLAIN("deepseek"),
        PLAIN("exaone"),
        PLAIN("internlm2"),
        PLAIN("internlm3"),
        PLAIN("internlmxcomposer2"),
        PLAIN("minicpm"),
        PLAIN("minicpmo"),
        PLAIN("minicpmv"),
        PLAIN("orion"),
        PLAIN("phi3_v"),
        PLAIN("phi4mm"),
        PLAIN("solar"),
        PLAIN("xverse"),
        OF("mimo", TINY ", 'rope_theta': 1e6, 'num_key_value_heads': 1, 'use_mrope': false"),
        OF("internvl_chat", "'llm_config': " PLAIN("internlm2")),
        OF("interns1", "'text_config': " PLAIN("internlm3")),
        OF("multi_modality", "'language_config': " PLAIN("llama")),
        OF("qwen", "'n_embd': 8, 'n_head': 2, 'n_layer': 2, 'rotary_emb_base': 1e6,"
                   " 'seq_length': 16, 'use_dynamic_ntk': false"),
        OF("phi3small", TINY ", 'rope_embedding_base': 1e6, 'rope_position_scale': 1"),
        OF("bailing_moe", TINY ", 'rope_theta': 1e6, 'head_dim': 8, 'partial_rotary_factor': 0.5"),
        OF("internlm", TINY ", 'rotary': {'type': 'origin', 'base': 1e6}"),
        OF("xlm-roberta", TINY ", 'position_embedding_type': 'rotary', 'rotary_emb_base': 1e6")};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        const posenc_config *config = parsed(fixtures[i]);
        assert_int_equal(options_of(config, 1).layout, POSENC_LAYOUT_HALF);
        assert_frequencies(rope_of(config, 1, 0), 1, 0.001);
        assert_null(posenc_config_warning(config, 0));
    }
    assert_int_equal(options_of(parsed("{'model_type': 'kimi_k2'}"), 0).rotary_start, 128);
    assert_int_equal(
        options_of(parsed(OF("phi-msft", "'n_embd': 80, 'n_head': 1, 'n_layer': 1")), 0).rotary_dim,
        32);
}

#define CHATGLM(keys)                                                                              \
    OF("chatglm",                                                                                  \
       "'hidden_size': 32, 'num_attention_heads': 4, 'num_layers': 3, 'kv_channels': 8, " keys)

static void chatglm_multiplies_its_base(void **state) {
    (void)state;
    const posenc_config *config =
        parsed(CHATGLM("'rope_ratio': 100, 'seq_length': 131072, 'original_rope': true,"
                       " 'multi_query_attention': true, 'multi_query_group_num': 2"));
    assert_int_equal(options_of(config, 2).layout, POSENC_LAYOUT_INTERLEAVED);
    assert_int_equal(layer_of(config, 2).key_heads, 2);
    assert_frequencies(rope_of(config, 2, 0), 1, 0.001);
    assert_null(posenc_config_warning(config, 0));
}

static void qwen_steps_its_base_and_scales_its_queries(void **state) {
    (void)state;
    const posenc_config *config = parsed(OF("qwen", TINY ", 'seq_length': 16"));
    posenc_temperature_options temperature = {.size = sizeof temperature};
    assert_frequencies(rope_of(config, 0, 16), 1, 1.0 / 100);
    assert_frequencies(rope_of(config, 0, 17), 1, 1.0 / 300);
    assert_frequencies(rope_of(config, 0, 40), 1, 1.0 / 700);
    assert_null(posenc_config_warning(config, 0));
    assert_ok(posenc_config_temperature_options(config, 0, &temperature, &last_error));
    assert_int_equal(temperature.formula, POSENC_TEMPERATURE_LOG_N);
    assert_int_equal(temperature.original_length, 16);

    config = parsed(
        OF("qwen", TINY ", 'seq_length': 16, 'use_dynamic_ntk': false, 'use_logn_attn': false"));
    assert_frequencies(rope_of(config, 0, 64), 1, 0.01);
    assert_int_equal(layer_of(config, 0).encodings, POSENC_ENCODING_ROPE);
    assert_null(posenc_config_warning(config, 0));
}

static void internlm_has_a_block_of_its_own(void **state) {
    (void)state;
    const char *fixture =
        OF("internlm", TINY ", 'max_position_embeddings': 16, 'rotary': {'type': 'dynamic'}");
    assert_frequencies(rope_of(parsed(fixture), 0, 32), 1, 1.0 / 200);
    assert_null(posenc_config_warning(parsed(fixture), 0));
    const posenc_config *bare = parsed(OF("internlm", TINY));
    assert_frequencies(rope_of(bare, 0, 2048), 1, 1.0 / 100);
    assert_frequencies(rope_of(bare, 0, 4096), 1, 1.0 / 200);
    assert_null(posenc_config_warning(bare, 0));
}

static void encoders_have_their_own_pairs_and_scalings(void **state) {
    (void)state;
    const posenc_config *neobert = parsed(OF("neobert", TINY ", 'max_length': 4096"));
    assert_int_equal(options_of(neobert, 0).layout, POSENC_LAYOUT_INTERLEAVED);
    assert_int_equal(info_of(neobert).max_positions, 4096);
    const posenc_config *gte =
        parsed(OF("new", TINY ", 'position_embedding_type': 'rope',"
                              " 'rope_theta': 2500, 'rope_scaling': {'type': 'ntk', 'factor': 4}"));
    assert_frequencies(rope_of(gte, 0, 0), 1.0 / 2, 1.0 / 200);
    assert_null(posenc_config_warning(gte, 0));
}

static void published_parts_are_towers(void **state) {
    (void)state;
    const posenc_config *speech = parsed(
        OF("qwen3_tts",
           "'talker_config': {" TINY
           ", 'head_dim': 8, 'rope_scaling': {'interleaved': true, 'mrope_section': [2, 1, 1]},"
           " 'code_predictor_config': {'rope_theta': 1e6}}"));
    assert_int_equal(options_of(speech, 0).axis_layout, POSENC_AXES_CYCLED);
    assert_near(options_of(tower_of(speech, "code_predictor"), 0).base, 1e6, 0);
    const posenc_config *dots =
        parsed(OF("dots_ocr", "'vision_config': {'embed_dim': 1536,"
                              " 'hidden_size': 8, 'num_attention_heads': 12}"));
    assert_int_equal(options_of(tower_of(dots, "vision"), 0).axis_layout, POSENC_AXES_AXIAL);
    assert_int_equal(options_of(tower_of(dots, "vision"), 0).dim, 128);
    assert_int_equal(options_of(tower_of(dots, "vision"), 0).layout, POSENC_LAYOUT_HALF);
    const posenc_config *latent = parsed(OF("deepseek_vl_v2", "'language_config': {}"));
    assert_int_equal(info_of(latent).layers, 30);
    assert_int_equal(options_of(latent, 0).rotary_start, 128);
}

static void a_tower_runs_the_code_that_its_model_ships(void **state) {
    (void)state;
    static const char *const fixtures[] = {
        OF("qwen2_vl", "'auto_map': {}, 'vision_config': {'rope_twist': 7}"),
        OF("dots_ocr", "'vision_config': {'embed_dim': 1536, 'rope_theta': 5}")};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        const posenc_config *tower = NULL;
        assert_refused(posenc_config_tower(parsed(fixtures[i]), "vision", &tower, &last_error),
                       POSENC_ERROR_UNSUPPORTED, "vision_config.rope_t|of its own");
    }
}

#define FACTORS "'short_factor': [1, 2], 'long_factor': [4, 5]"

static void phi3small_states_both_amplitudes(void **state) {
    (void)state;
    const posenc_config *config = parsed(OF(
        "phi3small", TINY ", 'rope_embedding_base': 1e4, 'max_position_embeddings': 64,"
                          " 'rope_position_scale': 1,"
                          " 'rope_scaling': {'type': 'su', 'short_mscale': 1, 'long_mscale': 1.25,"
                          " 'original_max_position_embeddings': 16, " FACTORS "}"));
    assert_frequencies(rope_of(config, 0, 16), 1, 0.005);
    assert_frequencies(rope_of(config, 0, 17), 0.25, 0.002);
    assert_true(options_of(config, 0).amplitude == 1);
    assert_true(options_of(config, 0).long_amplitude == 1.25);
    assert_null(posenc_config_warning(config, 0));
}

#define BAICHUAN(hidden)                                                                           \
    OF("baichuan", "'hidden_size': " #hidden ", 'num_attention_heads': 32, 'num_hidden_layers': "  \
                   "1")

static void some_have_alibi(void **state) {
    (void)state;
    assert_int_equal(layer_of(parsed(BAICHUAN(4096)), 0).encodings, POSENC_ENCODING_ROPE);
    assert_int_equal(layer_of(parsed(BAICHUAN(5120)), 0).encodings, POSENC_ENCODING_ALIBI);
    const posenc_config *jina = parsed(OF("bert", "'position_embedding_type': 'alibi'"));
    posenc_learned_options table = {.size = sizeof table};
    assert_int_equal(layer_of(jina, 11).encodings, POSENC_ENCODING_ALIBI);
    assert_refused(posenc_config_learned_options(jina, &table, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "no learned table");
}

static void some_layers_have_their_own_keys(void **state) {
    (void)state;
    const posenc_config *nemotron =
        parsed(OF("nemotron-nas", TINY
                  ", 'rope_theta': 1e6, 'block_configs':"
                  " [{'attention': {'no_op': true}}, {'attention': {'n_heads_in_group': 2}}]"));
    assert_false(layer_of(nemotron, 0).attends);
    assert_int_equal(layer_of(nemotron, 1).key_heads, 1);
    const posenc_config *mimo =
        parsed(OF("mimo_v2", TINY ", 'rope_theta': 1e6, 'swa_rope_theta': 1e4,"
                                  " 'swa_num_key_value_heads': 1, 'hybrid_layer_pattern': [0, 1]"));
    assert_frequencies(rope_of(mimo, 0, 0), 1, 0.001);
    assert_frequencies(rope_of(mimo, 1, 0), 1, 0.01);
    assert_int_equal(layer_of(mimo, 1).key_heads, 1);
}

#define MIMO_FLASH(keys) OF("mimo_v2_flash", "'num_hidden_layers': 3, " keys)
#define MIMO_BLOCKS                                                                                \
    "'rope_parameters': {'full_attention': {'rope_theta': 5e6, 'partial_rotary_factor': 0.5},"     \
    " 'sliding_attention': {'rope_theta': 1e4, 'partial_rotary_factor': 0.5}}"

static void mimo_flash_follows_its_publishers_keys(void **state) {
    (void)state;
    const posenc_config *config =
        parsed(MIMO_FLASH("'rope_theta': 1e7, 'swa_rope_theta': 2e4, 'partial_rotary_factor': 0.5,"
                          " 'hybrid_layer_pattern': [1, 0, 1], 'swa_num_key_value_heads': 2,"
                          " 'swa_head_dim': 64, 'swa_num_attention_heads': 16"));
    assert_near(options_of(config, 0).base, 2e4, 0);
    assert_near(options_of(config, 1).base, 1e7, 0);
    assert_int_equal(options_of(config, 0).rotary_dim, 32);
    assert_int_equal(options_of(config, 1).rotary_dim, 96);
    assert_int_equal(layer_of(config, 0).heads, 16);
    assert_int_equal(layer_of(config, 0).key_heads, 2);
    assert_null(posenc_config_warning(config, 0));
    assert_null(posenc_config_warning(parsed(MIMO_FLASH("'rope_theta': 5e6, " MIMO_BLOCKS)), 0));
}

#define CHUNKED(family, positions, keys)                                                           \
    OF(family, "'max_position_embeddings': " #positions ", 'rope_theta': 1e7,"                     \
               " 'dual_chunk_attention_config': {" keys "}")

static void dual_chunks_end_the_context_where_the_rotation_stops_being_plain(void **state) {
    (void)state;
    const posenc_config *published = parsed(CHUNKED("qwen2", 1010000,
                                                    "'chunk_size': 262144, 'local_size': 8192,"
                                                    " 'original_max_position_embeddings': 262144"));
    assert_int_equal(info_of(published).max_positions, 262144);
    assert_int_equal(options_of(published, 0).scaling, POSENC_SCALING_NONE);
    assert_non_null(strstr(posenc_config_warning(published, 0), "cut to 262144"));
    assert_null(posenc_config_warning(published, 1));

    const posenc_config *tempered = parsed(
        CHUNKED("qwen3_moe", 4096, "'chunk_size': 512, 'original_max_position_embeddings': 256"));
    assert_int_equal(info_of(tempered).max_positions, 256);
    const posenc_config *within = parsed(CHUNKED("qwen3", 256, "'chunk_size': 512"));
    assert_int_equal(info_of(within).max_positions, 256);
    assert_null(posenc_config_warning(within, 0));
}

static void what_cannot_be_established_is_refused(void **state) {
    (void)state;
    static const char *const unsupported[][2] = {
        {CHATGLM("'rope_ratio': 16, 'seq_length': 32768"), "rope_ratio|ChatGLM2"},
        {CHATGLM("'position_encoding_2d': true"), "position_encoding_2d"},
        {CHATGLM("'original_rope': false"), "original_rope"},
        {OF("phi3_v", TINY ", 'rope_scaling': {'type': 'yarn', " FACTORS "}"), "short_factor|yarn"},
        {OF("phi3small", TINY ", 'rope_embedding_base': 1e6, 'rope_position_scale': 2"),
         "rope_position_scale is 2|code of its own"},
        {OF("llama", "'auto_map': {}, 'rope_interleaved': true"), "rope_interleaved|of its own"},
        {OF("llama", "'auto_map': {}, 'use_dynamic_ntk': true"), "use_dynamic_ntk|of its own"},
        {OF("llama", "'auto_map': {}, 'use_logn_attn': true"), "use_logn_attn|of its own"},
        {OF("llama", "'auto_map': {}, 'position_embedding_type': 'alibi'"), "alibi|of its own"},
        {OF("llava", "'auto_map': {}, 'text_config': {'rope_ratio': 5}"), "text_config.rope_ratio"},
        {OF("llama", "'auto_map': {}, 'rope_twist': 7"), "rope_twist is 7|of its own"},
        {OF("llama", "'auto_map': {}, 'position_mode': 'ring'"), "position_mode|of its own"},
        {OF("llama", "'auto_map': {}, 'use_3d_rope': true"), "use_3d_rope|of its own"},
        {OF("llama", "'auto_map': {}, 'kv_channels': 64"), "kv_channels|of its own"},
        {OF("minicpm", TINY ", 'no_rope_layers': [1, 0]"), "no_rope_layers|of its own"},
        {MIMO_FLASH("'rope_theta': 1e7, " MIMO_BLOCKS), "rope_theta is 1e7|Xiaomi"},
        {MIMO_FLASH("'swa_rope_theta': 5, " MIMO_BLOCKS), "swa_rope_theta is 5|Xiaomi"},
        {MIMO_FLASH("'partial_rotary_factor': 0.334, " MIMO_BLOCKS), "partial_rotary|Xiaomi"},
        {MIMO_FLASH("'hybrid_layer_pattern': [1, 1, 1], 'layer_types':"
                    " ['full_attention', 'sliding_attention', 'sliding_attention']"),
         "hybrid_layer_pattern|Xiaomi"},
        {BAICHUAN(2048), "hidden_size is 2048|ALiBi"},
        {OF("internlm", TINY ", 'rotary': {'type': 'spiral'}"), "rotary.type|spiral"}};
    static const char *const invalid[][2] = {
        {"{'model_type': 'minicpm'}", "hidden_size is missing"},
        {OF("bailing_moe", TINY), "rope_theta is missing"},
        {OF("internlm", TINY ", 'rotary': {'base': 1e4}"), "rotary.type is missing"},
        {OF("Dream", TINY ", 'head_dim': 8"), "head_dim is 8|wide: 4"},
        {CHUNKED("qwen2", 4096, "'local_size': 8"), "chunk_size is missing"},
        {OF("qwen", TINY), "seq_length is missing"},
        {OF("nemotron-nas", TINY ", 'block_configs': [{}, {}]"),
         "block_configs[0].attention is missing"}};
    refuse_all(unsupported, COUNT_OF(unsupported), POSENC_ERROR_UNSUPPORTED);
    refuse_all(invalid, COUNT_OF(invalid), POSENC_ERROR_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(plain_relatives_rotate_as_llama_does),
        TEST(chatglm_multiplies_its_base),
        TEST(qwen_steps_its_base_and_scales_its_queries),
        TEST(internlm_has_a_block_of_its_own),
        TEST(encoders_have_their_own_pairs_and_scalings),
        TEST(published_parts_are_towers),
        TEST(phi3small_states_both_amplitudes),
        TEST(some_have_alibi),
        TEST(some_layers_have_their_own_keys),
        TEST(a_tower_runs_the_code_that_its_model_ships),
        TEST(mimo_flash_follows_its_publishers_keys),
        TEST(dual_chunks_end_the_context_where_the_rotation_stops_being_plain),
        TEST(what_cannot_be_established_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
