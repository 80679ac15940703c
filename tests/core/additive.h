/* What the tests of added encodings share: random views, and the sum that they must hold. */
#ifndef TESTS_CORE_ADDITIVE_H
#define TESTS_CORE_ADDITIVE_H

#include "random_rope.h"

enum { MAX_EMBEDDING = 65536 };

struct addition {
    const posenc_tensor *in; /* NULL, `out` itself, or another view. */
    posenc_tensor out;
    posenc_tensor before; /* The input's values, or zeros. */
    posenc_call call;
};

/* Random types, strides and positions. The operation is mostly forward, else backward. */
struct addition random_addition(struct random *random, int64_t dim, struct position_range range);

/* The same, for a given shape and positions. */
struct addition addition_over(struct random *random, struct shape shape, posenc_call call);

/* Each head of the token is its input × `scale` (0: 1), plus `encoding` if going forward. The
 * encoding itself may be off by `encoding_error`. */
void assert_token_added(const struct addition *addition, int64_t b, int64_t s, double scale,
                        const double *encoding, double encoding_error);

#endif
