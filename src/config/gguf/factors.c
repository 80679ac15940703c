/* The tensors whose factors divide a rotation's frequencies. */
#include "file.h"

#include <math.h>

/* A tensor may have factors for up to a whole head, of which those of the rotated pairs count. */
static bool fits(pcfg_gguf *file, const pcfg_gguf_tensor *tensor,
                 const posenc_rope_options *options) {
    const int64_t pairs = options->rotary_dim / 2;
    if (!tensor->values || tensor->columns < (uint64_t)pairs ||
        tensor->columns > (uint64_t)options->dim / 2) {
        return pcfg_fail(&file->config->fault, POSENC_ERROR_INVALID,
                         "%s has %llu x %llu values of type %u; it must be one row of %d float32",
                         tensor->name, (unsigned long long)tensor->rows,
                         (unsigned long long)tensor->columns, (unsigned)tensor->type, (int)pairs);
    }
    for (int64_t i = 0; i < pairs; i++) {
        if (!isfinite(tensor->values[i]) || tensor->values[i] <= 0) {
            return pcfg_fail(&file->config->fault, POSENC_ERROR_INVALID,
                             "%s[%d] is %g; it must be a finite number above 0", tensor->name,
                             (int)i, tensor->values[i]);
        }
    }
    return true;
}

/* Returns the tensor's factors, or ones without a tensor. Any `scaled` frequencies have their
 * stretch folded in. */
static const double *keep_factors(pcfg_gguf *file, const pcfg_gguf_tensor *tensor,
                                  const double *scaled, posenc_rope_options *options) {
    if (tensor && !fits(file, tensor, options)) {
        return NULL;
    }
    const size_t pairs = (size_t)options->rotary_dim / 2;
    double *factors = pcfg_allocate(file->config, pairs, sizeof *factors);
    if (!factors) {
        return NULL;
    }
    for (size_t i = 0; i < pairs; i++) {
        const double plain = pow(options->base, -(double)i / (double)pairs);
        factors[i] = (tensor ? tensor->values[i] : 1) * (scaled ? plain / scaled[i] : 1);
    }
    options->pair_count = (int32_t)pairs;
    return pcfg_keep_and_free(file->config, factors, pairs * sizeof *factors);
}

static void add_length_factors(pcfg_rules *rules, posenc_rope_options *options) {
    pcfg_gguf *file = rules->source.file;
    const pcfg_gguf_tensor *short_factors = pcfg_gguf_tensor_for(file, TENSOR_SHORT_FACTORS);
    const pcfg_gguf_tensor *long_factors = pcfg_gguf_tensor_for(file, TENSOR_LONG_FACTORS);
    if (!short_factors && !long_factors) {
        return;
    }
    posenc_rope_options scaled = *options;
    if (scaled.scaling) {
        pcfg_make_explicit(rules, &scaled);
    }
    options->scaling = POSENC_SCALING_LONGROPE;
    options->factor = options->beta_fast = options->beta_slow = 0;
    options->no_truncate = 0;
    options->original_length = pcfg_required_size(rules, "ORIGINAL_LENGTH", MAX_POSITIONS);
    options->short_factors = keep_factors(file, short_factors, scaled.frequencies, options);
    options->long_factors = keep_factors(file, long_factors, scaled.frequencies, options);
}

void pcfg_gguf_add_factors(pcfg_rules *rules, posenc_rope_options *options) {
    pcfg_gguf *file = rules->source.file;
    const int tensors = pcfg_choice(pcfg_fact(rules, "FACTOR_TENSORS"), "lengths frequencies");
    if (tensors == 1) {
        add_length_factors(rules, options);
    } else if (tensors == 2) {
        const pcfg_gguf_tensor *tensor = pcfg_gguf_tensor_for(file, TENSOR_FREQUENCY_FACTORS);
        options->frequency_factors = tensor ? keep_factors(file, tensor, NULL, options) : NULL;
    }
    /* Where 1 is the default, layers that rotate alike should have equal options. */
    if (options->amplitude == 1 && options->scaling <= POSENC_SCALING_LINEAR) {
        options->amplitude = 0;
    }
}
