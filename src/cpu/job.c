#include "cpu/job.h"

#include "base/stack.h"

/* A view that repeats its elements needs no memory for them, so only this limits a call's time. */
#define MOST_REPEATED_ELEMENTS (INT64_C(1) << 36)

#define OUT_GRADIENT_NAME PENC_NAME("out_gradient")

posenc_status penc_place_job(const penc_encoder *encoder, const posenc_tensor *view,
                             const posenc_call *call, penc_job *job, posenc_error *error) {
    job->encoder = encoder;
    job->kernels = encoder->machine.kernels;
    PENC_TRY(penc_read_call(call, encoder->takes, encoder->subject, &job->call, error));
    PENC_TRY(penc_describe_tokens(&job->call, view->batch, view->seq, encoder->axes, &job->tokens,
                                  error));
    job->tokens.idle = penc_is_empty(view);
    PENC_TRY(penc_check_positions(&job->tokens, encoder->whole_positions, error));
    if (!(encoder->takes & PENC_TAKES_KEYS)) {
        job->keys.ids = NULL;
        return POSENC_OK;
    }
    PENC_TRY(
        penc_describe_keys(&job->call, view->batch, view->dim, encoder->axes, &job->keys, error));
    job->keys.idle = job->tokens.idle;
    return penc_check_positions(&job->keys, encoder->whole_positions, error);
}

posenc_status penc_check_job_apart(const penc_job *job, const posenc_tensor *out, penc_name name,
                                   posenc_error *error) {
    PENC_TRY(penc_check_positions_apart(&job->tokens, out, name, error));
    return job->keys.ids ? penc_check_positions_apart(&job->keys, out, name, error) : POSENC_OK;
}

posenc_status penc_prepare_job(const penc_encoder *encoder, const posenc_tensor *in,
                               const posenc_tensor *out, const posenc_call *call, penc_job *job,
                               posenc_error *error) {
    job->in = in;
    job->out = out;
    PENC_TRY(in ? penc_check_in_out(in, out, error)
                : penc_check_view(out, PENC_OUTPUT, PENC_NAME("out"), error));
    PENC_TRY(penc_place_job(encoder, out, call, job, error));
    if (!in && job->call.operation == POSENC_OP_BACKWARD) {
        return PENC_INVALID(error, "in is NULL, but backward needs the output's gradient there");
    }
    return penc_check_job_apart(job, out, PENC_NAME("out"), error);
}

posenc_status penc_prepare_gradient_job(const penc_encoder *encoder,
                                        const posenc_tensor *out_gradient, const posenc_call *call,
                                        penc_job *job, posenc_error *error) {
    job->in = out_gradient;
    job->out = NULL;
    PENC_TRY(penc_check_view(out_gradient, PENC_INPUT, OUT_GRADIENT_NAME, error));
    if (penc_view_bytes(out_gradient) > penc_bytes(out_gradient->dtype, MOST_REPEATED_ELEMENTS) &&
        penc_overlaps_itself(penc_whole(out_gradient))) {
        return PENC_RANGE(error, "out_gradient has more than 2^36 elements, which is the limit for "
                                 "a gradient whose strides repeat them");
    }
    return penc_place_job(encoder, out_gradient, call, job, error);
}

posenc_status penc_check_gradient_view(const penc_job *job, const posenc_tensor *view,
                                       penc_name name, posenc_error *error) {
    PENC_TRY(penc_check_view(view, PENC_FLOAT32 | PENC_WRITTEN, name, error));
    PENC_TRY(penc_check_apart(view, name, job->in, OUT_GRADIENT_NAME, error));
    return penc_check_job_apart(job, view, name, error);
}

typedef struct {
    const penc_job *job;
    const penc_visitor *visitor;
} job_walk;

static void walk_job_portion(const void *context, penc_portion portion) {
    const penc_job *job = ((const job_walk *)context)->job;
    const penc_visitor *visitor = ((const job_walk *)context)->visitor;
    const posenc_tensor *out = job->out;
    const bool agrees = penc_job_agrees(job);
    const bool whole_batch = agrees && visitor->whole_batch;
    const penc_grid grid = {.batch = whole_batch ? 1 : out->batch,
                            .seq = out->seq,
                            .heads = out->heads,
                            .span_limit = visitor->span_limit,
                            .batch_agrees = agrees};
    penc_walk walk = penc_start_walk(&grid, portion);
    void *scratch = PENC_SCRATCH(char, visitor->scratch_bytes + 1);
    penc_visit at = {.job = job,
                     .pass = {.in = job->in,
                              .out = out,
                              .width = out->dim,
                              .streamer = penc_choose_streamer(job->kernels, job->in, out)},
                     .span = &walk.span,
                     .batches = whole_batch ? out->batch : 1,
                     .scratch = scratch};
    while (penc_next_span(&walk)) {
        if (visitor->visit) {
            visitor->visit(&at);
        } else {
            penc_run_span(&at.pass, at.span, job->kernels->copy, NULL);
        }
    }
    penc_finish_streaming(at.pass.streamer);
}

void penc_walk_job(const penc_job *job, const penc_visitor *visitor) {
    const bool copies_in_place = !visitor->visit && job->in->data == job->out->data;
    if (!penc_is_empty(job->out) && !copies_in_place) {
        penc_run(&job->encoder->machine, &job->call, penc_view_bytes(job->out), walk_job_portion,
                 &(job_walk){job, visitor});
    }
}
