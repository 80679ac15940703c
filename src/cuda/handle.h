/* A rotation on one device, with the kernels loaded there. */
#ifndef PENC_CUDA_HANDLE_H
#define PENC_CUDA_HANDLE_H

#include <posenc/cuda.h>

#include "cuda/driver.h"
#include "describe/rotation.h"

/* The first three hold heads of up to 64, 128 and 256 channels in registers. */
enum { PENC_GPU_ROW_KERNEL = 3, PENC_GPU_DECODING_KERNEL, PENC_GPU_KERNEL_COUNT };

/* Enough for a table, a row and a spare row of 8,192 floats each. Every device from sm_80 on lets
   a block have 99 KiB. */
enum { PENC_GPU_MOST_SHARED_BYTES = 97 * 1024 };

struct posenc_cuda_rope {
    penc_rotation rotation;
    penc_driver driver;
    int32_t ordinal;
    CUdevice device;
    CUcontext context;
    CUfunction kernels[PENC_GPU_KERNEL_COUNT];
    CUdeviceptr pairs; /* the rotation's frequencies, then its axes */
    int multiprocessors, most_blocks;
    int reaches_pageable_memory;
};

/* These bracket all work with the driver, so that the thread keeps its own context. */
static inline posenc_status penc_enter_device(const posenc_cuda_rope *rope, posenc_error *error) {
    return PENC_DRIVE(&rope->driver, error, cuCtxPushCurrent, rope->context);
}

static inline void penc_leave_device(const posenc_cuda_rope *rope) {
    CUcontext ours;
    rope->driver.cuCtxPopCurrent(&ours);
}

#endif
