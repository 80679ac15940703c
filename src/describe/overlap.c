#include "describe/overlap.h"

enum { VIEW_AXES = 4 /* batch entries, tokens, heads and runs */ };

/* The moves along one axis: `step` bytes, taken from `least` to `most` times. */
typedef struct {
    int64_t step, least, most;
} axis_moves;

/* The moves from one view's strips to another's, largest step first. */
typedef struct {
    int count;
    axis_moves axes[2 * VIEW_AXES];
} distances;

static void axes_of(penc_region region, axis_moves axes[VIEW_AXES]) {
    const posenc_tensor *view = region.view;
    const int64_t runs = penc_run_count(region);
    axes[0] = (axis_moves){penc_batch_step(view), 0, view->batch - 1};
    axes[1] = (axis_moves){penc_token_step(view), 0, view->seq - 1};
    axes[2] = (axis_moves){penc_head_step(view), 0, view->heads - 1};
    axes[3] = (axis_moves){penc_stride(view, runs, region.runs.stride), 0, runs - 1};
}

static int64_t run_bytes(penc_region region) {
    return penc_bytes(region.view->dtype, penc_run_length(region));
}

static void add_moves(distances *all, axis_moves axis) {
    if (axis.step == 0) {
        return;
    }
    axis = axis.step < 0 ? (axis_moves){-axis.step, -axis.most, -axis.least} : axis;
    for (int i = 0; i < all->count; i++) {
        if (all->axes[i].step == axis.step) {
            all->axes[i].least += axis.least;
            all->axes[i].most += axis.most;
            return;
        }
    }
    int at = all->count++;
    for (; at > 0 && all->axes[at - 1].step < axis.step; at--) {
        all->axes[at] = all->axes[at - 1];
    }
    all->axes[at] = axis;
}

/* Whether moves along the axes can add up to between `low` and `high`. Where axes nest, as they do
   in all usual layouts, each has a candidate or two. */
static bool can_reach(const axis_moves *axes, int count, int64_t low, int64_t high) {
    if (count == 0) {
        return low <= 0 && 0 <= high;
    }
    int64_t own_low = low;
    int64_t own_high = high;
    for (int i = 1; i < count; i++) {
        own_low -= axes[i].most * axes[i].step;
        own_high -= axes[i].least * axes[i].step;
    }
    const int64_t last = penc_min(penc_floor_divide(own_high, axes->step), axes->most);
    for (int64_t n = penc_max(-penc_floor_divide(-own_low, axes->step), axes->least); n <= last;
         n++) {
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

static PENC_NOINLINE bool search_self_overlap(penc_region region) {
    axis_moves axes[VIEW_AXES];
    axes_of(region, axes);
    distances all = {0};
    for (int i = 0; i < VIEW_AXES; i++) {
        const int before = all.count;
        add_moves(&all, (axis_moves){axes[i].step, -axes[i].most, axes[i].most});
        if (axes[i].most > 0 && all.count == before) {
            return true; /* its step is zero, or another axis's */
        }
    }
    const int64_t within = run_bytes(region) - 1;
    /* Two strips differ first on some axis, and the later one may be taken second. */
    for (int i = 0; i < all.count; i++) {
        all.axes[i].least = 1;
        if (can_reach(all.axes + i, all.count - i, -within, within)) {
            return true;
        }
    }
    return false;
}

bool penc_overlaps_itself(penc_region region) {
    const posenc_tensor *view = region.view;
    int64_t token_major = view->dim;
    int64_t head_major = view->dim;
    const bool nested = (nests(view->heads, view->head_stride, &token_major) &&
                         nests(view->seq, view->seq_stride, &token_major) &&
                         nests(view->batch, view->batch_stride, &token_major)) ||
                        (nests(view->seq, view->seq_stride, &head_major) &&
                         nests(view->heads, view->head_stride, &head_major) &&
                         nests(view->batch, view->batch_stride, &head_major));
    return (!nested || region.runs.length != 0) && search_self_overlap(region);
}

/* For views whose extents meet, with `b` starting `distance` bytes after `a`. */
static PENC_NOINLINE bool share_a_byte(penc_region a, penc_region b, int64_t distance) {
    axis_moves from[VIEW_AXES];
    axis_moves to[VIEW_AXES];
    axes_of(a, from);
    axes_of(b, to);
    distances all = {0};
    for (int i = 0; i < VIEW_AXES; i++) {
        add_moves(&all, (axis_moves){from[i].step, -from[i].most, 0});
        add_moves(&all, to[i]);
    }
    return can_reach(all.axes, all.count, 1 - run_bytes(b) - distance, run_bytes(a) - 1 - distance);
}

posenc_status penc_check_regions_apart(penc_region out, penc_name out_name, penc_region other,
                                       penc_name other_name, posenc_error *error) {
    if (penc_is_empty(out.view) || penc_is_empty(other.view)) {
        return POSENC_OK;
    }
    const int64_t distance = penc_address(other.view) - penc_address(out.view);
    if (penc_extents_meet(penc_region_extent(out), penc_region_extent(other)) &&
        share_a_byte(out, other, distance)) {
        return PENC_INVALID(error,
                            "%s overlaps %s, which starts %" PRId64
                            " bytes from it; an output must "
                            "be exactly its own input, or share no byte with another view",
                            penc_spell(out_name).text, penc_spell(other_name).text, distance);
    }
    return POSENC_OK;
}
