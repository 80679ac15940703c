#include "parts.h"

#include "draw.h"

posenc_tensor draw_any_values(shape wanted, runs *layout) {
    const bool whole_blocks = wanted.dim % 32 == 0 || draw_rarely();
    const int32_t dtype = draw_below(2) == 0 ? POSENC_F32 + draw_below(3)
                                             : POSENC_F8_E4M3 + draw_below(whole_blocks ? 5 : 3);
    if (!layout || draw_below(3) != 2) {
        return draw_values_of(wanted, dtype);
    }
    const int64_t length = (int64_t)1 << draw_below(6);
    layout->length = draw_usually(wanted.dim % length == 0 ? length : 1);
    return draw_values_in_runs(wanted, dtype, layout);
}

static bool takes_scales(const posenc_tensor *values) {
    return values->dtype >= POSENC_F8_E4M3 && values->dtype <= POSENC_I8;
}

static const posenc_tensor *kept(posenc_tensor view) {
    posenc_tensor *copy = scratch(sizeof *copy);
    *copy = view;
    return copy;
}

static const posenc_tensor *draw_scales(const posenc_tensor *values) {
    if (takes_scales(values) ? draw_below(2) == 0 : !draw_rarely()) {
        return NULL;
    }
    return kept(draw_values_of((shape){values->batch, values->seq, values->heads, 1}, POSENC_F32));
}

static const posenc_tensor *draw_parameter(shape wanted) {
    const int use = draw_below(3);
    return use ? kept(draw_values((shape){1, 1, use == 1 ? 1 : wanted.heads, wanted.dim})) : NULL;
}

const posenc_norm *draw_norm(shape wanted) {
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

/* For a part that has its views and their own scales. */
static void draw_scaling(posenc_rope_part *part, shape wanted) {
    const bool lacks_scales = (takes_scales(&part->in) && !part->in_scales) ||
                              (takes_scales(&part->out) && !part->out_scales);
    if (lacks_scales ? draw_below(2) : draw_rarely()) {
        const int64_t heads = draw_below(2) ? wanted.heads : 1;
        const shape each = {1, 1, heads, draw_below(2) ? wanted.dim : 1};
        part->fixed_scales = kept(draw_values_of(each, POSENC_F32));
    }
    if (part->out_scales ? draw_below(2) : draw_rarely()) {
        part->least_scale = draw_real(1e-3);
        part->power_of_two_scales = draw_int32(0, 1);
    }
    const int64_t width = (int64_t)1 << draw_below(7);
    part->hadamard = (int32_t)draw_usually(draw_below(2) && wanted.dim % width == 0 ? width : 0);
}

/* Starts a part with an input of this shape, whose `dim` may change if it does not rotate. */
static posenc_rope_part draw_input(shape *wanted) {
    posenc_rope_part part = {.size = draw_size(sizeof part)};
    part.no_rotation = draw_int32(0, 1);
    if (part.no_rotation) {
        wanted->dim = draw_below(2) ? 1 + draw_below(40) : 32 << draw_below(3);
    }
    runs layout = {0};
    part.in = draw_any_values(*wanted, &layout);
    part.in_run = layout.length;
    part.in_run_stride = layout.stride;
    part.in_scales = draw_scales(&part.in);
    return part;
}

static void work_in_place(posenc_rope_part *part) {
    part->out = part->in;
    part->out_run = part->in_run;
    part->out_run_stride = part->in_run_stride;
    part->out_scales = draw_rarely() ? draw_scales(&part->out) : part->in_scales;
}

/* Unless `other` is NULL, the part has that part's input. */
static posenc_rope_part draw_part(shape wanted, const posenc_rope_part *other) {
    enum { PAGES = 3 };
    posenc_rope_part part = draw_input(&wanted);
    if (other) {
        wanted = (shape){other->in.batch, other->in.seq, other->in.heads, other->in.dim};
        part.no_rotation = other->no_rotation;
        part.in = other->in;
        part.in_scales = other->in_scales;
        part.in_run = other->in_run;
        part.in_run_stride = other->in_run_stride;
    }
    shape stored = wanted;
    if (draw_below(2)) {
        part.paged = draw_int32(0, 1);
        stored.batch = part.paged ? PAGES : 1;
        stored.seq = draw_below(4) == 3 ? 20 : 4;
        part.slots = draw_slots(&part.in, stored.batch * stored.seq);
    }
    if (draw_below(4) == 3) {
        work_in_place(&part);
    } else {
        runs layout = {0};
        part.out = draw_any_values(stored, &layout);
        part.out_run = layout.length;
        part.out_run_stride = layout.stride;
        part.out_scales = draw_scales(&part.out);
    }
    part.norm = draw_below(2) ? draw_norm(wanted) : NULL;
    part.scale = draw_below(2) ? draw_real(0.25) : 0;
    draw_scaling(&part, wanted);
    return part;
}

static int32_t axes_of(const posenc_rope_options *options) {
    return options->axis_count ? options->axis_count : 1;
}

step draw_step(const posenc_rope_options *options) {
    const size_t count = 1 + (size_t)draw_below(3);
    posenc_rope_part *parts = scratch(count * sizeof *parts);
    shape each = draw_shape(1, options->dim);
    for (size_t i = 0; i < count; i++) {
        each.heads = 1 + draw_below(6);
        parts[i] = draw_part(each, i > 0 && draw_below(8) == 7 ? parts : NULL);
    }
    return (step){parts, count, draw_call(&parts->in, axes_of(options), 0)};
}

step draw_caches(const posenc_rope_options *options, int64_t moves) {
    const size_t count = 1 + (size_t)draw_below(3);
    posenc_rope_part *parts = scratch(count * sizeof *parts);
    const int64_t batch = 1 + draw_below(2);
    for (posenc_rope_part *part = parts; part < parts + count; part++) {
        const int32_t paged = batch == 1 ? draw_int32(0, 1) : 0;
        shape each = {paged ? 2 : batch, CACHE_ROWS / (paged ? 2 : 1), 1 + draw_below(6),
                      options->dim};
        *part = draw_input(&each);
        part->paged = paged;
        work_in_place(part);
        draw_scaling(part, each);
    }
    const posenc_tensor tokens = {.batch = parts->paged ? 1 : parts->in.batch, .seq = moves};
    posenc_call *call = draw_call(&tokens, axes_of(options), 0);
    call->operation = (int32_t)draw_usually(POSENC_OP_SHIFT);
    return (step){parts, count, call};
}
