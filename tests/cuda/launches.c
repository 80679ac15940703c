/* Graphs, contexts, and what the host refuses. */
#include "suites.h"

static struct parts_case *decode_case(void) {
    struct parts_case *c = layer_case(HALF_ROPE(.dim = 128), SHAPE(3, 1, 32, 0), POSENC_F8_E4M3);
    c->call.offsets = guarded_copy(INT64S(5, 70000, 1 << 30), 3 * sizeof(int64_t));
    find_buffers(c);
    return c;
}

static void a_graph_of_one_node_replays_with_new_arrays(void **state) {
    (void)state;
    const int32_t device = use_device(0);
    struct parts_case *c = decode_case();
    const struct parts_case *untouched = copy_of_case(c);
    struct parts_case *there = on_device(c);
    const posenc_cuda_rope *rope = new_cuda_rope(&c->options, device);
    CUstream stream = new_stream();

    CUgraph graph;
    CUgraphExec replay;
    size_t nodes = 0;
    DRIVE(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    reset_last_error();
    const posenc_status status = posenc_cuda_rope_apply_parts(
        rope, there->parts, c->count, &there->call, LAUNCH(.stream = stream), &last_error);
    DRIVE(cuStreamEndCapture, stream, &graph);
    check_ok(HERE, status);
    DRIVE(cuGraphGetNodes, graph, NULL, &nodes);
    assert_int_equal(nodes, 1);
    DRIVE(cuGraphInstantiateWithFlags, &replay, graph, 0);
    bring_back(c, there);
    assert_same_memory(c, untouched);

    for (int64_t step = 0; step < 3; step++) {
        ((int64_t *)c->call.offsets)[step] += 11;
        ((int64_t *)c->parts[1].slots)[0] = INT64S(0, -1, 3)[step];
        upload(there->call.offsets, c->call.offsets, 3 * sizeof(int64_t));
        upload(there->parts[1].slots, c->parts[1].slots, 3 * sizeof(int64_t));
        const struct parts_case *expected = cpu_result(c);
        DRIVE(cuGraphLaunch, replay, stream);
        DRIVE(cuStreamSynchronize, stream);
        bring_back(c, there);
        assert_same_memory(c, expected);
    }
    DRIVE(cuGraphExecDestroy, replay);
    DRIVE(cuGraphDestroy, graph);
}

static void another_handle_may_be_destroyed_during_a_capture(void **state) {
    (void)state;
    const int32_t device = use_device(0);
    CUstream stream = new_stream();
    const int objects = the_stand_in() ? the_stand_in()->live_objects : 0;
    posenc_cuda_rope *rope = NULL;
    assert_ok(posenc_cuda_rope_create(HALF_ROPE(.dim = 64), device, &rope, &last_error));

    CUgraph graph;
    DRIVE(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    posenc_cuda_rope_destroy(rope);
    DRIVE(cuStreamEndCapture, stream, &graph);
    DRIVE(cuGraphDestroy, graph);
    assert_true(!the_stand_in() || the_stand_in()->live_objects == objects);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    DRIVE(cuThreadExchangeStreamCaptureMode, &mode);
    assert_int_equal(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static void a_thread_needs_no_context_and_is_left_with_none(void **state) {
    (void)state;
    const int32_t device = use_device(0);
    const struct parts_case *c = decode_case();
    const struct parts_case *expected = cpu_result(c);
    const struct parts_case *there = on_device(c);
    CUcontext ours;
    CUcontext left;
    DRIVE(cuCtxPopCurrent, &ours);
    posenc_cuda_rope *rope = NULL;
    assert_ok(posenc_cuda_rope_create(&c->options, device, &rope, &last_error));
    assert_ok(posenc_cuda_rope_apply_parts(rope, there->parts, c->count, &there->call,
                                           LAUNCH(.stream = NULL), &last_error));
    DRIVE(cuCtxGetCurrent, &left);
    DRIVE(cuCtxPushCurrent, ours);
    bring_back(c, there);
    posenc_cuda_rope_destroy(rope);
    assert_true(left == NULL);
    assert_same_memory(c, expected);
}

static void host_memory_is_refused_by_name(void **state) {
    (void)state;
    const int32_t ordinal = use_device(0);
    CUdevice device;
    int reaches_host;
    DRIVE(cuDeviceGet, &device, ordinal);
    DRIVE(cuDeviceGetAttribute, &reaches_host, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
    if (reaches_host) {
        skip_because("this device reaches all host memory");
    }
    struct parts_case *c = decode_case();
    const struct parts_case *untouched = copy_of_case(c);
    const struct parts_case *there = on_device(c);
    const posenc_cuda_rope *rope = new_cuda_rope(&c->options, ordinal);
    const posenc_tensor scales = new_tensor(POSENC_F32, SHAPE(1, 4, 8, 1));
    const posenc_tensor fixed = slice_seq(&scales, 0, 1);
    const struct {
        const struct parts_case *c;
        const char *name;
    } calls[] = {
        {CHANGED(*there, it.parts[1].in = c->parts[1].in), "parts[1].in |cannot reach"},
        {CHANGED(*there, it.parts[2].out = c->parts[2].out), "parts[2].out |cannot reach"},
        {CHANGED(*there, it.parts[2].slots = c->parts[2].slots), "parts[2].slots |cannot reach"},
        {CHANGED(*there, it.parts[0].norm = c->parts[0].norm),
         "parts[0].norm.weight |cannot reach"},
        {CHANGED(*there, it.parts[1].out_scales = &scales), "parts[1].out_scales |cannot reach"},
        {CHANGED(*there, it.parts[1].fixed_scales = &fixed), "parts[1].fixed_scales |cannot reach"},
        {CHANGED(*there, it.call.offsets = c->call.offsets), "call.offsets |cannot reach"}};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_refused(posenc_cuda_rope_apply_parts(rope, calls[i].c->parts, 3, &calls[i].c->call,
                                                    LAUNCH(.stream = NULL), &last_error),
                       INVALID, calls[i].name);
    }
    assert_refused(posenc_cuda_rope_apply_parts(rope, there->parts, 3, &there->call,
                                                LAUNCH(.fault = &(posenc_cuda_fault){0}),
                                                &last_error),
                   INVALID, "launch.fault |cannot reach");
    bring_back(c, there);
    assert_same_memory(c, untouched);
}

static void bad_structs_are_refused_at_once(void **state) {
    (void)state;
    const int32_t device = use_device(0);
    struct parts_case *c = decode_case();
    const struct parts_case *untouched = copy_of_case(c);
    const struct parts_case *there = on_device(c);
    const posenc_cuda_rope *rope = new_cuda_rope(&c->options, device);
    const posenc_cuda_launch *plain = LAUNCH(.stream = NULL);
    const posenc_cuda_launch *unchecked = LAUNCH(.no_pointer_checks = 1);
    const struct {
        posenc_cuda_launch launch;
        int64_t tail;
    } longer = {{.size = sizeof longer}, 1};
    void *askew = (char *)device_memory(64) + 4;
    const struct {
        const struct parts_case *c;
        const posenc_cuda_launch *launch;
        posenc_status status;
        const char *cause;
    } calls[] = {
        {there, NULL, INVALID, "launch is NULL"},
        {there, CHANGED(*plain, it.size = 8), INVALID, "launch.size"},
        {there, &longer.launch, UNSUPPORTED, "launch"},
        {there, LAUNCH(.no_pointer_checks = 2), INVALID, "launch.no_pointer_checks"},
        {there, CHANGED(*unchecked, it.fault = askew), INVALID, "launch.fault|aligned to 8"},
        {CHANGED(*there, it.parts[2].slots = askew), unchecked, INVALID, "parts[2].slots|aligned"},
        {CHANGED(*there, it.call.offsets = askew), unchecked, INVALID, "call.offsets|aligned"},
        {CHANGED(*there, it.call.workers = 2), plain, UNSUPPORTED, "call.workers is 2"},
        {CHANGED(*there, it.call = *CALL(.offset = MAX_POSITION + 1)), plain, RANGE, "offset"},
        {CHANGED(*there, it.call.operation = POSENC_OP_INVERSE), plain, UNSUPPORTED, "norm"},
        {CHANGED(*there, it.parts[2].hadamard = 3), plain, INVALID, "parts[2].hadamard"},
        {CHANGED(*there, it.parts[2].out = it.parts[1].out), plain, INVALID, "parts[2].out"}};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_refused(posenc_cuda_rope_apply_parts(rope, calls[i].c->parts, 3, &calls[i].c->call,
                                                    calls[i].launch, &last_error),
                       calls[i].status, calls[i].cause);
    }
    assert_refused(posenc_cuda_rope_apply_parts(NULL, c->parts, 3, &c->call, plain, &last_error),
                   INVALID, "handle is NULL");
    bring_back(c, there);
    assert_same_memory(c, untouched);
}

static void a_handle_needs_its_arguments(void **state) {
    (void)state;
    const int32_t device = use_device(0);
    const posenc_rope_options *options = HALF_ROPE(.dim = 64);
    posenc_cuda_rope *rope = NULL;
    posenc_rope_info info = {.size = sizeof info};
    posenc_error *error = &last_error;
    assert_refused(posenc_cuda_rope_create(NULL, device, &rope, error), INVALID, "options is NULL");
    assert_refused(posenc_cuda_rope_create(options, device, NULL, error), INVALID,
                   "handle is NULL");
    assert_refused(posenc_cuda_rope_create(ROPE(.dim = 64), device, &rope, error), INVALID,
                   "layout");
    assert_true(rope == NULL);
    assert_refused(posenc_cuda_rope_describe(NULL, &info, error), INVALID, "handle is NULL");
    const posenc_cuda_rope *made = new_cuda_rope(options, device);
    assert_refused(posenc_cuda_rope_describe(made, NULL, error), INVALID, "info is NULL");
    info.size = 0;
    assert_refused(posenc_cuda_rope_describe(made, &info, error), INVALID, "info.size");
    assert_int_equal(info.pair_count, 0);
}

static void a_call_has_at_most_32_arrays_of_slots(void **state) {
    (void)state;
    enum { PARTS = 33 };
    const posenc_cuda_rope *rope = new_cuda_rope(HALF_ROPE(.dim = 2), use_device(0));
    const int64_t *slots = device_copy((int64_t[PARTS]){0}, PARTS * sizeof *slots);
    const float *values = device_memory(2 * PARTS * sizeof *values);
    posenc_rope_part parts[PARTS];
    for (int p = 0; p < PARTS; p++) {
        const posenc_tensor head = posenc_tensor_bshd(values + 2 * p, POSENC_F32, 1, 1, 1, 2);
        parts[p] =
            (posenc_rope_part){.size = sizeof *parts, .in = head, .out = head, .slots = slots + p};
    }
    const posenc_cuda_launch *launch = LAUNCH(.stream = NULL);
    assert_refused(
        posenc_cuda_rope_apply_parts(rope, parts, PARTS, CALL(.offset = 0), launch, &last_error),
        RANGE, "parts[32].slots|32");
    parts[PARTS - 1].slots = slots;
    assert_ok(
        posenc_cuda_rope_apply_parts(rope, parts, PARTS, CALL(.offset = 0), launch, &last_error));
    DRIVE(cuStreamSynchronize, NULL);
}

static void empty_parts_are_passed_over(void **state) {
    (void)state;
    struct parts_case *c = decode_case();
    c->parts[2].in.heads = c->parts[2].out.heads = 0;
    assert_as_on_cpu(c, use_device(0));
    const posenc_tensor none = posenc_tensor_bshd(NULL, POSENC_F32, 1, 0, 4, 128);
    const posenc_rope_part part = {.size = sizeof part, .in = none, .out = none};
    assert_ok(posenc_cuda_rope_apply_parts(new_cuda_rope(&c->options, use_device(0)), &part, 1,
                                           CALL(.offset = 0), LAUNCH(.stream = NULL), &last_error));
}

static void a_handle_describes_itself_as_the_cpus_does(void **state) {
    (void)state;
    const posenc_rope_options *options =
        HALF_ROPE(.dim = 64, .scaling = POSENC_SCALING_YARN, .factor = 40, .original_length = 4096,
                  .mscale_all_dim = 1, .threads = 3, .isa = POSENC_ISA_PORTABLE);
    const posenc_rope_info expected = info_of(new_rope(options));
    posenc_rope_info info = {.size = sizeof info};
    assert_ok(posenc_cuda_rope_describe(new_cuda_rope(options, use_device(0)), &info, &last_error));
    assert_true(info.isa == 0 && info.cache_positions == 0 && info.pair_count == 32);
    assert_true(info.amplitude == expected.amplitude);
    assert_true(info.softmax_multiplier == expected.softmax_multiplier);
    assert_memory_equal(info.frequencies, expected.frequencies, 32 * sizeof(double));
}

const struct CMUnitTest launch_tests[] = {TEST(a_graph_of_one_node_replays_with_new_arrays),
                                          TEST(another_handle_may_be_destroyed_during_a_capture),
                                          TEST(a_thread_needs_no_context_and_is_left_with_none),
                                          TEST(host_memory_is_refused_by_name),
                                          TEST(bad_structs_are_refused_at_once),
                                          TEST(a_handle_needs_its_arguments),
                                          TEST(a_call_has_at_most_32_arrays_of_slots),
                                          TEST(empty_parts_are_passed_over),
                                          TEST(a_handle_describes_itself_as_the_cpus_does),
                                          {0}};
