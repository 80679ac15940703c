/* Where the elements of a view lie. */
#ifndef PENC_DESCRIBE_LAYOUT_H
#define PENC_DESCRIBE_LAYOUT_H

#include "base/compiler.h"
#include "base/dtypes.h"
#include "base/sizes.h"

static inline bool penc_is_empty(const posenc_tensor *view) {
    return view->batch == 0 || view->seq == 0 || view->heads == 0 || view->dim == 0;
}

/* The bytes of a checked view's elements. */
static inline int64_t penc_view_bytes(const posenc_tensor *view) {
    return penc_is_empty(view)
               ? 0
               : penc_bytes(view->dtype, view->batch * view->seq * view->heads * view->dim);
}

/* A stride in bytes. That of an axis with one entry is never used, and may hold anything. */
static inline int64_t penc_stride(const posenc_tensor *view, int64_t size, int64_t stride) {
    return size > 1 ? penc_bytes(view->dtype, stride) : 0;
}

static inline int64_t penc_batch_step(const posenc_tensor *view) {
    return penc_stride(view, view->batch, view->batch_stride);
}

static inline int64_t penc_token_step(const posenc_tensor *view) {
    return penc_stride(view, view->seq, view->seq_stride);
}

static inline int64_t penc_head_step(const posenc_tensor *view) {
    return penc_stride(view, view->heads, view->head_stride);
}

static inline char *penc_element(const posenc_tensor *view, int64_t batch, int64_t token,
                                 int64_t head, int64_t channel) {
    const int64_t elements =
        batch * view->batch_stride + token * view->seq_stride + head * view->head_stride + channel;
    return (char *)view->data + penc_bytes(view->dtype, elements);
}

/* The index to use on an axis that is broadcast when it has one entry. */
static inline int64_t penc_broadcast(int64_t size, int64_t index) {
    return size == 1 ? 0 : index;
}

/* Where a head starts in a view that may be NULL, or may have one head that stands for all. */
static inline void *penc_head_address(const posenc_tensor *view, int64_t batch, int64_t token,
                                      int64_t head) {
    return view ? penc_element(view, batch, token, penc_broadcast(view->heads, head), 0) : NULL;
}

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

/* Drops the address's top byte, which may be a tag. No sum of such addresses overflows. */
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

/* How the channels of a head lie: in runs of `length`, or side by side if that is 0. */
typedef struct {
    int64_t length, stride;
} penc_runs;

/* The elements of a view that may have runs. */
typedef struct {
    const posenc_tensor *view;
    penc_runs runs;
} penc_region;

static inline penc_region penc_whole(const posenc_tensor *view) {
    return (penc_region){view, {0, 0}};
}

/* The channels that lie side by side. */
static inline int64_t penc_run_length(penc_region region) {
    return region.runs.length ? region.runs.length : region.view->dim;
}

static inline int64_t penc_run_count(penc_region region) {
    return region.runs.length ? region.view->dim / region.runs.length : 1;
}

static inline bool penc_is_same_region(penc_region a, penc_region b) {
    return penc_is_same_view(a.view, b.view) && a.runs.length == b.runs.length &&
           a.runs.stride == b.runs.stride;
}

PENC_INLINE penc_extent penc_region_extent(penc_region region) {
    const posenc_tensor *view = region.view;
    penc_extent bytes = penc_extent_of(view);
    if (PENC_UNLIKELY(region.runs.length != 0)) {
        const int64_t reach = (penc_run_count(region) - 1) * region.runs.stride;
        bytes.first += penc_bytes(view->dtype, penc_min(reach, 0));
        bytes.end += penc_bytes(view->dtype, penc_max(reach, 0) + region.runs.length - view->dim);
    }
    return bytes;
}

/* A plain array of `count` entries, as a view. */
static inline posenc_tensor penc_array(const void *array, int32_t dtype, int64_t count) {
    return (posenc_tensor){(void *)array, dtype, 0, 1, 1, 1, count, 0, 0, 0};
}

#endif
