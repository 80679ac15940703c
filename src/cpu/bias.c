#include "cpu/bias.h"

#include "base/stack.h"

/* A line for this many keys stays in L1 while the strips pass through it. */
enum { KEYS_AT_ONCE = PENC_ZERO_STRIP_WIDTH, LINE_FLOATS = 3072 };
/* Keys that are not in line go fewer at a time, since each one's position is on the stack. */
enum { LISTED_KEYS_AT_ONCE = 256 };
/* So many keys in line, such as those after some padding, repay a line of their own. */
enum { FEWEST_KEYS_IN_LINE = 64 };

/* The bytes to prefetch ahead. This helps even scores that are in L2, since bfloat16 leaves the CPU
   no time to look ahead by itself. */
enum { BIAS_AHEAD = 1024 };

/* Runs in the order of the output's memory. `index` is the first score's entry in its line. */
static void add_lines(const penc_score_box *box, const penc_bias *bias, const penc_lines *lines,
                      int64_t heads, int64_t index) {
    const posenc_tensor *in = box->in;
    const posenc_tensor *out = box->job->out;
    const bool along_queries =
        box->queries > 1 && (heads == 1 || penc_abs(out->seq_stride) < penc_abs(out->head_stride));
    penc_strips strips =
        penc_score_strips(box, along_queries, along_queries ? box->queries : heads);
    const bool streams = box->streamer && penc_can_stream(&strips);
    strips.in_ahead = in && !streams ? BIAS_AHEAD : strips.in_step;
    strips.out_ahead = streams || (in && in->data == out->data) ? 0 : BIAS_AHEAD;
    const int64_t pitch = bias->scales ? 0 : lines->pitch;
    penc_bias_arguments arguments = {.line_step = along_queries ? 0 : pitch,
                                     .scale_step = !along_queries && bias->scales,
                                     .index_step = along_queries ? -1 : 0,
                                     .last = lines->length - PENC_LINE_MARGIN};
    for (int64_t run = 0; run < (along_queries ? heads : box->queries); run++) {
        const int64_t query = along_queries ? 0 : run;
        const int64_t head = along_queries ? run : 0;
        penc_aim_strips(&strips, box, box->batch, box->query + query, lines->first_head + head);
        arguments.line = lines->values + head * pitch;
        arguments.scales = bias->scales ? bias->scales + lines->first_head + head : &bias->scale;
        arguments.index = index - query;
        penc_run_strips(streams ? box->streamer : NULL, &strips, box->job->kernels->bias,
                        &arguments);
    }
}

/* Takes as many heads at a time as the lines' `values` have room for. */
static void fill_and_add(const penc_score_box *box, const penc_bias *bias, penc_lines *lines,
                         int64_t index) {
    lines->pitch = penc_whole_lines(lines->length + PENC_LINE_MARGIN);
    const int64_t at_once =
        bias->scales ? box->heads : penc_min(LINE_FLOATS / lines->pitch, PENC_MAX_LINES);
    for (int64_t done = 0; done < box->heads; done += at_once) {
        const int64_t heads = penc_min(at_once, box->heads - done);
        lines->first_head = box->head + done;
        lines->heads = bias->scales ? 1 : heads;
        bias->fill(box->job, lines);
        add_lines(box, bias, lines, heads, index);
    }
}

/* For consecutive queries and keys, of which the first two are `relative` apart. */
static void add_consecutive(const penc_score_box *box, const penc_bias *bias, float *room,
                            int64_t relative) {
    const int64_t first =
        penc_clamp(relative - (box->queries - 1), bias->lowest - PENC_LINE_MARGIN, bias->highest);
    const int64_t last = penc_clamp(relative + box->keys - 1, bias->lowest, bias->highest);
    penc_lines lines = {.values = room, .first = first, .length = last - first + PENC_LINE_MARGIN};
    fill_and_add(box, bias, &lines, relative - first);
}

/* For one query, and keys anywhere. */
static PENC_NOINLINE void add_scattered(penc_score_box box, const penc_bias *bias, float *room,
                                        double query) {
    double relative[LISTED_KEYS_AT_ONCE + PENC_LINE_MARGIN];
    penc_lines lines = {.values = room, .relative = relative};
    for (const int64_t end = box.key + box.keys; box.key < end; box.key += box.keys) {
        box.keys = penc_min(LISTED_KEYS_AT_ONCE, end - box.key);
        lines.length = box.keys + PENC_LINE_MARGIN;
        penc_get_positions(&box.job->keys, box.batch, box.key, box.keys, 0, relative);
        for (int64_t n = 0; n < lines.length; n++) {
            relative[n] = n < box.keys ? relative[n] - query : 0;
        }
        fill_and_add(&box, bias, &lines, 0);
    }
}

/* Takes together the queries that lie in line, as those of one packed sequence do. `key` points to
   the first key's position if the keys lie in line too, and is otherwise NULL. */
static void add_to_box(penc_score_box box, const penc_bias *bias, float *room, const double *key) {
    for (const int64_t end = box.query + box.queries; box.query < end; box.query += box.queries) {
        double query = 0;
        const int64_t in_line = penc_count_in_line(&box.job->tokens, box.batch, box.query,
                                                   key ? end - box.query : 1, &query);
        box.queries = penc_max(in_line, 1);
        if (key && in_line > 0) {
            add_consecutive(&box, bias, room, (int64_t)(*key - query));
        } else {
            add_scattered(box, bias, room, query);
        }
    }
}

void penc_add_bias(const penc_visit *at, const penc_bias *bias) {
    penc_score_box box = penc_box_of(at);
    float *room = PENC_SCRATCH(float, LINE_FLOATS);
    /* A line that ends in constants serves any number of consecutive keys. */
    const bool takes_all_keys =
        box.in && !box.streamer && bias->highest - bias->lowest <= KEYS_AT_ONCE;
    for (const int64_t end = box.keys; box.key < end; box.key += box.keys) {
        const int64_t most = takes_all_keys ? end - box.key : penc_min(end - box.key, KEYS_AT_ONCE);
        double key = 0;
        const int64_t count = penc_count_in_line(&box.job->keys, box.batch, box.key, most, &key);
        const bool in_line = count >= penc_min(most, FEWEST_KEYS_IN_LINE);
        box.keys = in_line ? count : penc_min(most, LISTED_KEYS_AT_ONCE);
        add_to_box(box, bias, room, in_line ? &key : NULL);
    }
}
