/* What the examples share: stopping on a failure, and values that stand for a model's. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <posenc/posenc.h>

static posenc_error error;

static inline void expect(int holds, const char *claim) {
    if (!holds) {
        fprintf(stderr, "failed: %s\n", claim);
        exit(EXIT_FAILURE);
    }
}

static inline void check(posenc_status status) {
    expect(status == POSENC_OK, error.message);
}

static inline int same_bits(const void *a, const void *b, size_t bytes) {
    return memcmp(a, b, bytes) == 0;
}

/* Values in [-1, 1) that depend on the seed alone. */
static inline void fill(float *values, size_t count, uint64_t seed) {
    uint64_t state = (seed + 1) * 0x9e3779b97f4a7c15U;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        values[i] = (float)(state >> 40) * 0x1p-23F - 1;
    }
}

#endif
