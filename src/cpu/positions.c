#include "cpu/positions.h"

#include <math.h>

#define LIMIT_TEXT "a position must be finite and within +-2^32"

/* Tokens `first` to `end` of a batch entry, and the sum of their offsets. */
typedef struct {
    int64_t batch, first, end, offset;
} sequence;

static inline bool is_whole_type(int32_t dtype) {
    return dtype == POSENC_I32 || dtype == POSENC_I64;
}

static inline int64_t whole_id(const posenc_tensor *ids, const char *at) {
    return ids->dtype == POSENC_I32 ? *(const int32_t *)at : *(const int64_t *)at;
}

static inline double fractional_id(const posenc_tensor *ids, const char *at) {
    return ids->dtype == POSENC_F32 ? *(const float *)at : *(const double *)at;
}

static inline const char *id_at(const posenc_tensor *ids, int64_t batch, int64_t token,
                                int64_t axis) {
    return penc_element(ids, penc_broadcast(ids->batch, batch), token, axis, 0);
}

static inline void include(penc_positions *positions, double lowest, double highest) {
    positions->lowest = lowest < positions->lowest ? lowest : positions->lowest;
    positions->highest = highest > positions->highest ? highest : positions->highest;
}

static PENC_HOT posenc_status check_ids(penc_positions *positions, sequence tokens, bool whole,
                                        posenc_error *error) {
    const posenc_tensor *ids = positions->ids;
    const char *name = penc_ids_name(positions);
    for (int64_t token = tokens.first; token < tokens.end; token++) {
        for (int64_t axis = 0; axis < ids->heads; axis++) {
            const char *at = id_at(ids, tokens.batch, token, axis);
            double position;
            if (is_whole_type(ids->dtype)) {
                int64_t sum;
                position = penc_add_overflows(tokens.offset, whole_id(ids, at), &sum)
                               ? (double)tokens.offset + (double)whole_id(ids, at)
                               : (double)sum;
            } else {
                position = (double)tokens.offset + fractional_id(ids, at);
            }
            if (!(fabs(position) <= (double)PENC_MAX_POSITION)) {
                return PENC_RANGE(error,
                                  "%s puts token %" PRId64 " of batch entry %" PRId64
                                  " at position %.17g; " LIMIT_TEXT,
                                  name, token, tokens.batch, position);
            }
            if (whole && position != (double)(int64_t)position) {
                return PENC_INVALID(error,
                                    "%s puts token %" PRId64 " of batch entry %" PRId64
                                    " at position %.17g; it must be a whole number here",
                                    name, token, tokens.batch, position);
            }
            include(positions, position, position);
        }
    }
    return POSENC_OK;
}

static inline posenc_status check_sequence(penc_positions *positions, sequence tokens,
                                           int64_t index, bool whole, posenc_error *error) {
    const char *offset_name = positions->of_keys ? "call.key_offset" : "offset";
    if (tokens.first == tokens.end) {
        return POSENC_OK;
    }
    if (positions->offsets &&
        penc_add_overflows(positions->offset, positions->offsets[index], &tokens.offset)) {
        return PENC_RANGE(error,
                          "%s %" PRId64 " plus call.offsets[%" PRId64 "], %" PRId64
                          ", overflows; " LIMIT_TEXT,
                          offset_name, positions->offset, index, positions->offsets[index]);
    }
    if (positions->ids) {
        return check_ids(positions, tokens, whole, error);
    }
    const int64_t rise = (tokens.end - tokens.first - 1) * positions->index_step;
    if (tokens.offset < -PENC_MAX_POSITION || tokens.offset > PENC_MAX_POSITION - rise) {
        return PENC_RANGE(error,
                          "%s%s starts the %" PRId64 " tokens of sequence %" PRId64
                          " at position %" PRId64 "; " LIMIT_TEXT,
                          offset_name, positions->offsets ? " with call.offsets" : "",
                          tokens.end - tokens.first, index, tokens.offset);
    }
    include(positions, (double)tokens.offset, (double)(tokens.offset + rise));
    return POSENC_OK;
}

static posenc_status check_packing(const penc_positions *positions, posenc_error *error) {
    const int64_t seq = positions->seq;
    const int32_t *starts = positions->cu_seqlens;
    const int64_t count = positions->sequence_count;
    if (starts[0] != 0 || starts[count] != seq) {
        return PENC_INVALID(error,
                            "call.cu_seqlens runs from %" PRId32 " to %" PRId32
                            " over a sequence_count of %" PRId64
                            "; it must run from 0 to seq, %" PRId64,
                            starts[0], starts[count], count, seq);
    }
    for (int64_t i = 0; i < count; i++) {
        if (starts[i + 1] < starts[i]) {
            return PENC_INVALID(error,
                                "call.cu_seqlens[%" PRId64 "] is %" PRId32 ", after %" PRId32
                                "; it must never decrease",
                                i + 1, starts[i + 1], starts[i]);
        }
    }
    return POSENC_OK;
}

PENC_HOT posenc_status penc_check_any_positions(penc_positions *positions, bool whole,
                                                posenc_error *error) {
    const int64_t seq = positions->seq;
    positions->lowest = INFINITY;
    positions->highest = -INFINITY;
    const int32_t *starts = positions->cu_seqlens;
    int64_t distinct = positions->sequence_count;
    if (starts) {
        PENC_TRY(check_packing(positions, error));
    } else if (penc_batch_agrees(positions)) {
        distinct = penc_min(positions->batch, 1);
    }
    if (seq == 0 || (positions->ids && positions->idle)) {
        return POSENC_OK;
    }
    for (int64_t i = 0; i < distinct; i++) {
        const sequence tokens = starts ? (sequence){0, starts[i], starts[i + 1], positions->offset}
                                       : (sequence){i, 0, seq, positions->offset};
        PENC_TRY(check_sequence(positions, tokens, i, whole, error));
    }
    return POSENC_OK;
}

/* The packed sequence that holds a token. */
static int64_t find_sequence(const penc_positions *positions, int64_t token) {
    int64_t low = 0;
    int64_t high = positions->sequence_count;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        if (positions->cu_seqlens[middle] <= token) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

void penc_get_positions(const penc_positions *positions, int64_t batch, int64_t first,
                        int64_t count, int32_t axis, double *out) {
    const int32_t *starts = positions->cu_seqlens;
    const posenc_tensor *ids = positions->ids;
    int64_t index = starts ? find_sequence(positions, first) : batch;
    for (int64_t token = first; token < first + count; token++) {
        while (starts && token >= starts[index + 1]) {
            index++;
        }
        const int64_t offset =
            positions->offset + (positions->offsets ? positions->offsets[index] : 0);
        if (!ids) {
            *out++ =
                (double)(offset + (token - (starts ? starts[index] : 0)) * positions->index_step);
        } else if (is_whole_type(ids->dtype)) {
            *out++ = (double)(offset + whole_id(ids, id_at(ids, batch, token, axis)));
        } else {
            *out++ = (double)offset + fractional_id(ids, id_at(ids, batch, token, axis));
        }
    }
}
