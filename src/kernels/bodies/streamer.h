/* x86's stores that bypass the caches. */
#ifndef PENC_KERNELS_BODIES_STREAMER_H
#define PENC_KERNELS_BODIES_STREAMER_H

#include "kernels/bodies/strips.h"

static void stream_lines(char *to, const char *from, int64_t bytes) {
    for (int64_t at = 0; at < bytes; at += penc_bytes(POSENC_F32, LANES)) {
        vf_stream(to + at, vf_load(POSENC_F32, from + at));
    }
}

static void finish_streaming(void) {
    _mm_sfence();
}

/* Float32 waits for memory alone, and under AVX2 its loads overlap only with short bursts of
 * stores. */
static const penc_streamer line_streamer = {stream_lines, finish_streaming,
                                            LANES == 8 ? 1024 : 4096};

#endif
