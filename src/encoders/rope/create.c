/* Builds RoPE's handle: a resolved rotation, and the CPU's cache of its angles. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "encoders/rope/handle.h"

static penc_pairing pairing_of(int32_t layout) {
    static const penc_pairing pairings[] = {[POSENC_LAYOUT_HALF] = PENC_HALVES,
                                            [POSENC_LAYOUT_INTERLEAVED] = PENC_ADJACENT,
                                            [POSENC_LAYOUT_COMPAT_SWAPPED] = PENC_HALVES,
                                            [POSENC_LAYOUT_COMPAT_ROLL] = PENC_ROLL,
                                            [POSENC_LAYOUT_COMPAT_GATHER] = PENC_GATHER,
                                            [POSENC_LAYOUT_COMPAT_TILED] =
                                                PENC_ADJACENT_PER_CHANNEL};
    return pairings[layout];
}

static posenc_status size_cache(int64_t requested, posenc_rope *rope, posenc_error *error) {
    const int64_t length = rope->rotation.scaling.length;
    rope->pairing = pairing_of(rope->rotation.layout);
    rope->pitch = penc_angle_pitch(rope->pairing, rope->rotation.width);
    rope->cache_pitch = penc_angle_pitch(PENC_HALVES, rope->rotation.width);
    if (rope->pitch != 0) {
        PENC_TRY(penc_resolve_cache(requested, penc_bytes(POSENC_F32, 2 * rope->cache_pitch),
                                    &rope->cache_positions, error));
    }
    rope->cache_positions = penc_min(rope->cache_positions, length ? length : INT64_MAX);
    return POSENC_OK;
}

posenc_status posenc_rope_create(const posenc_rope_options *options, posenc_rope **handle,
                                 posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_rope_options given;
    posenc_rope draft = {0};
    PENC_TRY(penc_read_rope_options(options, "options", &given, error));
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY(penc_resolve_machine(given.threads, given.isa, &draft.machine, error));
    PENC_TRY(penc_resolve_rotation(&given, &draft.rotation, error));
    PENC_TRY(size_cache(given.cache_positions, &draft, error));

    const int64_t pairs = draft.rotation.width / 2;
    const int64_t bytes[] = {sizeof draft, penc_bytes(POSENC_F64, pairs),
                             penc_bytes(POSENC_I32, pairs),
                             penc_bytes(POSENC_F32, draft.cache_positions * 2 * draft.cache_pitch)};
    void *blocks[4];
    PENC_TRY(penc_allocate(bytes, blocks, 4, error));
    draft.rotation.frequencies = blocks[1];
    draft.rotation.pair_axes = blocks[2];
    draft.cache = blocks[3];
    const posenc_status status = penc_resolve_pairs(&given, &draft.rotation, error);
    if (status != POSENC_OK) {
        free(blocks[0]);
        return status;
    }
    const posenc_rope per_pair = penc_per_pair(&draft);
    for (int64_t position = 0; position < draft.cache_positions; position++) {
        penc_compute_angles(&per_pair, (double)position, draft.rotation.scaling.amplitude,
                            draft.cache + position * 2 * draft.cache_pitch);
    }
    *handle = blocks[0];
    **handle = draft;
    return POSENC_OK;
}

void posenc_rope_destroy(posenc_rope *handle) {
    free(handle);
}

posenc_status posenc_rope_describe(const posenc_rope *handle, posenc_rope_info *info,
                                   posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    return penc_write_rope_info(&handle->rotation, handle->machine.kernels->isa,
                                handle->cache_positions, info, error);
}
