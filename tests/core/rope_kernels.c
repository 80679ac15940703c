/* Each kernel against the reference and the portable one, at every width, between guard pages. */
#include "fixtures.h"

/* The first token is in the cache, and the second is not. */
enum { CACHED = 4, FIRST_POSITION = CACHED - 1 };

static posenc_tensor guarded_tensor(int32_t dtype, struct shape shape, enum guard_side side) {
    size_t elements = (size_t)(shape.batch * shape.seq * shape.heads * shape.dim);
    return posenc_tensor_bshd(guarded_memory(elements * dtype_size(dtype), side), dtype,
                              shape.batch, shape.seq, shape.heads, shape.dim);
}

static posenc_tensor head_major(posenc_tensor dense) {
    return posenc_tensor_bhsd(dense.data, dense.dtype, dense.batch, dense.heads, dense.seq,
                              dense.dim);
}

/* Head-major views have kernels of their own. */
static void check_head_major(const posenc_rope *rope, const posenc_tensor *input,
                             const posenc_tensor *expected, const posenc_call *call,
                             enum guard_side side) {
    posenc_tensor in = head_major(guarded_tensor(input->dtype, shape_of(input), side));
    posenc_tensor out = head_major(guarded_tensor(input->dtype, shape_of(input), side));
    copy_elements(input, &in);
    assert_ok(posenc_rope_apply_ex(rope, &in, &out, 1, call, &last_error));
    assert_same_bits(&out, expected);
    assert_ok(posenc_rope_apply_ex(rope, &in, &in, 1, call, &last_error));
    assert_same_bits(&in, expected);
}

/* The reference checks the float32 result. Any other types must give its one rounding. */
static void check_types(const posenc_rope *rope, const posenc_tensor inputs[VALUE_DTYPE_COUNT],
                        const posenc_tensor *exact, const posenc_call *call, enum guard_side side) {
    for (int to = 0; to < VALUE_DTYPE_COUNT; to++) {
        posenc_tensor expected = new_tensor(value_dtypes[to], shape_of(exact));
        copy_elements(exact, &expected);
        for (int from = 0; from < VALUE_DTYPE_COUNT; from++) {
            posenc_tensor out = guarded_tensor(expected.dtype, shape_of(exact), side);
            assert_ok(posenc_rope_apply_ex(rope, &inputs[from], &out, 1, call, &last_error));
            assert_same_bits(&out, &expected);
            assert_gaps_untouched(&out);
        }
        posenc_tensor in_place = guarded_tensor(expected.dtype, shape_of(exact), side);
        copy_elements(&inputs[to], &in_place);
        assert_ok(posenc_rope_apply_ex(rope, &in_place, &in_place, 1, call, &last_error));
        assert_same_bits(&in_place, &expected);
        check_head_major(rope, &inputs[to], &expected, call, side);
    }
}

static void check_shape(posenc_rope_options options, struct shape shape, enum guard_side side) {
    struct random random = random_stream((uint64_t)options.dim);
    /* Values that went through both 16-bit types are the same in all three. */
    posenc_tensor values = random_tensor(&random, POSENC_BF16, shape);
    posenc_tensor common = new_tensor(POSENC_F16, shape);
    copy_elements(&values, &common);
    posenc_tensor inputs[VALUE_DTYPE_COUNT];
    for (int i = 0; i < VALUE_DTYPE_COUNT; i++) {
        inputs[i] = guarded_tensor(value_dtypes[i], shape, side);
        copy_elements(&common, &inputs[i]);
    }
    options.cache_positions = CACHED;
    const struct reference_rope *model = model_of(&options);
    const posenc_rope *rope = new_rope(&options);
    options.isa = POSENC_ISA_PORTABLE;
    const posenc_rope *portable = new_rope(&options);
    for (int32_t operation = 0; operation <= last_operation(options.layout); operation++) {
        describe_case("layout %d, dim %d, width %d, operation %d", options.layout, model->dim,
                      model->width, operation);
        const posenc_call *call = CALL(.operation = operation, .offset = FIRST_POSITION);
        posenc_tensor exact = rotated(portable, &inputs[0], call);
        assert_rotated(model, &inputs[0], &exact, call);
        check_types(rope, inputs, &exact, call, side);
    }
    end_case();
}

static void check_options(posenc_rope_options options, enum guard_side side) {
    check_shape(options, SHAPE(1, 2, 2, options.dim), side);
}

static void every_even_width_is_right(void **state) {
    int32_t isa = require_isa(state);
    for (int64_t dim = 2; dim <= 258; dim += 2) {
        for (int i = 0; i < LAYOUT_COUNT; i++) {
            check_options(*ROPE(.isa = isa, .layout = layouts[i], .dim = dim), GUARD_AFTER);
        }
    }
}

static void nothing_before_a_view_is_touched(void **state) {
    int32_t isa = require_isa(state);
    for (int64_t dim = 2; dim <= 66; dim += 2) {
        for (int i = 0; i < LAYOUT_COUNT; i++) {
            check_options(*ROPE(.isa = isa, .layout = layouts[i], .dim = dim), GUARD_BEFORE);
        }
    }
}

static void any_number_of_channels_passes_through(void **state) {
    int32_t isa = require_isa(state);
    for (int64_t n = 1; n <= 35; n++) {
        check_options(*ROPE(.isa = isa, .layout = POSENC_LAYOUT_NONE, .dim = n), GUARD_AFTER);
        check_options(*ROPE(.isa = isa, .layout = layouts[n % LAYOUT_COUNT], .dim = 2 * n + 6,
                            .rotary_start = n, .rotary_dim = 6, .amplitude = 1.5),
                      n % 2 ? GUARD_AFTER : GUARD_BEFORE);
    }
}

static void halves_are_split_in_blocks_of_any_width(void **state) {
    int32_t isa = require_isa(state);
    for (int64_t block = 2; block <= 68; block += 2) {
        check_options(*HALF_ROPE(.isa = isa, .dim = 3 * block, .block_dim = block), GUARD_AFTER);
    }
}

static void many_tokens_and_heads_go_in_groups(void **state) {
    static const int64_t dims[] = {34, 72, 128, 520};
    int32_t isa = require_isa(state);
    for (size_t d = 0; d < COUNT_OF(dims); d++) {
        for (int i = 0; i < LAYOUT_COUNT; i++) {
            check_shape(*ROPE(.isa = isa, .layout = layouts[i], .dim = dims[d]),
                        SHAPE(1, 2 + 1200 / dims[d], 9, dims[d]), GUARD_AFTER);
        }
    }
}

static void the_widest_rotation_and_head_are_right(void **state) {
    int32_t isa = require_isa(state);
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        check_options(*ROPE(.isa = isa, .layout = layouts[i], .dim = 8192), GUARD_AFTER);
    }
    check_options(*HALF_ROPE(.isa = isa, .dim = 65536, .rotary_start = 40001, .rotary_dim = 8190),
                  GUARD_AFTER);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(every_even_width_is_right),
        ISA_TESTS(nothing_before_a_view_is_touched),
        ISA_TESTS(any_number_of_channels_passes_through),
        ISA_TESTS(halves_are_split_in_blocks_of_any_width),
        ISA_TESTS(many_tokens_and_heads_go_in_groups),
        ISA_TESTS(the_widest_rotation_and_head_are_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
