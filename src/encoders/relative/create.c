/* Checks each kind of map, and turns it into runs of distances. */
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
    /* A slope of fewer entries than this is faster as one flat run for each entry. */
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

/* A handle that is being built. */
typedef struct {
    posenc_relative map;
    int64_t bytes; /* of the struct that starts with the map */
    void *block;
} map_draft;

/* Ends the checks, and makes room for the runs of all axes. Nothing may fail after this. */
static posenc_status allocate_map(map_draft *draft, int64_t rows, int64_t runs,
                                  posenc_error *error) {
    posenc_relative *map = &draft->map;
    if (map->separate_axes && map->class_tokens != 0) {
        return PENC_INVALID(error, "class_tokens is %" PRId64 "; separate axes take none",
                            map->class_tokens);
    }
    map->rows = rows + (map->class_tokens != 0 ? 3 : 0);
    PENC_TRY(penc_check_count("the map's number of rows", map->rows, 0, PENC_MAX_ROWS, error));
    const int64_t bytes[] = {draft->bytes, runs * (int64_t)sizeof(penc_map_run)};
    void *blocks[2];
    PENC_TRY(penc_allocate(bytes, blocks, 2, error));
    draft->block = blocks[0];
    map->axes[0].runs = blocks[1];
    return POSENC_OK;
}

/* Adds an axis, whose runs follow those of the axis before it. */
static penc_map_axis *next_axis(map_draft *draft) {
    penc_map_axis *axis = draft->map.axes + draft->map.encoder.axes++;
    if (axis > draft->map.axes) {
        axis->runs = axis[-1].runs + axis[-1].count;
    }
    return axis;
}

/* Stores the axis's highest entry, and adds the most runs that it takes to `runs`. */
static posenc_status check_explicit_axis(const posenc_relative_axis *axis, int a, int64_t *highest,
                                         int64_t *runs, bool *has_gaps, posenc_error *error) {
    PENC_TRY(check_distance(penc_spell((penc_name){"axes#.lowest", a}).text, axis->lowest, error));
    PENC_TRY(penc_check_count(penc_spell((penc_name){"axes#.count", a}).text, axis->count, 1,
                              MAX_AXIS_ENTRIES, error));
    PENC_TRY(axis->rows ? POSENC_OK : PENC_INVALID(error, "axes[%d].rows is NULL", a));
    for (int64_t n = 0; n < axis->count; n++) {
        if (axis->rows[n] < -1) {
            return PENC_INVALID(
                error, "axes[%d].rows[%" PRId64 "] is %" PRId32 "; it must be a row, or -1", a, n,
                axis->rows[n]);
        }
        *has_gaps |= axis->rows[n] < 0;
        *highest = penc_max(*highest, axis->rows[n]);
    }
    *runs += 2;
    for (int64_t left = axis->count, slope = 0; left > 0; ++*runs) {
        left -= even_entries(axis, left - 1, &slope);
    }
    return POSENC_OK;
}

static posenc_status build_explicit(const posenc_relative_options *options, map_draft *draft,
                                    posenc_error *error) {
    PENC_TRY(penc_check_count("axis_count", options->axis_count, 1, PENC_MAX_AXES, error));
    const posenc_relative_axis *axes = options->axes;
    PENC_TRY_NOT_NULL(axes, error);
    const bool summed = !options->separate_axes && options->axis_count > 1;
    int64_t last_row = summed ? 0 : -1;
    int64_t runs = 0;
    for (int a = 0; a < options->axis_count; a++) {
        int64_t highest = summed ? 0 : -1;
        PENC_TRY(check_explicit_axis(axes + a, a, &highest, &runs, &draft->map.has_gaps, error));
        last_row = summed ? last_row + highest : penc_max(last_row, highest);
    }
    PENC_TRY(allocate_map(draft, last_row + 1, runs, error));
    /* Distances count the other way from relative positions, so an axis's last entry comes first.
     */
    for (const posenc_relative_axis *given = axes; given < axes + options->axis_count; given++) {
        penc_map_axis *axis = next_axis(draft);
        penc_add_run(axis, 1 - given->lowest - given->count, given->rows[given->count - 1], 0);
        for (int64_t left = given->count, slope = 0; left > 0;) {
            left -= even_entries(given, left - 1, &slope);
            penc_add_run(axis, 1 - given->lowest - left, given->rows[left], slope);
        }
        penc_add_run(axis, PENC_ENDLESS, given->rows[0], 0);
    }
    return POSENC_OK;
}

/* Adds three runs. The row of `lowest` is `first_row`, and each greater distance adds `slope`. */
static void add_clipped_runs(penc_map_axis *axis, int64_t lowest, int64_t highest,
                             int64_t first_row, int64_t slope, int32_t beyond) {
    const int64_t outside = beyond == POSENC_BEYOND_NOTHING ? -1 : PENC_MAX_ROWS;
    penc_add_run(axis, -highest, beyond ? outside : first_row + slope * (highest - lowest), 0);
    penc_add_run(axis, 1 - lowest, first_row, -slope);
    penc_add_run(axis, PENC_ENDLESS, beyond ? outside : first_row, 0);
}

static posenc_status build_clipped(const posenc_relative_options *options, map_draft *draft,
                                   posenc_error *error) {
    PENC_TRY(penc_check_choice("reversed", options->reversed, 0, 1, error));
    PENC_TRY(penc_check_choice("beyond", options->beyond, 0, POSENC_BEYOND_REFUSE, error));
    PENC_TRY(check_distance("lowest", options->lowest, error));
    PENC_TRY(penc_check_count("highest", options->highest, options->lowest, MAX_DISTANCE, error));
    const int64_t last_row = options->highest - options->lowest;
    draft->map.has_gaps = options->beyond == POSENC_BEYOND_NOTHING;
    draft->map.refuses = options->beyond == POSENC_BEYOND_REFUSE;
    PENC_TRY(allocate_map(draft, last_row + 1, 3, error));
    add_clipped_runs(next_axis(draft), options->lowest, options->highest,
                     options->reversed ? last_row : 0, options->reversed ? -1 : 1, options->beyond);
    return POSENC_OK;
}

static posenc_status build_deberta(const posenc_relative_options *options, map_draft *draft,
                                   posenc_error *error) {
    const int64_t buckets = options->buckets;
    const int64_t distance = options->max_distance ? options->max_distance : DEBERTA_MAX_DISTANCE;
    PENC_TRY(penc_check_count("buckets", buckets, 4, PENC_MAX_BUCKETS, error));
    if (buckets % 2 != 0) {
        return PENC_INVALID(error, "buckets is %" PRId64 "; DeBERTa's must be even", buckets);
    }
    PENC_TRY(check_max_distance("max_distance", distance, buckets, buckets / 2 + 1, error));
    PENC_TRY(allocate_map(draft, 2 * buckets, buckets, error));
    penc_add_deberta_runs(next_axis(draft), buckets, distance);
    return POSENC_OK;
}

static posenc_status build_t5(const posenc_relative_options *options, map_draft *draft,
                              posenc_error *error) {
    PENC_TRY(penc_check_choice("bidirectional", options->bidirectional, 0, 1, error));
    const int64_t least = options->bidirectional ? 4 : 2;
    const int64_t buckets = options->buckets;
    const int64_t distance = options->max_distance ? options->max_distance : T5_MAX_DISTANCE;
    PENC_TRY(penc_check_count("buckets", buckets, least, PENC_MAX_BUCKETS, error));
    PENC_TRY(check_max_distance("max_distance", distance, buckets, buckets / least, error));
    const int64_t spatial = options->spatial_buckets;
    const int64_t spatial_distance =
        options->spatial_max_distance ? options->spatial_max_distance : SPATIAL_MAX_DISTANCE;
    if (spatial != 0 || options->spatial_max_distance != 0) {
        PENC_TRY(penc_check_count("spatial_buckets", spatial, least, PENC_MAX_BUCKETS, error));
        PENC_TRY(check_max_distance("spatial_max_distance", spatial_distance, spatial,
                                    spatial / least, error));
        draft->map.separate_axes = true;
    }
    const int64_t rows = buckets + 2 * spatial;
    PENC_TRY(allocate_map(draft, rows, rows, error));
    penc_add_t5_runs(next_axis(draft), buckets, options->bidirectional, distance, 0);
    for (int64_t row = buckets; row < rows; row += spatial) {
        penc_add_t5_runs(next_axis(draft), spatial, options->bidirectional, spatial_distance, row);
    }
    return POSENC_OK;
}

static posenc_status build_window(const posenc_relative_options *options, map_draft *draft,
                                  posenc_error *error) {
    const int64_t height = draft->map.height = options->height;
    const int64_t width = draft->map.width = options->width;
    PENC_TRY(penc_check_count("height", height, 1, PENC_MAX_ROWS, error));
    PENC_TRY(penc_check_count("width", width, 1, PENC_MAX_ROWS, error));
    const bool separate = options->separate_axes;
    const int64_t ys = 2 * height - 1;
    const int64_t xs = 2 * width - 1;
    PENC_TRY(allocate_map(draft, separate ? ys + xs : ys * xs, 6, error));
    add_clipped_runs(next_axis(draft), 1 - height, height - 1, 0, separate ? 1 : xs,
                     POSENC_BEYOND_CLAMP);
    add_clipped_runs(next_axis(draft), 1 - width, width - 1, separate ? ys : 0, 1,
                     POSENC_BEYOND_CLAMP);
    return POSENC_OK;
}

posenc_status penc_create_relative(const posenc_relative_options *options, int64_t bytes,
                                   posenc_relative **handle, posenc_error *error) {
    static posenc_status (*const builders[])(const posenc_relative_options *, map_draft *,
                                             posenc_error *) = {
        build_explicit, build_clipped, build_deberta, build_t5, build_window};
    PENC_ROUND_TO_NEAREST;
    posenc_relative_options given;
    PENC_TRY(penc_read_struct(options, &given, PENC_FIRST_SIZE(posenc_relative_options, axes),
                              sizeof given, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    map_draft draft = {.map = {.encoder = {.subject = "a relative encoding",
                                           .takes = PENC_TAKES_BACKWARD | PENC_TAKES_KEYS,
                                           .whole_positions = true},
                               .separate_axes = given.separate_axes != 0,
                               .class_tokens = given.class_tokens},
                       .bytes = bytes};
    PENC_TRY(penc_resolve_machine(given.threads, given.isa, &draft.map.encoder.machine, error));
    PENC_TRY(penc_check_choice("map", given.map, 0, POSENC_RELATIVE_WINDOW, error));
    PENC_TRY(refuse_unread_fields(&given, error));
    PENC_TRY(penc_check_choice("separate_axes", given.separate_axes, 0, 1, error));
    PENC_TRY(penc_check_count("class_tokens", given.class_tokens, 0, PENC_MAX_POSITION, error));
    PENC_TRY(builders[given.map](&given, &draft, error));
    *handle = draft.block;
    **handle = draft.map;
    return POSENC_OK;
}

posenc_status posenc_relative_create(const posenc_relative_options *options,
                                     posenc_relative **handle, posenc_error *error) {
    return penc_create_relative(options, sizeof **handle, handle, error);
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
