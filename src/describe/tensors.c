/* The public functions that make views. */
#include "base/options.h"
#include "describe/view.h"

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

posenc_status posenc_tensor_narrow(const posenc_tensor *view, int32_t axis, int64_t start,
                                   int64_t count, posenc_tensor *narrowed, posenc_error *error) {
    static const char *const names[] = {"batch", "seq", "heads", "dim"};
    const int any_dtype = PENC_VALUES | PENC_IDS | PENC_QUANTISED;
    PENC_TRY(penc_check_view(view, any_dtype, PENC_NAME("view"), error));
    PENC_TRY_NOT_NULL(narrowed, error);
    PENC_TRY(penc_check_choice("axis", axis, POSENC_ALONG_BATCH, POSENC_ALONG_DIM, error));
    posenc_tensor cut = *view;
    int64_t *const sizes[] = {&cut.batch, &cut.seq, &cut.heads, &cut.dim};
    const int index = axis - POSENC_ALONG_BATCH;
    if (start < 0 || count < 0 || count > *sizes[index] - start) {
        return PENC_RANGE(error,
                          "start is %" PRId64 " and count %" PRId64
                          "; they must lie within view.%s, %" PRId64,
                          start, count, names[index], *sizes[index]);
    }
    const int64_t block = penc_block_length(view->dtype);
    if (axis == POSENC_ALONG_DIM && (start | count) % block != 0) {
        return PENC_INVALID(error,
                            "start is %" PRId64 " and count %" PRId64 ", which would split a block "
                            "of %s; they must be multiples of %" PRId64,
                            start, count, penc_dtypes[view->dtype].name, block);
    }
    *sizes[index] = count;
    if (!penc_is_empty(&cut)) {
        int64_t first[] = {0, 0, 0, 0};
        first[index] = start;
        cut.data = penc_element(view, first[0], first[1], first[2], first[3]);
    }
    *narrowed = cut;
    return POSENC_OK;
}
