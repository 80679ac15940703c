/** @file
 *  Sinusoidal encodings, added to embeddings.
 *
 *  With h = dim/2, position p has the sine and cosine of p × base^(-i / (h - exponent_shift)) for
 *  each i < h. Positions may be negative or fractional.
 *
 *  A position with several axes comes as `ids`. Each axis then fills its own run of channels, in
 *  the order of the ids, as an encoding of that run's width would.
 */
#ifndef POSENC_SINUSOIDAL_H
#define POSENC_SINUSOIDAL_H

#include <posenc/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Where the sines and cosines go. */
enum posenc_orders {
    POSENC_ORDER_INTERLEAVED = 0, /**< sin, cos, sin, cos, …: the original Transformer. */
    POSENC_ORDER_SIN_COS = 1,     /**< All sines, then all cosines: Marian, Whisper, fairseq. */
    POSENC_ORDER_COS_SIN = 2      /**< All cosines, then all sines: MusicGen. */
};

/** Describes a sinusoidal encoding. A growing struct, of which `dim` is required. */
typedef struct posenc_sinusoidal_options {
    uint32_t size;   /**< `sizeof(posenc_sinusoidal_options)`. */
    int32_t threads; /**< Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP. */
    int32_t isa;     /**< One of #posenc_isas. */
    int32_t order;   /**< One of #posenc_orders. */
    int64_t dim;     /**< Channels of an embedding, at most 65,536. */
    double base;     /**< 0: 10,000. */
    /** Positions, from 0, that are precomputed, in at most 4 GiB. Any other position gives the same
     *  bits, computed on the fly. 0: a default of at most 4 MiB. Negative: none. */
    int64_t cache_positions;
    double exponent_shift; /**< Below h. 1 for Whisper, fairseq and MusicGen. */
    double input_scale;    /**< Multiplies the input, often by sqrt(dim). 0: 1. */
    /** For an odd `dim`. 0: one more sine than cosines, as in Marian. 1: h = ⌊dim/2⌋ and a last
     *  channel of zero, as in fairseq and MusicGen. */
    int32_t zero_pad;
    int32_t reserved; /**< Zero. */
    /** Added to each position, which must stay within ±2^32. It is 2 for M2M100 and XGLM. */
    int64_t position_offset;
    /** With `has_padding`: the position, before `position_offset` is added, whose encoding is zero.
     *  It is -1 for M2M100 and XGLM. Each axis is compared on its own. */
    int64_t padding_position;
    int32_t has_padding; /**< 1 if there is a `padding_position`. */
    int32_t axis_count;  /**< Axes of a position, at most 8. 0: one. */
    /** Channels of each axis: `axis_count` entries that sum to `dim`. NULL: equal widths. With
     *  several axes, each has an even number. */
    const int32_t *axis_dims;
} posenc_sinusoidal_options;

/** A sinusoidal encoding. */
typedef struct posenc_sinusoidal posenc_sinusoidal;

/** Builds a handle, which the caller destroys. @return As posenc_rope_create(). */
POSENC_API posenc_status posenc_sinusoidal_create(const posenc_sinusoidal_options *options,
                                                  posenc_sinusoidal **handle, posenc_error *error);

/** Computes `out = in × input_scale + encoding`, with each sequence's first token at `offset`.
 *  A NULL `in` gives the encoding alone. Each head of a token gets the same encoding.
 *  @return #POSENC_ERROR_INVALID for a bad view, or #POSENC_ERROR_RANGE for a position or a size.
 */
POSENC_API posenc_status posenc_sinusoidal_apply(const posenc_sinusoidal *handle,
                                                 const posenc_tensor *in, const posenc_tensor *out,
                                                 int64_t offset, posenc_error *error);

/** As posenc_sinusoidal_apply(), at the positions of `call`. Backward gives `in × input_scale`.
 *  @return Also #POSENC_ERROR_UNSUPPORTED, for inverse and shift.
 */
POSENC_API posenc_status posenc_sinusoidal_apply_ex(const posenc_sinusoidal *handle,
                                                    const posenc_tensor *in,
                                                    const posenc_tensor *out,
                                                    const posenc_call *call, posenc_error *error);

/** Frees a handle. NULL is fine. */
POSENC_API void posenc_sinusoidal_destroy(posenc_sinusoidal *handle);

#ifdef __cplusplus
}
#endif

#endif
