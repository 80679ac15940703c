/* The stand-in's modules, streams and graphs. A launch runs at once, unless it is captured. */
#include "state.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SHARED_BYTES = 48 << 10, MOST_SHARED_BYTES = 99 << 10, MOST_NODES = 16 };

struct CUmod_st {
    struct CUfunc_st {
        int index, most_shared_bytes;
        CUcontext context;
    } functions[KERNEL_COUNT];
};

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

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    NEEDS(NO_CAPTURE)
    static const uint32_t fat_binary = 0xba55ed50;
    if ((uintptr_t)image % 8 != 0 || memcmp(image, &fat_binary, sizeof fat_binary) != 0) {
        return CUDA_ERROR_INVALID_IMAGE;
    }
    *module = malloc(sizeof **module);
    for (int i = 0; i < KERNEL_COUNT; i++) {
        (*module)->functions[i] = (struct CUfunc_st){i, DEFAULT_SHARED_BYTES, current_context()};
    }
    stand_in.live_objects++;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod) {
    NEEDS(NO_CAPTURE)
    free(hmod);
    stand_in.live_objects--;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    NEEDS(CONTEXT)
    for (int i = 0; i < KERNEL_COUNT; i++) {
        if (strcmp(name, kernels[i].name) == 0) {
            *hfunc = &hmod->functions[i];
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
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
    if (!graph) {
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
