#include "relative.h"

#include "attention.h"
#include "positions.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

static int64_t clamped(int64_t value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : value;
}

int64_t reference_axis_count(const posenc_relative_options *options) {
    if (options->map == POSENC_RELATIVE_EXPLICIT) {
        return options->axis_count;
    }
    return options->map == POSENC_RELATIVE_WINDOW ? 2 : options->spatial_buckets ? 3 : 1;
}

int64_t reference_rows_per_score(const posenc_relative_options *options) {
    return options->separate_axes || options->spatial_buckets ? reference_axis_count(options) : 1;
}

static int64_t deberta_row(const posenc_relative_options *options, int64_t d) {
    const double m = (double)options->buckets / 2;
    double n = (double)llabs(d);
    if (n > m) {
        /* Keeps a distance that is exactly on an edge below it, however the logarithms round. */
        n = m + ceil((m - 1) * log(n / m) / log(((double)options->max_distance - 1) / m) - 1e-11);
    }
    return clamped(options->buckets + (int64_t)(d < 0 ? -n : n), 0, 2 * options->buckets - 1);
}

static int64_t row_on_axis(const posenc_relative_options *o, int64_t axis, int64_t d) {
    switch (o->map) {
    case POSENC_RELATIVE_EXPLICIT:
        return o->axes[axis].rows[clamped(d - o->axes[axis].lowest, 0, o->axes[axis].count - 1)];
    case POSENC_RELATIVE_CLIPPED: {
        const int64_t near = clamped(d, o->lowest, o->highest);
        return near != d && o->beyond ? -1 : o->reversed ? o->highest - near : near - o->lowest;
    }
    case POSENC_RELATIVE_DEBERTA:
        return deberta_row(o, d);
    case POSENC_RELATIVE_T5: {
        const posenc_t5_options t5 = {.bidirectional = o->bidirectional,
                                      .buckets = axis ? o->spatial_buckets : o->buckets,
                                      .max_distance =
                                          axis ? o->spatial_max_distance : o->max_distance};
        return reference_bucket(&t5, (double)d, 0) +
               (axis ? o->buckets + (axis - 1) * o->spatial_buckets : 0);
    }
    default: {
        const int64_t side = axis ? o->width : o->height;
        const int64_t row = clamped(d + side - 1, 0, 2 * side - 2);
        return o->separate_axes ? row + axis * (2 * o->height - 1)
                                : row * (axis ? 1 : 2 * o->width - 1);
    }
    }
}

/* Returns whether the token is a class token, and otherwise finds its position on the axis. */
static bool locate(const posenc_relative_options *options, const posenc_call *call, int64_t b,
                   int64_t token, int64_t axis, int64_t *position) {
    const int64_t first = (int64_t)reference_position(call, b, token, 0);
    *position = (int64_t)reference_position(call, b, token, axis);
    if (call->ids && call->ids->heads > 1) {
        return options->class_tokens && first < 0;
    }
    if (options->map == POSENC_RELATIVE_WINDOW) {
        const int64_t cell = first - options->class_tokens;
        *position = axis ? cell % options->width : cell / options->width;
    }
    return options->class_tokens && first < options->class_tokens;
}

int64_t reference_row(const posenc_relative_options *options, const posenc_call *call, int64_t b,
                      int64_t query, int64_t key, int64_t which) {
    const posenc_call keys = {.offset = call->key_offset, .ids = call->key_ids};
    const bool separate = reference_rows_per_score(options) > 1;
    int64_t row = 0;
    for (int64_t axis = which; axis < (separate ? which + 1 : reference_axis_count(options));
         axis++) {
        int64_t i;
        int64_t j;
        const bool class_query = locate(options, call, b, query, axis, &i);
        const bool class_key = locate(options, &keys, b, key, axis, &j);
        if (class_query || class_key) {
            return reference_row_count(options) - (!class_key ? 3 : !class_query ? 2 : 1);
        }
        const int64_t part = row_on_axis(options, axis, i - j);
        if (part < 0) {
            return -1;
        }
        row += part;
    }
    return row;
}

static int64_t explicit_row_count(const posenc_relative_options *options) {
    const bool summed = options->axis_count > 1 && !options->separate_axes;
    int64_t last = summed ? 0 : -1;
    for (const posenc_relative_axis *axis = options->axes;
         axis < options->axes + options->axis_count; axis++) {
        int64_t most = summed ? 0 : last;
        for (int64_t n = 0; n < axis->count; n++) {
            most = axis->rows[n] > most ? axis->rows[n] : most;
        }
        last = summed ? last + most : most;
    }
    return last + 1;
}

int64_t reference_row_count(const posenc_relative_options *o) {
    const int64_t ys = 2 * o->height - 1;
    const int64_t xs = 2 * o->width - 1;
    const int64_t counts[] = {explicit_row_count(o), o->highest - o->lowest + 1, 2 * o->buckets,
                              o->buckets + 2 * o->spatial_buckets,
                              o->separate_axes ? ys + xs : ys * xs};
    return counts[o->map] + (o->class_tokens ? 3 : 0);
}
