/* The config library cannot see the core's limits, and must have the same. */
#include "../../src/base/sizes.h"
#include "../../src/config/model/model.h"

#include <assert.h>

#define SAME(ours, cores) static_assert((int64_t)(ours) == (int64_t)(cores), #ours " is " #cores)

SAME(MAX_POSITIONS, PENC_MAX_POSITION);
SAME(MAX_ROTARY_DIM, PENC_MAX_ROTARY_DIM);
SAME(MAX_HEAD_DIM, PENC_MAX_DIM);
SAME(MAX_EMBEDDING_DIM, PENC_MAX_DIM);
SAME(MAX_AXES, PENC_MAX_AXES);
