/* The caches of engines, against their own index formulas. */
#include "reference/quantised.h"
#include "step.h"

enum { TOKENS = 75, HEADS = 5, DIM = 96, ROWS = 16, PAGES = 7 };

/* vLLM's keys are [pages][heads][dim / x][rows][x], and with an x of 1 that is its values. */
static void assert_packed(const posenc_rope *rope, posenc_rope_part part, int64_t x, int64_t rows) {
    const int32_t dtype = part.out.dtype;
    const struct shape shape = SHAPE(PAGES * ROWS / rows, rows, HEADS, DIM);
    const posenc_tensor plain = new_tensor(dtype, shape);
    run_part(rope, *CHANGED(part, it.out = plain), CALL(.offset = 9));

    part.out = new_tensor(dtype, shape);
    part.out.seq_stride = part.out_run = x;
    part.out.head_stride = DIM * rows;
    part.out_run_stride = rows * x;
    run_part(rope, part, CALL(.offset = 9));
    const size_t size = dtype_size(dtype);
    for (int64_t i = 0; i < row_count(&plain); i++) {
        const struct row row = row_at(&plain, i);
        for (int64_t d = 0; d < DIM; d++) {
            const int64_t index =
                (((row.batch * HEADS + row.head) * (DIM / x) + d / x) * rows + row.seq) * x + d % x;
            assert_memory_equal((char *)part.out.data + (size_t)index * size,
                                (char *)row_address(&plain, row) + (size_t)d * size, size);
        }
    }
}

static void packed_keys_and_transposed_values_hold_the_plain_caches_bytes(void **state) {
    const int32_t isa = require_isa(state);
    struct random random = random_stream(0);
    const int32_t dtypes[] = {POSENC_F32, POSENC_F16, POSENC_BF16, POSENC_F8_E4M3};
    for (int number = 0; number < 24; number++) {
        describe_case("%d", number);
        const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM, .isa = isa));
        const int32_t dtype = dtypes[number % 4];
        int64_t slots[TOKENS];
        for (int64_t t = 0; t < TOKENS; t++) { /* from within a page, and on to earlier pages */
            const int64_t row = t + number;
            slots[t] = t == 50 ? -1 : (PAGES - 1 - row / ROWS) * ROWS + row % ROWS;
        }
        posenc_rope_part part =
            PART(.in = random_tensor(&random, dtypes[number % 3], SHAPE(1, TOKENS, HEADS, DIM)),
                 .out.dtype = dtype, .paged = 1, .slots = slots);
        assert_packed(rope, part, 16 / (int64_t)dtype_size(dtype), ROWS);
        part.no_rotation = 1;
        assert_packed(rope, part, 1, ROWS);
        assert_packed(rope, part, 1, PAGES * ROWS); /* llama.cpp's V is one page */
        end_case();
    }
}

/* 1.0625 is a tie of e4m3, which a product with the rounded reciprocal sometimes misses. */
static void a_fixed_scale_divides(void **state) {
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 2, .isa = require_isa(state)));
    int differences = 0;
    for (int i = 1; i < 400; i++) {
        const float scale = (float)i / 97;
        const float value = scale * 1.0625F;
        const posenc_tensor scales = posenc_tensor_bshd(&scale, POSENC_F32, 1, 1, 1, 1);
        uint8_t stored = 0;
        uint8_t divided;
        uint8_t multiplied;
        run_part(rope,
                 PART(.in = posenc_tensor_bshd(&value, POSENC_F32, 1, 1, 1, 1), .no_rotation = 1,
                      .out = posenc_tensor_bshd(&stored, POSENC_F8_E4M3, 1, 1, 1, 1),
                      .fixed_scales = &scales),
                 CALL(.offset = 0));
        reference_store(POSENC_F8_E4M3, &(float){value / scale}, 1, &divided);
        reference_store(POSENC_F8_E4M3, &(float){value * (1 / scale)}, 1, &multiplied);
        assert_int_equal(stored, divided);
        differences += divided != multiplied;
    }
    assert_true(differences > 0);
}

static void scales_rise_to_the_least_and_then_to_a_power_of_two(void **state) {
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 2, .isa = require_isa(state)));
    const struct shape shape = SHAPE(1, 1, 5, 1);
    const posenc_tensor scales = new_tensor(POSENC_F32, shape);
    posenc_rope_part part =
        PART(.in = tensor_of(POSENC_F32, shape, DOUBLES(448, -449, 100, 1e-9, 0)),
             .out = new_tensor(POSENC_F8_E4M3, shape), .no_rotation = 1, .out_scales = &scales,
             .least_scale = 1e-4, .power_of_two_scales = 1);
    run_part(rope, part, CALL(.offset = 0));
    assert_values(&scales, DOUBLES(1, 2, 0.25, 0x1p-13, 0x1p-13), 0);
    part.least_scale = 0;
    run_part(rope, part, CALL(.offset = 0));
    assert_values(&scales, DOUBLES(1, 2, 0.25, 0x1p-38, 0), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(packed_keys_and_transposed_values_hold_the_plain_caches_bytes),
        ISA_TESTS(a_fixed_scale_divides),
        ISA_TESTS(scales_rise_to_the_least_and_then_to_a_power_of_two),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
