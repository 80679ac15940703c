/* The vector operations in the compiler's own vectors, which become whatever the baseline CPU has.
   This file also defines them for the other instruction sets, which must give the same bits, NaN
   payloads apart. */
#ifndef PENC_KERNELS_SIMD_PORTABLE_H
#define PENC_KERNELS_SIMD_PORTABLE_H

#include <math.h>
#include <string.h>

#include "base/compiler.h"
#include "base/dtypes.h"

enum { LANES = 4 };

typedef uint32_t vi PENC_VECTOR(16);
typedef uint16_t narrow_lanes PENC_VECTOR(2 * LANES);

#include "kernels/simd/vectors.h"

PENC_INLINE vs vs_min(vs a, vs b) {
    return vs_select(a < b, a, b);
}

PENC_INLINE vs vs_max(vs a, vs b) {
    return vs_select(a > b, a, b);
}

#include "kernels/simd/soft_halves.h"

/* Not inlined, since every kernel would otherwise be several times as long. */
static PENC_NOINLINE vf load_halves(const void *from) {
    narrow_lanes halves;
    memcpy(&halves, from, sizeof halves);
    return widen_half(PENC_CONVERT(halves, vs));
}

static PENC_NOINLINE void store_narrow(int dtype, void *to, vf a) {
    const narrow_lanes words = PENC_CONVERT(
        dtype == POSENC_F16 ? narrow_to_half(a) : round_to_bfloat(a) >> 16, narrow_lanes);
    memcpy(to, &words, sizeof words);
}

PENC_INLINE vf vf_load(int dtype, const void *from) {
    if (dtype == POSENC_F16) {
        return load_halves(from);
    }
    if (dtype == POSENC_BF16) {
        narrow_lanes words;
        memcpy(&words, from, sizeof words);
        return (vf)(PENC_CONVERT(words, vu) << 16);
    }
    vf loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

/* Stores round to nearest even. A NaN that is narrowed must be quiet, as arithmetic leaves it. */
PENC_INLINE void vf_store(int dtype, void *to, vf a) {
    if (dtype != POSENC_F32) {
        store_narrow(dtype, to, a);
    } else {
        memcpy(to, &a, sizeof a);
    }
}

#include "kernels/simd/padded_tails.h"

/* Two stores, which some instruction sets narrow together for less. */
PENC_INLINE void vf_store_two(int dtype, void *a_to, vf a, void *b_to, vf b) {
    vf_store(dtype, a_to, a);
    vf_store(dtype, b_to, b);
}

/* Whether the first of two 16-bit elements is the low half of their 32 bits. */
PENC_INLINE bool is_little_endian(void) {
    return *(const char *)&(uint16_t){1};
}

/* 2 × LANES bfloat16 values as their even and odd elements, which takes no shuffle. */
PENC_INLINE void vf_load_split(const void *from, vf *even, vf *odd) {
    const vu twos = (vu)vf_load(POSENC_F32, from);
    *(is_little_endian() ? even : odd) = (vf)(twos << 16);
    *(is_little_endian() ? odd : even) = (vf)(twos & 0xffff0000U);
}

/* The reverse. A NaN must stem from bfloat16 values, from arithmetic or from vf_quiet. */
PENC_INLINE void vf_store_split(void *to, vf even, vf odd) {
    const vu low = round_to_bfloat(is_little_endian() ? even : odd) >> 16;
    const vu high = round_to_bfloat(is_little_endian() ? odd : even) & 0xffff0000U;
    vf_store(POSENC_F32, to, (vf)(low | high));
}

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

PENC_INLINE vf vf_set(float value) {
    return (vf){value, value, value, value};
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

/* Readies values that saw no arithmetic for a narrowing store: a NaN becomes all ones. */
PENC_INLINE vf vf_quiet(vf a) {
    return (vf)((vs)a | (vs_magnitude(a) > INFINITY_BITS));
}

/* Lane i ^ `distance` of each lane i, for a power of two below LANES. */
PENC_INLINE vf vf_exchange(vf a, int distance) {
    return (vf){a[distance], a[1 ^ distance], a[2 ^ distance], a[3 ^ distance]};
}

/* The last lane of `before`, then all but the last of `a`. */
PENC_INLINE vf vf_previous(vf before, vf a) {
    return (vf){before[3], a[0], a[1], a[2]};
}

/* All but the first lane of `a`, then the first of `after`. */
PENC_INLINE vf vf_next(vf a, vf after) {
    return (vf){a[1], a[2], a[3], after[0]};
}

PENC_INLINE void vf_zip(vf even, vf odd, vf *low, vf *high) {
    *low = (vf){even[0], odd[0], even[1], odd[1]};
    *high = (vf){even[2], odd[2], even[3], odd[3]};
}

PENC_INLINE void vf_unzip(vf low, vf high, vf *even, vf *odd) {
    *even = (vf){low[0], low[2], high[0], high[2]};
    *odd = (vf){low[1], low[3], high[1], high[3]};
}

/* The lane of `a` that each of `lanes` names. A number outside the vector gives any value. */
PENC_INLINE vf vf_permute(vf a, vs lanes) {
    lanes &= LANES - 1;
    return (vf){a[lanes[0]], a[lanes[1]], a[lanes[2]], a[lanes[3]]};
}

#include "kernels/simd/zipped_transpose.h"

PENC_INLINE vf vf_select_by_bit(vi words, int bit, vf if_set, vf if_clear) {
    return (vf)vs_select((vs)(words << (31 - bit)) >> 31, (vs)if_set, (vs)if_clear);
}

PENC_INLINE vd vd_set(double value) {
    return (vd){value, value};
}

PENC_INLINE vd vd_load(const double *from) {
    return (vd){from[0], from[1]};
}

/* Volatile, because GCC 12 drops the round trip when it vectorises it. */
PENC_INLINE vd vd_round_to_float(vd a) {
    const volatile float rounded[] = {(float)a[0], (float)a[1]};
    return (vd){rounded[0], rounded[1]};
}

PENC_INLINE vf vf_from_doubles(vd low, vd high) {
    return (vf){(float)low[0], (float)low[1], (float)high[0], (float)high[1]};
}

/* The low 32 bits of each double's representation. */
PENC_INLINE vi vi_low_words(vd low, vd high) {
    vf even;
    vf odd;
    vf_unzip((vf)low, (vf)high, &even, &odd);
    return (vi)(is_little_endian() ? even : odd);
}

#endif
