/* Sines and cosines of double-precision angles, rounded once to float32. There is no fused
   multiply-add here or in any kernel but dots, so that CPUs without one give the same bits. */
#ifndef PENC_KERNELS_BODIES_SINCOS_H
#define PENC_KERNELS_BODIES_SINCOS_H

#include "base/sincos_fit.h"
#include "kernels/bodies/strips.h"

enum { REDUCED_AT_ONCE = 8 }; /* vectors */

/* An angle as quarter turns and a rest of at most π/4. */
typedef struct {
    vd turns; /* their count is in the low bits of the representation */
    vd rest;
} reduced_angle;

/* Those of one vector of floats. */
typedef struct {
    vu turns;
    vd low, high;
} reduced_angles;

/* `plain` promises one position, exact angles and an amplitude of 1. */
PENC_INLINE reduced_angle reduce(bool plain, const penc_sincos_arguments *a,
                                 const double *frequencies, const double *positions, int first) {
    const vd position = !plain && positions ? vd_load(positions + first) : vd_set(a->position);
    const vd exact = position * vd_load(frequencies + first);
    const vd angle = !plain && a->float32_angles ? vd_round_to_float(exact) : exact;
    const vd rounder = vd_set(PENC_ROUNDER);
    const vd turns = angle * vd_set(PENC_QUARTER_TURNS_A_RADIAN) + rounder;
    const vd whole = turns - rounder;
    const vd coarse = angle - whole * vd_set(PENC_QUARTER_TURN_HIGH);
    return (reduced_angle){turns, coarse - whole * vd_set(PENC_QUARTER_TURN_LOW)};
}

PENC_INLINE const double *padded(const double *values, int count, double padding[LANES]) {
    if (count == LANES) {
        return values;
    }
    memset(padding, 0, LANES * sizeof *padding);
    return memcpy(padding, values, (size_t)count * sizeof *padding);
}

PENC_INLINE reduced_angles reduce_all(bool plain, const penc_sincos_arguments *a, int64_t i,
                                      int count) {
    double padding[2][LANES];
    const double *frequencies = padded(a->frequencies + i, count, padding[0]);
    const double *positions =
        !plain && a->positions ? padded(a->positions + i, count, padding[1]) : NULL;
    const reduced_angle low = reduce(plain, a, frequencies, positions, 0);
    const reduced_angle high = reduce(plain, a, frequencies, positions, DOUBLE_LANES);
    return (reduced_angles){low_words(low.turns, high.turns), low.rest, high.rest};
}

PENC_INLINE vd cubic(vd z, double c0, double c1, double c2, double c3) {
    const vd high = z * vd_set(c3) + vd_set(c2);
    return z * (z * high + vd_set(c1)) + vd_set(c0);
}

PENC_INLINE vd cos_of_rest(vd rest) {
    const vd z = rest * rest;
    return vd_set(1.0) + z * cubic(z, PENC_COS_FIT);
}

PENC_INLINE vd sin_of_rest(vd rest) {
    const vd z = rest * rest;
    return rest + rest * z * cubic(z, PENC_SIN_FIT);
}

PENC_INLINE void store_sincos(bool plain, const penc_sincos_arguments *a, reduced_angles angles,
                              int64_t i, int count) {
    const double amplitude = plain ? 1 : a->amplitude;
    const vf rest_cos =
        vf_from_doubles(cos_of_rest(angles.low) * amplitude, cos_of_rest(angles.high) * amplitude);
    const vf rest_sin =
        vf_from_doubles(sin_of_rest(angles.low) * amplitude, sin_of_rest(angles.high) * amplitude);
    /* A quarter turn exchanges the two, and a half turn changes both signs. */
    const vs quarter = (vs)(angles.turns << 31) >> 31;
    const vs half = (vs)(angles.turns >> 1 << 31);
    store(POSENC_F32, a->cos, i, (vf)(vs_select(quarter, (vs)-rest_sin, (vs)rest_cos) ^ half),
          count);
    store(POSENC_F32, a->sin, i, (vf)(vs_select(quarter, (vs)rest_cos, (vs)rest_sin) ^ half),
          count);
}

/* The two stages are long chains. Apart, the CPU overlaps several of each. */
PENC_INLINE void sincos_all(bool plain, const penc_sincos_arguments *a) {
    const int64_t whole = a->count & -LANES;
    for (int64_t first = 0; first < whole; first += REDUCED_AT_ONCE * LANES) {
        reduced_angles angles[REDUCED_AT_ONCE];
        const int64_t count = penc_min((whole - first) / LANES, REDUCED_AT_ONCE);
        for (int64_t k = 0; k < count; k++) {
            angles[k] = reduce_all(plain, a, first + k * LANES, LANES);
        }
        for (int64_t k = 0; k < count; k++) {
            store_sincos(plain, a, angles[k], first + k * LANES, LANES);
        }
    }
}

static void sincos_kernel(const penc_sincos_arguments *arguments) {
    const penc_sincos_arguments a = *arguments;
    if (!a.positions && !a.float32_angles && a.amplitude == 1) {
        sincos_all(true, &a);
    } else {
        sincos_all(false, &a);
    }
    const int rest = (int)(a.count % LANES);
    if (rest != 0) {
        store_sincos(false, &a, reduce_all(false, &a, a.count - rest, rest), a.count - rest, rest);
    }
}

#endif
