/* The stages of parts.h, for a head in registers or in shared memory. The whole warp calls each.

   A Head has these members:
     RUN            the channels of each chunk that a lane holds
     WIDE           whether it is a wide head in registers
     first, dim     the lane's first channel, and the head's size: 0 for a lane without a head
     each_chunk(f)  calls f(channel, x) for the lane's run in each chunk, even past `dim`
     each_pair(width, f)  calls f(a, b) for runs that lie 32, 64, … apart in blocks of `width`
     rotate(rotation) */
#ifndef PENC_CUDA_DEVICE_STAGES_CUH
#define PENC_CUDA_DEVICE_STAGES_CUH

#include "cuda/device/blocks.cuh"
#include "cuda/device/tokens.cuh"

template <class Head, class Body> PENC_DEVICE void each_run(Head &head, Body body) {
    head.each_chunk([&](int channel, float *x) {
        if (channel < head.dim) {
            body(channel, x);
        }
    });
}

template <class Head, class Map> PENC_DEVICE void map_values(Head &head, Map map) {
    head.each_chunk([&](int, float *x) {
        PENC_UNROLLED
        for (int i = 0; i < Head::RUN; i++) {
            x[i] = map(x[i]);
        }
    });
}

/* In the order that posenc_norm specifies. */
template <class Head, class Term> PENC_DEVICE float sum_of(Head &head, Term term) {
    float sums[Head::RUN] = {};
    each_run(head, [&](int, const float *x) {
        PENC_UNROLLED
        for (int i = 0; i < Head::RUN; i++) {
            sums[i] += term(x[i]);
        }
    });
    PENC_UNROLLED
    for (int distance = 1; distance < Head::RUN; distance *= 2) {
        PENC_UNROLLED
        for (int i = 0; i < Head::RUN; i += 2 * distance) {
            sums[i] += sums[i + distance];
        }
    }
    return over_team<Head::RUN>(sums[0], [](float a, float b) { return a + b; });
}

template <class Head, class Combine>
PENC_DEVICE void combine_weights(Head &head, const penc_gpu_weights &weights, int64_t index,
                                 Combine combine) {
    if (!weights.data) {
        return;
    }
    const char *row = weights.data + index * weights.head_step;
    with_float_dtype(weights.dtype, [&](auto type) {
        head.each_chunk([&](int channel, float *x) {
            /* Only the load is conditional, so that no branch holds the next one back. */
            uint32_t words[Head::RUN] = {};
            if (channel < head.dim) {
                read_words<Head::RUN * type.bytes>(row + channel * type.bytes, words);
            }
            float weight[Head::RUN];
            decode_run<decltype(type), Head::RUN>(words, weight);
            PENC_UNROLLED
            for (int i = 0; i < Head::RUN; i++) {
                x[i] = combine(x[i], weight[i]);
            }
        });
    });
}

/* Of a norm across heads: the sum of the values, and of the squares of the centred values. */
struct totals {
    bool known;
    float values, squares;
};

template <class Head>
PENC_DEVICE void normalise(Head &head, const penc_gpu_norm &norm, int64_t index,
                           const totals &across) {
    if (norm.centres) {
        const float sum = across.known ? across.values : sum_of(head, [](float x) { return x; });
        const float mean = sum / norm.count;
        map_values(head, [&](float x) { return x - mean; });
    }
    const float squares =
        across.known ? across.squares : sum_of(head, [](float x) { return x * x; });
    const float root = sqrtf(squares / norm.count + norm.epsilon);
    const float reciprocal = root == 0 ? 0 : 1 / root;
    map_values(head, [&](float x) { return x * reciprocal; });
    combine_weights(head, norm.weight, index,
                    [&](float x, float w) { return x * (w + norm.weight_offset); });
    combine_weights(head, norm.bias, index, [](float x, float b) { return x + b; });
}

PENC_DEVICE void butterfly(float &a, float &b) {
    const float sum = a + b;
    b = a - b;
    a = sum;
}

template <class Head> PENC_DEVICE void mix(Head &head, int width, float scale) {
    PENC_UNROLLED
    for (int distance = 1; distance < Head::RUN; distance *= 2) {
        if (distance < width) {
            head.each_chunk([&](int, float *x) {
                PENC_UNROLLED
                for (int i = 0; i < Head::RUN; i++) {
                    if ((i & distance) == 0) {
                        butterfly(x[i], x[i + distance]);
                    }
                }
            });
        }
    }
    PENC_ROLLED
    for (int distance = Head::RUN; distance < width && distance < PENC_GPU_CHUNK; distance *= 2) {
        const bool upper = head.first & distance;
        map_values(head, [&](float x) {
            return __shfl_xor_sync(ALL_LANES, x, distance / Head::RUN) + (upper ? -x : x);
        });
    }
    head.each_pair(width, [](float *a, float *b) {
        PENC_UNROLLED
        for (int i = 0; i < Head::RUN; i++) {
            butterfly(a[i], b[i]);
        }
    });
    map_values(head, [&](float x) { return x * scale; });
}

template <class Head>
PENC_DEVICE void apply_stages(Head &head, const penc_gpu_rotation &rotation,
                              const penc_gpu_part &part, int32_t stages, int64_t index,
                              const totals &across) {
    if (stages & PENC_UNMIX) {
        mix(head, part.hadamard, part.hadamard_scale);
    }
    if (stages & PENC_NORM_BEFORE) {
        normalise(head, part.norm, index, across);
    }
    if (stages & PENC_ROTATE) {
        head.rotate(rotation);
    }
    if (stages & PENC_NORM_AFTER) {
        normalise(head, part.norm, index, across);
    }
    if (stages & PENC_MIX) {
        mix(head, part.hadamard, part.hadamard_scale);
    }
    if (stages & PENC_SCALE) {
        map_values(head, [&](float x) { return x * part.scale; });
    }
}

template <class Head> PENC_DEVICE float fitted_scale(Head &head, const penc_gpu_part &part) {
    uint32_t largest = 0;
    each_run(head, [&](int, const float *x) {
        PENC_UNROLLED
        for (int i = 0; i < Head::RUN; i++) {
            largest = larger(largest, magnitude(x[i]));
        }
    });
    const float scale = __uint_as_float(largest_of_team<Head::RUN>(largest)) / part.largest;
    /* Scales are not negative, so their bits order as they do. */
    const uint32_t bits = larger(magnitude(scale), magnitude(part.least_scale));
    const bool rounds_up = part.power_of_two_scales && bits < INFINITE_MAGNITUDE;
    return __uint_as_float(rounds_up ? (bits + (1 << 23) - 1) & INFINITE_MAGNITUDE : bits);
}

template <class Head>
PENC_DEVICE void apply_out_scale(Head &head, const penc_gpu_part &part, place out, int64_t index) {
    float scale = part.fits_scales ? fitted_scale(head, part) : 0;
    char *scales = address(part.out_scales, out, index);
    if (!part.fits_scales) {
        scale = read<float>(scales);
    } else if (head.dim != 0 && head.first == 0) {
        write(scales, scale);
    }
    head.each_chunk([&](int channel, float *x) {
        const bool has_own = Head::RUN == 1 && part.out_scales_by_channel && channel < head.dim;
        const float divisor = has_own ? read<float>(scales + channel * sizeof(float)) : scale;
        PENC_UNROLLED
        for (int i = 0; i < Head::RUN; i++) {
            x[i] /= divisor == 0 ? 1 : divisor;
        }
    });
}

template <class Head>
PENC_DEVICE void store(Head &head, int32_t id, char *out, penc_gpu_runs runs) {
    if (!Head::WIDE && has_blocks(id)) {
        head.each_chunk([&](int channel, const float *x) {
            store_in_block<Head::RUN>(id, out + gaps_before(runs, channel), channel, x,
                                      channel < head.dim);
        });
        return;
    }
    with_dtype(id, [&](auto type) {
        each_run(head, [&](int channel, const float *x) {
            store_run<decltype(type), Head::RUN>(out + gaps_before(runs, channel), channel, x);
        });
    });
}

#endif
