/* Segments that have no place, and ids that cannot take them. Nothing is ever written. */
#include "segments.h"

enum {
    INVALID = POSENC_ERROR_INVALID,
    RANGE = POSENC_ERROR_RANGE,
    UNSUPPORTED = POSENC_ERROR_UNSUPPORTED
};

static const int64_t most = INT64_C(1) << 32;

static void refuse_ids(const posenc_config *config, const posenc_segment *segments, size_t count,
                       const posenc_tensor *ids, posenc_status status, const char *cause) {
    int64_t next = -1;
    describe_case("%s", cause);
    assert_refused(posenc_config_positions(config, segments, count, ids, &next, &last_error),
                   status, cause);
    assert_int_equal(next, -1);
}

static void refuse(const char *fixture, const posenc_segment *segments, size_t count,
                   posenc_status status, const char *cause) {
    const posenc_config *config = fixture ? parsed(fixture) : NULL;
    const posenc_tensor ids = new_tensor(POSENC_F32, SHAPE(1, 4, 3, 1));
    refuse_ids(config, segments, count, &ids, status, cause);
    assert_untouched(&ids);
    posenc_positions_info info = {.size = sizeof info, .tokens = -1};
    assert_refused(posenc_config_describe_positions(config, segments, count, &info, &last_error),
                   status, cause);
    assert_int_equal(info.tokens, -1);
}

static void a_malformed_segment_is_named(void **state) {
    (void)state;
    const struct {
        posenc_segment segment;
        const char *cause;
    } cases[] = {{SEGMENT(0, 1, 0, 0, 0), "segments[1].kind is 0"},
                 {SEGMENT(4, 1, 2, 2, 0), "kind is 4"},
                 {TEXT(-1), "segments[1].length is -1"},
                 {SEGMENT(POSENC_SEGMENT_TEXT, 1, 2, 0, 0), "height is 2|text"},
                 {SEGMENT(POSENC_SEGMENT_TEXT, 1, 0, 2, 0), "width is 2|text"},
                 {SEGMENT(POSENC_SEGMENT_IMAGE, 0, 2, 2, 0), "length is 0|image"},
                 {SEGMENT(POSENC_SEGMENT_IMAGE, 2, 2, 2, 0), "length is 2|image"},
                 {SEGMENT(POSENC_SEGMENT_IMAGE, 1, 2, 2, 1), "seconds_per_frame is 1|video"},
                 {IMAGE(0, 2), "height is 0"},
                 {IMAGE(2, INT64_MIN), "width is -9223372036854775808"},
                 {IMAGE(3, 2), "height is 3|multiple of 2"},
                 {IMAGE(2, 1), "width is 1|multiple of 2"},
                 {VIDEO(0, 2, 2, 0), "length is 0"},
                 {VIDEO(2, 2, 2, -1), "seconds_per_frame is -1"},
                 {VIDEO(2, 2, 2, (double)NAN), "seconds_per_frame"},
                 {VIDEO(2, 2, 2, (double)INFINITY), "seconds_per_frame"},
                 {{0}, "segments[1].size is 0|first"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        refuse(TYPE("qwen2_vl"), SEGMENTS(TEXT(1), cases[i].segment), INVALID, cases[i].cause);
    }
}

static void missing_arguments_and_sizes_are_named(void **state) {
    (void)state;
    refuse(NULL, SEGMENTS(TEXT(1)), INVALID, "config is NULL");
    refuse(TYPE("llama"), NULL, 1, INVALID, "segments is NULL");
    posenc_segment segments[2] = {{0}};
    refuse(TYPE("llama"), segments, 1, INVALID, "segments[0].size is 0|sizeof");
    segments[0].size = sizeof segments[0] + 4;
    refuse(TYPE("llama"), segments, 2, INVALID, "segments[0].size|multiple of 8");
    const posenc_config *config = parsed(TYPE("llama"));
    posenc_positions_info info = {0};
    assert_refused(posenc_config_describe_positions(config, NULL, 0, &info, &last_error), INVALID,
                   "info.size is 0");
    assert_refused(posenc_config_describe_positions(config, NULL, 0, NULL, &last_error), INVALID,
                   "info is NULL");
}

static void a_model_refuses_what_it_has_no_place_for(void **state) {
    (void)state;
    refuse(TYPE("llama"), SEGMENTS(TEXT(1), IMAGE(2, 2)), UNSUPPORTED, "[1] is an image|as text");
    refuse(VISION("mistral3", ""), SEGMENTS(IMAGE(2, 2)), UNSUPPORTED, "mistral|as text");
    refuse(TYPE("qwen3_vl_text"), SEGMENTS(VIDEO(1, 2, 2, 0)), UNSUPPORTED, "video|vision_config");
    refuse(OF("glm46v", "'text_config': {'model_type': 'llama'}"), SEGMENTS(IMAGE(2, 2)),
           UNSUPPORTED, "number of axes");
    refuse(TYPE("pixtral"), SEGMENTS(TEXT(1)), UNSUPPORTED, "is text|pixtral");
    refuse(TYPE("pixtral"), SEGMENTS(VIDEO(1, 2, 2, 0)), UNSUPPORTED, "no video");
    refuse(CLASS("WanTransformer3DModel", ""), SEGMENTS(TEXT(1)), UNSUPPORTED, "is text");
    refuse(CLASS("FluxTransformer2DModel", ""), SEGMENTS(IMAGE(1, 1), IMAGE(1, 1), IMAGE(1, 1)),
           UNSUPPORTED, "segments[2]|further image");
    refuse(VISION("qwen3_vl", ""), SEGMENTS(VIDEO(2, 2, 2, 0)), INVALID, "length is 2|timestamp");
    refuse(TYPE("ernie4_5_vl_moe"), SEGMENTS(VIDEO(3, 2, 2, 0)), INVALID, "length|multiple of 2");
    refuse(TYPE("llama4_vision_model"), SEGMENTS(IMAGE(32, 24)), INVALID, "width is 24|32");
}

static void a_key_that_grids_need_fails_them_alone(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {VISION("qwen2_vl", "'spatial_merge_size': 0"), "vision_config.spatial_merge_size is 0"},
        {OF("qwen2_vl", "'vision_config': 3"), "vision_config is 3"},
        {VISION("qwen2_5_vl", "'tokens_per_second': 0.5"), "tokens_per_second is 0.5"},
        {VISION("ernie4_5_vl_moe", "'temporal_merge_size': -2"), "temporal_merge_size is -2"},
        {OMNI("qwen2_5_omni", ", 'position_id_per_seconds': []"), "position_id_per_seconds"},
        {OF("qwen2_5_vl_vision", "'window_size': 27"), "window_size is 27|28 pixels"},
        {OF("qwen2_5_vl_vision", "'patch_size': 0"), "patch_size is 0"},
        {CLASS("QwenImageTransformer2DModel", ", 'use_layer3d_rope': true"), "use_layer3d_rope"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        refuse(cases[i][0], SEGMENTS(IMAGE(2, 2)), UNSUPPORTED, cases[i][1]);
    }
}

static void sizes_that_overflow_are_out_of_range(void **state) {
    (void)state;
    const int64_t huge = INT64_MAX - 1;
    refuse(TYPE("llama"), SEGMENTS(TEXT(most), TEXT(1)), RANGE, "segments[1]|2^32");
    refuse(TYPE("llama"), SEGMENTS(TEXT(1), TEXT(INT64_MAX)), RANGE, "segments[1]|2^32");
    refuse(TYPE("qwen2_vl"), SEGMENTS(IMAGE(2 * most, 2 * most)), RANGE, "2^32");
    refuse(TYPE("qwen2_vl"), SEGMENTS(VIDEO(huge, huge, huge, 0)), RANGE, "2^32");
    refuse(TYPE("qwen2_vl_vision"), SEGMENTS(IMAGE(huge, 2)), RANGE, "2^32");
    refuse(TYPE("qwen2_5_vl"), SEGMENTS(VIDEO(2, 2, 2, 0x1p30)), RANGE, "position 4294967297");
    refuse(OMNI("qwen3_omni_moe", ""), SEGMENTS(VIDEO(most, 2, 2, 0x1p32)), RANGE, "position");
}

static void a_type_that_cannot_hold_an_id_gets_none(void **state) {
    (void)state;
    const posenc_config *config = parsed(VISION("qwen2_5_vl", "'tokens_per_second': 1"));
    const struct {
        int32_t dtype;
        double fits, too_many;
        const char *cause;
    } cases[] = {{POSENC_F32, 0x1p24, 0x1p24 + 2, "F32|16777216|16777218"},
                 {POSENC_I32, 0x1p31 - 128, 0x1p31, "I32|2147483647|2147483648"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const posenc_tensor ids = new_tensor(cases[i].dtype, SHAPE(1, 2, 3, 1));
        refuse_ids(config, SEGMENTS(VIDEO(2, 2, 2, cases[i].too_many)), &ids, RANGE,
                   cases[i].cause);
        assert_untouched(&ids);
        assert_ok(posenc_config_positions(config, SEGMENTS(VIDEO(2, 2, 2, cases[i].fits)), &ids,
                                          NULL, &last_error));
        assert_near(get_element(&ids, 0, 1, 0, 0), cases[i].fits, 0);
    }
    for (int32_t dtype = POSENC_I32; dtype <= POSENC_I64; dtype++) {
        const posenc_tensor ids = new_tensor(dtype, SHAPE(1, 2, 2, 1));
        refuse_ids(parsed(TYPE("dinov3_vit")), SEGMENTS(IMAGE(1, 2)), &ids, RANGE, "fractions");
        assert_untouched(&ids);
    }
    const posenc_tensor ids = new_tensor(POSENC_F64, SHAPE(1, 2, 3, 1));
    refuse_ids(parsed(OMNI("qwen3_omni_moe", "")), SEGMENTS(VIDEO(2, 2, 2, 0.5)), &ids, RANGE,
               "next|13.5");
    assert_untouched(&ids);
}

#define REFUSE_VIEW(change, status, cause)                                                         \
    do {                                                                                           \
        posenc_tensor ids = whole;                                                                 \
        change;                                                                                    \
        refuse_ids(config, SEGMENTS(TEXT(4)), &ids, status, cause);                                \
        assert_untouched(&whole);                                                                  \
    } while (0)

static void a_bad_view_is_named(void **state) {
    (void)state;
    const posenc_config *config = parsed(TYPE("qwen2_vl"));
    const posenc_tensor whole = new_tensor(POSENC_I64, SHAPE(1, 4, 3, 1));
    REFUSE_VIEW(ids.dtype = POSENC_BF16, INVALID, "ids.dtype is 3");
    REFUSE_VIEW(ids.device = 1, UNSUPPORTED, "ids|device is 1");
    REFUSE_VIEW(ids.batch = 2, INVALID, "batch 2|1 x 4 tokens x 3 axes x 1");
    REFUSE_VIEW(ids.seq = 3, INVALID, "seq 3|4 tokens");
    REFUSE_VIEW(ids.seq = 5, INVALID, "seq 5|4 tokens");
    REFUSE_VIEW(ids.heads = 1, INVALID, "heads 1|3 axes");
    REFUSE_VIEW(ids.dim = 3, INVALID, "dim 3");
    REFUSE_VIEW(ids.data = NULL, INVALID, "ids|data is NULL");
    REFUSE_VIEW(ids.data = (char *)ids.data + 4, INVALID, "aligned to 8");
    REFUSE_VIEW(ids.seq_stride = 0, INVALID, "overlaps itself");
    REFUSE_VIEW(ids.seq_stride = -2, INVALID, "overlaps itself");
    REFUSE_VIEW(ids.head_stride = 0, INVALID, "overlaps itself");
    REFUSE_VIEW(ids.seq_stride = INT64_MIN, RANGE, "2^49");
    REFUSE_VIEW(ids.head_stride = INT64_MAX, RANGE, "2^49");
    if (sizeof(void *) == 4) {
        REFUSE_VIEW(ids.head_stride = (1 << 30) + 1, RANGE, "extent|32-bit|2 GiB");
    }
}

static void ids_cannot_overwrite_their_segments(void **state) {
    (void)state;
    posenc_segment segments[] = {TEXT(1), TEXT(1)};
    const posenc_tensor ids = posenc_tensor_bshd(&segments[1].length, POSENC_I64, 1, 2, 1, 1);
    refuse_ids(parsed(TYPE("llama")), segments, 2, &ids, INVALID, "segments|ids");
    assert_int_equal(segments[1].length, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_malformed_segment_is_named),
        TEST(missing_arguments_and_sizes_are_named),
        TEST(a_model_refuses_what_it_has_no_place_for),
        TEST(a_key_that_grids_need_fails_them_alone),
        TEST(sizes_that_overflow_are_out_of_range),
        TEST(a_type_that_cannot_hold_an_id_gets_none),
        TEST(a_bad_view_is_named),
        TEST(ids_cannot_overwrite_their_segments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
