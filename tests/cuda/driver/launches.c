/* The stand-in's kernels, streams and graphs. A launch runs at once, unless it is captured. */
#include "state.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SHARED_BYTES = 48 << 10, MOST_SHARED_BYTES = 99 << 10, MOST_NODES = 16 };

static struct CUlib_st {
    struct CUkern_st {
        int index;
    } kernels[KERNEL_COUNT];
} the_library;

struct launch {
    CUfunction function;
    struct extent grid;
    unsigned threads, shared_bytes;
    _Alignas(16) char arguments[4096];
};

struct CUgraph_st {
    size_t count;
    struct launch nodes[MOST_NODES];
};

struct CUgraphExec_st {
    struct CUgraph_st graph;
};

struct CUstream_st {
    CUcontext context;
    CUgraph capture;
};

static int captures;

bool is_capturing(void) {
    return captures > 0;
}

// NOLINTBEGIN(readability-non-const-parameter): the driver's own signature
CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
                           void **jitOptionsValues, unsigned numJitOptions,
                           CUlibraryOption *libraryOptions, void **libraryOptionValues,
                           unsigned numLibraryOptions) {
    // NOLINTEND(readability-non-const-parameter)
    NEEDS(NO_CAPTURE)
    static const uint32_t fat_binary = 0xba55ed50;
    if (jitOptions || jitOptionsValues || numJitOptions || libraryOptions || libraryOptionValues ||
        numLibraryOptions) {
        return CUDA_ERROR_NOT_SUPPORTED;
    }
    if ((uintptr_t)code % 8 != 0 || memcmp(code, &fat_binary, sizeof fat_binary) != 0) {
        return CUDA_ERROR_INVALID_IMAGE;
    }
    *library = &the_library;
    stand_in.libraries++;
    stand_in.image = code;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name) {
    NEEDS(STARTED)
    for (int i = 0; i < KERNEL_COUNT; i++) {
        if (strcmp(name, kernels[i].name) == 0) {
            *pKernel = &library->kernels[i];
            (*pKernel)->index = i;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuKernelGetFunction(CUfunction *pFunc, CUkernel kernel) {
    NEEDS(NO_CAPTURE)
    *pFunc = &current_context()->functions[kernel->index];
    if (!(*pFunc)->context) {
        **pFunc = (struct CUfunc_st){kernel->index, DEFAULT_SHARED_BYTES, current_context()};
    }
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
    NEEDS(CONTEXT)
    if (attrib != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value > MOST_SHARED_BYTES) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    hfunc->most_shared_bytes = value;
    return CUDA_SUCCESS;
}

static void run(const struct launch *launch) {
    const struct CUctx_st *device = launch->function->context;
    stand_in.launches[launch->function->index]++;
    stand_in.last_grid = launch->grid;
    stand_in.last_threads = launch->threads;
    running.has_fp8 = device->major * 10 + device->minor >= 89;
    show_device_memory(true);
    run_grid(&kernels[launch->function->index], launch->arguments, launch->grid, launch->threads,
             launch->shared_bytes);
    show_device_memory(false);
    if (running.failed_assertion) {
        stand_in.failed_assertion = running.failed_assertion;
    }
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra) {
    NEEDS(CONTEXT)
    if (f->context != (hStream ? hStream->context : current_context())) {
        return CUDA_ERROR_INVALID_HANDLE;
    }
    if (gridDimX - 1 >= (unsigned)f->context->most_blocks || gridDimY - 1 >= 65535 ||
        blockDimX - 1 >= kernels[f->index].most_threads || blockDimX % WARP_SIZE != 0 ||
        gridDimZ * blockDimY * blockDimZ != 1 || sharedMemBytes > (unsigned)f->most_shared_bytes ||
        extra) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    struct launch launch = {f, {gridDimX, gridDimY}, blockDimX, sharedMemBytes, {0}};
    memcpy(launch.arguments, kernelParams[0], argument_bytes);
    CUgraph graph = hStream ? hStream->capture : NULL;
    if (stand_in.only_counts) {
        stand_in.launches[f->index]++;
    } else if (!graph) {
        run(&launch);
    } else if (graph->count < MOST_NODES) {
        graph->nodes[graph->count++] = launch;
    } else {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
    NEEDS(CONTEXT)
    (void)Flags;
    *phStream = malloc(sizeof **phStream);
    **phStream = (struct CUstream_st){current_context(), NULL};
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream hStream) {
    free(hStream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
    NEEDS(NO_CAPTURE)
    (void)hStream;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
    NEEDS(CONTEXT)
    if (!hStream || hStream->capture || mode != CU_STREAM_CAPTURE_MODE_GLOBAL) {
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    }
    hStream->capture = calloc(1, sizeof *hStream->capture);
    captures++;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
    NEEDS(CONTEXT)
    *phGraph = hStream->capture;
    hStream->capture = NULL;
    captures -= *phGraph != NULL;
    return *phGraph ? CUDA_SUCCESS : CUDA_ERROR_STREAM_CAPTURE_UNMATCHED;
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes) {
    *numNodes = hGraph->count;
    return nodes ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags) {
    NEEDS(CONTEXT)
    (void)flags;
    *phGraphExec = malloc(sizeof **phGraphExec);
    (*phGraphExec)->graph = *hGraph;
    return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
    NEEDS(NO_CAPTURE)
    (void)hStream;
    for (size_t i = 0; i < hGraphExec->graph.count; i++) {
        run(&hGraphExec->graph.nodes[i]);
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph) {
    free(hGraph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
    free(hGraphExec);
    return CUDA_SUCCESS;
}
