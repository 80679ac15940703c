/* Where the tokens of a call are. */
#ifndef PENC_RUNTIME_POSITIONS_H
#define PENC_RUNTIME_POSITIONS_H

#include "runtime/view.h"

/* What a handle asks of positions. */
typedef struct {
    int32_t axes; /* that ids may have, besides one; 0 for any number */
    bool whole;   /* refuses fractions */
} penc_position_rules;

typedef struct {
    int64_t offset;
    const int64_t *offsets;
    const int32_t *cu_seqlens;
    int64_t sequence_count;
    const posenc_tensor *ids;
    const char *ids_name;   /* for messages */
    int64_t index_step;     /* 1 adds each token's index in its sequence; 0 under shift */
    double lowest, highest; /* over all tokens and axes; +∞ and -∞ if there are none */
} penc_positions;

posenc_status penc_place_any_tokens(const posenc_call *call, int64_t batch, int64_t seq,
                                    penc_position_rules rules, penc_positions *positions,
                                    posenc_error *error);

/* Checks every position of `batch` × `seq` tokens against the rules and the limit of ±2^32. Tokens
   that follow a plain offset are settled here. */
PENC_INLINE posenc_status penc_place_tokens(const posenc_call *call, int64_t batch, int64_t seq,
                                            penc_position_rules rules, penc_positions *positions,
                                            posenc_error *error) {
    if (call->offsets || call->cu_seqlens || call->ids || call->sequence_count ||
        call->operation == POSENC_OP_SHIFT || batch == 0 || seq == 0 || call->offset < 0 ||
        call->offset > PENC_MAX_POSITION - seq) {
        *positions = (penc_positions){0};
        return penc_place_any_tokens(call, batch, seq, rules, positions, error);
    }
    *positions = (penc_positions){.offset = call->offset,
                                  .sequence_count = batch,
                                  .index_step = 1,
                                  .lowest = (double)call->offset,
                                  .highest = (double)(call->offset + seq - 1)};
    return POSENC_OK;
}

/* The same for the keys of a score matrix. */
posenc_status penc_place_keys(const posenc_call *call, int64_t batch, int64_t keys,
                              penc_position_rules rules, penc_positions *positions,
                              posenc_error *error);

/* Refuses an output that would overwrite the ids or offsets that were checked. */
posenc_status penc_check_positions_apart(const penc_positions *positions, const posenc_tensor *out,
                                         penc_name name, posenc_error *error);

/* Writes the positions, on one axis, of `count` tokens of a batch row. */
void penc_get_positions(const penc_positions *positions, int64_t batch, int64_t first,
                        int64_t count, int32_t axis, double *out);

static inline int32_t penc_given_axes(const penc_positions *positions) {
    return positions->ids ? (int32_t)positions->ids->heads : 1;
}

/* Whether all batch rows have the same positions. */
static inline bool penc_rows_agree(const penc_positions *positions) {
    return !positions->offsets && (!positions->ids || positions->ids->batch == 1);
}

/* Whether a cache of the first `cache_positions` whole positions holds this one. */
static inline bool penc_is_cached(double position, int64_t cache_positions) {
    const int64_t index = (int64_t)position;
    return (double)index == position && index >= 0 && index < cache_positions;
}

/* The name of the first field by which a call places tokens, or NULL. */
const char *penc_placing_field(const posenc_call *call);

#endif
