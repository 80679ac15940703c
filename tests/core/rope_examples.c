/* Small inputs whose right values other implementations have got wrong. */
#include "fixtures.h"

/* A head of width 4, and what the half layout makes of it at positions 1 and -1. */
#define X 1, 2, 3, 4
#define X_AT_1 -1.984111, 1.959901, 2.462378, 4.019800
#define X_AT_MINUS_1 3.064715, 2.039899, 0.779436, 3.979800

/* The values here are given to six decimals. */
static const double printed = 1e-6;

static posenc_tensor head_at(const posenc_rope_options *options, int32_t dtype, const double *x,
                             int64_t position) {
    posenc_tensor head = tensor_of(dtype, SHAPE(1, 1, 1, options->dim), x);
    assert_ok(posenc_rope_apply(new_rope(options), &head, &head, position, &last_error));
    return head;
}

static void each_layout_pairs_its_own_channels(void **state) {
    int32_t isa = require_isa(state);
    posenc_tensor y = head_at(HALF_ROPE(.isa = isa, .dim = 4), POSENC_F32, DOUBLES(X), 1);
    assert_values(&y, DOUBLES(X_AT_1), printed);
    y = head_at(ROPE(.isa = isa, .layout = POSENC_LAYOUT_INTERLEAVED, .dim = 4), POSENC_F32,
                DOUBLES(X), 1);
    assert_values(&y, DOUBLES(-1.142640, 1.922076, 2.959851, 4.029800), printed);
    y = head_at(ROPE(.isa = isa, .layout = POSENC_LAYOUT_COMPAT_SWAPPED, .dim = 4), POSENC_F32,
                DOUBLES(X), 0);
    assert_values(&y, DOUBLES(-3, -4, 1, 2), 0);
}

static void a_partial_rotation_is_not_a_proportional_one(void **state) {
    int32_t isa = require_isa(state);
    const double *head = DOUBLES(X, 5, 6, 7, 8);
    posenc_tensor y =
        head_at(HALF_ROPE(.isa = isa, .dim = 8, .rotary_dim = 4), POSENC_F32, head, 1);
    assert_values(&y, DOUBLES(X_AT_1, 5, 6, 7, 8), printed);
    y = head_at(
        HALF_ROPE(.isa = isa, .dim = 8, .scaling = POSENC_SCALING_PROPORTIONAL, .fraction = 0.5),
        POSENC_F32, head, 1);
    assert_values(&y, DOUBLES(-3.667053, 1.391008, 3, 4, 3.542983, 6.169692, 7, 8), printed);
}

static void trailing_and_inner_channels_can_be_the_rotated_ones(void **state) {
    int32_t isa = require_isa(state);
    posenc_tensor y = head_at(HALF_ROPE(.isa = isa, .dim = 7, .rotary_start = 3), POSENC_F32,
                              DOUBLES(5, 6, 7, X), 1);
    assert_values(&y, DOUBLES(5, 6, 7, X_AT_1), printed);
    y = head_at(HALF_ROPE(.isa = isa, .dim = 7, .rotary_start = 1, .rotary_dim = 4), POSENC_F32,
                DOUBLES(5, X, 6, 7), 1);
    assert_values(&y, DOUBLES(5, X_AT_1, 6, 7), printed);
}

static void positions_are_not_held_in_the_type_of_the_values(void **state) {
    const posenc_rope_options *options = HALF_ROPE(.isa = require_isa(state), .dim = 2);
    posenc_tensor y = head_at(options, POSENC_BF16, DOUBLES(1, 0), 256);
    assert_values(&y, DOUBLES(-0.039791, -0.999208), printed);
    y = head_at(options, POSENC_BF16, DOUBLES(1, 0), 257);
    assert_values(&y, DOUBLES(0.819306, -0.573357), printed);
}

static void assert_second_pair(const posenc_rope_options *options, int64_t position, double cosine,
                               double sine, double tolerance) {
    const double x[128] = {0, 1};
    posenc_tensor y = head_at(options, POSENC_F32, x, position);
    assert_near(get_element(&y, 0, 0, 0, 1), cosine, tolerance);
    assert_near(get_element(&y, 0, 0, 0, 65), sine, tolerance);
}

static void far_positions_are_exact_unless_float32_angles_are_asked_for(void **state) {
    posenc_rope_options *options = HALF_ROPE(.isa = require_isa(state), .dim = 128);
    assert_second_pair(options, 1048575, 0.121168, 0.992632, printed);
    assert_second_pair(options, 10485759, -0.956562, -0.291530, printed);
    options->float32_angles = 1;
    assert_second_pair(options, 1048575, 0.099, 0.995, 1e-3);
}

static void the_cache_does_not_follow_the_context_length(void **state) {
    (void)state;
    int64_t rows =
        info_of(new_rope(HALF_ROPE(.dim = 128, .sequence_length = 10485760))).cache_positions;
    assert_in_range(rows * 128 * (int64_t)sizeof(float), 1, 2 << 20);
    assert_int_equal(info_of(new_rope(HALF_ROPE(.dim = 4, .cache_positions = 16))).cache_positions,
                     16);
    assert_int_equal(info_of(new_rope(HALF_ROPE(.dim = 4, .cache_positions = -1))).cache_positions,
                     0);
}

static void ids_outside_the_cache_are_computed_or_refused(void **state) {
    const posenc_rope_options *options =
        HALF_ROPE(.isa = require_isa(state), .dim = 4, .cache_positions = 16);
    const posenc_rope *rope = new_rope(options);
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 3, 1, 4), DOUBLES(X, X, X));
    const posenc_call *call = CALL(.ids = new_ids(POSENC_I64, 3, 1, DOUBLES(15, 16, -1)));
    posenc_tensor out = rotated(rope, &in, call);
    assert_rotated(model_of(options), &in, &out, call);

    out = new_tensor(POSENC_F32, shape_of(&in));
    for (int i = 0; i < 2; i++) {
        ((int64_t *)call->ids->data)[2] = i ? INT64_MIN : INT64_MAX;
        assert_refused(posenc_rope_apply_ex(rope, &in, &out, 1, call, &last_error),
                       POSENC_ERROR_RANGE, "position");
        assert_untouched(&out);
    }
}

static void left_padding_is_rotated_like_any_token(void **state) {
    const posenc_rope *rope = new_rope(HALF_ROPE(.isa = require_isa(state), .dim = 4));
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 3, 1, 4), DOUBLES(X, X, X));
    posenc_tensor out =
        rotated(rope, &in, CALL(.ids = new_ids(POSENC_I32, 3, 1, DOUBLES(-1, 0, 1))));
    assert_values(&out, DOUBLES(X_AT_MINUS_1, X, X_AT_1), printed);
}

static void values_between_the_keys_keep_their_bytes(void **state) {
    const posenc_rope *rope = new_rope(HALF_ROPE(.isa = require_isa(state), .dim = 4));
    posenc_tensor fused = new_tensor(POSENC_F32, SHAPE(1, 1, 2, 8));
    posenc_tensor keys = slice_dim(&fused, 0, 4);
    write_row(&keys, (struct row){.head = 0}, DOUBLES(X));
    write_row(&keys, (struct row){.head = 1}, DOUBLES(X));
    assert_ok(posenc_rope_apply(rope, &keys, &keys, 1, &last_error));
    assert_values(&keys, DOUBLES(X_AT_1, X_AT_1), printed);
    assert_gaps_untouched(&keys);
}

static void one_token_is_rotated_in_every_sequence_and_head(void **state) {
    const posenc_rope *rope = new_rope(HALF_ROPE(.isa = require_isa(state), .dim = 4));
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(2, 1, 2, 4), DOUBLES(X, X, X, X));
    posenc_tensor out = rotated(rope, &in, CALL(.offset = 1));
    assert_values(&out, DOUBLES(X_AT_1, X_AT_1, X_AT_1, X_AT_1), printed);
}

static void packed_sequences_restart_at_their_own_offsets(void **state) {
    const posenc_rope *rope = new_rope(HALF_ROPE(.isa = require_isa(state), .dim = 4));
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 4, 1, 4), DOUBLES(X, X, X, X));
    posenc_tensor out = rotated(rope, &in,
                                CALL(.offset = 10, .offsets = INT64S(-10, 77, -11),
                                     .sequence_count = 3, .cu_seqlens = INT32S(0, 2, 2, 4)));
    assert_values(&out, DOUBLES(X, X_AT_1, X_AT_MINUS_1, X), printed);
}

static void one_large_shift_is_exact_where_many_small_ones_are_not(void **state) {
    const posenc_rope *rope =
        new_rope(HALF_ROPE(.isa = require_isa(state), .dim = 2, .pair_count = 1,
                           .scaling = POSENC_SCALING_EXPLICIT, .frequencies = DOUBLES(0.001)));
    posenc_tensor key = tensor_of(POSENC_BF16, SHAPE(1, 1, 1, 2), DOUBLES(1, 0));
    posenc_tensor moved = rotated(rope, &key, CALL(.operation = POSENC_OP_SHIFT, .offset = -1000));
    assert_values(&moved, DOUBLES(0.540302, -0.841471), printed);
    for (int i = 0; i < 1000; i++) {
        assert_ok(posenc_rope_apply_ex(
            rope, &key, &key, 1, CALL(.operation = POSENC_OP_SHIFT, .offset = -1), &last_error));
    }
    assert_true(fabs(get_element(&key, 0, 0, 0, 0) - 0.540302) > 0.1);
}

static void a_nope_layer_copies_whatever_its_options_say(void **state) {
    const posenc_rope *rope =
        new_rope(ROPE(.isa = require_isa(state), .layout = POSENC_LAYOUT_NONE, .dim = 5,
                      .rotary_dim = 4, .base = 500, .amplitude = 3, .factor = 2,
                      .scaling = POSENC_SCALING_DYNAMIC_NTK, .original_length = 16));
    posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 1, 1, 5), DOUBLES(X, 5));
    assert_int_equal(info_of(rope).pair_count, 0);
    for (int32_t operation = 0; operation <= POSENC_OP_SHIFT; operation++) {
        posenc_tensor out = rotated(rope, &in, CALL(.operation = operation, .offset = 100));
        assert_same_bits(&out, &in);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(each_layout_pairs_its_own_channels),
        ISA_TESTS(a_partial_rotation_is_not_a_proportional_one),
        ISA_TESTS(trailing_and_inner_channels_can_be_the_rotated_ones),
        ISA_TESTS(positions_are_not_held_in_the_type_of_the_values),
        ISA_TESTS(far_positions_are_exact_unless_float32_angles_are_asked_for),
        TEST(the_cache_does_not_follow_the_context_length),
        ISA_TESTS(ids_outside_the_cache_are_computed_or_refused),
        ISA_TESTS(left_padding_is_rotated_like_any_token),
        ISA_TESTS(values_between_the_keys_keep_their_bytes),
        ISA_TESTS(one_token_is_rotated_in_every_sequence_and_head),
        ISA_TESTS(packed_sequences_restart_at_their_own_offsets),
        ISA_TESTS(one_large_shift_is_exact_where_many_small_ones_are_not),
        ISA_TESTS(a_nope_layer_copies_whatever_its_options_say),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
