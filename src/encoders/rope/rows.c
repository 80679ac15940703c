/* The sines and cosines of a position. The cache is filled from here too, so it holds the same
 * bits. */
#include <string.h>

#include "encoders/rope/handle.h"

/* Pairs whose own positions are spelled out at a time, when axes differ. */
enum { PAIRS_AT_ONCE = 128 };

void penc_rope_widen(const posenc_rope *rope, float *columns) {
    const int64_t pairs = rope->width / 2;
    const float *per_pair = columns + pairs;
    if (rope->pairing != PENC_HALVES && rope->layout != POSENC_LAYOUT_COMPAT_TILED) {
        rope->machine.kernels->zip(per_pair, per_pair, columns, pairs);
        return;
    }
    const size_t half_bytes = (size_t)rope->block / 2 * sizeof(float);
    for (int64_t block = 0; block < rope->width; block += rope->block) {
        memmove(columns + block, per_pair + block / 2, half_bytes);
        memcpy(columns + block + rope->block / 2, columns + block, half_bytes);
    }
}

static inline double rounded(const posenc_rope *rope, double position) {
    return rope->float32_angles ? (float)position : position;
}

/* `axes` is NULL, or a position for each axis in place of `position`. */
static penc_angles compute_row(const posenc_rope *rope, double position, const double *axes,
                               double amplitude, float *row) {
    const int64_t pairs = rope->width / 2;
    const bool per_channel = rope->pairing != PENC_HALVES;
    const int64_t at_once = axes ? PAIRS_AT_ONCE : pairs;
    for (int64_t first = 0; first < pairs; first += at_once) {
        double own_positions[PAIRS_AT_ONCE];
        float *cos = row + first + (per_channel ? pairs : 0);
        const penc_sincos_arguments arguments = {.frequencies = rope->frequencies + first,
                                                 .positions = axes ? own_positions : NULL,
                                                 .position = rounded(rope, position),
                                                 .amplitude = amplitude,
                                                 .count = penc_min(at_once, pairs - first),
                                                 .float32_angles = rope->float32_angles,
                                                 .cos = cos,
                                                 .sin = cos + rope->pitch};
        for (int64_t i = 0; axes && i < arguments.count; i++) {
            own_positions[i] = axes[rope->pair_axes[first + i]];
        }
        rope->machine.kernels->sincos(&arguments);
    }
    if (per_channel) {
        penc_rope_widen(rope, row);
        penc_rope_widen(rope, row + rope->pitch);
    }
    return (penc_angles){row, row + rope->pitch};
}

penc_angles penc_rope_compute_row(const posenc_rope *rope, double position, double amplitude,
                                  float *row) {
    return compute_row(rope, position, NULL, amplitude, row);
}

static PENC_NOINLINE void rows_over_axes(const posenc_rope *rope, const penc_positions *positions,
                                         const penc_span *span, double amplitude, float *scratch,
                                         penc_angles *rows) {
    for (int64_t t = 0; t < span->count; t++) {
        double axes[PENC_MAX_AXES] = {0};
        bool agree = true;
        for (int32_t axis = 0; axis < rope->axis_count; axis++) {
            penc_get_positions(positions, span->batch, span->first + t, 1, axis, &axes[axis]);
            axes[axis] = rounded(rope, axes[axis]);
            agree = agree && axes[axis] == axes[0];
        }
        float *row = scratch + t * 2 * rope->pitch;
        rows[t] = agree ? penc_rope_row(rope, axes[0], amplitude, row)
                        : compute_row(rope, 0, axes, amplitude, row);
    }
}

void penc_rope_span_rows(const posenc_rope *rope, const penc_positions *positions,
                         const penc_span *span, double amplitude, float *scratch,
                         penc_angles *rows) {
    if (penc_given_axes(positions) > 1) {
        rows_over_axes(rope, positions, span, amplitude, scratch, rows);
        return;
    }
    double at[PENC_MAX_SPAN];
    penc_get_positions(positions, span->batch, span->first, span->count, 0, at);
    for (int64_t t = 0; t < span->count; t++) {
        /* A shift moves many tokens by one distance. */
        rows[t] = t > 0 && at[t] == at[t - 1]
                      ? rows[t - 1]
                      : penc_rope_row(rope, at[t], amplitude, scratch + t * 2 * rope->pitch);
    }
}
