/* A lane runs until it must wait, and a warp until it reaches a barrier. Their order changes from
 * block to block, and shared memory starts as NaNs, so a missing barrier changes the result. Blocks
 * run from the last to the first, so that nothing gets a row's last token by luck.
 * swapcontext() makes a system call, so it only starts the fibers, and built-in jumps switch them.
 */
#include "fibers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

enum { STACK_BYTES = 128 << 10 };
enum state { FINISHED, AT_WARP, AT_BARRIER };

typedef void *jump[5];

static struct fiber {
    jump resume;
    bool started;
    enum state state;
    int line;
    uint32_t value;
} fibers[MOST_THREADS];

struct running running;
static jump scheduler;
static const struct kernel *current;
static const void *current_arguments;
static uint32_t lane_values[WARP_SIZE];
static bool any_true;

_Noreturn static void stop(const char *reason) {
    fprintf(stderr, "%s, block (%u, %u): %s\n", current->name, running.block.x, running.block.y,
            reason);
    abort();
}

__attribute__((noinline)) static void jump_to(jump target) {
    __builtin_longjmp(target, 1);
}

__attribute__((noinline)) static void wait_at(enum state state, int line, uint32_t value) {
    struct fiber *self = &fibers[running.thread.x];
    self->state = state;
    self->line = line;
    self->value = value;
    if (!__builtin_setjmp(self->resume)) {
        jump_to(scheduler);
    }
}

const uint32_t *meet_warp(int line, unsigned mask, uint32_t value) {
    if (mask != UINT32_MAX) {
        stop("a mask leaves out lanes of the warp");
    }
    wait_at(AT_WARP, line, value);
    return lane_values;
}

bool meet_block(int line, bool value) {
    wait_at(AT_BARRIER, line, value);
    return any_true;
}

static void live(void) {
    for (;;) {
        current->run(current_arguments);
        wait_at(FINISHED, 0, 0);
    }
}

__attribute__((noinline)) static void start(unsigned thread) {
    static char stacks[MOST_THREADS][STACK_BYTES];
    static ucontext_t context;
    fibers[thread].started = true;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stacks[thread], .ss_size = STACK_BYTES};
    makecontext(&context, live, 0);
    setcontext(&context);
}

__attribute__((noinline)) static void resume(unsigned thread) {
    running.thread.x = thread;
    if (!__builtin_setjmp(scheduler)) {
        if (!fibers[thread].started) {
            start(thread);
        }
        jump_to(fibers[thread].resume);
    }
}

static void check_together(const struct fiber *first, unsigned count) {
    for (unsigned i = 1; i < count; i++) {
        if (first[i].state != first->state || first[i].line != first->line) {
            stop("threads that must meet have gone different ways");
        }
    }
}

static void run_warp(unsigned first, bool backward) {
    do {
        for (unsigned i = 0; i < WARP_SIZE; i++) {
            resume(first + (backward ? WARP_SIZE - 1 - i : i));
        }
        check_together(&fibers[first], WARP_SIZE);
        for (unsigned i = 0; i < WARP_SIZE; i++) {
            lane_values[i] = fibers[first + i].value;
        }
    } while (fibers[first].state == AT_WARP);
}

static void run_block(unsigned threads) {
    static uint32_t order = 1;
    do {
        order = order * 1664525 + 1013904223;
        for (unsigned first = 0; first < threads; first += WARP_SIZE) {
            run_warp(order >> 31 ? threads - WARP_SIZE - first : first, order >> 30 & 1);
        }
        check_together(fibers, threads);
        any_true = false;
        for (unsigned i = 0; i < threads; i++) {
            any_true = any_true || fibers[i].value;
        }
    } while (fibers->state == AT_BARRIER);
}

void run_grid(const struct kernel *kernel, const void *arguments, struct extent grid,
              unsigned threads, size_t shared_bytes) {
    current = kernel;
    current_arguments = arguments;
    running.grid_size = grid;
    running.block_size = (struct extent){threads, 1};
    running.shared = shared_bytes ? malloc(shared_bytes) : NULL;
    running.failed_assertion = NULL;
    for (running.block.y = 0; running.block.y < grid.y; running.block.y++) {
        for (running.block.x = grid.x; running.block.x-- > 0 && !running.failed_assertion;) {
            if (running.shared) {
                memset(running.shared, 0xff, shared_bytes);
            }
            run_block(threads);
        }
    }
    free(running.shared);
}
