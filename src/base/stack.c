#include "base/stack.h"

PENC_NOINLINE void penc_touch_stack(int64_t bytes) {
    volatile char frame[1024];
    frame[0] = 0;
    if (bytes > (int64_t)sizeof frame) {
        penc_touch_stack(bytes - (int64_t)sizeof frame);
    }
    (void)frame[0]; /* or the call would become a jump, and reuse this frame */
}
