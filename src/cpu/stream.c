#include "cpu/stream.h"

#include <string.h>

#include "base/stack.h"
#include "describe/view.h"

enum {
    /* After reading this much, a call has pushed its first outputs out of the caches anyway. */
    STREAM_FROM_BYTES = 24 << 20,
    /* The partial lines at a stretch's ends take plain stores, which a short one does not repay. */
    SHORTEST_STRETCH = 2048,
    /* Small enough that loads and streamed stores overlap. */
    BYTES_AT_ONCE = 4096,
    /* Narrower heads do best in bursts twice as long. */
    WIDE_HEAD = 128,
    WIDEST_STRIP_BYTES = 16 << 10
};

const penc_streamer *penc_choose_streamer(const penc_kernels *kernels, const posenc_tensor *in,
                                          const posenc_tensor *out) {
    const bool in_place = in && in->data == out->data;
    return !in_place && penc_view_bytes(in ? in : out) >= STREAM_FROM_BYTES ? kernels->streamer
                                                                            : NULL;
}

static int64_t strip_bytes(const penc_strips *strips) {
    return penc_bytes(strips->out_dtype, strips->width);
}

/* How many strips follow each other without a gap. */
static int64_t strips_in_stretch(const penc_strips *strips) {
    return strips->out_step == strip_bytes(strips) ? strips->count : 1;
}

bool penc_can_stream(const penc_strips *strips) {
    return strip_bytes(strips) <= WIDEST_STRIP_BYTES &&
           strips_in_stretch(strips) * strip_bytes(strips) >= SHORTEST_STRETCH;
}

/* Writes what completes a cache line, of the `bytes` at `from`, and returns how many that is. */
static int64_t write_out(const penc_streamer *streamer, char *to, const char *from, int64_t bytes) {
    const int64_t lead = penc_min((int64_t)(-(uintptr_t)to % PENC_LINE_BYTES), bytes);
    if (lead != 0) {
        memcpy(to, from, (size_t)lead);
    }
    const int64_t whole = (bytes - lead) & -PENC_LINE_BYTES;
    streamer->copy_lines(to + lead, from + lead, whole);
    return lead + whole;
}

static int64_t burst_bytes(const penc_streamer *streamer, const penc_strips *strips) {
    if (strips->token_step != 0 || strips->in_dtype != POSENC_F32 ||
        strips->out_dtype != POSENC_F32) {
        return BYTES_AT_ONCE;
    }
    return penc_min(streamer->float_heads_at_once * (strips->width < WIDE_HEAD ? 2 : 1),
                    BYTES_AT_ONCE);
}

void penc_stream_strips(const penc_streamer *streamer, const penc_strips *strips,
                        penc_kernel *kernel, const void *arguments) {
    /* The bytes of an unfinished line wait just before the fresh ones. */
    char *buffer =
        PENC_SCRATCH(char, PENC_LINE_BYTES + penc_max(strip_bytes(strips), BYTES_AT_ONCE));
    char *const fresh = buffer + PENC_LINE_BYTES;
    const int64_t stretch = strips_in_stretch(strips);
    penc_strips some = *strips;
    some.out = fresh;
    some.out_step = strip_bytes(strips);
    const int64_t at_once = penc_max(burst_bytes(streamer, strips) / some.out_step, 1);
    for (int64_t first = 0; first < strips->count; first += stretch) {
        char *to = strips->out + first * strips->out_step;
        const uintptr_t end = (uintptr_t)(to + stretch * some.out_step);
        if (end % PENC_LINE_BYTES != 0) {
            penc_prefetch(end);
        }
        int64_t waiting = 0;
        for (int64_t n = first; n < first + stretch; n += some.count) {
            some.in = strips->in ? strips->in + n * strips->in_step : NULL;
            some.token = strips->token + n * strips->token_step;
            some.count = penc_min(at_once, first + stretch - n);
            kernel(&some, arguments);
            const int64_t bytes = some.count * some.out_step;
            const int64_t written = write_out(streamer, to, fresh - waiting, waiting + bytes);
            to += written;
            waiting += bytes - written;
            if (waiting != 0) {
                memmove(buffer, buffer + bytes, PENC_LINE_BYTES);
            }
        }
        memcpy(to, fresh - waiting, (size_t)waiting);
    }
}
