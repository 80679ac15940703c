#include <posenc/temperature.h>

#include <stdlib.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "cpu/positions.h"
#include "cpu/walk.h"
#include "describe/call.h"
#include "schedule/temperature.h"

struct posenc_temperature {
    penc_machine machine;
    posenc_temperature_options options;
};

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
                            penc_temperature_factor(options, (double)PENC_MAX_POSITION), error);
}

posenc_status posenc_temperature_create(const posenc_temperature_options *options,
                                        posenc_temperature **handle, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_temperature draft;
    PENC_TRY(penc_read_struct(options, &draft.options,
                              PENC_FIRST_SIZE(posenc_temperature_options, beta),
                              sizeof draft.options, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY(penc_resolve_machine(draft.options.threads, draft.options.isa, &draft.machine, error));
    PENC_TRY(check_temperature_options(&draft.options, error));
    void *block;
    PENC_TRY(penc_allocate(&(int64_t){sizeof draft}, &block, 1, error));
    *handle = block;
    **handle = draft;
    return POSENC_OK;
}

typedef struct {
    const posenc_temperature *handle;
    penc_pass pass;
    posenc_call call;
    penc_positions positions;
    bool copies; /* every factor is 1 */
} temperature_job;

static void find_scales(const temperature_job *job, const penc_span *span, float *scales) {
    double at[PENC_MAX_SPAN];
    penc_get_positions(&job->positions, span->batch, span->first, span->count, 0, at);
    for (int64_t t = 0; t < span->count; t++) {
        const double factor = penc_temperature_factor(&job->handle->options, at[t]);
        scales[t] = (float)(job->call.operation == POSENC_OP_INVERSE ? 1 / factor : factor);
    }
}

static void scale_portion(const void *context, penc_portion portion) {
    const temperature_job *job = context;
    const penc_kernels *kernels = job->handle->machine.kernels;
    const posenc_tensor *out = job->pass.out;
    const penc_grid grid = {.batch = out->batch,
                            .seq = out->seq,
                            .heads = out->heads,
                            .span_limit = PENC_MAX_SPAN,
                            .batch_agrees = penc_batch_agrees(&job->positions)};
    float scales[PENC_MAX_SPAN];
    penc_walk walk = penc_start_walk(&grid, portion);
    while (penc_next_span(&walk)) {
        if (!job->copies && !walk.span.repeats) {
            find_scales(job, &walk.span, scales);
        }
        penc_run_span(&job->pass, &walk.span, job->copies ? kernels->copy : kernels->scale,
                      &(penc_scale_arguments){scales});
    }
    penc_finish_streaming(job->pass.streamer);
}

posenc_status posenc_temperature_apply_ex(const posenc_temperature *handle, const posenc_tensor *in,
                                          const posenc_tensor *out, const posenc_call *call,
                                          posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    temperature_job job = {.handle = handle};
    PENC_TRY(penc_read_call(call, PENC_TAKES_BACKWARD | PENC_TAKES_INVERSE, "a temperature",
                            &job.call, error));
    PENC_TRY(penc_check_in_out(in, out, error));
    PENC_TRY(penc_place_tokens(&job.call, in, false, &job.positions, error));
    /* No factor falls as the position rises. */
    job.copies = handle->options.formula == POSENC_TEMPERATURE_NONE ||
                 penc_temperature_factor(&handle->options, job.positions.highest) == 1;
    PENC_TRY(penc_check_positions_apart(&job.positions, out, PENC_NAME("out"), error));
    if (!penc_is_empty(out) && !(job.copies && in->data == out->data)) {
        job.pass = (penc_pass){.in = in,
                               .out = out,
                               .width = in->dim,
                               .streamer = penc_choose_streamer(handle->machine.kernels, in, out)};
        penc_run(&handle->machine, &job.call, penc_view_bytes(out), scale_portion, &job);
    }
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
