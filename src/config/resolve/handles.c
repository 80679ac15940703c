/* Creates handles, so that options which the core refuses fail the load and not their user. */
#include "resolver.h"

static void pass_on(pcfg_rules *rules, const posenc_error *error, const char *keys,
                    const char *encoding) {
    pcfg_fail(rules->source.fault,
              error->status == POSENC_ERROR_MEMORY ? error->status : POSENC_ERROR_INVALID,
              "%s gives no %s: %s", keys, encoding, error->message);
}

/* Returns a handle without a cache, or NULL after a fault. */
static posenc_rope *create_handle(pcfg_rules *rules, posenc_rope_options options,
                                  int64_t sequence_length) {
    options.size = sizeof options;
    options.threads = 1;
    options.isa = POSENC_ISA_PORTABLE;
    options.cache_positions = -1;
    options.sequence_length = sequence_length;
    posenc_rope *handle = NULL;
    posenc_error error;
    if (pcfg_ok(&rules->source) && posenc_rope_create(&options, &handle, &error) != POSENC_OK) {
        pcfg_statement keys;
        pcfg_name(pcfg_fact(rules, "ROPE_KEYS"), &keys);
        pass_on(rules, &error, keys.text, "rotation");
    }
    return handle;
}

double pcfg_check_rotation(pcfg_rules *rules, const posenc_rope_options *options) {
    if (options->scaling == POSENC_SCALING_LONGROPE) {
        posenc_rope_destroy(create_handle(rules, *options, options->original_length + 1));
    }
    posenc_rope *handle = create_handle(rules, *options, 0);
    posenc_rope_info info = {.size = sizeof info};
    posenc_rope_describe(handle, &info, NULL);
    posenc_rope_destroy(handle);
    return info.softmax_multiplier;
}

void pcfg_make_explicit(pcfg_rules *rules, posenc_rope_options *options) {
    posenc_rope *handle = create_handle(rules, *options, 0);
    posenc_rope_info info = {.size = sizeof info};
    if (posenc_rope_describe(handle, &info, NULL) == POSENC_OK) {
        const size_t bytes = (size_t)info.pair_count * sizeof *info.frequencies;
        *options = (posenc_rope_options){
            .layout = options->layout,
            .dim = options->dim,
            .rotary_dim = options->rotary_dim,
            .rotary_start = options->rotary_start,
            .scaling = POSENC_SCALING_EXPLICIT,
            .amplitude = info.amplitude,
            .pair_count = info.pair_count,
            .frequencies = pcfg_keep(rules->source.config, info.frequencies, bytes)};
    }
    posenc_rope_destroy(handle);
}

void pcfg_check_relative(pcfg_rules *rules, posenc_relative_options options) {
    options.size = sizeof options;
    options.isa = POSENC_ISA_PORTABLE;
    posenc_relative *handle = NULL;
    posenc_error error;
    if (posenc_relative_create(&options, &handle, &error) != POSENC_OK) {
        pass_on(rules, &error, "the config", "relative encoding");
    }
    posenc_relative_destroy(handle);
}
