/* What the stand-in's files share. */
#ifndef TESTS_CUDA_DRIVER_STATE_H
#define TESTS_CUDA_DRIVER_STATE_H

#pragma GCC visibility push(default)
#include <cuda.h>

#include "stand_in.h"

extern struct stand_in stand_in;
#pragma GCC visibility pop

struct CUctx_st {
    int major, minor, multiprocessors, most_blocks, reaches_host;
    int references;
    struct CUfunc_st {
        int index, most_shared_bytes;
        CUcontext context;
    } functions[KERNEL_COUNT];
};

CUcontext current_context(void);

/* Each function of the driver starts with one of these, which holds a lock until it returns. A call
 * that waits or allocates is refused during a capture, unless the thread's mode is relaxed. */
enum need { NOTHING, STARTED, CONTEXT, NO_CAPTURE };
CUresult enter(enum need need);
void leave(const CUresult *entered);
#define NEEDS(need)                                                                                \
    const CUresult entered __attribute__((cleanup(leave))) = enter(need);                          \
    if (entered != CUDA_SUCCESS) {                                                                 \
        return entered;                                                                            \
    }

bool is_capturing(void);

/* Under AddressSanitizer, device memory can be touched only while it is shown. */
void show_device_memory(bool shown);

#endif
