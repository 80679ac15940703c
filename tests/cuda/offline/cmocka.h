/* As much of cmocka's interface as the GPU's tests use, for a machine that cannot install it. The
 * first failure ends the program. */
#ifndef TESTS_CUDA_OFFLINE_CMOCKA_H
#define TESTS_CUDA_OFFLINE_CMOCKA_H

#include <setjmp.h>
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

__attribute__((weak)) jmp_buf skipped_test;

#define print_message printf
#define vprint_message vprintf
#define print_error(...) fprintf(stderr, __VA_ARGS__)
#define vprint_error(format, arguments) vfprintf(stderr, format, arguments)
#define skip() longjmp(skipped_test, 1)
#define _fail(file, line) (print_error("%s:%d: FAILED\n", file, line), exit(EXIT_FAILURE))

static inline void check_equal(intmax_t a, intmax_t b, const char *file, int line) {
    if (a != b) {
        print_error("%jd != %jd\n", a, b);
        _fail(file, line);
    }
}

#define assert_int_equal(a, b) check_equal((intmax_t)(a), (intmax_t)(b), __FILE__, __LINE__)
#define assert_true(holds) assert_int_equal(!!(holds), 1)
#define assert_in_range(value, low, high) assert_true((value) >= (low) && (value) <= (high))
#define assert_memory_equal(a, b, size) assert_int_equal(memcmp(a, b, size), 0)

static inline int run_each(const struct CMUnitTest *tests, size_t count) {
    for (volatile size_t i = 0; i < count; i++) {
        static void *state;
        state = tests[i].state;
        printf("[ RUN      ] %s\n", tests[i].name);
        fflush(stdout);
        if (!setjmp(skipped_test)) {
            tests[i].run(&state);
        }
        tests[i].tear_down(&state);
    }
    return 0;
}

#define cmocka_run_group_tests(tests, set_up, tear_down)                                           \
    run_each(tests, sizeof(tests) / sizeof *(tests))

#endif
