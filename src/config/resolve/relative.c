/* The map of a layer's relative encoding. */
#include "resolver.h"

static int64_t map_number(pcfg_rules *rules, const char *fact) {
    return pcfg_integer(pcfg_fact(rules, fact), 0, -MAX_POSITIONS, MAX_POSITIONS);
}

void pcfg_resolve_relative(pcfg_rules *rules, posenc_relative_options *options) {
    const pcfg_value *map = pcfg_fact(rules, "RELATIVE");
    /* The words are in the order of enums posenc_relative_maps and posenc_relative_beyonds. */
    options->map = pcfg_choice(map, "clipped deberta t5 window");
    if (options->map == POSENC_RELATIVE_CLIPPED) {
        options->lowest = map_number(rules, "LOWEST");
        options->highest = map_number(rules, "HIGHEST");
        options->reversed = pcfg_is(rules, "REVERSED");
        options->beyond = pcfg_choice(pcfg_fact(rules, "BEYOND"), "nothing refuse");
    } else if (options->map == POSENC_RELATIVE_WINDOW) {
        options->height = map_number(rules, "WINDOW_HEIGHT");
        options->width = map_number(rules, "WINDOW_WIDTH");
        options->separate_axes = pcfg_is(rules, "SEPARATE_AXES");
        options->class_tokens = map_number(rules, "CLASS_TOKENS");
    } else if (options->map) {
        options->bidirectional = options->map == POSENC_RELATIVE_T5;
        options->buckets = map_number(rules, "BUCKETS");
        options->max_distance = map_number(rules, "BUCKETS_END");
        options->spatial_buckets = map_number(rules, "SPATIAL_BUCKETS");
        options->spatial_max_distance = map_number(rules, "SPATIAL_BUCKETS_END");
    } else {
        return;
    }
    posenc_relative_options checked = *options;
    checked.size = sizeof checked;
    checked.isa = POSENC_ISA_PORTABLE;
    posenc_relative *handle = NULL;
    posenc_error error;
    if (posenc_relative_create(&checked, &handle, &error) != POSENC_OK) {
        pcfg_fail(rules->source.fault,
                  error.status == POSENC_ERROR_MEMORY ? error.status : POSENC_ERROR_INVALID,
                  "the config gives no relative encoding: %s", error.message);
    }
    posenc_relative_destroy(handle);
}
