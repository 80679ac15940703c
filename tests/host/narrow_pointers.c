/* On a 32-bit target, what no object could hold is refused before an address can wrap around. */
#include "core/fixtures.h"

static const char limit[] = "32-bit|2 GiB";

static void assert_beyond_reach(posenc_status status, const char *name) {
    check_refused(HERE, status, POSENC_ERROR_RANGE, name);
    check_refused(HERE, status, POSENC_ERROR_RANGE, limit);
}

static void views_that_span_2_gib_are_refused(void **state) {
    (void)state;
    /* In float32: just 2 GiB, a stride that wraps to a dense one, and the same backwards. */
    const int64_t strides[] = {(1 << 29) - 2, (1 << 30) + 2, -(1 << 30) - 2,
                               (INT64_C(1) << 32) + 2};
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        const void *handle = new_handle(encoder, (struct encoder_setup){.heads = 1, .dim = 2});
        for (size_t i = 0; i < COUNT_OF(strides); i++) {
            describe_case("%s, row %zu", encoder->name, i);
            const posenc_tensor in = new_tensor(POSENC_F32, SHAPE(1, 2, 1, 2));
            const posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 2, 1, 2));
            posenc_tensor far = out;
            far.seq_stride = strides[i];
            far.batch_stride = 2 * strides[i];
            assert_beyond_reach(encoder->apply(handle, &in, &far, 0, &last_error), "extent");
            assert_beyond_reach(encoder->apply(handle, &far, &in, 0, &last_error), "extent");
            assert_untouched(&in);
            assert_untouched(&out);
        }
        end_case();
    }
}

static void runs_and_cuts_that_span_2_gib_are_refused(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 2));
    const posenc_tensor in = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 2));
    const posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 2));
    /* The second stride would wrap to that of a dense head. */
    for (int64_t stride = 1 << 29; stride <= 1 << 30; stride *= 2) {
        const posenc_rope_part part = {
            .size = sizeof part, .in = in, .out = out, .out_run = 1, .out_run_stride = stride + 1};
        assert_refused(posenc_rope_apply_parts(rope, &part, 1, CALL(.offset = 0), &last_error),
                       RANGE, "out_run_stride");
        assert_beyond_reach(posenc_tensor_narrow(CHANGED(in, it.seq = 2; it.seq_stride = stride),
                                                 POSENC_ALONG_SEQ, 1, 1, &(posenc_tensor){0},
                                                 &last_error),
                            "extent");
    }
    assert_untouched(&out);
}

/* Only the pool's first row exists, and only that is written. */
static void a_view_just_below_2_gib_is_accepted(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 2));
    float *memory = guarded_copy((float[]){1, 0, 0, 0}, sizeof(float[4]));
    const posenc_tensor key = posenc_tensor_bshd(memory, POSENC_F32, 1, 1, 1, 2);
    static const int64_t slot = 0;
    const int64_t *slots = &slot;
    /* Backwards from the key, so that the pool overlaps nothing that is read. */
    posenc_tensor pool = posenc_tensor_bshd(memory + 2, POSENC_F32, 1, 2, 1, 2);
    pool.seq_stride = -((1 << 29) - 2);
    const posenc_call *call = CALL(.offset = 1, .slots = &slots);
    assert_beyond_reach(posenc_rope_apply_ex(rope, &key, &pool, 1, call, &last_error), "out");
    pool.seq_stride++;
    assert_ok(posenc_rope_apply_ex(rope, &key, &pool, 1, call, &last_error));
    assert_near(memory[2], cos(1), 1e-6);
    assert_near(memory[3], sin(1), 1e-6);
}

static void arrays_of_2_gib_are_refused(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 2));
    const posenc_tensor pool = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 2));
    posenc_tensor repeated = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 2));
    repeated.batch = 1 << 28;
    repeated.batch_stride = 0;
    const int64_t *slots = INT64S(0);
    assert_beyond_reach(
        posenc_rope_apply_ex(rope, &repeated, &pool, 1, CALL(.slots = &slots), &last_error),
        "slots");
    const posenc_rope_part part = {
        .size = sizeof part, .in = repeated, .out = pool, .slots = slots};
    assert_beyond_reach(posenc_rope_apply_parts(rope, &part, 1, CALL(.offset = 0), &last_error),
                        "parts[0].slots");
    assert_beyond_reach(
        posenc_rope_apply_ex(rope, &pool, &pool, 1,
                             CALL(.cu_seqlens = INT32S(0, 1), .sequence_count = 1 << 29),
                             &last_error),
        "cu_seqlens");
    assert_beyond_reach(posenc_rope_apply_ex(rope, &pool, &pool, 1,
                                             CALL(.offsets = INT64S(0), .cu_seqlens = INT32S(0, 1),
                                                  .sequence_count = 1 << 28),
                                             &last_error),
                        "offsets");
    assert_untouched(&pool);
}

/* The second would ask malloc for a few bytes, if its size were cut to 32 bits. */
static void handles_of_2_gib_are_refused(void **state) {
    (void)state;
    for (int64_t rows = 1 << 22; rows <= 1 << 23; rows *= 2) {
        assert_beyond_reach(posenc_rope_create(HALF_ROPE(.dim = 128, .cache_positions = rows),
                                               &(posenc_rope *){NULL}, &last_error),
                            "handle");
        assert_beyond_reach(
            posenc_sinusoidal_create(SINUSOIDAL(.dim = 128, .cache_positions = rows),
                                     &(posenc_sinusoidal *){NULL}, &last_error),
            "handle");
        assert_beyond_reach(posenc_learned_create(LEARNED(.dim = 128, .max_positions = rows),
                                                  &(posenc_learned *){NULL}, &last_error),
                            "handle");
    }
}

/* A copy with ones in the padding that follows the pointer `last`. */
#define SOILED(original, last)                                                                     \
    __extension__({                                                                                \
        __auto_type copy = (__typeof__(original) *)guarded_copy(&(original), sizeof(original));    \
        const size_t end = offsetof(__typeof__(original), last) + sizeof(void *);                  \
        memset((char *)copy + end, 0xff, -end % _Alignof(__typeof__(original)));                   \
        copy;                                                                                      \
    })

static void padding_may_hold_anything(void **state) {
    (void)state;
    if (_Alignof(posenc_call) == sizeof(void *)) {
        skip_because("this target pads no struct");
    }
    struct random random = random_stream(0);
    const posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(1, 3, 2, 8));
    const posenc_rope_options options = *HALF_ROPE(.dim = 8);
    const posenc_call call = *CALL(.offset = 5);
    const posenc_tensor expected = rotated(new_rope(&options), &in, &call);
    const posenc_rope_options *soiled = SOILED(options, frequency_factors);
    const posenc_tensor out = rotated(new_rope(SOILED(*soiled, pair_axes)), &in, SOILED(call, ids));
    assert_same_bits(&out, &expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(views_that_span_2_gib_are_refused), TEST(a_view_just_below_2_gib_is_accepted),
        TEST(arrays_of_2_gib_are_refused),       TEST(handles_of_2_gib_are_refused),
        TEST(padding_may_hold_anything),         TEST(runs_and_cuts_that_span_2_gib_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
