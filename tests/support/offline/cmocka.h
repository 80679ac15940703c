/* As much of cmocka's interface as the tests use, for a machine or a target that lacks it. The
 * first failure ends the program. */
#ifndef TESTS_SUPPORT_OFFLINE_CMOCKA_H
#define TESTS_SUPPORT_OFFLINE_CMOCKA_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
    int (*set_up)(void **state);
    int (*tear_down)(void **state);
    void *state;
};

_Noreturn void run_group(const struct CMUnitTest *tests, size_t count, int (*set_up)(void **state));
_Noreturn void skip(void);
_Noreturn void end_in_failure(const char *file, int line);
void check_equal(intmax_t a, intmax_t b, const char *file, int line);
void check_range(uintmax_t value, uintmax_t low, uintmax_t high, const char *file, int line);

#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    (run_group(tests, sizeof(tests) / sizeof *(tests), set_up), 0)
#define cmocka_unit_test(function)                                                                 \
    { #function, function, NULL, NULL, NULL }
#define _fail end_in_failure // NOLINT(bugprone-reserved-identifier,cert-dcl*): cmocka's name

#define print_message printf
#define vprint_message vprintf
#define print_error(...) fprintf(stderr, __VA_ARGS__)
#define vprint_error(format, arguments) vfprintf(stderr, format, arguments)
#define fail_msg(...) (print_error(__VA_ARGS__), end_in_failure(__FILE__, __LINE__))

#define assert_int_equal(a, b) check_equal((intmax_t)(a), (intmax_t)(b), __FILE__, __LINE__)
#define assert_true(holds) assert_int_equal(!!(holds), 1)
#define assert_false(holds) assert_true(!(holds))
#define assert_ptr_equal(a, b) assert_true((const void *)(a) == (const void *)(b))
#define assert_ptr_not_equal(a, b) assert_true((const void *)(a) != (const void *)(b))
#define assert_null(pointer) assert_ptr_equal(pointer, NULL)
#define assert_non_null(pointer) assert_ptr_not_equal(pointer, NULL)
#define assert_in_range(value, low, high)                                                          \
    check_range((uintmax_t)(value), (uintmax_t)(low), (uintmax_t)(high), __FILE__, __LINE__)
#define assert_float_equal(a, b, epsilon) assert_true(fabsf((a) - (b)) <= (epsilon))
#define assert_memory_equal(a, b, size) assert_int_equal(memcmp(a, b, size), 0)
#define assert_string_equal(a, b) assert_int_equal(strcmp(a, b), 0)

#endif
