#include "cpu/embedding.h"

#include <math.h>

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

posenc_status penc_prepare_embedding_job(const penc_embedding *embedding, const posenc_tensor *in,
                                         const posenc_tensor *out, const posenc_call *call,
                                         penc_job *job, posenc_error *error) {
    PENC_TRY(penc_prepare_job(&embedding->encoder, in, out, call, job, error));
    PENC_TRY_SIZE(out, PENC_NAME("out"), dim, embedding->table.dim, "the handle's dim", error);
    return POSENC_OK;
}

/* The rows of a span's tokens, and the values of those that are computed. */
typedef struct {
    const void *rows[PENC_MAX_SPAN];
    float computed[];
} span_rows;

static void find_span_rows(const penc_visit *at, int64_t first, int64_t width) {
    const penc_embedding *embedding = (const penc_embedding *)at->job->encoder;
    const penc_span *span = at->span;
    span_rows *found = at->scratch;
    double positions[PENC_MAX_SPAN];
    const int32_t axes = penc_given_axes(&at->job->tokens);
    penc_get_positions(&at->job->tokens, span->batch, span->first, span->count, 0, positions);
    for (int32_t axis = 1; axis < axes; axis++) {
        penc_get_positions(&at->job->tokens, span->batch, span->first, span->count, axis,
                           positions + axis * span->count);
    }
    for (int64_t t = 0; t < span->count; t++) {
        const double row = positions[t] + (double)embedding->row_offset;
        if (axes == 1 && penc_is_cached(row, embedding->table.seq)) {
            found->rows[t] = penc_element(&embedding->table, 0, (int64_t)row, 0, first);
        } else {
            float *values = found->computed + t * penc_whole_lines(width);
            embedding->compute(embedding, (penc_point){positions + t, axes > 1 ? span->count : 0},
                               (penc_row_piece){first, first + width, values});
            found->rows[t] = values;
        }
    }
}

static void embed_span(penc_visit *at) {
    const penc_embedding *embedding = (const penc_embedding *)at->job->encoder;
    const int64_t dim = embedding->table.dim;
    const penc_add_arguments arguments = {((span_rows *)at->scratch)->rows, embedding->table.dtype,
                                          embedding->input_scale};
    penc_pass *pass = &at->pass;
    for (pass->first_channel = 0; pass->first_channel < dim; pass->first_channel += pass->width) {
        pass->width = penc_min(dim - pass->first_channel, WIDEST_PIECE);
        /* A row that goes in pieces cannot be kept for the next span. */
        if (!at->span->repeats || dim > WIDEST_PIECE) {
            find_span_rows(at, pass->first_channel, pass->width);
        }
        penc_run_span(pass, at->span, at->job->kernels->add, &arguments);
    }
}

static void embed_span_backward(penc_visit *at) {
    float scales[PENC_MAX_SPAN];
    const float scale = ((const penc_embedding *)at->job->encoder)->input_scale;
    for (int64_t t = 0; t < PENC_MAX_SPAN; t++) {
        scales[t] = scale;
    }
    penc_run_span(&at->pass, at->span, at->job->kernels->scale, &(penc_scale_arguments){scales});
}

void penc_run_embedding_job(const penc_job *job) {
    const int64_t pitch = penc_whole_lines(penc_min(job->out->dim, WIDEST_PIECE));
    /* The positions of a span, on all axes, lie in one array. */
    const int64_t most = penc_min(PENC_MAX_SPAN / job->encoder->axes, job->out->seq);
    const int64_t tokens = penc_clamp(SPAN_FLOATS / pitch, 1, most);
    const bool backward = job->call.operation == POSENC_OP_BACKWARD;
    penc_walk_job(job, &(penc_visitor){.visit = backward ? embed_span_backward : embed_span,
                                       .span_limit = tokens,
                                       .scratch_bytes = (int64_t)sizeof(span_rows) +
                                                        penc_bytes(POSENC_F32, tokens * pitch)});
}
