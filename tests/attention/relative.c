/* The relative encoder's results: its maps, its terms, its tiles and its gradients. */
#include "relative_case.h"

enum { MAX_KEYS = 4500 };

static int64_t row_of(const posenc_relative *relative, int64_t query, int64_t key) {
    int64_t row;
    int64_t count;
    assert_ok(posenc_relative_reach(relative, 1, 1, 1, CALL(.offset = query, .key_offset = key),
                                    &row, &count, &last_error));
    return count == 0 ? -1 : row;
}

/* The rows that transformers gives DeBERTa-v3, Swin's 7 × 7 window, BEiT and w2v-BERT. */
static void named_maps_give_the_models_own_rows(void **state) {
    (void)state;
    const posenc_relative *deberta = new_relative(RELATIVE_MAP(DEBERTA, .buckets = 256));
    static const int64_t rows[][2] = {{0, 256},   {128, 384},  {129, 385},  {130, 386}, {131, 387},
                                      {300, 463}, {-300, 49},  {-511, 1},   {-512, 0},  {505, 510},
                                      {506, 511}, {-128, 128}, {-129, 127}, {9999, 511}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_near((double)row_of(deberta, rows[i][0], 0), (double)rows[i][1], 0);
    }
    const posenc_relative *swin = new_relative(RELATIVE_MAP(WINDOW, .height = 7, .width = 7));
    assert_int_equal(row_of(swin, 0, 0), 84);
    assert_int_equal(row_of(swin, 0, 7), 71);
    assert_int_equal(row_of(swin, 48, 0), 168);
    const posenc_relative *beit =
        new_relative(RELATIVE_MAP(WINDOW, .height = 14, .width = 14, .class_tokens = 1));
    assert_int_equal(row_of(beit, 0, 5), 729);
    assert_int_equal(row_of(beit, 5, 0), 730);
    assert_int_equal(row_of(beit, 0, 0), 731);
    assert_int_equal(row_of(beit, 1, 1), 364);
    const posenc_relative *shaw =
        new_relative(RELATIVE_MAP(CLIPPED, .lowest = -8, .highest = 64, .reversed = 1));
    assert_int_equal(row_of(shaw, 100, 0), 0);
    assert_int_equal(row_of(shaw, 0, 100), 72);
}

/* With max_distance - 1 = m × ratio^(m - 1), the edge k is exactly m × ratio^k. */
static void a_distance_on_debertas_edge_is_in_the_lower_bucket(void **state) {
    (void)state;
    for (int64_t ratio = 2; ratio <= 10; ratio++) {
        for (int64_t m = 2, far = m * ratio; far < MAX_POSITION;
             far = far / m * (m + 1) * ratio, m++) {
            describe_case("ratio %d, m %d", (int)ratio, (int)m);
            const posenc_relative *deberta =
                new_relative(RELATIVE_MAP(DEBERTA, .buckets = 2 * m, .max_distance = far + 1));
            for (int64_t k = 0, edge = m; k < m; k++, edge *= ratio) {
                assert_int_equal(row_of(deberta, 0, edge), m - k);
                assert_int_equal(row_of(deberta, 0, edge + 1), m - k - 1);
            }
            end_case();
        }
    }
}

static void assert_terms_added(const struct relative_case *c, const struct addition *addition) {
    static double values[MAX_KEYS];
    static double tolerances[MAX_KEYS];
    const int64_t passes =
        addition->call.operation == POSENC_OP_FORWARD ? reference_rows_per_score(&c->options) : 0;
    const double narrowing[] = {[POSENC_F16] = 0x1p-11, [POSENC_BF16] = 0x1p-8};
    for (int64_t i = 0; i < row_count(&addition->out); i++) {
        const struct row score = row_at(&addition->out, i);
        const double factor = factor_of(c, score);
        read_row(&addition->before, score, values);
        for (int64_t key = 0; key < c->shape.dim; key++) {
            tolerances[key] = 0;
            for (int64_t pass = 0; pass < passes; pass++) {
                const int64_t row = held_row(c, score, key, pass);
                double size = 0;
                /* Separate axes store their result in turn, subnormal or not. */
                tolerances[key] += pass ? narrowing[addition->out.dtype] *
                                              (fabs(values[key]) + tolerances[key] + 0x1p-14)
                                        : 0;
                values[key] += row < 0 ? 0 : factor * sum_of_terms(c, score, key, row, &size);
                /* Float32 rounds two sums, the factor, their product and the result. */
                tolerances[key] += 0x1p-24 * (4 * fabs(factor) * size + fabs(values[key]));
            }
        }
        assert_row(&addition->out, score, values, tolerances);
    }
    assert_gaps_untouched(&addition->out);
}

static void random_calls_match_the_reference_and_the_portable_bits(void **state) {
    const int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(700); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        struct relative_case c = random_relative_case(&random, isa);
        const posenc_relative *relative = new_relative(&c.options);
        int64_t counts[3];
        assert_ok(posenc_relative_rows(relative, counts, &last_error));
        assert_ok(posenc_relative_reach(relative, c.shape.batch, c.shape.seq, c.shape.dim, &c.call,
                                        counts + 1, counts + 2, &last_error));
        assert_int_equal(counts[0], reference_row_count(&c.options));
        assert_int_equal(counts[1], c.first_row);
        assert_int_equal(counts[2], c.rows);

        struct addition addition = addition_over(&random, c.shape, c.call);
        if (c.terms.by_query && addition.call.operation == POSENC_OP_FORWARD &&
            one_in(&random, 2)) {
            /* One dtype throughout takes the specialised kernels. */
            addition.out = new_strided_tensor(&random, c.terms.by_query->dtype, c.shape);
            fill_random(&random, &addition.out, -2, 2);
            addition.before = clone_tensor(&addition.out);
            addition.in = one_in(&random, 2) ? &addition.out : &addition.before;
        }
        assert_ok(posenc_relative_apply_ex(relative, &c.terms, addition.in, &addition.out,
                                           &addition.call, &last_error));
        assert_terms_added(&c, &addition);

        /* Three workers also cut the scores into other tiles. */
        c.options.isa = POSENC_ISA_PORTABLE;
        relative = new_relative(&c.options);
        posenc_tensor again = new_tensor(addition.out.dtype, c.shape);
        for (addition.call.workers = 3; addition.call.worker < 3; addition.call.worker++) {
            assert_ok(posenc_relative_apply_ex(relative, &c.terms,
                                               addition.in ? &addition.before : NULL, &again,
                                               &addition.call, &last_error));
        }
        assert_same_bits(&addition.out, &again);
        end_case();
    }
}

/* A gradient's expected elements, in token-major order, and the sizes of what each one sums. */
struct expected {
    posenc_tensor view, again;
    double *sums, *sizes, *counts;
};

static struct expected new_gradient(struct random *random, struct shape shape) {
    struct expected e = {.view = new_strided_tensor(random, POSENC_F32, shape)};
    const size_t count = (size_t)(row_count(&e.view) * shape.dim);
    fill_random(random, &e.view, -1, 1);
    e.again = clone_tensor(&e.view);
    e.sums = guarded_memory(3 * count * sizeof *e.sums, GUARD_AFTER);
    e.sizes = e.sums + count;
    e.counts = e.sizes + count;
    for (size_t i = 0; i < count; i++) {
        e.sums[i] = ((const float *)e.again.data)[i];
        e.sizes[i] = fabs(e.sums[i]);
        e.counts[i] = 0;
    }
    return e;
}

static void expect_added(const struct expected *e, struct row row, int64_t channel, double value,
                         double size) {
    if (e->sums) {
        const int64_t i =
            ((row.batch * e->view.seq + row.seq) * e->view.heads + row.head) * e->view.dim +
            channel;
        e->sums[i] += value;
        e->sizes[i] += fabs(size);
        e->counts[i]++;
    }
}

static void expect_gradients(const struct relative_case *c, const posenc_tensor *gradient,
                             const struct expected *all) {
    const int64_t passes = reference_rows_per_score(&c->options);
    for (int64_t i = 0; i < row_count(gradient); i++) {
        const struct row score = row_at(gradient, i);
        for (int64_t n = 0; n < gradient->dim * passes; n++) {
            const int64_t key = n / passes;
            const int64_t row = held_row(c, score, key, n % passes);
            if (row >= 0) {
                const double g = get_element(gradient, score.batch, score.seq, score.head, key);
                const double part = g * factor_of(c, score);
                const double scaled = g * value_or(c->terms.scale, 1);
                double size = 0;
                const double terms = sum_of_terms(c, score, key, row, &size);
                expect_added(all, (struct row){0, row, 0}, score.head, part, part);
                expect_added(all + 1, score, row, part, part);
                expect_added(all + 2, (struct row){score.batch, key, score.head}, row, part, part);
                expect_added(all + 3, score, 0, scaled * terms, scaled * size);
            }
        }
    }
}

static void gradients_match_the_reference_and_the_portable_bits_in_portions(void **state) {
    const int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(250); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        struct relative_case c = random_relative_case(&random, isa);
        posenc_tensor gradient = new_strided_tensor(&random, random_dtype(&random), c.shape);
        fill_random(&random, &gradient, -1, 1);
        struct expected all[4] = {0};
        const posenc_tensor *views[2][4] = {0};
        for (int term = 0; term < 4; term++) {
            const struct shape s = term_shape(&c, term);
            if (!one_in(&random, 3) && s.batch * s.seq * s.heads * s.dim < 100000) {
                all[term] = new_gradient(&random, s);
                views[0][term] = &all[term].view;
                views[1][term] = &all[term].again;
            }
        }
        expect_gradients(&c, &gradient, all);
        for (int worker = -1; worker < 3; worker++) {
            const posenc_tensor *const *v = views[worker >= 0];
            assert_ok(posenc_relative_accumulate_gradient(
                new_relative(&c.options), &c.terms, &gradient,
                GRADIENTS(.table = v[0], .by_query = v[1], .by_key = v[2], .gate = v[3]), &c.call,
                &last_error));
            c.options.isa = POSENC_ISA_PORTABLE;
            c.call.workers = 3;
            c.call.worker = worker + 1;
        }
        for (const struct expected *e = all; e < all + 4; e++) {
            for (int64_t i = 0; e->sums && i < row_count(&e->view) * e->view.dim; i++) {
                /* Each addition rounds once, and each addend at most twice. */
                assert_near(((const float *)e->again.data)[i], e->sums[i],
                            0x1p-24 * (e->counts[i] + 2) * e->sizes[i]);
            }
            if (e->sums) {
                assert_same_bits(&e->view, &e->again);
                assert_gaps_untouched(&e->view);
            }
        }
        end_case();
    }
}

/* The keys' positions are listed on the stack, so more axes must mean fewer keys at a time. */
static void by_keys_gradient_takes_many_keys_on_eight_axes(void **state) {
    enum { AXES = 8, KEYS = 256 };
    posenc_relative_axis axes[AXES];
    int32_t rows[AXES][2];
    static double bits[KEYS * AXES];
    static double expected[KEYS * KEYS];
    for (int a = 0; a < AXES; a++) { /* The row of key j is j, a bit from each axis. */
        rows[a][0] = 1 << a;
        rows[a][1] = 0;
        axes[a] = (posenc_relative_axis){-1, 2, rows[a]};
        for (int j = 0; j < KEYS; j++) {
            bits[j * AXES + a] = j >> a & 1;
        }
    }
    struct random random = random_stream(0);
    const posenc_tensor gradient = random_tensor(&random, POSENC_F32, SHAPE(1, 1, 1, KEYS));
    const posenc_tensor by_key = new_tensor(POSENC_F32, SHAPE(1, KEYS, 1, KEYS));
    fill_random(&random, &by_key, 0, 0);
    for (int j = 0; j < KEYS; j++) {
        expected[j * KEYS + j] = get_element(&gradient, 0, 0, 0, j);
    }
    assert_ok(posenc_relative_accumulate_gradient(
        new_relative(RELATIVE(.isa = require_isa(state), .axis_count = AXES, .axes = axes)),
        TERMS(.scale = 1), &gradient, GRADIENTS(.by_key = &by_key),
        CALL(.ids = new_ids(POSENC_I32, 1, AXES, bits),
             .key_ids = new_ids(POSENC_I32, KEYS, AXES, bits)),
        &last_error));
    assert_values(&by_key, expected, 0);
}

/* An output of 24 MiB is written past the caches, which no other test of these kernels reaches. */
static void tiles_with_slivers_give_the_bits_of_a_whole_streamed_call(void **state) {
    enum { TOKENS = 1030, HEADS = 6, ROWS = 512, TILE = 300 };
    struct random random = random_stream(0);
    const posenc_relative *relative =
        new_relative(RELATIVE_MAP(DEBERTA, .isa = require_isa(state), .buckets = ROWS / 2));
    const posenc_tensor one_head = random_tensor(&random, POSENC_F32, SHAPE(1, TOKENS, 1, ROWS));
    const posenc_tensor *products = CHANGED(one_head, it.heads = HEADS; it.head_stride = 0);
    const posenc_tensor one_row = random_tensor(&random, POSENC_F32, SHAPE(1, 1, 1, TOKENS));
    const posenc_tensor *mask =
        CHANGED(one_row, it.seq = TOKENS; it.heads = HEADS; it.seq_stride = it.head_stride = 0);
    const posenc_tensor whole = posenc_tensor_bhsd(new_tensor(POSENC_F32, shape_of(mask)).data,
                                                   POSENC_F32, 1, HEADS, TOKENS, TOKENS);
    const posenc_tensor tile = new_tensor(POSENC_F32, SHAPE(1, TILE, HEADS, TILE));
    for (int with_keys = 0; with_keys < 2; with_keys++) {
        assert_ok(posenc_relative_apply(
            relative,
            TERMS(.scale = 0.3, .by_query = products, .by_key = with_keys ? products : NULL), mask,
            &whole, 0, &last_error));
        for (int64_t query = 0; query + TILE <= TOKENS; query += 365) {
            const int64_t key = TOKENS - TILE - query;
            const posenc_call *call = CALL(.offset = query, .key_offset = key);
            int64_t first;
            int64_t rows;
            assert_ok(
                posenc_relative_reach(relative, 1, TILE, TILE, call, &first, &rows, &last_error));
            const posenc_tensor sliver = slice_dim(products, first, rows);
            const posenc_tensor by_query = slice_seq(&sliver, query, TILE);
            const posenc_tensor by_key = slice_seq(&sliver, key, TILE);
            const posenc_tensor in = slice_dim(CHANGED(*mask, it.seq = TILE), key, TILE);
            assert_ok(posenc_relative_apply_ex(relative,
                                               TERMS(.scale = 0.3, .first_row = first,
                                                     .by_query = &by_query,
                                                     .by_key = with_keys ? &by_key : NULL),
                                               &in, &tile, call, &last_error));
            const posenc_tensor queries = slice_seq(&whole, query, TILE);
            const posenc_tensor part = slice_dim(&queries, key, TILE);
            assert_same_bits(&tile, &part);
        }
    }
}

/* Whole rows of cells take a path of their own, unless the keys have ids. */
static void rows_of_cells_give_the_bits_of_keys_with_ids(void **state) {
    const int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(80); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        const int64_t width = random_int(&random, 4, 40);
        const struct shape shape =
            SHAPE(2, random_int(&random, 1, 30), 2, width * random_int(&random, 1, 4));
        const posenc_relative *sam = new_relative(
            RELATIVE_MAP(WINDOW, .isa = isa, .height = 9, .width = width, .separate_axes = 1));
        posenc_call call = *CALL(.offset = random_int(&random, 0, 6),
                                 .key_offset = width * random_int(&random, 0, 5), .workers = 3);
        posenc_relative_terms terms = *TERMS(.scale = 0.3);
        int64_t rows;
        assert_ok(posenc_relative_reach(sam, 2, shape.seq, shape.dim, &call, &terms.first_row,
                                        &rows, &last_error));
        const posenc_tensor by_query =
            new_strided_tensor(&random, random_dtype(&random), SHAPE(2, shape.seq, 2, rows));
        const posenc_tensor out =
            new_strided_tensor(&random, number % 3 ? by_query.dtype : random_dtype(&random), shape);
        fill_random(&random, &by_query, -2, 2);
        fill_random(&random, &out, -2, 2);
        terms.by_query = &by_query;
        const posenc_tensor expected = clone_tensor(&out);
        assert_ok(posenc_relative_apply_ex(
            sam, &terms, number % 2 ? &expected : NULL, &expected,
            CHANGED(call, it.key_ids = counting_ids(shape.dim); it.workers = 0), &last_error));
        for (; call.worker < 3; call.worker++) {
            assert_ok(posenc_relative_apply_ex(sam, &terms, number % 2 ? &out : NULL, &out, &call,
                                               &last_error));
        }
        assert_same_bits(&out, &expected);
        assert_gaps_untouched(&out);
        end_case();
    }
}

static void a_score_with_no_term_keeps_its_bits_whatever_the_terms_hold(void **state) {
    const posenc_relative *relative =
        new_relative(RELATIVE_MAP(CLIPPED, .isa = require_isa(state), .lowest = 50, .highest = 69,
                                  .beyond = POSENC_BEYOND_NOTHING));
    /* New tensors hold NaNs. */
    const posenc_tensor table = new_tensor(POSENC_F32, SHAPE(1, 20, 1, 1));
    const posenc_tensor products = new_tensor(POSENC_F32, SHAPE(1, 20, 1, 20));
    const posenc_tensor gate = slice_dim(&products, 0, 1);
    const posenc_tensor scores = new_tensor(POSENC_F32, shape_of(&products));
    for (int i = 0; i < 400; i++) {
        ((float *)scores.data)[i] = i % 2 ? -0.0F : (float)i;
    }
    const posenc_tensor before = clone_tensor(&scores);
    const posenc_relative_terms *cases[] = {
        TERMS(.scale = -1, .table = &table),
        TERMS(.scale = -1, .gate = &gate),
        TERMS(.table = &table, .by_query = &products, .by_key = &products, .gate = &gate),
        TERMS(.by_query = CHANGED(products, it.dim = 0; it.data = NULL))
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(posenc_relative_apply(relative, cases[i], &scores, &scores, 0, &last_error));
        assert_same_bits(&scores, &before);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(named_maps_give_the_models_own_rows),
        TEST(a_distance_on_debertas_edge_is_in_the_lower_bucket),
        ISA_TESTS(random_calls_match_the_reference_and_the_portable_bits),
        ISA_TESTS(gradients_match_the_reference_and_the_portable_bits_in_portions),
        ISA_TESTS(by_keys_gradient_takes_many_keys_on_eight_axes),
        ISA_TESTS(tiles_with_slivers_give_the_bits_of_a_whole_streamed_call),
        ISA_TESTS(rows_of_cells_give_the_bits_of_keys_with_ids),
        ISA_TESTS(a_score_with_no_term_keeps_its_bits_whatever_the_terms_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
