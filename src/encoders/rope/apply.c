#include "encoders/rope/apply.h"

#include "encoders/rope/heads.h"
#include "runtime/overlap.h"

/* Table rows of one span that stay in L1 while the heads pass through it. */
enum { SPAN_FLOATS = 2048 };
/* Where in the scratch the split rows start, and how much of it they may take. */
enum { SPLIT_FLOATS = PENC_SCRATCH_FLOATS / 2 };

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

PENC_INLINE posenc_status check_views(const penc_rope_job *job, posenc_error *error) {
    for (int64_t view = 0; view < job->count; view++) {
        const posenc_tensor *in = &job->in[view];
        const penc_name name = penc_rope_view_name(job, "in", view);
        if (slots_of(job, view)) {
            PENC_TRY(check_slotted(job, view, error));
        } else if (job->in != job->out || !penc_is_plain_view(in, PENC_OUTPUT)) {
            PENC_TRY(penc_check_in_out(in, &job->out[view], name.index, error));
        }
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

PENC_INLINE posenc_status prepare_job(const posenc_rope *handle, const posenc_tensor *in,
                                      const posenc_tensor *out, size_t count,
                                      const posenc_call *call, int takes, const char *subject,
                                      penc_rope_job *job, posenc_error *error) {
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

posenc_status penc_prepare_rope_job(const posenc_rope *handle, const posenc_tensor *in,
                                    const posenc_tensor *out, size_t count, const posenc_call *call,
                                    int takes, const char *subject, penc_rope_job *job,
                                    posenc_error *error) {
    return prepare_job(handle, in, out, count, call, takes, subject, job, error);
}

/* What each thread is given. */
typedef struct {
    const penc_rope_job *job;
    penc_grid grid;
    const penc_streamer *streamer; /* not NULL if some view is streamed */
    bool splits; /* some view is bfloat16 in and out, and goes faster with split table rows */
} plan;

/* The table rows of one span. */
typedef struct {
    penc_head_arguments arguments;
    penc_angles rows[PENC_MAX_SPAN];
    penc_angles split_rows[PENC_MAX_SPAN];
    _Alignas(PENC_LINE_BYTES) float scratch[PENC_SCRATCH_FLOATS];
} span_tables;

PENC_INLINE void start_tables(const plan *work, span_tables *tables) {
    const penc_rope_job *job = work->job;
    const int32_t operation = job->call.operation;
    /* The swapped layout turns by π/2 - a, so its shifts go backward. */
    const bool transposed = operation == POSENC_OP_SHIFT
                                ? job->rope->layout == POSENC_LAYOUT_COMPAT_SWAPPED
                                : operation != POSENC_OP_FORWARD;
    tables->arguments = (penc_head_arguments){
        {tables->rows, work->splits ? tables->split_rows : NULL, job->rope->block, transposed},
        job->rope,
        job->pairing};
}

/* Puts the rows that a source gave into the form that the kernels read. */
PENC_INLINE void finish_tables(const plan *work, int64_t count, span_tables *tables) {
    const penc_rope_job *job = work->job;
    const posenc_rope *rope = job->rope;
    penc_angles *rows = tables->rows;
    if (rope->layout == POSENC_LAYOUT_COMPAT_SWAPPED && job->call.operation != POSENC_OP_SHIFT) {
        for (int64_t t = 0; t < count; t++) {
            rows[t] = (penc_angles){rows[t].sin, rows[t].cos};
        }
    }
    for (int64_t t = 0; work->splits && t < count; t++) {
        const int64_t columns = job->pairing == PENC_HALVES ? rope->width / 2 : rope->width;
        float *split = tables->scratch + SPLIT_FLOATS + t * 2 * job->pitch;
        rope->machine.kernels->split(rows[t].cos, split, columns);
        rope->machine.kernels->split(rows[t].sin, split + job->pitch, columns);
        tables->split_rows[t] = (penc_angles){split, split + job->pitch};
    }
}

PENC_INLINE void rotate_span(const plan *work, const penc_span *span, const span_tables *tables) {
    const penc_rope_job *job = work->job;
    const posenc_rope *rope = job->rope;
    penc_row_kernel *kernel = penc_head_kernel(rope, job->pairing);
    for (int64_t view = 0; view < job->count; view++) {
        const posenc_tensor *in = &job->in[view];
        const posenc_tensor *out = &job->out[view];
        const penc_pass pass = {
            .in = in,
            .out = out,
            .slots = slots_of(job, view),
            .width = rope->dim,
            .streamer =
                work->streamer ? penc_choose_streamer(rope->machine.kernels, in, out) : NULL};
        penc_run_span(&pass, span, kernel, &tables->arguments);
    }
}

static void rotate_part(const void *context, penc_part part) {
    const plan *work = context;
    const penc_rope_job *job = work->job;
    span_tables tables;
    start_tables(work, &tables);
    penc_walk walk = penc_start_walk(&work->grid, part);
    while (penc_next_span(&walk)) {
        if (job->rope->width != 0 && !walk.span.repeats) {
            job->source(job, &walk.span, tables.scratch, tables.rows);
            finish_tables(work, walk.span.count, &tables);
        }
        rotate_span(work, &walk.span, &tables);
    }
    penc_finish_streaming(work->streamer);
}

/* Decoding one token takes about as long as setting out on a walk, so it goes without. */
static PENC_NOINLINE void rotate_only_token(const penc_rope_job *job, bool splits) {
    const plan work = {.job = job, .splits = splits};
    span_tables tables;
    start_tables(&work, &tables);
    tables.rows[0] =
        penc_rope_row(job->rope, job->positions.lowest, job->amplitude, tables.scratch);
    finish_tables(&work, 1, &tables);
    rotate_span(&work, &PENC_ONLY_TOKEN, &tables);
}

static PENC_NOINLINE void rotate_tokens(const penc_rope_job *job, int64_t bytes, bool splits) {
    const posenc_rope *rope = job->rope;
    const int64_t fitting = SPAN_FLOATS / penc_max(2 * job->pitch, 1);
    plan work = {.job = job,
                 .grid = {.batch = job->in->batch,
                          .seq = job->in->seq,
                          .span_limit = penc_max(penc_min(fitting, PENC_MAX_SPAN), 1),
                          .rows_agree = job->rows_agree && penc_rows_agree(&job->positions)},
                 .splits = splits};
    for (int64_t view = 0; view < job->count; view++) {
        work.grid.heads = penc_max(work.grid.heads, job->in[view].heads);
        if (!work.streamer) {
            work.streamer =
                penc_choose_streamer(rope->machine.kernels, &job->in[view], &job->out[view]);
        }
    }
    penc_run(job->call.threads, bytes, rotate_part, &work);
}

PENC_INLINE posenc_status run_job(const penc_rope_job *job, posenc_error *error) {
    const posenc_rope *rope = job->rope;
    const penc_positions *positions = &job->positions;
    const bool has_arrays = positions->ids || positions->offsets || positions->cu_seqlens;
    int64_t bytes = 0;
    bool has_bfloat = false;
    for (int64_t view = 0; view < job->count; view++) {
        if (has_arrays) {
            PENC_TRY(penc_check_positions_apart(positions, &job->out[view],
                                                penc_rope_view_name(job, "out", view), error));
        }
        bytes += penc_view_bytes(&job->in[view]);
        has_bfloat |= job->in[view].dtype == POSENC_BF16 && job->out[view].dtype == POSENC_BF16;
    }
    if (bytes == 0) {
        return POSENC_OK;
    }
    const bool splits =
        has_bfloat && (job->pairing == PENC_HALVES || job->pairing == PENC_ADJACENT) &&
        rope->width != 0 && rope->block == rope->width && 2 * job->pitch <= SPLIT_FLOATS;
    if (job->in->batch * job->in->seq == 1 && bytes < PENC_BYTES_PER_THREAD &&
        job->source == own_rows && positions->lowest == positions->highest && rope->width != 0) {
        rotate_only_token(job, splits);
    } else {
        rotate_tokens(job, bytes, splits);
    }
    return POSENC_OK;
}

posenc_status penc_run_rope_job(const penc_rope_job *job, posenc_error *error) {
    return run_job(job, error);
}

/* Inlined into both entries, so that the plain one's constants fold most checks away. */
PENC_INLINE posenc_status apply(const posenc_rope *handle, const posenc_tensor *in,
                                const posenc_tensor *out, size_t count, const posenc_call *call,
                                posenc_error *error) {
    const bool invertible = handle && penc_is_rotation(handle->layout);
    const int takes = PENC_TAKES_BACKWARD | PENC_TAKES_SLOTS |
                      (invertible ? PENC_TAKES_INVERSE | PENC_TAKES_SHIFT : 0);
    penc_rope_job job;
    PENC_TRY(prepare_job(handle, in, out, count, call, takes,
                         invertible ? "RoPE" : "a layout that is not a rotation", &job, error));
    PENC_TRY(penc_rope_place(handle, &job.call, in->batch, in->seq, &job.positions, error));
    return run_job(&job, error);
}

posenc_status posenc_rope_apply_ex(const posenc_rope *handle, const posenc_tensor *in,
                                   const posenc_tensor *out, size_t count, const posenc_call *call,
                                   posenc_error *error) {
    return apply(handle, in, out, count, call, error);
}

posenc_status posenc_rope_apply(const posenc_rope *handle, const posenc_tensor *in,
                                const posenc_tensor *out, int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return apply(handle, in, out, 1, &call, error);
}
