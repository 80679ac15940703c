/* A libcuda.so.1 that runs the library's kernels on the host, and holds its callers to the driver's
 * documented rules. It has four devices:
 *
 *   0  like an H100
 *   1  sm_80, so without fp8 instructions, with 2 multiprocessors and grids of at most 5 blocks
 *   2  sm_75, which is too old
 *   3  as 0, but it reaches all host memory
 */
#ifndef TESTS_CUDA_DRIVER_STAND_IN_H
#define TESTS_CUDA_DRIVER_STAND_IN_H

#include "fibers.h"

/* Exported as `stand_in`, for tests to steer and to read. Python mirrors its start, in
 * test_nn_step.py and bench/cuda/patched.py. */
struct stand_in {
    long launches[KERNEL_COUNT];
    long only_counts; /* if 1, a launch runs nothing, so that the host's share can be timed */
    /* A kernel's. Until a test clears it, all work in a context fails, as on a GPU. */
    const char *failed_assertion;
    int version, device_count;
    int calls_until_failure; /* if positive, the call that counts it down to 0 returns `failure` */
    int failure;
    int live_objects;           /* contexts and allocations */
    int libraries;              /* that have been loaded. There is no way to unload one */
    const unsigned char *image; /* the last one's fat binary */
    struct extent last_grid;
    unsigned last_threads;
};

#endif
