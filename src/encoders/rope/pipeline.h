/* What stages.c and tiles.c share. */
#ifndef PENC_ENCODERS_ROPE_PIPELINE_H
#define PENC_ENCODERS_ROPE_PIPELINE_H

#include "encoders/rope/route.h"

/* A token's way through a part's stages, and the group of heads that is on it. */
typedef struct {
    const penc_kernels *kernels;
    const penc_route *route;
    penc_route_arguments *at;
    const penc_strips *given; /* all the heads of the first token that this thread takes */
    float *buffer;
    char *gathered, *tile; /* NULL, or the group's heads in order, for a side that has runs */
    bool by_head;          /* the group is some tokens of one head */
    int64_t head, token;   /* the group's, counted from `given` */
    penc_strips heads;     /* its `in` is where the group is now */
    _Alignas(PENC_LINE_BYTES) float means[PENC_MAX_GROUP], factors[PENC_MAX_GROUP];
} penc_pipeline;

static inline int64_t penc_head_bytes(const posenc_tensor *view) {
    return penc_bytes(view->dtype, view->dim);
}

/* Takes the group that starts at this head and token through all its stages. */
void penc_run_all_stages(penc_pipeline *p, int64_t head, int64_t token);

/* Finds the mean and the factor of a norm that joins all the heads. */
void penc_measure_across_heads(penc_pipeline *p, const posenc_norm *norm);

/* Runs a part that has runs on either side, `group` heads or tokens at a time. */
void penc_run_with_runs(penc_pipeline *p, int64_t group);

/* Puts the group's heads in order, for an input that has runs. */
void penc_gather_group(penc_pipeline *p);

#endif
