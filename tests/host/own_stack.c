#include "own_stack.h"

#include "sanitizers.h"
#include "support/support.h"

#include <pthread.h>

struct run {
    void (*errand)(void *);
    void *argument;
    const unsigned char *top;
};

static void *start(void *argument) {
    struct run *run = argument;
    run->top = __builtin_frame_address(0);
    run->errand(run->argument);
    return NULL;
}

void require_plain_frames(void) {
    if (SANITIZED) {
        skip_because("a sanitizer enlarges every frame");
    }
}

size_t stack_used_by(void (*errand)(void *), void *argument) {
    const size_t size = 2 << 20;
    unsigned char *stack = guarded_memory(size, GUARD_BEFORE);
    struct run run = {errand, argument, NULL};
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, stack, size), 0);
    assert_int_equal(pthread_create(&thread, &attributes, start, &run), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    while (*stack == UNTOUCHED_BYTE) {
        stack++;
    }
    const size_t used = (size_t)(run.top - stack);
    print_message("The thread used %zu KiB of stack.\n", (used + 1023) / 1024);
    return used;
}
