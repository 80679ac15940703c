#include "cmocka.h"

static const struct CMUnitTest *current, *end;
static void *current_state;

static void finish_current(void) {
    assert_true(!current->tear_down || current->tear_down(&current_state) == 0);
    current++;
}

static _Noreturn void run_the_rest(void) {
    while (current < end && current->name) {
        printf("[ RUN      ] %s\n", current->name);
        fflush(stdout);
        current_state = current->state;
        current->run(&current_state);
        finish_current();
    }
    exit(EXIT_SUCCESS);
}

void run_group(const struct CMUnitTest *tests, size_t count, int (*set_up)(void **state)) {
    assert_true(!set_up || set_up(&current_state) == 0);
    current = tests;
    end = tests + count;
    run_the_rest();
}

/* WASI has no longjmp, so the later tests run on top of the skipped one's frames. */
void skip(void) {
    finish_current();
    run_the_rest();
}

void end_in_failure(const char *file, int line) {
    print_error("%s:%d: FAILED\n", file, line);
    exit(EXIT_FAILURE);
}

void check_equal(intmax_t a, intmax_t b, const char *file, int line) {
    if (a != b) {
        print_error("%jd != %jd\n", a, b);
        end_in_failure(file, line);
    }
}

void check_range(uintmax_t value, uintmax_t low, uintmax_t high, const char *file, int line) {
    if (value < low || value > high) {
        print_error("%ju is not from %ju to %ju\n", value, low, high);
        end_in_failure(file, line);
    }
}
