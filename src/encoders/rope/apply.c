/* RoPE's calls. Each describes a step, checks its arrays, and runs it. */
#include "base/rounding.h"
#include "encoders/rope/job.h"

PENC_INLINE posenc_status check_and_run(const posenc_rope *handle, penc_rope_job *job,
                                        posenc_error *error) {
    PENC_TRY(penc_check_job(handle, false, job, error));
    PENC_TRY(penc_check_served(&handle->rotation, &job->step.positions, error));
    penc_run_job(job);
    return POSENC_OK;
}

PENC_HOT posenc_status posenc_rope_apply_parts(const posenc_rope *handle,
                                               const posenc_rope_part *parts, size_t count,
                                               const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_rope_job job;
    PENC_TRY(penc_describe_parts(&handle->rotation, parts, count, call, &job.step, error));
    return check_and_run(handle, &job, error);
}

PENC_INLINE posenc_status apply_views(const posenc_rope *handle, const posenc_tensor *in,
                                      const posenc_tensor *out, size_t count,
                                      const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_rope_job job;
    PENC_TRY(penc_describe_views(&handle->rotation, in, out, count, call,
                                 penc_rope_rules(&handle->rotation), &job.step, error));
    return check_and_run(handle, &job, error);
}

posenc_status posenc_rope_apply_ex(const posenc_rope *handle, const posenc_tensor *in,
                                   const posenc_tensor *out, size_t count, const posenc_call *call,
                                   posenc_error *error) {
    return apply_views(handle, in, out, count, call, error);
}

posenc_status posenc_rope_apply(const posenc_rope *handle, const posenc_tensor *in,
                                const posenc_tensor *out, int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return apply_views(handle, in, out, 1, &call, error);
}
