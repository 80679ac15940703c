/* Models that ship their own code, and files in their publishers' own form. No installed class
 * gives them defaults, so the sizes that an entry leaves out are required. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_remote_families[] = {
    {NAMES("minicpm", "xverse"), ""},
    {NAMES("minicpmo", "minicpmv"),
     "VISION_TYPE = refuse(vision_config.model_type, 'MiniCPM-V looks up the rows of that table by "
     "buckets of float32 fractions, and does not resample it as the type's own code does');"},
    {NAMES("deepseek", "internlm2", "internlmxcomposer2", "orion"), "like heads_split_hidden;"},
    {NAMES("internlm3", "solar"), "rope_theta = none;"},
    {NAMES("exaone"), "rope_theta = none; num_hidden_layers = num_layers; READS_FRACTION = true;"},
    {NAMES("bailing_moe"), "rope_theta = none; READS_FRACTION = true; ROTARY_DIM = rotary_dim;"},
    {NAMES("kimi_k2"), "like deepseek_v3;"},
    {NAMES("mimo"), "like qwen2;"},
    {NAMES("phi4mm"), "like phi3;"},
    {NAMES("phi-msft"),
     "like gpt2_size_keys; like fixed_base; num_key_value_heads = n_head_kv;"
     "ROTARY_DIM = rotary_dim | 32;"},
    /* Unlike phi3's, its "yarn" is LongRoPE with another amplitude, and so is refused. */
    {NAMES("phi3_v"),
     "like heads_split_hidden; hidden_size = 3072; num_hidden_layers = 32;"
     "num_attention_heads = 32;"
     "max_position_embeddings = 4096; original_max_position_embeddings = 4096;"
     "VISION_CONFIG = img_processor;"},
    {NAMES("phi3small"),
     "like heads_split_hidden; like short_and_long_mscale;"
     "BASE = BLOCK.rope_theta | rope_embedding_base;"
     "SOFTMAX_SCALE = (mup_attn_multiplier | 1) / DIM if (mup_use_scaling | true);"},
    /* 7B rotates and 13B has ALiBi, under one model type and with no key to say so. */
    {NAMES("baichuan"),
     "like plain_heads; like fixed_base; max_position_embeddings = model_max_length;"
     "ROTATES = HIDDEN == 4096; ALIBI = HIDDEN == 5120;"
     "refuse(HIDDEN, 'only that tells whether a baichuan rotates (4096) or has ALiBi (5120)')"
     "  if not ROTATES and not ALIBI;"},
    /* ChatGLM 2 and 3 have the same keys and vocabulary, and each has a model of 32K positions.
     * In GLM-4V-9B, all of an image's tokens share one position. */
    {NAMES("chatglm"),
     "like no_rope_block; num_hidden_layers = num_layers; max_position_embeddings = seq_length;"
     "head_dim = kv_channels; GROUPS = whole(multi_query_group_num | 1, 1, 65536);"
     "KEY_HEADS = GROUPS if multi_query_attention else HEADS;"
     "IDLE_KEYS = ['multi_query_group_num'];"
     "LAYOUT = 'interleaved'; READS_FRACTION = true; FRACTION = 0.5;"
     "BASE = 10000 * (rope_ratio | 1);"
     "GRID_IDS = '0' if given(vision_config); MERGE = 2;"
     "refuse(position_encoding_2d, 'the first ChatGLM is not supported')"
     "  if given(position_encoding_2d);"
     "need(kv_channels);"
     "refuse(original_rope, 'the model's code overlooks it, and vLLM then pairs halves')"
     "  if original_rope == false;"
     "refuse(rope_ratio, 'it divides the positions in ChatGLM2 and multiplies the base in "
     "ChatGLM3, and no key tells which this is')"
     "  if rope_ratio != 1 and (POSITIONS | 0) <= 32768 and (padded_vocab_size | 65024) == 65024;"},
    /* Without the object, its code has dynamic NTK. */
    {NAMES("internlm"),
     "like plain_heads; like no_rope_block; max_position_embeddings = 2048;"
     "BASE = rotary.base | 10000; FACTOR = rotary.scaling_factor | 1;"
     "OWN_TYPE = need(rotary.type) if given(rotary) else 'dynamic';"
     "SCALING = 'default' if OWN_TYPE == 'origin' else 'dynamic' if OWN_TYPE == 'dynamic'"
     "  else refuse(OWN_TYPE, 'it must be origin or dynamic');"},
    {NAMES("qwen"),
     "like gpt2_size_keys; like no_rope_block; head_dim = kv_channels; KEY_HEADS = HEADS;"
     "READS_FRACTION = true; FRACTION = rotary_pct; BASE = rotary_emb_base | 10000;"
     "use_dynamic_ntk = true; SCALING = 'stepped_ntk' if use_dynamic_ntk else 'default';"
     "FACTOR = 2;"
     "ORIGINAL_LENGTH = seq_length; whole(need(seq_length), 2, 4294967296);"
     "use_logn_attn = true; TEMPERATURE = 'log_n' if use_logn_attn;"
     "TEMPERATURE_LENGTH = seq_length;"},
    /* 1 marks a sliding layer, and those have keys of their own. */
    {NAMES("mimo_v2"),
     "rope_theta = none; READS_FRACTION = true;"
     "LAYER_TYPE = 'L' if need(hybrid_layer_pattern)[i] else 'G';"
     "BASE = (swa_rope_theta if SLIDING) | usual; like swa_sizes;"},
    /* A search for the architecture left each layer its own key heads, or no attention. */
    {NAMES("nemotron-nas", "nemotron_nas"),
     "rope_theta = none; ATTENTION = need(need(block_configs)[i].attention);"
     "LAYER_TYPE = 'M' if ATTENTION.no_op or ATTENTION.replace_with_linear else 'G';"
     "KEY_HEADS = HEADS // whole(need(ATTENTION.n_heads_in_group), 1, HEADS);"},
    {NAMES("Dream"), "like qwen2; like heads_split_hidden; num_key_value_heads = none;"},
    {NAMES("neobert"),
     "like plain_heads; like fixed_base; LAYOUT = 'interleaved';"
     "max_position_embeddings = max_length;"},
    {NAMES("llada"),
     "like heads_split_hidden; like no_rope_block; hidden_size = d_model;"
     "num_hidden_layers = n_layers;"
     "num_attention_heads = n_heads; max_position_embeddings = max_sequence_length;"
     "KEY_HEADS = n_kv_heads | (1 if multi_query_attention else usual);"
     "IDLE_KEYS = ['rope_full_precision'];"
     "refuse(rope, 'only LLaDA's rotation is supported') if rope == false;"},
    /* gte as Alibaba publishes it. Its NTK stretches the base, and then slows each pair. */
    {NAMES("new"),
     "like plain_heads; STRETCH = need(BLOCK.factor) if ROPE_TYPE == 'ntk';"
     "SCALING = 'linear' if given(STRETCH) else usual; OWN_BLOCK_KEYS = ['factor'];"
     "BASE = usual * (STRETCH | 1); FACTOR = pow(STRETCH, 2 / DIM) | usual;"
     "refuse(position_embedding_type, 'only rope is supported')"
     "  if position_embedding_type != 'rope';"
     "refuse(logn_attention_scale, 'that scales by each text's length') if logn_attention_scale;"},
    {NAMES("dots_ocr"), "like qwen2; num_key_value_heads = none; VISION_TYPE = 'dots_vit';"},
    {NAMES("dots_vit"),
     "like dots3_note_vision_encoder; like fixed_base; HIDDEN = need(embed_dim);"
     "IDLE_KEYS = ['hidden_size'];"},
    /* DeepSeek-VL2 and DeepSeek-OCR. Without latent attention, their layers are Llama's. */
    {NAMES("deepseek_vl_v2", "DeepseekOCR"),
     "TEXT_CONFIG = over(language_config | self, {'num_hidden_layers': 30});"
     "IDLE_KEYS = ['qk_rope_head_dim', 'qk_nope_head_dim', 'global_view_pos'];"
     "TEXT_TYPE = 'deepseek_v2' if (TEXT_CONFIG.use_mla | true) else 'deepseek_ocr_text';"},
    {NAMES("deepseek_ocr_text"),
     "like heads_split_hidden; IDLE_KEYS = ['qk_rope_head_dim', 'qk_nope_head_dim'];"},
    {NAMES("qwen3_tts"), "TEXT_CONFIG = talker_config; TEXT_TYPE = 'qwen3_tts_talker';"},
    {NAMES("qwen3_tts_talker"),
     "like mrope_in_turn; DEFAULT_SECTIONS = [24, 20, 20];"
     "AXES = none if not stated(SECTIONS) else usual if BLOCK.interleaved else 'sections';"
     "CODE_PREDICTOR_TYPE = 'qwen3_tts_talker_code_predictor';"},
    {NAMES("qwen3_tts_talker_code_predictor"), "like qwen3_omni_moe_talker_code_predictor;"},

    /* Mistral's params.json, and Meta's. Their weights are not permuted, as those for transformers
     * are. Only the first models of each leave the base out. */
    {NAMES("mistral_params"),
     "hidden_size = dim; num_hidden_layers = n_layers; num_attention_heads = n_heads;"
     "num_key_value_heads = n_kv_heads; max_position_embeddings = max_seq_len;"
     "rope_theta = 10000 if given(multiple_of) or is_number(sliding_window);"
     "like no_rope_block; LAYOUT = 'interleaved';"
     "IS_LATENT = given(qk_rope_head_dim); ROTATES_LAST = IS_LATENT; ROTARY_DIM = qk_rope_head_dim;"
     "DIM = need(qk_nope_head_dim) + qk_rope_head_dim if IS_LATENT else usual;"
     "KEY_HEADS = HEADS if IS_LATENT else usual;"
     "SCALING = 'yarn' if given(yarn) else 'default'; FACTOR = yarn.factor;"
     "ORIGINAL_LENGTH = yarn.original_max_position_embeddings;"
     "BETA_FAST = yarn.beta; BETA_SLOW = yarn.alpha; AMPLITUDE = 1 if yarn.apply_scale == false;"
     "MSCALE = 1 if IS_LATENT and not given(AMPLITUDE); MSCALE_ALL_DIM = MSCALE;"
     "SOFTMAX_MULTIPLIER = none;"
     "TEMPERATURE = 'ministral3' if given(llama_4_scaling);"
     "TEMPERATURE_BETA = need(llama_4_scaling.beta);"
     "TEMPERATURE_LENGTH = llama_4_scaling.original_max_position_embeddings;"
     "VISION_CONFIG = vision_encoder; VISION_TYPE = 'mistral_params_vision';"
     "AUDIO_CONFIG = multimodal.whisper_model_args | multimodal;"
     "only(yarn, ['factor', 'original_max_position_embeddings', 'beta', 'alpha', 'apply_scale'],"
     "  'that key could change the rotation, and is not known');"
     "refuse(use_scaled_rope, 'the factor is 8 or 32, and only config.json tells which')"
     "  if use_scaled_rope;"},
    {NAMES("mistral_params_vision"), "like pixtral; LAYOUT = 'interleaved';"},
    {NAMES("qwen3_asr_text"), "like qwen3_vl_text; rope_theta = none;"},
    /* Wan's own config.json */
    {NAMES("VaceWanModel", "WanModel"),
     "like WanTransformer3DModel; HIDDEN = need(dim); HEADS = need(num_heads); DIM = SPLIT_DIM;"
     "LAYERS = need(num_layers);"},

    /* These hold a text model's config. */
    {NAMES("interns1", "kimi_k3"), "TEXT_TYPE = text_config.model_type;"},
    {NAMES("internvl_chat"), "TEXT_CONFIG = llm_config; TEXT_TYPE = llm_config.model_type;"},
    {NAMES("multi_modality"), "TEXT_CONFIG = language_config; TEXT_TYPE = 'llama';"},
    {NAMES("kimi_vl"), "TEXT_TYPE = 'deepseek_v3'; VISION_TYPE = 'moonvit';"},
    {NAMES("qwen3_asr_thinker"), "TEXT_TYPE = 'qwen3_asr_text';"},
    /* Draft models for speculative decoding, as the speculators library and vLLM save them. */
    {NAMES("dflash", "eagle", "eagle3"),
     "TEXT_CONFIG = model | transformer_layer_config; TEXT_TYPE = TEXT_CONFIG.model_type;"},
    {0}};

const pcfg_entry pcfg_refused_types[] = {
    {NAMES("medusa", "mlp_speculator"), "this draft model has no attention, and so no positions"},
    {NAMES("idefics2_vision", "idefics3_vision", "smolvlm_vision"),
     "it looks up the rows of its table by buckets of rounded fractions"},
    {NAMES("beam"), "its queries grow as a power of the position"},
    {NAMES("mistral_large4", "mistral_large4_text"),
     "learned weights change its frequencies and scale its queries"},
    {NAMES("inkling2", "inkling2_loop", "inkling2_loop_text", "inkling2_text"),
     "its relative bias is computed from each token"},
    {NAMES("clvp", "clvp_encoder"), "it rotates its values too"},
    {NAMES("lightglue"), "its angles are a learned function of each keypoint"},
    {NAMES("neucodec", "xcodec2"), "it rotates by the number of the head, and not by the position"},
    {NAMES("qwen2_5_omni_dit", "qwen2_5_omni_token2wav"), "it rotates only its first head"},
    {0}};
