/* Sines and cosines of double-precision angles, rounded once to float32. There is no fused
   multiply-add here or in any kernel but dots, so that CPUs without one give the same bits. */
#ifndef PENC_KERNELS_BODIES_SINCOS_H
#define PENC_KERNELS_BODIES_SINCOS_H

#include "base/sincos_fit.h"
#include "kernels/bodies/strips.h"

/* An angle as quarter turns and a rest of at most π/4. */
typedef struct {
    vd turns;    /* their count is in the low bits of the representation */
    vd cos, sin; /* of the rest */
} reduced_angle;

PENC_INLINE vd cubic(vd z, double c0, double c1, double c2, double c3) {
    const vd high = z * vd_set(c3) + vd_set(c2);
    return z * (z * high + vd_set(c1)) + vd_set(c0);
}

PENC_INLINE reduced_angle reduce(vd angle) {
    const vd rounder = vd_set(PENC_ROUNDER);
    const vd turns = angle * vd_set(PENC_QUARTER_TURNS_A_RADIAN) + rounder;
    const vd whole = turns - rounder;
    const vd coarse = angle - whole * vd_set(PENC_QUARTER_TURN_HIGH);
    const vd rest = coarse - whole * vd_set(PENC_QUARTER_TURN_LOW);
    const vd z = rest * rest;
    const vd sin_tail = cubic(z, PENC_SIN_FIT);
    const vd cos_tail = cubic(z, PENC_COS_FIT);
    return (reduced_angle){
        .turns = turns, .cos = vd_set(1.0) + z * cos_tail, .sin = rest + rest * z * sin_tail};
}

/* `plain` promises one position, exact angles and an amplitude of 1. */
PENC_INLINE reduced_angle reduce_at(bool plain, const penc_sincos_arguments *a,
                                    const double *frequencies, const double *positions, int first) {
    const vd position = !plain && positions ? vd_load(positions + first) : vd_set(a->position);
    const vd angle = position * vd_load(frequencies + first);
    reduced_angle result = reduce(!plain && a->float32_angles ? vd_round_to_float(angle) : angle);
    if (!plain) {
        result.cos = result.cos * vd_set(a->amplitude);
        result.sin = result.sin * vd_set(a->amplitude);
    }
    return result;
}

PENC_INLINE const double *padded(const double *values, int count, double padding[LANES]) {
    if (count == LANES) {
        return values;
    }
    memset(padding, 0, LANES * sizeof *padding);
    return memcpy(padding, values, (size_t)count * sizeof *padding);
}

PENC_INLINE void sincos_step(bool plain, const penc_sincos_arguments *a, int64_t i, int count) {
    double padding[2][LANES];
    const double *frequencies = padded(a->frequencies + i, count, padding[0]);
    const double *positions =
        !plain && a->positions ? padded(a->positions + i, count, padding[1]) : NULL;
    const reduced_angle low = reduce_at(plain, a, frequencies, positions, 0);
    const reduced_angle high = reduce_at(plain, a, frequencies, positions, DOUBLE_LANES);

    const vi turns = vi_low_words(low.turns, high.turns);
    const vf rest_cos = vf_from_doubles(low.cos, high.cos);
    const vf rest_sin = vf_from_doubles(low.sin, high.sin);
    const vf cos = vf_select_by_bit(turns, 0, -rest_sin, rest_cos);
    const vf sin = vf_select_by_bit(turns, 0, rest_cos, rest_sin);
    store(POSENC_F32, a->cos, i, vf_select_by_bit(turns, 1, -cos, cos), count);
    store(POSENC_F32, a->sin, i, vf_select_by_bit(turns, 1, -sin, sin), count);
}

static void sincos_kernel(const penc_sincos_arguments *arguments) {
    const penc_sincos_arguments a = *arguments;
    if (!a.positions && !a.float32_angles && a.amplitude == 1) {
        FOR_EACH_VECTOR(a.count, sincos_step, true, &a);
    } else {
        FOR_EACH_VECTOR(a.count, sincos_step, false, &a);
    }
}

#endif
