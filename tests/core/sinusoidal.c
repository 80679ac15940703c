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

static void assert_encoding_at(const posenc_sinusoidal_options *options, const posenc_tensor *ids,
                               const double *expected) {
    posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, ids->seq, 1, options->dim));
    assert_ok(posenc_sinusoidal_apply_ex(new_sinusoidal(options), NULL, &out, CALL(.ids = ids),
                                         &last_error));
    assert_values(&out, expected, 1e-6);
}

static void axes_fill_their_channels_in_the_order_of_the_ids(void **state) {
    int32_t isa = require_isa(state);
    /* MAE: column 2 of row 1, and the class token. */
    assert_encoding_at(SINUSOIDAL(.isa = isa, .dim = 8, .order = POSENC_ORDER_SIN_COS,
                                  .axis_count = 2, .has_padding = 1, .padding_position = -1),
                       new_ids(POSENC_I32, 2, 2, DOUBLES(2, 1, -1, -1)),
                       DOUBLES(0.909297, 0.019999, -0.416147, 0.999800, 0.841471, 0.010000,
                               0.540302, 0.999950, 0, 0, 0, 0, 0, 0, 0, 0));
    assert_encoding_at(SINUSOIDAL(.isa = isa, .dim = 6, .axis_count = 2, .axis_dims = INT32S(2, 4)),
                       new_ids(POSENC_I32, 1, 2, DOUBLES(2, 1)),
                       DOUBLES(0.909297, -0.416147, 0.841471, 0.540302, 0.010000, 0.999950));
}

static void m2m100_starts_at_2_and_gives_padding_no_encoding(void **state) {
    assert_encoding_at(
        SINUSOIDAL(.isa = require_isa(state), .dim = 4, .order = POSENC_ORDER_SIN_COS,
                   .exponent_shift = 1, .position_offset = 2, .has_padding = 1,
                   .padding_position = -1),
        new_ids(POSENC_I64, 3, 1, DOUBLES(0, 1, -1)),
        DOUBLES(0.909297, 0.000200, -0.416147, 1, 0.141120, 0.000300, -0.989992, 1, 0, 0, 0, 0));
}

/* Shares `dim` out in even runs of at least 4 channels, where it can. */
static void add_random_axes(struct random *random, posenc_sinusoidal_options *options) {
    int32_t count = (int32_t)random_int(random, 2, 8);
    int64_t spare = options->dim / 2 - 2 * count;
    if (options->dim % 2 || spare < 0) {
        return;
    }
    options->axis_count = count;
    if (spare % count == 0 && one_in(random, 2)) {
        return;
    }
    int32_t dims[8];
    for (int32_t axis = 0; axis < count; axis++) {
        int64_t taken = axis + 1 < count ? random_int(random, 0, spare) : spare;
        dims[axis] = (int32_t)(4 + 2 * taken);
        spare -= taken;
    }
    options->axis_dims = guarded_copy(dims, (size_t)count * sizeof *dims);
}

static posenc_sinusoidal_options random_options(struct random *random, int32_t isa, int64_t dim) {
    posenc_sinusoidal_options options = *SINUSOIDAL(.isa = isa, .dim = dim);
    options.order = (int32_t)random_int(random, POSENC_ORDER_INTERLEAVED, POSENC_ORDER_COS_SIN);
    options.base = one_in(random, 2) ? random_real(random, 10, 1e6) : 0;
    options.cache_positions = one_in(random, 3) ? -1 : 6;
    options.exponent_shift = dim >= 4 && one_in(random, 2) ? 1 : 0;
    options.input_scale = one_in(random, 2) ? sqrt((double)dim) : 0;
    options.zero_pad = dim > 1 && dim % 2 && one_in(random, 2);
    options.position_offset = one_in(random, 3) ? random_int(random, 1, 3) : 0;
    options.has_padding = one_in(random, 3);
    options.padding_position = options.has_padding ? random_int(random, -2, 7) : 0;
    if (one_in(random, 2)) {
        add_random_axes(random, &options);
    }
    return options;
}

static void check_width(int32_t isa, int64_t dim, int number) {
    static const int64_t reaches[] = {8, 8, 1 << 24, MAX_POSITION};
    static double encoding[MAX_EMBEDDING];
    struct random random = random_stream((uint64_t)number);
    posenc_sinusoidal_options options = random_options(&random, isa, dim);
    int64_t reach = reaches[random_int(&random, 0, 3)];
    struct position_range range = {-reach / 4, reach - options.position_offset,
                                   options.axis_count ? options.axis_count : 1, true};
    struct addition addition = random_addition(&random, dim, range);
    describe_case("%d: dim %d, order %d, zero_pad %d, operation %d", number, (int)dim,
                  options.order, options.zero_pad, addition.call.operation);
    assert_ok(posenc_sinusoidal_apply_ex(new_sinusoidal(&options), addition.in, &addition.out,
                                         &addition.call, &last_error));
    assert_gaps_untouched(&addition.out);
    for (int64_t b = 0; b < addition.out.batch; b++) {
        for (int64_t s = 0; s < addition.out.seq; s++) {
            double bound = reference_token_sinusoids(&options, &addition.call, b, s, encoding);
            assert_token_added(&addition, b, s, options.input_scale, encoding, bound);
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
    static const int64_t widths[] = {511, 1024, 1027, 2050, 4097, 8195, 40002, MAX_EMBEDDING};
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(3 * COUNT_OF(widths)); number++) {
        check_width(isa, widths[(size_t)number % COUNT_OF(widths)], number);
    }
}

/* Enough tokens for many spans, which a batch shares, and for several threads. */
static void a_batch_of_videos_matches_the_reference(void **state) {
    enum { TOKENS = 1500, DIM = 32 };
    struct random random = random_stream(0);
    const posenc_sinusoidal_options *options =
        SINUSOIDAL(.isa = require_isa(state), .dim = DIM, .cache_positions = 9, .axis_count = 3,
                   .axis_dims = INT32S(8, 12, 12));
    posenc_tensor ids = new_tensor(POSENC_I32, SHAPE(1, TOKENS, 3, 1));
    fill_random(&random, &ids, 0, 12);
    for (int32_t threads = 1; threads <= 2; threads++) {
        const posenc_call *call = CALL(.threads = threads, .ids = &ids);
        posenc_tensor out = new_tensor(POSENC_F32, SHAPE(2, TOKENS, 1, DIM));
        assert_ok(
            posenc_sinusoidal_apply_ex(new_sinusoidal(options), NULL, &out, call, &last_error));
        for (int64_t i = 0; i < 2 * TOKENS; i++) {
            double encoding[DIM];
            double bound =
                reference_token_sinusoids(options, call, i / TOKENS, i % TOKENS, encoding);
            posenc_tensor entry = slice_batch(&out, i / TOKENS, 1);
            posenc_tensor token = slice_seq(&entry, i % TOKENS, 1);
            assert_values(&token, encoding, bound);
        }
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
        {SINUSOIDAL(.dim = 4, .position_offset = -1), INVALID, "position_offset|-1"},
        {SINUSOIDAL(.dim = 4, .position_offset = MAX_POSITION), RANGE, "position_offset"},
        {SINUSOIDAL(.dim = 4, .has_padding = 2), INVALID, "has_padding|2"},
        {SINUSOIDAL(.dim = 4, .padding_position = -1), INVALID, "padding_position|has_padding"},
        {SINUSOIDAL(.dim = 4, .has_padding = 1, .padding_position = INT64_MAX), RANGE,
         "padding_position"},
        {SINUSOIDAL(.dim = 4, .axis_count = -1), INVALID, "axis_count|-1"},
        {SINUSOIDAL(.dim = 18, .axis_count = 9), RANGE, "axis_count|9"},
        {SINUSOIDAL(.dim = 6, .axis_count = 2), INVALID, "dim is 6|axis_count"},
        {SINUSOIDAL(.dim = 4, .axis_dims = INT32S(4)), INVALID, "axis_dims|axis_count"},
        {SINUSOIDAL(.dim = 6, .axis_count = 2, .axis_dims = INT32S(3, 3)), INVALID,
         "axis_dims[0]|3"},
        {SINUSOIDAL(.dim = 6, .axis_count = 2, .axis_dims = INT32S(6, 0)), INVALID,
         "axis_dims[1]|0"},
        {SINUSOIDAL(.dim = 6, .axis_count = 2, .axis_dims = INT32S(4, 4)), INVALID,
         "axis_dims|8|6"},
        {SINUSOIDAL(.dim = 6, .axis_count = 2, .axis_dims = INT32S(4, 2), .exponent_shift = 1),
         INVALID, "exponent_shift|axis"},
    };
    assert_creation_refused(sinusoidal, cases);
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

static void bad_positions_are_refused(void **state) {
    (void)state;
    const posenc_sinusoidal *sinusoidal =
        new_sinusoidal(SINUSOIDAL(.dim = 6, .axis_count = 3, .position_offset = 2));
    posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 6));
    const posenc_call *two_axes = CALL(.ids = new_ids(POSENC_I32, 1, 2, DOUBLES(0, 0)));
    assert_refused(posenc_sinusoidal_apply_ex(sinusoidal, NULL, &out, two_axes, &last_error),
                   INVALID, "ids|axes");
    assert_refused(posenc_sinusoidal_apply(sinusoidal, NULL, &out, MAX_POSITION - 1, &last_error),
                   RANGE, "4294967295|position_offset");
    assert_untouched(&out);
    assert_ok(posenc_sinusoidal_apply(sinusoidal, NULL, &out, MAX_POSITION - 2, &last_error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(each_model_gets_its_own_convention),
        ISA_TESTS(axes_fill_their_channels_in_the_order_of_the_ids),
        ISA_TESTS(m2m100_starts_at_2_and_gives_padding_no_encoding),
        ISA_TESTS(every_width_matches_the_reference_and_the_portable_bits),
        ISA_TESTS(wide_embeddings_match_too),
        ISA_TESTS(a_batch_of_videos_matches_the_reference),
        TEST(bad_positions_are_refused),
        TEST(bad_options_are_refused),
        TEST(inverse_and_shift_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
