/* The walk over a call's tokens: one share of them, a few at a time. */
#ifndef PENC_CPU_WALK_H
#define PENC_CPU_WALK_H

#include "cpu/stream.h"
#include "cpu/threads.h"
#include "describe/view.h"

enum { PENC_MAX_SPAN = 64 };

typedef struct {
    int64_t batch, seq; /* both at least 1 */
    int64_t heads;      /* shares take some heads each when tokens are few; 1 forbids that */
    int64_t span_limit; /* most tokens at a time, up to PENC_MAX_SPAN */
    bool batch_agrees;  /* all batch entries have the same positions */
} penc_grid;

/* Consecutive tokens of one batch entry. */
typedef struct {
    int64_t batch, first, count;
    penc_share heads; /* the share of each view's heads */
    bool repeats;     /* it has the last span's positions, so what they gave still serves */
} penc_span;

typedef struct {
    const penc_grid *grid;
    bool batch_first; /* visits every batch entry before it moves along the sequence */
    int64_t left;     /* tokens to go: in all, or in each batch entry if `batch_first` */
    penc_span span;
} penc_walk;

penc_walk penc_start_walk(const penc_grid *grid, penc_share share);

/* Moves `walk->span` on. False when the share is done. */
bool penc_next_span(penc_walk *walk);

/* The span of a call that has one token. As a constant, it folds most of the walk away. */
static const penc_span penc_only_token = {.count = 1, .heads = {0, 1}};

/* A kernel's way through an input and an output. */
typedef struct {
    const posenc_tensor *in; /* may be NULL */
    const posenc_tensor *out;
    const int64_t *slots; /* may be NULL */
    bool paged;
    int64_t first_channel, width;
    const penc_streamer *streamer; /* may be NULL */
} penc_pass;

/* Where a token goes in the output. `row` is negative if it is skipped. */
typedef struct {
    int64_t batch, row;
} penc_place;

PENC_INLINE penc_place penc_place_of(const penc_pass *pass, int64_t batch, int64_t token) {
    if (!pass->slots || !pass->in) {
        return (penc_place){batch, token};
    }
    const int64_t slot = pass->slots[batch * pass->in->seq + token];
    return pass->paged && slot >= 0 ? (penc_place){slot / pass->out->seq, slot % pass->out->seq}
                                    : (penc_place){penc_broadcast(pass->out->batch, batch), slot};
}

/* From a token's place, `now`, to the next one's, for prefetching; 0 if either is skipped. */
int64_t penc_bytes_to_next(const penc_pass *pass, int64_t batch, int64_t token, penc_place now);

/* Sets what the kernel prefetches. With `across_heads`, each run is a few tokens of one head. */
void penc_look_ahead(const penc_pass *pass, bool across_heads, bool streams, penc_strips *strips);

/* Runs a kernel over a span, in the order of the output's memory. */
PENC_INLINE void penc_run_span(const penc_pass *pass, const penc_span *span, penc_kernel *kernel,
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
    penc_strips strips = {.in_step = along_tokens ? penc_stride(in, in->seq, in->seq_stride)
                                                  : penc_stride(in, in->heads, in->head_stride),
                          .out_step = along_tokens ? penc_stride(out, out->seq, out->seq_stride)
                                                   : penc_stride(out, out->heads, out->head_stride),
                          .count = along_tokens ? span->count : heads,
                          .width = pass->width,
                          .in_dtype = in->dtype,
                          .out_dtype = out->dtype,
                          .token_step = along_tokens};
    const bool streams = PENC_UNLIKELY(pass->streamer) && penc_can_stream(&strips);
    if (in->batch > 1 || in->seq > 1) {
        penc_look_ahead(pass, along_tokens && heads > 1, streams, &strips);
    }
    for (int64_t run = 0; run < (along_tokens ? heads : span->count); run++) {
        strips.token = along_tokens ? 0 : run;
        const int64_t token = span->first + strips.token;
        const penc_place place = penc_place_of(pass, span->batch, token);
        if (place.row < 0) {
            continue;
        }
        if (pass->slots && !streams) {
            strips.out_ahead = penc_bytes_to_next(pass, span->batch, token, place);
        }
        const int64_t run_head = along_tokens ? head + run : head;
        strips.in =
            pass->in ? penc_element(in, span->batch, token, run_head, pass->first_channel) : NULL;
        strips.out = penc_element(out, place.batch, place.row, run_head, pass->first_channel);
        penc_run_strips(streams ? pass->streamer : NULL, &strips, kernel, arguments);
    }
}

#endif
