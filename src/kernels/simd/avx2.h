/* The operations of portable.h, for AVX2 with F16C and FMA. */
#ifndef PENC_KERNELS_SIMD_AVX2_H
#define PENC_KERNELS_SIMD_AVX2_H

#include <immintrin.h>

enum { LANES = 8 };

typedef __m256i vi;

#include "kernels/simd/vectors.h"

PENC_INLINE vf widen(int dtype, __m128i words) {
    if (dtype == POSENC_F16) {
        return _mm256_cvtph_ps(words);
    }
    /* A broadcast from memory is only a load, which leaves one in-lane shuffle. */
    const vi to_upper = _mm256_setr_epi16(-1, 0x0100, -1, 0x0302, -1, 0x0504, -1, 0x0706, -1,
                                          0x0908, -1, 0x0b0a, -1, 0x0d0c, -1, 0x0f0e);
    return _mm256_castsi256_ps(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(words), to_upper));
}

/* Rounds 16 floats, given as their upper and lower 16 bits. The saturation keeps the NaN 0xffff
   from carrying into a zero. */
PENC_INLINE vi round_words(vi upper, vi lower) {
    /* Taking 1 from `lower` under an even `upper` sends a tie down. */
    const vi is_even = _mm256_andnot_si256(upper, _mm256_set1_epi16(1));
    return _mm256_adds_epu16(upper, _mm256_srli_epi16(_mm256_subs_epu16(lower, is_even), 15));
}

PENC_INLINE vi narrow_two_to_bfloat(vf a, vf b) {
    const vi split = _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15));
    const vi a_split = _mm256_shuffle_epi8(_mm256_castps_si256(a), split);
    const vi b_split = _mm256_shuffle_epi8(_mm256_castps_si256(b), split);
    /* The minimum does the same for the NaN 0x7fff. */
    const vi upper =
        _mm256_min_epi16(_mm256_unpackhi_epi64(a_split, b_split), _mm256_set1_epi16(0x7ffe));
    const vi words = round_words(upper, _mm256_unpacklo_epi64(a_split, b_split));
    /* The shuffles stayed within each half, which left the 64-bit quarters out of order. */
    return _mm256_permute4x64_epi64(words, _MM_SHUFFLE(3, 1, 2, 0));
}

PENC_INLINE __m128i narrow(int dtype, vf a) {
    if (dtype == POSENC_BF16) {
        return _mm256_castsi256_si128(narrow_two_to_bfloat(a, a));
    }
    /* Converting straight to memory has half the throughput on AMD. */
    __m128i halves = _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT);
    PENC_KEEP_IN_REGISTER(halves);
    return halves;
}

/* Tails go piece by piece, since masked moves are slow on AMD and have no 16-bit form. `bytes` is
   even and at most 16. */
PENC_INLINE __m128i load_bytes(const char *from, int bytes) {
    if (bytes == 16) {
        return _mm_loadu_si128((const __m128i *)from);
    }
    uint16_t two = 0;
    if (bytes & 2) {
        memcpy(&two, from + (bytes & 12), sizeof two);
    }
    int64_t rest = two;
    if (bytes & 4) {
        uint32_t four;
        memcpy(&four, from + (bytes & 8), sizeof four);
        rest = rest << 32 | four;
    }
    return bytes & 8 ? _mm_insert_epi64(_mm_loadl_epi64((const __m128i *)from), rest, 1)
                     : _mm_cvtsi64_si128(rest);
}

PENC_INLINE void store_bytes(char *to, __m128i a, int bytes) {
    if (bytes == 16) {
        _mm_storeu_si128((__m128i *)to, a);
        return;
    }
    if (bytes & 8) {
        _mm_storel_epi64((__m128i *)to, a);
        a = _mm_srli_si128(a, 8);
    }
    uint64_t rest = (uint64_t)_mm_cvtsi128_si64(a);
    if (bytes & 4) {
        memcpy(to + (bytes & 8), &rest, 4);
        rest >>= 32;
    }
    if (bytes & 2) {
        memcpy(to + (bytes & 12), &rest, 2);
    }
}

static PENC_NOINLINE vf vf_load_first(int dtype, const void *from, int count) {
    if (dtype != POSENC_F32) {
        return widen(dtype, load_bytes(from, 2 * count));
    }
    if (count <= 4) {
        return _mm256_castsi256_ps(_mm256_zextsi128_si256(load_bytes(from, 4 * count)));
    }
    const __m128i high = load_bytes((const char *)from + 16, 4 * count - 16);
    return _mm256_castsi256_ps(_mm256_set_m128i(high, load_bytes(from, 16)));
}

static PENC_NOINLINE void vf_store_first(int dtype, void *to, vf a, int count) {
    const vi bits = _mm256_castps_si256(a);
    if (dtype != POSENC_F32) {
        store_bytes(to, narrow(dtype, a), 2 * count);
    } else if (count <= 4) {
        store_bytes(to, _mm256_castsi256_si128(bits), 4 * count);
    } else {
        store_bytes(to, _mm256_castsi256_si128(bits), 16);
        store_bytes((char *)to + 16, _mm256_extracti128_si256(bits, 1), 4 * count - 16);
    }
}

PENC_INLINE vf load_narrow(int dtype, const void *from) {
    return widen(dtype, _mm_loadu_si128(from));
}

PENC_INLINE void store_narrow(int dtype, void *to, vf a) {
    _mm_storeu_si128(to, narrow(dtype, a));
}

PENC_INLINE void store_two_bfloats(void *a_to, vf a, void *b_to, vf b) {
    _mm256_storeu2_m128i(b_to, a_to, narrow_two_to_bfloat(a, b));
}

PENC_INLINE vu narrow_split(vf even, vf odd) {
    const vi a = _mm256_castps_si256(even);
    const vi b = _mm256_castps_si256(odd);
    return (vu)round_words(_mm256_blend_epi16(_mm256_srli_epi32(a, 16), b, 0xaa),
                           _mm256_blend_epi16(a, _mm256_slli_epi32(b, 16), 0xaa));
}

#include "kernels/simd/transfers.h"

PENC_INLINE void vf_stream(void *to, vf a) {
    _mm256_stream_ps(to, a);
}

PENC_INLINE vf vf_mul_add(vf a, vf b, vf c) {
    return _mm256_fmadd_ps(a, b, c);
}

PENC_INLINE void vf_store_totals(float *to, vf a, vf b, vf c, vf d) {
    const vf ab = _mm256_unpacklo_ps(a, b) + _mm256_unpackhi_ps(a, b);
    const vf cd = _mm256_unpacklo_ps(c, d) + _mm256_unpackhi_ps(c, d);
    const vf all = _mm256_shuffle_ps(ab, cd, _MM_SHUFFLE(1, 0, 1, 0)) +
                   _mm256_shuffle_ps(ab, cd, _MM_SHUFFLE(3, 2, 3, 2));
    _mm_storeu_ps(to, _mm_add_ps(_mm256_castps256_ps128(all), _mm256_extractf128_ps(all, 1)));
}

PENC_INLINE vf vf_exchange(vf a, int distance) {
    if (distance < 4) {
        return distance == 1 ? _mm256_shuffle_ps(a, a, _MM_SHUFFLE(2, 3, 0, 1))
                             : _mm256_shuffle_ps(a, a, _MM_SHUFFLE(1, 0, 3, 2));
    }
    return _mm256_permute2f128_ps(a, a, 1);
}

PENC_INLINE vf vf_sqrt(vf a) {
    return _mm256_sqrt_ps(a);
}

PENC_INLINE vs vs_min(vs a, vs b) {
    return (vs)_mm256_min_epi32((vi)a, (vi)b);
}

PENC_INLINE vs vs_max(vs a, vs b) {
    return (vs)_mm256_max_epi32((vi)a, (vi)b);
}

PENC_INLINE vs vs_load_bytes(const char *from) {
    return (vs)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)from));
}

PENC_INLINE void vs_store_bytes(char *to, const vs *lanes) {
    const vi words = _mm256_packs_epi32((vi)lanes[0], (vi)lanes[1]);
    const __m128i bytes =
        _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    _mm_storeu_si128((__m128i *)to, _mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0)));
}

PENC_INLINE vf vf_sub_add(vf a, vf b) {
    return _mm256_addsub_ps(a, b);
}

/* Shuffles that cross the halves of a vector are costly, so these replace those of shuffles.h. */
PENC_INLINE vf vf_previous(vf before, vf a) {
    const vi middle = _mm256_castps_si256(_mm256_permute2f128_ps(before, a, 0x21));
    return _mm256_castsi256_ps(_mm256_alignr_epi8(_mm256_castps_si256(a), middle, 12));
}

PENC_INLINE vf vf_next(vf a, vf after) {
    const vi middle = _mm256_castps_si256(_mm256_permute2f128_ps(a, after, 0x21));
    return _mm256_castsi256_ps(_mm256_alignr_epi8(middle, _mm256_castps_si256(a), 4));
}

PENC_INLINE void vf_zip(vf even, vf odd, vf *low, vf *high) {
    const vf first = _mm256_unpacklo_ps(even, odd);
    const vf second = _mm256_unpackhi_ps(even, odd);
    *low = _mm256_permute2f128_ps(first, second, 0x20);
    *high = _mm256_permute2f128_ps(first, second, 0x31);
}

PENC_INLINE void vf_unzip(vf low, vf high, vf *even, vf *odd) {
    const vf first = _mm256_permute2f128_ps(low, high, 0x20);
    const vf second = _mm256_permute2f128_ps(low, high, 0x31);
    *even = _mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0));
    *odd = _mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1));
}

PENC_INLINE vf vf_permute(vf a, vs lanes) {
    PENC_KEEP_IN_REGISTER(a); /* permuting straight from memory is slower on AMD */
    return _mm256_permutevar8x32_ps(a, (vi)lanes);
}

/* Only the last round crosses the halves, which takes half the shuffles of vf_zip. */
PENC_INLINE void vf_transpose(vf *square) {
    vf halves[LANES];
    PENC_UNROLL
    for (int i = 0; i < LANES; i += 4) {
        const vf low_even = _mm256_unpacklo_ps(square[i], square[i + 2]);
        const vf high_even = _mm256_unpackhi_ps(square[i], square[i + 2]);
        const vf low_odd = _mm256_unpacklo_ps(square[i + 1], square[i + 3]);
        const vf high_odd = _mm256_unpackhi_ps(square[i + 1], square[i + 3]);
        halves[i] = _mm256_unpacklo_ps(low_even, low_odd);
        halves[i + 1] = _mm256_unpackhi_ps(low_even, low_odd);
        halves[i + 2] = _mm256_unpacklo_ps(high_even, high_odd);
        halves[i + 3] = _mm256_unpackhi_ps(high_even, high_odd);
    }
    PENC_UNROLL
    for (int i = 0; i < 4; i++) {
        square[i] = _mm256_permute2f128_ps(halves[i], halves[i + 4], 0x20);
        square[i + 4] = _mm256_permute2f128_ps(halves[i], halves[i + 4], 0x31);
    }
}

PENC_INLINE vd vd_round_to_float(vd a) {
    return _mm256_cvtps_pd(_mm256_cvtpd_ps(a));
}

PENC_INLINE vf vf_from_doubles(vd low, vd high) {
    return _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low));
}

#endif
