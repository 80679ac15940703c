/* Two models of a valid part of a fused step: one for its bits, and one for its meaning. */
#ifndef TESTS_REFERENCE_PARTS_H
#define TESTS_REFERENCE_PARTS_H

#include "rope.h"
#include "support/tensor.h"

/* Turns a dense float32 view in place. The rotation's own bits are pinned by core/digests. */
struct reference_rotation {
    void (*apply)(const void *context, const posenc_tensor *values);
    const void *context;
};

/* Writes the part's outputs, by parts.h's order of float32 operations. `rotation` is NULL for a
 * part that does not rotate. */
void reference_part_bits(const posenc_rope_part *part, int32_t operation,
                         const struct reference_rotation *rotation);

/* All heads of token `s` of batch entry `b` as they reach the store, by the textbook's formulas in
 * double precision. Returns how far from them float32 arithmetic may be, short of underflow. */
double reference_part_exact(const posenc_rope_part *part, const struct reference_rope *rope,
                            const posenc_call *call, int64_t b, int64_t s, double *values);

/* A head of the input, without its scales. */
void reference_load_head(const posenc_rope_part *part, struct row row, float *values);

/* What a channel of the input is multiplied by. False if the part has no such scales. */
bool reference_load_scale(const posenc_rope_part *part, struct row row, int64_t channel,
                          float *scale);

/* Moves `row` from a head of the input to its place in the output. False for a skipped token. */
bool reference_find_slot(const posenc_rope_part *part, struct row *row);

/* A norm's weight or bias for one channel of one head. */
double reference_parameter(const posenc_tensor *view, int64_t head, int64_t channel);

#endif
