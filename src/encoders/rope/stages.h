/* Running a part that does more than rotate or copy. */
#ifndef PENC_ENCODERS_ROPE_STAGES_H
#define PENC_ENCODERS_ROPE_STAGES_H

#include "encoders/rope/route.h"

/* Takes the heads of one token, and penc_route_arguments, whose norm operands it sets. */
penc_kernel penc_run_stages;

/* The same for a route with `turn_norms`. */
penc_kernel penc_run_with_weights;

/* Gives a route with `turn_norms` its weights, in `room`. Otherwise each token imports them. */
PENC_INLINE void penc_import_weights(penc_route_arguments *at, float *room) {
    const posenc_norm *norm = at->route->part.fields->norm;
    at->rotation.rope->machine.kernels->import(norm->weight->data, norm->weight->dtype,
                                               (float)norm->weight_offset, room, norm->weight->dim);
    at->rotation.block.weights = room;
}

#endif
