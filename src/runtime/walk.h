/* The walk over a call's tokens: one part's share of them, a few at a time. */
#ifndef PENC_RUNTIME_WALK_H
#define PENC_RUNTIME_WALK_H

#include "kernels/kernels.h"
#include "runtime/threads.h"
#include "runtime/view.h"

enum {
    PENC_MAX_SPAN = 64,
    /* Table rows on a worker's stack: the widest rotation's, or those of many narrow ones. */
    PENC_SCRATCH_FLOATS = 2 * PENC_MAX_ROTARY_DIM,
    /* An output this large has left the caches before its reader gets to it. */
    PENC_STREAM_BYTES = 24 << 20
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

/* A kernel's way through an input and an output. */
typedef struct {
    const posenc_tensor *in; /* may be NULL */
    const posenc_tensor *out;
    const int64_t *slots; /* may be NULL */
    int64_t first_channel, width;
    bool stream;
} penc_pass;

/* Runs a kernel over a span, in the order of the output's memory. */
void penc_run_span(const penc_pass *pass, const penc_span *span, penc_row_kernel *kernel,
                   const void *arguments);

/* Whether an output is written best past the caches, when rows are cut at multiples of `grain`
   elements. The worker must then end with `finish_streaming`. */
bool penc_should_stream(const posenc_tensor *in, const posenc_tensor *out, int64_t grain);

#endif
