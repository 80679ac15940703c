#include "encoders/relative/rows.h"

#include <string.h>

#include "base/stack.h"

void penc_add_stretch_rows(const penc_kernels *kernels, const penc_stretches *stretch,
                           int64_t first_row, int32_t *rows) {
    const penc_map_run *run = stretch->run;
    const int64_t count = stretch->end - stretch->start;
    const int32_t base = penc_row_at(run, stretch->shift + (stretch->given ? 0 : stretch->start));
    if (run->slope == 0 && base < 0) {
        memset(rows, 0xff, (size_t)count * sizeof *rows);
    } else {
        kernels->add_rows(rows, count, stretch->given ? stretch->given + stretch->start : NULL,
                          (uint32_t)base - (uint32_t)first_row, run->slope);
    }
}

void penc_find_line_rows(const penc_relative_job *job, int64_t first, int64_t count,
                         int32_t *rows) {
    penc_stretches stretch = {.axis = job->map->axes, .length = count, .shift = first};
    memset(rows, 0, (size_t)count * sizeof *rows);
    while (penc_next_stretch(&stretch)) {
        penc_add_stretch_rows(job->scores.kernels, &stretch, job->terms.first_row,
                              rows + stretch.start);
    }
}

/* In a window, a single number becomes a cell's y and x, and a class token gets a y of -1. */
static void get_coordinates(const posenc_relative *map, const penc_positions *positions,
                            int64_t batch, int64_t first, int64_t count, int axis, double *out) {
    const bool single = penc_given_axes(positions) == 1;
    penc_get_positions(positions, batch, first, count, single ? 0 : axis, out);
    for (int64_t n = 0; single && map->width != 0 && n < count; n++) {
        const int64_t cell = (int64_t)out[n] - map->class_tokens;
        /* This is exact for any position, and faster than dividing integers. */
        const int64_t y = (int64_t)((double)cell / (double)map->width);
        out[n] = cell < 0 ? axis - 1 : (double)(axis == 0 ? y : cell - y * map->width);
    }
}

/* `coordinate` is the token's position on the first axis. */
static bool is_class_token(const posenc_relative *map, const penc_positions *positions,
                           int64_t coordinate) {
    const bool counted = penc_given_axes(positions) == 1 && map->width == 0;
    return map->class_tokens != 0 && coordinate < (counted ? map->class_tokens : 0);
}

static bool is_class_key(const penc_relative_job *job, const penc_keys *keys, int64_t n) {
    return is_class_token(job->map, &job->scores.keys,
                          keys->given[0] ? (int64_t)keys->given[0][n] : keys->lowest[0] + n);
}

void penc_place_keys(const penc_relative_job *job, int64_t batch, int64_t first, int64_t count,
                     double *room, penc_keys *keys) {
    const int64_t listed = penc_lists_keys(job) ? count : 1;
    *keys = (penc_keys){.batch = batch, .count = count};
    for (int axis = 0; axis < job->map->encoder.axes; axis++) {
        double only;
        double *given = listed > 1 ? room + axis * count : &only;
        get_coordinates(job->map, &job->scores.keys, batch, first, listed, axis, given);
        double lowest = given[0];
        double highest = given[0];
        bool in_line = true;
        for (int64_t n = 1; n < listed; n++) {
            lowest = given[n] < lowest ? given[n] : lowest;
            highest = given[n] > highest ? given[n] : highest;
            in_line &= given[n] == given[n - 1] + 1;
        }
        keys->given[axis] = in_line ? NULL : room + axis * count;
        keys->lowest[axis] = (int64_t)lowest;
        keys->highest[axis] = in_line ? (int64_t)lowest + count - 1 : (int64_t)highest;
    }
    keys->class_end = job->map->class_tokens != 0 ? count : 0;
    while (keys->class_end > 0 && !is_class_key(job, keys, keys->class_end - 1)) {
        keys->class_end--;
    }
}

static void add_axis_rows(const penc_relative_job *job, const penc_keys *keys, int axis,
                          int64_t position, int64_t first_row, int32_t *rows) {
    const penc_kernels *kernels = job->scores.kernels;
    penc_stretches stretch = penc_stretches_of(job->map, keys, axis, position);
    /* All of a window's distances lie in one run, which spares a look at each key. */
    const penc_map_run *run = penc_find_run(stretch.axis, keys->lowest[axis] - position);
    if (keys->highest[axis] - position < run->end) {
        stretch.run = run;
        stretch.end = stretch.length;
        penc_add_stretch_rows(kernels, &stretch, first_row, rows);
    }
    while (penc_next_stretch(&stretch)) {
        penc_add_stretch_rows(kernels, &stretch, first_row, rows + stretch.start);
    }
}

static int pass_end(const posenc_relative *map, int pass) {
    return map->separate_axes ? pass + 1 : map->encoder.axes;
}

void penc_find_rows(const penc_relative_job *job, const penc_keys *keys, int64_t query, int pass,
                    int32_t *rows) {
    const posenc_relative *map = job->map;
    const penc_positions *queries = &job->scores.tokens;
    bool is_class = false;
    memset(rows, 0, (size_t)keys->count * sizeof *rows);
    for (int axis = pass; axis < pass_end(map, pass); axis++) {
        double position;
        get_coordinates(map, queries, keys->batch, query, 1, axis, &position);
        is_class |= axis == 0 && is_class_token(map, queries, (int64_t)position);
        add_axis_rows(job, keys, axis, (int64_t)position, axis == pass ? job->terms.first_row : 0,
                      rows);
    }
    /* The last three rows are for a class token as the query, as the key, and as both. */
    const int32_t class_row = (int32_t)(map->rows - 3 - job->terms.first_row);
    for (int64_t n = 0; n < (is_class ? keys->count : keys->class_end); n++) {
        if (is_class_key(job, keys, n)) {
            rows[n] = class_row + 1 + is_class;
        } else if (is_class) {
            rows[n] = class_row;
        }
    }
}

bool penc_find_shifted_rows(const penc_relative_job *job, const penc_keys *keys, int64_t first,
                            int64_t count, int pass, penc_tile_rows *rows, int32_t *shifts) {
    const posenc_relative *map = job->map;
    if (map->class_tokens != 0 || map->has_gaps) {
        return false;
    }
    double *positions = PENC_SCRATCH(double, count);
    memset(shifts, 0, (size_t)count * sizeof *shifts);
    for (int axis = pass; axis < pass_end(map, pass); axis++) {
        get_coordinates(map, &job->scores.tokens, keys->batch, first, count, axis, positions);
        const penc_map_run *run =
            penc_find_run(map->axes + axis, keys->lowest[axis] - (int64_t)positions[0]);
        for (int64_t n = 0; n < count; n++) {
            const int64_t least = keys->lowest[axis] - (int64_t)positions[n];
            if (least < penc_run_start(map->axes + axis, run) ||
                keys->highest[axis] - (int64_t)positions[n] >= run->end) {
                return false;
            }
            shifts[n] += penc_row_at(run, least);
        }
    }
    int64_t lowest = 0;
    int32_t most = 0;
    for (int64_t n = 0; n < count; n++) {
        lowest = shifts[n] < shifts[lowest] ? n : lowest;
        most = shifts[n] > most ? shifts[n] : most;
    }
    const int32_t least = shifts[lowest];
    for (int64_t n = 0; n < count; n++) {
        shifts[n] -= least;
    }
    rows->held -= most - least;
    penc_find_rows(job, keys, first + lowest, pass, rows->rows);
    return true;
}

/* A row of -1 leaves the range as it is. */
static void include_row(penc_row_range *range, int32_t row) {
    range->first = penc_min(range->first, row & INT32_MAX);
    range->end = penc_max(range->end, (int64_t)row + 1);
}

static void reach_of_each_pair(const penc_relative_job *job, int64_t batch, penc_row_range *range) {
    penc_relative_job whole = *job;
    whole.terms.first_row = 0;
    const int64_t count = job->scores.keys.seq;
    const int64_t at_once = PENC_KEY_POSITIONS / job->map->encoder.axes;
    double *room = PENC_SCRATCH(double, PENC_KEY_POSITIONS);
    int32_t *rows = PENC_SCRATCH(int32_t, at_once);
    for (int64_t key = 0; key < count; key += at_once) {
        penc_keys keys;
        penc_place_keys(job, batch, key, penc_min(at_once, count - key), room, &keys);
        for (int64_t query = 0; query < job->scores.tokens.seq; query++) {
            for (int pass = 0; pass < penc_passes(job->map); pass++) {
                penc_find_rows(&whole, &keys, query, pass, rows);
                for (int64_t n = 0; n < keys.count; n++) {
                    include_row(range, rows[n]);
                }
            }
        }
    }
}

penc_row_range penc_reach(const penc_relative_job *job) {
    const penc_job *scores = &job->scores;
    penc_row_range range = {INT32_MAX, 0};
    penc_score_box box = {.job = scores, .queries = scores->tokens.seq, .keys = scores->keys.seq};
    for (; box.batch < (penc_job_agrees(scores) ? 1 : scores->tokens.batch); box.batch++) {
        int64_t relative;
        if (!penc_has_one_distance(job->map) || !penc_has_diagonals(&box, &relative)) {
            reach_of_each_pair(job, box.batch, &range);
            continue;
        }
        penc_stretches stretch = {.axis = job->map->axes,
                                  .length = box.queries + box.keys - 1,
                                  .shift = relative - (box.queries - 1)};
        while (penc_next_stretch(&stretch)) {
            include_row(&range, penc_row_at(stretch.run, stretch.shift + stretch.start));
            include_row(&range, penc_row_at(stretch.run, stretch.shift + stretch.end - 1));
        }
    }
    range.first = penc_min(range.first, range.end);
    return range;
}
