/* What the kernel bodies share. Each body is written once, over the operations of the simd/ header
   that was included first, and is specialised by constant arguments. */
#ifndef PENC_KERNELS_BODIES_ROWS_H
#define PENC_KERNELS_BODIES_ROWS_H

#include <string.h>

#include "base/sizes.h"
#include "kernels/kernels.h"

/* How a kernel reads and writes. */
typedef struct {
    int in, out;
} formats;

PENC_INLINE formats formats_of(const penc_rows *rows) {
    return (formats){rows->in_dtype, rows->out_dtype};
}

/* Calls `body(formats, ...)`, with constant formats where input and output have one dtype. */
#define SPECIALISE_DTYPES(rows, body, ...)                                                         \
    do {                                                                                           \
        if ((rows)->in_dtype != (rows)->out_dtype) {                                               \
            body(formats_of(rows), __VA_ARGS__);                                                   \
        } else if ((rows)->in_dtype == POSENC_F32) {                                               \
            body((formats){POSENC_F32, POSENC_F32}, __VA_ARGS__);                                  \
        } else if ((rows)->in_dtype == POSENC_F16) {                                               \
            body((formats){POSENC_F16, POSENC_F16}, __VA_ARGS__);                                  \
        } else {                                                                                   \
            body((formats){POSENC_BF16, POSENC_BF16}, __VA_ARGS__);                                \
        }                                                                                          \
    } while (0)

/* The same for the busiest kernels, which also narrow float32 into a KV cache. */
#define SPECIALISE(rows, body, ...)                                                                \
    do {                                                                                           \
        if ((rows)->in_dtype == POSENC_F32 && (rows)->out_dtype == POSENC_F16) {                   \
            body((formats){POSENC_F32, POSENC_F16}, __VA_ARGS__);                                  \
        } else if ((rows)->in_dtype == POSENC_F32 && (rows)->out_dtype == POSENC_BF16) {           \
            body((formats){POSENC_F32, POSENC_BF16}, __VA_ARGS__);                                 \
        } else {                                                                                   \
            SPECIALISE_DTYPES(rows, body, __VA_ARGS__);                                            \
        }                                                                                          \
    } while (0)

/* bfloat16 widens and narrows for least as even and odd elements, given tables in that order. */
PENC_INLINE bool is_split(formats f) {
    return f.in == POSENC_BF16 && f.out == POSENC_BF16;
}

PENC_INLINE int64_t bytes_of(int dtype, int64_t elements) {
    return elements * (dtype == POSENC_F32 ? 4 : 2);
}

/* `count` elements from index `i`. In a main loop it is LANES, and the branch folds. */
PENC_INLINE vf load(int dtype, const void *row, int64_t i, int count) {
    const char *from = (const char *)row + bytes_of(dtype, i);
    return count == LANES ? vf_load(dtype, from) : vf_load_first(dtype, from, count);
}

PENC_INLINE vf load_floats(const float *row, int64_t i, int count) {
    return load(POSENC_F32, row, i, count);
}

PENC_INLINE void store(int dtype, void *row, int64_t i, vf value, int count) {
    char *to = (char *)row + bytes_of(dtype, i);
    if (count == LANES) {
        vf_store(dtype, to, value);
    } else {
        vf_store_first(dtype, to, value, count);
    }
}

PENC_INLINE void store_two(formats f, char *a_row, vf a, char *b_row, vf b, int64_t i, int count) {
    const int64_t at = bytes_of(f.out, i);
    if (count == LANES) {
        vf_store_two(f.out, a_row + at, a, b_row + at, b);
    } else {
        vf_store_first(f.out, a_row + at, a, count);
        vf_store_first(f.out, b_row + at, b, count);
    }
}

/* Calls `step(..., i, count)` for each vector of `width` elements. */
#define FOR_EACH_VECTOR(width, step, ...)                                                          \
    do {                                                                                           \
        int64_t at = 0;                                                                            \
        for (; at + LANES <= (width); at += LANES) {                                               \
            step(__VA_ARGS__, at, LANES);                                                          \
        }                                                                                          \
        if (PENC_UNLIKELY(at < (width))) {                                                         \
            step(__VA_ARGS__, at, (int)((width)-at));                                              \
        }                                                                                          \
    } while (0)

/* Fills `width` elements of `row`, in order, with the vectors `value(f, ..., i, count)`. */
#define FILL_ROW(f, row, width, value, ...)                                                        \
    do {                                                                                           \
        int64_t at = 0;                                                                            \
        for (; at + 2 * LANES <= (width); at += 2 * LANES) {                                       \
            const vf lower = value(f, __VA_ARGS__, at, LANES);                                     \
            const vf upper = value(f, __VA_ARGS__, at + LANES, LANES);                             \
            store_two(f, row, lower, (row) + bytes_of((f).out, LANES), upper, at, LANES);          \
        }                                                                                          \
        for (; PENC_UNLIKELY(at < (width)); at += LANES) {                                         \
            const int rest = (int)penc_min((width)-at, LANES);                                     \
            store((f).out, row, at, value(f, __VA_ARGS__, at, rest), rest);                        \
        }                                                                                          \
    } while (0)

/* A local copy, which stores cannot alias. It goes field by field, since wide loads of what the
   caller has just written in narrow stores would stall. */
PENC_INLINE penc_rows copy_of(const penc_rows *rows) {
    return (penc_rows){.in = rows->in,
                       .out = rows->out,
                       .in_step = rows->in_step,
                       .out_step = rows->out_step,
                       .in_ahead = rows->in_ahead,
                       .out_ahead = rows->out_ahead,
                       .count = rows->count,
                       .width = rows->width,
                       .token = rows->token,
                       .token_step = rows->token_step};
}

/* The row that a kernel is at. */
typedef struct {
    const char *in;
    char *out;
    int64_t token;
} row;

PENC_INLINE row row_at(const penc_rows *rows, int64_t index) {
    return (row){rows->in + index * rows->in_step, rows->out + index * rows->out_step,
                 rows->token + index * rows->token_step};
}

PENC_INLINE void prefetch_row(const char *start, int64_t ahead, int64_t bytes) {
    for (int64_t at = 0; ahead != 0 && at < bytes; at += PENC_LINE_BYTES) {
        penc_prefetch((uintptr_t)start + (uintptr_t)(ahead + at));
    }
}

/* As row_at, and prefetches a later row. */
PENC_INLINE row start_row(formats f, const penc_rows *rows, int64_t index) {
    const row r = row_at(rows, index);
    if (rows->in_ahead | rows->out_ahead) {
        prefetch_row(r.in, rows->in_ahead, bytes_of(f.in, rows->width));
        prefetch_row(r.out, rows->out_ahead, bytes_of(f.out, rows->width));
    }
    return r;
}

PENC_INLINE row row_from(formats f, row whole, int64_t channel) {
    return (row){whole.in + bytes_of(f.in, channel), whole.out + bytes_of(f.out, channel),
                 whole.token};
}

#endif
