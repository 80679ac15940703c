/* Sinusoidal encodings: their conventions, their kernels and their refusals. */
#include "reference/sinusoidal.h"
#include "additive.h"

static void assert_encoding_at_1(const posenc_sinusoidal_options *options, const double *expected) {
    posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 1, 1, options->dim));
    assert_ok(posenc_sinusoidal_apply(new_sinusoidal(options), NULL, &out, 1, &last_error));
    assert_values(&out, expected, 1e-6);
}

static void each_model_gets_its_own_convention(void **state) {
    int32_t isa = require_isa(state);
    assert_encoding_at_1(SINUSOIDAL(.isa = isa, .dim = 4),
                         DOUBLES(0.841471, 0.540302, 0.010000, 0.999950));
    /* Whisper. */
    assert_encoding_at_1(
        SINUSOIDAL(.isa = isa, .dim = 4, .order = POSENC_ORDER_SIN_COS, .exponent_shift = 1),
        DOUBLES(0.841471, 0.000100, 0.540302, 1));
    /* MusicGen, at an odd width. */
    assert_encoding_at_1(SINUSOIDAL(.isa = isa, .dim = 5, .order = POSENC_ORDER_COS_SIN,
                                    .exponent_shift = 1, .zero_pad = 1),
                         DOUBLES(0.540302, 1, 0.841471, 0.000100, 0));
    /* Marian, at an odd width. */
    assert_encoding_at_1(SINUSOIDAL(.isa = isa, .dim = 5, .order = POSENC_ORDER_SIN_COS),
                         DOUBLES(0.841471, 0.025116, 0.000631, 0.540302, 0.999685));
}

static posenc_sinusoidal_options random_options(struct random *random, int32_t isa, int64_t dim) {
    posenc_sinusoidal_options options = *SINUSOIDAL(.isa = isa, .dim = dim);
    options.order = (int32_t)random_int(random, POSENC_ORDER_INTERLEAVED, POSENC_ORDER_COS_SIN);
    options.base = one_in(random, 2) ? random_real(random, 10, 1e6) : 0;
    options.cache_positions = one_in(random, 3) ? -1 : 6;
    options.exponent_shift = dim >= 4 && one_in(random, 2) ? 1 : 0;
    options.input_scale = one_in(random, 2) ? sqrt((double)dim) : 0;
    options.zero_pad = dim > 1 && dim % 2 && one_in(random, 2);
    return options;
}

static void check_width(int32_t isa, int64_t dim, int number) {
    static const int64_t reaches[] = {8, 8, 1 << 24, MAX_POSITION};
    static double encoding[MAX_EMBEDDING];
    struct random random = random_stream((uint64_t)number);
    posenc_sinusoidal_options options = random_options(&random, isa, dim);
    int64_t reach = reaches[random_int(&random, 0, 3)];
    struct addition addition =
        random_addition(&random, dim, (struct position_range){-reach / 4, reach, 1, true});
    describe_case("%d: dim %d, order %d, zero_pad %d, operation %d", number, (int)dim,
                  options.order, options.zero_pad, addition.call.operation);
    assert_ok(posenc_sinusoidal_apply_ex(new_sinusoidal(&options), addition.in, &addition.out,
                                         &addition.call, &last_error));
    assert_gaps_untouched(&addition.out);
    for (int64_t b = 0; b < addition.out.batch; b++) {
        for (int64_t s = 0; s < addition.out.seq; s++) {
            double position = reference_position(&addition.call, b, s, 0);
            reference_sinusoids(&options, position, encoding);
            assert_token_added(&addition, b, s, options.input_scale, encoding,
                               reference_bound(position));
        }
    }

    options.isa = POSENC_ISA_PORTABLE;
    options.cache_positions = options.cache_positions < 0 ? 6 : -1;
    posenc_tensor again = new_tensor(addition.out.dtype, shape_of(&addition.out));
    assert_ok(posenc_sinusoidal_apply_ex(new_sinusoidal(&options),
                                         addition.in ? &addition.before : NULL, &again,
                                         &addition.call, &last_error));
    assert_same_bits(&addition.out, &again);
    end_case();
}

static void every_width_matches_the_reference_and_the_portable_bits(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(6 * 259); number++) {
        check_width(isa, 1 + number % 259, number);
    }
}

static void wide_embeddings_match_too(void **state) {
    static const int64_t widths[] = {511, 1024, 1027, 2050, 4097, 8195, MAX_EMBEDDING};
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(3 * COUNT_OF(widths)); number++) {
        check_width(isa, widths[(size_t)number % COUNT_OF(widths)], number);
    }
}

static void bad_options_are_refused(void **state) {
    (void)state;
    const struct {
        const posenc_sinusoidal_options *options;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {SINUSOIDAL(.dim = 0), INVALID, "dim"},
        {SINUSOIDAL(.dim = -2), INVALID, "dim|-2"},
        {SINUSOIDAL(.dim = MAX_EMBEDDING + 1), RANGE, "dim|65537"},
        {SINUSOIDAL(.dim = 4, .order = 3), INVALID, "order|3"},
        {SINUSOIDAL(.dim = 4, .base = -1), INVALID, "base|-1"},
        {SINUSOIDAL(.dim = 4, .base = NOT_A_NUMBER), INVALID, "base"},
        {SINUSOIDAL(.dim = 4, .base = 1e-300), RANGE, "frequenc"},
        {SINUSOIDAL(.dim = 2, .exponent_shift = 1), INVALID, "exponent_shift|1"},
        {SINUSOIDAL(.dim = 3, .exponent_shift = 1, .zero_pad = 1), INVALID, "exponent_shift|1"},
        {SINUSOIDAL(.dim = 4, .exponent_shift = 2.5), INVALID, "exponent_shift|2.5"},
        {SINUSOIDAL(.dim = 4, .exponent_shift = NOT_A_NUMBER), INVALID, "exponent_shift"},
        {SINUSOIDAL(.dim = 4, .input_scale = ENDLESS), INVALID, "input_scale"},
        {SINUSOIDAL(.dim = 4, .input_scale = NOT_A_NUMBER), INVALID, "input_scale"},
        {SINUSOIDAL(.dim = 5, .zero_pad = 2), INVALID, "zero_pad|2"},
        {SINUSOIDAL(.dim = 4, .reserved = 1), INVALID, "reserved"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        posenc_sinusoidal *handle = NULL;
        assert_refused(posenc_sinusoidal_create(cases[i].options, &handle, &last_error),
                       cases[i].status, cases[i].cause);
        assert_null(handle);
    }
}

static void inverse_and_shift_are_refused(void **state) {
    (void)state;
    const posenc_sinusoidal *sinusoidal = new_sinusoidal(SINUSOIDAL(.dim = 2));
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 1, 1, 2), DOUBLES(1, 2));
    posenc_tensor out = new_tensor(POSENC_F32, shape_of(&in));
    for (int32_t operation = POSENC_OP_INVERSE; operation <= POSENC_OP_SHIFT; operation++) {
        assert_refused(posenc_sinusoidal_apply_ex(sinusoidal, &in, &out,
                                                  CALL(.operation = operation), &last_error),
                       UNSUPPORTED, "operation");
        assert_untouched(&out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(each_model_gets_its_own_convention),
        ISA_TESTS(every_width_matches_the_reference_and_the_portable_bits),
        ISA_TESTS(wide_embeddings_match_too),
        TEST(bad_options_are_refused),
        TEST(inverse_and_shift_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
