/* Checking and addressing tensor views. */
#ifndef PENC_DESCRIBE_VIEW_H
#define PENC_DESCRIBE_VIEW_H

#include "base/dtypes.h"
#include "base/error.h"
#include "base/sizes.h"

/* How a message names a view. A # in the text stands for the index in brackets, if it has one. */
typedef struct {
    const char *text;
    int index;
} penc_name;

typedef struct {
    char text[40];
} penc_spelling;

#define PENC_NAME(text) ((penc_name){text, -1})

penc_spelling penc_spell(penc_name name);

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

/* Checks the two views of an `accumulate_gradient` call. */
posenc_status penc_check_gradients(const posenc_tensor *out_gradient,
                                   const posenc_tensor *weights_gradient,
                                   const posenc_tensor *weights, posenc_error *error);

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

#endif
