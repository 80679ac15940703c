/* ReRoPE's handle, and a checked call for its scores. */
#ifndef PENC_ENCODERS_REROPE_HANDLE_H
#define PENC_ENCODERS_REROPE_HANDLE_H

#include <posenc/rerope.h>

#include "cpu/job.h"
#include "encoders/rope/handle.h"

/* A whole head is rotated on a worker's stack. */
enum { PENC_MAX_REROPE_DIM = PENC_MAX_ROTARY_DIM };

struct posenc_rerope {
    penc_encoder encoder;
    posenc_rope *rope;
    double window;
    double leak; /* 0: none */
    float scale;
};

/* The position that stands in for a real one in a rotation, which is one of #posenc_rerope_parts.
 */
static inline double penc_rerope_position(const posenc_rerope *handle, int32_t rotation,
                                          double position) {
    if (rotation == POSENC_REROPE_NEAR) {
        return position;
    }
    const double anchor = rotation == POSENC_REROPE_FAR_QUERY ? handle->window : 0;
    return handle->leak == 0 ? anchor : anchor + (position - anchor) / handle->leak;
}

typedef struct {
    penc_job scores; /* has no `in` */
    const posenc_tensor *q, *k;
} penc_rerope_job;

/* Runs a portion of a penc_rerope_job whose scores are not empty. */
penc_worker penc_write_rerope_scores;

#endif
