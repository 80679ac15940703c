/* ggml's blocks, Q8_0 and Q4_0: a float16 scale, then 32 small integers. */
#ifndef PENC_KERNELS_BODIES_BLOCKS_H
#define PENC_KERNELS_BODIES_BLOCKS_H

#include "kernels/bodies/folds.h"

enum {
    BLOCK_LENGTH = 32,
    BLOCK_VECTORS = BLOCK_LENGTH / LANES,
    STORE_VECTORS = BYTES_IN_STORE / LANES,
    SCALE_BYTES = 2,
    HALF_NAN = 0x7e00,
    NIBBLE_ZERO = 8,
    GROUP_BLOCKS = LANES < 16 ? 32 : 16 /* which fit a stack frame */
};

/* Blocks whose scales are found together, a lane each. Finding a vector of scales is one long
   chain, so a group has several, which the CPU overlaps. */
typedef struct {
    const char *in[GROUP_BLOCKS];
    char *out[GROUP_BLOCKS];
    vf largest[GROUP_BLOCKS]; /* of each block's magnitudes, lane by lane */
} block_group;

/* Gives each block's largest magnitude the sign of the first value that has it. */
PENC_INLINE vs sign_largest(block_group *group, int64_t first, int64_t count, vs largest) {
    for (int64_t n = 0; n < count; n++) {
        vs best = {0};
        PENC_UNROLL
        for (int k = 0; k < BLOCK_VECTORS; k++) {
            const vf x = load(POSENC_F32, group->in[first + n], k * LANES, LANES);
            const vs rank = (BLOCK_LENGTH - k * LANES - vs_lane_numbers()) * 2 - ((vs)x >> 31);
            best = vs_max(best, rank & (vs_magnitude(x) == largest[n]));
        }
        group->largest[first + n] = (vf)best;
    }
    const vs signs = (vs)((vu)fold_each(FOLD_LARGEST, group->largest + first, count) << 31);
    return largest | (signs & (largest != 0));
}

PENC_INLINE vs block_code(int dtype, const char *in, float inverse, int k) {
    const vf x = load(POSENC_F32, in, k * LANES, LANES) * inverse;
    if (dtype == POSENC_Q4_0) {
        return vs_min(PENC_CONVERT(x + ((float)NIBBLE_ZERO + 0.5F), vs), vs_set(15));
    }
    /* Just under a half, or a value just under a half would round up to 1 in the sum. */
    return PENC_CONVERT(x + (vf)(((vs)x & ~MAGNITUDE_BITS) | bits_of(0x1.fffffep-2F)), vs);
}

PENC_INLINE void store_codes(int dtype, const char *in, float inverse, char *out) {
    vs codes[BLOCK_VECTORS];
    PENC_UNROLL
    for (int k = 0; k < BLOCK_VECTORS; k++) {
        codes[k] = block_code(dtype, in, inverse, k);
    }
    if (dtype == POSENC_Q8_0) {
        vs_store_bytes(out + BYTES_IN_STORE, codes + STORE_VECTORS);
    } else {
        PENC_UNROLL
        for (int k = 0; k < STORE_VECTORS; k++) {
            codes[k] |= (vs)((vu)codes[k + STORE_VECTORS] << 28) >> 24;
        }
    }
    vs_store_bytes(out, codes);
}

PENC_INLINE void store_group(int dtype, block_group *group, int64_t blocks) {
    uint16_t halves[GROUP_BLOCKS];
    float inverses[GROUP_BLOCKS];
    for (int64_t first = 0; first < blocks; first += LANES) {
        const int64_t count = penc_min(blocks - first, LANES);
        const vs magnitude = (vs)fold_each(FOLD_LARGEST, group->largest + first, count);
        const vs largest =
            dtype == POSENC_Q4_0 ? sign_largest(group, first, count, magnitude) : magnitude;
        const vf scale = (vf)largest / penc_dtypes[dtype].largest;
        const vf inverse = 1 / scale;
        vf_store(POSENC_F16, halves + first,
                 (vf)vs_select(magnitude < INFINITY_BITS, (vs)scale, vs_set(QUIET_NAN_BITS)));
        vf_store(POSENC_F32, inverses + first,
                 (vf)((vs)inverse & (vs_magnitude(inverse) < INFINITY_BITS)));
    }
    for (int64_t n = 0; n < blocks; n++) {
        static const float zeros[BLOCK_LENGTH];
        char *out = group->out[n];
        memcpy(out, halves + n, SCALE_BYTES);
        store_codes(dtype, halves[n] == HALF_NAN ? (const char *)zeros : group->in[n], inverses[n],
                    out + SCALE_BYTES);
    }
}

PENC_INLINE void store_blocks(int dtype, penc_strips strips, block_group *group) {
    const formats f = FORMATS(POSENC_F32, dtype);
    int64_t count = 0;
    for (int64_t n = 0; n < strips.count; n++) {
        strip block = strip_at(&strips, n);
        for (int64_t left = strips.width; left > 0; left -= BLOCK_LENGTH) {
            vs largest = vs_magnitude(load(POSENC_F32, block.in, 0, LANES));
            PENC_UNROLL
            for (int k = 1; k < BLOCK_VECTORS; k++) {
                largest =
                    vs_max(largest, vs_magnitude(load(POSENC_F32, block.in, k * LANES, LANES)));
            }
            prefetch_channels(f, block, 0, BLOCK_LENGTH);
            group->in[count] = block.in;
            group->out[count] = block.out;
            group->largest[count++] = (vf)largest;
            block = strip_from(f, block, BLOCK_LENGTH);
            if (PENC_UNLIKELY(count == GROUP_BLOCKS ||
                              (n + 1 == strips.count && left == BLOCK_LENGTH))) {
                store_group(dtype, group, count);
                count = 0;
            }
        }
    }
}

/* Not inlined, since the group takes most of a frame. */
static PENC_NOINLINE void quantise_to_blocks(const penc_strips *strips) {
    block_group group;
    if (strips->out_dtype == POSENC_Q8_0) {
        store_blocks(POSENC_Q8_0, copy_of(strips), &group);
    } else {
        store_blocks(POSENC_Q4_0, copy_of(strips), &group);
    }
}

PENC_INLINE void load_block(int dtype, strip block) {
    prefetch_channels(FORMATS(dtype, POSENC_F32), block, 0, BLOCK_LENGTH);
    /* Any block has room for this load, of which only the first lane counts. */
    const float scale = load(POSENC_F16, block.in, 0, (int)penc_min(LANES, 8))[0];
    PENC_UNROLL
    for (int k = 0; k < BLOCK_VECTORS; k++) {
        const char *codes = block.in + SCALE_BYTES;
        const vs code =
            dtype == POSENC_Q8_0
                ? vs_load_bytes(codes + k * LANES)
                : (vs_load_bytes(codes + k % STORE_VECTORS * LANES) >> (k / STORE_VECTORS * 4) &
                   15) -
                      NIBBLE_ZERO;
        store(POSENC_F32, block.out, k * LANES, PENC_CONVERT(code, vf) * scale, LANES);
    }
}

PENC_INLINE void load_blocks(int dtype, penc_strips strips) {
    for (int64_t n = 0; n < strips.count; n++) {
        for (int64_t i = 0; i < strips.width; i += BLOCK_LENGTH) {
            load_block(dtype, strip_from(FORMATS(dtype, POSENC_F32), strip_at(&strips, n), i));
        }
    }
}

#endif
