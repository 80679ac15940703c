#include "runtime/embedding.h"

#include "runtime/walk.h"

/* Computed rows of one span that stay in L1 while the batch passes through it. */
enum { SPAN_FLOATS = 4096 };

posenc_status penc_place_embeddings(const penc_embedding *handle, const posenc_tensor *view,
                                    penc_name name, const posenc_call *call,
                                    penc_embedding_job *job, posenc_error *error) {
    PENC_TRY_SIZE(view, name, dim, handle->dim, "the handle's dim", error);
    PENC_TRY(penc_read_call(call, &handle->machine, PENC_TAKES_BACKWARD, handle->subject,
                            &job->call, error));
    job->embedding = handle;
    const penc_position_rules rules = {.axes = 1, .whole = handle->whole_positions};
    return penc_place_tokens(&job->call, view->batch, view->seq, rules, &job->positions, error);
}

posenc_status penc_prepare_embedding_job(const penc_embedding *handle, const posenc_tensor *in,
                                         const posenc_tensor *out, const posenc_call *call,
                                         penc_embedding_job *job, posenc_error *error) {
    PENC_TRY(in ? penc_check_in_out(in, out, -1, error)
                : penc_check_view(out, PENC_OUTPUT, PENC_NAME("out"), error));
    PENC_TRY(penc_place_embeddings(handle, out, PENC_NAME("out"), call, job, error));
    if (!in && job->call.operation == POSENC_OP_BACKWARD) {
        return PENC_INVALID(error, "in is NULL, but backward needs the output's gradient there");
    }
    job->in = in;
    job->out = out;
    return penc_check_positions_apart(&job->positions, out, PENC_NAME("out"), error);
}

static void add_span(const penc_embedding_job *job, penc_pass pass, const penc_span *span,
                     const void **rows, float *scratch) {
    const penc_embedding *embedding = job->embedding;
    const penc_add_arguments arguments = {rows, embedding->row_dtype, embedding->input_scale};
    /* A row that is wider than the scratch goes in pieces, and cannot be kept for the next span. */
    const bool kept = span->repeats && embedding->dim <= PENC_SCRATCH_FLOATS;
    double at[PENC_MAX_SPAN];
    penc_get_positions(&job->positions, span->batch, span->first, kept ? 0 : span->count, 0, at);
    for (; pass.first_channel < embedding->dim; pass.first_channel += pass.width) {
        pass.width = penc_min(embedding->dim - pass.first_channel, PENC_SCRATCH_FLOATS);
        for (int64_t t = 0; !kept && t < span->count; t++) {
            rows[t] = embedding->row(embedding, at[t], pass.first_channel, pass.width,
                                     scratch + t * penc_whole_lines(pass.width));
        }
        penc_run_span(&pass, span, embedding->machine.kernels->add, &arguments);
    }
}

static void run_part(const void *context, penc_part part) {
    const penc_embedding_job *job = context;
    const penc_embedding *embedding = job->embedding;
    const penc_kernels *kernels = embedding->machine.kernels;
    const posenc_tensor *out = job->out;
    const int64_t fitting = SPAN_FLOATS / penc_whole_lines(embedding->dim);
    const penc_grid grid = {.batch = out->batch,
                            .seq = out->seq,
                            .heads = out->heads,
                            .span_limit = penc_max(penc_min(fitting, PENC_MAX_SPAN), 1),
                            .rows_agree = penc_rows_agree(&job->positions)};
    const penc_pass pass = {.in = job->in,
                            .out = out,
                            .width = embedding->dim,
                            .streamer = penc_choose_streamer(kernels, job->in, out)};
    const bool backward = job->call.operation == POSENC_OP_BACKWARD;

    _Alignas(PENC_LINE_BYTES) float scratch[PENC_SCRATCH_FLOATS];
    const void *rows[PENC_MAX_SPAN];
    const penc_scale_arguments scaling = {scratch};
    for (int64_t t = 0; backward && t < grid.span_limit; t++) {
        scratch[t] = embedding->input_scale;
    }
    penc_walk walk = penc_start_walk(&grid, part);
    while (penc_next_span(&walk)) {
        if (backward) {
            penc_run_span(&pass, &walk.span, kernels->scale, &scaling);
        } else {
            add_span(job, pass, &walk.span, rows, scratch);
        }
    }
    penc_finish_streaming(pass.streamer);
}

void penc_run_embedding_job(const penc_embedding_job *job) {
    if (!penc_is_empty(job->out)) {
        penc_run(job->call.threads, penc_view_bytes(job->out), run_part, job);
    }
}
