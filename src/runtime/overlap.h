/* Whether views share bytes. */
#ifndef PENC_RUNTIME_OVERLAP_H
#define PENC_RUNTIME_OVERLAP_H

#include "runtime/view.h"

static inline bool penc_is_same_shape(const posenc_tensor *a, const posenc_tensor *b) {
    return a->batch == b->batch && a->seq == b->seq && a->heads == b->heads && a->dim == b->dim;
}

static inline bool penc_is_same_view(const posenc_tensor *a, const posenc_tensor *b) {
    return a == b ||
           (a->data == b->data && a->dtype == b->dtype && a->device == b->device &&
            penc_is_same_shape(a, b) && (a->batch == 1 || a->batch_stride == b->batch_stride) &&
            (a->seq == 1 || a->seq_stride == b->seq_stride) &&
            (a->heads == 1 || a->head_stride == b->head_stride));
}

/* Exact, for a view that is not empty and whose extent does not overflow. */
bool penc_overlaps_itself(const posenc_tensor *view);

/* Refuses two checked views that are known to share a byte; see posenc_tensor for when that is. */
posenc_status penc_check_apart(const posenc_tensor *out, penc_name out_name,
                               const posenc_tensor *other, penc_name other_name,
                               posenc_error *error);

/* The same for a plain array of `count` entries. */
static inline posenc_status penc_check_array_apart(const posenc_tensor *out, penc_name out_name,
                                                   const void *array, int32_t dtype, int64_t count,
                                                   penc_name array_name, posenc_error *error) {
    const posenc_tensor view = {(void *)array, dtype, 0, 1, 1, 1, count, 0, 0, 0};
    return penc_check_apart(out, out_name, &view, array_name, error);
}

#endif
