/* Memory to work on, and the values that fill it. */
#ifndef BENCH_BUFFERS_H
#define BENCH_BUFFERS_H

#include "bench.h"
#include "support/dtype.h"

/* Where large blocks start within a page: from an aligned allocator, and from malloc. */
enum { BUFFER_ALIGNED = 64, BUFFER_MALLOC = 16 };

/* Zeroed, with every page already mapped, starting `page_offset` bytes into a page. */
void *buffer_new(size_t bytes, size_t page_offset);
void buffer_free(void *buffer);

/* Element i becomes buffer_value(i): ±[0.5, 2), and exact in float16 and bfloat16. */
void buffer_fill(void *buffer, int32_t dtype, size_t count);
double buffer_value(size_t index);
void buffer_write(void *buffer, int32_t dtype, size_t index, float value);
double buffer_read(const void *buffer, int32_t dtype, size_t index);

/* A new, filled, token-major tensor, whose data goes to buffer_free(). */
posenc_tensor buffer_view(int32_t dtype, int64_t batch, int64_t seq, int64_t heads, int64_t dim);

static inline size_t dtype_bytes(int32_t dtype, size_t count) {
    return (size_t)bytes_of(dtype, (int64_t)count);
}

/* The relative error of rounding a float32 result into the dtype. */
double dtype_rounding(int32_t dtype);

/* Checks look at about 64 evenly spread tokens, always with the first and the last. */
int64_t next_checked_token(int64_t token, int64_t tokens);

/* The larger of two errors, where NaN is the largest. */
double worse_error(double a, double b);

#endif
