/* From a caller's segments to the ids of their tokens, under a model's placement. */
#ifndef POSENC_CONFIG_SEGMENTS_H
#define POSENC_CONFIG_SEGMENTS_H

#include "model.h"

typedef struct {
    const posenc_config *config;
    const posenc_segment *first;
    size_t count;
    /* pcfg_check_segments() fills these. */
    int64_t tokens, axes;
    int64_t longest_side; /* Of any grid, in cells. */
    /* pcfg_walk_ids() fills these, when it measures. */
    double next, largest_magnitude;
    bool fractional;
} pcfg_segments;

/* In cells, each of which holds `merge` by `merge` tokens. */
typedef struct {
    int64_t steps, rows, columns, merge;
} pcfg_grid;

static inline const posenc_segment *pcfg_segment_at(const pcfg_segments *list, size_t index) {
    return (const void *)((const char *)list->first + index * list->first->size);
}

/* segments.c */
bool pcfg_check_segments(pcfg_segments *list, posenc_error *fault);
pcfg_grid pcfg_grid_of(const pcfg_placement *rule, const posenc_segment *segment);

/* ids.c: measures the ids of checked segments, or writes them into a view that can hold them. */
void pcfg_walk_ids(pcfg_segments *list, const posenc_tensor *ids);

#endif
