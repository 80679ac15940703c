/* NVIDIA's driver, opened at run time. Types and versioned names come from its own header. */
#ifndef PENC_CUDA_DRIVER_H
#define PENC_CUDA_DRIVER_H

#include <cuda.h>

#include "base/error.h"

#define PENC_DRIVER_FUNCTIONS(X)                                                                   \
    X(cuDriverGetVersion)                                                                          \
    X(cuGetErrorName)                                                                              \
    X(cuGetErrorString)                                                                            \
    X(cuInit)                                                                                      \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuDevicePrimaryCtxRelease)                                                                   \
    X(cuCtxPushCurrent)                                                                            \
    X(cuCtxPopCurrent)                                                                             \
    X(cuLibraryLoadData)                                                                           \
    X(cuLibraryGetKernel)                                                                          \
    X(cuKernelGetFunction)                                                                         \
    X(cuFuncSetAttribute)                                                                          \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemcpyHtoD)                                                                                \
    X(cuStreamSynchronize)                                                                         \
    X(cuThreadExchangeStreamCaptureMode)                                                           \
    X(cuPointerGetAttributes)                                                                      \
    X(cuLaunchKernel)

#define PENC_DRIVER_FIELD(name) __typeof__(name) *(name);

typedef struct {
    PENC_DRIVER_FUNCTIONS(PENC_DRIVER_FIELD)
} penc_driver;

/* Opens and starts the driver, which then stays loaded. */
posenc_status penc_open_driver(penc_driver *driver, posenc_error *error);

/* Turns what the driver's function `name` returned into a status and a message. */
posenc_status penc_driver_status(const penc_driver *driver, CUresult result, const char *name,
                                 posenc_error *error);

#define PENC_DRIVE(driver, error, name, ...)                                                       \
    penc_driver_status(driver, (driver)->name(__VA_ARGS__), #name, error)

#endif
