/* Models of transformers that add a table or sinusoids to their embeddings. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_embedding_families[] = {
    /* Decoders */
    {NAMES("gpt2", "imagegpt"),
     "like learned_table;"
     "SOFTMAX_SCALE = (1 / sqrt(DIM) if scale_attn_weights else 1)"
     "  / (i + 1 if scale_attn_by_inverse_layer_idx else 1);"},
    {NAMES("gpt_bigcode"),
     "like learned_table; KEY_HEADS = 1 if multi_query else HEADS;"
     "SOFTMAX_SCALE = 1 if not scale_attn_weights;"},
    {NAMES("gpt_neo"), "like learned_table; SOFTMAX_SCALE = 1;"},
    {NAMES("openai-gpt"), "like learned_table;"},
    {NAMES("opt"), "like learned_table; FIRST_ROW = 2;"},
    {NAMES("biogpt"), "like opt; SCALES_TOKENS = scale_embedding;"},
    {NAMES("ctrl"), "like sinusoids; SCALES_TOKENS = true;"},
    {NAMES("xglm"),
     "like sinusoids; SINUSOIDS_END_AT_BASE = true; FIRST_ROW = 2; PADDING_ROW = pad_token_id;"
     "SCALES_TOKENS = scale_embedding;"},

    /* Text encoders. Jina's own code has ALiBi in a BERT, and rotates in an XLM-RoBERTa. */
    {NAMES("clip_text_model", "metaclip_2_text_model", "siglip2_text_model", "siglip_text_model"),
     "like learned_table;"},
    {NAMES("distilbert"), "like learned_table; IDLE_KEYS = ['sinusoidal_pos_embds'];"},
    {NAMES("bert-generation", "ernie", "megatron-bert"), "like position_embedding_type;"},
    {NAMES("bert"), "like position_embedding_type; EMBEDDING_TYPES = ['absolute', 'alibi'];"},
    {NAMES("albert", "electra"), "like position_embedding_type; TABLE_DIM = embedding_size;"},
    {NAMES("camembert", "data2vec-text", "longformer", "roberta", "roberta-prelayernorm",
           "xlm-roberta-xl"),
     "like position_embedding_type; like rows_follow_padding; like positions_count_all_rows;"},
    {NAMES("xlm-roberta"),
     "like roberta; EMBEDDING_TYPES = ['absolute', 'rotary'];"
     "BASE = BLOCK.rope_theta | rotary_emb_base | 10000; FRACTION = BLOCK.partial_rotary_factor;"},
    {NAMES("mpnet"),
     "like learned_table; like positions_count_all_rows; PADDING_ROW = 1; FIRST_ROW = 2;"
     "T5_BUCKETS = 32; ENCODER_LAYERS = LAYERS;"
     "refuse(relative_attention_num_buckets, 'the model's code always uses 32')"
     "  if relative_attention_num_buckets != 32;"},

    /* Encoders with decoders. The idle keys are from when one class served all of these. */
    {NAMES("bigbird_pegasus", "blenderbot"),
     "like learned_table; like encoder_and_decoder; SCALES_TOKENS = scale_embedding;"
     "num_hidden_layers = encoder_layers; num_attention_heads = encoder_attention_heads;"
     "DECODER_LAYERS = decoder_layers; HEADS = usual if IN_ENCODER else decoder_attention_heads;"
     "IDLE_KEYS = ['static_position_embeddings', 'extra_pos_embeddings'];"},
    {NAMES("bart", "mbart", "mvp", "plbart"), "like blenderbot; FIRST_ROW = 2;"},
    {NAMES("marian", "pegasus"), "like blenderbot; TABLE = 'sinusoids';"},
    {NAMES("m2m_100", "nllb-moe"),
     "like marian; like rows_follow_padding; SINUSOIDS_END_AT_BASE = true;"},
    {NAMES("speech_to_text"),
     "like m2m_100; max_position_embeddings = max_target_positions;"
     "TABLE_POSITIONS = max_source_positions if IN_ENCODER else POSITIONS;"},
    {NAMES("whisper"),
     "like speech_to_text; TABLE = 'sinusoids' if IN_ENCODER else 'learned';"
     "FIRST_ROW = 0; PADDING_ROW = none; SCALES_TOKENS = false;"},

    /* Image encoders */
    {NAMES("ijepa", "siglip_vision_model"), "like table_of_patches;"},
    {NAMES("clip_vision_model", "dinov2", "vit", "vit_msn"),
     "like table_of_patches; CLASS_TOKENS = 1;"},
    {NAMES("deit"), "like table_of_patches; CLASS_TOKENS = 2;"},
    {NAMES("dinov2_with_registers"), "like dinov2; ANTIALIAS = true;"},
    {NAMES("siglip2_vision_model"),
     "like square_table; PATCHES = num_patches; RESAMPLING = 'bilinear'; ANTIALIAS = true;"},
    /* Its class token gets zeros. */
    {NAMES("vit_mae"),
     "like vit; TABLE = 'sinusoids'; SINUSOID_AXES = 2; GRID_IDS = 'xy'; PADDING_ROW = -1;"},
    {0}};
