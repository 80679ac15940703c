/** @file
 *  Attention temperature: multiplies each query by a factor that grows with its position.
 */
#ifndef POSENC_TEMPERATURE_H
#define POSENC_TEMPERATURE_H

#include <posenc/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The factor at position i, with L the `original_length`. There is no default. */
enum posenc_temperature_formulas {
    /** 1 + beta ln(1 + ⌊(i + 1) / L⌋): iRoPE, on Llama 4's NoPE layers. */
    POSENC_TEMPERATURE_LLAMA4 = 1,
    POSENC_TEMPERATURE_MINISTRAL3 = 2, /**< 1 + beta ln(1 + ⌊i / L⌋). */
    POSENC_TEMPERATURE_LOG_N = 3,      /**< max(1, ln(i + 1) / ln L). */
    POSENC_TEMPERATURE_NONE = 4        /**< 1, for a layer without a temperature: a copy. */
};

/** Describes a temperature. A growing struct, of which `formula` is required. */
typedef struct posenc_temperature_options {
    uint32_t size;   /**< `sizeof(posenc_temperature_options)`. */
    int32_t threads; /**< Most threads for a call. 0: OpenMP's default; 1 never enters OpenMP. */
    int32_t isa;     /**< One of #posenc_isas. */
    int32_t formula; /**< One of #posenc_temperature_formulas. */
    int64_t original_length; /**< L, in tokens. Required by each formula that has it. */
    double beta;             /**< Not negative. It must be zero where the formula has none. */
} posenc_temperature_options;

/** A temperature. */
typedef struct posenc_temperature posenc_temperature;

/** Builds a handle, which the caller destroys. @return As posenc_rope_create(). */
POSENC_API posenc_status posenc_temperature_create(const posenc_temperature_options *options,
                                                   posenc_temperature **handle,
                                                   posenc_error *error);

/** Scales queries of any width, with each sequence's first token at `offset`. A negative position,
 *  as left padding has, takes the factor of position 0.
 *  @return #POSENC_ERROR_INVALID for a bad view, or #POSENC_ERROR_RANGE for a position or a size.
 */
POSENC_API posenc_status posenc_temperature_apply(const posenc_temperature *handle,
                                                  const posenc_tensor *in, const posenc_tensor *out,
                                                  int64_t offset, posenc_error *error);

/** As posenc_temperature_apply(), at the positions of `call`. Backward multiplies by the same
 *  factor, and inverse by its reciprocal.
 *  @return Also #POSENC_ERROR_UNSUPPORTED, for shift.
 */
POSENC_API posenc_status posenc_temperature_apply_ex(const posenc_temperature *handle,
                                                     const posenc_tensor *in,
                                                     const posenc_tensor *out,
                                                     const posenc_call *call, posenc_error *error);

/** Frees a handle. NULL is fine. */
POSENC_API void posenc_temperature_destroy(posenc_temperature *handle);

#ifdef __cplusplus
}
#endif

#endif
