/* Fused steps and their plans, moves of rows, norms' gradients, and narrowed views. */
#include "options.h"
#include "parts.h"
#include "trial.h"

posenc_rope *draw_rope(trial *t, posenc_rope_options *options) {
    /* Most drawn options are refused, which would leave few inputs for the calls. */
    if (draw_below(2)) {
        *options = draw_rope_options();
    } else {
        *options = (posenc_rope_options){.size = sizeof *options};
        options->layout = POSENC_LAYOUT_HALF + draw_below(2);
        options->dim = draw_below(2) ? 32 + 32 * draw_below(3) : 2 + 2 * draw_below(20);
    }
    options->isa = t->isa;
    options->cache_positions = t->cache_positions;
    posenc_rope *rope;
    return created(t, posenc_rope_create(options, &rope, &t->error)) ? rope : NULL;
}

/* Makes the call as a plan, whose run takes over the call's offset and any valid worker. */
static posenc_status run_as_plan(const posenc_rope *rope, step s, posenc_run run,
                                 const posenc_call *call, posenc_error *error) {
    posenc_call planned = *call;
    if (run.size == sizeof run && run.offset == 0) {
        run.offset = call->offset;
        planned.offset = 0;
    }
    if (call->size == sizeof *call && call->threads <= 1 && run.threads <= 1 && call->worker >= 0 &&
        call->worker < call->workers) {
        run.worker = call->worker;
        run.workers = call->workers;
        planned.worker = planned.workers = 0;
    }
    posenc_rope_plan *plan = NULL;
    posenc_status status = posenc_rope_plan_create(rope, s.parts, s.count, &planned, &plan, error);
    require(!plan == (status != POSENC_OK), "just a success gives a plan");
    status = plan ? posenc_rope_plan_run(plan, &run, error) : status;
    posenc_rope_plan_destroy(plan);
    return status;
}

void fuzz_parts(trial *t) {
    posenc_rope_options options;
    posenc_rope *rope = draw_rope(t, &options);
    if (!rope) {
        return;
    }
    const step s = draw_step(&options);
    if (t->plans) {
        IN_PORTIONS(t, run_as_plan, s.call, rope, s, (posenc_run){.size = sizeof(posenc_run)});
    } else {
        IN_PORTIONS(t, posenc_rope_apply_parts, s.call, rope, s.parts, s.count);
    }
    posenc_rope_destroy(rope);
}

/* NULL, the view's own address, or that of a copy. Rarely an address for a view that is absent. */
static void *draw_address(const posenc_tensor *view) {
    if (!view) {
        return draw_rarely() ? scratch(1) : NULL;
    }
    const int use = draw_below(3);
    return use == 0 ? NULL : use == 1 ? view->data : copy_of_memory(view->data);
}

static const posenc_part_arrays *draw_arrays(step s) {
    posenc_part_arrays *all = scratch(s.count * sizeof *all);
    for (size_t i = 0; i < s.count; i++) {
        const posenc_rope_part *part = &s.parts[i];
        posenc_part_arrays *arrays = &all[i];
        arrays->size = draw_size(sizeof *arrays);
        arrays->reserved = (int32_t)draw_usually(0);
        void *in = draw_address(&part->in);
        arrays->in = in;
        arrays->out = draw_below(4) == 3 ? in : draw_address(&part->out);
        arrays->slots = draw_below(2) ? draw_slots(&part->in, part->out.seq % 64) : NULL;
        arrays->weight = draw_address(part->norm ? part->norm->weight : NULL);
        arrays->bias = draw_address(part->norm ? part->norm->bias : NULL);
        arrays->in_scales = draw_address(part->in_scales);
        arrays->out_scales = draw_address(part->out_scales);
        arrays->fixed_scales = draw_address(part->fixed_scales);
    }
    return all;
}

void fuzz_plan(trial *t) {
    posenc_rope_options options;
    posenc_rope *rope = draw_rope(t, &options);
    if (!rope) {
        return;
    }
    const step s = draw_step(&options);
    posenc_run run = {.size = draw_size(sizeof run)};
    run.threads = draw_int32(0, 1) % 2;
    run.offset = draw_int(-8, 8);
    run.tokens = draw_int(0, 3);
    if (draw_below(2)) {
        run.parts = draw_arrays(s);
        run.ids = draw_address(s.call->ids);
        run.offsets = draw_below(2) ? s.call->offsets : NULL;
        run.cu_seqlens = draw_below(2) ? s.call->cu_seqlens : NULL;
    }
    IN_PORTIONS(t, run_as_plan, s.call, rope, s, run);
    posenc_rope_destroy(rope);
}

void fuzz_moves(trial *t) {
    posenc_rope_options options;
    posenc_rope *rope = draw_rope(t, &options);
    if (!rope) {
        return;
    }
    const int64_t moves = draw_below(8);
    const step s = draw_caches(&options, moves);
    const int64_t *from = draw_array(moves, 0, CACHE_ROWS - 1);
    const int64_t *to = draw_rarely() ? NULL : draw_array(moves, 0, CACHE_ROWS - 1);
    IN_PORTIONS(t, posenc_rope_move_rows, s.call, rope, s.parts, s.count, from, to, (size_t)moves);
    posenc_rope_destroy(rope);
}

void fuzz_norm_backward(trial *t) {
    posenc_rope_options options;
    posenc_rope *rope = draw_rope(t, &options);
    const int64_t heads = 1 + draw_below(4);
    const shape each = draw_shape(heads, 1 + draw_below(70));
    const posenc_norm *norm = draw_norm(each);
    const posenc_tensor in = draw_values(each);
    const posenc_tensor gradient = draw_values_of(each, POSENC_F32);
    const posenc_tensor weight = draw_view((shape){1, 1, heads, each.dim}, POSENC_F32);
    const posenc_tensor bias = draw_view((shape){1, 1, heads, each.dim}, POSENC_F32);
    const int wanted = draw_below(4);
    CALL(t, posenc_rope_norm_backward, rope, norm, &in, &gradient, wanted & 1 ? &weight : NULL,
         wanted & 2 ? &bias : NULL);
    posenc_rope_destroy(rope);
}

/* Copying the narrowed view reads all of it, so AddressSanitizer sees any byte outside the whole.
 */
void fuzz_narrow(trial *t) {
    const int64_t heads = 1 + draw_below(4);
    const posenc_tensor whole = draw_any_values(draw_shape(heads, 32 + 32 * draw_below(3)), NULL);
    const int32_t axis = draw_int32(POSENC_ALONG_BATCH, POSENC_ALONG_DIM);
    const int64_t unit = axis == POSENC_ALONG_DIM ? 16 : 1;
    const int64_t start = draw_usually(unit * draw_below(4));
    const int64_t count = draw_usually(unit * draw_below(4));
    posenc_rope_part part = {.size = sizeof part, .no_rotation = 1};
    if (!created(t, posenc_tensor_narrow(&whole, axis, start, count, &part.in, &t->error))) {
        require(part.in.dtype == 0, "a failure writes nothing");
        return;
    }
    const int64_t sizes[] = {part.in.batch, part.in.seq, part.in.heads, part.in.dim};
    require(sizes[axis - POSENC_ALONG_BATCH] == count, "a narrowed view has its count");
    part.out = draw_values((shape){sizes[0], sizes[1], sizes[2], sizes[3]});
    posenc_rope_options options;
    posenc_rope *rope = draw_rope(t, &options);
    CALL(t, posenc_rope_apply_parts, rope, &part, 1, &(posenc_call){.size = sizeof(posenc_call)});
    posenc_rope_destroy(rope);
}
