#include "placement.h"

#include "guarded.h"

#include <math.h>

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

/* Some of the sequences come out empty. */
static const int32_t *random_starts(struct random *random, int32_t count, int64_t seq) {
    int32_t *starts = guarded_memory(sizeof *starts * (size_t)(count + 1), GUARD_AFTER);
    starts[0] = 0;
    for (int32_t i = 1; i < count; i++) {
        starts[i] = (int32_t)random_int(random, starts[i - 1], (starts[i - 1] + seq + 1) / 2);
    }
    starts[count] = (int32_t)seq;
    return starts;
}

static const posenc_tensor *random_ids(struct random *random, struct shape shape,
                                       struct position_range range) {
    static const struct {
        int32_t dtype;
        int64_t largest;
    } types[] = {{POSENC_I32, INT32_MAX},
                 {POSENC_I64, 2 * MAX_POSITION},
                 {POSENC_F32, 1 << 24},
                 {POSENC_F64, 2 * MAX_POSITION}};
    int64_t type = random_int(random, 0, 3);
    int64_t low = -smaller(-range.low, types[type].largest);
    int64_t high = smaller(range.high, types[type].largest);
    /* Fractions of 1/1024 keep the sum with any offset exact. */
    double steps = range.fractional && one_in(random, 2) ? 1024 : 1;
    shape.batch = one_in(random, 3) ? 1 : shape.batch;
    shape.heads = one_in(random, 4) ? 1 : range.axes;
    shape.dim = 1;
    posenc_tensor ids = new_strided_tensor(random, types[type].dtype, shape);
    for (int64_t i = 0; i < row_count(&ids); i++) {
        double id = rint(random_real(random, (double)low, (double)high) * steps) / steps;
        write_row(&ids, row_at(&ids, i), &id);
    }
    return guarded_copy(&ids, sizeof ids);
}

posenc_call random_call(struct random *random, struct shape shape, struct position_range range) {
    posenc_call call = {.size = sizeof call};
    int64_t sequences = shape.batch;
    if (shape.batch == 1 && one_in(random, 2)) {
        sequences = call.sequence_count = (int32_t)random_int(random, 1, 5);
        call.cu_seqlens = random_starts(random, call.sequence_count, shape.seq);
    } else if (one_in(random, 4)) {
        call.sequence_count = (int32_t)shape.batch;
    }
    int64_t last_start = range.high - (shape.seq - 1);
    call.offset = random_int(random, range.low, last_start);
    int64_t spread = 0;
    if (one_in(random, 2)) {
        spread = random_int(random, 0, last_start - call.offset);
        int64_t *offsets = guarded_memory(sizeof *offsets * (size_t)sequences, GUARD_AFTER);
        for (int64_t i = 0; i < sequences; i++) {
            offsets[i] = random_int(random, 0, spread);
        }
        call.offsets = offsets;
    }
    if (range.axes > 1 ? !one_in(random, 4) : one_in(random, 2)) {
        range.low -= call.offset;
        range.high -= call.offset + spread;
        call.ids = random_ids(random, shape, range);
    }
    return call;
}

const posenc_tensor *new_ids(int32_t dtype, int64_t seq, int64_t axes, const double *values) {
    posenc_tensor ids = tensor_of(dtype, SHAPE(1, seq, axes, 1), values);
    return guarded_copy(&ids, sizeof ids);
}
