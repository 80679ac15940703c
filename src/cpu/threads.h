/* Dividing work between threads. */
#ifndef PENC_CPU_THREADS_H
#define PENC_CPU_THREADS_H

#include "cpu/machine.h"

/* The least work that repays waking a thread; see docs/performance.md. */
enum { PENC_BYTES_PER_THREAD = 128 * 1024 };

/* One of `count` portions of a job. */
typedef struct {
    int64_t index, count;
} penc_portion;

typedef void penc_worker(const void *job, penc_portion portion);

/* Whether a job of `bytes` may go to several threads of ours. */
static inline bool penc_may_use_threads(const penc_machine *machine, const posenc_call *call,
                                        int64_t bytes) {
    return (call->threads ? call->threads : machine->threads) != 1 &&
           bytes >= 2 * PENC_BYTES_PER_THREAD;
}

/* Runs the portion of a job that `call.worker` names, or else all portions, and waits for them.
   `bytes` is the size of the copy that would take as long, and decides the number of portions. */
void penc_run(const penc_machine *machine, const posenc_call *call, int64_t bytes,
              penc_worker *worker, const void *job);

/* Where a portion of `total` items starts. It ends where the next one starts. */
static inline int64_t penc_portion_start(int64_t total, penc_portion portion) {
    return total / portion.count * portion.index +
           total % portion.count * portion.index / portion.count;
}

static inline int64_t penc_portion_end(int64_t total, penc_portion portion) {
    return penc_portion_start(total, (penc_portion){portion.index + 1, portion.count});
}

#endif
