#include "fixtures.h"

char *json_of(const char *fixture) {
    char *json = destroy_later(free, strdup(fixture));
    for (char *at = json; (at = strchr(at, '\'')); at++) {
        *at = '"';
    }
    return json;
}

static void destroy_config(void *config) {
    posenc_config_destroy(config);
}

static void destroy_rope(void *rope) {
    posenc_rope_destroy(rope);
}

void keep_until_end(posenc_config *config) {
    destroy_later(destroy_config, config);
}

posenc_status try_parse(const char *fixture, posenc_config **config) {
    describe_case("%.200s", fixture);
    return posenc_config_parse(json_of(fixture), strlen(fixture), config, &last_error);
}

posenc_config *parsed(const char *fixture) {
    posenc_config *config = NULL;
    assert_ok(try_parse(fixture, &config));
    keep_until_end(config);
    return config;
}

void refuse_all(const char *const cases[][2], size_t count, posenc_status status) {
    for (size_t i = 0; i < count; i++) {
        posenc_config *config = (posenc_config *)&config;
        assert_refused(try_parse(cases[i][0], &config), status, cases[i][1]);
        assert_ptr_equal(config, &config);
    }
}

void load_each(void *loading) {
    struct loading *errand = loading;
    posenc_error error;
    for (const char **path = errand->paths; *path; path++) {
        posenc_config *config = NULL;
        posenc_rope_options options = {.size = sizeof options};
        errand->loaded += posenc_config_load(*path, &config, &error) == POSENC_OK &&
                          posenc_config_rope_options(config, 0, &options, &error) == POSENC_OK;
        posenc_config_destroy(config);
    }
}

const posenc_config *tower_of(const posenc_config *config, const char *name) {
    const posenc_config *tower = NULL;
    assert_ok(posenc_config_tower(config, name, &tower, &last_error));
    return tower;
}

posenc_config_info info_of(const posenc_config *config) {
    posenc_config_info info = {.size = sizeof info};
    assert_ok(posenc_config_describe(config, &info, &last_error));
    return info;
}

posenc_config_layer_info layer_of(const posenc_config *config, int32_t layer) {
    posenc_config_layer_info info = {.size = sizeof info};
    assert_ok(posenc_config_describe_layer(config, layer, &info, &last_error));
    return info;
}

posenc_rope_options options_of(const posenc_config *config, int32_t layer) {
    posenc_rope_options options = {.size = sizeof options, .cache_positions = -1};
    assert_ok(posenc_config_rope_options(config, layer, &options, &last_error));
    return options;
}

posenc_rope_info rope_of(const posenc_config *config, int32_t layer, int64_t sequence_length) {
    posenc_rope_options options = options_of(config, layer);
    posenc_rope_info info = {.size = sizeof info};
    posenc_rope *rope = NULL;
    options.sequence_length = sequence_length;
    assert_ok(posenc_rope_create(&options, &rope, &last_error));
    assert_ok(posenc_rope_describe(destroy_later(destroy_rope, rope), &info, &last_error));
    return info;
}
