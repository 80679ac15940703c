/* Seeded random numbers that are the same on every machine. */
#ifndef TESTS_SUPPORT_RANDOM_H
#define TESTS_SUPPORT_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

/* A generator for one stream, such as a case's number. POSENC_TEST_SEED changes all streams. */
struct random random_stream(uint64_t stream);

uint64_t random_bits(struct random *random);

/* From low to high, both included. */
int64_t random_int(struct random *random, int64_t low, int64_t high);
double random_real(struct random *random, double low, double high);
bool one_in(struct random *random, int64_t n);

/* How many cases a property test tries: `quick`, times POSENC_TEST_EFFORT if that is set. */
int property_cases(int quick);

#endif
