/* Adding a line of biases to strips of scores. */
#ifndef PENC_KERNELS_BODIES_BIAS_H
#define PENC_KERNELS_BODIES_BIAS_H

#include "kernels/bodies/strips.h"

_Static_assert(2 * LANES <= PENC_LINE_MARGIN, "a step must fit in a line's margin");

/* The line of one strip. */
typedef struct {
    const float *line;
    int64_t index, last;
    vf scale;
} strip_line;

PENC_INLINE vf biased(formats f, const char *in, strip_line by, lane_set at) {
    /* Both sides of a twin are read from one place in the line, which the margin allows. */
    const int within = at.second && !at.split ? LANES : 0;
    const float *terms = by.line + penc_clamp(by.index + at.first - within, 0, by.last);
    const lane_set whole = {within, LANES, at.second, at.split};
    return load_lanes(f.in, in, at) + load_lanes(POSENC_F32, terms, whole) * by.scale;
}

PENC_INLINE void bias_strips(formats f, penc_strips strips, penc_bias_arguments a) {
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        const strip_line by = {a.line + s.token * a.line_step, a.index + s.token * a.index_step,
                               a.last, vf_set(a.scales[s.token * a.scale_step])};
        FILL_RAGGED_STRIP(f, s, strips.width, biased, s.in, by);
    }
}

static void bias_kernel(const penc_strips *strips, const void *arguments) {
    SPECIALISE(strips, bias_strips, *strips, *(const penc_bias_arguments *)arguments);
}

static void ramp_kernel(double first, double step, float *out, int64_t count) {
    static const double lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    vd low = vd_set(first) + vd_set(step) * vd_load(lane_numbers);
    for (int64_t i = 0; i < count; i += LANES) {
        const vd high = low + vd_set(step * (double)DOUBLE_LANES);
        vf_store(POSENC_F32, out + i, vf_from_doubles(low, high));
        low = low + vd_set(step * (double)LANES);
    }
}

static void repeat_kernel(const float *values, int64_t lines, float *out, int64_t pitch,
                          int64_t count) {
    for (int64_t i = 0; i < count; i += LANES) {
        for (int64_t line = 0; line < lines; line++) {
            vf_store(POSENC_F32, out + line * pitch + i, vf_set(values[line]));
        }
    }
}

#endif
