/* The operations of portable.h, for little-endian 64-bit Arm. */
#ifndef PENC_KERNELS_SIMD_NEON_H
#define PENC_KERNELS_SIMD_NEON_H

#include <arm_neon.h>

enum { LANES = 4 };
#define EACH_LANE(f) f(0), f(1), f(2), f(3)

#include "kernels/simd/vectors.h"

#include "kernels/simd/shuffles.h"

/* Rounds 8 floats, given as their upper and lower 16 bits. The saturation keeps the NaN 0xffff from
   carrying into a zero. */
PENC_INLINE uint16x8_t round_words(uint16x8_t upper, uint16x8_t lower) {
    /* Taking 1 from `lower` under an even `upper` sends a tie down. */
    const uint16x8_t is_even = vbicq_u16(vdupq_n_u16(1), upper);
    return vqaddq_u16(upper, vshrq_n_u16(vqsubq_u16(lower, is_even), 15));
}

PENC_INLINE uint16x8_t narrow_two_to_bfloat(vf a, vf b) {
    /* The minimum does the same for the NaN 0x7fff. */
    const int16x8_t upper = vminq_s16(vuzp2q_s16((int16x8_t)a, (int16x8_t)b), vdupq_n_s16(0x7ffe));
    return round_words((uint16x8_t)upper, vuzp1q_u16((uint16x8_t)a, (uint16x8_t)b));
}

PENC_INLINE vf load_narrow(int dtype, const void *from) {
    const uint8x8_t bytes = vld1_u8(from);
    return dtype == POSENC_F16 ? vcvt_f32_f16(vreinterpret_f16_u8(bytes))
                               : vreinterpretq_f32_u32(vshll_n_u16(vreinterpret_u16_u8(bytes), 16));
}

PENC_INLINE void store_narrow(int dtype, void *to, vf a) {
    vst1_u8(to, dtype == POSENC_F16
                    ? vreinterpret_u8_f16(vcvt_f16_f32(a))
                    : vreinterpret_u8_u16(vget_low_u16(narrow_two_to_bfloat(a, a))));
}

PENC_INLINE void store_two_bfloats(void *a_to, vf a, void *b_to, vf b) {
    const uint8x16_t both = vreinterpretq_u8_u16(narrow_two_to_bfloat(a, b));
    vst1_u8(a_to, vget_low_u8(both));
    vst1_u8(b_to, vget_high_u8(both));
}

PENC_INLINE vu narrow_split(vf even, vf odd) {
    const uint16x8_t a = vreinterpretq_u16_f32(even);
    const uint16x8_t b = vreinterpretq_u16_f32(odd);
    return (vu)round_words(vtrn2q_u16(a, b), vtrn1q_u16(a, b));
}

#include "kernels/simd/transfers.h"

#include "kernels/simd/padded_tails.h"

PENC_INLINE vf vf_mul_add(vf a, vf b, vf c) {
    return vfmaq_f32(c, a, b);
}

PENC_INLINE void vf_store_totals(float *to, vf a, vf b, vf c, vf d) {
    vst1q_f32(to, vpaddq_f32(vpaddq_f32(a, b), vpaddq_f32(c, d)));
}

PENC_INLINE vf vf_sqrt(vf a) {
    return vsqrtq_f32(a);
}

PENC_INLINE vs vs_min(vs a, vs b) {
    return (vs)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

PENC_INLINE vs vs_max(vs a, vs b) {
    return (vs)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

PENC_INLINE vs vs_load_bytes(const char *from) {
    int32_t four;
    memcpy(&four, from, sizeof four);
    return (vs)vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(vdup_n_s32(four)))));
}

PENC_INLINE void vs_store_bytes(char *to, const vs *lanes) {
    const int16x8_t low = vuzp1q_s16((int16x8_t)lanes[0], (int16x8_t)lanes[1]);
    const int16x8_t high = vuzp1q_s16((int16x8_t)lanes[2], (int16x8_t)lanes[3]);
    vst1q_s8((int8_t *)to, vuzp1q_s8((int8x16_t)low, (int8x16_t)high));
}

/* A product with ±1 is exact, so this rounds as a plain sum does. */
PENC_INLINE vf vf_sub_add(vf a, vf b) {
    return vfmaq_f32(a, b, (vf){-1, 1, -1, 1});
}

PENC_INLINE vf vf_permute(vf a, vs lanes) {
    return (vf)vqtbl1q_u8((uint8x16_t)a, (uint8x16_t)((vu)lanes * 0x04040404 + 0x03020100));
}

PENC_INLINE vd vd_round_to_float(vd a) {
    return vcvt_f64_f32(vcvt_f32_f64(a));
}

PENC_INLINE vf vf_from_doubles(vd low, vd high) {
    return vcvt_high_f32_f64(vcvt_f32_f64(low), high);
}

#endif
