/* Times a row's contenders in turn, and pairs the samples of each round. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include "bench.h"

typedef struct {
    double low, median, high; /* the quartiles */
} spread;

typedef struct {
    int rounds;
    spread nanoseconds[BENCH_MAX_CONTENDERS]; /* of one call */
    spread ratio[BENCH_MAX_CONTENDERS];       /* libposenc's time over this contender's */
} timing;

timing time_row(const bench_row *row, double seconds);

#endif
