#include "timing.h"

#include "buffers.h"

#include <omp.h>
#include <stdlib.h>
#include <time.h>

enum { MIN_ROUNDS = 9, MIN_FLUSHED_ROUNDS = 41, MAX_ROUNDS = 2000 };

/* Long beside the clock's cost, and short enough that most samples escape an interrupt. */
static const double SAMPLE_SECONDS = 250e-6;
/* A run this long no longer feels what the previous contender left in the caches. */
static const double LONG_RUN_SECONDS = 8e-3;
/* A peer's 16-bit tables are up to 0.4% from unit length, so data rotated in place drifts. */
static const int64_t CALLS_BETWEEN_RESTORES = 256;

typedef struct {
    const bench_row *row;
    int64_t calls_since_restore;
} clock_state;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int64_t calls_per_run(const bench_contender *contender) {
    return contender->calls_per_run ? contender->calls_per_run : 1;
}

/* Reads more than the caches hold, as a layer's weights do between two of an engine's calls. */
static void flush_caches(void) {
    enum { BYTES = 128 << 20, LINE = 64 };
    static const volatile char *weights;
    weights = weights ? weights : buffer_new(BYTES, 0);
    for (size_t i = 0; i < BYTES; i += LINE) {
        (void)weights[i];
    }
    now(); /* so that the clock's own code is warm */
}

static double seconds_per_run(clock_state *clock, const bench_contender *contender, int64_t warm_up,
                              int64_t runs) {
    if (contender->own_threads) {
        omp_pause_resource_all(omp_pause_soft);
    }
    if (clock->row->restore && clock->calls_since_restore >= CALLS_BETWEEN_RESTORES) {
        clock->row->restore(clock->row->state);
        clock->calls_since_restore = 0;
    }
    clock->calls_since_restore += (warm_up + runs) * calls_per_run(contender);
    for (int64_t i = 0; i < warm_up; i++) {
        contender->run(contender->state);
    }
    if (clock->row->flushed) {
        flush_caches();
    }
    double start = now();
    for (int64_t i = 0; i < runs; i++) {
        contender->run(contender->state);
    }
    return (now() - start) / (double)runs;
}

typedef struct {
    int64_t warm_up, runs;
} sample_size;

static sample_size size_sample(clock_state *clock, const bench_contender *contender) {
    if (clock->row->flushed) {
        return (sample_size){1, 1};
    }
    double seconds = seconds_per_run(clock, contender, 1, 1);
    for (int attempt = 0; attempt < 2 && seconds < LONG_RUN_SECONDS; attempt++) {
        double again = seconds_per_run(clock, contender, 0, seconds < 1e-5 ? 16 : 1);
        seconds = again < seconds ? again : seconds;
    }
    int64_t runs = 1 + (int64_t)(SAMPLE_SECONDS / seconds);
    /* OpenMP's threads may have been stopped, and a sample must not pay for starting them. */
    int64_t least = clock->row->threads > 1;
    return (sample_size){seconds > LONG_RUN_SECONDS ? least : 2 + runs / 4, runs};
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static spread quartiles(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (spread){values[count / 4], values[count / 2], values[count - 1 - count / 4]};
}

timing time_row(const bench_row *row, double seconds) {
    static double samples[BENCH_MAX_CONTENDERS][MAX_ROUNDS], ratios[MAX_ROUNDS];
    clock_state clock = {row, 0};
    sample_size sizes[BENCH_MAX_CONTENDERS] = {0};
    for (size_t i = 0; i < row->count; i++) {
        if (row->contenders[i].run) {
            sizes[i] = size_sample(&clock, &row->contenders[i]);
        }
    }

    timing result = {0};
    double end = now() + seconds;
    const int least = row->flushed ? MIN_FLUSHED_ROUNDS : MIN_ROUNDS;
    for (; result.rounds < least || (result.rounds < MAX_ROUNDS && now() < end); result.rounds++) {
        for (size_t turn = 0; turn < row->count; turn++) {
            /* Back and forth, so that neither of a pair always follows the other. */
            size_t i = result.rounds % 2 ? row->count - 1 - turn : turn;
            const bench_contender *contender = &row->contenders[i];
            if (contender->run) {
                double run = seconds_per_run(&clock, contender, sizes[i].warm_up, sizes[i].runs);
                samples[i][result.rounds] = 1e9 * run / (double)calls_per_run(contender);
            }
        }
    }

    /* Backwards, since taking quartiles sorts the samples, and all are paired with the first. */
    for (size_t i = row->count; i-- > 0;) {
        if (row->contenders[i].run) {
            for (int round = 0; round < result.rounds; round++) {
                ratios[round] = samples[0][round] / samples[i][round];
            }
            result.ratio[i] = quartiles(ratios, result.rounds);
            result.nanoseconds[i] = quartiles(samples[i], result.rounds);
        }
    }
    return result;
}
