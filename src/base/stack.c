#include "base/stack.h"

PENC_NOINLINE void penc_touch_stack(int64_t bytes) {
    char frame[1024];
    /* Unless its address escapes, Clang keeps only the byte that is used. */
    volatile char *volatile start = frame;
    start[0] = 0;
    if (bytes > (int64_t)sizeof frame) {
        penc_touch_stack(bytes - (int64_t)sizeof frame);
    }
    (void)start[0]; /* or the call would become a jump, and reuse this frame */
}
