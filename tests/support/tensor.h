/* Views of guarded memory. A new one is all NaN, so an element that a call skips stands out. */
#ifndef TESTS_SUPPORT_TENSOR_H
#define TESTS_SUPPORT_TENSOR_H

#include "random.h"

#include <posenc/common.h>

struct shape {
    int64_t batch, seq, heads, dim;
};
#define SHAPE(batch, seq, heads, dim) ((struct shape){batch, seq, heads, dim})

struct shape shape_of(const posenc_tensor *view);

/* Dense and token-major, ending at a guard page. */
posenc_tensor new_tensor(int32_t dtype, struct shape shape);

/* With a random order of axes, random gaps and signs of strides, and a guard at a random end. */
posenc_tensor new_strided_tensor(struct random *random, int32_t dtype, struct shape shape);

/* As new_tensor(), filled from `values` in token-major order. */
posenc_tensor tensor_of(int32_t dtype, struct shape shape, const double *values);

/* As new_tensor(), filled from -1 to 1. */
posenc_tensor random_tensor(struct random *random, int32_t dtype, struct shape shape);

/* As new_tensor(), with the elements of `source`. */
posenc_tensor clone_tensor(const posenc_tensor *source);

void fill_random(struct random *random, const posenc_tensor *view, double low, double high);

/* Copies between views of one shape, rounding if their types differ. */
void copy_elements(const posenc_tensor *from, const posenc_tensor *to);

/* The `dim` channels of one head of one token. Rows are numbered in token-major order. */
struct row {
    int64_t batch, seq, head;
};
int64_t row_count(const posenc_tensor *view);
struct row row_at(const posenc_tensor *view, int64_t index);
void *row_address(const posenc_tensor *view, struct row row);
void read_row(const posenc_tensor *view, struct row row, double *values);
void write_row(const posenc_tensor *view, struct row row, const double *values);

double get_element(const posenc_tensor *view, int64_t b, int64_t s, int64_t h, int64_t d);
void set_element(const posenc_tensor *view, int64_t b, int64_t s, int64_t h, int64_t d,
                 double value);

/* Parts of a view, which share its memory. */
posenc_tensor slice_batch(const posenc_tensor *view, int64_t first, int64_t count);
posenc_tensor slice_seq(const posenc_tensor *view, int64_t first, int64_t count);
posenc_tensor slice_heads(const posenc_tensor *view, int64_t first, int64_t count);
posenc_tensor slice_dim(const posenc_tensor *view, int64_t first, int64_t count);

#endif
