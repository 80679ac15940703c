/* Models whose scores get terms by distance. docs/relative.md says which terms each one has. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_relative_families[] = {
    /* Text. Old files join DeBERTa's terms with a bar. Each term shrinks the softmax's scale. */
    {NAMES("deberta"),
     "like learned_table; TABLE = 'learned' if position_biased_input;"
     "TABLE_DIM = embedding_size | HIDDEN;"
     "KINDS = pos_att_type | []; TERMS = 0 if len(KINDS) == 0"
     "  else LISTED_TERMS if is_list(KINDS) and len(KINDS) == LISTED_TERMS"
     "  else 1 if is_text(KINDS) and KINDS in ['c2p', 'p2c']"
     "  else 2 if is_text(KINDS) and KINDS in ['c2p|p2c', 'p2c|c2p']"
     "  else refuse(pos_att_type, 'its terms must be c2p, p2c or both');"
     "LISTED_TERMS = (1 if 'c2p' in KINDS else 0) + (1 if 'p2c' in KINDS else 0);"
     "SOFTMAX_SCALE = 1 / sqrt(DIM * (1 + TERMS));"
     "MAP = 'clipped'; RELATIVE = MAP if relative_attention and TERMS > 0;"
     "SPAN = max_relative_positions if max_relative_positions >= 1 else need(POSITIONS);"
     "LOWEST = 0 - SPAN; HIGHEST = SPAN - 1;"},
    {NAMES("deberta-v2"),
     "like deberta; DIM = attention_head_size | SPLIT_DIM;"
     "MAP = 'deberta' if position_buckets > 0 else 'clipped';"
     "BUCKETS = position_buckets; BUCKETS_END = SPAN;"},
    {NAMES("sew-d"), "like deberta-v2; like convolves_frames; TABLE = none;"},
    /* Without clamp_len it has no limit, so the span is the library's own choice. */
    {NAMES("xlnet"),
     "like unclipped_distances; SPAN = clamp_len if clamp_len > 0 else 32767;"
     "BEYOND = 'refuse' if not clamp_len > 0; DIM = d_head | SPLIT_DIM;"
     "refuse(bi_data, 'half of each batch would have its distances negated') if bi_data;"},
    {NAMES("layoutlmv2", "layoutlmv3"),
     "ROTATES = false; KEY_HEADS = HEADS; RELATIVE = 't5' if has_relative_attention_bias;"
     "BUCKETS = rel_pos_bins; BUCKETS_END = whole(max_rel_pos, 1, 4294967296);"
     "SPATIAL_BUCKETS = whole(rel_2d_pos_bins, 4, 1024) if has_spatial_attention_bias;"
     "SPATIAL_BUCKETS_END = whole(max_rel_2d_pos, 1, 4294967296) if has_spatial_attention_bias;"
     "IDLE_KEYS = ['max_2d_position_embeddings'];"
     "TABLE_REFUSAL = 'it adds one for the order of the tokens, and four for their boxes';"
     "refuse(has_spatial_attention_bias, 'it is not supported without has_relative_attention_bias')"
     "  if has_spatial_attention_bias and not has_relative_attention_bias;"},
    {NAMES("pop2piano", "switch_transformers"), "like t5; DIM = d_kv;"},

    /* Speech */
    {NAMES("nemotron_asr_streaming_encoder", "parakeet_encoder"),
     "like unclipped_distances; SPAN = whole(need(POSITIONS), 1, 536870912) - 1;"},
    {NAMES("granite_speech5_ctc", "nemotron_asr_streaming", "parakeet_ctc", "parakeet_rnnt",
           "parakeet_tdt"),
     "TEXT_CONFIG = encoder_config; TEXT_TYPE = ENCODER_TYPE;"},
    {NAMES("wav2vec2-bert"),
     "like unclipped_distances;"
     "KIND = 'none' if null(position_embeddings_type) else position_embeddings_type;"
     "KINDS = ['none', 'relative', 'relative_key']; RELATIVE = 'clipped' if KIND != 'none';"
     "SPAN = whole(max_source_positions, 1, 536870912) - 1; BEYOND = 'refuse' if KIND == 'relative';"
     "LOWEST = usual if KIND == 'relative' else 0 - need(right_max_position_embeddings);"
     "HIGHEST = usual if KIND == 'relative' else need(left_max_position_embeddings);"
     "like convolves_frames;"
     "refuse(KIND, 'its rotation comes before the projections of queries and keys')"
     "  if KIND == 'rotary';"
     "refuse(KIND, 'for {FAMILY} it must be one of {KINDS}') if not KIND in KINDS;"},
    {NAMES("wav2vec2-conformer"), "like wav2vec2-bert; KINDS = ['none', 'relative'];"},
    /* One object describes a text model and its speech encoder. */
    {NAMES("seamless_m4t", "seamless_m4t_v2"),
     "like m2m_100; ENCODER_LAYERS = encoder_layers;"
     "HEADS = encoder_attention_heads if IN_ENCODER else decoder_attention_heads;"
     "SPEECH_CONFIG = self; SPEECH_TYPE = 'seamless_m4t_speech_encoder'"
     "  if FAMILY == 'seamless_m4t' else 'seamless_m4t_v2_speech_encoder';"
     "IDLE_KEYS = ['position_embeddings_type', 'left_max_position_embeddings',"
     "  'right_max_position_embeddings', 'rotary_embedding_base', 't2u_max_position_embeddings',"
     "  'num_hidden_layers', 'num_attention_heads', 'num_conv_pos_embeddings',"
     "  'num_conv_pos_embedding_groups'];"},
    {NAMES("seamless_m4t_speech_encoder"),
     "like wav2vec2-conformer; hidden_size = 1024; max_source_positions = 4096; POSITIONS = none;"
     "LAYERS = speech_encoder_layers | 24; HEADS = speech_encoder_attention_heads | 16;"
     "IDLE_KEYS = ['rotary_embedding_base', 't2u_max_position_embeddings', 'num_hidden_layers',"
     "  'num_attention_heads', 'num_conv_pos_embeddings', 'num_conv_pos_embedding_groups'];"},
    {NAMES("seamless_m4t_v2_speech_encoder"),
     "like seamless_m4t_speech_encoder; KINDS = ['none', 'relative_key'];"
     "position_embeddings_type = 'relative_key'; left_max_position_embeddings = 64;"
     "right_max_position_embeddings = 8;"},
    /* These attend within blocks of context_size frames. */
    {NAMES("granite_speech_encoder", "granite_speech_plus_encoder"),
     "like clipped_distances; SPAN = max_pos_emb; DIM = dim_head | SPLIT_DIM;"},
    {NAMES("granite_speech5_encoder"),
     "like clipped_distances; SPAN = POSITIONS; KEY_HEADS = num_key_value_heads | HEADS;"},
    {NAMES("vits"),
     "like clipped_distances; SPAN = window_size; REVERSED = true; BEYOND = 'nothing';"
     "RELATIVE = 'clipped' if not null(window_size);"},
    {NAMES("wavlm"),
     "ROTATES = false; KEY_HEADS = HEADS; RELATIVE = 't5'; BUCKETS = num_buckets;"
     "BUCKETS_END = whole(max_bucket_distance, 1, 4294967296);"
     "like convolves_frames;"},

    /* Images. Each of Swin's stages doubles the channels, and halves the sides of the grid. */
    {NAMES("swin"),
     "like table_of_patches; TABLE = 'learned' if use_absolute_embeddings; TABLE_DIM = embed_dim;"
     "RESAMPLING = none; HIDDEN = none; LAYERS = sum(need(depths)); STAGE = stage(depths);"
     "GROWTH = pow(2, STAGE); HEADS = whole(need(num_heads)[STAGE], 1, 65536);"
     "DIM = embed_dim * GROWTH // HEADS; IDLE_KEYS = ['num_layers'];"
     "RELATIVE = 'window'; WINDOW_HEIGHT = window_size; WINDOW_WIDTH = WINDOW_HEIGHT;"},
    {NAMES("donut-swin", "maskformer-swin"),
     "like swin; TABLE = none;"
     "TABLE_REFUSAL = 'its table has a row too many for its patches' if use_absolute_embeddings;"},
    /* Its scores are cosines, times a learned factor for each head. */
    {NAMES("swinv2"),
     "like donut-swin; SOFTMAX_SCALE = 1; WINDOW_HEIGHT = min(window_size, TABLE_HEIGHT // GROWTH);"},
    {NAMES("swin2sr"), "like swinv2; GROWTH = 1;"},
    {NAMES("beit", "data2vec-vision"),
     "like vit; TABLE = 'learned' if use_absolute_position_embeddings;"
     "RELATIVE = 'window' if use_relative_position_bias or use_shared_relative_position_bias;"
     "WINDOW_WIDTH = TABLE_WIDTH; WINDOW_HEIGHT = TABLE_HEIGHT if TABLE_HEIGHT == TABLE_WIDTH"
     "  else refuse(image_size, 'the model's code distorts the table of a grid that is not square');"},
    /* A layer attends within windows, or over the whole grid. */
    {NAMES("deepseek_ocr2_sam_vision_model", "got_ocr2_vision", "sam_hq_vision_model",
           "sam_vision_model", "unlimited_ocr_sam_vision_model"),
     "like table_of_patches; TABLE = 'learned' if use_abs_pos; RESAMPLING = none;"
     "RELATIVE = 'window' if use_rel_pos; SEPARATE_AXES = true; IDLE_KEYS = ['num_pos_feats'];"
     "SLIDING = window_size > 0 and not i in global_attn_indexes;"
     "WINDOW_HEIGHT = window_size if SLIDING else TABLE_HEIGHT;"
     "WINDOW_WIDTH = window_size if SLIDING else TABLE_WIDTH;"},
    {NAMES("sam", "sam_hq"), "TEXT_CONFIG = vision_config; TEXT_TYPE = VISION_TYPE;"},
    {NAMES("vitdet"),
     "like sam_vision_model; RELATIVE = 'window' if use_relative_position_embeddings;"
     "SLIDING = window_size > 0 and i in window_block_indices; TABLE = none;"
     "TABLE_REFUSAL = 'it is for pretrain_image_size, and the model drops its first row and "
     "resamples the rest' if use_absolute_position_embeddings;"},
    {NAMES("seggpt"), "like vitdet; SLIDING = false; use_absolute_position_embeddings = true;"},
    {0}};
