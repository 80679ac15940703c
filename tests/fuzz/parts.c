#include "parts.h"

#include "draw.h"

static posenc_tensor draw_any_values(shape wanted) {
    if (draw_below(2) == 0) {
        return draw_values(wanted);
    }
    const bool whole_blocks = wanted.dim % 32 == 0 || draw_rarely();
    return draw_values_of(wanted, POSENC_F8_E4M3 + draw_below(whole_blocks ? 5 : 3));
}

static const posenc_tensor *kept(posenc_tensor view) {
    posenc_tensor *copy = scratch(sizeof *copy);
    *copy = view;
    return copy;
}

static const posenc_tensor *draw_scales(const posenc_tensor *values) {
    const bool takes_scales = values->dtype >= POSENC_F8_E4M3 && values->dtype <= POSENC_I8;
    if (takes_scales ? draw_below(2) == 0 : !draw_rarely()) {
        return NULL;
    }
    return kept(draw_values_of((shape){values->batch, values->seq, values->heads, 1}, POSENC_F32));
}

static const posenc_tensor *draw_parameter(shape wanted) {
    const int use = draw_below(3);
    return use ? kept(draw_values((shape){1, 1, use == 1 ? 1 : wanted.heads, wanted.dim})) : NULL;
}

static const posenc_norm *draw_norm(shape wanted) {
    posenc_norm *norm = scratch(sizeof *norm);
    norm->size = draw_size(sizeof *norm);
    norm->kind = draw_int32(POSENC_NORM_RMS, POSENC_NORM_LAYER);
    norm->epsilon = draw_real(1e-6);
    norm->weight = draw_parameter(wanted);
    norm->bias = draw_parameter(wanted);
    norm->weight_offset = norm->weight || draw_rarely() ? draw_real(0.5) : 0;
    norm->across_heads = draw_int32(0, 1);
    norm->after_rotation = draw_int32(0, 1);
    return norm;
}

/* Its input is `shared`, or else has this shape unless it does not rotate. */
static posenc_rope_part draw_part(shape wanted, const posenc_tensor *shared) {
    enum { PAGES = 3, PAGE_ROWS = 4 };
    posenc_rope_part part = {.size = draw_size(sizeof part)};
    part.no_rotation = draw_int32(0, 1);
    if (part.no_rotation) {
        wanted.dim = draw_below(2) ? 1 + draw_below(40) : 32 << draw_below(3);
    }
    if (shared) {
        wanted = (shape){shared->batch, shared->seq, shared->heads, shared->dim};
    }
    part.in = shared ? *shared : draw_any_values(wanted);
    part.in_scales = draw_scales(&part.in);
    shape stored = wanted;
    if (draw_below(2)) {
        part.paged = draw_int32(0, 1);
        stored.batch = part.paged ? PAGES : 1;
        stored.seq = PAGE_ROWS;
        part.slots = draw_slots(&part.in, stored.batch * stored.seq);
    }
    const bool in_place = draw_below(4) == 3;
    part.out = in_place ? part.in : draw_any_values(stored);
    part.out_scales = in_place && draw_below(2) ? part.in_scales : draw_scales(&part.out);
    part.norm = draw_below(2) ? draw_norm(wanted) : NULL;
    if (draw_below(2)) {
        part.hadamard = (int32_t)draw_usually(1 << draw_below(7));
    }
    part.scale = draw_below(2) ? draw_real(0.25) : 0;
    return part;
}

step draw_step(const posenc_rope_options *options) {
    const size_t count = 1 + (size_t)draw_below(3);
    posenc_rope_part *parts = scratch(count * sizeof *parts);
    shape each = draw_shape(1, options->dim);
    for (size_t i = 0; i < count; i++) {
        each.heads = 1 + draw_below(6);
        parts[i] = draw_part(each, i > 0 && draw_below(8) == 7 ? &parts->in : NULL);
    }
    const int32_t axes = options->axis_count ? options->axis_count : 1;
    return (step){parts, count, draw_call(&parts->in, axes, 0)};
}
