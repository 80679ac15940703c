/* The kernels' entries. A grid has a block for each token along x, and more along y where a few
   tokens would leave the device idle. */
#ifdef __CUDACC__
#include "cuda/device/machine.cuh"
#endif
#include "cuda/device/decoding.cuh"
#include "cuda/device/rows.cuh"

static_assert(sizeof(penc_gpu_arguments) <= 4096, "the limit on a kernel's parameters");

#define PENC_KERNEL(name, body, ...)                                                               \
    extern "C" __global__ void __launch_bounds__(__VA_ARGS__)                                      \
        name(const __grid_constant__ penc_gpu_arguments arguments) {                               \
        body(arguments);                                                                           \
    }

constexpr int THREADS = PENC_GPU_MOST_WARPS * PENC_GPU_WARP;
constexpr int WIDE_THREADS = PENC_GPU_MOST_WIDE_WARPS * PENC_GPU_WARP;

/* The bounds are those under which ptxas spills for no GPU. Left to itself, it fits three blocks of
   the second kernel on a multiprocessor. */
PENC_KERNEL(posenc_step_64, step_in_registers<2>, THREADS, 4)
PENC_KERNEL(posenc_step_128, step_in_registers<4>, THREADS)
PENC_KERNEL(posenc_step_256, step_in_registers<8>, WIDE_THREADS, 3)
PENC_KERNEL(posenc_step_any, step_in_rows, THREADS, 3)
PENC_KERNEL(posenc_step_decoding, step_for_decoding,
            THREADS + (PENC_GPU_ANGLE_WARPS + 1) * PENC_GPU_WARP, 2)
