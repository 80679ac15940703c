/* Between float32 and the quantised dtypes, as posenc_dtypes defines them. */
#ifndef PENC_KERNELS_BODIES_QUANTISE_H
#define PENC_KERNELS_BODIES_QUANTISE_H

#include "kernels/bodies/blocks.h"

/* Adding a number whose last place is the format's rounds to it, subnormals included, and leaves
   the mantissa in the low bits. */
PENC_INLINE vs narrow_to_fp8(int dtype, vf x) {
    const int mantissa_bits = dtype == POSENC_F8_E4M3 ? 3 : 2;
    const int least_exponent = dtype == POSENC_F8_E4M3 ? 127 - 6 : 127 - 14;
    const vs magnitude = vs_min(vs_magnitude(x), vs_set(bits_of(penc_dtypes[dtype].largest)));
    const vs exponent = vs_max(magnitude & INFINITY_BITS, vs_set(least_exponent << 23));
    const vs rounder = exponent + ((23 - mantissa_bits) << 23);
    const vs code = ((vs)((vf)magnitude + (vf)rounder) - rounder) +
                    (exponent >> (23 - mantissa_bits)) - (least_exponent << mantissa_bits);
    return vs_select(vs_magnitude(x) > INFINITY_BITS, vs_set(0x7f), code | ((vs)x >> 31 & -128));
}

PENC_INLINE vs narrow_to_int8(vf x) {
    const vs magnitude = vs_magnitude(x);
    const vs capped = vs_min(magnitude, vs_set(bits_of(penc_dtypes[POSENC_I8].largest)));
    const vf value = (vf)((capped | ((vs)x ^ magnitude)) & (magnitude <= INFINITY_BITS));
    return (vs)(value + 0x1.8p23F) - bits_of(0x1.8p23F);
}

PENC_INLINE vf widen_bytes(int dtype, vs bytes) {
    if (dtype == POSENC_I8) {
        return PENC_CONVERT(bytes, vf);
    }
    const vs magnitude = bytes & 0x7f;
    const vs bits =
        dtype == POSENC_F8_E4M3
            ? vs_widen_small_float(magnitude, 4, 3) | ((magnitude == 0x7f) & INFINITY_BITS)
            : vs_widen_small_float(magnitude, 5, 2) | ((magnitude > 0x7b) & INFINITY_BITS);
    return (vf)(bits | (bytes & ~MAGNITUDE_BITS));
}

/* What becomes of a strip's values before they are narrowed. */
typedef struct {
    float factor, divisor;
    const char *divisors; /* NULL, or one for each channel in place of `divisor` */
} strip_scales;

PENC_INLINE void narrow_run(int dtype, bool divides, const char *in, strip_scales by, int64_t i,
                            char *out) {
    vs codes[STORE_VECTORS];
    PENC_UNROLL
    for (int k = 0; k < STORE_VECTORS; k++) {
        vf x = load(POSENC_F32, in, i + k * LANES, LANES) * by.factor;
        if (divides && by.divisors) {
            const vf divisors = load(POSENC_F32, by.divisors, i + k * LANES, LANES);
            x /= (vf)vs_select(divisors == 0, (vs)vf_set(1), (vs)divisors);
        } else if (divides) {
            x /= by.divisor;
        }
        codes[k] = dtype == POSENC_I8 ? narrow_to_int8(x) : narrow_to_fp8(dtype, x);
    }
    vs_store_bytes(out + i, codes);
}

static PENC_NOINLINE void narrow_rest(int dtype, strip s, strip_scales by, int64_t first,
                                      size_t count) {
    float values[BYTES_IN_STORE] = {0};
    float divisors[BYTES_IN_STORE] = {0};
    char bytes[BYTES_IN_STORE];
    memcpy(values, s.in + penc_bytes(POSENC_F32, first), count * sizeof(float));
    if (by.divisors) {
        by.divisors =
            memcpy(divisors, by.divisors + penc_bytes(POSENC_F32, first), count * sizeof(float));
    }
    narrow_run(dtype, true, (const char *)values, by, 0, bytes);
    memcpy(s.out + first, bytes, count);
}

PENC_INLINE void narrow_strips(int dtype, penc_strips strips, penc_quantise_arguments a) {
    const int64_t whole = strips.width & -BYTES_IN_STORE;
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        const char *scales = a.scales ? a.scales + n * a.scale_step : NULL;
        const float scale = scales ? *(const float *)scales : 0;
        const strip_scales by = {a.factor, scale != 0 ? scale : 1, a.per_channel ? scales : NULL};
        for (int64_t i = 0; i < whole; i += BYTES_IN_STORE) {
            prefetch_channels(FORMATS(POSENC_F32, dtype), s, i, BYTES_IN_STORE);
            narrow_run(dtype, scales, s.in, by, i, s.out);
        }
        if (PENC_UNLIKELY(whole < strips.width)) {
            narrow_rest(dtype, s, by, whole, (size_t)(strips.width - whole));
        }
    }
}

PENC_INLINE void raise_largest(const char *in, vs *largest, int64_t i, int count) {
    *largest = vs_max(*largest, vs_magnitude(load(POSENC_F32, in, i, count)));
}

/* Scales are not negative, so their bits order as they do, with NaNs last. */
PENC_INLINE vf raised(vf scales, const penc_quantise_arguments *a) {
    const vs bits = vs_max(vs_magnitude(scales), vs_magnitude(vf_set(a->least)));
    const vs power = (vs_min(bits, vs_set(INFINITY_BITS)) + (1 << 23) - 1) & INFINITY_BITS;
    return (vf)(a->rounds_up ? vs_select(bits > INFINITY_BITS, bits, power) : bits);
}

static void find_head_scales(const penc_strips *strips, const penc_quantise_arguments *a) {
    for (int64_t first = 0; first < strips->count; first += LANES) {
        vf each[LANES];
        const int64_t count = penc_min(strips->count - first, LANES);
        for (int64_t n = 0; n < count; n++) {
            vs largest = {0};
            FOR_EACH_VECTOR(strips->width, raise_largest, strip_at(strips, first + n).in, &largest);
            each[n] = (vf)largest;
        }
        const vf scales = raised(
            fold_each(FOLD_LARGEST, each, count) / penc_dtypes[strips->out_dtype].largest, a);
        for (int64_t n = 0; n < count; n++) {
            *(float *)(a->scales + (first + n) * a->scale_step) = scales[n];
        }
    }
}

static void quantise_kernel(const penc_strips *strips, const void *arguments) {
    const penc_quantise_arguments *a = arguments;
    if (a->fits) {
        find_head_scales(strips, a);
    }
    switch (strips->out_dtype) {
    case POSENC_F8_E4M3:
        narrow_strips(POSENC_F8_E4M3, copy_of(strips), *a);
        break;
    case POSENC_F8_E5M2:
        narrow_strips(POSENC_F8_E5M2, copy_of(strips), *a);
        break;
    case POSENC_I8:
        narrow_strips(POSENC_I8, copy_of(strips), *a);
        break;
    case POSENC_Q8_0:
        store_blocks(POSENC_Q8_0, copy_of(strips));
        break;
    default:
        store_blocks(POSENC_Q4_0, copy_of(strips));
    }
}

/* The product also quiets a NaN. */
PENC_INLINE void widen_step(int dtype, strip s, float scale, const char *per_channel, int64_t i,
                            int count) {
    prefetch_channels(FORMATS(dtype, POSENC_F32), s, i, LANES);
    char padded[LANES] = {0};
    const char *from = count == LANES ? s.in + i : memcpy(padded, s.in + i, (size_t)count);
    const vf scales = per_channel ? load(POSENC_F32, per_channel, i, count) : vf_set(scale);
    store(POSENC_F32, s.out, i, widen_bytes(dtype, vs_load_bytes(from)) * scales, count);
}

static void dequantise_kernel(const penc_strips *given, const void *arguments) {
    const penc_quantise_arguments *a = arguments;
    const penc_strips strips = copy_of(given);
    const int dtype = given->in_dtype;
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        if (penc_block_length(dtype) > 1) {
            load_blocks(dtype, s, strips.width);
            continue;
        }
        const char *scales = a->scales ? a->scales + n * a->scale_step : NULL;
        const float scale = scales ? *(const float *)scales : 1;
        FOR_EACH_VECTOR(strips.width, widen_step, dtype, s, scale, a->per_channel ? scales : NULL);
    }
}

#endif
