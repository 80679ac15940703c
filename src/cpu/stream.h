/* Writing a large output past the caches. A kernel fills a buffer in L1, and that is copied out in
   whole cache lines: some CPUs stream parts of lines several times more slowly. */
#ifndef PENC_CPU_STREAM_H
#define PENC_CPU_STREAM_H

#include "base/compiler.h"
#include "kernels/kernels.h"

/* NULL, unless the output is best written past the caches. `in` may be NULL. */
const penc_streamer *penc_choose_streamer(const penc_kernels *kernels, const posenc_tensor *in,
                                          const posenc_tensor *out);

/* Whether the strips fit the buffer, and their stretches of memory are long enough to gain. */
bool penc_can_stream(const penc_strips *strips);

/* Runs a kernel that does not read its output, over strips that can be streamed. */
void penc_stream_strips(const penc_streamer *streamer, const penc_strips *strips,
                        penc_kernel *kernel, const void *arguments);

/* Runs a kernel through `streamer`, or straight into its output if that is NULL. */
PENC_INLINE void penc_run_strips(const penc_streamer *streamer, const penc_strips *strips,
                                 penc_kernel *kernel, const void *arguments) {
    if (streamer) {
        penc_stream_strips(streamer, strips, kernel, arguments);
    } else {
        kernel(strips, arguments);
    }
}

/* A worker that may have streamed ends with this. `streamer` may be NULL. */
static inline void penc_finish_streaming(const penc_streamer *streamer) {
    if (streamer) {
        streamer->finish();
    }
}

#endif
