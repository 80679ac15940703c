/* The sines and cosines of a position. The cache is filled from here too, so it holds the same
 * bits. */
#include <string.h>

#include "encoders/rope/handle.h"

/* Pairs whose own positions are spelled out at a time, when axes differ. */
enum { PAIRS_AT_ONCE = 128 };

void penc_widen_columns(const posenc_rope *rope, const float *per_pair, float *columns) {
    const int64_t pairs = rope->rotation.width / 2;
    if (rope->pairing != PENC_HALVES && rope->pairing != PENC_ADJACENT_PER_CHANNEL) {
        rope->machine.kernels->zip(per_pair, per_pair, columns, pairs);
        return;
    }
    const size_t half_bytes = (size_t)rope->rotation.block / 2 * sizeof(float);
    for (int64_t block = 0; block < rope->rotation.width; block += rope->rotation.block) {
        memmove(columns + block, per_pair + block / 2, half_bytes);
        memcpy(columns + block + rope->rotation.block / 2, columns + block, half_bytes);
    }
}

static inline double rounded(const posenc_rope *rope, double position) {
    return rope->rotation.float32_angles ? (float)position : position;
}

/* `axes` is NULL, or a position for each axis in place of `position`. */
static penc_angles compute_columns(const posenc_rope *rope, double position, const double *axes,
                                   double amplitude, float *columns) {
    const int64_t pairs = rope->rotation.width / 2;
    const bool per_channel = penc_is_per_channel(rope->pairing);
    const int64_t at_once = axes ? PAIRS_AT_ONCE : pairs;
    for (int64_t first = 0; first < pairs; first += at_once) {
        double own_positions[PAIRS_AT_ONCE];
        float *cos = columns + first + (per_channel ? pairs : 0);
        const penc_sincos_arguments arguments = {.frequencies = rope->rotation.frequencies + first,
                                                 .positions = axes ? own_positions : NULL,
                                                 .position = rounded(rope, position),
                                                 .amplitude = amplitude,
                                                 .count = penc_min(at_once, pairs - first),
                                                 .float32_angles = rope->rotation.float32_angles,
                                                 .cos = cos,
                                                 .sin = cos + rope->pitch};
        for (int64_t i = 0; axes && i < arguments.count; i++) {
            own_positions[i] = axes[rope->rotation.pair_axes[first + i]];
        }
        rope->machine.kernels->sincos(&arguments);
    }
    if (per_channel) {
        penc_widen_columns(rope, columns + pairs, columns);
        penc_widen_columns(rope, columns + rope->pitch + pairs, columns + rope->pitch);
    }
    return (penc_angles){columns, columns + rope->pitch};
}

penc_angles penc_compute_angles(const posenc_rope *rope, double position, double amplitude,
                                float *scratch) {
    return compute_columns(rope, position, NULL, amplitude, scratch);
}

static PENC_NOINLINE void angles_over_axes(const posenc_rope *rope, const penc_positions *positions,
                                           const penc_span *span, double amplitude, float *scratch,
                                           penc_angles *angles) {
    for (int64_t t = 0; t < span->count; t++) {
        double axes[PENC_MAX_AXES] = {0};
        bool agree = true;
        for (int32_t axis = 0; axis < rope->rotation.axis_count; axis++) {
            penc_get_positions(positions, span->batch, span->first + t, 1, axis, &axes[axis]);
            axes[axis] = rounded(rope, axes[axis]);
            agree = agree && axes[axis] == axes[0];
        }
        float *columns = scratch + t * 2 * rope->pitch;
        angles[t] = agree ? penc_angles_at(rope, axes[0], amplitude, columns)
                          : compute_columns(rope, 0, axes, amplitude, columns);
    }
}

void penc_span_angles(const posenc_rope *rope, const penc_positions *positions,
                      const penc_span *span, double amplitude, float *scratch,
                      penc_angles *angles) {
    if (penc_given_axes(positions) > 1) {
        angles_over_axes(rope, positions, span, amplitude, scratch, angles);
        return;
    }
    double at[PENC_MAX_SPAN];
    penc_get_positions(positions, span->batch, span->first, span->count, 0, at);
    for (int64_t t = 0; t < span->count; t++) {
        /* A shift moves many tokens by one distance. */
        angles[t] = t > 0 && at[t] == at[t - 1]
                        ? angles[t - 1]
                        : penc_angles_at(rope, at[t], amplitude, scratch + t * 2 * rope->pitch);
    }
}
