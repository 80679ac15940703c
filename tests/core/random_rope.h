/* Random valid rotations, over every layout, scaling and arrangement of axes. */
#ifndef TESTS_CORE_RANDOM_ROPE_H
#define TESTS_CORE_RANDOM_ROPE_H

#include "fixtures.h"

/* Frequencies stay within ±1, as the promised bound assumes. Arrays are guarded memory. */
posenc_rope_options random_rope_options(struct random *random, int32_t layout);

/* Positions that the handle accepts, near zero or far from it, with room for 64 tokens. */
struct position_range random_range(struct random *random, const posenc_rope_options *options);

int32_t random_dtype(struct random *random);
int32_t random_isa(struct random *random);

#endif
