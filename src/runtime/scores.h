/* Where the queries and keys of a score matrix are. */
#ifndef PENC_RUNTIME_SCORES_H
#define PENC_RUNTIME_SCORES_H

#include "runtime/positions.h"

typedef struct {
    penc_positions queries, keys;
} penc_score_positions;

/* Places both for a checked view of scores, and refuses an `out` that would overwrite either. */
static inline posenc_status penc_place_scores(const posenc_call *call, const posenc_tensor *scores,
                                              bool whole, const posenc_tensor *out, penc_name name,
                                              penc_score_positions *positions,
                                              posenc_error *error) {
    const penc_position_rules rules = {.axes = 1, .whole = whole};
    PENC_TRY(
        penc_place_tokens(call, scores->batch, scores->seq, rules, &positions->queries, error));
    PENC_TRY(penc_place_keys(call, scores->batch, scores->dim, rules, &positions->keys, error));
    PENC_TRY(penc_check_positions_apart(&positions->queries, out, name, error));
    return penc_check_positions_apart(&positions->keys, out, name, error);
}

#endif
