/* Several views in one call: fused projections, and keys sent to the slots of a paged cache. */
#include "random_rope.h"

enum { DIM = 8, MAX_VIEWS = 1024 };

#define SLOTS(...) ((const int64_t *const[]){__VA_ARGS__})

static void q_and_k_turn_inside_a_fused_projection(void **state) {
    const posenc_rope *rope = new_rope(HALF_ROPE(.isa = require_isa(state), .dim = DIM));
    struct random random = random_stream(0);
    posenc_tensor fused = new_tensor(POSENC_BF16, SHAPE(2, 3, 8, DIM));
    posenc_tensor both = slice_heads(&fused, 0, 6);
    fill_random(&random, &both, -1, 1);
    const posenc_call *call = CALL(.offsets = INT64S(7, 9000));
    posenc_tensor expected = rotated(rope, &both, call);
    const posenc_tensor views[] = {slice_heads(&fused, 0, 4), slice_heads(&fused, 4, 2)};
    assert_ok(posenc_rope_apply_ex(rope, views, views, 2, call, &last_error));
    assert_same_bits(&both, &expected);
    assert_gaps_untouched(&both);
}

static void a_call_takes_up_to_1024_views(void **state) {
    (void)state;
    static posenc_tensor in[MAX_VIEWS + 1];
    static posenc_tensor out[MAX_VIEWS + 1];
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM));
    struct random random = random_stream(0);
    posenc_tensor keys = random_tensor(&random, POSENC_F32, SHAPE(1, 2, MAX_VIEWS + 1, DIM));
    posenc_tensor results = new_tensor(POSENC_F32, shape_of(&keys));
    for (int i = 0; i <= MAX_VIEWS; i++) {
        in[i] = slice_heads(&keys, i, 1);
        out[i] = slice_heads(&results, i, 1);
    }
    const posenc_call *call = CALL(.offset = 5);
    assert_refused(posenc_rope_apply_ex(rope, in, out, MAX_VIEWS + 1, call, &last_error),
                   POSENC_ERROR_RANGE, "count|1025");
    assert_untouched(&results);
    assert_ok(posenc_rope_apply_ex(rope, in, out, MAX_VIEWS, call, &last_error));
    keys.heads = results.heads = MAX_VIEWS;
    posenc_tensor expected = rotated(rope, &keys, call);
    assert_same_bits(&results, &expected);
    assert_gaps_untouched(&results);
}

static void a_view_without_heads_does_not_stop_the_others(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM));
    struct random random = random_stream(0);
    const posenc_tensor views[] = {posenc_tensor_bshd(NULL, POSENC_F32, 1, 2, 0, DIM),
                                   random_tensor(&random, POSENC_F32, SHAPE(1, 2, 1, DIM))};
    posenc_tensor expected = rotated(rope, &views[1], CALL(.offset = 5));
    assert_ok(posenc_rope_apply_ex(rope, views, views, 2, CALL(.offset = 5), &last_error));
    assert_same_bits(&views[1], &expected);
}

static void a_bad_later_view_keeps_the_first_from_being_written(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM));
    struct random random = random_stream(0);
    posenc_tensor q = random_tensor(&random, POSENC_F32, SHAPE(2, 3, 2, DIM));
    posenc_tensor k = clone_tensor(&q);
    posenc_tensor q_out = new_tensor(POSENC_F32, shape_of(&q));
    posenc_tensor k_out = new_tensor(POSENC_F32, shape_of(&q));
    const struct {
        posenc_tensor in, out;
        const char *cause;
    } cases[] = {
        {slice_seq(&k, 0, 2), slice_seq(&k_out, 0, 2), "in[1]|seq"},
        {slice_batch(&k, 0, 1), slice_batch(&k_out, 0, 1), "in[1]|batch"},
        {slice_dim(&k, 0, 4), slice_dim(&k_out, 0, 4), "in[1]|dim"},
        {k, slice_heads(&k_out, 0, 1), "out[1]"},
        {k, q_out, "overlap"},
        {k, q, "overlap"},
        {q_out, k_out, "overlap"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        const posenc_tensor in[] = {q, cases[i].in};
        const posenc_tensor out[] = {q_out, cases[i].out};
        assert_refused(posenc_rope_apply_ex(rope, in, out, 2, CALL(.offset = 1), &last_error),
                       POSENC_ERROR_INVALID, cases[i].cause);
        assert_untouched(&q_out);
        assert_untouched(&k_out);
    }
    const posenc_tensor twice[] = {q, q};
    assert_refused(posenc_rope_apply_ex(rope, twice, twice, 2, CALL(.offset = 1), &last_error),
                   POSENC_ERROR_INVALID, "overlap");
    assert_same_bits(&q, &k);
}

/* Rows of the pool in a random order, each named at most once, with some tokens skipped. */
static const int64_t *random_slots(struct random *random, int64_t tokens, int64_t rows) {
    int64_t *slots = guarded_memory(sizeof *slots * (size_t)rows, GUARD_AFTER);
    for (int64_t i = 0; i < rows; i++) {
        int64_t j = random_int(random, 0, i);
        slots[i] = slots[j];
        slots[j] = one_in(random, 5) ? -1 : i;
    }
    return slots + rows - tokens;
}

static posenc_tensor token_of(const posenc_tensor *view, int64_t b, int64_t s) {
    posenc_tensor sequence = slice_batch(view, b, 1);
    return slice_seq(&sequence, s, 1);
}

/* What the pool should hold once `keys` have gone to their slots. */
static posenc_tensor scattered(const posenc_tensor *keys, const int64_t *slots,
                               const posenc_tensor *pool) {
    posenc_tensor expected = clone_tensor(pool);
    for (int64_t i = 0; i < keys->batch * keys->seq; i++) {
        if (slots[i] >= 0) {
            posenc_tensor from = token_of(keys, i / keys->seq, i % keys->seq);
            posenc_tensor to = token_of(&expected, pool->batch == 1 ? 0 : i / keys->seq, slots[i]);
            copy_elements(&from, &to);
        }
    }
    return expected;
}

static void check_paged_call(struct random *random, int32_t layout) {
    posenc_rope_options options = random_rope_options(random, layout);
    const posenc_rope *rope = new_rope(&options);
    struct shape shape = {.heads = 3, .dim = options.dim};
    shape.batch = random_int(random, 1, 3);
    shape.seq = random_int(random, 1, 6);
    posenc_call call = random_call(random, shape, random_range(random, &options));
    call.operation = (int32_t)random_int(random, 0, last_operation(layout));
    posenc_tensor q = random_tensor(random, random_dtype(random), shape);
    shape.heads = 2;
    posenc_tensor k = random_tensor(random, POSENC_F32, shape);
    posenc_tensor expected_q = rotated(rope, &q, &call);
    posenc_tensor keys = rotated(rope, &k, &call);

    int64_t tokens = shape.batch * shape.seq;
    shape.seq = tokens + random_int(random, 0, 4);
    shape.batch = one_in(random, 2) ? 1 : shape.batch;
    posenc_tensor pool = new_strided_tensor(random, random_dtype(random), shape);
    fill_random(random, &pool, 100, 200);
    const int64_t *slots = random_slots(random, tokens, shape.seq);
    posenc_tensor expected_pool = scattered(&keys, slots, &pool);

    const posenc_tensor in[] = {q, k};
    const posenc_tensor out[] = {q, pool};
    call.slots = SLOTS(NULL, slots);
    assert_ok(posenc_rope_apply_ex(rope, in, out, 2, &call, &last_error));
    assert_same_bits(&q, &expected_q);
    assert_same_bits(&pool, &expected_pool);
    assert_gaps_untouched(&pool);
}

static void keys_go_to_their_slots_while_queries_turn_in_place(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(700); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        int choice = number % (LAYOUT_COUNT + 1);
        check_paged_call(&random, choice < LAYOUT_COUNT ? layouts[choice] : POSENC_LAYOUT_NONE);
        end_case();
    }
}

static void bad_slots_and_pools_are_refused(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM));
    struct random random = random_stream(0);
    posenc_tensor k = random_tensor(&random, POSENC_F32, SHAPE(3, 1, 2, DIM));
    posenc_tensor before = clone_tensor(&k);
    posenc_tensor pools = new_tensor(POSENC_F16, SHAPE(3, 5, 2, DIM));
    posenc_tensor pool = slice_batch(&pools, 0, 1);
    const struct {
        posenc_tensor out;
        int64_t last_slot;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {pool, 5, POSENC_ERROR_RANGE, "slot|5"},
        {pools, 5, POSENC_ERROR_RANGE, "slot|5"},
        {pool, -2, POSENC_ERROR_RANGE, "slot|-2"},
        {pool, INT64_MAX, POSENC_ERROR_RANGE, "slot"},
        {pool, INT64_MIN, POSENC_ERROR_RANGE, "slot"},
        {slice_seq(&pool, 0, 0), -1, POSENC_ERROR_RANGE, "slot"},
        {slice_batch(&pools, 0, 2), 1, POSENC_ERROR_INVALID, "batch"},
        {slice_heads(&pool, 0, 1), 1, POSENC_ERROR_INVALID, "heads"},
        {slice_dim(&pool, 0, 4), 1, POSENC_ERROR_INVALID, "dim"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        const posenc_call *call =
            CALL(.offset = 1, .slots = SLOTS(INT64S(0, -1, cases[i].last_slot)));
        assert_refused(posenc_rope_apply_ex(rope, &k, &cases[i].out, 1, call, &last_error),
                       cases[i].status, cases[i].cause);
        assert_untouched(&pools);
        assert_same_bits(&k, &before);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(q_and_k_turn_inside_a_fused_projection),
        TEST(a_call_takes_up_to_1024_views),
        TEST(a_view_without_heads_does_not_stop_the_others),
        TEST(a_bad_later_view_keeps_the_first_from_being_written),
        TEST(keys_go_to_their_slots_while_queries_turn_in_place),
        TEST(bad_slots_and_pools_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
