#include "kernels/simd/neon.h"

#include "kernels/bodies/table.h"

/* Arm cores notice long runs of stores and bypass the caches by themselves. */
const penc_kernels penc_kernels_neon = KERNEL_TABLE(POSENC_ISA_NEON, NULL);
