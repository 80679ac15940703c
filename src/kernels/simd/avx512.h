/* The operations of portable.h, for AVX-512 F, BW, DQ and VL. The BF16 extension goes unused,
   because its conversion flushes subnormals. */
#ifndef PENC_KERNELS_SIMD_AVX512_H
#define PENC_KERNELS_SIMD_AVX512_H

#include <immintrin.h>

enum { LANES = 16 };
#define EACH_LANE(f)                                                                               \
    f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
        f(15)

typedef __m512i vi;

#include "kernels/simd/vectors.h"

#include "kernels/simd/shuffles.h"

PENC_INLINE __mmask16 first_lanes(int count) {
    return (__mmask16)((1U << count) - 1);
}

PENC_INLINE vf widen(int dtype, __m256i words) {
    if (dtype == POSENC_F16) {
        return _mm512_cvtph_ps(words);
    }
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_cvtepu16_epi32(words), 16));
}

/* Rounds 32 floats, given as their upper and lower 16 bits. The saturation keeps the NaN 0xffff
   from carrying into a zero. */
PENC_INLINE vi round_words(vi upper, vi lower) {
    const vi one = _mm512_set1_epi16(1);
    /* lower | (upper & 1), which lifts a tie under an odd `upper` above the middle. */
    const vi nudged = _mm512_ternarylogic_epi32(lower, upper, one, 0xf8);
    return _mm512_mask_adds_epu16(
        upper, _mm512_cmpgt_epu16_mask(nudged, _mm512_set1_epi16(INT16_MIN)), upper, one);
}

PENC_INLINE vi narrow_two_to_bfloat(vf a, vf b) {
    const vi split =
        _mm512_broadcast_i32x4(_mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
    const vi a_split = _mm512_shuffle_epi8(_mm512_castps_si512(a), split);
    const vi b_split = _mm512_shuffle_epi8(_mm512_castps_si512(b), split);
    const vi lower =
        _mm512_permutex2var_epi64(a_split, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), b_split);
    const vi upper =
        _mm512_permutex2var_epi64(a_split, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), b_split);
    /* The minimum does the same for the NaN 0x7fff. */
    return round_words(_mm512_min_epi16(upper, _mm512_set1_epi16(0x7ffe)), lower);
}

PENC_INLINE __m256i narrow(int dtype, vf a) {
    return dtype == POSENC_F16 ? _mm512_maskz_cvtps_ph(0xffff, a, _MM_FROUND_TO_NEAREST_INT)
                               : _mm512_castsi512_si256(narrow_two_to_bfloat(a, a));
}

PENC_INLINE vf vf_load_first(int dtype, const void *from, int count) {
    return dtype == POSENC_F32 ? (vf)_mm512_maskz_loadu_ps(first_lanes(count), from)
                               : widen(dtype, _mm256_maskz_loadu_epi16(first_lanes(count), from));
}

PENC_INLINE void vf_store_first(int dtype, void *to, vf a, int count) {
    if (dtype == POSENC_F32) {
        _mm512_mask_storeu_ps(to, first_lanes(count), a);
    } else {
        _mm256_mask_storeu_epi16(to, first_lanes(count), narrow(dtype, a));
    }
}

PENC_INLINE vf load_narrow(int dtype, const void *from) {
    return widen(dtype, _mm256_loadu_si256(from));
}

PENC_INLINE void store_narrow(int dtype, void *to, vf a) {
    _mm256_storeu_si256(to, narrow(dtype, a));
}

PENC_INLINE void store_two_bfloats(void *a_to, vf a, void *b_to, vf b) {
    const vi both = narrow_two_to_bfloat(a, b);
    _mm256_storeu_si256(a_to, _mm512_castsi512_si256(both));
    _mm256_storeu_si256(b_to, _mm512_extracti64x4_epi64(both, 1));
}

PENC_INLINE vu narrow_split(vf even, vf odd) {
    const vi swap_words =
        _mm512_broadcast_i32x4(_mm_setr_epi8(2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13));
    const __mmask64 even_words = 0x3333333333333333U;
    const vi a = _mm512_castps_si512(even);
    const vi b = _mm512_castps_si512(odd);
    return (vu)round_words(_mm512_mask_shuffle_epi8(b, even_words, a, swap_words),
                           _mm512_mask_shuffle_epi8(a, ~even_words, b, swap_words));
}

#include "kernels/simd/transfers.h"

PENC_INLINE void vf_stream(void *to, vf a) {
    _mm512_stream_ps(to, a);
}

PENC_INLINE vf vf_mul_add(vf a, vf b, vf c) {
    return _mm512_fmadd_ps(a, b, c);
}

PENC_INLINE void vf_store_totals(float *to, vf a, vf b, vf c, vf d) {
    const vf ab = _mm512_unpacklo_ps(a, b) + _mm512_unpackhi_ps(a, b);
    const vf cd = _mm512_unpacklo_ps(c, d) + _mm512_unpackhi_ps(c, d);
    const vf all = _mm512_shuffle_ps(ab, cd, _MM_SHUFFLE(1, 0, 1, 0)) +
                   _mm512_shuffle_ps(ab, cd, _MM_SHUFFLE(3, 2, 3, 2));
    const __m256 half = _mm256_add_ps(_mm512_castps512_ps256(all), _mm512_extractf32x8_ps(all, 1));
    _mm_storeu_ps(to, _mm_add_ps(_mm256_castps256_ps128(half), _mm256_extractf128_ps(half, 1)));
}

PENC_INLINE vf vf_sqrt(vf a) {
    return _mm512_sqrt_ps(a);
}

PENC_INLINE vs vs_min(vs a, vs b) {
    return (vs)_mm512_min_epi32((vi)a, (vi)b);
}

PENC_INLINE vs vs_max(vs a, vs b) {
    return (vs)_mm512_max_epi32((vi)a, (vi)b);
}

PENC_INLINE vs vs_load_bytes(const char *from) {
    return (vs)_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)from));
}

PENC_INLINE void vs_store_bytes(char *to, const vs *lanes) {
    _mm_storeu_si128((__m128i *)to, _mm512_cvtepi32_epi8((vi)lanes[0]));
}

/* The product with 1 is exact, so this rounds as a plain sum does. */
PENC_INLINE vf vf_sub_add(vf a, vf b) {
    return _mm512_fmaddsub_ps(a, vf_set(1.0F), b);
}

PENC_INLINE vf vf_permute(vf a, vs lanes) {
    return _mm512_permutexvar_ps((vi)lanes, a);
}

PENC_INLINE vd vd_round_to_float(vd a) {
    return _mm512_cvtps_pd(_mm512_cvtpd_ps(a));
}

PENC_INLINE vf vf_from_doubles(vd low, vd high) {
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high),
                              1);
}

#endif
