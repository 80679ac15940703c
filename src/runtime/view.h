/* Checking and addressing tensor views. */
#ifndef PENC_RUNTIME_VIEW_H
#define PENC_RUNTIME_VIEW_H

#include "base/error.h"
#include "base/sizes.h"

/* How a message names a view: `in`, or `in[1]` for one of several. */
typedef struct {
    const char *text;
    int index;
} penc_name;

typedef struct {
    char text[40];
} penc_spelling;

#define PENC_NAME(text) ((penc_name){text, -1})

penc_spelling penc_spell(penc_name name);

typedef enum {
    PENC_INPUT,  /* of values */
    PENC_OUTPUT, /* of values, and must not overlap itself */
    PENC_IDS
} penc_view_role;

static inline bool penc_suits(int32_t dtype, penc_view_role role) {
    if (role == PENC_IDS) {
        return dtype == POSENC_I32 || dtype == POSENC_I64 || dtype == POSENC_F32 ||
               dtype == POSENC_F64;
    }
    return dtype == POSENC_F32 || dtype == POSENC_F16 || dtype == POSENC_BF16;
}

posenc_status penc_check_any_view(const posenc_tensor *view, penc_view_role role, penc_name name,
                                  posenc_error *error);

/* Whether a view is small, token-major and sound, as those of decoding are. Such small factors
   cannot overflow, so this takes a few nanoseconds. */
PENC_INLINE bool penc_is_plain_view(const posenc_tensor *view, penc_view_role role) {
    const uint64_t sizes = ((uint64_t)view->batch - 1) | ((uint64_t)view->seq - 1) |
                           ((uint64_t)view->heads - 1) | ((uint64_t)view->dim - 1);
    const uint64_t strides = (uint64_t)(view->batch_stride | view->seq_stride | view->head_stride);
    return (sizes >> 16 | strides >> 32) == 0 && view->head_stride >= view->dim &&
           (view->seq == 1 || view->seq_stride >= view->heads * view->head_stride) &&
           view->batch_stride >=
               (view->seq - 1) * view->seq_stride + view->heads * view->head_stride &&
           penc_suits(view->dtype, role) && view->device == 0 && view->data &&
           (uintptr_t)view->data % 8 == 0;
}

/* After this, no arithmetic on the view's sizes, or on strides that are used, can overflow. */
PENC_INLINE posenc_status penc_check_view(const posenc_tensor *view, penc_view_role role,
                                          penc_name name, posenc_error *error) {
    return view && penc_is_plain_view(view, role) ? POSENC_OK
                                                  : penc_check_any_view(view, role, name, error);
}

/* Checks one size of a view. `source` says where the wanted size comes from. */
posenc_status penc_fail_size(penc_name name, const char *axis, int64_t size, int64_t wanted,
                             const char *source, posenc_error *error);
#define PENC_TRY_SIZE(view, name, axis, wanted, source, error)                                     \
    PENC_TRY((view)->axis == (wanted)                                                              \
                 ? POSENC_OK                                                                       \
                 : penc_fail_size(name, #axis, (view)->axis, wanted, source, error))

/* Checks a table of `rows` × `columns` weights, which is 1 × rows × 1 × columns. */
posenc_status penc_check_table_shape(const posenc_tensor *table, penc_name name, int64_t rows,
                                     int64_t columns, posenc_error *error);

/* Checks an input and an output of one shape, which are the same view or apart. */
posenc_status penc_check_in_out(const posenc_tensor *in, const posenc_tensor *out, int index,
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
               : view->batch * view->seq * view->heads * view->dim * penc_dtype_size(view->dtype);
}

/* A stride in bytes. That of an axis with one entry is never used, and may hold anything. */
static inline int64_t penc_step(const posenc_tensor *view, int64_t size, int64_t stride) {
    return size > 1 ? stride * penc_dtype_size(view->dtype) : 0;
}

static inline char *penc_element(const posenc_tensor *view, int64_t batch, int64_t token,
                                 int64_t head, int64_t channel) {
    const int64_t elements =
        batch * view->batch_stride + token * view->seq_stride + head * view->head_stride + channel;
    return (char *)view->data + elements * penc_dtype_size(view->dtype);
}

/* The index to use on an axis that is broadcast when it has one entry. */
static inline int64_t penc_broadcast(int64_t size, int64_t index) {
    return size == 1 ? 0 : index;
}

#endif
