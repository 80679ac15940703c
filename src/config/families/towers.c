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
    {"indexer", .of = "hy_v4", .heads = 16, .traits = INTERLEAVED_PAIRS | ROTATES_LAST_CHANNELS,
     .layer_hook = pcfg_index_every_fourth_layer},
    {"indexer", .of = "minimax_m3_vl_text", .heads = 4, .layer_hook = pcfg_index_sparse_layers},
    {"indexer", .of = "qwen4_exp_text", .layer_hook = pcfg_index_every_layer_by_indexer_keys},

    {"vision", .of = "clip metaclip_2", .key = "vision_config", .winning_key = "vision_config_dict",
     .family = "clip_vision_model"},
    {"vision", .of = "gemma3 siglip", .key = "vision_config", .family = "siglip_vision_model"},
    {"vision", .of = "siglip2", .key = "vision_config", .family = "siglip2_vision_model"},
    {"vision", .of = "llava llava_next llava_next_video video_llava vipllava",
     .key = "vision_config", .family = "clip_vision_model", .of_any_type = true},
    {"vision", .of = "aya_vision cohere2_vision deepseek_vl llava_onevision paligemma shieldgemma2",
     .key = "vision_config", .family = "siglip_vision_model", .of_any_type = true},
    {"vision", .of = "lfm2_vl", .key = "vision_config", .family = "siglip2_vision_model",
     .of_any_type = true},

    {"vision", .of = "cohere_compass", .key = "vision_config", .family = "cohere_compass_vision"},
    {"vision", .of = "ernie4_5_vl_moe", .key = "vision_config", .family = "ernie4_5_vl_moe_vision"},
    {"vision", .of = "exaone4_5", .key = "vision_config", .family = "exaone4_5_vision",
     .of_any_type = true},
    {"vision", .of = "diffusion_gemma gemma4", .key = "vision_config", .family = "gemma4_vision"},
    {"vision", .of = "glm4v", .key = "vision_config", .family = "glm4v_vision"},
    {"vision", .of = "glm46v glmga", .key = "vision_config", .family = "glm4v_vision",
     .of_any_type = true},
    {"vision", .of = "glm4v_moe", .key = "vision_config", .family = "glm4v_moe_vision"},
    {"vision", .of = "glm_ocr", .key = "vision_config", .family = "glm_ocr_vision"},
    {"vision", .of = "llama4", .key = "vision_config", .family = "llama4_vision_model"},
    {"vision", .of = "paddleocr_vl", .key = "vision_config", .family = "paddleocr_vl_vision"},
    {"vision", .of = "lighton_ocr mistral3", .key = "vision_config", .family = "pixtral",
     .of_any_type = true},
    {"vision", .of = "qwen2_5_omni_thinker", .key = "vision_config",
     .family = "qwen2_5_omni_vision_encoder"},
    {"vision", .of = "qwen2_5_vl", .key = "vision_config", .family = "qwen2_5_vl_vision"},
    {"vision", .of = "qwen2_vl", .key = "vision_config", .family = "qwen2_vl_vision"},
    {"vision", .of = "qwen3_5", .key = "vision_config", .family = "qwen3_5_vision"},
    {"vision", .of = "qwen3_5_moe", .key = "vision_config", .family = "qwen3_5_moe_vision"},
    {"vision", .of = "qwen3_omni_moe_thinker", .key = "vision_config",
     .family = "qwen3_omni_moe_vision_encoder"},
    {"vision", .of = "cosmos3_omni qwen3_vl", .key = "vision_config", .family = "qwen3_vl_vision"},
    {"vision", .of = "qwen3_vl_moe", .key = "vision_config", .family = "qwen3_vl_moe_vision"},
    {"vision", .of = "qwen4_exp", .key = "vision_config", .family = "qwen4_exp_vision"},
    {0}};
// clang-format on
