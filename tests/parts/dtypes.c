/* Loads and stores of the quantised types: known bytes, every boundary, and values that are no
 * numbers. */
#include "case.h"
#include "reference/quantised.h"
#include "step.h"

enum { BLOCK = 32 };

static const posenc_rope *any_rope(void **state) {
    return new_rope(HALF_ROPE(.isa = require_isa(state), .dim = 64, .cache_positions = -1));
}

static const uint8_t *stored(void **state, int32_t dtype, const float *values, int64_t count) {
    const posenc_tensor out = new_tensor(dtype, SHAPE(1, 1, 1, count));
    run_part(any_rope(state),
             PART(.in = posenc_tensor_bshd(values, POSENC_F32, 1, 1, 1, count), .out = out,
                  .no_rotation = 1, .scale = 1),
             CALL(.offset = 0));
    return out.data;
}

static void bytes_round_to_even_and_saturate(void **state) {
    static const struct {
        float value;
        uint8_t e4m3, e5m2, int8;
    } cases[] = {
        {0, 0x00, 0x00, 0},          {-0.0F, 0x80, 0x80, 0},        {1, 0x38, 0x3c, 1},
        {0.5F, 0x30, 0x38, 0},       {-1.5F, 0xbc, 0xbe, 0xfe},     {2.5F, 0x42, 0x41, 2},
        {17, 0x58, 0x4c, 17},        {18, 0x59, 0x4c, 18},          {19, 0x5a, 0x4d, 19},
        {22, 0x5b, 0x4e, 22},        {127.5F, 0x70, 0x58, 127},     {-128, 0xf0, 0xd8, 0x81},
        {448, 0x7e, 0x5f, 127},      {480, 0x7e, 0x60, 127},        {57344, 0x7e, 0x7b, 127},
        {61440, 0x7e, 0x7b, 127},    {3e9F, 0x7e, 0x7b, 127},       {0x1p-9F, 0x01, 0x18, 0},
        {0x1p-10F, 0x00, 0x14, 0},   {0x1p-16F, 0x00, 0x01, 0},     {-0x1p-17F, 0x80, 0x80, 0},
        {INFINITY, 0x7e, 0x7b, 127}, {-INFINITY, 0xfe, 0xfb, 0x81}, {NAN, 0x7f, 0x7f, 0},
        {-NAN, 0x7f, 0x7f, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("%a", (double)cases[i].value);
        assert_near(*stored(state, POSENC_F8_E4M3, &cases[i].value, 1), cases[i].e4m3, 0);
        assert_near(*stored(state, POSENC_F8_E5M2, &cases[i].value, 1), cases[i].e5m2, 0);
        assert_near(*stored(state, POSENC_I8, &cases[i].value, 1), cases[i].int8, 0);
        end_case();
    }
}

/* The block has the float16 `d`, then these four bytes, and then `rest` in all others. */
static void assert_block(void **state, int32_t dtype, const float *values, uint16_t d,
                         const uint8_t *first, uint8_t rest) {
    uint8_t expected[2 + BLOCK];
    memset(expected, rest, sizeof expected);
    memcpy(expected, &d, sizeof d);
    memcpy(expected + sizeof d, first, 4);
    describe_case("%s of %g, %g", dtype_name(dtype), (double)values[0], (double)values[1]);
    assert_memory_equal(stored(state, dtype, values, BLOCK), expected, dtype_size(dtype));
}
#define VALUES(...) ((const float[BLOCK]){__VA_ARGS__})
#define BYTES(...) ((const uint8_t[]){__VA_ARGS__})

static void q8_0_blocks_have_the_stated_bytes(void **state) {
    const uint8_t *zeros = BYTES(0, 0, 0, 0);
    assert_block(state, POSENC_Q8_0, VALUES(-254, 1, -5, 0.99F), 0x4000, BYTES(0x81, 1, 0xfd, 0),
                 0);
    assert_block(state, POSENC_Q8_0, VALUES(127, 0x1.fffffep-2F), 0x3c00, BYTES(127, 0, 0, 0), 0);
    assert_block(state, POSENC_Q8_0, VALUES(-0.0F), 0, zeros, 0);
    assert_block(state, POSENC_Q8_0, VALUES(1e-37F, -1e-38F), 0, zeros, 0);
    assert_block(state, POSENC_Q8_0, VALUES(1e30F), 0x7c00, BYTES(127, 0, 0, 0), 0);
    assert_block(state, POSENC_Q8_0, VALUES(1, -INFINITY), 0x7e00, zeros, 0);
    assert_block(state, POSENC_Q8_0, VALUES(1, 2, [31] = NAN), 0x7e00, zeros, 0);
}

static void q4_0_blocks_have_the_stated_bytes(void **state) {
    const uint8_t *zeros = BYTES(0x88, 0x88, 0x88, 0x88);
    assert_block(state, POSENC_Q4_0, VALUES(-8, 8, 0.5F, -0.5F, [16] = 3), 0x3c00,
                 BYTES(0xb0, 0x8f, 0x89, 0x88), 0x88);
    assert_block(state, POSENC_Q4_0, VALUES(8, -8, 0.5F, -0.5F, [16] = 3), 0xbc00,
                 BYTES(0x50, 0x8f, 0x88, 0x89), 0x88);
    assert_block(state, POSENC_Q4_0, VALUES([3] = 8, [16] = -8), 0xbc00,
                 BYTES(0xf8, 0x88, 0x88, 0x80), 0x88);
    assert_block(state, POSENC_Q4_0, VALUES(0), 0x8000, zeros, 0x88);
    assert_block(state, POSENC_Q4_0, VALUES(-0.0F), 0x8000, zeros, 0x88);
    assert_block(state, POSENC_Q4_0, VALUES(-1e-38F), 0, zeros, 0x88);
    assert_block(state, POSENC_Q4_0, VALUES(1, INFINITY), 0x7e00, zeros, 0x88);
    assert_block(state, POSENC_Q4_0, VALUES(1, 2, [31] = NAN), 0x7e00, zeros, 0x88);
}

static void assert_as_the_reference(void **state, posenc_rope_part part) {
    struct parts_case c = {
        .options = *HALF_ROPE(.dim = 64), .call = *CALL(.offset = 3), .count = 1, .parts = {part}};
    c.parts[0].scale = 1;
    find_buffers(&c);
    const struct parts_case *expected = expected_result(&c);
    assert_ok(posenc_rope_apply_parts(any_rope(state), c.parts, 1, &c.call, &last_error));
    assert_same_memory(&c, expected);
}

/* Each boundary between two bytes is a bfloat16, so take all of those and their neighbours. */
static void every_rounding_boundary_is_kept(void **state) {
    require_isa(state);
    const struct shape shape = SHAPE(1, 3, 512, 128);
    const posenc_tensor in = new_tensor(POSENC_F32, shape);
    for (uint32_t i = 0; i < 3 << 16; i++) {
        ((uint32_t *)in.data)[i] = (i / 3 << 16) + i % 3 - 1;
    }
    for (int32_t dtype = POSENC_F8_E4M3; dtype <= POSENC_Q4_0; dtype++) {
        assert_as_the_reference(state,
                                PART(.in = in, .out = new_tensor(dtype, shape), .no_rotation = 1));
    }
}

static void every_byte_loads_and_is_copied_as_it_is(void **state) {
    require_isa(state);
    const struct shape shape = SHAPE(1, 1, 257, 64);
    for (int32_t dtype = POSENC_F8_E4M3; dtype <= POSENC_Q4_0; dtype++) {
        const posenc_tensor in = new_tensor(dtype, shape);
        const size_t size = (size_t)bytes_of(dtype, shape.heads * shape.dim);
        for (size_t i = 0; i < size; i++) {
            ((uint8_t *)in.data)[i] = (uint8_t)(i % 257);
        }
        assert_as_the_reference(
            state, PART(.in = in, .out = new_tensor(POSENC_F32, shape), .no_rotation = 1));
        const posenc_tensor copy = new_tensor(dtype, shape);
        run_part(any_rope(state), PART(.in = in, .out = copy, .no_rotation = 1), CALL(.offset = 0));
        assert_memory_equal(copy.data, in.data, size);
    }
}

static void a_heads_scale_tells_of_zeros_infinities_and_nans(void **state) {
    const struct shape shape = SHAPE(1, 1, 3, 2);
    const posenc_tensor in =
        tensor_of(POSENC_F32, shape, DOUBLES(0, 0, 1, ENDLESS, NOT_A_NUMBER, 1));
    for (int32_t dtype = POSENC_F8_E4M3; dtype <= POSENC_I8; dtype++) {
        const posenc_tensor out = new_tensor(dtype, shape);
        const posenc_tensor scales = new_tensor(POSENC_F32, SHAPE(1, 1, 3, 1));
        fill_random(&(struct random){0}, &scales, 1, 2);
        run_part(any_rope(state),
                 PART(.in = in, .out = out, .no_rotation = 1, .out_scales = &scales),
                 CALL(.offset = 0));
        const uint8_t nan = dtype == POSENC_I8 ? 0 : 0x7f;
        assert_memory_equal(out.data, BYTES(0, 0, 0, nan, nan, nan), 6);
        assert_near(get_element(&scales, 0, 0, 0, 0), 0, 0);
        assert_near(get_element(&scales, 0, 0, 1, 0), ENDLESS, 0);
        assert_true(isnan(get_element(&scales, 0, 0, 2, 0)));
    }
}

/* Kernels take several heads at once, so each of nine takes its turn at being the odd one. */
static void an_odd_head_spoils_no_other(void **state) {
    enum { HEADS = 9 };
    static const int32_t dtypes[] = {POSENC_F32,     POSENC_F16, POSENC_BF16, POSENC_F8_E4M3,
                                     POSENC_F8_E5M2, POSENC_I8,  POSENC_Q8_0, POSENC_Q4_0};
    const double *odd_values = DOUBLES(0, ENDLESS, -ENDLESS, NOT_A_NUMBER);
    const struct shape shape = SHAPE(1, 1, HEADS, 64);
    for (int i = 0; i < (int)COUNT_OF(dtypes) * HEADS * 4; i++) {
        const int32_t dtype = dtypes[i / (HEADS * 4)];
        const int64_t odd = i % HEADS;
        const double value = odd_values[i / HEADS % 4];
        describe_case("%s, with %g in head %d", dtype_name(dtype), value, (int)odd);
        struct random random = random_stream((uint64_t)i);
        const posenc_tensor scales = new_tensor(POSENC_F32, SHAPE(1, 1, HEADS, 1));
        const posenc_rope_part part =
            PART(.in = random_tensor(&random, value_dtypes[i % 3], shape),
                 .out = new_tensor(dtype, shape), .norm = i % 5 ? NORM(RMS, .epsilon = 0) : NULL,
                 .hadamard = i % 2 ? 64 : 0, .scale = 1,
                 .out_scales = reference_largest(dtype) != 0 && i % 4 < 2 ? &scales : NULL);
        run_part(any_rope(state), part, CALL(.offset = 3));
        const posenc_tensor healthy = clone_tensor(&part.out);
        for (int64_t j = 0; j < shape.dim; j++) {
            if (value == 0 || j == i % shape.dim) {
                set_element(&part.in, 0, 0, odd, j, value);
            }
        }
        assert_as_the_reference(state, part);
        for (struct row row = {0, 0, 0}; row.head < HEADS; row.head++) {
            if (row.head != odd) {
                assert_memory_equal(row_address(&part.out, row), row_address(&healthy, row),
                                    (size_t)bytes_of(dtype, shape.dim));
            }
        }
        end_case();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(bytes_round_to_even_and_saturate),
        ISA_TESTS(q8_0_blocks_have_the_stated_bytes),
        ISA_TESTS(q4_0_blocks_have_the_stated_bytes),
        ISA_TESTS(every_rounding_boundary_is_kept),
        ISA_TESTS(every_byte_loads_and_is_copied_as_it_is),
        ISA_TESTS(a_heads_scale_tells_of_zeros_infinities_and_nans),
        ISA_TESTS(an_odd_head_spoils_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
