/* Options and operations that RoPE refuses, each with the cause in its message. */
#include "fixtures.h"

#define HEAD(...) HALF_ROPE(.dim = 4, __VA_ARGS__)
#define SCALED(kind, ...) HEAD(.scaling = POSENC_SCALING_##kind, __VA_ARGS__)
#define STRETCHED(kind, ...) SCALED(kind, .factor = 4, .original_length = 64, __VA_ARGS__)
#define AXES(kind, ...) HEAD(.axis_layout = POSENC_AXES_##kind, __VA_ARGS__)

struct refusal {
    const posenc_rope_options *options;
    posenc_status status;
    const char *cause;
};

static void assert_all_refused(const struct refusal *cases, size_t count) {
    for (size_t i = 0; i < count; i++) {
        describe_case("row %zu", i);
        posenc_rope *handle = NULL;
        assert_refused(posenc_rope_create(cases[i].options, &handle, &last_error), cases[i].status,
                       cases[i].cause);
        assert_null(handle);
    }
}

static void bad_geometry_is_refused(void **state) {
    (void)state;
    const struct refusal cases[] = {
        {ROPE(.dim = 4), INVALID, "layout"},
        {ROPE(.dim = 4, .layout = 8), INVALID, "layout|8"},
        {ROPE(.dim = 4, .layout = -1), INVALID, "layout|-1"},
        {HALF_ROPE(.dim = 0), INVALID, "dim"},
        {HALF_ROPE(.dim = -4), INVALID, "dim|-4"},
        {HALF_ROPE(.dim = 7), INVALID, "dim|7|even"},
        {HALF_ROPE(.dim = 8194), RANGE, "dim|8194"},
        {HALF_ROPE(.dim = 65537, .rotary_dim = 2), RANGE, "dim|65537"},
        {ROPE(.dim = 65537, .layout = POSENC_LAYOUT_NONE), RANGE, "dim|65537"},
        {HEAD(.rotary_dim = 3), INVALID, "rotary_dim|3|even"},
        {HEAD(.rotary_dim = -2), INVALID, "rotary_dim|-2"},
        {HEAD(.rotary_dim = 6), INVALID, "rotary_dim|6"},
        {HEAD(.rotary_start = -2), INVALID, "rotary_start|-2"},
        {HEAD(.rotary_start = 4), INVALID, "rotary_start|4"},
        {HEAD(.rotary_start = 3, .rotary_dim = 2), INVALID, "rotary_start|3"},
        {HEAD(.block_dim = 1), INVALID, "block_dim|1"},
        {HEAD(.block_dim = -2), INVALID, "block_dim|-2"},
        {HEAD(.block_dim = 8), INVALID, "block_dim|8"},
        {HALF_ROPE(.dim = 10, .block_dim = 4), INVALID, "block_dim|4"},
        {ROPE(.dim = 4, .layout = POSENC_LAYOUT_INTERLEAVED, .block_dim = 2), INVALID, "block_dim"},
    };
    assert_all_refused(cases, COUNT_OF(cases));
}

static void bad_numbers_are_refused(void **state) {
    (void)state;
    const double *ones = DOUBLES(1, 1);
    const struct refusal cases[] = {
        {HEAD(.base = -2), INVALID, "base|-2"},
        {HEAD(.base = NOT_A_NUMBER), INVALID, "base|nan"},
        {HEAD(.base = ENDLESS), INVALID, "base|inf"},
        {HEAD(.base = 1e-300), RANGE, "frequenc"},
        {HEAD(.sequence_length = -1), INVALID, "sequence_length|-1"},
        {HEAD(.float32_angles = 2), INVALID, "float32_angles|2"},
        {HEAD(.amplitude = NOT_A_NUMBER), INVALID, "amplitude"},
        {HEAD(.amplitude = ENDLESS), INVALID, "amplitude"},
        {HEAD(.softmax_multiplier = NOT_A_NUMBER), INVALID, "softmax_multiplier"},
        {HEAD(.frequency_factors = ones), INVALID, "pair_count|0"},
        {HEAD(.pair_count = 2, .frequency_factors = DOUBLES(1, 0)), INVALID,
         "frequency_factors[1]|0"},
        {HEAD(.pair_count = 2, .frequency_factors = DOUBLES(-1, 1)), INVALID,
         "frequency_factors[0]|-1"},
        {HEAD(.pair_count = 2, .frequency_factors = DOUBLES(1, NOT_A_NUMBER)), INVALID,
         "frequency_factors[1]|nan"},
        {HEAD(.pair_count = 2, .frequency_factors = DOUBLES(1e-9, 1)), RANGE, "frequenc"},
        {HEAD(.scaling = 10), INVALID, "scaling|10"},
        {HEAD(.scaling = -1), INVALID, "scaling|-1"},
        {SCALED(LINEAR, .factor = -2), INVALID, "factor|-2"},
        {SCALED(LINEAR, .factor = NOT_A_NUMBER), INVALID, "factor"},
        {SCALED(LINEAR, .factor = ENDLESS), INVALID, "factor"},
        {SCALED(LINEAR, .factor = 1e-9), RANGE, "frequenc"},
        {SCALED(YARN, .factor = 2, .original_length = -1), INVALID, "original_length|-1"},
        {STRETCHED(LLAMA3, .low_frequency_factor = 5), INVALID, "frequency_factor"},
        {STRETCHED(LLAMA3, .low_frequency_factor = -1), INVALID, "low_frequency_factor|-1"},
        {STRETCHED(LLAMA3, .high_frequency_factor = NOT_A_NUMBER), INVALID,
         "high_frequency_factor"},
        {STRETCHED(YARN, .beta_fast = -1), INVALID, "beta_fast|-1"},
        {STRETCHED(YARN, .beta_slow = NOT_A_NUMBER), INVALID, "beta_slow"},
        {STRETCHED(YARN, .mscale = ENDLESS), INVALID, "mscale"},
        {STRETCHED(YARN, .mscale_all_dim = NOT_A_NUMBER), INVALID, "mscale_all_dim"},
        {STRETCHED(YARN, .no_truncate = 2), INVALID, "no_truncate|2"},
        {STRETCHED(YARN, .base = 1), INVALID, "base"},
        {SCALED(PROPORTIONAL, .fraction = 1.5), INVALID, "fraction|1.5"},
        {SCALED(PROPORTIONAL, .fraction = -0.5), INVALID, "fraction|-0.5"},
        {STRETCHED(LONGROPE, .pair_count = 2, .short_factors = DOUBLES(1, 0), .long_factors = ones),
         INVALID, "short_factors"},
        {STRETCHED(LONGROPE, .pair_count = 2, .short_factors = ones,
                   .long_factors = DOUBLES(1, NOT_A_NUMBER)),
         INVALID, "long_factors"},
        {STRETCHED(LONGROPE, .pair_count = 2, .short_factors = ones, .long_factors = ones,
                   .long_amplitude = NOT_A_NUMBER),
         INVALID, "long_amplitude"},
        {SCALED(LONGROPE, .factor = 2, .original_length = 1, .pair_count = 2, .short_factors = ones,
                .long_factors = ones),
         INVALID, "original_length|1"},
        {SCALED(EXPLICIT, .pair_count = 2, .frequencies = DOUBLES(1, -65537)), RANGE,
         "frequenc|-65537"},
        {SCALED(EXPLICIT, .pair_count = 2, .frequencies = DOUBLES(1, NOT_A_NUMBER)), INVALID,
         "frequenc|nan"},
    };
    assert_all_refused(cases, COUNT_OF(cases));
}

static void a_scaling_needs_each_option_that_it_reads(void **state) {
    (void)state;
    const double *ones = DOUBLES(1, 1);
    const struct refusal cases[] = {
        {SCALED(LINEAR, .factor = 0), INVALID, "factor"},
        {SCALED(NTK, .factor = 0), INVALID, "factor"},
        {SCALED(DYNAMIC_NTK, .original_length = 64), INVALID, "factor"},
        {SCALED(DYNAMIC_NTK, .factor = 2), INVALID, "original_length"},
        {SCALED(LLAMA3, .original_length = 64), INVALID, "factor"},
        {SCALED(LLAMA3, .factor = 2), INVALID, "original_length"},
        {SCALED(YARN, .original_length = 64), INVALID, "factor"},
        {SCALED(YARN, .factor = 2), INVALID, "original_length"},
        {STRETCHED(LONGROPE, .pair_count = 2, .long_factors = ones), INVALID, "short_factors"},
        {STRETCHED(LONGROPE, .pair_count = 2, .short_factors = ones, .sequence_length = 65),
         INVALID, "long_factors"},
        {STRETCHED(LONGROPE, .short_factors = ones, .long_factors = ones), INVALID, "pair_count"},
        {SCALED(LONGROPE, .original_length = 64, .pair_count = 2, .short_factors = ones,
                .long_factors = ones),
         INVALID, "factor"},
        {SCALED(LONGROPE, .factor = 2, .pair_count = 2, .short_factors = ones,
                .long_factors = ones),
         INVALID, "original_length"},
        {SCALED(EXPLICIT, .pair_count = 2), INVALID, "frequencies"},
        {SCALED(EXPLICIT, .pair_count = 1, .frequencies = ones), INVALID, "pair_count|1"},
        {SCALED(EXPLICIT, .pair_count = 3, .frequencies = ones), INVALID, "pair_count|3"},
    };
    assert_all_refused(cases, COUNT_OF(cases));
}

static void an_option_that_the_scaling_does_not_read_is_refused(void **state) {
    (void)state;
    const double *ones = DOUBLES(1, 1);
    const struct refusal cases[] = {
        {HEAD(.factor = 2), INVALID, "factor"},
        {SCALED(LINEAR, .factor = 2, .original_length = 64), INVALID, "original_length"},
        {SCALED(NTK, .factor = 2, .original_length = 64), INVALID, "original_length"},
        {SCALED(PROPORTIONAL, .original_length = 64), INVALID, "original_length"},
        {STRETCHED(YARN, .low_frequency_factor = 1), INVALID, "low_frequency_factor"},
        {STRETCHED(DYNAMIC_NTK, .high_frequency_factor = 4), INVALID, "high_frequency_factor"},
        {STRETCHED(LLAMA3, .beta_fast = 32), INVALID, "beta_fast"},
        {STRETCHED(LLAMA3, .beta_slow = 1), INVALID, "beta_slow"},
        {STRETCHED(LLAMA3, .mscale = 1), INVALID, "mscale"},
        {STRETCHED(DYNAMIC_NTK, .mscale_all_dim = 1), INVALID, "mscale_all_dim"},
        {STRETCHED(LLAMA3, .no_truncate = 1), INVALID, "no_truncate"},
        {STRETCHED(YARN, .long_amplitude = 2), INVALID, "long_amplitude"},
        {SCALED(LINEAR, .factor = 2, .fraction = 0.5), INVALID, "fraction"},
        {STRETCHED(YARN, .pair_count = 2, .short_factors = ones), INVALID, "short_factors"},
        {STRETCHED(YARN, .pair_count = 2, .long_factors = ones), INVALID, "long_factors"},
        {HEAD(.pair_count = 2, .frequencies = ones), INVALID, "frequencies"},
        {SCALED(EXPLICIT, .pair_count = 2, .frequencies = ones, .base = 100), INVALID, "base"},
        {SCALED(EXPLICIT, .pair_count = 2, .frequencies = ones, .factor = 2), INVALID, "factor"},
    };
    assert_all_refused(cases, COUNT_OF(cases));
}

static void bad_axes_are_refused(void **state) {
    (void)state;
    const int32_t *ones = INT32S(1, 1);
    const struct refusal cases[] = {
        {HEAD(.axis_layout = 5), INVALID, "axis_layout|5"},
        {HEAD(.axis_count = 2), INVALID, "axis_count"},
        {HEAD(.sections = INT32S(2)), INVALID, "sections"},
        {HEAD(.pair_count = 2, .pair_axes = INT32S(0, 0)), INVALID, "pair_axes"},
        {AXES(SECTIONS, .axis_count = 2), INVALID, "sections"},
        {AXES(SECTIONS, .axis_count = -1, .sections = ones), INVALID, "axis_count|-1"},
        {AXES(SECTIONS, .axis_count = 9, .sections = ones), RANGE, "axis_count|9"},
        {AXES(SECTIONS, .axis_count = 2, .sections = INT32S(1, 2)), INVALID, "sections|3"},
        {AXES(CYCLED, .axis_count = 1, .sections = ones), INVALID, "sections"},
        {AXES(AXIAL, .axis_count = 2, .sections = INT32S(3, -1)), INVALID, "sections"},
        {AXES(AXIAL, .axis_count = 3, .sections = INT32S(INT32_MAX, INT32_MAX, 4)), INVALID,
         "sections"},
        {AXES(SECTIONS, .axis_count = 2, .sections = ones, .pair_count = 2, .pair_axes = ones),
         INVALID, "pair_axes"},
        {AXES(EXPLICIT, .axis_count = 2, .pair_count = 2), INVALID, "pair_axes"},
        {AXES(EXPLICIT, .axis_count = 2, .pair_axes = ones), INVALID, "pair_count"},
        {AXES(EXPLICIT, .axis_count = 2, .pair_count = 2, .pair_axes = ones, .sections = ones),
         INVALID, "sections"},
        {AXES(EXPLICIT, .axis_count = 2, .pair_count = 2, .pair_axes = INT32S(0, 2)), INVALID,
         "pair_axes|2"},
        {AXES(EXPLICIT, .axis_count = 2, .pair_count = 2, .pair_axes = INT32S(0, -1)), INVALID,
         "pair_axes|-1"},
    };
    assert_all_refused(cases, COUNT_OF(cases));
}

static void what_is_no_rotation_has_no_inverse_or_shift(void **state) {
    (void)state;
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 1, 1, 4), DOUBLES(1, 2, 3, 4));
    posenc_tensor out = new_tensor(POSENC_F32, shape_of(&in));
    for (int i = ROTATION_COUNT; i < LAYOUT_COUNT; i++) {
        const posenc_rope *rope = new_rope(ROPE(.layout = layouts[i], .dim = 4));
        for (int32_t operation = POSENC_OP_INVERSE; operation <= POSENC_OP_SHIFT; operation++) {
            assert_refused(
                posenc_rope_apply_ex(rope, &in, &out, 1, CALL(.operation = operation), &last_error),
                UNSUPPORTED, "operation");
            assert_untouched(&out);
        }
    }
}

static void describe_checks_its_arguments_and_writes_only_what_it_knows(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HEAD(.isa = POSENC_ISA_PORTABLE));
    struct {
        posenc_rope_info info;
        uint64_t tail;
    } grown = {.info.size = sizeof grown};
    assert_refused(posenc_rope_describe(NULL, &grown.info, &last_error), INVALID, "handle");
    assert_refused(posenc_rope_describe(rope, NULL, &last_error), INVALID, "info");
    assert_ok(posenc_rope_describe(rope, &grown.info, &last_error));
    assert_int_equal(grown.info.size, sizeof grown);
    assert_int_equal(grown.info.isa, POSENC_ISA_PORTABLE);
    assert_int_equal(grown.tail, 0);

    posenc_rope_info info = {.size = sizeof info - 8};
    assert_refused(posenc_rope_describe(rope, &info, &last_error), INVALID, "size");
    assert_int_equal(info.pair_count, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(bad_geometry_is_refused),
        TEST(bad_numbers_are_refused),
        TEST(a_scaling_needs_each_option_that_it_reads),
        TEST(an_option_that_the_scaling_does_not_read_is_refused),
        TEST(bad_axes_are_refused),
        TEST(what_is_no_rotation_has_no_inverse_or_shift),
        TEST(describe_checks_its_arguments_and_writes_only_what_it_knows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
