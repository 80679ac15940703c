/* Running a checked plan on any number of tokens and threads. */
#ifndef PENC_ENCODERS_ROPE_SPANS_H
#define PENC_ENCODERS_ROPE_SPANS_H

#include "encoders/rope/plan.h"

/* `call` gives the threads or the workers. */
void penc_run_spans(const posenc_rope_plan *plan, const penc_positions *positions,
                    const posenc_call *call);

static inline penc_angles penc_oriented(const penc_step *step, penc_angles angles) {
    return step->swapped ? (penc_angles){angles.sin, angles.cos} : angles;
}

/* Points `at` to the first head of one token. The fields are set one by one, because copying a
   struct that was just written would stall the CPU. */
PENC_INLINE void penc_start_arguments(const posenc_rope_plan *plan, penc_angles *angles,
                                      penc_route_arguments *at) {
    at->rotation.block.angles = angles;
    at->rotation.block.width = plan->rope->rotation.block;
    at->rotation.block.transposed = plan->step.transposed;
    at->rotation.block.factors = at->rotation.block.weights = NULL;
    at->rotation.rope = plan->rope;
    at->rotation.pairing = plan->pairing;
    at->batch = at->token = at->head = 0;
    at->tokens = 1;
}

static inline int64_t penc_place_bytes(const penc_route *route, penc_place place) {
    return place.batch * route->out_batch_step + place.row * route->out_row_step;
}

#endif
