/* Temperatures: where each formula steps up, their kernels and their refusals. */
#include "scores.h"

enum {
    LLAMA4 = POSENC_TEMPERATURE_LLAMA4,
    MINISTRAL3 = POSENC_TEMPERATURE_MINISTRAL3,
    LOG_N = POSENC_TEMPERATURE_LOG_N,
    NONE = POSENC_TEMPERATURE_NONE
};

static void assert_factors(const posenc_temperature_options *options, const double *expected) {
    posenc_tensor ones = tensor_of(POSENC_F32, SHAPE(1, 5, 1, 1), DOUBLES(1, 1, 1, 1, 1));
    const posenc_tensor *ids = new_ids(POSENC_I64, 5, 1, DOUBLES(-20, 6, 7, 8, 63));
    assert_ok(posenc_temperature_apply_ex(new_temperature(options), &ones, &ones, CALL(.ids = ids),
                                          &last_error));
    assert_values(&ones, expected, 1e-6);
}

static void llama4_steps_up_one_token_before_ministral3(void **state) {
    (void)state;
    assert_factors(TEMPERATURE(.formula = LLAMA4, .original_length = 8, .beta = 0.1),
                   DOUBLES(1, 1, 1.069315, 1.069315, 1.219722));
    assert_factors(TEMPERATURE(.formula = MINISTRAL3, .original_length = 8, .beta = 0.1),
                   DOUBLES(1, 1, 1, 1.069315, 1.207944));
    assert_factors(TEMPERATURE(.formula = LOG_N, .original_length = 8),
                   DOUBLES(1, 1, 1, 1.056642, 2));
    assert_factors(TEMPERATURE(.formula = NONE), DOUBLES(1, 1, 1, 1, 1));
}

static void assert_scaled(const posenc_temperature_options *options, const posenc_tensor *in,
                          const posenc_tensor *out, const posenc_call *call) {
    static double values[MAX_EMBEDDING];
    static double tolerances[MAX_EMBEDDING];
    for (int64_t i = 0; i < row_count(in); i++) {
        struct row row = row_at(in, i);
        double factor =
            reference_temperature(options, reference_position(call, row.batch, row.seq, 0));
        read_row(in, row, values);
        for (int64_t d = 0; d < in->dim; d++) {
            values[d] *= call->operation == POSENC_OP_INVERSE ? 1 / factor : factor;
            /* Float32 rounds the factor and the product. */
            tolerances[d] = 0x1p-23 * fabs(values[d]);
        }
        assert_row(out, row, values, tolerances);
    }
    assert_gaps_untouched(out);
}

static void random_calls_match_the_reference_and_the_portable_bits(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(600); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        posenc_temperature_options options = *TEMPERATURE(.isa = isa, .formula = 1 + number % 4);
        options.original_length = options.formula == NONE ? 0 : random_int(&random, 2, 3000);
        options.beta = options.formula < LOG_N ? random_real(&random, 0, 1) : 0;
        struct shape shape = random_score_shape(&random);
        posenc_call call = random_call(&random, shape, random_score_range(&random, true));
        call.operation = (int32_t)random_int(&random, POSENC_OP_FORWARD, POSENC_OP_INVERSE);
        posenc_tensor in = new_strided_tensor(&random, random_dtype(&random), shape);
        posenc_tensor out =
            one_in(&random, 3) ? in : new_strided_tensor(&random, random_dtype(&random), shape);
        fill_random(&random, &in, -2, 2);
        posenc_tensor before = clone_tensor(&in);
        assert_ok(
            posenc_temperature_apply_ex(new_temperature(&options), &in, &out, &call, &last_error));
        assert_scaled(&options, &before, &out, &call);

        options.isa = POSENC_ISA_PORTABLE;
        posenc_tensor again = new_tensor(out.dtype, shape);
        assert_ok(posenc_temperature_apply_ex(new_temperature(&options), &before, &again, &call,
                                              &last_error));
        assert_same_bits(&out, &again);
        end_case();
    }
}

static void bad_options_and_shifts_are_refused(void **state) {
    (void)state;
    const struct {
        const posenc_temperature_options *options;
        const char *cause;
    } cases[] = {
        {TEMPERATURE(.original_length = 8), "formula|no default"},
        {TEMPERATURE(.formula = 5), "formula|5"},
        {TEMPERATURE(.formula = LLAMA4, .beta = 0.1), "original_length|0"},
        {TEMPERATURE(.formula = LOG_N, .original_length = 1), "original_length|1"},
        {TEMPERATURE(.formula = LOG_N, .original_length = 8, .beta = 0.1), "beta|0.1"},
        {TEMPERATURE(.formula = NONE, .original_length = 8), "original_length|8"},
        {TEMPERATURE(.formula = LLAMA4, .original_length = 8, .beta = -1), "beta|-1"},
        {TEMPERATURE(.formula = LLAMA4, .original_length = 8, .beta = 1e38), "beta"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        posenc_temperature *handle = NULL;
        assert_refused(posenc_temperature_create(cases[i].options, &handle, &last_error), INVALID,
                       cases[i].cause);
        assert_null(handle);
    }
    posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 1));
    assert_refused(posenc_temperature_apply_ex(new_temperature(TEMPERATURE(.formula = NONE)), &out,
                                               &out, CALL(.operation = POSENC_OP_SHIFT),
                                               &last_error),
                   UNSUPPORTED, "operation");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(llama4_steps_up_one_token_before_ministral3),
        ISA_TESTS(random_calls_match_the_reference_and_the_portable_bits),
        TEST(bad_options_and_shifts_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
