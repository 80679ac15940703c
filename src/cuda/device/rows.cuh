/* The kernel for every other call. A warp takes one head into a float32 row in shared memory, an
   element for each lane at a time, so any size, alignment and layout will do. */
#ifndef PENC_CUDA_DEVICE_ROWS_CUH
#define PENC_CUDA_DEVICE_ROWS_CUH

#include "cuda/device/stages.cuh"

/* A lane touches only its own channels of the row, except in `rotate`. */
struct row_head {
    static constexpr int RUN = 1;
    static constexpr bool WIDE = false;
    float *row, *spare;
    int first, dim;
    int start; /* where in the row the rotated channels start */

    template <class Body> PENC_DEVICE void each_chunk(Body body) {
        PENC_ROLLED
        for (int chunk = 0; chunk < dim; chunk += PENC_GPU_CHUNK) {
            body(chunk + first, row + chunk + first);
        }
    }

    template <class Body> PENC_DEVICE void each_pair(int width, Body body) {
        for (int distance = PENC_GPU_CHUNK; distance < width; distance *= 2) {
            each_chunk([&](int channel, float *x) {
                if ((channel & distance) == 0) {
                    body(x, x + distance);
                }
            });
        }
    }

    /* The transpose sends each product to the partner, where the forward one takes it from there.
     */
    PENC_DEVICE void rotate(const penc_gpu_rotation &rotation) {
        const table angles = table_of(rotation);
        float *x = row + start;
        __syncwarp();
        PENC_ROLLED
        for (int j = first; j < 2 * rotation.pairs; j += PENC_GPU_WARP) {
            const term by = term_of(rotation, j);
            const float product = x[rotation.transposed ? j : by.partner] * angles.sin[by.pair];
            spare[rotation.transposed ? by.partner : j] = by.subtracted ? -product : product;
        }
        __syncwarp();
        PENC_ROLLED
        for (int j = first; j < 2 * rotation.pairs; j += PENC_GPU_WARP) {
            x[j] = x[j] * angles.cos[term_of(rotation, j).pair] + spare[j];
        }
        __syncwarp();
    }
};

PENC_DEVICE void load(row_head &head, const penc_gpu_part &part, const char *in) {
    const int32_t id = part.in_dtype;
    const auto start = [&](int channel) { return in + gaps_before(part.in_runs, channel); };
    if (has_blocks(id)) {
        head.each_chunk(
            [&](int channel, float *x) { *x = load_from_block(id, start(channel), channel); });
        /* In place, no lane may store its codes while another has yet to read them. */
        __syncwarp();
        return;
    }
    with_dtype(id, [&](auto type) {
        each_run(head, [&](int channel, float *x) {
            load_run<decltype(type), 1>(start(channel), channel, x);
        });
    });
}

PENC_DEVICE void apply_in_scale(row_head &head, const penc_gpu_part &part, place in,
                                int64_t index) {
    if (part.in_scales.data) {
        const char *scales = address(part.in_scales, in, index);
        each_run(head, [&](int channel, float *x) {
            *x *= read<float>(scales + (part.in_scales_by_channel ? channel * sizeof(float) : 0));
        });
        /* In place, every lane must have read the old scale before one stores the new. */
        __syncwarp();
    }
}

PENC_DEVICE int64_t bytes_of(int32_t id, int64_t channels) {
    int64_t bytes = channels / PENC_GPU_CHUNK * block_bytes(id);
    if (!has_blocks(id)) {
        with_dtype(id, [&](auto type) { bytes = channels * type.bytes; });
    }
    return bytes;
}

PENC_DEVICE void copy_head(const penc_gpu_part &part, const char *in, char *out) {
    const int64_t bytes = bytes_of(part.in_dtype, part.dim);
    with_dtype(has_blocks(part.in_dtype) ? POSENC_F16 : part.in_dtype, [&](auto type) {
        PENC_ROLLED
        for (int64_t at = lane() * type.bytes; at < bytes; at += PENC_GPU_WARP * type.bytes) {
            /* Only a narrow head has runs, so a wide one's channel does not matter. */
            const int channel = has_blocks(part.in_dtype)
                                    ? int(at) / block_bytes(part.in_dtype) * PENC_GPU_CHUNK
                                    : int(at / type.bytes);
            uint32_t word;
            read_words<type.bytes>(in + at + gaps_before(part.in_runs, channel), &word);
            write_words<type.bytes>(out + at + gaps_before(part.out_runs, channel), &word);
        }
    });
}

/* Adds up `term` over all heads in their order, for the whole block. */
template <class Term>
PENC_DEVICE float sum_across(const penc_gpu_arguments &a, const penc_gpu_part &part, place in,
                             row_head head, float *sums, Term term) {
    head.dim = int(part.dim), head.start = a.rotation.start;
    float total = 0;
    for (int64_t first = 0; first < part.heads; first += warps()) {
        const int64_t index = first + warp();
        if (index < part.heads) {
            load(head, part, address(part.in, in, index));
            apply_in_scale(head, part, in, index);
            if ((part.stages & PENC_ROTATE) && (part.stages & PENC_NORM_AFTER)) {
                head.rotate(a.rotation);
            }
            const float sum = sum_of(head, term);
            if (lane() == 0) {
                sums[index - first] = sum;
            }
        }
        __syncthreads();
        for (int other = 0; other < warps() && first + other < part.heads; other++) {
            total += sums[other];
        }
        __syncthreads();
    }
    return total;
}

/* The last barrier also keeps any head from being overwritten while it is still to be read. */
PENC_DEVICE totals totals_across(const penc_gpu_arguments &a, const penc_gpu_part &part, place in,
                                 const row_head &head, float *sums) {
    totals across = {true, 0, 0};
    PENC_ROLLED
    for (int pass = part.norm.centres ? 0 : 1; pass < 2; pass++) {
        const float mean = across.values / part.norm.count;
        const float total = sum_across(a, part, in, head, sums, [&](float x) {
            return pass == 0 ? x : (x - mean) * (x - mean);
        });
        across.values = pass == 0 ? total : across.values;
        across.squares = total;
    }
    return across;
}

/* A head that is wider than a row has no stage but the rotation. It goes in pieces, of which one
   is the rotated channels. */
PENC_DEVICE void run_head(const penc_gpu_arguments &a, const penc_gpu_part &part, place in,
                          place out, int64_t index, row_head head, const totals &across) {
    const bool whole = part.dim <= a.row_floats;
    const int64_t start = part.stages != 0 ? a.rotation.start : -1;
    for (int64_t done = 0; done < part.dim; done += head.dim) {
        const int64_t rest = (done < start && !whole ? start : part.dim) - done;
        head.dim = done == start && !whole ? 2 * a.rotation.pairs
                   : rest < a.row_floats   ? int(rest)
                                           : a.row_floats;
        head.start = whole ? a.rotation.start : 0;
        load(head, part, address(part.in, in, index) + bytes_of(part.in_dtype, done));
        apply_in_scale(head, part, in, index);
        apply_stages(head, a.rotation, part, whole || done == start ? part.stages : 0, index,
                     across);
        if (part.out_scales.data) {
            apply_out_scale(head, part, out, index);
        }
        store(head, part.out_dtype, address(part.out, out, index) + bytes_of(part.out_dtype, done),
              part.out_runs);
    }
}

/* Blocks along y divide a token's heads. There is one such block if a norm goes across them. */
PENC_DEVICE void step_in_rows(const penc_gpu_arguments &a) {
    token t = token_of_block(a.tokens);
    if (!start_token(a, a.tokens, a.rotation, t, int(blockDim.x))) {
        return;
    }
    float *sums = table_of(a.rotation).end;
    float *row = sums + PENC_GPU_MOST_WARPS + warp() * (a.row_floats + a.spare_floats);
    const row_head head = {row, row + a.row_floats, lane(), 0, 0};
    PENC_ROLLED
    for (int p = 0; p < a.part_count; p++) {
        const penc_gpu_part &part = a.parts[p];
        place out;
        if (is_outdone(t, part) || !find_output(part, t, out)) {
            continue;
        }
        totals across = {};
        if (part.norm.across_heads) {
            across = totals_across(a, part, t.at, head, sums);
        }
        for (int64_t index = int(blockIdx.y) * warps() + warp(); index < part.heads;
             index += int(gridDim.y) * warps()) {
            if (part.copies) {
                copy_head(part, address(part.in, t.at, index), address(part.out, out, index));
            } else {
                run_head(a, part, t.at, out, index, head, across);
            }
        }
    }
}

#endif
