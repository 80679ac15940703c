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
    /* The part has runs, or does more than rotate or copy. Most fields below are set only then. */
    bool staged;
    bool turn_norms;     /* `turn` also applies the norm */
    bool direct;         /* `turn` is the only pass, and the heads are one group: no pipeline */
    bool buffered;       /* some stage writes to the float32 buffer */
    bool by_head;        /* a tile goes a head at a time, with its tokens in the place of heads */
    int passes;          /* the stages that take a kernel of their own */
    int last_pass;       /* the pass that writes the output; 0 if a conversion must follow */
    int32_t group_heads; /* how many heads pass through the stages together */
    int32_t tile_tokens; /* the most tokens that are stored in runs together; 1 without runs */
    float scale, hadamard_factor;
    penc_kernel *turn;
    penc_part part;
} penc_route;

typedef struct {
    penc_head_arguments rotation; /* first, so that a rotation kernel can take the whole */
    const penc_route *route;
    int64_t batch, token, head; /* of the first strip */
    penc_place place;
    int64_t tokens; /* from `token` on, whose rows follow each other; at most `tile_tokens` */
} penc_route_arguments;

#endif
