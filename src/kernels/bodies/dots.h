/* Dot products of queries with keys. Each has one accumulator, which takes the channels in order,
   so its bits do not depend on its place in a block. */
#ifndef PENC_KERNELS_BODIES_DOTS_H
#define PENC_KERNELS_BODIES_DOTS_H

#include "kernels/bodies/strips.h"

/* One query's sums with each key of a block. */
typedef struct {
    vf a, b, c, d;
} block_sums;

PENC_INLINE block_sums add_products(block_sums sums, vf query, block_sums keys) {
    return (block_sums){vf_mul_add(query, keys.a, sums.a), vf_mul_add(query, keys.b, sums.b),
                        vf_mul_add(query, keys.c, sums.c), vf_mul_add(query, keys.d, sums.d)};
}

PENC_INLINE void dot_step(int dtype, const char *const *keys, const float *query, int64_t pitch,
                          bool two, block_sums *sums, int64_t i, int count) {
    const block_sums channels = {load(dtype, keys[0], i, count), load(dtype, keys[1], i, count),
                                 load(dtype, keys[2], i, count), load(dtype, keys[3], i, count)};
    sums[0] = add_products(sums[0], load_floats(query, i, count), channels);
    if (two) {
        sums[1] = add_products(sums[1], load_floats(query + pitch, i, count), channels);
    }
}

PENC_INLINE void dot_block(int dtype, const penc_dots_arguments *a, const char *const *keys,
                           int64_t query, bool two, float *out) {
    const vf zero = vf_set(0);
    block_sums sums[2] = {{zero, zero, zero, zero}, {zero, zero, zero, zero}};
    FOR_EACH_VECTOR(a->width, dot_step, dtype, keys, a->queries + query * a->query_pitch,
                    a->query_pitch, two, sums);
    out += query * a->out_pitch;
    vf_store_totals(out, sums[0].a, sums[0].b, sums[0].c, sums[0].d);
    if (two) {
        vf_store_totals(out + a->out_pitch, sums[1].a, sums[1].b, sums[1].c, sums[1].d);
    }
}

PENC_INLINE void dot_strips(formats f, penc_dots_arguments a) {
    const int64_t last = a.key_count - 1;
    for (int64_t key = 0; key <= last; key += PENC_KEYS_AT_ONCE) {
        const char *const keys[PENC_KEYS_AT_ONCE] = {a.keys + key * a.key_step,
                                                     a.keys + penc_min(key + 1, last) * a.key_step,
                                                     a.keys + penc_min(key + 2, last) * a.key_step,
                                                     a.keys + penc_min(key + 3, last) * a.key_step};
        for (int64_t at = 0; a.key_ahead && at < penc_bytes(f.in, a.width); at += PENC_LINE_BYTES) {
            for (int k = 0; k < PENC_KEYS_AT_ONCE; k++) {
                prefetch_bytes(keys[k] + at, a.key_ahead, 1);
            }
        }
        int64_t query = 0;
        for (; query + 2 <= a.query_count; query += 2) {
            dot_block(f.in, &a, keys, query, true, a.out + key);
        }
        if (query < a.query_count) {
            dot_block(f.in, &a, keys, query, false, a.out + key);
        }
    }
}

static void dots_kernel(const penc_dots_arguments *arguments) {
    SPECIALISE_INPUT(arguments->key_dtype, dot_strips, *arguments);
}

#endif
