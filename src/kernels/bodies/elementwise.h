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
PENC_INLINE void copy_bytes(const char *in, char *out, int64_t bytes) {
    const formats words = FORMATS(POSENC_F32, POSENC_F32);
    FILL_STRIP(words, out, bytes >> 2, copied, in);
    for (int64_t at = bytes & -4; at < bytes; at++) {
        out[at] = in[at];
    }
}

PENC_INLINE void copy_strips(formats f, penc_strips strips) {
    for (int64_t n = 0; n < strips.count; n++) {
        const strip r = start_strip(f, &strips, n);
        if (f.in == f.out) {
            copy_bytes(r.in, r.out, penc_bytes(f.in, strips.width));
        } else {
            FILL_STRIP(f, r.out, strips.width, copied, r.in);
        }
    }
}

static void copy_kernel(const penc_strips *strips, const void *arguments) {
    (void)arguments;
    if (strips->in_dtype == strips->out_dtype) {
        copy_strips(FORMATS(strips->in_dtype, strips->in_dtype), copy_of(strips));
    } else if (strips->in_dtype == POSENC_F32) {
        SPECIALISE_USUAL(strips, copy_strips, copy_of(strips));
    } else if (strips->out_dtype == POSENC_F32) {
        SPECIALISE_INPUT(strips->in_dtype, copy_strips, copy_of(strips));
    } else {
        copy_strips(formats_of(strips), copy_of(strips));
    }
}

PENC_INLINE vf imported(formats f, const char *in, float offset, int64_t i, int count) {
    return vf_quiet(load(f.in, in, i, count) + offset);
}

PENC_INLINE void import_strip(formats f, const char *in, float offset, char *out, int64_t count) {
    /* Adding -0 changes no value, not even -0. */
    FILL_STRIP(f, out, count, imported, in, offset != 0 ? offset : -0.0F);
}

static void import_kernel(const void *in, int32_t dtype, float offset, float *out, int64_t count) {
    SPECIALISE_INPUT(dtype, import_strip, in, offset, (char *)out, count);
}

PENC_INLINE vf scaled(formats f, const char *in, vf scale, int64_t i, int count) {
    return load(f.in, in, i, count) * scale;
}

PENC_INLINE void scale_strips(formats f, penc_strips strips, const float *scales) {
    for (int64_t n = 0; n < strips.count; n++) {
        const strip r = start_strip(f, &strips, n);
        const vf scale = vf_set(scales[r.token]);
        FILL_STRIP(f, r.out, strips.width, scaled, r.in, scale);
    }
}

static void scale_kernel(const penc_strips *strips, const void *arguments) {
    SPECIALISE(strips, scale_strips, *strips, ((const penc_scale_arguments *)arguments)->scales);
}

PENC_INLINE vf summed(formats f, const char *in, vf scale, int term_dtype, const void *term,
                      int64_t i, int count) {
    return scaled(f, in, scale, i, count) + load(term_dtype, term, i, count);
}

/* With bfloat16 on all three sides, even and odd elements widen and narrow with no shuffle. */
PENC_INLINE void add_split(formats f, strip r, vf scale, const char *term, int64_t width) {
    const int64_t doubled = width & -(2 * LANES);
    for (int64_t at = 0; at < penc_bytes(f.in, doubled); at += penc_bytes(f.in, 2 * LANES)) {
        const twin x = load_twin(f, r.in + at);
        const twin added = load_twin(f, term + at);
        store_twin(f, r.out + at,
                   (twin){x.first * scale + added.first, x.second * scale + added.second});
    }
    const strip end = strip_from(f, r, doubled);
    FILL_STRIP(f, end.out, width - doubled, summed, end.in, scale, f.in,
               term + penc_bytes(f.in, doubled));
}

PENC_INLINE void add_strips(formats f, penc_strips strips, penc_add_arguments add) {
    const vf scale = vf_set(add.scale);
    for (int64_t n = 0; n < strips.count; n++) {
        const strip r = start_strip(f, &strips, n);
        const void *term = add.terms[r.token];
        if (add.term_dtype == POSENC_F32) {
            FILL_STRIP(f, r.out, strips.width, summed, r.in, scale, POSENC_F32, term);
        } else if (add.term_dtype == POSENC_F16) {
            FILL_STRIP(f, r.out, strips.width, summed, r.in, scale, POSENC_F16, term);
        } else if (is_split(f)) {
            add_split(f, r, scale, term, strips.width);
        } else {
            FILL_STRIP(f, r.out, strips.width, summed, r.in, scale, POSENC_BF16, term);
        }
    }
}

static void add_kernel(const penc_strips *strips, const void *arguments) {
    const penc_add_arguments *add = arguments;
    if (strips->in) {
        SPECIALISE(strips, add_strips, *strips, *add);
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
