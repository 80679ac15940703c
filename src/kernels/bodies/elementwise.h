/* Copying, scaling and adding rows. */
#ifndef PENC_KERNELS_BODIES_ELEMENTWISE_H
#define PENC_KERNELS_BODIES_ELEMENTWISE_H

#include "kernels/bodies/rows.h"

PENC_INLINE vf copied(formats f, const char *in, int64_t i, int count) {
    const vf value = load(f.in, in, i, count);
    return f.in == f.out ? value : vf_quiet(value);
}

PENC_INLINE void copy_row(formats f, row r, int64_t width) {
    if (f.in != f.out) {
        FILL_ROW(f, r.out, width, copied, r.in);
        return;
    }
    /* Moved as 32-bit words, so that every bit survives. */
    const formats words = {POSENC_F32, POSENC_F32};
    const int64_t bytes = bytes_of(f.in, width);
    FILL_ROW(words, r.out, bytes >> 2, copied, r.in);
    if (bytes & 2) {
        memcpy(r.out + bytes - 2, r.in + bytes - 2, 2);
    }
}

PENC_INLINE void copy_rows(formats f, penc_rows rows) {
    for (int64_t n = 0; n < rows.count; n++) {
        copy_row(f, start_row(f, &rows, n), rows.width);
    }
}

static void copy_kernel(const penc_rows *rows, const void *arguments) {
    (void)arguments;
    SPECIALISE(rows, copy_rows, *rows);
}

PENC_INLINE vf scaled(formats f, const char *in, vf scale, int64_t i, int count) {
    return vf_mul(load(f.in, in, i, count), scale);
}

PENC_INLINE void scale_rows(formats f, penc_rows rows, const float *scales) {
    for (int64_t n = 0; n < rows.count; n++) {
        const row r = start_row(f, &rows, n);
        const vf scale = vf_set(scales[r.token]);
        FILL_ROW(f, r.out, rows.width, scaled, r.in, scale);
    }
}

static void scale_kernel(const penc_rows *rows, const void *arguments) {
    SPECIALISE(rows, scale_rows, *rows, ((const penc_scale_arguments *)arguments)->scales);
}

PENC_INLINE vf summed(formats f, const char *in, vf scale, int term_dtype, const void *term,
                      int64_t i, int count) {
    return vf_add(scaled(f, in, scale, i, count), load(term_dtype, term, i, count));
}

/* With bfloat16 on all three sides, even and odd elements widen and narrow with no shuffle. */
PENC_INLINE void add_split(formats f, row r, vf scale, const char *term, int64_t width) {
    const int64_t doubled = width & -(2 * LANES);
    for (int64_t at = 0; at < bytes_of(f.in, doubled); at += bytes_of(f.in, 2 * LANES)) {
        vf even;
        vf odd;
        vf term_even;
        vf term_odd;
        vf_load_split(r.in + at, &even, &odd);
        vf_load_split(term + at, &term_even, &term_odd);
        vf_store_split(r.out + at, vf_add(vf_mul(even, scale), term_even),
                       vf_add(vf_mul(odd, scale), term_odd));
    }
    const row end = row_from(f, r, doubled);
    FILL_ROW(f, end.out, width - doubled, summed, end.in, scale, f.in,
             term + bytes_of(f.in, doubled));
}

PENC_INLINE void add_rows(formats f, penc_rows rows, penc_add_arguments add) {
    const vf scale = vf_set(add.scale);
    for (int64_t n = 0; n < rows.count; n++) {
        const row r = start_row(f, &rows, n);
        const void *term = add.terms[r.token];
        if (add.term_dtype == POSENC_F32) {
            FILL_ROW(f, r.out, rows.width, summed, r.in, scale, POSENC_F32, term);
        } else if (add.term_dtype == POSENC_F16) {
            FILL_ROW(f, r.out, rows.width, summed, r.in, scale, POSENC_F16, term);
        } else if (is_split(f)) {
            add_split(f, r, scale, term, rows.width);
        } else {
            FILL_ROW(f, r.out, rows.width, summed, r.in, scale, POSENC_BF16, term);
        }
    }
}

static void add_kernel(const penc_rows *rows, const void *arguments) {
    const penc_add_arguments *add = arguments;
    if (rows->in) {
        SPECIALISE(rows, add_rows, *rows, *add);
        return;
    }
    penc_rows one = *rows;
    one.count = 1;
    one.in_dtype = add->term_dtype;
    for (int64_t n = 0; n < rows->count; n++) {
        one.in = add->terms[rows->token + n * rows->token_step];
        one.out = rows->out + n * rows->out_step;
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
