#include "buffers.h"

#include "reference/quantised.h"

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
    store_element((char *)buffer + dtype_bytes(dtype, index), dtype, value);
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
    float block[32];
    reference_load(dtype, (const char *)buffer + dtype_bytes(dtype, index), dtype_block(dtype),
                   block);
    return block[index % (size_t)dtype_block(dtype)];
}

double dtype_rounding(int32_t dtype) {
    static const double roundings[] = {[POSENC_F16] = 0x1p-11,
                                       [POSENC_BF16] = 0x1p-8,
                                       [POSENC_F8_E4M3] = 0x1p-4,
                                       [POSENC_Q8_0] = NAN};
    return roundings[dtype];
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
