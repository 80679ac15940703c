/* The parts of a model. */
#include "fixtures.h"

static void an_encoder_and_a_decoder_count_their_own_layers(void **state) {
    (void)state;
    const posenc_config *config =
        parsed("{'model_type': 't5', 'num_layers': 2, 'num_decoder_layers': 3}");
    for (size_t i = 0; i < 2; i++) {
        const char *name = posenc_config_tower_name(config, i);
        assert_string_equal(name, i ? "decoder" : "encoder");
        const posenc_config *tower = tower_of(config, name);
        posenc_t5_options options = {.size = sizeof options};
        assert_int_equal(info_of(tower).layers, 2 + i);
        assert_int_equal(layer_of(tower, 1).same_as, 0);
        assert_ok(posenc_config_t5_options(tower, 0, &options, &last_error));
        assert_int_equal(options.bidirectional, i == 0);
        assert_null(posenc_config_tower_name(tower, 0));
    }
    assert_null(posenc_config_tower_name(config, 2));
    assert_null(posenc_config_tower_name(NULL, 0));
}

static void no_layer_of_umt5_shares_a_table(void **state) {
    (void)state;
    const posenc_config *config = parsed("{'model_type': 'umt5'}");
    assert_int_equal(layer_of(config, 9).same_as, 9);
    assert_int_equal(layer_of(tower_of(config, "decoder"), 1).same_as, 1);
}

static void a_tower_fails_alone_and_writes_nothing(void **state) {
    (void)state;
    const posenc_config *config = parsed("{'model_type': 't5', 'num_decoder_layers': 0}");
    const posenc_config *tower = config;
    posenc_error *error = &last_error;
    const posenc_status unsupported = POSENC_ERROR_UNSUPPORTED, invalid = POSENC_ERROR_INVALID;
    assert_refused(posenc_config_tower(config, "decoder", &tower, error), unsupported,
                   "decoder tower|no layers");
    assert_refused(posenc_config_tower(config, "vision", &tower, error), unsupported,
                   "vision|encoder, decoder");
    assert_refused(posenc_config_tower(parsed("{'model_type': 'llama'}"), "", &tower, error),
                   unsupported, "llama|none");
    assert_refused(posenc_config_tower(NULL, "encoder", &tower, error), invalid, "config");
    assert_refused(posenc_config_tower(config, NULL, &tower, error), invalid, "name");
    assert_refused(posenc_config_tower(config, "encoder", NULL, error), invalid, "tower");
    assert_ptr_equal(tower, config);
}

/* A letter for each layer: I where it has an indexer. */
static void an_indexer_has_its_models_layers_and_angles(void **state) {
    (void)state;
#define SIX(family, keys) OF(family, "'num_hidden_layers': 6, 'index_head_dim': 96" keys)
    static const struct {
        const char *fixture, *layers;
        int32_t layout, start;
    } cases[] = {
        {SIX("deepseek_v32",
             ", 'rope_scaling': {'type': 'yarn', 'factor': 4, 'mscale_all_dim': 1}"),
         "IIIIII", POSENC_LAYOUT_HALF, 0},
        {SIX("glm_moe_dsa", ", 'index_topk_freq': 3"), "II..I.", POSENC_LAYOUT_INTERLEAVED, 0},
        {SIX("glm_moe_dsa", ", 'index_topk_pattern': 'FSSFSF'"), "I..I.I",
         POSENC_LAYOUT_INTERLEAVED, 0},
        {SIX("hy_v4", ""), "II...I", POSENC_LAYOUT_INTERLEAVED, 32},
        {SIX("deepseek_v4", ", 'compress_ratios': [0, 128, 4, 128, 4, 4]"), "..I.II",
         POSENC_LAYOUT_INTERLEAVED, 32},
        {SIX("minimax_m3_vl_text", ", 'partial_rotary_factor': 0.5, 'sparse_attention_config': "
                                   "{'sparse_attention_freq': [0, 0, 1, 1, 0, 1]}"),
         "..II.I", POSENC_LAYOUT_HALF, 0},
        {SIX("qwen4_exp_text",
             ", 'partial_rotary_factor': 0.25, 'indexer_head_dim': 96, 'indexer_n_heads': 2"),
         "...I..", POSENC_LAYOUT_HALF, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const posenc_config *config = parsed(cases[i].fixture),
                            *indexer = tower_of(config, "indexer");
        for (int32_t layer = 0; layer < 6; layer++) {
            assert_int_equal(layer_of(indexer, layer).attends, cases[i].layers[layer] == 'I');
        }
        const int32_t layer = (int32_t)strcspn(cases[i].layers, "I");
        const posenc_rope_info own = rope_of(indexer, layer, 0), usual = rope_of(config, layer, 0);
        assert_int_equal(options_of(indexer, layer).layout, cases[i].layout);
        assert_int_equal(options_of(indexer, layer).dim, 96);
        assert_int_equal(options_of(indexer, layer).rotary_start, cases[i].start);
        assert_memory_equal(own.frequencies, usual.frequencies, 32 * sizeof(double));
        assert_near(own.softmax_multiplier, 1, 0);
    }
}

static void an_indexer_has_its_own_faults(void **state) {
    (void)state;
    const posenc_config *tower, *config = parsed(OF("axk2", "'index_head_dim': 8"));
    assert_refused(posenc_config_tower(config, "indexer", &tower, &last_error),
                   POSENC_ERROR_INVALID, "8 channels|rotates 32");
    config = parsed(OF("glm_moe_dsa", "'index_topk_pattern': 'FSX'"));
    assert_refused(posenc_config_tower(config, "indexer", &tower, &last_error),
                   POSENC_ERROR_INVALID, "index_topk_pattern|an F or an S");
    config = parsed(OF("axk2", "'indexer_rope_interleave': true"));
    assert_refused(posenc_config_tower(config, "indexer", &tower, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "indexer_rope_interleave|in doubt");
}

static void a_part_that_cannot_be_described_is_listed_and_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {OF("minicpmv", TINY ", 'vision_config': {'model_type': 'siglip_vision_model'}"), "vision",
         "siglip_vision_model|buckets"},
        {OF("minicpmo", TINY ", 'tts_config': {}"), "tts", "minicpmo|tts_config|not known"},
        {OF("llama", "'visual': {'width': 8}"), "vision", "llama|visual"},
        {OF("llama", "'sound_tower': {'width': 8}"), "audio", "sound_tower"},
        {OF("llama", "'a': {'n_heads': 2}, 'b': {'num_heads': 2}"), "other_2", "of b "},
        {OF("molmo2", "'text_config': {}, 'adapter_config': {}"), "adapter",
         "its type is|molmo2_adapter"},
        {OF("llama", "'experts': [null, {'n_heads': 2}]"), "other", "of experts "},
        {OF("llama", "'modules': {'a': {'heads': 2}}"), "other", "of modules "},
        {OF("llama", "'ear': {'encoder_attention_heads': 2}"), "other", "of ear "},
        {OF("llama", "'ear': {'model_type': 'whisper'}"), "other", "of ear "},
        {OF("llama", "'text_encoder_2': {'n_heads': 2}"), "other", "of text_encoder_2 "},
        {OF("llava", "'text_config': {}, 'vision_config': {'model_type': 'idefics3_vision'}"),
         "vision", "idefics3_vision|buckets"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const posenc_config *tower = NULL;
        assert_refused(posenc_config_tower(parsed(cases[i][0]), cases[i][1], &tower, &last_error),
                       POSENC_ERROR_UNSUPPORTED, cases[i][2]);
    }
}

#define HEADED(key) "'" key "': {'n_heads': 2}, "
#define EIGHT_HEADED                                                                               \
    HEADED("a") HEADED("b") HEADED("c") HEADED("d") HEADED("e") HEADED("f") HEADED("g") HEADED("h")

static void towers_beyond_the_spare_names_are_refused(void **state) {
    (void)state;
    assert_string_equal(posenc_config_tower_name(parsed(OF("llama", EIGHT_HEADED TINY)), 7),
                        "other_8");
    posenc_config *config = NULL;
    assert_refused(try_parse(OF("llama", EIGHT_HEADED HEADED("ninth") TINY), &config),
                   POSENC_ERROR_RANGE, "ninth|limit is 8");
}

static void what_is_no_part_is_not_listed(void **state) {
    (void)state;
    static const char *const fixtures[] = {
        OF("llama", "'quantization_config': {'bits': 4}, 'id2label': {}, 'vision_config': null"),
        OF("llama", "'kwargs': {'model_type': 'llama'}, 'n_heads': [32, 32]"),
        OF("pixtral", "'vision_config': {}"),
        OF("kimi_linear", "'linear_attn_config': {'num_heads': 2}"),
        OF("gemma4", "'text_config': {}, 'audio_config': null")};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        assert_null(posenc_config_tower_name(parsed(fixtures[i]), 0));
    }
}

static void parts_with_objects_of_their_own_may_make_up_the_model(void **state) {
    (void)state;
    const posenc_config *config = parsed(
        OF("t5gemma2", "'encoder': {'text_config': {'num_hidden_layers': 2}, 'vision_config': {}},"
                       " 'decoder': {'num_hidden_layers': 3, 'head_dim': 8}"));
    assert_int_equal(info_of(config).layers, 5);
    assert_int_equal(layer_of(config, 1).dim, 256);
    assert_int_equal(layer_of(config, 4).dim, 8);
    assert_int_equal(layer_of(config, 4).same_as, 2);
    assert_int_equal(info_of(tower_of(tower_of(config, "encoder"), "vision")).layers, 12);
    assert_refused(try_parse(OF("t5gemma", "'encoder': {}"), &(posenc_config *){NULL}),
                   POSENC_ERROR_INVALID, "decoder tower|missing");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_encoder_and_a_decoder_count_their_own_layers),
        TEST(no_layer_of_umt5_shares_a_table),
        TEST(a_tower_fails_alone_and_writes_nothing),
        TEST(an_indexer_has_its_models_layers_and_angles),
        TEST(an_indexer_has_its_own_faults),
        TEST(a_part_that_cannot_be_described_is_listed_and_refused),
        TEST(towers_beyond_the_spare_names_are_refused),
        TEST(what_is_no_part_is_not_listed),
        TEST(parts_with_objects_of_their_own_may_make_up_the_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
