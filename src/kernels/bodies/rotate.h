/* y[j] = x[j] cos[j] ± x[partner of j] sin[j], and its transpose, where the partner is in the other
   half or is adjacent. Both work in place. */
#ifndef PENC_KERNELS_BODIES_ROTATE_H
#define PENC_KERNELS_BODIES_ROTATE_H

#include "kernels/bodies/rows.h"

typedef struct {
    vf u, v;
} pair;

/* The table entries that multiply into each of the two results. */
typedef struct {
    vf u_cos, u_sin, v_cos, v_sin;
} factors;

PENC_INLINE pair turn(vf u, vf v, factors by) {
    return (pair){vf_sub(vf_mul(u, by.u_cos), vf_mul(v, by.u_sin)),
                  vf_add(vf_mul(v, by.v_cos), vf_mul(u, by.v_sin))};
}

/* 2 × LANES elements: the even and the odd ones if `split`, else the first and the second half. */
PENC_INLINE pair load_double(formats f, bool split, const char *in, int64_t i) {
    pair x;
    if (split) {
        vf_load_split(in + bytes_of(f.in, i), &x.u, &x.v);
        return x;
    }
    return (pair){load(f.in, in, i, LANES), load(f.in, in, i + LANES, LANES)};
}

PENC_INLINE void store_double(formats f, bool split, char *out, int64_t i, vf first, vf second) {
    if (split) {
        vf_store_split(out + bytes_of(f.out, i), first, second);
    } else {
        store_two(f, out, first, out + bytes_of(f.out, LANES), second, i, LANES);
    }
}

static void split_kernel(const float *in, float *out, int64_t count) {
    int64_t i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES) {
        vf even;
        vf odd;
        vf_unzip(load_floats(in, i, LANES), load_floats(in, i + LANES, LANES), &even, &odd);
        store(POSENC_F32, out, i, vf_quiet(even), LANES);
        store(POSENC_F32, out, i + LANES, vf_quiet(odd), LANES);
    }
    for (; i < count; i += LANES) {
        const int rest = (int)penc_min(count - i, LANES);
        store(POSENC_F32, out, i, load_floats(in, i, rest), rest);
    }
}

enum { MOST_HELD_STEPS = 4 };

/* The commonest widths have unrolled loops that hold a token's table row in registers across its
   heads. `vectors` is how many one step takes. */
PENC_INLINE bool can_hold(const penc_rows *rows, const penc_rotate_arguments *a, int64_t width,
                          int64_t vectors) {
    return width <= vectors * LANES * MOST_HELD_STEPS && a->width == width &&
           rows->token_step == 0 && rows->in_dtype == rows->out_dtype &&
           (rows->in_dtype != POSENC_BF16 || a->split_angles);
}

#define SPECIALISE_HELD(rows, a, body, ...)                                                        \
    do {                                                                                           \
        if ((rows)->in_dtype == POSENC_F32) {                                                      \
            body((formats){POSENC_F32, POSENC_F32}, false, rows, (a)->angles[(rows)->token],       \
                 __VA_ARGS__);                                                                     \
        } else if ((rows)->in_dtype == POSENC_F16) {                                               \
            body((formats){POSENC_F16, POSENC_F16}, false, rows, (a)->angles[(rows)->token],       \
                 __VA_ARGS__);                                                                     \
        } else {                                                                                   \
            body((formats){POSENC_BF16, POSENC_BF16}, true, rows,                                  \
                 (a)->split_angles[(rows)->token], __VA_ARGS__);                                   \
        }                                                                                          \
    } while (0)

/* The transpose is the same sum with the two halves in each other's place, so `u` is the first
   channel of the half whose result is a difference, and `v` that of the other. */
typedef struct {
    int64_t pairs, u, v;
} halves;

PENC_INLINE halves halves_of(const penc_rotate_arguments *a) {
    const int64_t pairs = a->width >> 1;
    return (halves){pairs, a->transposed ? pairs : 0, a->transposed ? 0 : pairs};
}

PENC_INLINE factors halves_factors(bool per_channel, penc_angles angles, halves h, int64_t i,
                                   int count) {
    const vf cos = load_floats(angles.cos, i + (per_channel ? h.u : 0), count);
    const vf sin = load_floats(angles.sin, i, count);
    if (!per_channel) {
        return (factors){cos, sin, cos, sin};
    }
    return (factors){cos, sin, load_floats(angles.cos, i + h.v, count),
                     load_floats(angles.sin, i + h.pairs, count)};
}

PENC_INLINE void halves_step(formats f, bool per_channel, row r, penc_angles angles, halves h,
                             int64_t i, int count) {
    const row u = row_from(f, r, h.u);
    const row v = row_from(f, r, h.v);
    const pair y = turn(load(f.in, u.in, i, count), load(f.in, v.in, i, count),
                        halves_factors(per_channel, angles, h, i, count));
    store_two(f, u.out, y.u, v.out, y.v, i, count);
}

PENC_INLINE void halves_double_step(formats f, bool split, row r, halves h, factors first_by,
                                    factors second_by, int64_t i) {
    const row u = row_from(f, r, h.u);
    const row v = row_from(f, r, h.v);
    const pair x_u = load_double(f, split, u.in, i);
    const pair x_v = load_double(f, split, v.in, i);
    const pair first = turn(x_u.u, x_v.u, first_by);
    const pair second = turn(x_u.v, x_v.v, second_by);
    store_double(f, split, u.out, i, first.u, second.u);
    store_double(f, split, v.out, i, first.v, second.v);
}

PENC_INLINE void halves_rest(formats f, bool per_channel, row r, penc_angles angles, halves h,
                             int64_t i) {
    if (h.pairs & LANES) {
        halves_step(f, per_channel, r, angles, h, i, LANES);
    }
    if (TAILS_IN_LOOP && h.pairs & (LANES - 1)) {
        const int count = (int)(h.pairs & (LANES - 1));
        halves_step(f, per_channel, r, angles, h, h.pairs - count, count);
    }
}

PENC_INLINE void halves_rows(formats f, bool split, bool per_channel, const penc_rows *given,
                             const penc_angles *tables, halves h) {
    const penc_rows rows = copy_of(given);
    const int64_t doubled = h.pairs & -(2 * LANES);
    for (int64_t n = 0; n < rows.count; n++) {
        const row r = start_row(f, &rows, n);
        const penc_angles angles = tables[r.token];
        for (int64_t i = 0; i < doubled; i += 2 * LANES) {
            halves_double_step(f, split, r, h, halves_factors(per_channel, angles, h, i, LANES),
                               halves_factors(per_channel, angles, h, i + LANES, LANES), i);
        }
        if (PENC_UNLIKELY(h.pairs != doubled)) {
            halves_rest(f, per_channel, r, angles, h, doubled);
        }
    }
}

PENC_INLINE void halves_held_rows(formats f, bool split, const penc_rows *given, penc_angles angles,
                                  halves h, int steps) {
    const penc_rows rows = copy_of(given);
    factors held[2 * MOST_HELD_STEPS];
    PENC_UNROLL
    for (int64_t k = 0; k < 2 * (int64_t)steps; k++) {
        held[k] = halves_factors(false, angles, h, k * LANES, LANES);
    }
    for (int64_t n = 0; n < rows.count; n++) {
        const row r = start_row(f, &rows, n);
        PENC_UNROLL
        for (int64_t k = 0; k < 2 * (int64_t)steps; k += 2) {
            halves_double_step(f, split, r, h, held[k], held[k + 1], k * LANES);
        }
    }
}

/* Otherwise part vectors have a pass of their own, which keeps calls out of the main loops. */
static PENC_NOINLINE void halves_tails(const penc_rows *rows, const penc_rotate_arguments *a,
                                       bool per_channel) {
    const halves h = halves_of(a);
    const int count = (int)(h.pairs & (LANES - 1));
    for (int64_t n = 0; n < rows->count; n++) {
        const row r = row_at(rows, n);
        halves_step(formats_of(rows), per_channel, r, a->angles[r.token], h, h.pairs - count,
                    count);
    }
}

static void halves_kernel(const penc_rows *rows, const void *arguments) {
    const penc_rotate_arguments *a = arguments;
    if (can_hold(rows, a, 128, 4)) {
        SPECIALISE_HELD(rows, a, halves_held_rows, halves_of(a), 128 / (4 * LANES));
    } else if (can_hold(rows, a, 64, 4)) {
        SPECIALISE_HELD(rows, a, halves_held_rows, halves_of(a), 64 / (4 * LANES));
    } else if (is_split(formats_of(rows)) && a->split_angles) {
        halves_rows((formats){POSENC_BF16, POSENC_BF16}, true, false, rows, a->split_angles,
                    halves_of(a));
    } else {
        SPECIALISE(rows, halves_rows, false, false, rows, a->angles, halves_of(a));
    }
    if (!TAILS_IN_LOOP && PENC_UNLIKELY(a->width & (2 * LANES - 1))) {
        halves_tails(rows, a, false);
    }
}

static void halves_per_channel_kernel(const penc_rows *rows, const void *arguments) {
    const penc_rotate_arguments *a = arguments;
    SPECIALISE_DTYPES(rows, halves_rows, false, true, rows, a->angles, halves_of(a));
    if (!TAILS_IN_LOOP && a->width & (2 * LANES - 1)) {
        halves_tails(rows, a, true);
    }
}

PENC_INLINE vf turn_adjacent(bool transposed, vf x, vf cos, vf sin) {
    const vf cross =
        transposed ? vf_negate(vf_swap_pairs(vf_mul(x, sin))) : vf_mul(vf_swap_pairs(x), sin);
    return vf_sub_add(vf_mul(x, cos), cross);
}

PENC_INLINE void adjacent_step(formats f, bool transposed, row r, penc_angles angles, int64_t i,
                               int count) {
    const vf y =
        turn_adjacent(transposed, load(f.in, r.in, i, count), load_floats(angles.cos, i, count),
                      load_floats(angles.sin, i, count));
    store(f.out, r.out, i, y, count);
}

/* `by` has the table entries of the first vector as its `u`, and of the second as its `v`. */
PENC_INLINE void adjacent_double_step(formats f, bool split, bool transposed, row r, factors by,
                                      int64_t i) {
    const pair x = load_double(f, split, r.in, i);
    pair y;
    if (!split) {
        y = (pair){turn_adjacent(transposed, x.u, by.u_cos, by.u_sin),
                   turn_adjacent(transposed, x.v, by.v_cos, by.v_sin)};
    } else if (!transposed) { /* once split, neighbours are in two halves */
        y = turn(x.u, x.v, by);
    } else {
        const pair swapped = turn(x.v, x.u, (factors){by.v_cos, by.u_sin, by.u_cos, by.v_sin});
        y = (pair){swapped.v, swapped.u};
    }
    store_double(f, split, r.out, i, y.u, y.v);
}

/* `together` rows from `n` on, which share their table row. */
PENC_INLINE void adjacent_group(formats f, bool split, bool transposed, const penc_rows *rows,
                                int64_t n, int together, const penc_angles *tables, int64_t width) {
    const row first = start_row(f, rows, n);
    const row second = together == 2 ? start_row(f, rows, n + 1) : first;
    const penc_angles angles = tables[first.token];
    const int64_t doubled = width & -(2 * LANES);
    for (int64_t i = 0; i < doubled; i += 2 * LANES) {
        const factors by = halves_factors(true, angles, (halves){LANES, 0, LANES}, i, LANES);
        adjacent_double_step(f, split, transposed, first, by, i);
        if (together == 2) {
            adjacent_double_step(f, split, transposed, second, by, i);
        }
    }
    if (PENC_UNLIKELY(width & LANES)) {
        adjacent_step(f, transposed, first, angles, doubled, LANES);
        if (together == 2) {
            adjacent_step(f, transposed, second, angles, doubled, LANES);
        }
    }
}

/* A column for each channel makes loads the limit, so heads go two at a time and share them. */
PENC_INLINE void adjacent_rows(formats f, bool split, bool transposed, const penc_rows *given,
                               const penc_angles *tables, int64_t width) {
    const penc_rows rows = copy_of(given);
    int64_t n = 0;
    for (; !transposed && rows.token_step == 0 && n + 2 <= rows.count; n += 2) {
        adjacent_group(f, split, transposed, &rows, n, 2, tables, width);
    }
    for (; n < rows.count; n++) {
        adjacent_group(f, split, transposed, &rows, n, 1, tables, width);
    }
}

PENC_INLINE void adjacent_held_rows(formats f, bool split, const penc_rows *given,
                                    penc_angles angles, int steps) {
    const penc_rows rows = copy_of(given);
    factors held[MOST_HELD_STEPS];
    PENC_UNROLL
    for (int64_t k = 0; k < steps; k++) {
        held[k] = halves_factors(true, angles, (halves){LANES, 0, LANES}, k * 2 * LANES, LANES);
    }
    for (int64_t n = 0; n < rows.count; n++) {
        const row r = start_row(f, &rows, n);
        PENC_UNROLL
        for (int64_t k = 0; k < steps; k++) {
            adjacent_double_step(f, split, false, r, held[k], k * 2 * LANES);
        }
    }
}

static PENC_NOINLINE void adjacent_tails(const penc_rows *rows, const penc_rotate_arguments *a) {
    const formats f = formats_of(rows);
    const int count = (int)(a->width & (LANES - 1));
    const int64_t i = a->width - count;
    for (int64_t n = 0; n < rows->count; n++) {
        const row r = row_at(rows, n);
        adjacent_step(f, a->transposed, r, a->angles[r.token], i, count);
    }
}

PENC_INLINE void adjacent_whole(bool transposed, const penc_rows *rows,
                                const penc_rotate_arguments *a) {
    if (is_split(formats_of(rows)) && a->split_angles) {
        adjacent_rows((formats){POSENC_BF16, POSENC_BF16}, true, transposed, rows, a->split_angles,
                      a->width);
    } else {
        SPECIALISE(rows, adjacent_rows, false, transposed, rows, a->angles, a->width);
    }
}

static void adjacent_kernel(const penc_rows *rows, const void *arguments) {
    const penc_rotate_arguments *a = arguments;
    if (a->transposed) {
        adjacent_whole(true, rows, a);
    } else if (can_hold(rows, a, 128, 2)) {
        SPECIALISE_HELD(rows, a, adjacent_held_rows, 128 / (2 * LANES));
    } else if (can_hold(rows, a, 64, 2)) {
        SPECIALISE_HELD(rows, a, adjacent_held_rows, 64 / (2 * LANES));
    } else {
        adjacent_whole(false, rows, a);
    }
    if (PENC_UNLIKELY(a->width & (LANES - 1))) {
        adjacent_tails(rows, a);
    }
}

#endif
