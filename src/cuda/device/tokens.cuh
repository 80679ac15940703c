/* A block works on one token: its position, the checks of what the arrays say of it, and its rows.
 */
#ifndef PENC_CUDA_DEVICE_TOKENS_CUH
#define PENC_CUDA_DEVICE_TOKENS_CUH

#include "cuda/device/angles.cuh"
#include "cuda/device/dtypes.cuh"

constexpr double MOST_POSITION = 0x1p32;

/* A row of a view. */
struct place {
    int64_t batch, index;
};

PENC_DEVICE place divide(int64_t number, int64_t rows) {
    const int64_t batch = int64_t(uint64_t(number) / uint64_t(rows));
    return {batch, number - batch * rows};
}

struct token {
    int64_t number;
    place at;
    uint32_t outdone; /* a bit for each check in which a later token names the same row */
};

PENC_DEVICE token token_of_block(const penc_gpu_tokens &tokens) {
    const int64_t number = tokens.first + blockIdx.x;
    if (tokens.batch == 1) {
        return {number, {0, number}, 0};
    }
    if (tokens.seq == 1) {
        return {number, {number, 0}, 0};
    }
    return {number, divide(number, tokens.seq), 0};
}

PENC_DEVICE char *address(const penc_gpu_view &view, place at, int64_t head) {
    return view.data +
           (at.batch * view.batch_step + at.index * view.seq_step + head * view.head_step);
}

PENC_DEVICE bool is_outdone(const token &t, const penc_gpu_part &part) {
    return t.outdone & part.check_bit;
}

/* What the runs before a channel add to its address. */
PENC_DEVICE int64_t gaps_before(penc_gpu_runs runs, int channel) {
    return runs.length != 0 ? channel / runs.length * runs.gap : 0;
}

/* Where a token that has passed its checks goes. False if its slot is -1. */
PENC_DEVICE bool find_output(const penc_gpu_part &part, const token &t, place &out) {
    out = t.at;
    if (part.slots) {
        out.index = part.slots[t.number];
        if (out.index < 0) {
            return false;
        }
        if (part.page_rows != 0) {
            out = divide(out.index, part.page_rows);
        }
    }
    return true;
}

struct fault {
    int32_t cause, part;
    double value;
};

/* The search stays inside the array whatever that holds. If it starts at 0 and ends at `seq`, the
   sequence that is found holds the token, even where entries decrease. */
PENC_DEVICE int find_sequence(const penc_gpu_tokens &tokens, int64_t index) {
    int low = 0;
    for (int high = int(tokens.sequence_count); high - low > 1;) {
        const int middle = low + (high - low) / 2;
        if (tokens.cu_seqlens[middle] <= index) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Each token checks both ends, and its portion of the entries between them. */
PENC_DEVICE void check_sequences(const penc_gpu_tokens &tokens, int64_t index, fault &found) {
    const int32_t *starts = tokens.cu_seqlens;
    const int32_t first = starts[0];
    const int32_t last = starts[tokens.sequence_count];
    PENC_ROLLED
    for (int64_t i = index + lane() * tokens.seq; i < tokens.sequence_count;
         i += PENC_GPU_WARP * tokens.seq) {
        if (starts[i + 1] < starts[i]) {
            found = {POSENC_CUDA_FAULT_SEQUENCES, 0, double(starts[i + 1])};
        }
    }
    if (first != 0 || last != tokens.seq) {
        found = {POSENC_CUDA_FAULT_SEQUENCES, 0, double(first != 0 ? first : last)};
    }
}

PENC_DEVICE bool add_overflows(int64_t a, int64_t b, int64_t &sum) {
    sum = int64_t(uint64_t(a) + uint64_t(b));
    return ((a ^ sum) & (b ^ sum)) < 0;
}

/* What a token's axes share: its sequence's entry of `offsets`, and what its index adds. */
struct origin {
    int64_t offset, rise;
};

PENC_DEVICE origin origin_of(const penc_gpu_tokens &tokens, place at) {
    if (tokens.cu_seqlens) {
        at.batch = find_sequence(tokens, at.index);
        at.index -= tokens.cu_seqlens[at.batch];
    }
    const bool has_offset = tokens.offsets && at.batch < tokens.sequence_count;
    return {has_offset ? tokens.offsets[at.batch] : 0, at.index * tokens.index_step};
}

/* A sum that overflows gives a position that is out of range. */
PENC_DEVICE double position_of(const penc_gpu_tokens &tokens, place at, origin from, int axis) {
    int64_t whole = from.rise;
    double fractional = 0;
    if (tokens.ids.data) {
        const char *id = address(tokens.ids, at, axis);
        whole = 0;
        if (tokens.ids_dtype == POSENC_I64) {
            whole = read<int64_t>(id);
        } else if (tokens.ids_dtype == POSENC_I32) {
            whole = read<int32_t>(id);
        } else {
            fractional =
                tokens.ids_dtype == POSENC_F32 ? double(read<float>(id)) : read<double>(id);
        }
    }
    int64_t offset;
    int64_t sum;
    if (add_overflows(tokens.offset, from.offset, offset) || add_overflows(offset, whole, sum)) {
        sum = tokens.offset / 2 + from.offset / 2 < 0 ? INT64_MIN : INT64_MAX;
    }
    return double(sum) + fractional;
}

PENC_DEVICE bool is_allowed(const penc_gpu_slot_check &check, const token &t, int64_t slot) {
    const int64_t own = check.rule == PENC_GPU_OWN_PAGED_ROW ? t.number : t.at.index;
    return slot == -1 ||
           (slot >= 0 && slot < check.rows && (check.rule < PENC_GPU_OWN_ROW || slot == own));
}

/* Each lane of one warp checks one axis and one array of slots. */
PENC_DEVICE fault check_token(const penc_gpu_arguments &a, const penc_gpu_tokens &tokens,
                              const token &t) {
    const penc_gpu_slot_check &check = a.checks[lane() < a.check_count ? lane() : 0];
    const int64_t slot = lane() < a.check_count ? check.slots[t.number] : -1;
    const int axis = lane() < tokens.axes ? lane() : 0;
    const double position = position_of(tokens, t.at, origin_of(tokens, t.at), axis);
    fault found = {};
    if (!is_allowed(check, t, slot)) {
        found = {POSENC_CUDA_FAULT_SLOT, check.part, double(slot)};
    }
    if (!(fabs(position) <= MOST_POSITION && position < tokens.end)) {
        found = {POSENC_CUDA_FAULT_POSITION, 0, position};
    }
    if (tokens.cu_seqlens) {
        check_sequences(tokens, t.at.index, found);
    }
    return found;
}

/* The lowest lane that found a fault reports the token, and the first token gives the details. */
PENC_DEVICE void report(const penc_gpu_arguments &a, const token &t, const fault &found) {
    const unsigned faulty = __ballot_sync(ALL_LANES, found.cause != 0);
    if (faulty == 0 || !a.counts_faults || blockIdx.y != 0 || lane() != __ffs(int(faulty)) - 1) {
        return;
    }
    posenc_cuda_fault *to = a.fault;
    if (!to) {
        stop_kernel(found.cause == POSENC_CUDA_FAULT_POSITION ? "each position is in range"
                    : found.cause == POSENC_CUDA_FAULT_SLOT   ? "each slot is -1 or an allowed row"
                                                              : "cu_seqlens rises from 0 to seq");
    } else if (atomicAdd(reinterpret_cast<unsigned long long *>(&to->count), 1) == 0) {
        to->cause = found.cause;
        to->part = found.part;
        to->token = t.number;
        to->value = found.value;
    }
}

/* A row keeps the last token that names it, so the block searches the launch's later slots. Its
   last `searchers` threads do that, since the first ones have the angles. */
PENC_DEVICE void find_rivals(const penc_gpu_arguments &a, token &t, int searchers) {
    const int first = int(blockDim.x - threadIdx.x);
    PENC_ROLLED
    for (uint32_t left = a.contested; left != 0; left &= left - 1) {
        const penc_gpu_slot_check &check = a.checks[__ffs(int(left)) - 1];
        const int64_t *own = check.slots + t.number;
        int end = int(gridDim.x - blockIdx.x);
        if (check.rule == PENC_GPU_ROW_OF_ENTRY && a.tokens.seq - t.at.index < end) {
            end = int(a.tokens.seq - t.at.index);
        }
        bool named = false;
        PENC_ROLLED
        for (int i = first <= searchers ? first : end; i < end; i += searchers) {
            named |= own[i] == *own;
        }
        t.outdone |= __syncthreads_or(named) ? left & -left : 0;
    }
}

/* Fills the table, and tells every thread of the block whether the token is sound. The first warps
   take the angles and the last one the checks, so that their loads overlap. */
PENC_DEVICE bool start_token(const penc_gpu_arguments &a, const penc_gpu_tokens &tokens,
                             const penc_gpu_rotation &rotation, token &t, int searchers) {
    PENC_ROLLED
    for (int pair = int(threadIdx.x); pair < rotation.pairs; pair += int(blockDim.x)) {
        const double frequency = rotation.frequencies[pair];
        const int axis = tokens.axes > 1 ? rotation.pair_axes[pair] : 0;
        fill_entry(rotation, pair, frequency,
                   position_of(tokens, t.at, origin_of(tokens, t.at), axis));
    }
    fault found = {};
    if (warp() == warps() - 1) {
        found = check_token(a, tokens, t);
        report(a, t, found);
    }
    find_rivals(a, t, searchers);
    return !__syncthreads_or(found.cause != 0);
}

#endif
