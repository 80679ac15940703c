/* The harness. A suite asks whether each of its rows is wanted, builds it, and has it measured. */
#ifndef BENCH_H
#define BENCH_H

#include <posenc/posenc.h>

#include <stdbool.h>

#define BENCH_COUNT(array) (sizeof(array) / sizeof *(array))

enum { BENCH_MAX_CONTENDERS = 10, BENCH_NAME_SIZE = 96 };

/* One way of doing a row's work. peers/work.py mirrors its leading fields. */
typedef struct {
    const char *name;
    void (*run)(void *state); /* NULL: it cannot do this work, and `note` says why */
    void (*release)(void *state);
    void *state;
    const char *note;
    int64_t calls_per_run; /* 0: 1 */
    bool own_threads;      /* its threads are not OpenMP's, which must stop spinning for its turn */
    double target;         /* the most that libposenc's time over this one's may be; 0: none */
    double aim;            /* likewise, but only hoped for */
    double error;          /* against the reference, where `tolerance` is set */
    double tolerance;
    double error_at_1m; /* 0: not measured */
    bool peer;
} bench_contender;

/* Contenders that are timed in turn. The first is libposenc, and the second its baseline. */
typedef struct {
    char name[BENCH_NAME_SIZE];
    int threads;
    size_t bytes; /* the mean of those read and those written in a call; 0: does not apply */
    bool flushed; /* each call finds its code and its data in no cache */
    bool has_memory;
    size_t memory;                /* bytes that libposenc took */
    void (*restore)(void *state); /* NULL, or renews data that is changed in place */
    void *state;
    size_t count;
    bench_contender contenders[BENCH_MAX_CONTENDERS];
} bench_row;

struct bench_peer;

typedef struct {
    int32_t isa;
    int threads; /* of the threaded rows */
    const struct bench_peer *peers;
    size_t peer_count;
    struct bench_progress *progress;
} bench;

/* Starts `row` under a name like "group/shape/dtype". If true, bench_measure() must follow. */
__attribute__((format(printf, 3, 4))) bool bench_wanted(bench *b, bench_row *row,
                                                        const char *format, ...);

bench_contender *bench_add(bench_row *row, const char *name, void (*run)(void *), void *state);

/* Adds a memcpy of row->bytes, split between `threads`. */
bench_contender *bench_add_memcpy(bench_row *row, const char *name, void *to, const void *from,
                                  int threads);

/* Runs libposenc once, and records the new memory that it touches. */
void bench_measure_memory(bench_row *row);

/* Times, reports and releases the contenders. Returns libposenc's time over the baseline's. */
double bench_measure(bench *b, bench_row *row);

__attribute__((format(printf, 1, 2), noreturn)) void bench_die(const char *format, ...);

/* Ends the program with the error's message unless `status` is POSENC_OK. */
static inline void bench_require(posenc_status status, const posenc_error *error) {
    if (status != POSENC_OK) {
        bench_die("%s", error->message);
    }
}

/* The whole program, with any peers that the caller brings. Returns its exit status. */
int bench_main(int argc, char **argv, const struct bench_peer *peers, size_t peer_count);

#endif
