/* What the relative encoder refuses. */
#include "relative_case.h"

#define AXES(count, ...)                                                                           \
    RELATIVE(.axis_count = (count), .axes = (posenc_relative_axis[]){__VA_ARGS__})

static void bad_options_are_refused(void **state) {
    (void)state;
    const int32_t *half = INT32S(1 << 29);
    const struct {
        const posenc_relative_options *options;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {RELATIVE(.map = 5), INVALID, "map|5"},
        {RELATIVE(.axis_count = 0), INVALID, "axis_count|0"},
        {RELATIVE(.axis_count = 9), RANGE, "axis_count|9"},
        {RELATIVE(.axis_count = 1), INVALID, "axes|NULL"},
        {AXES(2, {0, 1, half}, {0, 1, NULL}), INVALID, "axes[1].rows|NULL"},
        {AXES(1, {0, 0, half}), INVALID, "axes[0].count|0"},
        {AXES(1, {0, INT64_MAX, half}), RANGE, "axes[0].count"},
        {AXES(1, {INT64_MIN, 1, half}), RANGE, "axes[0].lowest"},
        {AXES(1, {0, 2, INT32S(0, -2)}), INVALID, "axes[0].rows[1]|-2"},
        {AXES(2, {0, 1, half}, {0, 1, half}), RANGE, "rows|1073741825"},
        {RELATIVE_MAP(CLIPPED, .lowest = 1), INVALID, "highest|0"},
        {RELATIVE_MAP(CLIPPED, .highest = MAX_POSITION), RANGE, "rows"},
        {RELATIVE_MAP(CLIPPED, .beyond = 3), INVALID, "beyond|3"},
        {RELATIVE_MAP(CLIPPED, .buckets = 8), INVALID, "buckets|clipped"},
        {RELATIVE_MAP(CLIPPED, .class_tokens = -1), INVALID, "class_tokens|-1"},
        {RELATIVE_MAP(DEBERTA, .buckets = 0), INVALID, "buckets|0"},
        {RELATIVE_MAP(DEBERTA, .buckets = 9), INVALID, "buckets|9|even"},
        {RELATIVE_MAP(DEBERTA, .buckets = 8, .max_distance = 5), INVALID, "max_distance|5"},
        {RELATIVE_MAP(T5, .buckets = 8, .spatial_max_distance = 9), INVALID, "spatial_buckets|0"},
        {RELATIVE_MAP(T5, .buckets = 8, .spatial_buckets = 600), INVALID, "spatial_max_distance"},
        {RELATIVE_MAP(WINDOW, .height = 7), INVALID, "width|0"},
        {RELATIVE_MAP(WINDOW, .height = 1 << 30, .width = 1 << 30), RANGE, "rows"},
        {RELATIVE_MAP(WINDOW, .height = 2, .width = 2, .separate_axes = 1, .class_tokens = 1),
         INVALID, "class_tokens|separate"},
    };
    assert_creation_refused(relative, cases);
}

static void bad_terms_are_refused(void **state) {
    (void)state;
    const posenc_relative *relative =
        new_relative(RELATIVE_MAP(CLIPPED, .lowest = -9, .highest = 9));
    /* These scores reach the rows 6 to 11. */
    const posenc_tensor out = new_tensor(POSENC_F32, SHAPE(2, 3, 2, 4));
    const posenc_tensor table = new_tensor(POSENC_F32, SHAPE(1, 19, 1, 2));
    const posenc_tensor by_key = new_tensor(POSENC_F32, SHAPE(2, 4, 2, 6));
    const posenc_tensor by_query = slice_seq(&by_key, 0, 3);
    const struct {
        const posenc_relative_terms *terms;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {NULL, INVALID, "terms|NULL"},
        {CHANGED(*TERMS(.table = &table), it.size = 0), INVALID, "size"},
        {TERMS(.reserved = 1), INVALID, "reserved"},
        {TERMS(.scale = NOT_A_NUMBER), INVALID, "scale"},
        {TERMS(.first_row = -1), INVALID, "first_row|-1"},
        {TERMS(.table = CHANGED(table, it.dim = 1)), INVALID, "terms.table"},
        {TERMS(.table = CHANGED(table, it.dtype = POSENC_I32)), INVALID, "terms.table.dtype"},
        {TERMS(.by_query = &by_key), INVALID, "terms.by_query.seq|queries"},
        {TERMS(.by_key = &by_query), INVALID, "terms.by_key.seq|keys"},
        {TERMS(.by_key = CHANGED(by_key, it.batch = 1)), INVALID, "terms.by_key.batch"},
        {TERMS(.by_key = CHANGED(by_key, it.heads = 1)), INVALID, "terms.by_key.heads"},
        {TERMS(.gate = &by_query), INVALID, "terms.gate.dim"},
        {TERMS(.table = CHANGED(table, it.seq = 11)), RANGE, "6 to 11|terms.table"},
        {TERMS(.first_row = 7, .table = &table), RANGE, "6 to 11|first_row"},
        {TERMS(.first_row = 5, .table = &table, .by_key = &by_key), RANGE, "terms.by_key"},
        {TERMS(.gate = CHANGED(out, it.dim = 1)), INVALID, "out overlaps terms.gate"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        assert_refused(posenc_relative_apply(relative, cases[i].terms, NULL, &out, 0, &last_error),
                       cases[i].status, cases[i].cause);
    }
    assert_untouched(&out);

    const posenc_tensor apart = new_tensor(POSENC_F32, shape_of(&by_key));
    const posenc_tensor *ids = CHANGED(apart, it.dtype = POSENC_I32; it.heads = it.dim = 1);
    const struct {
        const posenc_relative_gradients *gradients;
        posenc_status status;
        const char *cause;
    } backward[] = {
        {NULL, INVALID, "gradients|NULL"},
        {GRADIENTS(.reserved = 1), INVALID, "reserved"},
        {GRADIENTS(.by_key = CHANGED(apart, it.dtype = POSENC_F16)), INVALID, "by_key.dtype"},
        {GRADIENTS(.by_key = CHANGED(apart, it.seq_stride = 0)), INVALID, "overlaps itself"},
        {GRADIENTS(.by_key = CHANGED(apart, it.dim = 5)), RANGE, "gradients.by_key"},
        {GRADIENTS(.by_key = &by_key), INVALID, "gradients.by_key overlaps terms.by_query"},
        {GRADIENTS(.gate = CHANGED(out, it.dim = 1)), INVALID, "overlaps out_gradient"},
        {GRADIENTS(.by_query = CHANGED(apart, it.seq = 3), .by_key = &apart), INVALID,
         "gradients.by_key overlaps gradients.by_query"},
    };
    for (size_t i = 0; i < COUNT_OF(backward); i++) {
        describe_case("backward row %zu", i);
        assert_refused(posenc_relative_accumulate_gradient(
                           relative, TERMS(.first_row = 6, .by_query = &by_query), &out,
                           backward[i].gradients, CALL(.offset = 0), &last_error),
                       backward[i].status, backward[i].cause);
    }
    assert_refused(posenc_relative_accumulate_gradient(relative, TERMS(.first_row = 9), &out,
                                                       GRADIENTS(.by_key = &apart),
                                                       CALL(.key_ids = ids), &last_error),
                   INVALID, "overlaps call.key_ids");
    assert_untouched(&apart);
    assert_untouched(&by_key);
}

static void positions_that_a_map_cannot_place_are_refused(void **state) {
    (void)state;
    const posenc_relative *window = new_relative(RELATIVE_MAP(WINDOW, .height = 2, .width = 2));
    const posenc_relative *two_axes = new_relative(AXES(2, {0, 1, INT32S(0)}, {0, 1, INT32S(0)}));
    const posenc_relative *unclipped = new_relative(
        RELATIVE_MAP(CLIPPED, .lowest = -2, .highest = 5, .beyond = POSENC_BEYOND_REFUSE));
    const posenc_tensor *pair = new_ids(POSENC_I32, 1, 2, DOUBLES(0, 0));
    const struct {
        const posenc_relative *relative;
        const posenc_call *call;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {window, CALL(.offset = 4), RANGE, "queries|4 tokens"},
        {window, CALL(.key_offset = -1), RANGE, "keys|-1"},
        {window, CALL(.ids = new_ids(POSENC_I32, 1, 3, DOUBLES(0, 0, 0))), INVALID, "ids.heads"},
        {two_axes, CALL(.ids = pair), INVALID, "call.key_ids"},
        {two_axes, CALL(.key_ids = pair), INVALID, "call.ids"},
        {unclipped, CALL(.offset = 6), RANGE, "-2 and 5"},
        {unclipped, CALL(.key_ids = new_ids(POSENC_I32, 1, 1, DOUBLES(3))), RANGE, "-2 and 5"},
        {unclipped, CALL(.ids = new_ids(POSENC_F32, 1, 1, DOUBLES(0.5))), INVALID, "0.5"},
        {NULL, CALL(.offset = 0), INVALID, "handle"},
    };
    const posenc_tensor table = new_tensor(POSENC_F32, SHAPE(1, 9, 1, 1));
    const posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 1));
    int64_t rows = -1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        assert_refused(posenc_relative_apply_ex(cases[i].relative, TERMS(.table = &table), NULL,
                                                &out, cases[i].call, &last_error),
                       cases[i].status, cases[i].cause);
        assert_refused(posenc_relative_reach(cases[i].relative, 1, 1, 1, cases[i].call, &rows,
                                             &rows, &last_error),
                       cases[i].status, cases[i].cause);
    }
    assert_refused(
        posenc_relative_reach(window, 1, -1, 1, CALL(.offset = 0), &rows, &rows, &last_error),
        INVALID, "queries|-1");
    assert_refused(posenc_relative_rows(window, NULL, &last_error), INVALID, "rows|NULL");
    assert_int_equal(rows, -1);
    assert_untouched(&out);
    assert_ok(posenc_relative_apply(unclipped, TERMS(.table = &table), NULL, &out, 5, &last_error));
}

/* `count` ids in each of `batch` entries, all of which are one zero in memory. */
static const posenc_tensor *repeated_ids(int64_t batch, int64_t count) {
    const posenc_tensor ids = {(void *)new_ids(POSENC_I32, 1, 1, DOUBLES(0))->data,
                               POSENC_I32,
                               0,
                               batch,
                               count,
                               1,
                               1,
                               0,
                               0,
                               0};
    return guarded_copy(&ids, sizeof ids);
}

/* Each of these calls would take hours if it looked at every pair, or even at every id. */
static void the_reach_of_a_huge_tile_is_found_or_refused_at_once(void **state) {
    (void)state;
    const int64_t many = MAX_POSITION;
    const posenc_relative *line = new_relative(RELATIVE_MAP(DEBERTA, .buckets = 256));
    const posenc_relative *classes = new_relative(RELATIVE_MAP(CLIPPED, .class_tokens = 1));
    const posenc_relative *window =
        new_relative(RELATIVE_MAP(WINDOW, .height = 1 << 16, .width = 1 << 16, .separate_axes = 1));
    const struct huge_tile {
        const posenc_relative *relative;
        int64_t batch, queries, keys;
        const posenc_call *call;
        int64_t rows; /* -1 if the tile is refused */
    } cases[] = {
        {line, INT32_MAX, many, many, CALL(.offset = 0), 512},
        {line, 2, 1 << 14, 1 << 15, CALL(.offsets = (int64_t[]){0, 7}), 512},
        {line, 2, 1 << 14, (1 << 15) + 1, CALL(.offsets = (int64_t[]){0, 7}), -1},
        {line, 1, many, many, CALL(.ids = repeated_ids(1, many)), -1},
        {line, INT32_MAX, 1, 1 << 16, CALL(.key_ids = repeated_ids(INT32_MAX, 1 << 16)), -1},
        {line, 1, INT32_MAX, many, CALL(.sequence_count = 1, .cu_seqlens = INT32S(0, INT32_MAX)),
         -1},
        {line, 1 << 16, many, 0, CALL(.ids = repeated_ids(1 << 16, many)), 0},
        {classes, 1, many, many, CALL(.offset = 0), -1},
        {classes, INT32_MAX, 2, 2, CALL(.offset = 0), 4},
        {window, 1, many, many, CALL(.offset = 0), -1},
        {window, 0, many, many, CALL(.offset = 0), 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        int64_t first = -1;
        int64_t rows = -1;
        const struct huge_tile *c = cases + i;
        if (c->rows < 0) {
            assert_refused(posenc_relative_reach(c->relative, c->batch, c->queries, c->keys,
                                                 c->call, &first, &rows, &last_error),
                           RANGE, "pairs|2^30");
        } else {
            assert_ok(posenc_relative_reach(c->relative, c->batch, c->queries, c->keys, c->call,
                                            &first, &rows, &last_error));
        }
        assert_near((double)rows, (double)cases[i].rows, 0);
    }
}

static void views_with_no_memory_behind_them_take_no_time(void **state) {
    (void)state;
    const posenc_relative *relative = new_relative(RELATIVE_MAP(CLIPPED, .highest = 3));
    const posenc_tensor table = new_tensor(POSENC_F32, SHAPE(1, 4, 1, 1));
    const posenc_tensor one = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 1));
    const posenc_tensor *repeated = CHANGED(one, it.batch = 1 << 16; it.seq = MAX_POSITION;
                                            it.batch_stride = it.seq_stride = 0);
    const posenc_tensor *empty = CHANGED(*repeated, it.dim = 0);
    const posenc_call *call = CALL(.ids = repeated_ids(1 << 16, MAX_POSITION));
    assert_ok(
        posenc_relative_apply_ex(relative, TERMS(.table = &table), NULL, empty, call, &last_error));
    assert_refused(posenc_relative_apply_ex(relative, TERMS(.table = &table), NULL, repeated, call,
                                            &last_error),
                   INVALID, "out overlaps itself");
    assert_ok(posenc_relative_accumulate_gradient(relative, TERMS(.scale = 1), empty,
                                                  GRADIENTS(.table = &table), call, &last_error));
    assert_refused(posenc_relative_accumulate_gradient(relative, TERMS(.scale = 1), repeated,
                                                       GRADIENTS(.table = &table), call,
                                                       &last_error),
                   RANGE, "out_gradient|2^36");
    const posenc_tensor weights = clone_tensor(&table);
    assert_refused(posenc_t5_accumulate_gradient(new_t5(T5(.weights = &weights)), repeated, &table,
                                                 call, &last_error),
                   RANGE, "out_gradient|2^36");
    assert_refused(posenc_learned_accumulate_gradient(new_learned(LEARNED(.weights = &weights)),
                                                      repeated, &table, call, &last_error),
                   RANGE, "out_gradient|2^36");
    assert_untouched(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(bad_options_are_refused),
        TEST(bad_terms_are_refused),
        TEST(positions_that_a_map_cannot_place_are_refused),
        TEST(the_reach_of_a_huge_tile_is_found_or_refused_at_once),
        TEST(views_with_no_memory_behind_them_take_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
