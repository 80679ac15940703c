/* What another implementation is told and must supply. work.py mirrors these structs. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "../harness/bench.h"

enum { WORK_MAX_VIEWS = 3 };

enum work_kinds {
    WORK_ROTATION = 1, /* of Q, or of Q and K */
    WORK_STEP = 2,     /* the fused step on Q, K and V, whose caches are given as one run of rows */
    WORK_TABLES = 4,   /* each channel's cosine goes to out[0], and its sine to out[1] */
    WORK_SUM = 8       /* out[0] = in[0] + in[1], whose one sequence serves the batch */
};

/* One call's work, in the memory that libposenc also works on. */
typedef struct {
    int32_t kind, layout, threads;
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
    const int64_t *slots;     /* NULL, or each token's row in the outputs after the first */
    posenc_tensor in[WORK_MAX_VIEWS], out[WORK_MAX_VIEWS], spare[WORK_MAX_VIEWS];
    /* The step alone: the RMS norms of Q and K, and what comes before a store. */
    posenc_tensor weights[2];
    double epsilon, cache_scale;
    int32_t hadamard[WORK_MAX_VIEWS];
} peer_work;

typedef struct bench_peer {
    const char *name;
    const char *about; /* its version, or why it is absent */
    /* NULL if absent. Sets the contender's `run`, or else its `note`. The last contender that it
     * prepared has been released by then. */
    void (*prepare)(peer_work *work, bench_contender *contender);
    int32_t kinds; /* of work that it is written for */
} bench_peer;

bench_peer ggml_peer(void);

/* NULL if the peer is absent, or not written for this kind of work. */
bench_contender *peer_add(bench_row *row, const bench_peer *peer, const peer_work *work);
void peer_prepare(const bench_peer *peer, peer_work *work, bench_contender *contender,
                  int64_t chain);
/* Readies a contender that has been checked for timing: small work is chained. */
void peer_chain(const bench_row *row, const bench_peer *peer, peer_work *work,
                bench_contender *contender);
/* All three, for each peer. The job is the row's `state`. */
void peers_add_checked(const bench *b, bench_row *row, peer_work *work,
                       double (*error_of_one_call)(void *job, const bench_contender *contender),
                       double tolerance);

#define SIX_POINTERS void *, void *, void *, void *, void *, void *

/* A function of up to 24 pointers. The Linux ABIs let it ignore those that it does not take. */
typedef struct {
    void (*function)(SIX_POINTERS, SIX_POINTERS, SIX_POINTERS, SIX_POINTERS);
    void *arguments[24];
} recorded_kernel;

/* Calls each of an array of them, up to one that is zeroed. */
void replay_kernels(void *kernels);

#endif
