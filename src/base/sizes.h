/* The documented limits, and small integer helpers. */
#ifndef PENC_BASE_SIZES_H
#define PENC_BASE_SIZES_H

#include <stdbool.h>

#include <posenc/common.h>

#define PENC_MAX_POSITION (INT64_C(1) << 32)
#define PENC_MAX_TABLE_BYTES (INT64_C(1) << 32)

enum {
    PENC_MAX_ROTARY_DIM = 8192,
    PENC_MAX_DIM = 65536,
    PENC_MAX_DIM_IN_RUNS = 2048,
    /* Heads up to this wide must run on 32 KiB of stack. */
    PENC_USUAL_DIM = 512,
    PENC_MAX_AXES = 8,
    PENC_MAX_VIEWS = 1024,
    /* Keeps every angle within 2^48, where the kernels can still round it to a quarter turn. */
    PENC_MAX_FREQUENCY = 65536,
    PENC_LINE_BYTES = 64
};

/* Whether an object of `count` entries is more than a 32-bit target's pointers can span. */
static inline bool penc_is_unaddressable(int64_t count, int64_t entry_bytes) {
    return PTRDIFF_MAX == INT32_MAX && count > INT32_MAX / entry_bytes;
}

#define PENC_UNADDRESSABLE "; on a 32-bit target it must take less than 2 GiB"

static inline int64_t penc_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t penc_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t penc_clamp(int64_t value, int64_t least, int64_t most) {
    return penc_min(penc_max(value, least), most);
}

static inline int64_t penc_abs(int64_t a) {
    return a < 0 ? -a : a;
}

/* Rounds a count of floats up to whole cache lines. */
static inline int64_t penc_whole_lines(int64_t floats) {
    const int64_t line = PENC_LINE_BYTES / sizeof(float);
    return (floats + line - 1) & -line;
}

/* For a positive divisor. */
static inline int64_t penc_floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

#endif
