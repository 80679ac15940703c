/* Shares the pairs out between the axes of a multimodal position. */
#include "reader.h"

#include <stdlib.h>
#include <string.h>

enum { TIME, ROW, COLUMN, AXES };

typedef struct {
    pcfg_axes layout;
    int32_t sections[AXES];
} axis_plan;

static void use_sections(pcfg_reader *reader, int32_t layout, const int32_t *sections,
                         int32_t count, posenc_rope_options *options) {
    options->axis_layout = layout;
    options->axis_count = count;
    options->sections = pcfg_keep(reader->config, sections, (size_t)count * sizeof *sections);
}

static int32_t axis_of_pair(const axis_plan *axes, int32_t pair) {
    const int32_t *sections = axes->sections;
    if (axes->layout == AXES_CYCLED) {
        return pair / AXES < sections[pair % AXES] ? pair % AXES : TIME;
    }
    if (pair >= sections[0] + sections[1]) {
        return TIME;
    }
    return (axes->layout == AXES_ROWS_COLUMNS_TIME ? pair >= sections[0] : pair % 2) ? COLUMN : ROW;
}

/* The spatial pairs take the even frequencies first, and then the odd ones. */
static int32_t dealt_frequency(const axis_plan *axes, int32_t pair) {
    const int32_t spatial = axes->sections[0] + axes->sections[1];
    const int32_t even = (spatial + 1) / 2;
    if (pair >= spatial) {
        return pair;
    }
    return pair < even ? 2 * pair : 2 * (pair - even) + 1;
}

static void use_pair_axes(pcfg_reader *reader, const pcfg_rope *rope, const axis_plan *axes,
                          posenc_rope_options *options) {
    const int32_t pairs = (int32_t)(options->rotary_dim / 2);
    int32_t *entries = pcfg_allocate(reader->config, (size_t)pairs, sizeof *entries);
    if (!entries) {
        return;
    }
    if (axes->layout == AXES_ROWS_COLUMNS_TIME) {
        for (int32_t i = 0; i < pairs; i++) {
            entries[i] = dealt_frequency(axes, i);
        }
        pcfg_rearrange_frequencies(reader->config, options, entries, 1, rope->source);
    }
    for (int32_t i = 0; i < pairs; i++) {
        entries[i] = axis_of_pair(axes, i);
    }
    options->axis_layout = POSENC_AXES_EXPLICIT;
    options->axis_count = AXES;
    options->pair_count = pairs;
    options->pair_axes = pcfg_keep(reader->config, entries, (size_t)pairs * sizeof *entries);
    free(entries);
}

void pcfg_fit_axes(pcfg_reader *reader, const pcfg_rope *rope, posenc_rope_options *options) {
    const int32_t pairs = (int32_t)(options->rotary_dim / 2);
    axis_plan axes = {.layout = reader->family->axes};
    int32_t *sections = memcpy(axes.sections, reader->family->sections, sizeof axes.sections);
    if (axes.layout == AXES_TWO_IN_TURN) {
        use_sections(reader, POSENC_AXES_CYCLED, (int32_t[]){pairs - pairs / 2, pairs / 2}, 2,
                     options);
        return;
    }
    const pcfg_value list = pcfg_get(&rope->block, "mrope_section");
    if (list.json && pcfg_length(list) != AXES) {
        pcfg_refuse(list, POSENC_ERROR_INVALID, "it must have %d entries", AXES);
        return;
    }
    for (int i = 0; list.json && i < AXES; i++) {
        sections[i] = (int32_t)pcfg_integer(pcfg_entry(list, i), 0, 0, MAX_ROTARY_DIM);
    }
    const bool covers_pairs = sections[0] + sections[1] + sections[2] == pairs;
    /* A cycle ends with the head, so its default sections serve any width. */
    if (!covers_pairs && (list.json || axes.layout != AXES_CYCLED)) {
        pcfg_refuse(list, POSENC_ERROR_INVALID,
                    "the sections %d, %d and %d must add up to the %d rotated pairs",
                    (int)sections[0], (int)sections[1], (int)sections[2], (int)pairs);
    } else if (axes.layout == AXES_ROW_COLUMN_CYCLED_THEN_TIME && sections[0] != sections[1]) {
        pcfg_refuse(list, POSENC_ERROR_INVALID, "the first two sections must be equal");
    } else if (axes.layout == AXES_SECTIONS) {
        use_sections(reader, POSENC_AXES_SECTIONS, sections, AXES, options);
    } else if (axes.layout == AXES_CYCLED && covers_pairs) {
        use_sections(reader, POSENC_AXES_CYCLED, sections, AXES, options);
    } else {
        use_pair_axes(reader, rope, &axes, options);
    }
}
