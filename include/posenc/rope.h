/** @file
 *  Rotary position embedding (RoPE).
 *
 *  With d rotated channels, h = d/2 pairs and position p, pair i turns by the angle a = p × f[i],
 *  where f[i] = base^(-2i/d) radians a position before any scaling. The pair (u, v) becomes
 *  (u cos a - v sin a, v cos a + u sin a), times the amplitude. Other channels pass through.
 */
#ifndef POSENC_ROPE_H
#define POSENC_ROPE_H

#include <posenc/common.h>
#include <posenc/parts.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Which channels form a pair. There is no default: the wrong one runs, and ruins the model.
 *
 *  The four compat layouts reproduce PyTorch modules that some models were trained with. Three of
 *  them are not rotations: lengths change, q·k depends on more than the distance, and they refuse
 *  inverse and shift. A new model should use #POSENC_LAYOUT_HALF or #POSENC_LAYOUT_INTERLEAVED.
 */
enum posenc_layouts {
    POSENC_LAYOUT_HALF = 1,        /**< Channels i and i + h: Llama, Qwen, GPT-NeoX, GLM-4.5. */
    POSENC_LAYOUT_INTERLEAVED = 2, /**< Channels 2i and 2i + 1: GPT-J, Llama 4, GLM-4. */
    /** A NoPE layer: a copy, which converts dtypes and follows slots, so it can also store V. Of
     *  the options that describe a rotation, it only reports `softmax_multiplier`. */
    POSENC_LAYOUT_NONE = 3,
    /** The half pairing, turned by π/2 - a, so that position 0 is not the identity. */
    POSENC_LAYOUT_COMPAT_SWAPPED = 4,
    /** Not a rotation: `y[j] = x[j] cos a[j/2] + x[(j-1) mod d] sin a[j/2]`. */
    POSENC_LAYOUT_COMPAT_ROLL = 5,
    /** Not a rotation: `y[j] = x[j] cos a[j/2] + r[j] sin a[j/2]`, where
     *  `r = (-x1, -x3, …, x0, x2, …)`. */
    POSENC_LAYOUT_COMPAT_GATHER = 6,
    /** Not a rotation: `y[j] = x[j] cos a[j mod h] + r[j] sin a[j mod h]`, where
     *  `r = (-x1, x0, -x3, x2, …)`. */
    POSENC_LAYOUT_COMPAT_TILED = 7
};

/** How the frequencies are stretched. Below, s is `factor` and L is `original_length`; each scaling
 *  that mentions one requires it. An option that the scaling does not read must be zero. Derived
 *  amplitudes and multipliers are 1 where s ≤ 1.
 */
enum posenc_scalings {
    POSENC_SCALING_NONE = 0,   /**< The plain frequencies. */
    POSENC_SCALING_LINEAR = 1, /**< f / s. */
    POSENC_SCALING_NTK = 2,    /**< The base times s^(d/(d-2)). */
    /** The base times (s n/L - (s-1))^(d/(d-2)), where n = max(`sequence_length`, L). The handle
     *  refuses positions from n on. */
    POSENC_SCALING_DYNAMIC_NTK = 3,
    /** f for wavelengths below L / `high_frequency_factor`, f / s above L / `low_frequency_factor`,
     *  and a blend between them. */
    POSENC_SCALING_LLAMA3 = 4,
    /** A ramp from f to f / s between the pairs that turn `beta_fast` and `beta_slow` times in L.
     *  With m(k) = 0.1 k ln s + 1, the amplitude is m(`mscale`) / m(`mscale_all_dim`) where both
     *  are set, else m(1). The softmax multiplier is m(`mscale_all_dim`)². */
    POSENC_SCALING_YARN = 5,
    /** f over `short_factors` if `sequence_length` ≤ L, and the handle then refuses positions from
     *  L on; else f over `long_factors`. The amplitude is sqrt(1 + ln s / ln L) in both cases, and
     *  s may be left out where `amplitude` is given. */
    POSENC_SCALING_LONGROPE = 6,
    /** f / s (s defaults to 1) for the first ⌊`fraction` × h⌋ pairs, and zero for the rest. */
    POSENC_SCALING_PROPORTIONAL = 7,
    POSENC_SCALING_EXPLICIT = 8, /**< The caller's `frequencies`; `base` must be zero. */
    /** As #POSENC_SCALING_DYNAMIC_NTK, but the formula's n is rounded up to L times a power of two.
     *  Qwen 1 has this with s = 2. */
    POSENC_SCALING_STEPPED_NTK = 9
};

/** How the pairs are divided among the axes of a position, such as time, row and column. */
enum posenc_axis_layouts {
    POSENC_AXES_SINGLE = 0, /**< One axis. */
    /** The first `sections[0]` pairs follow axis 0, the next `sections[1]` axis 1, and so on:
     *  Qwen2-VL, GLM-4V. */
    POSENC_AXES_SECTIONS = 1,
    /** Pairs take the axes in turn while each one's section lasts, and then axis 0: Qwen3-VL. */
    POSENC_AXES_CYCLED = 2,
    /** As sections, but each section has the frequencies, and the scaling, of a rotation of its own
     *  width: FLUX, Wan and most vision encoders. */
    POSENC_AXES_AXIAL = 3,
    POSENC_AXES_EXPLICIT = 4 /**< Pair i follows axis `pair_axes[i]`. */
};

/** Describes a rotation. A growing struct, of which `layout` and `dim` are required. */
typedef struct posenc_rope_options {
    uint32_t size;   /**< `sizeof(posenc_rope_options)`. */
    int32_t threads; /**< Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP. */
    int32_t isa;     /**< One of #posenc_isas. */
    int32_t layout;  /**< One of #posenc_layouts. */
    int64_t dim;     /**< Channels of a head, at most 65,536. */
    /** Rotated channels: even, and at most 8,192. 0: all from `rotary_start` on. */
    int64_t rotary_dim;
    int64_t rotary_start; /**< The first rotated channel. */
    double base;          /**< Also called theta. 0: 10,000. */
    /** Positions, from 0, whose sines and cosines are precomputed, in at most 4 GiB. Any other
     *  position gives the same bits, computed on the fly. 0: a default of at most 4 MiB. Negative:
     *  none, which makes creation take microseconds. */
    int64_t cache_positions;
    /** The longest sequence that the handle will see. It selects the frequencies of dynamic and
     *  stepped NTK and of LongRoPE. Other scalings accept any value. 0: within `original_length`.
     */
    int64_t sequence_length;

    /** 1 rounds the frequency, the position and their product to float32, as PyTorch does. It is
     *  for checking a port, and gives up the accuracy at large positions. */
    int32_t float32_angles;
    int32_t scaling;              /**< One of #posenc_scalings. */
    double factor;                /**< The scaling's factor, s. */
    int64_t original_length;      /**< The length that the model was first trained at, L. */
    double amplitude;             /**< Multiplies the rotated channels. 0: the scaling's own. */
    double softmax_multiplier;    /**< Only reported, in #posenc_rope_info. 0: the scaling's own. */
    double low_frequency_factor;  /**< Llama 3. 0: 1. */
    double high_frequency_factor; /**< Llama 3; at least the low one. 0: 4. */
    double beta_fast;             /**< YaRN, in turns. 0: 32. */
    double beta_slow;             /**< YaRN, in turns. 0: 1. */
    double mscale;                /**< YaRN. */
    double mscale_all_dim;        /**< YaRN. */
    double long_amplitude;        /**< LongRoPE: the amplitude of a long handle. 0: as if short. */
    double fraction;              /**< Proportional: the fraction of pairs that turn. 0: all. */
    int32_t no_truncate;          /**< YaRN: 1 keeps the ramp's ends from being rounded outward. */
    /** Entries in each of `short_factors`, `long_factors`, `frequencies`, `pair_axes` and
     *  `frequency_factors` that is given. It must then be h. */
    int32_t pair_count;
    const double *short_factors; /**< LongRoPE: a positive divisor for each pair. */
    const double *long_factors;  /**< LongRoPE: a positive divisor for each pair. */
    /** Explicit: radians a position for each pair, within ±65,536. Zero is legal. */
    const double *frequencies;

    int32_t axis_layout;      /**< One of #posenc_axis_layouts. */
    int32_t axis_count;       /**< Axes of a position, at most 8. 0: one. */
    const int32_t *sections;  /**< Pairs of each axis: `axis_count` entries that sum to h. */
    const int32_t *pair_axes; /**< The axis of each pair, for #POSENC_AXES_EXPLICIT. */
    /** #POSENC_LAYOUT_HALF and #POSENC_LAYOUT_COMPAT_TILED only: the layout applies inside each run
     *  of this many channels, which is even and divides d. 0: d. */
    int64_t block_dim;
    /** NULL, or a positive divisor for each pair's frequency, after any scaling: ggml's
     *  `freq_factors`. */
    const double *frequency_factors;
} posenc_rope_options;

/** A rotation with one fixed set of frequencies, so keys stay valid as long as it does. */
typedef struct posenc_rope posenc_rope;

/** Builds a handle, which the caller destroys. Copies all that `options` points to.
 *  @return #POSENC_ERROR_INVALID for a bad option, #POSENC_ERROR_RANGE past a limit,
 *          #POSENC_ERROR_UNSUPPORTED for an absent instruction set, or #POSENC_ERROR_MEMORY.
 */
POSENC_API posenc_status posenc_rope_create(const posenc_rope_options *options,
                                            posenc_rope **handle, posenc_error *error);

/** Rotates `in` into `out`, with each sequence's first token at position `offset`.
 *  The views have one shape, and may differ in dtype and strides.
 *  @return #POSENC_ERROR_INVALID for a bad view, or #POSENC_ERROR_RANGE for a position or a size.
 */
POSENC_API posenc_status posenc_rope_apply(const posenc_rope *handle, const posenc_tensor *in,
                                           const posenc_tensor *out, int64_t offset,
                                           posenc_error *error);

/** Rotates `count` views (at most 1,024) of the same tokens, such as Q and K, in one pass.
 *
 *  The inputs share `batch` and `seq`, and may differ in `heads`. With amplitude m and the layout's
 *  matrix M, forward applies m M, backward m Mᵀ and inverse Mᵀ / m. Shift is the plain rotation by
 *  the distance, so the amplitude is applied once. Each shift rounds to the output's type: move
 *  16-bit keys by one large distance, since many small ones drift or are lost altogether.
 *  @return As posenc_rope_apply(); #POSENC_ERROR_RANGE for a slot outside its output;
 *          #POSENC_ERROR_UNSUPPORTED for inverse or shift under a layout that is no rotation.
 */
POSENC_API posenc_status posenc_rope_apply_ex(const posenc_rope *handle, const posenc_tensor *in,
                                              const posenc_tensor *out, size_t count,
                                              const posenc_call *call, posenc_error *error);

/** The fused step: norms, rotates, quantises and stores `count` parts (at most 1,024) of the same
 *  tokens in one pass, as parts.h describes. Each part has its own slots, so `call` has none.
 *  A message names a part by its index.
 *  @return As posenc_rope_apply_ex(); #POSENC_ERROR_UNSUPPORTED also for an operation that a stage
 *          does not define.
 */
POSENC_API posenc_status posenc_rope_apply_parts(const posenc_rope *handle,
                                                 const posenc_rope_part *parts, size_t count,
                                                 const posenc_call *call, posenc_error *error);

/** Moves row `from[i]` to row `to[i]` of each part's cache, for each i below `moves` in turn.
 *
 *  It compacts a speculative tree, reuses a prefix at another position, or shifts scattered rows,
 *  in a time that follows `moves` and not the size of the cache. Each part's `in` is its `out`, and
 *  it has no slots. Rows are numbered as slots are, and a part may be `paged`. A part that is not
 *  paged makes the moves in each of its batch entries, and all parts have equally many of those.
 *
 *  The call's operation is #POSENC_OP_SHIFT, and it takes each move for a token, so ids can give
 *  each move its own distance. A part that rotates is shifted by that distance. Where the distance
 *  is 0, or the part has `no_rotation`, the bytes are copied. Scales move with their rows.
 *  @return As posenc_rope_apply_parts(); #POSENC_ERROR_RANGE for a row outside a cache, or for
 *          2^28 moves or more.
 */
POSENC_API posenc_status posenc_rope_move_rows(const posenc_rope *handle,
                                               const posenc_rope_part *parts, size_t count,
                                               const int64_t *from, const int64_t *to, size_t moves,
                                               const posenc_call *call, posenc_error *error);

/** The backward pass of a part's norm, which #POSENC_OP_BACKWARD leaves out.
 *
 *  `in` is what entered the norm, in float32, float16 or bfloat16. `gradient` is float32 and shaped
 *  as `in`. It holds the gradient of the norm's result, and is replaced by the gradient of `in`.
 *
 *  `weight_gradient` and `bias_gradient` are each NULL, or float32 of 1 × 1 × heads × dim, and are
 *  added to. They have a row for each head even where the heads share one weight, whose gradient is
 *  the sum of those rows. So the threads divide the heads, and the result does not depend on their
 *  number. The handle gives only the threads and the instruction set.
 *  @return #POSENC_ERROR_INVALID for a bad norm or view, or for a gradient that overlaps any view.
 */
POSENC_API posenc_status posenc_rope_norm_backward(const posenc_rope *handle,
                                                   const posenc_norm *norm, const posenc_tensor *in,
                                                   const posenc_tensor *gradient,
                                                   const posenc_tensor *weight_gradient,
                                                   const posenc_tensor *bias_gradient,
                                                   posenc_error *error);

/** Frees a handle. NULL is fine. */
POSENC_API void posenc_rope_destroy(posenc_rope *handle);

/** What a handle resolved its options to. A growing struct: set `size` before the call. */
typedef struct posenc_rope_info {
    uint32_t size;             /**< `sizeof(posenc_rope_info)`. */
    int32_t isa;               /**< The instruction set in use. */
    int32_t pair_count;        /**< h; 0 under #POSENC_LAYOUT_NONE. */
    int32_t axis_count;        /**< Axes of a position, at least 1. */
    int64_t cache_positions;   /**< Positions that are precomputed. */
    double amplitude;          /**< Already applied to the rotated channels. */
    double softmax_multiplier; /**< For the caller to multiply into its softmax scale. */
    const double *frequencies; /**< Radians a position for each pair. The handle owns them. */
    const int32_t *pair_axes;  /**< The axis of each pair. The handle owns them. */
} posenc_rope_info;

/** Fills `info`. @return #POSENC_ERROR_INVALID for a NULL or a bad `size`. */
POSENC_API posenc_status posenc_rope_describe(const posenc_rope *handle, posenc_rope_info *info,
                                              posenc_error *error);

/** What a column of a sine or cosine table stands for. There is no default. */
enum posenc_table_columns {
    POSENC_TABLE_PER_PAIR = 1, /**< h columns, as in ONNX. */
    /** d columns, as in transformers: each holds the value for that output channel, without the
     *  sign that the layout gives it. */
    POSENC_TABLE_PER_CHANNEL = 2
};

/** What a row of a sine or cosine table stands for. There is no default. */
enum posenc_table_rows {
    /** A row for each token: `batch` (or 1) × `seq` (or 1) × 1 × columns. */
    POSENC_TABLE_BY_TOKEN = 1,
    /** Row p serves position p: 1 × rows × 1 × columns. Any other position is an error. */
    POSENC_TABLE_BY_POSITION = 2
};

/** Cosine and sine tables in the caller's memory. A growing struct. */
typedef struct posenc_rope_tables {
    uint32_t size;     /**< `sizeof(posenc_rope_tables)`. */
    int32_t columns;   /**< One of #posenc_table_columns. */
    int32_t rows;      /**< One of #posenc_table_rows. */
    int32_t reserved;  /**< Zero. */
    posenc_tensor cos; /**< The cosines, in float32, float16 or bfloat16. */
    posenc_tensor sin; /**< The sines, in the same shape. */
} posenc_rope_tables;

/** Writes the cosines and sines, times the amplitude, into `tables`.
 *
 *  By token, `call` places the tables' `batch` × `seq` tokens as it would a tensor's. By position,
 *  it must place none. Its operation must be forward.
 *  @return As posenc_rope_apply(); #POSENC_ERROR_UNSUPPORTED under #POSENC_LAYOUT_NONE.
 */
POSENC_API posenc_status posenc_rope_export_tables(const posenc_rope *handle,
                                                   const posenc_rope_tables *tables,
                                                   const posenc_call *call, posenc_error *error);

/** As posenc_rope_apply_ex(), with the caller's tables used verbatim, whatever their length.
 *
 *  The handle gives the layout and the rotated range; its frequencies and amplitude are not used.
 *  With tables by token, `call` must place no tokens.
 *  @return As posenc_rope_apply_ex(); #POSENC_ERROR_RANGE for a position outside the tables;
 *          #POSENC_ERROR_UNSUPPORTED for inverse, shift or #POSENC_LAYOUT_NONE.
 */
POSENC_API posenc_status posenc_rope_apply_tables(const posenc_rope *handle,
                                                  const posenc_tensor *in, const posenc_tensor *out,
                                                  size_t count, const posenc_rope_tables *tables,
                                                  const posenc_call *call, posenc_error *error);

#ifdef __cplusplus
}
#endif

#endif
