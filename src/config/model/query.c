/* The calls that read a config. */
#include "model.h"

#include <stdio.h>
#include <string.h>

static bool can_fill(const posenc_config *config, const void *target, pcfg_sizes sizes,
                     const char *name, posenc_error *fault) {
    return pcfg_is_given(config, "config", fault) && pcfg_has_size(target, sizes, name, fault);
}

static const pcfg_layer *layer_for(const posenc_config *config, int32_t layer, const void *target,
                                   pcfg_sizes sizes, const char *name, posenc_error *fault) {
    if (!can_fill(config, target, sizes, name, fault)) {
        return NULL;
    }
    if (layer < 0 || layer >= config->info.layers) {
        pcfg_fail(fault, POSENC_ERROR_RANGE, "layer is %d; this model's layers are 0 to %d",
                  (int)layer, (int)config->info.layers - 1);
        return NULL;
    }
    return config->groups[config->group_of_layer[layer]];
}

static bool uses(const pcfg_layer *found, int32_t encoding, const char *name, int32_t layer,
                 posenc_error *fault) {
    return (found->info.encodings & encoding) ||
           pcfg_fail(fault, POSENC_ERROR_UNSUPPORTED, "layer %d of this model has no %s",
                     (int)layer, name);
}

/* Leaves the first `kept` bytes alone, and all that lie beyond the caller's size. */
static void overwrite(void *target, const void *resolved, size_t kept, size_t known) {
    const size_t size = *(const uint32_t *)target;
    memcpy((char *)target + kept, (const char *)resolved + kept,
           (size < known ? size : known) - kept);
}

static void overwrite_options(void *options, const void *resolved, size_t known,
                              posenc_error *fault) {
    for (size_t i = *(const uint32_t *)options; i < known; i++) {
        if (((const unsigned char *)resolved)[i] != 0) {
            pcfg_fail(fault, POSENC_ERROR_UNSUPPORTED,
                      "this model needs an option that is newer than the caller's headers");
            return;
        }
    }
    /* Every options struct starts with the caller's `size`, `threads` and `isa`. */
    overwrite(options, resolved, offsetof(posenc_rope_options, layout), known);
}

const char *posenc_config_warning(const posenc_config *config, size_t index) {
    return config && index < MAX_WARNINGS ? config->warnings[index] : NULL;
}

const char *posenc_config_tower_name(const posenc_config *config, size_t index) {
    const posenc_config *tower = config ? config->first_tower : NULL;
    while (tower && index-- > 0) {
        tower = tower->next_tower;
    }
    return tower ? tower->name : NULL;
}

static const posenc_config *find_tower(const posenc_config *config, const char *name,
                                       posenc_error *fault) {
    char names[160] = "";
    for (const posenc_config *tower = config->first_tower; tower; tower = tower->next_tower) {
        if (strcmp(tower->name, name) != 0) {
            const size_t length = strlen(names);
            snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "",
                     tower->name);
        } else if (tower->fault.status == POSENC_OK) {
            return tower;
        } else {
            pcfg_fail(fault, tower->fault.status, "the %s tower cannot be read: %s", name,
                      tower->fault.message);
        }
    }
    pcfg_fail(fault, POSENC_ERROR_UNSUPPORTED,
              "name is \"%s\"; the known towers of this %s are: %s", pcfg_quote(name).text,
              config->info.family, names[0] ? names : "none");
    return NULL;
}

posenc_status posenc_config_tower(const posenc_config *config, const char *name,
                                  const posenc_config **tower, posenc_error *error) {
    posenc_error fault = {0};
    if (pcfg_is_given(config, "config", &fault) && pcfg_is_given(name, "name", &fault) &&
        pcfg_is_given(tower, "tower", &fault)) {
        const posenc_config *found = find_tower(config, name, &fault);
        if (found) {
            *tower = found;
        }
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_describe(const posenc_config *config, posenc_config_info *info,
                                     posenc_error *error) {
    posenc_error fault = {0};
    if (can_fill(config, info, SIZES(posenc_config_info, family), "info", &fault)) {
        overwrite(info, &config->info, sizeof info->size, sizeof *info);
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_describe_layer(const posenc_config *config, int32_t layer,
                                           posenc_config_layer_info *info, posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_layer *found =
        layer_for(config, layer, info, SIZES(posenc_config_layer_info, dim), "info", &fault);
    if (found) {
        overwrite(info, &found->info, sizeof info->size, sizeof *info);
        size_t group = 0;
        while (config->groups[group] != found) {
            group++;
        }
        info->same_as = config->has_t5_table_per_layer ? layer : config->first_layers[group];
    }
    return pcfg_report(&fault, error);
}

static posenc_status fill_rotation(const posenc_config *config, int32_t layer, bool is_slice,
                                   posenc_rope_options *options, posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_layer *found =
        layer_for(config, layer, options, SIZES(posenc_rope_options, block_dim), "options", &fault);
    if (found && (!is_slice || uses(found, POSENC_ENCODING_ROPE, "rotation", layer, &fault))) {
        posenc_rope_options rope = found->rope;
        rope.dim = is_slice ? rope.rotary_dim : rope.dim;
        rope.rotary_start = is_slice ? 0 : rope.rotary_start;
        rope.cache_positions = options->cache_positions;
        rope.sequence_length = options->sequence_length;
        rope.float32_angles = options->float32_angles;
        overwrite_options(options, &rope, sizeof rope, &fault);
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_rope_options(const posenc_config *config, int32_t layer,
                                         posenc_rope_options *options, posenc_error *error) {
    return fill_rotation(config, layer, false, options, error);
}

posenc_status posenc_config_rope_slice_options(const posenc_config *config, int32_t layer,
                                               posenc_rope_options *options, posenc_error *error) {
    return fill_rotation(config, layer, true, options, error);
}

posenc_status posenc_config_alibi_options(const posenc_config *config, int32_t layer,
                                          posenc_alibi_options *options, posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_layer *found =
        layer_for(config, layer, options, SIZES(posenc_alibi_options, slopes), "options", &fault);
    if (found && uses(found, POSENC_ENCODING_ALIBI, "ALiBi", layer, &fault)) {
        posenc_alibi_options alibi = found->alibi;
        alibi.first_head = options->first_head;
        overwrite_options(options, &alibi, sizeof alibi, &fault);
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_t5_options(const posenc_config *config, int32_t layer,
                                       posenc_t5_options *options, posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_layer *found =
        layer_for(config, layer, options, SIZES(posenc_t5_options, weights), "options", &fault);
    if (found && uses(found, POSENC_ENCODING_T5, "T5 bias", layer, &fault)) {
        posenc_t5_options t5 = found->t5;
        t5.weights = options->weights;
        overwrite_options(options, &t5, sizeof t5, &fault);
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_relative_options(const posenc_config *config, int32_t layer,
                                             posenc_relative_options *options,
                                             posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_layer *found =
        layer_for(config, layer, options, SIZES(posenc_relative_options, axes), "options", &fault);
    if (found && uses(found, POSENC_ENCODING_RELATIVE | POSENC_ENCODING_T5, "relative encoding",
                      layer, &fault)) {
        const posenc_relative_options t5 = {.map = POSENC_RELATIVE_T5,
                                            .bidirectional = found->t5.bidirectional,
                                            .buckets = found->t5.buckets,
                                            .max_distance = found->t5.max_distance};
        overwrite_options(options, found->t5.heads ? &t5 : &found->relative, sizeof t5, &fault);
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_temperature_options(const posenc_config *config, int32_t layer,
                                                posenc_temperature_options *options,
                                                posenc_error *error) {
    posenc_error fault = {0};
    const pcfg_layer *found = layer_for(config, layer, options,
                                        SIZES(posenc_temperature_options, beta), "options", &fault);
    if (found) {
        overwrite_options(options, &found->temperature, sizeof *options, &fault);
    }
    return pcfg_report(&fault, error);
}

static bool adds(const posenc_config *config, int64_t dim, pcfg_text refusal, const char *name,
                 posenc_error *fault) {
    if (refusal.length) {
        return pcfg_fail(fault, POSENC_ERROR_UNSUPPORTED,
                         "the %s of this %s cannot be described: %.*s", name, config->info.family,
                         (int)refusal.length, refusal.start);
    }
    return dim != 0 ||
           pcfg_fail(fault, POSENC_ERROR_UNSUPPORTED, "the library knows of no %s in this %s%s",
                     name, config->info.family,
                     config->first_tower ? "; one of its towers may" : "");
}

posenc_status posenc_config_learned_options(const posenc_config *config,
                                            posenc_learned_options *options, posenc_error *error) {
    posenc_error fault = {0};
    if (can_fill(config, options, SIZES(posenc_learned_options, weights), "options", &fault) &&
        adds(config, config->learned.dim, config->table_refusal, "learned table", &fault)) {
        posenc_learned_options learned = config->learned;
        learned.weights = options->weights;
        overwrite_options(options, &learned, sizeof learned, &fault);
    }
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_sinusoidal_options(const posenc_config *config,
                                               posenc_sinusoidal_options *options,
                                               posenc_error *error) {
    posenc_error fault = {0};
    if (can_fill(config, options, SIZES(posenc_sinusoidal_options, reserved), "options", &fault) &&
        adds(config, config->sinusoidal.dim, config->sinusoid_refusal, "sinusoids", &fault)) {
        posenc_sinusoidal_options sinusoidal = config->sinusoidal;
        sinusoidal.cache_positions = options->cache_positions;
        overwrite_options(options, &sinusoidal, sizeof sinusoidal, &fault);
    }
    return pcfg_report(&fault, error);
}
