/* RMS and layer norms, with the order of sums that posenc_norm gives. */
#ifndef PENC_KERNELS_BODIES_NORM_H
#define PENC_KERNELS_BODIES_NORM_H

#include "kernels/bodies/elementwise.h"
#include "kernels/bodies/folds.h"

enum { PARTIAL_SUMS = 32, PARTIAL_TWINS = PARTIAL_SUMS / (2 * LANES), NORMED_AT_ONCE = 256 };

/* The constants that specialise a sum. */
typedef struct {
    formats f;
    bool squares, centred;
    bool usual; /* plain squares, of a multiple of 2 × PARTIAL_SUMS channels */
} sum_kind;

PENC_INLINE vf term_of(sum_kind kind, vf x, vf mean) {
    const vf centred = kind.centred ? x - mean : x;
    return kind.squares ? centred * centred : centred;
}

/* The terms of fewer than PARTIAL_SUMS channels, and then zeros, which change no sum. */
static PENC_NOINLINE void last_terms(sum_kind kind, const char *in, int64_t count, float mean,
                                     float *terms) {
    memset(terms, 0, PARTIAL_SUMS * sizeof *terms);
    for (int64_t i = 0; i < count; i += LANES) {
        const int some = (int)penc_min(count - i, LANES);
        store(POSENC_F32, terms, i, term_of(kind, load(kind.f.in, in, i, some), vf_set(mean)),
              some);
    }
}

PENC_INLINE void add_terms(sum_kind kind, const char *in, float mean, bool starts, twin *sums) {
    PENC_UNROLL
    for (int k = 0; k < PARTIAL_TWINS; k++) {
        const twin x = load_twin(kind.f, in + penc_bytes(kind.f.in, k * 2 * LANES));
        const twin terms = {term_of(kind, x.first, vf_set(mean)),
                            term_of(kind, x.second, vf_set(mean))};
        sums[k] =
            starts ? terms : (twin){sums[k].first + terms.first, sums[k].second + terms.second};
    }
}

/* Starting the partial sums with the first terms, rather than with +0, would only show in a sum
   of nothing but -0, which no square is. */
PENC_INLINE void add_strip(sum_kind kind, const char *in, int64_t width, float mean, twin *sums) {
    int64_t i = 0;
    if (kind.usual) {
        add_terms(kind, in, mean, true, sums);
        add_terms(kind, in + penc_bytes(kind.f.in, PARTIAL_SUMS), mean, false, sums);
        for (i = 2 * PARTIAL_SUMS; i < width; i += 2 * PARTIAL_SUMS) {
            add_terms(kind, in + penc_bytes(kind.f.in, i), mean, false, sums);
            add_terms(kind, in + penc_bytes(kind.f.in, i + PARTIAL_SUMS), mean, false, sums);
        }
        return;
    }
    for (; i + PARTIAL_SUMS <= width; i += PARTIAL_SUMS) {
        add_terms(kind, in + penc_bytes(kind.f.in, i), mean, false, sums);
    }
    if (PENC_UNLIKELY(i < width)) {
        float terms[PARTIAL_SUMS];
        last_terms(kind, in + penc_bytes(kind.f.in, i), width - i, mean, terms);
        add_terms((sum_kind){.f = FORMATS(POSENC_F32, POSENC_F32)}, (const char *)terms, 0, false,
                  sums);
    }
}

/* A strip's partial sums, folded as far as one vector. */
PENC_INLINE vf sum_strip(sum_kind kind, const char *in, int64_t width, float mean) {
    twin sums[PARTIAL_TWINS] = {0};
    add_strip(kind, in, width, mean, sums);
    vf folded[PARTIAL_TWINS];
    PENC_UNROLL
    for (int k = 0; k < PARTIAL_TWINS; k++) {
        folded[k] = is_split(kind.f) ? sums[k].first + sums[k].second
                                     : fold_two(FOLD_SUM, sums[k].first, sums[k].second);
    }
    PENC_UNROLL
    for (int count = PARTIAL_TWINS / 2; count > 0; count /= 2) {
        PENC_UNROLL
        for (int k = 0; k < count; k++) {
            folded[k] = fold_two(FOLD_SUM, folded[2 * k], folded[2 * k + 1]);
        }
    }
    return folded[0];
}

PENC_INLINE void sum_strips(sum_kind kind, const penc_strips *strips, const float *means,
                            float *sums) {
    const int64_t width = strips->width;
    const int64_t step = strips->in_step;
    for (int64_t first = 0; first < strips->count; first += LANES) {
        vf each[LANES];
        const int64_t count = penc_min(strips->count - first, LANES);
        const char *in = strips->in + first * step;
        for (int64_t n = 0; n < count; n++) {
            each[n] = sum_strip(kind, in + n * step, width, kind.centred ? means[first + n] : 0);
        }
        vf_store(POSENC_F32, sums + first, fold_each(FOLD_SUM, each, count));
    }
}

PENC_INLINE void sum_usual(formats f, const penc_strips *strips, float *sums) {
    sum_strips((sum_kind){.f = f, .squares = true, .usual = true}, strips, NULL, sums);
}

PENC_INLINE void sum_any(formats f, const penc_strips *strips, bool squares, const float *means,
                         float *sums) {
    static const float zeros[PENC_MAX_GROUP];
    if (squares) {
        sum_strips((sum_kind){f, true, true, false}, strips, means ? means : zeros, sums);
    } else {
        sum_strips((sum_kind){.f = f}, strips, NULL, sums);
    }
}

static PENC_NOINLINE void sum_unusual(const penc_strips *strips, bool squares, const float *means,
                                      float *sums) {
    SPECIALISE_INPUT(strips->in_dtype, sum_any, strips, squares, means, sums);
}

static void sum_kernel(const penc_strips *strips, bool squares, const float *means, float *sums) {
    if (means || !squares || strips->width % (2 * PARTIAL_SUMS) != 0) {
        sum_unusual(strips, squares, means, sums);
    } else {
        SPECIALISE_SAME(strips->in_dtype, sum_usual, strips, sums);
    }
}

static void invert_roots_kernel(float *sums, int64_t count, float n, float epsilon) {
    for (int64_t i = 0; i < count; i += LANES) {
        const vf root = vf_sqrt(vf_load(POSENC_F32, sums + i) / n + epsilon);
        vf_store(POSENC_F32, sums + i, (vf)((vs)(1 / root) & ((vs)root != 0)));
    }
}

/* The arguments of one strip, with imported weights and biases. */
typedef struct {
    const float *weights, *biases;
    vf mean, factor;
} strip_norm;

PENC_INLINE vf normed(formats f, const char *in, strip_norm by, lane_set at) {
    vf y = (load_lanes(f.in, in, at) - by.mean) * by.factor;
    y = by.weights ? y * load_lanes(POSENC_F32, by.weights, at) : y;
    return by.biases ? y + load_lanes(POSENC_F32, by.biases, at) : y;
}

PENC_INLINE void norm_strips(formats f, penc_strips strips, const penc_norm_arguments *a,
                             const float *weights, const float *biases) {
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        const strip_norm by = {weights, biases, vf_set(a->means ? a->means[s.token] : 0),
                               vf_set(a->factors[s.token])};
        FILL_STRIP(f, s, strips.width, normed, s.in, by);
    }
}

/* Takes a piece of the channels at a time, of all the strips that have the same weights. */
static void norm_kernel(const penc_strips *strips, const void *arguments) {
    const penc_norm_arguments *a = arguments;
    _Alignas(PENC_LINE_BYTES) float weights[NORMED_AT_ONCE];
    _Alignas(PENC_LINE_BYTES) float biases[NORMED_AT_ONCE];
    penc_strips some = copy_of(strips);
    some.count = a->weight_step | a->bias_step ? 1 : strips->count;
    some.token_step = 1; /* a token counts strips here */
    for (some.token = 0; some.token < strips->count; some.token += some.count) {
        for (int64_t i = 0; i < strips->width; i += NORMED_AT_ONCE) {
            const strip s = strip_from(formats_of(strips), strip_at(strips, some.token), i);
            some.in = s.in;
            some.out = s.out;
            some.width = penc_min(strips->width - i, NORMED_AT_ONCE);
            if (a->weights) {
                import_kernel(a->weights + some.token * a->weight_step +
                                  penc_bytes(a->weight_dtype, i),
                              a->weight_dtype, a->weight_offset, weights, some.width);
            }
            if (a->biases) {
                import_kernel(a->biases + some.token * a->bias_step + penc_bytes(a->bias_dtype, i),
                              a->bias_dtype, 0, biases, some.width);
            }
            SPECIALISE(strips, norm_strips, some, a, a->weights ? weights : NULL,
                       a->biases ? biases : NULL);
        }
    }
}

#endif
