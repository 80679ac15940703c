/* A transposition, for instruction sets whose vf_zip is their cheapest shuffle. */
#ifndef PENC_KERNELS_SIMD_ZIPPED_TRANSPOSE_H
#define PENC_KERNELS_SIMD_ZIPPED_TRANSPOSE_H

/* Turns LANES vectors, as the rows of a square, into its columns. */
PENC_INLINE void vf_transpose(vf *square) {
    PENC_UNROLL
    for (int width = 1; width < LANES; width *= 2) {
        vf zipped[LANES];
        PENC_UNROLL
        for (int i = 0; i < LANES / 2; i++) {
            vf_zip(square[i], square[i + LANES / 2], &zipped[2 * i], &zipped[2 * i + 1]);
        }
        memcpy(square, zipped, sizeof zipped);
    }
}

#endif
