/* What the host hands to a kernel, in C and in CUDA C++. Steps count bytes, and are 0 along an axis
   that is broadcast. */
#ifndef PENC_CUDA_ARGUMENTS_H
#define PENC_CUDA_ARGUMENTS_H

#include <stdbool.h>

#include <posenc/cuda.h>

#include "describe/stage_bits.h"

enum {
    PENC_GPU_WARP = 32,
    PENC_GPU_MOST_WARPS = 8, /* of a block */
    PENC_GPU_MOST_PARTS = 8, /* of a launch */
    /* One warp checks a token's slots, a lane for each array. */
    PENC_GPU_MOST_SLOT_ARRAYS = PENC_GPU_WARP,
    /* Each token of a launch reads the slots of all later ones, so their number is bounded. */
    PENC_GPU_MOST_RIVALS = 4096,
    /* Channels that have a partial sum each. A head is worked on in chunks of so many. */
    PENC_GPU_CHUNK = 32,
    /* The channels of a chunk that one thread holds in registers: 16 bytes of bfloat16. */
    PENC_GPU_RUN = 8,
    /* The same in the kernel for decoding. A warp has as many heads as a run has channels. */
    PENC_GPU_SHORT_RUN = 2,
    PENC_GPU_USUAL_DIM = 128,
    PENC_GPU_ANGLE_WARPS = PENC_GPU_USUAL_DIM / 2 / PENC_GPU_WARP
};

/* Registers serve the stages that models use, since each costs compile time for every chunk. A wide
   head, of more than 128 channels, has fewer stages and warps, and is not stored in ggml's blocks.
 */
enum {
    PENC_GPU_WIDE_STAGES = PENC_NORM_BEFORE | PENC_ROTATE | PENC_SCALE,
    PENC_GPU_REGISTER_STAGES = PENC_GPU_WIDE_STAGES | PENC_NORM_AFTER | PENC_MIX,
    PENC_GPU_MOST_WIDE_WARPS = 4
};

typedef struct {
    char *data;
    int64_t batch_step, seq_step, head_step;
} penc_gpu_view;

/* After each `length` channels of a head come `gap` bytes, unless `length` is 0. */
typedef struct {
    int64_t gap;
    int32_t length;
} penc_gpu_runs;

typedef struct {
    const char *data;
    int64_t head_step;
    int32_t dtype;
} penc_gpu_weights;

typedef struct {
    penc_gpu_weights weight, bias;
    float epsilon, weight_offset;
    float count; /* of the channels that share it */
    bool centres, across_heads;
} penc_gpu_norm;

typedef struct {
    penc_gpu_view in, out;
    const int64_t *slots;
    int64_t page_rows; /* 0 unless it is paged */
    int64_t heads, dim;
    int32_t in_dtype, out_dtype;
    int32_t stages;     /* those between the load and the store */
    uint32_t check_bit; /* its bit of `contested`, or 0 */
    int32_t hadamard;
    float hadamard_scale, scale;
    float largest; /* of the output's dtype, for `out_scales` */
    bool copies;   /* its bytes, so it has no stage and no scales */
    penc_gpu_norm norm;
    penc_gpu_runs in_runs, out_runs;
    penc_gpu_view in_scales, out_scales; /* either may be the fixed ones */
    bool in_scales_by_channel, out_scales_by_channel;
    bool fits_scales; /* to each head, and writes them */
    bool power_of_two_scales;
    float least_scale;
} penc_gpu_part;

/* Where the partners of a thread's channels are, if the head is in registers. */
enum { PENC_GPU_NEIGHBOURS, PENC_GPU_OPPOSITE_CHUNK, PENC_GPU_OTHER_THREAD };

typedef struct {
    const double *frequencies;
    const int32_t *pair_axes;
    double amplitude;
    int32_t pairs; /* 0 if no part of the launch is rotated */
    int32_t start, block;
    int32_t layout;
    int32_t partners;
    bool float32_angles;
    bool swapped; /* sines and cosines change places */
    /* A rotation's transpose is the same with its sines negated, to the bit. So only the layouts
       that are no rotations are ever `transposed`. */
    bool negated, transposed;
} penc_gpu_rotation;

typedef struct {
    int64_t first; /* the token of block 0 */
    int64_t batch, seq;
    int64_t offset;
    const int64_t *offsets;
    const int32_t *cu_seqlens;
    penc_gpu_view ids;
    double end; /* positions from here on are refused */
    int64_t sequence_count;
    int32_t ids_dtype, axes; /* that the ids give; 1 without them */
    int32_t index_step;      /* 1 adds each token's index in its sequence */
} penc_gpu_tokens;

/* The rows that a slot may name. The first two are those of the whole output, and those of the
   token's batch entry in it. */
enum { PENC_GPU_ANY_ROW, PENC_GPU_ROW_OF_ENTRY, PENC_GPU_OWN_ROW, PENC_GPU_OWN_PAGED_ROW };

/* What an array of slots may hold, besides -1. */
typedef struct {
    const int64_t *slots;
    int64_t rows;
    int32_t rule;
    int32_t part;
} penc_gpu_slot_check;

typedef struct {
    penc_gpu_tokens tokens;
    penc_gpu_rotation rotation;
    posenc_cuda_fault *fault; /* NULL: a bad token stops the kernel */
    bool counts_faults;       /* as only the launch of a call's first parts does */
    uint32_t contested;       /* a bit for each check in which two tokens may name one row */
    int32_t part_count, check_count;
    /* With heads in registers, a task is the heads that one warp takes. Each part's end here. */
    int32_t task_ends[PENC_GPU_MOST_PARTS];
    /* Floats of shared memory that each warp has for a row, and for exchanging partners. */
    int32_t row_floats, spare_floats;
    /* Those of the whole call, so that every launch skips the same tokens. */
    penc_gpu_slot_check checks[PENC_GPU_MOST_SLOT_ARRAYS];
    penc_gpu_part parts[PENC_GPU_MOST_PARTS];
} penc_gpu_arguments;

/* The fields that the kernel for decoding takes for constants, each with the value it must have. */
#define PENC_GPU_USUAL_CALL(X, tokens, rotation)                                                   \
    X((tokens).cu_seqlens, NULL)                                                                   \
    X((tokens).axes, 1)                                                                            \
    X((tokens).ids_dtype, (tokens).ids_dtype == POSENC_I32 ? POSENC_I32 : POSENC_I64)              \
    X((rotation).pairs, PENC_GPU_USUAL_DIM / 2)                                                    \
    X((rotation).partners, PENC_GPU_OPPOSITE_CHUNK)

#define PENC_GPU_USUAL_PART(X, part)                                                               \
    X((part).dim, PENC_GPU_USUAL_DIM)                                                              \
    X((part).in_dtype, POSENC_BF16)                                                                \
    X((part).out_dtype, (part).out_dtype == POSENC_F8_E4M3 ? POSENC_F8_E4M3 : POSENC_BF16)         \
    X((part).stages, (part).stages &PENC_GPU_WIDE_STAGES)                                          \
    X((part).norm.count, (float)PENC_GPU_USUAL_DIM)                                                \
    X((part).norm.centres, false)                                                                  \
    X((part).norm.weight.dtype, POSENC_BF16)                                                       \
    X((part).norm.bias.data, NULL)                                                                 \
    X((part).fits_scales, false)

/* Shared memory starts with a token's cosines and sines, each in whole vectors of 16 bytes. */
#define PENC_GPU_TABLE_PITCH(pairs) (((pairs) + 3) & ~3)

#endif
