/** @file
 *  The parts of a fused step, such as Q, K and V, and the arithmetic that each goes through.
 *  posenc_rope_apply_parts() runs them.
 *
 *  Each head passes these stages in order, and skips those that its part does not ask for. Every
 *  sum, product, quotient and root is rounded once to float32, as is each `double` of the structs,
 *  and nothing is narrower until the store. So every machine gives the same bits, but for the
 *  signs and payloads of float32, float16 and bfloat16 NaNs.
 *
 *  1. **Load**, times the head's entry of `in_scales`, or else the channel's of `fixed_scales`.
 *  2. **Norm**, unless it is `after_rotation`.
 *  3. **Rotate**, as posenc_rope_apply_ex() does.
 *  4. **Norm**, if it is `after_rotation`.
 *  5. **Hadamard.** For each distance 1, 2, 4, … below the width, channels a and b that lie so far
 *     apart become a + b and a - b. Then all are multiplied by 1/√width.
 *  6. **Scale.**
 *  7. **Store**, divided by the head's new entry of `out_scales`, or else by the channel's of
 *     `fixed_scales`. A scale of 0 divides nothing. #posenc_dtypes says how each type
 *     rounds. A part with no other stage and one dtype copies its bytes.
 *
 *  | Operation | Stages between the load and the store | Refuses |
 *  | --- | --- | --- |
 *  | forward | as above | |
 *  | backward | Hadamard, the transposed rotation, times `scale` | a norm |
 *  | inverse | Hadamard, the inverse rotation, times 1/`scale` | a norm |
 *  | shift | Hadamard, the shift, Hadamard; none without a rotation | a norm, a `scale` |
 *
 *  A NaN or an infinity reaches only the channels that a stage combines it with: its pair, its
 *  block, or the head that shares its norm or scale. Only `across_heads` carries it to other heads.
 */
#ifndef POSENC_PARTS_H
#define POSENC_PARTS_H

#include <posenc/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Values of posenc_norm::kind. There is no default. */
enum posenc_norm_kinds {
    POSENC_NORM_RMS = 1,  /**< c = x. */
    POSENC_NORM_LAYER = 2 /**< c = x - Σx / n. */
};

/** A norm over the n channels of a head. A growing struct.
 *
 *  With c as `kind` says and r = 1 / √(Σc² / n + `epsilon`), the result is (c × r) × weight + bias.
 *  Where the root is 0, r is 0, so a head of zeros gives its bias even with no epsilon.
 *
 *  A head's sum has 32 partial sums. Number j starts at +0 and takes channels j, j + 32, … in
 *  order. Then neighbours are added, 0 + 1, 2 + 3, …, and again, until one is left. Across heads,
 *  those sums are added in the heads' order.
 */
typedef struct posenc_norm {
    uint32_t size;  /**< `sizeof(posenc_norm)`. */
    int32_t kind;   /**< One of #posenc_norm_kinds. */
    double epsilon; /**< Added to the mean square or the variance. Not negative; 0 adds nothing. */
    /** NULL, or 1 × 1 × (1 or heads) × dim, in float32, float16 or bfloat16. */
    const posenc_tensor *weight;
    const posenc_tensor *bias; /**< NULL, or as `weight`. */
    double weight_offset;      /**< Unless 0, added to `weight`, which it requires: 1 in Gemma. */
    int32_t across_heads;      /**< 1: one norm over all of a token's heads, as in OLMo 2. */
    int32_t after_rotation;    /**< 1: the norm follows the rotation, as in Llama 4 and Hunyuan. */
} posenc_norm;

/** One input, its stages and its output. A growing struct, of which `in` and `out` are required.
 *
 *  The inputs of a call share `batch` and `seq`. Each has the handle's `dim`, or any if it has
 *  `no_rotation`. A part that does more than rotate or copy float32, float16 or bfloat16 has at
 *  most 8,192 channels, and a part that has runs at most 2,048.
 *
 *  An output may be exactly its own input. The part then has both scales or neither, and they too
 *  may be one view. Any other byte that an output shares with a view or an array of the call is
 *  refused, whatever the strides. Parts may share an input that none of them writes.
 */
typedef struct posenc_rope_part {
    uint32_t size; /**< `sizeof(posenc_rope_part)`, and so the stride of an array of parts. */
    /** 1: `out.batch` counts pages of `out.seq` rows, and slot s is row s % seq of page s / seq.
     *  The strides say whether a page is token-major or head-major. It requires `slots`. */
    int32_t paged;
    posenc_tensor in;  /**< In any dtype that holds values, a quantised one too. */
    posenc_tensor out; /**< The same, shaped as `in` but for what `slots` allows. */
    /** NULL, or `batch × seq` entries that name each token's row in `out`; -1 skips the token.
     *  Unless it is `paged`, `out` then has any `seq`, and a `batch` of 1 or the input's. In place,
     *  each entry is -1 or the token's own row. A row that several tokens name keeps the last of
     *  them. */
    const int64_t *slots;
    const posenc_norm *norm; /**< NULL, or the norm. */
    int32_t no_rotation;     /**< 1 skips the rotation, as for V. */
    /** 0, or a power of two that divides `dim`. Each block of so many channels is multiplied by
     *  H[i][j] = (-1)^popcount(i & j) / √width, which spreads outliers before a quantised store.
     *  H is its own inverse, and q·k is unchanged if both get it. */
    int32_t hadamard;
    /** Multiplies the result; 0: 1. An int8 store rounds to whole numbers, so it requires scales
     *  or this field, which may be 1. Int8 values with no norm and no scales need neither. */
    double scale;
    /** NULL, or float32 shaped as `out` with a `dim` of 1, where `out` is fp8 or int8. Each head of
     *  each token gets the scale max|x| / the type's largest value, and is stored divided by it, or
     *  as it is if the scale is 0. The scale of a head that holds a NaN is NaN. */
    const posenc_tensor *out_scales;
    /** NULL, or float32 shaped as `in` with a `dim` of 1, where `in` is fp8 or int8. */
    const posenc_tensor *in_scales;
    /** 0, or a divisor of `dim`: each head of `out` lies in runs of so many channels. Channel d is
     *  then `(d / out_run) × out_run_stride + d % out_run` elements from the head's start.
     *
     *  | Cache | `seq_stride` | `head_stride` | `out_run` | `out_run_stride` |
     *  | --- | --- | --- | --- | --- |
     *  | packed, `[pages][heads][dim / x][rows][x]` | x | dim × rows | x | rows × x |
     *  | transposed, `[pages][heads][dim][rows]` | 1 | dim × rows | 1 | rows |
     */
    int64_t out_run;
    int64_t out_run_stride; /**< Elements from one run to the next; 0 without `out_run`. */
    int64_t in_run;         /**< As `out_run`, for `in`. In place, the two are equal. */
    int64_t in_run_stride;  /**< As `out_run_stride`, for `in`. */
    /** NULL, or calibrated scales: float32, 1 × 1 × (1 or heads) × (1 or dim), read on each call.
     *  They serve an fp8 or int8 `in` that has no `in_scales`, and such an `out` that has no
     *  `out_scales`, and must serve at least one. */
    const posenc_tensor *fixed_scales;
    /** NULL. It keeps the struct free of padding on 32-bit targets. */
    const void *reserved_pointer;
    /** With `out_scales`, each new scale below this number is raised to it. At most 2^127. */
    double least_scale;
    /** 1, with `out_scales`: after that, each scale but 0 is raised to a power of two that is a
     *  normal float32, as in DeepSeek's fp8 cache. */
    int32_t power_of_two_scales;
    int32_t reserved; /**< Zero. */
} posenc_rope_part;

#ifdef __cplusplus
}
#endif

#endif
