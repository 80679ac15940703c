/* ReRoPE's handle, and a checked call for its scores. */
#ifndef PENC_ENCODERS_REROPE_HANDLE_H
#define PENC_ENCODERS_REROPE_HANDLE_H

#include "cpu/scores.h"
#include "encoders/rope/handle.h"
#include "schedule/window.h"

/* A whole head is rotated on a worker's stack. */
enum { PENC_MAX_REROPE_DIM = PENC_MAX_ROTARY_DIM };

struct posenc_rerope {
    posenc_rope *rope;
    penc_window window;
    float scale;
};

typedef struct {
    const posenc_rerope *handle;
    const posenc_tensor *q, *k, *scores;
    posenc_call call;
    penc_score_positions positions;
} penc_rerope_job;

/* For scores that are not empty. */
void penc_run_rerope_job(const penc_rerope_job *job);

#endif
