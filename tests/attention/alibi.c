/* ALiBi: its slopes, its bias and its refusals. */
#include "scores.h"

static void assert_slopes(const posenc_alibi_options *options, const double *exponents,
                          size_t count) {
    double slopes[8];
    assert_ok(posenc_alibi_slopes(new_alibi(options), slopes, count, &last_error));
    for (size_t i = 0; i < count; i++) {
        assert_relative(slopes[i], exp2(-exponents[i]), 1e-15);
    }
}

static void slopes_follow_the_paper_for_any_head_count(void **state) {
    (void)state;
    assert_slopes(ALIBI(.heads = 8), DOUBLES(1, 2, 3, 4, 5, 6, 7, 8), 8);
    assert_slopes(ALIBI(.heads = 6), DOUBLES(2, 4, 6, 8, 1, 3), 6);
    assert_slopes(ALIBI(.heads = 1), DOUBLES(8), 1);
    assert_slopes(ALIBI(.heads = 12, .first_head = 7), DOUBLES(8, 0.5, 1.5, 2.5, 3.5), 5);
    assert_slopes(ALIBI(.heads = 2, .max_bias = 16, .scale = 0.125), DOUBLES(11, 19), 2);
    assert_slopes(ALIBI(.heads = 2, .first_head = 1, .slopes = DOUBLES(1, 0.25)), DOUBLES(2), 1);
}

static void a_decoded_query_is_biased_by_its_distance_from_each_key(void **state) {
    const posenc_alibi *alibi = new_alibi(ALIBI(.isa = require_isa(state), .heads = 8));
    posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 1, 2, 4));
    assert_ok(posenc_alibi_apply(alibi, NULL, &out, 2, &last_error));
    assert_values(&out, DOUBLES(-1, -0.5, 0, -0.5, -0.5, -0.25, 0, -0.25), 0);
    assert_ok(posenc_alibi_apply_ex(
        alibi, NULL, &out, CALL(.offset = MAX_POSITION - 1, .key_offset = MAX_POSITION - 3),
        &last_error));
    assert_values(&out, DOUBLES(-1, -0.5, 0, -0.5, -0.5, -0.25, 0, -0.25), 0);
}

static double alibi_bias(const void *given, int64_t head, double query, double key) {
    const posenc_alibi_options *options = given;
    return -reference_slope(options, options->first_head + head) * fabs(query - key);
}

static void ids_that_count_up_in_stretches_match_the_reference(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(30); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        struct addition addition = addition_with_broken_lines(&random);
        posenc_alibi_options options = *ALIBI(.isa = isa, .heads = addition.out.heads);
        assert_ok(posenc_alibi_apply_ex(new_alibi(&options), addition.in, &addition.out,
                                        &addition.call, &last_error));
        assert_biased(&addition, alibi_bias, &options);
        end_case();
    }
}

static void random_calls_match_the_reference_and_the_portable_bits(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(600); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        struct shape shape = random_score_shape(&random);
        posenc_alibi_options options = *ALIBI(.isa = isa, .first_head = random_int(&random, 0, 5));
        options.heads = options.first_head + shape.heads + random_int(&random, 0, 9);
        options.max_bias = one_in(&random, 3) ? random_real(&random, 1, 16) : 0;
        options.scale = one_in(&random, 3) ? random_real(&random, -1, 1) : 0;
        struct position_range range = random_score_range(&random, true);
        struct addition addition =
            addition_over(&random, shape, random_score_call(&random, shape, range));
        assert_ok(posenc_alibi_apply_ex(new_alibi(&options), addition.in, &addition.out,
                                        &addition.call, &last_error));
        assert_biased(&addition, alibi_bias, &options);

        options.isa = POSENC_ISA_PORTABLE;
        posenc_tensor again = new_tensor(addition.out.dtype, shape);
        assert_ok(posenc_alibi_apply_ex(new_alibi(&options), addition.in ? &addition.before : NULL,
                                        &again, &addition.call, &last_error));
        assert_same_bits(&addition.out, &again);
        end_case();
    }
}

static void bad_options_are_refused(void **state) {
    (void)state;
    const struct {
        const posenc_alibi_options *options;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {ALIBI(.heads = 0), INVALID, "heads|0"},
        {ALIBI(.heads = 65537), RANGE, "heads|65537"},
        {ALIBI(.heads = 4, .first_head = 4), INVALID, "first_head|4"},
        {ALIBI(.heads = 4, .first_head = -1), INVALID, "first_head|-1"},
        {ALIBI(.heads = 4, .max_bias = -8), INVALID, "max_bias|-8"},
        {ALIBI(.heads = 4, .scale = NOT_A_NUMBER), INVALID, "scale"},
        {ALIBI(.heads = 1, .max_bias = 8, .slopes = DOUBLES(1)), INVALID, "max_bias|slopes"},
        {ALIBI(.heads = 2, .slopes = DOUBLES(1, 1e39)), INVALID, "slopes[1]"},
        {ALIBI(.heads = 4, .reserved = 1), INVALID, "reserved"},
    };
    assert_creation_refused(alibi, cases);
}

static void bad_calls_are_refused(void **state) {
    (void)state;
    const posenc_alibi *alibi = new_alibi(ALIBI(.heads = 4, .first_head = 2));
    posenc_tensor three_heads = new_tensor(POSENC_F32, SHAPE(1, 1, 3, 2));
    posenc_tensor out = slice_heads(&three_heads, 0, 2);
    assert_refused(posenc_alibi_apply(alibi, NULL, &three_heads, 0, &last_error), INVALID, "shard");
    const struct {
        const posenc_call *call;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {CALL(.operation = POSENC_OP_BACKWARD), INVALID, "in is NULL"},
        {CALL(.operation = POSENC_OP_INVERSE), UNSUPPORTED, "operation"},
        {CALL(.operation = POSENC_OP_SHIFT), UNSUPPORTED, "operation"},
        {CALL(.key_offset = MAX_POSITION), RANGE, "key_offset|4294967296"},
        {CALL(.key_ids = new_ids(POSENC_I32, 3, 1, DOUBLES(0, 1, 2))), INVALID, "key_ids"},
        {CALL(.key_ids = new_ids(POSENC_F32, 2, 1, DOUBLES(0, NOT_A_NUMBER))), RANGE, "key_ids"},
        {CALL(.key_ids = CHANGED(out, it.seq = 2; it.seq_stride = it.heads = it.dim = 1)), INVALID,
         "key_ids"},
    };
    fill_random(&(struct random){1}, &three_heads, 0, 1);
    posenc_tensor before = clone_tensor(&three_heads);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        assert_refused(posenc_alibi_apply_ex(alibi, NULL, &out, cases[i].call, &last_error),
                       cases[i].status, cases[i].cause);
        assert_same_bits(&three_heads, &before);
    }
    double slopes[3] = {0};
    assert_refused(posenc_alibi_slopes(alibi, slopes, 3, &last_error), INVALID, "count|shard");
    assert_near(slopes[0], 0, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(slopes_follow_the_paper_for_any_head_count),
        ISA_TESTS(a_decoded_query_is_biased_by_its_distance_from_each_key),
        ISA_TESTS(ids_that_count_up_in_stretches_match_the_reference),
        ISA_TESTS(random_calls_match_the_reference_and_the_portable_bits),
        TEST(bad_options_are_refused),
        TEST(bad_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
