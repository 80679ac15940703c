/* Checks ReRoPE's calls. Its near and far rotations are RoPE's, at other positions. */
#include "base/options.h"
#include "base/rounding.h"
#include "encoders/rerope/handle.h"
#include "encoders/rope/plan.h"

#define Q_NAME PENC_NAME("q")
#define K_NAME PENC_NAME("k")
#define SCORES_NAME PENC_NAME("scores")

static posenc_status check_score_views(int64_t dim, const posenc_tensor *q, const posenc_tensor *k,
                                       const posenc_tensor *scores, posenc_error *error) {
    PENC_TRY(penc_check_view(q, PENC_INPUT, Q_NAME, error));
    PENC_TRY(penc_check_view(k, PENC_INPUT, K_NAME, error));
    PENC_TRY(penc_check_view(scores, PENC_OUTPUT, SCORES_NAME, error));
    PENC_TRY_SIZE(q, Q_NAME, dim, dim, "the handle's dim", error);
    PENC_TRY_SIZE(k, K_NAME, dim, dim, "the handle's dim", error);
    PENC_TRY_SIZE(k, K_NAME, batch, q->batch, "as in q", error);
    if (q->heads != 0 && (k->heads == 0 || q->heads % k->heads != 0)) {
        return PENC_INVALID(error, "k.heads is %" PRId64 "; it must divide q.heads, %" PRId64,
                            k->heads, q->heads);
    }
    PENC_TRY_SIZE(scores, SCORES_NAME, batch, q->batch, "as in q", error);
    PENC_TRY_SIZE(scores, SCORES_NAME, seq, q->seq, "the number of queries", error);
    PENC_TRY_SIZE(scores, SCORES_NAME, heads, q->heads, "as in q", error);
    PENC_TRY_SIZE(scores, SCORES_NAME, dim, k->seq, "the number of keys", error);
    PENC_TRY(penc_check_apart(scores, SCORES_NAME, q, Q_NAME, error));
    return penc_check_apart(scores, SCORES_NAME, k, K_NAME, error);
}

posenc_status posenc_rerope_apply_ex(const posenc_rerope *handle, const posenc_tensor *q,
                                     const posenc_tensor *k, const posenc_tensor *scores,
                                     const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    const posenc_rope *rope = handle->rope;
    PENC_TRY(check_score_views(rope->rotation.dim, q, k, scores, error));
    penc_rerope_job job = {.scores.out = scores, .q = q, .k = k};
    PENC_TRY(penc_place_job(&handle->encoder, scores, call, &job.scores, error));
    PENC_TRY(penc_check_job_apart(&job.scores, scores, SCORES_NAME, error));
    /* Keys need no such check: one after every query is masked. */
    PENC_TRY(penc_check_served(&rope->rotation, &job.scores.tokens, error));
    if (!penc_is_empty(scores)) {
        /* A score takes about as long as copying a byte for each of its channels. */
        const int64_t bytes = penc_view_bytes(scores) / penc_bytes(scores->dtype, 1) * q->dim;
        penc_run(&rope->machine, &job.scores.call, bytes, penc_write_rerope_scores, &job);
    }
    return POSENC_OK;
}

posenc_status posenc_rerope_apply(const posenc_rerope *handle, const posenc_tensor *q,
                                  const posenc_tensor *k, const posenc_tensor *scores,
                                  int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return posenc_rerope_apply_ex(handle, q, k, scores, &call, error);
}

typedef struct {
    const posenc_rerope *handle;
    int32_t part;
} moved_positions;

static void moved_angles(const posenc_rope_plan *plan, const penc_positions *positions,
                         const penc_span *span, float *scratch, penc_angles *angles) {
    const moved_positions *moved = plan->source_context;
    double at[PENC_MAX_SPAN];
    penc_get_positions(positions, span->batch, span->first, span->count, 0, at);
    for (int64_t t = 0; t < span->count; t++) {
        at[t] = penc_rerope_position(moved->handle, moved->part, at[t]);
        angles[t] = t > 0 && at[t] == at[t - 1]
                        ? angles[t - 1]
                        : penc_angles_at(plan->rope, at[t], plan->step.amplitude,
                                         scratch + t * 2 * plan->pitch);
    }
}

posenc_status posenc_rerope_rotate(const posenc_rerope *handle, const posenc_tensor *in,
                                   const posenc_tensor *out, int32_t part, const posenc_call *call,
                                   posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY(penc_check_choice("part", part, POSENC_REROPE_NEAR, POSENC_REROPE_FAR_KEY, error));
    const posenc_rope *rope = handle->rope;
    const penc_step_rules rules = {PENC_TAKES_BACKWARD | PENC_TAKES_SLOTS,
                                   penc_rotation_axes(&rope->rotation), "ReRoPE's rotations"};
    posenc_rope_plan plan;
    PENC_TRY(penc_describe_views(&rope->rotation, in, out, 1, call, rules, &plan.step, error));
    PENC_TRY(penc_check_own_positions(rope, &plan.step.positions, error));
    penc_start_plan(rope, &plan);
    const moved_positions moved = {handle, part};
    plan.source = moved_angles;
    plan.source_context = &moved;
    return penc_run_once(&plan, error);
}
