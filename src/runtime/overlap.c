#include "runtime/overlap.h"

enum { AXES = 3 };

/* The moves along one axis: `step` bytes, taken from `least` to `most` times. */
typedef struct {
    int64_t step, least, most;
} moves;

/* The addresses of a view's first byte, and of the byte after its last. */
typedef struct {
    int64_t first, end;
} extent;

static inline void reach_along(extent *bytes, int64_t size, int64_t step) {
    bytes->first += penc_min((size - 1) * step, 0);
    bytes->end += penc_max((size - 1) * step, 0);
}

static inline int64_t row_bytes(const posenc_tensor *view) {
    return view->dim * penc_dtype_size(view->dtype);
}

/* Relative to the view's `data`. */
static inline extent extent_of(const posenc_tensor *view) {
    extent bytes = {0, row_bytes(view)};
    reach_along(&bytes, view->batch, penc_step(view, view->batch, view->batch_stride));
    reach_along(&bytes, view->seq, penc_step(view, view->seq, view->seq_stride));
    reach_along(&bytes, view->heads, penc_step(view, view->heads, view->head_stride));
    return bytes;
}

static void order_two(moves *larger, moves *smaller) {
    if (larger->step < smaller->step) {
        const moves swapped = *larger;
        *larger = *smaller;
        *smaller = swapped;
    }
}

/* The differences between the row addresses of `b` and of `a`, largest step first. False if the
   views have different steps. */
static bool differences(const posenc_tensor *a, const posenc_tensor *b, moves axes[AXES]) {
    const int64_t sizes[AXES][2] = {{a->batch, b->batch}, {a->seq, b->seq}, {a->heads, b->heads}};
    const int64_t strides[AXES][2] = {{a->batch_stride, b->batch_stride},
                                      {a->seq_stride, b->seq_stride},
                                      {a->head_stride, b->head_stride}};
    for (int i = 0; i < AXES; i++) {
        const int64_t a_last = sizes[i][0] - 1;
        const int64_t b_last = sizes[i][1] - 1;
        const int64_t a_step = penc_step(a, sizes[i][0], strides[i][0]);
        const int64_t b_step = penc_step(b, sizes[i][1], strides[i][1]);
        if (a_last > 0 && b_last > 0 && a_step != b_step) {
            return false;
        }
        const int64_t step = a_last > 0 ? a_step : b_step;
        axes[i] = step < 0 ? (moves){-step, -b_last, a_last} : (moves){step, -a_last, b_last};
    }
    order_two(&axes[0], &axes[1]);
    order_two(&axes[1], &axes[2]);
    order_two(&axes[0], &axes[1]);
    return true;
}

static int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

/* Whether moves along the axes can add up to between `low` and `high`. Where axes nest, as they do
   in all usual layouts, each has a candidate or two. */
static bool can_reach(const moves *axes, int count, int64_t low, int64_t high) {
    if (count == 0 || axes->step == 0) {
        return low <= 0 && 0 <= high;
    }
    int64_t own_low = low;
    int64_t own_high = high;
    for (int i = 1; i < count; i++) {
        own_low -= axes[i].most * axes[i].step;
        own_high -= axes[i].least * axes[i].step;
    }
    const int64_t last = penc_min(floor_divide(own_high, axes->step), axes->most);
    for (int64_t n = penc_max(-floor_divide(-own_low, axes->step), axes->least); n <= last; n++) {
        if (can_reach(axes + 1, count - 1, low - n * axes->step, high - n * axes->step)) {
            return true;
        }
    }
    return false;
}

/* Whether an axis steps over all that lies inside it, which it then joins. */
static inline bool nests(int64_t size, int64_t stride, int64_t *inside) {
    if (size == 1) {
        return true;
    }
    const bool steps_over = penc_abs(stride) >= *inside;
    *inside += (size - 1) * penc_abs(stride);
    return steps_over;
}

static PENC_NOINLINE bool search_self_overlap(const posenc_tensor *view) {
    moves axes[AXES];
    differences(view, view, axes);
    const int64_t within = row_bytes(view) - 1;
    /* Two rows differ first on some axis, and the later one may be taken second. */
    for (int i = 0; i < AXES; i++) {
        axes[i].least = 1;
        if (axes[i].most > 0 && can_reach(axes + i, AXES - i, -within, within)) {
            return true;
        }
    }
    return false;
}

bool penc_overlaps_itself(const posenc_tensor *view) {
    int64_t inside = view->dim;
    if (nests(view->heads, view->head_stride, &inside) &&
        nests(view->seq, view->seq_stride, &inside) &&
        nests(view->batch, view->batch_stride, &inside)) {
        return false;
    }
    return search_self_overlap(view);
}

static bool is_dense(const posenc_tensor *view) {
    const extent bytes = extent_of(view);
    return bytes.end - bytes.first == penc_view_bytes(view) && !penc_overlaps_itself(view);
}

/* For views whose extents meet, with `b` starting `distance` bytes after `a`. */
static PENC_NOINLINE bool known_to_overlap(const posenc_tensor *a, const posenc_tensor *b,
                                           int64_t distance) {
    if (distance == 0 || (is_dense(a) && is_dense(b))) {
        return true;
    }
    moves axes[AXES];
    return differences(a, b, axes) &&
           can_reach(axes, AXES, 1 - row_bytes(b) - distance, row_bytes(a) - 1 - distance);
}

posenc_status penc_check_apart(const posenc_tensor *out, penc_name out_name,
                               const posenc_tensor *other, penc_name other_name,
                               posenc_error *error) {
    if (penc_is_empty(out) || penc_is_empty(other)) {
        return POSENC_OK;
    }
    const int64_t distance = (int64_t)((uintptr_t)other->data - (uintptr_t)out->data);
    const extent ours = extent_of(out);
    const extent theirs = extent_of(other);
    if (distance < ours.end - theirs.first && distance > ours.first - theirs.end &&
        known_to_overlap(out, other, distance)) {
        return PENC_INVALID(error,
                            "%s overlaps %s, which starts %" PRId64
                            " bytes from it; an output must "
                            "be exactly its own input, or share no byte with another view",
                            penc_spell(out_name).text, penc_spell(other_name).text, distance);
    }
    return POSENC_OK;
}
