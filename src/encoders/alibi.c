#include <posenc/alibi.h>

#include <math.h>
#include <stdlib.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "cpu/bias.h"

struct posenc_alibi {
    penc_encoder encoder;
    penc_bias bias;
    int64_t first_head, heads;
    const double *slopes; /* from `first_head` on */
};

enum { DEFAULT_MAX_BIAS = 8 };

/* The first n heads, where n is the largest power of two that fits, take a geometric series. The
   slopes of the other heads fall between theirs. */
static double alibi_slope(int64_t head, int64_t heads, double max_bias) {
    int64_t n = 1;
    while (2 * n <= heads) {
        n *= 2;
    }
    const int64_t half_steps = head < n ? 2 * (head + 1) : 2 * (head - n) + 1;
    return exp2(-max_bias * ((double)half_steps / (double)(2 * n)));
}

/* The line holds distances, each rounded once to float32. */
static void fill_distances(const penc_job *job, const penc_lines *lines) {
    if (lines->relative) {
        for (int64_t n = 0; n < lines->length; n++) {
            lines->values[n] = (float)fabs(lines->relative[n]);
        }
        return;
    }
    const int64_t behind = penc_clamp(-lines->first, 0, lines->length);
    job->kernels->ramp((double)-lines->first, -1, lines->values, behind);
    job->kernels->ramp((double)(lines->first + behind), 1, lines->values + behind,
                       lines->length - behind);
}

static void add_alibi(penc_visit *at) {
    penc_add_bias(at, &((const posenc_alibi *)at->job->encoder)->bias);
}

static posenc_status check_alibi_options(const posenc_alibi_options *options, posenc_error *error) {
    PENC_TRY(penc_check_choice("reserved", options->reserved, 0, 0, error));
    PENC_TRY(penc_check_count("heads", options->heads, 1, PENC_MAX_HEADS, error));
    if (options->first_head < 0 || options->first_head >= options->heads) {
        return PENC_INVALID(error,
                            "first_head is %" PRId64 "; it must be one of the model's %" PRId64
                            " heads, counted from 0",
                            options->first_head, options->heads);
    }
    PENC_TRY(penc_check_positive("max_bias", options->max_bias, error));
    PENC_TRY(penc_check_scale("scale", options->scale, error));
    if (options->slopes && options->max_bias != 0) {
        return PENC_INVALID(error, "max_bias is %g; it must be zero beside slopes",
                            options->max_bias);
    }
    for (int64_t head = 0; options->slopes && head < options->heads; head++) {
        if (!isfinite((float)(options->slopes[head] * penc_default(options->scale, 1)))) {
            return PENC_INVALID(
                error, "slopes[%" PRId64 "] is %g; times scale, it must be finite in float32", head,
                options->slopes[head]);
        }
    }
    return POSENC_OK;
}

posenc_status posenc_alibi_create(const posenc_alibi_options *options, posenc_alibi **handle,
                                  posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_alibi_options given;
    PENC_TRY(penc_read_struct(options, &given, PENC_FIRST_SIZE(posenc_alibi_options, slopes),
                              sizeof given, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    penc_encoder encoder = {
        .subject = "ALiBi", .takes = PENC_TAKES_BACKWARD | PENC_TAKES_KEYS, .axes = 1};
    PENC_TRY(penc_resolve_machine(given.threads, given.isa, &encoder.machine, error));
    PENC_TRY(check_alibi_options(&given, error));

    const int64_t count = given.heads - given.first_head;
    const int64_t bytes[] = {sizeof **handle, count * (int64_t)sizeof(double),
                             count * (int64_t)sizeof(float)};
    void *blocks[3];
    PENC_TRY(penc_allocate(bytes, blocks, 3, error));
    double *slopes = blocks[1];
    float *scales = blocks[2];
    const double max_bias = penc_default(given.max_bias, DEFAULT_MAX_BIAS);
    for (int64_t n = 0; n < count; n++) {
        const int64_t head = given.first_head + n;
        slopes[n] = given.slopes ? given.slopes[head] : alibi_slope(head, given.heads, max_bias);
        slopes[n] *= penc_default(given.scale, 1);
        scales[n] = (float)-slopes[n];
    }
    *handle = blocks[0];
    **handle = (posenc_alibi){.encoder = encoder,
                              .bias = {.lowest = -2 * PENC_MAX_POSITION,
                                       .highest = 2 * PENC_MAX_POSITION,
                                       .scales = scales,
                                       .fill = fill_distances},
                              .first_head = given.first_head,
                              .heads = given.heads,
                              .slopes = slopes};
    return POSENC_OK;
}

static posenc_status check_shard(const posenc_alibi *handle, const char *name, uint64_t count,
                                 posenc_error *error) {
    if (count > (uint64_t)(handle->heads - handle->first_head)) {
        return PENC_INVALID(error,
                            "%s is %" PRIu64 "; from first_head %" PRId64
                            ", that shard ends outside the model's %" PRId64 " heads",
                            name, count, handle->first_head, handle->heads);
    }
    return POSENC_OK;
}

posenc_status posenc_alibi_apply_ex(const posenc_alibi *handle, const posenc_tensor *in,
                                    const posenc_tensor *out, const posenc_call *call,
                                    posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_job job;
    PENC_TRY(penc_prepare_job(&handle->encoder, in, out, call, &job, error));
    PENC_TRY(check_shard(handle, "out.heads", (uint64_t)out->heads, error));
    penc_walk_scores(&job, add_alibi, false);
    return POSENC_OK;
}

posenc_status posenc_alibi_apply(const posenc_alibi *handle, const posenc_tensor *in,
                                 const posenc_tensor *out, int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return posenc_alibi_apply_ex(handle, in, out, &call, error);
}

void posenc_alibi_destroy(posenc_alibi *handle) {
    free(handle);
}

posenc_status posenc_alibi_slopes(const posenc_alibi *handle, double *slopes, size_t count,
                                  posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY_NOT_NULL(slopes, error);
    PENC_TRY(check_shard(handle, "count", count, error));
    memcpy(slopes, handle->slopes, count * sizeof *slopes);
    return POSENC_OK;
}
