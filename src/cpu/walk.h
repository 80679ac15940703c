/* The walk over a call's tokens: one portion of them, a few at a time. */
#ifndef PENC_CPU_WALK_H
#define PENC_CPU_WALK_H

#include "cpu/stream.h"
#include "cpu/threads.h"
#include "describe/view.h"

enum { PENC_MAX_SPAN = 64 };

/* With fewer strips than this, preparing a sheet costs more than it saves. */
enum { PENC_LEAST_SHEET = 16 };

typedef struct {
    int64_t batch, seq; /* both at least 1 */
    int64_t heads;      /* divided among threads when tokens are few; 1 forbids that */
    int64_t span_limit; /* most tokens at a time */
    bool batch_agrees;  /* all batch entries have the same positions */
    bool in_order;      /* each head sees the tokens in their order, on one thread */
} penc_grid;

/* Consecutive tokens of one batch entry. */
typedef struct {
    int64_t batch, first, count;
    penc_portion heads; /* the portion of each view's heads */
    bool repeats;       /* it has the last span's positions, so what they gave still serves */
} penc_span;

typedef struct {
    const penc_grid *grid;
    bool batch_first; /* visits every batch entry before it moves along the sequence */
    int64_t left;     /* tokens to go: in all, or in each batch entry if `batch_first` */
    penc_span span;
} penc_walk;

penc_walk penc_start_walk(const penc_grid *grid, penc_portion portion);

/* Moves `walk->span` on. False when the portion is done. */
bool penc_next_span(penc_walk *walk);

/* A kernel's way through an input and an output. */
typedef struct {
    const posenc_tensor *in; /* may be NULL */
    const posenc_tensor *out;
    int64_t first_channel, width;
    const penc_streamer *streamer; /* may be NULL */
    /* NULL, or what the kernel does, for a whole sheet. It may decline. */
    bool (*sheet_kernel)(const penc_sheet *sheet, const void *arguments);
} penc_pass;

/* Sets what the kernel prefetches. With `across_heads`, each run is a few tokens of one head. */
void penc_look_ahead(const penc_pass *pass, bool across_heads, bool streams, penc_strips *strips);

/* Runs a kernel over the tokens of `heads` heads, a sheet at a time. `strips` has the first head's.
 */
void penc_run_sheets(const penc_pass *pass, const penc_strips *strips, int64_t heads,
                     penc_kernel *kernel, const void *arguments);

/* Runs a kernel over a span, in the order of the output's memory. */
PENC_INLINE void penc_run_span(const penc_pass *pass, const penc_span *span, penc_kernel *kernel,
                               const void *arguments) {
    const posenc_tensor *out = pass->out;
    const posenc_tensor *in = pass->in ? pass->in : out;
    int64_t head = 0;
    int64_t heads = out->heads;
    if (PENC_UNLIKELY(span->heads.count > 1)) {
        head = penc_portion_start(heads, span->heads);
        heads = penc_portion_end(heads, span->heads) - head;
    }
    if (heads == 0) {
        return;
    }
    const bool along_tokens =
        span->count > 1 && (heads == 1 || penc_abs(out->seq_stride) < penc_abs(out->head_stride));
    /* Every field is named, since compilers would first clear the whole with a slow instruction. */
    penc_strips strips = {.in = NULL,
                          .out = NULL,
                          .in_ahead = 0,
                          .out_ahead = 0,
                          .table_ahead = 0,
                          .token = 0,
                          .in_step = along_tokens ? penc_token_step(in) : penc_head_step(in),
                          .out_step = along_tokens ? penc_token_step(out) : penc_head_step(out),
                          .count = along_tokens ? span->count : heads,
                          .width = pass->width,
                          .in_dtype = in->dtype,
                          .out_dtype = out->dtype,
                          .token_step = along_tokens};
    const bool streams = PENC_UNLIKELY(pass->streamer) && penc_can_stream(&strips);
    if (in->batch > 1 || in->seq > 1) {
        penc_look_ahead(pass, along_tokens && heads > 1, streams, &strips);
    }
    const bool sheets = along_tokens && heads > 1 && heads * span->count >= PENC_LEAST_SHEET &&
                        !streams && pass->width <= PENC_SHEET_ELEMENTS;
    for (int64_t run = 0; run < (along_tokens ? heads : span->count); run++) {
        strips.token = along_tokens ? 0 : run;
        const int64_t token = span->first + strips.token;
        const int64_t run_head = along_tokens ? head + run : head;
        strips.in =
            pass->in ? penc_element(in, span->batch, token, run_head, pass->first_channel) : NULL;
        strips.out = penc_element(out, span->batch, token, run_head, pass->first_channel);
        if (sheets) {
            penc_run_sheets(pass, &strips, heads, kernel, arguments);
            return;
        }
        penc_run_strips(streams ? pass->streamer : NULL, &strips, kernel, arguments);
    }
}

#endif
