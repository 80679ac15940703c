/* The gradient of a norm, for one head. Its sums have the order that posenc_norm gives. */
#ifndef PENC_KERNELS_BODIES_NORM_BACKWARD_H
#define PENC_KERNELS_BODIES_NORM_BACKWARD_H

#include "kernels/bodies/norm.h"

enum { PARTIAL_VECTORS = PARTIAL_SUMS / LANES };

/* Lanes past `count` are zero. */
PENC_INLINE vf weighted_gradient(const penc_norm_head *head, int64_t i, int count) {
    const vf gradient = load_floats(head->gradient, i, count);
    return head->weights ? gradient * (load(head->weight_dtype, head->weights, i, count) +
                                       head->weight_offset)
                         : gradient;
}

PENC_INLINE void add_projections(formats f, const penc_norm_head *head, vf *sums, int64_t i,
                                 int count) {
    const vf weighted = weighted_gradient(head, i, count);
    sums[0] += weighted;
    sums[PARTIAL_VECTORS] += weighted * (load(f.in, head->in, i, count) - head->mean);
}

PENC_INLINE void project_head(formats f, const penc_norm_head *head, float *totals) {
    vf sums[2 * PARTIAL_VECTORS] = {0};
    int64_t i = 0;
    for (; i + PARTIAL_SUMS <= head->width; i += PARTIAL_SUMS) {
        PENC_UNROLL
        for (int64_t k = 0; k < PARTIAL_VECTORS; k++) {
            add_projections(f, head, sums + k, i + k * LANES, LANES);
        }
    }
    for (int k = 0; i < head->width; i += LANES, k++) {
        add_projections(f, head, sums + k, i, (int)penc_min(head->width - i, LANES));
    }
    for (int count = PARTIAL_VECTORS; count > 1; count /= 2) {
        for (int64_t k = 0; k < count; k++) {
            sums[k] = fold_two(FOLD_SUM, sums[2 * k], sums[2 * k + 1]);
        }
    }
    const vf both = fold_first(FOLD_SUM, sums, 2);
    totals[0] += both[0];
    totals[1] += both[1];
}

static void project_norm_kernel(const penc_norm_head *head, float *totals) {
    const penc_norm_head own = *head;
    SPECIALISE_INPUT(own.in_dtype, project_head, &own, totals);
}

PENC_INLINE void accumulate_floats(float *sums, vf term, int64_t i, int count) {
    if (sums) {
        store(POSENC_F32, sums, i, load_floats(sums, i, count) + term, count);
    }
}

PENC_INLINE void pass_back(formats f, const penc_norm_head *head, int64_t i, int count) {
    const vf gradient = load_floats(head->gradient, i, count);
    const vf unit = (load(f.in, head->in, i, count) - head->mean) * head->factor;
    const vf rest = weighted_gradient(head, i, count) - head->along_ones - unit * head->along_unit;
    accumulate_floats(head->weight_gradient, gradient * unit, i, count);
    accumulate_floats(head->bias_gradient, gradient, i, count);
    store(POSENC_F32, head->gradient, i, rest * head->factor, count);
}

PENC_INLINE void pass_head_back(formats f, const penc_norm_head *head) {
    FOR_EACH_VECTOR(head->width, pass_back, f, head);
}

static void norm_backward_kernel(const penc_norm_head *head) {
    const penc_norm_head own = *head; /* which the stores cannot alias */
    SPECIALISE_INPUT(own.in_dtype, pass_head_back, &own);
}

#endif
