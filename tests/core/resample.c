/* Resampling learned tables: the conventions, the bits and the refusals. */
#include "reference/resample.h"
#include "additive.h"

enum { BILINEAR = POSENC_INTERPOLATION_BILINEAR, BICUBIC = POSENC_INTERPOLATION_BICUBIC };

static struct shape resampled_shape(const posenc_learned_options *options, int64_t height,
                                    int64_t width) {
    int64_t kept = options->weights->seq - options->grid_height * options->grid_width;
    return SHAPE(1, kept + height * width, 1, options->weights->dim);
}

static posenc_tensor resampled(const posenc_learned_options *options, int32_t dtype, int64_t height,
                               int64_t width) {
    posenc_tensor out = new_tensor(dtype, resampled_shape(options, height, width));
    assert_ok(posenc_learned_resample(new_learned(options), height, width, &out, &last_error));
    return out;
}

/* The values are PyTorch's, after a class token of 7. */
static void each_convention_gives_its_own_values(void **state) {
    static const struct {
        int32_t interpolation, align_corners, antialias;
        double expected[4];
    } cases[] = {
        {BICUBIC, 0, 0, {7, 0.091435, 2.125, 8.334492}},
        {BICUBIC, 0, 1, {7, 0.075515, 2.359195, 7.935927}},
        {BICUBIC, 1, 0, {7, 0, 2.125, 9}},
        {BILINEAR, 0, 0, {7, 0.166667, 2.5, 8.166667}},
        {BILINEAR, 0, 1, {7, 0.3, 2.5, 7.5}},
        {BILINEAR, 1, 0, {7, 0, 2.5, 9}},
    };
    int32_t isa = require_isa(state);
    posenc_tensor weights = tensor_of(POSENC_F32, SHAPE(1, 5, 1, 1), DOUBLES(7, 0, 1, 4, 9));
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        describe_case("row %zu", i / 2);
        bool down = i % 2;
        posenc_tensor out = resampled(
            LEARNED(.isa = isa, .weights = &weights, .grid_height = down ? 4 : 1,
                    .grid_width = down ? 1 : 4, .interpolation = cases[i / 2].interpolation,
                    .align_corners = cases[i / 2].align_corners,
                    .antialias = cases[i / 2].antialias),
            POSENC_F32, down ? 3 : 1, down ? 1 : 3);
        assert_values(&out, cases[i / 2].expected, 2e-6);
    }
}

/* Any eight numbers in a row give the eight conventions. */
static posenc_learned_options random_grid(struct random *random, int32_t isa, int number,
                                          int64_t longest, int64_t dim) {
    posenc_learned_options options =
        *LEARNED(.isa = isa, .threads = 1, .interpolation = number & 1 ? BILINEAR : BICUBIC,
                 .align_corners = number >> 1 & 1, .antialias = number >> 2 & 1);
    options.grid_height = random_int(random, 1, longest);
    options.grid_width = random_int(random, 1, longest);
    int64_t rows = random_int(random, 0, 2) + options.grid_height * options.grid_width;
    posenc_tensor weights =
        new_strided_tensor(random, random_dtype(random), SHAPE(1, rows, 1, dim));
    fill_random(random, &weights, -1, 1);
    options.weights = guarded_copy(&weights, sizeof weights);
    describe_case("%d: %d x %d patches of %d", number, (int)options.grid_height,
                  (int)options.grid_width, (int)dim);
    return options;
}

static void check_grid(int32_t isa, int number, int64_t longest, int64_t dim) {
    static double values[MAX_EMBEDDING];
    static double bounds[MAX_EMBEDDING];
    struct random random = random_stream((uint64_t)number);
    posenc_learned_options options = random_grid(&random, isa, number, longest, dim);
    int64_t height = random_int(&random, 1, longest);
    int64_t width = random_int(&random, 1, longest);
    posenc_tensor out = new_strided_tensor(&random, random_dtype(&random),
                                           resampled_shape(&options, height, width));
    assert_ok(posenc_learned_resample(new_learned(&options), height, width, &out, &last_error));
    assert_gaps_untouched(&out);
    for (struct row row = {0}; row.seq < out.seq; row.seq++) {
        reference_resampled_row(&options, height, width, row.seq, values, bounds);
        assert_row(&out, row, values, bounds);
    }
    options.isa = POSENC_ISA_PORTABLE;
    posenc_tensor again = resampled(&options, out.dtype, height, width);
    assert_same_bits(&out, &again);
    end_case();
}

static void any_grid_matches_the_reference_and_the_portable_bits(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(8 * 35); number++) {
        check_grid(isa, number, 7, 1 + number % 35);
    }
    for (int number = 0; number < property_cases(16); number++) {
        check_grid(isa, number, 40, 2);
    }
    for (int number = 0; number < property_cases(8); number++) {
        check_grid(isa, number, 3, 2047 + 293 * (number % 8));
    }
}

static void the_same_grid_gives_a_copy(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < 32; number++) {
        struct random random = random_stream((uint64_t)number);
        posenc_learned_options options = random_grid(&random, isa, number, 6, 3);
        const posenc_tensor *weights = options.weights;
        write_row(weights, (struct row){.seq = weights->seq - 1},
                  DOUBLES(-0.0, ENDLESS, NOT_A_NUMBER));
        posenc_tensor out =
            resampled(&options, weights->dtype, options.grid_height, options.grid_width);
        assert_same_bits(&out, weights);
    }
}

/* The table rises along its short side, and that ramp must survive. Summing along the wrong axis
   first would take billions of steps. */
static void one_axis_may_shrink_as_the_other_grows(void **state) {
    (void)state;
    enum { LONG = 40000 };
    for (int tall = 0; tall < 2; tall++) {
        posenc_tensor weights = new_tensor(POSENC_F32, SHAPE(1, 2 * LONG, 1, 1));
        for (int64_t i = 0; i < 2 * LONG; i++) {
            ((float *)weights.data)[i] = (float)(tall ? i % 2 : i / LONG);
        }
        posenc_tensor out =
            resampled(LEARNED(.weights = &weights, .interpolation = BILINEAR, .antialias = 1,
                              .grid_height = tall ? LONG : 2, .grid_width = tall ? 2 : LONG),
                      POSENC_F32, tall ? 2 : LONG, tall ? LONG : 2);
        for (int64_t i = 0; i < 2 * LONG; i++) {
            double centre = ((double)(tall ? i % LONG : i / 2) + 0.5) * 2 / LONG - 0.5;
            assert_true(fabs(((float *)out.data)[i] - fmin(fmax(centre, 0), 1)) < 1e-4);
        }
    }
}

static void threads_change_no_bit(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < 8; number++) {
        struct random random = random_stream((uint64_t)number);
        posenc_learned_options options = random_grid(&random, isa, number, 9, 130);
        posenc_tensor alone = resampled(&options, POSENC_F32, 17, 19);
        options.threads = 2 + number % 3;
        posenc_tensor shared = resampled(&options, POSENC_F32, 17, 19);
        assert_same_bits(&shared, &alone);
        end_case();
    }
}

static void bad_grids_are_refused(void **state) {
    (void)state;
    posenc_learned_options good = *LEARNED(.dim = 2, .max_positions = 7, .interpolation = BICUBIC,
                                           .grid_height = 2, .grid_width = 3);
    const struct {
        const posenc_learned_options *options;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {CHANGED(good, it.interpolation = 3), INVALID, "interpolation|3"},
        {CHANGED(good, it.interpolation = 0), INVALID, "interpolation|grid_height"},
        {LEARNED(.dim = 2, .antialias = 1), INVALID, "interpolation|antialias"},
        {LEARNED(.dim = 2, .align_corners = 1), INVALID, "interpolation|align_corners"},
        {CHANGED(good, it.grid_height = 0), INVALID, "grid_height|0"},
        {CHANGED(good, it.grid_width = -3), INVALID, "grid_width|-3"},
        {CHANGED(good, it.grid_width = INT64_MAX), RANGE, "grid_width"},
        {CHANGED(good, it.grid_width = 4), INVALID, "7 rows|grid_width 4"},
        {CHANGED(good, it.align_corners = 2), INVALID, "align_corners|2"},
        {CHANGED(good, it.antialias = -1), INVALID, "antialias|-1"},
    };
    assert_creation_refused(learned, cases);
}

static void bad_calls_are_refused(void **state) {
    (void)state;
    posenc_tensor weights = new_tensor(POSENC_F32, SHAPE(1, 7, 1, 2));
    posenc_tensor out = new_tensor(POSENC_F32, shape_of(&weights));
    const posenc_learned *grid = new_learned(
        LEARNED(.weights = &weights, .interpolation = BILINEAR, .grid_height = 2, .grid_width = 3));
    const struct {
        const posenc_learned *handle;
        int64_t height, width;
        const posenc_tensor *out;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {NULL, 3, 2, &out, INVALID, "handle"},
        {new_learned(LEARNED(.weights = &weights)), 3, 2, &out, UNSUPPORTED, "interpolation"},
        {grid, 0, 2, &out, INVALID, "height|0"},
        {grid, 3, -2, &out, INVALID, "width|-2"},
        {grid, 65537, 2, &out, RANGE, "height|65537"},
        {grid, 3, INT64_MAX, &out, RANGE, "width"},
        {grid, 3, 2, NULL, INVALID, "out"},
        {grid, 7, 1, &out, INVALID, "out.seq|8|class tokens"},
        {grid, 3, 2, CHANGED(out, it.dim = 1), INVALID, "out|dim"},
        {grid, 3, 2, CHANGED(out, it.batch = 0), INVALID, "out|batch"},
        {grid, 3, 2, CHANGED(out, it.dtype = POSENC_I32), INVALID, "out|dtype"},
        {grid, 3, 2, CHANGED(out, it.seq_stride = 1), INVALID, "overlap"},
        {grid, 3, 2, &weights, INVALID, "overlap"},
        {grid, 1, 1, CHANGED(slice_seq(&weights, 2, 2), it.seq_stride = 4), INVALID, "overlap"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        assert_refused(posenc_learned_resample(cases[i].handle, cases[i].height, cases[i].width,
                                               cases[i].out, &last_error),
                       cases[i].status, cases[i].cause);
        assert_untouched(&out);
        assert_untouched(&weights);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(each_convention_gives_its_own_values),
        ISA_TESTS(any_grid_matches_the_reference_and_the_portable_bits),
        ISA_TESTS(the_same_grid_gives_a_copy),
        ISA_TESTS(threads_change_no_bit),
        TEST(one_axis_may_shrink_as_the_other_grows),
        TEST(bad_grids_are_refused),
        TEST(bad_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
