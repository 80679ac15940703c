/* A layer's rotation: its channels, its axes and its frequencies. */
#include "resolver.h"

#include <stdlib.h>

static void fit_width(pcfg_rules *rules, const pcfg_group *group, posenc_rope_options *options) {
    const pcfg_value *given = pcfg_fact(rules, "ROTARY_DIM");
    const pcfg_value *fraction = pcfg_fact(rules, "FRACTION");
    const pcfg_value *blamed = given->type ? given : pcfg_fact(rules, "DIM");
    const bool reads_fraction = pcfg_is(rules, "READS_FRACTION");
    const bool is_proportional = options->scaling == POSENC_SCALING_PROPORTIONAL;
    const bool is_whole = group->fraction == 0 || group->fraction == 1;
    const int64_t by_fraction =
        is_whole ? group->dim : (int64_t)((double)group->dim * group->fraction);
    int64_t width = pcfg_integer(given, group->dim, 0, MAX_HEAD_DIM);
    if (is_proportional && !given->type) {
        options->fraction = reads_fraction && is_whole ? 1 : group->fraction;
    } else if (!reads_fraction) {
        if (options->scaling && !is_whole) {
            pcfg_refuse(fraction, POSENC_ERROR_UNSUPPORTED,
                        "%s does not rotate a fraction of a head", rules->family);
        }
    } else if (!given->type) {
        width = by_fraction;
        blamed = is_whole ? blamed : fraction;
    } else if (pcfg_is_stated(fraction) && by_fraction != width) {
        pcfg_refuse(given, POSENC_ERROR_INVALID, "%.*s gives %d of %d channels",
                    (int)fraction->origin.key.length, fraction->origin.key.start, (int)by_fraction,
                    (int)group->dim);
    } else if (is_proportional) {
        pcfg_refuse(pcfg_fact(rules, "SCALING"), POSENC_ERROR_UNSUPPORTED,
                    "it spans a whole head, which %.*s contradicts", (int)given->origin.key.length,
                    given->origin.key.start);
    }
    if (width < 2 || width % 2 != 0 || width > group->dim || width > MAX_ROTARY_DIM) {
        pcfg_refuse(blamed, POSENC_ERROR_INVALID,
                    "%d of a head's %d channels would rotate; that must be an even number, above 0 "
                    "and at most %d",
                    (int)width, (int)group->dim,
                    (int)(group->dim < MAX_ROTARY_DIM ? group->dim : MAX_ROTARY_DIM));
    } else if (options->pair_count && options->pair_count != width / 2) {
        pcfg_refuse(pcfg_fact(rules, "SHORT_FACTORS"), POSENC_ERROR_INVALID,
                    "it has %d entries, for %d pairs", (int)options->pair_count, (int)width / 2);
    }
    options->rotary_dim = width;
    options->rotary_start = pcfg_is(rules, "ROTATES_LAST") ? group->dim - width : 0;
}

static void use_own_frequencies(pcfg_rules *rules, posenc_rope_options *options) {
    posenc_config *config = rules->source.config;
    const size_t pairs = (size_t)options->rotary_dim / 2;
    if (options->scaling == POSENC_SCALING_DYNAMIC_NTK ||
        options->scaling == POSENC_SCALING_LONGROPE) {
        pcfg_refuse(pcfg_fact(rules, "SCALING"), POSENC_ERROR_UNSUPPORTED,
                    "this family's frequencies cannot follow the sequence length");
    }
    pcfg_make_explicit(rules, options);
    rules->frequencies = options->frequencies;
    double *frequencies = pcfg_allocate(config, pairs, sizeof *frequencies);
    for (size_t j = 0; frequencies && j < pairs; j++) {
        pcfg_set(rules, "j", (double)j);
        frequencies[j] = pcfg_require(pcfg_fact(rules, "FREQUENCY"))->number;
    }
    options->frequencies = pcfg_keep_and_free(config, frequencies, pairs * sizeof *frequencies);
}

static void use_axis_of_each_pair(pcfg_rules *rules, posenc_rope_options *options) {
    const size_t pairs = (size_t)options->rotary_dim / 2;
    int32_t *axes = pcfg_allocate(rules->source.config, pairs, sizeof *axes);
    options->axis_count = (int32_t)pcfg_integer(pcfg_fact(rules, "AXIS_COUNT"), 1, 1, MAX_AXES);
    for (size_t j = 0; axes && j < pairs; j++) {
        pcfg_set(rules, "j", (double)j);
        axes[j] = (int32_t)pcfg_integer(pcfg_fact(rules, "AXIS"), 0, 0, MAX_AXES - 1);
        options->axis_count = axes[j] < options->axis_count ? options->axis_count : axes[j] + 1;
    }
    options->pair_count = (int32_t)pairs;
    options->pair_axes = pcfg_keep_and_free(rules->source.config, axes, pairs * sizeof *axes);
}

static void use_sections(pcfg_rules *rules, posenc_rope_options *options) {
    const pcfg_value *widths = pcfg_fact(rules, "AXIS_WIDTHS");
    const pcfg_value *list = widths->type ? widths : pcfg_require(pcfg_fact(rules, "SECTIONS"));
    const int64_t count = pcfg_holds(list, IS_LIST) ? pcfg_length(list) : 0;
    const int64_t channels_each = widths->type ? 1 : 2;
    int32_t sections[MAX_AXES] = {0};
    int64_t pairs = 0;
    bool are_whole = count <= MAX_AXES;
    for (int64_t i = 0; i < count && are_whole; i++) {
        const pcfg_value entry = pcfg_entry_at(rules, list, i);
        const int64_t channels = channels_each * pcfg_integer(&entry, 0, 0, MAX_ROTARY_DIM);
        are_whole = channels % 2 == 0;
        sections[i] = (int32_t)(channels / 2);
        pairs += sections[i];
    }
    if (!are_whole || 2 * pairs != options->rotary_dim) {
        pcfg_refuse(list, POSENC_ERROR_INVALID,
                    "it must share the %d rotated pairs out between at most %d axes",
                    (int)options->rotary_dim / 2, MAX_AXES);
        return;
    }
    options->axis_count = (int32_t)count;
    options->sections = pcfg_keep(rules->source.config, sections, (size_t)count * sizeof *sections);
}

void pcfg_resolve_rotation(pcfg_rules *rules, pcfg_group *group, posenc_rope_options *options) {
    group->block = *pcfg_fact(rules, "BLOCK");
    group->rope_type = pcfg_string(pcfg_fact(rules, "ROPE_TYPE"));
    group->scaling = pcfg_string(pcfg_fact(rules, "SCALING"));
    pcfg_require(pcfg_fact(rules, "BASE"));
    *options = (posenc_rope_options){.dim = group->dim, .base = group->base};
    pcfg_resolve_scaling(rules, options);
    fit_width(rules, group, options);
    if (!pcfg_ok(&rules->source)) {
        return;
    }
    pcfg_set(rules, "PAIRS", (double)options->rotary_dim / 2);
    const int32_t layouts[] = {0, POSENC_LAYOUT_HALF, POSENC_LAYOUT_INTERLEAVED,
                               POSENC_LAYOUT_COMPAT_TILED};
    options->layout =
        layouts[pcfg_choice(pcfg_fact(rules, "LAYOUT"), "half interleaved compat_tiled")];
    if (rules->amend_rotation) {
        rules->amend_rotation(rules, options);
    }
    if (pcfg_rule_for(rules, "FREQUENCY")->formula->usual) {
        use_own_frequencies(rules, options);
    }
    options->block_dim = pcfg_integer(pcfg_fact(rules, "PAIRING_WIDTH"), 0, 2, MAX_ROTARY_DIM);
    /* The words are in the order of enum posenc_axis_layouts. */
    options->axis_layout = pcfg_choice(pcfg_fact(rules, "AXES"), "sections cycled axial explicit");
    if (options->axis_layout == POSENC_AXES_EXPLICIT) {
        use_axis_of_each_pair(rules, options);
    } else if (options->axis_layout) {
        use_sections(rules, options);
    }
}
