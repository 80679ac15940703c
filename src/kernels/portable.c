#include "kernels/simd/portable.h"

#include "kernels/bodies/table.h"

const penc_kernels penc_kernels_portable = KERNEL_TABLE(POSENC_ISA_PORTABLE, NULL);
