/* From the positions of queries and keys to the rows of their scores, and the values in them. */
#ifndef PENC_ENCODERS_RELATIVE_ROWS_H
#define PENC_ENCODERS_RELATIVE_ROWS_H

#include "encoders/relative/handle.h"

/* Steps through a query's keys, a stretch at a time. The keys of a stretch lie in one run of the
   map. */
typedef struct {
    const penc_map_axis *axis;
    int64_t length;
    const double *given;     /* NULL, or a position for each key in place of its index */
    int64_t shift;           /* makes a key's index or position relative to the query */
    int64_t start, end;      /* the stretch */
    const penc_map_run *run; /* the run that holds the stretch */
} penc_stretches;

static inline bool penc_next_stretch(penc_stretches *stretch) {
    stretch->start = stretch->end;
    if (stretch->start == stretch->length) {
        return false;
    }
    if (!stretch->given) {
        stretch->run =
            stretch->run ? stretch->run + 1 : penc_find_run(stretch->axis, stretch->shift);
        stretch->end = penc_min(stretch->run->end - stretch->shift, stretch->length);
        return true;
    }
    stretch->run =
        penc_find_run(stretch->axis, (int64_t)stretch->given[stretch->start] + stretch->shift);
    const double low = (double)(penc_run_start(stretch->axis, stretch->run) - stretch->shift);
    const double high = (double)(stretch->run->end - stretch->shift);
    do {
        stretch->end++;
    } while (stretch->end < stretch->length && stretch->given[stretch->end] >= low &&
             stretch->given[stretch->end] < high);
    return true;
}

/* Adds the rows of the stretch, less `first_row`, to as many entries of `rows`. */
void penc_add_stretch_rows(const penc_kernels *kernels, const penc_stretches *stretch,
                           int64_t first_row, int32_t *rows);

/* Writes the rows, less the terms' `first_row`, of `count` relative positions from `first` on. */
void penc_find_line_rows(const penc_relative_job *job, int64_t first, int64_t count, int32_t *rows);

/* The positions that `penc_keys` has room for, over all axes. */
enum { PENC_KEY_POSITIONS = 512 };

/* Consecutive keys of one batch entry. */
typedef struct {
    int64_t batch, count;
    const double *given[PENC_MAX_AXES]; /* NULL where they count up from `lowest` */
    int64_t lowest[PENC_MAX_AXES], highest[PENC_MAX_AXES];
    int64_t class_end; /* no key from here on is a class token */
} penc_keys;

/* Whether the keys' positions must be spelled out, which limits how many are taken at once. */
static inline bool penc_lists_keys(const penc_relative_job *job) {
    return job->scores.keys.ids || job->map->width != 0;
}

/* `room` has PENC_KEY_POSITIONS entries if the keys are listed. */
void penc_place_keys(const penc_relative_job *job, int64_t batch, int64_t first, int64_t count,
                     double *room, penc_keys *keys);

/* The stretches of these keys on one axis, for a query at `position` there. */
static inline penc_stretches penc_stretches_of(const posenc_relative *map, const penc_keys *keys,
                                               int axis, int64_t position) {
    return (penc_stretches){.axis = map->axes + axis,
                            .length = keys->count,
                            .given = keys->given[axis],
                            .shift = (keys->given[axis] ? 0 : keys->lowest[axis]) - position};
}

/* Separate axes each name a row, and so take a pass over the scores each. */
static inline int penc_passes(const posenc_relative *map) {
    return map->separate_axes ? map->encoder.axes : 1;
}

/* Writes each key's row for one query, less the terms' `first_row`, or -1 if it has no term. */
void penc_find_rows(const penc_relative_job *job, const penc_keys *keys, int64_t query, int pass,
                    int32_t *rows);

/* Where all distances of `count` queries lie in one run on each axis, as a window's do, each query
   has the same rows but for a shift. This then writes the lowest query's rows and each query's
   shift, takes the largest shift from the rows held, and returns true. */
bool penc_find_shifted_rows(const penc_relative_job *job, const penc_keys *keys, int64_t first,
                            int64_t count, int pass, penc_tile_rows *rows, int32_t *shifts);

/* Rows from `first` up to `end`, which is excluded. */
typedef struct {
    int64_t first, end;
} penc_row_range;

/* The rows that the job's scores reach, which are 0 to 0 if none has a term. The scores are not
   empty. */
penc_row_range penc_reach(const penc_relative_job *job);

/* Writes a line for each of `heads` heads, `pitch` floats apart, with the table's values in `count`
   rows. */
static inline void penc_look_up_table(const penc_relative_job *job, int32_t *rows, int64_t count,
                                      int64_t head, int64_t heads, float *out, int64_t pitch) {
    const posenc_tensor *table = job->terms.table;
    job->scores.kernels->look_up(&(penc_look_up_arguments){
        .tile = {.rows = rows, .held = (int32_t)penc_min(table->seq, PENC_MAX_ROWS)},
        .data = penc_element(table, 0, 0, 0, head),
        .dtype = table->dtype,
        .strip_step = penc_bytes(table->dtype, 1),
        .row_step = penc_token_step(table),
        .count = heads,
        .width = count,
        .out = out,
        .out_pitch = pitch});
}

#endif
