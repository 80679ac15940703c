/* Configs that are written in the tests. An apostrophe stands for a quotation mark. */
#ifndef TESTS_CONFIG_FIXTURES_H
#define TESTS_CONFIG_FIXTURES_H

#include "support/support.h"

#include <posenc/config.h>

/* Two layers, with two heads of width 4. */
#define TINY "'hidden_size': 8, 'num_attention_heads': 2, 'num_hidden_layers': 2"

#define OF(family, keys) "{'model_type': '" family "', " keys "}"

/* Returns the JSON, which lives until the test ends, as all that follows does. */
char *json_of(const char *fixture);

void keep_until_end(posenc_config *config);
posenc_status try_parse(const char *fixture, posenc_config **config);
posenc_config *parsed(const char *fixture);
/* Each case is a fixture, and the parts of the message that refuses it. */
void refuse_all(const char *const cases[][2], size_t count, posenc_status status);

/* An errand for another stack. It loads each path up to a NULL, and counts those that it could. */
struct loading {
    const char *paths[6];
    int loaded;
};
void load_each(void *loading);

const posenc_config *tower_of(const posenc_config *config, const char *name);
posenc_config_info info_of(const posenc_config *config);
posenc_config_layer_info layer_of(const posenc_config *config, int32_t layer);
posenc_rope_options options_of(const posenc_config *config, int32_t layer);
posenc_rope_info rope_of(const posenc_config *config, int32_t layer, int64_t sequence_length);

/* A layer of width 4 has these two frequencies. */
#define assert_frequencies(rope, first, second)                                                    \
    do {                                                                                           \
        const posenc_rope_info resolved = rope;                                                    \
        assert_int_equal(resolved.pair_count, 2);                                                  \
        assert_relative(resolved.frequencies[0], first, 2e-6);                                     \
        assert_relative(resolved.frequencies[1], second, 2e-6);                                    \
    } while (0)

#endif
