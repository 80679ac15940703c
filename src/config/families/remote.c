/* Text models that ship their own code, as that code reads them. No installed class gives them
 * defaults, so the sizes that an entry leaves out are required. */
#include "family.h"
#include "hooks.h"

static const pcfg_size_keys baichuan_keys = {.positions = "model_max_length"};
static const pcfg_size_keys chatglm_keys = {
    .layers = "num_layers", .head_dim = "kv_channels", .positions = "seq_length"};
static const pcfg_size_keys exaone_keys = {.layers = "num_layers"};
static const pcfg_size_keys phi_keys = {.hidden = "n_embd",
                                        .layers = "n_layer",
                                        .heads = "n_head",
                                        .key_heads = "n_head_kv",
                                        .positions = "n_positions"};
static const pcfg_size_keys qwen_keys = {.hidden = "n_embd",
                                         .layers = "n_layer",
                                         .heads = "n_head",
                                         .head_dim = "kv_channels",
                                         .positions = "n_positions"};

static const pcfg_schedule sliding_and_full_layers = {.cycle = "G"};

static const pcfg_rope_keys no_rope_keys = {.single_block = SCALES_NONE};
static const pcfg_rope_keys neox_rope_keys = {.theta_keys = {"rotary_emb_base"},
                                              .partial_key = "rotary_pct"};
static const pcfg_rope_keys phi3small_rope_keys = {.theta_keys = {"rope_embedding_base"}};

// clang-format off
const pcfg_family pcfg_remote_families[] = {
    {"baichuan", .traits = REFUSES_ROPE_BLOCK | HEADS_SPLIT_HIDDEN | UNGROUPED_KEYS,
     .size_keys = &baichuan_keys, .rope_keys = &no_rope_keys,
     .model_hook = pcfg_choose_alibi_by_hidden_size},
    {"bailing_moe", .share = 1, .traits = REQUIRES_THETA, .model_hook = pcfg_read_rotary_dim},
    {"chatglm", .share = 0.5, .traits = INTERLEAVED_PAIRS | REFUSES_ROPE_BLOCK | UNGROUPED_KEYS,
     .size_keys = &chatglm_keys, .rope_keys = &no_rope_keys,
     .model_hook = pcfg_read_rope_ratio_and_query_groups},
    {"deepseek", .traits = HEADS_SPLIT_HIDDEN},
    {"exaone", .share = 1, .traits = REQUIRES_THETA, .size_keys = &exaone_keys},
    {"internlm", .positions = 2048, .traits = REFUSES_ROPE_BLOCK | HEADS_SPLIT_HIDDEN | UNGROUPED_KEYS,
     .rope_keys = &no_rope_keys, .model_hook = pcfg_read_rotary_object},
    {"internlm2", .traits = HEADS_SPLIT_HIDDEN},
    {"internlm3", .traits = REQUIRES_THETA},
    {"internlmxcomposer2", .same_as = "internlm2"},
    {"kimi_k2", .same_as = "deepseek_v3"},
    {"mimo", .same_as = "qwen2"},
    {"mimo_v2", .share = 1, .traits = REQUIRES_THETA, .schedule = &sliding_and_full_layers,
     .layer_hook = pcfg_read_swa_keys},
    {"minicpm", .theta = 1e4},
    {"minicpmo", .same_as = "minicpm"},
    {"minicpmv", .same_as = "minicpm"},
    {"nemotron-nas", .traits = REQUIRES_THETA, .layer_hook = pcfg_read_block_configs},
    {"nemotron_nas", .same_as = "nemotron-nas"},
    {"orion", .traits = HEADS_SPLIT_HIDDEN},
    {"phi-msft", .traits = REFUSES_ROPE_BLOCK, .size_keys = &phi_keys, .rope_keys = &no_rope_keys,
     .model_hook = pcfg_read_rotary_dim, .defaults = JSON({"rotary_dim": 32})},
    /* Unlike phi3's, its "yarn" is LongRoPE with another amplitude, and so is refused. */
    {"phi3_v", .hidden = 3072, .layers = 32, .heads = 32, .positions = 4096,
     .traits = HEADS_SPLIT_HIDDEN, .defaults = JSON({"original_max_position_embeddings": 4096})},
    {"phi3small", .traits = REQUIRES_THETA | READS_SHORT_AND_LONG_MSCALE | HEADS_SPLIT_HIDDEN,
     .rope_keys = &phi3small_rope_keys},
    {"phi4mm", .same_as = "phi3"},
    {"qwen", .share = 1, .traits = REFUSES_ROPE_BLOCK | UNGROUPED_KEYS, .size_keys = &qwen_keys,
     .rope_keys = &neox_rope_keys, .model_hook = pcfg_read_dynamic_ntk_and_logn},
    {"solar", .traits = REQUIRES_THETA},
    {"xverse", .theta = 1e4},
    {0}};
// clang-format on
