/* What a part of a fused step asks for. posenc/parts.h gives each stage's arithmetic. */
#ifndef PENC_DESCRIBE_STAGES_H
#define PENC_DESCRIBE_STAGES_H

#include <math.h>

#include "describe/parts.h"
#include "describe/stage_bits.h"
#include "describe/view.h"

/* A head goes through a float32 copy on the stack. */
enum { PENC_MAX_STAGED_DIM = PENC_MAX_ROTARY_DIM };

/* Checks a norm that belongs to no part, for a checked input. */
posenc_status penc_check_norm(const posenc_norm *norm, const posenc_tensor *in,
                              posenc_error *error);

/* For a part whose views and norm are checked. `rotates` is false under POSENC_LAYOUT_NONE. */
PENC_INLINE int penc_stages_of(const penc_part *part, bool rotates, int32_t operation) {
    const posenc_rope_part *fields = part->fields;
    int stages = rotates && !fields->no_rotation ? PENC_ROTATE : 0;
    if (fields == &penc_plain_fields) {
        return stages;
    }
    if (fields->hadamard && operation == POSENC_OP_SHIFT) {
        stages |= stages ? PENC_UNMIX | PENC_MIX : 0;
    } else if (fields->hadamard) {
        stages |= operation == POSENC_OP_FORWARD ? PENC_MIX : PENC_UNMIX;
    }
    if (fields->norm) {
        stages |= fields->norm->after_rotation ? PENC_NORM_AFTER : PENC_NORM_BEFORE;
    }
    stages |= fields->scale != 0 && fields->scale != 1 ? PENC_SCALE : 0;
    if (stages || part->in->dtype != part->out->dtype || fields->in_scales || fields->out_scales) {
        stages |= penc_dtypes[part->in->dtype].holds & PENC_QUANTISED ? PENC_DEQUANTISE : 0;
        stages |= penc_dtypes[part->out->dtype].holds & PENC_QUANTISED ? PENC_QUANTISE : 0;
    }
    return stages;
}

static inline bool penc_takes_scales(int32_t dtype) {
    return penc_dtypes[dtype].holds & PENC_QUANTISED && penc_dtypes[dtype].block_shift == 0;
}

/* The scales that a load multiplies by, and that a store divides by. Either may be NULL. */
static inline const posenc_tensor *penc_load_scales(const penc_part *part) {
    return part->fields->in_scales || !penc_takes_scales(part->in->dtype)
               ? part->fields->in_scales
               : part->newer->fixed_scales;
}

static inline const posenc_tensor *penc_store_scales(const penc_part *part) {
    return part->fields->out_scales || !penc_takes_scales(part->out->dtype)
               ? part->fields->out_scales
               : part->newer->fixed_scales;
}

/* What PENC_SCALE multiplies by. */
static inline float penc_scale_of(const posenc_rope_part *part, int32_t operation) {
    return (float)(operation == POSENC_OP_INVERSE ? 1 / part->scale : part->scale);
}

/* What a Hadamard multiplies by, after its sums and differences. */
static inline float penc_hadamard_factor(int32_t width) {
    return (float)(1 / sqrt(width));
}

/* Checks the fields of a caller's part, once its views are checked. */
posenc_status penc_check_stages(const penc_part *whole, bool rotates, int32_t operation,
                                posenc_error *error);

#endif
