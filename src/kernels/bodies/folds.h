/* Reducing many vectors at once, each to one lane. */
#ifndef PENC_KERNELS_BODIES_FOLDS_H
#define PENC_KERNELS_BODIES_FOLDS_H

#include "kernels/bodies/strips.h"

typedef enum { FOLD_SUM, FOLD_LARGEST /* of the lanes as integers */ } fold_kind;

/* Combines neighbouring lanes: those of `a`, then those of `b`. */
PENC_INLINE vf fold_two(fold_kind kind, vf a, vf b) {
    vf even;
    vf odd;
    vf_unzip(a, b, &even, &odd);
    return kind == FOLD_SUM ? even + odd : (vf)vs_max((vs)even, (vs)odd);
}

PENC_INLINE vf fold_first(fold_kind kind, const vf *vectors, int count) {
    vf level[LANES];
    PENC_UNROLL
    for (int width = LANES; width > 1; width /= 2) {
        const vf *from = width == LANES ? vectors : level;
        PENC_UNROLL
        for (int n = 0; n < count; n += 2) {
            level[n / 2] = fold_two(kind, from[n], from[n + (n + 1 < count)]);
        }
        count = (count + 1) / 2;
    }
    return level[0];
}

/* Lane n of the result combines the lanes of vector n, neighbours first, which is the same order
   for any LANES. There is room for LANES vectors, of which `count` are given. */
static PENC_NOINLINE vf fold_each(fold_kind kind, vf *vectors, int64_t count) {
    const bool few = kind == FOLD_SUM && count <= LANES / 2;
    for (int64_t n = count; n < (few ? LANES / 2 : LANES); n++) {
        vectors[n] = vectors[0];
    }
    if (kind == FOLD_SUM) {
        return few ? fold_first(FOLD_SUM, vectors, LANES / 2)
                   : fold_first(FOLD_SUM, vectors, LANES);
    }
    return fold_first(FOLD_LARGEST, vectors, LANES);
}

#endif
