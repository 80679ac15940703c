/* The parts that a model has beside its text model, or within it. */
#include "family.h"
#include "hooks.h"

// clang-format off
const pcfg_tower pcfg_towers[] = {
    {"encoder", .of_trait = ENCODER_DECODER, .layer_hook = pcfg_keep_encoder_layers},
    {"decoder", .of_trait = ENCODER_DECODER, .layer_hook = pcfg_keep_decoder_layers},

    {"indexer", .of = "axk2", .heads = 16, .layer_hook = pcfg_index_every_layer},
    {"indexer", .of = "deepseek_v32", .heads = 64, .layer_hook = pcfg_index_every_layer},
    {"indexer", .of = "deepseek_v4", .heads = 64,
     .traits = INTERLEAVED_PAIRS | ROTATES_LAST_CHANNELS,
     .layer_hook = pcfg_index_lightly_compressed_layers},
    {"indexer", .of = "glm_moe_dsa", .heads = 32, .traits = INTERLEAVED_PAIRS,
     .layer_hook = pcfg_index_by_topk_pattern},
    {"indexer", .of = "hy_v4", .heads = 16, .traits = ROTATES_LAST_CHANNELS,
     .layer_hook = pcfg_index_every_fourth_layer},
    {"indexer", .of = "minimax_m3_vl_text", .heads = 4, .layer_hook = pcfg_index_sparse_layers},
    {"indexer", .of = "qwen4_exp_text", .layer_hook = pcfg_index_every_layer_by_indexer_keys},

    {"vision", .of = "clip metaclip_2", .key = "vision_config", .family = "clip_vision_model"},
    {"vision", .of = "gemma3 siglip", .key = "vision_config", .family = "siglip_vision_model"},
    {"vision", .of = "siglip2", .key = "vision_config", .family = "siglip2_vision_model"},
    {"vision", .of = "llava llava_next llava_next_video video_llava vipllava",
     .key = "vision_config", .family = "clip_vision_model", .of_any_type = true},
    {"vision", .of = "aya_vision cohere2_vision deepseek_vl llava_onevision paligemma shieldgemma2",
     .key = "vision_config", .family = "siglip_vision_model", .of_any_type = true},
    {"vision", .of = "lfm2_vl", .key = "vision_config", .family = "siglip2_vision_model",
     .of_any_type = true},
    {0}};
// clang-format on
