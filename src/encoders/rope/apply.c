/* RoPE's calls. Each describes a step, and makes a plan of it. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/rounding.h"
#include "describe/copies.h"
#include "encoders/rope/plan.h"

PENC_INLINE posenc_status run_described(const posenc_rope *handle, posenc_rope_plan *plan,
                                        posenc_error *error) {
    penc_start_plan(handle, plan);
    PENC_TRY(penc_check_own_positions(handle, &plan->step.positions, error));
    return penc_run_once(plan, error);
}

PENC_HOT posenc_status posenc_rope_apply_parts(const posenc_rope *handle,
                                               const posenc_rope_part *parts, size_t count,
                                               const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    posenc_rope_plan plan;
    PENC_TRY(penc_describe_parts(&handle->rotation, parts, count, call, &plan.step, error));
    return run_described(handle, &plan, error);
}

PENC_INLINE posenc_status apply_views(const posenc_rope *handle, const posenc_tensor *in,
                                      const posenc_tensor *out, size_t count,
                                      const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    posenc_rope_plan plan;
    PENC_TRY(penc_describe_views(&handle->rotation, in, out, count, call,
                                 penc_rope_rules(&handle->rotation), &plan.step, error));
    return run_described(handle, &plan, error);
}

posenc_status posenc_rope_apply_ex(const posenc_rope *handle, const posenc_tensor *in,
                                   const posenc_tensor *out, size_t count, const posenc_call *call,
                                   posenc_error *error) {
    return apply_views(handle, in, out, count, call, error);
}

posenc_status posenc_rope_apply(const posenc_rope *handle, const posenc_tensor *in,
                                const posenc_tensor *out, int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return apply_views(handle, in, out, 1, &call, error);
}

posenc_status posenc_rope_plan_create(const posenc_rope *handle, const posenc_rope_part *parts,
                                      size_t count, const posenc_call *call,
                                      posenc_rope_plan **plan, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY_NOT_NULL(plan, error);
    penc_step step;
    PENC_TRY(penc_describe_parts(&handle->rotation, parts, count, call, &step, error));
    const int64_t bytes[] = {sizeof **plan, (int64_t)(count * sizeof(penc_route)),
                             penc_copy_bytes(count)};
    void *blocks[3];
    PENC_TRY(penc_allocate(bytes, blocks, 3, error));
    penc_step_copy *copy = blocks[2];
    penc_copy_step(&step, &step.call, copy);
    step.parts = penc_parts_of(copy->parts, count);
    step.call = copy->call;
    step.positions.ids = copy->call.ids;
    *plan = blocks[0];
    **plan = (posenc_rope_plan){.routes = blocks[1], .step = step};
    penc_start_plan(handle, *plan);
    penc_choose_routes(*plan, 0, count);
    const penc_positions *tokens = &step.positions;
    if (tokens->batch == 1 && tokens->seq > 0 && tokens->offset >= -PENC_MAX_POSITION &&
        !penc_has_arrays(tokens) && penc_needs_no_walk(*plan, &step.call) &&
        penc_holds_angles(handle, 0, step.amplitude) && !penc_is_per_channel(handle->pairing)) {
        (*plan)->quick_positions = (uint64_t)handle->cache_positions;
    }
    return POSENC_OK;
}

void posenc_rope_plan_destroy(posenc_rope_plan *plan) {
    free(plan);
}
