/* Every 16-bit value, and the float32 values that are hardest to round into one. */
#include "fixtures.h"

enum { VALUES = 65536, PAIRS = 32 };
static const int32_t narrow_dtypes[] = {POSENC_F16, POSENC_BF16};

static posenc_tensor every_value(int32_t dtype) {
    posenc_tensor view = new_tensor(dtype, SHAPE(1, VALUES / PAIRS, 1, PAIRS));
    for (int bits = 0; bits < VALUES; bits++) {
        ((uint16_t *)view.data)[bits] = (uint16_t)bits;
    }
    return view;
}

/* Sends `in` through a copy, a rotation by no angle and a sum, each of which only converts it. */
static void assert_converted(int32_t isa, const posenc_tensor *in, int32_t dtype) {
    posenc_tensor expected = new_tensor(dtype, shape_of(in));
    copy_elements(in, &expected);

    describe_case("copying %s to %s", dtype_name(in->dtype), dtype_name(dtype));
    posenc_tensor out = new_tensor(dtype, shape_of(in));
    fill_random(&(struct random){0}, &out, 1, 1);
    assert_ok(posenc_rope_apply(
        new_rope(ROPE(.isa = isa, .layout = POSENC_LAYOUT_NONE, .dim = PAIRS)), in, &out, 0, NULL));
    assert_same_bits(&out, &expected);

    /* With a partner of +0, the first of a pair is u × 1 - 0 × 0, which keeps even a -0. */
    describe_case("rotating %s to %s", dtype_name(in->dtype), dtype_name(dtype));
    struct shape paired = SHAPE(in->seq, 1, 1, 2 * PAIRS);
    posenc_tensor pairs_in = new_tensor(in->dtype, paired);
    posenc_tensor pairs_out = new_tensor(dtype, paired);
    memset(pairs_in.data, 0, (size_t)(in->seq * 2 * PAIRS) * dtype_size(in->dtype));
    posenc_tensor firsts = *in;
    firsts.data = pairs_in.data;
    firsts.seq_stride = 2 * PAIRS;
    copy_elements(in, &firsts);
    assert_ok(posenc_rope_apply(new_rope(HALF_ROPE(.isa = isa, .dim = 2 * PAIRS)), &pairs_in,
                                &pairs_out, 0, &last_error));
    firsts.data = pairs_out.data;
    firsts.dtype = dtype;
    assert_same_bits(&firsts, &expected);

    /* Adding -0 changes nothing, whether the values are the input or the weights. */
    describe_case("adding %s to %s", dtype_name(in->dtype), dtype_name(dtype));
    posenc_tensor zeros = new_tensor(POSENC_F32, SHAPE(1, 1, 1, PAIRS));
    for (int64_t d = 0; d < PAIRS; d++) {
        set_element(&zeros, 0, 0, 0, d, -0.0);
    }
    zeros.seq = in->seq;
    zeros.seq_stride = 0;
    const posenc_tensor *const terms[] = {in, &zeros};
    for (int i = 0; i < 2; i++) {
        const posenc_learned *learned = new_learned(LEARNED(.isa = isa, .weights = terms[1 - i]));
        memset(out.data, 0x11, (size_t)(in->seq * PAIRS) * dtype_size(dtype));
        assert_ok(posenc_learned_apply(learned, terms[i], &out, 0, &last_error));
        assert_same_bits(&out, &expected);
    }
}

/* The conversions that judge the library are themselves pinned to the formats' landmarks. */
static void the_judge_knows_both_formats(void **state) {
    (void)state;
    static const struct {
        int32_t dtype;
        uint16_t bits;
        double value;
    } landmarks[] = {
        {POSENC_F16, 0x0001, 0x1p-24},     {POSENC_F16, 0x0400, 0x1p-14},
        {POSENC_F16, 0xc200, -3},          {POSENC_F16, 0x7bff, 65504},
        {POSENC_F16, 0x7c00, ENDLESS},     {POSENC_BF16, 0x0001, 0x1p-133},
        {POSENC_BF16, 0x0080, 0x1p-126},   {POSENC_BF16, 0xc040, -3},
        {POSENC_BF16, 0x7f7f, 0x1.fep127}, {POSENC_BF16, 0x7f80, ENDLESS},
    };
    for (size_t i = 0; i < COUNT_OF(landmarks); i++) {
        uint16_t bits = 0;
        store_element(&bits, landmarks[i].dtype, landmarks[i].value);
        assert_int_equal(bits, landmarks[i].bits);
        assert_near(load_element(&bits, landmarks[i].dtype), landmarks[i].value, 0);
    }
    assert_near(round_to_dtype(POSENC_F16, 2049), 2048, 0);
    assert_near(round_to_dtype(POSENC_F16, 2051), 2052, 0);
    assert_near(round_to_dtype(POSENC_F16, 65520), ENDLESS, 0);
    assert_near(round_to_dtype(POSENC_BF16, 257), 256, 0);
}

static void every_16_bit_value_converts_exactly(void **state) {
    int32_t isa = require_isa(state);
    for (size_t from = 0; from < COUNT_OF(narrow_dtypes); from++) {
        for (int to = 0; to < VALUE_DTYPE_COUNT; to++) {
            posenc_tensor in = every_value(narrow_dtypes[from]);
            assert_converted(isa, &in, value_dtypes[to]);
            end_case();
        }
    }
}

/* Each point halfway between two neighbours, and the float32 values on both sides of it. */
static void every_tie_goes_to_the_even_neighbour(void **state) {
    int32_t isa = require_isa(state);
    for (size_t i = 0; i < COUNT_OF(narrow_dtypes); i++) {
        int32_t dtype = narrow_dtypes[i];
        posenc_tensor in = new_tensor(POSENC_F32, SHAPE(1, 3 * VALUES / PAIRS, 1, PAIRS));
        float *next = in.data;
        for (int bits = 0; bits < VALUES; bits++) {
            double value = load_element(&(uint16_t){(uint16_t)bits}, dtype);
            float tie = (float)(value + copysign(narrowing_error(dtype, value), value));
            *next++ = nextafterf(tie, -INFINITY);
            *next++ = tie;
            *next++ = nextafterf(tie, INFINITY);
        }
        assert_converted(isa, &in, dtype);
        end_case();
    }
}

/* Rounding by adding to the bits turns some NaNs into infinities, and others into zeros. */
static void a_nan_stays_a_nan_whatever_its_payload(void **state) {
    int32_t isa = require_isa(state);
    posenc_tensor in = new_tensor(POSENC_F32, SHAPE(1, 4, 1, PAIRS));
    uint32_t *next = in.data;
    for (uint32_t i = 0; i < 4 * PAIRS; i++) {
        uint32_t bit = 1U << (i / 4 % 23);
        *next++ = (i & 1 ? 0xff800000U : 0x7f800000U) | (i & 2 ? bit : 2 * bit - 1);
    }
    for (size_t i = 0; i < COUNT_OF(narrow_dtypes); i++) {
        assert_converted(isa, &in, narrow_dtypes[i]);
    }
}

/* Infinities, subnormals and overflows, in every layout, as either half of a pair. */
static void every_16_bit_value_rotates_to_the_portable_bits(void **state) {
    int32_t isa = require_isa(state);
    for (int i = 0; i < 2 * LAYOUT_COUNT; i++) {
        posenc_tensor in = every_value(narrow_dtypes[i % 2]);
        posenc_rope_options *options = ROPE(.isa = isa, .layout = layouts[i / 2], .dim = PAIRS,
                                            .amplitude = 1.25, .cache_positions = -1);
        describe_case("layout %d, %s", options->layout, dtype_name(in.dtype));
        posenc_tensor out = rotated(new_rope(options), &in, CALL(.offset = 1));

        options->isa = POSENC_ISA_PORTABLE;
        posenc_tensor wide = new_tensor(POSENC_F32, shape_of(&in));
        assert_ok(posenc_rope_apply(new_rope(options), &in, &wide, 1, &last_error));
        copy_elements(&wide, &in);
        assert_same_bits(&out, &in);
        end_case();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_judge_knows_both_formats),
        ISA_TESTS(every_16_bit_value_converts_exactly),
        ISA_TESTS(every_tie_goes_to_the_even_neighbour),
        ISA_TESTS(a_nan_stays_a_nan_whatever_its_payload),
        ISA_TESTS(every_16_bit_value_rotates_to_the_portable_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
