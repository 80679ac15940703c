/* Copying, scaling and adding strips. */
#ifndef PENC_KERNELS_BODIES_ELEMENTWISE_H
#define PENC_KERNELS_BODIES_ELEMENTWISE_H

#include "kernels/bodies/strips.h"

PENC_INLINE vf copied(formats f, const char *in, int64_t i, int count) {
    const vf value = load(f.in, in, i, count);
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

PENC_INLINE void copy_strips(formats f, const penc_strips *given, const void *arguments) {
    (void)arguments;
    penc_strips strips = copy_of(given);
    if (strips.in_step == penc_bytes(f.in, strips.width) &&
        strips.out_step == penc_bytes(f.out, strips.width)) {
        strips.width *= strips.count;
        strips.count = 1;
    }
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        if (f.in == f.out) {
            copy_bytes(s, penc_bytes(f.in, strips.width));
        } else {
            FILL_STRIP(f, s, strips.width, copied, s.in);
        }
    }
}

DEFINE_BY_DTYPE(copy, copy_strips)

static void copy_kernel(const penc_strips *strips, const void *arguments) {
    static const penc_kernels_by_dtype kernels = BY_DTYPE(copy);
    const bool quantised = strips->in_dtype > POSENC_BF16;
    (quantised ? copy_rare
               : penc_for_dtypes(kernels, strips->in_dtype, strips->out_dtype))(strips, arguments);
}

PENC_INLINE vf imported(formats f, const char *in, float offset, int64_t i, int count) {
    return vf_quiet(load(f.in, in, i, count) + offset);
}

PENC_INLINE void import_strip(formats f, strip s, float offset, int64_t count) {
    /* Adding -0 changes no value, not even -0. */
    FILL_STRIP(f, s, count, imported, s.in, offset != 0 ? offset : -0.0F);
}

static void import_kernel(const void *in, int32_t dtype, float offset, float *out, int64_t count) {
    SPECIALISE_INPUT(dtype, import_strip, ((strip){.in = in, .out = (char *)out}), offset, count);
}

PENC_INLINE vf scaled(formats f, const char *in, vf scale, int64_t i, int count) {
    return load(f.in, in, i, count) * scale;
}

PENC_INLINE void scale_strips(formats f, penc_strips strips, const float *scales) {
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        const vf scale = vf_set(scales[s.token]);
        FILL_STRIP(f, s, strips.width, scaled, s.in, scale);
    }
}

static void scale_kernel(const penc_strips *strips, const void *arguments) {
    SPECIALISE(strips, scale_strips, *strips, ((const penc_scale_arguments *)arguments)->scales);
}

PENC_INLINE twin load_terms(formats f, int dtype, const char *terms) {
    if (dtype == POSENC_F32) {
        const twin x = load_float_twin(f, (const float *)terms);
        return is_split(f) ? (twin){vf_quiet(x.first), vf_quiet(x.second)} : x;
    }
    return load_twin(is_split(f) ? f : FORMATS(dtype, POSENC_F32), terms);
}

PENC_INLINE void add_strips_of(formats f, int term_dtype, const penc_strips *strips,
                               penc_add_arguments add) {
    for (int64_t n = 0; n < strips->count; n++) {
        const strip s = strip_at(strips, n);
        const char *terms = add.terms[s.token];
        int64_t i = 0;
        for (; i + 2 * LANES <= strips->width; i += 2 * LANES) {
            const strip at = strip_from(f, s, i);
            const twin x = load_twin(f, at.in);
            const twin added = load_terms(f, term_dtype, terms + penc_bytes(term_dtype, i));
            prefetch_channels(f, at, 0, 2 * LANES);
            prefetch_bytes(terms + penc_bytes(term_dtype, i), strips->table_ahead,
                           penc_bytes(term_dtype, 2 * LANES));
            store_twin(
                f, at.out,
                (twin){x.first * add.scale + added.first, x.second * add.scale + added.second});
        }
        for (; i < strips->width; i += LANES) {
            const int rest = (int)penc_min(strips->width - i, LANES);
            store(f.out, s.out, i,
                  load(f.in, s.in, i, rest) * add.scale + load(term_dtype, terms, i, rest), rest);
        }
    }
}

PENC_INLINE void add_strips(formats f, penc_strips strips, penc_add_arguments add) {
    if (add.term_dtype == POSENC_F32) {
        add_strips_of(f, POSENC_F32, &strips, add);
    } else {
        add_strips_of(f, f.in, &strips, add);
    }
}

static void add_kernel(const penc_strips *strips, const void *arguments) {
    const penc_add_arguments *add = arguments;
    if (strips->in && has_usual_formats(strips) &&
        (add->term_dtype == POSENC_F32 || add->term_dtype == strips->in_dtype)) {
        SPECIALISE_USUAL(strips, add_strips, *strips, *add);
        return;
    }
    if (strips->in) {
        const penc_strips copy = copy_of(strips);
        add_strips_of(formats_of(strips), add->term_dtype, &copy, *add);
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
