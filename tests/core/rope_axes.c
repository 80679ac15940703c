/* Positions with several axes, against angles that are written out in full. */
#include "fixtures.h"

/* The half layout turns (1, 0) in pair i by `positions[i]` × `frequencies[i]`. */
static void assert_angles(const posenc_rope_options *options, const posenc_call *call,
                          const double *positions, const double *frequencies) {
    double x[16] = {0};
    double y[16] = {0};
    int64_t half = (options->block_dim ? options->block_dim : options->dim) / 2;
    for (int64_t i = 0; i < options->dim / 2; i++) {
        int64_t channel = i + i / half * half;
        x[channel] = 1;
        y[channel] = cos(positions[i] * frequencies[i]);
        y[channel + half] = sin(positions[i] * frequencies[i]);
    }
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 1, 1, options->dim), x);
    posenc_tensor out = rotated(new_rope(options), &in, call);
    assert_values(&out, y, 2.5e-7);
}

/* The frequencies of eight pairs with a base of 256. */
static const double halvings[] = {1, 0x1p-1, 0x1p-2, 0x1p-3, 0x1p-4, 0x1p-5, 0x1p-6, 0x1p-7};

static const posenc_tensor *time_row_column(void) {
    return new_ids(POSENC_I64, 1, 3, DOUBLES(3, 5, 7));
}

static void sections_are_not_cycled(void **state) {
    posenc_rope_options *options =
        HALF_ROPE(.isa = require_isa(state), .dim = 16, .base = 256, .axis_count = 3,
                  .axis_layout = POSENC_AXES_SECTIONS, .sections = INT32S(4, 2, 2));
    const posenc_call *call = CALL(.ids = time_row_column());
    assert_angles(options, call, DOUBLES(3, 3, 3, 3, 5, 5, 7, 7), halvings);
    options->axis_layout = POSENC_AXES_CYCLED;
    assert_angles(options, call, DOUBLES(3, 5, 7, 3, 5, 7, 3, 3), halvings);
    options->sections = INT32S(4, 3, 1);
    assert_angles(options, call, DOUBLES(3, 5, 7, 3, 5, 3, 3, 5), halvings);
}

static void one_axis_stands_for_all_and_an_offset_moves_each(void **state) {
    const posenc_rope_options *options =
        HALF_ROPE(.isa = require_isa(state), .dim = 16, .base = 256, .axis_count = 3,
                  .axis_layout = POSENC_AXES_SECTIONS, .sections = INT32S(4, 2, 2));
    const double *nines = DOUBLES(9, 9, 9, 9, 9, 9, 9, 9);
    assert_angles(options, CALL(.offset = 9), nines, halvings);
    assert_angles(options, CALL(.ids = new_ids(POSENC_I32, 1, 1, nines)), nines, halvings);
    assert_angles(options, CALL(.offset = -4, .ids = time_row_column()),
                  DOUBLES(-1, -1, -1, -1, 1, 1, 3, 3), halvings);
}

static void axial_sections_restart_their_frequencies_and_their_scaling(void **state) {
    posenc_rope_options *options =
        HALF_ROPE(.isa = require_isa(state), .dim = 16, .base = 16, .axis_count = 3,
                  .axis_layout = POSENC_AXES_AXIAL, .sections = INT32S(2, 4, 2));
    const posenc_call *call = CALL(.ids = time_row_column());
    const double *positions = DOUBLES(3, 3, 5, 5, 5, 5, 7, 7);
    assert_angles(options, call, positions, DOUBLES(1, 0.25, 1, 0.5, 0.25, 0.125, 1, 0.25));
    options->scaling = POSENC_SCALING_NTK;
    options->factor = 8;
    assert_angles(options, call, positions,
                  DOUBLES(1, 0x1p-5, 1, 0x1p-2, 0x1p-4, 0x1p-6, 1, 0x1p-5));
}

static void halves_can_be_split_inside_each_section(void **state) {
    assert_angles(HALF_ROPE(.isa = require_isa(state), .dim = 8, .base = 16, .axis_count = 2,
                            .axis_layout = POSENC_AXES_AXIAL, .sections = INT32S(2, 2),
                            .block_dim = 4),
                  CALL(.ids = new_ids(POSENC_I32, 1, 2, DOUBLES(3, 5))), DOUBLES(3, 3, 5, 5),
                  DOUBLES(1, 0.25, 1, 0.25));
}

static void arrays_give_any_axis_and_frequency_at_signed_fractions(void **state) {
    const double *frequencies = DOUBLES(6.25, 0.625, 6.25, 0.625);
    assert_angles(HALF_ROPE(.isa = require_isa(state), .dim = 8, .pair_count = 4,
                            .scaling = POSENC_SCALING_EXPLICIT, .frequencies = frequencies,
                            .axis_count = 2, .axis_layout = POSENC_AXES_EXPLICIT,
                            .pair_axes = INT32S(1, 0, 0, 1)),
                  CALL(.ids = new_ids(POSENC_F64, 1, 2, DOUBLES(-0.9, 0.3))),
                  DOUBLES(0.3, -0.9, -0.9, 0.3), frequencies);
}

static void ids_have_one_axis_or_all_and_each_is_checked(void **state) {
    (void)state;
    const posenc_rope *rope =
        new_rope(HALF_ROPE(.dim = 6, .axis_count = 3, .axis_layout = POSENC_AXES_SECTIONS,
                           .sections = INT32S(1, 1, 1)));
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 1, 1, 6), DOUBLES(1, 2, 3, 4, 5, 6));
    posenc_tensor out = new_tensor(POSENC_F32, shape_of(&in));
    const double *ids = DOUBLES(1, 2, NOT_A_NUMBER);
    assert_refused(posenc_rope_apply_ex(rope, &in, &out, 1,
                                        CALL(.ids = new_ids(POSENC_F32, 1, 2, ids)), &last_error),
                   POSENC_ERROR_INVALID, "ids");
    assert_refused(posenc_rope_apply_ex(rope, &in, &out, 1,
                                        CALL(.ids = new_ids(POSENC_F32, 1, 3, ids)), &last_error),
                   POSENC_ERROR_RANGE, "position|nan");
    assert_untouched(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(sections_are_not_cycled),
        ISA_TESTS(one_axis_stands_for_all_and_an_offset_moves_each),
        ISA_TESTS(axial_sections_restart_their_frequencies_and_their_scaling),
        ISA_TESTS(halves_can_be_split_inside_each_section),
        ISA_TESTS(arrays_give_any_axis_and_frequency_at_signed_fractions),
        TEST(ids_have_one_axis_or_all_and_each_is_checked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
