/** @file
 *  What all encodings share: statuses, tensor views, token positions and instruction sets.
 *
 *  These rules hold for every function of the library.
 *
 *  - **Errors.** A call that fails returns a status, describes the cause in its `error` argument
 *    (which may be NULL), and writes nothing else. A call that succeeds leaves `error` alone.
 *  - **Threads.** Handles are immutable, so any number of threads may use one at once. Only
 *    destroying it needs them to have finished.
 *  - **Ownership.** Nothing that an argument points to is kept after the call returns, except the
 *    memory of weights, and the handle and arrays of a plan.
 *  - **Memory.** Only creating a handle or a plan allocates, though OpenMP may when it starts its
 *    threads. No struct that a call reads may lie in one of its outputs.
 *  - **Stack.** A call needs 32 KiB of stack for heads or embeddings of up to 512 channels, and
 *    128 KiB for any. It takes its stack a page at a time, so it never jumps a guard page.
 *  - **Rounding.** Results are rounded to nearest, whatever the thread's rounding mode.
 *  - **Growing structs.** A struct that starts with `size` may gain fields at its end. Zero it, set
 *    `size` to its `sizeof`, then set what you need: zero is each field's default. A longer struct
 *    than the library knows is accepted while its unknown tail is all zero.
 */
#ifndef POSENC_COMMON_H
#define POSENC_COMMON_H

#include <stddef.h>
#include <stdint.h>

/** Marks the functions that the shared libraries export. */
#if defined(_WIN32) && defined(POSENC_BUILDING_SHARED)
#define POSENC_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32) && !defined(POSENC_BUILDING_STATIC)
#define POSENC_API __attribute__((visibility("default")))
#else
#define POSENC_API
#endif

/** Tells GCC that a function only stores its first argument, which may be uninitialised memory. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define POSENC_ADDRESS_ONLY __attribute__((access(none, 1)))
#else
#define POSENC_ADDRESS_ONLY
#endif

/** The release of these headers, as major × 10000 + minor × 100 + patch. */
#define POSENC_VERSION 10200

#ifdef __cplusplus
extern "C" {
#endif

/** The outcome of a call: one of #posenc_statuses. */
typedef int32_t posenc_status;

/** Values of #posenc_status. */
enum posenc_statuses {
    POSENC_OK = 0,                /**< Success. */
    POSENC_ERROR_INVALID = 1,     /**< An argument is malformed, or contradicts another. */
    POSENC_ERROR_RANGE = 2,       /**< A position, slot or size is beyond a limit. */
    POSENC_ERROR_MEMORY = 3,      /**< An allocation failed. */
    POSENC_ERROR_UNSUPPORTED = 4, /**< Well formed, but beyond this handle, release or CPU. */
    POSENC_ERROR_IO = 5,          /**< A file could not be read. */
    POSENC_ERROR_DEVICE = 6       /**< A GPU's driver failed. */
};

/** Why a call failed. It is the caller's own, and never grows. */
typedef struct posenc_error {
    posenc_status status; /**< The status that the call returned. */
    char message[252];    /**< Names the argument, its value and what is allowed. Ends in NUL. */
} posenc_error;

/** Element types. Values take the first three, and position ids I32, I64, F32 or F64. The
 *  quantised types, from #POSENC_F8_E4M3 on, serve the parts of a fused step alone. Unless a type
 *  says otherwise, a store rounds to the nearest even.
 */
enum posenc_dtypes {
    POSENC_F32 = 1,  /**< IEEE binary32. */
    POSENC_F16 = 2,  /**< IEEE binary16. */
    POSENC_BF16 = 3, /**< bfloat16. */
    POSENC_I32 = 4,  /**< `int32_t`. */
    POSENC_I64 = 5,  /**< `int64_t`. */
    POSENC_F64 = 6,  /**< IEEE binary64. */
    /** OCP's 8-bit float. A store saturates at ±448, an infinity too, and a NaN becomes 0x7f. */
    POSENC_F8_E4M3 = 7,
    POSENC_F8_E5M2 = 8, /**< The same with a wider range, saturating at ±57,344. */
    POSENC_I8 = 9,      /**< `int8_t`. A store saturates at ±127, and a NaN becomes 0. */
    /** ggml's block of 32 values in 34 bytes: the float16 of d = max|x| / 127, then x × (1/d) as
     *  `int8_t`, with ties away from zero. Sizes and strides count values, and are multiples of 32
     *  along a head and between heads; `data` is aligned to 2 bytes. Where 1/d overflows, 0 stands
     *  for it. A block that holds an infinity or a NaN is stored as zeros with a d of 0x7e00, so
     *  all of it loads as NaN. */
    POSENC_Q8_0 = 10,
    /** ggml's block of 32 values in 18 bytes: the float16 of d = m / -8, where m is the first value
     *  of the largest magnitude, then min(⌊x × (1/d) + 8.5⌋, 15) in 4 bits each, with values j and
     *  j + 16 in the low and high half of byte j. Otherwise as #POSENC_Q8_0. */
    POSENC_Q4_0 = 11
};

/** A view of the caller's memory. It never grows.
 *
 *  Element `[b][s][h][d]` is at `b × batch_stride + s × seq_stride + h × head_stride + d` elements
 *  from `data`. Strides may be negative, and an input's may be zero. No byte outside a view is read
 *  or written. A view with a size of zero is empty, and its `data` may be NULL. No stride follows
 *  from another, so cut a view out of a larger buffer with posenc_tensor_narrow(). A view holds and
 *  spans at most 2^49 elements, and on a 32-bit target it spans less than 2 GiB.
 *
 *  An output is exactly its input (in place), or shares no byte with any other view or array of
 *  the call. Every call checks this exactly, whatever the strides, and refuses any other overlap.
 *  So views may interleave in one buffer, as Q, K and V do in a fused projection.
 *
 *  Attention scores are a view whose `seq` counts the queries and whose `dim` counts the keys.
 */
typedef struct posenc_tensor {
    void *data;           /**< Element `[0][0][0][0]`, aligned to the size of one element. */
    int32_t dtype;        /**< One of #posenc_dtypes. */
    int32_t device;       /**< 0. Other values are reserved, and refused. */
    int64_t batch;        /**< Number of sequences. */
    int64_t seq;          /**< Tokens in each sequence. */
    int64_t heads;        /**< Heads of each token; 1 for embeddings. */
    int64_t dim;          /**< Channels of each head, which are contiguous. */
    int64_t batch_stride; /**< Elements from one sequence to the next. */
    int64_t seq_stride;   /**< Elements from one token to the next. */
    int64_t head_stride;  /**< Elements from one head to the next. */
} posenc_tensor;

/** Describes a dense token-major array, `[b][s][h][d]`. The call that uses the view checks it. */
POSENC_API posenc_tensor posenc_tensor_bshd(const void *data, int32_t dtype, int64_t b, int64_t s,
                                            int64_t h, int64_t d) POSENC_ADDRESS_ONLY;

/** Describes a dense head-major array, `[b][h][s][d]`. The call that uses the view checks it. */
POSENC_API posenc_tensor posenc_tensor_bhsd(const void *data, int32_t dtype, int64_t b, int64_t h,
                                            int64_t s, int64_t d) POSENC_ADDRESS_ONLY;

/** The axes of a view, for posenc_tensor_narrow(). */
enum posenc_tensor_axes {
    POSENC_ALONG_BATCH = 1, /**< The sequences. */
    POSENC_ALONG_SEQ = 2,   /**< The tokens. */
    POSENC_ALONG_HEADS = 3, /**< The heads. */
    POSENC_ALONG_DIM = 4    /**< The channels. */
};

/** Stores in `narrowed` the `count` entries of `view` from `start` on, along one of
 *  #posenc_tensor_axes. The strides stay as they are, and `narrowed` may be `view`.
 *
 *  To take Q, K and V from a fused projection, describe all of its heads as one view, and narrow
 *  that view along the heads. A view does not know a part's runs, so one that has runs cannot be
 *  narrowed along its channels.
 *  @return #POSENC_ERROR_RANGE for entries outside the view; #POSENC_ERROR_INVALID for a bad view
 *          or axis, or for a cut through a block of Q8_0 or Q4_0.
 */
POSENC_API posenc_status posenc_tensor_narrow(const posenc_tensor *view, int32_t axis,
                                              int64_t start, int64_t count, posenc_tensor *narrowed,
                                              posenc_error *error);

/** Values of posenc_call::operation. A handle refuses those that it does not define. */
enum posenc_operations {
    POSENC_OP_FORWARD = 0,  /**< Applies the encoding. */
    POSENC_OP_BACKWARD = 1, /**< Turns the output's gradient into the input's. */
    POSENC_OP_INVERSE = 2,  /**< Undoes the forward operation. */
    POSENC_OP_SHIFT = 3     /**< Moves tokens that are already encoded by a distance. */
};

/** Where the tokens of a call are, and what to do with them. A growing struct.
 *
 *  A token's position is `offset`, plus its sequence's entry of `offsets`, plus its id or else its
 *  index in its sequence. Under #POSENC_OP_SHIFT the same sum, without the index, is the distance
 *  to move. A position must be finite and within ±2^32. A field that a handle has no use for must
 *  be zero.
 */
typedef struct posenc_call {
    uint32_t size;     /**< `sizeof(posenc_call)`. */
    int32_t threads;   /**< Most threads for this call; 0: the handle's `threads`. */
    int32_t operation; /**< One of #posenc_operations. */
    /** Number of packed sequences. Without `cu_seqlens` it is 0, or the views' `batch`. */
    int32_t sequence_count;
    int64_t offset;         /**< Added to every position: the tokens already in the KV cache. */
    const int64_t *offsets; /**< NULL, or one more offset for each sequence. */
    /** NULL, or where each sequence starts in views whose `batch` is 1: `sequence_count + 1`
     *  entries, from 0 to `seq`, that never decrease. */
    const int32_t *cu_seqlens;
    /** NULL, or explicit positions: `batch` (or 1) × `seq` × axes (as `heads`) × 1. One axis given
     *  to a handle with several stands for all of them, as it does for text tokens. */
    const posenc_tensor *ids;
    int64_t key_offset; /**< Scores only: added to each key's id, or else to its index. */
    /** Scores only: NULL, or the keys' positions, `batch` (or 1) × keys × 1 × 1. */
    const posenc_tensor *key_ids;
    /** RoPE only: NULL, or a pointer for each view. Each is NULL, or has `batch × seq` entries that
     *  name each token's row (`seq` index) in the output; -1 skips the token. Such an output has
     *  any `seq`, and a `batch` of 1 (one pool for all sequences) or the input's. In place, each
     *  entry is -1 or the token's own row. Rows are evenly spaced, so pages hold whole tokens.
     *  A row that several tokens name keeps the last of them. */
    const int64_t *const *slots;
    int32_t worker; /**< Which portion of the call to run, from 0 to below `workers`. */
    /** 0, or the number of portions, for a caller with its own threads. Each worker makes the same
     *  call but for `worker`, gets the same status, and runs its portion on its own thread, with no
     *  OpenMP and no waiting. Together they give the bits of the whole call. `threads` is then 0
     *  or 1. */
    int32_t workers;
} posenc_call;

/** Values of each options struct's `isa`. All give the same bits, but for NaNs' payloads and the
 *  order of ReRoPE's sums. */
enum posenc_isas {
    /** The best that the CPU and the OS support. The environment variable `POSENC_ISA`
     *  (`portable`, `avx2`, `avx512`, `neon` or `simd128`) caps this choice. */
    POSENC_ISA_AUTO = 0,
    POSENC_ISA_PORTABLE = 1, /**< Plain C, for any CPU. */
    POSENC_ISA_AVX2 = 2,     /**< x86-64 with AVX2, F16C and FMA. */
    POSENC_ISA_AVX512 = 3,   /**< x86-64 with AVX-512 F, BW, DQ and VL. */
    POSENC_ISA_NEON = 4,     /**< 64-bit Arm. */
    POSENC_ISA_SIMD128 = 5   /**< WebAssembly with 128-bit SIMD. */
};

/** Stores in `isa` the instruction set that a handle created with `requested` would run on.
 *  @return #POSENC_ERROR_UNSUPPORTED if this machine lacks it; #POSENC_ERROR_INVALID if
 *          `requested`, or the `POSENC_ISA` variable that caps it, names no instruction set.
 */
POSENC_API posenc_status posenc_isa_resolve(int32_t requested, int32_t *isa, posenc_error *error);

/** Names one of #posenc_isas as `POSENC_ISA` spells it. @return A static string, never NULL. */
POSENC_API const char *posenc_isa_name(int32_t isa);

/** @return The release of the library that is loaded, in the form of #POSENC_VERSION. */
POSENC_API uint32_t posenc_version(void);

#ifdef __cplusplus
}
#endif

#endif
