#include "kernels/simd/neon.h"

#include "kernels/bodies/table.h"

const penc_kernels penc_kernels_neon = KERNEL_TABLE(POSENC_ISA_NEON);
