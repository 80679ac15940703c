/* y[j] = x[j] cos[j] ± x[partner of j] sin[j], and its transpose, where the partner is in the other
   half or is adjacent. Both work in place, and may first scale x as an RMS norm does. */
#ifndef PENC_KERNELS_BODIES_ROTATE_H
#define PENC_KERNELS_BODIES_ROTATE_H

#include "kernels/bodies/strips.h"

/* The constants that specialise the body. */
typedef struct {
    bool adjacent, per_channel, normed;
} turn_kind;

/* A step takes 2 × LANES pairs, as a twin on each of two sides. With halves, the side whose result
   is a difference starts at channel `u` and the other at `v`, and the transpose swaps them. */
typedef struct {
    int64_t pairs, u, v;
    penc_angles angles;
    const float *factors, *weights;
    bool transposed;
} turn_operands;

/* What multiplies into one side's results. */
typedef struct {
    twin cos, sin, weight;
} side;

enum { STEP_PAIRS = 2 * LANES, HELD_STEPS = 2 };

/* Strips that share a pass over some of their channels, if they take several passes. With more,
   memory would be visited too far out of order. */
PENC_INLINE int64_t strips_in_group(formats f) {
    return f.in == POSENC_F32 ? 4 : 8;
}

PENC_INLINE int64_t channel_of(turn_kind kind, turn_operands o, int which, int64_t pair) {
    return kind.adjacent ? 2 * pair + which * STEP_PAIRS : (which ? o.v : o.u) + pair;
}

/* A transposed channel takes its partner's sine, so sines keep their halves. */
PENC_INLINE int64_t sine_column(turn_kind kind, turn_operands o, int which, int64_t pair) {
    return kind.adjacent ? channel_of(kind, o, which, pair) : which * o.pairs + pair;
}

/* Each of LANES columns twice over. */
PENC_INLINE twin doubled(formats f, vf columns) {
    twin both = {columns, columns};
    if (!is_split(f)) {
        vf_zip(columns, columns, &both.first, &both.second);
    }
    return both;
}

/* The transpose of adjacent pairs is the rotation in which each channel has its partner's sine,
   negated. */
PENC_INLINE vf transposed_sines(turn_kind kind, vf sin) {
    return kind.per_channel ? -vf_exchange(sin, 1) : -sin;
}

PENC_INLINE side load_side(formats f, turn_kind kind, turn_operands o, int which, int64_t pair) {
    const int64_t channel = channel_of(kind, o, which, pair);
    side by;
    if (kind.adjacent && !kind.per_channel) {
        by.cos = doubled(f, load_floats(o.angles.cos, pair + which * LANES, LANES));
        by.sin = doubled(f, load_floats(o.angles.sin, pair + which * LANES, LANES));
    } else {
        by.cos = load_float_twin(f, o.angles.cos + (kind.per_channel ? channel : pair));
        by.sin = load_float_twin(
            f, o.angles.sin + (kind.per_channel ? sine_column(kind, o, which, pair) : pair));
    }
    if (kind.adjacent && !kind.normed && PENC_UNLIKELY(o.transposed)) {
        by.sin = is_split(f) ? (twin){-by.sin.second, -by.sin.first}
                             : (twin){transposed_sines(kind, by.sin.first),
                                      transposed_sines(kind, by.sin.second)};
    }
    by.weight = kind.normed ? load_float_twin(f, o.weights + channel) : by.cos;
    return by;
}

PENC_INLINE vf turn_adjacent(vf x, vf cos, vf sin) {
    return vf_sub_add(x * cos, vf_exchange(x, 1) * sin);
}

PENC_INLINE twin turn_twin(formats f, twin x, side by) {
    if (!is_split(f)) {
        return (twin){turn_adjacent(x.first, by.cos.first, by.sin.first),
                      turn_adjacent(x.second, by.cos.second, by.sin.second)};
    }
    return (twin){x.first * by.cos.first - x.second * by.sin.first,
                  x.second * by.cos.second + x.first * by.sin.second};
}

PENC_INLINE twin load_normed(formats f, turn_kind kind, const char *in, vf factor, side by) {
    const twin x = load_twin(f, in);
    return kind.normed
               ? (twin){x.first * factor * by.weight.first, x.second * factor * by.weight.second}
               : x;
}

typedef struct {
    twin u, v;
} step_results;

PENC_INLINE step_results turned(formats f, turn_kind kind, const char *u, const char *v, vf factor,
                                side a, side b) {
    const twin x = load_normed(f, kind, u, factor, a);
    const twin y = load_normed(f, kind, v, factor, b);
    if (kind.adjacent) {
        return (step_results){turn_twin(f, x, a), turn_twin(f, y, b)};
    }
    return (step_results){{x.first * a.cos.first - y.first * a.sin.first,
                           x.second * a.cos.second - y.second * a.sin.second},
                          {y.first * b.cos.first + x.first * b.sin.first,
                           y.second * b.cos.second + x.second * b.sin.second}};
}

PENC_INLINE void store_step(formats f, char *u, int64_t apart, step_results y) {
    store_twin(f, u, y.u);
    store_twin(f, u + penc_bytes(f.out, apart), y.v);
}

/* Holds the angles of `steps` steps in registers, across strips `first` to `end`. */
PENC_INLINE void turn_held(formats f, turn_kind kind, turn_operands o, const penc_strips *strips,
                           int64_t first, int64_t end, int64_t pair, int steps) {
    side held[HELD_STEPS][2];
    PENC_UNROLL
    for (int k = 0; k < steps; k++) {
        held[k][0] = load_side(f, kind, o, 0, pair + k * STEP_PAIRS);
        held[k][1] = load_side(f, kind, o, 1, pair + k * STEP_PAIRS);
    }
    const int64_t u_first = channel_of(kind, o, 0, pair);
    const int64_t apart = channel_of(kind, o, 1, pair) - u_first;
    strip u = strip_from(f, strip_at(strips, first), u_first);
    for (int64_t n = first; n < end; n++) {
        const vf factor = vf_set(kind.normed ? o.factors[n] : 1);
        prefetch_channels(f, u, 2 * pair - u_first, 2 * steps * STEP_PAIRS);
        PENC_UNROLL
        for (int k = 0; k < steps; k++) {
            const strip at = strip_from(f, u, k * STEP_PAIRS * (kind.adjacent ? 2 : 1));
            store_step(f, at.out, apart,
                       turned(f, kind, at.in, strip_from(f, at, apart).in, factor, held[k][0],
                              held[k][1]));
        }
        u.in += strips->in_step;
        u.out += strips->out_step;
    }
}

/* Half a step of adjacent pairs, which needs only one side. */
PENC_INLINE void turn_one_side(formats f, turn_kind kind, turn_operands o,
                               const penc_strips *strips, int64_t first, int64_t end,
                               int64_t pair) {
    const side by = load_side(f, kind, o, 0, pair);
    for (int64_t n = first; n < end; n++) {
        const strip s = strip_from(f, strip_at(strips, n), 2 * pair);
        prefetch_channels(f, s, 0, 2 * LANES);
        store_twin(f, s.out, turn_twin(f, load_twin(f, s.in), by));
    }
}

/* Up to a vector on each side, or one of adjacent channels. */
PENC_INLINE void turn_rest(formats f, turn_kind kind, turn_operands o, const penc_strips *strips,
                           int64_t first, int64_t end, int64_t pair) {
    const int count = (int)penc_min((o.pairs - pair) * (kind.adjacent ? 2 : 1), LANES);
    const int columns = kind.adjacent && !kind.per_channel ? count / 2 : count;
    const int64_t u = channel_of(kind, o, 0, pair);
    const int64_t v = channel_of(kind, o, 1, pair);
    vf cos = load_floats(o.angles.cos, kind.per_channel ? u : pair, columns);
    vf sin =
        load_floats(o.angles.sin, kind.per_channel ? sine_column(kind, o, 0, pair) : pair, columns);
    vf v_cos = cos;
    vf v_sin = sin;
    if (kind.adjacent && !kind.per_channel) {
        vf_zip(cos, cos, &cos, &v_cos);
        vf_zip(sin, sin, &sin, &v_sin);
    } else if (!kind.adjacent && kind.per_channel) {
        v_cos = load_floats(o.angles.cos, v, count);
        v_sin = load_floats(o.angles.sin, sine_column(kind, o, 1, pair), count);
    }
    sin = kind.adjacent && o.transposed ? transposed_sines(kind, sin) : sin;
    for (int64_t n = first; n < end; n++) {
        const strip s = strip_at(strips, n);
        const vf x = load(f.in, s.in, u, count);
        prefetch_channels(f, s, 2 * pair, kind.adjacent ? LANES : 2 * LANES);
        if (kind.adjacent) {
            store(f.out, s.out, u, turn_adjacent(x, cos, sin), count);
        } else {
            const vf y = load(f.in, s.in, v, count);
            store_two(f, strip_from(f, s, u).out, x * cos - y * sin, strip_from(f, s, v).out,
                      y * v_cos + x * v_sin, 0, count);
        }
    }
}

PENC_INLINE turn_operands operands_of(const penc_rotate_arguments *a, int64_t token) {
    const int64_t pairs = a->width >> 1;
    const int64_t u = a->transposed ? pairs : 0;
    return (turn_operands){pairs,      u,          pairs - u,    a->angles[token],
                           a->factors, a->weights, a->transposed};
}

/* With `shared`, the strips are heads of one token. */
PENC_INLINE void turn_strips(formats f, turn_kind kind, bool shared, const penc_strips *given,
                             const penc_rotate_arguments *a) {
    const penc_strips strips = copy_of(given);
    const penc_angles *angles = a->angles + strips.token;
    const int64_t pairs = a->width >> 1;
    turn_operands o = operands_of(a, strips.token);
    const bool one_pass = pairs == STEP_PAIRS || pairs == HELD_STEPS * STEP_PAIRS;
    /* A norm has brought its heads into L1, and those that are not prefetched lie in a cache. */
    const bool cached = kind.normed || !(strips.in_ahead | strips.out_ahead);
    const int64_t group = !shared ? 1 : one_pass || cached ? strips.count : strips_in_group(f);
    for (int64_t first = 0; first < strips.count; first += group) {
        const int64_t end = shared ? penc_min(first + group, strips.count) : first + 1;
        if (!shared) {
            o.angles = angles[first * strips.token_step];
        }
        int64_t pair = 0;
        for (; shared && pair + HELD_STEPS * STEP_PAIRS <= pairs; pair += HELD_STEPS * STEP_PAIRS) {
            turn_held(f, kind, o, &strips, first, end, pair, HELD_STEPS);
        }
        for (; pair + STEP_PAIRS <= pairs; pair += STEP_PAIRS) {
            if (!shared && !kind.per_channel && strips.table_ahead) {
                prefetch_bytes(o.angles.cos + pair, strips.table_ahead,
                               penc_bytes(POSENC_F32, STEP_PAIRS));
                prefetch_bytes(o.angles.sin + pair, strips.table_ahead,
                               penc_bytes(POSENC_F32, STEP_PAIRS));
            }
            turn_held(f, kind, o, &strips, first, end, pair, 1);
        }
        if (kind.adjacent && !kind.normed && PENC_UNLIKELY(pairs & LANES)) {
            turn_one_side(f, kind, o, &strips, first, end, pair);
            pair += LANES;
        }
        for (; !kind.normed && PENC_UNLIKELY(pair < pairs);
             pair += kind.adjacent ? LANES / 2 : LANES) {
            turn_rest(f, kind, o, &strips, first, end, pair);
        }
    }
}

#endif
