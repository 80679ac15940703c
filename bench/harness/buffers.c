#include "buffers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The values repeat with a prime period, so that no two nearby heads or tokens are alike. */
enum { PAGE = 4096, PERIOD = 8191 };

void *buffer_new(size_t bytes, size_t page_offset) {
    void *block = NULL;
    if (posix_memalign(&block, PAGE, bytes + page_offset) != 0) {
        bench_die("cannot allocate %zu bytes", bytes);
    }
    return memset((char *)block + page_offset, 0, bytes);
}

void buffer_free(void *buffer) {
    free((char *)buffer - (uintptr_t)buffer % PAGE);
}

static uint32_t value_bits(size_t index) {
    uint32_t hash = (uint32_t)(index % PERIOD) * 2654435761U;
    hash = (hash ^ hash >> 15) * 2246822519U;
    return (hash & 0x80ff0000U) | 0x3f000000U;
}

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double buffer_value(size_t index) {
    return from_bits(value_bits(index));
}

void buffer_write(void *buffer, int32_t dtype, size_t index, float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t half = (bits >> 16 & 0x8000) | ((bits & 0x7fffffff) - (112U << 23)) >> 13;
    if (dtype == POSENC_F32) {
        ((float *)buffer)[index] = value;
    } else {
        ((uint16_t *)buffer)[index] = (uint16_t)(dtype == POSENC_F16 ? half : bits >> 16);
    }
}

void buffer_fill(void *buffer, int32_t dtype, size_t count) {
    for (size_t i = 0; i < count && i < PERIOD; i++) {
        buffer_write(buffer, dtype, i, from_bits(value_bits(i)));
    }
    size_t size = dtype_size(dtype);
    for (size_t i = PERIOD; i < count; i += PERIOD) {
        memcpy((char *)buffer + i * size, buffer, (count - i < PERIOD ? count - i : PERIOD) * size);
    }
}

double buffer_read(const void *buffer, int32_t dtype, size_t index) {
    if (dtype == POSENC_F32) {
        return ((const float *)buffer)[index];
    }
    if (dtype == POSENC_Q8_0) {
        const int8_t *block = (const int8_t *)buffer + dtype_bytes(dtype, index);
        return buffer_read(block, POSENC_F16, 0) * block[2 + index % Q8_BLOCK];
    }
    if (dtype == POSENC_F8_E4M3) {
        uint32_t byte = ((const uint8_t *)buffer)[index];
        return 0x1p120 * (double)from_bits((byte & 0x80) << 24 | (byte & 0x7f) << 20);
    }
    uint32_t bits = ((const uint16_t *)buffer)[index];
    if (dtype == POSENC_BF16) {
        return from_bits(bits << 16);
    }
    if ((bits & 0x7c00) == 0x7c00) {
        return NAN;
    }
    return 0x1p112 * (double)from_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13);
}

static const struct {
    const char *name;
    size_t block, block_bytes;
    double rounding;
} DTYPES[] = {
    [POSENC_F32] = {"f32", 1, 4, 0},
    [POSENC_F16] = {"f16", 1, 2, 0x1p-11},
    [POSENC_BF16] = {"bf16", 1, 2, 0x1p-8},
    [POSENC_F8_E4M3] = {"e4m3", 1, 1, 0x1p-4},
    [POSENC_Q8_0] = {"q8_0", Q8_BLOCK, Q8_BLOCK_BYTES, NAN},
};

size_t dtype_bytes(int32_t dtype, size_t count) {
    return count / DTYPES[dtype].block * DTYPES[dtype].block_bytes;
}

size_t dtype_size(int32_t dtype) {
    return dtype_bytes(dtype, 1);
}

const char *dtype_name(int32_t dtype) {
    return DTYPES[dtype].name;
}

double dtype_rounding(int32_t dtype) {
    return DTYPES[dtype].rounding;
}

int64_t next_checked_token(int64_t token, int64_t tokens) {
    int64_t next = token + (tokens / 64 | 1);
    return next >= tokens && token < tokens - 1 ? tokens - 1 : next;
}

double worse_error(double a, double b) {
    return isnan(a) || a > b ? a : b;
}

posenc_tensor buffer_view(int32_t dtype, int64_t batch, int64_t seq, int64_t heads, int64_t dim) {
    size_t count = (size_t)(batch * seq * heads * dim);
    void *data = buffer_new(count * dtype_size(dtype), BUFFER_ALIGNED);
    buffer_fill(data, dtype, count);
    return posenc_tensor_bshd(data, dtype, batch, seq, heads, dim);
}
