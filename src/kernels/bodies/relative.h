/* Looking up a relative encoding's terms. Neighbouring scores mostly read neighbouring rows, so a
   vector of them is one load and one permutation. */
#ifndef PENC_KERNELS_BODIES_RELATIVE_H
#define PENC_KERNELS_BODIES_RELATIVE_H

#include "kernels/bodies/elementwise.h"

PENC_INLINE vs load_rows(const int32_t *rows, int64_t i, int count) {
    return (vs)load(POSENC_F32, rows, i, count);
}

static void add_rows_kernel(int32_t *rows, int64_t count, const double *keys, uint32_t base,
                            uint32_t slope) {
    int64_t n = 0;
    /* Adding this leaves a whole number in the low bits of a double. */
    const vd lift = vd_set(0x1.8p52);
    for (; n + LANES <= count; n += LANES) {
        const vu at =
            keys ? (vu)low_words(vd_load(keys + n) + lift, vd_load(keys + n + DOUBLE_LANES) + lift)
                 : (vu)vs_lane_numbers() + (uint32_t)n;
        const vs before = load_rows(rows, n, LANES);
        const vs sum = (vs)((vu)before + base + at * slope);
        vf_store(POSENC_F32, rows + n, (vf)((sum & INT32_MAX) | before >> 31));
    }
    for (; n < count; n++) {
        const uint32_t at = (uint32_t)(keys ? (int64_t)keys[n] : n);
        rows[n] = rows[n] < 0 ? -1 : (int32_t)(((uint32_t)rows[n] + base + at * slope) & INT32_MAX);
    }
}

/* Eight lanes' numbers fit one word, which spares a load that often straddles two cache lines. */
enum { PACKS_LANES = LANES == 8, LANE_BITS = 4 };

static void plan_loads_kernel(penc_tile_rows *given, int64_t count, int64_t width) {
    const penc_tile_rows tile = *given;
    for (int64_t n = 0; n < count; n += LANES) {
        vs start = vs_set(tile.held - LANES);
        vs highest = vs_set(0);
        vu packed = {0};
        PENC_UNROLL
        for (int lane = 0; lane < LANES; lane++) {
            const vs next = load_rows(tile.rows, n + lane, LANES);
            start = vs_min(start, next & INT32_MAX);
            highest = vs_max(highest, next);
        }
        PENC_UNROLL
        for (int lane = 0; PACKS_LANES && lane < LANES; lane++) {
            const vs number = (load_rows(tile.rows, n + lane, LANES) - start) & (LANES - 1);
            packed |= (vu)number << LANE_BITS * lane;
        }
        vf_store(POSENC_F32, tile.starts + n, (vf)(start | (highest >= start + LANES)));
        vf_store(POSENC_F32, tile.picks + n, (vf)packed);
    }
    /* A diagonal's vectors start at every entry. Otherwise only a strip's last one is unaligned. */
    const int64_t length = tile.advance < 0 ? count : width;
    const int64_t step = length > width ? 1 : LANES;
    int32_t signs = width < LANES ? -1 : 0;
    for (int64_t first = 0; signs >= 0 && first < count; first += length) {
        signs |= tile.starts[first + length - LANES];
        for (int64_t n = 0; n < length - LANES; n += step) {
            signs |= tile.starts[first + n];
        }
    }
    given->fits = signs >= 0;
}

/* For rows that lie far apart, and for terms or strips that are shorter than a vector. */
static PENC_NOINLINE vf look_up_each(int dtype, const char *term, int32_t held, const int32_t *rows,
                                     int count) {
    if (held <= LANES) {
        return vf_permute(load(dtype, term, 0, held), load_rows(rows, 0, count));
    }
    float picked[LANES] = {0};
    for (int lane = 0; lane < count; lane++) {
        const int64_t row = penc_max(rows[lane], 0);
        if (dtype == POSENC_F32) {
            memcpy(picked + lane, term + 4 * row, 4);
        } else {
            memcpy((char *)picked + 2 * lane, term + 2 * row, 2);
        }
    }
    return vf_load(dtype, picked);
}

/* The term's values for the entries from `i` on, which fit a vector. A row of -1 gets any value. */
PENC_INLINE vf look_up_near(int dtype, const char *term, penc_tile_rows tile, int64_t i) {
    const int64_t start = tile.starts[i];
    return vf_permute(load(dtype, term, start, LANES),
                      PACKS_LANES ? vs_set(tile.picks[i]) >> LANE_BITS * vs_lane_numbers()
                                  : load_rows(tile.rows, i, LANES) - (int32_t)start);
}

/* `ahead` is 0, or the bytes from each key's first row to what is prefetched. */
PENC_INLINE void look_up_square(formats f, penc_look_up_arguments a, int64_t key,
                                int64_t last_strip, int64_t ahead) {
    const penc_tile_rows tile = penc_rows_from(a.tile, key - last_strip);
    const char *term = a.data + key * a.key_step;
    vf square[LANES];
    PENC_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        PENC_FORGET(term);
        square[lane] = look_up_near(f.in, term, tile, lane);
        if (ahead != 0) {
            penc_prefetch((uintptr_t)term + (uintptr_t)ahead);
        }
        term += lane + 1 < LANES ? a.key_step : 0;
    }
    vf_transpose(square);
    float *out = a.out + last_strip * a.out_pitch + key;
    PENC_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        PENC_FORGET(out);
        vf_store(POSENC_F32, out, square[lane]);
        out -= lane + 1 < LANES ? a.out_pitch : 0;
    }
}

/* Where each strip's rows are those of the last, one step on, a key's column of scores reads
   neighbouring rows too. The last squares overlap those before them. */
PENC_INLINE void look_up_columns(formats f, penc_look_up_arguments a) {
    for (int64_t done = 0; done < a.width; done += LANES) {
        const int64_t key = penc_min(done, a.width - LANES);
        for (int64_t last_strip = LANES - 1; last_strip < a.count - 1; last_strip += LANES) {
            look_up_square(f, a, key, last_strip, 0);
        }
        /* No CPU foresees a walk down a column, so this asks for the next strips' rows. */
        look_up_square(f, a, key, a.count - 1,
                       (penc_bytes(f.in, a.tile.starts[key - (a.count - 1)]) + a.ahead) | 1);
    }
}

enum { ELEMENTS_AT_ONCE = 128 };

PENC_INLINE void look_up_elements(formats f, penc_look_up_arguments a) {
    const int64_t size = penc_bytes(f.in, 1);
    int32_t rows[ELEMENTS_AT_ONCE] = {0};
    for (int64_t index = 0; index < a.count; index++) {
        for (int64_t done = 0; done < a.width; done += ELEMENTS_AT_ONCE) {
            const int64_t some = penc_min(ELEMENTS_AT_ONCE, a.width - done);
            for (int64_t n = 0; a.tile.rows && n < some; n += LANES) {
                const vs given = load_rows(a.tile.rows, index * a.tile.advance + done + n, LANES);
                vf_store(POSENC_F32, rows + n,
                         (vf)vs_max(vs_min(given, vs_set(a.tile.held - 1)), vs_set(0)));
            }
            const char *term = a.data + index * a.strip_step + done * a.key_step;
            float picked[ELEMENTS_AT_ONCE];
            PENC_UNROLL
            for (int64_t n = 0; n < some; n++) {
                memcpy((char *)picked + n * size, term + n * a.key_step + rows[n] * a.row_step,
                       (size_t)size);
            }
            import_kernel(picked, f.in, 0, a.out + index * a.out_pitch + done, some);
        }
    }
}

static void look_up_kernel(const penc_look_up_arguments *a) {
    if (a->tile.advance == -1 && a->tile.fits && a->count >= LANES) {
        SPECIALISE_INPUT(a->dtype, look_up_columns, *a);
    } else {
        SPECIALISE_INPUT(a->dtype, look_up_elements, *a);
    }
}

/* What a call has, as bits, so that the usual sets can be constants. */
enum { HAS_TABLE = 1, HAS_BY_KEY = 2, HAS_BY_QUERY = 4, HAS_GAPS = 8, HAS_FAR_ROWS = 16 };

/* `a` starts at the strip. Adding -0 changes no value, so it stands for no term. */
PENC_INLINE vf with_terms(formats f, int has, const char *in, penc_terms_arguments a, int64_t i,
                          int count) {
    const vf nothing = vf_set(-0.0F);
    vf sum = has & HAS_TABLE ? load_floats(a.table, i, count) : nothing;
    if (has & HAS_BY_KEY) {
        sum = has & HAS_TABLE ? sum + load_floats(a.by_key, i, count)
                              : load_floats(a.by_key, i, count);
    }
    if (has & HAS_BY_QUERY) {
        const int dtype = f.variable ? a.by_query_dtype : f.in;
        const vf term = has & HAS_FAR_ROWS && (count < LANES || a.tile.starts[i] < 0)
                            ? look_up_each(dtype, a.by_query, a.tile.held, a.tile.rows + i, count)
                            : look_up_near(dtype, a.by_query, a.tile, i);
        sum = has & (HAS_TABLE | HAS_BY_KEY) ? sum + term : term;
    }
    sum *= a.scale;
    if (has & HAS_GAPS) {
        sum = (vf)vs_select(load_rows(a.tile.rows, i, count) >> 31, (vs)nothing, (vs)sum);
    }
    return load(f.in, in, i, count) + sum;
}

enum { SCORES_AHEAD = 1024 }; /* bytes */

/* Rows are mostly read downward, which CPUs foresee badly. So each step also prefetches the next
   strip's rows, `pace` bytes further up. */
PENC_INLINE void terms_strip(formats f, int has, strip s, int64_t width, penc_terms_arguments a,
                             int64_t pace) {
    const int64_t last = width - LANES;
    if (f.variable && last < 0) {
        store(f.out, s.out, 0, with_terms(f, has, s.in, a, 0, (int)width), (int)width);
        return;
    }
    const bool looks_ahead = has & HAS_BY_QUERY && !f.variable;
    const int64_t lowest = looks_ahead ? penc_min(a.tile.starts[0], a.tile.starts[last]) : 0;
    uintptr_t next =
        (uintptr_t)a.by_query + (uintptr_t)(a.by_query_step + penc_bytes(f.in, lowest));
    int64_t i = 0;
    for (; i + 2 * LANES <= last; i += 2 * LANES, next += (uintptr_t)pace) {
        const vf lower = with_terms(f, has, s.in, a, i, LANES);
        const vf upper = with_terms(f, has, s.in, a, i + LANES, LANES);
        if (looks_ahead) {
            penc_prefetch(next);
            prefetch_bytes(s.in + penc_bytes(f.in, i), SCORES_AHEAD, 1);
        }
        if (has == HAS_BY_QUERY) {
            prefetch_bytes(s.out + penc_bytes(f.out, i), SCORES_AHEAD, 1);
        }
        store_two(f, s.out, lower, s.out + penc_bytes(f.out, LANES), upper, i, LANES);
    }
    /* The last vector may overlap the one before, so it is read before that one is stored. */
    const vf tail = with_terms(f, has, s.in, a, last, LANES);
    for (; i < last; i += LANES) {
        store(f.out, s.out, i, with_terms(f, has, s.in, a, i, LANES), LANES);
    }
    store(f.out, s.out, last, tail, LANES);
}

/* Each strip's arguments are read afresh, which is faster than spilling a pointer for each. */
PENC_INLINE void terms_strips(formats f, int has, const penc_strips *strips,
                              const penc_terms_arguments *all) {
    const int64_t pace =
        penc_bytes(f.in, 2 * LANES) * penc_min(all->tile.held, strips->width) / strips->width;
    for (int64_t n = 0; n < strips->count; n++) {
        const strip s = strip_at(strips, n);
        penc_terms_arguments a = *all;
        a.tile = penc_rows_from(a.tile, s.token * a.tile.advance);
        a.table = has & HAS_TABLE ? a.table + s.token * a.tile.advance : NULL;
        a.by_key = has & HAS_BY_KEY ? a.by_key + s.token * a.by_key_pitch : NULL;
        if (has & HAS_BY_QUERY) {
            a.by_query +=
                s.token * a.by_query_step + (a.shifts ? a.shifts[s.token] : 0) *
                                                penc_bytes(f.variable ? a.by_query_dtype : f.in, 1);
        }
        a.scale = a.gates ? a.scale * a.gates[s.token] : a.scale;
        terms_strip(f, has, s, strips->width, a, pace);
    }
}

PENC_INLINE void usual_terms(formats f, int has, const penc_strips *strips,
                             const penc_terms_arguments *a) {
    if (has == HAS_TABLE) {
        terms_strips(f, HAS_TABLE, strips, a);
    } else if (has == HAS_BY_QUERY) {
        terms_strips(f, HAS_BY_QUERY, strips, a);
    } else if (has == (HAS_BY_KEY | HAS_BY_QUERY)) {
        terms_strips(f, HAS_BY_KEY | HAS_BY_QUERY, strips, a);
    } else {
        terms_strips(f, has, strips, a);
    }
}

static void terms_kernel(const penc_strips *strips, const void *arguments) {
    const penc_terms_arguments *a = arguments;
    const int has = (a->table ? HAS_TABLE : 0) | (a->by_key ? HAS_BY_KEY : 0) |
                    (a->by_query ? HAS_BY_QUERY : 0) | (a->has_gaps ? HAS_GAPS : 0) |
                    (a->by_query && !a->tile.fits ? HAS_FAR_ROWS : 0);
    if (strips->width >= LANES && strips->in_dtype == strips->out_dtype &&
        (!a->by_query || a->by_query_dtype == strips->in_dtype)) {
        SPECIALISE_SAME(strips->in_dtype, usual_terms, has, strips, a);
    } else {
        terms_strips(formats_of(strips), has, strips, a);
    }
}

/* `scale` times a vector of a term's values, from element `i` downward. */
PENC_INLINE vf load_downward(int dtype, const char *term, int64_t i, float scale) {
    return vf_permute(load(dtype, term, i - (LANES - 1), LANES), LANES - 1 - vs_lane_numbers()) *
           scale;
}

/* The results of the vectors at `i` and `j`. Separate axes are added as if by a call for each, so a
   narrow output is rounded between them. */
PENC_INLINE twin with_sides(formats f, penc_sides_arguments a, const char *in, vf y, int64_t i,
                            int64_t j) {
    float between[2][LANES];
    vf_store_two(f.out, between[0], load(f.in, in, i, LANES) + y, between[1],
                 load(f.in, in, j, LANES) + y);
    return (twin){vf_load(f.out, between[0]) + load_downward(a.dtype, a.xs, -i, a.scale),
                  vf_load(f.out, between[1]) + load_downward(a.dtype, a.xs, -j, a.scale)};
}

PENC_INLINE void sides_strips(formats f, penc_strips strips, penc_sides_arguments a) {
    a.dtype = f.variable ? a.dtype : f.in;
    /* The last two vectors may overlap others, so they are read first and stored last. */
    const int64_t last = strips.width - LANES;
    const int64_t before = penc_max(last - LANES, 0);
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        const vf y = vf_permute(load(a.dtype, a.ys, -n, LANES), vs_set(0)) * a.scale;
        const twin ending = with_sides(f, a, s.in, y, before, last);
        for (int64_t i = 0; i < before; i += 2 * LANES) {
            const twin sums = with_sides(f, a, s.in, y, i, i + LANES);
            store_two(f, s.out, sums.first, s.out + penc_bytes(f.out, LANES), sums.second, i,
                      LANES);
        }
        vf_store_two(f.out, s.out + penc_bytes(f.out, before), ending.first,
                     s.out + penc_bytes(f.out, last), ending.second);
    }
}

static void sides_kernel(const penc_strips *strips, const void *arguments) {
    const penc_sides_arguments *a = arguments;
    if (a->dtype == strips->in_dtype && a->dtype == strips->out_dtype) {
        SPECIALISE_SAME(a->dtype, sides_strips, copy_of(strips), *a);
    } else {
        sides_strips(formats_of(strips), copy_of(strips), *a);
    }
}

#endif
