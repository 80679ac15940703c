/* Moving values between lanes, for instruction sets that can take lanes from any two vectors at
   once. The compiler then chooses well. EACH_LANE(f) must list f(0), f(1) and so on. */
#ifndef PENC_KERNELS_SIMD_SHUFFLES_H
#define PENC_KERNELS_SIMD_SHUFFLES_H

/* Lane i of the result is lane `source(i)` of `a` followed by `b`. */
#define SHUFFLED(a, b, source) PENC_SHUFFLE(vs, a, b, EACH_LANE(source))

#define ACROSS_1(i) ((i) ^ 1)
#define ACROSS_2(i) ((i) ^ 2)
#define ACROSS_4(i) (((i) ^ 4) % LANES)
#define ACROSS_8(i) (((i) ^ 8) % LANES)
#define PREVIOUS(i) ((i) + LANES - 1)
#define NEXT(i) ((i) + 1)
#define ZIPPED_LOW(i) ((i) / 2 + (i) % 2 * LANES)
#define ZIPPED_HIGH(i) (ZIPPED_LOW(i) + LANES / 2)
#define EVEN(i) (2 * (i))
#define ODD(i) (2 * (i) + 1)

/* Lane i ^ `distance` of each lane i, for a power of two below LANES. */
PENC_INLINE vf vf_exchange(vf a, int distance) {
    if (distance < 4) {
        return distance == 1 ? SHUFFLED(a, a, ACROSS_1) : SHUFFLED(a, a, ACROSS_2);
    }
    return distance == 4 ? SHUFFLED(a, a, ACROSS_4) : SHUFFLED(a, a, ACROSS_8);
}

/* The last lane of `before`, then all but the last of `a`. */
PENC_INLINE vf vf_previous(vf before, vf a) {
    return SHUFFLED(before, a, PREVIOUS);
}

/* All but the first lane of `a`, then the first of `after`. */
PENC_INLINE vf vf_next(vf a, vf after) {
    return SHUFFLED(a, after, NEXT);
}

PENC_INLINE void vf_zip(vf even, vf odd, vf *low, vf *high) {
    *low = SHUFFLED(even, odd, ZIPPED_LOW);
    *high = SHUFFLED(even, odd, ZIPPED_HIGH);
}

PENC_INLINE void vf_unzip(vf low, vf high, vf *even, vf *odd) {
    *even = SHUFFLED(low, high, EVEN);
    *odd = SHUFFLED(low, high, ODD);
}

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
