/* Models of transformers that hold a text model's config. defaults.c gives their parts' types. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_wrappers[] = {
    {NAMES("aria", "audioflamingo3", "aya_vision", "cohere2_vision", "deepseek_ocr2", "deepseek_vl",
           "deepseek_vl_hybrid", "diffusion_gemma", "emu3", "fast_vlm", "fun_asr_nano", "gemma3",
           "gemma3n", "gemma4", "gemma4_unified", "got_ocr2", "granite4_vision", "granite_speech",
           "granite_speech_plus", "idefics2", "idefics3", "internvl", "janus", "lfm2_vl",
           "lighton_ocr", "llama4", "llava", "llava_next", "llava_next_video", "llava_onevision",
           "minimax_m3_vl", "mistral3", "mllama", "modernvbert", "muse_glimmer", "ovis2",
           "paligemma", "perception_lm", "pp_chart2table", "qianfan_ocr", "shieldgemma2", "siglip",
           "siglip2", "smolvlm", "step3p7", "vibevoice", "vibevoice_asr", "video_llama_3",
           "video_llava", "vipllava", "qwen2_audio", "t5gemma2_encoder"),
     ""},
    {NAMES("glm_image"), "like flat_or_nested;"},
    {NAMES("exaone4_5"), "TEXT_TYPE = 'exaone4' if usual == 'exaone4_5_text' else usual;"},
    {NAMES("kimi_k25"), "TEXT_TYPE = 'deepseek_v3' if usual == 'kimi_k2' else usual;"},
    /* Its own keys are those of a rotation by time, before the text model. */
    {NAMES("musicflamingo"), "IDLE_KEYS = ['max_position_embeddings', 'rope_parameters'];"},
    /* The older object replaces the newer one whole. */
    {NAMES("clip", "metaclip_2"),
     "TEXT_CONFIG = text_config_dict | text_config;"
     "VISION_CONFIG = vision_config_dict | vision_config;"
     "VISION_TYPE = 'clip_vision_model';"},
    /* As Qwen publishes it, the file has a thinker_config around the rest. */
    {NAMES("qwen3_asr"),
     "TEXT_CONFIG = text_config | thinker_config;"
     "TEXT_TYPE = usual if given(text_config) else 'qwen3_asr_thinker';"},
    {NAMES("qwen2_5_omni"), "TEXT_CONFIG = thinker_config; TEXT_TYPE = 'qwen2_5_omni_thinker';"},
    {NAMES("qwen3_omni_moe"),
     "TEXT_CONFIG = thinker_config; TEXT_TYPE = 'qwen3_omni_moe_thinker';"},
    {NAMES("t5gemma", "t5gemma2"), "JOINS_TOWERS = true;"},

    /* These change their text model's defaults. */
    {NAMES("glmasr"),
     "TEXT_CONFIG = over(need(text_config), {'hidden_size': 2048, 'num_hidden_layers': 28,"
     "  'num_attention_heads': 16, 'num_key_value_heads': 4, 'max_position_embeddings': 8192,"
     "  'rope_parameters': {'rope_theta': 10000}});"},
    {NAMES("voxtral"),
     "TEXT_CONFIG = over(need(text_config), {'hidden_size': 3072, 'num_hidden_layers': 30,"
     "  'num_key_value_heads': 8, 'head_dim': 128, 'max_position_embeddings': 131072,"
     "  'rope_theta': 100000000});"},
    {NAMES("voxtral_realtime"),
     "TEXT_CONFIG = over(need(text_config), {'hidden_size': 3072, 'num_hidden_layers': 26,"
     "  'num_attention_heads': 32, 'num_key_value_heads': 8, 'head_dim': 128,"
     "  'max_position_embeddings': 131072, 'rope_theta': 1000000});"},

    /* These place grids in a prompt. In the first ones, a timestamp's text precedes each step. */
    {NAMES("cohere_compass", "cosmos3_edge", "cosmos3_omni", "glm46v", "glmga", "qwen3_5",
           "qwen3_5_moe", "qwen3_vl", "qwen3_vl_moe", "qwen4_exp"),
     "like merged_grids_in_prompt; VIDEO_TIME = 'one_step';"},
    {NAMES("glm4v", "glm4v_moe", "glm_ocr"), "like qwen3_vl; like flat_or_nested;"},
    {NAMES("paddleocr_vl", "qwen2_vl"),
     "like merged_grids_in_prompt; like flat_or_nested; VIDEO_TIME = 'steps';"},
    {NAMES("ernie4_5_vl_moe"),
     "like qwen2_vl; MERGED_STEPS = vision_config.temporal_merge_size | 2;"},
    {NAMES("qwen2_5_vl"),
     "like qwen2_vl; VIDEO_TIME = 'whole_step_ticks';"
     "TICKS = vision_config.tokens_per_second | 4;"},
    {NAMES("qwen2_5_omni_thinker"),
     "like merged_grids_in_prompt; VIDEO_TIME = 'whole_ticks'; TICKS = position_id_per_seconds;"},
    {NAMES("qwen3_omni_moe_thinker"), "like qwen2_5_omni_thinker; VIDEO_TIME = 'ticks';"},
    {0}};
