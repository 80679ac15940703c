/* The rotations of vision towers and of diffusion models. */
#include "segments.h"

#define EIGHT "'hidden_size': 16, 'num_attention_heads': 2"

/* A head of 8 channels has 4 pairs. Each digit of `axes` is one's axis. */
static void expect(const posenc_config *tower, int32_t layout, const char *axes,
                   const double *frequencies) {
    const posenc_rope_info rope = rope_of(tower, 0, 0);
    assert_int_equal(options_of(tower, 0).layout, layout);
    assert_int_equal(rope.pair_count, 4);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(rope.pair_axes[i], axes[i] - '0');
        assert_relative(rope.frequencies[i], frequencies[i], 1e-12);
    }
    assert_null(posenc_config_warning(tower, 0));
}

static const posenc_config *vision_of(const char *fixture) {
    return tower_of(parsed(fixture), "vision");
}

static void each_tower_shares_its_pairs_out(void **state) {
    (void)state;
    const double twice[] = {1, 0.01, 1, 0.01}, turn = 2 * acos(-1);
    expect(vision_of(VISION("qwen3_vl", EIGHT ", 'model_type': 'qwen3_vl'")), POSENC_LAYOUT_HALF,
           "0011", twice);
    expect(vision_of(VISION("qwen2_vl", "'embed_dim': 16, 'hidden_size': 64, 'num_heads': 2")),
           POSENC_LAYOUT_HALF, "0011", twice);
    expect(vision_of(VISION("llama4", EIGHT)), POSENC_LAYOUT_INTERLEAVED, "0011", twice);
    expect(vision_of(VISION("mistral3", EIGHT)), POSENC_LAYOUT_HALF, "0011",
           (double[]){1, 0.01, 0.1, 0.001});
    expect(parsed(OF("dinov3_vit", EIGHT ", 'pos_embed_rescale': 2")), POSENC_LAYOUT_HALF, "0011",
           (double[]){turn, turn / 10, turn, turn / 10});
    const posenc_config *gemma = vision_of(VISION(
        "gemma4", "'head_dim': 8, 'rope_parameters': {'rope_type': 'axial', 'rope_theta': 4}"));
    expect(gemma, POSENC_LAYOUT_HALF, "0011", (double[]){1, 0.5, 1, 0.5});
    assert_int_equal(options_of(gemma, 0).block_dim, 4);
}

static void a_diffusion_model_is_its_own_tower(void **state) {
    (void)state;
    const posenc_config *flux = parsed(
        CLASS("FluxTransformer2DModel", ", 'attention_head_dim': 8, 'axes_dims_rope': [2, 4, 2]"));
    expect(flux, POSENC_LAYOUT_INTERLEAVED, "0112", (double[]){1, 1, 0.01, 1});
    assert_int_equal(info_of(flux).layers, 19 + 38);
    expect(parsed(CLASS("WanTransformer3DModel", ", 'attention_head_dim': 8")),
           POSENC_LAYOUT_INTERLEAVED, "0012", (double[]){1, 0.01, 1, 1});
    const posenc_config *rebased = parsed(CLASS("FluxTransformer2DModel", ", 'rope_theta': 5"));
    assert_non_null(strstr(posenc_config_warning(rebased, 0), "rope_theta is 5"));
}

static void a_tower_may_add_a_table_too(void **state) {
    (void)state;
    const posenc_config *tower = vision_of(VISION("qwen3_vl", "'num_position_embeddings': 9"));
    posenc_learned_options table = {.size = sizeof table};
    assert_ok(posenc_config_learned_options(tower, &table, &last_error));
    assert_int_equal(layer_of(tower, 0).encodings, POSENC_ENCODING_ROPE);
    assert_int_equal(table.grid_width, 3);
    assert_int_equal(table.interpolation, POSENC_INTERPOLATION_BILINEAR);
    assert_int_equal(table.align_corners, 1);
}

static void a_tower_that_cannot_be_read_leaves_the_text_model(void **state) {
    (void)state;
    const struct {
        const char *fixture, *cause;
        posenc_status status;
    } cases[] = {
        {TYPE("qwen2_vl"), "vision_config is missing", POSENC_ERROR_INVALID},
        {VISION("qwen3_vl", "'hidden_size': 96"), "hidden_size is 96|3 pairs",
         POSENC_ERROR_INVALID},
        {VISION("qwen3_vl", "'head_dim': 8"), "head_dim is 8", POSENC_ERROR_INVALID},
        {VISION("mistral3", "'model_type': 'other'"), "other|unknown", POSENC_ERROR_UNSUPPORTED},
        {VISION("llama4", "'rope_scaling': {'type': 'linear', 'factor': 2}"), "no such scaling",
         POSENC_ERROR_UNSUPPORTED}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const posenc_config *tower = NULL;
        assert_refused(posenc_config_tower(parsed(cases[i].fixture), "vision", &tower, &last_error),
                       cases[i].status, cases[i].cause);
        assert_null(tower);
    }
}

static void widths_of_axes_must_fill_a_head(void **state) {
    (void)state;
    const char *const fixtures[] = {
        CLASS("FluxTransformer2DModel", ", 'attention_head_dim': 64"),
        CLASS("FluxTransformer2DModel", ", 'axes_dims_rope': []"),
        CLASS("FluxTransformer2DModel", ", 'axes_dims_rope': [15, 57, 56]"),
        CLASS("FluxTransformer2DModel", ", 'axes_dims_rope': [128, 0, 0, 0, 0, 0, 0, 0, 0]"),
        CLASS("QwenImageTransformer2DModel", ", 'axes_dims_rope': [130, -2]"),
        CLASS("QwenImageTransformer2DModel", ", 'axes_dims_rope': 128")};
    posenc_config *config = NULL;
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        assert_refused(try_parse(fixtures[i], &config), POSENC_ERROR_INVALID, "axes_dims_rope");
    }
    assert_refused(try_parse(CLASS("UNet2DModel", ""), &config), POSENC_ERROR_UNSUPPORTED,
                   "_class_name|UNet2DModel");
    assert_refused(try_parse(OF("llama", "'rope_parameters': {'rope_type': 'axial'}"), &config),
                   POSENC_ERROR_UNSUPPORTED, "axial");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_tower_shares_its_pairs_out),
        TEST(a_diffusion_model_is_its_own_tower),
        TEST(a_tower_may_add_a_table_too),
        TEST(a_tower_that_cannot_be_read_leaves_the_text_model),
        TEST(widths_of_axes_must_fill_a_head),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
