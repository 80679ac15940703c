/* From a file's base, scaling and factors to the rotation of each kind of layer. */
#include "reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char scaling_type[] = "rope.scaling.type";

static void read_scaling_keys(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    pcfg_gguf_scaling *scaling = &reader->scaling;
    const pcfg_excerpt type = pcfg_gguf_string(file, scaling_type, "linear");
    scaling->is_yarn = strcmp(type.text, "yarn") == 0;
    scaling->is_longrope = strcmp(type.text, "longrope") == 0;
    const bool is_new = pcfg_gguf_find(file, "rope.scaling.factor");
    const double factor =
        pcfg_gguf_number(file, is_new ? "rope.scaling.factor" : "rope.scale_linear", 0);
    if (scaling->is_yarn || scaling->is_longrope || strcmp(type.text, "linear") == 0) {
        scaling->factor = factor == 0 ? 1 : factor;
    } else if (strcmp(type.text, "none") != 0) {
        pcfg_gguf_refuse(file, scaling_type, POSENC_ERROR_UNSUPPORTED,
                         "the known ones are none, linear, yarn and longrope");
    }
    scaling->original_length = pcfg_gguf_integer(file, "rope.scaling.original_context_length",
                                                 reader->positions, 0, MAX_POSITIONS);
    if (scaling->original_length == 0) {
        scaling->original_length = reader->positions;
    }
    scaling->attention_factor = pcfg_gguf_positive(file, "rope.scaling.attn_factor", 1);
    /* The model was trained with the file's ramp, though llama.cpp seldom reads it. */
    scaling->beta_fast = pcfg_gguf_positive(file, "rope.scaling.yarn_beta_fast", 32);
    scaling->beta_slow = pcfg_gguf_positive(file, "rope.scaling.yarn_beta_slow", 1);
    scaling->no_truncate = !pcfg_gguf_integer(file, "rope.scaling.yarn_truncate",
                                              !pcfg_gguf_has(reader, NEVER_TRUNCATES), 0, 1);
    if (pcfg_gguf_has(reader, READS_MSCALE_TENTH)) {
        scaling->mscale_all_dim =
            pcfg_gguf_number(file, "rope.scaling.yarn_log_multiplier", 0) / (double)0.1F;
    }
}

void pcfg_gguf_read_scaling(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    reader->scaling = (pcfg_gguf_scaling){
        .factor = 1, .beta_fast = 32, .beta_slow = 1, .mscale = 1, .attention_factor = 1};
    if (!pcfg_gguf_has(reader, HALF_PAIRS | ADJACENT_PAIRS)) {
        return;
    }
    const double base = pcfg_gguf_positive(file, "rope.freq_base", 10000);
    const double usual = pcfg_gguf_has(reader, SLIDING_BASE_10000) ? 10000 : base;
    reader->kinds[GGUF_FULL].base = base;
    reader->kinds[GGUF_SLIDING].base = pcfg_gguf_has(reader, SLIDING_BASE)
                                           ? pcfg_gguf_positive(file, "rope.freq_base_swa", usual)
                                           : base;
    if (!pcfg_gguf_has(reader, NEVER_SCALED)) {
        read_scaling_keys(reader);
    }
}

static double yarn_correction(double factor, double mscale) {
    return 1 + 0.1 * mscale * log(factor);
}

/* ggml's kernel multiplies by YaRN's correction for the layer's factor. llama.cpp divides out that
 * for the model's factor beforehand, so the two cancel except in a layer that is not scaled. */
static void fit_scaling(const pcfg_gguf_reader *reader, double factor,
                        posenc_rope_options *options) {
    const pcfg_gguf_scaling *scaling = &reader->scaling;
    const double own_correction = yarn_correction(factor, 1);
    double given = scaling->attention_factor;
    if (scaling->is_yarn) {
        const double stretch = fmax(scaling->factor, 1);
        given *= yarn_correction(stretch, scaling->mscale) /
                 yarn_correction(stretch, scaling->mscale_all_dim) /
                 yarn_correction(scaling->factor, 1);
    }
    options->amplitude = scaling->is_yarn ? given * own_correction : given;
    /* Without mscale_all_dim, llama.cpp scales the softmax all the same, and the model does not. */
    if (pcfg_gguf_has(reader, SCALES_SOFTMAX) && scaling->mscale_all_dim != 0) {
        const double root =
            given * own_correction * yarn_correction(factor, scaling->mscale_all_dim);
        options->softmax_multiplier = root * root;
    }
    if (factor != 1) {
        options->scaling = scaling->is_yarn ? POSENC_SCALING_YARN : POSENC_SCALING_LINEAR;
        options->factor = factor;
    }
    if (options->scaling == POSENC_SCALING_YARN) {
        options->original_length = scaling->original_length;
        options->beta_fast = scaling->beta_fast;
        options->beta_slow = scaling->beta_slow;
        options->no_truncate = scaling->no_truncate;
    }
}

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
    const double *kept = pcfg_keep(file->config, factors, pairs * sizeof *factors);
    free(factors);
    options->pair_count = (int32_t)pairs;
    return kept;
}

static void fit_length_factors(pcfg_gguf_reader *reader, posenc_rope_options *options) {
    pcfg_gguf *file = &reader->file;
    const pcfg_gguf_tensor *short_factors = pcfg_gguf_tensor_for(file, TENSOR_SHORT_FACTORS);
    const pcfg_gguf_tensor *long_factors = pcfg_gguf_tensor_for(file, TENSOR_LONG_FACTORS);
    if (!short_factors && !long_factors) {
        return;
    }
    posenc_rope_options scaled = *options;
    if (scaled.scaling) {
        pcfg_rearrange_frequencies(file->config, &scaled, NULL, 1, scaling_type);
    }
    options->scaling = POSENC_SCALING_LONGROPE;
    options->factor = options->beta_fast = options->beta_slow = 0;
    options->no_truncate = 0;
    options->original_length = reader->scaling.original_length;
    options->short_factors = keep_factors(file, short_factors, scaled.frequencies, options);
    options->long_factors = keep_factors(file, long_factors, scaled.frequencies, options);
}

static void fit_factors(pcfg_gguf_reader *reader, posenc_rope_options *options) {
    const bool per_frequency = pcfg_gguf_has(reader, FREQUENCY_FACTORS);
    if (pcfg_gguf_has(reader, LENGTH_FACTORS) && (reader->scaling.is_longrope || !per_frequency)) {
        fit_length_factors(reader, options);
    } else if (per_frequency) {
        pcfg_gguf *file = &reader->file;
        const pcfg_gguf_tensor *tensor = pcfg_gguf_tensor_for(file, TENSOR_FREQUENCY_FACTORS);
        options->frequency_factors = tensor ? keep_factors(file, tensor, NULL, options) : NULL;
    }
}

static void fit_rotation(pcfg_gguf_reader *reader, bool slides, posenc_rope_options *options) {
    const pcfg_gguf_kind *kind = &reader->kinds[slides];
    if (kind->rotary_dim % 2 || kind->rotary_dim > kind->dim || kind->rotary_dim > MAX_ROTARY_DIM) {
        const char *own = "rope.dimension_count_swa";
        pcfg_gguf_refuse(&reader->file,
                         slides && pcfg_gguf_find(&reader->file, own) ? own
                                                                      : "rope.dimension_count",
                         POSENC_ERROR_INVALID,
                         "%d of a head's %d channels would rotate, which must be an even number "
                         "that fits, and at most %d",
                         (int)kind->rotary_dim, (int)kind->dim, MAX_ROTARY_DIM);
        return;
    }
    *options = (posenc_rope_options){
        .layout =
            pcfg_gguf_has(reader, HALF_PAIRS) ? POSENC_LAYOUT_HALF : POSENC_LAYOUT_INTERLEAVED,
        .dim = kind->dim,
        .rotary_dim = kind->rotary_dim,
        .rotary_start = pcfg_gguf_has(reader, LAST_CHANNELS) ? kind->dim - kind->rotary_dim : 0,
        .base = kind->base};
    const uint32_t own = slides ? reader->architecture->traits : 0;
    if ((own & SLIDING_UNSCALED) && (own & ONLY_SLIDING_ROTATE) && reader->scaling.factor != 1) {
        pcfg_gguf_object_to(reader, "rope.scaling.factor"); /* It would reach no layer. */
    }
    if (!(own & SLIDING_PLAIN)) {
        fit_scaling(reader, own & SLIDING_UNSCALED ? 1 : reader->scaling.factor, options);
    }
    if (!(own & SLIDING_WITHOUT_FACTORS)) {
        fit_factors(reader, options);
    }
    /* Where 1 is the default, layers that rotate alike should have equal options. */
    if (options->amplitude == 1 && options->scaling <= POSENC_SCALING_LINEAR) {
        options->amplitude = 0;
    }
    if (pcfg_gguf_has(reader, SECTIONS | SECTIONS_IN_TURN | SECTIONS_IF_GIVEN)) {
        pcfg_gguf_fit_axes(reader, options);
    }
}

void pcfg_gguf_fit_rotations(pcfg_gguf_reader *reader) {
    for (int32_t i = 0; i < reader->layers && pcfg_gguf_ok(&reader->file); i++) {
        const bool slides = reader->slides[i];
        reader->rotates[i] = reader->rotates[i] && reader->heads[i] && reader->key_heads[i] &&
                             reader->kinds[slides].rotary_dim > 0;
        if (reader->rotates[i] && !reader->rotations[slides].layout) {
            fit_rotation(reader, slides, &reader->rotations[slides]);
        }
    }
}
