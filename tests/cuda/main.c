#include "suites.h"

#include <stdio.h>

enum { SKIPPED = 77 };

int main(void) {
    if (find_devices() == 0) {
        return SKIPPED;
    }
    int failures = run_launch_tests();
    failures += run_fault_tests();
    failures += run_bits_tests();
    printf("%d tests failed.\n", failures);
    return failures != 0;
}
