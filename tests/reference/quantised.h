/* Loads and stores of every dtype that holds values, an element at a time, from common.h's words.
 */
#ifndef TESTS_REFERENCE_QUANTISED_H
#define TESTS_REFERENCE_QUANTISED_H

#include <stdint.h>

/* `count` is a multiple of the type's block. */
void reference_load(int32_t dtype, const void *bytes, int64_t count, float *values);
void reference_store(int32_t dtype, const float *values, int64_t count, void *bytes);

/* Where fp8 or int8 saturates, and 0 for the types that take no scales. */
float reference_largest(int32_t dtype);

#endif
