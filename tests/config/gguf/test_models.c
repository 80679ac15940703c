/* What tests/data/llama_cpp.txt leaves out: other encodings, rare keys, warnings and refusals. */
#include "recipes.h"

#define YARN "rope.scaling.type=yarn rope.scaling.factor=4.0 "
#define BUCKETS "attention.relative_buckets_count=8 "

static posenc_config *config;

static posenc_t5_options t5_of(const posenc_config *model, int32_t layer) {
    posenc_t5_options options = {.size = sizeof options};
    assert_ok(posenc_config_t5_options(model, layer, &options, &last_error));
    return options;
}

static void t5_has_an_encoder_and_a_decoder(void **state) {
    (void)state;
    const posenc_config *t5 = from_recipe("t5" SMALL BUCKETS "decoder_block_count=3");
    assert_int_equal(info_of(t5).layers, 5);
    for (int32_t layer = 0; layer < 5; layer++) {
        const posenc_t5_options options = t5_of(t5, layer);
        assert_int_equal(layer_of(t5, layer).encodings, POSENC_ENCODING_T5);
        assert_int_equal(layer_of(t5, layer).same_as, layer < 2 ? 0 : 2);
        assert_int_equal(options.bidirectional, layer < 2);
        assert_int_equal(options.heads, 2);
        assert_int_equal(options.buckets, 8);
        assert_int_equal(options.max_distance, 128);
    }
    assert_int_equal(info_of(tower_of(t5, "encoder")).layers, 2);
    assert_int_equal(info_of(tower_of(t5, "decoder")).layers, 3);
    assert_false(t5_of(tower_of(t5, "decoder"), 0).bidirectional);

    const posenc_config *umt5 =
        from_recipe("t5encoder" SMALL BUCKETS "@enc.blk.1.attn_rel_b.weight=2x8");
    assert_int_equal(info_of(umt5).layers, 2);
    assert_true(t5_of(umt5, 1).bidirectional);
    assert_int_equal(layer_of(umt5, 1).same_as, 1);
}

static void assert_temperature(const char *recipe, int32_t layer, int32_t formula, int64_t length,
                               double beta) {
    posenc_temperature_options options = {.size = sizeof options};
    assert_ok(posenc_config_temperature_options(from_recipe(recipe), layer, &options, &last_error));
    assert_int_equal(options.formula, formula);
    assert_int_equal(options.original_length, length);
    assert_near(options.beta, beta, 0);
}

static void temperatures_have_their_lengths(void **state) {
    (void)state;
    assert_temperature("llama4" SMALL "block_count=4", 3, POSENC_TEMPERATURE_LLAMA4, 8192, 0.1);
    assert_temperature("mistral3" SMALL "attention.temperature_scale=0.25 "
                       "rope.scaling.original_context_length=16",
                       0, POSENC_TEMPERATURE_MINISTRAL3, 16, 0.25);
    assert_temperature("deepseek2" SMALL "attention.temperature_scale=0.25 "
                       "attention.temperature_length=32",
                       0, POSENC_TEMPERATURE_MINISTRAL3, 32, 0.25);
}

static void mpt_has_a_table_only_where_the_file_does(void **state) {
    (void)state;
    posenc_learned_options table = {.size = sizeof table};
    assert_refused(posenc_config_learned_options(from_recipe("mpt" SMALL), &table, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "table");
    assert_ok(posenc_config_learned_options(from_recipe("mpt" SMALL "@position_embd.weight=8x64"),
                                            &table, &last_error));
    assert_int_equal(table.dim, 8);
    assert_int_equal(table.max_positions, 64);
    assert_int_equal(table.row_offset, 0);
}

/* Each letter of `layers` is r (rotates), n (does not) or - (does not attend). */
static void assert_layers(const char *recipe, const char *layers) {
    const posenc_config *model = from_recipe(recipe);
    char found[16] = "";
    assert_in_range(info_of(model).layers, 1, sizeof found - 1);
    for (int32_t i = 0; i < info_of(model).layers; i++) {
        const posenc_config_layer_info info = layer_of(model, i);
        found[i] = "-nr"[info.attends + (info.encodings & POSENC_ENCODING_ROPE)];
    }
    assert_string_equal(found, layers);
}

#define V4                                                                                         \
    "deepseek4" SMALL "block_count=3 nextn_predict_layers=1 attention.compress_ratios=0,4,0 "      \
    "attention.compress_rope_freq_base=100.0 "

static void rare_keys_shape_the_layers(void **state) {
    (void)state;
    assert_layers("glm4moe" SMALL "block_count=3 nextn_predict_layers=1", "rr");
    assert_layers("gemma4-assistant" SMALL
                  "nextn_predict_layers=2 attention.sliding_window_pattern=1,0",
                  "rr");
    assert_layers(V4, "rrr");
    assert_layers(V4 "@blk.2.nextn.eh_proj.weight=1,", "rr");
    assert_layers("nanbeige" SMALL "num_loops=3", "rrrrrr");
    assert_layers("qwen3next" SMALL "attention.recurrent_layers:7=0,1", "r-");
    assert_layers("modern-bert" SMALL "block_count=3 decision.block_count=1", "rrn");
    assert_layers("llama4" SMALL "block_count=4 attention.sliding_window=0", "rrrr");
    assert_layers("plamo2" SMALL "attention.head_count=0,2", "-r");
    assert_layers("mamba" SMALL "attention.head_count=0", "--");
}

static void attention_has_its_scale_its_output_rotation_and_its_towers(void **state) {
    (void)state;
    static const struct {
        const char *recipe;
        double scale;
    } cases[] = {{"llama" SMALL, 0.5},
                 {"granite" SMALL "attention.scale=0.125", 0.125},
                 {"gemma2" SMALL "attention.key_length=16", 0.25},
                 {"gemma2" SMALL "attention.key_length=16 block_count=46", 0.5},
                 {"gemma3n" SMALL, 1},
                 {"jais" SMALL, 0.25},
                 {"t5" SMALL BUCKETS, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_near(layer_of(from_recipe(cases[i].recipe), 0).softmax_scale, cases[i].scale, 0);
    }
    const posenc_config *tower,
        *v4 = from_recipe(V4 "@blk.2.nextn.eh_proj.weight=1, attention.indexer.head_count=2");
    assert_true(layer_of(v4, 1).encodings & POSENC_ENCODING_OUTPUT_ROTATION);
    assert_near(options_of(tower_of(v4, "mtp"), 0).base, 1e4, 0);
    assert_refused(posenc_config_tower(v4, "indexer", &tower, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "indexer.head_count|config.json");
}

static void each_layer_has_its_own_heads(void **state) {
    (void)state;
    const posenc_config *deci =
        from_recipe("deci" SMALL "block_count=4 attention.head_count=2,0,4,4"
                    " attention.head_count_kv=1,0,0,2");
    static const int expected[][2] = {{2, 1}, {0, 0}, {0, 0}, {4, 2}};
    for (int32_t i = 0; i < 4; i++) {
        assert_int_equal(layer_of(deci, i).heads, expected[i][0]);
        assert_int_equal(layer_of(deci, i).key_heads, expected[i][1]);
        assert_int_equal(layer_of(deci, i).dim, 4);
    }
}

static void scalings_have_their_old_and_empty_spellings(void **state) {
    (void)state;
    assert_frequencies(rope_of(from_recipe("llama" SMALL "rope.scale_linear=2.0"), 0, 0), 0.5,
                       0.005);
    assert_frequencies(rope_of(from_recipe("llama" SMALL "rope.scaling.factor=0.0"), 0, 0), 1,
                       0.01);
    assert_frequencies(
        rope_of(from_recipe("llama" SMALL "rope.scaling.type=none rope.scaling.factor=2.0"), 0, 0),
        1, 0.01);
    const posenc_config *only_long = from_recipe("phi3" SMALL "@rope_factors_long.weight=2,4");
    assert_frequencies(rope_of(only_long, 0, 64), 1, 0.01);
    assert_frequencies(rope_of(only_long, 0, 65), 0.5, 0.0025);
    assert_near(rope_of(only_long, 0, 65).amplitude, 1, 0);
}

static void the_fourth_axis_is_there_only_if_a_pair_follows_it(void **state) {
    (void)state;
    const posenc_rope_info runs = rope_of(
        from_recipe("qwen2vl" SMALL "attention.key_length=128 rope.dimension_sections=16,24,24,0"),
        0, 0);
    assert_int_equal(runs.axis_count, 3);
    const posenc_rope_info turns = rope_of(
        from_recipe("qwen3vl" SMALL "attention.key_length=128 rope.dimension_sections=24,20,20,0"),
        0, 0);
    assert_int_equal(turns.axis_count, 4);
    assert_memory_equal(turns.pair_axes + 57, ((int32_t[]){0, 1, 2, 0, 3, 3, 0}),
                        7 * sizeof(int32_t));
}

static void only_text_is_placed(void **state) {
    (void)state;
    const posenc_config *model = from_recipe("qwen2vl" SMALL "rope.dimension_sections=1,1,0,0");
    posenc_positions_info info = {.size = sizeof info};
    const posenc_segment segments[] = {{sizeof *segments, POSENC_SEGMENT_TEXT, 3, 0, 0, 0},
                                       {sizeof *segments, POSENC_SEGMENT_IMAGE, 1, 2, 2, 0}};
    assert_ok(posenc_config_describe_positions(model, segments, 1, &info, &last_error));
    assert_int_equal(info.axes, 3);
    assert_refused(posenc_config_describe_positions(model, segments, 2, &info, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "GGUF|config.json");
}

static void yarn_has_the_ramp_that_the_model_was_trained_with(void **state) {
    (void)state;
    assert_true(options_of(from_recipe("gpt-oss" SMALL YARN), 0).no_truncate);
    assert_false(options_of(from_recipe("gpt-oss" SMALL YARN "rope.scaling.yarn_truncate=true"), 0)
                     .no_truncate);
    assert_false(options_of(from_recipe("qwen2" SMALL YARN), 0).no_truncate);
    const posenc_rope_options options =
        options_of(from_recipe("qwen2" SMALL YARN "rope.scaling.yarn_truncate=false "
                               "rope.scaling.yarn_beta_fast=16.0 rope.scaling.yarn_beta_slow=2.0"),
                   0);
    assert_true(options.no_truncate && options.beta_fast == 16 && options.beta_slow == 2);
}

static void what_llama_cpp_passes_over_is_refused_unless_it_agrees(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"qwen2" SMALL YARN "rope.scaling.yarn_attn_factor=1.0", "yarn_attn_factor"},
        {"qwen2" SMALL YARN "rope.scaling.yarn_attn_factor=1.138629", NULL},
        {"qwen2" SMALL "rope.scaling.type=none rope.scaling.factor=2.0", NULL},
        {"qwen2" SMALL "rope.scaling.finetuned=true", NULL},
        {"qwen2" SMALL "rope.dimension_sections=1,1,0,0", NULL},
        {"qwen2" SMALL "rope.novelty=1", "qwen2.rope.novelty"},
        {"qwen2" SMALL "attention.max_alibi_bias=8.0", "max_alibi_bias"},
        {"qwen2" SMALL "attention.temperature_scale=0.1", "temperature_scale"},
        {"qwen2" SMALL "@rope_freqs.weight=1,4", "rope_freqs.weight"},
        {"bloom" SMALL "attention.max_alibi_bias=8.0 rope.freq_base=5.0", NULL},
        {"smollm3" SMALL "attention.rope_pattern:7=1,0", "rope_pattern"},
        {"smollm3" SMALL "attention.rope_pattern:7=1,1", NULL},
        {"cohere2" SMALL "rope.freq_base_swa=500.0", "freq_base_swa"},
        {"cohere2" SMALL "rope.freq_base_swa=10000.0", NULL},
        {"exaone4" SMALL "attention.sliding_window_pattern:7=1,0", "sliding_window_pattern"},
        {"exaone4" SMALL "attention.sliding_window_pattern:7=0,0", NULL},
        {"cogvlm" SMALL "rope.freq_base=500.0", "cogvlm.rope.freq_base"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (cases[i][1]) {
            assert_refused(try_recipe(cases[i][0], &config), POSENC_ERROR_UNSUPPORTED, cases[i][1]);
        } else {
            assert_null(posenc_config_warning(from_recipe(cases[i][0]), 0));
        }
    }
    const posenc_config *plamo = from_recipe("plamo2" SMALL "attention.head_count=0,2");
    assert_non_null(strstr(posenc_config_warning(plamo, 0), "llama.cpp rotates nothing"));
}

static void assert_all_refused(const char *const (*cases)[2], size_t count, posenc_status status) {
    for (size_t i = 0; i < count; i++) {
        config = NULL;
        assert_refused(try_recipe(cases[i][0], &config), status, cases[i][1]);
        assert_null(config);
    }
}

static void what_cannot_be_expressed_is_refused_by_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"novel" SMALL, "general.architecture is \"novel\"|posenc_config_load_as"},
        {"clip", "\"clip\"|projector"},
        {"beam" SMALL, "\"beam\"|power"},
        {"llama general.type=adapter", "general.type is \"adapter\""},
        {"llama" SMALL "rope.scaling.type=dynamic", "llama.rope.scaling.type is \"dynamic\""},
        {"baichuan" SMALL, "baichuan.block_count is 2"},
        {"grok" SMALL "rope.scaling.yarn_ext_factor=0.5", "yarn_ext_factor is 0.5"},
        {"deepseek2-ocr" SMALL YARN, "rope.scaling.factor is 4"},
        {"qwen2vl" SMALL "rope.dimension_sections=1,1,0,0 rope.section_order=zyxt", "\"zyxt\""},
    };
    assert_all_refused(cases, COUNT_OF(cases), POSENC_ERROR_UNSUPPORTED);
}

static void bad_values_are_refused_by_name(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"general.name=none", "general.architecture is missing"},
        {"general.architecture=3", "general.architecture is 3|string"},
        {"llama" SMALL "block_count=", "llama.block_count is missing"},
        {"llama" SMALL "block_count=0", "llama.block_count is 0"},
        {"llama" SMALL "block_count=1025", "llama.block_count is 1025|1024"},
        {"llama" SMALL "block_count=two", "llama.block_count is \"two\""},
        {"llama" SMALL "block_count=2,2", "llama.block_count is [2,2]"},
        {"llama" SMALL "nextn_predict_layers=3", "nextn_predict_layers is 3"},
        {"gemma3" SMALL "attention.sliding_window=8 rope.dimension_count_swa=3",
         "rope.dimension_count_swa is 3"},
        {"llama" SMALL "attention.head_count=0", "head_count is 0"},
        {"llama" SMALL "attention.head_count=9", "embedding_length is 8|9 heads"},
        {"llama" SMALL "attention.head_count_kv=1,1,1",
         "head_count_kv is [1,1,1]|block_count is 2"},
        {"llama" SMALL "attention.head_count_kv=1,-1", "head_count_kv[1] is -1"},
        {"llama" SMALL "rope.dimension_count=3", "dimension_count is 3"},
        {"llama" SMALL "rope.dimension_count=6", "dimension_count is 6"},
        {"llama" SMALL "rope.freq_base=0.0", "freq_base is 0"},
        {"llama" SMALL "rope.freq_base:6=nan", "freq_base is NaN"},
        {"llama" SMALL "rope.scaling.factor=-2.0", "factor is -2"},
        {"llama" SMALL "rope.scaling.factor=1.0e-9", "llama.rope gives no rotation"},
        {"llama" SMALL "@rope_freqs.weight=1,", "rope_freqs.weight has 1 x 1|2 float32"},
        {"llama" SMALL "@rope_freqs.weight=1,2,3", "rope_freqs.weight has 1 x 3"},
        {"llama" SMALL "@rope_freqs.weight:24=2x1", "rope_freqs.weight|type 24"},
        {"llama" SMALL "@rope_freqs.weight=1,0", "rope_freqs.weight[1] is 0"},
        {"gemma4" SMALL, "sliding_window_pattern is missing"},
        {"gemma3n" SMALL "attention.sliding_window_pattern=1,", "pattern is [1]|at least 2"},
        {"qwen2vl" SMALL, "dimension_sections is missing"},
        {"qwen2vl" SMALL "rope.dimension_sections=0,0,0,0", "dimension_sections is [0,0,0,0]"},
        {"qwen3next" SMALL "full_attention_interval=0", "full_attention_interval is 0"},
        {"mpt" SMALL "attention.max_alibi_bias=100.0", "max_alibi_bias is 100"},
        {"t5" SMALL, "relative_buckets_count is missing"},
        {"gpt2" SMALL "@position_embd.weight=8x66", "context_length is 64|66 of 8"},
    };
    assert_all_refused(cases, COUNT_OF(cases), POSENC_ERROR_INVALID);
}

static void a_file_can_be_read_as_another_architecture(void **state) {
    (void)state;
    const gguf_image image = image_of("novel" SMALL "rope.freq_base=100.0 rope.novelty=1");
    const char *path = saved("novel.gguf", image);
    assert_ok(posenc_config_load_as(path, "qwen2", &config, &last_error));
    keep_until_end(config);
    assert_string_equal(info_of(config).family, "qwen2");
    assert_int_equal(options_of(config, 0).layout, POSENC_LAYOUT_HALF);
    assert_frequencies(rope_of(config, 0, 0), 1, 0.1);
    assert_non_null(strstr(posenc_config_warning(config, 0), "novel.rope.novelty"));
    assert_ok(posenc_config_parse_as(image.data, image.written, "llama", &config, &last_error));
    keep_until_end(config);
    assert_int_equal(options_of(config, 0).layout, POSENC_LAYOUT_INTERLEAVED);
    assert_refused(posenc_config_load_as(path, "gemma3_text", &config, &last_error),
                   POSENC_ERROR_UNSUPPORTED, "\"gemma3_text\"|architecture of llama.cpp");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(t5_has_an_encoder_and_a_decoder),
        TEST(temperatures_have_their_lengths),
        TEST(mpt_has_a_table_only_where_the_file_does),
        TEST(rare_keys_shape_the_layers),
        TEST(attention_has_its_scale_its_output_rotation_and_its_towers),
        TEST(each_layer_has_its_own_heads),
        TEST(scalings_have_their_old_and_empty_spellings),
        TEST(the_fourth_axis_is_there_only_if_a_pair_follows_it),
        TEST(only_text_is_placed),
        TEST(yarn_has_the_ramp_that_the_model_was_trained_with),
        TEST(what_llama_cpp_passes_over_is_refused_unless_it_agrees),
        TEST(what_cannot_be_expressed_is_refused_by_name),
        TEST(bad_values_are_refused_by_name),
        TEST(a_file_can_be_read_as_another_architecture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
