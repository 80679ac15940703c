/* Between float32 and the quantised dtypes, as posenc_dtypes defines them. */
#ifndef PENC_KERNELS_BODIES_QUANTISE_H
#define PENC_KERNELS_BODIES_QUANTISE_H

#include "kernels/bodies/blocks.h"

/* Adding a number whose last place is the format's rounds to it, subnormals included, and leaves
   the mantissa in the low bits. That number's own low bits cancel its exponent's bias. */
PENC_INLINE vs narrow_to_fp8(int dtype, vf x) {
    const int mantissa_bits = dtype == POSENC_F8_E4M3 ? 3 : 2;
    const int dropped_bits = 23 - mantissa_bits;
    const int least_exponent = dtype == POSENC_F8_E4M3 ? 127 - 6 : 127 - 14;
    const int unbias = -((least_exponent + dropped_bits) << mantissa_bits) & 0x7f;
    const vs magnitude = vs_min(vs_magnitude(x), vs_set(bits_of(penc_dtypes[dtype].largest)));
    const vs exponent = vs_max(magnitude & INFINITY_BITS, vs_set(least_exponent << 23));
    const vs sum = (vs)((vf)magnitude + (vf)(exponent + ((dropped_bits << 23) + unbias)));
    const vs is_nan = vs_magnitude(x) > INFINITY_BITS;
    const vs is_negative = (vs)x < INT32_MIN + INFINITY_BITS + 1; /* which no NaN is */
    return (((sum + (sum >> dropped_bits)) | is_nan) & 0x7f) | (is_negative & -128);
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
        if (divides && PENC_UNLIKELY(by.divisors)) {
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

PENC_INLINE strip_scales scales_of_strip(const penc_quantise_arguments *a, int64_t n) {
    const char *scales = a->scales ? a->scales + n * a->scale_step : NULL;
    const float scale = scales ? *(const float *)scales : 0;
    return (strip_scales){a->factor, scale != 0 ? scale : 1, a->per_channel ? scales : NULL};
}

/* The strips have a run at least, which lets compilers make the constants once for all. */
PENC_INLINE void narrow_runs(int dtype, bool divides, penc_strips strips,
                             penc_quantise_arguments a) {
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        const strip_scales by = scales_of_strip(&a, n);
        int64_t i = 0;
        do {
            prefetch_channels(FORMATS(POSENC_F32, dtype), s, i, BYTES_IN_STORE);
            narrow_run(dtype, divides, s.in, by, i, s.out);
            i += BYTES_IN_STORE;
        } while (i + BYTES_IN_STORE <= strips.width);
    }
}

PENC_INLINE void narrow_strips(int dtype, penc_strips strips, penc_quantise_arguments a) {
    const int64_t whole = strips.width & -BYTES_IN_STORE;
    if (whole != 0 && a.scales) {
        narrow_runs(dtype, true, strips, a);
    } else if (whole != 0) {
        narrow_runs(dtype, false, strips, a);
    }
    for (int64_t n = 0; PENC_UNLIKELY(whole < strips.width) && n < strips.count; n++) {
        narrow_rest(dtype, strip_at(&strips, n), scales_of_strip(&a, n), whole,
                    (size_t)(strips.width - whole));
    }
}

PENC_INLINE vs largest_in(const char *in, int64_t width) {
    vs even = {0};
    vs odd = {0};
    int64_t i = 0;
    for (; i + 2 * LANES <= width; i += 2 * LANES) {
        even = vs_max(even, vs_magnitude(load(POSENC_F32, in, i, LANES)));
        odd = vs_max(odd, vs_magnitude(load(POSENC_F32, in, i + LANES, LANES)));
    }
    for (; PENC_UNLIKELY(i < width); i += LANES) {
        even = vs_max(even, vs_magnitude(load(POSENC_F32, in, i, (int)penc_min(width - i, LANES))));
    }
    return vs_max(even, odd);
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
            each[n] = (vf)largest_in(strip_at(strips, first + n).in, strips->width);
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
    default:
        quantise_to_blocks(strips);
    }
}

/* The product also quiets a NaN. */
PENC_INLINE vf widened(formats f, const char *in, float scale, const char *per_channel,
                       lane_set at) {
    char padded[LANES] = {0};
    const char *from =
        at.count == LANES ? in + at.first : memcpy(padded, in + at.first, (size_t)at.count);
    const vf scales = per_channel ? load_lanes(POSENC_F32, per_channel, at) : vf_set(scale);
    return widen_bytes(f.in, vs_load_bytes(from)) * scales;
}

PENC_INLINE void widen_strips(int dtype, penc_strips strips, penc_quantise_arguments a) {
    const formats f = FORMATS(dtype, POSENC_F32);
    for (int64_t n = 0; n < strips.count; n++) {
        const strip s = strip_at(&strips, n);
        const char *scales = a.scales ? a.scales + n * a.scale_step : NULL;
        const float scale = scales ? *(const float *)scales : 1;
        FILL_STRIP(f, s, strips.width, widened, s.in, scale, a.per_channel ? scales : NULL);
    }
}

static void dequantise_kernel(const penc_strips *strips, const void *arguments) {
    const penc_quantise_arguments *a = arguments;
    switch (strips->in_dtype) {
    case POSENC_F8_E4M3:
        widen_strips(POSENC_F8_E4M3, copy_of(strips), *a);
        break;
    case POSENC_F8_E5M2:
        widen_strips(POSENC_F8_E5M2, copy_of(strips), *a);
        break;
    case POSENC_I8:
        widen_strips(POSENC_I8, copy_of(strips), *a);
        break;
    case POSENC_Q8_0:
        load_blocks(POSENC_Q8_0, copy_of(strips));
        break;
    default:
        load_blocks(POSENC_Q4_0, copy_of(strips));
    }
}

#endif
