/* What the entries of text.c point to. Only that file includes this one. */
#ifndef POSENC_CONFIG_TEXT_PARTS_H
#define POSENC_CONFIG_TEXT_PARTS_H

#include "family.h"

static const pcfg_size_keys attention_head_keys = {.head_dim = "attention_head_dim"};
static const pcfg_size_keys bloom_keys = {.layers = "n_layer", .heads = "n_head"};
static const pcfg_size_keys gptj_keys = {
    .hidden = "n_embd", .layers = "n_layer", .heads = "n_head", .positions = "n_positions"};
static const pcfg_size_keys jetmoe_keys = {.head_dim = "kv_channels"};
static const pcfg_size_keys kimi_keys = {.positions = "model_max_length"};
static const pcfg_size_keys mpt_keys = {
    .hidden = "d_model", .layers = "n_layers", .heads = "n_heads", .positions = "max_seq_len"};
static const pcfg_size_keys step_keys = {.key_heads = "num_attention_groups"};
static const pcfg_size_keys t5_keys = {.hidden = "d_model",
                                       .layers = "num_layers",
                                       .heads = "num_heads",
                                       .head_dim = "d_kv",
                                       .decoder_layers = "num_decoder_layers"};

/* In a pattern, G is a full layer, L a sliding one, and M one without attention. */
#define TYPES .list_key = "layer_types"
#define BLOCK_TYPES TYPES, .list_alias = "layers_block_type"

static const pcfg_schedule listed_layers = {TYPES, .cycle = "G"};
static const pcfg_schedule padded_layers = {TYPES, .cycle = "G", .list = LIST_PADDED};
static const pcfg_schedule afmoe_layers = {TYPES, .pattern_key = "global_attn_every_n_layers",
                                           .cycle = "LLLG"};
static const pcfg_schedule bamba_layers = {.indices_key = "attn_layer_indices", .cycle = "M"};
static const pcfg_schedule cohere_layers = {TYPES, .pattern_key = "sliding_window_pattern",
                                            .cycle = "LLLG"};
static const pcfg_schedule gemma3_layers = {TYPES, .pattern_key = "sliding_window_pattern",
                                            .cycle = "LLLLLG"};
static const pcfg_schedule gemma3n_layers = {TYPES, .cycle = "LLLLG"};
static const pcfg_schedule gemma4_layers = {TYPES, .cycle = "LLLLLG", .last = LAST_ALWAYS_FULL};
static const pcfg_schedule granite_layers = {BLOCK_TYPES, .cycle = "M"};
static const pcfg_schedule griffin_layers = {
    .list_key = "block_types", .cycle = "MMG", .list = LIST_CYCLES};
static const pcfg_schedule kimi_layers = {TYPES, .prefix = "M", .cycle = "MMMG"};
static const pcfg_schedule lfm2_layers = {TYPES, .indices_key = "full_attn_idxs", .cycle = "G"};
static const pcfg_schedule mimo_layers = {TYPES, .prefix = "GLLLLG", .cycle = "LLLLLG"};
static const pcfg_schedule minimax_layers = {TYPES, .cycle = "GM"};
static const pcfg_schedule modernbert_layers = {TYPES, .pattern_key = "global_attn_every_n_layers",
                                                .cycle = "GLL"};
static const pcfg_schedule nemotron_layers = {BLOCK_TYPES, .pattern_key = "hybrid_override_pattern",
                                              .cycle = "MMGM", .list = LIST_COUNTS};
static const pcfg_schedule neomme_layers = {TYPES, .cycle = "LLLLLG", .last = LAST_FULL_BY_DEFAULT};
static const pcfg_schedule olmo3_layers = {TYPES, .cycle = "LLLG"};
static const pcfg_schedule olmo_hybrid_layers = {TYPES, .cycle = "MMMG",
                                                 .last = LAST_FULL_IF_NONE_IS};
static const pcfg_schedule qwen3_next_layers = {TYPES, .pattern_key = "full_attention_interval",
                                                .cycle = "MMMG"};
static const pcfg_schedule zamba2_layers = {
    BLOCK_TYPES, .prefix = "MMMMMMGMMMMMGMMMMMGMMMMMGMMMMMGMMMMMGMMMMMGMMMMGMMMG", .cycle = "M"};

#define KIND_BLOCKS .block_names = {"full_attention", "sliding_attention"}
#define ONE_THETA .theta_keys = {"rope_theta", "rope_theta"}

static const pcfg_rope_keys no_rope_keys = {.single_block = SCALES_NONE};
static const pcfg_rope_keys block_for_each_kind = {KIND_BLOCKS};
static const pcfg_rope_keys deepseek_v4_rope_keys = {
    .block_names = {"compress", "main"},
    .theta_keys = {"compress_rope_theta", "rope_theta"},
    .partial_key = "partial_rotary_factor",
    .sliding_theta = 1e4,
    .single_block = SCALES_COMPRESSED};
static const pcfg_rope_keys gemma3_rope_keys = {
    KIND_BLOCKS, .theta_keys = {"rope_theta", "rope_local_base_freq"}, .sliding_theta = 1e4,
    .single_block = SCALES_FULL};
static const pcfg_rope_keys modernbert_rope_keys = {
    KIND_BLOCKS, .theta_keys = {"global_rope_theta", "local_rope_theta"}, .sliding_theta = 1e4,
    .single_block = SCALES_BOTH};
static const pcfg_rope_keys neomme_rope_keys = {KIND_BLOCKS, ONE_THETA, .sliding_theta = 1e4,
                                                .sliding_partial = 1};
static const pcfg_rope_keys neox_rope_keys = {.theta_keys = {"rotary_emb_base"},
                                              .partial_key = "rotary_pct"};
static const pcfg_rope_keys nomic_rope_keys = {ONE_THETA, .theta_alias = "rotary_emb_base",
                                               .partial_key = "partial_rotary_factor"};
static const pcfg_rope_keys olmo3_rope_keys = {KIND_BLOCKS, ONE_THETA, .single_block = SCALES_FULL};
static const pcfg_rope_keys step_rope_keys = {KIND_BLOCKS, ONE_THETA, .single_block = SCALES_FULL,
                                              .theta_lists = true};
static const pcfg_rope_keys zaya_rope_keys = {.block_names = {"hybrid", "hybrid_sliding"}};

// clang-format off
static const char apertus_defaults[] = JSON({"rope_parameters": {
    "rope_type": "llama3", "rope_theta": 1.2e7, "factor": 8, "low_freq_factor": 1,
    "high_freq_factor": 4, "original_max_position_embeddings": 8192}});
static const char cwm_defaults[] = JSON({"rope_parameters": {
    "rope_type": "llama3", "rope_theta": 1e6, "factor": 16, "low_freq_factor": 1,
    "high_freq_factor": 4, "original_max_position_embeddings": 8192}});
static const char higgs_defaults[] = JSON({"rope_parameters": {
    "rope_type": "llama3", "rope_theta": 5e5, "factor": 32, "low_freq_factor": 0.125,
    "high_freq_factor": 0.5, "original_max_position_embeddings": 1024}});
static const char gpt_oss_defaults[] = JSON({"rope_parameters": {
    "rope_type": "yarn", "factor": 32, "truncate": false,
    "original_max_position_embeddings": 4096}});
static const char ministral3_defaults[] = JSON({"rope_parameters": {
    "rope_type": "yarn", "rope_theta": 1e6, "factor": 16, "mscale": 1, "mscale_all_dim": 1,
    "original_max_position_embeddings": 16384, "llama_4_scaling_beta": 0.1}});
static const char mistral4_defaults[] = JSON({"qk_nope_head_dim": 64, "rope_parameters": {
    "rope_type": "yarn", "rope_theta": 1e4, "factor": 128, "mscale": 1, "mscale_all_dim": 1,
    "original_max_position_embeddings": 8192, "llama_4_scaling_beta": 0.1}});

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is JSON
#define GEMMA4_BLOCKS(keys_are_values) JSON({"attention_k_eq_v": keys_are_values,                  \
    "rope_parameters": {"sliding_attention": {"rope_theta": 1e4}, "full_attention": {              \
        "rope_type": "proportional", "rope_theta": 1e6, "partial_rotary_factor": 0.25}}})
static const char gemma4_defaults[] = GEMMA4_BLOCKS(false);
static const char diffusion_gemma_defaults[] = GEMMA4_BLOCKS(true);
static const char laguna_defaults[] = JSON({"rope_parameters": {
    "full_attention": {"rope_theta": 5e5, "partial_rotary_factor": 0.5},
    "sliding_attention": {"rope_theta": 1e4, "partial_rotary_factor": 1}}});
static const char mellum_defaults[] = JSON({"rope_parameters": {
    "full_attention": {"rope_theta": 5e5}, "sliding_attention": {"rope_theta": 1e4}}});
static const char mimo_defaults[] = JSON({"rope_parameters": {
    "full_attention": {"rope_theta": 5e6, "partial_rotary_factor": 0.334},
    "sliding_attention": {"rope_theta": 1e4, "partial_rotary_factor": 0.334}}});
static const char zaya_defaults[] = JSON({"rope_parameters": {
    "hybrid": {"rope_theta": 5e6, "partial_rotary_factor": 0.5},
    "hybrid_sliding": {"rope_theta": 1e4, "partial_rotary_factor": 0.5}}});
// clang-format on

#endif
