/* Turns each kind of map into runs. */
#include <stdlib.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "encoders/relative/handle.h"

#define MAX_DISTANCE (2 * PENC_MAX_POSITION)

enum {
    MAX_AXIS_ENTRIES = 1 << 24,
    T5_MAX_DISTANCE = 128,
    SPATIAL_MAX_DISTANCE = 256,
    DEBERTA_MAX_DISTANCE = 512,
    /* Fewer entries that rise evenly cost less as a run each. */
    SHORTEST_SLOPE = 8
};

static posenc_status refuse_unread_fields(const posenc_relative_options *options,
                                          posenc_error *error) {
    enum { EXPLICIT = 1, CLIPPED = 2, DEBERTA = 4, T5 = 8, WINDOW = 16 };
    static const char *const maps[] = {"explicit", "clipped", "deberta", "t5", "window"};
    const struct {
        const char *name;
        bool is_set;
        int readers;
    } fields[] = {{"separate_axes", options->separate_axes != 0, EXPLICIT | WINDOW},
                  {"bidirectional", options->bidirectional != 0, T5},
                  {"reversed", options->reversed != 0, CLIPPED},
                  {"beyond", options->beyond != 0, CLIPPED},
                  {"lowest", options->lowest != 0, CLIPPED},
                  {"highest", options->highest != 0, CLIPPED},
                  {"buckets", options->buckets != 0, DEBERTA | T5},
                  {"max_distance", options->max_distance != 0, DEBERTA | T5},
                  {"spatial_buckets", options->spatial_buckets != 0, T5},
                  {"spatial_max_distance", options->spatial_max_distance != 0, T5},
                  {"height", options->height != 0, WINDOW},
                  {"width", options->width != 0, WINDOW},
                  {"axis_count", options->axis_count != 0, EXPLICIT},
                  {"axes", options->axes != NULL, EXPLICIT}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        if (fields[i].is_set && !(fields[i].readers & 1 << options->map)) {
            return PENC_INVALID(error, "%s is set, but the %s map does not read it", fields[i].name,
                                maps[options->map]);
        }
    }
    return POSENC_OK;
}

static posenc_status check_distance(const char *name, int64_t distance, posenc_error *error) {
    return distance >= -MAX_DISTANCE && distance <= MAX_DISTANCE
               ? POSENC_OK
               : PENC_RANGE(error, "%s is %" PRId64 "; it must be within +-2^33", name, distance);
}

static posenc_status check_max_distance(const char *name, int64_t distance, int64_t buckets,
                                        int64_t exact, posenc_error *error) {
    if (distance <= exact) {
        return PENC_INVALID(error,
                            "%s is %" PRId64 ", too small for %" PRId64
                            " buckets; it must be above %" PRId64,
                            name, distance, buckets, exact);
    }
    return penc_check_count(name, distance, 1, PENC_MAX_POSITION, error);
}

/* How many entries, from `last` downward, change by one slope. */
static int64_t even_entries(const posenc_relative_axis *axis, int64_t last, int64_t *slope) {
    const int32_t *rows = axis->rows;
    *slope = last > 0 && rows[last] >= 0 && rows[last - 1] >= 0 ? rows[last - 1] - rows[last] : 0;
    int64_t count = 1;
    while (count <= last && rows[last - count] == rows[last] + count * *slope &&
           (*slope == 0 || rows[last - count] >= 0)) {
        count++;
    }
    if (*slope != 0 && count < penc_min(SHORTEST_SLOPE, axis->count)) {
        *slope = 0;
        return 1;
    }
    return count;
}

/* Distances count the other way from relative positions, so the last entry comes first. Returns the
   most runs that the axis takes, and only counts them if `runs` is NULL. */
static int64_t add_explicit_runs(penc_map_axis *runs, const posenc_relative_axis *axis) {
    int64_t count = 2;
    if (runs) {
        penc_add_run(runs, 1 - axis->lowest - axis->count, axis->rows[axis->count - 1], 0);
    }
    for (int64_t left = axis->count, slope = 0; left > 0; count++) {
        left -= even_entries(axis, left - 1, &slope);
        if (runs) {
            penc_add_run(runs, 1 - axis->lowest - left, axis->rows[left], slope);
        }
    }
    if (runs) {
        penc_add_run(runs, PENC_ENDLESS, axis->rows[0], 0);
    }
    return count;
}

/* Each `check` function finds the draft's axes and rows, and how many runs there are at most. */
static posenc_status check_explicit(const posenc_relative_options *options, posenc_relative *draft,
                                    int64_t *runs, posenc_error *error) {
    PENC_TRY(penc_check_count("axis_count", options->axis_count, 1, PENC_MAX_AXES, error));
    const posenc_relative_axis *axes = options->axes;
    PENC_TRY_NOT_NULL(axes, error);
    draft->bias.axes = (int32_t)options->axis_count;
    int64_t highest = options->separate_axes ? -1 : 0;
    for (int a = 0; a < draft->bias.axes; a++) {
        PENC_TRY(
            check_distance(penc_spell((penc_name){"axes#.lowest", a}).text, axes[a].lowest, error));
        PENC_TRY(penc_check_count(penc_spell((penc_name){"axes#.count", a}).text, axes[a].count, 1,
                                  MAX_AXIS_ENTRIES, error));
        PENC_TRY(axes[a].rows ? POSENC_OK : PENC_INVALID(error, "axes[%d].rows is NULL", a));
        int64_t most = options->separate_axes || options->axis_count == 1 ? -1 : 0;
        for (int64_t n = 0; n < axes[a].count; n++) {
            if (axes[a].rows[n] < -1) {
                return PENC_INVALID(
                    error, "axes[%d].rows[%" PRId64 "] is %" PRId32 "; it must be a row, or -1", a,
                    n, axes[a].rows[n]);
            }
            draft->has_gaps |= axes[a].rows[n] < 0;
            most = penc_max(most, axes[a].rows[n]);
        }
        highest = options->separate_axes ? penc_max(highest, most) : highest + most;
        *runs += add_explicit_runs(NULL, axes + a);
    }
    draft->rows = highest + 1;
    return POSENC_OK;
}

static posenc_status check_clipped(const posenc_relative_options *options, posenc_relative *draft,
                                   int64_t *runs, posenc_error *error) {
    PENC_TRY(penc_check_choice("reversed", options->reversed, 0, 1, error));
    PENC_TRY(penc_check_choice("beyond", options->beyond, 0, POSENC_BEYOND_REFUSE, error));
    PENC_TRY(check_distance("lowest", options->lowest, error));
    PENC_TRY(penc_check_count("highest", options->highest, options->lowest, MAX_DISTANCE, error));
    draft->rows = options->highest - options->lowest + 1;
    draft->has_gaps = options->beyond == POSENC_BEYOND_NOTHING;
    draft->refuses = options->beyond == POSENC_BEYOND_REFUSE;
    *runs = 3;
    return POSENC_OK;
}

static posenc_status check_deberta(const posenc_relative_options *options, posenc_relative *draft,
                                   int64_t *runs, posenc_error *error) {
    const int64_t buckets = options->buckets;
    PENC_TRY(penc_check_count("buckets", buckets, 4, PENC_MAX_BUCKETS, error));
    if (buckets % 2 != 0) {
        return PENC_INVALID(error, "buckets is %" PRId64 "; DeBERTa's must be even", buckets);
    }
    draft->rows = 2 * buckets;
    *runs = buckets;
    return check_max_distance("max_distance", options->max_distance, buckets, buckets / 2 + 1,
                              error);
}

static posenc_status check_t5(const posenc_relative_options *options, posenc_relative *draft,
                              int64_t *runs, posenc_error *error) {
    PENC_TRY(penc_check_choice("bidirectional", options->bidirectional, 0, 1, error));
    const int64_t least = options->bidirectional ? 4 : 2;
    const int64_t spatial = options->spatial_buckets;
    PENC_TRY(penc_check_count("buckets", options->buckets, least, PENC_MAX_BUCKETS, error));
    PENC_TRY(check_max_distance("max_distance", options->max_distance, options->buckets,
                                options->buckets / least, error));
    if (options->spatial_max_distance != 0) {
        PENC_TRY(penc_check_count("spatial_buckets", spatial, least, PENC_MAX_BUCKETS, error));
        PENC_TRY(check_max_distance("spatial_max_distance", options->spatial_max_distance, spatial,
                                    spatial / least, error));
        draft->bias.axes = 3;
        draft->separate_axes = true;
    }
    *runs = draft->rows = options->buckets + 2 * spatial;
    return POSENC_OK;
}

static posenc_status check_window(const posenc_relative_options *options, posenc_relative *draft,
                                  int64_t *runs, posenc_error *error) {
    PENC_TRY(penc_check_count("height", options->height, 1, PENC_MAX_ROWS, error));
    PENC_TRY(penc_check_count("width", options->width, 1, PENC_MAX_ROWS, error));
    const int64_t ys = 2 * options->height - 1;
    const int64_t xs = 2 * options->width - 1;
    draft->bias.axes = 2;
    draft->rows = options->separate_axes ? ys + xs : ys * xs;
    draft->cells = options->height * options->width;
    draft->width = options->width;
    *runs = 6;
    return POSENC_OK;
}

/* The row of `lowest` is `first_row`, and each greater distance adds `slope`. */
static void add_clipped_runs(penc_map_axis *axis, int64_t lowest, int64_t highest,
                             int64_t first_row, int64_t slope, int32_t beyond) {
    const int64_t outside = beyond == POSENC_BEYOND_NOTHING ? -1 : PENC_MAX_ROWS;
    penc_add_run(axis, -highest, beyond ? outside : first_row + slope * (highest - lowest), 0);
    penc_add_run(axis, 1 - lowest, first_row, -slope);
    penc_add_run(axis, PENC_ENDLESS, beyond ? outside : first_row, 0);
}

static void add_axis(const posenc_relative_options *options, int a, penc_map_axis *axis) {
    if (options->map == POSENC_RELATIVE_EXPLICIT) {
        add_explicit_runs(axis, options->axes + a);
    } else if (options->map == POSENC_RELATIVE_CLIPPED) {
        add_clipped_runs(axis, options->lowest, options->highest,
                         options->reversed ? options->highest - options->lowest : 0,
                         options->reversed ? -1 : 1, options->beyond);
    } else if (options->map == POSENC_RELATIVE_DEBERTA) {
        penc_add_deberta_runs(axis, options->buckets, options->max_distance);
    } else if (options->map == POSENC_RELATIVE_WINDOW) {
        const int64_t reach = (a == 0 ? options->height : options->width) - 1;
        add_clipped_runs(
            axis, -reach, reach, a == 1 && options->separate_axes ? 2 * options->height - 1 : 0,
            a == 0 && !options->separate_axes ? 2 * options->width - 1 : 1, POSENC_BEYOND_CLAMP);
    } else if (a == 0) {
        penc_add_t5_runs(axis, options->buckets, options->bidirectional, options->max_distance, 0);
    } else {
        penc_add_t5_runs(axis, options->spatial_buckets, options->bidirectional,
                         options->spatial_max_distance,
                         options->buckets + (a - 1) * options->spatial_buckets);
    }
}

static posenc_status check_map(posenc_relative_options *options, posenc_relative *draft,
                               int64_t *runs, posenc_error *error) {
    static posenc_status (*const checks[])(const posenc_relative_options *, posenc_relative *,
                                           int64_t *, posenc_error *) = {
        check_explicit, check_clipped, check_deberta, check_t5, check_window};
    PENC_TRY(penc_check_choice("map", options->map, 0, POSENC_RELATIVE_WINDOW, error));
    PENC_TRY(refuse_unread_fields(options, error));
    PENC_TRY(penc_check_choice("separate_axes", options->separate_axes, 0, 1, error));
    PENC_TRY(penc_check_count("class_tokens", options->class_tokens, 0, PENC_MAX_POSITION, error));
    if (options->max_distance == 0) {
        options->max_distance =
            options->map == POSENC_RELATIVE_T5 ? T5_MAX_DISTANCE : DEBERTA_MAX_DISTANCE;
    }
    if (options->spatial_buckets != 0 && options->spatial_max_distance == 0) {
        options->spatial_max_distance = SPATIAL_MAX_DISTANCE;
    }
    PENC_TRY(checks[options->map](options, draft, runs, error));
    if (draft->separate_axes && options->class_tokens != 0) {
        return PENC_INVALID(error, "class_tokens is %" PRId64 "; separate axes take none",
                            options->class_tokens);
    }
    draft->rows += options->class_tokens != 0 ? 3 : 0;
    return penc_check_count("the map's number of rows", draft->rows, 0, PENC_MAX_ROWS, error);
}

posenc_status penc_create_relative(const posenc_relative_options *options, int64_t bytes,
                                   void **handle, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_relative_options given;
    PENC_TRY(penc_read_struct(options, &given, PENC_FIRST_SIZE(posenc_relative_options, axes),
                              sizeof given, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    posenc_relative draft = {
        .bias = {.subject = "a relative encoding", .whole_positions = true, .axes = 1},
        .separate_axes = given.separate_axes != 0,
        .class_tokens = given.class_tokens};
    PENC_TRY(penc_resolve_machine(given.threads, given.isa, &draft.bias.machine, error));
    int64_t runs = 0;
    PENC_TRY(check_map(&given, &draft, &runs, error));

    const int64_t sizes[] = {bytes, runs * (int64_t)sizeof(penc_map_run)};
    void *parts[2];
    PENC_TRY(penc_allocate(sizes, parts, 2, error));
    penc_map_run *next = parts[1];
    for (int a = 0; a < draft.bias.axes; next += draft.axes[a++].count) {
        draft.axes[a].runs = next;
        add_axis(&given, a, draft.axes + a);
    }
    const penc_map_axis *first = draft.axes;
    draft.bias.lowest = first->runs[0].end - 1;
    draft.bias.highest = first->runs[first->count - 2].end;
    *(posenc_relative *)parts[0] = draft;
    *handle = parts[0];
    return POSENC_OK;
}

posenc_status posenc_relative_create(const posenc_relative_options *options,
                                     posenc_relative **handle, posenc_error *error) {
    void *made = NULL;
    PENC_TRY(penc_create_relative(options, sizeof **handle, handle ? &made : NULL, error));
    *handle = made;
    return POSENC_OK;
}

void posenc_relative_destroy(posenc_relative *handle) {
    free(handle);
}

posenc_status posenc_relative_rows(const posenc_relative *handle, int64_t *rows,
                                   posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY_NOT_NULL(rows, error);
    *rows = handle->rows;
    return POSENC_OK;
}
