#include "workload.h"

/* The tokens start inside the adapters' caches of 16 positions, and run past them. */
enum { OFFSET = 10 };

struct workload new_workload(const struct encoder *encoder, int32_t isa, struct shape shape) {
    describe_case("%s", encoder->name);
    struct random random = random_stream(0);
    struct encoder_setup setup = {
        .isa = isa, .heads = shape.heads, .dim = shape.dim, .positions = OFFSET + shape.seq};
    struct workload workload = {encoder, new_handle(encoder, setup),
                                random_tensor(&random, POSENC_F32, shape),
                                new_tensor(POSENC_F32, shape)};
    assert_ok(encoder->apply_ex(workload.handle, &workload.in, &workload.expected,
                                CALL(.threads = 1, .offset = OFFSET), &last_error));
    return workload;
}

posenc_tensor new_output(const struct workload *workload) {
    return new_tensor(POSENC_F32, shape_of(&workload->in));
}

bool repeats_exactly(const struct workload *workload, const posenc_tensor *out, int32_t threads) {
    size_t size = (size_t)(row_count(out) * out->dim) * sizeof(float);
    memset(out->data, UNTOUCHED_BYTE, size);
    return workload->encoder->apply_ex(workload->handle, &workload->in, out,
                                       CALL(.threads = threads, .offset = OFFSET),
                                       NULL) == POSENC_OK &&
           memcmp(out->data, workload->expected.data, size) == 0;
}
