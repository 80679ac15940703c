/* Where a valid call puts its tokens, and the exact angles there. */
#ifndef TESTS_REFERENCE_POSITIONS_H
#define TESTS_REFERENCE_POSITIONS_H

#include <posenc/common.h>

#define REFERENCE_TURN 6.283185307179586476925286766559005768L

/* The position on one axis of token `s` of batch entry `b`; under a shift, its distance. */
double reference_position(const posenc_call *call, int64_t b, int64_t s, int64_t axis);

double reference_key_position(const posenc_call *call, int64_t b, int64_t key);

/* The angle, brought within half a turn of zero in long double. */
double reference_reduce(long double angle);

/* The promised error of a float32 result of length 1 at this position. */
double reference_bound(double position);

static inline double value_or(double value, double fallback) {
    return value != 0 ? value : fallback;
}

#endif
