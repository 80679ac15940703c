/* Scratch memory on the stack. Every frame is smaller than a page, which the build checks, and all
   that is larger comes from here. So no call can jump the guard page of a small stack. */
#ifndef PENC_BASE_STACK_H
#define PENC_BASE_STACK_H

#include "base/compiler.h"
#include "base/sizes.h"

/* Writes to each page of the next `bytes` of stack, in order. */
void penc_touch_stack(int64_t bytes);

/* Two scratches this small and their function's frame are still less than a page. */
enum { PENC_UNTOUCHED_BYTES = 128 };

/* `count` entries that start on a cache line, and last until the end of the block. */
#define PENC_SCRATCH(type, count)                                                                  \
    ((int64_t)sizeof(type) * (count) > PENC_UNTOUCHED_BYTES                                        \
         ? penc_touch_stack((int64_t)sizeof(type) * (count))                                       \
         : (void)0,                                                                                \
     (type *)PENC_ALLOCA(sizeof(type) * (size_t)(count), PENC_LINE_BYTES))

#endif
