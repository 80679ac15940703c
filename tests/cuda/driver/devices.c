/* The stand-in's devices and contexts. */
#include "state.h"

#include <pthread.h>

enum { DEVICE_COUNT = 4, MOST_PUSHED = 8 };

struct stand_in stand_in = {
    .version = CUDA_VERSION, .device_count = DEVICE_COUNT, .failure = CUDA_ERROR_OUT_OF_MEMORY};

static struct CUctx_st contexts[DEVICE_COUNT] = {{9, 0, 132, INT32_MAX, 0, 0, {{0}}},
                                                 {8, 0, 2, 5, 0, 0, {{0}}},
                                                 {7, 5, 40, INT32_MAX, 0, 0, {{0}}},
                                                 {9, 0, 132, INT32_MAX, 1, 0, {{0}}}};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static _Thread_local CUcontext pushed[MOST_PUSHED];
static _Thread_local int depth;
static _Thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUcontext current_context(void) {
    return depth > 0 ? pushed[depth - 1] : NULL;
}

CUresult enter(enum need need) {
    pthread_mutex_lock(&lock);
    if (stand_in.calls_until_failure > 0 && --stand_in.calls_until_failure == 0) {
        return (CUresult)stand_in.failure;
    }
    if (need >= STARTED && !started) {
        return CUDA_ERROR_NOT_INITIALIZED;
    }
    if (need >= CONTEXT && (!current_context() || current_context()->references == 0)) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    if (need >= CONTEXT && stand_in.failed_assertion) {
        return CUDA_ERROR_ASSERT;
    }
    const bool prohibited = is_capturing() && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return need == NO_CAPTURE && prohibited ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

void leave(const CUresult *entered) {
    (void)entered;
    pthread_mutex_unlock(&lock);
}

CUresult cuGetErrorName(CUresult error, const char **pStr) {
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY    ? "CUDA_ERROR_OUT_OF_MEMORY"
            : error == CUDA_ERROR_NO_DEVICE      ? "CUDA_ERROR_NO_DEVICE"
            : error == CUDA_ERROR_INVALID_HANDLE ? "CUDA_ERROR_INVALID_HANDLE"
                                                 : NULL;
    return *pStr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
    return cuGetErrorName(error, pStr);
}

CUresult cuDriverGetVersion(int *driverVersion) {
    NEEDS(NOTHING)
    *driverVersion = stand_in.version;
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned Flags) {
    NEEDS(NOTHING)
    started = Flags == 0 && stand_in.device_count > 0;
    return started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDeviceGetCount(int *count) {
    NEEDS(STARTED)
    *count = stand_in.device_count;
    return CUDA_SUCCESS;
}

/* A CUdevice is not its ordinal here, so that taking one for the other shows. */
enum { FIRST_DEVICE = 100 };

static CUcontext context_of(CUdevice device) {
    return (unsigned)(device - FIRST_DEVICE) < DEVICE_COUNT ? &contexts[device - FIRST_DEVICE]
                                                            : NULL;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    NEEDS(STARTED)
    *device = FIRST_DEVICE + ordinal;
    return context_of(*device) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
    NEEDS(STARTED)
    const struct CUctx_st *of = context_of(dev);
    if (!of) {
        return CUDA_ERROR_INVALID_DEVICE;
    }
    *pi = attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? of->major
          : attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? of->minor
          : attrib == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT     ? of->multiprocessors
          : attrib == CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X           ? of->most_blocks
          : attrib == CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS   ? of->reaches_host
                                                                   : -1;
    return *pi >= 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
    NEEDS(STARTED)
    *pctx = context_of(dev);
    if (!*pctx) {
        return CUDA_ERROR_INVALID_DEVICE;
    }
    (*pctx)->references++;
    stand_in.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
    NEEDS(STARTED)
    if (!context_of(dev) || context_of(dev)->references == 0) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    context_of(dev)->references--;
    stand_in.live_objects--;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
    NEEDS(STARTED)
    if (!ctx || ctx->references == 0 || depth == MOST_PUSHED) {
        return CUDA_ERROR_INVALID_CONTEXT;
    }
    pushed[depth++] = ctx;
    return CUDA_SUCCESS;
}

/* It takes no resource, so it is never made to fail. */
CUresult cuCtxPopCurrent(CUcontext *pctx) {
    *pctx = current_context();
    depth -= depth > 0;
    return *pctx ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
    *pctx = current_context();
    return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    const CUstreamCaptureMode before = capture_mode;
    capture_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
