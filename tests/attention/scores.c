#include "scores.h"

enum { MAX_KEYS = 4500 };

struct shape random_score_shape(struct random *random) {
    struct shape shape = {0};
    int64_t long_axis = random_int(random, 0, 15);
    shape.batch = random_int(random, 1, 2);
    shape.seq = long_axis == 0 ? random_int(random, 60, 140) : random_int(random, 1, 4);
    shape.heads = long_axis == 1 ? random_int(random, 60, 72) : random_int(random, 1, 4);
    shape.dim = long_axis == 2 ? random_int(random, 2000, MAX_KEYS) : random_int(random, 1, 100);
    return shape;
}

struct position_range random_score_range(struct random *random, bool fractional) {
    static const int64_t reaches[] = {MAX_KEYS, MAX_KEYS, 1 << 24, MAX_POSITION};
    int64_t reach = reaches[random_int(random, 0, 3)];
    return (struct position_range){one_in(random, 2) ? 0 : -reach, reach, 1, fractional};
}

posenc_call random_score_call(struct random *random, struct shape scores,
                              struct position_range range) {
    if (!one_in(random, 4) && range.high - range.low > scores.seq + scores.dim) {
        range.low = random_int(random, range.low, range.high - (scores.seq + scores.dim));
        range.high = range.low + scores.seq + scores.dim;
    }
    posenc_call call = random_call(random, scores, range);
    posenc_call keys = random_call(random, SHAPE(scores.batch, scores.dim, 1, 1), range);
    call.key_offset = keys.offset;
    call.key_ids = keys.ids;
    return call;
}

/* Ids that count up in stretches of any length, as those of padded or packed sequences do. */
static const posenc_tensor *broken_line_ids(struct random *random, int64_t count) {
    posenc_tensor ids = new_tensor(POSENC_I32, SHAPE(1, count, 1, 1));
    for (int64_t n = 0, left = 0, position = 0; n < count; n++, left--, position++) {
        if (left == 0) {
            left = random_int(random, 1, one_in(random, 2) ? 70 : count);
            position = random_int(random, -count, count);
        }
        set_element(&ids, 0, n, 0, 0, (double)position);
    }
    return guarded_copy(&ids, sizeof ids);
}

struct addition addition_with_broken_lines(struct random *random) {
    const bool long_keys = one_in(random, 2);
    struct shape shape = SHAPE(1, random_int(random, 1, long_keys ? 3 : 100), 2,
                               random_int(random, 60, long_keys ? 4500 : 400));
    const posenc_tensor *ids = broken_line_ids(random, shape.seq);
    return addition_over(random, shape,
                         *CALL(.ids = ids, .key_ids = broken_line_ids(random, shape.dim)));
}

void assert_biased(const struct addition *addition, bias_function *bias, const void *options) {
    static double values[MAX_KEYS];
    static double tolerances[MAX_KEYS];
    const posenc_call *call = &addition->call;
    for (int64_t i = 0; i < row_count(&addition->out); i++) {
        struct row row = row_at(&addition->out, i);
        double query = reference_position(call, row.batch, row.seq, 0);
        read_row(&addition->before, row, values);
        for (int64_t k = 0; k < addition->out.dim; k++) {
            double key = reference_key_position(call, row.batch, k);
            double term =
                call->operation == POSENC_OP_FORWARD ? bias(options, row.head, query, key) : 0;
            values[k] += term;
            /* Float32 rounds a slope, a distance, their product and the sum. */
            tolerances[k] = 0x1p-24 * (3 * fabs(term) + fabs(values[k]));
            if (isinf(round_to_dtype(addition->out.dtype, values[k]))) {
                values[k] = copysign(ENDLESS, values[k]);
                tolerances[k] = 0;
            }
        }
        assert_row(&addition->out, row, values, tolerances);
    }
    assert_gaps_untouched(&addition->out);
}
