/** @file
 *  T5's relative bias: a learned weight for each head and bucket of distances.
 *
 *  For the query at i and the key at j, a causal bias has N = `buckets` and n = max(i - j, 0). A
 *  bidirectional one has N = `buckets`/2 and n = |i - j|, and adds N to the bucket where j > i.
 *  With e = ⌊N/2⌋ and D = `max_distance`, the bucket is n below e, and from there on
 *  min(N - 1, e + ⌊(N - e) ln(n/e) / ln(D/e)⌋), with exact edges. Positions are whole numbers.
 *  No mask is applied.
 *
 *  Weights are read on every call, so an optimiser may change them between calls.
 */
#ifndef POSENC_T5_H
#define POSENC_T5_H

#include <posenc/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Describes the buckets. A growing struct, of which `weights` is required. */
typedef struct posenc_t5_options {
    uint32_t size;   /**< `sizeof(posenc_t5_options)`. */
    int32_t threads; /**< Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP. */
    int32_t isa;     /**< One of #posenc_isas. */
    int32_t bidirectional; /**< 1 for an encoder, 0 for a decoder. */
    int64_t heads;         /**< Heads of the scores, at most 65,536. 0: those of `weights`. */
    int64_t buckets;       /**< Buckets in all, at most 1,024. 0: those of `weights`. */
    int64_t max_distance;  /**< Above e, and at most 2^32. 0: 128. */
    /** 1 × buckets × 1 × heads, whose memory is borrowed for the life of the handle. */
    const posenc_tensor *weights;
} posenc_t5_options;

/** A relative bias. */
typedef struct posenc_t5 posenc_t5;

/** Builds a handle, which the caller destroys. @return As posenc_rope_create(). */
POSENC_API posenc_status posenc_t5_create(const posenc_t5_options *options, posenc_t5 **handle,
                                          posenc_error *error);

/** Computes `out = in + bias` over scores, with the first query at `offset` and the first key at 0.
 *  A NULL `in` gives the bias alone.
 *  @return #POSENC_ERROR_INVALID for a bad view, or #POSENC_ERROR_RANGE for a position or a size.
 */
POSENC_API posenc_status posenc_t5_apply(const posenc_t5 *handle, const posenc_tensor *in,
                                         const posenc_tensor *out, int64_t offset,
                                         posenc_error *error);

/** As posenc_t5_apply(), with queries and keys placed by `call`. Backward is a copy.
 *  @return Also #POSENC_ERROR_UNSUPPORTED, for inverse and shift.
 */
POSENC_API posenc_status posenc_t5_apply_ex(const posenc_t5 *handle, const posenc_tensor *in,
                                            const posenc_tensor *out, const posenc_call *call,
                                            posenc_error *error);

/** Frees a handle, but not its weights. NULL is fine. */
POSENC_API void posenc_t5_destroy(posenc_t5 *handle);

/** Stores the weights' view in `weights`. Write through it only while no call uses the handle.
 *  @return #POSENC_ERROR_INVALID for a NULL.
 */
POSENC_API posenc_status posenc_t5_weights(const posenc_t5 *handle, posenc_tensor *weights,
                                           posenc_error *error);

/** Adds the weights' gradient to `weights_gradient`, a float32 view of the weights' shape.
 *
 *  `call` is that of the forward pass, and its operation may be forward or backward. The order of
 *  the sums does not depend on the number of threads.
 *  @return As posenc_t5_apply_ex(); #POSENC_ERROR_RANGE also for an `out_gradient` of more
 *          than 2^36 elements whose strides repeat some of them.
 */
POSENC_API posenc_status posenc_t5_accumulate_gradient(const posenc_t5 *handle,
                                                       const posenc_tensor *out_gradient,
                                                       const posenc_tensor *weights_gradient,
                                                       const posenc_call *call,
                                                       posenc_error *error);

#ifdef __cplusplus
}
#endif

#endif
