#include "describe/view.h"

posenc_status penc_fail_size(penc_name name, const char *axis, int64_t size, int64_t wanted,
                             const char *source, bool or_one, posenc_error *error) {
    return PENC_INVALID(error, "%s.%s is %" PRId64 "; it must be %" PRId64 ", %s%s",
                        penc_spell(name).text, axis, size, wanted, source,
                        or_one && wanted != 1 ? ", or else 1" : "");
}

#define SHAPE_FORMAT "batch %" PRId64 ", seq %" PRId64 ", heads %" PRId64 ", dim %" PRId64
#define SHAPE_OF(view) (view)->batch, (view)->seq, (view)->heads, (view)->dim
#define STRIDES_FORMAT "strides %" PRId64 ", %" PRId64 ", %" PRId64
#define STRIDES_OF(view) (view)->batch_stride, (view)->seq_stride, (view)->head_stride

/* Beyond any address space, and leaves room to add up the bytes of all views of a call. */
#define MOST_ELEMENTS (INT64_C(1) << 49)

static inline bool axis_overflows(int64_t size, int64_t stride, int64_t *extent,
                                  int64_t *elements) {
    int64_t reach;
    return size > 1 &&
           (stride == INT64_MIN || penc_multiply_overflows(size - 1, penc_abs(stride), &reach) ||
            penc_add_overflows(*extent, reach, extent) ||
            penc_multiply_overflows(*elements, size, elements));
}

static inline bool overflows(const posenc_tensor *view) {
    int64_t extent = view->dim;
    int64_t elements = view->dim;
    return axis_overflows(view->heads, view->head_stride, &extent, &elements) ||
           axis_overflows(view->seq, view->seq_stride, &extent, &elements) ||
           axis_overflows(view->batch, view->batch_stride, &extent, &elements) ||
           extent > MOST_ELEMENTS || elements > MOST_ELEMENTS;
}

static const char *dtypes_for(int role) {
    if (role & PENC_FLOAT32) {
        return "F32";
    }
    if (role & PENC_IDS && role & PENC_VALUES) {
        return "F32, or another of posenc_dtypes";
    }
    if (role & PENC_IDS) {
        return "I32, _I64, _F32 or _F64";
    }
    return role & PENC_QUANTISED ? "F32, _F16, _BF16, _F8_E4M3, _F8_E5M2, _I8, _Q8_0 or _Q4_0"
                                 : "F32, _F16 or _BF16";
}

static bool splits_a_block(const posenc_tensor *view) {
    const int64_t used = view->dim | (view->batch > 1 ? view->batch_stride : 0) |
                         (view->seq > 1 ? view->seq_stride : 0) |
                         (view->heads > 1 ? view->head_stride : 0);
    return (used & (penc_block_length(view->dtype) - 1)) != 0;
}

posenc_status penc_check_any_view(const posenc_tensor *view, int role, penc_name name,
                                  posenc_error *error) {
    if (!view) {
        return PENC_INVALID(error, "%s is NULL", penc_spell(name).text);
    }
    const penc_dtype *type = penc_find_dtype(view->dtype);
    if (!(type->holds & role)) {
        return PENC_INVALID(error, "%s.dtype is %" PRId32 " (%s); it must be POSENC_%s",
                            penc_spell(name).text, view->dtype, type->name, dtypes_for(role));
    }
    if (view->device != 0) {
        return PENC_UNSUPPORTED(
            error, "%s.device is %" PRId32 "; it must be 0, since other values are reserved",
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
    const penc_extent extent = penc_extent_of(view);
    if (penc_is_unaddressable(extent.end - extent.first, 1)) {
        return PENC_RANGE(error, "the extent of %s is %" PRId64 " bytes" PENC_UNADDRESSABLE,
                          penc_spell(name).text, extent.end - extent.first);
    }
    if (!view->data) {
        return PENC_INVALID(error, "%s.data is NULL, but the view is not empty",
                            penc_spell(name).text);
    }
    if ((uintptr_t)view->data & (uintptr_t)(type->alignment - 1)) {
        return PENC_INVALID(error, "%s.data is %p; %s must be aligned to %" PRId32 " bytes",
                            penc_spell(name).text, view->data, type->name, type->alignment);
    }
    if (splits_a_block(view)) {
        return PENC_INVALID(error,
                            "%s would split a block of %s: dim %" PRId64 " and " STRIDES_FORMAT
                            " count values, and must be multiples of %" PRId64,
                            penc_spell(name).text, type->name, view->dim, STRIDES_OF(view),
                            penc_block_length(view->dtype));
    }
    if (role & PENC_WRITTEN && penc_overlaps_itself(penc_whole(view))) {
        return PENC_INVALID(error, "%s overlaps itself: " SHAPE_FORMAT ", " STRIDES_FORMAT,
                            penc_spell(name).text, SHAPE_OF(view), STRIDES_OF(view));
    }
    return POSENC_OK;
}

posenc_status penc_check_runs(penc_region region, int role, penc_name name, posenc_error *error) {
    const posenc_tensor *view = region.view;
    const penc_runs runs = region.runs;
    PENC_TRY(penc_check_view(view, role & ~PENC_WRITTEN, name, error));
    if (runs.length <= 0 || view->dim % runs.length != 0 ||
        (runs.length | runs.stride) % penc_block_length(view->dtype) != 0) {
        return PENC_INVALID(error,
                            "%s_run is %" PRId64 " and its stride %" PRId64 "; both are 0, or the "
                            "run divides dim, %" PRId64
                            ", and both count whole blocks of the dtype",
                            penc_spell(name).text, runs.length, runs.stride, view->dim);
    }
    if (view->dim > PENC_MAX_DIM_IN_RUNS) {
        return PENC_RANGE(error, "%s.dim is %" PRId64 "; the limit is %d for a head in runs",
                          penc_spell(name).text, view->dim, PENC_MAX_DIM_IN_RUNS);
    }
    if (penc_is_empty(view)) {
        return POSENC_OK;
    }
    const bool fits = runs.stride >= -MOST_ELEMENTS / view->dim * runs.length &&
                      runs.stride <= MOST_ELEMENTS / view->dim * runs.length;
    const penc_extent bytes = fits ? penc_region_extent(region) : (penc_extent){0, 0};
    if (!fits || penc_is_unaddressable(bytes.end - bytes.first, 1)) {
        return PENC_RANGE(error, "%s_run_stride is %" PRId64 ", which spans more than a view may",
                          penc_spell(name).text, runs.stride);
    }
    if (role & PENC_WRITTEN && penc_overlaps_itself(region)) {
        return PENC_INVALID(error,
                            "%s overlaps itself: " SHAPE_FORMAT ", " STRIDES_FORMAT
                            ", runs of %" PRId64 " every %" PRId64,
                            penc_spell(name).text, SHAPE_OF(view), STRIDES_OF(view), runs.length,
                            runs.stride);
    }
    return POSENC_OK;
}

posenc_status penc_fail_array(penc_name name, int64_t count, posenc_error *error) {
    return PENC_RANGE(error, "%s would have %" PRId64 " entries" PENC_UNADDRESSABLE,
                      penc_spell(name).text, count);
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

posenc_status penc_check_same_shape(const posenc_tensor *a, penc_name a_name,
                                    const posenc_tensor *b, penc_name b_name, posenc_error *error) {
    if (!penc_is_same_shape(a, b)) {
        return PENC_INVALID(
            error, "shapes differ: %s has " SHAPE_FORMAT ", but %s has " SHAPE_FORMAT,
            penc_spell(a_name).text, SHAPE_OF(a), penc_spell(b_name).text, SHAPE_OF(b));
    }
    return POSENC_OK;
}

posenc_status penc_check_in_out(const posenc_tensor *in, const posenc_tensor *out,
                                posenc_error *error) {
    const penc_name in_name = PENC_NAME("in");
    const penc_name out_name = PENC_NAME("out");
    PENC_TRY_NOT_NULL(in, error);
    PENC_TRY_NOT_NULL(out, error);
    if (penc_is_same_view(in, out)) {
        return penc_check_view(out, PENC_OUTPUT, out_name, error);
    }
    PENC_TRY(penc_check_view(in, PENC_INPUT, in_name, error));
    PENC_TRY(penc_check_view(out, PENC_OUTPUT, out_name, error));
    PENC_TRY(penc_check_same_shape(in, in_name, out, out_name, error));
    return penc_check_apart(out, out_name, in, in_name, error);
}
