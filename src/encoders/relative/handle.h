/* The relative encoder's handle and its checked calls, which T5's functions use too. */
#ifndef PENC_ENCODERS_RELATIVE_HANDLE_H
#define PENC_ENCODERS_RELATIVE_HANDLE_H

#include <posenc/relative.h>

#include "cpu/scores.h"
#include "schedule/buckets.h"

/* No map has this row, so it also marks the distances that a map refuses. */
enum { PENC_MAX_ROWS = 1 << 30 };

struct posenc_relative {
    penc_encoder encoder;
    bool separate_axes;
    bool has_gaps; /* some distances have no term */
    bool refuses;  /* some distances have the row PENC_MAX_ROWS */
    int64_t rows;  /* with the three of any class tokens, which come last */
    int64_t class_tokens;
    int64_t height, width; /* of a window, or else 0 */
    penc_map_axis axes[PENC_MAX_AXES];
};

/* Builds a handle that is the first field of a struct of `bytes`. */
posenc_status penc_create_relative(const posenc_relative_options *options, int64_t bytes,
                                   posenc_relative **handle, posenc_error *error);

/* A call whose terms and gradients hold every row that it reaches. None of them is empty. */
typedef struct {
    penc_job scores;
    const posenc_relative *map;
    posenc_relative_terms terms;
    posenc_relative_gradients gradients;
} penc_relative_job;

/* Whether a score's row follows from one distance alone. */
static inline bool penc_has_one_distance(const posenc_relative *map) {
    return map->encoder.axes == 1 && map->class_tokens == 0;
}

/* Adds a table alone, for a map whose rows follow from one distance. */
void penc_add_table_lines(penc_visit *at);

/* Adds `by_query` alone over a window's separate axes, where the first function allows it. */
bool penc_has_rows_of_cells(const penc_relative_job *job);
void penc_add_rows_of_cells(penc_visit *at);

/* Adds any terms. */
void penc_add_term_tiles(penc_visit *at);

/* Adds to the job's gradients that of the output, which is the job's `in`. */
void penc_add_term_gradients(const penc_relative_job *job);

#endif
