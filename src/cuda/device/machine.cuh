/* What the kernels need beyond CUDA's built-in names. The tests, which run the kernels on the host,
   have a file in its place. */
#ifndef PENC_CUDA_DEVICE_MACHINE_CUH
#define PENC_CUDA_DEVICE_MACHINE_CUH

#undef NDEBUG
#include <assert.h>

#define PENC_DEVICE __device__ __forceinline__
#define PENC_UNROLLED _Pragma("unroll")
#define PENC_ROLLED _Pragma("unroll 1")

PENC_DEVICE float *shared_memory() {
    extern __shared__ __align__(16) float dynamic_shared[];
    return dynamic_shared;
}

PENC_DEVICE bool has_fp8_instructions() {
#if __CUDA_ARCH__ >= 890
    return true;
#else
    return false;
#endif
}

/* Fails an assertion, whatever NDEBUG says, so that the driver prints the reason. */
PENC_DEVICE void stop_kernel(const char *reason) {
    __assert_fail(reason, "libposenc-cuda", 0, "posenc_cuda_rope_apply_parts");
    __trap(); /* This shows ptxas that no register must outlive the call. */
}

PENC_DEVICE void prefetch(const void *address) {
    asm volatile("prefetch.global.L1 [%0];" : : "l"(__cvta_generic_to_global(address)));
}

#endif
