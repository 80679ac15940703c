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

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_encoder_and_a_decoder_count_their_own_layers),
        TEST(no_layer_of_umt5_shares_a_table),
        TEST(a_tower_fails_alone_and_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
