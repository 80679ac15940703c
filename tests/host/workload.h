/* One call of an encoder with a known result, for repeating under a host's conditions. */
#ifndef TESTS_HOST_WORKLOAD_H
#define TESTS_HOST_WORKLOAD_H

#include "support/support.h"

/* In float32, the first is too small for a second thread, and the other is enough for four. */
#define SMALL_SHAPE SHAPE(2, 12, 3, 70)
#define THREADED_SHAPE SHAPE(2, 48, 32, 64)

struct workload {
    const struct encoder *encoder;
    const void *handle;
    posenc_tensor in, expected;
};

/* `expected` is computed here, on the calling thread. All of it lives until end_case(). */
struct workload new_workload(const struct encoder *encoder, int32_t isa, struct shape shape);

posenc_tensor new_output(const struct workload *workload);

/* Repeats the call into `out`, and tells whether it gave the same bytes. Any thread or process may
 * call this, as it asserts nothing. */
bool repeats_exactly(const struct workload *workload, const posenc_tensor *out, int32_t threads);

#endif
