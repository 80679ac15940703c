/* Choosing the kernels of each part. */
#include "encoders/rope/plan.h"
#include "encoders/rope/stages.h"

/* The floats of a group of heads, which stays in L1 from one stage to the next. */
enum { GROUP_FLOATS = 2048 };

static void leave_in_place(const penc_strips *strips, const void *arguments) {
    (void)strips;
    (void)arguments;
}

PENC_INLINE penc_kernel *choose_turn(const posenc_rope_plan *plan, bool norms, int32_t from,
                                     int32_t to) {
    const posenc_rope *rope = plan->rope;
    const bool halves = plan->pairing == PENC_HALVES;
    if (rope->rotation.block != rope->rotation.dim ||
        !(halves || (plan->pairing == PENC_ADJACENT && !plan->step.transposed))) {
        return penc_head_kernel(rope, plan->pairing);
    }
    const penc_head_work plain = halves ? PENC_TURN_HALVES : PENC_TURN_ADJACENT;
    const penc_head_work normed = halves ? PENC_NORM_HALVES : PENC_NORM_ADJACENT;
    return penc_for_dtypes(rope->machine.kernels->heads[norms ? normed : plain], from, to);
}

static bool turn_can_norm(const posenc_rope_plan *plan, const penc_route *route) {
    const posenc_norm *norm = route->part.fields->norm;
    const penc_rotation *rotation = &plan->rope->rotation;
    return route->stages & PENC_NORM_BEFORE && route->stages & PENC_ROTATE &&
           norm->kind == POSENC_NORM_RMS && norm->weight && norm->weight->heads == 1 &&
           !norm->bias && rotation->block == rotation->dim && rotation->dim <= PENC_USUAL_DIM &&
           rotation->dim % PENC_NORMED_WIDTH == 0 && !penc_is_per_channel(plan->pairing);
}

static int last_stage(int stages, int32_t out_dtype) {
    int last = PENC_QUANTISE;
    while (!(stages & last)) {
        last >>= 1;
    }
    const int float32_only = PENC_DEQUANTISE | PENC_UNMIX | PENC_MIX;
    return last & float32_only && out_dtype != POSENC_F32 ? 0 : last;
}

static PENC_HOT PENC_NOINLINE void choose_stages(const posenc_rope_plan *plan, penc_route *route) {
    const posenc_rope_part *fields = route->part.fields;
    const int stages = route->stages;
    const int32_t out_dtype = route->heads.out_dtype;
    route->kernel = penc_run_stages;
    route->last_stage = last_stage(stages, out_dtype);
    route->turn_norms = turn_can_norm(plan, route);
    const int earlier = stages & (PENC_ROTATE - 1) & ~(route->turn_norms ? PENC_NORM_BEFORE : 0);
    const bool writes = route->last_stage == PENC_ROTATE;
    route->turn = stages & PENC_ROTATE ? choose_turn(plan, route->turn_norms,
                                                     earlier ? POSENC_F32 : route->heads.in_dtype,
                                                     writes ? out_dtype : POSENC_F32)
                                       : NULL;
    const int32_t fitting = GROUP_FLOATS / (int32_t)penc_whole_lines(route->heads.width);
    route->group_heads = writes && !earlier
                             ? PENC_MAX_GROUP
                             : (int32_t)penc_max(penc_min(fitting, PENC_MAX_GROUP), 1);
    route->scale = stages & PENC_SCALE ? penc_scale_of(fields, plan->step.call.operation) : 1;
    route->hadamard_factor = fields->hadamard ? penc_hadamard_factor(fields->hadamard) : 1;
}

PENC_INLINE void choose_route(const posenc_rope_plan *plan, const penc_part *part,
                              penc_route *route) {
    const posenc_tensor *in = part->in;
    /* No slot names a row of an empty output, whose strides are unchecked. */
    const posenc_tensor *out = penc_is_empty(part->out) ? in : part->out;
    route->part = *part;
    route->heads = (penc_strips){.in = in->data,
                                 .out = out->data,
                                 .in_step = penc_stride(in, in->heads, in->head_stride),
                                 .out_step = penc_stride(out, out->heads, out->head_stride),
                                 .count = in->heads,
                                 .width = in->dim,
                                 .in_dtype = in->dtype,
                                 .out_dtype = out->dtype};
    route->slots = penc_slots_of(part);
    route->out_batch_step = penc_stride(out, out->batch, out->batch_stride);
    route->out_row_step = penc_stride(out, out->seq, out->seq_stride);
    route->stages = penc_step_stages(&plan->step, part);
    const penc_kernels *kernels = plan->rope->machine.kernels;
    if (penc_is_staged(route)) {
        choose_stages(plan, route);
    } else if (route->stages) {
        route->kernel = choose_turn(plan, false, in->dtype, out->dtype);
    } else if (in->data == out->data) {
        route->kernel = leave_in_place;
    } else {
        route->kernel =
            penc_dtypes[in->dtype].holds & PENC_VALUES
                ? penc_for_dtypes(kernels->heads[PENC_COPY_HEADS], in->dtype, out->dtype)
                : kernels->copy;
    }
}

PENC_HOT void penc_choose_routes(posenc_rope_plan *plan, size_t first, size_t room) {
    plan->route_count = 0;
    plan->token_bytes = 0;
    for (size_t i = first; i < first + room && i < plan->step.parts.count; i++) {
        const penc_part part = penc_part_at(&plan->step.parts, i);
        if (!penc_is_empty(part.in)) {
            choose_route(plan, &part, &plan->routes[plan->route_count++]);
            plan->token_bytes += penc_bytes(part.in->dtype, part.in->heads * part.in->dim);
        }
    }
}
