/* The ids of prompts, and of towers' patches. */
#include "segments.h"

#include <fenv.h>

#define IDS(...) LIST(double, __VA_ARGS__)

static posenc_positions_info described(const posenc_config *config, const posenc_segment *segments,
                                       size_t count) {
    posenc_positions_info info = {.size = sizeof info};
    assert_ok(posenc_config_describe_positions(config, segments, count, &info, &last_error));
    return info;
}

/* Checks each dtype that holds the ids, in a view with random strides. */
static void expect(const posenc_config *config, const posenc_segment *segments, size_t count,
                   const double *expected, size_t values, double expected_next) {
    const posenc_positions_info info = described(config, segments, count);
    assert_int_equal(info.tokens * info.axes, values);
    assert_near(info.next, expected_next, 0);
    bool fractional = false;
    for (size_t i = 0; i < values; i++) {
        fractional |= expected[i] != floor(expected[i]);
    }
    assert_int_equal(info.fractional, fractional);

    const int32_t dtypes[] = {POSENC_F64, POSENC_F32, POSENC_I64, POSENC_I32};
    const bool is_whole = expected_next == floor(expected_next);
    struct random random = random_stream(values);
    for (size_t i = 0; i < (fractional ? 2U : 4U); i++) {
        const posenc_tensor ids =
            new_strided_tensor(&random, dtypes[i], SHAPE(1, info.tokens, info.axes, 1));
        int64_t next = -1;
        assert_ok(posenc_config_positions(config, segments, count, &ids, is_whole ? &next : NULL,
                                          &last_error));
        assert_values(&ids, expected, dtypes[i] == POSENC_F32 ? 3e-8 : 1e-15);
        assert_gaps_untouched(&ids);
        assert_int_equal(next, is_whole ? (int64_t)expected_next : -1);
    }
}

static const posenc_config *vision_of(const char *fixture) {
    return tower_of(parsed(fixture), "vision");
}

// clang-format off
static void text_counts_on_every_axis(void **state) {
    (void)state;
    expect(parsed(TYPE("llama")), SEGMENTS(TEXT(2), TEXT(0), TEXT(1)), IDS(0, 1, 2), 3);
    expect(parsed(TYPE("bloom")), SEGMENTS(TEXT(2)), IDS(0, 1), 2);
    expect(parsed(TYPE("qwen2_vl_text")), SEGMENTS(TEXT(2)), IDS(0,0,0, 1,1,1), 2);
    expect(parsed(VISION("qwen2_vl", "'spatial_merge_size': 0")), SEGMENTS(TEXT(1)), IDS(0,0,0), 1);
}

static void decoding_goes_on_from_the_largest_id_and_not_the_token_count(void **state) {
    (void)state;
    expect(parsed(TYPE("qwen2_vl")), SEGMENTS(TEXT(3), IMAGE(4, 6)),
           IDS(0,0,0, 1,1,1, 2,2,2, 3,3,3, 3,3,4, 3,3,5, 3,4,3, 3,4,4, 3,4,5), 6);
    expect(parsed(VISION("qwen3_vl", "'spatial_merge_size': 3")),
           SEGMENTS(IMAGE(6, 3), TEXT(1), VIDEO(1, 3, 6, 0), IMAGE(3, 3)),
           IDS(0,0,0, 0,1,0, 2,2,2, 3,3,3, 3,3,4, 5,5,5), 6);
}

static void each_family_times_a_video_in_its_own_way(void **state) {
    (void)state;
    expect(parsed(TYPE("qwen2_vl")), SEGMENTS(VIDEO(3, 2, 2, 9), TEXT(1)),
           IDS(0,0,0, 1,0,0, 2,0,0, 3,3,3), 4);
    expect(parsed(TYPE("ernie4_5_vl_moe")), SEGMENTS(VIDEO(4, 2, 2, 0), IMAGE(2, 2)),
           IDS(0,0,0, 1,0,0, 2,2,2), 3);
    expect(parsed(VISION("qwen2_5_vl", "'tokens_per_second': 2")),
           SEGMENTS(VIDEO(2, 2, 2, 2.5), TEXT(1), VIDEO(2, 2, 2, 0)),
           IDS(0,0,0, 5,0,0, 6,6,6, 7,7,7, 9,7,7), 10);
    expect(parsed(VISION("qwen2_5_vl", "'tokens_per_second': 2")), SEGMENTS(VIDEO(4, 2, 2, 0.25)),
           IDS(0,0,0, 0,0,0, 1,0,0, 1,0,0), 2);
    expect(parsed(OMNI("qwen2_5_omni", "")), SEGMENTS(VIDEO(2, 2, 2, 0.5), TEXT(1)),
           IDS(0,0,0, 12,0,0, 13,13,13), 14);
    const posenc_config *omni = parsed(OMNI("qwen3_omni_moe", ", 'position_id_per_seconds': 13"));
    expect(omni, SEGMENTS(VIDEO(2, 2, 2, 0.5), TEXT(1)), IDS(0,0,0, 6.5,0,0, 7.5,7.5,7.5), 8.5);
    expect(omni, SEGMENTS(VIDEO(3, 2, 2, 0.5)), IDS(0,0,0, 6.5,0,0, 13,0,0), 14);
    expect(omni, SEGMENTS(VIDEO(3, 2, 2, 2)), IDS(0,0,0, 26,0,0, 52,0,0), 53);
}

static void an_image_of_glm_4v_9b_takes_one_position(void **state) {
    (void)state;
    expect(parsed(OF("chatglm", TINY ", 'kv_channels': 4, 'vision_config': {}")),
           SEGMENTS(TEXT(2), IMAGE(4, 4), TEXT(1)), IDS(0, 1, 2, 2, 2, 2, 3), 4);
}

static void a_diffusion_model_may_stretch_or_crop_its_grid(void **state) {
    (void)state;
    expect(parsed(CLASS("PixArtTransformer2DModel", ", 'sample_size': 6")), SEGMENTS(IMAGE(1, 2)),
           IDS(0,0, 1.5,0), 0);
    expect(parsed(CLASS("SD3Transformer2DModel", ", 'sample_size': 4, 'pos_embed_max_size': 4")),
           SEGMENTS(IMAGE(1, 3)), IDS(0,0.5, 0.5,0.5, 1,0.5), 0);
}

static void a_tower_sees_cells_windows_or_rows(void **state) {
    (void)state;
    expect(vision_of(VISION("qwen2_vl", "")), SEGMENTS(IMAGE(2, 4), VIDEO(2, 2, 2, 0)),
           IDS(0,0, 0,1, 1,0, 1,1, 0,2, 0,3, 1,2, 1,3,
               0,0, 0,1, 1,0, 1,1, 0,0, 0,1, 1,0, 1,1), 0);
    expect(vision_of(VISION("qwen2_5_vl", "'spatial_merge_size': 1, 'window_size': 28")),
           SEGMENTS(IMAGE(3, 3)), IDS(0,0, 0,1, 1,0, 1,1, 0,2, 1,2, 2,0, 2,1, 2,2), 0);
    expect(vision_of(VISION("mistral3", "")), SEGMENTS(IMAGE(2, 3), IMAGE(1, 1)),
           IDS(0,0, 0,1, 0,2, 1,0, 1,1, 1,2, 0,0), 0);
    expect(vision_of(VISION("gemma4", "")), SEGMENTS(IMAGE(2, 2)), IDS(0,0, 1,0, 0,1, 1,1), 0);
    expect(vision_of(VISION("llama4", "'image_size': 28")), SEGMENTS(IMAGE(2, 2)),
           IDS(1,1, 2,1, 1,2, 2,2), 0);
    expect(parsed(TYPE("dinov3_vit")), SEGMENTS(IMAGE(2, 3)),
           IDS(-0.5,-2./3, -0.5,0, -0.5,2./3, 0.5,-2./3, 0.5,0, 0.5,2./3), 0);
}

static void a_table_is_indexed_from_after_its_class_tokens(void **state) {
    (void)state;
    expect(parsed(TYPE("vit")), SEGMENTS(IMAGE(2, 3), IMAGE(1, 1)), IDS(1, 2, 3, 4, 5, 6, 1), 0);
    expect(vision_of(VISION("gemma3", "")), SEGMENTS(IMAGE(1, 2)), IDS(0, 1), 0);
    expect(parsed(TYPE("vit_mae")), SEGMENTS(IMAGE(2, 2)), IDS(0,0, 1,0, 0,1, 1,1), 0);
}

static void diffusion_models_place_text_beside_grids(void **state) {
    (void)state;
    expect(parsed(CLASS("FluxTransformer2DModel", "")), SEGMENTS(TEXT(2), IMAGE(1, 2), IMAGE(2, 1)),
           IDS(0,0,0, 0,0,0, 0,0,0, 0,0,1, 1,0,0, 1,1,0), 0);
    expect(parsed(CLASS("Flux2Transformer2DModel", "")), SEGMENTS(TEXT(2), IMAGE(1, 2), IMAGE(1, 1)),
           IDS(0,0,0,0, 0,0,0,1, 0,0,0,0, 0,0,1,0, 10,0,0,0), 0);
    expect(parsed(CLASS("QwenImageTransformer2DModel", "")),
           SEGMENTS(TEXT(2), IMAGE(2, 1), IMAGE(1, 5)),
           IDS(2,2,2, 3,3,3, 0,-1,-1, 0,0,-1, 1,-1,-3, 1,-1,-2, 1,-1,-1, 1,-1,0, 1,-1,1), 0);
    expect(parsed(CLASS("WanTransformer3DModel", "")), SEGMENTS(VIDEO(2, 1, 2, 0)),
           IDS(0,0,0, 0,0,1, 1,0,0, 1,0,1), 0);
}
// clang-format on

static void nothing_is_an_empty_prompt(void **state) {
    (void)state;
    const posenc_config *config = parsed(TYPE("qwen2_vl"));
    const posenc_tensor ids = posenc_tensor_bshd(NULL, POSENC_I32, 1, 0, 3, 1);
    int64_t next = -1;
    assert_int_equal(described(config, NULL, 0).tokens, 0);
    assert_ok(posenc_config_positions(config, NULL, 0, &ids, &next, &last_error));
    assert_int_equal(next, 0);
}

static void the_next_position_needs_no_ids_however_long_the_prompt(void **state) {
    (void)state;
    const int64_t most = INT64_C(1) << 32;
    int64_t next = 0;
    assert_ok(posenc_config_positions(parsed(TYPE("llama")), SEGMENTS(TEXT(most)), NULL, &next,
                                      &last_error));
    assert_int_equal(next, most);
    const posenc_positions_info info =
        described(parsed(TYPE("qwen2_vl")), SEGMENTS(IMAGE(1 << 17, 1 << 17)));
    assert_int_equal(info.tokens, most);
    assert_near(info.next, 1 << 16, 0);
}

static void a_longer_segment_is_the_arrays_stride(void **state) {
    (void)state;
    struct {
        posenc_segment known;
        int64_t newer;
    } segments[] = {{TEXT(1), 0}, {IMAGE(2, 4), 0}};
    segments[0].known.size = segments[1].known.size = sizeof segments[0];
    const posenc_config *config = parsed(TYPE("qwen2_vl"));
    expect(config, &segments[0].known, 2, IDS(0, 0, 0, 1, 1, 1, 1, 1, 2), 3);
    segments[1].newer = 1;
    assert_refused(posenc_config_positions(config, &segments[0].known, 2, NULL, NULL, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "segments[1]|byte");
}

/* Rounded down, 0.04 seconds would end just before the first tick. */
static void the_hosts_rounding_mode_changes_no_id(void **state) {
    (void)state;
    const posenc_config *config = parsed(OMNI("qwen2_5_omni", ""));
    const posenc_segment video = VIDEO(2, 2, 2, 0.04);
    int64_t next = 0;
    fesetround(FE_DOWNWARD);
    const posenc_status status = posenc_config_positions(config, &video, 1, NULL, &next, NULL);
    const int mode = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(status, POSENC_OK);
    assert_int_equal(mode, FE_DOWNWARD);
    assert_int_equal(next, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(text_counts_on_every_axis),
        TEST(decoding_goes_on_from_the_largest_id_and_not_the_token_count),
        TEST(each_family_times_a_video_in_its_own_way),
        TEST(an_image_of_glm_4v_9b_takes_one_position),
        TEST(a_diffusion_model_may_stretch_or_crop_its_grid),
        TEST(a_tower_sees_cells_windows_or_rows),
        TEST(a_table_is_indexed_from_after_its_class_tokens),
        TEST(diffusion_models_place_text_beside_grids),
        TEST(nothing_is_an_empty_prompt),
        TEST(the_next_position_needs_no_ids_however_long_the_prompt),
        TEST(a_longer_segment_is_the_arrays_stride),
        TEST(the_hosts_rounding_mode_changes_no_id),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
