#include "options.h"

#include "draw.h"

enum { MAX_ENTRIES = 256 };

/* Whether to set a field that only some choices read. */
static bool sets(bool is_read) {
    return is_read != draw_rarely();
}

static const double *draw_reals(int32_t count, double least, double step) {
    double *values = scratch((size_t)count * sizeof *values);
    for (int32_t i = 0; i < count; i++) {
        values[i] = i < 4 ? least + draw_real(step) : values[i - 4];
    }
    return values;
}

static void draw_scaling(posenc_rope_options *o, int32_t pairs) {
    const int32_t scaling = o->scaling = draw_int32(0, POSENC_SCALING_EXPLICIT);
    const bool yarn = scaling == POSENC_SCALING_YARN;
    const bool longrope = scaling == POSENC_SCALING_LONGROPE;
    const bool given = scaling == POSENC_SCALING_EXPLICIT;
    o->base = sets(!given) ? draw_real(1000) : 0;
    o->factor = sets(scaling != POSENC_SCALING_NONE && !given) ? 0.5 + draw_real(0.5) : 0;
    if (sets(scaling >= POSENC_SCALING_DYNAMIC_NTK && scaling <= POSENC_SCALING_LONGROPE)) {
        o->original_length = draw_int(1, 200);
    }
    if (sets(scaling == POSENC_SCALING_LLAMA3)) {
        o->low_frequency_factor = draw_real(0.25);
        o->high_frequency_factor = draw_real(1);
    }
    if (sets(yarn)) {
        o->beta_fast = draw_real(2);
        o->beta_slow = draw_real(0.25);
        o->mscale = draw_real(0.1);
        o->mscale_all_dim = draw_real(0.1);
        o->no_truncate = draw_int32(0, 1);
    }
    o->long_amplitude = sets(longrope) ? draw_real(0.1) : 0;
    o->short_factors = sets(longrope) ? draw_reals(pairs, 1, 0.1) : NULL;
    o->long_factors = sets(longrope) ? draw_reals(pairs, 1, 1) : NULL;
    o->fraction = sets(scaling == POSENC_SCALING_PROPORTIONAL) ? draw_real(1.0 / 31) : 0;
    o->frequencies = sets(given) ? draw_reals(pairs, 0, 0.03) : NULL;
}

static void draw_axes(posenc_rope_options *o, int32_t pairs) {
    o->axis_layout = draw_below(2) ? draw_int32(0, POSENC_AXES_EXPLICIT) : 0;
    const bool has_axes = o->axis_layout != POSENC_AXES_SINGLE;
    const bool by_pair = o->axis_layout == POSENC_AXES_EXPLICIT;
    o->axis_count = sets(has_axes) ? draw_int32(1, 8) : 0;
    if (o->axis_count <= 0 || o->axis_count > MAX_ENTRIES) {
        return;
    }
    if (sets(has_axes && !by_pair)) {
        int32_t *sections = scratch((size_t)o->axis_count * sizeof *sections);
        for (int32_t axis = 0, left = pairs; axis < o->axis_count; axis++) {
            const int32_t share = axis + 1 < o->axis_count ? draw_below(left + 1) : left;
            sections[axis] = (int32_t)draw_usually(share);
            left -= share;
        }
        o->sections = sections;
    }
    if (sets(by_pair)) {
        int32_t *axes = scratch((size_t)pairs * sizeof *axes);
        for (int32_t i = 0; i < pairs; i++) {
            axes[i] = i < 8 ? draw_int32(0, o->axis_count - 1) : axes[i - 8];
        }
        o->pair_axes = axes;
    }
}

posenc_rope_options draw_rope_options(void) {
    posenc_rope_options o = {.size = draw_size(sizeof o)};
    const int32_t pairs = draw_below(4) == 3 ? 16 << draw_below(3) : 1 + draw_below(72);
    const int32_t start = draw_below(2) ? draw_below(9) : 0;
    o.layout = draw_int32(POSENC_LAYOUT_HALF, POSENC_LAYOUT_COMPAT_TILED);
    o.rotary_start = draw_usually(start);
    o.rotary_dim = draw_usually(draw_below(2) ? 2 * pairs : 0);
    o.dim = draw_usually(start + 2 * pairs + (o.rotary_dim ? draw_below(9) : 0));
    o.block_dim = draw_below(8) == 7 ? draw_int(0, 16) : 0;
    o.pair_count = pairs;
    o.sequence_length = draw_int(0, 250);
    o.float32_angles = draw_int32(0, 1);
    o.amplitude = draw_real(0.125);
    o.softmax_multiplier = draw_real(0.125);
    draw_scaling(&o, pairs);
    draw_axes(&o, pairs);
    o.frequency_factors = draw_below(8) == 7 ? draw_reals(pairs, 1, 0.25) : NULL;
    return o;
}

void draw_sinusoidal_axes(posenc_sinusoidal_options *o) {
    const int32_t count = 1 + draw_below(8);
    if (draw_below(2)) {
        o->axis_count = (int32_t)draw_usually(count);
        o->dim = draw_usually(2 * count * (1 + draw_below(9)));
        return;
    }
    int32_t *dims = scratch((size_t)count * sizeof *dims);
    o->dim = 0;
    for (int32_t axis = 0; axis < count; axis++) {
        const int32_t dim = 2 + 2 * draw_below(12);
        dims[axis] = (int32_t)draw_usually(dim);
        o->dim += dim;
    }
    o->axis_count = count;
    o->axis_dims = dims;
}
