/* Working across a warp's lanes. Every lane takes part in each of these, even one with no head. */
#ifndef PENC_CUDA_DEVICE_WARP_CUH
#define PENC_CUDA_DEVICE_WARP_CUH

#include "cuda/arguments.h"

constexpr unsigned ALL_LANES = 0xffffffff;

PENC_DEVICE int lane() {
    return int(threadIdx.x % PENC_GPU_WARP);
}

/* The shuffle shows the compiler that the lanes agree, so branches on the result cannot diverge. */
PENC_DEVICE int warp() {
    return __shfl_sync(ALL_LANES, int(threadIdx.x / PENC_GPU_WARP), 0);
}

PENC_DEVICE int warps() {
    return int(blockDim.x / PENC_GPU_WARP);
}

/* A team is the lanes that share a head, each with a run of `Run` channels in every chunk. */
template <int Run> constexpr int TEAM = PENC_GPU_CHUNK / Run;

/* Combines neighbours, and again, until each lane of the team has the one value that is left. */
template <int Run, class T, class Combine> PENC_DEVICE T over_team(T value, Combine combine) {
    PENC_UNROLLED
    for (int distance = 1; distance < TEAM<Run>; distance *= 2) {
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, distance));
    }
    return value;
}

/* Orders as |x| does, with NaNs above infinity. */
PENC_DEVICE uint32_t magnitude(float x) {
    return __float_as_uint(x) & 0x7fffffff;
}

constexpr uint32_t INFINITE_MAGNITUDE = 0x7f800000;

PENC_DEVICE uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

template <int Run> PENC_DEVICE uint32_t largest_of_team(uint32_t value) {
    return over_team<Run>(value, [](uint32_t a, uint32_t b) { return larger(a, b); });
}

#endif
