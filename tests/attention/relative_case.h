/* Random maps, calls and terms for the relative encoder. */
#ifndef TESTS_ATTENTION_RELATIVE_CASE_H
#define TESTS_ATTENTION_RELATIVE_CASE_H

#include "reference/relative.h"
#include "scores.h"

#define TERMS(...) (&(posenc_relative_terms){.size = sizeof(posenc_relative_terms), __VA_ARGS__})
#define GRADIENTS(...)                                                                             \
    (&(posenc_relative_gradients){.size = sizeof(posenc_relative_gradients), __VA_ARGS__})

struct relative_case {
    posenc_relative_options options;
    struct shape shape;
    posenc_call call;
    posenc_relative_terms terms; /* They often hold just the rows that are reached. */
    int64_t first_row, rows;     /* that the reference reaches */
    int64_t held;                /* by each term */
};

/* Ids that count up from 0, on one axis. */
const posenc_tensor *counting_ids(int64_t count);

/* Everything that it points to is guarded memory. */
struct relative_case random_relative_case(struct random *random, int32_t isa);

/* The shapes of the table, `by_query`, `by_key` and the gate, for `term` from 0 to 3. */
struct shape term_shape(const struct relative_case *c, int term);

/* The row of a score within the terms, or -1. */
int64_t held_row(const struct relative_case *c, struct row score, int64_t key, int64_t which);

/* table + by_query + by_key for a score and a held row. Adds their magnitudes to `size`. */
double sum_of_terms(const struct relative_case *c, struct row score, int64_t key, int64_t row,
                    double *size);

/* scale × gate. */
double factor_of(const struct relative_case *c, struct row score);

#endif
