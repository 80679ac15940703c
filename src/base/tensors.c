/* Views of dense arrays. */
#include <posenc/common.h>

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
