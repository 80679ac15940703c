#include "encoders/rope/apply.h"

#include "runtime/overlap.h"

/* Table rows of one span that stay in L1 while the heads pass through it. */
enum { SPAN_FLOATS = 4096 };

static inline const int64_t *slots_of(const penc_rope_job *job, int64_t view) {
    return job->call.slots ? job->call.slots[view] : NULL;
}

static posenc_status check_slotted(const penc_rope_job *job, int64_t view, posenc_error *error) {
    const posenc_tensor *in = &job->in[view];
    const posenc_tensor *out = &job->out[view];
    const penc_name in_name = penc_rope_view_name(job, "in", view);
    const penc_name name = penc_rope_view_name(job, "out", view);
    PENC_TRY(penc_check_view(in, PENC_INPUT, in_name, error));
    PENC_TRY(penc_check_view(out, PENC_OUTPUT, name, error));
    if (out->batch != 1) {
        PENC_TRY_SIZE(out, name, batch, in->batch, "the input's, or else 1", error);
    }
    PENC_TRY_SIZE(out, name, heads, in->heads, "the input's", error);
    PENC_TRY_SIZE(out, name, dim, in->dim, "the input's", error);
    PENC_TRY(penc_check_apart(out, name, in, in_name, error));
    const int64_t *slots = slots_of(job, view);
    const int64_t tokens = penc_is_empty(in) ? 0 : in->batch * in->seq;
    for (int64_t token = 0; token < tokens; token++) {
        if (slots[token] < -1 || slots[token] >= out->seq) {
            return PENC_RANGE(error,
                              "call.slots[%" PRId64 "][%" PRId64 "] is %" PRId64
                              "; it must be -1, or one of the output's %" PRId64 " rows",
                              view, token, slots[token], out->seq);
        }
    }
    return POSENC_OK;
}

/* Checks one view's output against all that another view reads or writes. */
static posenc_status check_apart_from(const penc_rope_job *job, int64_t view, int64_t other,
                                      posenc_error *error) {
    const posenc_tensor *out = &job->out[view];
    const posenc_tensor *in = &job->in[other];
    const penc_name name = penc_rope_view_name(job, "out", view);
    if (other < view) {
        PENC_TRY(penc_check_apart(out, name, &job->out[other],
                                  penc_rope_view_name(job, "out", other), error));
    }
    if (other != view && in->data != job->out[other].data) {
        PENC_TRY(penc_check_apart(out, name, in, penc_rope_view_name(job, "in", other), error));
    }
    if (slots_of(job, other) && !penc_is_empty(in)) {
        PENC_TRY(penc_check_array_apart(out, name, slots_of(job, other), POSENC_I64,
                                        in->batch * in->seq, (penc_name){"call.slots", (int)other},
                                        error));
    }
    return POSENC_OK;
}

static inline posenc_status check_views(const penc_rope_job *job, posenc_error *error) {
    for (int64_t view = 0; view < job->count; view++) {
        const posenc_tensor *in = &job->in[view];
        const penc_name name = penc_rope_view_name(job, "in", view);
        PENC_TRY(slots_of(job, view) ? check_slotted(job, view, error)
                                     : penc_check_in_out(in, &job->out[view], name.index, error));
        PENC_TRY_SIZE(in, name, dim, job->rope->dim, "the handle's dim", error);
        PENC_TRY_SIZE(in, name, batch, job->in->batch, "as in the first view", error);
        PENC_TRY_SIZE(in, name, seq, job->in->seq, "as in the first view", error);
    }
    for (int64_t view = 0; (job->count > 1 || job->call.slots) && view < job->count; view++) {
        for (int64_t other = 0; other < job->count; other++) {
            PENC_TRY(check_apart_from(job, view, other, error));
        }
    }
    return POSENC_OK;
}

static void own_rows(const penc_rope_job *job, const penc_span *span, float *scratch,
                     penc_angles *rows) {
    penc_rope_span_rows(job->rope, &job->positions, span, job->amplitude, scratch, rows);
}

posenc_status penc_prepare_rope_job(const posenc_rope *handle, const posenc_tensor *in,
                                    const posenc_tensor *out, size_t count, const posenc_call *call,
                                    int takes, const char *subject, penc_rope_job *job,
                                    posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY_NOT_NULL(in, error);
    PENC_TRY_NOT_NULL(out, error);
    if (count == 0 || count > PENC_MAX_VIEWS) {
        return PENC_FAIL(error, count == 0 ? POSENC_ERROR_INVALID : POSENC_ERROR_RANGE,
                         "count is %zu; it must be from 1 to %d", count, PENC_MAX_VIEWS);
    }
    PENC_TRY(penc_read_call(call, &handle->machine, takes, subject, &job->call, error));
    job->rope = handle;
    job->in = in;
    job->out = out;
    job->count = (int64_t)count;
    job->source = own_rows;
    job->pairing = handle->pairing;
    job->pitch = handle->pitch;
    job->amplitude = handle->scaling.amplitude;
    job->rows_agree = true;
    if (job->call.operation == POSENC_OP_INVERSE) {
        job->amplitude = 1 / job->amplitude;
    } else if (job->call.operation == POSENC_OP_SHIFT) {
        job->amplitude = 1;
    }
    return check_views(job, error);
}

/* What each thread is given. */
typedef struct {
    const penc_rope_job *job;
    penc_grid grid;
    bool may_stream;
} plan;

static void rotate_part(const void *context, penc_part part) {
    const plan *work = context;
    const penc_rope_job *job = work->job;
    const posenc_rope *rope = job->rope;
    const penc_kernels *kernels = rope->machine.kernels;
    const int32_t operation = job->call.operation;
    /* The swapped layout turns by π/2 - a: its sine and cosine trade places, and shifts go
     * backward. */
    const bool swapped = rope->layout == POSENC_LAYOUT_COMPAT_SWAPPED;
    const bool shifts = operation == POSENC_OP_SHIFT;

    _Alignas(PENC_LINE_BYTES) float scratch[PENC_SCRATCH_FLOATS];
    penc_angles rows[PENC_MAX_SPAN];
    const penc_rotate_arguments arguments = {.angles = rows,
                                             .start = rope->start,
                                             .width = rope->width,
                                             .block = rope->block,
                                             .transposed =
                                                 shifts ? swapped : operation != POSENC_OP_FORWARD};
    penc_walk walk = penc_start_walk(&work->grid, part);
    while (penc_next_span(&walk)) {
        if (rope->width != 0 && !walk.span.repeats) {
            job->source(job, &walk.span, scratch, rows);
            for (int64_t t = 0; swapped && !shifts && t < walk.span.count; t++) {
                rows[t] = (penc_angles){rows[t].sin, rows[t].cos};
            }
        }
        for (int64_t view = 0; view < job->count; view++) {
            const posenc_tensor *in = &job->in[view];
            const posenc_tensor *out = &job->out[view];
            const penc_pass pass = {.in = in,
                                    .out = out,
                                    .slots = slots_of(job, view),
                                    .width = rope->dim,
                                    .stream =
                                        work->may_stream &&
                                        penc_should_stream(in, out, rope->start | rope->block / 2)};
            if (rope->width != 0) {
                penc_run_span(&pass, &walk.span, kernels->rotate[job->pairing], &arguments);
            } else if (in->data != out->data) {
                penc_run_span(&pass, &walk.span, kernels->copy, NULL);
            }
        }
    }
    if (work->may_stream) {
        kernels->finish_streaming();
    }
}

posenc_status penc_run_rope_job(const penc_rope_job *job, posenc_error *error) {
    const penc_positions *positions = &job->positions;
    const bool has_arrays = positions->ids || positions->offsets || positions->cu_seqlens;
    int64_t bytes = 0;
    int64_t heads = 0;
    for (int64_t view = 0; view < job->count; view++) {
        if (has_arrays) {
            PENC_TRY(penc_check_positions_apart(positions, &job->out[view],
                                                penc_rope_view_name(job, "out", view), error));
        }
        bytes += penc_view_bytes(&job->in[view]);
        heads = penc_max(heads, job->in[view].heads);
    }
    if (bytes == 0) {
        return POSENC_OK;
    }
    plan work = {.job = job,
                 .grid = {.batch = job->in->batch,
                          .seq = job->in->seq,
                          .heads = heads,
                          .span_limit = 1,
                          .rows_agree = job->rows_agree && penc_rows_agree(positions)},
                 .may_stream = bytes >= PENC_STREAM_BYTES};
    if (work.grid.seq > 1) {
        const int64_t fitting = SPAN_FLOATS / penc_max(2 * job->pitch, 1);
        work.grid.span_limit = penc_max(penc_min(fitting, PENC_MAX_SPAN), 1);
    }
    penc_run(job->call.threads, bytes, rotate_part, &work);
    return POSENC_OK;
}

posenc_status posenc_rope_apply_ex(const posenc_rope *handle, const posenc_tensor *in,
                                   const posenc_tensor *out, size_t count, const posenc_call *call,
                                   posenc_error *error) {
    const bool invertible = handle && penc_is_rotation(handle->layout);
    const int takes = PENC_TAKES_BACKWARD | PENC_TAKES_SLOTS |
                      (invertible ? PENC_TAKES_INVERSE | PENC_TAKES_SHIFT : 0);
    penc_rope_job job;
    PENC_TRY(penc_prepare_rope_job(handle, in, out, count, call, takes,
                                   invertible ? "RoPE" : "a layout that is not a rotation", &job,
                                   error));
    PENC_TRY(penc_rope_place(handle, &job.call, in->batch, in->seq, &job.positions, error));
    return penc_run_rope_job(&job, error);
}

posenc_status posenc_rope_apply(const posenc_rope *handle, const posenc_tensor *in,
                                const posenc_tensor *out, int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return posenc_rope_apply_ex(handle, in, out, 1, &call, error);
}
