/* The operations of portable.h, for WebAssembly. Even ReRoPE's sums have its order. */
#ifndef PENC_KERNELS_SIMD_SIMD128_H
#define PENC_KERNELS_SIMD_SIMD128_H

#include <string.h>
#include <wasm_simd128.h>

#include "base/compiler.h"
#include "base/dtypes.h"

enum { LANES = 4 };

typedef v128_t vi;

#include "kernels/simd/vectors.h"

PENC_INLINE vs vs_min(vs a, vs b) {
    return wasm_i32x4_min(a, b);
}

PENC_INLINE vs vs_max(vs a, vs b) {
    return wasm_i32x4_max(a, b);
}

#include "kernels/simd/soft_halves.h"

/* In the lower half of each lane. */
PENC_INLINE vi narrow(int dtype, vf a) {
    return (vi)(dtype == POSENC_F16 ? narrow_to_half(a) : round_to_bfloat(a) >> 16);
}

PENC_INLINE vf vf_load(int dtype, const void *from) {
    if (dtype == POSENC_F32) {
        return (vf)wasm_v128_load(from);
    }
    const vi words = wasm_u32x4_load16x4(from);
    return dtype == POSENC_F16 ? widen_half(words) : (vf)((vu)words << 16);
}

PENC_INLINE void vf_store(int dtype, void *to, vf a) {
    if (dtype == POSENC_F32) {
        wasm_v128_store(to, (vi)a);
    } else {
        const vi words = narrow(dtype, a);
        wasm_v128_store64_lane(to, wasm_u16x8_narrow_i32x4(words, words), 0);
    }
}

PENC_INLINE void vf_store_two(int dtype, void *a_to, vf a, void *b_to, vf b) {
    vf_store(dtype, a_to, a);
    vf_store(dtype, b_to, b);
}

#include "kernels/simd/padded_tails.h"

PENC_INLINE void vf_load_split(const void *from, vf *even, vf *odd) {
    const vu twos = (vu)wasm_v128_load(from);
    *even = (vf)(twos << 16);
    *odd = (vf)(twos & 0xffff0000U);
}

PENC_INLINE void vf_store_split(void *to, vf even, vf odd) {
    wasm_v128_store(to, narrow(POSENC_BF16, even) | (vi)(round_to_bfloat(odd) & 0xffff0000U));
}

PENC_INLINE vs vs_load_bytes(const char *from) {
    return wasm_i32x4_extend_low_i16x8(wasm_i16x8_extend_low_i8x16(wasm_v128_load32_zero(from)));
}

PENC_INLINE void vs_store_bytes(char *to, const vs *lanes) {
    wasm_v128_store(to, wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(lanes[0], lanes[1]),
                                                wasm_i16x8_narrow_i32x4(lanes[2], lanes[3])));
}

PENC_INLINE vf vf_set(float value) {
    return (vf)wasm_f32x4_splat(value);
}

PENC_INLINE vf vf_sqrt(vf a) {
    return (vf)wasm_f32x4_sqrt((vi)a);
}

PENC_INLINE vf vf_mul_add(vf a, vf b, vf c) {
    return a * b + c;
}

PENC_INLINE void vf_zip(vf even, vf odd, vf *low, vf *high) {
    *low = (vf)wasm_i32x4_shuffle(even, odd, 0, 4, 1, 5);
    *high = (vf)wasm_i32x4_shuffle(even, odd, 2, 6, 3, 7);
}

PENC_INLINE void vf_unzip(vf low, vf high, vf *even, vf *odd) {
    *even = (vf)wasm_i32x4_shuffle(low, high, 0, 2, 4, 6);
    *odd = (vf)wasm_i32x4_shuffle(low, high, 1, 3, 5, 7);
}

PENC_INLINE vf add_neighbours(vf low, vf high) {
    vf even;
    vf odd;
    vf_unzip(low, high, &even, &odd);
    return even + odd;
}

PENC_INLINE void vf_store_totals(float *to, vf a, vf b, vf c, vf d) {
    vf_store(POSENC_F32, to, add_neighbours(add_neighbours(a, b), add_neighbours(c, d)));
}

PENC_INLINE vf vf_sub_add(vf a, vf b) {
    return a + (vf)((vi)b ^ wasm_i64x2_splat(0x80000000));
}

PENC_INLINE vf vf_quiet(vf a) {
    return (vf)((vi)a | wasm_f32x4_ne((vi)a, (vi)a));
}

PENC_INLINE vf vf_exchange(vf a, int distance) {
    return (vf)(distance == 1 ? wasm_i32x4_shuffle(a, a, 1, 0, 3, 2)
                              : wasm_i32x4_shuffle(a, a, 2, 3, 0, 1));
}

PENC_INLINE vf vf_previous(vf before, vf a) {
    return (vf)wasm_i32x4_shuffle(before, a, 3, 4, 5, 6);
}

PENC_INLINE vf vf_next(vf a, vf after) {
    return (vf)wasm_i32x4_shuffle(a, after, 1, 2, 3, 4);
}

PENC_INLINE vf vf_permute(vf a, vs lanes) {
    return (vf)wasm_i8x16_swizzle((vi)a, (vi)((vu)lanes * 0x04040404 + 0x03020100));
}

#include "kernels/simd/zipped_transpose.h"

PENC_INLINE vf vf_select_by_bit(vi words, int bit, vf if_set, vf if_clear) {
    return (vf)wasm_v128_bitselect((vi)if_set, (vi)if_clear, (vi)((vu)words << (31 - bit)) >> 31);
}

PENC_INLINE vd vd_set(double value) {
    return (vd)wasm_f64x2_splat(value);
}

PENC_INLINE vd vd_load(const double *from) {
    return (vd)wasm_v128_load(from);
}

PENC_INLINE vd vd_round_to_float(vd a) {
    return (vd)wasm_f64x2_promote_low_f32x4(wasm_f32x4_demote_f64x2_zero((vi)a));
}

PENC_INLINE vf vf_from_doubles(vd low, vd high) {
    return (vf)wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero((vi)low),
                                  wasm_f32x4_demote_f64x2_zero((vi)high), 0, 2);
}

PENC_INLINE vi vi_low_words(vd low, vd high) {
    return wasm_i32x4_shuffle(low, high, 0, 2, 4, 6);
}

#endif
