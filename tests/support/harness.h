/* Registering, skipping and failing tests. Only the thread that runs the test may use these. */
#ifndef TESTS_SUPPORT_HARNESS_H
#define TESTS_SUPPORT_HARNESS_H

#ifndef __wasi__
#include <setjmp.h>
#endif
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <posenc/common.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#endif

/* A CMUnitTest that ends with end_case(). */
#define TEST(function)                                                                             \
    { #function, function, NULL, finish_test, NULL }

/* One CMUnitTest for each instruction set. The function starts with require_isa(state). */
#define ISA_TESTS(function)                                                                        \
    ISA_TEST(function, "portable", POSENC_ISA_PORTABLE),                                           \
        ISA_TEST(function, "avx2", POSENC_ISA_AVX2),                                               \
        ISA_TEST(function, "avx512", POSENC_ISA_AVX512),                                           \
        ISA_TEST(function, "neon", POSENC_ISA_NEON),                                               \
        ISA_TEST(function, "simd128", POSENC_ISA_SIMD128)
#define ISA_TEST(function, name, isa)                                                              \
    { #function " [" name "]", function, NULL, finish_test, &isa_states[isa] }

enum { LAST_ISA = POSENC_ISA_SIMD128 };

extern int32_t isa_states[LAST_ISA + 1];
int finish_test(void **state);

/* The instruction set of a test from ISA_TESTS. Skips the test if this machine lacks it. */
int32_t require_isa(void **state);

/* Stores the instruction sets of this machine, portable first, and returns their number. */
size_t available_isas(int32_t isas[LAST_ISA]);

/* Names the case that a loop has reached. A later failure of the same test prints it. */
void describe_case(const char *format, ...) PRINTF_LIKE(1, 2);

/* Has end_case() call `destroy(object)`, and returns the object. */
void *destroy_later(void (*destroy)(void *), void *object);

/* Runs what destroy_later() was given, and frees all guarded memory. */
void end_case(void);

/* Where an assertion was written, so that a helper can blame its caller. */
struct site {
    const char *file;
    int line;
};
#define HERE ((struct site){__FILE__, __LINE__})

_Noreturn void fail_at(struct site site, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void skip_because(const char *format, ...) PRINTF_LIKE(1, 2);

/* The path of a file under tests/data, or under POSENC_TEST_DATA. Valid until the next call. */
const char *data_path(const char *name);

#endif
