#include "cpu/resample.h"

#include "base/stack.h"
#include "cpu/threads.h"
#include "describe/call.h"
#include "describe/view.h"

/* A wider row goes in pieces, whose two sums stay in L1. */
enum { RESAMPLED_AT_ONCE = 2048 };

typedef struct {
    const penc_kernels *kernels;
    float *values;
    int64_t width;
    bool started;
} weighted_sum;

/* Skipping weights of zero, and starting from a product, leave a copied value its very bits. */
static void add_weighted(weighted_sum *sum, const void *in, int32_t dtype, float weight) {
    if (weight == 0) {
        return;
    }
    const penc_strips one = {.in = in,
                             .out = (char *)sum->values,
                             .count = 1,
                             .width = sum->width,
                             .in_dtype = dtype,
                             .out_dtype = POSENC_F32};
    const void *const terms[] = {sum->values};
    if (sum->started) {
        sum->kernels->add(&one, &(penc_add_arguments){terms, POSENC_F32, weight});
    } else {
        sum->kernels->scale(&one, &(penc_scale_arguments){&weight});
    }
    sum->started = true;
}

static int64_t within_side(int64_t tap, int64_t side) {
    return penc_min(penc_max(tap, 0), side - 1);
}

/* Sums across each line of the source, and then down the lines. */
static void resample_patch(const penc_resampling *job, int64_t patch, float *scratch) {
    const penc_kernels *kernels = job->machine->kernels;
    const posenc_tensor *in = job->in;
    const penc_sides from = job->from;
    const penc_sides to = job->to;
    const penc_taps down = penc_find_taps(job->filter, from.height, to.height, patch / to.width);
    const penc_taps across = penc_find_taps(job->filter, from.width, to.width, patch % to.width);
    for (int64_t first = 0; first < in->dim; first += RESAMPLED_AT_ONCE) {
        const int64_t width = penc_min(in->dim - first, RESAMPLED_AT_ONCE);
        weighted_sum sum = {kernels, scratch, width, false};
        for (int64_t y = down.first; y <= down.last; y++) {
            const int64_t start = job->kept + within_side(y, from.height) * from.width;
            weighted_sum line = {kernels, scratch + penc_whole_lines(width), width, false};
            for (int64_t x = across.first; x <= across.last; x++) {
                add_weighted(&line,
                             penc_element(in, 0, start + within_side(x, from.width), 0, first),
                             in->dtype, (float)penc_tap_weight(&across, x));
            }
            add_weighted(&sum, line.values, POSENC_F32, (float)penc_tap_weight(&down, y));
        }
        penc_convert(kernels, sum.values, POSENC_F32,
                     penc_element(job->out, 0, job->kept + patch, 0, first), job->out->dtype,
                     width);
    }
}

static void resample_share(const void *context, penc_share share) {
    const penc_resampling *job = context;
    const posenc_tensor *in = job->in;
    const posenc_tensor *out = job->out;
    const int64_t floats = 2 * penc_whole_lines(penc_min(in->dim, RESAMPLED_AT_ONCE));
    float *scratch = PENC_SCRATCH(float, floats);
    const int64_t end = penc_share_end(out->seq, share);
    for (int64_t row = penc_share_start(out->seq, share); row < end; row++) {
        if (row < job->kept) {
            penc_convert(job->machine->kernels, penc_element(in, 0, row, 0, 0), in->dtype,
                         penc_element(out, 0, row, 0, 0), out->dtype, in->dim);
        } else {
            resample_patch(job, row - job->kept, scratch);
        }
    }
}

void penc_resample(const penc_resampling *job) {
    const posenc_call call = penc_call_at(0);
    /* Each row of the result reads several of the table's. */
    const int64_t taps = job->filter.cubic ? 16 : 4;
    penc_run(job->machine, &call, taps * penc_view_bytes(job->out), resample_share, job);
}
