/* A row that several tokens name, as the padding of a batch often does, keeps the last of them. */
#include "step.h"

enum { BATCH = 3, SEQ = 96, TOKENS = BATCH * SEQ, HEADS = 5, DIM = 64, ROWS = 16, PAGES = 20 };

static void assert_the_last_token_stays(const posenc_rope *rope, posenc_rope_part part) {
    int64_t last[TOKENS];
    const bool pooled = part.paged || part.out.batch == 1;
    for (int64_t i = 0; i < TOKENS; i++) {
        last[i] = part.slots[i];
        for (int64_t later = i + 1; later < (pooled ? TOKENS : (i / SEQ + 1) * SEQ); later++) {
            last[i] = part.slots[later] == part.slots[i] ? -1 : last[i];
        }
    }
    const posenc_tensor before = clone_tensor(&part.out);
    const posenc_tensor expected = clone_tensor(&part.out);
    run_part(rope, *CHANGED(part, it.out = expected; it.slots = last), CALL(.threads = 1));
    for (int32_t threads = 1; threads <= 3; threads++) {
        part.out = clone_tensor(&before);
        run_part(rope, part, CALL(.threads = threads));
        assert_same_bits(&part.out, &expected);
    }
    part.out = clone_tensor(&before);
    for (int32_t worker = 3; worker >= 0; worker--) {
        run_part(rope, part, CALL(.worker = worker, .workers = 4));
    }
    assert_same_bits(&part.out, &expected);
}

static void the_last_token_stays_on_any_threads_and_workers(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM));
    struct random random = random_stream(0);
    const posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(BATCH, SEQ, HEADS, DIM));
    const struct shape shapes[] = {SHAPE(PAGES, ROWS, HEADS, DIM),
                                   SHAPE(1, PAGES * ROWS, HEADS, DIM),
                                   SHAPE(BATCH, PAGES * ROWS, HEADS, DIM)};
    for (int number = 0; number < 12; number++) {
        describe_case("%d", number);
        int64_t slots[TOKENS];
        for (int64_t i = 0; i < TOKENS; i++) {
            slots[i] = number % 2 ? random_int(&random, -1, 40) : i;
        }
        slots[SEQ - 1] = slots[SEQ + 1] = slots[1];
        const posenc_norm *norm = number >= 6 ? NORM(RMS, .across_heads = 1) : NULL;
        assert_the_last_token_stays(
            rope, PART(.in = in, .out = random_tensor(&random, POSENC_F16, shapes[number % 3]),
                       .paged = number % 3 == 0, .slots = slots, .norm = norm));
    }
}

static void a_repeat_is_found_far_into_a_large_pool(void **state) {
    (void)state;
    enum { POOL = 600000, SPREAD = POOL / TOKENS };
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 2));
    struct random random = random_stream(0);
    int64_t slots[TOKENS];
    for (int64_t i = 0; i < TOKENS; i++) {
        slots[i] = (TOKENS - 1 - i) * SPREAD;
    }
    slots[TOKENS - 1] = slots[0];
    assert_the_last_token_stays(
        rope,
        PART(.in = random_tensor(&random, POSENC_F32, SHAPE(BATCH, SEQ, 1, 2)), .slots = slots,
             .out = random_tensor(&random, POSENC_F16, SHAPE(1, POOL, 1, 2))));
}

/* An engine may have no pages yet, or no heads on this rank. */
static void empty_views_take_any_dtype_and_any_other_size(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM));
    const posenc_tensor no_pages = posenc_tensor_bshd(NULL, POSENC_F16, 0, ROWS, HEADS, DIM);
    const posenc_rope_part part = PART(.in = new_tensor(POSENC_Q4_0, SHAPE(1, 1, HEADS, DIM)),
                                       .out = no_pages, .paged = 1, .slots = INT64S(-1));
    run_part(rope, part, CALL(.offset = 1));
    const int64_t first_row = 0;
    assert_refused(posenc_rope_apply_parts(rope, CHANGED(part, it.slots = &first_row), 1,
                                           CALL(.offset = 1), &last_error),
                   RANGE, "slots[0]|0 rows");
    const posenc_tensor no_heads = posenc_tensor_bshd(NULL, POSENC_F16, INT64_MAX, SEQ, 0, DIM);
    assert_ok(posenc_rope_apply(rope, &no_heads, &no_heads, 1, &last_error));

    /* Reading these 2^48 ids would never end. */
    int32_t id = 7;
    const int64_t many = 1 << 24;
    const posenc_tensor ids = {&id, POSENC_I32, 0, many, many, 1, 1, 0, 0, 0};
    const posenc_tensor tokens = posenc_tensor_bshd(NULL, POSENC_F16, many, many, 0, DIM);
    assert_ok(posenc_rope_apply_ex(rope, &tokens, &tokens, 1, CALL(.ids = &ids), &last_error));
    assert_ok(posenc_rope_move_rows(
        rope, &PART(.in = tokens, .out = tokens), 1, INT64S(0), INT64S(0), 1,
        CALL(.operation = POSENC_OP_SHIFT, .ids = CHANGED(ids, it.seq = 1)), &last_error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_last_token_stays_on_any_threads_and_workers),
        TEST(a_repeat_is_found_far_into_a_large_pool),
        TEST(empty_views_take_any_dtype_and_any_other_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
