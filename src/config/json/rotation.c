/* Fits a kind's rope parameters to a layer's heads. */
#include "reader.h"

static int64_t share_of(int64_t dim, double partial) {
    return (int64_t)((double)dim * partial);
}

static void fit_width(const pcfg_reader *reader, const pcfg_rope *rope, double partial,
                      posenc_rope_options *options) {
    pcfg_value source = reader->rotary_dim ? reader->rotary_source : reader->dim_source;
    int64_t width = reader->rotary_dim ? reader->rotary_dim : options->dim;
    const bool is_whole = partial == 0 || partial == 1;
    if (options->scaling == POSENC_SCALING_PROPORTIONAL && !reader->rotary_dim) {
        options->fraction = partial;
    } else if (reader->family->share != 0 && !reader->rotary_dim) {
        width = share_of(width, partial);
        source = !is_whole && rope->partial_source.json ? rope->partial_source : source;
    } else if (reader->family->share != 0) {
        if (rope->partial_source.json && share_of(options->dim, partial) != width) {
            pcfg_refuse(rope->partial_source, POSENC_ERROR_INVALID, "%s gives %d of %d channels",
                        source.key, (int)width, (int)options->dim);
        }
    } else if (options->scaling && !is_whole) {
        pcfg_refuse(rope->partial_source, POSENC_ERROR_UNSUPPORTED,
                    "%s does not rotate a share of a head", reader->family->name);
    }
    if (reader->rotary_dim && options->scaling == POSENC_SCALING_PROPORTIONAL &&
        reader->family->share != 0) {
        pcfg_refuse(pcfg_get_either(&rope->block, "rope_type", "type"), POSENC_ERROR_UNSUPPORTED,
                    "it spans a whole head, which %s contradicts", source.key);
    }
    if (width < 2 || width % 2 != 0 || width > options->dim || width > MAX_ROTARY_DIM) {
        pcfg_refuse(
            source, POSENC_ERROR_INVALID,
            "%d of a head's %d channels would rotate; that must be an even number, above 0 and "
            "at most %d",
            (int)width, (int)options->dim,
            (int)(options->dim < MAX_ROTARY_DIM ? options->dim : MAX_ROTARY_DIM));
    } else if (options->pair_count && options->pair_count != width / 2) {
        pcfg_refuse(pcfg_get(&rope->block, "short_factor"), POSENC_ERROR_INVALID,
                    "it has %d entries, for %d pairs", (int)options->pair_count, (int)width / 2);
    }
    options->rotary_dim = width;
    options->rotary_start =
        pcfg_has(reader, LATENT_ATTENTION | ROTATES_LAST_CHANNELS) ? options->dim - width : 0;
}

void pcfg_fit_rotation(pcfg_reader *reader, const pcfg_plan *plan, posenc_rope_options *options) {
    const pcfg_rope *rope = pcfg_rope_of(reader, plan->kind);
    const bool interleaved = pcfg_has(reader, READS_ROPE_INTERLEAVE)
                                 ? pcfg_truth(&reader->scope, "rope_interleave", true)
                                 : pcfg_has(reader, INTERLEAVED_PAIRS);
    *options = rope->options;
    options->layout = interleaved ? POSENC_LAYOUT_INTERLEAVED : POSENC_LAYOUT_HALF;
    options->dim = plan->dim;
    options->base = plan->theta != 0 ? plan->theta : options->base;
    fit_width(reader, rope, plan->partial != 0 ? plan->partial : rope->partial, options);
    if (pcfg_has(reader, TURNS_BACKWARD) && (options->scaling == POSENC_SCALING_DYNAMIC_NTK ||
                                             options->scaling == POSENC_SCALING_LONGROPE)) {
        pcfg_refuse(pcfg_get_either(&rope->block, "rope_type", "type"), POSENC_ERROR_UNSUPPORTED,
                    "%s's frequencies cannot follow the sequence length", reader->family->name);
    }
    if (pcfg_has(reader, TURNS_BACKWARD)) {
        pcfg_rearrange_frequencies(reader->config, options, NULL, -1, rope->source);
    }
    if (pcfg_ok(&reader->scope) && reader->family->axes != AXES_SINGLE) {
        pcfg_fit_axes(reader, rope, options);
    }
}
