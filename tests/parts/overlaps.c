/* Views with any strides in one buffer are refused exactly when they share a byte. */
#include "step.h"

enum { ARENA = 4096 };

/* A view that does not overlap itself, with wide gaps for another to pass through. */
static posenc_tensor sparse_view(struct random *random, unsigned char *arena, int32_t dtype,
                                 struct shape shape) {
    posenc_tensor view =
        posenc_tensor_bshd(NULL, dtype, shape.batch, shape.seq, shape.heads, shape.dim);
    const int64_t sizes[] = {shape.heads, shape.seq, shape.batch};
    int64_t *const strides[] = {&view.head_stride, &view.seq_stride, &view.batch_stride};
    const int64_t innermost = random_int(random, 0, 2);
    const int64_t block = dtype_block(dtype);
    int64_t extent = shape.dim;
    int64_t origin = 0;
    for (int64_t level = 0; level < 3; level++) {
        const int64_t axis = (innermost + level) % 3;
        const int64_t stride = extent + block * random_int(random, 0, block == 1 ? 12 : 1);
        const bool reversed = one_in(random, 4);
        *strides[axis] = reversed ? -stride : stride;
        origin += reversed ? stride * (sizes[axis] - 1) : 0;
        extent += stride * (sizes[axis] - 1);
    }
    const int64_t alignment = block == 1 ? bytes_of(dtype, 1) : 2;
    const int64_t start = random_int(random, 0, 200 / alignment) * alignment;
    assert_true(start + bytes_of(dtype, extent) <= ARENA);
    view.data = arena + start + bytes_of(dtype, origin);
    return view;
}

/* Marks the view's bytes, and tells whether any had been marked before. */
static bool claim(const posenc_tensor *view, const unsigned char *arena, bool *taken) {
    bool shared = false;
    for (int64_t i = 0; i < row_count(view); i++) {
        bool *head = taken + ((unsigned char *)row_address(view, row_at(view, i)) - arena);
        for (int64_t j = 0; j < bytes_of(view->dtype, view->dim); j++) {
            shared = shared || head[j];
            head[j] = true;
        }
    }
    return shared;
}

static posenc_rope_part copy_with_one_view_in(struct random *random, unsigned char *arena,
                                              struct shape shape, bool is_input) {
    static const int32_t dtypes[] = {POSENC_F32, POSENC_F16, POSENC_I8, POSENC_I8, POSENC_Q4_0};
    const int32_t dtype = dtypes[random_int(random, 0, COUNT_OF(dtypes) - 1)];
    shape.heads = random_int(random, 1, 3);
    shape.dim = dtype_block(dtype) * (dtype == POSENC_Q4_0 ? 1 : random_int(random, 1, 3));
    const posenc_tensor inside = sparse_view(random, arena, dtype, shape);
    const posenc_tensor apart = random_tensor(random, POSENC_F32, shape);
    return PART(.in = is_input ? inside : apart, .out = is_input ? apart : inside, .no_rotation = 1,
                .scale = 1);
}

static void an_overlap_is_found_whatever_the_strides(void **state) {
    (void)state;
    int refusals = 0;
    const int cases = property_cases(5000);
    for (int number = 0; number < cases; number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        const posenc_tensor arena = new_tensor(POSENC_I8, SHAPE(1, 1, 1, ARENA));
        struct shape shape = {.batch = random_int(&random, 1, 2)};
        shape.seq = random_int(&random, 1, 3);
        const bool is_input = one_in(&random, 2);
        posenc_rope_part parts[2];
        parts[0] = copy_with_one_view_in(&random, arena.data, shape, is_input);
        parts[1] = copy_with_one_view_in(&random, arena.data, shape, false);
        bool taken[ARENA] = {0};
        claim(is_input ? &parts[0].in : &parts[0].out, arena.data, taken);
        const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 2, .cache_positions = -1));
        const posenc_call *call = CALL(.offset = 0);
        if (claim(&parts[1].out, arena.data, taken)) {
            assert_refused(posenc_rope_apply_parts(rope, parts, 2, call, &last_error), INVALID,
                           "parts[0]|parts[1]|overlap");
            assert_untouched(&arena);
            refusals++;
        } else {
            assert_ok(posenc_rope_apply_parts(rope, parts, 2, call, &last_error));
        }
        end_case();
    }
    assert_in_range(refusals, cases / 5, cases * 4 / 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(an_overlap_is_found_whatever_the_strides)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
