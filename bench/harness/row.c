/* Builds rows. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

bench_contender *bench_add(bench_row *row, const char *name, void (*run)(void *), void *state) {
    if (row->count == BENCH_MAX_CONTENDERS) {
        bench_die("%s has more than %d contenders", row->name, BENCH_MAX_CONTENDERS);
    }
    bench_contender *contender = &row->contenders[row->count++];
    *contender = (bench_contender){.name = name, .run = run, .state = state};
    return contender;
}

void bench_measure_memory(bench_row *row) {
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    row->contenders[0].run(row->contenders[0].state);
    getrusage(RUSAGE_SELF, &after);
    row->has_memory = true;
    row->memory = (size_t)((after.ru_minflt - before.ru_minflt) * sysconf(_SC_PAGESIZE));
}

typedef struct {
    char *to;
    const char *from;
    size_t bytes;
    int threads;
} copy;

static void run_copy(void *state) {
    const copy *c = state;
    memcpy(c->to, c->from, c->bytes);
}

static void run_threaded_copy(void *state) {
    const copy *c = state;
    size_t portion = c->bytes / (size_t)c->threads / 64 * 64;
#pragma omp parallel for num_threads(c->threads) schedule(static)
    for (int i = 0; i < c->threads; i++) {
        size_t start = portion * (size_t)i;
        memcpy(c->to + start, c->from + start, i == c->threads - 1 ? c->bytes - start : portion);
    }
}

bench_contender *bench_add_memcpy(bench_row *row, const char *name, void *to, const void *from,
                                  int threads) {
    copy *c = malloc(sizeof *c);
    if (!c) {
        bench_die("out of memory");
    }
    *c = (copy){to, from, row->bytes, threads};
    bench_contender *contender =
        bench_add(row, name, threads > 1 ? run_threaded_copy : run_copy, c);
    contender->release = free;
    return contender;
}
