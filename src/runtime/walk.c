#include "runtime/walk.h"

/* With this many tokens each, parts are even to within an eighth. */
enum { TOKENS_FOR_BALANCE = 8 };

penc_walk penc_start_walk(const penc_grid *grid, penc_part part) {
    const int64_t enough = TOKENS_FOR_BALANCE * part.count;
    penc_walk walk = {.grid = grid, .span = {.heads = {0, 1}}};
    walk.batch_first = grid->rows_agree && grid->batch > 1 && grid->seq >= enough;
    walk.left = walk.batch_first ? grid->seq : grid->batch * grid->seq;
    if (part.count == 1) {
        return walk;
    }
    if (walk.left < enough && grid->heads > walk.left) {
        walk.span.heads = part;
        return walk;
    }
    const int64_t start = penc_share_start(walk.left, part);
    walk.left = penc_share_end(walk.left, part) - start;
    walk.span.batch = start / grid->seq;
    walk.span.first = start % grid->seq;
    return walk;
}

bool penc_next_span(penc_walk *walk) {
    const penc_grid *grid = walk->grid;
    penc_span *span = &walk->span;
    if (walk->batch_first && span->count > 0) {
        span->repeats = ++span->batch < grid->batch;
        if (span->repeats) {
            return true;
        }
        span->batch = 0;
    }
    if (walk->left == 0) {
        return false;
    }
    const int64_t previous_first = span->first;
    const int64_t previous_count = span->count;
    span->first += span->count;
    if (span->first == grid->seq) {
        span->first = 0;
        span->batch++;
    }
    span->count = penc_min(penc_min(grid->span_limit, grid->seq - span->first), walk->left);
    span->repeats =
        grid->rows_agree && span->first == previous_first && span->count <= previous_count;
    walk->left -= span->count;
    return true;
}

void penc_run_span(const penc_pass *pass, const penc_span *span, penc_row_kernel *kernel,
                   const void *arguments) {
    const posenc_tensor *out = pass->out;
    const posenc_tensor *in = pass->in ? pass->in : out;
    int64_t head = 0;
    int64_t heads = out->heads;
    if (PENC_UNLIKELY(span->heads.count > 1)) {
        head = penc_share_start(heads, span->heads);
        heads = penc_share_end(heads, span->heads) - head;
    }
    if (heads == 0) {
        return;
    }
    const bool along_tokens =
        !pass->slots && span->count > 1 &&
        (heads == 1 || penc_abs(out->seq_stride) < penc_abs(out->head_stride));
    penc_rows rows = {.in_step = along_tokens ? penc_step(in, in->seq, in->seq_stride)
                                              : penc_step(in, in->heads, in->head_stride),
                      .out_step = along_tokens ? penc_step(out, out->seq, out->seq_stride)
                                               : penc_step(out, out->heads, out->head_stride),
                      .count = along_tokens ? span->count : heads,
                      .width = pass->width,
                      .in_dtype = in->dtype,
                      .out_dtype = out->dtype,
                      .token_step = along_tokens,
                      .stream = pass->stream};
    const int64_t out_batch = penc_broadcast(out->batch, span->batch);
    for (int64_t run = 0; run < (along_tokens ? heads : span->count); run++) {
        rows.token = along_tokens ? 0 : (int32_t)run;
        const int64_t token = span->first + rows.token;
        const int64_t slot = pass->slots ? pass->slots[span->batch * in->seq + token] : token;
        if (slot < 0) {
            continue;
        }
        const int64_t run_head = along_tokens ? head + run : head;
        rows.in =
            pass->in ? penc_element(in, span->batch, token, run_head, pass->first_channel) : NULL;
        rows.out = penc_element(out, out_batch, slot, run_head, pass->first_channel);
        kernel(&rows, arguments);
    }
}

bool penc_should_stream(const posenc_tensor *in, const posenc_tensor *out, int64_t grain) {
    if (penc_view_bytes(in ? in : out) < PENC_STREAM_BYTES || (in && in->data == out->data)) {
        return false;
    }
    const int64_t cuts =
        (int64_t)(uintptr_t)out->data | penc_step(out, out->batch, out->batch_stride) |
        penc_step(out, out->seq, out->seq_stride) | penc_step(out, out->heads, out->head_stride);
    /* Whole lines leave no tail for any kernel: a plain store would pull a streamed line back in.
     */
    return cuts % PENC_STREAM_ALIGNMENT == 0 &&
           (grain | out->dim) * penc_dtype_size(out->dtype) % PENC_LINE_BYTES == 0;
}
