/* Tables that RoPE refuses to export or to apply, with nothing written. */
#include "fixtures.h"

enum { DIM = 8, PAIRS = DIM / 2, BATCH = 2, SEQ = 3, ROWS = 5 };

static posenc_rope_tables new_tables(int32_t rows) {
    struct shape shape =
        rows == POSENC_TABLE_BY_TOKEN ? SHAPE(BATCH, SEQ, 1, PAIRS) : SHAPE(1, ROWS, 1, PAIRS);
    return (posenc_rope_tables){.size = sizeof(posenc_rope_tables),
                                .columns = POSENC_TABLE_PER_PAIR,
                                .rows = rows,
                                .cos = new_tensor(POSENC_F32, shape),
                                .sin = new_tensor(POSENC_F32, shape)};
}

enum use { EXPORT = 1, APPLY = 2, BOTH = EXPORT | APPLY };

struct refusal {
    enum use use;
    posenc_status status;
    const posenc_rope_tables *tables;
    const posenc_call *call;
    const char *cause;
};

static void assert_all_refused(const posenc_rope *rope, const posenc_rope_tables *valid,
                               const struct refusal *cases, size_t count) {
    struct random random = random_stream(0);
    posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(BATCH, SEQ, 1, DIM));
    posenc_tensor out = new_tensor(POSENC_F32, shape_of(&in));
    for (const struct refusal *row = cases; row < cases + count; row++) {
        describe_case("row %td", row - cases);
        if (row->use & EXPORT) {
            assert_refused(posenc_rope_export_tables(rope, row->tables, row->call, &last_error),
                           row->status, row->cause);
        }
        if (row->use & APPLY) {
            assert_refused(
                posenc_rope_apply_tables(rope, &in, &out, 1, row->tables, row->call, &last_error),
                row->status, row->cause);
        }
        assert_untouched(&out);
        assert_untouched(&valid->cos);
        assert_untouched(&valid->sin);
    }
}

static void malformed_tables_are_refused(void **state) {
    (void)state;
    posenc_rope_tables tables = new_tables(POSENC_TABLE_BY_TOKEN);
    const posenc_call *call = CALL(.offset = 0);
    const struct refusal cases[] = {
        {BOTH, INVALID, NULL, call, "tables"},
        {BOTH, INVALID, &tables, NULL, "call"},
        {BOTH, INVALID, CHANGED(tables, it.size = 0), call, "size"},
        {BOTH, INVALID, CHANGED(tables, it.size -= 8), call, "size"},
        {BOTH, INVALID, CHANGED(tables, it.columns = 0), call, "columns"},
        {BOTH, INVALID, CHANGED(tables, it.columns = 3), call, "columns|3"},
        {BOTH, INVALID, CHANGED(tables, it.rows = 0), call, "rows"},
        {BOTH, INVALID, CHANGED(tables, it.rows = 3), call, "rows|3"},
        {BOTH, INVALID, CHANGED(tables, it.reserved = 1), call, "reserved"},
        {BOTH, INVALID, CHANGED(tables, it.columns = POSENC_TABLE_PER_CHANNEL), call, "cos|dim"},
        {BOTH, INVALID, CHANGED(tables, it.rows = POSENC_TABLE_BY_POSITION), call, "cos|batch"},
        {BOTH, INVALID, CHANGED(tables, it.cos.data = NULL), call, "cos|data"},
        {BOTH, INVALID, CHANGED(tables, it.sin.dtype = POSENC_I32), call, "sin|dtype"},
        {BOTH, INVALID, CHANGED(tables, it.sin.seq = 2), call, "sin"},
        {BOTH, INVALID, CHANGED(tables, it.sin.dim = 2), call, "sin"},
        {BOTH, INVALID,
         CHANGED(tables, it.cos.heads = it.sin.heads = 2; it.cos.seq = it.sin.seq = 1), call,
         "heads"},
        {APPLY, INVALID, CHANGED(tables, it.cos.seq = it.sin.seq = 2), call, "cos|seq"},
        {APPLY, INVALID, CHANGED(tables, it.cos.batch = it.sin.batch = 3), call, "cos|batch"},
        {EXPORT, INVALID, CHANGED(tables, it.sin = it.cos), call, "overlap"},
        {EXPORT, INVALID, CHANGED(tables, it.sin.seq_stride = 0), call, "sin|overlap"},
    };
    assert_all_refused(new_rope(HALF_ROPE(.dim = DIM)), &tables, cases, COUNT_OF(cases));
}

static void calls_that_tables_by_token_cannot_honour_are_refused(void **state) {
    (void)state;
    posenc_rope_tables tables = new_tables(POSENC_TABLE_BY_TOKEN);
    const int64_t *slots = INT64S(0, 1, 2, 0, 1, 2);
    const struct refusal cases[] = {
        {APPLY, INVALID, &tables, CALL(.offset = 1), "offset"},
        {APPLY, INVALID, &tables, CALL(.offsets = INT64S(0, 0)), "offsets"},
        {APPLY, INVALID, &tables, CALL(.ids = new_ids(POSENC_I32, SEQ, 1, DOUBLES(0, 1, 2))),
         "ids"},
        {BOTH, UNSUPPORTED, &tables, CALL(.operation = POSENC_OP_INVERSE), "operation"},
        {BOTH, UNSUPPORTED, &tables, CALL(.operation = POSENC_OP_SHIFT), "operation"},
        {EXPORT, UNSUPPORTED, &tables, CALL(.operation = POSENC_OP_BACKWARD), "operation"},
        {EXPORT, RANGE, &tables, CALL(.offset = MAX_POSITION), "position"},
        {EXPORT, INVALID, &tables, CALL(.slots = &slots), "slots"},
    };
    assert_all_refused(new_rope(HALF_ROPE(.dim = DIM)), &tables, cases, COUNT_OF(cases));
}

static void positions_that_have_no_row_are_refused(void **state) {
    (void)state;
    posenc_rope_tables tables = new_tables(POSENC_TABLE_BY_POSITION);
    const struct refusal cases[] = {
        {APPLY, RANGE, &tables, CALL(.offset = ROWS - SEQ + 1), "position|5"},
        {APPLY, RANGE, &tables, CALL(.offsets = INT64S(0, -1)), "position|-1"},
        {APPLY, RANGE, &tables, CALL(.ids = new_ids(POSENC_I64, SEQ, 1, DOUBLES(0, ROWS, 1))),
         "position|5"},
        {APPLY, INVALID, &tables, CALL(.ids = new_ids(POSENC_F32, SEQ, 1, DOUBLES(0, 1, 1.5))),
         "position|1.5"},
        {APPLY, RANGE, CHANGED(tables, it.cos.seq = it.sin.seq = 0), CALL(.offset = 0), "position"},
        {EXPORT, INVALID, &tables, CALL(.offset = 1), "offset"},
    };
    assert_all_refused(new_rope(HALF_ROPE(.dim = DIM)), &tables, cases, COUNT_OF(cases));
}

static void some_handles_have_no_such_tables(void **state) {
    (void)state;
    posenc_rope_tables tables = new_tables(POSENC_TABLE_BY_POSITION);
    const posenc_call *call = CALL(.offset = 0);
    assert_all_refused(NULL, &tables, &(struct refusal){BOTH, INVALID, &tables, call, "handle"}, 1);
    assert_all_refused(new_rope(ROPE(.layout = POSENC_LAYOUT_NONE, .dim = DIM)), &tables,
                       &(struct refusal){BOTH, UNSUPPORTED, &tables, call, "layout|none"}, 1);
    assert_all_refused(new_rope(HALF_ROPE(.dim = DIM, .scaling = POSENC_SCALING_DYNAMIC_NTK,
                                          .factor = 2, .original_length = ROWS - 1)),
                       &tables, &(struct refusal){EXPORT, RANGE, &tables, call, "position"}, 1);
}

static void an_output_cannot_be_a_table(void **state) {
    (void)state;
    posenc_rope_tables tables = new_tables(POSENC_TABLE_BY_TOKEN);
    struct random random = random_stream(0);
    posenc_tensor in = random_tensor(&random, POSENC_F32, shape_of(&tables.cos));
    tables.columns = POSENC_TABLE_PER_CHANNEL;
    assert_refused(posenc_rope_apply_tables(new_rope(HALF_ROPE(.dim = PAIRS)), &in, &tables.sin, 1,
                                            &tables, CALL(.offset = 0), &last_error),
                   INVALID, "overlap");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(malformed_tables_are_refused),
        TEST(calls_that_tables_by_token_cannot_honour_are_refused),
        TEST(positions_that_have_no_row_are_refused),
        TEST(some_handles_have_no_such_tables),
        TEST(an_output_cannot_be_a_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
