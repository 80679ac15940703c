/* The two compat layouts whose partners do not come in pairs. Both work in place. */
#ifndef PENC_KERNELS_BODIES_COMPAT_H
#define PENC_KERNELS_BODIES_COMPAT_H

#include "base/stack.h"
#include "kernels/bodies/elementwise.h"

PENC_INLINE vf product(formats f, const char *x, const float *table, int64_t i, int count) {
    return load(f.in, x, i, count) * load_floats(table, i, count);
}

/* `before` carries the previous vector, which in place is already overwritten. */
PENC_INLINE vf rolled(formats f, const char *in, penc_angles angles, vf *before, lane_set at) {
    const vf x = load_lanes(f.in, in, at);
    const vf previous = vf_previous(*before, x);
    *before = x;
    return x * load_lanes(POSENC_F32, angles.cos, at) +
           previous * load_lanes(POSENC_F32, angles.sin, at);
}

PENC_INLINE vf rolled_back(formats f, const char *in, penc_angles angles, lane_set at) {
    return product(f, in, angles.cos, at.first, at.count) +
           product(f, in, angles.sin, at.first + 1, at.count);
}

PENC_INLINE void roll_back(formats f, strip s, penc_angles angles, int64_t width) {
    /* The last channel's partner is the first. It ends a whole vector, or else goes alone. */
    const int count = width % LANES == 0 ? LANES : 1;
    const int64_t last = width - count;
    const vf first = product(f, s.in, angles.sin, 0, count);
    FILL_STRIP(f, s, last, rolled_back, s.in, angles);
    const vf cross = count == 1 ? first : vf_next(product(f, s.in, angles.sin, last, LANES), first);
    store(f.out, s.out, last, product(f, s.in, angles.cos, last, count) + cross, count);
}

/* Writes the lower half to the strip, and the upper half to `upper`. */
PENC_INLINE void gather_step(formats f, strip s, char *upper, penc_angles angles, int64_t pairs,
                             int64_t i, int count) {
    prefetch_channels(f, s, 2 * i, 2 * LANES);
    const vf low = load(f.in, s.in, 2 * i, (int)penc_min(2 * count, LANES));
    const vf high = 2 * count > LANES ? load(f.in, s.in, 2 * i + LANES, 2 * count - LANES) : low;
    vf even;
    vf odd;
    vf_unzip(low, high, &even, &odd);
    const vf new_lower =
        product(f, s.in, angles.cos, i, count) - odd * load_floats(angles.sin, i, count);
    const vf new_upper = product(f, s.in, angles.cos, pairs + i, count) +
                         even * load_floats(angles.sin, pairs + i, count);
    store_two(f, s.out, new_lower, upper, new_upper, i, count);
}

/* Reads the lower half's partners from `lower`. */
PENC_INLINE void gather_back_step(formats f, strip s, const char *lower, penc_angles angles,
                                  int64_t pairs, int64_t i, int count) {
    prefetch_channels(f, s, 2 * i, 2 * LANES);
    vf low;
    vf high;
    vf_zip(product(f, s.in, angles.sin, pairs + i, count), -product(f, lower, angles.sin, i, count),
           &low, &high);
    const int low_count = (int)penc_min(2 * count, LANES);
    low = product(f, s.in, angles.cos, 2 * i, low_count) + low;
    if (2 * count > LANES) {
        high = product(f, s.in, angles.cos, 2 * i + LANES, 2 * count - LANES) + high;
        store(f.out, s.out, 2 * i + LANES, high, 2 * count - LANES);
    }
    store(f.out, s.out, 2 * i, low, low_count);
}

/* In place, one half would be overwritten before it is read, so it goes through `spare`. */
PENC_INLINE void gather(formats f, bool transposed, strip s, penc_angles angles, int64_t pairs,
                        char *spare) {
    const bool in_place = s.in == s.out;
    char *upper = s.out + penc_bytes(f.out, pairs);
    if (transposed) {
        if (in_place) {
            copy_bytes((strip){.in = s.in, .out = spare}, penc_bytes(f.in, pairs));
        }
        FOR_EACH_VECTOR(pairs, gather_back_step, f, s, in_place ? spare : s.in, angles, pairs);
    } else {
        FOR_EACH_VECTOR(pairs, gather_step, f, s, in_place ? spare : upper, angles, pairs);
        if (in_place) {
            copy_bytes((strip){.in = spare, .out = upper}, penc_bytes(f.out, pairs));
        }
    }
}

PENC_INLINE void roll_strips(formats f, const penc_strips *given, penc_rotate_arguments a) {
    f.variable = true; /* neighbours must lie in neighbouring lanes */
    const penc_strips strips = copy_of(given);
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        const penc_angles angles = a.angles[s.token];
        if (a.transposed) {
            roll_back(f, s, angles, a.width);
        } else {
            vf before = vf_set(vf_load_first(f.in, strip_from(f, s, a.width - 1).in, 1)[0]);
            FILL_STRIP(f, s, a.width, rolled, s.in, angles, &before);
        }
    }
}

static void roll_kernel(const penc_strips *strips, const void *arguments) {
    SPECIALISE_DTYPES(strips, roll_strips, strips, *(const penc_rotate_arguments *)arguments);
}

PENC_INLINE void gather_strips(formats f, const penc_strips *given, penc_rotate_arguments a,
                               char *spare) {
    const penc_strips strips = copy_of(given);
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        gather(f, a.transposed, s, a.angles[s.token], a.width >> 1, spare);
    }
}

static void gather_kernel(const penc_strips *strips, const void *arguments) {
    const penc_rotate_arguments *a = arguments;
    char *spare = PENC_SCRATCH(char, penc_bytes(POSENC_F32, a->width / 2));
    SPECIALISE_DTYPES(strips, gather_strips, strips, *a, spare);
}

#endif
