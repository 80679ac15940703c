/* Loads and stores of a run of channels, for each dtype. A run is aligned to its size, or to 16. */
#ifndef PENC_CUDA_DEVICE_DTYPES_CUH
#define PENC_CUDA_DEVICE_DTYPES_CUH

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "cuda/device/warp.cuh"

template <int Id, int Bytes> struct dtype { static constexpr int id = Id, bytes = Bytes; };

/* These call `body` with a dtype as a constant, so that the branch is taken once for a head. */
template <class Body> PENC_DEVICE void with_float_dtype(int32_t id, Body body) {
    if (id == POSENC_BF16) {
        body(dtype<POSENC_BF16, 2>());
    } else if (id == POSENC_F16) {
        body(dtype<POSENC_F16, 2>());
    } else {
        body(dtype<POSENC_F32, 4>());
    }
}

template <class Body> PENC_DEVICE void with_dtype(int32_t id, Body body) {
    if (id < POSENC_F8_E4M3) {
        with_float_dtype(id, body);
    } else if (id == POSENC_F8_E4M3) {
        body(dtype<POSENC_F8_E4M3, 1>());
    } else if (id == POSENC_F8_E5M2) {
        body(dtype<POSENC_F8_E5M2, 1>());
    } else {
        body(dtype<POSENC_I8, 1>());
    }
}

/* The same for work that depends on an element's size alone. */
template <class Body> PENC_DEVICE void with_float_size(int32_t id, Body body) {
    with_float_dtype(id == POSENC_F32 ? POSENC_F32 : POSENC_BF16, body);
}

template <class T> PENC_DEVICE T read(const void *at) {
    return *static_cast<const T *>(at);
}

template <class T> PENC_DEVICE void write(void *at, T value) {
    *static_cast<T *>(at) = value;
}

template <int Bytes> PENC_DEVICE void read_words(const char *at, uint32_t *words) {
    if constexpr (Bytes >= 16) {
        PENC_UNROLLED
        for (int i = 0; i < Bytes / 4; i += 4) {
            const uint4 four = read<uint4>(at + 4 * i);
            words[i] = four.x, words[i + 1] = four.y, words[i + 2] = four.z, words[i + 3] = four.w;
        }
    } else if constexpr (Bytes == 8) {
        const uint2 two = read<uint2>(at);
        words[0] = two.x, words[1] = two.y;
    } else {
        words[0] = Bytes == 4   ? read<uint32_t>(at)
                   : Bytes == 2 ? read<uint16_t>(at)
                                : read<uint8_t>(at);
    }
}

template <int Bytes> PENC_DEVICE void write_words(char *at, const uint32_t *words) {
    if constexpr (Bytes >= 16) {
        PENC_UNROLLED
        for (int i = 0; i < Bytes / 4; i += 4) {
            write(at + 4 * i, uint4{words[i], words[i + 1], words[i + 2], words[i + 3]});
        }
    } else if constexpr (Bytes == 8) {
        write(at, uint2{words[0], words[1]});
    } else if constexpr (Bytes == 4) {
        write(at, words[0]);
    } else if constexpr (Bytes == 2) {
        write(at, uint16_t(words[0]));
    } else {
        write(at, uint8_t(words[0]));
    }
}

PENC_DEVICE float from_half(uint32_t bits) {
    return __half2float(__half(__half_raw{uint16_t(bits)}));
}

/* The element in the low bits. */
template <int Id> PENC_DEVICE float decode(uint32_t bits) {
    switch (Id) {
    case POSENC_F16:
        return from_half(bits);
    case POSENC_BF16:
        return __uint_as_float(bits << 16);
    case POSENC_F8_E4M3: /* as a float16 whose exponent is 8 too small */
        return (bits & 0x7f) == 0x7f ? __uint_as_float(0x7fc00000)
                                     : from_half((bits & 0x80) << 8 | (bits & 0x7f) << 7) * 256;
    case POSENC_F8_E5M2:
        return from_half(bits << 8);
    case POSENC_I8:
        return float(int8_t(bits));
    default:
        return __uint_as_float(bits);
    }
}

/* For sm_80 to sm_87, where CUDA's own conversion goes through double precision. */
template <int Id> PENC_DEVICE uint32_t encode_fp8(float x) {
    constexpr bool e4m3 = Id == POSENC_F8_E4M3;
    constexpr uint32_t dropped = e4m3 ? 20 : 21;
    constexpr uint32_t least_normal = (e4m3 ? 127 - 6 : 127 - 14) << 23;
    const float size = fminf(fabsf(x), e4m3 ? 448.0F : 57344.0F);
    const uint32_t exponent = larger(__float_as_uint(size) & INFINITE_MAGNITUDE, least_normal);
    /* Adding a float whose last place is fp8's rounds to the nearest even, and counts the steps. */
    const uint32_t rounder = exponent + (dropped << 23);
    const uint32_t steps = __float_as_uint(size + __uint_as_float(rounder)) - rounder;
    const uint32_t code = steps + ((exponent - least_normal) >> dropped);
    return magnitude(x) > INFINITE_MAGNITUDE ? 0x7f : code | (__float_as_uint(x) >> 24 & 0x80);
}

PENC_DEVICE uint32_t encode_int8(float x) {
    const int whole = __float2int_rn(x); /* saturates, and gives 0 for a NaN */
    return uint32_t(whole > 127 ? 127 : whole < -127 ? -127 : whole) & 0xff;
}

/* Two elements of one or two bytes, the first in the low bits. */
template <int Id> PENC_DEVICE uint32_t encode_two(float first, float second) {
    if constexpr (Id == POSENC_F16) {
        const __half2_raw two = __floats2half2_rn(first, second);
        return two.x | uint32_t(two.y) << 16;
    } else if constexpr (Id == POSENC_BF16) {
        const __nv_bfloat162_raw two = __floats2bfloat162_rn(first, second);
        return two.x | uint32_t(two.y) << 16;
    } else if constexpr (Id == POSENC_I8) {
        return encode_int8(first) | encode_int8(second) << 8;
    } else if (has_fp8_instructions()) {
        return __nv_cvt_float2_to_fp8x2(float2{first, second}, __NV_SATFINITE,
                                        Id == POSENC_F8_E4M3 ? __NV_E4M3 : __NV_E5M2);
    } else {
        return encode_fp8<Id>(first) | encode_fp8<Id>(second) << 8;
    }
}

template <class Dtype, int Run> PENC_DEVICE void decode_run(const uint32_t *words, float *x) {
    PENC_UNROLLED
    for (int i = 0; i < Run; i++) {
        x[i] = decode<Dtype::id>(words[i * Dtype::bytes / 4] >> (i * Dtype::bytes % 4 * 8));
    }
}

template <class Dtype, int Run> PENC_DEVICE void load_run(const char *head, int channel, float *x) {
    uint32_t words[Run];
    read_words<Run * Dtype::bytes>(head + channel * Dtype::bytes, words);
    decode_run<Dtype, Run>(words, x);
}

template <class Dtype, int Run>
PENC_DEVICE void store_run(char *head, int channel, const float *x) {
    uint32_t words[Run] = {};
    PENC_UNROLLED
    for (int i = 0; i < Run; i++) {
        if constexpr (Dtype::bytes == 4) {
            words[i] = __float_as_uint(x[i]);
        } else if (i % 2 == 0) {
            words[i * Dtype::bytes / 4] |= encode_two<Dtype::id>(x[i], x[(i + 1) % Run])
                                           << (i * Dtype::bytes % 4 * 8);
        }
    }
    write_words<Run * Dtype::bytes>(head + channel * Dtype::bytes, words);
}

#endif
