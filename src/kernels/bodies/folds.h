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

/* Lane n of the result combines the lanes of vector n, neighbours first, which is the same order
   for any LANES. There is room for LANES vectors, of which `count` are given, and all are spoilt.
 */
PENC_INLINE vf fold_each(fold_kind kind, vf *vectors, int64_t count) {
    for (int width = LANES; width > 1; width /= 2) {
        for (int64_t n = 0; n < count; n += 2) {
            vectors[n / 2] = fold_two(kind, vectors[n], vectors[n + (n + 1 < count)]);
        }
        count = (count + 1) / 2;
    }
    return vectors[0];
}

#endif
