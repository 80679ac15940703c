/* The calls that read a config. */
#include "model.h"

#include <string.h>

/* `target` is a growing struct, of which this release knows `known` bytes. */
static bool can_fill(const posenc_config *config, const void *target, size_t known,
                     const char *name, posenc_error *fault) {
    if (!pcfg_is_given(config, "config", fault) || !pcfg_is_given(target, name, fault)) {
        return false;
    }
    uint32_t size;
    memcpy(&size, target, sizeof size);
    if (size < known || size > 4096) {
        return pcfg_fail(
            fault, POSENC_ERROR_INVALID,
            "%s.size is %u; set it to the struct's sizeof, which is %u in this release", name,
            (unsigned)size, (unsigned)known);
    }
    for (size_t i = known; i < size; i++) {
        if (((const unsigned char *)target)[i] != 0) {
            return pcfg_fail(fault, POSENC_ERROR_UNSUPPORTED,
                             "%s sets a field at byte %u, which this release does not know", name,
                             (unsigned)i);
        }
    }
    return true;
}

static const pcfg_variant *variant_for(const posenc_config *config, int32_t layer,
                                       const void *target, size_t known, const char *name,
                                       posenc_error *fault) {
    if (!can_fill(config, target, known, name, fault)) {
        return NULL;
    }
    if (layer < 0 || layer >= config->info.layers) {
        pcfg_fail(fault, POSENC_ERROR_RANGE, "layer is %d; this model's layers are 0 to %d",
                  (int)layer, (int)config->info.layers - 1);
        return NULL;
    }
    return &config->variants[config->layer_variants[layer]];
}

static bool uses(const pcfg_variant *variant, int32_t encoding, const char *name, int32_t layer,
                 posenc_error *fault) {
    return (variant->info.encodings & encoding) ||
           pcfg_fail(fault, POSENC_ERROR_UNSUPPORTED, "layer %d of this model has no %s",
                     (int)layer, name);
}

/* Every options struct starts with the caller's `size`, `threads` and `isa`. */
static void overwrite_options(void *options, const void *resolved, size_t size) {
    const size_t kept = offsetof(posenc_rope_options, layout);
    memcpy((char *)options + kept, (const char *)resolved + kept, size - kept);
}

posenc_status posenc_config_describe(const posenc_config *config, posenc_config_info *info,
                                     posenc_error *error) {
    posenc_error fault = {0};
    if (can_fill(config, info, sizeof *info, "info", &fault)) {
        const uint32_t size = info->size;
        *info = config->info;
        info->size = size;
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_describe_layer(const posenc_config *config, int32_t layer,
                                           posenc_config_layer_info *info, posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_variant *variant = variant_for(config, layer, info, sizeof *info, "info", &fault);
    if (variant) {
        const uint32_t size = info->size;
        *info = variant->info;
        info->size = size;
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_rope_options(const posenc_config *config, int32_t layer,
                                         posenc_rope_options *options, posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_variant *variant =
        variant_for(config, layer, options, sizeof *options, "options", &fault);
    if (variant) {
        posenc_rope_options rope = variant->rope;
        rope.cache_positions = options->cache_positions;
        rope.sequence_length = options->sequence_length;
        rope.float32_angles = options->float32_angles;
        overwrite_options(options, &rope, sizeof rope);
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_alibi_options(const posenc_config *config, int32_t layer,
                                          posenc_alibi_options *options, posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_variant *variant =
        variant_for(config, layer, options, sizeof *options, "options", &fault);
    if (variant && uses(variant, POSENC_ENCODING_ALIBI, "ALiBi", layer, &fault)) {
        posenc_alibi_options alibi = variant->alibi;
        alibi.first_head = options->first_head;
        overwrite_options(options, &alibi, sizeof alibi);
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_t5_options(const posenc_config *config, int32_t layer,
                                       posenc_t5_options *options, posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_variant *variant =
        variant_for(config, layer, options, sizeof *options, "options", &fault);
    if (variant && uses(variant, POSENC_ENCODING_T5, "T5 bias", layer, &fault)) {
        posenc_t5_options t5 = variant->t5;
        t5.weights = options->weights;
        overwrite_options(options, &t5, sizeof t5);
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_temperature_options(const posenc_config *config, int32_t layer,
                                                posenc_temperature_options *options,
                                                posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_variant *variant =
        variant_for(config, layer, options, sizeof *options, "options", &fault);
    if (variant) {
        overwrite_options(options, &variant->temperature, sizeof *options);
    }
    return pcfg_report(&fault, error);
}
