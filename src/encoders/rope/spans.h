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

PENC_INLINE penc_head_arguments penc_rotation_by(const posenc_rope_plan *plan,
                                                 const penc_angles *angles) {
    return (penc_head_arguments){{.angles = angles,
                                  .width = plan->rope->rotation.block,
                                  .transposed = plan->step.transposed},
                                 plan->rope,
                                 plan->pairing};
}

static inline int64_t penc_place_bytes(const penc_route *route, penc_place place) {
    return place.batch * route->out_batch_step + place.row * route->out_row_step;
}

#endif
