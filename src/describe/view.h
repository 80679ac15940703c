/* Checking tensor views. */
#ifndef PENC_DESCRIBE_VIEW_H
#define PENC_DESCRIBE_VIEW_H

#include "describe/overlap.h"

/* A view's role is what its dtype may hold, and this bit if it must not overlap itself. */
enum { PENC_WRITTEN = 1 << 8, PENC_INPUT = PENC_VALUES, PENC_OUTPUT = PENC_VALUES | PENC_WRITTEN };

posenc_status penc_check_any_view(const posenc_tensor *view, int role, penc_name name,
                                  posenc_error *error);

/* Whether a view is small, token-major and sound, as those of decoding are. Such small factors
   cannot overflow, so this takes a few nanoseconds. */
PENC_INLINE bool penc_is_plain_view(const posenc_tensor *view, int role) {
    const uint64_t sizes = ((uint64_t)view->batch - 1) | ((uint64_t)view->seq - 1) |
                           ((uint64_t)view->heads - 1) | ((uint64_t)view->dim - 1);
    const uint64_t strides = (uint64_t)(view->batch_stride | view->seq_stride | view->head_stride);
    return (sizes >> 16 | strides >> 32) == 0 && view->head_stride >= view->dim &&
           (view->seq == 1 || view->seq_stride >= view->heads * view->head_stride) &&
           view->batch_stride >=
               (view->seq - 1) * view->seq_stride + view->heads * view->head_stride &&
           penc_find_dtype(view->dtype)->holds & role &&
           ((strides | (uint64_t)view->dim) & (uint64_t)(penc_block_length(view->dtype) - 1)) ==
               0 &&
           view->device == 0 && view->data && (uintptr_t)view->data % 8 == 0 &&
           !penc_is_unaddressable(view->batch * view->batch_stride, 8);
}

/* After this, no arithmetic on the view's sizes, or on strides that are used, can overflow. */
PENC_INLINE posenc_status penc_check_view(const posenc_tensor *view, int role, penc_name name,
                                          posenc_error *error) {
    return view && penc_is_plain_view(view, role) ? POSENC_OK
                                                  : penc_check_any_view(view, role, name, error);
}

posenc_status penc_check_runs(penc_region region, int role, penc_name name, posenc_error *error);

PENC_INLINE posenc_status penc_check_region(penc_region region, int role, penc_name name,
                                            posenc_error *error) {
    return PENC_UNLIKELY(region.runs.length | region.runs.stride)
               ? penc_check_runs(region, role, name, error)
               : penc_check_view(region.view, role, name, error);
}

/* Checks that a plain array, whose length follows from other arguments, can exist. */
posenc_status penc_fail_array(penc_name name, int64_t count, posenc_error *error);
#define PENC_TRY_ARRAY(array, name, count, error)                                                  \
    PENC_TRY((array) && penc_is_unaddressable(count, sizeof *(array))                              \
                 ? penc_fail_array(name, count, error)                                             \
                 : POSENC_OK)

/* These check one size of a view. `source` says where the wanted size comes from. */
posenc_status penc_fail_size(penc_name name, const char *axis, int64_t size, int64_t wanted,
                             const char *source, bool or_one, posenc_error *error);
#define PENC_TRY_SIZE(view, name, axis, wanted, source, error)                                     \
    PENC_TRY((view)->axis == (wanted)                                                              \
                 ? POSENC_OK                                                                       \
                 : penc_fail_size(name, #axis, (view)->axis, wanted, source, false, error))
#define PENC_TRY_SIZE_OR_ONE(view, name, axis, wanted, source, error)                              \
    PENC_TRY((view)->axis == (wanted) || (view)->axis == 1                                         \
                 ? POSENC_OK                                                                       \
                 : penc_fail_size(name, #axis, (view)->axis, wanted, source, true, error))

posenc_status penc_check_same_shape(const posenc_tensor *a, penc_name a_name,
                                    const posenc_tensor *b, penc_name b_name, posenc_error *error);

/* Checks a table of `rows` × `columns` weights, which is 1 × rows × 1 × columns. */
posenc_status penc_check_table_shape(const posenc_tensor *table, penc_name name, int64_t rows,
                                     int64_t columns, posenc_error *error);

/* Checks an input and an output of one shape, which are the same view or apart. */
posenc_status penc_check_in_out(const posenc_tensor *in, const posenc_tensor *out,
                                posenc_error *error);

#endif
