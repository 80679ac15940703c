/* Runs a grid on the host, one block at a time, with each of its threads as a fiber. */
#ifndef TESTS_CUDA_DRIVER_FIBERS_H
#define TESTS_CUDA_DRIVER_FIBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { WARP_SIZE = 32, MOST_THREADS = 352 };

struct extent {
    unsigned x, y;
};

/* What the fiber that is running sees. */
extern struct running {
    struct extent thread, block, block_size, grid_size;
    void *shared;
    bool has_fp8;
    const char *failed_assertion; /* after which no further block starts */
} running;

struct kernel {
    const char *name;
    unsigned most_threads;
    void (*run)(const void *arguments);
};

enum { ROW_KERNEL = 3, DECODING_KERNEL, KERNEL_COUNT };
extern const struct kernel kernels[KERNEL_COUNT];
extern const size_t argument_bytes;

void run_grid(const struct kernel *kernel, const void *arguments, struct extent grid,
              unsigned threads, size_t shared_bytes);

/* These wait for all other lanes, or threads, to reach the same line, and end the program if any
 * goes elsewhere. They give each lane's value, and whether any thread's is true. */
const uint32_t *meet_warp(int line, unsigned mask, uint32_t value);
bool meet_block(int line, bool value);

#ifdef __cplusplus
}
#endif

#endif
