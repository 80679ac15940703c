/* Drawn views and calls, and a record of the memory that they cover. */
#ifndef TESTS_FUZZ_VIEWS_H
#define TESTS_FUZZ_VIEWS_H

#include <posenc/common.h>

#include <stdbool.h>

typedef struct {
    int64_t batch, seq, heads, dim;
} shape;

/* A part's `in_run` and `in_run_stride`, or those of its `out`. */
typedef struct {
    int64_t length, stride;
} runs;

shape draw_shape(int64_t heads, int64_t dim);

/* Each view has this shape but for a rare change, and may be malformed. One that is well formed
   lies in memory of its own, with nothing to spare. Only ids may lie in another view. */
posenc_tensor draw_view(shape wanted, int32_t dtype);
posenc_tensor draw_values_of(shape wanted, int32_t dtype);
/* Takes the length of the runs, and draws their stride. */
posenc_tensor draw_values_in_runs(shape wanted, int32_t dtype, runs *layout);
/* In float32, float16 or bfloat16. */
posenc_tensor draw_values(shape wanted);
int32_t draw_id_dtype(void);

/* A call for the tokens of `tokens`, and for `keys` keys unless that is 0. */
posenc_call *draw_call(const posenc_tensor *tokens, int32_t axes, int64_t keys);

int64_t *draw_array(int64_t count, int64_t first, int64_t last);

/* One of `rows` rows, or -1, for each token. */
const int64_t *draw_slots(const posenc_tensor *tokens, int64_t rows);

/* The same place in a new copy of the view's memory that holds `data`, or NULL if none does. */
void *copy_of_memory(const void *data);

/* A hash of all the views' memory. With `any_nan`, NaNs of any sign and payload count the same. */
uint64_t digest_views(bool any_nan);
void forget_views(void);

#endif
