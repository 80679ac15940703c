/* Stands in for libposenc-config on a target that has no json-c. It reads no file, and gives the
 * options that config.json describes. */
#include <posenc/config.h>

posenc_status posenc_config_load(const char *path, posenc_config **config, posenc_error *error) {
    (void)path;
    (void)error;
    *config = NULL;
    return POSENC_OK;
}

posenc_status posenc_config_rope_options(const posenc_config *config, int32_t layer,
                                         posenc_rope_options *options, posenc_error *error) {
    (void)config;
    (void)layer;
    (void)error;
    *options = (posenc_rope_options){.size = sizeof *options,
                                     .layout = POSENC_LAYOUT_HALF,
                                     .dim = 64,
                                     .base = 500000,
                                     .scaling = POSENC_SCALING_LLAMA3,
                                     .factor = 32,
                                     .low_frequency_factor = 1,
                                     .high_frequency_factor = 4,
                                     .original_length = 8192};
    return POSENC_OK;
}

void posenc_config_destroy(posenc_config *config) {
    (void)config;
}
