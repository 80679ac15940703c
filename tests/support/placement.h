/* Calls that place their tokens in every way that the ABI offers. */
#ifndef TESTS_SUPPORT_PLACEMENT_H
#define TESTS_SUPPORT_PLACEMENT_H

#include "tensor.h"

#define MAX_POSITION ((int64_t)1 << 32)

/* A pointer to a posenc_call with these fields, which lives as long as the enclosing block. */
#define CALL(...) (&(posenc_call){.size = sizeof(posenc_call), __VA_ARGS__})

/* The positions that a handle accepts: from `low` to `high`, both included. */
struct position_range {
    int64_t low, high;
    int axes;
    bool fractional;
};

/* A forward call for `shape`, with a random mix of an offset, offsets, packing and ids. The range
 * must hold `shape.seq` positions. What the call points to is guarded memory. */
posenc_call random_call(struct random *random, struct shape shape, struct position_range range);

/* Ids for one sequence: `seq` tokens of `axes` values each, in guarded memory. */
const posenc_tensor *new_ids(int32_t dtype, int64_t seq, int64_t axes, const double *values);

#endif
