#include "describe/placement.h"

#include "describe/overlap.h"

static posenc_status check_ids_view(const penc_positions *positions, int32_t axes,
                                    posenc_error *error) {
    const posenc_tensor *ids = positions->ids;
    const penc_name name = PENC_NAME(penc_ids_name(positions));
    PENC_TRY(penc_check_view(ids, PENC_IDS, name, error));
    PENC_TRY_SIZE_OR_ONE(ids, name, batch, positions->batch, "the tokens' batch", error);
    PENC_TRY_SIZE(ids, name, seq, positions->seq, "the number of tokens", error);
    if (axes != 0) {
        PENC_TRY_SIZE_OR_ONE(ids, name, heads, axes, "the handle's axes", error);
    } else if (ids->heads == 0 || ids->heads > PENC_MAX_AXES) {
        return PENC_INVALID(error, "%s.heads is %" PRId64 "; a position has from 1 to %d axes",
                            name.text, ids->heads, PENC_MAX_AXES);
    }
    PENC_TRY_SIZE(ids, name, dim, 1, "since axes count as heads", error);
    return POSENC_OK;
}

PENC_HOT posenc_status penc_check_placement(const penc_positions *positions, int32_t axes,
                                            posenc_error *error) {
    const int64_t count = positions->sequence_count;
    if (!positions->cu_seqlens && count != positions->batch) {
        return PENC_INVALID(error,
                            "call.sequence_count is %" PRId64
                            "; without cu_seqlens it must be 0 or the batch, %" PRId64,
                            count, positions->batch);
    }
    if (positions->cu_seqlens && (positions->batch != 1 || count < 0)) {
        return PENC_INVALID(
            error,
            "call.cu_seqlens needs a batch of 1 and a sequence_count of at least 0, "
            "not %" PRId64 " and %" PRId64,
            positions->batch, count);
    }
    PENC_TRY_ARRAY(positions->offsets, PENC_NAME("call.offsets"), positions->seq ? count : 0,
                   error);
    PENC_TRY_ARRAY(positions->cu_seqlens, PENC_NAME("call.cu_seqlens"), count + 1, error);
    return positions->ids ? check_ids_view(positions, axes, error) : POSENC_OK;
}

PENC_HOT int penc_list_arrays(const penc_positions *positions, penc_named_array *arrays) {
    const int64_t sequences = positions->sequence_count;
    int count = 0;
    if (positions->ids) {
        arrays[count++] = (penc_named_array){*positions->ids, penc_ids_name(positions)};
    }
    if (positions->offsets && positions->seq != 0) { /* an empty view's batch has no limit */
        arrays[count++] = (penc_named_array){penc_array(positions->offsets, POSENC_I64, sequences),
                                             "call.offsets"};
    }
    if (positions->cu_seqlens) {
        arrays[count++] = (penc_named_array){
            penc_array(positions->cu_seqlens, POSENC_I32, sequences + 1), "call.cu_seqlens"};
    }
    return count;
}

posenc_status penc_check_positions_apart(const penc_positions *positions, const posenc_tensor *out,
                                         penc_name name, posenc_error *error) {
    penc_named_array arrays[PENC_MAX_POSITION_ARRAYS];
    const int count = penc_list_arrays(positions, arrays);
    for (int i = 0; i < count; i++) {
        PENC_TRY(penc_check_apart(out, name, &arrays[i].view, PENC_NAME(arrays[i].name), error));
    }
    return POSENC_OK;
}

const char *penc_placing_field(const posenc_call *call) {
    if (call->offset != 0 || call->offsets) {
        return call->offsets ? "offsets" : "offset";
    }
    if (call->ids || call->cu_seqlens) {
        return call->ids ? "ids" : "cu_seqlens";
    }
    return NULL;
}
