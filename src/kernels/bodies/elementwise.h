/* Copying, scaling and adding strips. */
#ifndef PENC_KERNELS_BODIES_ELEMENTWISE_H
#define PENC_KERNELS_BODIES_ELEMENTWISE_H

#include "kernels/bodies/strips.h"

PENC_INLINE vf copied(formats f, const char *in, lane_set at) {
    const vf value = load_lanes(f.in, in, at);
    /* float16 conversions quiet a NaN by themselves. */
    return f.in == f.out || f.out == POSENC_F16 ? value : vf_quiet(value);
}

/* Moved as 32-bit words, so that every bit survives. */
PENC_INLINE void copy_bytes(strip s, int64_t bytes) {
    const formats words = FORMATS(POSENC_F32, POSENC_F32);
    FILL_STRIP(words, s, bytes >> 2, copied, s.in);
    for (int64_t at = bytes & -4; at < bytes; at++) {
        s.out[at] = s.in[at];
    }
}

PENC_INLINE void copy_strip(formats f, strip s, int64_t width) {
    if (f.in == f.out) {
        copy_bytes(s, penc_bytes(f.in, width));
    } else {
        FILL_STRIP(f, s, width, copied, s.in);
    }
}

PENC_INLINE void copy_strips(formats f, const penc_strips *given, const void *arguments) {
    (void)arguments;
    penc_strips strips = copy_of(given);
    if (strips.in_step == penc_bytes(f.in, strips.width) &&
        strips.out_step == penc_bytes(f.out, strips.width)) {
        strips.width *= strips.count;
        strips.count = 1;
    }
    if (!f.variable && strips.count == 1 && !(strips.in_ahead | strips.out_ahead)) {
        copy_strip(f, (strip){.in = strips.in, .out = strips.out}, strips.width);
        return;
    }
    for (int64_t n = 0; n < strips.count; n++) {
        copy_strip(f, strip_at(&strips, n), strips.width);
    }
}
DEFINE_BY_DTYPE(copy_strips)

static void copy_kernel(const penc_strips *strips, const void *arguments) {
    static const penc_kernels_by_dtype kernels = BY_DTYPE(copy_strips);
    const bool quantised = strips->in_dtype > POSENC_BF16; /* the rare kernel takes any dtype */
    penc_for_dtypes(kernels, quantised ? POSENC_F16 : strips->in_dtype,
                    quantised ? POSENC_BF16 : strips->out_dtype)(strips, arguments);
}

PENC_INLINE vf imported(formats f, const char *in, float offset, lane_set at) {
    return vf_quiet(load_lanes(f.in, in, at) + offset);
}

PENC_INLINE void import_strip(formats f, strip s, float offset, int64_t count) {
    /* Adding -0 changes no value, not even -0. */
    FILL_STRIP(f, s, count, imported, s.in, offset != 0 ? offset : -0.0F);
}

static void import_kernel(const void *in, int32_t dtype, float offset, float *out, int64_t count) {
    SPECIALISE_INPUT(dtype, import_strip, ((strip){.in = in, .out = (char *)out}), offset, count);
}

PENC_INLINE vf scaled(formats f, const char *in, vf scale, lane_set at) {
    return load_lanes(f.in, in, at) * scale;
}

PENC_INLINE void scale_strips(formats f, penc_strips strips, const float *scales) {
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        const vf scale = vf_set(scales[s.token]);
        FILL_STRIP(f, s, strips.width, scaled, s.in, scale);
    }
}

static void scale_kernel(const penc_strips *strips, const void *arguments) {
    SPECIALISE(strips, scale_strips, copy_of(strips),
               ((const penc_scale_arguments *)arguments)->scales);
}

/* What is added to one strip, and what scales it first. */
typedef struct {
    const char *first;
    int dtype;
    int64_t ahead;
    float scale;
    bool scales;
} term_strip;

PENC_INLINE vf added(formats f, const char *in, term_strip terms, lane_set at) {
    if (!at.second) {
        prefetch_bytes(terms.first + penc_bytes(terms.dtype, at.first), terms.ahead,
                       penc_bytes(terms.dtype, 2 * LANES));
    }
    const vf x = load_lanes(f.in, in, at);
    const vf sum = (PENC_UNLIKELY(terms.scales) ? x * terms.scale : x) +
                   load_lanes(terms.dtype, terms.first, at);
    /* A caller's positive NaN could carry into the sign of a split store. */
    return at.split && terms.dtype == POSENC_F32 ? (vf)vs_min((vs)sum, vs_set(QUIET_NAN_BITS))
                                                 : sum;
}

PENC_INLINE void add_strips_of(formats f, int term_dtype, float scale, const penc_strips *strips,
                               const void *const *terms) {
    for (int64_t n = 0; n < strips->count; n++) {
        const strip s = strip_at(strips, n);
        const term_strip own = {terms[s.token], term_dtype, strips->table_ahead, scale,
                                f.out == POSENC_F32 || scale != 1};
        FILL_RAGGED_STRIP(f, s, strips->width, added, s.in, own);
    }
}

PENC_INLINE void add_strips(formats f, penc_strips strips, penc_add_arguments add) {
    if (f.variable) {
        add_strips_of(f, add.term_dtype, add.scale, &strips, add.terms);
    } else if (add.term_dtype == POSENC_F32 || f.out == POSENC_F32) {
        add_strips_of(f, POSENC_F32, add.scale, &strips, add.terms);
    } else {
        add_strips_of(f, f.in, add.scale, &strips, add.terms);
    }
}

static void add_kernel(const penc_strips *strips, const void *arguments) {
    const penc_add_arguments *add = arguments;
    const int term = add->term_dtype;
    if (strips->in &&
        (term == POSENC_F32 || (term == strips->in_dtype && term == strips->out_dtype))) {
        SPECIALISE(strips, add_strips, copy_of(strips), *add);
        return;
    }
    if (strips->in) {
        add_strips(formats_of(strips), copy_of(strips), *add);
        return;
    }
    penc_strips one = *strips;
    one.count = 1;
    one.in_dtype = add->term_dtype;
    for (int64_t n = 0; n < strips->count; n++) {
        one.in = add->terms[strips->token + n * strips->token_step];
        one.out = strips->out + n * strips->out_step;
        copy_kernel(&one, NULL);
    }
}

PENC_INLINE void zip_step(const float *even, const float *odd, float *out, int64_t i, int count) {
    vf low;
    vf high;
    vf_zip(load_floats(even, i, count), load_floats(odd, i, count), &low, &high);
    store(POSENC_F32, out, 2 * i, low, (int)penc_min(2 * count, LANES));
    if (2 * count > LANES) {
        store(POSENC_F32, out, 2 * i + LANES, high, 2 * count - LANES);
    }
}

static void zip_kernel(const float *even, const float *odd, float *out, int64_t count) {
    FOR_EACH_VECTOR(count, zip_step, even, odd, out);
}

#endif
