/* The kernel for the heads that models have. Four lanes hold a head in registers, so a warp takes
   eight heads at once, and each of its loads and stores covers whole sectors of 32 bytes. */
#ifndef PENC_CUDA_DEVICE_REGISTERS_CUH
#define PENC_CUDA_DEVICE_REGISTERS_CUH

#include "cuda/device/stages.cuh"

template <int Count> PENC_DEVICE void read_floats(const float *from, float *to) {
    load_run<dtype<POSENC_F32, 4>, Count>(reinterpret_cast<const char *>(from), 0, to);
}

template <int Count> PENC_DEVICE void write_floats(float *to, const float *from) {
    store_run<dtype<POSENC_F32, 4>, Count>(reinterpret_cast<char *>(to), 0, from);
}

PENC_DEVICE void turn(float &u, float &v, float cos, float sin) {
    const float new_u = u * cos - v * sin;
    v = v * cos + u * sin;
    u = new_u;
}

template <int Chunks, int Run> struct register_head {
    static constexpr int RUN = Run;
    static constexpr bool WIDE = Chunks > 4;
    float runs[Chunks][RUN];
    int first, dim;

    template <class Body> PENC_DEVICE void each_chunk(Body body) {
        PENC_UNROLLED
        for (int k = 0; k < Chunks; k++) {
            body(k * PENC_GPU_CHUNK + first, runs[k]);
        }
    }

    template <class Body> PENC_DEVICE void each_pair(int width, Body body) {
        PENC_UNROLLED
        for (int distance = 1; distance < Chunks; distance *= 2) {
            if (distance * PENC_GPU_CHUNK < width) {
                PENC_UNROLLED
                for (int k = 0; k < Chunks; k++) {
                    if ((k & distance) == 0) {
                        body(runs[k], runs[k + distance]);
                    }
                }
            }
        }
    }

    /* Calls body(j, x) for the runs that are rotated, which count from the first of them. */
    template <class Body>
    PENC_DEVICE void each_rotated(const penc_gpu_rotation &rotation, Body body) {
        each_chunk([&](int channel, float *x) {
            const int j = channel - rotation.start;
            if (j >= 0 && j < 2 * rotation.pairs) {
                body(j, x);
            }
        });
    }

    PENC_DEVICE void rotate_neighbours(const penc_gpu_rotation &rotation, table angles) {
        each_rotated(rotation, [&](int j, float *x) {
            float cos[RUN / 2];
            float sin[RUN / 2];
            read_floats<RUN / 2>(angles.cos + j / 2, cos);
            read_floats<RUN / 2>(angles.sin + j / 2, sin);
            PENC_UNROLLED
            for (int i = 0; i < RUN / 2; i++) {
                turn(x[2 * i], x[2 * i + 1], cos[i], sin[i]);
            }
        });
    }

    PENC_DEVICE void rotate_opposite_chunks(table angles) {
        PENC_UNROLLED
        for (int k = 0; k < Chunks / 2; k++) {
            float cos[RUN];
            float sin[RUN];
            read_floats<RUN>(angles.cos + k * PENC_GPU_CHUNK + first, cos);
            read_floats<RUN>(angles.sin + k * PENC_GPU_CHUNK + first, sin);
            PENC_UNROLLED
            for (int i = 0; i < RUN; i++) {
                turn(runs[k][i], runs[k + Chunks / 2][i], cos[i], sin[i]);
            }
        }
    }

    /* Any other halves pass through shared memory. There the lanes' vectors lie side by side, so
       that no two of them meet in a bank. */
    PENC_DEVICE void rotate_through_memory(const penc_gpu_rotation &rotation, table angles) {
        constexpr int vector = RUN / 2;
        constexpr int upper = PENC_GPU_WARP * vector;
        float *team =
            angles.end + warp() * Chunks * 2 * upper + lane() / TEAM<RUN> * TEAM<RUN> * vector;
        const auto spare = [&](int j) {
            return team + j / PENC_GPU_CHUNK * 2 * upper + j % PENC_GPU_CHUNK / 2;
        };
        each_rotated(rotation, [&](int j, const float *x) {
            write_floats<vector>(spare(j), x);
            write_floats<vector>(spare(j) + upper, x + vector);
        });
        __syncwarp();
        each_rotated(rotation, [&](int j, float *x) {
            const term by = term_of_halves(rotation, j);
            PENC_UNROLLED
            for (int i = 0; i < RUN; i += vector) {
                float partner[vector];
                float cos[vector];
                float sin[vector];
                read_floats<vector>(spare(by.partner) + i / vector * upper, partner);
                read_floats<vector>(angles.cos + by.pair + i, cos);
                read_floats<vector>(angles.sin + by.pair + i, sin);
                PENC_UNROLLED
                for (int k = 0; k < vector; k++) {
                    turn(x[i + k], partner[k], cos[k], by.subtracted ? sin[k] : -sin[k]);
                }
            }
        });
    }

    PENC_DEVICE void rotate(const penc_gpu_rotation &rotation) {
        if (rotation.partners == PENC_GPU_OPPOSITE_CHUNK) {
            rotate_opposite_chunks(table_of(rotation));
        } else if (rotation.partners == PENC_GPU_NEIGHBOURS) {
            rotate_neighbours(rotation, table_of(rotation));
        } else {
            rotate_through_memory(rotation, table_of(rotation));
        }
    }
};

/* A lane's portion of a task, as it came from memory. Nothing waits for it until it is decoded. */
template <int Chunks, int Run> struct fetched {
    uint32_t words[Chunks][Run];
    int index, first, dim;

    template <class Body> PENC_DEVICE void each_run(Body body) {
        PENC_UNROLLED
        for (int k = 0; k < Chunks; k++) {
            if (k * PENC_GPU_CHUNK + first < dim) {
                body(k * PENC_GPU_CHUNK + first, words[k]);
            }
        }
    }
};

/* A warp has one task: a group of the heads of one part. */
struct task {
    int part, group;
    bool exists;
};

PENC_DEVICE task find_task(const penc_gpu_arguments &a, int number) {
    task found = {0, number, number < a.task_ends[a.part_count - 1]};
    PENC_ROLLED
    while (found.part + 1 < a.part_count && number >= a.task_ends[found.part]) {
        found.group = number - a.task_ends[found.part++];
    }
    return found;
}

template <int Chunks, int Run>
PENC_DEVICE fetched<Chunks, Run> fetch(const penc_gpu_part &part, const token &t, task mine) {
    fetched<Chunks, Run> got = {};
    const int index = mine.group * Run + lane() / TEAM<Run>;
    got.index = index < part.heads ? index : 0;
    got.dim = index < part.heads ? int(part.dim) : 0;
    got.first = lane() % TEAM<Run> * Run;

    const char *in = address(part.in, t.at, got.index);
    with_float_size(part.in_dtype, [&](auto type) {
        got.each_run([&](int channel, uint32_t *words) {
            read_words<Run * type.bytes>(in + channel * type.bytes, words);
        });
    });
    /* The weights are not read until the norm has its sum, so they are fetched into L1 meanwhile.
     */
    const penc_gpu_weights &weight = part.norm.weight;
    const int channel = lane() * PENC_GPU_RUN;
    if (weight.data && channel < part.dim) {
        prefetch(weight.data + channel * (weight.dtype == POSENC_F32 ? 4 : 2));
    }
    return got;
}

template <int Chunks, int Run>
PENC_DEVICE void copy_heads(const penc_gpu_part &part, const token &t, fetched<Chunks, Run> &got) {
    place row;
    if (find_output(part, t, row)) {
        char *out = address(part.out, row, got.index);
        with_float_size(part.in_dtype, [&](auto type) {
            got.each_run([&](int channel, const uint32_t *words) {
                write_words<Run * type.bytes>(out + channel * type.bytes, words);
            });
        });
    }
}

template <int Chunks, int Run>
PENC_DEVICE register_head<Chunks, Run> decoded(const penc_gpu_part &part,
                                               const fetched<Chunks, Run> &got) {
    register_head<Chunks, Run> head;
    head.first = got.first, head.dim = got.dim;
    with_float_dtype(part.in_dtype, [&](auto type) {
        PENC_UNROLLED
        for (int k = 0; k < Chunks; k++) {
            decode_run<decltype(type), Run>(got.words[k], head.runs[k]);
        }
    });
    return head;
}

template <class Head>
PENC_DEVICE void finish(Head &head, const penc_gpu_rotation &rotation, const penc_gpu_part &part,
                        int32_t stages, const penc_gpu_tokens &tokens, int index) {
    const int32_t served = Head::WIDE ? PENC_GPU_WIDE_STAGES : PENC_GPU_REGISTER_STAGES;
    apply_stages(head, rotation, part, stages & served, index, totals{});
    /* Found only now, so that they take no registers from the stages. */
    const token t = token_of_block(tokens);
    place row;
    if (!find_output(part, t, row)) {
        return;
    }
    if (part.out_scales.data) {
        apply_out_scale(head, part, row, index);
    }
    store(head, part.out_dtype, address(part.out, row, index), penc_gpu_runs{});
}

/* The heads' loads set out before the token is checked, since an input is always in bounds. */
template <int Chunks> PENC_DEVICE void step_in_registers(const penc_gpu_arguments &a) {
    token t = token_of_block(a.tokens);
    const task mine = find_task(a, int(blockIdx.y) * warps() + warp());
    const penc_gpu_part &part = a.parts[mine.part];
    auto got = fetch<Chunks, PENC_GPU_RUN>(part, t, mine);
    if (!start_token(a, a.tokens, a.rotation, t, int(blockDim.x)) || !mine.exists ||
        is_outdone(t, part)) {
        return;
    }
    if (part.copies) {
        copy_heads(part, t, got);
    } else {
        auto head = decoded(part, got);
        finish(head, a.rotation, part, part.stages, a.tokens, got.index);
    }
}

#endif
