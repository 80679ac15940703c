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
    int64_t cache_positions;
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

/* For one position on all axes: the cache's if it has them, else computed into `scratch`. */
static inline penc_angles penc_angles_at(const posenc_rope *rope, double position, double amplitude,
                                         float *scratch) {
    if (penc_holds_angles(rope, position, amplitude)) {
        const float *cached = rope->cache + (int64_t)position * 2 * rope->pitch;
        return (penc_angles){cached, cached + rope->pitch};
    }
    return penc_compute_angles(rope, position, amplitude, scratch);
}

/* The angles of each token of a span. `scratch` holds that many. */
void penc_span_angles(const posenc_rope *rope, const penc_positions *positions,
                      const penc_span *span, double amplitude, float *scratch, penc_angles *angles);

/* Turns a column for each pair, in the upper half of `columns`, into one for each channel. */
void penc_widen_columns(const posenc_rope *rope, float *columns);

#endif
