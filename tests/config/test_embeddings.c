/* The tables and sinusoids that models add to their embeddings. */
#include "fixtures.h"

static posenc_learned_options table_of(const posenc_config *config) {
    posenc_learned_options options = {.size = sizeof options};
    assert_ok(posenc_config_learned_options(config, &options, &last_error));
    return options;
}

static posenc_sinusoidal_options sinusoids_of(const posenc_config *config) {
    posenc_sinusoidal_options options = {.size = sizeof options};
    assert_ok(posenc_config_sinusoidal_options(config, &options, &last_error));
    return options;
}

static void a_table_has_its_offset_and_padding(void **state) {
    (void)state;
    static const struct {
        const char *fixture;
        int64_t dim, positions, row_offset, has_padding;
        double input_scale;
    } cases[] = {
        {OF("gpt2", "'n_embd': 24, 'n_positions': 9"), 24, 9, 0, 0, 0},
        {OF("opt", "'max_position_embeddings': 9, 'word_embed_proj_dim': 4"), 768, 9, 2, 0, 0},
        {OF("albert", "'embedding_size': 6"), 6, 512, 0, 0, 0},
        {OF("roberta", "'max_position_embeddings': 514"), 768, 512, 2, 1, 0},
        {OF("roberta", "'pad_token_id': 4"), 768, 507, 5, 1, 0},
        {OF("mpnet", "'pad_token_id': 4"), 768, 510, 2, 1, 0},
        {OF("mbart", "'scale_embedding': true"), 1024, 1024, 2, 0, 32},
        {OF("clip", "'text_config': {}"), 512, 77, 0, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const posenc_config *config = parsed(cases[i].fixture);
        const posenc_learned_options table = table_of(config);
        assert_int_equal(table.dim, cases[i].dim);
        assert_int_equal(table.max_positions, cases[i].positions);
        assert_int_equal(info_of(config).max_positions, cases[i].positions);
        assert_int_equal(table.row_offset, cases[i].row_offset);
        assert_int_equal(table.has_padding, cases[i].has_padding);
        assert_int_equal(table.padding_position, -cases[i].has_padding);
        assert_near(table.input_scale, cases[i].input_scale, 0);
        assert_int_equal(options_of(config, 0).layout, POSENC_LAYOUT_NONE);
    }
}

static void an_image_has_its_grid_and_class_tokens(void **state) {
    (void)state;
    const posenc_learned_options deit = table_of(parsed(OF("deit", "'image_size': [50, 32]")));
    assert_int_equal(deit.grid_height, 3);
    assert_int_equal(deit.grid_width, 2);
    assert_int_equal(deit.max_positions, 8);
    assert_int_equal(deit.interpolation, POSENC_INTERPOLATION_BICUBIC);
    const posenc_learned_options siglip2 = table_of(tower_of(
        parsed(OF("siglip2", "'text_config': {}, 'vision_config': {'num_patches': 9}")), "vision"));
    assert_int_equal(siglip2.grid_height, 3);
    assert_int_equal(siglip2.max_positions, 9);
    assert_int_equal(siglip2.interpolation, POSENC_INTERPOLATION_BILINEAR);
    assert_true(siglip2.antialias);
    assert_int_equal(sinusoids_of(parsed("{'model_type': 'vit_mae'}")).axis_count, 2);
}

static void each_stack_has_its_own_embedding_and_heads(void **state) {
    (void)state;
    const posenc_config *whisper =
        parsed(OF("whisper", "'decoder_layers': 1, 'decoder_attention_heads': 2"));
    const posenc_config *encoder = tower_of(whisper, "encoder");
    assert_int_equal(info_of(whisper).layers, 5);
    assert_int_equal(layer_of(whisper, 3).dim, 64);
    assert_int_equal(layer_of(whisper, 4).dim, 192);
    assert_int_equal(info_of(encoder).max_positions, 1500);
    assert_near(sinusoids_of(encoder).exponent_shift, 1, 0);
    assert_int_equal(table_of(whisper).max_positions, 448);
    const posenc_config *equal_stacks = parsed("{'model_type': 'whisper'}");
    assert_int_equal(table_of(tower_of(equal_stacks, "decoder")).max_positions, 448);
}

static void clips_older_blocks_replace_the_newer_whole(void **state) {
    (void)state;
#define BLOCKS                                                                                     \
    "'text_config': {'hidden_size': 64, 'max_position_embeddings': 9}, "                           \
    "'text_config_dict': {'hidden_size': 64}, "                                                    \
    "'vision_config': {'patch_size': 16}, 'vision_config_dict': {'patch_size': 14}"
    static const char *const fixtures[] = {OF("clip", BLOCKS), OF("metaclip_2", BLOCKS)};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        const posenc_config *config = parsed(fixtures[i]);
        assert_int_equal(table_of(config).dim, 64);
        assert_int_equal(table_of(config).max_positions, 77);
        assert_non_null(strstr(posenc_config_warning(config, 0), "text_config.max_position"));
        assert_null(posenc_config_warning(config, 1));
        assert_int_equal(table_of(tower_of(config, "vision")).grid_width, 16);
    }
    const posenc_config *config =
        parsed(OF("clip", "'text_config': {'hidden_size': 64}, 'text_config_dict': null, "
                          "'vision_config': {'hidden_size': 96}, 'vision_config_dict': {}"));
    const posenc_config *vision = tower_of(config, "vision");
    assert_int_equal(table_of(config).dim, 64);
    assert_int_equal(table_of(vision).dim, 768);
    assert_non_null(strstr(posenc_config_warning(vision, 0), "vision_config.hidden_size is 96"));
    assert_int_equal(table_of(parsed(OF("clip", "'text_config_dict': {}"))).dim, 512);
}

static void a_tower_that_rotates_may_add_tables_too(void **state) {
    (void)state;
    const posenc_learned_options table =
        table_of(parsed(OF("llama4_vision_model", "'image_size': 336")));
    assert_int_equal(table.max_positions, 24 * 24 + 1);
    assert_int_equal(table.grid_width, 0);
    posenc_learned_options none = {.size = sizeof none};
    assert_refused(posenc_config_learned_options(parsed("{'model_type': 'gemma4_vision'}"), &none,
                                                 &last_error),
                   POSENC_ERROR_UNSUPPORTED, "adds two|by column");
}

static void sinusoids_have_their_offset_and_padding(void **state) {
    (void)state;
    const posenc_sinusoidal_options m2m = sinusoids_of(parsed(OF("m2m_100", "'pad_token_id': 3")));
    assert_int_equal(m2m.position_offset, 4);
    assert_int_equal(m2m.padding_position, -1);
    assert_near(m2m.input_scale, 32, 0);
    const posenc_sinusoidal_options xglm = sinusoids_of(parsed(OF("xglm", "'pad_token_id': 0")));
    assert_int_equal(xglm.position_offset, 2);
    assert_int_equal(xglm.padding_position, -2);
    const posenc_sinusoidal_options marian = sinusoids_of(parsed("{'model_type': 'marian'}"));
    assert_int_equal(marian.order, POSENC_ORDER_SIN_COS);
    assert_false(marian.has_padding || marian.position_offset || marian.exponent_shift != 0);
}

static void the_callers_fields_are_kept_and_a_failure_writes_nothing(void **state) {
    (void)state;
    const posenc_config *bert = parsed("{'model_type': 'bert'}"),
                        *ctrl = parsed("{'model_type': 'ctrl'}");
    const posenc_tensor weights = {0};
    posenc_learned_options table = {
        .size = sizeof table, .threads = 3, .row_offset = 7, .weights = &weights};
    posenc_sinusoidal_options sinusoids = {
        .size = sizeof sinusoids, .base = 7, .cache_positions = 5};
    posenc_error *error = &last_error;
    assert_refused(posenc_config_learned_options(ctrl, &table, error), POSENC_ERROR_UNSUPPORTED,
                   "ctrl|no learned table");
    assert_refused(posenc_config_sinusoidal_options(bert, &sinusoids, error),
                   POSENC_ERROR_UNSUPPORTED, "bert|no sinusoids");
    assert_refused(posenc_config_learned_options(NULL, &table, error), POSENC_ERROR_INVALID,
                   "config");
    assert_refused(posenc_config_sinusoidal_options(ctrl, NULL, error), POSENC_ERROR_INVALID,
                   "options");
    assert_true(table.row_offset == 7 && sinusoids.base == 7);
    assert_ok(posenc_config_learned_options(bert, &table, error));
    assert_ok(posenc_config_sinusoidal_options(ctrl, &sinusoids, error));
    assert_true(table.row_offset == 0 && table.threads == 3 && table.weights == &weights);
    assert_true(sinusoids.base == 0 && sinusoids.cache_positions == 5);
}

static void a_struct_of_1_0_serves_only_the_models_that_fit_it(void **state) {
    (void)state;
    posenc_learned_options table = {.size = offsetof(posenc_learned_options, padding_position),
                                    .has_padding = 7};
    posenc_sinusoidal_options sinusoids = {
        .size = offsetof(posenc_sinusoidal_options, position_offset)};
    posenc_error *error = &last_error;
    assert_refused(
        posenc_config_learned_options(parsed("{'model_type': 'roberta'}"), &table, error),
        POSENC_ERROR_UNSUPPORTED, "newer than the caller's headers");
    assert_refused(
        posenc_config_sinusoidal_options(parsed("{'model_type': 'm2m_100'}"), &sinusoids, error),
        POSENC_ERROR_UNSUPPORTED, "newer than the caller's headers");
    assert_true(table.dim == 0 && sinusoids.dim == 0);
    assert_ok(posenc_config_learned_options(parsed("{'model_type': 'gpt2'}"), &table, error));
    assert_true(table.dim == 768 && table.has_padding == 7);
}

static void what_cannot_be_an_embedding_is_refused(void **state) {
    (void)state;
    static const char *const invalid[][2] = {
        {OF("vit", "'image_size': 8"), "image_size is 8|patch_size"},
        {OF("vit", "'patch_size': [8]"), "patch_size|height and a width"},
        {OF("vit_mae", "'hidden_size': 30"), "hidden_size|multiple of 4"},
        {OF("siglip2_vision_model", "'num_patches': 8"), "num_patches|square"},
        {OF("roberta", "'max_position_embeddings': 2"), "max_position_embeddings|padding row"},
        {OF("esm", TINY), "pad_token_id is missing"},
        {OF("gpt2", "'n_embd': 70000"), "n_embd|65536"},
        {OF("bart", "'decoder_attention_heads': 2000"), "decoder_attention_heads"}};
    static const char *const unsupported[][2] = {
        {OF("bert", "'position_embedding_type': 'rotary'"), "rotary|'absolute', 'alibi'"},
        {OF("roberta", "'position_embedding_type': 'alibi'"), "position_embedding_type"},
        {OF("mpnet", "'relative_attention_num_buckets': 64"), "relative_attention_num_buckets"}};
    refuse_all(invalid, COUNT_OF(invalid), POSENC_ERROR_INVALID);
    refuse_all(unsupported, COUNT_OF(unsupported), POSENC_ERROR_UNSUPPORTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_table_has_its_offset_and_padding),
        TEST(an_image_has_its_grid_and_class_tokens),
        TEST(each_stack_has_its_own_embedding_and_heads),
        TEST(clips_older_blocks_replace_the_newer_whole),
        TEST(a_tower_that_rotates_may_add_tables_too),
        TEST(sinusoids_have_their_offset_and_padding),
        TEST(the_callers_fields_are_kept_and_a_failure_writes_nothing),
        TEST(a_struct_of_1_0_serves_only_the_models_that_fit_it),
        TEST(what_cannot_be_an_embedding_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
