/* A description's layers. Those that are alike are stored once. */
#include "model.h"

#include <string.h>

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
