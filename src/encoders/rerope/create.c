/* Checks ReRoPE's options and builds its handle. */
#include <math.h>
#include <stdlib.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "encoders/rerope/handle.h"

static posenc_status inherit(const char *name, int32_t ours, int32_t *theirs, posenc_error *error) {
    if (*theirs != 0 && *theirs != ours) {
        return PENC_INVALID(error,
                            "rope.%s is %" PRId32 "; it must be 0, or ReRoPE's own %s, %" PRId32,
                            name, *theirs, name, ours);
    }
    *theirs = ours;
    return POSENC_OK;
}

static posenc_status read_rotation(const posenc_rerope_options *options, posenc_rope_options *rope,
                                   posenc_error *error) {
    PENC_TRY(penc_read_rope_options(options->rope, "rope", rope, error));
    PENC_TRY(inherit("threads", options->threads, &rope->threads, error));
    PENC_TRY(inherit("isa", options->isa, &rope->isa, error));
    if (!penc_is_rotation(rope->layout) && rope->layout <= POSENC_LAYOUT_COMPAT_TILED) {
        return PENC_INVALID(error,
                            "rope.layout is a compat layout that is not a rotation; ReRoPE needs "
                            "scores that depend on the distance alone");
    }
    if (rope->axis_count > 1 && rope->layout != POSENC_LAYOUT_NONE) {
        return PENC_INVALID(error, "rope.axis_count is %" PRId32 "; ReRoPE takes one axis",
                            rope->axis_count);
    }
    return penc_check_count("rope.dim", rope->dim, 1, PENC_MAX_REROPE_DIM, error);
}

posenc_status posenc_rerope_create(const posenc_rerope_options *options, posenc_rerope **handle,
                                   posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_rerope_options given;
    PENC_TRY(penc_read_struct(options, &given, PENC_FIRST_SIZE(posenc_rerope_options, rope),
                              sizeof given, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY(penc_check_choice("reserved", given.reserved, 0, 0, error));
    PENC_TRY(penc_check_count("window", given.window, 1, PENC_MAX_POSITION, error));
    if (given.leak != 0 && !(given.leak >= 1 && isfinite(given.leak))) {
        return PENC_INVALID(error, "leak is %g; it must be finite and at least 1, or 0 for none",
                            given.leak);
    }
    PENC_TRY(penc_check_scale("scale", given.scale, error));
    posenc_rope_options rope;
    PENC_TRY(read_rotation(&given, &rope, error));

    posenc_rerope draft = {.encoder = {.subject = "ReRoPE", .takes = PENC_TAKES_KEYS, .axes = 1},
                           .window = (double)given.window,
                           .leak = given.leak,
                           .scale = (float)penc_default(given.scale, 1)};
    PENC_TRY(posenc_rope_create(&rope, &draft.rope, error));
    draft.encoder.machine = draft.rope->machine;
    /* The limit leaves 2^16 of float32's range to the dot product itself. */
    const double amplitude = draft.rope->rotation.scaling.amplitude;
    void *block = NULL;
    const posenc_status status =
        amplitude > 0x1p56 ? PENC_RANGE(error,
                                        "rope's amplitude or mscale gives an amplitude of %g; the "
                                        "limit is 2^56, since a score carries its square",
                                        amplitude)
                           : penc_allocate(&(int64_t){sizeof draft}, &block, 1, error);
    if (status != POSENC_OK) {
        posenc_rope_destroy(draft.rope);
        return status;
    }
    *handle = block;
    **handle = draft;
    return POSENC_OK;
}

void posenc_rerope_destroy(posenc_rerope *handle) {
    if (handle) {
        posenc_rope_destroy(handle->rope);
        free(handle);
    }
}
