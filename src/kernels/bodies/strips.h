/* What the kernel bodies share. Each body is written once, over the operations of the simd/ header
   that was included first, and is specialised by constant arguments. */
#ifndef PENC_KERNELS_BODIES_STRIPS_H
#define PENC_KERNELS_BODIES_STRIPS_H

#include <string.h>

#include "base/sizes.h"
#include "kernels/kernels.h"

#define FORMATS(from, to) ((formats){from, to, false})

/* How a kernel reads and writes. */
typedef struct {
    int in, out;
    bool variable;
} formats;

/* Variable formats are never split, which spares their loops that code. */
PENC_INLINE formats formats_of(const penc_strips *strips) {
    return (formats){strips->in_dtype, strips->out_dtype, true};
}

/* These call `body(formats, ...)` with constant formats. This one is for a single dtype. */
#define SPECIALISE_SAME(dtype, body, ...)                                                          \
    do {                                                                                           \
        if ((dtype) == POSENC_F32) {                                                               \
            body(FORMATS(POSENC_F32, POSENC_F32), __VA_ARGS__);                                    \
        } else if ((dtype) == POSENC_F16) {                                                        \
            body(FORMATS(POSENC_F16, POSENC_F16), __VA_ARGS__);                                    \
        } else {                                                                                   \
            body(FORMATS(POSENC_BF16, POSENC_BF16), __VA_ARGS__);                                  \
        }                                                                                          \
    } while (0)

/* For an input of this dtype, whose results are float32. */
#define SPECIALISE_INPUT(dtype, body, ...)                                                         \
    do {                                                                                           \
        if ((dtype) == POSENC_F32) {                                                               \
            body(FORMATS(POSENC_F32, POSENC_F32), __VA_ARGS__);                                    \
        } else if ((dtype) == POSENC_F16) {                                                        \
            body(FORMATS(POSENC_F16, POSENC_F32), __VA_ARGS__);                                    \
        } else {                                                                                   \
            body(FORMATS(POSENC_BF16, POSENC_F32), __VA_ARGS__);                                   \
        }                                                                                          \
    } while (0)

/* These two take any formats, and leave variable those that they do not specialise. */
#define SPECIALISE_DTYPES(strips, body, ...)                                                       \
    do {                                                                                           \
        if ((strips)->in_dtype == (strips)->out_dtype) {                                           \
            SPECIALISE_SAME((strips)->in_dtype, body, __VA_ARGS__);                                \
        } else {                                                                                   \
            body(formats_of(strips), __VA_ARGS__);                                                 \
        }                                                                                          \
    } while (0)

#define SPECIALISE(strips, body, ...)                                                              \
    do {                                                                                           \
        const int from = (strips)->in_dtype;                                                       \
        const int to = (strips)->out_dtype;                                                        \
        if (to == POSENC_F32) {                                                                    \
            SPECIALISE_INPUT(from, body, __VA_ARGS__);                                             \
        } else if (from == to && to == POSENC_F16) {                                               \
            body(FORMATS(POSENC_F16, POSENC_F16), __VA_ARGS__);                                    \
        } else if (from == to) {                                                                   \
            body(FORMATS(POSENC_BF16, POSENC_BF16), __VA_ARGS__);                                  \
        } else if (from != POSENC_F32) {                                                           \
            body(formats_of(strips), __VA_ARGS__);                                                 \
        } else if (to == POSENC_F16) {                                                             \
            body(FORMATS(POSENC_F32, POSENC_F16), __VA_ARGS__);                                    \
        } else {                                                                                   \
            body(FORMATS(POSENC_F32, POSENC_BF16), __VA_ARGS__);                                   \
        }                                                                                          \
    } while (0)

#define KERNEL_NAME(body, dtypes) body##_##dtypes
#define DEFINE_KERNEL(body, dtypes, f)                                                             \
    static PENC_HOT PENC_NOINLINE void KERNEL_NAME(body, dtypes)(const penc_strips *strips,        \
                                                                 const void *arguments) {          \
        body(f, strips, arguments);                                                                \
    }

/* Defines a kernel from `body(formats, strips, arguments)` for each pair of dtypes. Each is a
   function of its own, so that its code is short and lies together. BY_DTYPE gathers them. */
#define DEFINE_BY_DTYPE(body)                                                                      \
    DEFINE_KERNEL(body, f32, FORMATS(POSENC_F32, POSENC_F32))                                      \
    DEFINE_KERNEL(body, f32_f16, FORMATS(POSENC_F32, POSENC_F16))                                  \
    DEFINE_KERNEL(body, f32_bf16, FORMATS(POSENC_F32, POSENC_BF16))                                \
    DEFINE_KERNEL(body, f16, FORMATS(POSENC_F16, POSENC_F16))                                      \
    DEFINE_KERNEL(body, f16_f32, FORMATS(POSENC_F16, POSENC_F32))                                  \
    DEFINE_KERNEL(body, bf16, FORMATS(POSENC_BF16, POSENC_BF16))                                   \
    DEFINE_KERNEL(body, bf16_f32, FORMATS(POSENC_BF16, POSENC_F32))                                \
    DEFINE_KERNEL(body, rare, formats_of(strips))

// clang-format off
#define BY_DTYPE(body) {                                                                           \
    {KERNEL_NAME(body, f32), KERNEL_NAME(body, f32_f16), KERNEL_NAME(body, f32_bf16)},             \
    {KERNEL_NAME(body, f16_f32), KERNEL_NAME(body, f16), KERNEL_NAME(body, rare)},                 \
    {KERNEL_NAME(body, bf16_f32), KERNEL_NAME(body, rare), KERNEL_NAME(body, bf16)}}
// clang-format on

/* The low 32 bits of each double's representation. */
PENC_INLINE vu low_words(vd low, vd high) {
    vf even;
    vf odd;
    vf_unzip((vf)low, (vf)high, &even, &odd);
    return (vu)(is_little_endian() ? even : odd);
}

/* bfloat16 widens and narrows for least as even and odd elements. */
PENC_INLINE bool is_split(formats f) {
    return !f.variable && f.in == POSENC_BF16 && f.out == POSENC_BF16;
}

/* `count` elements from index `i`. In a main loop it is LANES, and the branch folds. */
PENC_INLINE vf load(int dtype, const void *start, int64_t i, int count) {
    const char *from = (const char *)start + penc_bytes(dtype, i);
    return count == LANES ? vf_load(dtype, from) : vf_load_first(dtype, from, count);
}

PENC_INLINE vf load_floats(const float *floats, int64_t i, int count) {
    return load(POSENC_F32, floats, i, count);
}

PENC_INLINE void store(int dtype, void *start, int64_t i, vf value, int count) {
    char *to = (char *)start + penc_bytes(dtype, i);
    if (count == LANES) {
        vf_store(dtype, to, value);
    } else {
        vf_store_first(dtype, to, value, count);
    }
}

PENC_INLINE void store_two(formats f, char *a_strip, vf a, char *b_strip, vf b, int64_t i,
                           int count) {
    const int64_t at = penc_bytes(f.out, i);
    if (count == LANES) {
        vf_store_two(f.out, a_strip + at, a, b_strip + at, b);
    } else {
        vf_store_first(f.out, a_strip + at, a, count);
        vf_store_first(f.out, b_strip + at, b, count);
    }
}

/* 2 × LANES consecutive channels: the even and the odd ones if the formats are split, or else the
   first and the second half. */
typedef struct {
    vf first, second;
} twin;

PENC_INLINE twin load_twin(formats f, const char *in) {
    twin x;
    if (is_split(f)) {
        vf_load_split(in, &x.first, &x.second);
        return x;
    }
    return (twin){load(f.in, in, 0, LANES), load(f.in, in, LANES, LANES)};
}

/* Floats, in the order in which load_twin gives the input. */
PENC_INLINE twin load_float_twin(formats f, const float *from) {
    twin x = {load_floats(from, 0, LANES), load_floats(from, LANES, LANES)};
    if (is_split(f)) {
        vf_unzip(x.first, x.second, &x.first, &x.second);
    }
    return x;
}

PENC_INLINE void store_twin(formats f, char *out, twin y) {
    if (is_split(f)) {
        vf_store_split(out, y.first, y.second);
    } else {
        vf_store_two(f.out, out, y.first, out + penc_bytes(f.out, LANES), y.second);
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

/* A local copy, which stores cannot alias. It goes field by field, since wide loads of what the
   caller has just written in narrow stores would stall. */
PENC_INLINE penc_strips copy_of(const penc_strips *strips) {
    return (penc_strips){.in = strips->in,
                         .out = strips->out,
                         .in_step = strips->in_step,
                         .out_step = strips->out_step,
                         .in_ahead = strips->in_ahead,
                         .out_ahead = strips->out_ahead,
                         .table_ahead = strips->table_ahead,
                         .count = strips->count,
                         .width = strips->width,
                         .token = strips->token,
                         .token_step = strips->token_step};
}

/* The strip that a kernel is at. */
typedef struct {
    const char *in;
    char *out;
    int64_t token;
    int64_t in_ahead, out_ahead;
} strip;

PENC_INLINE strip strip_at(const penc_strips *strips, int64_t index) {
    return (strip){strips->in + index * strips->in_step, strips->out + index * strips->out_step,
                   strips->token + index * strips->token_step, strips->in_ahead, strips->out_ahead};
}

PENC_INLINE strip strip_from(formats f, strip whole, int64_t channel) {
    whole.in += penc_bytes(f.in, channel);
    whole.out += penc_bytes(f.out, channel);
    return whole;
}

/* For a constant number of bytes. */
PENC_INLINE void prefetch_bytes(const void *start, int64_t ahead, int64_t bytes) {
    PENC_UNROLL
    for (int64_t at = 0; at < bytes; at += PENC_LINE_BYTES) {
        penc_prefetch((uintptr_t)start + (uintptr_t)(ahead + at));
    }
}

/* Prefetches some channels of a later strip. Kernels do so a few lines at a time, between their
   steps, since a burst of prefetches stalls them until most have arrived. */
PENC_INLINE void prefetch_channels(formats f, strip s, int64_t first, int64_t count) {
    if (s.in_ahead | s.out_ahead) {
        prefetch_bytes(s.in + penc_bytes(f.in, first), s.in_ahead, penc_bytes(f.in, count));
        /* A needless prefetch or two cost less than a branch. */
        if (penc_bytes(f.out, count) <= 2 * PENC_LINE_BYTES || s.out_ahead) {
            prefetch_bytes(s.out + penc_bytes(f.out, first), s.out_ahead, penc_bytes(f.out, count));
        }
    }
}

/* The channels of one vector: `count` from `first` on, unless it is a side of a split twin there.
 */
typedef struct {
    int64_t first;
    int count;
    bool second, split; /* of a twin */
} lane_set;

PENC_INLINE lane_set side_of_twin(formats f, int64_t first, bool second) {
    return (lane_set){first + (second && !is_split(f) ? LANES : 0), LANES, second, is_split(f)};
}

/* Split lanes take bfloat16 or float32. The compiler loads a twin once for both of its sides. */
PENC_INLINE vf load_lanes(int dtype, const void *start, lane_set at) {
    if (!at.split) {
        return load(dtype, start, at.first, at.count);
    }
    const formats split = FORMATS(POSENC_BF16, POSENC_BF16);
    const void *from = (const char *)start + penc_bytes(dtype, at.first);
    const twin x = dtype == POSENC_F32 ? load_float_twin(split, from) : load_twin(split, from);
    return at.second ? x.second : x.first;
}

/* Fills `width` elements of a strip's output, in order, with the vectors `value(f, ..., lane_set)`.
 */
#define FILL_STRIP(f, s, width, value, ...)                                                        \
    do {                                                                                           \
        int64_t at = 0;                                                                            \
        for (; at + 2 * LANES <= (width); at += 2 * LANES) {                                       \
            const vf lower = value(f, __VA_ARGS__, side_of_twin(f, at, false));                    \
            const vf upper = value(f, __VA_ARGS__, side_of_twin(f, at, true));                     \
            prefetch_channels(f, s, at, 2 * LANES);                                                \
            store_twin(f, strip_from(f, s, at).out, (twin){lower, upper});                         \
        }                                                                                          \
        for (; PENC_UNLIKELY(at < (width)); at += LANES) {                                         \
            const lane_set rest = {.first = at, .count = (int)penc_min((width)-at, LANES)};        \
            prefetch_channels(f, s, at, 1);                                                        \
            store((f).out, (s).out, at, value(f, __VA_ARGS__, rest), rest.count);                  \
        }                                                                                          \
    } while (0)

/* The same for strips that are often of odd widths. A last twin that overlaps the others costs less
 * than partial vectors. It is read first, since the others may overwrite its input. */
#define FILL_RAGGED_STRIP(f, s, width, value, ...)                                                 \
    do {                                                                                           \
        const int64_t last = (width)-2 * LANES;                                                    \
        const bool overlaps = last > 0 && last % (2 * LANES) != 0;                                 \
        twin ending = {0};                                                                         \
        if (overlaps) {                                                                            \
            ending = (twin){value(f, __VA_ARGS__, side_of_twin(f, last, false)),                   \
                            value(f, __VA_ARGS__, side_of_twin(f, last, true))};                   \
        }                                                                                          \
        FILL_STRIP(f, s, overlaps ? (width) & -(2 * LANES) : (width), value, __VA_ARGS__);         \
        if (overlaps) {                                                                            \
            prefetch_channels(f, s, last, 2 * LANES);                                              \
            store_twin(f, strip_from(f, s, last).out, ending);                                     \
        }                                                                                          \
    } while (0)

#endif
