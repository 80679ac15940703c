/* Running a part that does more than rotate or copy. */
#ifndef PENC_ENCODERS_ROPE_STAGES_H
#define PENC_ENCODERS_ROPE_STAGES_H

#include "encoders/rope/route.h"

/* Takes the heads of one token, and penc_route_arguments, whose norm operands it sets. */
penc_kernel penc_run_stages;

/* These run a route that has `turn_norms`. The first needs penc_import_weights to have been called,
   so that many tokens can use one import. The second serves a single token. */
penc_kernel penc_run_normed, penc_import_and_run_normed;

/* Converts the norm's weights to float32 in `room`, where the rotation's kernel then finds them. */
PENC_INLINE void penc_import_weights(penc_route_arguments *at, float *room) {
    const posenc_norm *norm = at->route->part.fields->norm;
    at->rotation.rope->machine.kernels->import(norm->weight->data, norm->weight->dtype,
                                               (float)norm->weight_offset, room, norm->weight->dim);
    at->rotation.block.weights = room;
}

#endif
