#include "kernels/simd/avx512.h"

#include "kernels/bodies/streamer.h"
#include "kernels/bodies/table.h"

const penc_kernels penc_kernels_avx512 = KERNEL_TABLE(POSENC_ISA_AVX512, &line_streamer);
