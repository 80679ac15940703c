/* Choosing the kernels of each part. */
#include "encoders/rope/plan.h"
#include "encoders/rope/stages.h"

/* A group of heads stays in L1 from one stage to the next. So does a tile, which holds the group
   for a few tokens until they are stored in runs. */
enum { GROUP_BYTES = 8192, TILE_BYTES = 8192 };

static void leave_in_place(const penc_strips *strips, const void *arguments) {
    (void)strips;
    (void)arguments;
}

PENC_INLINE penc_kernel *choose_turn(const posenc_rope_plan *plan, bool norms, int32_t from,
                                     int32_t to) {
    const posenc_rope *rope = plan->rope;
    const bool halves = plan->pairing == PENC_HALVES;
    if (rope->rotation.block != rope->rotation.dim || penc_is_per_channel(plan->pairing)) {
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

static int last_pass(int passes, int32_t out_dtype) {
    int last = PENC_QUANTISE;
    while (last != 0 && !(passes & last)) {
        last >>= 1;
    }
    const int float32_only = PENC_DEQUANTISE | PENC_UNMIX | PENC_MIX;
    return last & float32_only && out_dtype != POSENC_F32 ? 0 : last;
}

static void size_groups(penc_route *route) {
    const penc_part *part = &route->part;
    const int64_t dim = route->heads.width;
    int64_t bytes = route->buffered ? penc_bytes(POSENC_F32, penc_whole_lines(dim)) : 0;
    bytes += part->newer->in_run ? penc_bytes(part->in->dtype, dim) : 0;
    int64_t room = GROUP_BYTES;
    if (part->newer->out_run) {
        const posenc_norm *norm = part->fields->norm;
        const int64_t head = penc_bytes(part->out->dtype, dim);
        const int64_t in_line =
            PENC_LINE_BYTES / penc_bytes(part->out->dtype, part->newer->out_run);
        /* Angles and a norm's weights are on the stack too, which leaves less of it for a tile. */
        const bool has_operands = norm || route->stages & PENC_ROTATE;
        const int64_t tile = has_operands ? TILE_BYTES - bytes : TILE_BYTES;
        const int64_t tokens = norm && norm->across_heads ? 1 : penc_min(in_line, tile / head);
        route->tile_tokens = (int32_t)penc_max(tokens, 1);
        route->by_head = !has_operands && tokens > 1;
        bytes += route->by_head ? head : route->tile_tokens * head;
        room = route->by_head ? GROUP_BYTES / 2 : GROUP_BYTES;
    }
    route->group_heads = bytes * PENC_MAX_GROUP <= room
                             ? PENC_MAX_GROUP
                             : (int32_t)penc_max((int32_t)room / (int32_t)bytes, 1);
}

static PENC_HOT PENC_NOINLINE void choose_stages(const posenc_rope_plan *plan, penc_route *route) {
    const posenc_rope_part *fields = route->part.fields;
    const int stages = route->stages;
    const int32_t out_dtype = route->heads.out_dtype;
    const bool store_scales =
        stages & PENC_QUANTISE && penc_takes_scales(out_dtype) && !fields->out_scales;
    route->turn_norms = turn_can_norm(plan, route);
    route->kernel = route->turn_norms ? penc_import_and_run_normed : penc_run_stages;
    route->passes =
        stages & ~(route->turn_norms ? PENC_NORM_BEFORE : 0) & ~(store_scales ? PENC_SCALE : 0);
    route->last_pass = last_pass(route->passes, out_dtype);
    const bool widens = route->passes & (PENC_UNMIX | PENC_MIX | PENC_QUANTISE) &&
                        route->heads.in_dtype != POSENC_F32;
    route->buffered = route->passes != route->last_pass || widens;
    if (stages & PENC_ROTATE) {
        route->turn =
            choose_turn(plan, route->turn_norms,
                        route->passes & (PENC_ROTATE - 1) ? POSENC_F32 : route->heads.in_dtype,
                        route->last_pass == PENC_ROTATE ? out_dtype : POSENC_F32);
    }
    route->scale = stages & PENC_SCALE ? penc_scale_of(fields, plan->step.call.operation) : 1;
    route->hadamard_factor = fields->hadamard ? penc_hadamard_factor(fields->hadamard) : 1;
    route->direct = route->turn_norms && route->passes == PENC_ROTATE &&
                    !fields->norm->across_heads && route->heads.count <= PENC_MAX_GROUP &&
                    !(route->part.newer->in_run | route->part.newer->out_run);
    size_groups(route);
}

PENC_INLINE void choose_route(const posenc_rope_plan *plan, penc_route *restrict route) {
    const penc_part *part = &route->part;
    const posenc_tensor *in = part->in;
    /* No slot names a row of an empty output, whose strides are unchecked. */
    const posenc_tensor *out = part->slots && penc_is_empty(part->out) ? in : part->out;
    /* Field by field, since compilers would first clear the whole with a slow string instruction.
     */
    penc_strips *heads = &route->heads;
    heads->in = in->data;
    heads->out = out->data;
    heads->in_step = penc_head_step(in);
    heads->out_step = penc_head_step(out);
    heads->in_ahead = heads->out_ahead = heads->table_ahead = heads->token = heads->token_step = 0;
    heads->count = in->heads;
    heads->width = in->dim;
    heads->in_dtype = in->dtype;
    heads->out_dtype = part->out->dtype;
    route->slots = penc_slots_of(part);
    route->out_batch_step = penc_batch_step(out);
    route->out_row_step = penc_token_step(out);
    route->stages = penc_step_stages(&plan->step, part);
    route->staged = route->stages & ~PENC_ROTATE || part->newer->in_run | part->newer->out_run;
    route->tile_tokens = 1;
    route->by_head = false;
    const penc_kernels *kernels = plan->rope->machine.kernels;
    if (route->staged) {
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
    const penc_parts *parts = &plan->step.parts;
    const size_t end = first + room < parts->count ? first + room : parts->count;
    penc_route *route = plan->routes;
    int64_t bytes = 0;
    for (size_t i = first; i < end; i++) {
        route->part = penc_part_at(parts, i);
        const posenc_tensor *in = route->part.in;
        if (!penc_is_empty(in)) {
            bytes += penc_bytes(in->dtype, in->heads * in->dim);
            choose_route(plan, route++);
        }
    }
    plan->routes_end = route;
    plan->token_bytes = bytes;
}
