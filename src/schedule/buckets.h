/* Maps from relative positions (j - i) to rows, as runs, and the logarithmic ones among them. */
#ifndef PENC_SCHEDULE_BUCKETS_H
#define PENC_SCHEDULE_BUCKETS_H

#include <stdbool.h>
#include <stdint.h>

enum { PENC_MAX_BUCKETS = 1024 };

/* The relative positions from the run before's `end` up to this one's, which is excluded. The row
   of position x is base + slope × x, modulo 2^32. */
typedef struct {
    int64_t end;
    uint32_t base, slope;
} penc_map_run;

/* Runs in rising order, of which the first and the last are endless and have no slope. */
typedef struct {
    penc_map_run *runs;
    int64_t count;
} penc_map_axis;

/* The end of the last run: beyond any relative position, and safe to subtract one from. */
#define PENC_ENDLESS (INT64_C(1) << 60)

/* -1 if the run has no term. */
static inline int32_t penc_row_at(const penc_map_run *run, int64_t relative) {
    return (int32_t)(run->base + run->slope * (uint32_t)relative);
}

static inline int64_t penc_run_start(const penc_map_axis *axis, const penc_map_run *run) {
    return run > axis->runs ? run[-1].end : -PENC_ENDLESS;
}

static inline int64_t penc_last_run_start(const penc_map_axis *axis) {
    return penc_run_start(axis, axis->runs + axis->count - 1);
}

/* Appends a run, unless it would be empty. */
static inline void penc_add_run(penc_map_axis *axis, int64_t end, int64_t last_row, int64_t slope) {
    penc_map_run *run = axis->runs + axis->count;
    if (end > penc_run_start(axis, run)) {
        *run = (penc_map_run){end, (uint32_t)last_row - (uint32_t)slope * (uint32_t)(end - 1),
                              (uint32_t)slope};
        axis->count++;
    }
}

static inline const penc_map_run *penc_find_run(const penc_map_axis *axis, int64_t relative) {
    const penc_map_run *runs = axis->runs;
    for (int64_t count = axis->count; count > 1; count -= count / 2) {
        runs += runs[count / 2 - 1].end <= relative ? count / 2 : 0;
    }
    return runs;
}

/* These write a whole axis, of at most `buckets` runs. `max_distance` is beyond the exact buckets.
 */
void penc_add_t5_runs(penc_map_axis *axis, int64_t buckets, bool bidirectional,
                      int64_t max_distance, int64_t first_row);
void penc_add_deberta_runs(penc_map_axis *axis, int64_t buckets, int64_t max_distance);

#endif
