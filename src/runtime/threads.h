/* Sharing work between threads. */
#ifndef PENC_RUNTIME_THREADS_H
#define PENC_RUNTIME_THREADS_H

#include <stdint.h>

/* The least work that repays waking a thread; see docs/performance.md. */
enum { PENC_BYTES_PER_THREAD = 128 * 1024 };

/* One of `count` shares of a job. */
typedef struct {
    int64_t index, count;
} penc_part;

typedef void penc_worker(const void *job, penc_part part);

/* Runs all parts of a job, and waits for them. `threads` is a ceiling, or 0 for OpenMP's default.
   `bytes` is the size of the copy that would take as long, and decides the number of parts. */
void penc_run(int32_t threads, int64_t bytes, penc_worker *worker, const void *job);

/* Where a part's share of `total` items starts. It ends where the next part's starts. */
static inline int64_t penc_share_start(int64_t total, penc_part part) {
    return total / part.count * part.index + total % part.count * part.index / part.count;
}

static inline int64_t penc_share_end(int64_t total, penc_part part) {
    return penc_share_start(total, (penc_part){part.index + 1, part.count});
}

#endif
