#include "cuda/grid.h"

#include "base/dtypes.h"
#include "base/sizes.h"
#include "cuda/handle.h"
#include "describe/stages.h"

enum {
    NARROWEST_KERNEL = 64, /* channels; each further kernel holds twice as many */
    WIDE_KERNEL = PENC_GPU_ROW_KERNEL - 1,
    MOST_BLOCKS_ALONG_Y = 65535,
    SCHEDULERS = 4,               /* of a multiprocessor */
    USUAL_SHARED_BYTES = 32 << 10 /* which leaves room for several blocks on one */
};

static int64_t groups(int64_t count, int64_t size) {
    return (count + size - 1) / size;
}

/* Whether each run of channels can be one access, or two of 16 bytes. */
static bool has_aligned_runs(const void *data, int64_t steps, int32_t dtype) {
    const int64_t alignment = penc_min(penc_bytes(dtype, PENC_GPU_RUN), 16);
    return (((int64_t)(uintptr_t)data | steps) & (alignment - 1)) == 0;
}

static bool is_aligned_view(const penc_gpu_view *view, int32_t dtype) {
    return has_aligned_runs(view->data, view->batch_step | view->seq_step | view->head_step, dtype);
}

static bool is_aligned_weights(const penc_gpu_weights *weights) {
    return !weights->data || has_aligned_runs(weights->data, weights->head_step, weights->dtype);
}

static bool part_fits_registers(const penc_gpu_part *part, bool wide) {
    const int32_t served = wide ? PENC_GPU_WIDE_STAGES : PENC_GPU_REGISTER_STAGES;
    const bool in_blocks = penc_block_length(part->out_dtype) > 1;
    return part->dim % PENC_GPU_RUN == 0 && part->heads <= MOST_BLOCKS_ALONG_Y &&
           !(part->stages & ~served) && !part->norm.across_heads && !part->in_runs.length &&
           !part->out_runs.length && !part->out_scales_by_channel &&
           penc_dtypes[part->in_dtype].holds & PENC_VALUES &&
           is_aligned_view(&part->in, part->in_dtype) &&
           (in_blocks ? !wide : is_aligned_view(&part->out, part->out_dtype)) &&
           is_aligned_weights(&part->norm.weight) && is_aligned_weights(&part->norm.bias);
}

/* A run must have one other run, or itself, for its partners. */
static bool rotation_fits_registers(const penc_gpu_rotation *rotation) {
    const int32_t runs = rotation->layout == POSENC_LAYOUT_INTERLEAVED ? 1 : 2;
    return rotation->pairs == 0 ||
           (penc_is_rotation(rotation->layout) && rotation->start % PENC_GPU_RUN == 0 &&
            rotation->block % (runs * PENC_GPU_RUN) == 0);
}

static penc_gpu_grid make_grid(int kernel, int64_t blocks, int64_t warps, int64_t shared_floats) {
    return (penc_gpu_grid){kernel, (unsigned)blocks, (unsigned)warps,
                           (unsigned)((size_t)shared_floats * sizeof(float))};
}

static int choose_kernel(const penc_gpu_arguments *a) {
    int kernel = rotation_fits_registers(&a->rotation) ? 0 : PENC_GPU_ROW_KERNEL;
    for (int32_t i = 0; i < a->part_count; i++) {
        while (kernel < PENC_GPU_ROW_KERNEL && a->parts[i].dim > NARROWEST_KERNEL << kernel) {
            kernel++;
        }
    }
    for (int32_t i = 0; i < a->part_count; i++) {
        if (!part_fits_registers(&a->parts[i], kernel == WIDE_KERNEL)) {
            return PENC_GPU_ROW_KERNEL;
        }
    }
    return kernel;
}

#define HAS(field, value) usual = usual && (field) == (value);

static bool is_usual(const penc_gpu_arguments *a) {
    bool usual = true;
    PENC_GPU_USUAL_CALL(HAS, a->tokens, a->rotation)
    for (int32_t i = 0; i < a->part_count; i++) {
        PENC_GPU_USUAL_PART(HAS, a->parts[i])
    }
    return usual;
}

/* Gives the number of tasks. */
static int32_t assign_tasks(penc_gpu_arguments *a, int heads_per_warp) {
    int32_t tasks = 0;
    for (int32_t i = 0; i < a->part_count; i++) {
        tasks += (int32_t)groups(a->parts[i].heads, heads_per_warp);
        a->task_ends[i] = tasks;
    }
    return tasks;
}

static penc_gpu_grid grid_for_decoding(penc_gpu_arguments *a) {
    const int32_t tasks = assign_tasks(a, PENC_GPU_SHORT_RUN);
    const int64_t blocks = groups(tasks, PENC_GPU_MOST_WARPS);
    return make_grid(PENC_GPU_DECODING_KERNEL, blocks,
                     groups(tasks, blocks) + PENC_GPU_ANGLE_WARPS + 1, PENC_GPU_USUAL_DIM);
}

static penc_gpu_grid grid_for_registers(penc_gpu_arguments *a, int kernel, bool few_tokens) {
    const int32_t channels = NARROWEST_KERNEL << kernel;
    penc_gpu_rotation *rotation = &a->rotation;
    rotation->partners = rotation->layout == POSENC_LAYOUT_INTERLEAVED ? PENC_GPU_NEIGHBOURS
                         : rotation->block == channels                 ? PENC_GPU_OPPOSITE_CHUNK
                                                                       : PENC_GPU_OTHER_THREAD;
    if (few_tokens && is_usual(a)) {
        return grid_for_decoding(a);
    }
    const int32_t tasks = assign_tasks(a, PENC_GPU_RUN);
    const int most_warps = kernel == WIDE_KERNEL ? PENC_GPU_MOST_WIDE_WARPS
                           : few_tokens          ? SCHEDULERS
                                                 : PENC_GPU_MOST_WARPS;
    const bool exchanges = rotation->pairs != 0 && rotation->partners == PENC_GPU_OTHER_THREAD;
    const int64_t blocks = penc_max(groups(tasks, most_warps), 1);
    const int64_t warps = groups(tasks, blocks);
    return make_grid(kernel, blocks, warps,
                     2 * PENC_GPU_TABLE_PITCH(rotation->pairs) +
                         (exchanges ? warps * PENC_GPU_RUN * channels : 0));
}

static penc_gpu_grid grid_for_rows(penc_gpu_arguments *a, int64_t most_warps, int64_t most_blocks) {
    int64_t heads = 1;
    int64_t dim = 1;
    for (const penc_gpu_part *part = a->parts; part < a->parts + a->part_count; part++) {
        heads = penc_max(heads, part->heads);
        dim = penc_max(dim, part->copies ? 0 : penc_min(part->dim, PENC_MAX_STAGED_DIM));
        if (part->norm.across_heads) {
            most_blocks = 1;
        }
    }
    a->row_floats = (int32_t)groups(dim, PENC_GPU_CHUNK) * PENC_GPU_CHUNK;
    a->spare_floats = 2 * a->rotation.pairs;
    const int64_t warp_floats = a->row_floats + a->spare_floats;
    const int64_t fitting = USUAL_SHARED_BYTES / (int64_t)sizeof(float) / warp_floats;
    const int64_t warps = penc_max(penc_min(penc_min(most_warps, heads), fitting), 1);
    return make_grid(PENC_GPU_ROW_KERNEL, penc_min(groups(heads, warps), most_blocks), warps,
                     2 * PENC_GPU_TABLE_PITCH(a->rotation.pairs) + PENC_GPU_MOST_WARPS +
                         warps * warp_floats);
}

/* Many tokens fill a device with a block each, and so compute their angles once. A few are spread
   out until each warp has a scheduler to itself. */
penc_gpu_grid penc_choose_grid(penc_gpu_arguments *arguments, int multiprocessors) {
    const int64_t tokens = arguments->tokens.batch * arguments->tokens.seq;
    const bool few = tokens < multiprocessors;
    const int kernel = choose_kernel(arguments);
    return kernel == PENC_GPU_ROW_KERNEL
               ? grid_for_rows(arguments, few ? SCHEDULERS : PENC_GPU_MOST_WARPS,
                               groups(2 * multiprocessors, tokens))
               : grid_for_registers(arguments, kernel, few);
}
