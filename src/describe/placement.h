/* How a call places its tokens. The positions themselves lie in arrays, which a back end checks. */
#ifndef PENC_DESCRIBE_PLACEMENT_H
#define PENC_DESCRIBE_PLACEMENT_H

#include "describe/view.h"

typedef struct {
    int64_t batch, seq;
    int64_t offset;
    const int64_t *offsets;
    const int32_t *cu_seqlens;
    int64_t sequence_count;
    const posenc_tensor *ids;
    int64_t index_step; /* 1 adds each token's index in its sequence; 0 under shift */
    /* The call's views are empty, so its ids are never read. They may repeat with no memory behind
       them, and would then take hours. */
    bool idle;
    bool of_keys;           /* for messages */
    double lowest, highest; /* over all tokens and axes, once the CPU has checked them */
} penc_positions;

static inline bool penc_has_arrays(const penc_positions *positions) {
    return positions->ids || positions->offsets || positions->cu_seqlens;
}

static inline const char *penc_ids_name(const penc_positions *positions) {
    return positions->of_keys ? "call.key_ids" : "call.ids";
}

/* `axes` is how many the ids may have, besides one; 0 for any number. */
posenc_status penc_check_placement(const penc_positions *positions, int32_t axes,
                                   posenc_error *error);

/* Describes the positions of `batch` × `seq` tokens, and checks the shapes of their arrays. */
PENC_INLINE posenc_status penc_describe_tokens(const posenc_call *call, int64_t batch, int64_t seq,
                                               int32_t axes, penc_positions *positions,
                                               posenc_error *error) {
    const bool counted = call->cu_seqlens || call->sequence_count != 0;
    /* Field by field, since compilers would first clear the whole with a slow string instruction.
     */
    positions->batch = batch;
    positions->seq = seq;
    positions->offset = call->offset;
    positions->offsets = call->offsets;
    positions->cu_seqlens = call->cu_seqlens;
    positions->sequence_count = counted ? call->sequence_count : batch;
    positions->ids = call->ids;
    positions->index_step = call->operation != POSENC_OP_SHIFT;
    positions->idle = positions->of_keys = false;
    return counted || call->ids ? penc_check_placement(positions, axes, error) : POSENC_OK;
}

/* The same for the keys of a score matrix. */
static inline posenc_status penc_describe_keys(const posenc_call *call, int64_t batch, int64_t keys,
                                               int32_t axes, penc_positions *positions,
                                               posenc_error *error) {
    *positions = (penc_positions){.batch = batch,
                                  .seq = keys,
                                  .offset = call->key_offset,
                                  .sequence_count = batch,
                                  .ids = call->key_ids,
                                  .index_step = 1,
                                  .of_keys = true};
    return penc_check_placement(positions, axes, error);
}

typedef struct {
    posenc_tensor view;
    const char *name;
} penc_named_array;

enum { PENC_MAX_POSITION_ARRAYS = 3 };

/* Lists the arrays that the positions come from, and returns how many. */
int penc_list_arrays(const penc_positions *positions, penc_named_array *arrays);

/* Refuses an output that would overwrite any of them. */
posenc_status penc_check_positions_apart(const penc_positions *positions, const posenc_tensor *out,
                                         penc_name name, posenc_error *error);

static inline int32_t penc_given_axes(const penc_positions *positions) {
    return positions->ids ? (int32_t)positions->ids->heads : 1;
}

/* Whether all batch entries have the same positions. */
static inline bool penc_batch_agrees(const penc_positions *positions) {
    return !positions->offsets && (!positions->ids || positions->ids->batch == 1);
}

/* The name of the first field by which a call places tokens, or NULL. */
const char *penc_placing_field(const posenc_call *call);

#endif
