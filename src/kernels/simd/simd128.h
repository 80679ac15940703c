/* The operations of portable.h, for WebAssembly. Even ReRoPE's sums have its order. */
#ifndef PENC_KERNELS_SIMD_SIMD128_H
#define PENC_KERNELS_SIMD_SIMD128_H

#include <wasm_simd128.h>

enum { LANES = 4 };
#define EACH_LANE(f) f(0), f(1), f(2), f(3)

typedef v128_t vi;

#include "kernels/simd/vectors.h"

#include "kernels/simd/shuffles.h"

PENC_INLINE vs vs_min(vs a, vs b) {
    return wasm_i32x4_min(a, b);
}

PENC_INLINE vs vs_max(vs a, vs b) {
    return wasm_i32x4_max(a, b);
}

#define SOFT_CONVERSION PENC_INLINE
#include "kernels/simd/soft_halves.h"

#include "kernels/simd/transfers.h"

#include "kernels/simd/padded_tails.h"

PENC_INLINE vs vs_load_bytes(const char *from) {
    return wasm_i32x4_extend_low_i16x8(wasm_i16x8_extend_low_i8x16(wasm_v128_load32_zero(from)));
}

PENC_INLINE void vs_store_bytes(char *to, const vs *lanes) {
    wasm_v128_store(to, wasm_i8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(lanes[0], lanes[1]),
                                                wasm_i16x8_narrow_i32x4(lanes[2], lanes[3])));
}

PENC_INLINE vf vf_sqrt(vf a) {
    return (vf)wasm_f32x4_sqrt((vi)a);
}

PENC_INLINE vf vf_mul_add(vf a, vf b, vf c) {
    return a * b + c;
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

PENC_INLINE vf vf_permute(vf a, vs lanes) {
    return (vf)wasm_i8x16_swizzle((vi)a, (vi)((vu)lanes * 0x04040404 + 0x03020100));
}

PENC_INLINE vd vd_round_to_float(vd a) {
    return (vd)wasm_f64x2_promote_low_f32x4(wasm_f32x4_demote_f64x2_zero((vi)a));
}

PENC_INLINE vf vf_from_doubles(vd low, vd high) {
    return (vf)wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero((vi)low),
                                  wasm_f32x4_demote_f64x2_zero((vi)high), 0, 2);
}

#endif
