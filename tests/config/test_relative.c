/* The maps of relative encodings. tests/conformance compares them with the models' own scores. */
#include "fixtures.h"

#define MAP(name, ...)                                                                             \
    { .map = POSENC_RELATIVE_##name, __VA_ARGS__ }
#define REFUSING .beyond = POSENC_BEYOND_REFUSE

static void each_layer_gets_its_map(void **state) {
    (void)state;
    static const struct {
        const char *fixture;
        int32_t layer;
        posenc_relative_options map;
    } cases[] = {
        {OF("deberta-v2", "'relative_attention': true, 'position_buckets': 256,"
                          " 'pos_att_type': 'p2c|c2p'"),
         0, MAP(DEBERTA, .buckets = 256, .max_distance = 512)},
        /* transformers 4 read these rows, in place of a table. Release 5 has no such module. */
        {OF("bert", "'position_embedding_type': 'relative_key'"), 0,
         MAP(CLIPPED, .lowest = -511, .highest = 511, REFUSING)},
        {OF("roberta", "'position_embedding_type': 'relative_key_query',"
                       " 'max_position_embeddings': 514"),
         0, MAP(CLIPPED, .lowest = -513, .highest = 513, REFUSING)},
        {OF("wav2vec2-bert", TINY), 0, MAP(CLIPPED, .lowest = -8, .highest = 64, .reversed = 1)},
        {OF("parakeet_ctc", "'encoder_config': {}"), 0,
         MAP(CLIPPED, .lowest = -4999, .highest = 4999, .reversed = 1, REFUSING)},
        {OF("t5", "'num_layers': 1"), 0,
         MAP(T5, .bidirectional = 1, .buckets = 32, .max_distance = 128)},
        {OF("t5", "'num_layers': 1"), 1, MAP(T5, .buckets = 32, .max_distance = 128)},
        {OF("layoutlmv3", TINY), 0,
         MAP(T5, .bidirectional = 1, .buckets = 32, .max_distance = 128, .spatial_buckets = 64,
             .spatial_max_distance = 256)},
        {OF("swinv2", "'image_size': 256, 'window_size': 16"), 9,
         MAP(WINDOW, .height = 16, .width = 16)},
        {OF("swinv2", "'image_size': 256, 'window_size': 16"), 10,
         MAP(WINDOW, .height = 8, .width = 8)},
        {OF("beit", "'use_relative_position_bias': true"), 0,
         MAP(WINDOW, .height = 14, .width = 14, .class_tokens = 1)},
        {OF("sam", "'vision_config': {}"), 1,
         MAP(WINDOW, .height = 14, .width = 14, .separate_axes = 1)},
        {OF("sam", "'vision_config': {}"), 2,
         MAP(WINDOW, .height = 64, .width = 64, .separate_axes = 1)}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("%s", cases[i].fixture);
        posenc_relative_options options = {.size = sizeof options, .threads = 3, .height = 9};
        assert_ok(posenc_config_relative_options(parsed(cases[i].fixture), cases[i].layer, &options,
                                                 &last_error));
        assert_int_equal(options.threads, 3);
        assert_memory_equal(&options.map, &cases[i].map.map,
                            offsetof(posenc_relative_options, axes) -
                                offsetof(posenc_relative_options, map));
    }
}

static void a_map_that_is_switched_off_is_not_given(void **state) {
    (void)state;
    static const char *const fixtures[] = {
        OF("deberta", "'pos_att_type': ['c2p']"),
        OF("deberta", "'relative_attention': true"),
        OF("beit", TINY),
        OF("bert", TINY),
        OF("wav2vec2-conformer", "'position_embeddings_type': null"),
        OF("vits", "'window_size': null")};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        describe_case("%s", fixtures[i]);
        const posenc_config *config = parsed(fixtures[i]);
        posenc_relative_options options = {.size = sizeof options};
        assert_int_equal(layer_of(config, 0).encodings, 0);
        assert_refused(posenc_config_relative_options(config, 0, &options, &last_error),
                       POSENC_ERROR_UNSUPPORTED, "no relative encoding");
    }
    posenc_learned_options table = {.size = sizeof table};
    assert_refused(
        posenc_config_learned_options(
            parsed(OF("bert", "'position_embedding_type': 'relative_key'")), &table, &last_error),
        POSENC_ERROR_UNSUPPORTED, "no learned table");
}

static void what_no_map_describes_is_refused(void **state) {
    (void)state;
    static const char *const unsupported[][2] = {
        {OF("deberta", "'pos_att_type': 'c2p|p2p'"), "pos_att_type"},
        {OF("deberta-v2", "'pos_att_type': ['c2p', 'p2p']"), "pos_att_type"},
        {OF("xlnet", "'bi_data': true"), "bi_data"},
        {OF("beit", "'use_relative_position_bias': true, 'image_size': [32, 64]"), "not square"},
        {OF("longformer", "'position_embedding_type': 'relative_key'"), "relative_key"},
        {OF("layoutlmv3", "'has_relative_attention_bias': false"), "has_spatial_attention_bias"},
        {OF("wav2vec2-conformer", "'position_embeddings_type': 'rotary'"),
         "before the projections"},
        {OF("wav2vec2-conformer", "'position_embeddings_type': 'relative_key'"), "relative_key"}};
    static const char *const invalid[][2] = {
        {OF("swin", "'depths': 4"), "depths"},
        {OF("swin", "'depths': [2, 0]"), "depths"},
        {OF("swin", "'num_heads': [3]"), "num_heads"},
        {OF("swin", "'window_size': 0"), "height is 0"},
        {OF("wavlm", "'max_bucket_distance': 80"), "max_distance is 80"}};
    refuse_all(unsupported, COUNT_OF(unsupported), POSENC_ERROR_UNSUPPORTED);
    refuse_all(invalid, COUNT_OF(invalid), POSENC_ERROR_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_layer_gets_its_map),
        TEST(a_map_that_is_switched_off_is_not_given),
        TEST(what_no_map_describes_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
