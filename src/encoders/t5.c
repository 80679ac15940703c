#include <posenc/t5.h>

#include <stdlib.h>
#include <string.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "base/stack.h"
#include "cpu/bias.h"
#include "cpu/walk.h"
#include "describe/overlap.h"
#include "schedule/buckets.h"

struct posenc_t5 {
    penc_bias bias;
    posenc_tensor weights;
    const penc_bucket_run *runs;
    int64_t run_count;
};

enum { DEFAULT_MAX_DISTANCE = 128, GRADIENT_KEYS = 2048, WIDENED_KEYS = 128 };

#define WEIGHTS_NAME PENC_NAME("weights")

/* Steps through a query's keys, one stretch of a single bucket at a time. */
typedef struct {
    const posenc_t5 *t5;
    int64_t length;
    const double *given;        /* NULL, or a position for each key in place of its index */
    int64_t shift;              /* turns either into a relative position */
    int64_t start, end;         /* the stretch */
    const penc_bucket_run *run; /* that it lies in */
} stretches;

static inline bool next_stretch(stretches *line) {
    const posenc_t5 *t5 = line->t5;
    line->start = line->end;
    if (line->start == line->length) {
        return false;
    }
    if (!line->given) {
        line->run = line->run ? line->run + 1 : penc_find_run(t5->runs, t5->run_count, line->shift);
        line->end = penc_min(line->run->end - line->shift, line->length);
        return true;
    }
    line->run =
        penc_find_run(t5->runs, t5->run_count, (int64_t)line->given[line->start] + line->shift);
    const double low =
        (double)((line->run > t5->runs ? line->run[-1].end : -PENC_ENDLESS) - line->shift);
    const double high = (double)(line->run->end - line->shift);
    do {
        line->end++;
    } while (line->end < line->length && line->given[line->end] >= low &&
             line->given[line->end] < high);
    return true;
}

static void fill_weights(const penc_bias *bias, const penc_lines *lines) {
    const posenc_t5 *t5 = (const posenc_t5 *)bias;
    const penc_kernels *kernels = bias->machine.kernels;
    stretches line = {
        .t5 = t5, .length = lines->length, .given = lines->relative, .shift = lines->first};
    while (next_stretch(&line)) {
        float widened[PENC_MAX_LINES];
        kernels->import(penc_element(&t5->weights, 0, line.run->bucket, 0, lines->first_head),
                        t5->weights.dtype, 0, widened, lines->heads);
        kernels->repeat(widened, lines->heads, lines->values + line.start, lines->pitch,
                        line.end - line.start);
    }
}

static posenc_status check_weights(const posenc_t5_options *options, posenc_error *error) {
    const posenc_tensor *weights = options->weights;
    PENC_TRY(penc_check_view(weights, PENC_INPUT, WEIGHTS_NAME, error));
    const int64_t heads = options->heads ? options->heads : weights->dim;
    const int64_t buckets = options->buckets ? options->buckets : weights->seq;
    PENC_TRY(penc_check_count("heads", heads, 1, PENC_MAX_HEADS, error));
    PENC_TRY(penc_check_count("buckets", buckets, options->bidirectional ? 4 : 2, PENC_MAX_BUCKETS,
                              error));
    return penc_check_table_shape(weights, WEIGHTS_NAME, buckets, heads, error);
}

posenc_status posenc_t5_create(const posenc_t5_options *options, posenc_t5 **handle,
                               posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_t5_options given;
    PENC_TRY(penc_read_struct(options, &given, PENC_FIRST_SIZE(posenc_t5_options, weights),
                              sizeof given, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    posenc_t5 draft = {.bias = {.subject = "T5", .whole_positions = true, .fill = fill_weights}};
    PENC_TRY(penc_resolve_machine(given.threads, given.isa, &draft.bias.machine, error));
    PENC_TRY(penc_check_choice("bidirectional", given.bidirectional, 0, 1, error));
    PENC_TRY(check_weights(&given, error));
    draft.weights = *given.weights;
    const int64_t buckets = draft.weights.seq;
    const int64_t side = given.bidirectional ? buckets / 2 : buckets;
    const int64_t max_distance = given.max_distance ? given.max_distance : DEFAULT_MAX_DISTANCE;
    if (max_distance <= side / 2) {
        return PENC_INVALID(error,
                            "max_distance is %" PRId64 ", too small for %" PRId64
                            " buckets; it must be above the %" PRId64 " that are exact",
                            max_distance, buckets, side / 2);
    }
    PENC_TRY(penc_check_count("max_distance", max_distance, 1, PENC_MAX_POSITION, error));

    const int64_t bytes[] = {sizeof draft, buckets * (int64_t)sizeof(penc_bucket_run)};
    void *parts[2];
    PENC_TRY(penc_allocate(bytes, parts, 2, error));
    draft.runs = parts[1];
    draft.run_count = penc_bucket_runs(side, given.bidirectional, max_distance, parts[1]);
    draft.bias.lowest = draft.runs[0].end - 1;
    draft.bias.highest = draft.runs[draft.run_count - 2].end;
    *handle = parts[0];
    **handle = draft;
    return POSENC_OK;
}

posenc_status posenc_t5_apply_ex(const posenc_t5 *handle, const posenc_tensor *in,
                                 const posenc_tensor *out, const posenc_call *call,
                                 posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_bias_job job;
    PENC_TRY(penc_prepare_bias_job(&handle->bias, in, out, call, &job, error));
    PENC_TRY_SIZE(out, PENC_NAME("out"), heads, handle->weights.dim, "the handle's heads", error);
    PENC_TRY(penc_check_apart(out, PENC_NAME("out"), &handle->weights, WEIGHTS_NAME, error));
    penc_run_bias_job(&job);
    return POSENC_OK;
}

posenc_status posenc_t5_apply(const posenc_t5 *handle, const posenc_tensor *in,
                              const posenc_tensor *out, int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return posenc_t5_apply_ex(handle, in, out, &call, error);
}

void posenc_t5_destroy(posenc_t5 *handle) {
    free(handle);
}

posenc_status posenc_t5_weights(const posenc_t5 *handle, posenc_tensor *weights,
                                posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY_NOT_NULL(weights, error);
    *weights = handle->weights;
    return POSENC_OK;
}

/* In plain C, so that the order is the same on every instruction set. */
static inline double sum_of(const penc_kernels *kernels, const char *gradient, int32_t dtype,
                            int64_t count) {
    double sums[4] = {0, 0, 0, 0};
    for (int64_t done = 0; done < count; done += WIDENED_KEYS) {
        float widened[WIDENED_KEYS];
        const int64_t some = penc_min(count - done, WIDENED_KEYS);
        const void *start = gradient + penc_bytes(dtype, done);
        if (dtype != POSENC_F32) {
            penc_convert(kernels, start, dtype, widened, POSENC_F32, some);
        }
        const float *values = dtype == POSENC_F32 ? start : widened;
        int64_t n = 0;
        for (; n + 4 <= some; n += 4) {
            for (int lane = 0; lane < 4; lane++) {
                sums[lane] += values[n + lane];
            }
        }
        for (; n < some; n++) {
            sums[0] += values[n];
        }
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Adds up one head of one batch entry, from `key` on for as many keys as fit. */
static void sum_buckets(const penc_bias_job *job, int64_t batch, int64_t head, int64_t key,
                        double *sums) {
    const posenc_tensor *gradient = job->in;
    const penc_positions *placed = &job->positions.keys;
    const int64_t length = penc_min(GRADIENT_KEYS, gradient->dim - key);
    double *keys = PENC_SCRATCH(double, placed->ids ? length : 1);
    penc_get_positions(placed, batch, key, placed->ids ? length : 1, 0, keys);
    for (int64_t query = 0; query < gradient->seq; query++) {
        double position;
        penc_get_positions(&job->positions.queries, batch, query, 1, 0, &position);
        stretches line = {.t5 = (const posenc_t5 *)job->bias,
                          .length = length,
                          .given = placed->ids ? keys : NULL,
                          .shift = (int64_t)((placed->ids ? 0 : keys[0]) - position)};
        while (next_stretch(&line)) {
            sums[line.run->bucket] +=
                sum_of(job->bias->machine.kernels,
                       penc_element(gradient, batch, query, head, key + line.start),
                       gradient->dtype, line.end - line.start);
        }
    }
}

/* Shares take heads, so that each sum is made by one thread in a fixed order. It is kept in double,
   because the last bucket takes most of a long sequence's scores. */
static void t5_gradient_share(const void *context, penc_share share) {
    const penc_bias_job *job = context;
    const posenc_tensor *gradient = job->in;
    double *sums = PENC_SCRATCH(double, job->out->seq);
    const int64_t end = penc_share_end(gradient->heads, share);
    for (int64_t head = penc_share_start(gradient->heads, share); head < end; head++) {
        memset(sums, 0, (size_t)job->out->seq * sizeof *sums);
        for (int64_t batch = 0; batch < gradient->batch; batch++) {
            for (int64_t key = 0; key < gradient->dim; key += GRADIENT_KEYS) {
                sum_buckets(job, batch, head, key, sums);
            }
        }
        for (int64_t bucket = 0; bucket < job->out->seq; bucket++) {
            float *total = (float *)penc_element(job->out, 0, bucket, 0, head);
            *total = (float)(*total + sums[bucket]);
        }
    }
}

posenc_status posenc_t5_accumulate_gradient(const posenc_t5 *handle,
                                            const posenc_tensor *out_gradient,
                                            const posenc_tensor *weights_gradient,
                                            const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_bias_job job = {.bias = &handle->bias, .in = out_gradient, .out = weights_gradient};
    PENC_TRY(penc_read_call(call, PENC_TAKES_BACKWARD | PENC_TAKES_KEYS, handle->bias.subject,
                            &job.call, error));
    PENC_TRY(penc_check_gradients(out_gradient, weights_gradient, &handle->weights, error));
    PENC_TRY_SIZE(out_gradient, PENC_NAME("out_gradient"), heads, handle->weights.dim,
                  "the handle's heads", error);
    PENC_TRY(penc_place_scores(&job.call, out_gradient, true, weights_gradient,
                               PENC_NAME("weights_gradient"), &job.positions, error));
    if (!penc_is_empty(out_gradient)) {
        penc_run(&handle->bias.machine, &job.call, penc_view_bytes(out_gradient), t5_gradient_share,
                 &job);
    }
    return POSENC_OK;
}
