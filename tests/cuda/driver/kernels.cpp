// The library's own kernels, compiled for the host. CUDA's headers bring their host versions of the
// narrow conversions, and this file CUDA's other built-in names.
#include <cmath>
#include <cstring>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "fibers.h"

#undef __launch_bounds__
#undef __grid_constant__
#undef __global__
#define __launch_bounds__(...)
#define __grid_constant__
#define __global__

#define threadIdx running.thread
#define blockIdx running.block
#define blockDim running.block_size
#define gridDim running.grid_size

template <class To, class From> static To same_bits(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

template <class T> static T shuffle(int line, unsigned mask, T value, unsigned lane) {
    return same_bits<T>(meet_warp(line, mask, same_bits<uint32_t>(value))[lane % WARP_SIZE]);
}

static unsigned ballot(int line, unsigned mask, bool value) {
    const uint32_t *values = meet_warp(line, mask, value);
    unsigned bits = 0;
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        bits |= values[lane] << lane;
    }
    return bits;
}

static int nearest_int(float x) {
    return std::isnan(x) ? 0 : int(std::fmin(std::fmax(std::rint(x), INT32_MIN), INT32_MAX));
}

#define __shfl_sync(mask, value, lane) shuffle(__LINE__, mask, value, lane)
#define __shfl_xor_sync(mask, value, bits) shuffle(__LINE__, mask, value, threadIdx.x ^ (bits))
#define __ballot_sync(mask, value) ballot(__LINE__, mask, value)
#define __syncwarp() meet_warp(__LINE__, UINT32_MAX, 0)
#define __syncthreads() meet_block(__LINE__, false)
#define __syncthreads_or(value) meet_block(__LINE__, value)
#define __float_as_uint same_bits<uint32_t, float>
#define __uint_as_float same_bits<float, uint32_t>
#define __double2loint(x) int(same_bits<uint64_t>(x))
#define __float2int_rn nearest_int
#define __ffs __builtin_ffs
#define atomicAdd(address, value) __atomic_fetch_add(address, value, __ATOMIC_RELAXED)

// In place of cuda/device/machine.cuh.
#define PENC_DEVICE inline
#define PENC_UNROLLED
#define PENC_ROLLED

static float *shared_memory() {
    return static_cast<float *>(running.shared);
}

static bool has_fp8_instructions() {
    return running.has_fp8;
}

static void stop_kernel(const char *reason) {
    running.failed_assertion = reason;
}

static void prefetch(const void *address) {
    (void)*static_cast<const volatile char *>(address);
}

#include "cuda/device/kernels.cu"

template <void Entry(penc_gpu_arguments)> static void run(const void *arguments) {
    Entry(*static_cast<const penc_gpu_arguments *>(arguments));
}

const kernel kernels[KERNEL_COUNT] = {{"posenc_step_64", 256, run<posenc_step_64>},
                                      {"posenc_step_128", 256, run<posenc_step_128>},
                                      {"posenc_step_256", 128, run<posenc_step_256>},
                                      {"posenc_step_any", 256, run<posenc_step_any>},
                                      {"posenc_step_decoding", 352, run<posenc_step_decoding>}};
const size_t argument_bytes = sizeof(penc_gpu_arguments);
