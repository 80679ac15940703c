/* Random rotations, views and calls against the reference, and against other ways of asking. */
#include "random_rope.h"

enum { MAX_VIEWS = 4 };

struct trial {
    struct random random;
    posenc_rope_options options;
    const posenc_rope *rope;
    struct shape shape;
    posenc_call call;
};

static struct trial new_trial(int number) {
    struct trial trial = {.random = random_stream((uint64_t)number)};
    struct random *random = &trial.random;
    int32_t layout =
        one_in(random, 20) ? POSENC_LAYOUT_NONE : layouts[random_int(random, 0, LAYOUT_COUNT - 1)];
    trial.options = random_rope_options(random, layout);
    trial.shape.batch = random_int(random, 1, 3);
    trial.shape.seq = random_int(random, 1, one_in(random, 10) ? 40 : 5);
    trial.shape.heads = random_int(random, 1, 3);
    trial.shape.dim = trial.options.dim;
    trial.call = random_call(random, trial.shape, random_range(random, &trial.options));
    trial.call.operation = (int32_t)random_int(random, 0, last_operation(layout));
    trial.call.threads = (int32_t)random_int(random, 0, 3);
    describe_case("%d: %s, layout %d, dim %d, scaling %d, axis layout %d, operation %d", number,
                  posenc_isa_name(trial.options.isa), layout, (int)trial.options.dim,
                  trial.options.scaling, trial.options.axis_layout, trial.call.operation);
    trial.rope = new_rope(&trial.options);
    return trial;
}

static posenc_tensor random_view(struct random *random, struct shape shape) {
    int32_t dtype = random_dtype(random);
    posenc_tensor view =
        one_in(random, 3) ? new_tensor(dtype, shape) : new_strided_tensor(random, dtype, shape);
    fill_random(random, &view, -4, 4);
    return view;
}

static void broadcast_an_axis(struct random *random, posenc_tensor *view) {
    int64_t *const strides[] = {&view->batch_stride, &view->seq_stride, &view->head_stride};
    *strides[random_int(random, 0, 2)] = 0;
}

static void any_call_matches_the_reference(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(3000); number++) {
        struct trial trial = new_trial(number);
        struct random *random = &trial.random;
        size_t count = one_in(random, 2) ? 1 : (size_t)random_int(random, 2, MAX_VIEWS);
        posenc_tensor in[MAX_VIEWS];
        posenc_tensor out[MAX_VIEWS];
        posenc_tensor before[MAX_VIEWS];
        for (size_t i = 0; i < count; i++) {
            trial.shape.heads = random_int(random, 1, 4);
            in[i] = out[i] = random_view(random, trial.shape);
            if (!one_in(random, 3)) {
                out[i] = new_strided_tensor(random, random_dtype(random), trial.shape);
                if (one_in(random, 6)) {
                    broadcast_an_axis(random, &in[i]);
                }
            }
            before[i] = clone_tensor(&in[i]);
        }
        assert_ok(posenc_rope_apply_ex(trial.rope, in, out, count, &trial.call, &last_error));
        const struct reference_rope *model = model_of(&trial.options);
        for (size_t i = 0; i < count; i++) {
            assert_rotated(model, &before[i], &out[i], &trial.call);
            assert_gaps_untouched(&out[i]);
            if (in[i].data != out[i].data) {
                assert_same_bits(&in[i], &before[i]);
            }
        }
        if (trial.options.layout != POSENC_LAYOUT_NONE) {
            assert_resolved(model, trial.rope);
        }
        end_case();
    }
}

/* One token, with its position spelled out as float64 ids. */
static void assert_same_alone(const struct trial *trial, const posenc_rope *rope,
                              const posenc_tensor *in, const posenc_tensor *out, struct row row) {
    double position[REFERENCE_MAX_AXES];
    int axes = info_of(rope).axis_count;
    for (int axis = 0; axis < axes; axis++) {
        position[axis] = reference_position(&trial->call, row.batch, row.seq, axis);
    }
    posenc_tensor head = posenc_tensor_bshd(row_address(in, row), in->dtype, 1, 1, 1, in->dim);
    posenc_tensor expected = head;
    expected.data = row_address(out, row);
    posenc_tensor alone = rotated(
        rope, &head,
        CALL(.operation = trial->call.operation, .ids = new_ids(POSENC_F64, 1, axes, position)));
    assert_same_bits(&alone, &expected);
}

static void the_bits_depend_on_values_and_position_alone(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(1000); number++) {
        struct trial trial = new_trial(number);
        posenc_tensor in = random_view(&trial.random, trial.shape);
        posenc_tensor expected = rotated(trial.rope, &in, &trial.call);

        trial.options.isa = isa;
        trial.options.cache_positions = trial.options.cache_positions < 0 ? 80 : -1;
        const posenc_rope *other = new_rope(&trial.options);
        int64_t index = random_int(&trial.random, 0, row_count(&in) - 1);
        assert_same_alone(&trial, other, &in, &expected, row_at(&in, index));
        assert_ok(posenc_rope_apply_ex(other, &in, &in, 1, &trial.call, &last_error));
        assert_same_bits(&in, &expected);
        end_case();
    }
}

/* The first head is (1, 0) in every pair, which lays the cosines and sines bare. */
static void the_bound_holds_at_both_ends_of_each_range(void **state) {
    const posenc_rope_options *options = HALF_ROPE(.isa = require_isa(state), .dim = 192);
    const posenc_rope *rope = new_rope(options);
    const struct reference_rope *model = model_of(options);
    int64_t tokens = property_cases(256);
    struct random random = random_stream(0);
    posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(1, 1, 2, 192));
    for (int64_t d = 0; d < in.dim; d++) {
        set_element(&in, 0, 0, 0, d, d < in.dim / 2);
    }
    in.seq = tokens;
    in.seq_stride = 0;
    const int64_t starts[] = {-MAX_POSITION,
                              -(1 << 24),
                              -tokens / 2,
                              (1 << 24) - tokens + 1,
                              INT32_MAX - tokens / 2,
                              MAX_POSITION - tokens + 1};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        describe_case("from position %.0f", (double)starts[i]);
        const posenc_call *call = CALL(.offset = starts[i]);
        posenc_tensor out = rotated(rope, &in, call);
        assert_rotated(model, &in, &out, call);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(any_call_matches_the_reference),
        ISA_TESTS(the_bits_depend_on_values_and_position_alone),
        ISA_TESTS(the_bound_holds_at_both_ends_of_each_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
