/* y[j] = x[j] cos[j] ± x[partner of j] sin[j], and its transpose, for each pairing. All of them
   work in place. */
#ifndef PENC_KERNELS_BODIES_ROTATE_H
#define PENC_KERNELS_BODIES_ROTATE_H

#include "kernels/bodies/elementwise.h"

PENC_INLINE vf product(formats f, const char *x, const float *table, int64_t i, int count) {
    return vf_mul(load(f.in, x, i, count), load_floats(table, i, count));
}

/* One half of a block, with the table entries that multiply into its output. */
typedef struct {
    row channels;
    penc_angles angles;
} half;

PENC_INLINE void halves_step(formats f, half u, half v, int64_t i, int count) {
    const vf x = load(f.in, u.channels.in, i, count);
    const vf y = load(f.in, v.channels.in, i, count);
    const vf new_x = vf_sub(vf_mul(x, load_floats(u.angles.cos, i, count)),
                            vf_mul(y, load_floats(u.angles.sin, i, count)));
    const vf new_y = vf_add(vf_mul(y, load_floats(v.angles.cos, i, count)),
                            vf_mul(x, load_floats(v.angles.sin, i, count)));
    store_two(f, u.channels.out, new_x, v.channels.out, new_y, i, count);
}

/* The transpose is the same step with the halves in each other's place. */
PENC_INLINE void rotate_halves(formats f, bool per_channel, row r, penc_angles angles,
                               const penc_rotate_arguments *a) {
    const int64_t pairs = a->block >> 1;
    const int64_t u_first = a->transposed ? pairs : 0;
    const int64_t v_first = pairs - u_first;
    int64_t block = 0;
    do {
        const float *cos = angles.cos + (per_channel ? block : block >> 1);
        const float *sin = angles.sin + (per_channel ? block : block >> 1);
        const int64_t second = per_channel ? pairs : 0;
        const half u = {row_from(f, r, block + u_first), {cos + (per_channel ? u_first : 0), sin}};
        const half v = {row_from(f, r, block + v_first),
                        {cos + (per_channel ? v_first : 0), sin + second}};
        FOR_EACH_VECTOR(pairs, halves_step, f, u, v);
        block += a->block;
    } while (PENC_UNLIKELY(block < a->width));
}

PENC_INLINE vf adjacent(formats f, bool transposed, const char *in, penc_angles angles, int64_t i,
                        int count) {
    const vf x = load(f.in, in, i, count);
    const vf sin = load_floats(angles.sin, i, count);
    const vf cross =
        transposed ? vf_negate(vf_swap_pairs(vf_mul(x, sin))) : vf_mul(vf_swap_pairs(x), sin);
    return vf_sub_add(vf_mul(x, load_floats(angles.cos, i, count)), cross);
}

/* `before` carries the previous vector, which in place is already overwritten. */
PENC_INLINE vf rolled(formats f, const char *in, penc_angles angles, vf *before, int64_t i,
                      int count) {
    const vf x = load(f.in, in, i, count);
    const vf previous = vf_previous(*before, x);
    *before = x;
    return vf_add(vf_mul(x, load_floats(angles.cos, i, count)),
                  vf_mul(previous, load_floats(angles.sin, i, count)));
}

PENC_INLINE vf rolled_back(formats f, const char *in, penc_angles angles, int64_t i, int count) {
    return vf_add(product(f, in, angles.cos, i, count), product(f, in, angles.sin, i + 1, count));
}

PENC_INLINE void roll_back(formats f, row r, penc_angles angles, int64_t width) {
    /* The last channel's partner is the first. It ends a whole vector, or else goes alone. */
    const int count = width % LANES == 0 ? LANES : 1;
    const int64_t last = width - count;
    const vf first = product(f, r.in, angles.sin, 0, count);
    FILL_ROW(f, r.out, last, rolled_back, r.in, angles);
    const vf cross = count == 1 ? first : vf_next(product(f, r.in, angles.sin, last, LANES), first);
    store(f.out, f.stream, r.out, last, vf_add(product(f, r.in, angles.cos, last, count), cross),
          count);
}

/* Writes the lower half to the row, and the upper half to `upper`. */
PENC_INLINE void gather_step(formats f, row r, char *upper, penc_angles angles, int64_t pairs,
                             int64_t i, int count) {
    const vf low = load(f.in, r.in, 2 * i, (int)penc_min(2 * count, LANES));
    const vf high = 2 * count > LANES ? load(f.in, r.in, 2 * i + LANES, 2 * count - LANES) : low;
    vf even;
    vf odd;
    vf_unzip(low, high, &even, &odd);
    const vf new_lower = vf_sub(product(f, r.in, angles.cos, i, count),
                                vf_mul(odd, load_floats(angles.sin, i, count)));
    const vf new_upper = vf_add(product(f, r.in, angles.cos, pairs + i, count),
                                vf_mul(even, load_floats(angles.sin, pairs + i, count)));
    store_two(f, r.out, new_lower, upper, new_upper, i, count);
}

/* Reads the lower half's partners from `lower`. */
PENC_INLINE void gather_back_step(formats f, row r, const char *lower, penc_angles angles,
                                  int64_t pairs, int64_t i, int count) {
    vf low;
    vf high;
    vf_zip(product(f, r.in, angles.sin, pairs + i, count),
           vf_negate(product(f, lower, angles.sin, i, count)), &low, &high);
    const int low_count = (int)penc_min(2 * count, LANES);
    low = vf_add(product(f, r.in, angles.cos, 2 * i, low_count), low);
    if (2 * count > LANES) {
        high = vf_add(product(f, r.in, angles.cos, 2 * i + LANES, 2 * count - LANES), high);
        store(f.out, f.stream, r.out, 2 * i + LANES, high, 2 * count - LANES);
    }
    store(f.out, f.stream, r.out, 2 * i, low, low_count);
}

/* In place, one half would be overwritten before it is read, so it goes through `spare`. */
PENC_INLINE void gather(formats f, bool transposed, row r, penc_angles angles, int64_t pairs,
                        char *spare) {
    const bool in_place = r.in == r.out;
    char *upper = r.out + bytes_of(f.out, pairs);
    if (transposed) {
        if (in_place) {
            copy_row(f, (row){r.in, spare, 0}, pairs);
        }
        FOR_EACH_VECTOR(pairs, gather_back_step, f, r, in_place ? spare : r.in, angles, pairs);
    } else {
        FOR_EACH_VECTOR(pairs, gather_step, f, r, in_place ? spare : upper, angles, pairs);
        if (in_place) {
            copy_row(f, (row){spare, upper, 0}, pairs);
        }
    }
}

PENC_INLINE void rotate_row(formats f, penc_pairing pairing, row r, const penc_rotate_arguments *a,
                            char *spare) {
    const penc_angles angles = a->angles[r.token];
    if (pairing == PENC_HALVES || pairing == PENC_HALVES_PER_CHANNEL) {
        rotate_halves(f, pairing == PENC_HALVES_PER_CHANNEL, r, angles, a);
    } else if (pairing == PENC_ADJACENT && a->transposed) {
        FILL_ROW(f, r.out, a->width, adjacent, true, r.in, angles);
    } else if (pairing == PENC_ADJACENT) {
        FILL_ROW(f, r.out, a->width, adjacent, false, r.in, angles);
    } else if (pairing == PENC_ROLL && a->transposed) {
        roll_back(f, r, angles, a->width);
    } else if (pairing == PENC_ROLL) {
        vf before = vf_set(vf_first(vf_load_first(f.in, row_from(f, r, a->width - 1).in, 1)));
        FILL_ROW(f, r.out, a->width, rolled, r.in, angles, &before);
    } else {
        gather(f, a->transposed, r, angles, a->width >> 1, spare);
    }
}

PENC_INLINE void rotate_rows(formats f, penc_pairing pairing, penc_rows rows,
                             penc_rotate_arguments a, char *spare) {
    const int64_t end = a.start + a.width;
    const bool copies_others = a.width < rows.width && rows.in != rows.out;
    for (int64_t n = 0; n < rows.count; n++) {
        const row r = row_at(&rows, n);
        if (PENC_UNLIKELY(copies_others)) {
            copy_row(f, r, a.start);
        }
        rotate_row(f, pairing, row_from(f, r, a.start), &a, spare);
        if (PENC_UNLIKELY(copies_others)) {
            copy_row(f, row_from(f, r, end), rows.width - end);
        }
    }
}

#define ROTATE_KERNEL(name, pairing, spare_floats)                                                 \
    static void name(const penc_rows *rows, const void *arguments) {                               \
        float spare[spare_floats];                                                                 \
        SPECIALISE(rows, rotate_rows, pairing, *rows, *(const penc_rotate_arguments *)arguments,   \
                   (char *)spare);                                                                 \
    }

ROTATE_KERNEL(halves_kernel, PENC_HALVES, 1)
ROTATE_KERNEL(halves_per_channel_kernel, PENC_HALVES_PER_CHANNEL, 1)
ROTATE_KERNEL(adjacent_kernel, PENC_ADJACENT, 1)
ROTATE_KERNEL(roll_kernel, PENC_ROLL, 1)
ROTATE_KERNEL(gather_kernel, PENC_GATHER, PENC_MAX_ROTARY_DIM / 2)

#endif
