#include <posenc/temperature.h>

#include <math.h>
#include <stdlib.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "cpu/job.h"

struct posenc_temperature {
    penc_encoder encoder;
    posenc_temperature_options options;
};

/* For any formula but POSENC_TEMPERATURE_NONE. */
static double temperature_factor(const posenc_temperature_options *options, double position) {
    const double length = (double)options->original_length;
    const double count =
        (position > 0 ? position : 0) + (options->formula != POSENC_TEMPERATURE_MINISTRAL3);
    if (count < length) {
        return 1;
    }
    return options->formula == POSENC_TEMPERATURE_LOG_N
               ? log(count) / log(length)
               : 1 + options->beta * log(1 + floor(count / length));
}

static posenc_status check_temperature_options(const posenc_temperature_options *options,
                                               posenc_error *error) {
    const int32_t formula = options->formula;
    if (formula < POSENC_TEMPERATURE_LLAMA4 || formula > POSENC_TEMPERATURE_NONE) {
        return PENC_INVALID(error,
                            "formula is %" PRId32 "; it has no default, and must be "
                            "POSENC_TEMPERATURE_LLAMA4, _MINISTRAL3, _LOG_N or _NONE",
                            formula);
    }
    if (formula >= POSENC_TEMPERATURE_LOG_N && options->beta != 0) {
        return PENC_INVALID(error, "beta is %g; it must be zero, since this formula has none",
                            options->beta);
    }
    if (formula == POSENC_TEMPERATURE_NONE) {
        return options->original_length == 0
                   ? POSENC_OK
                   : PENC_INVALID(error,
                                  "original_length is %" PRId64
                                  "; it must be zero, since this formula has none",
                                  options->original_length);
    }
    PENC_TRY(penc_check_count("original_length", options->original_length,
                              formula == POSENC_TEMPERATURE_LOG_N ? 2 : 1, INT64_MAX, error));
    PENC_TRY(penc_check_positive("beta", options->beta, error));
    return penc_check_scale("the largest factor that beta gives",
                            temperature_factor(options, (double)PENC_MAX_POSITION), error);
}

posenc_status posenc_temperature_create(const posenc_temperature_options *options,
                                        posenc_temperature **handle, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_temperature draft = {.encoder = {.subject = "a temperature",
                                            .takes = PENC_TAKES_BACKWARD | PENC_TAKES_INVERSE,
                                            .axes = 1}};
    PENC_TRY(penc_read_struct(options, &draft.options,
                              PENC_FIRST_SIZE(posenc_temperature_options, beta),
                              sizeof draft.options, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY(penc_resolve_machine(draft.options.threads, draft.options.isa, &draft.encoder.machine,
                                  error));
    PENC_TRY(check_temperature_options(&draft.options, error));
    void *block;
    PENC_TRY(penc_allocate(&(int64_t){sizeof draft}, &block, 1, error));
    *handle = block;
    **handle = draft;
    return POSENC_OK;
}

static void scale_span(penc_visit *at) {
    const penc_job *job = at->job;
    const posenc_temperature *handle = (const posenc_temperature *)job->encoder;
    const penc_span *span = at->span;
    float *scales = at->scratch;
    if (!span->repeats) {
        double positions[PENC_MAX_SPAN];
        penc_get_positions(&job->tokens, span->batch, span->first, span->count, 0, positions);
        for (int64_t t = 0; t < span->count; t++) {
            const double factor = temperature_factor(&handle->options, positions[t]);
            scales[t] = (float)(job->call.operation == POSENC_OP_INVERSE ? 1 / factor : factor);
        }
    }
    penc_run_span(&at->pass, span, job->kernels->scale, &(penc_scale_arguments){scales});
}

posenc_status posenc_temperature_apply_ex(const posenc_temperature *handle, const posenc_tensor *in,
                                          const posenc_tensor *out, const posenc_call *call,
                                          posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY_NOT_NULL(in, error);
    penc_job job;
    PENC_TRY(penc_prepare_job(&handle->encoder, in, out, call, &job, error));
    /* No factor falls as the position rises, so the highest position tells if all factors are 1. */
    const bool copies = handle->options.formula == POSENC_TEMPERATURE_NONE ||
                        temperature_factor(&handle->options, job.tokens.highest) == 1;
    penc_walk_job(&job, &(penc_visitor){.visit = copies ? NULL : scale_span,
                                        .span_limit = PENC_MAX_SPAN,
                                        .scratch_bytes = PENC_MAX_SPAN * sizeof(float)});
    return POSENC_OK;
}

posenc_status posenc_temperature_apply(const posenc_temperature *handle, const posenc_tensor *in,
                                       const posenc_tensor *out, int64_t offset,
                                       posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return posenc_temperature_apply_ex(handle, in, out, &call, error);
}

void posenc_temperature_destroy(posenc_temperature *handle) {
    free(handle);
}
