/* The frequencies, amplitude and multiplier of each scaling, and the positions that it refuses. */
#include "fixtures.h"

/* The values here are given to seven digits. */
static const double printed = 5e-7;

static posenc_rope_info resolve(const posenc_rope_options *options) {
    const posenc_rope *rope = new_rope(options);
    assert_resolved(model_of(options), rope);
    return info_of(rope);
}

static void assert_two_frequencies(const posenc_rope_options *options, double first, double last) {
    posenc_rope_info info = resolve(options);
    assert_relative(info.frequencies[0], first, 1e-14);
    assert_relative(info.frequencies[1], last, 1e-14);
}

/* The last position that forward, backward and inverse accept is `end` - 1. A shift is exempt. */
static void assert_positions_end_at(const posenc_rope_options *options, int64_t end) {
    const posenc_rope *rope = new_rope(options);
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 2, 1, 4), DOUBLES(1, 2, 3, 4, 5, 6, 7, 8));
    posenc_tensor out = new_tensor(POSENC_F32, shape_of(&in));
    const posenc_tensor *ids = new_ids(POSENC_F32, 2, 1, DOUBLES(1, -0.5));
    for (int32_t operation = 0; operation <= POSENC_OP_INVERSE; operation++) {
        posenc_call calls[] = {*CALL(.operation = operation, .offset = end - 1),
                               *CALL(.operation = operation, .offset = end - 1, .ids = ids)};
        for (size_t i = 0; i < COUNT_OF(calls); i++) {
            assert_refused(posenc_rope_apply_ex(rope, &in, &out, 1, &calls[i], &last_error),
                           POSENC_ERROR_RANGE, "position|sequence_length");
            assert_untouched(&out);
            calls[i].offset--;
            posenc_tensor accepted = rotated(rope, &in, &calls[i]);
            assert_rotated(model_of(options), &in, &accepted, &calls[i]);
        }
    }
    const posenc_call *shift = CALL(.operation = POSENC_OP_SHIFT, .offset = 10 * end);
    out = rotated(rope, &in, shift);
    assert_rotated(model_of(options), &in, &out, shift);
}

static void linear_divides_every_frequency(void **state) {
    (void)state;
    assert_two_frequencies(HALF_ROPE(.dim = 4, .base = 1e6), 1, 0.001);
    assert_two_frequencies(
        HALF_ROPE(.dim = 4, .base = 1e6, .scaling = POSENC_SCALING_LINEAR, .factor = 8), 0.125,
        0.000125);
}

static void ntk_divides_the_last_frequency_and_survives_one_pair(void **state) {
    (void)state;
    posenc_rope_options *options = HALF_ROPE(.dim = 4, .scaling = POSENC_SCALING_NTK, .factor = 4);
    assert_two_frequencies(options, 1, 0.0025);
    options->dim = 2;
    assert_near(resolve(options).frequencies[0], 1, 0);
}

static void dynamic_ntk_forgets_a_long_request(void **state) {
    (void)state;
    static const struct {
        int64_t length, end;
        double base;
    } steps[] = {{8, 16, 10000}, {32, 32, 90000}, {20, 20, 22500}, {8, 16, 10000}, {0, 16, 10000}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        describe_case("step %zu", i);
        const posenc_rope_options *options =
            HALF_ROPE(.dim = 4, .scaling = POSENC_SCALING_DYNAMIC_NTK, .factor = 2,
                      .original_length = 16, .sequence_length = steps[i].length);
        assert_two_frequencies(options, 1, 1 / sqrt(steps[i].base));
        assert_positions_end_at(options, steps[i].end);
        end_case();
    }
}

static void stepped_ntk_rounds_the_length_up_to_a_doubling(void **state) {
    (void)state;
    static const int64_t stretches[][2] = {{12, 1}, {13, 3}, {24, 3}, {25, 7}, {48, 7}, {49, 15}};
    for (size_t i = 0; i < COUNT_OF(stretches); i++) {
        const posenc_rope_options *options =
            HALF_ROPE(.dim = 4, .scaling = POSENC_SCALING_STEPPED_NTK, .factor = 2,
                      .original_length = 12, .sequence_length = stretches[i][0]);
        assert_two_frequencies(options, 1, 0.01 / (double)stretches[i][1]);
        assert_positions_end_at(options, stretches[i][0]);
    }
}

static void llama3_keeps_fast_pairs_and_slows_slow_ones(void **state) {
    (void)state;
    posenc_rope_options *options =
        HALF_ROPE(.dim = 128, .base = 500000, .scaling = POSENC_SCALING_LLAMA3, .factor = 8,
                  .original_length = 8192);
    const double *frequencies = resolve(options).frequencies;
    assert_relative(frequencies[28], pow(500000, -28 / 64.0), 1e-14);
    assert_relative(frequencies[32], 5.248462e-4, printed);
    assert_relative(frequencies[35], pow(500000, -35 / 64.0) / 8, 1e-14);

    options->low_frequency_factor = options->high_frequency_factor = 1;
    frequencies = resolve(options).frequencies;
    assert_relative(frequencies[34], pow(500000, -34 / 64.0), 1e-14);
    assert_relative(frequencies[35], pow(500000, -35 / 64.0) / 8, 1e-14);
}

#define YARN(...) HALF_ROPE(.scaling = POSENC_SCALING_YARN, __VA_ARGS__)

static void yarn_rounds_its_ramp_only_when_truncating(void **state) {
    (void)state;
    posenc_rope_options *options =
        YARN(.dim = 64, .base = 150000, .factor = 32, .original_length = 4096);
    assert_relative(resolve(options).frequencies[17], 2.279478e-4, printed);
    options->no_truncate = 1;
    assert_relative(resolve(options).frequencies[17], 1.293187e-4, printed);
}

static void yarn_takes_its_factor_and_not_a_ratio_of_lengths(void **state) {
    (void)state;
    posenc_rope_info info = resolve(YARN(.dim = 128, .base = 1e6, .factor = 4,
                                         .original_length = 32768, .sequence_length = 40960));
    assert_relative(info.frequencies[63], 3.102344e-7, printed);
    assert_relative(info.amplitude, 1.138629, printed);
    assert_near(info.softmax_multiplier, 1, 0);
}

static void yarn_reports_the_softmax_multiplier(void **state) {
    (void)state;
    posenc_rope_options *options =
        YARN(.dim = 64, .factor = 40, .original_length = 4096, .mscale = 1, .mscale_all_dim = 1);
    posenc_rope_info info = resolve(options);
    assert_near(info.amplitude, 1, 0);
    assert_relative(info.softmax_multiplier, 1.873854, printed);

    options->amplitude = 1.25;
    options->softmax_multiplier = 3;
    info = resolve(options);
    assert_near(info.amplitude, 1.25, 0);
    assert_near(info.softmax_multiplier, 3, 0);
}

static void yarn_survives_a_ramp_that_is_empty_or_clamped(void **state) {
    (void)state;
    resolve(YARN(.dim = 64, .factor = 4, .original_length = 4096, .beta_fast = 2, .beta_slow = 2,
                 .no_truncate = 1));
    resolve(YARN(.dim = 64, .factor = 4, .original_length = 6));
    resolve(YARN(.dim = 64, .factor = 4, .original_length = 64));
    resolve(YARN(.dim = 8, .base = 10, .factor = 4, .original_length = 1024));
}

static posenc_rope_options longrope(int64_t sequence_length) {
    static const double short_factors[] = {1, 1};
    static const double long_factors[] = {1, 4};
    return *HALF_ROPE(.dim = 4, .scaling = POSENC_SCALING_LONGROPE, .factor = 4,
                      .original_length = 16, .sequence_length = sequence_length,
                      .cache_positions = 64, .pair_count = 2, .short_factors = short_factors,
                      .long_factors = long_factors);
}

static void longrope_is_chosen_by_the_sequence_length_and_not_the_cache(void **state) {
    (void)state;
    posenc_rope_options options = longrope(16);
    assert_two_frequencies(&options, 1, 0.01);
    assert_relative(resolve(&options).amplitude, 1.224745, printed);
    assert_positions_end_at(&options, 16);
    options = longrope(3);
    assert_positions_end_at(&options, 16);

    options = longrope(17);
    assert_two_frequencies(&options, 1, 0.0025);
    assert_relative(resolve(&options).amplitude, 1.224745, printed);
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 1, 1, 4), DOUBLES(1, 2, 3, 4));
    posenc_tensor out = rotated(new_rope(&options), &in, CALL(.offset = 100000));
    assert_rotated(model_of(&options), &in, &out, CALL(.offset = 100000));
}

static void longrope_takes_an_amplitude_for_each_length(void **state) {
    (void)state;
    posenc_rope_options options = longrope(17);
    options.factor = 0;
    options.amplitude = 1.5;
    assert_near(resolve(&options).amplitude, 1.5, 0);
    options.long_amplitude = 2;
    assert_near(resolve(&options).amplitude, 2, 0);
    options.sequence_length = 16;
    assert_near(resolve(&options).amplitude, 1.5, 0);
}

static void a_factor_below_one_gives_no_amplitude(void **state) {
    (void)state;
    posenc_rope_info info = resolve(
        YARN(.dim = 16, .factor = 0.5, .original_length = 64, .mscale = 2, .mscale_all_dim = 1));
    assert_near(info.amplitude, 1, 0);
    assert_near(info.softmax_multiplier, 1, 0);
    posenc_rope_options options = longrope(17);
    options.factor = 0.5;
    assert_near(resolve(&options).amplitude, 1, 0);
}

static void proportional_stops_after_a_whole_number_of_pairs(void **state) {
    (void)state;
    posenc_rope_info info = resolve(
        HALF_ROPE(.dim = 8, .scaling = POSENC_SCALING_PROPORTIONAL, .factor = 2, .fraction = 0.7));
    assert_relative(info.frequencies[1], 0.05, 1e-14);
    assert_near(info.frequencies[2], 0, 0);
}

static void explicit_frequencies_are_copied_and_may_be_zero_or_large(void **state) {
    double frequencies[] = {0, -0.25, 65536, -65536, 6.5};
    const posenc_rope_options *options =
        HALF_ROPE(.isa = require_isa(state), .dim = 10, .scaling = POSENC_SCALING_EXPLICIT,
                  .pair_count = 5, .frequencies = frequencies);
    const posenc_rope *rope = new_rope(options);
    const struct reference_rope *model = model_of(options);
    memset(frequencies, 0, sizeof frequencies);
    assert_resolved(model, rope);
    struct random random = random_stream(0);
    posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(1, 20, 1, 10));
    posenc_tensor out = rotated(rope, &in, CALL(.offset = 200));
    assert_rotated(model, &in, &out, CALL(.offset = 200));
}

static void frequency_factors_divide_after_any_scaling(void **state) {
    (void)state;
    posenc_rope_options options =
        *HALF_ROPE(.dim = 4, .pair_count = 2, .frequency_factors = DOUBLES(2, 5));
    assert_two_frequencies(&options, 0.5, 0.002);
    options.scaling = POSENC_SCALING_LINEAR;
    options.factor = 4;
    assert_two_frequencies(&options, 0.125, 0.0005);
    /* YaRN's ramp follows the plain frequencies: it keeps the first, and slows the second. */
    options.scaling = POSENC_SCALING_YARN;
    options.original_length = 256;
    assert_two_frequencies(&options, 0.5, 0.0005);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(linear_divides_every_frequency),
        TEST(ntk_divides_the_last_frequency_and_survives_one_pair),
        TEST(dynamic_ntk_forgets_a_long_request),
        TEST(stepped_ntk_rounds_the_length_up_to_a_doubling),
        TEST(llama3_keeps_fast_pairs_and_slows_slow_ones),
        TEST(yarn_rounds_its_ramp_only_when_truncating),
        TEST(yarn_takes_its_factor_and_not_a_ratio_of_lengths),
        TEST(yarn_reports_the_softmax_multiplier),
        TEST(yarn_survives_a_ramp_that_is_empty_or_clamped),
        TEST(longrope_is_chosen_by_the_sequence_length_and_not_the_cache),
        TEST(longrope_takes_an_amplitude_for_each_length),
        TEST(a_factor_below_one_gives_no_amplitude),
        TEST(proportional_stops_after_a_whole_number_of_pairs),
        TEST(frequency_factors_divide_after_any_scaling),
        ISA_TESTS(explicit_frequencies_are_copied_and_may_be_zero_or_large),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
