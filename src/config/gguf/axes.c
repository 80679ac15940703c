/* Shares the pairs out between ggml's four positions: time, row, column and a spare one. */
#include "reader.h"

#include <stdlib.h>
#include <string.h>

enum { SPARE = 3, AXES = 4 };

static const char sections_key[] = "rope.dimension_sections", order_key[] = "rope.section_order";

/* The sections repeat if they end before the pairs do. */
static int32_t axis_of_pair(const int32_t *sections, bool in_turn, int32_t pair) {
    int32_t place = pair % (sections[0] + sections[1] + sections[2] + sections[SPARE]);
    if (in_turn) {
        return place / SPARE < sections[place % SPARE] ? place % SPARE : SPARE;
    }
    int32_t axis = 0;
    while (axis < SPARE && place >= sections[axis]) {
        place -= sections[axis++];
    }
    return axis;
}

/* The spare axis is left out unless a pair follows it, so that the ids are those of config.json. */
static void use_sections(pcfg_gguf_reader *reader, const int32_t *sections, bool fill_the_pairs,
                         posenc_rope_options *options) {
    posenc_config *config = reader->file.config;
    const bool in_turn = pcfg_gguf_has(reader, SECTIONS_IN_TURN);
    const int32_t pairs = (int32_t)(options->rotary_dim / 2);
    int32_t *axes = pcfg_allocate(config, (size_t)pairs, sizeof *axes);
    if (!axes) {
        return;
    }
    options->axis_count = SPARE;
    for (int32_t i = 0; i < pairs; i++) {
        axes[i] = axis_of_pair(sections, in_turn, i);
        options->axis_count = axes[i] == SPARE ? AXES : options->axis_count;
    }
    if (fill_the_pairs && !in_turn) {
        options->axis_layout = POSENC_AXES_SECTIONS;
        options->sections = pcfg_keep(config, sections, AXES * sizeof *sections);
    } else {
        options->axis_layout = POSENC_AXES_EXPLICIT;
        options->pair_count = pairs;
        options->pair_axes = pcfg_keep(config, axes, (size_t)pairs * sizeof *axes);
    }
    free(axes);
}

void pcfg_gguf_fit_axes(pcfg_gguf_reader *reader, posenc_rope_options *options) {
    pcfg_gguf *file = &reader->file;
    const bool is_required = !pcfg_gguf_has(reader, SECTIONS_IF_GIVEN);
    int32_t sections[AXES] = {0};
    pcfg_gguf_integers(file, sections_key, is_required, sections, AXES, MAX_HEAD_DIM);
    if (!is_required && (sections[0] == 0 || sections[1] == 0)) {
        return;
    }
    if (strcmp(pcfg_gguf_string(file, order_key, "tyxz").text, "tyxz") != 0) {
        pcfg_gguf_refuse(file, order_key, POSENC_ERROR_UNSUPPORTED,
                         "only \"tyxz\" gives text and images the same axes");
    }
    const int32_t total = sections[0] + sections[1] + sections[2] + sections[SPARE];
    if (total == sections[SPARE] || total > options->dim) {
        pcfg_gguf_refuse(file, sections_key, POSENC_ERROR_INVALID,
                         "one of the first three must be above 0, and their sum at most %d",
                         (int)options->dim);
        return;
    }
    options->layout = POSENC_LAYOUT_HALF;
    use_sections(reader, sections, total == options->rotary_dim / 2, options);
}
