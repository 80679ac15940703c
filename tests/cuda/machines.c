/* Drivers and devices that only the stand-in can pose as. */
#include "device.h"
#include "host/failing_malloc.h"

static posenc_status create(int32_t device) {
    posenc_cuda_rope *rope = NULL;
    const posenc_status status =
        posenc_cuda_rope_create(HALF_ROPE(.dim = 64), device, &rope, &last_error);
    assert_true((status == POSENC_OK) == (rope != NULL));
    the_stand_in()->calls_until_failure = 0;
    posenc_cuda_rope_destroy(rope);
    return status;
}

static void creation_names_what_the_machine_lacks(void **state) {
    (void)state;
    struct stand_in *stand_in = the_stand_in();
    const struct stand_in usual = *stand_in;
    assert_refused(create(-1), RANGE, "device is -1");
    assert_refused(create(4), RANGE, "device is 4|has 4");
    assert_refused(create(2), UNSUPPORTED, "device 2|compute capability 7.5");
    stand_in->version = 10020;
    assert_refused(create(0), UNSUPPORTED, "driver is too old|CUDA 10.2");
    stand_in->version = CUDA_VERSION / 1000 * 1000;
    assert_ok(create(0));
    stand_in->device_count = 0;
    assert_refused(create(0), UNSUPPORTED, "cuInit|CUDA_ERROR_NO_DEVICE");
    stand_in->device_count = usual.device_count;
    stand_in->version = usual.version;
    assert_ok(create(0));
}

static void any_failure_of_the_driver_leaves_nothing_behind(void **state) {
    (void)state;
    use_device(1); /* whose context end_case() must find current */
    const int objects = the_stand_in()->live_objects;
    the_stand_in()->failure = CUDA_ERROR_UNKNOWN; /* which must not pass for "unsupported" */
    int call = 0;
    posenc_status status;
    do {
        the_stand_in()->calls_until_failure = ++call;
        status = create(0);
        assert_int_equal(the_stand_in()->live_objects, objects);
    } while (status == POSENC_ERROR_DEVICE && strstr(last_error.message, "driver's cu"));
    the_stand_in()->failure = CUDA_ERROR_OUT_OF_MEMORY;
    assert_int_equal(status, POSENC_OK);
    assert_true(call > 20);
}

static void all_handles_share_one_library(void **state) {
    (void)state;
    for (int32_t i = 0; i < 4; i++) {
        assert_ok(create(i % 2));
    }
    assert_int_equal(the_stand_in()->libraries, 1);
}

/* After a header of 16 bytes, each entry of a fat binary starts with this. */
struct fat_entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t bytes;
    uint32_t others[3], architecture;
};

static bool has_code(uint16_t kind, uint32_t architecture) {
    const unsigned char *image = the_stand_in()->image;
    uint64_t bytes;
    memcpy(&bytes, image + 8, sizeof bytes);
    struct fat_entry entry;
    for (uint64_t at = 16; at < 16 + bytes; at += entry.header_bytes + entry.bytes) {
        memcpy(&entry, image + at, sizeof entry);
        if (entry.kind == kind && entry.architecture == architecture) {
            return true;
        }
    }
    return false;
}

/* Jetson Orin, sm_87, runs no other GPU's machine code. The oldest PTX serves every GPU. */
static void every_gpu_from_sm_80_on_has_code(void **state) {
    (void)state;
    enum { PTX = 1, MACHINE_CODE = 2 };
    if (*CHOSEN_ARCHITECTURES) {
        skip_because("this build is for %s alone", CHOSEN_ARCHITECTURES);
    }
    assert_ok(create(0));
    assert_true(has_code(MACHINE_CODE, 80) && has_code(MACHINE_CODE, 87) && has_code(PTX, 80));
}

static posenc_status apply(const struct parts_case *c, int32_t device,
                           const posenc_cuda_launch *launch) {
    return posenc_cuda_rope_apply_parts(new_cuda_rope(&c->options, device), c->parts, c->count,
                                        &c->call, launch, &last_error);
}

static struct parts_case *qwen3_case(int64_t tokens) {
    return layer_case(HALF_ROPE(.dim = 128), SHAPE(1, tokens, 32, 0), POSENC_BF16);
}

static void a_handle_without_host_memory_leaves_nothing_behind(void **state) {
    (void)state;
    const int objects = the_stand_in()->live_objects;
    watch_allocations(1);
    const posenc_status status = create(0);
    const struct allocations seen = stop_watching();
    check_refused(HERE, status, POSENC_ERROR_MEMORY, "memory");
    assert_int_equal(seen.live, 0);
    assert_int_equal(the_stand_in()->live_objects, objects);
}

static void any_failure_of_the_driver_in_a_call_writes_nothing(void **state) {
    (void)state;
    const int32_t device = use_device(0);
    const struct parts_case *c = qwen3_case(1), *untouched = copy_of_case(c), *there = on_device(c);
    const posenc_cuda_rope *rope = new_cuda_rope(&c->options, device);
    use_device(1); /* whose context end_case() must find current */
    int call = 0;
    posenc_status status;
    do {
        bring_back(c, there);
        assert_same_memory(c, untouched);
        the_stand_in()->calls_until_failure = ++call;
        status = posenc_cuda_rope_apply_parts(rope, there->parts, c->count, &there->call,
                                              LAUNCH(.stream = NULL), &last_error);
        the_stand_in()->calls_until_failure = 0;
    } while (status == POSENC_ERROR_MEMORY && strstr(last_error.message, "driver's cu"));
    assert_int_equal(status, POSENC_OK);
    assert_true(call > 10);
}

static void another_devices_memory_and_stream_are_refused(void **state) {
    (void)state;
    use_device(0);
    const struct parts_case *there = on_device(qwen3_case(1));
    const posenc_cuda_launch *plain = LAUNCH(.stream = NULL);
    assert_refused(apply(there, 1, plain), INVALID,
                   "parts[0].in|device 1 cannot reach|no_pointer_checks");
    assert_refused(apply(there, 3, plain), INVALID, "parts[0].in|device 3 cannot reach");
    use_device(1);
    assert_refused(apply(there, 0, LAUNCH(.stream = new_stream())), INVALID,
                   "cuLaunchKernel|CUDA_ERROR_INVALID_HANDLE");
}

static void a_view_must_end_in_device_memory(void **state) {
    (void)state;
    const int32_t device = use_device(0);
    struct parts_case *there = on_device(qwen3_case(1));
    const size_t bytes = 4 * 8 * 128 * 2;
    there->parts[2].out.data = device_memory(bytes - 1);
    assert_refused(apply(there, device, LAUNCH(.stream = NULL)), INVALID,
                   "parts[2].out spans 8192 bytes|beyond its allocation");
}

static void the_last_run_must_end_in_device_memory(void **state) {
    (void)state;
    const int32_t device = use_device(0);
    struct parts_case *there = on_device(qwen3_case(1));
    there->parts[2].out_run = 64;
    there->parts[2].out_run_stride = 4 * 8 * 128;
    there->parts[2].out.data = device_memory(4 * 8 * 128 * 2);
    assert_refused(apply(there, device, LAUNCH(.stream = NULL)), INVALID,
                   "parts[2].out spans 16256 bytes|beyond its allocation");
}

static void device_memory_does_not_run_on_into_the_hosts(void **state) {
    (void)state;
    use_device(0);
    struct parts_case *c = qwen3_case(1);
    CUdevice device;
    CUcontext context;
    DRIVE(cuDeviceGet, &device, 3);
    DRIVE(cuDevicePrimaryCtxRetain, &context, device);
    DRIVE(cuCtxPushCurrent, context);
    c->parts[2].out.data = device_memory(4 * 8 * 128 * 2 - 1);
    DRIVE(cuCtxPopCurrent, &context);
    assert_refused(apply(c, 3, LAUNCH(.stream = NULL)), INVALID,
                   "parts[2].out spans 8192 bytes|beyond its allocation");
    DRIVE(cuDevicePrimaryCtxRelease, device);
}

static void host_memory_serves_a_device_that_reaches_it(void **state) {
    (void)state;
    for (int unchecked = 0; unchecked < 2; unchecked++) {
        const struct parts_case *c = qwen3_case(2);
        const struct parts_case *expected = cpu_result(c);
        assert_ok(apply(c, unchecked ? 0 : 3, LAUNCH(.no_pointer_checks = unchecked)));
        assert_same_memory(c, expected);
    }
}

static void a_few_tokens_are_spread_out_and_many_have_a_block_each(void **state) {
    (void)state;
    const struct stand_in *stand_in = the_stand_in();
    for (unsigned tokens = 1; tokens < 200; tokens += 140) {
        const int kernel = tokens == 1 ? DECODING_KERNEL : 1;
        const long before = stand_in->launches[kernel];
        assert_as_on_cpu(qwen3_case(tokens), use_device(0));
        assert_int_equal(stand_in->launches[kernel], before + 1);
        assert_int_equal(stand_in->last_grid.x, tokens);
        assert_int_equal(stand_in->last_grid.y, tokens == 1 ? 3 : 1);
        assert_int_equal(stand_in->last_threads, tokens == 1 ? 16 * 16 + 3 * 32 : 4 * 48);
    }
}

int main(void) {
    if (!has_stand_in()) {
        return EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {
        TEST(creation_names_what_the_machine_lacks),
        TEST(any_failure_of_the_driver_leaves_nothing_behind),
        TEST(all_handles_share_one_library),
        TEST(every_gpu_from_sm_80_on_has_code),
        TEST(a_handle_without_host_memory_leaves_nothing_behind),
        TEST(any_failure_of_the_driver_in_a_call_writes_nothing),
        TEST(another_devices_memory_and_stream_are_refused),
        TEST(a_view_must_end_in_device_memory),
        TEST(the_last_run_must_end_in_device_memory),
        TEST(device_memory_does_not_run_on_into_the_hosts),
        TEST(host_memory_serves_a_device_that_reaches_it),
        TEST(a_few_tokens_are_spread_out_and_many_have_a_block_each)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
