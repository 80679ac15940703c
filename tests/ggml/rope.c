/* Each row of the ggml table in docs/migrating.md, against ggml's own operation. */
#include "support/support.h"

#include <ggml-cpu.h>
#include <ggml.h>

enum { TOKENS = 12, HEADS = 2, DIM = 128, PAIRS = DIM / 2, GGML_AXES = 4, FARTHEST = 250 };

/* ggml's angles are float32, and the amplitudes here are below 2. */
static const double AGREES = 2 * (1e-6 + 4e-7 * FARTHEST);
static const double DIFFERS = 20 * AGREES;

/* The arguments of ggml_rope_ext() and ggml_rope_multi(). */
struct ggml_rope {
    int mode, n_dims, sections[GGML_AXES], n_ctx_orig;
    float freq_base, freq_scale, ext_factor, attn_factor, beta_fast, beta_slow;
    const double *factors;
    bool last_axis_repeats_first; /* not an argument: it chooses the positions */
};

static struct ggml_rope plain(int mode) {
    return (struct ggml_rope){
        .mode = mode, .n_dims = DIM, .freq_base = 10000, .freq_scale = 1, .attn_factor = 1};
}

static struct ggml_rope with_sections(int mode, int first, int second, int third, int fourth) {
    struct ggml_rope rope = plain(mode);
    memcpy(rope.sections, (int[]){first, second, third, fourth}, sizeof rope.sections);
    return rope;
}

static struct ggml_rope yarn(void) {
    struct ggml_rope rope = plain(GGML_ROPE_TYPE_NEOX);
    rope.freq_scale = 0.125F;
    rope.ext_factor = 1;
    rope.n_ctx_orig = 512;
    rope.beta_fast = 16;
    rope.beta_slow = 2;
    return rope;
}

static posenc_rope_options half(void) {
    return (posenc_rope_options){
        .size = sizeof(posenc_rope_options), .layout = POSENC_LAYOUT_HALF, .dim = DIM};
}

static posenc_rope_options half_with_axes(int32_t layout, int32_t count, const int32_t *sections) {
    posenc_rope_options options = half();
    options.axis_layout = layout;
    options.axis_count = count;
    options.sections = sections;
    return options;
}

static posenc_rope_options half_with_yarn(void) {
    posenc_rope_options options = half();
    options.scaling = POSENC_SCALING_YARN;
    options.factor = 8;
    options.original_length = 512;
    options.beta_fast = 16;
    options.beta_slow = 2;
    return options;
}

static void free_context(void *context) {
    ggml_free(context);
}

static void destroy_rope(void *rope) {
    posenc_rope_destroy(rope);
}

static posenc_tensor view_of(const struct ggml_tensor *t) {
    posenc_tensor view = posenc_tensor_bshd(t->data, POSENC_F32, 1, t->ne[2], t->ne[1], t->ne[0]);
    view.head_stride = (int64_t)(t->nb[1] / sizeof(float));
    view.seq_stride = (int64_t)(t->nb[2] / sizeof(float));
    return view;
}

static struct ggml_tensor *new_positions(struct ggml_context *context, struct ggml_rope rope) {
    int64_t count = rope.mode & GGML_ROPE_TYPE_MROPE ? GGML_AXES * TOKENS : TOKENS;
    struct ggml_tensor *positions = ggml_new_tensor_1d(context, GGML_TYPE_I32, count);
    struct random random = random_stream(1);
    int32_t *values = positions->data;
    for (int64_t i = 0; i < count; i++) {
        bool repeated = rope.last_axis_repeats_first && i >= 3 * TOKENS;
        values[i] = repeated ? values[i % TOKENS] : (int32_t)random_int(&random, 0, FARTHEST);
    }
    return positions;
}

static struct ggml_tensor *run_ggml(struct ggml_context *context, struct ggml_tensor *x,
                                    struct ggml_tensor *positions, struct ggml_rope r) {
    struct ggml_tensor *factors = NULL;
    if (r.factors) {
        factors = ggml_new_tensor_1d(context, GGML_TYPE_F32, PAIRS);
        for (int i = 0; i < PAIRS; i++) {
            ((float *)factors->data)[i] = (float)r.factors[i];
        }
    }
    struct ggml_tensor *y =
        r.mode & GGML_ROPE_TYPE_MROPE
            ? ggml_rope_multi(context, x, positions, factors, r.n_dims, r.sections, r.mode,
                              r.n_ctx_orig, r.freq_base, r.freq_scale, r.ext_factor, r.attn_factor,
                              r.beta_fast, r.beta_slow)
            : ggml_rope_ext(context, x, positions, factors, r.n_dims, r.mode, r.n_ctx_orig,
                            r.freq_base, r.freq_scale, r.ext_factor, r.attn_factor, r.beta_fast,
                            r.beta_slow);
    struct ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, y);
    assert_int_equal(ggml_graph_compute_with_ctx(context, graph, 1), GGML_STATUS_SUCCESS);
    return y;
}

/* The largest difference between the two rotations, which read the same heads and positions. */
static double difference(struct ggml_rope rope, posenc_rope_options options) {
    struct ggml_context *context =
        destroy_later(free_context, ggml_init((struct ggml_init_params){.mem_size = 1 << 20}));
    struct ggml_tensor *x = ggml_new_tensor_3d(context, GGML_TYPE_F32, DIM, HEADS, TOKENS);
    struct ggml_tensor *positions = new_positions(context, rope);
    struct random random = random_stream(0);
    posenc_tensor in = view_of(x), out = new_tensor(POSENC_F32, shape_of(&in));
    fill_random(&random, &in, -1, 1);
    const float *theirs = run_ggml(context, x, positions, rope)->data;

    int64_t axes = options.axis_count ? options.axis_count : 1;
    posenc_tensor ids = posenc_tensor_bhsd(positions->data, POSENC_I32, 1, axes, TOKENS, 1);
    posenc_call call = {.size = sizeof call, .ids = &ids};
    posenc_rope *handle;
    assert_ok(posenc_rope_create(&options, &handle, &last_error));
    destroy_later(destroy_rope, handle);
    assert_ok(posenc_rope_apply_ex(handle, &in, &out, 1, &call, &last_error));

    double largest = 0;
    for (int i = 0; i < TOKENS * HEADS * DIM; i++) {
        double apart = fabs((double)((const float *)out.data)[i] - theirs[i]);
        assert_false(isnan(apart));
        largest = fmax(largest, apart);
    }
    return largest;
}

#define assert_agrees(rope, options) assert_near(difference(rope, options), 0, AGREES)
#define assert_differs(rope, options) assert_true(difference(rope, options) > DIFFERS)

static void normal_is_interleaved_and_neox_is_half(void **state) {
    (void)state;
    posenc_rope_options interleaved = half();
    interleaved.layout = POSENC_LAYOUT_INTERLEAVED;
    assert_agrees(plain(GGML_ROPE_TYPE_NORMAL), interleaved);
    assert_agrees(plain(GGML_ROPE_TYPE_NEOX), half());
    assert_differs(plain(GGML_ROPE_TYPE_NORMAL), half());
}

static void mrope_is_sections(void **state) {
    (void)state;
    struct ggml_rope rope = with_sections(GGML_ROPE_TYPE_MROPE, 16, 24, 24, 0);
    assert_agrees(rope, half_with_axes(POSENC_AXES_SECTIONS, 4, rope.sections));
    rope = with_sections(GGML_ROPE_TYPE_MROPE, 8, 10, 12, 34);
    assert_agrees(rope, half_with_axes(POSENC_AXES_SECTIONS, 4, rope.sections));
}

static void imrope_gives_leftover_pairs_to_its_fourth_axis(void **state) {
    (void)state;
    struct ggml_rope rope = with_sections(GGML_ROPE_TYPE_IMROPE, 24, 20, 20, 0);
    int32_t pair_axes[PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        pair_axes[i] = i / 3 < rope.sections[i % 3] ? i % 3 : 3;
    }
    posenc_rope_options options = half_with_axes(POSENC_AXES_EXPLICIT, 4, NULL);
    options.pair_axes = pair_axes;
    options.pair_count = PAIRS;
    assert_agrees(rope, options);
    assert_differs(rope, half_with_axes(POSENC_AXES_CYCLED, 3, rope.sections));
}

static void imrope_is_three_cycled_axes_where_leftovers_do_not_matter(void **state) {
    (void)state;
    struct ggml_rope rope = with_sections(GGML_ROPE_TYPE_IMROPE, 22, 21, 21, 0);
    assert_agrees(rope, half_with_axes(POSENC_AXES_CYCLED, 3, rope.sections));
    rope = with_sections(GGML_ROPE_TYPE_IMROPE, 24, 20, 20, 0);
    rope.last_axis_repeats_first = true;
    assert_agrees(rope, half_with_axes(POSENC_AXES_CYCLED, 3, rope.sections));
    assert_differs(rope, half_with_axes(POSENC_AXES_CYCLED, 4, rope.sections));
}

static void vision_is_two_axial_sections_over_the_whole_head(void **state) {
    (void)state;
    struct ggml_rope rope = with_sections(GGML_ROPE_TYPE_VISION, 32, 32, 32, 32);
    rope.n_dims = DIM / 2;
    assert_agrees(rope, half_with_axes(POSENC_AXES_AXIAL, 2, rope.sections));
    assert_differs(rope, half_with_axes(POSENC_AXES_SECTIONS, 2, rope.sections));
}

static void n_dims_and_freq_base(void **state) {
    (void)state;
    struct ggml_rope rope = plain(GGML_ROPE_TYPE_NEOX);
    posenc_rope_options options = half();
    options.rotary_dim = rope.n_dims = 48;
    options.base = rope.freq_base = 500000;
    assert_agrees(rope, options);
    rope.mode = GGML_ROPE_TYPE_NORMAL;
    options.layout = POSENC_LAYOUT_INTERLEAVED;
    assert_agrees(rope, options);
}

static void freq_scale_alone_is_linear(void **state) {
    (void)state;
    struct ggml_rope rope = yarn();
    rope.ext_factor = 0;
    posenc_rope_options options = half();
    options.scaling = POSENC_SCALING_LINEAR;
    options.factor = 1 / rope.freq_scale;
    assert_agrees(rope, options);
}

static void ext_factor_of_one_is_yarn(void **state) {
    (void)state;
    posenc_rope_options options = half_with_yarn();
    assert_agrees(yarn(), options);
    options.beta_fast = options.beta_slow = 0;
    assert_differs(yarn(), options);
}

static void attn_factor_is_the_amplitude_times_yarns_own(void **state) {
    (void)state;
    struct ggml_rope rope = plain(GGML_ROPE_TYPE_NEOX);
    posenc_rope_options options = half();
    options.amplitude = rope.attn_factor = 1.25F;
    assert_agrees(rope, options);

    rope = yarn();
    options = half_with_yarn();
    options.amplitude = rope.attn_factor = 1.25F;
    assert_differs(rope, options);
    options.amplitude *= 1 + 0.1 * log(options.factor);
    assert_agrees(rope, options);
}

static void frequency_factors_go_with_any_scaling(void **state) {
    (void)state;
    double factors[PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        factors[i] = 1 + i / 8.0;
    }
    struct ggml_rope theirs[] = {plain(GGML_ROPE_TYPE_NEOX), plain(GGML_ROPE_TYPE_NEOX), yarn()};
    posenc_rope_options ours[] = {half(), half(), half_with_yarn()};
    theirs[1].freq_scale = 0.25F;
    ours[1].scaling = POSENC_SCALING_LINEAR;
    ours[1].factor = 4;
    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        describe_case("scaling %d", ours[i].scaling);
        theirs[i].factors = factors;
        assert_differs(theirs[i], ours[i]);
        ours[i].frequency_factors = factors;
        ours[i].pair_count = PAIRS;
        assert_agrees(theirs[i], ours[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(normal_is_interleaved_and_neox_is_half),
        TEST(mrope_is_sections),
        TEST(imrope_gives_leftover_pairs_to_its_fourth_axis),
        TEST(imrope_is_three_cycled_axes_where_leftovers_do_not_matter),
        TEST(vision_is_two_axial_sections_over_the_whole_head),
        TEST(n_dims_and_freq_base),
        TEST(freq_scale_alone_is_linear),
        TEST(ext_factor_of_one_is_yarn),
        TEST(attn_factor_is_the_amplitude_times_yarns_own),
        TEST(frequency_factors_go_with_any_scaling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
