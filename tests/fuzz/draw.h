/* Values from the fuzzer's bytes. A zero byte gives the plainest value, and a high one a wild one,
   so that most calls get past their checks. */
#ifndef TESTS_FUZZ_DRAW_H
#define TESTS_FUZZ_DRAW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void start_drawing(const uint8_t *data, size_t size);
/* Draws from noise that follows the seed, where the input's own bytes have another use. */
void start_drawing_noise(uint64_t seed);

/* Frees all that scratch() gave. */
void finish_drawing(void);

/* Zeroed memory of exactly this size, so that AddressSanitizer sees a step outside it. */
void *scratch(size_t size);

/* From 0 to `count` - 1. */
int draw_below(int count);
bool draw_rarely(void);

/* From `first` to `last`, or rarely any number. */
int64_t draw_int(int64_t first, int64_t last);
int32_t draw_int32(int32_t first, int32_t last);

/* `usual`, or rarely any number. */
int64_t draw_usually(int64_t usual);

/* For the `size` of a struct: `size`, or rarely less, as an earlier release's is. */
uint32_t draw_size(size_t size);

/* A multiple of `step` from 0 to 31 steps, or rarely any double. */
double draw_real(double step);

#endif
