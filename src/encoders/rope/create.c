/* Checks RoPE's options and builds its handle. */
#include <stdlib.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "encoders/rope/handle.h"

static posenc_status resolve_channels(const posenc_rope_options *options, posenc_rope *rope,
                                      posenc_error *error) {
    PENC_TRY(penc_check_count("rotary_start", options->rotary_start, 0, INT64_MAX, error));
    PENC_TRY(penc_check_count("rotary_dim", options->rotary_dim, 0, PENC_MAX_ROTARY_DIM, error));
    rope->start = options->rotary_start;
    rope->width = options->rotary_dim ? options->rotary_dim : rope->dim - rope->start;
    if (rope->start >= rope->dim || rope->width > rope->dim - rope->start) {
        return PENC_INVALID(
            error, "rotary_start %" PRId64 " and rotary_dim %" PRId64 " reach beyond dim, %" PRId64,
            rope->start, options->rotary_dim, rope->dim);
    }
    const char *name = options->rotary_dim ? "rotary_dim" : "rotary_dim, taken from dim,";
    PENC_TRY(penc_check_count(name, rope->width, 1, PENC_MAX_ROTARY_DIM, error));
    if (rope->width % 2 != 0) {
        return PENC_INVALID(error, "%s is %" PRId64 ", which is odd; it must be even", name,
                            rope->width);
    }
    rope->block = options->block_dim ? options->block_dim : rope->width;
    if (options->block_dim && rope->layout != POSENC_LAYOUT_HALF) {
        return PENC_INVALID(error, "block_dim is %" PRId64 ", but only the half layout has blocks",
                            options->block_dim);
    }
    if (rope->block < 0 || rope->block % 2 != 0 || rope->width % rope->block != 0) {
        return PENC_INVALID(
            error, "block_dim is %" PRId64 "; it must be even and divide rotary_dim, %" PRId64,
            rope->block, rope->width);
    }
    return POSENC_OK;
}

static posenc_status resolve_rotation(const posenc_rope_options *options, posenc_rope *rope,
                                      posenc_error *error) {
    static const penc_pairing pairings[] = {
        [POSENC_LAYOUT_HALF] = PENC_HALVES,           [POSENC_LAYOUT_INTERLEAVED] = PENC_ADJACENT,
        [POSENC_LAYOUT_COMPAT_SWAPPED] = PENC_HALVES, [POSENC_LAYOUT_COMPAT_ROLL] = PENC_ROLL,
        [POSENC_LAYOUT_COMPAT_GATHER] = PENC_GATHER,  [POSENC_LAYOUT_COMPAT_TILED] = PENC_ADJACENT};
    PENC_TRY(resolve_channels(options, rope, error));
    const int64_t pairs = rope->width / 2;
    PENC_TRY(penc_check_scaling(options, pairs, error));
    PENC_TRY(penc_check_axes(options, pairs, error));
    PENC_TRY(penc_resolve_effects(options, &rope->scaling, error));
    rope->axis_count = (int32_t)penc_max(options->axis_count, 1);
    rope->float32_angles = options->float32_angles;
    rope->pairing = pairings[rope->layout];
    rope->pitch = penc_whole_lines(rope->pairing == PENC_HALVES ? pairs : rope->width);
    PENC_TRY(penc_resolve_cache(options->cache_positions, 2 * rope->pitch * (int64_t)sizeof(float),
                                &rope->cache_positions, error));
    if (rope->scaling.length != 0) {
        rope->cache_positions = penc_min(rope->cache_positions, rope->scaling.length);
    }
    return POSENC_OK;
}

static posenc_status fill_tables(const posenc_rope_options *options, posenc_rope *rope,
                                 posenc_error *error) {
    PENC_TRY(penc_resolve_frequencies(options, rope->width / 2, rope->frequencies, error));
    penc_resolve_axes(options, rope->width / 2, rope->pair_axes);
    for (int64_t position = 0; position < rope->cache_positions; position++) {
        penc_rope_compute_row(rope, (double)position, rope->scaling.amplitude,
                              rope->cache + position * 2 * rope->pitch);
    }
    return POSENC_OK;
}

posenc_status posenc_rope_create(const posenc_rope_options *options, posenc_rope **handle,
                                 posenc_error *error) {
    posenc_rope_options given;
    PENC_TRY(penc_read_struct(options, &given, PENC_FIRST_SIZE(posenc_rope_options, block_dim),
                              sizeof given, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    posenc_rope draft = {.layout = given.layout,
                         .axis_count = 1,
                         .dim = given.dim,
                         .scaling = {.amplitude = 1, .softmax_multiplier = 1}};
    PENC_TRY(penc_resolve_machine(given.threads, given.isa, &draft.machine, error));
    if (given.layout < POSENC_LAYOUT_HALF || given.layout > POSENC_LAYOUT_COMPAT_TILED) {
        return PENC_INVALID(error,
                            "layout is %" PRId32
                            "; it has no default, and must be the model's own: "
                            "POSENC_LAYOUT_HALF, _INTERLEAVED, _NONE or a compat layout",
                            given.layout);
    }
    PENC_TRY(penc_check_count("dim", given.dim, 1, PENC_MAX_DIM, error));
    const bool rotates = given.layout != POSENC_LAYOUT_NONE;
    if (rotates) {
        PENC_TRY(resolve_rotation(&given, &draft, error));
    } else {
        PENC_TRY(penc_check_positive("softmax_multiplier", given.softmax_multiplier, error));
        draft.scaling.softmax_multiplier = penc_default(given.softmax_multiplier, 1);
    }

    const int64_t bytes[] = {sizeof draft, draft.width / 2 * (int64_t)sizeof(double),
                             draft.width / 2 * (int64_t)sizeof(int32_t),
                             draft.cache_positions * 2 * draft.pitch * (int64_t)sizeof(float)};
    void *parts[4];
    PENC_TRY(penc_allocate(bytes, parts, 4, error));
    draft.frequencies = parts[1];
    draft.pair_axes = parts[2];
    draft.cache = parts[3];
    const posenc_status status = rotates ? fill_tables(&given, &draft, error) : POSENC_OK;
    if (status != POSENC_OK) {
        free(parts[0]);
        return status;
    }
    *handle = parts[0];
    **handle = draft;
    return POSENC_OK;
}

void posenc_rope_destroy(posenc_rope *handle) {
    free(handle);
}

posenc_status posenc_rope_describe(const posenc_rope *handle, posenc_rope_info *info,
                                   posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    const posenc_rope_info ours = {.isa = handle->machine.kernels->isa,
                                   .pair_count = (int32_t)(handle->width / 2),
                                   .axis_count = handle->axis_count,
                                   .cache_positions = handle->cache_positions,
                                   .amplitude = handle->scaling.amplitude,
                                   .softmax_multiplier = handle->scaling.softmax_multiplier,
                                   .frequencies = handle->frequencies,
                                   .pair_axes = handle->pair_axes};
    return penc_write_struct(info, &ours, PENC_FIRST_SIZE(posenc_rope_info, pair_axes), sizeof ours,
                             "info", error);
}
