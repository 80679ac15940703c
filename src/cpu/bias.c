#include "cpu/bias.h"

#include "base/stack.h"
#include "cpu/walk.h"

/* A line for this many keys stays in L1 while the strips pass through it. */
enum { KEYS_AT_ONCE = PENC_ZERO_STRIP_WIDTH, LINE_FLOATS = 3072 };
/* Fewer, where each key's position is spelled out on the stack. */
enum { LISTED_KEYS_AT_ONCE = 256 };

/* Each line is filled once for so many queries. */
enum { QUERIES_AT_ONCE = 256 };

/* Bytes. Even scores in L2 gain, since bfloat16 leaves the CPU no time to look ahead. */
enum { BIAS_AHEAD = 1024 };

const float penc_zero_strip[PENC_ZERO_STRIP_WIDTH] = {0};

posenc_status penc_prepare_bias_job(const penc_bias *bias, const posenc_tensor *in,
                                    const posenc_tensor *out, const posenc_call *call,
                                    penc_bias_job *job, posenc_error *error) {
    job->bias = bias;
    job->in = in;
    job->out = out;
    PENC_TRY(penc_read_call(call, PENC_TAKES_BACKWARD | PENC_TAKES_KEYS, bias->subject, &job->call,
                            error));
    if (!in && job->call.operation == POSENC_OP_BACKWARD) {
        return PENC_INVALID(error, "in is NULL, but backward needs the output's gradient");
    }
    PENC_TRY(penc_check_in_out(in ? in : out, out, error));
    return penc_place_scores(&job->call, out, bias->axes, bias->whole_positions, out,
                             PENC_NAME("out"), &job->positions, error);
}

/* A box of scores in one batch entry. */
typedef struct {
    const penc_bias_job *job;
    const penc_streamer *streamer; /* may be NULL */
    float *lines;                  /* room for LINE_FLOATS */
    int64_t batch;
    int64_t query, queries;
    int64_t head, heads;
    int64_t key, keys;
} score_box;

/* Runs in the order of the output's memory. `index` is the first score's entry in its line. */
static void add_lines(const score_box *box, const penc_lines *lines, int64_t heads, int64_t index) {
    const penc_bias *bias = box->job->bias;
    const posenc_tensor *in = box->job->in;
    const posenc_tensor *out = box->job->out;
    const bool along_queries =
        box->queries > 1 && (heads == 1 || penc_abs(out->seq_stride) < penc_abs(out->head_stride));
    penc_strips strips = {.in = (const char *)penc_zero_strip,
                          .out_step = along_queries ? penc_token_step(out) : penc_head_step(out),
                          .count = along_queries ? box->queries : heads,
                          .width = box->keys,
                          .in_dtype = (in ? in : out)->dtype,
                          .out_dtype = out->dtype,
                          .token_step = 1}; /* the kernel takes the token as the strip's number */
    const bool streams = box->streamer && penc_can_stream(&strips);
    if (in) {
        strips.in_step = along_queries ? penc_token_step(in) : penc_head_step(in);
        strips.in_ahead = streams ? strips.in_step : BIAS_AHEAD;
    }
    strips.out_ahead = streams || (in && in->data == out->data) ? 0 : BIAS_AHEAD;
    const int64_t pitch = bias->scales ? 0 : lines->pitch;
    penc_bias_arguments arguments = {.line_step = along_queries ? 0 : pitch,
                                     .scale_step = !along_queries && bias->scales,
                                     .index_step = along_queries ? -1 : 0,
                                     .last = lines->length - PENC_LINE_MARGIN};
    for (int64_t run = 0; run < (along_queries ? heads : box->queries); run++) {
        const int64_t query = box->query + (along_queries ? 0 : run);
        const int64_t head = lines->first_head + (along_queries ? run : 0);
        if (in) {
            strips.in = penc_element(in, box->batch, query, head, box->key);
        }
        strips.out = penc_element(out, box->batch, query, head, box->key);
        arguments.line = lines->values + (head - lines->first_head) * pitch;
        arguments.scales = bias->scales ? bias->scales + head : &bias->scale;
        arguments.index = index - (query - box->query);
        penc_run_strips(streams ? box->streamer : NULL, &strips, bias->machine.kernels->bias,
                        &arguments);
    }
}

/* Takes as many heads at a time as there is room for lines. */
static void fill_and_add(const score_box *box, penc_lines lines, int64_t index) {
    const penc_bias *bias = box->job->bias;
    lines.values = box->lines;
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
static void add_consecutive(const score_box *box, int64_t relative) {
    const penc_bias *bias = box->job->bias;
    const int64_t first =
        clamp(relative - (box->queries - 1), bias->lowest - PENC_LINE_MARGIN, bias->highest);
    const int64_t last = clamp(relative + box->keys - 1, bias->lowest, bias->highest);
    fill_and_add(box, (penc_lines){.first = first, .length = last - first + PENC_LINE_MARGIN},
                 relative - first);
}

/* For one query, and keys anywhere. */
static PENC_NOINLINE void add_scattered(score_box box, double query) {
    double relative[LISTED_KEYS_AT_ONCE + PENC_LINE_MARGIN];
    for (const int64_t end = box.key + box.keys; box.key < end; box.key += box.keys) {
        box.keys = penc_min(LISTED_KEYS_AT_ONCE, end - box.key);
        const int64_t length = box.keys + PENC_LINE_MARGIN;
        penc_get_positions(&box.job->positions.keys, box.batch, box.key, box.keys, 0, relative);
        for (int64_t n = 0; n < length; n++) {
            relative[n] = n < box.keys ? relative[n] - query : 0;
        }
        fill_and_add(&box, (penc_lines){.relative = relative, .length = length}, 0);
    }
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

PENC_NOINLINE bool penc_are_in_line(const penc_positions *positions, int64_t batch, int64_t token,
                                    int64_t count, int64_t *first) {
    count = positions->ids || positions->cu_seqlens ? count : 1;
    for (int64_t done = 0; done < count; done += LISTED_KEYS_AT_ONCE) {
        double listed[LISTED_KEYS_AT_ONCE];
        const int64_t some = penc_min(LISTED_KEYS_AT_ONCE, count - done);
        penc_get_positions(positions, batch, token + done, some, 0, listed);
        *first = done == 0 ? (int64_t)listed[0] : *first;
        if (listed[0] != (double)(*first + done) || count_consecutive(listed, some) < some) {
            return false;
        }
    }
    return true;
}

/* `box` has at most KEYS_AT_ONCE keys, unless all positions are whole and keys have no ids. */
static void add_to_span(score_box box, const penc_span *span, const double *queries) {
    int64_t first_key = 0;
    const bool keys_in_line =
        penc_are_in_line(&box.job->positions.keys, box.batch, box.key, box.keys, &first_key);
    for (int64_t t = 0; t < span->count; t += box.queries) {
        const int64_t in_line = keys_in_line ? count_consecutive(queries + t, span->count - t) : 0;
        box.query = span->first + t;
        box.queries = penc_max(in_line, 1);
        if (in_line > 0) {
            add_consecutive(&box, first_key - (int64_t)queries[t]);
        } else {
            add_scattered(box, queries[t]);
        }
    }
}

static void bias_span(const penc_bias_job *job, const penc_span *span,
                      const penc_streamer *streamer) {
    const penc_bias *bias = job->bias;
    const posenc_tensor *out = job->out;
    score_box box = {.job = job, .streamer = streamer, .batch = span->batch};
    box.lines = PENC_SCRATCH(float, LINE_FLOATS);
    box.head = penc_portion_start(out->heads, span->heads);
    box.heads = penc_portion_end(out->heads, span->heads) - box.head;
    double queries[QUERIES_AT_ONCE];
    penc_get_positions(&job->positions.queries, span->batch, span->first, span->count, 0, queries);
    const bool short_lines = job->in && !streamer && bias->whole_positions &&
                             !job->positions.keys.ids &&
                             bias->highest - bias->lowest <= KEYS_AT_ONCE;
    for (; box.key < out->dim; box.key += box.keys) {
        box.keys = short_lines ? out->dim : penc_min(KEYS_AT_ONCE, out->dim - box.key);
        add_to_span(box, span, queries);
    }
}

static void bias_portion(const void *context, penc_portion portion) {
    const penc_bias_job *job = context;
    const posenc_tensor *out = job->out;
    const penc_kernels *kernels = job->bias->machine.kernels;
    const penc_pass pass = {.in = job->in,
                            .out = out,
                            .width = out->dim,
                            .streamer = penc_choose_streamer(kernels, job->in, out)};
    const penc_grid grid = {
        .batch = out->batch, .seq = out->seq, .heads = out->heads, .span_limit = QUERIES_AT_ONCE};
    penc_walk walk = penc_start_walk(&grid, portion);
    while (penc_next_span(&walk)) {
        if (job->call.operation == POSENC_OP_BACKWARD) {
            penc_run_span(&pass, &walk.span, kernels->copy, NULL);
        } else {
            bias_span(job, &walk.span, pass.streamer);
        }
    }
    penc_finish_streaming(pass.streamer);
}

void penc_run_bias_job(const penc_bias_job *job) {
    const bool unchanged =
        job->call.operation == POSENC_OP_BACKWARD && job->in->data == job->out->data;
    if (!penc_is_empty(job->out) && !unchanged) {
        penc_run(&job->bias->machine, &job->call, penc_view_bytes(job->out), bias_portion, job);
    }
}
