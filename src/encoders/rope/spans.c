/* Each thread takes its tokens a span at a time, finds their angles, and passes every part through
   them. */
#include "encoders/rope/spans.h"

#include "base/stack.h"
#include "encoders/rope/stages.h"

typedef struct {
    const posenc_rope_plan *plan;
    const penc_positions *positions;
    penc_grid grid;
    const penc_streamer *streamer; /* not NULL if some part is streamed */
    bool rotates, has_tiles_by_head;
} rope_job;

/* From a token's place to the next token's, for prefetching; 0 if there is none. */
static int64_t bytes_to_next(const rope_job *job, const penc_route_arguments *at) {
    const bool ends = at->token + at->tokens == job->grid.seq;
    if (ends && at->batch + 1 == job->grid.batch) {
        return 0;
    }
    const penc_route *route = at->route;
    const penc_place next =
        penc_place_of(&route->slots, at->batch + ends, ends ? 0 : at->token + at->tokens);
    return next.row < 0 ? 0 : penc_place_bytes(route, next) - penc_place_bytes(route, at->place);
}

/* How many of the next `most` tokens go to neighbouring rows of one page. */
static int64_t count_tile(const penc_route_arguments *at, int64_t most) {
    const penc_slots *slots = &at->route->slots;
    most = penc_min(most, at->route->tile_tokens);
    if (!slots->entries) {
        return most;
    }
    most = slots->page_rows ? penc_min(most, slots->page_rows - at->place.row) : most;
    const int64_t *first = slots->entries + at->batch * slots->pitch + at->token;
    int64_t count = 1;
    while (count < most && first[count] == first[0] + count) {
        count++;
    }
    return count;
}

static void run_by_token(const rope_job *job, const penc_span *span, const penc_streamer *streamer,
                         penc_route_arguments *at) {
    const penc_route *route = at->route;
    const posenc_tensor *in = route->part.in;
    penc_strips heads = route->heads;
    at->head = 0;
    if (span->heads.count > 1) {
        at->head = penc_portion_start(in->heads, span->heads);
        heads.count = penc_portion_end(in->heads, span->heads) - at->head;
    }
    heads.in_ahead =
        job->grid.seq > 1 ? penc_bytes(in->dtype, in->seq_stride) : penc_batch_step(in);
    const bool streams = streamer && penc_can_stream(&heads);
    at->batch = span->batch;
    const bool imports = route->staged && route->turn_norms && span->count > 1;
    penc_kernel *kernel = imports ? penc_run_normed : route->kernel;
    float *weights = imports ? PENC_SCRATCH(float, heads.width) : NULL;
    if (imports) {
        penc_import_weights(at, weights);
    }
    for (; heads.count > 0 && heads.token < span->count; heads.token += at->tokens) {
        at->token = span->first + heads.token;
        at->place = penc_place_of(&route->slots, at->batch, at->token);
        at->tokens = 1;
        if (at->place.row < 0) {
            continue;
        }
        if (route->tile_tokens > 1) {
            at->tokens = count_tile(at, span->count - heads.token);
        }
        heads.in = penc_element(in, at->batch, at->token, at->head, 0);
        heads.out =
            route->heads.out + penc_place_bytes(route, at->place) + at->head * heads.out_step;
        heads.out_ahead = streams || route->slots.in_place ? 0 : bytes_to_next(job, at);
        penc_run_strips(streams ? streamer : NULL, &heads, kernel, at);
    }
    at->rotation.block.weights = NULL;
}

static const penc_streamer *streamer_of(const posenc_rope_plan *plan, const penc_route *route,
                                        int64_t tokens) {
    posenc_tensor in = *route->part.in;
    in.seq = tokens;
    return route->staged ? NULL
                         : penc_choose_streamer(plan->rope->machine.kernels, &in, route->part.out);
}

static void run_route(const rope_job *job, const penc_span *span, penc_route_arguments *at) {
    const posenc_rope_plan *plan = job->plan;
    const penc_route *route = at->route;
    const penc_streamer *streamer = job->streamer ? streamer_of(plan, route, job->grid.seq) : NULL;
    if (route->slots.entries || route->staged) {
        run_by_token(job, span, streamer, at);
    } else if (route->stages || !route->slots.in_place) {
        const penc_pass pass = {.in = route->part.in,
                                .out = route->part.out,
                                .first_channel = 0,
                                .width = route->heads.width,
                                .streamer = streamer,
                                .sheet_kernel = route->stages ? penc_rotate_sheet : NULL};
        penc_run_span(&pass, span,
                      route->stages ? penc_head_kernel(plan->rope, plan->pairing)
                                    : plan->rope->machine.kernels->copy,
                      at);
    }
}

static void find_angles(const rope_job *job, const penc_span *span, float *scratch,
                        penc_angles *angles) {
    const posenc_rope_plan *plan = job->plan;
    if (plan->source) {
        plan->source(plan, job->positions, span, scratch, angles);
    } else {
        penc_span_angles(plan->rope, job->positions, span, plan->step.amplitude, scratch, angles);
    }
    for (int64_t t = 0; plan->step.swapped && t < span->count; t++) {
        angles[t] = penc_oriented(&plan->step, angles[t]);
    }
}

/* Runs the routes whose `by_head` equals the argument. A route that goes by head needs no angles,
   so it can take longer spans, which let its tiles fill whole cache lines. */
static void run_routes_of(const rope_job *job, const penc_grid *grid, penc_portion portion,
                          bool by_head) {
    const posenc_rope_plan *plan = job->plan;
    penc_angles angles[PENC_MAX_SPAN];
    angles[0] = (penc_angles){NULL, NULL}; /* or GCC warns that the array is uninitialised */
    penc_route_arguments at;
    penc_start_arguments(plan, angles, &at);
    const int64_t floats = by_head ? 1 : 2 * plan->pitch * grid->span_limit + 1;
    float *scratch = PENC_SCRATCH(float, floats);
    penc_walk walk = penc_start_walk(grid, portion);
    while (penc_next_span(&walk)) {
        if (job->rotates && !by_head && !walk.span.repeats) {
            find_angles(job, &walk.span, scratch, angles);
        }
        for (at.route = plan->routes; at.route < plan->routes_end; at.route++) {
            if (at.route->by_head == by_head) {
                run_route(job, &walk.span, &at);
            }
        }
    }
}

static void run_rope_portion(const void *context, penc_portion portion) {
    const rope_job *job = context;
    run_routes_of(job, &job->grid, portion, false);
    if (job->has_tiles_by_head) {
        penc_grid longer = job->grid;
        longer.span_limit = PENC_MAX_SPAN;
        run_routes_of(job, &longer, portion, true);
    }
    penc_finish_streaming(job->streamer);
}

void penc_run_spans(const posenc_rope_plan *plan, const penc_positions *positions,
                    const posenc_call *call) {
    const int64_t bytes = plan->token_bytes * positions->batch * positions->seq;
    rope_job job = {
        plan, positions,
        .grid = {.batch = positions->batch,
                 .seq = positions->seq,
                 .span_limit = penc_min(penc_tokens_in_span(plan->pitch, plan->rope->rotation.dim),
                                        positions->seq),
                 .batch_agrees = plan->batch_agrees}};
    /* A row that is named twice keeps the later token, so such a call must keep their order. */
    const bool may_reorder = call->workers > 1 || (positions->batch > 1 && positions->seq > 1) ||
                             penc_may_use_threads(&plan->rope->machine, call, bytes);
    bool joins_heads = false;
    for (const penc_route *route = plan->routes; route < plan->routes_end; route++) {
        const posenc_norm *norm = route->part.fields->norm;
        job.grid.heads = penc_max(job.grid.heads, route->heads.count);
        job.rotates |= (route->stages & PENC_ROTATE) != 0;
        job.has_tiles_by_head |= route->by_head;
        joins_heads |= norm && norm->across_heads;
        job.streamer = job.streamer ? job.streamer : streamer_of(plan, route, positions->seq);
        if (may_reorder && route->slots.entries && !job.grid.in_order) {
            const bool pooled = route->slots.page_rows != 0 || route->out_batch_step == 0;
            job.grid.in_order = penc_slots_repeat(&route->slots, positions, pooled);
        }
    }
    job.grid.heads = joins_heads ? 1 : job.grid.heads;
    penc_run(&plan->rope->machine, call, bytes, run_rope_portion, &job);
}
