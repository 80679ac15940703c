/* The fast Walsh-Hadamard transform of blocks of float32 channels. It works in place. */
#ifndef PENC_KERNELS_BODIES_HADAMARD_H
#define PENC_KERNELS_BODIES_HADAMARD_H

#include "kernels/bodies/strips.h"

enum { MOST_MIXED_VECTORS = 8 };

/* The sums and differences between lanes, at each distance below `width`. A product with ±1 is
   exact, so they round as plain sums do. */
PENC_INLINE vf mix_lanes(vf x, int64_t width) {
    PENC_UNROLL
    for (int distance = 1; distance < LANES; distance *= 2) {
        if (distance < width) {
            const vs upper = (vs_lane_numbers() & distance) != 0;
            const vf signs = (vf)vs_select(upper, vs_set(bits_of(-1)), vs_set(bits_of(1)));
            x = vf_mul_add(x, signs, vf_exchange(x, distance));
        }
    }
    return x;
}

/* Mixes each run of `vectors` vectors in registers. */
PENC_INLINE void mix_runs(int vectors, const penc_strips *strips, strip s, float factor) {
    for (int64_t i = 0; i < strips->width; i += vectors * LANES) {
        vf x[MOST_MIXED_VECTORS];
        prefetch_channels(FORMATS(POSENC_F32, POSENC_F32), s, i, vectors * LANES);
        PENC_UNROLL
        for (int k = 0; k < vectors; k++) {
            x[k] = mix_lanes(load(POSENC_F32, s.in, i + k * LANES, LANES), LANES);
        }
        PENC_UNROLL
        for (int distance = 1; distance < vectors; distance *= 2) {
            PENC_UNROLL
            for (int k = 0; k < vectors; k++) {
                if (!(k & distance)) {
                    const vf sum = x[k] + x[k + distance];
                    x[k + distance] = x[k] - x[k + distance];
                    x[k] = sum;
                }
            }
        }
        PENC_UNROLL
        for (int k = 0; k < vectors; k++) {
            store(POSENC_F32, s.out, i + k * LANES, x[k] * factor, LANES);
        }
    }
}

/* One more distance, for a block that is wider than the registers. */
PENC_INLINE void mix_far(char *out, int64_t width, int64_t distance, float factor) {
    for (int64_t first = 0; first < width; first += 2 * distance) {
        for (int64_t i = first; i < first + distance; i += LANES) {
            const vf a = load(POSENC_F32, out, i, LANES);
            const vf b = load(POSENC_F32, out, i + distance, LANES);
            store(POSENC_F32, out, i, (a + b) * factor, LANES);
            store(POSENC_F32, out, i + distance, (a - b) * factor, LANES);
        }
    }
}

PENC_INLINE void mix_step(strip s, penc_hadamard_arguments a, int64_t i, int count) {
    store(POSENC_F32, s.out, i, mix_lanes(load(POSENC_F32, s.in, i, count), a.width) * a.factor,
          count);
}

static void hadamard_kernel(const penc_strips *given, const void *arguments) {
    const penc_strips strips = copy_of(given);
    const penc_hadamard_arguments a = *(const penc_hadamard_arguments *)arguments;
    const int64_t held = MOST_MIXED_VECTORS * LANES;
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        if (a.width >= held) {
            mix_runs(MOST_MIXED_VECTORS, &strips, s, a.width == held ? a.factor : 1);
        } else if (a.width == 4 * LANES) {
            mix_runs(4, &strips, s, a.factor);
        } else if (a.width == 2 * LANES) {
            mix_runs(2, &strips, s, a.factor);
        } else {
            FOR_EACH_VECTOR(strips.width, mix_step, s, a);
        }
        for (int64_t distance = held; distance < a.width; distance *= 2) {
            mix_far(s.out, strips.width, distance, 2 * distance == a.width ? a.factor : 1);
        }
    }
}

#endif
