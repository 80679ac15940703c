/* Each stage of the fused step, on numbers that can be worked out on paper. */
#include "step.h"

#define QUARTER_TURN 1.5707963267948966
#define TOLERANCE 2e-6

/* At position 1, turns (a, b, c, d) into (-c, b, a, d). */
static const posenc_rope *quarter_turn(void **state) {
    return new_rope(HALF_ROPE(.isa = require_isa(state), .dim = 4, .pair_count = 2,
                              .scaling = POSENC_SCALING_EXPLICIT,
                              .frequencies = DOUBLES(QUARTER_TURN, 0)));
}

static posenc_tensor heads_of(int64_t heads, const double *values) {
    return tensor_of(POSENC_F32, SHAPE(1, 1, heads, 4), values);
}

/* Runs one token at position 1, into a float32 output. */
#define assert_result(operation_, expected, ...)                                                   \
    do {                                                                                           \
        posenc_rope_part part = PART(__VA_ARGS__);                                                 \
        part.out = new_tensor(POSENC_F32, shape_of(&part.in));                                     \
        run_part(quarter_turn(state), part,                                                        \
                 CALL(.offset = 1, .operation = POSENC_OP_##operation_));                          \
        assert_values(&part.out, expected, TOLERANCE);                                             \
    } while (0)

static void an_rms_norm_divides_by_the_root_of_the_mean_square(void **state) {
    const posenc_tensor in = heads_of(1, DOUBLES(1, -3, 3, 9)); /* The mean square is 25. */
    assert_result(FORWARD, DOUBLES(0.2, -0.6, 0.6, 1.8), .in = in, .no_rotation = 1,
                  .norm = NORM(RMS, .epsilon = 0));
    assert_result(FORWARD, DOUBLES(0.1, -0.3, 0.3, 0.9), .in = in, .no_rotation = 1,
                  .norm = NORM(RMS, .epsilon = 75));
}

static void a_layer_norm_takes_the_mean_away_first(void **state) {
    const posenc_tensor in = heads_of(1, DOUBLES(3, 9, 11, 17)); /* Mean 10, variance 25. */
    const posenc_tensor bias = heads_of(1, DOUBLES(1, 2, 3, 4));
    assert_result(FORWARD, DOUBLES(-0.4, 1.8, 3.2, 5.4), .in = in, .no_rotation = 1,
                  .norm = NORM(LAYER, .bias = &bias));
}

static void weights_come_before_the_rotation_or_after_it(void **state) {
    const posenc_tensor in = heads_of(1, DOUBLES(1, -3, 3, 9));
    const posenc_tensor weight = tensor_of(POSENC_BF16, SHAPE(1, 1, 1, 4), DOUBLES(1, 2, 3, 4));
    assert_result(FORWARD, DOUBLES(-1.8, -1.2, 0.2, 7.2), .in = in,
                  .norm = NORM(RMS, .weight = &weight));
    assert_result(FORWARD, DOUBLES(-2.4, -1.8, 0.4, 9), .in = in,
                  .norm = NORM(RMS, .weight = &weight, .weight_offset = 1));
    assert_result(FORWARD, DOUBLES(-0.6, -1.2, 0.6, 7.2), .in = in,
                  .norm = NORM(RMS, .weight = &weight, .after_rotation = 1));
}

static void heads_are_normed_apart_or_together(void **state) {
    const posenc_tensor in = heads_of(2, DOUBLES(1, 1, 1, 1, 7, 7, 7, 7));
    const posenc_tensor weight = heads_of(2, DOUBLES(1, 2, 3, 4, 1, -1, 0, 2));
    assert_result(FORWARD, DOUBLES(1, 2, 3, 4, 1, -1, 0, 2), .in = in, .no_rotation = 1,
                  .norm = NORM(RMS, .weight = &weight));
    assert_result(FORWARD, DOUBLES(0.2, 0.4, 0.6, 0.8, 1.4, -1.4, 0, 2.8), .in = in,
                  .no_rotation = 1, .norm = NORM(RMS, .weight = &weight, .across_heads = 1));
    assert_result(FORWARD, DOUBLES(-1, -1, -1, -1, 1, 1, 1, 1), .in = in, .no_rotation = 1,
                  .norm = NORM(LAYER, .across_heads = 1));
}

static void a_head_without_spread_gives_its_bias(void **state) {
    const double *values = DOUBLES(1, 2, 3, 4);
    const posenc_tensor bias = heads_of(1, values);
    assert_result(FORWARD, values, .in = heads_of(1, DOUBLES(0, 0, 0, 0)), .no_rotation = 1,
                  .norm = NORM(RMS, .bias = &bias));
    assert_result(FORWARD, values, .in = heads_of(1, DOUBLES(5, 5, 5, 5)), .no_rotation = 1,
                  .norm = NORM(LAYER, .bias = &bias));
}

static void hadamard_mixes_each_block(void **state) {
    const posenc_tensor in = heads_of(1, DOUBLES(1, 2, 3, 4));
    assert_result(FORWARD, DOUBLES(5, -1, -2, 0), .in = in, .no_rotation = 1, .hadamard = 4);
    assert_result(FORWARD, DOUBLES(3, -1, 7, -1), .in = in, .no_rotation = 1, .hadamard = 2,
                  .scale = sqrt(2));
    assert_result(FORWARD, DOUBLES(1, 2, 3, 4), .in = in, .no_rotation = 1, .hadamard = 1);
}

/* H (1, 2, 3, 4) = (5, -1, -2, 0), and H (-3, 2, 1, 4) = (2, -4, -3, -1). */
static void each_operation_orders_its_stages(void **state) {
    const posenc_tensor in = heads_of(1, DOUBLES(1, 2, 3, 4));
    const posenc_tensor mixed = heads_of(1, DOUBLES(2, -4, -3, -1));
    assert_result(FORWARD, DOUBLES(1, -2, -1.5, -0.5), .in = in, .hadamard = 4, .scale = 0.5);
    assert_result(BACKWARD, DOUBLES(0.5, 1, 1.5, 2), .in = mixed, .hadamard = 4, .scale = 0.5);
    assert_result(INVERSE, DOUBLES(2, 4, 6, 8), .in = mixed, .hadamard = 4, .scale = 0.5);
    assert_result(SHIFT, DOUBLES(2, -4, -3, -1), .in = heads_of(1, DOUBLES(5, -1, -2, 0)),
                  .hadamard = 4);
    assert_result(SHIFT, DOUBLES(1, 2, 3, 4), .in = in, .no_rotation = 1, .hadamard = 4);
}

static void each_head_gets_its_own_scale(void **state) {
    const double *values = DOUBLES(-254, 2, 100, 0, 0.25, 63.5, -1, 0.75);
    const posenc_tensor cache = new_tensor(POSENC_I8, SHAPE(1, 1, 2, 4));
    const posenc_tensor scales = new_tensor(POSENC_F32, SHAPE(1, 1, 2, 1));
    run_part(quarter_turn(state),
             PART(.in = heads_of(2, values), .out = cache, .no_rotation = 1, .out_scales = &scales),
             CALL(.offset = 0));
    assert_values(&scales, DOUBLES(2, 0.5), 0);
    assert_memory_equal(cache.data, ((const int8_t[]){-127, 1, 50, 0, 0, 127, -2, 2}), 8);
    assert_result(FORWARD, DOUBLES(-254, 2, 100, 0, 0, 63.5, -1, 1), .in = cache, .no_rotation = 1,
                  .in_scales = &scales);
}

/* Two pages of two rows of two heads of one channel. */
static void slots_count_rows_through_pages_of_either_order(void **state) {
    const posenc_tensor in = tensor_of(POSENC_F32, SHAPE(1, 3, 2, 1), DOUBLES(1, 2, 3, 4, 5, 6));
    const float token_major[] = {5, 6, 0, 0, 0, 0, 1, 2};
    const float head_major[] = {5, 0, 6, 0, 0, 1, 0, 2};
    float pages[2][8] = {0};
    posenc_rope_part parts[2] = {
        PART(.in = in, .no_rotation = 1, .paged = 1, .slots = INT64S(3, -1, 0))};
    parts[1] = parts[0];
    parts[0].out = posenc_tensor_bshd(pages[0], POSENC_F32, 2, 2, 2, 1);
    parts[1].out = posenc_tensor_bhsd(pages[1], POSENC_F32, 2, 2, 2, 1);
    assert_ok(
        posenc_rope_apply_parts(quarter_turn(state), parts, 2, CALL(.offset = 0), &last_error));
    assert_memory_equal(pages[0], token_major, sizeof token_major);
    assert_memory_equal(pages[1], head_major, sizeof head_major);
}

static void q_stays_in_place_while_k_and_v_share_a_cache(void **state) {
    const posenc_tensor qkv = heads_of(3, DOUBLES(1, -3, 3, 9, 2, 2, -2, 2, 5, 6, 7, 8));
    const posenc_tensor q = slice_heads(&qkv, 0, 1);
    const posenc_tensor cache = new_tensor(POSENC_F16, SHAPE(2, 2, 2, 4));
    const int64_t *slots = INT64S(2);
    const posenc_norm *norm = NORM(RMS, .epsilon = 0);
    const posenc_rope_part parts[] = {
        PART(.in = q, .out = q, .norm = norm),
        PART(.in = slice_heads(&qkv, 1, 1), .out = slice_heads(&cache, 0, 1), .paged = 1,
             .slots = slots, .norm = norm),
        PART(.in = slice_heads(&qkv, 2, 1), .out = slice_heads(&cache, 1, 1), .paged = 1,
             .slots = slots, .no_rotation = 1)};
    assert_ok(
        posenc_rope_apply_parts(quarter_turn(state), parts, 3, CALL(.offset = 1), &last_error));
    assert_values(&qkv, DOUBLES(-0.6, -0.6, 0.2, 1.8, 2, 2, -2, 2, 5, 6, 7, 8), TOLERANCE);
    const posenc_tensor page = slice_batch(&cache, 1, 1);
    const posenc_tensor row = slice_seq(&page, 0, 1);
    assert_values(&row, DOUBLES(1, 1, 1, 1, 5, 6, 7, 8), 0);
    assert_gaps_untouched(&row);
}

static void empty_views_need_no_memory(void **state) {
    const struct shape shapes[] = {{0, 2, 2, 32}, {2, 0, 2, 32}, {2, 2, 0, 32}, {2, 2, 2, 0}};
    for (const struct shape *s = shapes; s < shapes + COUNT_OF(shapes); s++) {
        describe_case("shape %d", (int)(s - shapes));
        run_part(
            quarter_turn(state),
            PART(.in = posenc_tensor_bshd(NULL, POSENC_F32, s->batch, s->seq, s->heads, s->dim),
                 .out = posenc_tensor_bshd(NULL, POSENC_Q8_0, s->batch, s->seq, s->heads, s->dim),
                 .no_rotation = 1, .norm = NORM(LAYER, .across_heads = 1)),
            CALL(.offset = 0));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(an_rms_norm_divides_by_the_root_of_the_mean_square),
        ISA_TESTS(a_layer_norm_takes_the_mean_away_first),
        ISA_TESTS(weights_come_before_the_rotation_or_after_it),
        ISA_TESTS(heads_are_normed_apart_or_together),
        ISA_TESTS(a_head_without_spread_gives_its_bias),
        ISA_TESTS(hadamard_mixes_each_block),
        ISA_TESTS(each_operation_orders_its_stages),
        ISA_TESTS(each_head_gets_its_own_scale),
        ISA_TESTS(slots_count_rows_through_pages_of_either_order),
        ISA_TESTS(q_stays_in_place_while_k_and_v_share_a_cache),
        ISA_TESTS(empty_views_need_no_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
