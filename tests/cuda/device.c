#include "device.h"

#include <dlfcn.h>
#include <stdio.h>

static int32_t ordinals[2];
static int ordinal_count;
static CUcontext contexts[2];

void *driver_symbol(const char *name) {
    static void *library;
    library = library ? library : dlopen("libcuda.so.1", RTLD_NOW);
    return library ? dlsym(library, name) : NULL;
}

struct stand_in *the_stand_in(void) {
    return driver_symbol("stand_in");
}

/* The contexts are kept for good, since making one takes a real driver a tenth of a second. */
int find_devices(void) {
    if (!DRIVER(cuInit)) {
        puts("Skipped: this machine has no CUDA driver, libcuda.so.1.");
        return 0;
    }
    int count = 0;
    const CUresult started = DRIVER(cuInit)(0);
    if (started == CUDA_SUCCESS) {
        DRIVE(cuDeviceGetCount, &count);
    }
    for (int ordinal = 0; ordinal < count && ordinal_count < (int)COUNT_OF(ordinals); ordinal++) {
        CUdevice device;
        int major;
        DRIVE(cuDeviceGet, &device, ordinal);
        DRIVE(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
        if (major >= 8) {
            DRIVE(cuDevicePrimaryCtxRetain, &contexts[ordinal_count], device);
            ordinals[ordinal_count++] = ordinal;
        }
    }
    if (ordinal_count == 0) {
        printf("Skipped: this machine has no GPU of sm_80 or later (cuInit gave %d).\n", started);
    } else {
        printf("Running on %d %s.\n", ordinal_count,
               the_stand_in() ? "devices of the stand-in driver, not on a GPU" : "real GPU(s)");
    }
    return ordinal_count;
}

bool has_stand_in(void) {
    const bool has_it = the_stand_in() && find_devices() == 2;
    if (!has_it) {
        print_error("This test needs the stand-in driver in LD_LIBRARY_PATH.\n");
    }
    return has_it;
}

static void pop_context(void *pushed) {
    CUcontext popped;
    DRIVE(cuCtxPopCurrent, &popped);
    assert_true(popped == pushed);
}

int32_t use_device(int number) {
    DRIVE(cuCtxPushCurrent, contexts[number % ordinal_count]);
    destroy_later(pop_context, contexts[number % ordinal_count]);
    return ordinals[number % ordinal_count];
}

static void destroy_rope(void *rope) {
    posenc_cuda_rope_destroy(rope);
}

const posenc_cuda_rope *new_cuda_rope(const posenc_rope_options *options, int32_t device) {
    posenc_cuda_rope *rope = NULL;
    assert_ok(posenc_cuda_rope_create(options, device, &rope, &last_error));
    return destroy_later(destroy_rope, rope);
}

static void destroy_stream(void *stream) {
    DRIVE(cuStreamDestroy, stream);
}

/* It waits for the copies, which go through the default stream, and they for it. */
CUstream new_stream(void) {
    CUstream stream;
    DRIVE(cuStreamCreate, &stream, CU_STREAM_DEFAULT);
    return destroy_later(destroy_stream, stream);
}

static void free_memory(void *memory) {
    DRIVE(cuMemFree, (uintptr_t)memory);
}

void *device_memory(size_t size) {
    CUdeviceptr address;
    const CUresult result = DRIVER(cuMemAlloc)(&address, size);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        skip_because("the device has no room for %zu bytes", size);
    }
    assert_int_equal(result, CUDA_SUCCESS);
    return destroy_later(free_memory, (void *)address); // NOLINT(performance-no-int-to-ptr)
}

void upload(const void *device, const void *host, size_t size) {
    DRIVE(cuMemcpyHtoD, (uintptr_t)device, host, size);
}

void download(void *host, const void *device, size_t size) {
    DRIVE(cuMemcpyDtoH, host, (uintptr_t)device, size);
}

void *device_copy(const void *bytes, size_t size) {
    void *copy = device_memory(size);
    upload(copy, bytes, size);
    return copy;
}

struct parts_case *on_device(const struct parts_case *c) {
    unsigned char *starts[MAX_BUFFERS] = {0};
    for (size_t i = 0; i < c->buffer_count; i++) {
        const struct span buffer = c->buffers[i];
        const size_t misalignment = (uintptr_t)buffer.bytes % 16;
        starts[i] = (unsigned char *)device_memory(misalignment + buffer.size) + misalignment;
        upload(starts[i], buffer.bytes, buffer.size);
    }
    return relocated_case(c, starts);
}

void bring_back(const struct parts_case *c, const struct parts_case *from) {
    for (size_t i = 0; i < c->buffer_count; i++) {
        download(c->buffers[i].bytes, from->buffers[i].bytes, c->buffers[i].size);
    }
}

struct parts_case *cpu_result(const struct parts_case *c) {
    struct parts_case *result = copy_of_case(c);
    const posenc_rope *rope = new_rope(CHANGED(c->options, it.cache_positions = -1));
    assert_ok(posenc_rope_apply_parts(rope, result->parts, c->count, &result->call, &last_error));
    return result;
}

posenc_cuda_fault run_on_device(const struct parts_case *c, int32_t device) {
    const struct parts_case *there = on_device(c);
    posenc_cuda_fault fault = {0};
    const posenc_cuda_launch *launch = LAUNCH(.fault = device_copy(&fault, sizeof fault));
    const posenc_cuda_rope *rope = new_cuda_rope(&c->options, device);
    assert_ok(posenc_cuda_rope_apply_parts(rope, there->parts, c->count, &there->call, launch,
                                           &last_error));
    bring_back(c, there);
    download(&fault, launch->fault, sizeof fault);
    return fault;
}

void assert_as_on_cpu(const struct parts_case *c, int32_t device) {
    const struct parts_case *expected = cpu_result(c);
    assert_int_equal(run_on_device(c, device).count, 0);
    assert_same_memory(c, expected);
}

struct parts_case *layer_case(const posenc_rope_options *options, struct shape tokens,
                              int32_t cache_dtype) {
    struct random random = random_stream((uint64_t)(options->dim + tokens.seq));
    const int64_t count = tokens.batch * tokens.seq;
    const int64_t kv_heads = (tokens.heads + 3) / 4;
    const int64_t pages = count / 4 + 1;
    const posenc_tensor projection =
        random_tensor(&random, POSENC_BF16,
                      SHAPE(tokens.batch, tokens.seq, tokens.heads + 2 * kv_heads, options->dim));
    const posenc_tensor weight = random_tensor(&random, POSENC_BF16, SHAPE(1, 1, 1, options->dim));
    const posenc_norm norm = {.size = sizeof norm,
                              .kind = POSENC_NORM_RMS,
                              .epsilon = 1e-6,
                              .weight = guarded_copy(&weight, sizeof weight)};
    int64_t *slots = guarded_memory((size_t)count * sizeof *slots, GUARD_AFTER);
    for (int64_t i = 0; i < count; i++) {
        slots[i] = 4 * pages - 1 - i;
    }

    struct parts_case c = {.options = *options, .call = *CALL(.offset = 1000), .count = 3};
    for (int64_t i = 0; i < 3; i++) {
        posenc_rope_part *part = &c.parts[i];
        *part = (posenc_rope_part){.size = sizeof *part, .no_rotation = i == 2};
        part->norm = i < 2 ? guarded_copy(&norm, sizeof norm) : NULL;
        part->in = part->out = slice_heads(&projection, 0, tokens.heads);
        if (i > 0) {
            part->in = slice_heads(&projection, tokens.heads + (i - 1) * kv_heads, kv_heads);
            part->out = new_tensor(cache_dtype, SHAPE(pages, 4, kv_heads, options->dim));
            part->slots = slots;
            part->paged = 1;
        }
    }
    find_buffers(&c);
    return guarded_copy(&c, sizeof c);
}
