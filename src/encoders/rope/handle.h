/* RoPE's handle, and the table rows that it gives for a position. */
#ifndef PENC_ENCODERS_ROPE_HANDLE_H
#define PENC_ENCODERS_ROPE_HANDLE_H

#include <posenc/rope.h>

#include "runtime/call.h"
#include "runtime/positions.h"
#include "runtime/walk.h"
#include "schedule/rotation.h"

struct posenc_rope {
    penc_machine machine;
    int32_t layout;
    int32_t axis_count;
    int64_t dim;
    int64_t start, width, block; /* the rotated channels; `width` is 0 under POSENC_LAYOUT_NONE */
    bool float32_angles;
    penc_scaling_effects scaling;
    double *frequencies;
    int32_t *pair_axes;
    penc_pairing pairing;
    /* A table row is in the form that the pairing's kernel reads: `pitch` floats that start with
       the cosines, then as many with the sines. */
    int64_t pitch;
    int64_t cache_positions;
    float *cache;
};

static inline bool penc_is_rotation(int32_t layout) {
    return layout < POSENC_LAYOUT_COMPAT_ROLL;
}

penc_angles penc_rope_compute_row(const posenc_rope *rope, double position, double amplitude,
                                  float *row);

/* The row for one position on all axes: the cache's if it has it, else computed into `scratch`. */
static inline penc_angles penc_rope_row(const posenc_rope *rope, double position, double amplitude,
                                        float *scratch) {
    if (penc_is_cached(position, rope->cache_positions) && amplitude == rope->scaling.amplitude) {
        const float *row = rope->cache + (int64_t)position * 2 * rope->pitch;
        return (penc_angles){row, row + rope->pitch};
    }
    return penc_rope_compute_row(rope, position, amplitude, scratch);
}

/* A row for each token of a span. `scratch` holds that many. */
void penc_rope_span_rows(const posenc_rope *rope, const penc_positions *positions,
                         const penc_span *span, double amplitude, float *scratch,
                         penc_angles *rows);

/* Turns a column for each pair, in the upper half of `columns`, into one for each channel. */
void penc_rope_widen(const posenc_rope *rope, float *columns);

/* Places tokens, refusing those that the handle's frequencies do not serve. */
PENC_INLINE posenc_status penc_rope_place(const posenc_rope *rope, const posenc_call *call,
                                          int64_t batch, int64_t seq, penc_positions *positions,
                                          posenc_error *error) {
    const penc_position_rules rules = {.axes = rope->width == 0 ? 0 : rope->axis_count};
    PENC_TRY(penc_place_tokens(call, batch, seq, rules, positions, error));
    const int64_t length = rope->scaling.length;
    if (length != 0 && positions->highest >= (double)length && call->operation != POSENC_OP_SHIFT) {
        return PENC_RANGE(error,
                          "position %.17g is beyond the %" PRId64 " that this handle's frequencies "
                          "serve; create one with a sequence_length of at least %" PRId64,
                          positions->highest, length, (int64_t)positions->highest + 1);
    }
    return POSENC_OK;
}

#endif
