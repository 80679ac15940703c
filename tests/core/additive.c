#include "additive.h"

struct addition random_addition(struct random *random, int64_t dim, struct position_range range) {
    struct shape shape = {.dim = dim};
    shape.batch = random_int(random, 1, 2);
    shape.seq = random_int(random, 1, 4);
    shape.heads = random_int(random, 1, 2);
    return addition_over(random, shape, random_call(random, shape, range));
}

struct addition addition_over(struct random *random, struct shape shape, posenc_call call) {
    struct addition addition = {.call = call};
    addition.call.operation = one_in(random, 5) ? POSENC_OP_BACKWARD : POSENC_OP_FORWARD;
    addition.out = new_strided_tensor(random, random_dtype(random), shape);
    if (addition.call.operation == POSENC_OP_FORWARD && one_in(random, 3)) {
        addition.before = new_tensor(POSENC_F32, shape);
        fill_random(random, &addition.before, 0, 0);
        return addition;
    }
    posenc_tensor in =
        one_in(random, 3) ? addition.out : new_strided_tensor(random, random_dtype(random), shape);
    fill_random(random, &in, -2, 2);
    addition.in = guarded_copy(&in, sizeof in);
    addition.before = clone_tensor(&in);
    return addition;
}

void assert_token_added(const struct addition *addition, int64_t b, int64_t s, double scale,
                        const double *encoding, double encoding_error) {
    static double values[MAX_EMBEDDING];
    static double tolerances[MAX_EMBEDDING];
    bool forward = addition->call.operation == POSENC_OP_FORWARD;
    for (struct row row = {b, s, 0}; row.head < addition->out.heads; row.head++) {
        read_row(&addition->before, row, values);
        for (int64_t d = 0; d < addition->out.dim; d++) {
            double scaled = values[d] * value_or(scale, 1);
            values[d] = scaled + (forward ? encoding[d] : 0);
            /* Float32 rounds the scale, the product and the sum. */
            tolerances[d] =
                0x1p-24 * (2 * fabs(scaled) + fabs(values[d])) + (forward ? encoding_error : 0);
        }
        assert_row(&addition->out, row, values, tolerances);
    }
}
