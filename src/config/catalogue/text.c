/* Text models of transformers that rotate, bias their scores or have no encoding. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_text_families[] = {
    /* These rotate whole heads in half pairs, and follow all the usual keys. */
    {NAMES("EvollaModel", "apertus", "apertus1p5_text", "arcee", "aria_text", "bitnet", "csm",
           "csm_depth_decoder_model", "cwm", "deepseek_ocr2_encoder", "diffllama", "doge", "dots1",
           "emu3_text_model", "esmc", "eurobert", "evolla", "falcon_h1", "flex_olmo", "gemma",
           "gpt_oss", "higgs_audio_v2", "hy_v3", "iquestcoder", "jais2", "kyutai_speech_to_text",
           "llama", "minicpm5_moe", "ministral", "mistral", "mixtral", "molmo3_text", "moshi",
           "muse_glimmer_assistant", "olmo", "olmo2", "olmoe", "qwen2", "qwen2_moe", "qwen3",
           "qwen3_moe", "qwen3_omni_moe_talker_code_predictor", "seed_oss", "starcoder2",
           "voxtral_realtime_text"),
     ""},
    {NAMES("cohere", "ernie4_5", "ernie4_5_moe", "helium", "openai_privacy_filter"),
     "LAYOUT = 'interleaved';"},
    {NAMES("chameleon", "deepseek_ocr2_text", "unlimited_ocr_text"), "like heads_split_hidden;"},
    {NAMES("blt_global_transformer", "blt_local_decoder", "blt_local_encoder", "blt_patcher"),
     "like heads_split_hidden; LAYOUT = 'interleaved';"},
    {NAMES("idefics"), "like plain_heads;"},
    {NAMES("gte", "jina_embeddings_v3"), "KEY_HEADS = HEADS;"},
    /* TimesFM scales the query per channel, by learned weights that hold the softmax scale too. */
    {NAMES("dia_decoder", "dia_encoder", "timesfm2_5"), "SOFTMAX_SCALE = 1;"},
    {NAMES("nanochat"), "FREQUENCY = -frequency(j);"},
    {NAMES("ministral3"), "like ministral_temperature;"},
    {NAMES("hunyuan_v1_dense", "hunyuan_v1_moe"),
     "SCALING = 'ntk' if usual == 'dynamic' and BLOCK.alpha != 0 else usual;"
     "FACTOR = BLOCK.alpha if SCALING == 'ntk' else usual;"
     "OWN_BLOCK_KEYS = ['alpha', 'factor'] if ROPE_TYPE == 'dynamic';"},
    /* transformers overlooks the base in attn_config. */
    {NAMES("dbrx"),
     "like heads_split_hidden; KEY_HEADS = attn_config.kv_n_heads | 1;"
     "rope_theta = attn_config.rope_theta | usual;"
     "invalid(BASE, 'attn_config.rope_theta gives another base')"
     "  if BASE != attn_config.rope_theta;"},
    {NAMES("jetmoe"),
     "HEADS = KEY_HEADS * num_experts_per_tok; KEY_HEADS = num_key_value_heads;"
     "IDLE_KEYS = ['num_attention_heads'];"},
    /* Its two stacks run in cycles, and each pass through a layer counts as one. */
    {NAMES("hrm_text"),
     "KEY_HEADS = HEADS; IDLE_KEYS = ['num_hidden_layers'];"
     "LAYERS = (num_layers_per_stack | num_hidden_layers) * H_cycles * (L_cycles + 1);"},
    /* Nomic's own code reads these keys, and transformers none of them. */
    {NAMES("nomic_bert"),
     "like gpt2_size_keys; KEY_HEADS = HEADS; rope_theta = rotary_emb_base | usual;"
     "LAYOUT = 'interleaved' if rotary_emb_interleaved else 'half';"
     "ROTARY_DIM = rotary_emb_fraction * DIM // 1 if rotary_emb_fraction != 1;"
     "STRETCHES = ROPE_TYPE == 'default' and rotary_scaling_factor != 0;"
     "SCALING = 'dynamic' if STRETCHES else usual;"
     "FACTOR = rotary_scaling_factor if STRETCHES else usual;"
     "ORIGINAL_LENGTH = max_trained_positions | 2048 if STRETCHES else usual;"
     "refuse(rotary_emb_scale_base, 'that turns on xPos, which is not supported')"
     "  if given(rotary_emb_scale_base);"
     "refuse(rotary_emb_fraction,"
     "    'Nomic's code then adds a table, where transformers still rotates')"
     "  if rotary_emb_fraction == 0;"},
    {NAMES("roformer"),
     "like plain_heads; like fixed_base; LAYOUT = 'interleaved';"
     "warn(rotary_value, 'so rotate the values too, as the queries and keys are')"
     "  if rotary_value;"},
    {NAMES("esm"),
     "like position_embedding_type; like rows_follow_padding; like positions_count_all_rows;"
     "like plain_heads; like no_rope_block; EMBEDDING_TYPES = ['absolute', 'rotary'];"},
    /* Only the listed layers are scaled, and they count as full. */
    {NAMES("molmo2_text"),
     "LAYER_TYPE = 'G' if (i in rope_scaling_layers | true) else 'L';"
     "BLOCK = FILE_BLOCK if not SLIDING; BASE = FILE_BLOCK.rope_theta | rope_theta;"},

    /* These rotate a fraction of each head. */
    {NAMES("nemotron", "phi", "solar_open"), "READS_FRACTION = true;"},
    {NAMES("glm4_moe", "param2moe", "sarvam_moe"),
     "READS_FRACTION = true; PREDICTION_FOLLOWS_LAYERS = true;"},
    {NAMES("glm", "glm4"), "READS_FRACTION = true; LAYOUT = 'interleaved';"},
    {NAMES("stablelm"), "READS_FRACTION = true; like heads_split_hidden;"},
    {NAMES("persimmon"), "READS_FRACTION = true; like plain_heads;"},
    {NAMES("gpt_neox", "gpt_neox_japanese"),
     "like plain_heads; READS_FRACTION = true; BASE = BLOCK.rope_theta | rotary_emb_base | 10000;"
     "FRACTION = BLOCK.partial_rotary_factor | rotary_pct | (0.25 if FAMILY == 'gpt_neox');"},
    {NAMES("codegen", "gptj"),
     "like plain_heads; like fixed_base; LAYOUT = 'interleaved'; ROTARY_DIM = rotary_dim;"},
    {NAMES("phi3", "phi4_multimodal"),
     "READS_FRACTION = true; SCALING = 'longrope' if ROPE_TYPE == 'yarn' else usual;"},
    {NAMES("phimoe"), "like short_and_long_mscale;"},
    {NAMES("minimax_m2"), "READS_FRACTION = true; ROTARY_DIM = rotary_dim;"},
    /* Its old spelling has the indexer's sizes in an object. */
    {NAMES("minimax_m3_vl_text"),
     "like minimax_m2; like indexer; SPARSE = sparse_attention_config;"
     "INDEX_HEADS = SPARSE.sparse_num_index_heads | usual;"
     "INDEX_DIM = SPARSE.sparse_index_dim | usual;"
     "HAS_OWN_INDEXER = layer_types[i] in ['indexed_attention', 'minimax_m3_sparse']"
     "    | SPARSE.sparse_attention_freq[i]"
     "    | false;"
     "refuse(rotary_dim, 'transformers overlooks it, so partial_rotary_factor must say the same')"
     "  if not stated(FRACTION) and rotary_dim != DIM;"},

    /* Granite and Gemma have softmax scales of their own. */
    {NAMES("granite", "granite4_vision_text", "granitemoe", "granitemoeshared", "hyperclovax",
           "granite_docling_text"),
     "SOFTMAX_SCALE = attention_multiplier;"},
    /* Each layer has a base, or 0 if it does not rotate. */
    {NAMES("granite_swa", "granitemoe_swa"),
     "like granite; ROTATES = layer_rope_theta[i] != 0 | true; BASE = layer_rope_theta[i] | usual;"
     "IDLE_KEYS = ['rope_theta'] if given(layer_rope_theta);"},
    {NAMES("granitemoehybrid"),
     "like granite; LAYER_TYPES = layer_types | layers_block_type; PATTERN = 'M';"
     "ROTATES = position_embedding_type == 'rope';"
     "LAYER_TYPE = usual if (position_embedding_type | 'nope') in ['rope', 'nope']"
     "  else refuse(position_embedding_type, 'it must be rope or nope');"},
    {NAMES("gemma2", "t5_gemma_module", "vaultgemma"),
     "SOFTMAX_SCALE = pow(query_pre_attn_scalar, -0.5);"},
    {NAMES("gemma3_text", "t5gemma2_decoder", "t5gemma2_text"),
     "like gemma2; like block_for_each_kind; PATTERN = sliding_window_pattern | 6;"
     "KIND_BASE = rope_local_base_freq | 10000 if SLIDING else rope_theta; rope_theta = 1000000;"
     "OLD_BLOCK_SCALES = not SLIDING;"},
    {NAMES("gemma3n_text"), "like gemma3_text; PATTERN = 5; SOFTMAX_SCALE = 1;"},
    /* Full layers have their own heads, which per_layer_config may list instead. */
    {NAMES("gemma4_text", "gemma4_unified_text"),
     "like block_for_each_kind; like layers_with_own_heads; SOFTMAX_SCALE = 1;"
     "PATTERN = 6; LAYER_TYPE = 'G' if IS_LAST else usual;"
     "IS_GLOBAL = not SLIDING and not given(per_layer_config);"
     "DIM = global_head_dim | 512 if IS_GLOBAL else usual;"
     "KEY_HEADS = (num_global_key_value_heads if IS_GLOBAL and attention_k_eq_v) | usual;"},
    {NAMES("diffusion_gemma_text"), "like gemma4_text; attention_k_eq_v = true;"},
    {NAMES("embedding_gemma2_text"),
     "like gemma4_text; PATTERN = sliding_window_pattern | 6;"
     "KEY_HEADS = (num_global_key_value_heads | 1 if IS_GLOBAL) | num_key_value_heads;"},

    /* Only some layers rotate. */
    {NAMES("smollm3"), "like no_rope_layers;"},
    /* The first Llama 4 configs have a 4 for true. */
    {NAMES("llama4_text"),
     "like no_rope_layers; LAYOUT = 'interleaved';"
     "IS_TUNED = attn_temperature_tuning != 0 if is_number(attn_temperature_tuning)"
     "  else attn_temperature_tuning;"
     "TEMPERATURE = 'llama4' if IS_TUNED and not ROTATES;"
     "TEMPERATURE_LENGTH = floor_scale; TEMPERATURE_BETA = attn_scale;"},
    {NAMES("afmoe"),
     "LAYER_TYPES = layer_types; PATTERN = global_attn_every_n_layers; ROTATES = SLIDING;"},
    {NAMES("cohere2"),
     "LAYER_TYPES = layer_types; PATTERN = sliding_window_pattern | 4; ROTATES = SLIDING;"
     "LAYOUT = 'interleaved';"},
    /* Its dense first layers have their own pattern, and all rotate if none of them slides. */
    {NAMES("cohere2_moe"),
     "like cohere2; DENSE_LAYERS = whole(first_k_dense_replace | 0, 0, LAYERS);"
     "DENSE_PERIOD = prefix_dense_sliding_window_pattern | 1;"
     "IS_DENSE = mlp_layer_types[i] == 'dense' | i < DENSE_LAYERS;"
     "IS_FULL = every(DENSE_PERIOD) if i < DENSE_LAYERS else (i - DENSE_LAYERS + 1) % PATTERN == 0;"
     "PATTERN_TYPE = 'G' if IS_FULL else 'L';"
     "ROTATES = SLIDING or IS_DENSE and DENSE_PERIOD == 1;"},
    {NAMES("exaone4", "exaone_moe"),
     "LAYER_TYPES = layer_types; PATTERN = sliding_window_pattern;"
     "ROTATES = SLIDING or null(sliding_window);"},
    /* Its other layers attend to an image alone. */
    {NAMES("mllama_text_model"),
     "like heads_split_hidden; ROTATES = not i in cross_attention_layers;"
     "cross_attention_layers = [3, 8, 13, 18, 23, 28, 33, 38];"},
    /* transformers reads only whether a layer's base is 0. */
    {NAMES("muse_glimmer_text", "muse_spark_text"),
     "ROTATES = layer_rope_theta[i] != 0 | (LAYERS - 1 - i) % 4 != 0;"
     "LAYER_CHECK = refuse(layer_rope_theta[i], 'it must be 0 or rope_theta')"
     "  if ROTATES and layer_rope_theta[i] != BASE;"},
    {NAMES("flint"),
     "LAYER_TYPES = layer_types; PATTERN_TYPE = 'G' if i < 2 or every(4, 1) or IS_LAST else 'L';"
     "ROTATES = SLIDING and not null(sliding_window);"},
    {NAMES("kolibri1"), "like exaone4; PATTERN = 5;"},
    {NAMES("kolibri1_1"), "LAYER_TYPES = layer_types; PATTERN = 5; ROTATES = SLIDING;"},
    {NAMES("lara_mini"), "LAYER_TYPES = layer_types; PATTERN = 'MLMGL'; ROTATES = SLIDING;"},

    /* Full and sliding layers have rope parameters of their own. */
    {NAMES("laguna"),
     "like block_for_each_kind; READS_FRACTION = true;"
     "HEADS = num_attention_heads_per_layer[i] | usual; IDLE_KEYS = ['num_attention_heads'];"},
    {NAMES("mellum"), "like block_for_each_kind; READS_FRACTION = true;"},
    {NAMES("zaya"), "like mellum; FULL_BLOCK = 'hybrid'; SLIDING_BLOCK = 'hybrid_sliding';"},
    /* Xiaomi's own files have the keys of mimo_v2, which the code that trained the model follows.
     * transformers overlooks them. */
    {NAMES("mimo_v2_flash"),
     "like block_for_each_kind; READS_FRACTION = true; rope_parameters = none; rope_theta = 5000000;"
     "KIND_BASE = swa_rope_theta | 10000 if SLIDING else rope_theta;"
     "KIND_FRACTION = (partial_rotary_factor if not given(KIND_BLOCKS)) | 0.334;"
     "IS_MARKED = hybrid_layer_pattern[i] == 1;"
     "PATTERN_TYPE = 'L' if (IS_MARKED | i > 0 and not every(6)) else 'G';"
     "KEY_HEADS = usual * (2 if SLIDING else 1); like swa_sizes;"
     "DISPUTED = hybrid_layer_pattern if IS_MARKED != SLIDING"
     "  else KIND_BASE if stated(KIND_BASE) and KIND_BASE != BASE"
     "  else partial_rotary_factor if partial_rotary_factor != BLOCK.partial_rotary_factor;"
     "LAYER_CHECK = usual if not given(DISPUTED) else refuse(DISPUTED,"
     "  'Xiaomi's code follows it, but transformers follows layer_types and rope_parameters');"
     "refuse(BLOCK.partial_rotary_factor, 'each kind of {FAMILY} layer must state its own')"
     "  if SCALING != 'default' and not given(BLOCK.partial_rotary_factor);"},
    {NAMES("olmo3"),
     "like block_for_each_kind; PATTERN = 4; KIND_BASE = rope_theta; OLD_BLOCK_SCALES = not SLIDING;"},
    {NAMES("modernbert", "modernbert-decoder"),
     "like block_for_each_kind; like plain_heads; OLD_BLOCK_SCALES = true;"
     "PATTERN = global_attn_every_n_layers | 3; FULL_PLACE = 0;"
     "KIND_BASE = local_rope_theta | 10000 if SLIDING and not null(local_rope_theta)"
     "  else KIND_BLOCKS[FULL_BLOCK].rope_theta | global_rope_theta | 160000;"
     "IDLE_KEYS = ['position_embedding_type'];"},
    {NAMES("neomme"),
     "like block_for_each_kind; PATTERN = 6; PATTERN_TYPE = 'G' if IS_LAST else usual;"
     "READS_FRACTION = true; KIND_FRACTION = 1 if SLIDING else 0.25;"
     "KIND_BASE = rope_theta if stated(rope_theta) else 10000 if SLIDING else 1000000;"
     "AXES = 'cycled'; SECTIONS = [PAIRS - PAIRS // 2, PAIRS // 2];"},
    /* Its old spelling lists a base and a fraction for each layer. */
    {NAMES("step3p5"),
     "like block_for_each_kind; like layers_with_own_heads; PREDICTION_FOLLOWS_LAYERS = true;"
     "num_key_value_heads = num_attention_groups | usual;"
     "SLIDING_HEADS = num_sliding_attention_heads | attention_other_setting.num_attention_heads;"
     "HEADS = (SLIDING_HEADS if SLIDING and not given(per_layer_config)) | usual;"
     "SOFTMAX_SCALE = pow(query_pre_attn_scalar, -0.5);"
     "OLD_BLOCK_SCALES = not SLIDING; KIND_BASE = each(rope_theta); READS_FRACTION = true;"
     "KIND_FRACTION = partial_rotary_factors[i] if not given(rope_parameters);"
     "refuse(yarn_only_types, 'only full_attention layers are scaled')"
     "  if len(yarn_only_types) > ('full_attention' in yarn_only_types);"
     "refuse(use_rope_layers, 'transformers rotates every layer') if false in use_rope_layers;"},
    /* Its old spelling lists a window and a base for each layer. */
    {NAMES("ultrabert"),
     "like block_for_each_kind; PATTERN = 3; KIND_BASE = 10000 if SLIDING else 2560000;"
     "LAYER_TYPE = ('L' if (attention_windows[i] | 0) != 0 else 'G')"
     "  if given(attention_windows) else usual;"
     "BASE = rope_theta[i] if is_list(rope_theta) and not stated(rope_parameters) else usual;"},
    /* A single block is that of the sliding layers, and the full ones then do not rotate. */
    {NAMES("ergo"),
     "like block_for_each_kind; like heads_split_hidden; PATTERN = global_attention_every_n_layers;"
     "LAYOUT = 'interleaved'; NEEDS_KINDS = false; OLD_BLOCK_SCALES = true; KIND_BASE = rope_theta;"
     "ROTATES = filled(BLOCK) if HAS_KINDS else SLIDING;"},
    /* Its files count the feed-forward half of each layer as a layer, of the type "mlp". */
    {NAMES("dory"),
     "like block_for_each_kind; PATTERN = 4; HALVES = 2 if ('mlp' in layer_types | false) else 1;"
     "LAYERS = usual // HALVES; LAYER_TYPES = none; LAYER_TYPE = layer_types[HALVES * i] | usual;"
     "IDLE_KEYS = ['num_hidden_layers'];"},
    {NAMES("lfm3"),
     "like block_for_each_kind;"
     "PATTERN_TYPE = 'G' if every(4, 2) else 'L' if every(4, 0) and i > 0 else 'M';"},

    /* Some layers have no softmax attention. */
    {NAMES("qwen3_next"),
     "LAYER_TYPES = layer_types; PATTERN = full_attention_interval | 4; OTHER_LAYERS = 'M';"
     "READS_FRACTION = true; PREDICTION_FOLLOWS_LAYERS = true;"
     "LAYER_TYPE = 'G' if i >= LAYERS else usual;"},
    {NAMES("minimax"), "LAYER_TYPES = layer_types; PATTERN = 'GM'; ROTARY_DIM = rotary_dim;"},
    {NAMES("bamba"),
     "LAYER_TYPE = 'G' if i in attn_layer_indices else 'M';"
     "READS_FRACTION = true; FRACTION = BLOCK.partial_rotary_factor | 0.5;"},
    {NAMES("lfm2"),
     "LAYER_TYPES = layer_types; PATTERN_TYPE = 'G' if (i in full_attn_idxs | true) else 'M';"},
    {NAMES("lfm2_moe"), "LAYER_TYPES = layer_types;"},
    {NAMES("olmo_hybrid"),
     "LAYER_TYPES = layer_types; PATTERN_TYPE = 'G' if every(4) or IS_LAST and LAYERS < 4 else 'M';"
     "ROTATES = not (null(BLOCK.rope_theta) or null(rope_theta) and not given(BLOCK.rope_theta));"},
    {NAMES("recurrent_gemma"),
     "like no_scaling; READS_FRACTION = true;"
     "LAYER_TYPE = block_types[i % max(len(block_types), 1)];"},
    /* It attends over the hidden state and the embedding, side by side. */
    {NAMES("zamba2"),
     "LAYER_TYPES = layer_types | layers_block_type;"
     "PATTERN_TYPE = 'G' if i in [6, 12, 18, 24, 30, 36, 42, 47, 51] else 'M';"
     "DIM = head_dim | 2 * HIDDEN // HEADS; SOFTMAX_SCALE = 1 / sqrt(DIM / 2);"
     "POSITIONS = 16384 if use_long_context else usual; ROTATES = use_mem_rope;"
     "IDLE_KEYS = ['kv_channels', 'max_position_embeddings'];"},
    {NAMES("jamba"),
     "ROTATES = false; LAYER_TYPE = 'G' if every(attn_layer_period, attn_layer_offset) else 'M';"},
    /* In its pattern, * is attention, and - and E are feed-forward layers. */
    {NAMES("nemotron_h"),
     "ROTATES = false; head_dim = attention_head_dim | usual;"
     "LAYER_TYPES = layer_types | layers_block_type; PATTERN = hybrid_override_pattern | 'MMGM';"
     "LAYERS = len(LAYER_TYPES | PATTERN); IDLE_KEYS = ['num_hidden_layers'];"},
    /* linear_attn_config counts layers from 1. */
    {NAMES("kimi_linear"),
     "like latent_attention; ROTATES = false; max_position_embeddings = model_max_length | usual;"
     "LAYER_TYPES = layer_types; LISTS = linear_attn_config;"
     "IS_LISTED = given(LISTS.full_attn_layers) and given(LISTS.kda_layers);"
     "PATTERN_TYPE = 'M' if IS_LISTED and i + 1 in LISTS.kda_layers"
     "  else 'G' if IS_LISTED and i + 1 in LISTS.full_attn_layers or i > 0 and every(4, 0)"
     "  else 'M';"},

    /* Latent attention */
    {NAMES("minicpm3"), "like latent_attention;"},
    {NAMES("deepseek_v2"), "like latent_attention; LAYOUT = 'interleaved';"},
    {NAMES("axk1", "deepseek_v3", "glm4_moe_lite", "youtu"),
     "like latent_attention; LAYOUT = 'interleaved' if rope_interleave else 'half';"
     "PREDICTION_FOLLOWS_LAYERS = true;"},
    {NAMES("mistral4"), "like deepseek_v3; like ministral_temperature; READS_FRACTION = true;"},
    /* Each block attends twice. */
    {NAMES("longcat_flash"),
     "like deepseek_v2; LAYERS = 2 * num_layers; IDLE_KEYS = ['num_hidden_layers'];"},
    {NAMES("axk2", "deepseek_v32"),
     "like deepseek_v2; like indexer; PREDICTION_FOLLOWS_LAYERS = true;"},
    /* A shared layer takes the choice of the last one that has an indexer. */
    {NAMES("glm_moe_dsa"),
     "like deepseek_v32; INDEX_LAYOUT = 'interleaved';"
     "CHOICE = (indexer_types | index_topk_pattern)[i]; FIRST_SHARED = index_skip_topk_offset | 2;"
     "IS_DUE = i < FIRST_SHARED or (i - FIRST_SHARED + 1) % max(index_topk_freq | 1, 1) == 0;"
     "HAS_OWN_INDEXER = IS_DUE if not given(CHOICE)"
     "  else CHOICE in ['F', 'full'] if CHOICE in ['F', 'S', 'full', 'shared']"
     "  else invalid(CHOICE, 'it must have an F or an S for each layer');"},
    {NAMES("hy_v4"),
     "like deepseek_v2; like indexer; INDEX_LAYOUT = 'interleaved'; INDEX_ROTATES_LAST = true;"
     "HAS_OWN_INDEXER = indexer_types[i] != 'shared' | i == 0 or every(4, 1);"},
    /* Layers that compress their keys count as full. They have their own base and the scaling,
     * without its amplitude. The layer that predicts a further token does not compress. */
    {NAMES("deepseek_v4"),
     "like block_for_each_kind; FULL_BLOCK = 'compress'; SLIDING_BLOCK = 'main';"
     "KEY_HEADS = 1; IDLE_KEYS = ['num_key_value_heads', 'rope_theta'];"
     "LAYOUT = 'interleaved'; ROTATES_LAST = true; TURNS_OUTPUT_BACK = true;"
     "PREDICTION_FOLLOWS_LAYERS = true; LISTED = layer_types | compress_ratios;"
     "LAYER_TYPE = 'L' if i >= max(LAYERS, len(LISTED)) else layer_types[i]"
     "  | ('L' if compress_ratios[i] == 0 else 'G');"
     "READS_FRACTION = true; KIND_FRACTION = partial_rotary_factor | 0.125;"
     "ROTARY_DIM = qk_rope_head_dim if not stated(partial_rotary_factor);"
     "OLD_BLOCK_SCALES = not SLIDING; NEEDS_KINDS = false;"
     "BASE = (BLOCK.rope_theta if not given(UPPER_BLOCK))"
     "  | (rope_theta if SLIDING else compress_rope_theta);"
     "AMPLITUDE = usual | (1 if given(UPPER_BLOCK) and SCALING == 'yarn');"
     "like indexer; INDEX_LAYOUT = 'interleaved'; INDEX_ROTATES_LAST = true;"
     "HAS_OWN_INDEXER = layer_types[i] == 'compressed_sparse_attention' | compress_ratios[i] == 4"
     "  | i > 2 and every(2);"},
    {NAMES("sarvam_mla"),
     "like deepseek_v3; SCALING = 'yarn' if usual == 'deepseek_yarn' else usual;"},
    {NAMES("bailing_hybrid"),
     "like deepseek_v2; LAYER_TYPES = layer_types; PATTERN = layer_group_size;"
     "OTHER_LAYERS = 'M';"},
    {NAMES("glm5_next_text"),
     "LAYER_TYPES = layer_types; PATTERN = 'MMMG'; IS_LATENT = true; KEY_HEADS = HEADS;"
     "DIM = qk_nope_head_dim + qk_rope_head_dim; ROTATES = false;"},
    /* Its sliding layers have sizes of their own, which per_layer_config may list instead. */
    {NAMES("dots3_note_text"),
     "like block_for_each_kind; like deepseek_v2; like indexer; INDEX_LAYOUT = 'interleaved';"
     "PATTERN_TYPE = 'L' if (use_sliding_window | true) and i >= 2 and not every(4, 1) else 'G';"
     "FULL_BLOCK = 'indexed_attention' if HAS_INDEXER else 'full_attention';"
     "HAS_INDEXER = use_dsa | not (given(per_layer_config) and 'full_attention' in layer_types);"
     "HAS_OWN_INDEXER = not SLIDING; NEEDS_KINDS = false; OLD_BLOCK_SCALES = true;"
     "KIND_BASE = swa_rope_theta | 50000 if SLIDING and not given(OLD_BLOCK) else rope_theta;"
     "OWN = LAYER_OVERRIDE if given(per_layer_config);"
     "HAS_SWA = SLIDING and not given(per_layer_config);"
     "HEADS = swa_num_attention_heads | 64 if HAS_SWA else OWN.num_attention_heads | usual;"
     "PLAIN_DIM = swa_qk_nope_head_dim | 192 if HAS_SWA else OWN.qk_nope_head_dim"
     "  | qk_nope_head_dim;"
     "ROTARY_DIM = swa_qk_rope_head_dim | (swa_head_dim | 256) - PLAIN_DIM if HAS_SWA"
     "  else OWN.qk_rope_head_dim | qk_rope_head_dim;"
     "DIM = PLAIN_DIM + ROTARY_DIM; FRACTION = none; OWN_BLOCK_KEYS = none;"
     "IDLE_KEYS = ['partial_rotary_factor'];"
     "SOFTMAX_MULTIPLIER = 1 if SCALING == 'yarn' and MSCALE_ALL_DIM != 0;"
     "LAYER_KEYS = ['num_attention_heads', 'num_key_value_heads', 'q_lora_rank', 'kv_lora_rank',"
     "  'head_dim', 'qk_nope_head_dim', 'qk_rope_head_dim', 'v_head_dim'];"},

    /* Positions have three axes: time, row and column. */
    {NAMES("paddleocr_vl_text", "qwen2_5_omni_talker", "qwen2_5_omni_text"),
     "like mrope_in_runs; DEFAULT_SECTIONS = [16, 24, 24];"},
    {NAMES("qwen2_5_vl_text", "qwen2_vl_text"), "like qwen2_5_omni_text; like heads_split_hidden;"},
    {NAMES("glm4v_moe_text"),
     "like mrope_in_runs; DEFAULT_SECTIONS = [8, 12, 12]; READS_FRACTION = true;"},
    {NAMES("glm_image_text"), "like glm4v_moe_text; like heads_split_hidden;"},
    {NAMES("glm_ocr_text"), "like glm4v_moe_text; LAYOUT = 'interleaved';"},
    {NAMES("glm4v_text"), "like glm_ocr_text; like heads_split_hidden;"},
    {NAMES("qwen3_omni_moe_talker_text", "qwen3_omni_moe_text", "qwen3_vl_moe_text",
           "qwen3_vl_text"),
     "like mrope_in_turn; DEFAULT_SECTIONS = [24, 20, 20];"},
    {NAMES("cosmos3_edge_text"), "like qwen3_vl_text; like no_scaling;"},
    {NAMES("qwen3_5_moe_text", "qwen3_5_text"),
     "like qwen3_next; like mrope_in_turn; DEFAULT_SECTIONS = [11, 11, 10];"},
    {NAMES("qwen4_exp_text", "qwen4_moe_text", "qwen4_text"),
     "like qwen3_5_text; like indexer; INDEX_HEADS = indexer_n_heads;"
     "INDEX_KEY_HEADS = indexer_kv_heads; INDEX_DIM = indexer_head_dim;"},
    /* A kind of layer whose block is null does not rotate. */
    {NAMES("cohere_compass_text"),
     "like block_for_each_kind; like qwen3_vl_text;"
     "ROTATES = not null(FILE_BLOCK[SLIDING_BLOCK if SLIDING else FULL_BLOCK]);"},
    /* Rows and columns take the first pairs in turn, and time the rest. */
    {NAMES("ernie4_5_vl_moe_text"),
     "like mrope_in_runs; like no_scaling; LAYOUT = 'interleaved';"
     "DEFAULT_SECTIONS = [22, 22, 20];"
     "AXIS = 1 + j % 2 if j < 2 * SECTIONS[0] else 0; AXIS_COUNT = 3;"
     "AXES = 'explicit' if SECTIONS[0] == SECTIONS[1] and 2 * SECTIONS[0] + SECTIONS[2] == PAIRS"
     "  else invalid(SECTIONS,"
     "  'the first two must be equal, and all add up to the {PAIRS} pairs');"},
    {NAMES("hy_v4_vl_text"),
     "like hy_v4; like mrope_in_turn; DEFAULT_SECTIONS = [12, 10, 10];"
     "OWN_BLOCK_KEYS = ['mrope_section', 'mrope_interleaved', 'mscale_all_dim'];"},
    /* The two channels of a pair follow different axes. That is a rotation only for text, whose
     * axes agree, so positions have one axis here and the wrapper refuses grids. */
    {NAMES("hunyuan_vl_text"),
     "like hunyuan_v1_dense; KIND = 'dynamic' if ROPE_TYPE == 'xdrope' else ROPE_TYPE;"
     "SCALING = 'ntk' if KIND == 'dynamic' and BLOCK.alpha != 0 else KIND;"
     "OWN_BLOCK_KEYS = ['alpha', 'factor', 'mrope_section', 'xdrope_section'];"},

    /* These bias their scores. n_embed is an old name that wins over hidden_size. */
    {NAMES("bloom"), "like plain_heads; HIDDEN = n_embed | usual; ROTATES = false; ALIBI = true;"},
    {NAMES("falcon"),
     "like heads_split_hidden; HIDDEN = n_embed | usual;"
     "KEY_HEADS = num_kv_heads | HEADS if new_decoder_architecture else 1 if multi_query"
     "  else HEADS;"
     "ALIBI = alibi; ALIBI_SCALE = 1 / sqrt(DIM); ROTATES = not alibi; ROTATION_IS_OPTIONAL = true;"
     "IDLE_KEYS = ['num_kv_heads', 'multi_query'];"},
    {NAMES("mpt"),
     "like heads_split_hidden; max_position_embeddings = max_seq_len;"
     "ATTENTION_TYPE = attn_config.attn_type | 'multihead_attention';"
     "KEY_HEADS = HEADS if ATTENTION_TYPE == 'multihead_attention'"
     "  else 1 if ATTENTION_TYPE == 'multiquery_attention' else need(attn_config.kv_n_heads);"
     "SOFTMAX_SCALE = attn_config.softmax_scale; ROTATES = false; ROTATION_IS_OPTIONAL = true;"
     "ALIBI = true; ALIBI_MAX_BIAS = whole(attn_config.alibi_bias_max | 8, 1, 64);"
     "IDLE_KEYS = ['learned_pos_emb'];"
     "refuse(attn_config.alibi, 'only MPT's ALiBi is supported') if attn_config.alibi == false;"
     "refuse(attn_config.rope, 'only MPT's ALiBi is supported') if attn_config.rope;"},
    {NAMES("mt5", "t5"),
     "like encoder_and_decoder; DECODER_LAYERS = num_decoder_layers | ENCODER_LAYERS;"
     "KEY_HEADS = HEADS; SOFTMAX_SCALE = 1; ROTATES = false;"
     "T5_BUCKETS = relative_attention_num_buckets;"
     "T5_MAX_DISTANCE = relative_attention_max_distance;"},
    {NAMES("umt5"), "like t5; T5_TABLE_PER_LAYER = true;"},
    {0}};
