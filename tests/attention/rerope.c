/* ReRoPE: its scores, the rotations that give the same scores, and its refusals. */
#include "scores.h"

struct scoring {
    posenc_rope_options rope;
    posenc_rerope_options options;
    posenc_tensor q, k, scores;
    posenc_call call;
};

/* With the product of the two lengths, which bounds it and scales its error. */
struct dot {
    double value, size;
};

static struct dot dot_of(const double *q, const double *k, int64_t dim) {
    double sums[3] = {0};
    for (int64_t d = 0; d < dim; d++) {
        sums[0] += q[d] * k[d];
        sums[1] += q[d] * q[d];
        sums[2] += k[d] * k[d];
    }
    return (struct dot){sums[0], sqrt(sums[1] * sums[2])};
}

/* Two rotations within the promised bound, then a float32 sum and a scale. */
static void assert_score(const struct scoring *s, struct row row, int64_t key, struct dot dot,
                         double bound) {
    double scale = value_or(s->options.scale, 1);
    double tolerance = (3 * bound + (double)(s->q.dim + 2) * 0x1p-24) * dot.size * fabs(scale);
    posenc_tensor column = slice_dim(&s->scores, key, 1);
    assert_row(&column, row, DOUBLES(dot.value * scale), &tolerance);
}

static struct row key_row(const struct scoring *s, struct row row, int64_t key) {
    return (struct row){row.batch, key, row.head / (s->q.heads / s->k.heads)};
}

static void read_turned(const struct reference_rope *model, const struct reference_angles *angles,
                        const posenc_tensor *view, struct row row, double *turned) {
    static double x[REFERENCE_MAX_WIDTH];
    static double lengths[REFERENCE_MAX_WIDTH];
    read_row(view, row, x);
    reference_rope_apply(model, POSENC_OP_FORWARD, angles, x, turned, lengths);
}

static void assert_scores_match(const struct scoring *s) {
    static struct reference_angles at_zero;
    static struct reference_angles angles;
    static double q[REFERENCE_MAX_WIDTH];
    static double k[REFERENCE_MAX_WIDTH];
    const struct reference_rope *model = model_of(&s->rope);
    reference_rope_angles(model, DOUBLES(0), &at_zero);
    for (int64_t i = 0; i < s->q.batch * s->q.seq * s->k.seq; i++) {
        int64_t key = i % s->k.seq;
        struct row row = {i / s->k.seq / s->q.seq, i / s->k.seq % s->q.seq, 0};
        double query_at = reference_position(&s->call, row.batch, row.seq, 0);
        double key_at = reference_key_position(&s->call, row.batch, key);
        if (key_at > query_at) {
            for (; row.head < s->q.heads; row.head++) {
                assert_near(get_element(&s->scores, row.batch, row.seq, row.head, key), -ENDLESS,
                            0);
            }
            continue;
        }
        reference_rope_angles(model, DOUBLES(reference_distance(&s->options, query_at - key_at)),
                              &angles);
        for (; row.head < s->q.heads; row.head++) {
            read_turned(model, &angles, &s->q, row, q);
            read_turned(model, &at_zero, &s->k, key_row(s, row, key), k);
            assert_score(s, row, key, dot_of(q, k, s->q.dim),
                         reference_bound(fmax(fabs(query_at), fabs(key_at))));
        }
    }
}

static void fill_views(struct random *random, struct scoring *s, struct shape shape) {
    int64_t key_heads = random_int(random, 1, shape.heads);
    while (shape.heads % key_heads != 0) {
        key_heads--;
    }
    s->q = new_strided_tensor(random, random_dtype(random),
                              SHAPE(shape.batch, shape.seq, shape.heads, s->rope.dim));
    s->k = new_strided_tensor(random, random_dtype(random),
                              SHAPE(shape.batch, shape.dim, key_heads, s->rope.dim));
    s->scores = new_strided_tensor(random, random_dtype(random), shape);
    fill_random(random, &s->q, -1, 1);
    fill_random(random, &s->k, -1, 1);
}

static void random_scoring(struct random *random, int32_t isa, struct scoring *s) {
    do {
        s->rope = random_rope_options(random, layouts[random_int(random, 0, ROTATION_COUNT - 1)]);
    } while (s->rope.axis_count > 1 || s->rope.float32_angles);
    s->rope.isa = s->rope.threads = 0;
    struct position_range range = random_range(random, &s->rope);
    struct shape shape = random_score_shape(random);
    shape.seq = shape.seq > 64 ? 64 : shape.seq;
    shape.dim = shape.dim > 64 ? 64 : shape.dim;
    s->options = *REROPE(.isa = isa, .rope = &s->rope, .window = random_int(random, 1, shape.dim));
    s->options.leak = one_in(random, 2) ? random_real(random, 1, 16) : 0;
    s->options.scale = one_in(random, 2) ? random_real(random, -1, 1) : 0;
    s->call = random_score_call(random, shape, range);
    fill_views(random, s, shape);
}

static void score(const struct scoring *s) {
    assert_ok(posenc_rerope_apply_ex(new_rerope(&s->options), &s->q, &s->k, &s->scores, &s->call,
                                     &last_error));
}

static void random_calls_match_the_reference(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(300); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        struct scoring s;
        random_scoring(&random, isa, &s);
        score(&s);
        assert_scores_match(&s);
        assert_gaps_untouched(&s.scores);
        end_case();
    }
}

static void the_widest_heads_and_a_nope_layer_match_too(void **state) {
    int32_t isa = require_isa(state);
    const posenc_rope_options *ropes[] = {
        HALF_ROPE(.dim = 8192), ROPE(.layout = POSENC_LAYOUT_INTERLEAVED, .dim = 8192),
        ROPE(.layout = POSENC_LAYOUT_INTERLEAVED, .dim = 5003, .rotary_start = 3),
        ROPE(.layout = POSENC_LAYOUT_NONE, .dim = 33)};
    for (size_t i = 0; i < 2 * COUNT_OF(ropes); i++) {
        describe_case("%zu", i);
        struct random random = random_stream(i);
        struct scoring s = {.rope = *ropes[i / 2], .call = *CALL(.offset = 2)};
        s.options = *REROPE(.isa = isa, .rope = &s.rope, .window = 2, .leak = i % 2 ? 3 : 0);
        fill_views(&random, &s, SHAPE(1, 2, 2, 4));
        score(&s);
        assert_scores_match(&s);
        assert_gaps_untouched(&s.scores);
        end_case();
    }
}

/* The scores at distances from `least` to `most` are the dot products of these views. */
static void assert_products(const struct scoring *s, const posenc_tensor *q, const posenc_tensor *k,
                            int64_t least, int64_t most) {
    double query[64];
    double key[64];
    for (int64_t i = 0; i < row_count(q); i++) {
        struct row row = row_at(q, i);
        read_row(q, row, query);
        for (int64_t j = row.seq > most ? row.seq - most : 0; j <= row.seq - least; j++) {
            read_row(k, key_row(s, row, j), key);
            assert_score(s, row, j, dot_of(query, key, q->dim), reference_bound(0));
        }
    }
}

static void prefill(struct scoring *s, int32_t isa, int32_t layout, int64_t window, double leak) {
    struct random random = random_stream((uint64_t)layout);
    s->rope = *ROPE(.layout = layout, .dim = 64, .scaling = POSENC_SCALING_YARN, .factor = 4,
                    .original_length = 32);
    s->options = *REROPE(.isa = isa, .rope = &s->rope, .window = window, .leak = leak);
    s->call = *CALL(.offset = 0);
    fill_views(&random, s, SHAPE(1, 70, 4, 70));
    s->scores = new_tensor(POSENC_F32, shape_of(&s->scores));
    score(s);
}

static void a_window_as_long_as_the_sequence_is_plain_rope(void **state) {
    int32_t isa = require_isa(state);
    for (int i = 0; i < ROTATION_COUNT; i++) {
        struct scoring s;
        prefill(&s, isa, layouts[i], 70, 0);
        posenc_tensor in[] = {s.q, s.k};
        posenc_tensor out[] = {new_tensor(POSENC_F32, shape_of(&s.q)),
                               new_tensor(POSENC_F32, shape_of(&s.k))};
        assert_ok(posenc_rope_apply_ex(new_rope(&s.rope), in, out, 2, &s.call, &last_error));
        assert_products(&s, &out[0], &out[1], 0, 69);
    }
}

static const posenc_tensor *part_of(const struct scoring *s, const posenc_tensor *in,
                                    int32_t part) {
    posenc_tensor out = new_tensor(POSENC_F32, shape_of(in));
    assert_ok(posenc_rerope_rotate(new_rerope(&s->options), in, &out, part, &s->call, &last_error));
    return guarded_copy(&out, sizeof out);
}

static void the_near_and_far_rotations_give_the_same_scores(void **state) {
    int32_t isa = require_isa(state);
    for (int i = 0; i < 2 * ROTATION_COUNT; i++) {
        struct scoring s;
        prefill(&s, isa, layouts[i / 2], 20, i % 2 ? 2.5 : 0);
        assert_products(&s, part_of(&s, &s.q, POSENC_REROPE_NEAR),
                        part_of(&s, &s.k, POSENC_REROPE_NEAR), 0, 19);
        assert_products(&s, part_of(&s, &s.q, POSENC_REROPE_FAR_QUERY),
                        part_of(&s, &s.k, POSENC_REROPE_FAR_KEY), 20, 69);
        end_case();
    }
}

/* Threads share out the tiles of a prefill, and the keys of one query. */
static void decoding_equals_prefill_on_any_number_of_threads(void **state) {
    int32_t isa = require_isa(state);
    for (int i = 0; i < property_cases(4); i++) {
        struct random random = random_stream((uint64_t)i);
        struct scoring s = {.rope = *HALF_ROPE(.dim = 40),
                            .call = *CALL(.offset = 1400, .threads = i % 2 ? 1 : 3)};
        s.options = *REROPE(.isa = isa, .rope = &s.rope, .window = 300, .leak = i & 2 ? 0 : 4);
        fill_views(&random, &s, SHAPE(2, 70, 12, 1500));
        score(&s);
        const posenc_rerope *rerope = new_rerope(&s.options);
        for (int64_t t = 0; t < s.q.seq; t += 23) {
            posenc_tensor q = slice_seq(&s.q, t, 1);
            posenc_tensor expected = slice_seq(&s.scores, t, 1);
            posenc_tensor out = new_tensor(expected.dtype, shape_of(&expected));
            assert_ok(posenc_rerope_apply(rerope, &q, &s.k, &out, 1400 + t, &last_error));
            assert_same_bits(&out, &expected);
        }
        s.q.seq = s.scores.seq = s.q.batch = s.scores.batch = 1;
        assert_scores_match(&s);
        end_case();
    }
}

static void bad_options_are_refused(void **state) {
    (void)state;
    const posenc_rope_options *rope = HALF_ROPE(.dim = 4);
    const struct {
        const posenc_rerope_options *options;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {REROPE(.window = 4), INVALID, "rope|NULL"},
        {REROPE(.rope = rope), INVALID, "window|0"},
        {REROPE(.rope = rope, .window = MAX_POSITION + 1), RANGE, "window"},
        {REROPE(.rope = rope, .window = 4, .leak = 0.5), INVALID, "leak|0.5"},
        {REROPE(.rope = rope, .window = 4, .leak = ENDLESS), INVALID, "leak"},
        {REROPE(.rope = rope, .window = 4, .scale = NOT_A_NUMBER), INVALID, "scale"},
        {REROPE(.rope = rope, .window = 4, .reserved = 1), INVALID, "reserved"},
        {REROPE(.rope = ROPE(.dim = 4), .window = 4), INVALID, "layout"},
        {REROPE(.rope = CHANGED(*rope, it.layout = POSENC_LAYOUT_COMPAT_ROLL), .window = 4),
         INVALID, "layout|not a rotation"},
        {REROPE(.rope = CHANGED(*rope, it.layout = POSENC_LAYOUT_COMPAT_TILED), .window = 4),
         INVALID, "layout|not a rotation"},
        {REROPE(.rope = CHANGED(*rope, it.axis_count = 2), .window = 4), INVALID, "axis_count|2"},
        {REROPE(.rope = CHANGED(*rope, it.threads = 2), .window = 4), INVALID, "rope.threads|2"},
        {REROPE(.rope = CHANGED(*rope, it.dim = 8194), .window = 4), RANGE, "rope.dim|8194"},
    };
    assert_creation_refused(rerope, cases);
}

static void an_amplitude_whose_square_could_overflow_is_refused(void **state) {
    (void)state;
    const posenc_rope_options ropes[] = {*HALF_ROPE(.dim = 4, .amplitude = 0x1p57),
                                         *HALF_ROPE(.dim = 4, .scaling = POSENC_SCALING_YARN,
                                                    .factor = 2, .original_length = 64,
                                                    .mscale = 1e20, .mscale_all_dim = 1)};
    for (size_t i = 0; i < COUNT_OF(ropes); i++) {
        posenc_rerope *handle = NULL;
        assert_refused(
            posenc_rerope_create(REROPE(.window = 2, .rope = &ropes[i]), &handle, &last_error),
            RANGE, "amplitude|mscale");
        assert_null(handle);
    }
    new_rerope(REROPE(.window = 2, .rope = HALF_ROPE(.dim = 4, .amplitude = 0x1p56)));
}

static void the_rotations_options_may_be_longer_while_their_tail_is_zero(void **state) {
    (void)state;
    struct {
        posenc_rope_options options;
        int64_t tail[64];
    } longer = {*HALF_ROPE(.dim = 4), {0}};
    longer.options.size = sizeof longer;
    const posenc_rerope_options *options = REROPE(.window = 4, .rope = &longer.options);
    new_rerope(options);
    longer.tail[63] = 1;
    posenc_rerope *handle = NULL;
    assert_refused(posenc_rerope_create(options, &handle, &last_error), UNSUPPORTED, "rope|size");
}

static void bad_calls_are_refused(void **state) {
    (void)state;
    struct random random = random_stream(0);
    const posenc_rerope *rerope = new_rerope(
        REROPE(.window = 2, .rope = HALF_ROPE(.dim = 4, .scaling = POSENC_SCALING_DYNAMIC_NTK,
                                              .factor = 2, .original_length = 16)));
    posenc_tensor q = random_tensor(&random, POSENC_F32, SHAPE(1, 1, 3, 4));
    posenc_tensor k = random_tensor(&random, POSENC_F32, SHAPE(1, 4, 3, 4));
    posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 1, 3, 4));
    const struct {
        const posenc_tensor *k, *scores;
        const posenc_call *call;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {CHANGED(k, it.heads = 2), &out, CALL(.offset = 0), INVALID, "k.heads|2|divide"},
        {CHANGED(k, it.heads = 0), &out, CALL(.offset = 0), INVALID, "k.heads|0|divide"},
        {CHANGED(k, it.dim = 2), &out, CALL(.offset = 0), INVALID, "k.dim|2"},
        {CHANGED(k, it.seq = 3), &out, CALL(.offset = 0), INVALID, "scores.dim|keys"},
        {&k, &q, CALL(.offset = 0), INVALID, "scores|q"},
        {&k, CHANGED(out, it.data = k.data), CALL(.offset = 0), INVALID, "scores|k"},
        {&k, &out, CALL(.offset = 16), RANGE, "sequence_length|17"},
        {&k, &out, CALL(.operation = POSENC_OP_BACKWARD), UNSUPPORTED, "operation"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("row %zu", i);
        assert_refused(posenc_rerope_apply_ex(rerope, &q, cases[i].k, cases[i].scores,
                                              cases[i].call, &last_error),
                       cases[i].status, cases[i].cause);
    }
    assert_refused(posenc_rerope_rotate(rerope, &q, &out, 0, CALL(.offset = 0), &last_error),
                   INVALID, "part|0");
    assert_untouched(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(random_calls_match_the_reference),
        ISA_TESTS(the_widest_heads_and_a_nope_layer_match_too),
        ISA_TESTS(a_window_as_long_as_the_sequence_is_plain_rope),
        ISA_TESTS(the_near_and_far_rotations_give_the_same_scores),
        ISA_TESTS(decoding_equals_prefill_on_any_number_of_threads),
        TEST(an_amplitude_whose_square_could_overflow_is_refused),
        TEST(bad_options_are_refused),
        TEST(the_rotations_options_may_be_longer_while_their_tail_is_zero),
        TEST(bad_calls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
