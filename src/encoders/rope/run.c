/* Running a checked step: each thread takes its tokens a span at a time, finds their angles, and
   passes every part through them. */
#include "base/stack.h"
#include "encoders/rope/heads.h"
#include "encoders/rope/job.h"
#include "encoders/rope/stages.h"

/* What each thread is given. */
typedef struct {
    const penc_rope_job *job;
    penc_grid grid;
    const penc_streamer *streamer; /* not NULL if some part is streamed */
} rope_plan;

PENC_INLINE void run_parts(const penc_rope_job *job, const penc_span *span,
                           const penc_angles *angles, bool streams, bool plain) {
    const posenc_rope *rope = job->rope;
    const penc_kernels *kernels = rope->machine.kernels;
    const penc_head_arguments rotation = {
        {.angles = angles, .width = rope->rotation.block, .transposed = job->step.transposed},
        rope,
        job->pairing};
    for (size_t i = 0; i < job->step.parts.count; i++) {
        const penc_part part = plain ? penc_plain_part(&job->step, i) : penc_part_at(&job->step, i);
        if (penc_is_empty(part.out)) {
            continue;
        }
        const penc_pass pass = {
            .in = part.in,
            .out = part.out,
            .slots = part.slots,
            .paged = part.paged,
            .width = part.in->dim,
            .streamer = streams ? penc_choose_streamer(kernels, part.in, part.out) : NULL};
        if (part.stages & ~PENC_ROTATE) {
            penc_run_stages(&part, job->step.call.operation, &pass, span, &rotation);
        } else if (part.stages || part.in->data != part.out->data) {
            penc_run_span(&pass, span,
                          part.stages ? penc_head_kernel(rope, job->pairing) : kernels->copy,
                          &rotation);
        }
    }
}

static inline penc_angles oriented(const penc_step *step, penc_angles angles) {
    return step->swapped ? (penc_angles){angles.sin, angles.cos} : angles;
}

static void find_angles(const penc_rope_job *job, const penc_span *span, float *scratch,
                        penc_angles *angles) {
    const penc_step *step = &job->step;
    if (job->source) {
        job->source(job, span, scratch, angles);
    } else {
        penc_span_angles(job->rope, &step->positions, span, step->amplitude, scratch, angles);
    }
    for (int64_t t = 0; step->swapped && t < span->count; t++) {
        angles[t] = oriented(step, angles[t]);
    }
}

static void run_rope_share(const void *context, penc_share share) {
    const rope_plan *plan = context;
    const penc_rope_job *job = plan->job;
    penc_angles angles[PENC_MAX_SPAN];
    float *scratch = PENC_SCRATCH(float, 2 * job->pitch * plan->grid.span_limit + 1);
    penc_walk walk = penc_start_walk(&plan->grid, share);
    while (penc_next_span(&walk)) {
        if (job->pitch != 0 && !walk.span.repeats) {
            find_angles(job, &walk.span, scratch, angles);
        }
        run_parts(job, &walk.span, angles, plan->streamer != NULL, !job->step.parts.given);
    }
    penc_finish_streaming(plan->streamer);
}

static PENC_NOINLINE void share_out_tokens(const penc_rope_job *job, int64_t bytes) {
    const penc_step *step = &job->step;
    rope_plan plan = {
        .job = job,
        .grid = {.batch = step->positions.batch,
                 .seq = step->positions.seq,
                 .span_limit = penc_min(penc_tokens_in_span(job->pitch), step->positions.seq),
                 .batch_agrees = job->batch_agrees}};
    bool joins_heads = false;
    for (size_t i = 0; i < step->parts.count; i++) {
        const penc_part part = penc_part_at(step, i);
        plan.grid.heads = penc_max(plan.grid.heads, part.in->heads);
        joins_heads |= part.given && part.given->norm && part.given->norm->across_heads;
        if (!plan.streamer && !(part.stages & ~PENC_ROTATE)) {
            plan.streamer = penc_choose_streamer(job->rope->machine.kernels, part.in, part.out);
        }
    }
    plan.grid.heads = joins_heads ? 1 : plan.grid.heads;
    penc_run(&job->rope->machine, &step->call, bytes, run_rope_share, &plan);
}

/* Decoding one token takes about as long as setting out on a walk, so it goes without. */
PENC_INLINE void run_only_token(const penc_rope_job *job) {
    const penc_step *step = &job->step;
    const bool cached = penc_holds_angles(job->rope, step->positions.lowest, step->amplitude) &&
                        !penc_is_per_channel(job->pairing);
    float *scratch = PENC_SCRATCH(float, cached ? 1 : 2 * job->pitch + 1);
    const penc_angles angles =
        oriented(step, penc_angles_at(job->rope, step->positions.lowest, step->amplitude, scratch));
    if (!step->parts.given) { /* twice, so that plain views pay nothing for stages */
        run_parts(job, &penc_only_token, &angles, false, true);
    } else {
        run_parts(job, &penc_only_token, &angles, false, false);
    }
}

PENC_HOT void penc_run_job(const penc_rope_job *job) {
    const penc_step *step = &job->step;
    const penc_positions *positions = &step->positions;
    int64_t bytes = 0;
    for (size_t i = 0; i < step->parts.count; i++) {
        bytes +=
            penc_view_bytes(step->parts.given ? &penc_given_part(step, i)->in : &step->parts.in[i]);
    }
    if (bytes == 0) {
        return;
    }
    if (positions->batch * positions->seq == 1 && bytes < PENC_BYTES_PER_THREAD && !job->source &&
        step->call.workers <= 1 && positions->lowest == positions->highest) {
        run_only_token(job);
    } else {
        share_out_tokens(job, bytes);
    }
}
