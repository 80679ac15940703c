/* T5's relative bias: its buckets, its weights' gradient and its refusals. */
#include "scores.h"

/* Weights under which a score is its bucket's number. */
static const posenc_tensor *numbered_weights(int64_t buckets) {
    posenc_tensor weights = new_tensor(POSENC_F32, SHAPE(1, buckets, 1, 1));
    for (int64_t bucket = 0; bucket < buckets; bucket++) {
        set_element(&weights, 0, bucket, 0, 0, (double)bucket);
    }
    return guarded_copy(&weights, sizeof weights);
}

static double bucket_at(const posenc_t5 *t5, int64_t query_less_key) {
    float score = NAN;
    posenc_tensor out = posenc_tensor_bshd(&score, POSENC_F32, 1, 1, 1, 1);
    assert_ok(posenc_t5_apply(t5, NULL, &out, query_less_key, &last_error));
    return score;
}

static void the_default_buckets_start_where_t5s_do(void **state) {
    (void)state;
    static const int64_t starts[] = {1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, 91};
    const posenc_t5 *t5 = new_t5(T5(.bidirectional = 1, .weights = numbered_weights(32)));
    for (int bucket = 1; bucket < 16; bucket++) {
        assert_near(bucket_at(t5, starts[bucket - 1] - 1), bucket - 1, 0);
        assert_near(bucket_at(t5, starts[bucket - 1]), bucket, 0);
        assert_near(bucket_at(t5, -starts[bucket - 1]), 16 + bucket, 0);
    }
    assert_near(bucket_at(t5, -MAX_POSITION), 31, 0);
    t5 = new_t5(T5(.weights = numbered_weights(32)));
    assert_near(bucket_at(t5, -5), 0, 0);
    assert_near(bucket_at(t5, MAX_POSITION), 31, 0);
}

/* With max_distance = e × ratio^e, bucket e + k starts at exactly e × ratio^k. */
static void a_distance_on_an_edge_is_in_the_upper_bucket(void **state) {
    (void)state;
    for (int64_t ratio = 2; ratio <= 10; ratio++) {
        for (int64_t e = 1, power = ratio; e * power <= MAX_POSITION; e++, power *= ratio) {
            describe_case("ratio %d, %d exact buckets", (int)ratio, (int)e);
            const posenc_t5 *t5 =
                new_t5(T5(.max_distance = e * power, .weights = numbered_weights(2 * e)));
            for (int64_t k = 0, edge = e; k < e; k++, edge *= ratio) {
                assert_near(bucket_at(t5, edge - 1), (double)(e + k - 1), 0);
                assert_near(bucket_at(t5, edge), (double)(e + k), 0);
            }
            end_case();
        }
    }
}

static posenc_t5_options random_options(struct random *random, int32_t isa, int64_t heads) {
    posenc_t5_options options = *T5(.isa = isa, .bidirectional = one_in(random, 2));
    options.buckets = random_int(random, 4, one_in(random, 16) ? 1024 : 40);
    options.max_distance =
        options.buckets / 2 + random_int(random, 1, one_in(random, 4) ? 100000 : 200);
    posenc_tensor weights =
        new_strided_tensor(random, random_dtype(random), SHAPE(1, options.buckets, 1, heads));
    fill_random(random, &weights, -4, 4);
    options.weights = guarded_copy(&weights, sizeof weights);
    return options;
}

static double t5_bias(const void *given, int64_t head, double query, double key) {
    const posenc_t5_options *options = given;
    return get_element(options->weights, 0, reference_bucket(options, query, key), 0, head);
}

static void ids_that_count_up_in_stretches_match_the_reference(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(30); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        struct addition addition = addition_with_broken_lines(&random);
        posenc_t5_options options = random_options(&random, isa, addition.out.heads);
        fill_random(&random, options.weights, -4, 4);
        assert_ok(posenc_t5_apply_ex(new_t5(&options), addition.in, &addition.out, &addition.call,
                                     &last_error));
        assert_biased(&addition, t5_bias, &options);
        end_case();
    }
}

static void random_calls_match_the_reference_and_the_portable_bits(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(600); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        struct shape shape = random_score_shape(&random);
        posenc_t5_options options = random_options(&random, isa, shape.heads);
        const posenc_t5 *t5 = new_t5(&options);
        /* As an optimiser would, once the handle exists. */
        fill_random(&random, options.weights, -4, 4);
        struct position_range range = random_score_range(&random, false);
        struct addition addition =
            addition_over(&random, shape, random_score_call(&random, shape, range));
        assert_ok(posenc_t5_apply_ex(t5, addition.in, &addition.out, &addition.call, &last_error));
        assert_biased(&addition, t5_bias, &options);

        options.isa = POSENC_ISA_PORTABLE;
        posenc_tensor again = new_tensor(addition.out.dtype, shape);
        assert_ok(posenc_t5_apply_ex(new_t5(&options), addition.in ? &addition.before : NULL,
                                     &again, &addition.call, &last_error));
        assert_same_bits(&addition.out, &again);
        end_case();
    }
}

static void add_to_buckets(const posenc_t5_options *options, const posenc_tensor *gradient,
                           const posenc_call *call, double *sums) {
    for (int64_t i = 0; i < row_count(gradient); i++) {
        struct row row = row_at(gradient, i);
        double query = reference_position(call, row.batch, row.seq, 0);
        for (int64_t k = 0; k < gradient->dim; k++) {
            int64_t bucket =
                reference_bucket(options, query, reference_key_position(call, row.batch, k));
            sums[bucket * gradient->heads + row.head] +=
                get_element(gradient, row.batch, row.seq, row.head, k);
        }
    }
}

static void each_scores_gradient_is_added_to_its_weight(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(200); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        struct shape shape = random_score_shape(&random);
        posenc_t5_options options = random_options(&random, isa, shape.heads);
        posenc_call call = random_score_call(&random, shape, random_score_range(&random, false));
        posenc_tensor gradient = new_strided_tensor(&random, random_dtype(&random), shape);
        posenc_tensor total = new_strided_tensor(&random, POSENC_F32, shape_of(options.weights));
        fill_random(&random, &gradient, -1, 1);
        fill_random(&random, &total, -1, 1);
        double *sums = guarded_memory(sizeof *sums * (size_t)(total.seq * total.dim), GUARD_AFTER);
        for (int64_t bucket = 0; bucket < total.seq; bucket++) {
            read_row(&total, row_at(&total, bucket), sums + bucket * total.dim);
        }
        add_to_buckets(&options, &gradient, &call, sums);
        assert_ok(
            posenc_t5_accumulate_gradient(new_t5(&options), &gradient, &total, &call, &last_error));
        for (int64_t i = 0; i < total.seq * total.dim; i++) {
            assert_near(get_element(&total, 0, i / total.dim, 0, i % total.dim), sums[i],
                        0x1p-24 * fabs(sums[i]) + 1e-12);
        }
        assert_gaps_untouched(&total);
        end_case();
    }
}

static void the_gradient_has_the_same_bits_on_any_number_of_threads(void **state) {
    (void)state;
    struct random random = random_stream(0);
    posenc_t5_options options = random_options(&random, POSENC_ISA_AUTO, 7);
    const posenc_t5 *t5 = new_t5(&options);
    posenc_tensor gradient = random_tensor(&random, POSENC_F32, SHAPE(2, 100, 7, 100));
    posenc_tensor start = random_tensor(&random, POSENC_F32, shape_of(options.weights));
    posenc_tensor totals[4];
    for (int i = 0; i < 4; i++) {
        totals[i] = clone_tensor(&start);
        assert_ok(posenc_t5_accumulate_gradient(t5, &gradient, &totals[i], CALL(.threads = i + 1),
                                                &last_error));
        assert_same_bits(&totals[i], &totals[0]);
    }
    posenc_tensor weights;
    assert_ok(posenc_t5_weights(t5, &weights, &last_error));
    assert_memory_equal(&weights, options.weights, sizeof weights);
}

static void bad_options_are_refused(void **state) {
    (void)state;
    const posenc_tensor *weights = numbered_weights(32);
    const struct {
        const posenc_t5_options *options;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {T5(.heads = 1, .buckets = 32), INVALID, "weights|NULL"},
        {T5(.weights = weights, .heads = 2), INVALID, "weights"},
        {T5(.weights = weights, .buckets = 16), INVALID, "weights"},
        {T5(.weights = CHANGED(*weights, it.dim = 0)), INVALID, "heads|0"},
        {T5(.weights = weights, .bidirectional = 2), INVALID, "bidirectional|2"},
        {T5(.weights = weights, .max_distance = 16), INVALID, "max_distance|16|too small"},
        {T5(.weights = weights, .max_distance = 8, .bidirectional = 1), INVALID, "max_distance|8"},
        {T5(.weights = weights, .max_distance = MAX_POSITION + 1), RANGE, "max_distance"},
        {T5(.weights = numbered_weights(3), .bidirectional = 1), INVALID, "buckets|3"},
        {T5(.weights = numbered_weights(1025), .max_distance = 9999), RANGE, "buckets|1025"},
    };
    assert_creation_refused(t5, cases);
}

static void bad_calls_are_refused(void **state) {
    (void)state;
    const posenc_tensor *weights = numbered_weights(32);
    const posenc_t5 *t5 = new_t5(T5(.weights = weights));
    posenc_tensor two_heads = new_tensor(POSENC_F32, SHAPE(1, 1, 2, 1));
    posenc_tensor out = slice_heads(&two_heads, 0, 1);
    const posenc_tensor *half = new_ids(POSENC_F32, 1, 1, DOUBLES(0.5));
    assert_refused(posenc_t5_apply(t5, NULL, &two_heads, 0, &last_error), INVALID, "heads|2");
    assert_refused(posenc_t5_apply_ex(t5, NULL, &out, CALL(.ids = half), &last_error), INVALID,
                   "0.5");
    assert_refused(posenc_t5_apply_ex(t5, NULL, &out, CALL(.key_ids = half), &last_error), INVALID,
                   "0.5");
    assert_refused(posenc_t5_apply(t5, NULL, weights, 0, &last_error), INVALID, "weights");
    assert_untouched(&two_heads);

    posenc_tensor total = new_tensor(POSENC_F32, shape_of(weights));
    assert_refused(
        posenc_t5_accumulate_gradient(t5, &two_heads, &total, CALL(.offset = 0), &last_error),
        INVALID, "out_gradient|heads");
    assert_refused(posenc_t5_accumulate_gradient(t5, &out, CHANGED(total, it.dtype = POSENC_F16),
                                                 CALL(.offset = 0), &last_error),
                   INVALID, "weights_gradient");
    assert_untouched(&total);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_default_buckets_start_where_t5s_do),
        TEST(a_distance_on_an_edge_is_in_the_upper_bucket),
        ISA_TESTS(ids_that_count_up_in_stretches_match_the_reference),
        ISA_TESTS(random_calls_match_the_reference_and_the_portable_bits),
        ISA_TESTS(each_scores_gradient_is_added_to_its_weight),
        TEST(the_gradient_has_the_same_bits_on_any_number_of_threads),
        TEST(bad_options_are_refused),
        TEST(bad_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
