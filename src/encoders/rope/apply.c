/* RoPE's calls. Each describes a step, checks its arrays, and runs it. */
#include "base/rounding.h"
#include "encoders/rope/job.h"

static posenc_status check_slots_of(const penc_part *part, penc_name name, posenc_error *error) {
    const int64_t seq = part->in->seq;
    const int64_t count = penc_slot_count(part);
    const bool in_place = part->in->data == part->out->data;
    for (int64_t token = 0; token < part->in->batch * seq; token++) {
        const int64_t slot = part->slots[token];
        if (slot < -1 || slot >= count) {
            return PENC_RANGE(error,
                              "%s[%" PRId64 "] is %" PRId64
                              "; it must be -1, or one of the output's %" PRId64 " rows",
                              penc_spell(name).text, token, slot, count);
        }
        if (in_place && slot != -1 && slot != (part->paged ? token : token % seq)) {
            return PENC_INVALID(error,
                                "%s[%" PRId64 "] is %" PRId64
                                ", but the output overlaps its input; in place, each slot must be "
                                "-1 or the token's own row",
                                penc_spell(name).text, token, slot);
        }
    }
    return POSENC_OK;
}

PENC_HOT posenc_status penc_check_slots(const penc_step *step, posenc_error *error) {
    for (size_t i = 0; i < step->parts.count; i++) {
        const penc_part part = penc_part_at(step, i);
        if (part.slots && !penc_is_empty(part.in)) {
            PENC_TRY(check_slots_of(&part, penc_slots_name(step, i), error));
        }
    }
    return POSENC_OK;
}

PENC_INLINE posenc_status check_and_run(const posenc_rope *handle, penc_rope_job *job,
                                        posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY(penc_check_job(handle, false, job, error));
    PENC_TRY(penc_check_served(&handle->rotation, &job->step.positions, error));
    penc_run_job(job);
    return POSENC_OK;
}

PENC_HOT posenc_status posenc_rope_apply_parts(const posenc_rope *handle,
                                               const posenc_rope_part *parts, size_t count,
                                               const posenc_call *call, posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    penc_rope_job job;
    PENC_TRY(penc_describe_parts(&handle->rotation, parts, count, call, &job.step, error));
    return check_and_run(handle, &job, error);
}

PENC_INLINE posenc_status apply_views(const posenc_rope *handle, const posenc_tensor *in,
                                      const posenc_tensor *out, size_t count,
                                      const posenc_call *call, posenc_error *error) {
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
