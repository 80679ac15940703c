/** @file
 *  Relative encodings: terms that are added to a score, and chosen by how far its key is from its
 *  query. DeBERTa, Transformer-XL, Conformer, Shaw's, Swin, BEiT, SAM, WavLM, LayoutLM and T5
 *  differ only in their map from distances to rows, and in which terms they have.
 *
 *      out[b][i][h][j] = in[b][i][h][j] + scale × gate[b][i][h] ×
 *                        (table[r][h] + by_query[b][i][h][r] + by_key[b][j][h][r])
 *
 *  The row r comes from d, the query's position less the key's. It is the sum over the axes of
 *  `rows[clamp(d - lowest, 0, count - 1)]`. Where any of those entries is -1, nothing is added.
 *  Positions are whole numbers, the arithmetic is float32, and no mask is applied. The caller does
 *  the matrix products that give `by_query` and `by_key`.
 *
 *  **Tiles.** A call may cover any tile of queries, keys and heads. Narrow each view to the tile,
 *  and place it with the call's `offset` and `key_offset`, or with its part of the ids.
 *
 *  **Several axes.** The call's `ids` and `key_ids` then have an entry for each axis. A token that
 *  is placed by a single number, such as its index, has that position on every axis. In a window,
 *  that number instead counts the class tokens and then the cells, row by row.
 */
#ifndef POSENC_RELATIVE_H
#define POSENC_RELATIVE_H

#include <posenc/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Values of posenc_relative_options::map. Each names the fields that it reads. */
enum posenc_relative_maps {
    /** The caller's own: `axis_count`, `axes` and `separate_axes`. */
    POSENC_RELATIVE_EXPLICIT = 0,
    /** A row for each distance from `lowest` to `highest`, with `reversed` and `beyond`. The row is
     *  d - `lowest`, or `highest` - d if reversed. Shaw's, Conformer's, XLNet's and DeBERTa 1's. */
    POSENC_RELATIVE_CLIPPED = 1,
    /** The logarithmic buckets of DeBERTa 2 and 3: `buckets` and `max_distance`. With B buckets,
     *  m = B/2 and D = `max_distance`, a distance n = |d| above m counts as
     *  m + ⌈(m - 1) ln(n/m) / ln((D - 1)/m)⌉, with exact edges. The row is B plus that count, with
     *  the sign of d, clamped to the 2 B rows. */
    POSENC_RELATIVE_DEBERTA = 2,
    /** The buckets of posenc/t5.h: `buckets`, `max_distance` and `bidirectional`. LayoutLM adds
     *  `spatial_buckets` and `spatial_max_distance`. */
    POSENC_RELATIVE_T5 = 3,
    /** A window of `height` × `width` cells, whose axes are y and x, with `separate_axes`. Swin's
     *  and BEiT's row is (dy + height - 1) × (2 width - 1) + dx + width - 1. SAM's separate axes
     *  have the rows dy + height - 1, and 2 height - 1 + dx + width - 1. */
    POSENC_RELATIVE_WINDOW = 4
};

/** Values of posenc_relative_options::beyond: what a distance outside a clipped map gets. */
enum posenc_relative_beyonds {
    POSENC_BEYOND_CLAMP = 0,   /**< The row of the nearest distance inside. */
    POSENC_BEYOND_NOTHING = 1, /**< No term. */
    POSENC_BEYOND_REFUSE = 2   /**< #POSENC_ERROR_RANGE, for a model that never clips. */
};

/** One axis of an explicit map. It never grows. */
typedef struct posenc_relative_axis {
    int64_t lowest;      /**< The distance of the first entry, within ±2^33. */
    int64_t count;       /**< Entries, from 1 to 2^24. */
    const int32_t *rows; /**< The row of each distance from `lowest` on, or -1 for no term. */
} posenc_relative_axis;

/** Describes a map from distances to rows, of which it may have 2^30. A growing struct. A field
 *  that the map does not read must be zero, but every map reads `class_tokens`.
 */
typedef struct posenc_relative_options {
    uint32_t size;   /**< `sizeof(posenc_relative_options)`. */
    int32_t threads; /**< Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP. */
    int32_t isa;     /**< One of #posenc_isas. */
    int32_t map;     /**< One of #posenc_relative_maps. */
    /** 1 if each axis names a row of its own, in place of a part of one. The terms of each axis are
     *  then added in turn, as if by a call for each. */
    int32_t separate_axes;
    int32_t bidirectional; /**< 1 for T5's encoder, 0 for its decoder. */
    int32_t reversed;      /**< 1 if a clipped map's first row is that of `highest`. */
    int32_t beyond;        /**< One of #posenc_relative_beyonds. */
    int64_t lowest;        /**< A clipped map's least distance, within ±2^33. */
    int64_t highest;       /**< Its greatest distance. */
    /** T5's buckets in all, or DeBERTa's `position_buckets`, which is even. At most 1,024. */
    int64_t buckets;
    /** The distance at which the buckets end, at most 2^32. 0: 128 for T5, and 512 for DeBERTa. */
    int64_t max_distance;
    /** 0, or the buckets of each of two more axes, x and y. All three axes are then separate, and
     *  the rows are those of the tokens' order, then those of x, then those of y. */
    int64_t spatial_buckets;
    int64_t spatial_max_distance; /**< The `max_distance` of those two axes. 0: 256. */
    int64_t height;               /**< A window's cells along y. */
    int64_t width;                /**< A window's cells along x. */
    /** Tokens at the front that have no position, as in BEiT. Three rows follow the map's own: for
     *  a class token as the query, as the key, and as both. A token that is placed by one number is
     *  a class token if that is below `class_tokens`. Ids of several axes mark one with a negative
     *  first entry. Separate axes take no class tokens. */
    int64_t class_tokens;
    int64_t axis_count;               /**< Entries of `axes`, from 1 to 8. */
    const posenc_relative_axis *axes; /**< An explicit map's axes. */
} posenc_relative_options;

/** What a call adds. A growing struct. Each view may be NULL, and may have its own dtype.
 *
 *  The batch, queries, keys and heads are those of the call's scores, and a stride of zero shares a
 *  term between them. A term holds any number of rows from `first_row` on. A call is refused unless
 *  they include every row that its scores reach.
 */
typedef struct posenc_relative_terms {
    uint32_t size;                 /**< `sizeof(posenc_relative_terms)`. */
    int32_t reserved;              /**< Zero. */
    double scale;                  /**< Multiplies the terms, but not `in`. 0: 1. */
    int64_t first_row;             /**< The map's row that each term starts with. */
    const posenc_tensor *table;    /**< 1 × rows × 1 × heads: a learned bias. */
    const posenc_tensor *by_query; /**< batch × queries × heads × rows: queries times positions. */
    const posenc_tensor *by_key;   /**< batch × keys × heads × rows: keys times positions. */
    const posenc_tensor *gate;     /**< batch × queries × heads × 1: WavLM's factor. */
} posenc_relative_terms;

/** Where the terms' gradients are added. A growing struct. Each view is NULL if it is not wanted,
 *  or else is float32 and shaped as its term would be, with rows from the terms' `first_row` on.
 */
typedef struct posenc_relative_gradients {
    uint32_t size;                 /**< `sizeof(posenc_relative_gradients)`. */
    int32_t reserved;              /**< Zero. */
    const posenc_tensor *table;    /**< 1 × rows × 1 × heads. */
    const posenc_tensor *by_query; /**< batch × queries × heads × rows. */
    const posenc_tensor *by_key;   /**< batch × keys × heads × rows. */
    const posenc_tensor *gate;     /**< batch × queries × heads × 1. */
} posenc_relative_gradients;

/** A map from distances to rows. It holds no weights, and serves any number of heads. */
typedef struct posenc_relative posenc_relative;

/** Builds a handle, which the caller destroys. Copies the axes. @return As posenc_rope_create(). */
POSENC_API posenc_status posenc_relative_create(const posenc_relative_options *options,
                                                posenc_relative **handle, posenc_error *error);

/** Adds the terms to scores, with the first query at `offset` and the first key at 0. A NULL `in`
 *  gives the terms alone. `in` may also be a mask, repeated for each query and head by
 *  strides of zero.
 *  @return #POSENC_ERROR_INVALID for a bad view, or #POSENC_ERROR_RANGE for a position, a size, or
 *          a row that a term does not hold.
 */
POSENC_API posenc_status posenc_relative_apply(const posenc_relative *handle,
                                               const posenc_relative_terms *terms,
                                               const posenc_tensor *in, const posenc_tensor *out,
                                               int64_t offset, posenc_error *error);

/** As posenc_relative_apply(), with queries and keys placed by `call`. Backward is a copy.
 *  @return Also #POSENC_ERROR_UNSUPPORTED, for inverse and shift.
 */
POSENC_API posenc_status posenc_relative_apply_ex(const posenc_relative *handle,
                                                  const posenc_relative_terms *terms,
                                                  const posenc_tensor *in, const posenc_tensor *out,
                                                  const posenc_call *call, posenc_error *error);

/** Frees a handle. NULL is fine. */
POSENC_API void posenc_relative_destroy(posenc_relative *handle);

/** Stores in `rows` how many rows the whole map has, with those of class tokens.
 *  @return #POSENC_ERROR_INVALID for a NULL.
 */
POSENC_API posenc_status posenc_relative_rows(const posenc_relative *handle, int64_t *rows,
                                              posenc_error *error);

/** Finds the rows that a tile of `batch` × `queries` × `keys` scores, placed by `call`, reaches.
 *
 *  They are `rows` rows from `first_row` on, and both are 0 if the tile reaches none. The tile's
 *  terms need hold no other rows. With ids, `offsets`, `cu_seqlens`, class tokens or several axes,
 *  this function may look at each pair of a query and a key. The tile then has at most 2^30 pairs,
 *  and the batch counts towards them if the call has any of those arrays. A larger tile reaches
 * what its parts do.
 *  @return As posenc_relative_apply_ex(); #POSENC_ERROR_RANGE also for too many pairs.
 */
POSENC_API posenc_status posenc_relative_reach(const posenc_relative *handle, int64_t batch,
                                               int64_t queries, int64_t keys,
                                               const posenc_call *call, int64_t *first_row,
                                               int64_t *rows, posenc_error *error);

/** Adds the terms' gradients to `gradients`. The gradient of `in` is `out_gradient` itself.
 *
 *  `terms` and `call` are those of the forward pass, and the operation may be forward or backward.
 *  Only the gate's gradient reads `table`, `by_query` and `by_key`, so they may otherwise be NULL.
 *  The order of the sums does not depend on the number of threads.
 *
 *  Given attention's weights as `out_gradient`, the gradient of `by_query` is each query's total
 *  weight on each row, which Shaw's value term multiplies by its own table.
 *  @return As posenc_relative_apply_ex(); #POSENC_ERROR_RANGE also for an `out_gradient` of more
 *          than 2^36 elements whose strides repeat some of them.
 */
POSENC_API posenc_status posenc_relative_accumulate_gradient(
    const posenc_relative *handle, const posenc_relative_terms *terms,
    const posenc_tensor *out_gradient, const posenc_relative_gradients *gradients,
    const posenc_call *call, posenc_error *error);

#ifdef __cplusplus
}
#endif

#endif
