/* Loading and storing whole vectors, through an instruction set's conversions. Stores
   round to nearest even. A NaN that is narrowed must be quiet, as arithmetic leaves it. */
#ifndef PENC_KERNELS_SIMD_TRANSFERS_H
#define PENC_KERNELS_SIMD_TRANSFERS_H

/* With memcpy in place of this type, GCC would take floats for integers, and repeat shuffles. */
typedef vf stored_floats PENC_ANYWHERE;

PENC_INLINE vf vf_load(int dtype, const void *from) {
    return dtype == POSENC_F32 ? (vf)(*(const stored_floats *)from) : load_narrow(dtype, from);
}

PENC_INLINE void vf_store(int dtype, void *to, vf a) {
    if (dtype == POSENC_F32) {
        *(stored_floats *)to = a;
    } else {
        store_narrow(dtype, to, a);
    }
}

PENC_INLINE void vf_store_two(int dtype, void *a_to, vf a, void *b_to, vf b) {
    if (dtype == POSENC_BF16) {
        store_two_bfloats(a_to, a, b_to, b);
    } else {
        vf_store(dtype, a_to, a);
        vf_store(dtype, b_to, b);
    }
}

/* 2 × LANES bfloat16 values as their even and odd elements, which takes no shuffle. */
PENC_INLINE void vf_load_split(const void *from, vf *even, vf *odd) {
    vu twos = (vu)vf_load(POSENC_F32, from);
    PENC_KEEP_IN_REGISTER(twos); /* one load, since it often straddles two cache lines */
    *(is_little_endian() ? even : odd) = (vf)(twos << 16);
    *(is_little_endian() ? odd : even) = (vf)(twos & 0xffff0000U);
}

/* The reverse. A NaN must stem from bfloat16 values, from arithmetic or from vf_quiet. */
PENC_INLINE void vf_store_split(void *to, vf even, vf odd) {
    vf_store(POSENC_F32, to, (vf)narrow_split(even, odd));
}

#endif
