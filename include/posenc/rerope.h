/** @file
 *  ReRoPE and Leaky ReRoPE (Jianlin Su, 2023): causal attention scores from unrotated Q and K.
 *
 *  The query at i and the key at j score as RoPE would at the distance r = i - j while r is below
 *  the window w. From there on the distance is held at w, or is w + (r - w) / leak. A key after its
 *  query scores -∞.
 */
#ifndef POSENC_REROPE_H
#define POSENC_REROPE_H

#include <posenc/common.h>
#include <posenc/rope.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Describes ReRoPE. A growing struct, of which `rope` and `window` are required. */
typedef struct posenc_rerope_options {
    uint32_t size;    /**< `sizeof(posenc_rerope_options)`. */
    int32_t threads;  /**< Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP. */
    int32_t isa;      /**< One of #posenc_isas. */
    int32_t reserved; /**< Zero. */
    int64_t window;   /**< w, in tokens: from 1 to 2^32. */
    double leak;      /**< At least 1. 0: none, so that all far keys are at the distance w. */
    double scale;     /**< Multiplies the scores. 0: 1. */
    /** The model's rotation: one axis, a `dim` of at most 8,192, and a layout that is a rotation
     *  or #POSENC_LAYOUT_NONE. Its `threads` and `isa` are zero, or the same as these. */
    const posenc_rope_options *rope;
} posenc_rerope_options;

/** A rotation with a window. */
typedef struct posenc_rerope posenc_rerope;

/** Builds a handle, which the caller destroys. Copies all that `options` points to.
 *  @return As posenc_rope_create(); #POSENC_ERROR_RANGE also for an amplitude above 2^56, since a
 *          score carries its square.
 */
POSENC_API posenc_status posenc_rerope_create(const posenc_rerope_options *options,
                                              posenc_rerope **handle, posenc_error *error);

/** Writes the scores of `q` against `k`, with the first query at `offset` and the first key at 0.
 *
 *  `q` is batch × queries × heads × dim, `k` is batch × keys × key heads × dim, and `scores` is
 *  batch × queries × heads × keys. Key heads divide the heads, and each serves a run of
 *  consecutive ones. The order of each sum depends on the instruction set alone.
 *  @return #POSENC_ERROR_INVALID for a bad view, or #POSENC_ERROR_RANGE for a position or a size.
 */
POSENC_API posenc_status posenc_rerope_apply(const posenc_rerope *handle, const posenc_tensor *q,
                                             const posenc_tensor *k, const posenc_tensor *scores,
                                             int64_t offset, posenc_error *error);

/** As posenc_rerope_apply(), with queries and keys placed by `call`.
 *  @return Also #POSENC_ERROR_UNSUPPORTED, for any operation but forward.
 */
POSENC_API posenc_status posenc_rerope_apply_ex(const posenc_rerope *handle, const posenc_tensor *q,
                                                const posenc_tensor *k, const posenc_tensor *scores,
                                                const posenc_call *call, posenc_error *error);

/** Frees a handle. NULL is fine. */
POSENC_API void posenc_rerope_destroy(posenc_rerope *handle);

/** The rotations that posenc_rerope_rotate() gives. */
enum posenc_rerope_parts {
    POSENC_REROPE_NEAR = 1,      /**< Queries or keys, to their own position. */
    POSENC_REROPE_FAR_QUERY = 2, /**< Queries, to w + (i - w) / leak; with no leak, to w. */
    POSENC_REROPE_FAR_KEY = 3    /**< Keys, to j / leak; with no leak, to 0. */
};

/** Rotates `in` for the caller's own matrix products, which are faster for a long prefill.
 *
 *  A score is near q · near k where i - j < w, and far q · far k elsewhere; the caller masks it and
 *  applies `scale`. `part` is one of #posenc_rerope_parts. `call` places the tokens of `in`, keys
 *  too, as it does for RoPE, and its operation is forward or backward.
 *  @return As posenc_rope_apply_ex().
 */
POSENC_API posenc_status posenc_rerope_rotate(const posenc_rerope *handle, const posenc_tensor *in,
                                              const posenc_tensor *out, int32_t part,
                                              const posenc_call *call, posenc_error *error);

#ifdef __cplusplus
}
#endif

#endif
