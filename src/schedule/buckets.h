/* T5's buckets, as runs of relative positions (j - i). */
#ifndef PENC_SCHEDULE_BUCKETS_H
#define PENC_SCHEDULE_BUCKETS_H

#include <stdbool.h>
#include <stdint.h>

enum { PENC_MAX_BUCKETS = 1024 };

/* The relative positions from the run before's `end` up to this one's, which is excluded. */
typedef struct {
    int64_t end;
    int64_t bucket;
} penc_bucket_run;

/* The end of the last run: beyond any relative position, and safe to subtract one from. */
#define PENC_ENDLESS (INT64_C(1) << 60)

/* Writes a run, in rising order, for each bucket that any position falls in, and returns how many.
   `side` is the buckets of one direction: at least 2, and `max_distance` is above half of it. */
int64_t penc_bucket_runs(int64_t side, bool bidirectional, int64_t max_distance,
                         penc_bucket_run *runs);

static inline const penc_bucket_run *penc_find_run(const penc_bucket_run *runs, int64_t count,
                                                   int64_t relative) {
    while (count > 1) {
        const int64_t half = count / 2;
        runs += runs[half - 1].end <= relative ? half : 0;
        count -= half;
    }
    return runs;
}

#endif
