/* Adding a line of biases to strips of scores. */
#ifndef PENC_KERNELS_BODIES_BIAS_H
#define PENC_KERNELS_BODIES_BIAS_H

#include "kernels/bodies/strips.h"

_Static_assert(2 * LANES <= PENC_LINE_MARGIN, "a step must fit in a line's margin");

PENC_INLINE const float *terms_at(const float *line, int64_t index, int64_t last) {
    return line + penc_min(penc_max(index, 0), last);
}

PENC_INLINE void bias_strips(formats f, penc_strips strips, penc_bias_arguments a) {
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        const float *line = a.line + s.token * a.line_step;
        const int64_t index = a.index + s.token * a.index_step;
        const vf scale = vf_set(a.scales[s.token * a.scale_step]);
        int64_t i = 0;
        for (; i + 2 * LANES <= strips.width; i += 2 * LANES) {
            const strip at = strip_from(f, s, i);
            const twin x = load_twin(f, at.in);
            const twin terms = load_float_twin(f, terms_at(line, index + i, a.last));
            prefetch_channels(f, at, 0, 2 * LANES);
            store_twin(f, at.out,
                       (twin){x.first + terms.first * scale, x.second + terms.second * scale});
        }
        for (; i < strips.width; i += LANES) {
            const int rest = (int)penc_min(strips.width - i, LANES);
            const float *terms = terms_at(line, index + i, a.last);
            store(f.out, s.out, i, load(f.in, s.in, i, rest) + vf_load(POSENC_F32, terms) * scale,
                  rest);
        }
    }
}

static void bias_kernel(const penc_strips *strips, const void *arguments) {
    SPECIALISE(strips, bias_strips, *strips, *(const penc_bias_arguments *)arguments);
}

static void ramp_kernel(double first, double step, float *out, int64_t count) {
    static const double lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
    vd low = vd_set(first) + vd_set(step) * vd_load(lane_numbers);
    for (int64_t i = 0; i < count; i += LANES) {
        const vd high = low + vd_set(step * DOUBLE_LANES);
        vf_store(POSENC_F32, out + i, vf_from_doubles(low, high));
        low = low + vd_set(step * LANES);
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
