/* Which axis of a position each pair follows. */
#include "base/error.h"
#include "base/options.h"
#include "base/sizes.h"
#include "schedule/rotation.h"

static posenc_status check_sections(const posenc_rope_options *options, int64_t pairs,
                                    posenc_error *error) {
    int64_t sum = 0;
    for (int32_t axis = 0; axis < options->axis_count; axis++) {
        if (options->sections[axis] < 0) {
            return PENC_INVALID(error,
                                "sections[%" PRId32 "] is %" PRId32 "; it must be at least 0", axis,
                                options->sections[axis]);
        }
        sum += options->sections[axis];
    }
    if (sum != pairs) {
        return PENC_INVALID(error,
                            "sections sum to %" PRId64 "; they must sum to the %" PRId64 " pairs",
                            sum, pairs);
    }
    return POSENC_OK;
}

static posenc_status check_pair_axes(const posenc_rope_options *options, int64_t pairs,
                                     posenc_error *error) {
    for (int64_t i = 0; i < pairs; i++) {
        if (options->pair_axes[i] < 0 || options->pair_axes[i] >= options->axis_count) {
            return PENC_INVALID(error,
                                "pair_axes[%" PRId64 "] is %" PRId32
                                "; it must be at least 0 and below axis_count, %" PRId32,
                                i, options->pair_axes[i], options->axis_count);
        }
    }
    return POSENC_OK;
}

static posenc_status check_array(const char *name, const void *array, bool needed, int32_t layout,
                                 posenc_error *error) {
    static const char *const layouts[] = {"single", "sections", "cycled", "axial", "explicit"};
    if ((array != NULL) != needed) {
        return PENC_INVALID(error, "%s is %s, but axis_layout is %s, which %s it", name,
                            array ? "set" : "NULL", layouts[layout],
                            needed ? "requires" : "does not read");
    }
    return POSENC_OK;
}

posenc_status penc_check_axes(const posenc_rope_options *options, int64_t pairs,
                              posenc_error *error) {
    const int32_t layout = options->axis_layout;
    const bool single = layout == POSENC_AXES_SINGLE;
    const bool listed = layout == POSENC_AXES_EXPLICIT;
    PENC_TRY(penc_check_choice("axis_layout", layout, 0, POSENC_AXES_EXPLICIT, error));
    PENC_TRY(penc_check_count("axis_count", options->axis_count, !single, PENC_MAX_AXES, error));
    PENC_TRY(check_array("sections", options->sections, !single && !listed, layout, error));
    PENC_TRY(check_array("pair_axes", options->pair_axes, listed, layout, error));
    if (!single) {
        return listed ? check_pair_axes(options, pairs, error)
                      : check_sections(options, pairs, error);
    }
    if (options->axis_count > 1) {
        return PENC_INVALID(error, "axis_count is %" PRId32 "; several axes need an axis_layout",
                            options->axis_count);
    }
    return POSENC_OK;
}

void penc_resolve_axes(const posenc_rope_options *options, int64_t pairs, int32_t *pair_axes) {
    int32_t section = -1;
    int64_t section_end = 0;
    for (int64_t i = 0; i < pairs; i++) {
        if (options->axis_layout == POSENC_AXES_SINGLE) {
            pair_axes[i] = 0;
        } else if (options->axis_layout == POSENC_AXES_EXPLICIT) {
            pair_axes[i] = options->pair_axes[i];
        } else if (options->axis_layout == POSENC_AXES_CYCLED) {
            const int32_t turn = (int32_t)(i % options->axis_count);
            pair_axes[i] = i / options->axis_count < options->sections[turn] ? turn : 0;
        } else {
            while (i == section_end) {
                section_end += options->sections[++section];
            }
            pair_axes[i] = section;
        }
    }
}
