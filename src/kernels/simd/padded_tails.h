/* Partial loads and stores through a padded copy, for instruction sets that have no better way. */
#ifndef PENC_KERNELS_SIMD_PADDED_TAILS_H
#define PENC_KERNELS_SIMD_PADDED_TAILS_H

/* Loads the first `count` lanes, from 1 to LANES, and zeroes the others. */
static PENC_NOINLINE vf vf_load_first(int dtype, const void *from, int count) {
    float padded[LANES] = {0};
    memcpy(padded, from, (size_t)penc_bytes(dtype, count));
    return vf_load(dtype, padded);
}

static PENC_NOINLINE void vf_store_first(int dtype, void *to, vf a, int count) {
    float padded[LANES];
    vf_store(dtype, padded, a);
    memcpy(to, padded, (size_t)penc_bytes(dtype, count));
}

#endif
