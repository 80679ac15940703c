#include "quantised.h"

#include "support/dtype.h"

#include <posenc/common.h>

#include <math.h>
#include <stdbool.h>
#include <string.h>

enum { BLOCK = 32, FP8_NAN = 0x7f, FP8_SIGN = 0x80 };

float reference_largest(int32_t dtype) {
    return dtype == POSENC_F8_E4M3   ? 448.0F
           : dtype == POSENC_F8_E5M2 ? 57344.0F
           : dtype == POSENC_I8      ? 127.0F
                                     : 0.0F;
}

static int last_finite_code(int32_t dtype) {
    return dtype == POSENC_F8_E4M3 ? 0x7e : 0x7b;
}

/* Of a finite code without its sign. */
static double fp8_magnitude(int32_t dtype, int code) {
    const int fraction_bits = dtype == POSENC_F8_E4M3 ? 3 : 2;
    const double smallest = dtype == POSENC_F8_E4M3 ? 0x1p-9 : 0x1p-16;
    const int exponent = code >> fraction_bits;
    const int64_t significand = (1 << fraction_bits) + code - (exponent << fraction_bits);
    return smallest * (double)(exponent == 0 ? code : significand << (exponent - 1));
}

static float decode_fp8(int32_t dtype, uint8_t byte) {
    const int code = byte & ~FP8_SIGN;
    const bool infinite = dtype == POSENC_F8_E5M2 && code == 0x7c;
    const float magnitude = code <= last_finite_code(dtype) ? (float)fp8_magnitude(dtype, code)
                            : infinite                      ? INFINITY
                                                            : NAN;
    return byte & FP8_SIGN ? -magnitude : magnitude;
}

/* Searches the finite codes for the nearest, so it saturates. */
static uint8_t encode_fp8(int32_t dtype, float value) {
    if (isnan(value)) {
        return FP8_NAN;
    }
    const double magnitude = fabs((double)value);
    int low = 0;
    for (int high = last_finite_code(dtype); low < high;) {
        const int code = (low + high) / 2;
        const double boundary = (fp8_magnitude(dtype, code) + fp8_magnitude(dtype, code + 1)) / 2;
        if (magnitude < boundary || (magnitude == boundary && code % 2 == 0)) {
            high = code;
        } else {
            low = code + 1;
        }
    }
    return (uint8_t)(low | (signbit(value) ? FP8_SIGN : 0));
}

static int8_t encode_int8(float value) {
    return (int8_t)(isnan(value) ? 0 : rintf(fmaxf(-127, fminf(value, 127))));
}

static void decode_block(int32_t dtype, const uint8_t *block, float *values) {
    const float d = (float)load_element(block, POSENC_F16);
    const uint8_t *codes = block + sizeof(uint16_t);
    for (int j = 0; j < BLOCK; j++) {
        const int step = dtype == POSENC_Q8_0 ? ((const int8_t *)codes)[j]
                         : j < BLOCK / 2      ? codes[j] % 16 - 8
                                              : codes[j - BLOCK / 2] / 16 - 8;
        values[j] = (float)step * d;
    }
}

static int nibble_of(float steps) {
    return (int)fminf(floorf(steps + 8.5F), 15);
}

static void encode_block(int32_t dtype, const float *values, uint8_t *block) {
    float extreme = 0;
    bool finite = true;
    for (int j = 0; j < BLOCK; j++) {
        extreme = fabsf(values[j]) > fabsf(extreme) ? values[j] : extreme;
        finite = finite && isfinite(values[j]);
    }
    const float d = dtype == POSENC_Q8_0 ? fabsf(extreme) / 127 : extreme / -8;
    const float reciprocal = d != 0 && isfinite(1 / d) ? 1 / d : 0;
    float steps[BLOCK] = {0};
    if (finite) {
        store_element(block, POSENC_F16, (double)d);
        for (int j = 0; j < BLOCK; j++) {
            steps[j] = values[j] * reciprocal;
        }
    } else {
        memcpy(block, &(uint16_t){0x7e00}, sizeof(uint16_t));
    }
    uint8_t *codes = block + sizeof(uint16_t);
    for (int j = 0; dtype == POSENC_Q8_0 && j < BLOCK; j++) {
        codes[j] = (uint8_t)(int)roundf(steps[j]);
    }
    for (int j = 0; dtype == POSENC_Q4_0 && j < BLOCK / 2; j++) {
        codes[j] = (uint8_t)(nibble_of(steps[j]) + 16 * nibble_of(steps[j + BLOCK / 2]));
    }
}

void reference_load(int32_t dtype, const void *bytes, int64_t count, float *values) {
    const int64_t block = dtype_block(dtype);
    const size_t size = dtype_size(dtype);
    const uint8_t *from = bytes;
    for (int64_t i = 0; i < count; i += block, from += size) {
        if (block == BLOCK) {
            decode_block(dtype, from, values + i);
        } else if (dtype == POSENC_I8) {
            values[i] = *(const int8_t *)from;
        } else if (size == 1) {
            values[i] = decode_fp8(dtype, *from);
        } else {
            values[i] = (float)load_element(from, dtype);
        }
    }
}

void reference_store(int32_t dtype, const float *values, int64_t count, void *bytes) {
    const int64_t block = dtype_block(dtype);
    const size_t size = dtype_size(dtype);
    uint8_t *to = bytes;
    for (int64_t i = 0; i < count; i += block, to += size) {
        if (block == BLOCK) {
            encode_block(dtype, values + i, to);
        } else if (size == 1) {
            *to =
                dtype == POSENC_I8 ? (uint8_t)encode_int8(values[i]) : encode_fp8(dtype, values[i]);
        } else {
            store_element(to, dtype, (double)values[i]);
        }
    }
}
