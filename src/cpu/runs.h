/* Copying heads between the order of their channels and a cache that keeps them in runs. */
#ifndef PENC_CPU_RUNS_H
#define PENC_CPU_RUNS_H

#include <stdint.h>

/* The bytes from one token of a head to the next, and from one run to the next. */
typedef struct {
    int64_t token, run;
    int64_t ahead; /* 0, or the bytes from each run to a later one that is worth prefetching */
} penc_run_steps;

/* Copies `runs` runs of `bytes` for each of `tokens` tokens. */
void penc_copy_runs(char *to, penc_run_steps to_steps, const char *from, penc_run_steps from_steps,
                    int64_t tokens, int64_t runs, int64_t bytes);

#endif
