#include "suites.h"

enum { SKIPPED = 77, MOST_TESTS = 64 };

int main(void) {
    if (find_devices() == 0) {
        return SKIPPED;
    }
    const struct CMUnitTest *const lists[] = {launch_tests, fault_tests, bits_tests};
    struct CMUnitTest tests[MOST_TESTS] = {{0}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const struct CMUnitTest *test = lists[i]; test->name; test++) {
            assert_true(count < MOST_TESTS);
            tests[count++] = *test;
        }
    }
    return cmocka_run_group_tests(tests, NULL, NULL) != 0;
}
