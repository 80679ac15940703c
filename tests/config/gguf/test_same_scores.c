/* A model gives the same q·k from its config.json and from the keys that llama.cpp's converter
 * makes of that. */
#include "recipes.h"

enum { MAX_DIM = 64, LAYERS = 6 };

#define JSON                                                                                       \
    "'hidden_size': 128, 'num_attention_heads': 4, 'num_key_value_heads': 4, 'head_dim': 32, "     \
    "'num_hidden_layers': 6, 'max_position_embeddings': 512, "
#define KEYS " embedding_length=128 attention.head_count=4 block_count=6 context_length=512 "
#define YARN_JSON                                                                                  \
    "'rope_parameters': {'rope_type': 'yarn', 'factor': 4, 'rope_theta': 5e4, "                    \
    "'original_max_position_embeddings': 128"
#define YARN_KEYS                                                                                  \
    "rope.freq_base=50000.0 rope.scaling.type=yarn rope.scaling.factor=4.0 "                       \
    "rope.scaling.original_context_length=128 "
#define NEVER ",1e30,1e30,1e30,1e30,1e30,1e30,1e30,1e30"

static const struct {
    const char *json, *recipe;
    bool is_permuted; /* The converter moves channels i and i + h of Q and K to 2i and 2i + 1. */
} models[] = {
    {OF("llama", JSON "'rope_theta': 1e5"), "llama" KEYS "rope.freq_base=100000.0", true},
    {OF("llama", JSON "'rope_parameters': {'rope_type': 'llama3', 'rope_theta': 5e5, 'factor': 8, "
                      "'low_freq_factor': 1, 'high_freq_factor': 4, "
                      "'original_max_position_embeddings': 128}"),
     "llama" KEYS "rope.freq_base=500000.0 "
     "@rope_freqs.weight=1,1,1.01463,2.93475,8,8,8,8,8,8,8,8,8,8,8,8",
     true},
    {OF("smollm3", JSON "'rope_theta': 2e6"), "smollm3" KEYS "rope.freq_base=2000000.0", true},
    {OF("qwen3", JSON YARN_JSON "}"), "qwen3" KEYS YARN_KEYS, false},
    {OF("phi3", JSON "'partial_rotary_factor': 0.125, 'original_max_position_embeddings': 128, "
                     "'rope_scaling': {'type': 'longrope', 'short_factor': [1, 1.5], "
                     "'long_factor': [2, 8]}"),
     "phi3" KEYS "rope.dimension_count=4 rope.scaling.attn_factor=1.13389337 "
     "rope.scaling.original_context_length=128 @rope_factors_short.weight=1,1.5 "
     "@rope_factors_long.weight=2,8",
     false},
    {OF("deepseek_v2", JSON "'qk_nope_head_dim': 16, 'qk_rope_head_dim': 32, " YARN_JSON
                            ", 'mscale': 0.707, 'mscale_all_dim': 0.707}"),
     "deepseek2" KEYS YARN_KEYS "attention.head_count_kv=1 attention.key_length=544 "
     "attention.key_length_mla=48 rope.dimension_count=32 rope.scaling.yarn_log_multiplier=0.0707",
     false},
    {OF("gemma3_text",
        JSON "'query_pre_attn_scalar': 32, 'rope_scaling': {'rope_type': 'linear', 'factor': 8}"),
     "gemma3" KEYS "attention.sliding_window=64 rope.freq_base=1000000.0 rope.scaling.factor=8.0",
     false},
    {OF("gemma4_text", JSON "'global_head_dim': 64"),
     "gemma4" KEYS "rope.freq_base=1000000.0 attention.key_length=64 attention.key_length_swa=32 "
     "rope.dimension_count_swa=32 attention.sliding_window_pattern:7=1,1,1,1,1,0 "
     "@rope_freqs.weight=1,1,1,1,1,1,1,1" NEVER NEVER NEVER,
     false},
    {OF("qwen2_vl_text", JSON "'rope_parameters': {'rope_theta': 1e6, 'mrope_section': [4, 6, 6]}"),
     "qwen2vl" KEYS "rope.freq_base=1000000.0 rope.dimension_sections=4,6,6,0", false},
};

static double score(const posenc_config *config, int32_t layer, int32_t length, bool is_permuted) {
    posenc_rope_options options = options_of(config, layer);
    options.sequence_length = length;
    const int64_t dim = options.dim;
    float qk[2][MAX_DIM] = {{0}};
    assert_in_range(dim, 2, MAX_DIM);
    for (int64_t j = 0; j < dim; j++) {
        const int64_t at = is_permuted ? 2 * (j % (dim / 2)) + j / (dim / 2) : j;
        qk[0][at] = (float)sin((double)(j * j + 1));
        qk[1][at] = (float)cos((double)(3 * j * j));
    }
    int32_t positions[2][3] = {{length - 1, 60, 90}, {3, 5, 7}};
    posenc_rope *rope = NULL;
    assert_ok(posenc_rope_create(&options, &rope, &last_error));
    for (int i = 0; i < 2; i++) {
        const posenc_tensor head = posenc_tensor_bshd(qk[i], POSENC_F32, 1, 1, 1, dim);
        const posenc_tensor ids = posenc_tensor_bshd(
            positions[i], POSENC_I32, 1, 1, options.axis_count ? options.axis_count : 1, 1);
        const posenc_call call = {.size = sizeof call, .ids = &ids};
        assert_ok(posenc_rope_apply_ex(rope, &head, &head, 1, &call, &last_error));
    }
    posenc_rope_destroy(rope);
    double sum = 0;
    for (int64_t j = 0; j < dim; j++) {
        sum += (double)qk[0][j] * qk[1][j];
    }
    return sum * rope_of(config, layer, length).softmax_multiplier;
}

static void both_files_give_the_same_scores(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        const posenc_config *json = parsed(models[i].json), *gguf = from_recipe(models[i].recipe);
        assert_null(posenc_config_warning(gguf, 0));
        for (int32_t layer = 0; layer < LAYERS; layer++) {
            const posenc_config_layer_info a = layer_of(json, layer), b = layer_of(gguf, layer);
            assert_memory_equal(&a, &b, offsetof(posenc_config_layer_info, softmax_scale));
            /* The GGUF file holds its numbers in float32. */
            assert_relative(b.softmax_scale, a.softmax_scale, 1e-6);
            for (int32_t length = 128; length <= 512; length *= 4) {
                assert_near(score(gguf, layer, length, models[i].is_permuted),
                            score(json, layer, length, false), 1e-4);
            }
        }
        end_case();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(both_files_give_the_same_scores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
