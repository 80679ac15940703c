#include "kernels/simd/simd128.h"

#include "kernels/bodies/table.h"

const penc_kernels penc_kernels_simd128 = KERNEL_TABLE(POSENC_ISA_SIMD128, NULL);
