/* The 16-bit floats in integer arithmetic, for instruction sets that cannot convert them.
   The including header defines SOFT_CONVERSION, which says whether the long ones are inlined. */
#ifndef PENC_KERNELS_SIMD_SOFT_HALVES_H
#define PENC_KERNELS_SIMD_SOFT_HALVES_H

/* No function may take or return these. On i386 they would pass through the MMX registers, which
   leaves the x87 unit unusable. */
typedef uint16_t narrow_lanes PENC_VECTOR(2 * LANES) PENC_ANYWHERE;

SOFT_CONVERSION vf load_halves(const void *from) {
    const vs half = PENC_CONVERT(*(const narrow_lanes *)from, vs);
    const vs magnitude = half & 0x7fff;
    const vs special = (magnitude > 0x7bff) & INFINITY_BITS;
    return (vf)(vs_widen_small_float(magnitude, 5, 10) | special |
                (vs)((vu)(half ^ magnitude) << 16));
}

PENC_INLINE vu narrow_to_half(vf a) {
    const vs magnitude = vs_magnitude(a);
    const vs capped = vs_min(magnitude, vs_set(bits_of(0x1p16F)));
    /* Floats next to 0.5 are as far apart as subnormal halves, so the sum does the rounding. */
    const vs tiny = (vs)((vf)capped + 0.5F) - bits_of(0.5F);
    const vs normal = (capped + (0xfff - ((127 - 15) << 23)) + (capped >> 13 & 1)) >> 13;
    const vs half = vs_select(capped < bits_of(0x1p-14F), tiny, normal);
    return (vu)(half | ((magnitude > INFINITY_BITS) & 0x200)) | (vu)((vs)a ^ magnitude) >> 16;
}

/* In the upper half of each lane. A NaN gets no bias, which could carry it into a zero. */
PENC_INLINE vu round_to_bfloat(vf a) {
    const vu bits = (vu)a;
    return bits + ((0x7fff + (bits >> 16 & 1)) & ~(vu)(vs_magnitude(a) > INFINITY_BITS));
}

PENC_INLINE vf load_narrow(int dtype, const void *from) {
    return dtype == POSENC_F16 ? load_halves(from)
                               : (vf)(PENC_CONVERT(*(const narrow_lanes *)from, vu) << 16);
}

SOFT_CONVERSION void store_narrow(int dtype, void *to, vf a) {
    *(narrow_lanes *)to = PENC_CONVERT(
        dtype == POSENC_F16 ? narrow_to_half(a) : round_to_bfloat(a) >> 16, narrow_lanes);
}

/* Other instruction sets narrow two vectors together for less. */
PENC_INLINE void store_two_bfloats(void *a_to, vf a, void *b_to, vf b) {
    store_narrow(POSENC_BF16, a_to, a);
    store_narrow(POSENC_BF16, b_to, b);
}

/* Narrows to bfloat16, and alternates the elements of the two vectors. */
PENC_INLINE vu narrow_split(vf even, vf odd) {
    const vu low = round_to_bfloat(is_little_endian() ? even : odd) >> 16;
    return low | (round_to_bfloat(is_little_endian() ? odd : even) & 0xffff0000U);
}

#endif
