#include "cpu/resample.h"

#include <string.h>

#include "base/stack.h"
#include "cpu/threads.h"
#include "describe/call.h"
#include "describe/view.h"

/* A wider row goes in pieces, whose sums stay in L1. */
enum { RESAMPLED_AT_ONCE = 1024 };
/* The most source lines that an entry takes along an axis that grows. */
enum { KEPT_LINES = 4 };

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
    return penc_clamp(tap, 0, side - 1);
}

/* One axis of the grid. Steps count rows of the table and of the result. */
typedef struct {
    int64_t from, to;
    int64_t in_step, out_step;
} grid_axis;

/* One thread's way through a piece of the channels. It sums along `inner` first, and moves along
   `outer`, so that neighbouring patches reuse those sums. */
typedef struct {
    const penc_resampling *job;
    grid_axis inner, outer;
    int64_t first_channel, width;
    penc_taps inner_taps;
    float *scratch;            /* KEPT_LINES sums of source lines, and then a patch's sum */
    int64_t lines[KEPT_LINES]; /* the source line that each sum is of, or -1 */
} resampler;

static weighted_sum sum_in_slot(const resampler *r, int64_t slot) {
    return (weighted_sum){r->job->machine->kernels, r->scratch + slot * penc_whole_lines(r->width),
                          r->width, false};
}

static const float *sum_of_line(resampler *r, int64_t line) {
    const posenc_tensor *in = r->job->in;
    weighted_sum sum = sum_in_slot(r, line % KEPT_LINES);
    if (r->lines[line % KEPT_LINES] == line) {
        return sum.values;
    }
    r->lines[line % KEPT_LINES] = line;
    for (int64_t tap = r->inner_taps.first; tap <= r->inner_taps.last; tap++) {
        const int64_t row = r->job->kept + line * r->outer.in_step +
                            within_side(tap, r->inner.from) * r->inner.in_step;
        add_weighted(&sum, penc_element(in, 0, row, 0, r->first_channel), in->dtype,
                     (float)penc_tap_weight(&r->inner_taps, tap));
    }
    return sum.values;
}

static void resample_patches(resampler *r, int64_t first, int64_t end) {
    const penc_resampling *job = r->job;
    for (int64_t patch = first; patch < end; patch++) {
        const int64_t inner = patch / r->outer.to;
        const int64_t outer = patch % r->outer.to;
        if (patch == first || outer == 0) {
            r->inner_taps = penc_find_taps(job->filter, r->inner.from, r->inner.to, inner);
            memset(r->lines, -1, sizeof r->lines);
        }
        const penc_taps taps = penc_find_taps(job->filter, r->outer.from, r->outer.to, outer);
        weighted_sum sum = sum_in_slot(r, KEPT_LINES);
        for (int64_t tap = taps.first; tap <= taps.last; tap++) {
            add_weighted(&sum, sum_of_line(r, within_side(tap, r->outer.from)), POSENC_F32,
                         (float)penc_tap_weight(&taps, tap));
        }
        const int64_t row = job->kept + inner * r->inner.out_step + outer * r->outer.out_step;
        penc_convert(sum.kernels, sum.values, POSENC_F32,
                     penc_element(job->out, 0, row, 0, r->first_channel), job->out->dtype,
                     r->width);
    }
}

static void resample_portion(const void *context, penc_portion portion) {
    const penc_resampling *job = context;
    const posenc_tensor *in = job->in;
    const posenc_tensor *out = job->out;
    const int64_t kept_end = penc_portion_end(job->kept, portion);
    for (int64_t row = penc_portion_start(job->kept, portion); row < kept_end; row++) {
        penc_convert(job->machine->kernels, penc_element(in, 0, row, 0, 0), in->dtype,
                     penc_element(out, 0, row, 0, 0), out->dtype, in->dim);
    }
    const grid_axis down = {job->from.height, job->to.height, job->from.width, job->to.width};
    const grid_axis across = {job->from.width, job->to.width, 1, 1};
    /* Antialiasing reads every line, so to widen them all before they shrink would be quadratic. */
    const bool down_first = job->filter.antialias && down.to < down.from && across.to > across.from;
    resampler r = {
        .job = job, .inner = down_first ? down : across, .outer = down_first ? across : down};
    r.scratch = PENC_SCRATCH(float, (KEPT_LINES + 1) *
                                        penc_whole_lines(penc_min(in->dim, RESAMPLED_AT_ONCE)));
    const int64_t patches = down.to * across.to;
    for (; r.first_channel < in->dim; r.first_channel += r.width) {
        r.width = penc_min(in->dim - r.first_channel, RESAMPLED_AT_ONCE);
        resample_patches(&r, penc_portion_start(patches, portion),
                         penc_portion_end(patches, portion));
    }
}

void penc_resample(const penc_resampling *job) {
    const posenc_call call = penc_call_at(0);
    /* Each row of the result reads several of the table's. */
    const int64_t taps = job->filter.cubic ? 16 : 4;
    penc_run(job->machine, &call, taps * penc_view_bytes(job->out), resample_portion, job);
}
