/* Sharing work between threads. */
#ifndef PENC_CPU_THREADS_H
#define PENC_CPU_THREADS_H

#include "cpu/machine.h"

/* The least work that repays waking a thread; see docs/performance.md. */
enum { PENC_BYTES_PER_THREAD = 128 * 1024 };

/* One of `count` shares of a job. */
typedef struct {
    int64_t index, count;
} penc_share;

typedef void penc_worker(const void *job, penc_share share);

/* Whether a job of `bytes` may go to several threads of ours. */
static inline bool penc_may_share(const penc_machine *machine, const posenc_call *call,
                                  int64_t bytes) {
    return (call->threads ? call->threads : machine->threads) != 1 &&
           bytes >= 2 * PENC_BYTES_PER_THREAD;
}

/* Runs the share of a job that `call.worker` names, or else all shares, and waits for them. `bytes`
   is the size of the copy that would take as long, and decides the number of shares. */
void penc_run(const penc_machine *machine, const posenc_call *call, int64_t bytes,
              penc_worker *worker, const void *job);

/* Where a share of `total` items starts. It ends where the next one starts. */
static inline int64_t penc_share_start(int64_t total, penc_share share) {
    return total / share.count * share.index + total % share.count * share.index / share.count;
}

static inline int64_t penc_share_end(int64_t total, penc_share share) {
    return penc_share_start(total, (penc_share){share.index + 1, share.count});
}

#endif
