/* Replaces the C library's allocator for the whole process, to watch it and to make it fail. */
#ifndef TESTS_HOST_FAILING_MALLOC_H
#define TESTS_HOST_FAILING_MALLOC_H

#include <stddef.h>

struct allocations {
    int attempts;
    int live;     /* Blocks that were allocated during the watch, and not freed. */
    size_t bytes; /* Asked for in all. */
};

/* Starts a watch, in which attempt number `failing` (from 1) fails, or none if it is 0. Only one
 * thread may allocate during it. Skips the test where the allocator cannot be replaced. */
void watch_allocations(int failing);

struct allocations stop_watching(void);

#endif
