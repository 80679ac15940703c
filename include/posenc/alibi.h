/** @file
 *  ALiBi: the bias -slope × |i - j| on the score of the query at i and the key at j.
 *
 *  With H heads, n = 2^⌊log2 H⌋ and maximum bias B, head k has the slope 2^(-B (k+1) / n) where
 *  k < n, else 2^(-B (2 (k-n) + 1) / (2n)). No mask is applied. BLOOM's and MPT's own biases differ
 *  from this one by a constant in each row, which a causal softmax cancels.
 */
#ifndef POSENC_ALIBI_H
#define POSENC_ALIBI_H

#include <posenc/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Describes the slopes. A growing struct, of which `heads` is required. */
typedef struct posenc_alibi_options {
    uint32_t size;    /**< `sizeof(posenc_alibi_options)`. */
    int32_t threads;  /**< Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP. */
    int32_t isa;      /**< One of #posenc_isas. */
    int32_t reserved; /**< Zero. */
    int64_t heads;    /**< Heads of the whole model, at most 65,536. */
    /** Which of the model's heads is head 0 of a view. Set it where each process holds only some
     *  of the heads. A view's `heads` says how many it holds. */
    int64_t first_head;
    double max_bias;      /**< B. 0: 8. It must be zero if `slopes` is given. */
    double scale;         /**< Multiplies each slope. Falcon's is 1 / sqrt(head width). 0: 1. */
    const double *slopes; /**< NULL, or the caller's own: one for each head of the whole model. */
} posenc_alibi_options;

/** A set of slopes. */
typedef struct posenc_alibi posenc_alibi;

/** Builds a handle, which the caller destroys. Copies the slopes.
 *  @return As posenc_rope_create().
 */
POSENC_API posenc_status posenc_alibi_create(const posenc_alibi_options *options,
                                             posenc_alibi **handle, posenc_error *error);

/** Computes `out = in + bias` over scores, with the first query at `offset` and the first key at 0.
 *  A NULL `in` gives the bias alone.
 *  @return #POSENC_ERROR_INVALID for a bad view or a shard outside the model, or
 *          #POSENC_ERROR_RANGE for a position or a size.
 */
POSENC_API posenc_status posenc_alibi_apply(const posenc_alibi *handle, const posenc_tensor *in,
                                            const posenc_tensor *out, int64_t offset,
                                            posenc_error *error);

/** As posenc_alibi_apply(), with queries and keys placed by `call`. Backward is a copy.
 *  @return Also #POSENC_ERROR_UNSUPPORTED, for inverse and shift.
 */
POSENC_API posenc_status posenc_alibi_apply_ex(const posenc_alibi *handle, const posenc_tensor *in,
                                               const posenc_tensor *out, const posenc_call *call,
                                               posenc_error *error);

/** Frees a handle. NULL is fine. */
POSENC_API void posenc_alibi_destroy(posenc_alibi *handle);

/** Copies out the slopes, with `scale` applied, of `count` heads from `first_head` on.
 *  @return #POSENC_ERROR_INVALID for a NULL, or for heads outside the model.
 */
POSENC_API posenc_status posenc_alibi_slopes(const posenc_alibi *handle, double *slopes,
                                             size_t count, posenc_error *error);

#ifdef __cplusplus
}
#endif

#endif
