/* Whether views share bytes. */
#ifndef PENC_DESCRIBE_OVERLAP_H
#define PENC_DESCRIBE_OVERLAP_H

#include "describe/view.h"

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

/* The addresses of a view's first byte, and of the byte after its last. */
typedef struct {
    int64_t first, end;
} penc_extent;

static inline bool penc_extents_meet(penc_extent a, penc_extent b) {
    return a.first < b.end && b.first < a.end;
}

/* Without the top byte, which may be a tag, and so that no sum overflows. */
static inline int64_t penc_address(const posenc_tensor *view) {
    return (int64_t)((uint64_t)(uintptr_t)view->data << 8 >> 8);
}

/* For a checked view that is not empty. */
PENC_INLINE penc_extent penc_extent_of(const posenc_tensor *view) {
    const int64_t batch = (view->batch - 1) * view->batch_stride;
    const int64_t seq = (view->seq - 1) * view->seq_stride;
    const int64_t heads = (view->heads - 1) * view->head_stride;
    const int64_t before = PENC_UNLIKELY((batch | seq | heads) < 0)
                               ? penc_min(batch, 0) + penc_min(seq, 0) + penc_min(heads, 0)
                               : 0;
    const int64_t address = penc_address(view);
    return (penc_extent){address + penc_bytes(view->dtype, before),
                         address +
                             penc_bytes(view->dtype, batch + seq + heads - before + view->dim)};
}

/* Exact, for a view that is not empty and whose extent does not overflow. */
bool penc_overlaps_itself(const posenc_tensor *view);

/* Refuses two checked views that share a byte. */
posenc_status penc_check_apart(const posenc_tensor *out, penc_name out_name,
                               const posenc_tensor *other, penc_name other_name,
                               posenc_error *error);

/* A plain array of `count` entries, as a view. */
static inline posenc_tensor penc_array(const void *array, int32_t dtype, int64_t count) {
    return (posenc_tensor){(void *)array, dtype, 0, 1, 1, 1, count, 0, 0, 0};
}

#endif
