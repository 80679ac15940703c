#include "cpu/embedding.h"

#include <math.h>

#include "base/stack.h"
#include "cpu/walk.h"

/* Computed rows of one span that stay in L1 while the batch passes through it. */
enum { SPAN_FLOATS = 4096 };
/* A wider row goes in pieces. */
enum { WIDEST_PIECE = 16384 };

posenc_status penc_resolve_padding(int32_t has_padding, int64_t padding_position, int64_t least,
                                   int64_t most, double *position, posenc_error *error) {
    PENC_TRY(penc_check_choice("has_padding", has_padding, 0, 1, error));
    if (!has_padding && padding_position != 0) {
        return PENC_INVALID(error, "padding_position is %" PRId64 ", but has_padding is 0",
                            padding_position);
    }
    *position = has_padding ? (double)padding_position : (double)NAN;
    return has_padding ? penc_check_count("padding_position", padding_position, least, most, error)
                       : POSENC_OK;
}

posenc_status penc_place_embeddings(const penc_embedding *handle, const posenc_tensor *view,
                                    penc_name name, const posenc_call *call,
                                    penc_embedding_job *job, posenc_error *error) {
    PENC_TRY_SIZE(view, name, dim, handle->dim, "the handle's dim", error);
    PENC_TRY(penc_read_call(call, PENC_TAKES_BACKWARD, handle->subject, &job->call, error));
    job->embedding = handle;
    PENC_TRY(penc_describe_tokens(&job->call, view->batch, view->seq, handle->axes, &job->positions,
                                  error));
    return penc_check_positions(&job->positions, handle->whole_positions, error);
}

posenc_status penc_prepare_embedding_job(const penc_embedding *handle, const posenc_tensor *in,
                                         const posenc_tensor *out, const posenc_call *call,
                                         penc_embedding_job *job, posenc_error *error) {
    PENC_TRY(in ? penc_check_in_out(in, out, error)
                : penc_check_view(out, PENC_OUTPUT, PENC_NAME("out"), error));
    PENC_TRY(penc_place_embeddings(handle, out, PENC_NAME("out"), call, job, error));
    if (!in && job->call.operation == POSENC_OP_BACKWARD) {
        return PENC_INVALID(error, "in is NULL, but backward needs the output's gradient there");
    }
    job->in = in;
    job->out = out;
    return penc_check_positions_apart(&job->positions, out, PENC_NAME("out"), error);
}

static void embed_span(const penc_embedding_job *job, penc_pass pass, const penc_span *span,
                       const void **rows, float *scratch) {
    const penc_embedding *embedding = job->embedding;
    const penc_add_arguments arguments = {rows, embedding->row_dtype, embedding->input_scale};
    /* A row that goes in pieces cannot be kept for the next span. */
    const bool kept = span->repeats && embedding->dim <= WIDEST_PIECE;
    double at[PENC_MAX_SPAN];
    const int32_t axes = penc_given_axes(&job->positions);
    for (int32_t axis = 0; !kept && axis < axes; axis++) {
        penc_get_positions(&job->positions, span->batch, span->first, span->count, axis,
                           at + axis * span->count);
    }
    for (; pass.first_channel < embedding->dim; pass.first_channel += pass.width) {
        pass.width = penc_min(embedding->dim - pass.first_channel, WIDEST_PIECE);
        for (int64_t t = 0; !kept && t < span->count; t++) {
            const penc_point position = {at + t, axes > 1 ? span->count : 0};
            rows[t] = embedding->row(embedding, position, pass.first_channel, pass.width,
                                     scratch + t * penc_whole_lines(pass.width));
        }
        penc_run_span(&pass, span, embedding->machine.kernels->add, &arguments);
    }
}

static void embed_portion(const void *context, penc_portion portion) {
    const penc_embedding_job *job = context;
    const penc_embedding *embedding = job->embedding;
    const penc_kernels *kernels = embedding->machine.kernels;
    const posenc_tensor *out = job->out;
    const int64_t fitting = SPAN_FLOATS / penc_whole_lines(embedding->dim);
    /* The positions of a span, on all axes, share one array. */
    const int64_t placed = embedding->axes > 1 ? PENC_MAX_SPAN / embedding->axes : PENC_MAX_SPAN;
    const penc_grid grid = {.batch = out->batch,
                            .seq = out->seq,
                            .heads = out->heads,
                            .span_limit = penc_max(penc_min(fitting, placed), 1),
                            .batch_agrees = penc_batch_agrees(&job->positions)};
    const penc_pass pass = {.in = job->in,
                            .out = out,
                            .width = embedding->dim,
                            .streamer = penc_choose_streamer(kernels, job->in, out)};
    const bool backward = job->call.operation == POSENC_OP_BACKWARD;

    float *scratch = PENC_SCRATCH(
        float, grid.span_limit *penc_whole_lines(penc_min(embedding->dim, WIDEST_PIECE)));
    const void *rows[PENC_MAX_SPAN];
    const penc_scale_arguments scaling = {scratch};
    for (int64_t t = 0; backward && t < grid.span_limit; t++) {
        scratch[t] = embedding->input_scale;
    }
    penc_walk walk = penc_start_walk(&grid, portion);
    while (penc_next_span(&walk)) {
        if (backward) {
            penc_run_span(&pass, &walk.span, kernels->scale, &scaling);
        } else {
            embed_span(job, pass, &walk.span, rows, scratch);
        }
    }
    penc_finish_streaming(pass.streamer);
}

void penc_run_embedding_job(const penc_embedding_job *job) {
    if (!penc_is_empty(job->out)) {
        penc_run(&job->embedding->machine, &job->call, penc_view_bytes(job->out), embed_portion,
                 job);
    }
}
