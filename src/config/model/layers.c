/* A description's layers. Those that are alike are stored once. */
#include "model.h"

#include <stdlib.h>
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

void pcfg_rearrange_frequencies(posenc_config *config, posenc_rope_options *options,
                                const int32_t *order, double factor, const char *source) {
    const size_t pairs = (size_t)options->rotary_dim / 2;
    posenc_rope *handle = create_handle(config, *options, 0, source);
    double *frequencies = pcfg_allocate(config, pairs, sizeof *frequencies);
    posenc_rope_info info = {.size = sizeof info};
    if (frequencies && posenc_rope_describe(handle, &info, &config->fault) == POSENC_OK) {
        for (size_t i = 0; i < pairs; i++) {
            frequencies[i] = factor * info.frequencies[order ? (size_t)order[i] : i];
        }
        *options = (posenc_rope_options){
            .layout = options->layout,
            .dim = options->dim,
            .rotary_dim = options->rotary_dim,
            .scaling = POSENC_SCALING_EXPLICIT,
            .amplitude = info.amplitude,
            .pair_count = info.pair_count,
            .frequencies = pcfg_keep(config, frequencies, pairs * sizeof *frequencies)};
    }
    free(frequencies);
    posenc_rope_destroy(handle);
}

void pcfg_begin_layers(posenc_config *config, const char *family, int64_t layers,
                       int64_t max_positions) {
    config->info.family = family;
    config->info.layers = (int32_t)layers;
    config->info.max_positions = max_positions;
    config->layer_indices = pcfg_allocate(config, (size_t)layers, 1);
}

static void complete(pcfg_layer *layer) {
    if (!layer->rope.layout) {
        layer->rope = (posenc_rope_options){.layout = POSENC_LAYOUT_NONE, .dim = layer->info.dim};
    }
    if (!layer->temperature.formula) {
        layer->temperature.formula = POSENC_TEMPERATURE_NONE;
    }
    layer->info.attends = layer->info.heads > 0;
    layer->info.encodings =
        (layer->rope.layout != POSENC_LAYOUT_NONE ? POSENC_ENCODING_ROPE : 0) |
        (layer->alibi.heads ? POSENC_ENCODING_ALIBI : 0) |
        (layer->t5.heads ? POSENC_ENCODING_T5 : 0) |
        (layer->temperature.formula != POSENC_TEMPERATURE_NONE ? POSENC_ENCODING_TEMPERATURE : 0);
}

#define END_OF(field) (offsetof(pcfg_layer, field) + sizeof(((pcfg_layer *)0)->field))

/* On some 32-bit targets, padding follows these pointers. No later field may bring more. */
static void clear_padding(pcfg_layer *layer) {
    // NOLINTBEGIN(bugprone-sizeof-expression): one is a pointer to a struct
    const size_t ends[] = {END_OF(rope.pair_axes), END_OF(rope.frequency_factors),
                           END_OF(alibi.slopes), END_OF(t5.weights)};
    // NOLINTEND(bugprone-sizeof-expression)
    for (size_t i = 0; i < PCFG_COUNT(ends); i++) {
        memset((char *)layer + ends[i], 0, -ends[i] % _Alignof(pcfg_layer));
    }
}

void pcfg_set_layer(posenc_config *config, int64_t index, pcfg_layer layer, const char *source) {
    complete(&layer);
    for (size_t i = 0; i < MAX_DISTINCT_LAYERS && config->fault.status == POSENC_OK; i++) {
        const pcfg_layer **known = &config->distinct_layers[i];
        layer.info.same_as = *known ? (*known)->info.same_as : (int32_t)index;
        config->layer_indices[index] = (uint8_t)i;
        clear_padding(&layer);
        if (!*known) {
            if (layer.info.encodings & POSENC_ENCODING_ROPE) {
                posenc_rope_destroy(create_handle(config, layer.rope, 0, source));
            }
            if (layer.rope.scaling == POSENC_SCALING_LONGROPE) {
                const int64_t long_length = layer.rope.original_length + 1;
                posenc_rope_destroy(create_handle(config, layer.rope, long_length, source));
            }
            *known = pcfg_keep(config, &layer, sizeof layer);
            return;
        }
        if (memcmp((const char *)*known, (const char *)&layer, sizeof layer) == 0) {
            return;
        }
    }
    pcfg_fail(&config->fault, POSENC_ERROR_RANGE,
              "the config has more than %d different kinds of layer", MAX_DISTINCT_LAYERS);
}
