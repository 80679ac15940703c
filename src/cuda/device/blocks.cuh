/* ggml's Q8_0 and Q4_0. A block is one chunk, and is aligned to 2 bytes only. */
#ifndef PENC_CUDA_DEVICE_BLOCKS_CUH
#define PENC_CUDA_DEVICE_BLOCKS_CUH

#include "cuda/device/dtypes.cuh"

constexpr int HALF_BLOCK = PENC_GPU_CHUNK / 2;

PENC_DEVICE bool has_blocks(int32_t id) {
    return id >= POSENC_Q8_0;
}

PENC_DEVICE int block_bytes(int32_t id) {
    return 2 + (id == POSENC_Q8_0 ? PENC_GPU_CHUNK : HALF_BLOCK);
}

PENC_DEVICE float load_from_block(int32_t id, const char *head, int channel) {
    const char *block = head + channel / PENC_GPU_CHUNK * block_bytes(id);
    const int j = channel % PENC_GPU_CHUNK;
    const int code =
        id == POSENC_Q8_0
            ? read<int8_t>(block + 2 + j)
            : (read<uint8_t>(block + 2 + j % HALF_BLOCK) >> (j / HALF_BLOCK * 4) & 15) - 8;
    return float(code) * from_half(read<uint16_t>(block));
}

/* The first value of the block that has the largest magnitude, or +0 in a block of zeros. */
template <int Run> PENC_DEVICE float first_largest(const float *x, int j, uint32_t largest) {
    uint32_t earliest = 0;
    PENC_UNROLLED
    for (int i = Run - 1; i >= 0; i--) {
        if (magnitude(x[i]) == largest) {
            earliest = uint32_t(PENC_GPU_CHUNK - j - i) << 1 | __float_as_uint(x[i]) >> 31;
        }
    }
    const uint32_t sign = largest_of_team<Run>(earliest) << 31;
    return __uint_as_float(largest == 0 ? 0 : largest | sign);
}

/* The whole warp calls this. Lanes that hold no values write nothing. */
template <int Run>
PENC_DEVICE void store_in_block(int32_t id, char *head, int channel, const float *x, bool holds) {
    const bool q8 = id == POSENC_Q8_0;
    const int j = channel % PENC_GPU_CHUNK;
    uint32_t largest = 0;
    PENC_UNROLLED
    for (int i = 0; i < Run; i++) {
        largest = larger(largest, magnitude(x[i]));
    }
    largest = largest_of_team<Run>(largest);
    const bool finite = largest < INFINITE_MAGNITUDE;
    const float d =
        q8 ? __uint_as_float(largest) / 127 : first_largest<Run>(x, j, largest) * -0.125F;
    const float reciprocal = 1 / d;
    const bool scales = finite && magnitude(reciprocal) < INFINITE_MAGNITUDE;

    constexpr int piece = Run == 1 ? 1 : 2;
    char *block = head + channel / PENC_GPU_CHUNK * block_bytes(id);
    PENC_UNROLLED
    for (int i = 0; i < Run; i += piece) {
        uint32_t codes = 0;
        PENC_UNROLLED
        for (int k = 0; k < piece; k++) {
            const float scaled = scales ? x[i + k] * reciprocal : 0;
            const float code = q8 ? roundf(scaled) : fminf(scaled + 8.5F, 15);
            codes |= (uint32_t(int(code)) & 0xff) << 8 * k;
        }
        if (!q8) {
            codes |= __shfl_xor_sync(ALL_LANES, codes, HALF_BLOCK / Run) << 4;
        }
        if (holds && (q8 || j < HALF_BLOCK)) {
            write_words<piece>(block + 2 + j + i, &codes);
        }
    }
    if (holds && j == 0) {
        write(block, uint16_t(finite ? encode_two<POSENC_F16>(d, d) : 0x7e00));
    }
}

#endif
