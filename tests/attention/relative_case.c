#include "relative_case.h"

/* Stretches that stay, rise, fall, jump about or have no term. */
static posenc_relative_axis random_axis(struct random *random) {
    posenc_relative_axis axis = {.count = random_int(random, 1, one_in(random, 3) ? 9 : 150)};
    axis.lowest = random_int(random, -axis.count - 5, 5);
    int32_t *rows = guarded_memory(sizeof *rows * (size_t)axis.count, GUARD_AFTER);
    const bool has_gaps = one_in(random, 3);
    for (int64_t n = 0, row = 0, slope = 0, left = 0; n < axis.count; n++, left--, row += slope) {
        if (left == 0 || row < 0) {
            left = random_int(random, 1, one_in(random, 2) ? 3 : 60);
            row = row < 0 || one_in(random, 2) ? random_int(random, 0, 40) : row;
            slope = random_int(random, -1, 3);
        }
        rows[n] = has_gaps && slope == 3 ? -1 : (int32_t)row;
    }
    axis.rows = rows;
    return axis;
}

static posenc_relative_options random_map(struct random *random, struct shape shape) {
    posenc_relative_options o = *RELATIVE(.map = (int32_t)random_int(random, 0, 4));
    if (o.map == POSENC_RELATIVE_EXPLICIT) {
        posenc_relative_axis axes[8];
        o.axis_count = one_in(random, 2) ? 1 : random_int(random, 2, one_in(random, 8) ? 8 : 3);
        for (int a = 0; a < o.axis_count; a++) {
            axes[a] = random_axis(random);
        }
        o.axes = guarded_copy(axes, sizeof *axes * (size_t)o.axis_count);
        o.separate_axes = one_in(random, 3);
    } else if (o.map == POSENC_RELATIVE_CLIPPED) {
        o.lowest = random_int(random, one_in(random, 8) ? -1500 : -70, 2);
        o.highest = o.lowest + random_int(random, 0, 2 * llabs(o.lowest) + 9);
        o.reversed = one_in(random, 2);
        o.beyond = one_in(random, 3);
    } else if (o.map == POSENC_RELATIVE_WINDOW) {
        o.width = random_int(random, 1, 20);
        o.height = (shape.seq + shape.dim) / o.width + random_int(random, 1, 3);
        o.separate_axes = one_in(random, 2);
    } else {
        o.buckets = 2 * random_int(random, 2, 32);
        o.max_distance = o.buckets / 2 + random_int(random, 2, 150);
        o.bidirectional = o.map == POSENC_RELATIVE_T5 && one_in(random, 2);
        o.spatial_buckets = o.map == POSENC_RELATIVE_T5 && one_in(random, 3) ? 12 : 0;
        o.spatial_max_distance = 5 * o.spatial_buckets;
    }
    o.class_tokens =
        !o.separate_axes && !o.spatial_buckets && one_in(random, 4) ? random_int(random, 1, 3) : 0;
    return o;
}

const posenc_tensor *counting_ids(int64_t count) {
    posenc_tensor ids = new_tensor(POSENC_I64, SHAPE(1, count, 1, 1));
    for (int64_t n = 0; n < count; n++) {
        set_element(&ids, 0, n, 0, 0, (double)n);
    }
    return guarded_copy(&ids, sizeof ids);
}

static posenc_call random_placing(struct random *random, const struct relative_case *c) {
    const int64_t tokens = c->shape.seq + c->shape.dim;
    struct position_range range = {0, tokens, (int)reference_axis_count(&c->options), false};
    if (range.axes == 1 && one_in(random, 4)) {
        return random_score_call(random, c->shape, random_score_range(random, false));
    }
    if (one_in(random, 2)) {
        return *CALL(.offset = random_int(random, 0, c->shape.dim),
                     .key_offset = one_in(random, 2) ? random_int(random, 0, c->shape.seq) : 0,
                     .ids = one_in(random, 4) ? counting_ids(c->shape.seq) : NULL,
                     .key_ids = one_in(random, 4) ? counting_ids(c->shape.dim) : NULL);
    }
    const bool is_window = c->options.map == POSENC_RELATIVE_WINDOW;
    for (;;) {
        range.low = one_in(random, 2) ? -3 : 0;
        const posenc_call call = random_score_call(random, c->shape, range);
        const bool several[] = {call.ids && call.ids->heads > 1,
                                call.key_ids && call.key_ids->heads > 1};
        if (is_window ? range.low == 0 || (several[0] && several[1])
                      : (!several[0] || call.key_ids) && (!several[1] || call.ids)) {
            return call;
        }
    }
}

static void find_reach(struct relative_case *c) {
    int64_t first = INT64_MAX;
    int64_t last = -1;
    const int64_t each = reference_rows_per_score(&c->options);
    for (int64_t token = 0; token < c->shape.batch * c->shape.seq; token++) {
        for (int64_t n = 0; n < c->shape.dim * each; n++) {
            const int64_t row = reference_row(&c->options, &c->call, token / c->shape.seq,
                                              token % c->shape.seq, n / each, n % each);
            first = row >= 0 && row < first ? row : first;
            last = row > last ? row : last;
        }
    }
    c->first_row = last < 0 ? 0 : first;
    c->rows = last + 1 - c->first_row;
}

struct shape term_shape(const struct relative_case *c, int term) {
    const struct shape s = c->shape;
    return term == 0 ? SHAPE(1, c->held, 1, s.heads)
                     : SHAPE(s.batch, term == 2 ? s.dim : s.seq, s.heads, term == 3 ? 1 : c->held);
}

static struct shape random_tile_shape(struct random *random) {
    switch (random_int(random, 0, 11)) {
    case 0:
        return random_score_shape(random);
    case 1:
        return SHAPE(1, random_int(random, 8, 36), 1, random_int(random, 250, 600));
    default:
        return SHAPE(random_int(random, 1, 2), random_int(random, 1, one_in(random, 6) ? 80 : 24),
                     random_int(random, 1, 2), random_int(random, 1, 70));
    }
}

struct relative_case random_relative_case(struct random *random, int32_t isa) {
    struct relative_case c = {.shape = random_tile_shape(random), .terms = *TERMS(.scale = 0)};
    c.options = random_map(random, c.shape);
    c.options.isa = isa;
    c.call = random_placing(random, &c);
    find_reach(&c);
    const bool sliver = !one_in(random, 3) && c.rows > 0;
    c.terms.first_row = sliver ? c.first_row : 0;
    c.held = sliver ? c.rows : reference_row_count(&c.options) + 1;
    c.terms.scale = one_in(random, 2) ? 0 : (float)random_real(random, -2, 2);
    const posenc_tensor **views[] = {&c.terms.table, &c.terms.by_query, &c.terms.by_key,
                                     &c.terms.gate};
    const int32_t dtype = one_in(random, 3) ? 0 : random_dtype(random);
    for (int term = 0; term < 4; term++) {
        const struct shape s = term_shape(&c, term);
        if (one_in(random, term == 3 ? 4 : 2) && s.batch * s.seq * s.heads * s.dim < 200000) {
            posenc_tensor view =
                new_strided_tensor(random, dtype ? dtype : random_dtype(random), s);
            fill_random(random, &view, -2, 2);
            *views[term] = guarded_copy(&view, sizeof view);
        }
    }
    return c;
}

int64_t held_row(const struct relative_case *c, struct row score, int64_t key, int64_t which) {
    const int64_t row = reference_row(&c->options, &c->call, score.batch, score.seq, key, which);
    return row < 0 ? -1 : row - c->terms.first_row;
}

double sum_of_terms(const struct relative_case *c, struct row score, int64_t key, int64_t row,
                    double *size) {
    const posenc_relative_terms *t = &c->terms;
    const double terms[] = {
        t->table ? get_element(t->table, 0, row, 0, score.head) : 0,
        t->by_query ? get_element(t->by_query, score.batch, score.seq, score.head, row) : 0,
        t->by_key ? get_element(t->by_key, score.batch, key, score.head, row) : 0};
    *size += fabs(terms[0]) + fabs(terms[1]) + fabs(terms[2]);
    return terms[0] + terms[1] + terms[2];
}

double factor_of(const struct relative_case *c, struct row score) {
    return value_or(c->terms.scale, 1) *
           (c->terms.gate ? get_element(c->terms.gate, score.batch, score.seq, score.head, 0) : 1);
}
