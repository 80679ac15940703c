/* RoPE's handle, and the angles that it gives for a position. */
#ifndef PENC_ENCODERS_ROPE_HANDLE_H
#define PENC_ENCODERS_ROPE_HANDLE_H

#include <posenc/rope.h>

#include "cpu/machine.h"
#include "cpu/positions.h"
#include "cpu/walk.h"
#include "describe/call.h"
#include "describe/rotation.h"

struct posenc_rope {
    penc_rotation rotation;
    penc_machine machine;
    penc_pairing pairing;
    /* A position's angles are in the form that the pairing's kernel reads: `pitch` floats that
       start with the cosines, then as many with the sines. */
    int64_t pitch;
    /* The cache has a column for each pair under any pairing, which halves its traffic. */
    int64_t cache_positions, cache_pitch;
    float *cache;
};

static inline int64_t penc_angle_pitch(penc_pairing pairing, int64_t width) {
    return penc_whole_lines(penc_is_per_channel(pairing) ? width : width / 2);
}

penc_angles penc_compute_angles(const posenc_rope *rope, double position, double amplitude,
                                float *scratch);

static inline bool penc_holds_angles(const posenc_rope *rope, double position, double amplitude) {
    return penc_is_cached(position, rope->cache_positions) &&
           amplitude == rope->rotation.scaling.amplitude;
}

/* Turns a column for each pair into one for each channel. `per_pair` may be the upper half of
   `columns`. */
void penc_widen_columns(const posenc_rope *rope, const float *per_pair, float *columns);

/* These have a column for each pair. */
static inline penc_angles penc_cached_angles(const posenc_rope *rope, int64_t position) {
    const float *cos = rope->cache + position * 2 * rope->cache_pitch;
    return (penc_angles){cos, cos + rope->cache_pitch};
}

/* For one position on all axes: from the cache if it holds them, or else computed. */
static inline penc_angles penc_angles_at(const posenc_rope *rope, double position, double amplitude,
                                         float *scratch) {
    if (!penc_holds_angles(rope, position, amplitude)) {
        return penc_compute_angles(rope, position, amplitude, scratch);
    }
    const penc_angles cached = penc_cached_angles(rope, (int64_t)position);
    if (!penc_is_per_channel(rope->pairing)) {
        return cached;
    }
    penc_widen_columns(rope, cached.cos, scratch);
    penc_widen_columns(rope, cached.sin, scratch + rope->pitch);
    return (penc_angles){scratch, scratch + rope->pitch};
}

/* A copy of the handle whose angles have a column for each pair. */
static inline posenc_rope penc_per_pair(const posenc_rope *rope) {
    posenc_rope copy = *rope;
    copy.pairing = PENC_HALVES;
    copy.pitch = rope->cache_pitch;
    return copy;
}

/* As many tokens as have 8 KiB of angles, which stay in L1 while the heads pass through it. The
   widest heads take more, or else setting out on each span would show in their time. */
static inline int64_t penc_tokens_in_span(int64_t pitch, int64_t dim) {
    const int64_t floats = dim > PENC_USUAL_DIM ? 4096 : 1024;
    return penc_clamp(floats / penc_max(pitch, 1), 1, PENC_MAX_SPAN);
}

/* The angles of each token of a span. `scratch` holds that many. */
void penc_span_angles(const posenc_rope *rope, const penc_positions *positions,
                      const penc_span *span, double amplitude, float *scratch, penc_angles *angles);

#endif
