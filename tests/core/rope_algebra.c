/* What a rotation must obey, checked without the reference. */
#include "random_rope.h"

/* One call's promised error, as a share of the length, within 2^24 positions. */
static const double bound = 2.5e-7;

struct trial {
    struct random random;
    const posenc_rope *rope;
    posenc_rope_info info;
    struct position_range range;
    posenc_tensor x, y;
};

static struct trial new_trial(int number, int layout_count) {
    struct trial trial = {.random = random_stream((uint64_t)number)};
    struct random *random = &trial.random;
    posenc_rope_options options = random_rope_options(random, layouts[number % layout_count]);
    /* Rounded angles do not add up, and channels that pass through have no amplitude. */
    options.float32_angles = 0;
    options.dim = options.rotary_dim ? options.rotary_dim : options.dim - options.rotary_start;
    options.rotary_start = 0;
    describe_case("%d: layout %d, scaling %d, axis layout %d", number, options.layout,
                  options.scaling, options.axis_layout);
    do {
        trial.range = random_range(random, &options);
    } while (trial.range.high > 1 << 23 || trial.range.low < -(1 << 23));
    trial.rope = new_rope(&options);
    trial.info = info_of(trial.rope);
    trial.x = random_tensor(random, POSENC_F32, SHAPE(1, 1, 1, options.dim));
    trial.y = random_tensor(random, POSENC_F32, SHAPE(1, 1, 1, options.dim));
    return trial;
}

struct point {
    double axes[REFERENCE_MAX_AXES];
};

/* Two of these add up to a position in the trial's range. */
static struct point random_point(struct trial *trial) {
    struct point point = {{0}};
    for (int axis = 0; axis < trial->range.axes; axis++) {
        point.axes[axis] =
            (double)random_int(&trial->random, trial->range.low, trial->range.high) / 2;
    }
    return point;
}

static struct point sum(struct point a, struct point b) {
    for (int axis = 0; axis < REFERENCE_MAX_AXES; axis++) {
        a.axes[axis] += b.axes[axis];
    }
    return a;
}

static posenc_tensor run(const struct trial *trial, int32_t operation, posenc_tensor head,
                         struct point point) {
    const posenc_tensor *ids = new_ids(POSENC_F64, 1, trial->range.axes, point.axes);
    return rotated(trial->rope, &head, CALL(.operation = operation, .ids = ids));
}

static posenc_tensor forward(const struct trial *trial, posenc_tensor head, struct point point) {
    return run(trial, POSENC_OP_FORWARD, head, point);
}

static double dot(posenc_tensor a, posenc_tensor b) {
    double total = 0;
    for (int64_t d = 0; d < a.dim; d++) {
        total += get_element(&a, 0, 0, 0, d) * get_element(&b, 0, 0, 0, d);
    }
    return total;
}

static double length(posenc_tensor head) {
    return sqrt(dot(head, head));
}

/* A call's error over a whole head, where both channels of a pair may be off by the bound. */
static double call_error(const struct trial *trial, posenc_tensor head) {
    return sqrt(2) * bound * trial->info.amplitude * length(head);
}

static void assert_close(posenc_tensor a, posenc_tensor b, double tolerance) {
    double squares = 0;
    for (int64_t d = 0; d < a.dim; d++) {
        squares += pow(get_element(&a, 0, 0, 0, d) - get_element(&b, 0, 0, 0, d), 2);
    }
    assert_near(sqrt(squares), 0, tolerance);
}

static void for_each_trial(void (*check)(struct trial *), int layout_count) {
    for (int number = 0; number < property_cases(600); number++) {
        struct trial trial = new_trial(number, layout_count);
        check(&trial);
        end_case();
    }
}

static void check_length(struct trial *trial) {
    assert_near(length(forward(trial, trial->x, random_point(trial))),
                trial->info.amplitude * length(trial->x), call_error(trial, trial->x));
}

static void check_distance(struct trial *trial) {
    struct point query = random_point(trial);
    struct point key = random_point(trial);
    struct point move = random_point(trial);
    assert_near(
        dot(forward(trial, trial->x, query), forward(trial, trial->y, key)),
        dot(forward(trial, trial->x, sum(query, move)), forward(trial, trial->y, sum(key, move))),
        4 * call_error(trial, trial->x) * trial->info.amplitude * length(trial->y));
}

static void check_transpose(struct trial *trial) {
    struct point point = random_point(trial);
    assert_near(dot(forward(trial, trial->x, point), trial->y),
                dot(trial->x, run(trial, POSENC_OP_BACKWARD, trial->y, point)),
                2 * call_error(trial, trial->x) * length(trial->y));
}

static void check_inverse(struct trial *trial) {
    struct point point = random_point(trial);
    assert_close(run(trial, POSENC_OP_INVERSE, forward(trial, trial->x, point), point), trial->x,
                 2 * call_error(trial, trial->x) / trial->info.amplitude);
}

static void check_shift(struct trial *trial) {
    struct point start = random_point(trial);
    struct point move = random_point(trial);
    assert_close(run(trial, POSENC_OP_SHIFT, forward(trial, trial->x, start), move),
                 forward(trial, trial->x, sum(start, move)), 3 * call_error(trial, trial->x));
}

static void check_two_shifts(struct trial *trial) {
    struct point first = random_point(trial);
    struct point second = random_point(trial);
    assert_close(run(trial, POSENC_OP_SHIFT, run(trial, POSENC_OP_SHIFT, trial->x, first), second),
                 run(trial, POSENC_OP_SHIFT, trial->x, sum(first, second)),
                 3 * call_error(trial, trial->x) / trial->info.amplitude);
}

#define PROPERTY(name, check, layout_count)                                                        \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        for_each_trial(check, layout_count);                                                       \
    }
PROPERTY(lengths_change_by_the_amplitude_alone, check_length, ROTATION_COUNT)
PROPERTY(scores_depend_on_the_distance_alone, check_distance, ROTATION_COUNT)
PROPERTY(backward_is_the_transpose, check_transpose, LAYOUT_COUNT)
PROPERTY(inverse_undoes_forward, check_inverse, ROTATION_COUNT)
PROPERTY(a_shift_moves_a_key_and_adds_no_amplitude, check_shift, ROTATION_COUNT)
PROPERTY(shifts_add_up, check_two_shifts, ROTATION_COUNT)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(lengths_change_by_the_amplitude_alone),
        TEST(scores_depend_on_the_distance_alone),
        TEST(backward_is_the_transpose),
        TEST(inverse_undoes_forward),
        TEST(a_shift_moves_a_key_and_adds_no_amplitude),
        TEST(shifts_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
