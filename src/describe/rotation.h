/* RoPE's options, resolved: all that a back end needs to know of a rotation. */
#ifndef PENC_DESCRIBE_ROTATION_H
#define PENC_DESCRIBE_ROTATION_H

#include "base/error.h"
#include "schedule/rotation.h"

typedef struct {
    int32_t layout;
    int32_t axis_count;
    int64_t dim;
    int64_t start, width, block; /* the rotated channels; `width` is 0 under POSENC_LAYOUT_NONE */
    bool float32_angles;
    penc_scaling_effects scaling;
    double *frequencies; /* these two have an entry for each pair, in the back end's memory */
    int32_t *pair_axes;
} penc_rotation;

static inline bool penc_is_rotation(int32_t layout) {
    return layout < POSENC_LAYOUT_COMPAT_ROLL;
}

/* How many axes a call's ids may have, besides one; 0 for any number. */
static inline int32_t penc_rotation_axes(const penc_rotation *rotation) {
    return rotation->width == 0 ? 0 : rotation->axis_count;
}

/* Copies a caller's options. `name` is theirs in messages. */
posenc_status penc_read_rope_options(const posenc_rope_options *given, const char *name,
                                     posenc_rope_options *options, posenc_error *error);

/* Checks the options that describe a rotation, and resolves all but its two arrays. */
posenc_status penc_resolve_rotation(const posenc_rope_options *options, penc_rotation *rotation,
                                    posenc_error *error);

/* Fills the arrays, once the back end has found room for them. */
posenc_status penc_resolve_pairs(const posenc_rope_options *options, const penc_rotation *rotation,
                                 posenc_error *error);

/* Fills a caller's `info`. */
posenc_status penc_write_rope_info(const penc_rotation *rotation, int32_t isa,
                                   int64_t cache_positions, posenc_rope_info *info,
                                   posenc_error *error);

#endif
