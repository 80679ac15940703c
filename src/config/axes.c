/* Shares the pairs out between the axes of a multimodal position. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

enum { TIME, ROW, COLUMN, AXES };

static void use_sections(pcfg_model *model, int32_t layout, const int32_t *sections, int32_t count,
                         posenc_rope_options *options) {
    options->axis_layout = layout;
    options->axis_count = count;
    options->sections = pcfg_keep(model, sections, (size_t)count * sizeof *sections);
}

static int32_t axis_of_pair(const pcfg_axes *axes, int32_t pair) {
    const int32_t *sections = axes->sections;
    if (axes->layout == AXES_CYCLED) {
        return pair / AXES < sections[pair % AXES] ? pair % AXES : TIME;
    }
    if (pair >= sections[0] + sections[1]) {
        return TIME;
    }
    return (axes->layout == AXES_DEALT ? pair >= sections[0] : pair % 2) ? COLUMN : ROW;
}

/* The spatial pairs take the even frequencies first, and then the odd ones. */
static int32_t dealt_frequency(const pcfg_axes *axes, int32_t pair) {
    const int32_t spatial = axes->sections[0] + axes->sections[1];
    const int32_t even = (spatial + 1) / 2;
    if (pair >= spatial) {
        return pair;
    }
    return pair < even ? 2 * pair : 2 * (pair - even) + 1;
}

static void use_pair_axes(pcfg_model *model, const pcfg_rope *rope, const pcfg_axes *axes,
                          posenc_rope_options *options) {
    const int32_t pairs = (int32_t)(options->rotary_dim / 2);
    int32_t *entries = pcfg_allocate(model, (size_t)pairs, sizeof *entries);
    if (!entries) {
        return;
    }
    if (axes->layout == AXES_DEALT) {
        for (int32_t i = 0; i < pairs; i++) {
            entries[i] = dealt_frequency(axes, i);
        }
        pcfg_rearrange_frequencies(model, rope, entries, 1, options);
    }
    for (int32_t i = 0; i < pairs; i++) {
        entries[i] = axis_of_pair(axes, i);
    }
    options->axis_layout = POSENC_AXES_EXPLICIT;
    options->axis_count = AXES;
    options->pair_count = pairs;
    options->pair_axes = pcfg_keep(model, entries, (size_t)pairs * sizeof *entries);
    free(entries);
}

void pcfg_fit_axes(pcfg_model *model, const pcfg_rope *rope, posenc_rope_options *options) {
    const int32_t pairs = (int32_t)(options->rotary_dim / 2);
    pcfg_axes axes = model->family->axes;
    int32_t *sections = axes.sections;
    if (axes.layout == AXES_ALTERNATE) {
        use_sections(model, POSENC_AXES_CYCLED, (int32_t[]){pairs - pairs / 2, pairs / 2}, 2,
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
        pcfg_refuse(list, POSENC_ERROR_INVALID, "the sections must add up to the %d rotated pairs",
                    (int)pairs);
    } else if (axes.layout == AXES_SPACE_FIRST && sections[0] != sections[1]) {
        pcfg_refuse(list, POSENC_ERROR_INVALID, "the first two sections must be equal");
    } else if (axes.layout == AXES_SECTIONS) {
        use_sections(model, POSENC_AXES_SECTIONS, sections, AXES, options);
    } else if (axes.layout == AXES_CYCLED && covers_pairs) {
        use_sections(model, POSENC_AXES_CYCLED, sections, AXES, options);
    } else {
        use_pair_axes(model, rope, &axes, options);
    }
}
