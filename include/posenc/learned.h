/** @file
 *  Learned position tables, added to embeddings. Position p reads row p + `row_offset`.
 *  Positions are whole numbers, from -`row_offset` on.
 *
 *  Weights are read on every call, so an optimiser may change them between calls.
 */
#ifndef POSENC_LEARNED_H
#define POSENC_LEARNED_H

#include <posenc/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/** How a table is resampled: the `mode` of PyTorch's `interpolate`. */
enum posenc_interpolations {
    POSENC_INTERPOLATION_NONE = 0,     /**< The table is not a grid. */
    POSENC_INTERPOLATION_BILINEAR = 1, /**< SigLIP 2, Qwen3-VL. */
    /** Keys' cubic with a = -0.75, or -0.5 under `antialias`: ViT, CLIP, DINOv2. */
    POSENC_INTERPOLATION_BICUBIC = 2
};

/** Describes a learned table. A growing struct, of which `dim` or `weights` is required. */
typedef struct posenc_learned_options {
    uint32_t size;      /**< `sizeof(posenc_learned_options)`. */
    int32_t threads;    /**< Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP. */
    int32_t isa;        /**< One of #posenc_isas. */
    int32_t row_offset; /**< The row of position 0. It is 2 for OPT and RoBERTa. */
    int64_t dim;        /**< Channels of an embedding, at most 65,536. 0: those of `weights`. */
    /** Positions from this one on are refused; the table has at least `row_offset` more rows.
     *  0: all that `weights` holds, or 5,000 without them. */
    int64_t max_positions;
    double input_scale; /**< Multiplies the input, often by sqrt(dim). 0: 1. */
    /** The table, 1 × rows × 1 × dim, whose memory is borrowed for the life of the handle.
     *  NULL: the handle owns a dense float32 table of at most 4 GiB, whose row r starts as the
     *  default sinusoids of position r. */
    const posenc_tensor *weights;
    /** With `has_padding`: the position whose row gets no gradient, as under PyTorch's
     *  `padding_idx`. The row is read like any other. It is -1 for RoBERTa. */
    int64_t padding_position;
    int32_t has_padding; /**< 1 if there is a `padding_position`. */
    /** One of #posenc_interpolations. With one, the table's last `grid_height × grid_width` rows
     *  are the patches of an image, left to right and then down. Any before are class tokens. */
    int32_t interpolation;
    int64_t grid_height; /**< Patches down the grid. */
    int64_t grid_width;  /**< Patches across the grid. */
    /** 0: the outer edges of the two grids meet. 1: the centres of their corner patches do. */
    int32_t align_corners;
    /** 1 widens the filter by the factor by which an axis shrinks. The filter then also ignores
     *  points beyond the edge, where it would otherwise repeat the edge, so even a bicubic
     *  enlargement changes. */
    int32_t antialias;
} posenc_learned_options;

/** A learned table. */
typedef struct posenc_learned posenc_learned;

/** Builds a handle, which the caller destroys. @return As posenc_rope_create(). */
POSENC_API posenc_status posenc_learned_create(const posenc_learned_options *options,
                                               posenc_learned **handle, posenc_error *error);

/** Computes `out = in × input_scale + row`, with each sequence's first token at `offset`.
 *  A NULL `in` gives the rows alone. Each head of a token gets the same row.
 *  @return #POSENC_ERROR_INVALID for a bad view, or #POSENC_ERROR_RANGE for a size, or for a
 *          position that has no row.
 */
POSENC_API posenc_status posenc_learned_apply(const posenc_learned *handle, const posenc_tensor *in,
                                              const posenc_tensor *out, int64_t offset,
                                              posenc_error *error);

/** As posenc_learned_apply(), at the positions of `call`. Backward gives `in × input_scale`.
 *  @return Also #POSENC_ERROR_UNSUPPORTED, for inverse and shift.
 */
POSENC_API posenc_status posenc_learned_apply_ex(const posenc_learned *handle,
                                                 const posenc_tensor *in, const posenc_tensor *out,
                                                 const posenc_call *call, posenc_error *error);

/** Frees a handle, and the table if it owns it. NULL is fine. */
POSENC_API void posenc_learned_destroy(posenc_learned *handle);

/** Stores the table's view in `weights`. Write through it only while no call uses the handle.
 *  @return #POSENC_ERROR_INVALID for a NULL.
 */
POSENC_API posenc_status posenc_learned_weights(const posenc_learned *handle,
                                                posenc_tensor *weights, posenc_error *error);

/** Adds the table's gradient to `weights_gradient`, a float32 view of the table's shape.
 *
 *  `call` is that of the forward pass, and its operation may be forward or backward. The order of
 *  the sums does not depend on the number of threads.
 *  @return As posenc_learned_apply_ex(); #POSENC_ERROR_RANGE also for an `out_gradient` of more
 *          than 2^36 elements whose strides repeat some of them.
 */
POSENC_API posenc_status posenc_learned_accumulate_gradient(const posenc_learned *handle,
                                                            const posenc_tensor *out_gradient,
                                                            const posenc_tensor *weights_gradient,
                                                            const posenc_call *call,
                                                            posenc_error *error);

/** Writes the table for a grid of `height × width` patches: the class tokens' rows as they are,
 *  then the resampled grid. `out` is 1 × (class tokens + height × width) × 1 × dim, and can be the
 *  `weights` of another handle. Sums are in float32, and in one order on any instruction set and
 *  number of threads. The table's own grid gives a copy.
 *  @return #POSENC_ERROR_UNSUPPORTED for a handle with no `interpolation`, #POSENC_ERROR_INVALID
 *          for a bad view or size, or #POSENC_ERROR_RANGE for a side above 65,536.
 */
POSENC_API posenc_status posenc_learned_resample(const posenc_learned *handle, int64_t height,
                                                 int64_t width, const posenc_tensor *out,
                                                 posenc_error *error);

#ifdef __cplusplus
}
#endif

#endif
