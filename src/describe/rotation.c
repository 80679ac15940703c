#include "describe/rotation.h"

#include "base/growing.h"
#include "base/options.h"
#include "base/sizes.h"

posenc_status penc_read_rope_options(const posenc_rope_options *given, const char *name,
                                     posenc_rope_options *options, posenc_error *error) {
    return penc_read_struct(given, options, PENC_FIRST_SIZE(posenc_rope_options, block_dim),
                            sizeof *options, name, error);
}

static posenc_status resolve_channels(const posenc_rope_options *options, penc_rotation *rotation,
                                      posenc_error *error) {
    PENC_TRY(penc_check_count("rotary_start", options->rotary_start, 0, INT64_MAX, error));
    PENC_TRY(penc_check_count("rotary_dim", options->rotary_dim, 0, PENC_MAX_ROTARY_DIM, error));
    rotation->start = options->rotary_start;
    rotation->width = options->rotary_dim ? options->rotary_dim : rotation->dim - rotation->start;
    if (rotation->start >= rotation->dim || rotation->width > rotation->dim - rotation->start) {
        return PENC_INVALID(
            error, "rotary_start %" PRId64 " and rotary_dim %" PRId64 " reach beyond dim, %" PRId64,
            rotation->start, options->rotary_dim, rotation->dim);
    }
    const char *name = options->rotary_dim ? "rotary_dim" : "rotary_dim, taken from dim,";
    PENC_TRY(penc_check_count(name, rotation->width, 1, PENC_MAX_ROTARY_DIM, error));
    if (rotation->width % 2 != 0) {
        return PENC_INVALID(error, "%s is %" PRId64 ", which is odd; it must be even", name,
                            rotation->width);
    }
    rotation->block = options->block_dim ? options->block_dim : rotation->width;
    if (options->block_dim && rotation->layout != POSENC_LAYOUT_HALF &&
        rotation->layout != POSENC_LAYOUT_COMPAT_TILED) {
        return PENC_INVALID(error,
                            "block_dim is %" PRId64
                            ", but only the half and compat_tiled layouts have blocks",
                            options->block_dim);
    }
    if (rotation->block < 0 || rotation->block % 2 != 0 || rotation->width % rotation->block != 0) {
        return PENC_INVALID(
            error, "block_dim is %" PRId64 "; it must be even and divide rotary_dim, %" PRId64,
            rotation->block, rotation->width);
    }
    return POSENC_OK;
}

posenc_status penc_resolve_rotation(const posenc_rope_options *options, penc_rotation *rotation,
                                    posenc_error *error) {
    if (options->layout < POSENC_LAYOUT_HALF || options->layout > POSENC_LAYOUT_COMPAT_TILED) {
        return PENC_INVALID(error,
                            "layout is %" PRId32
                            "; it has no default, and must be the model's own: "
                            "POSENC_LAYOUT_HALF, _INTERLEAVED, _NONE or a compat layout",
                            options->layout);
    }
    PENC_TRY(penc_check_count("dim", options->dim, 1, PENC_MAX_DIM, error));
    *rotation = (penc_rotation){.layout = options->layout, .axis_count = 1, .dim = options->dim};
    if (options->layout == POSENC_LAYOUT_NONE) {
        rotation->scaling = (penc_scaling_effects){
            .amplitude = 1, .softmax_multiplier = penc_default(options->softmax_multiplier, 1)};
        return penc_check_positive("softmax_multiplier", options->softmax_multiplier, error);
    }
    PENC_TRY(resolve_channels(options, rotation, error));
    PENC_TRY(penc_check_scaling(options, rotation->width / 2, error));
    PENC_TRY(penc_check_axes(options, rotation->width / 2, error));
    rotation->axis_count = (int32_t)penc_max(options->axis_count, 1);
    rotation->float32_angles = options->float32_angles;
    return penc_resolve_effects(options, &rotation->scaling, error);
}

posenc_status penc_resolve_pairs(const posenc_rope_options *options, const penc_rotation *rotation,
                                 posenc_error *error) {
    if (rotation->width == 0) {
        return POSENC_OK;
    }
    penc_resolve_axes(options, rotation->width / 2, rotation->pair_axes);
    return penc_resolve_frequencies(options, rotation->width / 2, rotation->frequencies, error);
}

posenc_status penc_write_rope_info(const penc_rotation *rotation, int32_t isa,
                                   int64_t cache_positions, posenc_rope_info *info,
                                   posenc_error *error) {
    const posenc_rope_info ours = {.isa = isa,
                                   .pair_count = (int32_t)(rotation->width / 2),
                                   .axis_count = rotation->axis_count,
                                   .cache_positions = cache_positions,
                                   .amplitude = rotation->scaling.amplitude,
                                   .softmax_multiplier = rotation->scaling.softmax_multiplier,
                                   .frequencies = rotation->frequencies,
                                   .pair_axes = rotation->pair_axes};
    return penc_write_struct(info, &ours, PENC_FIRST_SIZE(posenc_rope_info, pair_axes), sizeof ours,
                             "info", error);
}
