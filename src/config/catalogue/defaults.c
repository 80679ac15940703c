/* Written by write_defaults.py, from transformers 5.27.1 and diffusers 0.44.0. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_defaults[] = {
    {NAMES("AceStepTransformer1DModel"),
     "head_dim = 128; hidden_size = 2048; num_attention_heads = 16; num_hidden_layers = 24;"
     "num_key_value_heads = 8; rope_theta = 1000000;"},
    {NAMES("AnyFlowTransformer3DModel", "ChronoEditTransformer3DModel",
           "WanAnimateTransformer3DModel", "WanTransformer3DModel", "WanVACETransformer3DModel"),
     "attention_head_dim = 128; num_attention_heads = 40; num_layers = 40;"
     "rope_max_seq_len = 1024;"},
    {NAMES("BriaFibo2Transformer2DModel"),
     "axes_dims = [32, 48, 48]; dim = 3584; n_heads = 28; n_layers = 44; rope_theta = 256;"},
    {NAMES("BriaFiboTransformer2DModel", "BriaTransformer2DModel"),
     "attention_head_dim = 128; axes_dims_rope = [16, 56, 56]; num_attention_heads = 24;"
     "num_layers = 19; num_single_layers = 38; rope_theta = 10000;"},
    {NAMES("ChromaTransformer2DModel", "FluxTransformer2DModel", "LongCatImageTransformer2DModel"),
     "attention_head_dim = 128; axes_dims_rope = [16, 56, 56]; num_attention_heads = 24;"
     "num_layers = 19; num_single_layers = 38;"},
    {NAMES("CogVideoXTransformer3DModel", "ConsisIDTransformer3DModel"),
     "attention_head_dim = 64; num_attention_heads = 30; num_layers = 30;"
     "use_learned_positional_embeddings = false; use_rotary_positional_embeddings = false;"},
    {NAMES("CogView4Transformer2DModel", "GlmImageTransformer2DModel"),
     "attention_head_dim = 40; num_attention_heads = 64; num_layers = 30;"},
    {NAMES("EasyAnimateTransformer3DModel"),
     "attention_head_dim = 64; num_attention_heads = 48; num_layers = 48;"},
    {NAMES("EvollaModel", "evolla"),
     "hidden_size = 4096; max_position_embeddings = 8192; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 8; rope_theta = 500000;"},
    {NAMES("Flux2Transformer2DModel"),
     "attention_head_dim = 128; axes_dims_rope = [32, 32, 32, 32]; num_attention_heads = 48;"
     "num_layers = 8; num_single_layers = 48; rope_theta = 2000;"},
    {NAMES("Flux3Transformer2DModel"),
     "attention_head_dim = 128; axes_dims_rope = [32, 32, 32, 32]; num_attention_heads = 24;"
     "num_layers = 5; num_single_layers = 28; rope_theta = 10000;"},
    {NAMES("HeliosTransformer3DModel"),
     "attention_head_dim = 128; num_attention_heads = 40; num_layers = 40;"
     "rope_dim = [44, 42, 42]; rope_theta = 10000;"},
    {NAMES("HunyuanImageTransformer2DModel"),
     "attention_head_dim = 128; num_attention_heads = 28; num_layers = 20;"
     "num_single_layers = 40; rope_axes_dim = [64, 64]; rope_theta = 256;"},
    {NAMES("HunyuanVideo15Transformer3DModel"),
     "attention_head_dim = 128; num_attention_heads = 16; num_layers = 54;"
     "rope_axes_dim = [16, 56, 56]; rope_theta = 256;"},
    {NAMES("HunyuanVideoFramepackTransformer3DModel", "HunyuanVideoTransformer3DModel",
           "MotifVideoTransformer3DModel"),
     "attention_head_dim = 128; num_attention_heads = 24; num_layers = 20;"
     "num_single_layers = 40; rope_axes_dim = [16, 56, 56]; rope_theta = 256;"},
    {NAMES("Krea2Transformer2DModel"),
     "attention_head_dim = 128; axes_dims_rope = [32, 48, 48]; num_attention_heads = 48;"
     "num_key_value_heads = 12; num_layers = 28; rope_theta = 1000;"},
    {NAMES("LTXVideoTransformer3DModel"),
     "attention_head_dim = 64; num_attention_heads = 32; num_layers = 28;"},
    {NAMES("Lumina2Transformer2DModel"),
     "axes_dim_rope = [32, 32, 32]; hidden_size = 2304; num_attention_heads = 24;"
     "num_kv_heads = 8; num_layers = 26;"},
    {NAMES("LuminaNextDiT2DModel"),
     "hidden_size = 2304; num_attention_heads = 32; num_layers = 32;"},
    {NAMES("NucleusMoEImageTransformer2DModel"),
     "attention_head_dim = 128; axes_dims_rope = [16, 56, 56]; num_attention_heads = 16;"
     "num_layers = 24;"},
    {NAMES("OvisImageTransformer2DModel"),
     "attention_head_dim = 128; axes_dims_rope = [16, 56, 56]; num_attention_heads = 24;"
     "num_layers = 6; num_single_layers = 27;"},
    {NAMES("PixArtTransformer2DModel"),
     "attention_head_dim = 72; num_attention_heads = 16; num_layers = 28; patch_size = 2;"
     "sample_size = 128;"},
    {NAMES("QwenImage21Transformer2DModel"),
     "attention_head_dim = 128; axes_dims_rope = [16, 56, 56]; num_attention_heads = 32;"
     "num_layers = 32;"},
    {NAMES("QwenImageTransformer2DModel"),
     "attention_head_dim = 128; axes_dims_rope = [16, 56, 56]; num_attention_heads = 24;"
     "num_layers = 60; use_layer3d_rope = false;"},
    {NAMES("SD3Transformer2DModel"),
     "attention_head_dim = 64; num_attention_heads = 18; num_layers = 18; patch_size = 2;"
     "pos_embed_max_size = 96; sample_size = 128;"},
    {NAMES("SkyReelsV2Transformer3DModel"),
     "attention_head_dim = 128; num_attention_heads = 16; num_layers = 32;"
     "rope_max_seq_len = 1024;"},
    {NAMES("StableAudioDiTModel"),
     "attention_head_dim = 64; num_attention_heads = 24; num_layers = 24;"},
    {NAMES("ZImageTransformer2DModel"),
     "axes_dims = [32, 48, 48]; dim = 3840; n_heads = 30; n_layers = 30; rope_theta = 256;"},
    {NAMES("afmoe"),
     "global_attn_every_n_layers = 4; head_dim = 128; hidden_size = 2048;"
     "max_position_embeddings = 16384; num_attention_heads = 16; num_hidden_layers = 32;"},
    {NAMES("albert"),
     "embedding_size = 128; hidden_size = 4096; max_position_embeddings = 512;"
     "num_attention_heads = 64; num_hidden_layers = 12;"},
    {NAMES("apertus", "apertus1p5_text"),
     "hidden_size = 4096; max_position_embeddings = 65536; num_attention_heads = 32;"
     "num_hidden_layers = 32;"
     "rope_parameters = {'rope_type': 'llama3', 'rope_theta': 12000000.0, 'factor': 8.0, "
     "'original_max_position_embeddings': 8192, 'low_freq_factor': 1.0, 'high_freq_factor': 4.0};"
     "rope_theta = 12000000;"},
    {NAMES("apertus1p5"),
     "AUDIO_TYPE = audio_config.model_type | 'wavtokenizer_encoder';"
     "TEXT_TYPE = 'apertus1p5_text'; VISION_TYPE = 'apertus1p5_vision_tokenizer';"},
    {NAMES("arcee"),
     "hidden_size = 2560; max_position_embeddings = 4096; num_attention_heads = 32;"
     "num_hidden_layers = 32;"},
    {NAMES("aria"),
     "TEXT_TYPE = 'aria_text'; VISION_TYPE = vision_config.model_type | 'idefics3_vision';"},
    {NAMES("aria_text", "deepseek_ocr2_text", "hunyuan_v1_dense", "hunyuan_v1_moe", "hyperclovax",
           "llama", "olmo", "olmo2"),
     "hidden_size = 4096; max_position_embeddings = 2048; num_attention_heads = 32;"
     "num_hidden_layers = 32;"},
    {NAMES("audioflamingo3"),
     "AUDIO_TYPE = audio_config.model_type | 'audioflamingo3_encoder';"
     "TEXT_TYPE = text_config.model_type | 'qwen2';"},
    {NAMES("axk1"),
     "hidden_size = 7168; max_position_embeddings = 32768; num_attention_heads = 64;"
     "num_hidden_layers = 61; num_key_value_heads = 64; qk_nope_head_dim = 128;"
     "qk_rope_head_dim = 64; rope_interleave = true;"},
    {NAMES("axk2"),
     "head_dim = 64; hidden_size = 2048; index_head_dim = 128; index_n_heads = 16;"
     "max_position_embeddings = 131072; num_attention_heads = 32; num_hidden_layers = 48;"
     "num_key_value_heads = 32; qk_nope_head_dim = 64; qk_rope_head_dim = 32;"},
    {NAMES("aya_vision", "cohere2_vision"),
     "TEXT_TYPE = text_config.model_type | 'cohere2';"
     "VISION_TYPE = vision_config.model_type | 'siglip_vision_model';"},
    {NAMES("bailing_hybrid"),
     "head_dim = 128; hidden_size = 2560; layer_group_size = 6;"
     "max_position_embeddings = model_max_length | (262144); num_attention_heads = 32;"
     "num_hidden_layers = 42; num_key_value_heads = 32 if not null(num_key_value_heads);"
     "num_mtp_layers = num_nextn_predict_layers | (1); qk_nope_head_dim = 128;"
     "qk_rope_head_dim = 64; rope_theta = 6000000;"},
    {NAMES("bamba"),
     "hidden_size = 4096; max_position_embeddings = 262144; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 8 if not null(num_key_value_heads);"
     "partial_rotary_factor = 0.5;"},
    {NAMES("bart", "marian", "mbart", "mvp", "pegasus"),
     "d_model = 1024; decoder_attention_heads = 16; decoder_layers = 12;"
     "encoder_attention_heads = 16; encoder_layers = 12; hidden_size = d_model;"
     "max_position_embeddings = 1024; num_attention_heads = encoder_attention_heads;"
     "num_hidden_layers = encoder_layers; scale_embedding = false;"},
    {NAMES("beit", "data2vec-vision"),
     "hidden_size = 768; image_size = 224; num_attention_heads = 12; num_hidden_layers = 12;"
     "patch_size = 16; use_absolute_position_embeddings = false;"
     "use_relative_position_bias = false; use_shared_relative_position_bias = false;"},
    {NAMES("bert", "ernie"),
     "hidden_size = 768; max_position_embeddings = 512; num_attention_heads = 12;"
     "num_hidden_layers = 12;"},
    {NAMES("bert-generation", "megatron-bert"),
     "hidden_size = 1024; max_position_embeddings = 512; num_attention_heads = 16;"
     "num_hidden_layers = 24;"},
    {NAMES("bigbird_pegasus"),
     "d_model = 1024; decoder_attention_heads = 16; decoder_layers = 16;"
     "encoder_attention_heads = 16; encoder_layers = 16; hidden_size = d_model;"
     "max_position_embeddings = 4096; num_attention_heads = encoder_attention_heads;"
     "num_hidden_layers = encoder_layers; scale_embedding = true;"},
    {NAMES("biogpt"),
     "hidden_size = 1024; max_position_embeddings = 1024; num_attention_heads = 16;"
     "num_hidden_layers = 24; scale_embedding = true;"},
    {NAMES("bitnet"),
     "hidden_size = 2560; max_position_embeddings = 2048; num_attention_heads = 20;"
     "num_hidden_layers = 30; num_key_value_heads = 5 if not null(num_key_value_heads);"
     "rope_theta = 500000;"},
    {NAMES("blenderbot"),
     "d_model = 2560; decoder_attention_heads = 32; decoder_layers = 24;"
     "encoder_attention_heads = 32; encoder_layers = 2; hidden_size = d_model;"
     "max_position_embeddings = 128; num_attention_heads = encoder_attention_heads;"
     "num_hidden_layers = encoder_layers; scale_embedding = false;"},
    {NAMES("bloom"),
     "hidden_size = 64; n_head = 8; n_layer = 2; num_attention_heads = n_head;"
     "num_hidden_layers = n_layer;"},
    {NAMES("blt"),
     "DECODER_TYPE = 'blt_local_decoder'; ENCODER_TYPE = 'blt_local_encoder';"
     "GLOBAL_TYPE = 'blt_global_transformer'; PATCHER_TYPE = 'blt_patcher';"},
    {NAMES("blt_global_transformer"),
     "hidden_size = 2048; max_position_embeddings = 4096; num_attention_heads = 16;"
     "num_hidden_layers = 25; rope_theta = 500000;"},
    {NAMES("blt_local_decoder"),
     "hidden_size = 1024; max_position_embeddings = 24576; num_attention_heads = 16;"
     "num_hidden_layers = 9; rope_theta = 500000;"},
    {NAMES("blt_local_encoder"),
     "hidden_size = 1024; max_position_embeddings = 24576; num_attention_heads = 16;"
     "num_hidden_layers = 1; rope_theta = 500000;"},
    {NAMES("blt_patcher"),
     "hidden_size = 768; max_position_embeddings = 8192; num_attention_heads = 12;"
     "num_hidden_layers = 14;"},
    {NAMES("camembert", "data2vec-text", "longformer", "roberta", "roberta-prelayernorm",
           "xlm-roberta"),
     "hidden_size = 768; max_position_embeddings = 512; num_attention_heads = 12;"
     "num_hidden_layers = 12; pad_token_id = 1;"},
    {NAMES("chameleon"),
     "VQ_TYPE = 'chameleon_vqgan'; hidden_size = 4096; max_position_embeddings = 4096;"
     "num_attention_heads = 32; num_hidden_layers = 32; num_key_value_heads = 32;"},
    {NAMES("chmv2"),
     "BACKBONE_TYPE = backbone_config.model_type | 'dinov3_vit';"},
    {NAMES("clip"),
     "TEXT_TYPE = 'clip_text_model'; VISION_TYPE = 'clip_vision_model';"},
    {NAMES("clip_text_model", "metaclip_2_text_model"),
     "hidden_size = 512; max_position_embeddings = 77; num_attention_heads = 8;"
     "num_hidden_layers = 12;"},
    {NAMES("clip_vision_model"),
     "hidden_size = 768; image_size = 224; num_attention_heads = 12; num_hidden_layers = 12;"
     "patch_size = 32;"},
    {NAMES("codegen", "gptj"),
     "hidden_size = n_embd; max_position_embeddings = n_positions; n_embd = 4096; n_head = 16;"
     "n_layer = 28; n_positions = 2048; num_attention_heads = n_head;"
     "num_hidden_layers = n_layer; rotary_dim = 64;"},
    {NAMES("cohere"),
     "hidden_size = 8192; max_position_embeddings = 8192; num_attention_heads = 64;"
     "num_hidden_layers = 40; rope_theta = 500000;"},
    {NAMES("cohere2", "cohere_compass_text"),
     "hidden_size = 8192; max_position_embeddings = 8192; num_attention_heads = 64;"
     "num_hidden_layers = 40;"},
    {NAMES("cohere2_moe"),
     "head_dim = 128; hidden_size = 8192; max_position_embeddings = 8192;"
     "num_attention_heads = 64; num_hidden_layers = 40; prefix_dense_sliding_window_pattern = 1;"
     "rope_theta = 10000; sliding_window_pattern = 4;"},
    {NAMES("cohere_asr_v2"),
     "ALIGNMENT_HEAD_TYPE = 'cohere_asr_v2_alignment_head';"
     "DECODER_TYPE = 'cohere_asr_v2_decoder'; ENCODER_TYPE = 'cohere_asr_v2_encoder';"},
    {NAMES("cohere_asr_v2_decoder"),
     "head_dim = 128; hidden_size = 1024; max_position_embeddings = 4096;"
     "num_attention_heads = 8; num_hidden_layers = 8; num_key_value_heads = 4;"},
    {NAMES("cohere_asr_v2_encoder"),
     "hidden_size = 1280; max_position_embeddings = 5000; num_attention_heads = 8;"
     "num_hidden_layers = 48;"},
    {NAMES("cohere_compass"),
     "TEXT_TYPE = 'cohere_compass_text'; VISION_TYPE = 'cohere_compass_vision';"},
    {NAMES("cohere_compass_vision", "qwen3_5_moe_vision", "qwen3_5_vision",
           "qwen3_omni_moe_vision_encoder", "qwen3_vl_moe_vision", "qwen3_vl_vision",
           "qwen4_exp_vision", "qwen4_moe_vision", "qwen4_vision"),
     "depth = 27; hidden_size = 1152; num_attention_heads = num_heads; num_heads = 16;"
     "num_hidden_layers = depth; num_position_embeddings = 2304; patch_size = 16;"
     "spatial_merge_size = 2;"},
    {NAMES("colmodernvbert"),
     "VLM_TYPE = vlm_config.model_type | 'modernvbert';"},
    {NAMES("colpali"),
     "VLM_TYPE = vlm_config.model_type | 'paligemma';"},
    {NAMES("colqwen2"),
     "VLM_TYPE = vlm_config.model_type | 'qwen2_vl';"},
    {NAMES("cosmos3_edge"),
     "TEXT_TYPE = 'cosmos3_edge_text'; VISION_TYPE = 'cosmos3_edge_vision';"},
    {NAMES("cosmos3_edge_text"),
     "head_dim = 128; hidden_size = 2048; max_position_embeddings = 131072;"
     "num_attention_heads = 16; num_hidden_layers = 28;"
     "num_key_value_heads = 8 if not null(num_key_value_heads);"
     "rope_parameters = {'rope_type': 'default', 'rope_theta': 100000000.0, 'mrope_section': [24,"
     " 20, 20]}; rope_theta = 100000000;"},
    {NAMES("cosmos3_omni"),
     "TEXT_TYPE = text_config.model_type | 'qwen3_vl_text';"
     "VISION_TYPE = vision_config.model_type | 'qwen3_vl_vision';"},
    {NAMES("csm"),
     "CODEC_TYPE = codec_config.model_type | 'mimi';"
     "DEPTH_DECODER_TYPE = 'csm_depth_decoder_model'; hidden_size = 2048;"
     "max_position_embeddings = 2048; num_attention_heads = 32; num_hidden_layers = 16;"
     "num_key_value_heads = 8 if not null(num_key_value_heads); rope_theta = 500000;"},
    {NAMES("csm_depth_decoder_model"),
     "hidden_size = 1024; max_position_embeddings = 33; num_attention_heads = 8;"
     "num_hidden_layers = 4; num_key_value_heads = 2 if not null(num_key_value_heads);"
     "rope_theta = 500000;"},
    {NAMES("ctrl"),
     "hidden_size = n_embd; max_position_embeddings = n_positions; n_embd = 1280; n_head = 16;"
     "n_layer = 48; n_positions = 256; num_attention_heads = n_head; num_hidden_layers = n_layer;"},
    {NAMES("cwm"),
     "head_dim = 128; hidden_size = 6144; max_position_embeddings = 131072;"
     "num_attention_heads = 48; num_hidden_layers = 64; num_key_value_heads = 8;"
     "rope_parameters = {'rope_theta': 1000000.0, 'factor': 16.0, 'high_freq_factor': 4.0, "
     "'low_freq_factor': 1.0, 'original_max_position_embeddings': 8192, 'rope_type': 'llama3'};"
     "rope_theta = 1000000;"},
    {NAMES("dbrx"),
     "d_model = 2048; hidden_size = d_model; max_position_embeddings = max_seq_len;"
     "max_seq_len = 2048; n_heads = 16; n_layers = 24; num_attention_heads = n_heads;"
     "num_hidden_layers = n_layers;"},
    {NAMES("deberta"),
     "hidden_size = 768; max_position_embeddings = 512; max_relative_positions = -1;"
     "num_attention_heads = 12; num_hidden_layers = 12; position_biased_input = true;"
     "relative_attention = false;"},
    {NAMES("deberta-v2"),
     "hidden_size = 1536; max_position_embeddings = 512; max_relative_positions = -1;"
     "num_attention_heads = 24; num_hidden_layers = 24; position_biased_input = true;"
     "relative_attention = false;"},
    {NAMES("deepseek_ocr2"),
     "TEXT_TYPE = 'deepseek_ocr2_text'; VISION_TYPE = 'deepseek_ocr2_vision';"},
    {NAMES("deepseek_ocr2_encoder", "qwen2"),
     "hidden_size = 4096; max_position_embeddings = 32768; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 32 if not null(num_key_value_heads);"},
    {NAMES("deepseek_ocr2_sam_vision_model", "got_ocr2_vision", "sam_hq_vision_model",
           "sam_vision_model", "unlimited_ocr_sam_vision_model"),
     "global_attn_indexes = [2, 5, 8, 11]; hidden_size = 768; image_size = 1024;"
     "num_attention_heads = 12; num_hidden_layers = 12; patch_size = 16; use_abs_pos = true;"
     "use_rel_pos = true; window_size = 14;"},
    {NAMES("deepseek_ocr2_vision"),
     "ENCODER_TYPE = 'deepseek_ocr2_encoder'; SAM_TYPE = 'deepseek_ocr2_sam_vision_model';"},
    {NAMES("deepseek_v2"),
     "hidden_size = 4096; max_position_embeddings = 2048; num_attention_heads = 32;"
     "num_hidden_layers = 32; qk_nope_head_dim = 128; qk_rope_head_dim = 64;"},
    {NAMES("deepseek_v3"),
     "hidden_size = 7168; max_position_embeddings = 4096; num_attention_heads = 128;"
     "num_hidden_layers = 61; num_key_value_heads = 128 if not null(num_key_value_heads);"
     "num_mtp_layers = num_nextn_predict_layers | (1); qk_nope_head_dim = 128;"
     "qk_rope_head_dim = 64; rope_interleave = true;"},
    {NAMES("deepseek_v32"),
     "head_dim = 64; hidden_size = 7168; index_head_dim = 128; index_n_heads = 64;"
     "max_position_embeddings = 163840; num_attention_heads = 128; num_hidden_layers = 61;"
     "num_key_value_heads = 128; qk_nope_head_dim = 128; qk_rope_head_dim = 64;"},
    {NAMES("deepseek_v4"),
     "compress_rope_theta = 160000; head_dim = 512; hidden_size = 4096; index_head_dim = 128;"
     "index_n_heads = 64; max_position_embeddings = 1048576; num_attention_heads = 64;"
     "num_hidden_layers = 43; num_key_value_heads = 1; num_nextn_predict_layers = 1;"
     "rope_theta = 10000;"},
    {NAMES("deepseek_vl"),
     "TEXT_TYPE = text_config.model_type | 'llama';"
     "VISION_TYPE = vision_config.model_type | 'siglip_vision_model';"},
    {NAMES("deepseek_vl_hybrid"),
     "HIGH_RES_VISION_TYPE = high_res_vision_config.model_type | 'sam_vision_model';"
     "TEXT_TYPE = text_config.model_type | 'llama';"
     "VISION_TYPE = vision_config.model_type | 'siglip_vision_model';"},
    {NAMES("deit", "dinov2_with_registers", "ijepa", "siglip_vision_model", "vit", "vit_mae",
           "vit_msn"),
     "hidden_size = 768; image_size = 224; num_attention_heads = 12; num_hidden_layers = 12;"
     "patch_size = 16;"},
    {NAMES("dia"),
     "DECODER_TYPE = 'dia_decoder'; ENCODER_TYPE = 'dia_encoder';"},
    {NAMES("dia_decoder"),
     "head_dim = 128; hidden_size = 2048; max_position_embeddings = 3072;"
     "num_attention_heads = 16; num_hidden_layers = 18; num_key_value_heads = 4;"},
    {NAMES("dia_encoder"),
     "head_dim = 128; hidden_size = 1024; max_position_embeddings = 1024;"
     "num_attention_heads = 16; num_hidden_layers = 12; num_key_value_heads = 16;"},
    {NAMES("diffllama"),
     "hidden_size = 2048; max_position_embeddings = 2048; num_attention_heads = 32;"
     "num_hidden_layers = 16;"},
    {NAMES("diffusion_gemma"),
     "TEXT_TYPE = 'diffusion_gemma_text';"
     "VISION_TYPE = vision_config.model_type | 'gemma4_vision';"},
    {NAMES("diffusion_gemma_text"),
     "head_dim = 256; hidden_size = 2304; max_position_embeddings = 131072;"
     "num_attention_heads = 8; num_hidden_layers = 30; num_key_value_heads = 4;"
     "rope_parameters = {'sliding_attention': {'rope_type': 'default', 'rope_theta': 10000.0}, "
     "'full_attention': {'rope_type': 'proportional', 'partial_rotary_factor': 0.25, "
     "'rope_theta': 1000000.0}};"},
    {NAMES("dinov2"),
     "hidden_size = 768; image_size = 224; num_attention_heads = 12; num_hidden_layers = 12;"
     "patch_size = 14;"},
    {NAMES("dinov3_vit"),
     "hidden_size = 384; num_attention_heads = 6; num_hidden_layers = 12; rope_theta = 100;"},
    {NAMES("distilbert"),
     "dim = 768; hidden_size = dim; max_position_embeddings = 512; n_heads = 12; n_layers = 6;"
     "num_attention_heads = n_heads; num_hidden_layers = n_layers;"},
    {NAMES("doge"),
     "hidden_size = 1024; max_position_embeddings = 2048; num_attention_heads = 8;"
     "num_hidden_layers = 32;"},
    {NAMES("donut-swin", "maskformer-swin", "swin", "swinv2"),
     "depths = [2, 2, 6, 2]; embed_dim = 96; image_size = 224; num_attention_heads = num_heads;"
     "num_heads = [3, 6, 12, 24]; num_hidden_layers = num_layers; patch_size = 4;"
     "use_absolute_embeddings = false; window_size = 7;"},
    {NAMES("dory"),
     "head_dim = 256; hidden_size = 2560; max_position_embeddings = 8192;"
     "num_attention_heads = 16; num_hidden_layers = 36; num_key_value_heads = 4;"
     "rope_parameters = {'full_attention': {'rope_type': 'default', 'rope_theta': 10000000.0}, "
     "'sliding_attention': {'rope_type': 'default', 'rope_theta': 10000.0}};"},
    {NAMES("dots1"),
     "hidden_size = 4608; max_position_embeddings = 2048; num_attention_heads = 32;"
     "num_hidden_layers = 62; num_key_value_heads = 32 if not null(num_key_value_heads);"},
    {NAMES("dots3_note"),
     "AUDIO_TYPE = 'dots3_note_audio_encoder'; TEXT_TYPE = 'dots3_note_text';"
     "VISION_TYPE = 'dots3_note_vision_encoder';"},
    {NAMES("dots3_note_audio_encoder"),
     "hidden_size = 1280; max_position_embeddings = 6000; num_attention_heads = 20;"
     "num_hidden_layers = 32; partial_rotary_factor = 0.5;"},
    {NAMES("dots3_note_text"),
     "head_dim = 256; hidden_size = 5120; index_head_dim = 128; index_n_heads = 64;"
     "max_position_embeddings = 524288; num_attention_heads = 128; num_hidden_layers = 46;"
     "num_key_value_heads = 128; qk_nope_head_dim = 128; qk_rope_head_dim = 64;"
     "rope_theta = 80000000;"},
    {NAMES("dots3_note_vision_encoder"),
     "hidden_size = 1536; num_attention_heads = 24; num_hidden_layers = 42;"
     "spatial_merge_size = 2;"},
    {NAMES("edgetam_video"),
     "MASK_DECODER_TYPE = 'edgetam_video_mask_decoder';"
     "PROMPT_ENCODER_TYPE = 'edgetam_video_prompt_encoder';"
     "VISION_TYPE = vision_config.model_type | 'sam2_vision_model';"
     "memory_attention_downsample_rate = 1; memory_attention_hidden_size = 256;"
     "memory_attention_num_attention_heads = 1; memory_attention_num_layers = 2;"},
    {NAMES("efficientloftr"),
     "hidden_size = 256; num_attention_heads = 8; num_attention_layers = 4;"
     "partial_rotary_factor = 4;"},
    {NAMES("electra"),
     "embedding_size = 128; hidden_size = 256; max_position_embeddings = 512;"
     "num_attention_heads = 4; num_hidden_layers = 12;"},
    {NAMES("embedding_gemma2"),
     "AUDIO_CONFIG = audio_config; AUDIO_TYPE = audio_config.model_type | 'gemma4_audio';"
     "TEXT_TYPE = 'embedding_gemma2_text'; VISION_CONFIG = vision_config;"
     "VISION_TYPE = vision_config.model_type | 'gemma4_vision';"},
    {NAMES("embedding_gemma2_text"),
     "head_dim = 256; hidden_size = 512; max_position_embeddings = 262144;"
     "num_attention_heads = 4; num_hidden_layers = 24; num_key_value_heads = 2;"
     "rope_parameters = {'sliding_attention': {'rope_type': 'default', 'rope_theta': 10000.0}, "
     "'full_attention': {'rope_type': 'default', 'rope_theta': 1000000.0}};"},
    {NAMES("emu3"),
     "TEXT_TYPE = 'emu3_text_model'; VQ_TYPE = 'emu3_vqgan';"},
    {NAMES("emu3_text_model"),
     "hidden_size = 4096; max_position_embeddings = 9216; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 8; rope_theta = 1000000;"},
    {NAMES("eomt_dinov3"),
     "hidden_size = 1024; num_attention_heads = 16; num_hidden_layers = 24; rope_theta = 100;"},
    {NAMES("ergo"),
     "global_attention_every_n_layers = 4; hidden_size = 8192; max_position_embeddings = 524288;"
     "num_attention_heads = 64; num_hidden_layers = 64; num_key_value_heads = 8;"
     "rope_theta = 1000000;"},
    {NAMES("ernie4_5", "paddleocr_vl_text"),
     "head_dim = 128 if not null(head_dim); hidden_size = 1024; max_position_embeddings = 131072;"
     "num_attention_heads = 16; num_hidden_layers = 18;"
     "num_key_value_heads = 2 if not null(num_key_value_heads); rope_theta = 500000;"},
    {NAMES("ernie4_5_moe"),
     "hidden_size = 2560; max_position_embeddings = 131072; num_attention_heads = 20;"
     "num_hidden_layers = 28; num_key_value_heads = 4; num_mtp_layers = num_nextn_predict_layers;"
     "rope_theta = 500000;"},
    {NAMES("ernie4_5_vl_moe"),
     "TEXT_TYPE = 'ernie4_5_vl_moe_text'; VISION_TYPE = 'ernie4_5_vl_moe_vision';"},
    {NAMES("ernie4_5_vl_moe_text"),
     "hidden_size = 2560; max_position_embeddings = 131072; num_attention_heads = 20;"
     "num_hidden_layers = 28; num_key_value_heads = 4; rope_theta = 500000;"},
    {NAMES("ernie4_5_vl_moe_vision"),
     "depth = 32; hidden_size = 1280; num_attention_heads = num_heads; num_heads = 16;"
     "num_hidden_layers = depth; spatial_merge_size = 2;"},
    {NAMES("esm"),
     "hidden_size = 768; max_position_embeddings = 1026; num_attention_heads = 12;"
     "num_hidden_layers = 12; position_embedding_type = 'absolute'; rope_theta = 10000;"},
    {NAMES("esmc"),
     "hidden_size = 2560; max_position_embeddings = 2048; num_attention_heads = 40;"
     "num_hidden_layers = 80;"},
    {NAMES("esmfold2"),
     "ESMC_TYPE = esmc_config.model_type | 'esmc';"},
    {NAMES("eurobert"),
     "hidden_size = 768; max_position_embeddings = 8192; num_attention_heads = 12;"
     "num_hidden_layers = 12;"},
    {NAMES("exaone4", "exaone_moe"),
     "hidden_size = 4096; max_position_embeddings = 2048; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 32; sliding_window = 4096;"
     "sliding_window_pattern = 4;"},
    {NAMES("exaone4_5"),
     "TEXT_TYPE = text_config.model_type | 'exaone4'; VISION_TYPE = 'exaone4_5_vision';"},
    {NAMES("exaone4_5_vision"),
     "depth = 32; hidden_size = 3584; num_attention_heads = num_heads; num_heads = 16;"
     "num_hidden_layers = depth; num_key_value_heads = 8; patch_size = 14;"
     "spatial_merge_size = 2; window_size = 112;"},
    {NAMES("falcon"),
     "alibi = false; hidden_size = 4544; max_position_embeddings = 2048; multi_query = true;"
     "new_decoder_architecture = false; num_attention_heads = 71; num_hidden_layers = 32;"},
    {NAMES("falcon_h1"),
     "hidden_size = 4096; max_position_embeddings = 8192; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 8 if not null(num_key_value_heads);"},
    {NAMES("fast_vlm"),
     "TEXT_TYPE = text_config.model_type | 'qwen2';"
     "VISION_TYPE = vision_config.model_type | 'timm_wrapper';"},
    {NAMES("flex_olmo"),
     "hidden_size = 4096; max_position_embeddings = 4096; num_attention_heads = 32;"
     "num_hidden_layers = 32; rope_theta = 500000;"},
    {NAMES("flint"),
     "head_dim = 128; hidden_size = 2048; max_position_embeddings = 262144;"
     "num_attention_heads = 32; num_hidden_layers = 49; num_key_value_heads = 4;"
     "sliding_window = 513;"},
    {NAMES("fun_asr_nano"),
     "AUDIO_TYPE = audio_config.model_type | 'fun_asr_nano_encoder';"
     "TEXT_TYPE = text_config.model_type | 'qwen3';"},
    {NAMES("fuyu"),
     "TEXT_TYPE = text_config.model_type | 'persimmon';"},
    {NAMES("gemma"),
     "head_dim = 256; hidden_size = 3072; max_position_embeddings = 8192;"
     "num_attention_heads = 16; num_hidden_layers = 28; num_key_value_heads = 16;"},
    {NAMES("gemma2", "t5_gemma_module", "vaultgemma"),
     "head_dim = 256; hidden_size = 2304; max_position_embeddings = 8192;"
     "num_attention_heads = 8; num_hidden_layers = 26; num_key_value_heads = 4;"
     "query_pre_attn_scalar = 256;"},
    {NAMES("gemma3"),
     "TEXT_TYPE = 'gemma3_text'; VISION_TYPE = vision_config.model_type | 'siglip_vision_model';"},
    {NAMES("gemma3_text", "t5gemma2_decoder", "t5gemma2_text"),
     "head_dim = 256; hidden_size = 2304; max_position_embeddings = 131072;"
     "num_attention_heads = 8; num_hidden_layers = 26; num_key_value_heads = 4;"
     "query_pre_attn_scalar = 256;"},
    {NAMES("gemma3n"),
     "AUDIO_TYPE = 'gemma3n_audio'; TEXT_TYPE = 'gemma3n_text'; VISION_TYPE = 'gemma3n_vision';"},
    {NAMES("gemma3n_text"),
     "head_dim = 256; hidden_size = 2048; max_position_embeddings = 32768;"
     "num_attention_heads = 8; num_hidden_layers = 35; num_key_value_heads = 2;"},
    {NAMES("gemma4"),
     "AUDIO_CONFIG = audio_config; AUDIO_TYPE = 'gemma4_audio'; TEXT_TYPE = 'gemma4_text';"
     "VISION_CONFIG = vision_config; VISION_TYPE = 'gemma4_vision';"},
    {NAMES("gemma4_assistant"),
     "TEXT_TYPE = text_config.model_type | 'gemma4_text';"},
    {NAMES("gemma4_text"),
     "attention_k_eq_v = false; head_dim = 256; hidden_size = 2304;"
     "max_position_embeddings = 131072; num_attention_heads = 8; num_hidden_layers = 30;"
     "num_key_value_heads = 4;"
     "rope_parameters = {'sliding_attention': {'rope_type': 'default', 'rope_theta': 10000.0}, "
     "'full_attention': {'rope_type': 'proportional', 'partial_rotary_factor': 0.25, "
     "'rope_theta': 1000000.0}};"},
    {NAMES("gemma4_unified"),
     "AUDIO_CONFIG = audio_config; AUDIO_TYPE = 'gemma4_unified_audio';"
     "TEXT_TYPE = 'gemma4_unified_text'; VISION_CONFIG = vision_config;"
     "VISION_TYPE = 'gemma4_unified_vision';"},
    {NAMES("gemma4_unified_assistant"),
     "TEXT_TYPE = text_config.model_type | 'gemma4_unified_text';"},
    {NAMES("gemma4_unified_text"),
     "attention_k_eq_v = false; head_dim = 256; hidden_size = 2304;"
     "max_position_embeddings = 262144; num_attention_heads = 8; num_hidden_layers = 30;"
     "num_key_value_heads = 4;"
     "rope_parameters = {'sliding_attention': {'rope_type': 'default', 'rope_theta': 10000.0}, "
     "'full_attention': {'rope_type': 'proportional', 'partial_rotary_factor': 0.25, "
     "'rope_theta': 1000000.0}};"},
    {NAMES("gemma4_vision"),
     "head_dim = 64; hidden_size = 768; max_position_embeddings = 131072;"
     "num_attention_heads = 12; num_hidden_layers = 16; num_key_value_heads = 12;"
     "rope_theta = 100;"},
    {NAMES("glm", "glm4"),
     "head_dim = 128; hidden_size = 4096; max_position_embeddings = 131072;"
     "num_attention_heads = 32; num_hidden_layers = 40; num_key_value_heads = 2;"
     "partial_rotary_factor = 0.5;"},
    {NAMES("glm46v", "glmga"),
     "TEXT_TYPE = text_config.model_type | 'glm4v_text';"
     "VISION_TYPE = vision_config.model_type | 'glm4v_vision';"},
    {NAMES("glm4_moe"),
     "hidden_size = 4096; max_position_embeddings = 131072; num_attention_heads = 96;"
     "num_hidden_layers = 46; num_key_value_heads = 8;"
     "num_mtp_layers = num_nextn_predict_layers | (1); partial_rotary_factor = 0.5;"},
    {NAMES("glm4_moe_lite"),
     "head_dim = qk_rope_head_dim; hidden_size = 2048; max_position_embeddings = 202752;"
     "num_attention_heads = 20; num_hidden_layers = 47; num_key_value_heads = 20;"
     "qk_nope_head_dim = 192; qk_rope_head_dim = 64; rope_interleave = true;"},
    {NAMES("glm4v"),
     "TEXT_TYPE = 'glm4v_text'; VISION_TYPE = 'glm4v_vision';"},
    {NAMES("glm4v_moe"),
     "TEXT_TYPE = 'glm4v_moe_text'; VISION_TYPE = 'glm4v_moe_vision';"},
    {NAMES("glm4v_moe_text"),
     "hidden_size = 4096; max_position_embeddings = 65536; num_attention_heads = 96;"
     "num_hidden_layers = 46; num_key_value_heads = 8; partial_rotary_factor = 0.5;"},
    {NAMES("glm4v_moe_vision", "glm4v_vision"),
     "depth = 24; hidden_size = 1536; image_size = 336; num_attention_heads = num_heads;"
     "num_heads = 12; num_hidden_layers = depth; patch_size = 14; spatial_merge_size = 2;"},
    {NAMES("glm4v_text"),
     "hidden_size = 4096; max_position_embeddings = 32768; num_attention_heads = 32;"
     "num_hidden_layers = 40; num_key_value_heads = 2 if not null(num_key_value_heads);"},
    {NAMES("glm5_next"),
     "TEXT_TYPE = 'glm5_next_text'; VISION_TYPE = 'glm5_next_vision';"},
    {NAMES("glm5_next_text"),
     "head_dim = 0; hidden_size = 4096; index_head_dim = 128; index_n_heads = 32;"
     "max_position_embeddings = 1048576; num_attention_heads = 64; num_hidden_layers = 45;"
     "num_key_value_heads = 64; qk_nope_head_dim = 256; qk_rope_head_dim = 0;"},
    {NAMES("glm5_next_vision", "glm_ocr_vision", "llava_onevision1_5_vision"),
     "depth = 24; hidden_size = 1024; num_attention_heads = num_heads; num_heads = 16;"
     "num_hidden_layers = depth; spatial_merge_size = 2;"},
    {NAMES("glm_image"),
     "TEXT_TYPE = 'glm_image_text'; VISION_TYPE = 'glm_image_vision';"
     "VQ_TYPE = 'glm_image_vqmodel';"},
    {NAMES("glm_image_text"),
     "hidden_size = 4096; max_position_embeddings = 131072; num_attention_heads = 32;"
     "num_hidden_layers = 40; num_key_value_heads = 2 if not null(num_key_value_heads);"},
    {NAMES("glm_moe_dsa"),
     "head_dim = 64; hidden_size = 6144; index_head_dim = 128; index_n_heads = 32;"
     "max_position_embeddings = 202752; num_attention_heads = 64; num_hidden_layers = 78;"
     "num_key_value_heads = 64; qk_nope_head_dim = 192; qk_rope_head_dim = 64;"},
    {NAMES("glm_ocr"),
     "TEXT_TYPE = 'glm_ocr_text'; VISION_TYPE = 'glm_ocr_vision';"},
    {NAMES("glm_ocr_text"),
     "hidden_size = 1024; max_position_embeddings = 131072; num_attention_heads = 16;"
     "num_hidden_layers = 16; num_key_value_heads = 8;"},
    {NAMES("glmasr"),
     "AUDIO_TYPE = audio_config.model_type | 'glmasr_encoder';"
     "TEXT_TYPE = text_config.model_type | 'llama';"},
    {NAMES("glmasr_encoder"),
     "hidden_size = 1280; max_position_embeddings = 1500; num_attention_heads = 20;"
     "num_hidden_layers = 32; partial_rotary_factor = 0.5;"},
    {NAMES("got_ocr2"),
     "TEXT_TYPE = text_config.model_type | 'qwen2'; VISION_TYPE = 'got_ocr2_vision';"},
    {NAMES("gpt2"),
     "hidden_size = n_embd; max_position_embeddings = n_positions; n_embd = 768; n_head = 12;"
     "n_layer = 12; n_positions = 1024; num_attention_heads = n_head;"
     "num_hidden_layers = n_layer; scale_attn_by_inverse_layer_idx = false;"
     "scale_attn_weights = true;"},
    {NAMES("gpt_bigcode"),
     "hidden_size = n_embd; max_position_embeddings = n_positions; multi_query = true;"
     "n_embd = 768; n_head = 12; n_layer = 12; n_positions = 1024; num_attention_heads = n_head;"
     "num_hidden_layers = n_layer; scale_attn_weights = true;"},
    {NAMES("gpt_neo"),
     "hidden_size = 2048; max_position_embeddings = 2048; num_attention_heads = num_heads;"
     "num_heads = 16; num_hidden_layers = num_layers; num_layers = 24;"},
    {NAMES("gpt_neox"),
     "hidden_size = 6144; max_position_embeddings = 2048; num_attention_heads = 64;"
     "num_hidden_layers = 44; partial_rotary_factor = 0.25;"},
    {NAMES("gpt_neox_japanese"),
     "hidden_size = 2560; max_position_embeddings = 2048; num_attention_heads = 32;"
     "num_hidden_layers = 32;"},
    {NAMES("gpt_oss"),
     "head_dim = 64; hidden_size = 2880; max_position_embeddings = 131072;"
     "num_attention_heads = 64; num_hidden_layers = 36; num_key_value_heads = 8;"
     "rope_parameters = {'rope_type': 'yarn', 'factor': 32.0, 'truncate': false, "
     "'original_max_position_embeddings': 4096}; rope_theta = 150000;"},
    {NAMES("gradium_phonon_tts"),
     "hidden_size = 768; max_position_embeddings = 8192; num_attention_heads = 12;"
     "num_hidden_layers = 6;"},
    {NAMES("granite", "granite4_vision_text", "granitemoe", "granitemoe_swa", "granitemoeshared"),
     "attention_multiplier = 1; hidden_size = 4096; max_position_embeddings = 2048;"
     "num_attention_heads = 32; num_hidden_layers = 32;"},
    {NAMES("granite4_vision"),
     "QFORMER_TYPE = qformer_config.model_type | 'blip_2_qformer';"
     "TEXT_TYPE = 'granite4_vision_text';"
     "VISION_TYPE = vision_config.model_type | 'clip_vision_model';"},
    {NAMES("granite_docling"),
     "TEXT_TYPE = 'granite_docling_text'; VISION_TYPE = 'granite_docling_vision';"},
    {NAMES("granite_docling_text"),
     "attention_multiplier = 0.015625; hidden_size = 1024; max_position_embeddings = 32768;"
     "num_attention_heads = 16; num_hidden_layers = 28;"
     "num_key_value_heads = 4 if not null(num_key_value_heads);"},
    {NAMES("granite_speech"),
     "ENCODER_TYPE = 'granite_speech_encoder';"
     "PROJECTOR_TYPE = projector_config.model_type | 'blip_2_qformer';"
     "TEXT_TYPE = text_config.model_type | 'granite';"},
    {NAMES("granite_speech5_ctc"),
     "ENCODER_TYPE = 'granite_speech5_encoder';"},
    {NAMES("granite_speech5_encoder"),
     "hidden_size = 1024; max_position_embeddings = 512; num_attention_heads = 8;"
     "num_hidden_layers = 16;"},
    {NAMES("granite_speech_encoder", "granite_speech_plus_encoder"),
     "hidden_dim = 1024; hidden_size = hidden_dim; max_pos_emb = 512;"
     "num_attention_heads = num_heads; num_heads = 8; num_hidden_layers = num_layers;"
     "num_layers = 10;"},
    {NAMES("granite_speech_plus"),
     "ENCODER_TYPE = 'granite_speech_plus_encoder';"
     "PROJECTOR_TYPE = projector_config.model_type | 'blip_2_qformer';"
     "TEXT_TYPE = text_config.model_type | 'granite';"},
    {NAMES("granite_swa"),
     "attention_multiplier = 1; hidden_size = 2560; max_position_embeddings = 8192;"
     "num_attention_heads = 20; num_hidden_layers = 24;"
     "num_key_value_heads = 4 if not null(num_key_value_heads);"},
    {NAMES("granitemoehybrid"),
     "attention_multiplier = 1; hidden_size = 4096; layers_block_type = layer_types;"
     "max_position_embeddings = 2048; num_attention_heads = 32; num_hidden_layers = 32;"},
    {NAMES("gte"),
     "hidden_size = 768; max_position_embeddings = 8192; num_attention_heads = 12;"
     "num_hidden_layers = 12; rope_theta = 160000;"},
    {NAMES("helium"),
     "head_dim = 128; hidden_size = 2560; max_position_embeddings = 4096;"
     "num_attention_heads = 20; num_hidden_layers = 24; num_key_value_heads = 20;"
     "rope_theta = 100000;"},
    {NAMES("higgs_audio_v2"),
     "head_dim = 128 if not null(head_dim); hidden_size = 3072; max_position_embeddings = 2048;"
     "num_attention_heads = 24; num_hidden_layers = 28; num_key_value_heads = 8;"
     "rope_parameters = {'factor': 32.0, 'rope_theta': 500000.0, 'high_freq_factor': 0.5, "
     "'low_freq_factor': 0.125, 'original_max_position_embeddings': 1024, 'rope_type': 'llama3'};"},
    {NAMES("hrm_text"),
     "H_cycles = 2; L_cycles = 3; head_dim = 128; hidden_size = 1536;"
     "max_position_embeddings = 2048; num_attention_heads = 12; num_hidden_layers = 16;"},
    {NAMES("hunyuan_vl"),
     "TEXT_TYPE = 'hunyuan_vl_text'; VISION_TYPE = 'hunyuan_vl_vision';"},
    {NAMES("hunyuan_vl_text"),
     "head_dim = attention_head_dim; hidden_size = 4096; max_position_embeddings = 2048;"
     "num_attention_heads = 32; num_hidden_layers = 32;"},
    {NAMES("hy_v3"),
     "head_dim = 128; hidden_size = 4096; max_position_embeddings = 131072;"
     "num_attention_heads = 64; num_hidden_layers = 80; num_key_value_heads = 8;"
     "rope_theta = 11158840;"},
    {NAMES("hy_v4"),
     "head_dim = 256; hidden_size = 2816; index_head_dim = 128; index_n_heads = 16;"
     "max_position_embeddings = 262144; num_attention_heads = 32; num_hidden_layers = 34;"
     "num_key_value_heads = 32; qk_nope_head_dim = 192; qk_rope_head_dim = 64;"},
    {NAMES("hy_v4_vl"),
     "TEXT_TYPE = 'hy_v4_vl_text'; VISION_TYPE = 'hy_v4_vl_vision';"},
    {NAMES("hy_v4_vl_text"),
     "head_dim = 256; hidden_size = 6144; index_head_dim = 128; index_n_heads = 32;"
     "max_position_embeddings = 262144; num_attention_heads = 64; num_hidden_layers = 78;"
     "num_key_value_heads = 32; qk_nope_head_dim = 192; qk_rope_head_dim = 64;"},
    {NAMES("hyperclovax_vision_v2"),
     "TEXT_TYPE = text_config.model_type | 'hyperclovax';"
     "VISION_TYPE = vision_config.model_type | 'qwen2_5_vl_vision';"},
    {NAMES("idefics"),
     "PERCEIVER_TYPE = 'idefics_perciever'; VISION_TYPE = 'idefics_vision'; hidden_size = 4096;"
     "max_position_embeddings = 2048; num_attention_heads = 32; num_hidden_layers = 32;"},
    {NAMES("idefics2"),
     "PERCEIVER_TYPE = 'idefics2_perceiver'; TEXT_TYPE = text_config.model_type | 'mistral';"
     "VISION_TYPE = 'idefics2_vision';"},
    {NAMES("idefics3"),
     "TEXT_TYPE = text_config.model_type | 'llama'; VISION_TYPE = 'idefics3_vision';"},
    {NAMES("imagegpt"),
     "hidden_size = n_embd; max_position_embeddings = n_positions; n_embd = 512; n_head = 8;"
     "n_layer = 24; n_positions = 1024; num_attention_heads = n_head;"
     "num_hidden_layers = n_layer; scale_attn_by_inverse_layer_idx = false;"
     "scale_attn_weights = true;"},
    {NAMES("inkling2_vision"),
     "hidden_size = 1024; num_attention_heads = 16; num_hidden_layers = 23;"
     "patch_size = native_patch_size | (20); posemb_grid_size = 32;"
     "spatial_merge_size = adapter_merge_size | (2);"},
    {NAMES("internvl"),
     "TEXT_TYPE = text_config.model_type | 'qwen2'; VISION_TYPE = 'internvl_vision';"},
    {NAMES("iquestcoder"),
     "head_dim = 128 if not null(head_dim); hidden_size = 5120; max_position_embeddings = 131072;"
     "num_attention_heads = 40; num_hidden_layers = 80;"
     "num_key_value_heads = 8 if not null(num_key_value_heads);"},
    {NAMES("jais2"),
     "hidden_size = 3328; max_position_embeddings = 8192; num_attention_heads = 26;"
     "num_hidden_layers = 32;"},
    {NAMES("jamba"),
     "attn_layer_offset = 4; attn_layer_period = 8; hidden_size = 4096;"
     "max_position_embeddings = 262144; num_attention_heads = 32; num_hidden_layers = 32;"
     "num_key_value_heads = 8;"},
    {NAMES("janus"),
     "TEXT_TYPE = text_config.model_type | 'llama'; VISION_TYPE = 'janus_vision_model';"
     "VQ_TYPE = 'janus_vqgan';"},
    {NAMES("jetmoe"),
     "head_dim = kv_channels; hidden_size = 2048; kv_channels = 128;"
     "max_position_embeddings = 4096; num_experts_per_tok = 2; num_hidden_layers = 12;"
     "num_key_value_heads = 16;"},
    {NAMES("jev"),
     "TEXT_TYPE = text_config.model_type | 'qwen3_5_text';"},
    {NAMES("jina_embeddings_v3"),
     "hidden_size = 1024; max_position_embeddings = 8194; num_attention_heads = 16;"
     "num_hidden_layers = 24; rope_theta = 20000;"},
    {NAMES("kimi_k25"),
     "TEXT_TYPE = text_config.model_type | 'deepseek_v3'; VISION_TYPE = 'kimi_k25_vision';"},
    {NAMES("kimi_k25_vision"),
     "hidden_size = 1152; num_attention_heads = 16; num_hidden_layers = 27; patch_size = 14;"
     "pos_emb_height = 64; pos_emb_width = 64;"},
    {NAMES("kimi_linear"),
     "hidden_size = 2304; max_position_embeddings = model_max_length | (1048576);"
     "num_attention_heads = 32; num_hidden_layers = 27;"
     "num_key_value_heads = 32 if not null(num_key_value_heads); qk_nope_head_dim = 128;"
     "qk_rope_head_dim = 64;"},
    {NAMES("kolibri1"),
     "head_dim = 128; hidden_size = 2560; max_position_embeddings = 262144;"
     "num_attention_heads = 48; num_hidden_layers = 50; num_key_value_heads = 4;"
     "sliding_window = 513;"},
    {NAMES("kolibri1_1"),
     "head_dim = 128; hidden_size = 2560; max_position_embeddings = 262144;"
     "num_attention_heads = 48; num_hidden_layers = 50; num_key_value_heads = 4;"},
    {NAMES("kyutai_speech_to_text"),
     "CODEC_TYPE = codec_config.model_type | 'mimi'; hidden_size = 2048;"
     "max_position_embeddings = 750; num_attention_heads = 32; num_hidden_layers = 48;"},
    {NAMES("laguna"),
     "head_dim = 128; hidden_size = 2048; max_position_embeddings = 131072;"
     "num_attention_heads = 48; num_hidden_layers = 40; num_key_value_heads = 8;"
     "rope_parameters = {'full_attention': {'rope_type': 'default', 'rope_theta': 500000.0, "
     "'partial_rotary_factor': 0.5}, 'sliding_attention': {'rope_type': 'default', 'rope_theta': "
     "10000.0, 'partial_rotary_factor': 1.0}};"},
    {NAMES("lara_mini"),
     "head_dim = 128; hidden_size = 1024; max_position_embeddings = 131072;"
     "num_attention_heads = 16; num_hidden_layers = 34; num_key_value_heads = 4;"},
    {NAMES("lasr_ctc"),
     "ENCODER_TYPE = 'lasr_encoder';"},
    {NAMES("lasr_encoder"),
     "hidden_size = 512; max_position_embeddings = 10000; num_attention_heads = 8;"
     "num_hidden_layers = 17;"},
    {NAMES("layoutlmv2", "layoutlmv3"),
     "has_relative_attention_bias = true; has_spatial_attention_bias = true; hidden_size = 768;"
     "max_position_embeddings = 512; max_rel_2d_pos = 256; max_rel_pos = 128;"
     "num_attention_heads = 12; num_hidden_layers = 12; rel_2d_pos_bins = 64; rel_pos_bins = 32;"},
    {NAMES("lfm2"),
     "hidden_size = 2560; max_position_embeddings = 128000; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 8; rope_theta = 1000000;"},
    {NAMES("lfm2_moe"),
     "hidden_size = 2048; max_position_embeddings = 128000; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 8; rope_theta = 1000000;"},
    {NAMES("lfm2_vl"),
     "TEXT_TYPE = text_config.model_type | 'lfm2';"
     "VISION_TYPE = vision_config.model_type | 'siglip2_vision_model';"},
    {NAMES("lfm3"),
     "head_dim = 128; hidden_size = 2048; max_position_embeddings = 128000;"
     "num_attention_heads = 16; num_hidden_layers = 24; num_key_value_heads = 4;"
     "rope_parameters = {'sliding_attention': {'rope_type': 'default', 'rope_theta': 10000.0}, "
     "'full_attention': {'rope_type': 'proportional', 'rope_theta': 1000000.0, "
     "'partial_rotary_factor': 0.5}}; rope_theta = 1000000;"},
    {NAMES("lfm3_vl"),
     "TEXT_TYPE = text_config.model_type | 'lfm3'; VISION_TYPE = 'lfm3_vl_vision';"},
    {NAMES("lfm3_vl_vision"),
     "hidden_size = 1024; num_attention_heads = 16; num_hidden_layers = 14;"
     "num_key_value_heads = 8; rope_theta = 1000000; spatial_merge_size = 2;"},
    {NAMES("lighton_ocr"),
     "TEXT_TYPE = text_config.model_type | 'qwen3';"
     "VISION_TYPE = vision_config.model_type | 'pixtral';"},
    {NAMES("liquid_codec"),
     "DECODER_CONFIG = decoder_config; DECODER_TYPE = 'liquid_codec_decoder';"
     "ENCODER_CONFIG = encoder_config; ENCODER_TYPE = 'liquid_codec_encoder';"},
    {NAMES("liquid_codec_decoder"),
     "head_dim = 64; hidden_size = 512; max_position_embeddings = 131072;"
     "num_attention_heads = 8; num_hidden_layers = 8; num_key_value_heads = 2;"
     "rope_parameters = {'sliding_attention': {'rope_type': 'default', 'rope_theta': 1000000.0, "
     "'partial_rotary_factor': 1.0}}; rope_theta = 1000000;"},
    {NAMES("liquid_codec_encoder"),
     "head_dim = 64; hidden_size = 512; max_position_embeddings = 131072;"
     "num_attention_heads = 8; num_hidden_layers = 8; num_key_value_heads = 2;"
     "rope_parameters = {'full_attention': {'rope_type': 'default', 'rope_theta': 1000000.0, "
     "'partial_rotary_factor': 1.0}}; rope_theta = 1000000;"},
    {NAMES("llama4"),
     "TEXT_TYPE = 'llama4_text'; VISION_TYPE = 'llama4_vision_model';"},
    {NAMES("llama4_text"),
     "attn_scale = 0.1; attn_temperature_tuning = true; floor_scale = 8192; head_dim = 128;"
     "hidden_size = 5120; max_position_embeddings = 131072; no_rope_layer_interval = 4;"
     "num_attention_heads = 40; num_hidden_layers = 48; num_key_value_heads = 8;"
     "rope_theta = 500000;"},
    {NAMES("llama4_vision_model"),
     "hidden_size = 768; image_size = 448; num_attention_heads = 16; num_hidden_layers = 34;"
     "patch_size = 14;"},
    {NAMES("llava", "llava_next", "llava_next_video", "video_llava", "vipllava"),
     "TEXT_TYPE = text_config.model_type | 'llama';"
     "VISION_TYPE = vision_config.model_type | 'clip_vision_model';"},
    {NAMES("llava_onevision"),
     "TEXT_TYPE = text_config.model_type | 'qwen2';"
     "VISION_TYPE = vision_config.model_type | 'siglip_vision_model';"},
    {NAMES("llava_onevision1_5"),
     "TEXT_TYPE = text_config.model_type | 'qwen3'; VISION_TYPE = 'llava_onevision1_5_vision';"},
    {NAMES("longcat_flash"),
     "head_dim = 64; hidden_size = 6144; max_position_embeddings = 131072;"
     "num_attention_heads = 64; num_layers = 28; qk_nope_head_dim = 128; qk_rope_head_dim = 64;"
     "rope_theta = 10000000;"},
    {NAMES("m2m_100", "nllb-moe"),
     "d_model = 1024; decoder_attention_heads = 16; decoder_layers = 12;"
     "encoder_attention_heads = 16; encoder_layers = 12; hidden_size = d_model;"
     "max_position_embeddings = 1024; num_attention_heads = encoder_attention_heads;"
     "num_hidden_layers = encoder_layers; pad_token_id = 1; scale_embedding = true;"},
    {NAMES("mellum"),
     "head_dim = 128; hidden_size = 2304; max_position_embeddings = 131072;"
     "num_attention_heads = 32; num_hidden_layers = 28; num_key_value_heads = 4;"
     "num_mtp_layers = num_nextn_predict_layers;"
     "rope_parameters = {'full_attention': {'rope_type': 'default', 'rope_theta': 500000.0}, "
     "'sliding_attention': {'rope_type': 'default', 'rope_theta': 10000.0}};"},
    {NAMES("metaclip_2"),
     "TEXT_TYPE = 'metaclip_2_text_model'; VISION_TYPE = 'metaclip_2_vision_model';"},
    {NAMES("mimi", "mimi_decoder", "mimi_encoder"),
     "hidden_size = 512; max_position_embeddings = 8000; num_attention_heads = 8;"
     "num_hidden_layers = 8; num_key_value_heads = 8;"},
    {NAMES("mimo_v2_flash"),
     "head_dim = 192; hidden_size = 4096; max_position_embeddings = 131072;"
     "num_attention_heads = 64; num_hidden_layers = 48; num_key_value_heads = 4;"
     "rope_parameters = {'full_attention': {'rope_type': 'default', 'rope_theta': 5000000.0, "
     "'partial_rotary_factor': 0.334}, 'sliding_attention': {'rope_type': 'default', "
     "'rope_theta': 10000.0, 'partial_rotary_factor': 0.334}};"},
    {NAMES("minicpm3"),
     "hidden_size = 2560; max_position_embeddings = 32768; num_attention_heads = 40;"
     "num_hidden_layers = 62; num_key_value_heads = 40 if not null(num_key_value_heads);"
     "qk_nope_head_dim = 64; qk_rope_head_dim = 32;"},
    {NAMES("minicpm5_moe"),
     "head_dim = 128 if not null(head_dim); hidden_size = 2048; max_position_embeddings = 524288;"
     "num_attention_heads = 32; num_hidden_layers = 28;"
     "num_key_value_heads = 2 if not null(num_key_value_heads); rope_theta = 5000000;"},
    {NAMES("minicpm_ocr"),
     "TEXT_TYPE = text_config.model_type | 'qwen3_5_text'; VISION_TYPE = 'minicpm_ocr_vision';"},
    {NAMES("minicpmv4_6"),
     "TEXT_TYPE = text_config.model_type | 'qwen3_5_text'; VISION_TYPE = 'minicpmv4_6_vision';"},
    {NAMES("minicpmv4_7"),
     "TEXT_TYPE = text_config.model_type | 'qwen3_5_text'; VISION_TYPE = 'minicpmv4_7_vision';"},
    {NAMES("minimax", "mixtral", "phimoe"),
     "hidden_size = 4096; max_position_embeddings = 131072; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 8; rope_theta = 1000000;"},
    {NAMES("minimax_m2"),
     "head_dim = 128; hidden_size = 3072; max_position_embeddings = 196608;"
     "num_attention_heads = 48; num_hidden_layers = 62; num_key_value_heads = 8;"
     "rope_theta = 5000000;"},
    {NAMES("minimax_m3_vl"),
     "TEXT_TYPE = 'minimax_m3_vl_text'; VISION_TYPE = 'minimax_m3_vl_vision';"},
    {NAMES("minimax_m3_vl_text"),
     "head_dim = 128; hidden_size = 6144; index_head_dim = 128; index_n_heads = 4;"
     "max_position_embeddings = 524288; num_attention_heads = 64; num_hidden_layers = 60;"
     "num_key_value_heads = 4; rope_theta = 5000000; rotary_dim = 64;"},
    {NAMES("minimax_m3_vl_vision"),
     "hidden_size = 1280; num_attention_heads = 16; num_hidden_layers = 32;"
     "spatial_merge_size = 2;"},
    {NAMES("ministral", "mistral", "voxtral_realtime_text"),
     "hidden_size = 4096; max_position_embeddings = 131072; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 8;"},
    {NAMES("ministral3"),
     "head_dim = 128; hidden_size = 4096; max_position_embeddings = 262144;"
     "num_attention_heads = 32; num_hidden_layers = 34; num_key_value_heads = 8;"
     "rope_parameters = {'rope_theta': 1000000.0, 'factor': 16.0, "
     "'original_max_position_embeddings': 16384, 'mscale_all_dim': 1.0, 'mscale': 1.0, "
     "'llama_4_scaling_beta': 0.1, 'rope_type': 'yarn'};"},
    {NAMES("mistral3"),
     "TEXT_TYPE = text_config.model_type | 'mistral';"
     "VISION_TYPE = vision_config.model_type | 'pixtral';"},
    {NAMES("mistral4"),
     "hidden_size = 4096; max_position_embeddings = 1048576; num_attention_heads = 32;"
     "num_hidden_layers = 36; num_key_value_heads = 32 if not null(num_key_value_heads);"
     "partial_rotary_factor = 0.5; qk_nope_head_dim = 64; qk_rope_head_dim = 64;"
     "rope_interleave = true;"
     "rope_parameters = {'rope_theta': 10000.0, 'factor': 128.0, "
     "'original_max_position_embeddings': 8192, 'mscale_all_dim': 1.0, 'mscale': 1.0, "
     "'llama_4_scaling_beta': 0.1, 'rope_type': 'yarn'};"},
    {NAMES("mlcd", "mlcd_vision_model"),
     "hidden_size = 1664; num_attention_heads = 16; num_hidden_layers = 48;"},
    {NAMES("mllama"),
     "TEXT_TYPE = 'mllama_text_model'; VISION_TYPE = 'mllama_vision_model';"},
    {NAMES("mllama_text_model"),
     "hidden_size = 4096; max_position_embeddings = 131072; num_attention_heads = 32;"
     "num_hidden_layers = 40; num_key_value_heads = 8; rope_theta = 500000;"},
    {NAMES("modernbert", "modernbert-decoder"),
     "hidden_size = 768; max_position_embeddings = 8192; num_attention_heads = 12;"
     "num_hidden_layers = 22;"},
    {NAMES("modernvbert"),
     "TEXT_TYPE = text_config.model_type | 'modernbert';"
     "VISION_TYPE = vision_config.model_type | 'siglip_vision_model';"},
    {NAMES("molmo2"),
     "ADAPTER_TYPE = 'molmo2_adapter'; TEXT_TYPE = 'molmo2_text'; VISION_TYPE = 'molmo2_vision';"},
    {NAMES("molmo2_text"),
     "head_dim = 128; hidden_size = 4096; max_position_embeddings = 36864;"
     "num_attention_heads = 32; num_hidden_layers = 36; num_key_value_heads = 8;"},
    {NAMES("molmo3"),
     "ADAPTER_TYPE = 'molmo3_adapter'; TEXT_TYPE = 'molmo3_text'; VISION_TYPE = 'molmo3_vision';"},
    {NAMES("molmo3_text"),
     "head_dim = 128; hidden_size = 2560; max_position_embeddings = 16384;"
     "num_attention_heads = 32; num_hidden_layers = 36; num_key_value_heads = 8;"
     "rope_theta = 5000000;"},
    {NAMES("moonshine"),
     "decoder_num_attention_heads = 8; decoder_num_hidden_layers = 6;"
     "encoder_num_attention_heads = 8; encoder_num_hidden_layers = 6; hidden_size = 288;"
     "max_position_embeddings = 512; num_attention_heads = decoder_num_attention_heads;"
     "num_hidden_layers = decoder_num_hidden_layers;"
     "num_key_value_heads = decoder_num_key_value_heads; partial_rotary_factor = 0.9;"},
    {NAMES("moonshine_streaming"),
     "ENCODER_TYPE = 'moonshine_streaming_encoder'; hidden_size = 320;"
     "max_position_embeddings = 4096; num_attention_heads = 8; num_hidden_layers = 6;"
     "rope_parameters = {'rope_type': 'default', 'rope_theta': 10000.0, 'partial_rotary_factor': "
     "0.8};"},
    {NAMES("moonshine_streaming_encoder"),
     "hidden_size = 320; max_position_embeddings = 4096; num_attention_heads = 8;"
     "num_hidden_layers = 6; num_key_value_heads = 8;"},
    {NAMES("moshi"),
     "AUDIO_ENCODER_TYPE = audio_encoder_config.model_type | 'mimi';"
     "DEPTH_DECODER_TYPE = 'moshi_depth'; hidden_size = 4096; max_position_embeddings = 3000;"
     "num_attention_heads = 32; num_hidden_layers = 32;"},
    {NAMES("moshi_depth"),
     "hidden_size = 1024; max_position_embeddings = 9; num_attention_heads = 16;"
     "num_hidden_layers = 6;"},
    {NAMES("moss_transcribe_diarize"),
     "AUDIO_TYPE = 'moss_transcribe_diarize_audio'; TEXT_TYPE = text_config.model_type | 'qwen3';"},
    {NAMES("mpnet"),
     "hidden_size = 768; max_position_embeddings = 512; num_attention_heads = 12;"
     "num_hidden_layers = 12; relative_attention_num_buckets = 32;"},
    {NAMES("mpt"),
     "d_model = 2048; hidden_size = d_model; max_seq_len = 2048; n_heads = 16; n_layers = 24;"
     "num_attention_heads = n_heads; num_hidden_layers = n_layers;"},
    {NAMES("mt5", "umt5"),
     "d_kv = 64; d_model = 512; head_dim = d_kv; hidden_size = d_model;"
     "num_attention_heads = num_heads; num_heads = 6; num_hidden_layers = num_layers;"
     "num_layers = 8; relative_attention_max_distance = 128; relative_attention_num_buckets = 32;"},
    {NAMES("muse_glimmer"),
     "TEXT_TYPE = 'muse_glimmer_text'; VISION_TYPE = 'muse_glimmer_vision';"},
    {NAMES("muse_glimmer_assistant"),
     "head_dim = 128; hidden_size = 6656; max_position_embeddings = 131072;"
     "num_attention_heads = 32; num_hidden_layers = 5; num_key_value_heads = 8;"
     "rope_theta = 500000;"},
    {NAMES("muse_glimmer_text"),
     "head_dim = 128; hidden_size = 6656; max_position_embeddings = 131072;"
     "num_attention_heads = 32; num_hidden_layers = 52; num_key_value_heads = 2;"},
    {NAMES("muse_glimmer_vision", "muse_spark_vision"),
     "hidden_size = 1536; max_position_embeddings = 1024; num_attention_heads = 16;"
     "num_hidden_layers = 50; pos_emb_height = 32;"},
    {NAMES("muse_spark"),
     "AUDIO_TYPE = 'muse_spark_audio'; TEXT_TYPE = 'muse_spark_text';"
     "VISION_TYPE = 'muse_spark_vision';"},
    {NAMES("muse_spark_text"),
     "head_dim = 64; hidden_size = 8192; max_position_embeddings = 1048576;"
     "num_attention_heads = 128; num_hidden_layers = 62; num_key_value_heads = 16;"
     "rope_parameters = {'rope_type': 'default', 'rope_theta': 500000.0};"},
    {NAMES("musicflamingo"),
     "AUDIO_TYPE = audio_config.model_type | 'audioflamingo3_encoder';"
     "TEXT_TYPE = text_config.model_type | 'qwen2';"
     "rope_parameters = {'rope_theta': 1200.0, 'rope_type': 'default'};"},
    {NAMES("nanochat"),
     "hidden_size = 768; max_position_embeddings = 2048; num_attention_heads = 6;"
     "num_hidden_layers = 12;"},
    {NAMES("nemo_speechlm"),
     "AUDIO_TYPE = 'nemotron3_5_transcribe_audio';"
     "TEXT_TYPE = text_config.model_type | 'nemotron_h';"
     "WORD_TIMESTAMP_TYPE = 'nemotron3_5_transcribe_word_timestamp';"},
    {NAMES("nemotron"),
     "hidden_size = 6144; max_position_embeddings = 4096; num_attention_heads = 48;"
     "num_hidden_layers = 32; partial_rotary_factor = 0.5;"},
    {NAMES("nemotron3_5_transcribe_asr_audio"),
     "hidden_size = 1280; max_position_embeddings = 5000; num_attention_heads = 10;"
     "num_hidden_layers = 32;"
     "rope_parameters = {'rope_type': 'default', 'rope_theta': 10000.0, 'partial_rotary_factor': "
     "0.5};"},
    {NAMES("nemotron3_5_transcribe_audio"),
     "ASR_TYPE = 'nemotron3_5_transcribe_asr_audio';"
     "DIARIZATION_TYPE = diarization_config.model_type | 'nemotron3_diarization';"},
    {NAMES("nemotron3_5_transcribe_word_timestamp"),
     "hidden_size = 1280; max_position_embeddings = 5000; num_attention_heads = 16;"
     "num_hidden_layers = 2;"
     "rope_parameters = {'rope_type': 'default', 'rope_theta': 10000.0, 'partial_rotary_factor': "
     "0.5};"},
    {NAMES("nemotron3_diarization"),
     "AUDIO_TYPE = 'nemotron3_diarization_audio';"},
    {NAMES("nemotron3_diarization_audio"),
     "hidden_size = 512; max_position_embeddings = 5000; num_attention_heads = 8;"
     "num_hidden_layers = 31;"},
    {NAMES("nemotron_asr_streaming"),
     "ENCODER_TYPE = 'nemotron_asr_streaming_encoder';"},
    {NAMES("nemotron_asr_streaming_encoder", "parakeet_encoder"),
     "hidden_size = 1024; max_position_embeddings = 5000; num_attention_heads = 8;"
     "num_hidden_layers = 24;"},
    {NAMES("nemotron_h"),
     "head_dim = 128; hidden_size = 4096; layer_types = layers_block_type;"
     "max_position_embeddings = 4096; num_attention_heads = 32; num_key_value_heads = 8;"
     "num_nextn_predict_layers = 0;"},
    {NAMES("neomme"),
     "head_dim = 64; hidden_size = 1024; max_position_embeddings = 16384;"
     "num_attention_heads = 16; num_hidden_layers = 17; num_key_value_heads = 4;"},
    {NAMES("nomic_bert"),
     "hidden_size = 768; max_position_embeddings = 2048; num_attention_heads = 12;"
     "num_hidden_layers = 12; rope_theta = 1000;"},
    {NAMES("olmo3"),
     "hidden_size = 4096; max_position_embeddings = 2048; num_attention_heads = 32;"
     "num_hidden_layers = 32; rope_theta = 500000;"},
    {NAMES("olmo_hybrid"),
     "hidden_size = 3840; max_position_embeddings = 65536; num_attention_heads = 30;"
     "num_hidden_layers = 32;"},
    {NAMES("olmoe"),
     "hidden_size = 2048; max_position_embeddings = 4096; num_attention_heads = 16;"
     "num_hidden_layers = 16;"},
    {NAMES("omniasr"),
     "AUDIO_TYPE = audio_config.model_type | 'omniasr_audio';"
     "TEXT_TYPE = text_config.model_type | 'llama';"},
    {NAMES("openai-gpt"),
     "hidden_size = n_embd; max_position_embeddings = n_positions; n_embd = 768; n_head = 12;"
     "n_layer = 12; n_positions = 512; num_attention_heads = n_head; num_hidden_layers = n_layer;"},
    {NAMES("openai_privacy_filter"),
     "head_dim = 64; hidden_size = 640; max_position_embeddings = 131072;"
     "num_attention_heads = 14; num_hidden_layers = 8; num_key_value_heads = 2;"
     "rope_parameters = {'rope_type': 'yarn', 'factor': 32.0, 'truncate': false, "
     "'original_max_position_embeddings': 4096}; rope_theta = 150000;"},
    {NAMES("opt"),
     "hidden_size = 768; max_position_embeddings = 2048; num_attention_heads = 12;"
     "num_hidden_layers = 12;"},
    {NAMES("ovis2"),
     "TEXT_TYPE = text_config.model_type | 'qwen2'; VISION_TYPE = 'ovis2_vision';"},
    {NAMES("ovis2_5"),
     "TEXT_TYPE = text_config.model_type | 'qwen3'; VISION_TYPE = 'ovis2_5_vision';"},
    {NAMES("ovis2_5_vision"),
     "hidden_size = 1152; image_size = 512; max_position_embeddings = 1024;"
     "num_attention_heads = 16; num_hidden_layers = 27; patch_size = 16; spatial_merge_size = 2;"
     "window_size = 112;"},
    {NAMES("paddleocr_vl"),
     "TEXT_TYPE = 'paddleocr_vl_text'; VISION_TYPE = 'paddleocr_vl_vision';"},
    {NAMES("paddleocr_vl_vision"),
     "hidden_size = 1152; image_size = 384; num_attention_heads = 16; num_hidden_layers = 27;"
     "patch_size = 14;"},
    {NAMES("paligemma"),
     "TEXT_TYPE = text_config.model_type | 'gemma';"
     "VISION_TYPE = vision_config.model_type | 'siglip_vision_model';"},
    {NAMES("parakeet_ctc", "parakeet_rnnt", "parakeet_tdt"),
     "ENCODER_TYPE = 'parakeet_encoder';"},
    {NAMES("param2moe"),
     "head_dim = 64; hidden_size = 2048; max_position_embeddings = 32768;"
     "num_attention_heads = 32; num_hidden_layers = 21; num_key_value_heads = 8;"
     "num_mtp_layers = num_nextn_predict_layers | (0); rope_theta = 500000;"},
    {NAMES("pe_audio"),
     "AUDIO_TYPE = 'pe_audio_encoder'; TEXT_TYPE = text_config.model_type | 'modernbert';"},
    {NAMES("pe_audio_encoder"),
     "DAC_TYPE = dac_config.model_type | 'dac'; head_dim = 128; hidden_size = 1792;"
     "max_position_embeddings = 10000; num_attention_heads = 14; num_hidden_layers = 6;"
     "rope_theta = 20000;"},
    {NAMES("pe_audio_video"),
     "AUDIO_VIDEO_TYPE = 'pe_audio_video_encoder';"
     "TEXT_TYPE = text_config.model_type | 'modernbert';"},
    {NAMES("pe_audio_video_encoder"),
     "AUDIO_TYPE = audio_config.model_type | 'pe_audio_encoder';"
     "VIDEO_TYPE = video_config.model_type | 'pe_video_encoder'; head_dim = 128;"
     "hidden_size = 1792; max_position_embeddings = 10000; num_attention_heads = 14;"
     "num_hidden_layers = 6; rope_theta = 20000;"},
    {NAMES("pe_video"),
     "TEXT_TYPE = text_config.model_type | 'modernbert'; VIDEO_TYPE = 'pe_video_encoder';"},
    {NAMES("pe_video_encoder"),
     "VISION_TYPE = 'timm_wrapper'; head_dim = 128; hidden_size = 1792;"
     "max_position_embeddings = 10000; num_attention_heads = 14; num_hidden_layers = 6;"
     "rope_theta = 20000;"},
    {NAMES("perception_lm"),
     "TEXT_TYPE = text_config.model_type | 'llama';"
     "VISION_TYPE = vision_config.model_type | 'timm_wrapper';"},
    {NAMES("persimmon"),
     "hidden_size = 4096; max_position_embeddings = 16384; num_attention_heads = 64;"
     "num_hidden_layers = 36; partial_rotary_factor = 0.5;"},
    {NAMES("phi"),
     "hidden_size = 2048; max_position_embeddings = 2048; num_attention_heads = 32;"
     "num_hidden_layers = 24; partial_rotary_factor = 0.5;"},
    {NAMES("phi3"),
     "hidden_size = 3072; max_position_embeddings = 4096; num_attention_heads = 32;"
     "num_hidden_layers = 32; original_max_position_embeddings = 4096;"},
    {NAMES("phi4_multimodal"),
     "AUDIO_TYPE = 'phi4_multimodal_audio'; VISION_TYPE = 'phi4_multimodal_vision';"
     "hidden_size = 3072; max_position_embeddings = 131072; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 8 if not null(num_key_value_heads);"
     "original_max_position_embeddings = 4096;"},
    {NAMES("pi0", "pi05"),
     "DIT_TYPE = dit_config.model_type | 'gemma'; VLM_TYPE = vlm_config.model_type | 'paligemma';"},
    {NAMES("pixtral", "vjepa2"),
     "hidden_size = 1024; num_attention_heads = 16; num_hidden_layers = 24;"},
    {NAMES("plbart"),
     "d_model = 768; decoder_attention_heads = 12; decoder_layers = 6;"
     "encoder_attention_heads = 12; encoder_layers = 6; hidden_size = d_model;"
     "max_position_embeddings = 1024; num_attention_heads = encoder_attention_heads;"
     "num_hidden_layers = encoder_layers; scale_embedding = true;"},
    {NAMES("pocket_tts"),
     "hidden_size = 1024; max_position_embeddings = 8192; num_attention_heads = 16;"
     "num_hidden_layers = 6;"},
    {NAMES("pocket_tts_audio_tokenizer", "pocket_tts_audio_tokenizer_decoder",
           "pocket_tts_audio_tokenizer_encoder"),
     "hidden_size = 512; max_position_embeddings = 8000; num_attention_heads = 8;"
     "num_hidden_layers = 2; num_key_value_heads = 8;"},
    {NAMES("pop2piano"),
     "d_kv = 64; d_model = 512; hidden_size = d_model; num_attention_heads = num_heads;"
     "num_heads = 8; num_hidden_layers = num_layers; num_layers = 6;"
     "relative_attention_max_distance = 128; relative_attention_num_buckets = 32;"},
    {NAMES("pp_chart2table"),
     "TEXT_TYPE = text_config.model_type | 'qwen2'; VISION_TYPE = 'pp_chart2table_vision';"},
    {NAMES("qianfan_ocr"),
     "TEXT_TYPE = text_config.model_type | 'qwen3'; VISION_TYPE = 'qianfan_ocr_vision';"},
    {NAMES("qwen2_5_omni"),
     "TALKER_TYPE = 'qwen2_5_omni_talker'; TOKEN2WAV_TYPE = 'qwen2_5_omni_token2wav';"},
    {NAMES("qwen2_5_omni_talker"),
     "head_dim = 128; hidden_size = 3584; max_position_embeddings = 32768;"
     "num_attention_heads = 28; num_hidden_layers = 28; num_key_value_heads = 4;"
     "rope_theta = 1000000;"},
    {NAMES("qwen2_5_omni_text"),
     "hidden_size = 3584; max_position_embeddings = 32768; num_attention_heads = 28;"
     "num_hidden_layers = 28; num_key_value_heads = 4 if not null(num_key_value_heads);"
     "rope_theta = 1000000;"},
    {NAMES("qwen2_5_omni_thinker"),
     "AUDIO_TYPE = 'qwen2_5_omni_audio_encoder'; TEXT_TYPE = 'qwen2_5_omni_text';"
     "VISION_TYPE = 'qwen2_5_omni_vision_encoder'; position_id_per_seconds = 25;"},
    {NAMES("qwen2_5_omni_vision_encoder", "qwen2_5_vl_vision"),
     "depth = 32; hidden_size = 3584; num_attention_heads = num_heads; num_heads = 16;"
     "num_hidden_layers = depth; patch_size = 14; spatial_merge_size = 2; window_size = 112;"},
    {NAMES("qwen2_5_vl"),
     "TEXT_TYPE = 'qwen2_5_vl_text'; VISION_TYPE = 'qwen2_5_vl_vision';"},
    {NAMES("qwen2_5_vl_text", "qwen2_vl_text"),
     "hidden_size = 8192; max_position_embeddings = 32768; num_attention_heads = 64;"
     "num_hidden_layers = 80; num_key_value_heads = 8 if not null(num_key_value_heads);"
     "rope_theta = 1000000;"},
    {NAMES("qwen2_audio"),
     "AUDIO_TYPE = audio_config.model_type | 'qwen2_audio_encoder';"
     "TEXT_TYPE = text_config.model_type | 'qwen2';"},
    {NAMES("qwen2_moe"),
     "hidden_size = 2048; max_position_embeddings = 32768; num_attention_heads = 16;"
     "num_hidden_layers = 24; num_key_value_heads = 16;"},
    {NAMES("qwen2_vl"),
     "TEXT_TYPE = 'qwen2_vl_text'; VISION_TYPE = 'qwen2_vl_vision';"},
    {NAMES("qwen2_vl_vision"),
     "depth = 32; embed_dim = 1280; hidden_size = 3584; num_attention_heads = num_heads;"
     "num_heads = 16; num_hidden_layers = depth; spatial_merge_size = 2;"},
    {NAMES("qwen3"),
     "head_dim = 128; hidden_size = 4096; max_position_embeddings = 32768;"
     "num_attention_heads = 32; num_hidden_layers = 32;"
     "num_key_value_heads = 32 if not null(num_key_value_heads);"},
    {NAMES("qwen3_5"),
     "TEXT_TYPE = 'qwen3_5_text'; VISION_TYPE = 'qwen3_5_vision';"},
    {NAMES("qwen3_5_moe"),
     "TEXT_TYPE = 'qwen3_5_moe_text'; VISION_TYPE = 'qwen3_5_moe_vision';"},
    {NAMES("qwen3_5_moe_text"),
     "head_dim = 256; hidden_size = 2048; max_position_embeddings = 32768;"
     "num_attention_heads = 16; num_hidden_layers = 40; num_key_value_heads = 2;"
     "partial_rotary_factor = 0.25;"},
    {NAMES("qwen3_5_text"),
     "head_dim = 256; hidden_size = 4096; max_position_embeddings = 32768;"
     "num_attention_heads = 16; num_hidden_layers = 32; num_key_value_heads = 4;"
     "partial_rotary_factor = 0.25;"},
    {NAMES("qwen3_asr"),
     "AUDIO_TYPE = audio_config.model_type | 'qwen3_asr_encoder';"
     "TEXT_TYPE = text_config.model_type | 'qwen3';"},
    {NAMES("qwen3_moe"),
     "hidden_size = 2048; max_position_embeddings = 32768; num_attention_heads = 32;"
     "num_hidden_layers = 24; num_key_value_heads = 4;"},
    {NAMES("qwen3_next"),
     "head_dim = 256; hidden_size = 2048; max_position_embeddings = 32768;"
     "num_attention_heads = 16; num_hidden_layers = 48; num_key_value_heads = 2;"
     "partial_rotary_factor = 0.25;"},
    {NAMES("qwen3_omni_moe_talker_code_predictor"),
     "head_dim = 128; hidden_size = 1024; max_position_embeddings = 32768;"
     "num_attention_heads = 16; num_hidden_layers = 5; num_key_value_heads = 8;"},
    {NAMES("qwen3_omni_moe_talker_text"),
     "hidden_size = 1024; max_position_embeddings = 32768; num_attention_heads = 16;"
     "num_hidden_layers = 20; num_key_value_heads = 2;"},
    {NAMES("qwen3_omni_moe_text"),
     "hidden_size = 2048; max_position_embeddings = 32768; num_attention_heads = 28;"
     "num_hidden_layers = 28; num_key_value_heads = 4; rope_theta = 1000000;"},
    {NAMES("qwen3_omni_moe_thinker"),
     "AUDIO_TYPE = 'qwen3_omni_moe_audio_encoder'; TEXT_TYPE = 'qwen3_omni_moe_text';"
     "VISION_TYPE = 'qwen3_omni_moe_vision_encoder'; position_id_per_seconds = 25;"},
    {NAMES("qwen3_vl"),
     "TEXT_TYPE = 'qwen3_vl_text'; VISION_TYPE = 'qwen3_vl_vision';"},
    {NAMES("qwen3_vl_moe"),
     "TEXT_TYPE = 'qwen3_vl_moe_text'; VISION_TYPE = 'qwen3_vl_moe_vision';"},
    {NAMES("qwen3_vl_moe_text"),
     "hidden_size = 2048; max_position_embeddings = 128000; num_attention_heads = 16;"
     "num_hidden_layers = 24; num_key_value_heads = 16; rope_theta = 500000;"},
    {NAMES("qwen3_vl_text"),
     "head_dim = 128; hidden_size = 4096; max_position_embeddings = 128000;"
     "num_attention_heads = 32; num_hidden_layers = 32;"
     "num_key_value_heads = 32 if not null(num_key_value_heads); rope_theta = 500000;"},
    {NAMES("qwen4"),
     "TEXT_TYPE = 'qwen4_text'; VISION_TYPE = 'qwen4_vision';"},
    {NAMES("qwen4_exp"),
     "TEXT_TYPE = 'qwen4_exp_text'; VISION_TYPE = 'qwen4_exp_vision';"},
    {NAMES("qwen4_exp_text"),
     "head_dim = 256; hidden_size = 2048; max_position_embeddings = 32768;"
     "num_attention_heads = 16; num_hidden_layers = 40; num_key_value_heads = 2;"},
    {NAMES("qwen4_moe"),
     "TEXT_TYPE = 'qwen4_moe_text'; VISION_TYPE = 'qwen4_moe_vision';"},
    {NAMES("qwen4_moe_text"),
     "head_dim = 256; hidden_size = 2048; indexer_head_dim = 256; indexer_kv_heads = 1;"
     "indexer_n_heads = 4; max_position_embeddings = 32768; num_attention_heads = 16;"
     "num_hidden_layers = 40; num_key_value_heads = 2;"},
    {NAMES("qwen4_text"),
     "head_dim = 256; hidden_size = 2048; indexer_head_dim = 256; indexer_kv_heads = 1;"
     "indexer_n_heads = 16; max_position_embeddings = 32768; num_attention_heads = 16;"
     "num_hidden_layers = 40; num_key_value_heads = 2;"},
    {NAMES("recurrent_gemma"),
     "block_types = ['recurrent', 'recurrent', 'attention']; hidden_size = 2560;"
     "num_attention_heads = 10; num_hidden_layers = 26; partial_rotary_factor = 0.5;"},
    {NAMES("roformer"),
     "hidden_size = 768; max_position_embeddings = 1536; num_attention_heads = 12;"
     "num_hidden_layers = 12; rotary_value = false;"},
    {NAMES("sam"),
     "MASK_DECODER_TYPE = 'sam_mask_decoder'; PROMPT_ENCODER_TYPE = 'sam_prompt_encoder';"
     "VISION_TYPE = 'sam_vision_model';"},
    {NAMES("sam2_video"),
     "MASK_DECODER_TYPE = 'sam2_video_mask_decoder';"
     "PROMPT_ENCODER_TYPE = 'sam2_video_prompt_encoder';"
     "VISION_TYPE = vision_config.model_type | 'sam2_vision_model';"
     "memory_attention_downsample_rate = 1; memory_attention_hidden_size = 256;"
     "memory_attention_num_attention_heads = 1; memory_attention_num_layers = 4;"},
    {NAMES("sam3"),
     "DETR_DECODER_TYPE = 'sam3_detr_decoder'; DETR_ENCODER_TYPE = 'sam3_detr_encoder';"
     "GEOMETRY_ENCODER_TYPE = 'sam3_geometry_encoder'; MASK_DECODER_TYPE = 'sam3_mask_decoder';"
     "TEXT_TYPE = text_config.model_type | 'clip_text_model'; VISION_TYPE = 'sam3_vision_model';"},
    {NAMES("sam3_lite_text"),
     "DETR_DECODER_TYPE = 'sam3_lite_text_detr_decoder';"
     "DETR_ENCODER_TYPE = 'sam3_lite_text_detr_encoder';"
     "GEOMETRY_ENCODER_TYPE = 'sam3_lite_text_geometry_encoder';"
     "MASK_DECODER_TYPE = 'sam3_lite_text_mask_decoder'; TEXT_TYPE = 'sam3_lite_text_text_model';"
     "VISION_TYPE = vision_config.model_type | 'sam3_vision_model';"},
    {NAMES("sam3_tracker"),
     "MASK_DECODER_TYPE = 'sam3_tracker_mask_decoder';"
     "PROMPT_ENCODER_TYPE = 'sam3_tracker_prompt_encoder';"
     "VISION_TYPE = vision_config.model_type | 'sam3_vision_model';"},
    {NAMES("sam3_tracker_video"),
     "MASK_DECODER_TYPE = 'sam3_tracker_video_mask_decoder';"
     "PROMPT_ENCODER_TYPE = 'sam3_tracker_video_prompt_encoder';"
     "VISION_TYPE = vision_config.model_type | 'sam3_vision_model';"
     "memory_attention_downsample_rate = 1; memory_attention_hidden_size = 256;"
     "memory_attention_num_attention_heads = 1; memory_attention_num_layers = 4;"},
    {NAMES("sam3_video"),
     "DETECTOR_TYPE = detector_config.model_type | 'sam3';"
     "TRACKER_TYPE = tracker_config.model_type | 'sam3_tracker_video';"},
    {NAMES("sam3_vision_model"),
     "BACKBONE_TYPE = backbone_config.model_type | 'sam3_vit_model';"},
    {NAMES("sam3_vit_model"),
     "hidden_size = 1024; image_size = 1008; num_attention_heads = 16; num_hidden_layers = 32;"
     "patch_size = 14; window_size = 24;"},
    {NAMES("sam_hq"),
     "MASK_DECODER_TYPE = 'sam_hq_mask_decoder'; PROMPT_ENCODER_TYPE = 'sam_hq_prompt_encoder';"
     "VISION_TYPE = 'sam_hq_vision_model';"},
    {NAMES("sapiens2"),
     "HEAD_TYPE = 'sapiens2_head'; hidden_size = 1024; num_attention_heads = 16;"
     "num_first_full_attention_layers = 8; num_hidden_layers = 24;"
     "num_key_value_attention_heads = 8; num_last_full_attention_layers = 8; rope_theta = 100;"},
    {NAMES("sarvam_mla"),
     "hidden_size = 4096; max_position_embeddings = 4096; num_attention_heads = 64;"
     "num_hidden_layers = 32; num_mtp_layers = num_nextn_predict_layers | (0);"
     "qk_nope_head_dim = 128; qk_rope_head_dim = 64; rope_interleave = true;"},
    {NAMES("sarvam_moe"),
     "head_dim = 64; hidden_size = 4096; max_position_embeddings = 131072;"
     "num_attention_heads = 64; num_hidden_layers = 19; num_key_value_heads = 4;"
     "num_mtp_layers = num_nextn_predict_layers | (0); rope_theta = 8000000;"},
    {NAMES("seamless_m4t"),
     "decoder_attention_heads = 16; decoder_layers = 24; encoder_attention_heads = 16;"
     "encoder_layers = 24; hidden_size = 1024; max_position_embeddings = 1024;"
     "num_attention_heads = decoder_attention_heads; num_hidden_layers = decoder_layers;"
     "pad_token_id = 0; scale_embedding = true;"},
    {NAMES("seamless_m4t_v2"),
     "decoder_attention_heads = 16; decoder_layers = 24; encoder_attention_heads = 16;"
     "encoder_layers = 24; hidden_size = 1024; max_position_embeddings = 4096;"
     "num_attention_heads = decoder_attention_heads; num_hidden_layers = decoder_layers;"
     "pad_token_id = 0; scale_embedding = true;"},
    {NAMES("seed_oss"),
     "head_dim = 128 if not null(head_dim); hidden_size = 4096; max_position_embeddings = 524288;"
     "num_attention_heads = 80; num_hidden_layers = 64;"
     "num_key_value_heads = 8 if not null(num_key_value_heads);"},
    {NAMES("seggpt"),
     "hidden_size = 1024; image_size = [896, 448]; num_attention_heads = 16;"
     "num_hidden_layers = 24; patch_size = 16; use_relative_position_embeddings = true;"},
    {NAMES("sew-d"),
     "hidden_size = 768; max_position_embeddings = 512; num_attention_heads = 12;"
     "num_hidden_layers = 12; pos_att_type = ['p2c', 'c2p']; position_buckets = 256;"
     "relative_attention = true;"},
    {NAMES("shieldgemma2"),
     "TEXT_TYPE = text_config.model_type | 'gemma3_text';"
     "VISION_TYPE = vision_config.model_type | 'siglip_vision_model';"},
    {NAMES("siglip"),
     "TEXT_TYPE = 'siglip_text_model'; VISION_TYPE = 'siglip_vision_model';"},
    {NAMES("siglip2"),
     "TEXT_TYPE = 'siglip2_text_model'; VISION_TYPE = 'siglip2_vision_model';"},
    {NAMES("siglip2_text_model", "siglip_text_model"),
     "hidden_size = 768; max_position_embeddings = 64; num_attention_heads = 12;"
     "num_hidden_layers = 12;"},
    {NAMES("siglip2_vision_model"),
     "hidden_size = 768; num_attention_heads = 12; num_hidden_layers = 12; num_patches = 256;"
     "patch_size = 16;"},
    {NAMES("smollm3"),
     "hidden_size = 2048; max_position_embeddings = 32768; no_rope_layer_interval = 4;"
     "num_attention_heads = 16; num_hidden_layers = 36;"
     "num_key_value_heads = 4 if not null(num_key_value_heads); rope_theta = 2000000;"},
    {NAMES("smolvlm"),
     "TEXT_TYPE = text_config.model_type | 'llama'; VISION_TYPE = 'smolvlm_vision';"},
    {NAMES("solar_open"),
     "head_dim = 128; hidden_size = 4096; max_position_embeddings = 131072;"
     "num_attention_heads = 64; num_hidden_layers = 48; num_key_value_heads = 8;"
     "rope_theta = 1000000;"},
    {NAMES("speech_to_text"),
     "d_model = 256; decoder_attention_heads = 4; decoder_layers = 6;"
     "encoder_attention_heads = 4; encoder_layers = 12; hidden_size = d_model;"
     "max_source_positions = 6000; max_target_positions = 1024;"
     "num_attention_heads = encoder_attention_heads; num_hidden_layers = encoder_layers;"
     "pad_token_id = 1; scale_embedding = true;"},
    {NAMES("stablelm"),
     "hidden_size = 2560; max_position_embeddings = 4096; num_attention_heads = 32;"
     "num_hidden_layers = 32; num_key_value_heads = 32; partial_rotary_factor = 0.25;"},
    {NAMES("starcoder2"),
     "hidden_size = 3072; max_position_embeddings = 4096; num_attention_heads = 24;"
     "num_hidden_layers = 30; num_key_value_heads = 2;"},
    {NAMES("step3p5"),
     "head_dim = 128; hidden_size = 4096; max_position_embeddings = 128000;"
     "num_attention_groups = num_key_value_heads; num_attention_heads = 64;"
     "num_hidden_layers = 45; num_key_value_heads = 8; num_mtp_layers = num_nextn_predict_layers;"},
    {NAMES("step3p5_vision"),
     "hidden_size = 1536; image_size = 728; max_position_embeddings = 2704;"
     "num_attention_heads = 16; num_hidden_layers = 47; patch_size = 14;"},
    {NAMES("step3p7"),
     "TEXT_TYPE = 'step3p5'; VISION_TYPE = 'step3p5_vision';"},
    {NAMES("swin2sr"),
     "depths = [6, 6, 6, 6, 6, 6]; embed_dim = 180; hidden_size = embed_dim; image_size = 64;"
     "num_attention_heads = num_heads; num_heads = [6, 6, 6, 6, 6, 6];"
     "num_hidden_layers = num_layers; patch_size = 1; use_absolute_embeddings = false;"
     "window_size = 8;"},
    {NAMES("switch_transformers"),
     "d_kv = 64; d_model = 768; hidden_size = d_model; num_attention_heads = num_heads;"
     "num_decoder_layers = 12; num_heads = 12; num_hidden_layers = num_layers; num_layers = 12;"
     "relative_attention_max_distance = 128; relative_attention_num_buckets = 32;"},
    {NAMES("t5"),
     "d_kv = 64; d_model = 512; head_dim = d_kv; hidden_size = d_model;"
     "num_attention_heads = num_heads; num_heads = 8; num_hidden_layers = num_layers;"
     "num_layers = 6; relative_attention_max_distance = 128; relative_attention_num_buckets = 32;"},
    {NAMES("t5gemma"),
     "DECODER_TYPE = 't5_gemma_module'; ENCODER_TYPE = 't5_gemma_module';"},
    {NAMES("t5gemma2"),
     "DECODER_TYPE = 't5gemma2_decoder'; ENCODER_TYPE = 't5gemma2_encoder';"},
    {NAMES("t5gemma2_encoder"),
     "TEXT_TYPE = 't5gemma2_text';"
     "VISION_TYPE = vision_config.model_type | 'siglip_vision_model';"},
    {NAMES("timesfm2_5"),
     "head_dim = 80; hidden_size = 1280; max_position_embeddings = 16384;"
     "num_attention_heads = 16; num_hidden_layers = 20; num_key_value_heads = 16;"},
    {NAMES("ultrabert"),
     "hidden_size = 4096; max_position_embeddings = 32768; num_attention_heads = 32;"
     "num_hidden_layers = 32;"},
    {NAMES("ultravbert"),
     "TEXT_TYPE = text_config.model_type | 'ultrabert';"
     "VISION_TYPE = vision_config.model_type | 'siglip_vision_model';"},
    {NAMES("unlimited_ocr"),
     "TEXT_TYPE = 'unlimited_ocr_text'; VISION_TYPE = 'unlimited_ocr_vision';"},
    {NAMES("unlimited_ocr_text"),
     "hidden_size = 1280; max_position_embeddings = 32768; num_attention_heads = 10;"
     "num_hidden_layers = 12; num_key_value_heads = 10 if not null(num_key_value_heads);"},
    {NAMES("vibevoice"),
     "AUDIO_TYPE = audio_config.model_type | 'vibevoice_acoustic_tokenizer';"
     "DIFFUSION_HEAD_TYPE = 'vibevoice_diffusion';"
     "SEMANTIC_MODEL_TYPE = semantic_model_config.model_type | "
     "'vibevoice_acoustic_tokenizer_encoder'; TEXT_TYPE = text_config.model_type | 'qwen2';"},
    {NAMES("vibevoice_asr"),
     "ACOUSTIC_TOKENIZER_ENCODER_TYPE = acoustic_tokenizer_encoder_config.model_type | "
     "'vibevoice_acoustic_tokenizer_encoder';"
     "SEMANTIC_TOKENIZER_ENCODER_TYPE = semantic_tokenizer_encoder_config.model_type | "
     "'vibevoice_acoustic_tokenizer_encoder'; TEXT_TYPE = text_config.model_type | 'qwen2';"},
    {NAMES("video_llama_3"),
     "TEXT_TYPE = text_config.model_type | 'qwen2'; VISION_TYPE = 'video_llama_3_vision';"},
    {NAMES("video_llama_3_vision"),
     "hidden_size = 768; num_attention_heads = 12; num_hidden_layers = 12;"},
    {NAMES("vitdet"),
     "hidden_size = 768; image_size = 224; num_attention_heads = 12; num_hidden_layers = 12;"
     "patch_size = 16; use_absolute_position_embeddings = true;"
     "use_relative_position_embeddings = false; window_block_indices = []; window_size = 0;"},
    {NAMES("vits"),
     "hidden_size = 192; num_attention_heads = 2; num_hidden_layers = 6; window_size = 4;"},
    {NAMES("voxtral"),
     "AUDIO_TYPE = audio_config.model_type | 'voxtral_encoder';"
     "TEXT_TYPE = text_config.model_type | 'llama';"},
    {NAMES("voxtral_realtime"),
     "AUDIO_TYPE = audio_config.model_type | 'voxtral_realtime_encoder';"
     "TEXT_TYPE = text_config.model_type | 'voxtral_realtime_text';"},
    {NAMES("voxtral_realtime_encoder"),
     "head_dim = 64; hidden_size = d_model | (1280); max_position_embeddings = 1500;"
     "num_attention_heads = encoder_attention_heads | (32);"
     "num_hidden_layers = encoder_layers | (32); num_key_value_heads = num_attention_heads;"},
    {NAMES("wav2vec2-bert"),
     "hidden_size = 1024; left_max_position_embeddings = 64; max_source_positions = 5000;"
     "num_attention_heads = 16; num_hidden_layers = 24;"
     "position_embeddings_type = 'relative_key'; right_max_position_embeddings = 8;"},
    {NAMES("wav2vec2-conformer"),
     "hidden_size = 768; max_source_positions = 5000; num_attention_heads = 12;"
     "num_hidden_layers = 12; position_embeddings_type = 'relative';"},
    {NAMES("wavlm"),
     "hidden_size = 768; max_bucket_distance = 800; num_attention_heads = 12; num_buckets = 320;"
     "num_hidden_layers = 12;"},
    {NAMES("whisper"),
     "d_model = 384; decoder_attention_heads = 6; decoder_layers = 4;"
     "encoder_attention_heads = 6; encoder_layers = 4; hidden_size = d_model;"
     "max_source_positions = 1500; max_target_positions = 448;"
     "num_attention_heads = encoder_attention_heads; num_hidden_layers = encoder_layers;"
     "num_key_value_heads = encoder_attention_heads; pad_token_id = 50256;"
     "scale_embedding = false;"},
    {NAMES("xglm"),
     "attention_heads = 16; d_model = 1024; hidden_size = d_model;"
     "max_position_embeddings = 2048; num_attention_heads = attention_heads;"
     "num_hidden_layers = num_layers; num_layers = 24; pad_token_id = 1; scale_embedding = true;"},
    {NAMES("xlm-roberta-xl"),
     "hidden_size = 2560; max_position_embeddings = 514; num_attention_heads = 32;"
     "num_hidden_layers = 36; pad_token_id = 1;"},
    {NAMES("xlnet"),
     "bi_data = false; clamp_len = -1; d_model = 1024; hidden_size = d_model; n_head = 16;"
     "n_layer = 24; num_attention_heads = n_head; num_hidden_layers = n_layer;"},
    {NAMES("youtu"),
     "hidden_size = 2048; max_position_embeddings = 131072; num_attention_heads = 16;"
     "num_hidden_layers = 32; num_key_value_heads = 16; qk_nope_head_dim = 128;"
     "qk_rope_head_dim = 64; rope_interleave = true;"},
    {NAMES("zamba2"),
     "head_dim = attention_head_dim; hidden_size = 2560; layer_types = layers_block_type;"
     "max_position_embeddings = 4096; num_attention_heads = 32; num_hidden_layers = 54;"
     "use_long_context = false; use_mem_rope = false;"},
    {NAMES("zaya"),
     "head_dim = 128; hidden_size = 2048; max_position_embeddings = 131072;"
     "num_attention_heads = 8; num_hidden_layers = 40; num_key_value_heads = 2;"
     "rope_parameters = {'hybrid': {'rope_type': 'default', 'rope_theta': 5000000.0, "
     "'partial_rotary_factor': 0.5}, 'hybrid_sliding': {'rope_type': 'default', 'rope_theta': "
     "10000.0, 'partial_rotary_factor': 0.5}};"},
    {0}};
