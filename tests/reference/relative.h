/* The row that a relative encoding gives one score, for valid options whose defaults are given. */
#ifndef TESTS_REFERENCE_RELATIVE_H
#define TESTS_REFERENCE_RELATIVE_H

#include <posenc/relative.h>

int64_t reference_axis_count(const posenc_relative_options *options);

/* How many rows each score has: one, or one for each separate axis. */
int64_t reference_rows_per_score(const posenc_relative_options *options);

/* The `which`th row of a score, or -1 if it has no term. */
int64_t reference_row(const posenc_relative_options *options, const posenc_call *call, int64_t b,
                      int64_t query, int64_t key, int64_t which);

/* The rows of the whole map. */
int64_t reference_row_count(const posenc_relative_options *options);

#endif
