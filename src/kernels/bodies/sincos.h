/* Sines and cosines of double-precision angles, rounded once to float32. There is no fused
   multiply-add here or in any kernel but dots, so that CPUs without one give the same bits. */
#ifndef PENC_KERNELS_BODIES_SINCOS_H
#define PENC_KERNELS_BODIES_SINCOS_H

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
    /* Adding 1.5 × 2^52 rounds to a whole number. */
    const vd rounder = vd_set(0x1.8p52);
    const vd turns = angle * vd_set(0x1.45f306dc9c883p-1) + rounder;
    const vd whole = turns - rounder;
    /* π/2 in two parts. The first has 21 bits, so its product with up to 2^32 turns is exact. */
    const vd coarse = angle - whole * vd_set(0x1.921fbp+0);
    const vd rest = coarse - whole * vd_set(0x1.5110b4611a626p-22);
    /* Chebyshev fits on ±π/4, within 2e-11 of the sine and 2e-10 of the cosine. */
    const vd z = rest * rest;
    const vd sin_tail = cubic(z, -0x1.555555545c0f8p-3, 0x1.11110dea5e8c0p-7,
                              -0x1.a013a11619d19p-13, 0x1.6dbbee1f245d2p-19);
    const vd cos_tail = cubic(z, -0x1.fffffffaa6f9bp-2, 0x1.55554cae0fa7ep-5,
                              -0x1.6c0dff970d45fp-10, 0x1.9a6c494416b74p-16);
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
