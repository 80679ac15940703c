/* Plans against the reference, and against the call that they were made from. */
#include "case.h"
#include "step.h"

static void wipe(const void *structure, size_t size) {
    if (structure) {
        memset((void *)structure, 0xff, size);
    }
}

/* Plans a case from structs that are then overwritten. */
static const posenc_rope_plan *plan_of(const struct parts_case *c, const posenc_call *call) {
    unsigned char *starts[MAX_BUFFERS];
    for (size_t i = 0; i < c->buffer_count; i++) {
        starts[i] = c->buffers[i].bytes;
    }
    struct parts_case *twin = relocated_case(c, starts);
    twin->call = *CHANGED(*call, it.ids = twin->call.ids);
    const posenc_rope_plan *plan =
        new_plan(new_rope(&c->options), twin->parts, c->count, &twin->call);
    for (const posenc_rope_part *part = twin->parts; part < twin->parts + c->count; part++) {
        wipe(part->fixed_scales, sizeof(posenc_tensor));
        wipe(part->in_scales, sizeof(posenc_tensor));
        wipe(part->out_scales, sizeof(posenc_tensor));
        wipe(part->norm ? part->norm->weight : NULL, sizeof(posenc_tensor));
        wipe(part->norm ? part->norm->bias : NULL, sizeof(posenc_tensor));
        wipe(part->norm, sizeof(posenc_norm));
    }
    wipe(twin->call.ids, sizeof(posenc_tensor));
    wipe(twin, sizeof *twin);
    return plan;
}

static void *data_of(const posenc_tensor *view) {
    return view ? view->data : NULL;
}

static const posenc_run *run_on(const struct parts_case *c) {
    posenc_part_arrays arrays[MAX_PARTS];
    for (size_t i = 0; i < c->count; i++) {
        const posenc_rope_part *part = &c->parts[i];
        arrays[i] =
            ARRAYS(.in = part->in.data, .out = part->out.data, .slots = part->slots,
                   .weight = part->norm ? data_of(part->norm->weight) : NULL,
                   .bias = part->norm ? data_of(part->norm->bias) : NULL,
                   .fixed_scales = data_of(part->fixed_scales),
                   .in_scales = data_of(part->in_scales), .out_scales = data_of(part->out_scales));
    }
    return guarded_copy(RUN(.parts = guarded_copy(arrays, c->count * sizeof *arrays),
                            .ids = data_of(c->call.ids), .offsets = c->call.offsets,
                            .cu_seqlens = c->call.cu_seqlens),
                        sizeof(posenc_run));
}

static void a_plan_gives_the_specified_bits_however_it_is_run(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(600); number++) {
        const struct parts_case *c = random_parts_case(number);
        const struct parts_case *before = copy_of_case(c);
        const struct parts_case *expected = expected_result(c);
        const posenc_rope_plan *plan = plan_of(c, &c->call);

        const struct parts_case *other = copy_of_case(c);
        assert_ok(posenc_rope_plan_run(plan, run_on(other), &last_error));
        check_same_memory(HERE, "a run on other buffers", other, expected);
        check_same_memory(HERE, "the planned buffers", c, before);

        assert_ok(posenc_rope_plan_run(plan, run_on(c), &last_error));
        check_same_memory(HERE, "a run that names the planned buffers", c, expected);

        restore_memory(c, before);
        for (int32_t workers = 1 + number % 5, worker = workers - 1; worker >= 0; worker--) {
            assert_ok(
                posenc_rope_plan_run(plan, RUN(.worker = worker, .workers = workers), &last_error));
        }
        check_same_memory(HERE, "the workers' shares", c, expected);

        restore_memory(c, before);
        plan = plan_of(c, CHANGED(c->call, it.offset -= 77));
        assert_ok(posenc_rope_plan_run(plan, RUN(.offset = 77), &last_error));
        check_same_memory(HERE, "a run with an offset", c, expected);
        end_case();
    }
}

enum { BATCH = 2, SEQ = 5, HEADS = 3, DIM = 64, ROWS = 4, PAGES = 3 };

static void a_run_takes_the_first_tokens_of_what_the_arrays_now_hold(void **state) {
    const int32_t isa = require_isa(state);
    struct random random = random_stream(0);
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM, .isa = isa));
    for (int64_t batch = 1; batch <= BATCH; batch++) {
        const posenc_tensor in = new_tensor(POSENC_F32, SHAPE(batch, SEQ, HEADS, DIM));
        const posenc_tensor weight = new_tensor(POSENC_F32, SHAPE(1, 1, 1, DIM));
        const posenc_tensor cache =
            random_tensor(&random, POSENC_F16, SHAPE(PAGES, ROWS, HEADS, DIM));
        int64_t slots[BATCH * SEQ];
        const posenc_rope_part part = PART(.in = in, .out = cache, .paged = 1, .slots = slots,
                                           .norm = NORM(RMS, .weight = &weight));
        const posenc_rope_plan *plan = new_plan(rope, &part, 1, CALL(.offset = 10));
        for (int64_t tokens = 1; tokens <= SEQ; tokens++) {
            describe_case("%d x %d tokens", (int)batch, (int)tokens);
            fill_random(&random, &in, -1, 1);
            fill_random(&random, &weight, -1, 1);
            int64_t used[BATCH * SEQ];
            for (int64_t i = 0; i < BATCH * SEQ; i++) {
                const bool runs = i % SEQ < tokens;
                slots[i] = runs ? (i * 5 + tokens) % (PAGES * ROWS) : INT64_MAX;
                used[i] = runs ? slots[i] : -1;
            }
            const posenc_tensor expected = clone_tensor(&cache);
            run_part(rope, *CHANGED(part, it.out = expected; it.slots = used),
                     CALL(.offset = 10 + 5000 * tokens));
            assert_ok(posenc_rope_plan_run(plan, RUN(.offset = 5000 * tokens, .tokens = tokens),
                                           &last_error));
            assert_same_bits(&cache, &expected);
        }
    }
}

static void bad_plans_and_runs_are_refused(void **state) {
    (void)state;
    struct random random = random_stream(0);
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM, .scaling = POSENC_SCALING_DYNAMIC_NTK,
                                                 .factor = 2, .original_length = 16));
    const posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(1, 1, HEADS, DIM));
    const posenc_tensor out = new_tensor(POSENC_F32, shape_of(&in));
    const posenc_tensor cache = new_tensor(POSENC_F16, SHAPE(PAGES, ROWS, HEADS, DIM));
    int64_t slot = PAGES * ROWS;
    const posenc_rope_part parts[] = {PART(.in = in, .out = out),
                                      PART(.in = in, .out = cache, .paged = 1, .slots = &slot)};
    const posenc_call *call = CALL(.offset = 1);
    posenc_rope_plan *none = NULL;
    assert_refused(posenc_rope_plan_create(NULL, parts, 2, call, &none, &last_error), INVALID,
                   "handle");
    assert_refused(posenc_rope_plan_create(rope, parts, 2, call, NULL, &last_error), INVALID,
                   "plan");
    assert_refused(posenc_rope_plan_create(rope, (posenc_rope_part[]){parts[0], parts[0]}, 2, call,
                                           &none, &last_error),
                   INVALID, "overlaps");
    assert_null(none);
    posenc_rope_plan_destroy(NULL);

    const posenc_rope_plan *plan = new_plan(rope, parts, 2, call);
#define assert_run_refused(run, status, words)                                                     \
    assert_refused(posenc_rope_plan_run(plan, run, &last_error), status, words)
#define SECOND(...) RUN(.parts = (posenc_part_arrays[]){ARRAYS(.in = NULL), ARRAYS(__VA_ARGS__)})
    assert_run_refused(RUN(.offset = 0), RANGE, "parts[1].slots[0]");
    slot = 0;
    assert_refused(posenc_rope_plan_run(NULL, RUN(.offset = 0), &last_error), INVALID, "plan");
    assert_run_refused(NULL, INVALID, "run is NULL");
    assert_run_refused(&(posenc_run){.offset = 1}, INVALID, "run.size");
    assert_run_refused(RUN(.tokens = 2), RANGE, "run.tokens");
    assert_run_refused(RUN(.tokens = -1), INVALID, "run.tokens");
    assert_run_refused(RUN(.offset = 15), RANGE, "sequence_length");
    assert_run_refused(RUN(.offset = INT64_MAX), RANGE, "run.offset");
    assert_run_refused(RUN(.offset = INT64_MIN), RANGE, "2^32");
    assert_run_refused(RUN(.worker = 1), INVALID, "run.worker");
    assert_run_refused(RUN(.workers = 2, .threads = 2), INVALID, "run.threads");
    assert_run_refused(RUN(.ids = &slot), INVALID, "run.ids");
    assert_run_refused(RUN(.offsets = &slot), INVALID, "run.offsets");
    assert_run_refused(RUN(.cu_seqlens = (int32_t[]){0, 1}), INVALID, "run.cu_seqlens");
    assert_run_refused((SECOND(.weight = in.data)), INVALID, "run.parts[1].weight");
    assert_run_refused((SECOND(.reserved = 1)), INVALID, "reserved");
    assert_run_refused((SECOND(.in = out.data)), INVALID, "overlaps");
    assert_run_refused((SECOND(.slots = cache.data)), INVALID, "overlaps");
    assert_run_refused((SECOND(.out = (char *)cache.data + 1)), INVALID, "aligned");
    assert_run_refused(RUN(.parts = (posenc_part_arrays[2]){{0}}), INVALID, "run.parts[0].size");
    assert_untouched(&out);
    assert_untouched(&cache);
}

static void a_bad_slot_in_the_last_of_many_parts_stops_them_all(void **state) {
    (void)state;
    enum { COUNT = 70 };
    struct random random = random_stream(0);
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM));
    const posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(1, 1, COUNT, DIM));
    const posenc_tensor out = new_tensor(POSENC_F32, shape_of(&in));
    const posenc_tensor expected = new_tensor(POSENC_F32, shape_of(&in));
    assert_ok(posenc_rope_apply(rope, &in, &expected, 3, &last_error));
    static posenc_rope_part parts[COUNT];
    static posenc_part_arrays arrays[COUNT];
    for (int64_t i = 0; i < COUNT; i++) {
        parts[i] = PART(.in = slice_heads(&in, i, 1), .out = slice_heads(&out, i, 1));
        arrays[i] = ARRAYS(.in = in.data);
    }
    int64_t slot = 1;
    parts[COUNT - 1].slots = &slot;
    const posenc_call *call = CALL(.offset = 3);
    const posenc_rope_plan *plan = new_plan(rope, parts, COUNT, call);
    assert_refused(posenc_rope_apply_parts(rope, parts, COUNT, call, &last_error), RANGE,
                   "parts[69]");
    assert_run_refused(RUN(.offset = 0), RANGE, "parts[69]");
    slot = 0;
    assert_run_refused(RUN(.parts = arrays), RANGE, "at most 64");
    assert_untouched(&out);
    assert_ok(posenc_rope_plan_run(plan, RUN(.offset = 0), &last_error));
    assert_same_bits(&out, &expected);
    fill_random(&random, &out, -1, 1);
    assert_ok(posenc_rope_apply_parts(rope, parts, COUNT, call, &last_error));
    assert_same_bits(&out, &expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_plan_gives_the_specified_bits_however_it_is_run),
        ISA_TESTS(a_run_takes_the_first_tokens_of_what_the_arrays_now_hold),
        TEST(bad_plans_and_runs_are_refused),
        TEST(a_bad_slot_in_the_last_of_many_parts_stops_them_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
