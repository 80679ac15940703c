/* The widest rotation fits the 128 KiB stack that musl gives a thread. */
#include "sanitizers.h"
#include "tour.h"

#include <pthread.h>

enum { PROMISED_STACK = 128 << 10, WIDEST_ROTATION = 8192 };

struct errand {
    const struct tour *tour;
    int failures;
};

static void *run_errand(void *argument) {
    struct errand *errand = argument;
    errand->failures = run_tour(errand->tour, &last_error);
    return NULL;
}

static void every_call_runs_on_a_small_stack(void **state) {
    int32_t isa = require_isa(state);
    if (SANITIZED) {
        skip_because("a sanitizer enlarges every frame");
    }
    struct errand errand = {new_tour(isa, WIDEST_ROTATION), -1};
    /* The stack is far larger than promised, and is then measured: a large frame could jump over
     * a guard page unnoticed. */
    size_t size = (size_t)16 * PROMISED_STACK;
    unsigned char *stack = guarded_memory(size, GUARD_BEFORE);
    pthread_attr_t attributes;
    pthread_t thread;
    reset_last_error();
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, stack, size), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_errand, &errand), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    check_ok(HERE, errand.failures);

    size_t unused = 0;
    while (stack[unused] == UNTOUCHED_BYTE) {
        unused++;
    }
    print_message("The thread used %zu KiB of stack.\n", (size - unused + 1023) / 1024);
    assert_in_range(size - unused, 1, PROMISED_STACK);
}

int main(void) {
    const struct CMUnitTest tests[] = {ISA_TESTS(every_call_runs_on_a_small_stack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
