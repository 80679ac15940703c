/* Builds a handle: the rotation on the host, and then what a device needs to run it. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/rounding.h"
#include "cuda/handle.h"

enum { OLDEST_CAPABILITY = 8 };

/* nvcc's fat binary, in image.c. */
extern const char penc_gpu_image[];

static posenc_status find_device(posenc_cuda_rope *rope, posenc_error *error) {
    const penc_driver *driver = &rope->driver;
    int count = 0;
    PENC_TRY(PENC_DRIVE(driver, error, cuDeviceGetCount, &count));
    if (rope->ordinal >= count) {
        return PENC_FAIL(error, count == 0 ? POSENC_ERROR_UNSUPPORTED : POSENC_ERROR_RANGE,
                         "device is %" PRId32 ", but the CUDA driver has %d, numbered from 0",
                         rope->ordinal, count);
    }
    PENC_TRY(PENC_DRIVE(driver, error, cuDeviceGet, &rope->device, rope->ordinal));
    int major = 0;
    int minor = 0;
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } wanted[] = {{&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
                  {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
                  {&rope->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
                  {&rope->most_blocks, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
                  {&rope->reaches_pageable_memory, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS}};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        PENC_TRY(PENC_DRIVE(driver, error, cuDeviceGetAttribute, wanted[i].value,
                            wanted[i].attribute, rope->device));
    }
    if (major < OLDEST_CAPABILITY) {
        return PENC_UNSUPPORTED(
            error, "device %" PRId32 " has compute capability %d.%d; the least is %d.0",
            rope->ordinal, major, minor, OLDEST_CAPABILITY);
    }
    return POSENC_OK;
}

/* The process has one library of kernels, from which the driver loads one module in each context.
   It is never unloaded, since a graph's capture may be under way at any time. Threads that race to
   load it each get a copy, which does no harm. */
static posenc_status load_library(const penc_driver *driver, CUlibrary *library,
                                  posenc_error *error) {
    static _Atomic(CUlibrary) loaded;
    *library = loaded;
    if (!*library) {
        PENC_TRY(PENC_DRIVE(driver, error, cuLibraryLoadData, library, penc_gpu_image, NULL, NULL,
                            0, NULL, NULL, 0));
        loaded = *library;
    }
    return POSENC_OK;
}

/* Looking a kernel up also loads it, where the driver is lazy, so no launch has that to do. */
static posenc_status load_kernels(posenc_cuda_rope *rope, posenc_error *error) {
    static const char *const names[PENC_GPU_KERNEL_COUNT] = {"posenc_step_64", "posenc_step_128",
                                                             "posenc_step_256", "posenc_step_any",
                                                             "posenc_step_decoding"};
    const penc_driver *driver = &rope->driver;
    CUlibrary library;
    PENC_TRY(load_library(driver, &library, error));
    for (int i = 0; i < PENC_GPU_KERNEL_COUNT; i++) {
        CUkernel kernel;
        PENC_TRY(PENC_DRIVE(driver, error, cuLibraryGetKernel, &kernel, library, names[i]));
        PENC_TRY(PENC_DRIVE(driver, error, cuKernelGetFunction, &rope->kernels[i], kernel));
        PENC_TRY(PENC_DRIVE(driver, error, cuFuncSetAttribute, rope->kernels[i],
                            CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                            PENC_GPU_MOST_SHARED_BYTES));
    }
    return POSENC_OK;
}

static posenc_status upload_pairs(posenc_cuda_rope *rope, posenc_error *error) {
    const penc_driver *driver = &rope->driver;
    const size_t frequency_bytes = (size_t)rope->rotation.width / 2 * sizeof(double);
    const size_t axis_bytes = (size_t)rope->rotation.width / 2 * sizeof(int32_t);
    CUdeviceptr pairs;
    PENC_TRY(PENC_DRIVE(driver, error, cuMemAlloc, &pairs, frequency_bytes + axis_bytes));
    rope->pairs = pairs;
    PENC_TRY(PENC_DRIVE(driver, error, cuMemcpyHtoD, pairs, rope->rotation.frequencies,
                        frequency_bytes));
    PENC_TRY(PENC_DRIVE(driver, error, cuMemcpyHtoD, pairs + frequency_bytes,
                        rope->rotation.pair_axes, axis_bytes));
    /* A copy from pageable memory may return before it lands, and not every stream waits for it. */
    return PENC_DRIVE(driver, error, cuStreamSynchronize, NULL);
}

static posenc_status build(const posenc_rope_options *options, posenc_cuda_rope *rope,
                           posenc_error *error) {
    PENC_TRY(penc_resolve_pairs(options, &rope->rotation, error));
    PENC_TRY(penc_open_driver(&rope->driver, error));
    PENC_TRY(find_device(rope, error));
    CUcontext context;
    PENC_TRY(PENC_DRIVE(&rope->driver, error, cuDevicePrimaryCtxRetain, &context, rope->device));
    rope->context = context;
    PENC_TRY(penc_enter_device(rope, error));
    posenc_status status = load_kernels(rope, error);
    if (status == POSENC_OK && rope->rotation.width != 0) {
        status = upload_pairs(rope, error);
    }
    penc_leave_device(rope);
    return status;
}

posenc_status posenc_cuda_rope_create(const posenc_rope_options *options, int32_t device,
                                      posenc_cuda_rope **handle, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_rope_options given;
    PENC_TRY(penc_read_rope_options(options, "options", &given, error));
    PENC_TRY_NOT_NULL(handle, error);
    if (device < 0) {
        return PENC_RANGE(error, "device is %" PRId32 "; devices are numbered from 0", device);
    }
    penc_rotation rotation;
    PENC_TRY(penc_resolve_rotation(&given, &rotation, error));

    const int64_t bytes[] = {sizeof **handle, rotation.width / 2 * (int64_t)sizeof(double),
                             rotation.width / 2 * (int64_t)sizeof(int32_t)};
    void *blocks[3];
    PENC_TRY(penc_allocate(bytes, blocks, 3, error));
    rotation.frequencies = blocks[1];
    rotation.pair_axes = blocks[2];
    posenc_cuda_rope *rope = blocks[0];
    *rope = (posenc_cuda_rope){.rotation = rotation, .ordinal = device};
    const posenc_status status = build(&given, rope, error);
    if (status != POSENC_OK) {
        posenc_cuda_rope_destroy(rope);
        return status;
    }
    *handle = rope;
    return POSENC_OK;
}

/* Failures are passed over: at a program's exit, the driver may have shut down first. */
void posenc_cuda_rope_destroy(posenc_cuda_rope *handle) {
    if (handle && handle->pairs && penc_enter_device(handle, NULL) == POSENC_OK) {
        /* A garbage collector may call this during a capture, which freeing would otherwise end. */
        CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        handle->driver.cuThreadExchangeStreamCaptureMode(&mode);
        handle->driver.cuMemFree(handle->pairs);
        handle->driver.cuThreadExchangeStreamCaptureMode(&mode);
        penc_leave_device(handle);
    }
    if (handle && handle->context) {
        handle->driver.cuDevicePrimaryCtxRelease(handle->device);
    }
    free(handle);
}

posenc_status posenc_cuda_rope_describe(const posenc_cuda_rope *handle, posenc_rope_info *info,
                                        posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    return penc_write_rope_info(&handle->rotation, POSENC_ISA_AUTO, 0, info, error);
}
