/* A handle is one allocation: its struct, then its arrays. free() releases it. */
#ifndef PENC_BASE_MEMORY_H
#define PENC_BASE_MEMORY_H

#include <posenc/common.h>

/* Allocates `count` blocks of the given sizes. The first starts the allocation; the others start on
   cache lines. Nothing is zeroed. */
posenc_status penc_allocate(const int64_t *bytes, void **blocks, int count, posenc_error *error);

#endif
