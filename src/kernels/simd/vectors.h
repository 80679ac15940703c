/* The vector types, on which C's operators work for every instruction set. A comparison gives all
   ones or zero. Each header of this folder includes this one once it has defined LANES. */
#ifndef PENC_KERNELS_SIMD_VECTORS_H
#define PENC_KERNELS_SIMD_VECTORS_H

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
