#include "cuda/pointers.h"

#include "describe/overlap.h"

typedef struct {
    bool reached, in_device;
    CUdeviceptr start; /* of the allocation */
    size_t size;
} memory;

/* For an address that it does not know, the driver succeeds and gives zeros. */
static posenc_status look_up(const posenc_cuda_rope *rope, CUdeviceptr address, memory *found,
                             posenc_error *error) {
    CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    CUdeviceptr on_device = 0;
    unsigned type = 0;
    *found = (memory){0};
    void *values[] = {&on_device, &type, &found->start, &found->size};
    PENC_TRY(
        PENC_DRIVE(&rope->driver, error, cuPointerGetAttributes, 4, attributes, values, address));
    found->in_device = type == CU_MEMORYTYPE_DEVICE;
    found->reached = on_device == address || (rope->reaches_pageable_memory && !found->in_device);
    return POSENC_OK;
}

static posenc_status check_view(const posenc_cuda_rope *rope, penc_region region, penc_name name,
                                posenc_error *error) {
    const posenc_tensor *view = region.view;
    if (!view || !view->data || penc_is_empty(view)) {
        return POSENC_OK;
    }
    const penc_extent extent = penc_region_extent(region);
    const CUdeviceptr last = (CUdeviceptr)extent.end - 1;
    memory found;
    PENC_TRY(look_up(rope, (CUdeviceptr)extent.first, &found, error));
    if (!found.reached) {
        return PENC_INVALID(error,
                            "%s is at %p, which CUDA device %" PRId32
                            " cannot reach; is it host memory, or another device's? Memory that a "
                            "graph allocates is mapped only later, and needs no_pointer_checks",
                            penc_spell(name).text, view->data, rope->ordinal);
    }
    /* Ranges that were mapped side by side may hold one view. */
    memory end = found;
    if (last - found.start >= found.size) {
        PENC_TRY(look_up(rope, last, &end, error));
    }
    /* A device that reaches pageable memory seems to reach any address that is not allocated. */
    if (!end.reached || (found.in_device && !end.in_device)) {
        return PENC_INVALID(error, "%s spans %" PRId64 " bytes, and so ends beyond its allocation",
                            penc_spell(name).text, extent.end - extent.first);
    }
    return POSENC_OK;
}

static posenc_status check_part(const posenc_cuda_rope *rope, const penc_part *part,
                                posenc_error *error) {
    const posenc_tensor slots =
        penc_array(part->slots, POSENC_I64, part->in->batch * part->in->seq);
    const posenc_norm *norm = part->fields->norm;
    const struct {
        penc_region region;
        const char *name;
    } views[] = {{penc_in_region(part), "parts#.in"},
                 {penc_is_in_place(part) ? penc_whole(NULL) : penc_out_region(part), "parts#.out"},
                 {penc_whole(&slots), "parts#.slots"},
                 {penc_whole(part->fields->in_scales), "parts#.in_scales"},
                 {penc_whole(part->fields->out_scales), "parts#.out_scales"},
                 {penc_whole(part->newer->fixed_scales), "parts#.fixed_scales"},
                 {penc_whole(norm ? norm->weight : NULL), "parts#.norm.weight"},
                 {penc_whole(norm ? norm->bias : NULL), "parts#.norm.bias"}};
    for (size_t i = 0; i < sizeof views / sizeof *views; i++) {
        PENC_TRY(check_view(rope, views[i].region, (penc_name){views[i].name, part->index}, error));
    }
    return POSENC_OK;
}

posenc_status penc_check_pointers(const posenc_cuda_rope *rope, const penc_step *step,
                                  const posenc_cuda_fault *fault, posenc_error *error) {
    for (size_t i = 0; i < step->parts.count; i++) {
        const penc_part part = penc_part_at(&step->parts, i);
        if (!penc_is_empty(part.in)) {
            PENC_TRY(check_part(rope, &part, error));
        }
    }
    if (!penc_has_work(&step->parts)) {
        return POSENC_OK;
    }
    penc_named_array arrays[PENC_MAX_POSITION_ARRAYS + 1];
    int count = penc_list_arrays(&step->positions, arrays);
    arrays[count++] = (penc_named_array){
        penc_array(fault, POSENC_I64, sizeof *fault / sizeof(int64_t)), "launch.fault"};
    for (int i = 0; i < count; i++) {
        PENC_TRY(check_view(rope, penc_whole(&arrays[i].view), PENC_NAME(arrays[i].name), error));
    }
    return POSENC_OK;
}
