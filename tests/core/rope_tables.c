/* Cosine and sine tables that the library exports, and that the caller brings. */
#include "random_rope.h"

static struct reference_angles angles;

struct trial {
    struct random random;
    posenc_rope_options options;
    const struct reference_rope *model;
    const posenc_rope *rope;
    posenc_rope_tables tables;
};

static struct trial new_trial(int number) {
    struct trial trial = {.random = random_stream((uint64_t)number)};
    trial.options = random_rope_options(&trial.random, layouts[number % LAYOUT_COUNT]);
    trial.model = model_of(&trial.options);
    trial.tables.size = sizeof trial.tables;
    trial.tables.columns =
        one_in(&trial.random, 2) ? POSENC_TABLE_PER_PAIR : POSENC_TABLE_PER_CHANNEL;
    trial.tables.rows = one_in(&trial.random, 2) ? POSENC_TABLE_BY_TOKEN : POSENC_TABLE_BY_POSITION;
    describe_case("%d: %s, layout %d, width %d, columns %d, rows %d", number,
                  posenc_isa_name(trial.options.isa), trial.options.layout, trial.model->width,
                  trial.tables.columns, trial.tables.rows);
    trial.rope = new_rope(&trial.options);
    return trial;
}

static bool per_pair(const struct trial *trial) {
    return trial->tables.columns == POSENC_TABLE_PER_PAIR;
}

static bool by_token(const struct trial *trial) {
    return trial->tables.rows == POSENC_TABLE_BY_TOKEN;
}

static int column_of(const struct trial *trial, int channel) {
    return per_pair(trial) ? reference_rope_pair(trial->model, channel) : channel;
}

static void allocate_tables(struct trial *trial, int32_t dtype, int64_t batch, int64_t rows) {
    struct shape shape =
        SHAPE(batch, rows, 1, per_pair(trial) ? trial->model->pairs : trial->model->width);
    trial->tables.cos = new_strided_tensor(&trial->random, dtype, shape);
    trial->tables.sin = new_strided_tensor(&trial->random, dtype, shape);
}

static struct shape random_shape(struct trial *trial) {
    struct shape shape = {.heads = 2, .dim = trial->options.dim};
    shape.batch = random_int(&trial->random, 1, 3);
    shape.seq = random_int(&trial->random, 1, 6);
    return shape;
}

static void assert_table_row(const struct trial *trial, const posenc_tensor *table, struct row row,
                             const double *by_channel, double bound) {
    static double expected[REFERENCE_MAX_WIDTH];
    static double tolerances[REFERENCE_MAX_WIDTH];
    for (int j = 0; j < trial->model->width; j++) {
        expected[column_of(trial, j)] = trial->model->amplitude * by_channel[j];
        tolerances[j] = trial->model->amplitude * bound;
    }
    assert_row(table, row, expected, tolerances);
}

/* Fills new tables that serve `shape`, and returns the call that placed their rows. */
static posenc_call export_tables(struct trial *trial, int32_t dtype, struct shape shape,
                                 struct position_range range) {
    posenc_call call = *CALL(.operation = POSENC_OP_FORWARD);
    if (by_token(trial)) {
        allocate_tables(trial, dtype, shape.batch, shape.seq);
        call = random_call(&trial->random, shape, range);
    } else {
        allocate_tables(trial, dtype, 1, range.high + 1);
    }
    assert_ok(posenc_rope_export_tables(trial->rope, &trial->tables, &call, &last_error));
    return call;
}

/* Whole positions on one axis, in a table of a few rows. */
static const struct position_range table_range = {.low = 0, .high = 11, .axes = 1};

static struct position_range range_for(struct trial *trial) {
    return by_token(trial) ? random_range(&trial->random, &trial->options) : table_range;
}

static void exported_tables_match_the_reference(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(600); number++) {
        struct trial trial = new_trial(number);
        struct shape shape = random_shape(&trial);
        struct position_range range = range_for(&trial);
        posenc_call call = export_tables(&trial, random_dtype(&trial.random), shape, range);
        for (int64_t i = 0; i < row_count(&trial.tables.cos); i++) {
            struct row row = row_at(&trial.tables.cos, i);
            double bound = angles_of_token(trial.model, &call, row.batch, row.seq, &angles);
            assert_table_row(&trial, &trial.tables.cos, row, angles.cos, bound);
            assert_table_row(&trial, &trial.tables.sin, row, angles.sin, bound);
        }
        assert_gaps_untouched(&trial.tables.cos);
        assert_gaps_untouched(&trial.tables.sin);
        end_case();
    }
}

static void exported_tables_reproduce_the_handles_own_bits(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(600); number++) {
        struct trial trial = new_trial(number);
        struct shape shape = random_shape(&trial);
        posenc_call own = export_tables(&trial, POSENC_F32, shape, range_for(&trial));
        posenc_call supplied = *CALL(.operation = POSENC_OP_FORWARD);
        if (!by_token(&trial)) {
            own = supplied = random_call(&trial.random, shape, table_range);
        }
        own.operation = supplied.operation = one_in(&trial.random, 2);
        posenc_tensor x = random_tensor(&trial.random, random_dtype(&trial.random), shape);
        posenc_tensor expected = rotated(trial.rope, &x, &own);
        assert_ok(
            posenc_rope_apply_tables(trial.rope, &x, &x, 1, &trial.tables, &supplied, &last_error));
        assert_same_bits(&x, &expected);
        end_case();
    }
}

static void read_angles(const struct trial *trial, const posenc_call *call, int64_t b, int64_t s) {
    const posenc_rope_tables *tables = &trial->tables;
    int64_t row = by_token(trial) ? s % tables->cos.seq : llrint(reference_position(call, b, s, 0));
    b %= tables->cos.batch;
    for (int j = 0; j < trial->model->width; j++) {
        angles.cos[j] = get_element(&tables->cos, b, row, 0, column_of(trial, j));
        angles.sin[j] = get_element(&tables->sin, b, row, 0, column_of(trial, j));
    }
}

static void check_arbitrary_tables(struct trial *trial) {
    struct random *random = &trial->random;
    struct shape shape = random_shape(trial);
    int32_t dtype = random_dtype(random);
    posenc_call call = *CALL(.operation = POSENC_OP_FORWARD);
    if (by_token(trial)) {
        int64_t batch = one_in(random, 3) ? 1 : shape.batch;
        allocate_tables(trial, dtype, batch, one_in(random, 3) ? 1 : shape.seq);
    } else {
        allocate_tables(trial, dtype, 1, table_range.high + 1);
        call = random_call(random, shape, table_range);
    }
    fill_random(random, &trial->tables.cos, -1, 1);
    fill_random(random, &trial->tables.sin, -1, 1);
    call.operation = one_in(random, 2);

    posenc_tensor in[2];
    posenc_tensor out[2];
    for (int i = 0; i < 2; i++, shape.heads--) {
        in[i] = random_tensor(random, random_dtype(random), shape);
        out[i] = new_strided_tensor(random, random_dtype(random), shape);
    }
    assert_ok(
        posenc_rope_apply_tables(trial->rope, in, out, 2, &trial->tables, &call, &last_error));
    trial->options.amplitude = 1;
    trial->options.long_amplitude = 0;
    trial->model = model_of(&trial->options);
    for (int64_t token = 0; token < shape.batch * shape.seq; token++) {
        int64_t b = token / shape.seq;
        int64_t s = token % shape.seq;
        read_angles(trial, &call, b, s);
        for (int i = 0; i < 2; i++) {
            assert_token_rotated(trial->model, call.operation, &angles, reference_bound(0), &in[i],
                                 &out[i], b, s);
        }
    }
    assert_gaps_untouched(&out[0]);
}

static void arbitrary_tables_are_applied_verbatim(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(1000); number++) {
        struct trial trial = new_trial(number);
        check_arbitrary_tables(&trial);
        end_case();
    }
}

static void supplied_tables_serve_slots_and_outlast_the_handles_length(void **state) {
    const posenc_rope *rope =
        new_rope(HALF_ROPE(.isa = require_isa(state), .dim = 2, .factor = 2, .original_length = 2,
                           .scaling = POSENC_SCALING_DYNAMIC_NTK));
    const posenc_rope_tables tables = {
        .size = sizeof tables,
        .columns = POSENC_TABLE_PER_PAIR,
        .rows = POSENC_TABLE_BY_POSITION,
        .cos = tensor_of(POSENC_F16, SHAPE(1, 3, 1, 1), DOUBLES(0, 2, 10)),
        .sin = tensor_of(POSENC_F16, SHAPE(1, 3, 1, 1), DOUBLES(0, 3, 100))};
    posenc_tensor k = tensor_of(POSENC_F32, SHAPE(1, 2, 1, 2), DOUBLES(1, 2, 3, 4));
    posenc_tensor pool = new_tensor(POSENC_F32, shape_of(&k));
    const int64_t *slots = INT64S(1, 0);
    assert_ok(posenc_rope_apply_tables(rope, &k, &pool, 1, &tables,
                                       CALL(.offset = 1, .slots = &slots), &last_error));
    assert_values(&pool, DOUBLES(-370, 340, -4, 7), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(exported_tables_match_the_reference),
        TEST(exported_tables_reproduce_the_handles_own_bits),
        TEST(arbitrary_tables_are_applied_verbatim),
        ISA_TESTS(supplied_tables_serve_slots_and_outlast_the_handles_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
