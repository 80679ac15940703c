/* The row of a RoPE case: libposenc, memcpy, what else it is compared with, and the checks. */
#ifndef BENCH_ROPE_ROW_H
#define BENCH_ROPE_ROW_H

#include "rope_job.h"

enum rope_comparisons {
    WITH_PEERS = 1,
    WITH_HALF = 2,       /* the half layout */
    WITH_PLAIN = 4,      /* no scaling, and one axis */
    WITH_ONE_THREAD = 8, /* libposenc and memcpy on one thread */
    WITH_SPLIT = 16,     /* the tokens always split between the threads, whatever their number */
    WITH_OTHER_ISAS = 32,
    WITH_MEMORY = 64 /* the new memory that a call touches */
};

/* What "no slower" allows, since equal times measure a little either side of 1. */
#define ROPE_NOISE 1.05

/* Returns libposenc's time over memcpy's, or 0 if the row was not timed. */
double rope_row(bench *b, const char *group, const rope_case *spec, int comparisons);

#endif
