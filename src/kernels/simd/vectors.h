/* The vector types, and the operations that C's own operators give for every instruction set. A
   comparison gives all ones or zero. Each instruction set's header includes this one once it has
   defined LANES, and adds the operations that portable.h describes. */
#ifndef PENC_KERNELS_SIMD_VECTORS_H
#define PENC_KERNELS_SIMD_VECTORS_H

#include <string.h>

#include "base/compiler.h"
#include "base/dtypes.h"

enum { DOUBLE_LANES = LANES / 2 };

typedef float vf PENC_VECTOR(4 * LANES);
typedef double vd PENC_VECTOR(4 * LANES);
typedef uint32_t vu PENC_VECTOR(4 * LANES);
typedef int32_t vs PENC_VECTOR(4 * LANES);

enum {
    MAGNITUDE_BITS = 0x7fffffff,
    INFINITY_BITS = 0x7f800000,
    QUIET_NAN_BITS = 0x7fc00000,
    BYTES_IN_STORE = 16
};

PENC_INLINE vs vs_set(int32_t value) {
    return (vs){0} + value;
}

/* Subtracting +0 keeps every value, where adding it would lose the sign of -0. */
PENC_INLINE vf vf_set(float value) {
    return value - (vf){0};
}

PENC_INLINE vd vd_set(double value) {
    return value - (vd){0};
}

PENC_INLINE vd vd_load(const double *from) {
    vd loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

PENC_INLINE vs vs_lane_numbers(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    vs lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

PENC_INLINE vs vs_select(vs mask, vs yes, vs no) {
    return (yes & mask) | (no & ~mask);
}

/* These order as the magnitudes do, with NaNs above infinity. */
PENC_INLINE vs vs_magnitude(vf a) {
    return (vs)a & MAGNITUDE_BITS;
}

/* Readies values that saw no arithmetic for a narrowing store: a NaN becomes all ones. */
PENC_INLINE vf vf_quiet(vf a) {
    return (vf)((vs)a | (a != a)); // NOLINT(misc-redundant-expression): true for a NaN alone
}

/* Whether the first of two 16-bit elements is the low half of their 32 bits. */
PENC_INLINE bool is_little_endian(void) {
    return *(const char *)&(uint16_t){1};
}

PENC_INLINE int32_t bits_of(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PENC_INLINE vs vs_min(vs a, vs b);

/* The bits of a finite magnitude that has so many bits of exponent and of mantissa, as a float's.
   No subnormal float takes part, since those are slow, or flushed. */
PENC_INLINE vs vs_widen_small_float(vs magnitude, int exponent_bits, int mantissa_bits) {
    const int bias = (1 << (exponent_bits - 1)) - 1;
    const float least_normal = 1.0F / (float)(1 << (bias - 1));
    const vf normal = (vf)((magnitude << (23 - mantissa_bits)) + ((127 - bias) << 23));
    /* Below the least normal number, the second is the smaller, and has lost the leading 1. */
    return vs_min((vs)normal, (vs)(normal + normal - least_normal));
}

#endif
