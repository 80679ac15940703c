/* The vector operations in the compiler's own vectors, which become whatever the baseline CPU has.
   This file also describes them for the other instruction sets, which must give the same bits, NaN
   payloads apart. */
#ifndef PENC_KERNELS_SIMD_PORTABLE_H
#define PENC_KERNELS_SIMD_PORTABLE_H

#include <math.h>

enum { LANES = 4 };
#define EACH_LANE(f) f(0), f(1), f(2), f(3)

#include "kernels/simd/vectors.h"

#include "kernels/simd/shuffles.h"

PENC_INLINE vs vs_min(vs a, vs b) {
    return vs_select(a < b, a, b);
}

PENC_INLINE vs vs_max(vs a, vs b) {
    return vs_select(a > b, a, b);
}

/* Inlining the conversions would make every kernel several times as long. */
#define SOFT_CONVERSION static PENC_NOINLINE
#include "kernels/simd/soft_halves.h"

#include "kernels/simd/transfers.h"

#include "kernels/simd/padded_tails.h"

/* LANES signed bytes. */
PENC_INLINE vs vs_load_bytes(const char *from) {
    const int8_t *bytes = (const int8_t *)from;
    return (vs){bytes[0], bytes[1], bytes[2], bytes[3]};
}

/* BYTES_IN_STORE lanes, each from -128 to 127. */
PENC_INLINE void vs_store_bytes(char *to, const vs *lanes) {
    for (int i = 0; i < BYTES_IN_STORE; i++) {
        to[i] = (char)lanes[i / LANES][i % LANES];
    }
}

PENC_INLINE vf vf_sqrt(vf a) {
    return (vf){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])};
}

/* Some instruction sets fuse this. So it is for exact products, and for ReRoPE's dot products. */
PENC_INLINE vf vf_mul_add(vf a, vf b, vf c) {
    return a * b + c;
}

/* Stores the sum of each vector's lanes. Each instruction set has its own order, the same for all
   four. */
PENC_INLINE void vf_store_totals(float *to, vf a, vf b, vf c, vf d) {
    const vf all[] = {a, b, c, d};
    for (int i = 0; i < 4; i++) {
        to[i] = (all[i][0] + all[i][1]) + (all[i][2] + all[i][3]);
    }
}

/* Subtracts in even lanes and adds in odd ones. */
PENC_INLINE vf vf_sub_add(vf a, vf b) {
    return a + (vf)((vu)b ^ (vu){1U << 31, 0, 1U << 31, 0});
}

/* The lane of `a` that each of `lanes` names. A number outside the vector gives any value. */
PENC_INLINE vf vf_permute(vf a, vs lanes) {
    lanes &= LANES - 1;
    return (vf){a[lanes[0]], a[lanes[1]], a[lanes[2]], a[lanes[3]]};
}

/* Volatile, because GCC 12 drops the round trip when it vectorises it. */
PENC_INLINE vd vd_round_to_float(vd a) {
    const volatile float rounded[] = {(float)a[0], (float)a[1]};
    return (vd){rounded[0], rounded[1]};
}

PENC_INLINE vf vf_from_doubles(vd low, vd high) {
    return (vf){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
}

#endif
