/* A new suite is a file in this folder, a line here and a line in CMakeLists.txt. */
#ifndef BENCH_SUITES_H
#define BENCH_SUITES_H

#include "../harness/bench.h"

void rope_suite(bench *b);
void fused_suite(bench *b);
void token_suite(bench *b);
void caches_suite(bench *b);
void originals_suite(bench *b);
void additive_suite(bench *b);
void attention_suite(bench *b);
void relative_suite(bench *b);
void rerope_suite(bench *b);
void create_suite(bench *b);

static inline void run_suites(bench *b) {
    rope_suite(b);
    fused_suite(b);
    token_suite(b);
    caches_suite(b);
    originals_suite(b);
    additive_suite(b);
    attention_suite(b);
    relative_suite(b);
    rerope_suite(b);
    create_suite(b);
}

#endif
