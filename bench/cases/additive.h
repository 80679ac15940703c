/* The row of a sinusoidal or learned encoding, added to embeddings. */
#ifndef BENCH_ADDITIVE_H
#define BENCH_ADDITIVE_H

#include "../harness/bench.h"

typedef struct {
    const char *name;
    int64_t batch, seq, dim;
    int64_t cache_positions; /* of a sinusoidal encoding */
} additive_case;

/* The row's name is `prefix`, the case's name and the dtype. */
void additive_row(bench *b, const char *prefix, const additive_case *c, int32_t dtype, bool learned,
                  bool with_peers);

#endif
