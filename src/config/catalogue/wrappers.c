/* Models of transformers that hold a text model's config. defaults.c gives their towers' types. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_wrappers[] = {
    {NAMES("apertus1p5", "aria", "audioflamingo3", "aya_vision", "cohere2_vision", "deepseek_ocr2",
           "deepseek_vl", "deepseek_vl_hybrid", "diffusion_gemma", "embedding_gemma2", "emu3",
           "fast_vlm", "fun_asr_nano", "gemma3", "gemma3n", "gemma4", "gemma4_assistant",
           "gemma4_unified", "gemma4_unified_assistant", "glm5_next", "got_ocr2", "granite4_vision",
           "granite_docling", "granite_speech", "granite_speech_plus", "hy_v4_vl",
           "hyperclovax_vision_v2", "idefics2", "idefics3", "internvl", "janus", "jev", "lfm2_vl",
           "lfm3_vl", "lighton_ocr", "llama4", "llava", "llava_next", "llava_next_video",
           "llava_onevision", "llava_onevision1_5", "minicpm_ocr", "minicpmv4_6", "minicpmv4_7",
           "minimax_m3_vl", "mistral3", "mllama", "modernvbert", "molmo3",
           "moss_transcribe_diarize", "muse_glimmer", "muse_spark", "nemo_speechlm", "omniasr",
           "ovis2", "ovis2_5", "paligemma", "perception_lm", "pp_chart2table", "qianfan_ocr",
           "qwen2_audio", "sam3", "shieldgemma2", "siglip", "siglip2", "smolvlm", "step3p7",
           "t5gemma2_encoder", "ultravbert", "vibevoice", "vibevoice_asr", "video_llama_3",
           "video_llava", "vipllava"),
     ""},
    {NAMES("dots3_note", "fuyu", "glm_image"), "like flat_or_nested;"},
    {NAMES("hunyuan_vl"),
     "like flat_or_nested;"
     "GRID_IDS = refuse(model_type,"
     "  'the two channels of a pair follow different axes of an image');"},
    {NAMES("unlimited_ocr"), "TEXT_CONFIG = text_config | language_config;"},
    {NAMES("molmo2"), "VISION_CONFIG = vision_config | vit_config;"},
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
    {NAMES("qwen3_omni_moe"), "TEXT_CONFIG = thinker_config; TEXT_TYPE = 'qwen3_omni_moe_thinker';"
     "TALKER_TYPE = 'qwen3_omni_moe_talker'; CODE2WAV_TYPE = 'qwen3_omni_moe_code2wav';"},
    {NAMES("qwen3_omni_moe_talker"),
     "TEXT_TYPE = 'qwen3_omni_moe_talker_text';"
     "CODE_PREDICTOR_TYPE = 'qwen3_omni_moe_talker_code_predictor';"},
    {NAMES("cohere_asr_v2", "dia", "t5gemma", "t5gemma2"), "JOINS_TOWERS = true;"},

    /* These have no text model, or hold it under another key. Their main tower stands for them. */
    {NAMES("colmodernvbert", "colpali", "colqwen2", "pi0", "pi05"),
     "TEXT_CONFIG = vlm_config; TEXT_TYPE = VLM_TYPE;"},
    {NAMES("blt"), "TEXT_CONFIG = global_config; TEXT_TYPE = GLOBAL_TYPE;"},
    {NAMES("chmv2", "sam3_vision_model"),
     "TEXT_CONFIG = backbone_config; TEXT_TYPE = BACKBONE_TYPE;"},
    {NAMES("deepseek_ocr2_vision", "lasr_ctc"),
     "TEXT_CONFIG = encoder_config; TEXT_TYPE = ENCODER_TYPE;"},
    {NAMES("esmfold2"), "TEXT_CONFIG = esmc_config; TEXT_TYPE = ESMC_TYPE;"},
    {NAMES("liquid_codec"),
     "TEXT_CONFIG = decoder_config | encoder_config;"
     "TEXT_TYPE = DECODER_TYPE if given(decoder_config) else ENCODER_TYPE;"},
    {NAMES("nemotron3_5_transcribe_audio"), "TEXT_CONFIG = asr_config; TEXT_TYPE = ASR_TYPE;"},
    {NAMES("nemotron3_diarization"), "TEXT_CONFIG = audio_config; TEXT_TYPE = AUDIO_TYPE;"},
    {NAMES("sam3_lite_text", "sam3_tracker"),
     "TEXT_CONFIG = vision_config; TEXT_TYPE = VISION_TYPE;"},
    {NAMES("sam3_video"), "TEXT_CONFIG = detector_config; TEXT_TYPE = DETECTOR_TYPE;"},

    /* These change their text model's defaults. */
    {NAMES("glmasr"),
     "TEXT_CONFIG = over(need(text_config), {'hidden_size': 2048, 'num_hidden_layers': 28,"
     "  'num_attention_heads': 16, 'num_key_value_heads': 4, 'max_position_embeddings': 8192,"
     "  'rope_parameters': {'rope_theta': 10000}});"},
    {NAMES("pe_audio", "pe_audio_video", "pe_video"),
     "TEXT_CONFIG = over(need(text_config), {'hidden_size': 1024, 'num_hidden_layers': 22,"
     "  'num_attention_heads': 16});"},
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
           "qwen3_5_moe", "qwen3_vl", "qwen3_vl_moe", "qwen4", "qwen4_exp", "qwen4_moe"),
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
