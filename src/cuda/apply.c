/* Turns a described step into the kernels' arguments, and enqueues them. */
#include "base/growing.h"
#include "base/options.h"
#include "base/rounding.h"
#include "base/stack.h"
#include "cpu/positions.h"
#include "cuda/grid.h"
#include "cuda/pointers.h"

static penc_gpu_view view_of(const posenc_tensor *view) {
    if (!view) {
        return (penc_gpu_view){0};
    }
    return (penc_gpu_view){view->data, penc_stride(view, view->batch, view->batch_stride),
                           penc_stride(view, view->seq, view->seq_stride),
                           penc_stride(view, view->heads, view->head_stride)};
}

static penc_gpu_runs runs_of(penc_region region) {
    const int64_t gap = penc_stride(region.view, penc_run_count(region), region.runs.stride) -
                        penc_bytes(region.view->dtype, region.runs.length);
    return (penc_gpu_runs){gap, penc_run_count(region) > 1 ? (int32_t)region.runs.length : 0};
}

static penc_gpu_weights weights_of(const posenc_tensor *view) {
    const penc_gpu_view steps = view_of(view);
    return (penc_gpu_weights){steps.data, steps.head_step, view ? view->dtype : POSENC_BF16};
}

static penc_gpu_norm norm_of(const posenc_norm *norm, const posenc_tensor *in) {
    if (!norm) {
        return (penc_gpu_norm){.weight = weights_of(NULL), .count = (float)in->dim};
    }
    return (penc_gpu_norm){.weight = weights_of(norm->weight),
                           .bias = weights_of(norm->bias),
                           .epsilon = (float)norm->epsilon,
                           /* Adding -0 changes nothing, where +0 would change a weight of -0. */
                           .weight_offset =
                               norm->weight_offset != 0 ? (float)norm->weight_offset : -0.0F,
                           .count = (float)(in->dim * (norm->across_heads ? in->heads : 1)),
                           .centres = norm->kind == POSENC_NORM_LAYER,
                           .across_heads = norm->across_heads};
}

static penc_gpu_part part_of(const penc_part *part, int stages, int32_t operation) {
    const posenc_rope_part *given = part->fields;
    const posenc_tensor *in_scales = penc_load_scales(part);
    const posenc_tensor *out_scales = penc_store_scales(part);
    return (penc_gpu_part){.in = view_of(part->in),
                           .out = view_of(part->out),
                           .slots = part->slots,
                           .page_rows = penc_slots_of(part).page_rows,
                           .heads = part->in->heads,
                           .dim = part->in->dim,
                           .in_dtype = part->in->dtype,
                           .out_dtype = part->out->dtype,
                           .stages = stages & ~(PENC_DEQUANTISE | PENC_QUANTISE),
                           .hadamard = given->hadamard,
                           .hadamard_scale =
                               given->hadamard ? penc_hadamard_factor(given->hadamard) : 1,
                           .scale = stages & PENC_SCALE ? penc_scale_of(given, operation) : 1,
                           .largest = penc_dtypes[part->out->dtype].largest,
                           .copies = stages == 0 && part->in->dtype == part->out->dtype,
                           .norm = norm_of(given->norm, part->in),
                           .in_runs = runs_of(penc_in_region(part)),
                           .out_runs = runs_of(penc_out_region(part)),
                           .in_scales = view_of(in_scales),
                           .out_scales = view_of(out_scales),
                           .in_scales_by_channel = in_scales && in_scales->dim > 1,
                           .out_scales_by_channel = out_scales && out_scales->dim > 1,
                           .fits_scales = given->out_scales,
                           .power_of_two_scales = part->newer->power_of_two_scales,
                           .least_scale = (float)part->newer->least_scale};
}

static penc_gpu_tokens tokens_of(const penc_step *step) {
    const penc_positions *positions = &step->positions;
    const int64_t length = step->rotation->scaling.length;
    const bool limited = length != 0 && step->call.operation != POSENC_OP_SHIFT;
    return (penc_gpu_tokens){.batch = positions->batch,
                             .seq = positions->seq,
                             .offset = positions->offset,
                             .offsets = positions->offsets,
                             .cu_seqlens = positions->cu_seqlens,
                             .ids = view_of(positions->ids),
                             .end = limited ? (double)length : INFINITY,
                             .sequence_count = positions->sequence_count,
                             .ids_dtype = positions->ids ? positions->ids->dtype : POSENC_I64,
                             .axes = penc_given_axes(positions),
                             .index_step = (int32_t)positions->index_step};
}

/* Its `pairs` are set by the first part that is rotated. */
static penc_gpu_rotation rotation_of(const posenc_cuda_rope *rope, const penc_step *step) {
    const penc_rotation *rotation = &rope->rotation;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver gives addresses as integers
    const double *frequencies = (const double *)(uintptr_t)rope->pairs;
    return (penc_gpu_rotation){
        .frequencies = frequencies,
        .pair_axes = frequencies ? (const int32_t *)(frequencies + rotation->width / 2) : NULL,
        .amplitude = step->amplitude,
        .start = (int32_t)rotation->start,
        .block = (int32_t)rotation->block,
        .layout = rotation->layout,
        .float32_angles = rotation->float32_angles,
        .negated = step->transposed && penc_is_rotation(rotation->layout),
        .transposed = step->transposed && !penc_is_rotation(rotation->layout),
        .swapped = step->swapped};
}

/* A misaligned access ruins the context. Views were checked when they were described. */
static posenc_status check_aligned(const void *array, size_t alignment, penc_name name,
                                   posenc_error *error) {
    if ((uintptr_t)array % alignment != 0) {
        return PENC_INVALID(error, "%s is at %p, which is not aligned to %zu bytes",
                            penc_spell(name).text, array, alignment);
    }
    return POSENC_OK;
}

static penc_gpu_slot_check slot_check_of(const penc_part *part) {
    const penc_slots slots = penc_slots_of(part);
    const int32_t own = slots.page_rows ? PENC_GPU_OWN_PAGED_ROW : PENC_GPU_OWN_ROW;
    const int32_t any =
        slots.page_rows || part->out->batch == 1 ? PENC_GPU_ANY_ROW : PENC_GPU_ROW_OF_ENTRY;
    return (penc_gpu_slot_check){part->slots, slots.rows, slots.in_place ? own : any, part->index};
}

/* Gives `check_count` if the call has no such check yet. */
static int32_t find_check(const penc_gpu_arguments *a, const penc_gpu_slot_check *check) {
    int32_t i = 0;
    while (i < a->check_count &&
           (a->checks[i].slots != check->slots || a->checks[i].rule != check->rule)) {
        i++;
    }
    return i;
}

/* Parts with one array share its check, and the smallest of their outputs sets the limit. */
static posenc_status add_slot_check(const penc_part *part, penc_gpu_arguments *a,
                                    posenc_error *error) {
    PENC_TRY(check_aligned(part->slots, sizeof(int64_t), (penc_name){"parts#.slots", part->index},
                           error));
    const penc_gpu_slot_check check = slot_check_of(part);
    const int32_t i = find_check(a, &check);
    if (i == PENC_GPU_MOST_SLOT_ARRAYS) {
        return PENC_RANGE(error,
                          "parts[%d].slots is one array too many; a call on a GPU has at most %d",
                          part->index, PENC_GPU_MOST_SLOT_ARRAYS);
    }
    if (i == a->check_count || check.rows < a->checks[i].rows) {
        a->checks[i] = check;
    }
    a->check_count += i == a->check_count;
    return POSENC_OK;
}

static void add_part(const penc_step *step, const penc_part *part, penc_gpu_arguments *a) {
    const int stages = penc_step_stages(step, part);
    penc_gpu_part *added = &a->parts[a->part_count++];
    *added = part_of(part, stages, step->call.operation);
    a->rotation.pairs |= stages & PENC_ROTATE ? (int32_t)step->rotation->width / 2 : 0;
    if (part->slots) {
        const penc_gpu_slot_check check = slot_check_of(part);
        const int64_t rivals = check.rule == PENC_GPU_ANY_ROW ? a->tokens.batch * a->tokens.seq
                               : check.rule == PENC_GPU_ROW_OF_ENTRY ? a->tokens.seq
                                                                     : 1;
        added->check_bit = rivals > 1 ? (uint32_t)1 << find_check(a, &check) : 0;
        a->contested |= added->check_bit;
    }
}

/* The driver copies the arguments, so they can change for the next launch. Launches run in order,
   so a later one's token overwrites a row that an earlier one's has named. */
static posenc_status launch_parts(const posenc_cuda_rope *rope, penc_gpu_arguments *a,
                                  CUstream stream, posenc_error *error) {
    const penc_gpu_grid grid = penc_choose_grid(a, rope->multiprocessors);
    const int64_t tokens = a->tokens.batch * a->tokens.seq;
    const int64_t most = penc_min(rope->most_blocks, a->contested ? PENC_GPU_MOST_RIVALS : tokens);
    void *parameters[] = {a};
    for (a->tokens.first = 0; a->tokens.first < tokens; a->tokens.first += most) {
        const unsigned count = (unsigned)penc_min(tokens - a->tokens.first, most);
        PENC_TRY(PENC_DRIVE(&rope->driver, error, cuLaunchKernel, rope->kernels[grid.kernel], count,
                            grid.blocks, 1, grid.warps * PENC_GPU_WARP, 1, 1, grid.shared_bytes,
                            stream, parameters, NULL));
    }
    return POSENC_OK;
}

static posenc_status enqueue(const posenc_cuda_rope *rope, const penc_step *step,
                             const posenc_cuda_launch *launch, posenc_error *error) {
    const penc_positions *given = &step->positions;
    PENC_TRY(check_aligned(given->offsets, sizeof(int64_t), PENC_NAME("call.offsets"), error));
    PENC_TRY(
        check_aligned(given->cu_seqlens, sizeof(int32_t), PENC_NAME("call.cu_seqlens"), error));
    PENC_TRY(check_aligned(launch->fault, sizeof(int64_t), PENC_NAME("launch.fault"), error));
    if (!launch->no_pointer_checks) {
        PENC_TRY(penc_check_pointers(rope, step, launch->fault, error));
    }
    penc_gpu_arguments *a = PENC_SCRATCH(penc_gpu_arguments, 1);
    memset(a, 0, sizeof *a);
    a->tokens = tokens_of(step);
    a->rotation = rotation_of(rope, step);
    a->fault = launch->fault;
    a->counts_faults = true;
    for (size_t i = 0; i < step->parts.count; i++) {
        const penc_part part = penc_part_at(&step->parts, i);
        if (part.slots && !penc_is_empty(part.in)) {
            PENC_TRY(add_slot_check(&part, a, error));
        }
    }
    for (size_t i = 0; i < step->parts.count; i++) {
        const penc_part part = penc_part_at(&step->parts, i);
        if (!penc_is_empty(part.in)) {
            add_part(step, &part, a);
        }
        if (a->part_count == PENC_GPU_MOST_PARTS || (a->part_count && i + 1 == step->parts.count)) {
            PENC_TRY(launch_parts(rope, a, launch->stream, error));
            a->part_count = 0;
            a->rotation.pairs = 0;
            a->contested = 0;
            a->counts_faults = false;
        }
    }
    return POSENC_OK;
}

posenc_status posenc_cuda_rope_apply_parts(const posenc_cuda_rope *handle,
                                           const posenc_rope_part *parts, size_t count,
                                           const posenc_call *call,
                                           const posenc_cuda_launch *launch, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    posenc_cuda_launch given;
    PENC_TRY(penc_read_struct(launch, &given, PENC_FIRST_SIZE(posenc_cuda_launch, fault),
                              sizeof given, "launch", error));
    PENC_TRY(penc_check_choice("launch.no_pointer_checks", given.no_pointer_checks, 0, 1, error));
    penc_step step;
    PENC_TRY(penc_describe_parts(&handle->rotation, parts, count, call, &step, error));
    if (step.call.workers > 1) {
        return PENC_UNSUPPORTED(error, "call.workers is %" PRId32 "; a GPU takes the whole call",
                                step.call.workers);
    }
    /* The host can check positions that no array has a part in. */
    if (!penc_has_arrays(&step.positions)) {
        PENC_TRY(penc_check_positions(&step.positions, false, error));
        PENC_TRY(penc_check_served(&handle->rotation, &step.positions, error));
    }
    PENC_TRY(penc_enter_device(handle, error));
    const posenc_status status = enqueue(handle, &step, &given, error);
    penc_leave_device(handle);
    return status;
}
