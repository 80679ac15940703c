/* The life of a quantised cache: keys are stored, shifted in place and read back. */
#include "step.h"

enum { PAGES = 3, PAGE_ROWS = 4, TOKENS = PAGES * PAGE_ROWS, HEADS = 2, DIM = 128 };

/* `error` is the most that one store moves a head, over its length: half a step of the type. An
 * integer's step follows the largest magnitude, which is below four times the root mean square. */
static const struct format {
    int32_t dtype;
    bool has_scales;
    double error;
} formats[] = {{POSENC_F16, false, 0x1p-11},   {POSENC_F8_E4M3, false, 0x1p-4},
               {POSENC_F8_E4M3, true, 0x1p-4}, {POSENC_F8_E5M2, true, 0x1p-3},
               {POSENC_I8, true, 2.0 / 127},   {POSENC_Q8_0, false, 2.0 / 127},
               {POSENC_Q4_0, false, 2.0 / 8}};

static double distance_over_length(const posenc_tensor *actual, const posenc_tensor *expected,
                                   struct row row) {
    double a[DIM];
    double e[DIM];
    read_row(actual, row, a);
    read_row(expected, row, e);
    double distance = 0;
    double length = 0;
    for (int j = 0; j < DIM; j++) {
        distance += (a[j] - e[j]) * (a[j] - e[j]);
        length += e[j] * e[j];
    }
    return sqrt(distance / length);
}

static void assert_shifted(const posenc_rope *rope, const struct format *format, int32_t hadamard) {
    enum { START = 1000, DISTANCE = -700, KEPT = 5 };
    struct random random = random_stream(0);
    const struct shape shape = SHAPE(PAGES, PAGE_ROWS, HEADS, DIM);
    const posenc_tensor keys = random_tensor(&random, POSENC_F32, shape);
    const posenc_tensor cache = posenc_tensor_bhsd(new_tensor(format->dtype, shape).data,
                                                   format->dtype, PAGES, HEADS, PAGE_ROWS, DIM);
    const posenc_tensor all_scales = new_tensor(POSENC_F32, SHAPE(PAGES, PAGE_ROWS, HEADS, 1));
    const posenc_tensor *scales = format->has_scales ? &all_scales : NULL;
    run_part(rope,
             PART(.in = keys, .out = cache, .hadamard = hadamard, .scale = 3, .out_scales = scales),
             CALL(.offset = START));
    const posenc_tensor before = clone_tensor(&cache);

    int64_t slots[TOKENS];
    for (int i = 0; i < TOKENS; i++) {
        slots[i] = i == KEPT ? -1 : i;
    }
    run_part(rope,
             PART(.in = cache, .out = cache, .paged = 1, .slots = slots, .hadamard = hadamard,
                  .in_scales = scales, .out_scales = scales),
             CALL(.operation = POSENC_OP_SHIFT, .offset = DISTANCE));

    /* Undoing the store at the new positions gives the keys back. */
    const posenc_tensor back = new_tensor(POSENC_F32, shape);
    run_part(rope,
             PART(.in = cache, .out = back, .hadamard = hadamard, .scale = 3, .in_scales = scales),
             CALL(.operation = POSENC_OP_INVERSE, .offset = START + DISTANCE));
    for (int64_t i = 0; i < row_count(&keys); i++) {
        const struct row row = row_at(&keys, i);
        if (i / HEADS == KEPT) {
            assert_memory_equal(row_address(&cache, row), row_address(&before, row),
                                (size_t)bytes_of(cache.dtype, DIM));
            assert_true(distance_over_length(&back, &keys, row) > 0.75);
        } else {
            assert_near(distance_over_length(&back, &keys, row), 0, 2 * format->error);
        }
    }
}

static void a_shift_in_place_costs_one_more_rounding(void **state) {
    const int32_t isa = require_isa(state);
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        for (int i = 0; i < 2 * ROTATION_COUNT; i++) {
            const int32_t hadamard = i % 2 ? 64 : 0;
            describe_case("%s, layout %d, hadamard %d", dtype_name(format->dtype), layouts[i / 2],
                          hadamard);
            assert_shifted(new_rope(ROPE(.isa = isa, .layout = layouts[i / 2], .dim = DIM,
                                         .amplitude = 1.2, .cache_positions = -1)),
                           format, hadamard);
            end_case();
        }
    }
}

static void a_shift_leaves_the_bytes_of_v_alone(void **state) {
    const posenc_rope *rope =
        new_rope(HALF_ROPE(.isa = require_isa(state), .dim = DIM, .cache_positions = -1));
    struct random random = random_stream(0);
    const struct shape shape = SHAPE(1, TOKENS, HEADS, DIM);
    const posenc_tensor values = random_tensor(&random, POSENC_F32, shape);
    for (int32_t dtype = POSENC_F8_E4M3; dtype <= POSENC_Q4_0; dtype++) {
        posenc_rope_part part = PART(.in = values, .out = new_tensor(dtype, shape),
                                     .no_rotation = 1, .hadamard = 64, .scale = 1);
        run_part(rope, part, CALL(.offset = 0));
        const posenc_tensor before = clone_tensor(&part.out);
        part.in = part.out;
        run_part(rope, part, CALL(.operation = POSENC_OP_SHIFT, .offset = -9));
        assert_memory_equal(part.out.data, before.data,
                            (size_t)bytes_of(dtype, TOKENS * HEADS * DIM));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(a_shift_in_place_costs_one_more_rounding),
        ISA_TESTS(a_shift_leaves_the_bytes_of_v_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
