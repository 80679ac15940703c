/* A description's layers. Those that are alike are stored once. */
#include "model.h"

#include <string.h>

/* Returns a handle without a cache, or NULL after a fault. */
static posenc_rope *create_handle(posenc_config *config, posenc_rope_options options,
                                  int64_t sequence_length, const char *source) {
    options.size = sizeof options;
    options.threads = 1;
    options.isa = POSENC_ISA_PORTABLE;
    options.cache_positions = -1;
    options.sequence_length = sequence_length;
    posenc_rope *handle = NULL;
    posenc_error error;
    if (config->fault.status == POSENC_OK &&
        posenc_rope_create(&options, &handle, &error) != POSENC_OK) {
        pcfg_fail(&config->fault,
                  error.status == POSENC_ERROR_MEMORY ? error.status : POSENC_ERROR_INVALID,
                  "%s gives no rotation: %s", source, error.message);
    }
    return handle;
}

double pcfg_check_rotation(posenc_config *config, const posenc_rope_options *options,
                           const char *source) {
    if (options->scaling == POSENC_SCALING_LONGROPE) {
        posenc_rope_destroy(create_handle(config, *options, options->original_length + 1, source));
    }
    posenc_rope *handle = create_handle(config, *options, 0, source);
    posenc_rope_info info = {.size = sizeof info};
    posenc_rope_describe(handle, &info, NULL);
    posenc_rope_destroy(handle);
    return info.softmax_multiplier;
}

void pcfg_make_explicit(posenc_config *config, posenc_rope_options *options, const char *source) {
    posenc_rope *handle = create_handle(config, *options, 0, source);
    posenc_rope_info info = {.size = sizeof info};
    if (posenc_rope_describe(handle, &info, NULL) == POSENC_OK) {
        const size_t bytes = (size_t)info.pair_count * sizeof *info.frequencies;
        *options = (posenc_rope_options){.layout = options->layout,
                                         .dim = options->dim,
                                         .rotary_dim = options->rotary_dim,
                                         .rotary_start = options->rotary_start,
                                         .scaling = POSENC_SCALING_EXPLICIT,
                                         .amplitude = info.amplitude,
                                         .pair_count = info.pair_count,
                                         .frequencies = pcfg_keep(config, info.frequencies, bytes)};
    }
    posenc_rope_destroy(handle);
}

void pcfg_begin_layers(posenc_config *config, const char *family, int64_t layers,
                       int64_t max_positions) {
    config->info.family = family;
    config->info.layers = (int32_t)layers;
    config->info.max_positions = max_positions;
    config->group_of_layer = pcfg_allocate(config, (size_t)layers, 1);
}

static void complete(pcfg_layer *layer) {
    if (!layer->rope.layout) {
        layer->rope = (posenc_rope_options){.layout = POSENC_LAYOUT_NONE, .dim = layer->info.dim};
    }
    if (!layer->temperature.formula) {
        layer->temperature.formula = POSENC_TEMPERATURE_NONE;
    }
    layer->info.attends = layer->info.heads > 0;
    layer->info.encodings |=
        (layer->rope.layout != POSENC_LAYOUT_NONE ? POSENC_ENCODING_ROPE : 0) |
        (layer->alibi.heads ? POSENC_ENCODING_ALIBI : 0) |
        (layer->t5.heads ? POSENC_ENCODING_T5 : 0) |
        (layer->relative.map ? POSENC_ENCODING_RELATIVE : 0) |
        (layer->temperature.formula != POSENC_TEMPERATURE_NONE ? POSENC_ENCODING_TEMPERATURE : 0);
}

#define END_OF(field) (offsetof(pcfg_layer, field) + sizeof(((pcfg_layer *)0)->field))

/* On some 32-bit targets, padding follows these pointers. No later field may bring more. */
static void clear_padding(pcfg_layer *layer) {
    // NOLINTBEGIN(bugprone-sizeof-expression): one is a pointer to a struct
    const size_t ends[] = {END_OF(rope.pair_axes), END_OF(rope.frequency_factors),
                           END_OF(alibi.slopes), END_OF(t5.weights), END_OF(relative.axes)};
    // NOLINTEND(bugprone-sizeof-expression)
    for (size_t i = 0; i < PCFG_COUNT(ends); i++) {
        memset((char *)layer + ends[i], 0, -ends[i] % _Alignof(pcfg_layer));
    }
}

void pcfg_add_group(posenc_config *config, int32_t first_layer, pcfg_layer *layer) {
    if (config->group_count == MAX_GROUPS) {
        pcfg_fail(&config->fault, POSENC_ERROR_RANGE,
                  "the config has more than %d different kinds of layer", MAX_GROUPS);
        return;
    }
    complete(layer);
    clear_padding(layer);
    config->first_layers[config->group_count] = first_layer;
    config->groups[config->group_count++] = pcfg_keep(config, layer, sizeof *layer);
}

void pcfg_copy_layers(posenc_config *config, int32_t first, const posenc_config *tower) {
    for (int32_t i = 0; config->group_of_layer && i < tower->info.layers; i++) {
        config->group_of_layer[first + i] =
            (uint8_t)(config->group_count + tower->group_of_layer[i]);
    }
    for (int32_t i = 0; i < tower->group_count; i++) {
        pcfg_layer layer = *tower->groups[i];
        pcfg_add_group(config, first + tower->first_layers[i], &layer);
    }
}
