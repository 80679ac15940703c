#include "runtime/bias.h"

#include "runtime/walk.h"

/* A line for this many keys stays in L1 while the rows pass through it. */
enum { KEYS_AT_ONCE = 2048, LINE_FLOATS = 12288 };

/* Stands in for a missing input, in any dtype. */
static const float zeros[KEYS_AT_ONCE];

posenc_status penc_prepare_bias_job(const penc_bias *bias, const posenc_tensor *in,
                                    const posenc_tensor *out, const posenc_call *call,
                                    penc_bias_job *job, posenc_error *error) {
    job->bias = bias;
    job->in = in;
    job->out = out;
    PENC_TRY(penc_read_call(call, &bias->machine, PENC_TAKES_BACKWARD | PENC_TAKES_KEYS,
                            bias->subject, &job->call, error));
    if (!in && job->call.operation == POSENC_OP_BACKWARD) {
        return PENC_INVALID(error, "in is NULL, but backward needs the output's gradient");
    }
    PENC_TRY(penc_check_in_out(in ? in : out, out, -1, error));
    return penc_place_scores(&job->call, out, bias->whole_positions, out, PENC_NAME("out"),
                             &job->positions, error);
}

/* A box of scores in one batch row. */
typedef struct {
    const penc_bias_job *job;
    const penc_streamer *streamer; /* may be NULL */
    int64_t batch;
    int64_t query, queries;
    int64_t head, heads;
    int64_t key, keys;
} tile;

/* Runs in the order of the output's memory. `index` is the first score's entry in its line. */
static void add_lines(const tile *box, const penc_lines *lines, int64_t heads, int64_t index) {
    static const float one = 1;
    const penc_bias *bias = box->job->bias;
    const posenc_tensor *in = box->job->in;
    const posenc_tensor *out = box->job->out;
    const bool along_queries =
        box->queries > 1 && (heads == 1 || penc_abs(out->seq_stride) < penc_abs(out->head_stride));
    penc_rows rows = {.in = (const char *)zeros,
                      .out_step = along_queries ? penc_step(out, out->seq, out->seq_stride)
                                                : penc_step(out, out->heads, out->head_stride),
                      .count = along_queries ? box->queries : heads,
                      .width = box->keys,
                      .in_dtype = (in ? in : out)->dtype,
                      .out_dtype = out->dtype,
                      .token_step = 1}; /* the kernel takes the token as the row's number */
    const bool streams = box->streamer && penc_can_stream(&rows);
    if (in) {
        rows.in_step = along_queries ? penc_step(in, in->seq, in->seq_stride)
                                     : penc_step(in, in->heads, in->head_stride);
        rows.in_ahead = streams ? rows.in_step : 0;
    }
    const int64_t pitch = bias->scales ? 0 : lines->pitch;
    penc_bias_arguments arguments = {.line_step = along_queries ? 0 : pitch,
                                     .scale_step = !along_queries && bias->scales,
                                     .index_step = along_queries ? -1 : 0,
                                     .last = lines->length - PENC_LINE_MARGIN};
    for (int64_t run = 0; run < (along_queries ? heads : box->queries); run++) {
        const int64_t query = box->query + (along_queries ? 0 : run);
        const int64_t head = lines->first_head + (along_queries ? run : 0);
        if (in) {
            rows.in = penc_element(in, box->batch, query, head, box->key);
        }
        rows.out = penc_element(out, box->batch, query, head, box->key);
        arguments.line = lines->values + (head - lines->first_head) * pitch;
        arguments.scales = bias->scales ? bias->scales + head : &one;
        arguments.index = index - (query - box->query);
        penc_run_rows(streams ? box->streamer : NULL, &rows, bias->machine.kernels->bias,
                      &arguments);
    }
}

/* Takes as many heads at a time as there is room for lines. */
static void fill_and_add(const tile *box, penc_lines lines, int64_t index) {
    const penc_bias *bias = box->job->bias;
    _Alignas(PENC_LINE_BYTES) float values[LINE_FLOATS];
    lines.values = values;
    lines.pitch = penc_whole_lines(lines.length + PENC_LINE_MARGIN);
    const int64_t at_once =
        bias->scales ? box->heads : penc_min(LINE_FLOATS / lines.pitch, PENC_MAX_LINES);
    for (int64_t done = 0; done < box->heads; done += at_once) {
        const int64_t heads = penc_min(at_once, box->heads - done);
        lines.first_head = box->head + done;
        lines.heads = bias->scales ? 1 : heads;
        bias->fill(bias, &lines);
        add_lines(box, &lines, heads, index);
    }
}

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
    return penc_min(penc_max(value, least), most);
}

/* For consecutive queries and keys, of which the first two are `relative` apart. */
static void add_consecutive(const tile *box, int64_t relative) {
    const penc_bias *bias = box->job->bias;
    const int64_t first =
        clamp(relative - (box->queries - 1), bias->lowest - PENC_LINE_MARGIN, bias->highest);
    const int64_t last = clamp(relative + box->keys - 1, bias->lowest, bias->highest);
    fill_and_add(box, (penc_lines){.first = first, .length = last - first + PENC_LINE_MARGIN},
                 relative - first);
}

/* For one query, and keys anywhere. */
static PENC_NOINLINE void add_scattered(const tile *box, double query, const double *keys) {
    double relative[KEYS_AT_ONCE + PENC_LINE_MARGIN];
    const int64_t length = box->keys + PENC_LINE_MARGIN;
    for (int64_t n = 0; n < box->keys; n++) {
        relative[n] = keys[n] - query;
    }
    for (int64_t n = box->keys; n < length; n++) {
        relative[n] = 0;
    }
    fill_and_add(box, (penc_lines){.relative = relative, .length = length}, 0);
}

/* How many of the positions, from the first, are consecutive whole numbers. */
static int64_t count_consecutive(const double *positions, int64_t count) {
    const int64_t first = (int64_t)positions[0];
    int64_t n = 0;
    while (n < count && positions[n] == (double)(first + n)) {
        n++;
    }
    return n;
}

/* `box` has at most KEYS_AT_ONCE keys, unless all positions are whole and keys have no ids. */
static void add_to_span(tile box, const penc_span *span, const double *queries) {
    const penc_positions *placed = &box.job->positions.keys;
    double keys[KEYS_AT_ONCE];
    int64_t known = placed->ids ? box.keys : 1;
    penc_get_positions(placed, box.batch, box.key, known, 0, keys);
    const bool keys_in_line = count_consecutive(keys, known) == known;
    for (int64_t t = 0; t < span->count; t += box.queries) {
        const int64_t in_line = keys_in_line ? count_consecutive(queries + t, span->count - t) : 0;
        box.query = span->first + t;
        box.queries = penc_max(in_line, 1);
        if (in_line > 0) {
            add_consecutive(&box, (int64_t)keys[0] - (int64_t)queries[t]);
            continue;
        }
        if (known < box.keys) {
            known = box.keys;
            penc_get_positions(placed, box.batch, box.key, known, 0, keys);
        }
        add_scattered(&box, queries[t], keys);
    }
}

static void add_span(const penc_bias_job *job, const penc_span *span,
                     const penc_streamer *streamer) {
    const penc_bias *bias = job->bias;
    const posenc_tensor *out = job->out;
    tile box = {.job = job, .streamer = streamer, .batch = span->batch};
    box.head = penc_share_start(out->heads, span->heads);
    box.heads = penc_share_end(out->heads, span->heads) - box.head;
    double queries[PENC_MAX_SPAN];
    penc_get_positions(&job->positions.queries, span->batch, span->first, span->count, 0, queries);
    const bool short_lines = job->in && !streamer && bias->whole_positions &&
                             !job->positions.keys.ids &&
                             bias->highest - bias->lowest <= KEYS_AT_ONCE;
    for (; box.key < out->dim; box.key += box.keys) {
        box.keys = short_lines ? out->dim : penc_min(KEYS_AT_ONCE, out->dim - box.key);
        add_to_span(box, span, queries);
    }
}

static void bias_part(const void *context, penc_part part) {
    const penc_bias_job *job = context;
    const posenc_tensor *out = job->out;
    const penc_kernels *kernels = job->bias->machine.kernels;
    const penc_pass pass = {.in = job->in,
                            .out = out,
                            .width = out->dim,
                            .streamer = penc_choose_streamer(kernels, job->in, out)};
    const penc_grid grid = {
        .batch = out->batch, .seq = out->seq, .heads = out->heads, .span_limit = PENC_MAX_SPAN};
    penc_walk walk = penc_start_walk(&grid, part);
    while (penc_next_span(&walk)) {
        if (job->call.operation == POSENC_OP_BACKWARD) {
            penc_run_span(&pass, &walk.span, kernels->copy, NULL);
        } else {
            add_span(job, &walk.span, pass.streamer);
        }
    }
    penc_finish_streaming(pass.streamer);
}

void penc_run_bias_job(const penc_bias_job *job) {
    const bool unchanged =
        job->call.operation == POSENC_OP_BACKWARD && job->in->data == job->out->data;
    if (!penc_is_empty(job->out) && !unchanged) {
        penc_run(job->call.threads, penc_view_bytes(job->out), bias_part, job);
    }
}
