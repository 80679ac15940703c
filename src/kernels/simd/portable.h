/* The vector operations in plain C. This file also defines them for the other instruction sets,
   which must give the same bits, NaN payloads apart. */
#ifndef PENC_KERNELS_SIMD_PORTABLE_H
#define PENC_KERNELS_SIMD_PORTABLE_H

#include <string.h>

#include <posenc/common.h>

#include "base/compiler.h"

enum { LANES = 4, DOUBLE_LANES = LANES / 2 };

typedef struct {
    float lane[LANES];
} vf;
typedef struct {
    double lane[DOUBLE_LANES];
} vd;
typedef struct {
    uint32_t lane[LANES];
} vi;

/* The body of a function that gives each lane `i` of a `type` the same expression. */
#define RETURN_LANES(type, expression)                                                             \
    type result;                                                                                   \
    for (int i = 0; i < (int)(sizeof result.lane / sizeof result.lane[0]); i++) {                  \
        result.lane[i] = (expression);                                                             \
    }                                                                                              \
    return result

PENC_INLINE uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PENC_INLINE float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Without a branch, so that compilers turn the conversions below into the baseline's vectors. */
PENC_INLINE uint32_t choose(bool condition, uint32_t yes, uint32_t no) {
    return no ^ ((yes ^ no) & -(uint32_t)condition);
}

PENC_INLINE float widen_half(uint32_t half) {
    const uint32_t sign = (half & 0x8000U) << 16;
    const int32_t magnitude = (int32_t)(half & 0x7fffU);
    const uint32_t exponent_gap = choose(magnitude < 0x7c00, 127U - 15U, 255U - 31U);
    const uint32_t normal = ((uint32_t)magnitude << 13) + (exponent_gap << 23);
    return float_of(sign |
                    choose(magnitude < 0x0400, bits_of((float)magnitude * 0x1p-24F), normal));
}

PENC_INLINE uint32_t narrow_to_half(float value) {
    const uint32_t sign = bits_of(value) >> 16 & 0x8000U;
    const uint32_t magnitude = bits_of(value) & 0x7fffffffU;
    const uint32_t huge = choose(magnitude > 0x7f800000U, 0x7e00U, 0x7c00U);
    /* Floats next to 0.5 are as far apart as subnormal halves, so the sum does the rounding. */
    const uint32_t tiny = bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F);
    const uint32_t normal =
        (magnitude - ((127U - 15U) << 23) + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
    return sign | choose(magnitude >= bits_of(0x1p16F), huge,
                         choose(magnitude < bits_of(0x1p-14F), tiny, normal));
}

PENC_INLINE uint32_t narrow_to_bfloat(float value) {
    const uint32_t bits = bits_of(value);
    const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    return choose(is_nan, bits | 0x400000U, bits + 0x7fffU + (bits >> 16 & 1U)) >> 16;
}

static PENC_NOINLINE vf load_words(int dtype, const void *from) {
    uint16_t words[LANES];
    memcpy(words, from, sizeof words);
    if (dtype == POSENC_F16) {
        RETURN_LANES(vf, widen_half(words[i]));
    }
    RETURN_LANES(vf, float_of((uint32_t)words[i] << 16));
}

static PENC_NOINLINE void store_words(int dtype, void *to, vf a) {
    uint16_t words[LANES];
    if (dtype == POSENC_F16) {
        for (int i = 0; i < LANES; i++) {
            words[i] = (uint16_t)narrow_to_half(a.lane[i]);
        }
    } else {
        for (int i = 0; i < LANES; i++) {
            words[i] = (uint16_t)narrow_to_bfloat(a.lane[i]);
        }
    }
    memcpy(to, words, sizeof words);
}

PENC_INLINE vf vf_load(int dtype, const void *from) {
    if (dtype != POSENC_F32) {
        return load_words(dtype, from);
    }
    vf loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

/* Stores round to nearest even. A NaN that is narrowed must be quiet, as arithmetic leaves it. */
PENC_INLINE void vf_store(int dtype, void *to, vf a) {
    if (dtype != POSENC_F32) {
        store_words(dtype, to, a);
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

/* Where the first of two 16-bit elements lies in their 32 bits, by the machine's byte order. */
PENC_INLINE int even_shift(void) {
    return *(const char *)&(uint16_t){1} ? 0 : 16;
}

/* 2 × LANES bfloat16 values as their even and odd elements, which takes no shuffle. */
PENC_INLINE void vf_load_split(const void *from, vf *even, vf *odd) {
    uint32_t twos[LANES];
    memcpy(twos, from, sizeof twos);
    for (int i = 0; i < LANES; i++) {
        even->lane[i] = float_of(twos[i] >> even_shift() << 16);
        odd->lane[i] = float_of(twos[i] >> (16 - even_shift()) << 16);
    }
}

/* The reverse. A NaN must stem from bfloat16 values, from arithmetic or from vf_quiet. */
PENC_INLINE void vf_store_split(void *to, vf even, vf odd) {
    uint32_t words[LANES];
    for (int i = 0; i < LANES; i++) {
        words[i] = narrow_to_bfloat(even.lane[i]) << even_shift() | narrow_to_bfloat(odd.lane[i])
                                                                        << (16 - even_shift());
    }
    memcpy(to, words, sizeof words);
}

/* Whether a row's part vector goes in the main loop, which pays where masks make it cheap. It does
   here too, so that a CPU without masks tests that way. */
enum { TAILS_IN_LOOP = 1 };

PENC_INLINE vf vf_set(float value) {
    RETURN_LANES(vf, value);
}

PENC_INLINE float vf_first(vf a) {
    return a.lane[0];
}

PENC_INLINE vf vf_add(vf a, vf b) {
    RETURN_LANES(vf, a.lane[i] + b.lane[i]);
}

PENC_INLINE vf vf_sub(vf a, vf b) {
    RETURN_LANES(vf, a.lane[i] - b.lane[i]);
}

PENC_INLINE vf vf_mul(vf a, vf b) {
    RETURN_LANES(vf, a.lane[i] * b.lane[i]);
}

/* For dot products alone, since other instruction sets fuse it. */
PENC_INLINE vf vf_mul_add(vf a, vf b, vf c) {
    return vf_add(vf_mul(a, b), c);
}

/* Stores the sum of each vector's lanes. Each instruction set has its own order, the same for all
   four. */
PENC_INLINE void vf_store_totals(float *to, vf a, vf b, vf c, vf d) {
    const vf all[] = {a, b, c, d};
    for (int i = 0; i < 4; i++) {
        to[i] = (all[i].lane[0] + all[i].lane[1]) + (all[i].lane[2] + all[i].lane[3]);
    }
}

PENC_INLINE vf vf_negate(vf a) {
    RETURN_LANES(vf, -a.lane[i]);
}

/* Subtracts in even lanes and adds in odd ones. */
PENC_INLINE vf vf_sub_add(vf a, vf b) {
    RETURN_LANES(vf, a.lane[i] + b.lane[i] * (i % 2 ? 1.0F : -1.0F));
}

/* Readies values that saw no arithmetic for a narrowing store. */
PENC_INLINE vf vf_quiet(vf a) {
    return a;
}

PENC_INLINE vf vf_swap_pairs(vf a) {
    RETURN_LANES(vf, a.lane[i ^ 1]);
}

/* The last lane of `before`, then all but the last of `a`. */
PENC_INLINE vf vf_previous(vf before, vf a) {
    RETURN_LANES(vf, i == 0 ? before.lane[LANES - 1] : a.lane[(i + LANES - 1) % LANES]);
}

/* All but the first lane of `a`, then the first of `after`. */
PENC_INLINE vf vf_next(vf a, vf after) {
    RETURN_LANES(vf, i == LANES - 1 ? after.lane[0] : a.lane[(i + 1) % LANES]);
}

PENC_INLINE void vf_zip(vf even, vf odd, vf *low, vf *high) {
    *low = (vf){{even.lane[0], odd.lane[0], even.lane[1], odd.lane[1]}};
    *high = (vf){{even.lane[2], odd.lane[2], even.lane[3], odd.lane[3]}};
}

PENC_INLINE void vf_unzip(vf low, vf high, vf *even, vf *odd) {
    *even = (vf){{low.lane[0], low.lane[2], high.lane[0], high.lane[2]}};
    *odd = (vf){{low.lane[1], low.lane[3], high.lane[1], high.lane[3]}};
}

PENC_INLINE vf vf_select_by_bit(vi words, int bit, vf if_set, vf if_clear) {
    RETURN_LANES(vf, words.lane[i] >> bit & 1U ? if_set.lane[i] : if_clear.lane[i]);
}

PENC_INLINE vd vd_set(double value) {
    RETURN_LANES(vd, value);
}

PENC_INLINE vd vd_load(const double *from) {
    RETURN_LANES(vd, from[i]);
}

PENC_INLINE vd vd_add(vd a, vd b) {
    RETURN_LANES(vd, a.lane[i] + b.lane[i]);
}

PENC_INLINE vd vd_sub(vd a, vd b) {
    RETURN_LANES(vd, a.lane[i] - b.lane[i]);
}

PENC_INLINE vd vd_mul(vd a, vd b) {
    RETURN_LANES(vd, a.lane[i] * b.lane[i]);
}

/* Volatile, because GCC 12 drops the round trip when it vectorises it. */
PENC_INLINE double round_to_float(double value) {
    const volatile float rounded = (float)value;
    return rounded;
}

PENC_INLINE vd vd_round_to_float(vd a) {
    RETURN_LANES(vd, round_to_float(a.lane[i]));
}

PENC_INLINE vf vf_from_doubles(vd low, vd high) {
    RETURN_LANES(vf, (float)(i < DOUBLE_LANES ? low : high).lane[i % DOUBLE_LANES]);
}

PENC_INLINE uint32_t low_word_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint32_t)bits;
}

/* The low 32 bits of each double's representation. */
PENC_INLINE vi vi_low_words(vd low, vd high) {
    RETURN_LANES(vi, low_word_of((i < DOUBLE_LANES ? low : high).lane[i % DOUBLE_LANES]));
}

#endif
