/* A part with its kernels chosen, and its strides turned into bytes. */
#ifndef PENC_ENCODERS_ROPE_ROUTE_H
#define PENC_ENCODERS_ROPE_ROUTE_H

#include "cpu/slots.h"
#include "describe/step.h"
#include "encoders/rope/heads.h"

/* The fields that one token needs come first, so that they take few cache lines. */
typedef struct {
    penc_kernel *kernel; /* takes the heads of one token, and penc_route_arguments */
    penc_strips heads;   /* those of the first token, stored to the first row */
    penc_slots slots;
    int64_t out_batch_step, out_row_step;
    int stages;
    /* The next four serve a part that does more than rotate or copy. */
    int last_stage;  /* the one that writes the output; 0 if a conversion must follow them all */
    bool turn_norms; /* `turn` also applies the norm */
    int32_t group_heads; /* that pass through the stages together */
    penc_kernel *turn;
    float scale, hadamard_factor;
    penc_part part;
} penc_route;

typedef struct {
    penc_head_arguments rotation; /* first, so that a rotation kernel can take the whole */
    const penc_route *route;
    int64_t batch, token, head; /* of the first strip */
    penc_place place;
} penc_route_arguments;

static inline bool penc_is_staged(const penc_route *route) {
    return route->stages & ~PENC_ROTATE;
}

#endif
