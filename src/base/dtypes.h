/* What each dtype is. */
#ifndef PENC_BASE_DTYPES_H
#define PENC_BASE_DTYPES_H

#include <posenc/common.h>

/* What a dtype may hold, as bits. */
enum {
    PENC_VALUES = 1,
    PENC_IDS = 2,
    PENC_QUANTISED = 4,
    PENC_FLOAT32 = 8 /* scales and gradients */
};

enum { PENC_DTYPE_COUNT = POSENC_Q4_0 + 1 };

typedef struct {
    char name[12];
    int32_t holds;
    int32_t block_shift; /* a block has 2 to this power elements */
    int32_t block_bytes, alignment;
    float largest; /* what a quantised type's scale maps the largest value to */
} penc_dtype;

/* In the header, so that a constant dtype folds. Entry 0 stands for an unknown one. */
static const penc_dtype penc_dtypes[PENC_DTYPE_COUNT] = {
    {"unknown", 0, 0, 0, 1, 0},
    [POSENC_F32] = {"float32", PENC_VALUES | PENC_IDS | PENC_FLOAT32, 0, 4, 4, 0},
    [POSENC_F16] = {"float16", PENC_VALUES, 0, 2, 2, 0},
    [POSENC_BF16] = {"bfloat16", PENC_VALUES, 0, 2, 2, 0},
    [POSENC_I32] = {"int32", PENC_IDS, 0, 4, 4, 0},
    [POSENC_I64] = {"int64", PENC_IDS, 0, 8, 8, 0},
    [POSENC_F64] = {"float64", PENC_IDS, 0, 8, 8, 0},
    [POSENC_F8_E4M3] = {"fp8 e4m3", PENC_QUANTISED, 0, 1, 1, 448},
    [POSENC_F8_E5M2] = {"fp8 e5m2", PENC_QUANTISED, 0, 1, 1, 57344},
    [POSENC_I8] = {"int8", PENC_QUANTISED, 0, 1, 1, 127},
    [POSENC_Q8_0] = {"Q8_0", PENC_QUANTISED, 5, 34, 2, 127},
    [POSENC_Q4_0] = {"Q4_0", PENC_QUANTISED, 5, 18, 2, -8},
};

/* For a number that a caller gave. */
static inline const penc_dtype *penc_find_dtype(int32_t dtype) {
    return &penc_dtypes[(uint32_t)dtype < PENC_DTYPE_COUNT ? dtype : 0];
}

/* The bytes of whole blocks. */
static inline int64_t penc_bytes(int32_t dtype, int64_t elements) {
    return (elements >> penc_dtypes[dtype].block_shift) * penc_dtypes[dtype].block_bytes;
}

static inline int64_t penc_block_length(int32_t dtype) {
    return INT64_C(1) << penc_dtypes[dtype].block_shift;
}

#endif
