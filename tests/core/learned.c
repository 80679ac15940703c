/* Learned tables: their rows, their weights, their gradient and their refusals. */
#include "additive.h"
#include "reference/sinusoidal.h"

enum { POSITIONS = 7 };
static const struct position_range table_range = {.high = POSITIONS - 1, .axes = 1};

static double encoding[MAX_EMBEDDING];

static posenc_tensor weights_of(const posenc_learned *learned) {
    posenc_tensor weights;
    assert_ok(posenc_learned_weights(learned, &weights, &last_error));
    return weights;
}

static void the_row_offset_moves_the_first_and_the_last_row(void **state) {
    posenc_tensor weights = new_tensor(POSENC_F32, SHAPE(1, 514, 1, 1));
    for (int64_t row = 0; row < weights.seq; row++) {
        set_element(&weights, 0, row, 0, 0, (double)row);
    }
    const posenc_learned *learned =
        new_learned(LEARNED(.isa = require_isa(state), .row_offset = 2, .weights = &weights));
    posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 2, 1, 1));
    const posenc_call *halfway = CALL(.ids = new_ids(POSENC_F32, 2, 1, DOUBLES(0, 0.5)));
    assert_refused(posenc_learned_apply_ex(learned, NULL, &out, halfway, &last_error), INVALID,
                   "position|0.5");
    assert_refused(posenc_learned_apply(learned, NULL, &out, 511, &last_error), RANGE,
                   "position|512");
    assert_refused(posenc_learned_apply(learned, NULL, &out, -3, &last_error), RANGE,
                   "position|-3");
    assert_untouched(&out);
    const posenc_call *call = CALL(.ids = new_ids(POSENC_I64, 2, 1, DOUBLES(0, 511)));
    assert_ok(posenc_learned_apply_ex(learned, NULL, &out, call, &last_error));
    assert_values(&out, DOUBLES(2, 513), 0);
    /* OPT and RoBERTa keep their padding in the rows before position 0. */
    assert_ok(posenc_learned_apply(learned, NULL, &out, -2, &last_error));
    assert_values(&out, DOUBLES(0, 1), 0);

    learned = new_learned(LEARNED(.max_positions = 10, .weights = &weights));
    assert_ok(posenc_learned_apply(learned, NULL, &out, 8, &last_error));
    assert_refused(posenc_learned_apply(learned, NULL, &out, 9, &last_error), RANGE, "position|10");
}

static void an_own_table_starts_as_the_default_sinusoids(void **state) {
    int32_t isa = require_isa(state);
    assert_int_equal(weights_of(new_learned(LEARNED(.isa = isa, .dim = 2))).seq, 5000);
    for (int64_t dim = 1; dim <= 35; dim++) {
        posenc_tensor weights = weights_of(new_learned(
            LEARNED(.isa = isa, .dim = dim, .max_positions = POSITIONS, .row_offset = 2)));
        assert_int_equal(weights.dtype, POSENC_F32);
        assert_int_equal(weights.seq_stride, dim);
        assert_int_equal(row_count(&weights), POSITIONS + 2);
        for (int64_t row = 0; row < weights.seq; row++) {
            posenc_tensor one = slice_seq(&weights, row, 1);
            reference_sinusoids(SINUSOIDAL(.dim = dim), (double)row, encoding);
            assert_values(&one, encoding, reference_bound(0));
        }
    }
}

static void weights_are_read_on_every_call(void **state) {
    (void)state;
    posenc_tensor borrowed = new_tensor(POSENC_F16, SHAPE(1, 3, 1, 2));
    posenc_tensor descriptor = borrowed;
    const posenc_learned *handles[] = {new_learned(LEARNED(.weights = &descriptor)),
                                       new_learned(LEARNED(.dim = 2, .max_positions = 3))};
    memset(&descriptor, 0, sizeof descriptor);
    assert_ptr_equal(weights_of(handles[0]).data, borrowed.data);
    posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 2));
    for (int step = 0; step < 4; step++) {
        posenc_tensor weights = weights_of(handles[step % 2]);
        write_row(&weights, (struct row){.seq = 2}, DOUBLES(step, -step));
        assert_ok(posenc_learned_apply(handles[step % 2], NULL, &out, 2, &last_error));
        assert_values(&out, DOUBLES(step, -step), 0);
    }
}

struct trial {
    posenc_learned_options options;
    const posenc_learned *learned;
    struct addition addition;
};

static struct trial new_trial(struct random *random, int32_t isa, int number) {
    int64_t dim = number % 100 == 99 ? random_int(random, 500, 9000) : 1 + number % 259;
    describe_case("%d: dim %d", number, (int)dim);
    struct trial trial = {.options = *LEARNED(.isa = isa)};
    trial.options.row_offset = (int32_t)random_int(random, 0, 2);
    trial.options.input_scale = one_in(random, 2) ? sqrt((double)dim) : 0;
    posenc_tensor weights = new_strided_tensor(
        random, random_dtype(random), SHAPE(1, POSITIONS + trial.options.row_offset, 1, dim));
    fill_random(random, &weights, -1, 1);
    trial.options.weights = guarded_copy(&weights, sizeof weights);
    trial.learned = new_learned(&trial.options);
    trial.addition = random_addition(random, dim, table_range);
    return trial;
}

static int64_t row_of_token(const struct trial *trial, int64_t b, int64_t s) {
    return llrint(reference_position(&trial->addition.call, b, s, 0)) + trial->options.row_offset;
}

static void every_width_adds_its_row_with_the_portable_bits(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(4 * 259); number++) {
        struct random random = random_stream((uint64_t)number);
        struct trial trial = new_trial(&random, isa, number);
        const struct addition *addition = &trial.addition;
        assert_ok(posenc_learned_apply_ex(trial.learned, addition->in, &addition->out,
                                          &addition->call, &last_error));
        assert_gaps_untouched(&addition->out);
        for (int64_t b = 0; b < addition->out.batch; b++) {
            for (int64_t s = 0; s < addition->out.seq; s++) {
                struct row row = {.seq = row_of_token(&trial, b, s)};
                read_row(trial.options.weights, row, encoding);
                assert_token_added(addition, b, s, trial.options.input_scale, encoding, 0);
            }
        }
        trial.options.isa = POSENC_ISA_PORTABLE;
        posenc_tensor again = new_tensor(addition->out.dtype, shape_of(&addition->out));
        assert_ok(posenc_learned_apply_ex(new_learned(&trial.options),
                                          addition->in ? &addition->before : NULL, &again,
                                          &addition->call, &last_error));
        assert_same_bits(&addition->out, &again);
        end_case();
    }
}

/* Small whole numbers, whose sums are exact in any order. */
static void fill_whole(struct random *random, const posenc_tensor *view) {
    posenc_tensor whole = new_tensor(POSENC_I32, shape_of(view));
    fill_random(random, &whole, -99, 99);
    copy_elements(&whole, view);
}

static void the_gradient_adds_each_token_and_head_to_its_row(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(2 * 259); number++) {
        struct random random = random_stream((uint64_t)number);
        struct trial trial = new_trial(&random, isa, number);
        const posenc_tensor *upstream = &trial.addition.out;
        posenc_tensor gradient =
            new_strided_tensor(&random, POSENC_F32, shape_of(trial.options.weights));
        fill_whole(&random, upstream);
        fill_whole(&random, &gradient);
        posenc_tensor expected = clone_tensor(&gradient);
        for (int64_t i = 0; i < row_count(upstream); i++) {
            struct row row = row_at(upstream, i);
            float *sums = row_address(
                &expected, (struct row){.seq = row_of_token(&trial, row.batch, row.seq)});
            read_row(upstream, row, encoding);
            for (int64_t d = 0; d < upstream->dim; d++) {
                sums[d] += (float)encoding[d];
            }
        }
        assert_ok(posenc_learned_accumulate_gradient(trial.learned, upstream, &gradient,
                                                     &trial.addition.call, &last_error));
        assert_same_bits(&gradient, &expected);
        assert_gaps_untouched(&gradient);
        end_case();
    }
}

static void the_padding_row_is_read_but_gets_no_gradient(void **state) {
    posenc_tensor weights = tensor_of(POSENC_F32, SHAPE(1, 4, 1, 1), DOUBLES(10, 11, 12, 13));
    const posenc_learned *learned =
        new_learned(LEARNED(.isa = require_isa(state), .weights = &weights, .row_offset = 2,
                            .has_padding = 1, .padding_position = -1));
    const posenc_call *call = CALL(.ids = new_ids(POSENC_I64, 4, 1, DOUBLES(-1, 0, 1, -1)));
    posenc_tensor out = new_tensor(POSENC_F32, shape_of(&weights));
    assert_ok(posenc_learned_apply_ex(learned, NULL, &out, call, &last_error));
    assert_values(&out, DOUBLES(11, 12, 13, 11), 0);
    posenc_tensor gradient = tensor_of(POSENC_F32, shape_of(&weights), DOUBLES(1, 1, 1, 1));
    assert_ok(posenc_learned_accumulate_gradient(learned, &out, &gradient, call, &last_error));
    assert_values(&gradient, DOUBLES(1, 1, 13, 14), 0);
}

static void bad_options_are_refused(void **state) {
    (void)state;
    posenc_tensor weights = new_tensor(POSENC_F32, SHAPE(1, 6, 1, 4));
    const struct {
        const posenc_learned_options *options;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {LEARNED(.dim = 0), INVALID, "dim"},
        {LEARNED(.dim = -2), INVALID, "dim|-2"},
        {LEARNED(.dim = MAX_EMBEDDING + 1, .max_positions = 1), RANGE, "dim|65537"},
        {LEARNED(.dim = 4, .max_positions = -1), INVALID, "max_positions|-1"},
        {LEARNED(.dim = 4, .max_positions = 1 << 28, .row_offset = 1), RANGE,
         "4 GiB|268435456 rows"},
        {LEARNED(.dim = 4, .row_offset = -1), INVALID, "row_offset|-1"},
        {LEARNED(.dim = 4, .input_scale = NOT_A_NUMBER), INVALID, "input_scale"},
        {LEARNED(.dim = 4, .has_padding = 2), INVALID, "has_padding|2"},
        {LEARNED(.dim = 4, .padding_position = 1), INVALID, "padding_position|has_padding"},
        {LEARNED(.dim = 4, .has_padding = 1, .padding_position = -1), INVALID,
         "padding_position|-1"},
        {LEARNED(.weights = &weights, .has_padding = 1, .padding_position = 6), RANGE,
         "padding_position|6"},
        {LEARNED(.dim = 2, .weights = &weights), INVALID, "dim"},
        {LEARNED(.max_positions = 7, .weights = &weights), INVALID, "max_positions"},
        {LEARNED(.max_positions = 5, .row_offset = 2, .weights = &weights), INVALID, "row_offset"},
        {LEARNED(.row_offset = 6, .weights = &weights), INVALID, "row_offset"},
        {LEARNED(.weights = CHANGED(weights, it.data = NULL)), INVALID, "weights|data"},
        {LEARNED(.weights = CHANGED(weights, it.dtype = POSENC_I32)), INVALID, "weights|dtype"},
        {LEARNED(.weights = CHANGED(weights, it.batch = 2)), INVALID, "weights"},
        {LEARNED(.weights = CHANGED(weights, it.heads = 2)), INVALID, "weights"},
        {LEARNED(.weights = CHANGED(weights, it.dim = MAX_EMBEDDING + 1)), RANGE, "dim|65537"},
    };
    assert_creation_refused(learned, cases);
}

static void bad_calls_are_refused(void **state) {
    (void)state;
    const posenc_learned *learned = new_learned(LEARNED(.dim = 2, .max_positions = 2));
    posenc_tensor weights = weights_of(learned);
    posenc_tensor before = clone_tensor(&weights);
    posenc_tensor out = new_tensor(POSENC_F32, shape_of(&weights));
    assert_refused(posenc_learned_weights(NULL, &weights, &last_error), INVALID, "handle");
    assert_refused(posenc_learned_weights(learned, NULL, &last_error), INVALID, "weights");
    for (int32_t operation = POSENC_OP_INVERSE; operation <= POSENC_OP_SHIFT; operation++) {
        assert_refused(posenc_learned_apply_ex(learned, &before, &out, CALL(.operation = operation),
                                               &last_error),
                       UNSUPPORTED, "operation");
    }
    assert_untouched(&out);
    assert_refused(posenc_learned_apply(learned, &before, &weights, 0, &last_error), INVALID,
                   "overlap");
    assert_same_bits(&weights, &before);
}

static void bad_gradients_are_refused(void **state) {
    (void)state;
    const posenc_learned *learned = new_learned(LEARNED(.dim = 2, .max_positions = 2));
    posenc_tensor upstream = tensor_of(POSENC_F32, SHAPE(1, 2, 1, 2), DOUBLES(1, 2, 3, 4));
    posenc_tensor gradient = clone_tensor(&upstream);
    const posenc_call *call = CALL(.offset = 0);
    const struct {
        const posenc_tensor *upstream, *gradient;
        const posenc_call *call;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {NULL, &gradient, call, INVALID, "out_gradient"},
        {&upstream, NULL, call, INVALID, "weights_gradient"},
        {&upstream, &gradient, NULL, INVALID, "call"},
        {CHANGED(upstream, it.dim = 1), &gradient, call, INVALID, "out_gradient|dim"},
        {&upstream, CHANGED(gradient, it.dtype = POSENC_F16), call, INVALID,
         "weights_gradient|dtype"},
        {&upstream, CHANGED(gradient, it.seq = 1), call, INVALID, "weights_gradient"},
        {&upstream, CHANGED(gradient, it.dim = 1), call, INVALID, "weights_gradient"},
        {&upstream, CHANGED(gradient, it.seq_stride = 1), call, INVALID, "overlap"},
        {&gradient, &gradient, call, INVALID, "overlap"},
        {&upstream, &gradient, CALL(.offset = 1), RANGE, "position|2"},
        {&upstream, &gradient, CALL(.operation = POSENC_OP_INVERSE), UNSUPPORTED, "operation"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        assert_refused(posenc_learned_accumulate_gradient(learned, cases[i].upstream,
                                                          cases[i].gradient, cases[i].call,
                                                          &last_error),
                       cases[i].status, cases[i].cause);
        assert_same_bits(&gradient, &upstream);
    }
    assert_refused(
        posenc_learned_accumulate_gradient(NULL, &upstream, &gradient, call, &last_error), INVALID,
        "handle");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(the_row_offset_moves_the_first_and_the_last_row),
        ISA_TESTS(an_own_table_starts_as_the_default_sinusoids),
        TEST(weights_are_read_on_every_call),
        ISA_TESTS(every_width_adds_its_row_with_the_portable_bits),
        ISA_TESTS(the_gradient_adds_each_token_and_head_to_its_row),
        ISA_TESTS(the_padding_row_is_read_but_gets_no_gradient),
        TEST(bad_options_are_refused),
        TEST(bad_calls_are_refused),
        TEST(bad_gradients_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
