/* Element types, converted from their definitions and not by the library's bit tricks. */
#ifndef TESTS_SUPPORT_DTYPE_H
#define TESTS_SUPPORT_DTYPE_H

#include <stddef.h>
#include <stdint.h>

/* The types that values may have: float32, float16 and bfloat16. */
enum { VALUE_DTYPE_COUNT = 3 };
extern const int32_t value_dtypes[VALUE_DTYPE_COUNT];

/* Elements in a block, which is 1 but for ggml's types, and the bytes of a block. */
int64_t dtype_block(int32_t dtype);
size_t dtype_size(int32_t dtype);

/* The bytes of so many elements, which are whole blocks. */
int64_t bytes_of(int32_t dtype, int64_t elements);
const char *dtype_name(int32_t dtype);

/* The rest is not for the quantised types, which reference/quantised.h converts. */
double load_element(const void *element, int32_t dtype);

/* Rounds once, to nearest even. */
void store_element(void *element, int32_t dtype, double value);
double round_to_dtype(int32_t dtype, double value);

/* The most that rounding a float32 result near `value` into `dtype` adds: 0 for float32. */
double narrowing_error(int32_t dtype, double value);

#endif
