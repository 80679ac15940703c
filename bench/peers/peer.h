/* What another RoPE implementation is told and must supply. work.py mirrors these structs. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "../harness/bench.h"

enum { ROPE_MAX_VIEWS = 2 };

/* One call's work: Q, or Q and K, in the memory that libposenc also works on. */
typedef struct {
    int32_t layout, threads;
    int32_t view_count, axis_layout, axis_count;
    /* Set by a peer that cannot work in place, and writes such views to `spare` instead. */
    int32_t used_spare;
    int64_t rotary_dim;
    /* Calls that a peer should chain in one run, to spread the cost of entering it. */
    int64_t chain;
    double base, amplitude;
    const double *frequencies; /* of each pair, after scaling */
    const int32_t *pair_axes, *sections;
    const int64_t *positions; /* batch × seq × axis_count */
    const int64_t *slots;     /* NULL, or each token's row in the last output */
    posenc_tensor in[ROPE_MAX_VIEWS], out[ROPE_MAX_VIEWS], spare[ROPE_MAX_VIEWS];
} rope_work;

typedef struct bench_peer {
    const char *name;
    const char *about; /* its version, or why it is absent */
    /* NULL if absent. Sets the contender's `run`, or else its `note`. The last contender that it
     * prepared has been released by then. */
    void (*prepare)(rope_work *work, bench_contender *contender);
} bench_peer;

bench_peer ggml_peer(void);

/* A function of up to 12 pointers. The Linux ABIs let it ignore those that it does not take. */
typedef struct {
    void (*function)(void *, void *, void *, void *, void *, void *, void *, void *, void *, void *,
                     void *, void *);
    void *arguments[12];
} recorded_kernel;

/* Calls each of an array of them, up to one that is zeroed. */
void replay_kernels(void *kernels);

#endif
