/* Where the queries and keys of a score matrix are. */
#ifndef PENC_CPU_SCORES_H
#define PENC_CPU_SCORES_H

#include "cpu/positions.h"

typedef struct {
    penc_positions queries, keys;
} penc_score_positions;

/* Places both for a checked view of scores, and refuses an `out` that would overwrite either. */
static inline posenc_status penc_place_scores(const posenc_call *call, const posenc_tensor *scores,
                                              int32_t axes, bool whole, const posenc_tensor *out,
                                              penc_name name, penc_score_positions *positions,
                                              posenc_error *error) {
    PENC_TRY(
        penc_describe_tokens(call, scores->batch, scores->seq, axes, &positions->queries, error));
    PENC_TRY(penc_check_positions(&positions->queries, whole, error));
    PENC_TRY(penc_describe_keys(call, scores->batch, scores->dim, axes, &positions->keys, error));
    PENC_TRY(penc_check_positions(&positions->keys, whole, error));
    PENC_TRY(penc_check_positions_apart(&positions->queries, out, name, error));
    return penc_check_positions_apart(&positions->keys, out, name, error);
}

#endif
