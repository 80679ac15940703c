/* The walk over a call's tokens: one part's share of them, a few at a time. */
#ifndef PENC_RUNTIME_WALK_H
#define PENC_RUNTIME_WALK_H

#include "runtime/stream.h"
#include "runtime/threads.h"
#include "runtime/view.h"

enum {
    PENC_MAX_SPAN = 64,
    /* Table rows on a worker's stack: the widest rotation's, or those of many narrow ones. */
    PENC_SCRATCH_FLOATS = 2 * PENC_MAX_ROTARY_DIM
};

typedef struct {
    int64_t batch, seq; /* both at least 1 */
    int64_t heads;      /* parts take some heads each when tokens are few; 1 forbids that */
    int64_t span_limit; /* most tokens at a time, up to PENC_MAX_SPAN */
    bool rows_agree;    /* all batch rows have the same positions */
} penc_grid;

/* Consecutive tokens of one batch row. */
typedef struct {
    int64_t batch, first, count;
    penc_part heads; /* the share of each view's heads */
    bool repeats; /* its positions are those of the span before, so that table rows still serve */
} penc_span;

typedef struct {
    const penc_grid *grid;
    bool batch_first; /* visits every batch row before it moves along the sequence */
    int64_t left;     /* tokens to go: in all, or in each batch row if `batch_first` */
    penc_span span;
} penc_walk;

penc_walk penc_start_walk(const penc_grid *grid, penc_part part);

/* Moves `walk->span` on. False when the share is done. */
bool penc_next_span(penc_walk *walk);

/* The span of a call that has one token. As a constant, it folds most of the walk away. */
#define PENC_ONLY_TOKEN ((penc_span){.count = 1, .heads = {0, 1}})

/* A kernel's way through an input and an output. */
typedef struct {
    const posenc_tensor *in; /* may be NULL */
    const posenc_tensor *out;
    const int64_t *slots; /* may be NULL */
    int64_t first_channel, width;
    const penc_streamer *streamer; /* may be NULL */
} penc_pass;

/* Sets what the kernel prefetches. With `across_heads`, each run is a few tokens of one head. */
void penc_look_ahead(const penc_pass *pass, bool across_heads, bool streams, penc_rows *rows);

/* Runs a kernel over a span, in the order of the output's memory. */
PENC_INLINE void penc_run_span(const penc_pass *pass, const penc_span *span,
                               penc_row_kernel *kernel, const void *arguments) {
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
                      .token_step = along_tokens};
    const bool streams = PENC_UNLIKELY(pass->streamer) && penc_can_stream(&rows);
    if (in->batch > 1 || in->seq > 1) {
        penc_look_ahead(pass, along_tokens && heads > 1, streams, &rows);
    }
    const int64_t out_batch = penc_broadcast(out->batch, span->batch);
    for (int64_t run = 0; run < (along_tokens ? heads : span->count); run++) {
        rows.token = along_tokens ? 0 : run;
        const int64_t token = span->first + rows.token;
        const int64_t slot = pass->slots ? pass->slots[span->batch * in->seq + token] : token;
        if (slot < 0) {
            continue;
        }
        const int64_t run_head = along_tokens ? head + run : head;
        rows.in =
            pass->in ? penc_element(in, span->batch, token, run_head, pass->first_channel) : NULL;
        rows.out = penc_element(out, out_batch, slot, run_head, pass->first_channel);
        penc_run_rows(streams ? pass->streamer : NULL, &rows, kernel, arguments);
    }
}

#endif
