/* A case of the fused step, with its buffers. */
#ifndef BENCH_FUSED_JOB_H
#define BENCH_FUSED_JOB_H

#include "../peers/peer.h"

enum { FUSED_DIM = 128, FUSED_MAX_TOKENS = 512 };

typedef struct {
    peer_work work;
    posenc_rope_options options;
    posenc_rope *handle;
    posenc_rope_part parts[WORK_MAX_VIEWS];
    posenc_norm norms[2];
    posenc_call call;
    posenc_tensor qkv, copy;
    int64_t positions[FUSED_MAX_TOKENS], slots[FUSED_MAX_TOKENS];
} fused_job;

/* The largest error of one call beyond its store's rounding, over its head's largest value. */
double fused_error(const fused_job *job);

#endif
