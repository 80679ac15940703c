#include "kernels/simd/avx2.h"

#include "kernels/bodies/streamer.h"
#include "kernels/bodies/table.h"

const penc_kernels penc_kernels_avx2 = KERNEL_TABLE(POSENC_ISA_AVX2, &line_streamer);
