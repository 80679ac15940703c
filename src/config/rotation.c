/* Fits a kind's rope parameters to a layer's heads, and proves that the core accepts them. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

/* Returns a handle without a cache, or NULL after a fault. */
static posenc_rope *create_handle(const pcfg_rope *rope, posenc_rope_options options,
                                  int64_t sequence_length) {
    if (!pcfg_ok(&rope->block)) {
        return NULL;
    }
    options.size = sizeof options;
    options.threads = 1;
    options.isa = POSENC_ISA_PORTABLE;
    options.cache_positions = -1;
    options.sequence_length = sequence_length;
    posenc_rope *handle = NULL;
    posenc_error error;
    if (posenc_rope_create(&options, &handle, &error) != POSENC_OK) {
        pcfg_fail(rope->block.fault,
                  error.status == POSENC_ERROR_MEMORY ? error.status : POSENC_ERROR_INVALID,
                  "%.*s gives no rotation: %s", (int)strlen(rope->block.path) - 1, rope->block.path,
                  error.message);
    }
    return handle;
}

void pcfg_rearrange_frequencies(pcfg_model *model, const pcfg_rope *rope, const int32_t *order,
                                double sign, posenc_rope_options *options) {
    if (options->scaling == POSENC_SCALING_DYNAMIC_NTK ||
        options->scaling == POSENC_SCALING_LONGROPE) {
        pcfg_refuse(pcfg_get_either(&rope->block, "rope_type", "type"), POSENC_ERROR_UNSUPPORTED,
                    "%s's frequencies cannot follow the sequence length", model->family->name);
    }
    const size_t pairs = (size_t)options->rotary_dim / 2;
    posenc_rope *handle = create_handle(rope, *options, 0);
    double *frequencies = pcfg_allocate(model, pairs, sizeof *frequencies);
    posenc_rope_info info = {.size = sizeof info};
    if (frequencies && posenc_rope_describe(handle, &info, model->scope.fault) == POSENC_OK) {
        for (size_t i = 0; i < pairs; i++) {
            frequencies[i] = sign * info.frequencies[order ? (size_t)order[i] : i];
        }
        *options = (posenc_rope_options){
            .layout = options->layout,
            .dim = options->dim,
            .rotary_dim = options->rotary_dim,
            .scaling = POSENC_SCALING_EXPLICIT,
            .amplitude = info.amplitude,
            .pair_count = info.pair_count,
            .frequencies = pcfg_keep(model, frequencies, pairs * sizeof *frequencies)};
    }
    free(frequencies);
    posenc_rope_destroy(handle);
}

static int64_t share_of(int64_t dim, double partial) {
    return (int64_t)((double)dim * partial);
}

static void fit_width(const pcfg_model *model, const pcfg_rope *rope, double partial,
                      posenc_rope_options *options) {
    pcfg_value source = model->rotary_dim ? model->rotary_source : model->dim_source;
    int64_t width = model->rotary_dim ? model->rotary_dim : options->dim;
    const bool is_whole = partial == 0 || partial == 1;
    if (options->scaling == POSENC_SCALING_PROPORTIONAL && !model->rotary_dim) {
        options->fraction = partial;
    } else if (model->family->partial != 0 && !model->rotary_dim) {
        width = share_of(width, partial);
        source = !is_whole && rope->partial_source.json ? rope->partial_source : source;
    } else if (model->family->partial != 0) {
        if (rope->partial_source.json && share_of(options->dim, partial) != width) {
            pcfg_refuse(rope->partial_source, POSENC_ERROR_INVALID, "%s gives %d of %d channels",
                        source.key, (int)width, (int)options->dim);
        }
    } else if (options->scaling && !is_whole) {
        pcfg_refuse(rope->partial_source, POSENC_ERROR_UNSUPPORTED,
                    "%s does not rotate a share of a head", model->family->name);
    }
    if (model->rotary_dim && options->scaling == POSENC_SCALING_PROPORTIONAL &&
        model->family->partial != 0) {
        pcfg_refuse(pcfg_get_either(&rope->block, "rope_type", "type"), POSENC_ERROR_UNSUPPORTED,
                    "it spans a whole head, which %s contradicts", source.key);
    }
    if (width < 2 || width % 2 != 0 || width > options->dim || width > MAX_ROTARY_DIM) {
        pcfg_refuse(
            source, POSENC_ERROR_INVALID,
            "that rotates %d of a head's %d channels, and it must be an even number of them, "
            "from 2 to %d",
            (int)width, (int)options->dim, MAX_ROTARY_DIM);
    } else if (options->pair_count && options->pair_count != width / 2) {
        pcfg_refuse(pcfg_get(&rope->block, "short_factor"), POSENC_ERROR_INVALID,
                    "it has %d entries, for %d pairs", (int)options->pair_count, (int)width / 2);
    }
    options->rotary_dim = width;
    options->rotary_start = pcfg_has(model, LATENT | TRAILING) ? options->dim - width : 0;
}

void pcfg_fit_rotation(pcfg_model *model, const pcfg_plan *plan, posenc_rope_options *options) {
    const pcfg_rope *rope = pcfg_rope_of(model, plan->kind);
    const bool interleaved = pcfg_has(model, INTERLEAVE_KEY)
                                 ? pcfg_flag(pcfg_get(&model->scope, "rope_interleave"), true)
                                 : pcfg_has(model, INTERLEAVED);
    *options = rope->options;
    options->layout = interleaved ? POSENC_LAYOUT_INTERLEAVED : POSENC_LAYOUT_HALF;
    options->dim = plan->dim;
    options->base = plan->theta != 0 ? plan->theta : options->base;
    fit_width(model, rope, plan->partial != 0 ? plan->partial : rope->partial, options);
    if (pcfg_ok(&model->scope) && pcfg_has(model, REVERSED)) {
        pcfg_rearrange_frequencies(model, rope, NULL, -1, options);
    }
    if (pcfg_ok(&model->scope) && model->family->axes.layout != AXES_SINGLE) {
        pcfg_fit_axes(model, rope, options);
    }
    posenc_rope_destroy(create_handle(rope, *options, 0));
    if (options->scaling == POSENC_SCALING_LONGROPE) {
        posenc_rope_destroy(create_handle(rope, *options, options->original_length + 1));
    }
}
