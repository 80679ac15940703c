/* The one form of a rotary call on the CPU. A caller's plan is kept on the heap, and every `apply`
   builds one on the stack. */
#ifndef PENC_ENCODERS_ROPE_PLAN_H
#define PENC_ENCODERS_ROPE_PLAN_H

#include <posenc/plan.h>

#include "encoders/rope/route.h"

/* More routes would not leave the stack that the headers promise. */
enum { PENC_ROUTES_ON_STACK = 16 };

/* Gives the angles of each token of a span. `scratch` holds that many, of 2 × `pitch` floats. */
typedef void penc_angle_source(const posenc_rope_plan *plan, const penc_positions *positions,
                               const penc_span *span, float *scratch, penc_angles *angles);

struct posenc_rope_plan {
    const posenc_rope *rope;
    penc_route *routes, *routes_end; /* one for each part that is not empty */
    /* A run of one token whose offset comes to less than this finds its angles in the cache. It is
       0 if the plan has anything else to check or to decide. */
    uint64_t quick_positions;
    int64_t token_bytes; /* the bytes that the routes read for each token */
    /* posenc_rope_apply_tables changes the next five fields, to use the caller's angles. */
    penc_angle_source *source; /* NULL for the handle's own */
    const void *source_context;
    int64_t pitch;
    penc_pairing pairing;
    bool batch_agrees; /* all batch entries take the same angles */
    penc_step step;
};

/* Gives the handle's own angles to a plan whose step is described. */
PENC_INLINE void penc_start_plan(const posenc_rope *rope, posenc_rope_plan *plan) {
    plan->rope = rope;
    plan->source = NULL;
    plan->pairing = rope->pairing;
    plan->pitch = rope->pitch;
    plan->batch_agrees = penc_batch_agrees(&plan->step.positions);
}

/* Checks that the handle's own angles serve each position. */
PENC_INLINE posenc_status penc_check_own_positions(const posenc_rope *rope,
                                                   penc_positions *positions, posenc_error *error) {
    PENC_TRY(penc_check_positions(positions, false, error));
    return penc_check_served(&rope->rotation, positions, error);
}

/* Starting a walk takes about as long as decoding one token, so a lone token usually skips it. */
static inline bool penc_needs_no_walk(const posenc_rope_plan *plan, const posenc_call *threading) {
    return plan->token_bytes < PENC_BYTES_PER_THREAD && !plan->source && threading->workers <= 1;
}

/* Fills `routes`, which has `room` entries, with as many parts as fit from number `first` on. */
void penc_choose_routes(posenc_rope_plan *plan, size_t first, size_t room);

/* Chooses routes on the stack for a plan whose positions are checked, and runs them. */
posenc_status penc_run_once(posenc_rope_plan *plan, posenc_error *error);

#endif
