#include "runtime/view.h"

#include <stdio.h>

#include "runtime/overlap.h"

/* Wraps where it overflows. The sizes then overflow too, so any call refuses the view. */
static int64_t wrapping_product(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

posenc_tensor posenc_tensor_bshd(const void *data, int32_t dtype, int64_t b, int64_t s, int64_t h,
                                 int64_t d) {
    const int64_t token = wrapping_product(h, d);
    return (posenc_tensor){(void *)data, dtype, 0, b, s, h, d, wrapping_product(s, token),
                           token,        d};
}

posenc_tensor posenc_tensor_bhsd(const void *data, int32_t dtype, int64_t b, int64_t h, int64_t s,
                                 int64_t d) {
    const int64_t head = wrapping_product(s, d);
    return (posenc_tensor){(void *)data, dtype, 0, b, s, h, d, wrapping_product(h, head), d, head};
}

penc_spelling penc_spell(penc_name name) {
    penc_spelling spelling;
    snprintf(spelling.text, sizeof spelling.text, name.index < 0 ? "%s" : "%s[%d]", name.text,
             name.index);
    return spelling;
}

posenc_status penc_fail_size(penc_name name, const char *axis, int64_t size, int64_t wanted,
                             const char *source, posenc_error *error) {
    return PENC_INVALID(error, "%s.%s is %" PRId64 "; it must be %" PRId64 ", %s",
                        penc_spell(name).text, axis, size, wanted, source);
}

#define SHAPE_FORMAT "batch %" PRId64 ", seq %" PRId64 ", heads %" PRId64 ", dim %" PRId64
#define SHAPE_OF(view) (view)->batch, (view)->seq, (view)->heads, (view)->dim
#define STRIDES_FORMAT "strides %" PRId64 ", %" PRId64 ", %" PRId64
#define STRIDES_OF(view) (view)->batch_stride, (view)->seq_stride, (view)->head_stride

static inline bool axis_overflows(int64_t size, int64_t stride, int64_t *extent,
                                  int64_t *elements) {
    int64_t reach;
    return size > 1 &&
           (stride == INT64_MIN || penc_multiply_overflows(size - 1, penc_abs(stride), &reach) ||
            penc_add_overflows(*extent, reach, extent) ||
            penc_multiply_overflows(*elements, size, elements));
}

static inline bool overflows(const posenc_tensor *view) {
    /* Beyond any address space, and leaves room to add up the bytes of all views of a call. */
    const int64_t most = INT64_C(1) << 49;
    int64_t extent = view->dim;
    int64_t elements = view->dim;
    return axis_overflows(view->heads, view->head_stride, &extent, &elements) ||
           axis_overflows(view->seq, view->seq_stride, &extent, &elements) ||
           axis_overflows(view->batch, view->batch_stride, &extent, &elements) || extent > most ||
           elements > most;
}

static const char *dtype_name(int32_t dtype) {
    static const char *const names[] = {
        [POSENC_F32] = "float32", [POSENC_F16] = "float16", [POSENC_BF16] = "bfloat16",
        [POSENC_I32] = "int32",   [POSENC_I64] = "int64",   [POSENC_F64] = "float64"};
    return dtype >= POSENC_F32 && dtype <= POSENC_F64 ? names[dtype] : "unknown";
}

posenc_status penc_check_any_view(const posenc_tensor *view, penc_view_role role, penc_name name,
                                  posenc_error *error) {
    if (!view) {
        return PENC_INVALID(error, "%s is NULL", penc_spell(name).text);
    }
    if (!penc_suits(view->dtype, role)) {
        return PENC_INVALID(error, "%s.dtype is %" PRId32 " (%s); it must be POSENC_%s",
                            penc_spell(name).text, view->dtype, dtype_name(view->dtype),
                            role == PENC_IDS ? "I32, _I64, _F32 or _F64" : "F32, _F16 or _BF16");
    }
    if (view->device != 0) {
        return PENC_UNSUPPORTED(error,
                                "%s.device is %" PRId32 "; only 0, host memory, is supported",
                                penc_spell(name).text, view->device);
    }
    if ((view->batch | view->seq | view->heads | view->dim) < 0) {
        return PENC_INVALID(error, "%s has " SHAPE_FORMAT "; no size may be negative",
                            penc_spell(name).text, SHAPE_OF(view));
    }
    if (penc_is_empty(view)) {
        return POSENC_OK;
    }
    if (overflows(view)) {
        return PENC_RANGE(error,
                          "the extent of %s overflows the limit of 2^49 elements: " SHAPE_FORMAT
                          ", " STRIDES_FORMAT,
                          penc_spell(name).text, SHAPE_OF(view), STRIDES_OF(view));
    }
    if (!view->data) {
        return PENC_INVALID(error, "%s.data is NULL, but the view is not empty",
                            penc_spell(name).text);
    }
    if ((uintptr_t)view->data & (uintptr_t)(penc_dtype_size(view->dtype) - 1)) {
        return PENC_INVALID(error,
                            "%s.data is %p; it must be aligned to its %" PRId64 "-byte elements",
                            penc_spell(name).text, view->data, penc_dtype_size(view->dtype));
    }
    if (role == PENC_OUTPUT && penc_overlaps_itself(view)) {
        return PENC_INVALID(error, "%s overlaps itself: " SHAPE_FORMAT ", " STRIDES_FORMAT,
                            penc_spell(name).text, SHAPE_OF(view), STRIDES_OF(view));
    }
    return POSENC_OK;
}

posenc_status penc_check_table_shape(const posenc_tensor *table, penc_name name, int64_t rows,
                                     int64_t columns, posenc_error *error) {
    if (table->batch != 1 || table->seq != rows || table->heads != 1 || table->dim != columns) {
        return PENC_INVALID(error,
                            "%s has " SHAPE_FORMAT "; it must be 1 x %" PRId64 " x 1 x %" PRId64,
                            penc_spell(name).text, SHAPE_OF(table), rows, columns);
    }
    return POSENC_OK;
}

posenc_status penc_check_in_out(const posenc_tensor *in, const posenc_tensor *out, int index,
                                posenc_error *error) {
    const penc_name in_name = {"in", index};
    const penc_name out_name = {"out", index};
    if (!in || !out) {
        return PENC_INVALID(error, "%s is NULL", penc_spell(in ? out_name : in_name).text);
    }
    if (penc_is_same_view(in, out)) {
        return penc_check_view(out, PENC_OUTPUT, out_name, error);
    }
    PENC_TRY(penc_check_view(in, PENC_INPUT, in_name, error));
    PENC_TRY(penc_check_view(out, PENC_OUTPUT, out_name, error));
    if (!penc_is_same_shape(in, out)) {
        return PENC_INVALID(
            error, "shapes differ: %s has " SHAPE_FORMAT ", but %s has " SHAPE_FORMAT,
            penc_spell(in_name).text, SHAPE_OF(in), penc_spell(out_name).text, SHAPE_OF(out));
    }
    return penc_check_apart(out, out_name, in, in_name, error);
}

posenc_status penc_check_gradients(const posenc_tensor *out_gradient,
                                   const posenc_tensor *weights_gradient,
                                   const posenc_tensor *weights, posenc_error *error) {
    const penc_name source = PENC_NAME("out_gradient");
    const penc_name name = PENC_NAME("weights_gradient");
    PENC_TRY(penc_check_view(out_gradient, PENC_INPUT, source, error));
    PENC_TRY(penc_check_view(weights_gradient, PENC_OUTPUT, name, error));
    if (weights_gradient->dtype != POSENC_F32) {
        return PENC_INVALID(error, "weights_gradient.dtype is %" PRId32 "; it must be POSENC_F32",
                            weights_gradient->dtype);
    }
    PENC_TRY(penc_check_table_shape(weights_gradient, name, weights->seq, weights->dim, error));
    return penc_check_apart(weights_gradient, name, out_gradient, source, error);
}
