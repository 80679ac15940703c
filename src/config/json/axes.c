/* Shares the pairs out between the axes of a multimodal position. */
#include "reader.h"

#include <stdlib.h>
#include <string.h>

enum { TIME, ROW, COLUMN, AXES };

static const double turn = 6.283185307179586;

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
    return pair % 2 ? COLUMN : ROW;
}

/* The first axis takes the even frequencies, and the second the odd ones. */
static void deal_frequencies(pcfg_reader *reader, const pcfg_rope *rope,
                             posenc_rope_options *options) {
    const int32_t pairs = (int32_t)(options->rotary_dim / 2), even = (pairs + 1) / 2;
    int32_t *order = pcfg_allocate(reader->config, (size_t)pairs, sizeof *order);
    for (int32_t i = 0; order && i < pairs; i++) {
        order[i] = i < even ? 2 * i : 2 * (i - even) + 1;
    }
    pcfg_rearrange_frequencies(reader->config, options, order, 1, rope->source);
    free(order);
}

static void use_pair_axes(pcfg_reader *reader, const axis_plan *axes,
                          posenc_rope_options *options) {
    const int32_t pairs = (int32_t)(options->rotary_dim / 2);
    int32_t *entries = pcfg_allocate(reader->config, (size_t)pairs, sizeof *entries);
    if (!entries) {
        return;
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

static void fit_tower_axes(pcfg_reader *reader, const pcfg_rope *rope,
                           posenc_rope_options *options) {
    const int32_t pairs = (int32_t)(options->rotary_dim / 2);
    const axis_plan halves = {reader->family->axes, {pairs - pairs / 2, pairs / 2}};
    if (reader->axial_count) {
        use_sections(reader, POSENC_AXES_AXIAL, reader->axial_sections, reader->axial_count,
                     options);
    } else if (halves.layout == AXES_EVEN_THEN_ODD) {
        deal_frequencies(reader, rope, options);
        use_sections(reader, POSENC_AXES_SECTIONS, halves.sections, 2, options);
    } else if (pairs % 2 != 0) {
        pcfg_refuse(reader->dim_source, POSENC_ERROR_INVALID,
                    "rows and columns cannot share the %d pairs of a head evenly", (int)pairs);
    } else {
        use_sections(reader, POSENC_AXES_AXIAL, halves.sections, 2, options);
        options->block_dim = halves.layout == AXES_AXIAL_IN_BLOCKS ? pairs : 0;
        if (halves.layout == AXES_AXIAL_IN_TURNS) {
            pcfg_rearrange_frequencies(reader->config, options, NULL, turn, rope->source);
            use_sections(reader, POSENC_AXES_SECTIONS, halves.sections, 2, options);
        }
    }
}

void pcfg_fit_axes(pcfg_reader *reader, const pcfg_rope *rope, posenc_rope_options *options) {
    const int32_t pairs = (int32_t)(options->rotary_dim / 2);
    axis_plan axes = {.layout = reader->family->axes};
    int32_t *sections = memcpy(axes.sections, reader->family->sections, sizeof axes.sections);
    if (axes.layout >= AXES_AXIAL) {
        fit_tower_axes(reader, rope, options);
        return;
    }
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
        use_pair_axes(reader, &axes, options);
    }
}
