/* Vision encoders that rotate. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_vision_families[] = {
    /* Patches come cell by cell, as they will merge. */
    {NAMES("ernie4_5_vl_moe_vision", "glm5_next_vision", "glm_ocr_vision",
           "llava_onevision1_5_vision"),
     "like plain_heads; like axial_rotation; VIDEO_TIME = 'steps'; MERGE = spatial_merge_size | 2;"
     "num_hidden_layers = depth | usual; num_attention_heads = num_heads | usual;"},
    /* Its hidden_size is the width of its output. */
    {NAMES("qwen2_vl_vision"),
     "like glm_ocr_vision; HIDDEN = embed_dim; IDLE_KEYS = ['hidden_size'];"},
    {NAMES("qwen2_5_omni_vision_encoder", "qwen2_5_vl_vision"),
     "like glm_ocr_vision; CELL = whole(patch_size, 1, 65536) * MERGE;"
     "WINDOW = window_size // CELL if window_size >= CELL"
     "  else invalid(window_size, 'it must span at least {CELL} pixels');"},
    {NAMES("exaone4_5_vision"), "like qwen2_5_vl_vision; KEY_HEADS = num_key_value_heads;"},
    {NAMES("glm4v_moe_vision", "glm4v_vision"), "like table_of_patches; like glm_ocr_vision;"},
    {NAMES("cohere_compass_vision", "qwen3_5_moe_vision", "qwen3_5_vision",
           "qwen3_omni_moe_vision_encoder", "qwen3_vl_moe_vision", "qwen3_vl_vision",
           "qwen4_exp_vision", "qwen4_moe_vision", "qwen4_vision"),
     "like square_table; like glm_ocr_vision; PATCHES = num_position_embeddings;"
     "RESAMPLING = 'bilinear'; ALIGN_CORNERS = true;"},
    {NAMES("dots3_note_vision_encoder"),
     "like glm_ocr_vision; HIDDEN = embed_dim | usual; HEADS = num_heads | usual;"
     "LAYER_KEYS = ['num_local_experts', 'num_experts_per_tok'];"},
    {NAMES("lfm3_vl_vision"),
     "like glm_ocr_vision; KEY_HEADS = num_key_value_heads; LAYER_TYPES = layer_types;"
     "PATTERN_TYPE = 'M' if i < 2 or every(2) else 'G';"},
    {NAMES("ovis2_5_vision"), "like table_of_patches; like qwen2_5_vl_vision;"},
    /* Time, rows and columns each turn a third of a head's pairs, rounded down. */
    {NAMES("minimax_m3_vl_vision"),
     "like glm_ocr_vision; ROTARY_DIM = DIM // 6 * 6; SECTIONS = [DIM // 6, DIM // 6, DIM // 6];"
     "GRID_IDS = 'tyx';"},
    /* Its class token has a row of its own, outside the table. */
    {NAMES("inkling2_vision"),
     "like square_table; like glm_ocr_vision; LAYOUT = 'interleaved'; GRID_IDS = 'xy';"
     "SIDE_IDS = 'from_one'; RESAMPLING = 'bilinear'; TABLE_HEIGHT = posemb_grid_size;"},

    /* Patches come row by row. */
    {NAMES("paddleocr_vl_vision"),
     "like table_of_patches; like plain_heads; like axial_rotation; RESAMPLING = 'bilinear';"
     "VIDEO_TIME = 'steps';"},
    /* Rows take a whole head's even frequencies, and columns the odd ones. */
    {NAMES("pixtral"),
     "like plain_heads; like axial_rotation; AXES = 'sections';"
     "SECTIONS = [PAIRS - PAIRS // 2, PAIRS // 2];"
     "FREQUENCY = frequency(2 * j if j < SECTIONS[0] else 2 * (j - SECTIONS[0]) + 1);"},
    {NAMES("gemma4_vision"),
     "like axial_rotation; PAIRING_WIDTH = PAIRS; SOFTMAX_SCALE = 1;"
     "GRID_IDS = 'xy'; VIDEO_TIME = 'steps'; IDLE_KEYS = ['position_embedding_size'];"
     "TABLE_REFUSAL = 'it adds two, the first by column and the second by row. Give each half of "
     "position_embedding_table a handle of its own';"},
    /* The class token's row follows the patches', and the table is never resampled. */
    {NAMES("llama4_vision_model"),
     "like table_of_patches; like plain_heads; like axial_rotation; LAYOUT = 'interleaved';"
     "CLASS_TOKENS = 1; RESAMPLING = none;"
     "GRID_IDS = 'xy'; SIDE_IDS = 'from_one'; GRID_SIDE = TABLE_HEIGHT;"},
    {NAMES("dinov3_vit"), "like eomt_dinov3; like no_rope_block;"},
    /* Its frequencies count turns, not radians. */
    {NAMES("eomt_dinov3"),
     "like plain_heads; like axial_rotation; AXES = 'sections'; SIDE_IDS = 'unit_square';"
     "FREQUENCY = 6.283185307179586 * frequency(2 * j % PAIRS);"
     "IDLE_KEYS = ['pos_embed_jitter', 'pos_embed_rescale', 'pos_embed_shift'];"},
    {NAMES("sapiens2"),
     "like dinov3_vit; KEY_HEADS = num_key_value_heads_per_layer[i] | (HEADS"
     "  if i < num_first_full_attention_layers or i >= LAYERS - num_last_full_attention_layers"
     "  else num_key_value_attention_heads);"},
    /* Pairs follow the column and the row in turn, two to a frequency. */
    {NAMES("moonvit"),
     "like square_table; like plain_heads; like axial_rotation; LAYOUT = 'interleaved';"
     "AXES = 'explicit'; AXIS = 1 - j % 2; FREQUENCY = frequency(j - j % 2);"
     "TABLE_HEIGHT = need(init_pos_emb_height); TABLE_WIDTH = need(init_pos_emb_width);"},
    /* Moonshot's own file has vt_ keys, and weights for its own code. */
    {NAMES("kimi_k25_vision"),
     "like moonvit; VIDEO_TIME = 'steps';"
     "SINUSOID_REFUSAL = 'only a video of several steps gets them, by its step and not by its ids. "
     "They have the table's width, with all sines first';"
     "LAYOUT = 'interleaved' if given(vt_hidden_size) else 'half';"
     "hidden_size = vt_hidden_size | usual; num_hidden_layers = vt_num_hidden_layers | usual;"
     "num_attention_heads = vt_num_attention_heads | usual;"
     "init_pos_emb_height = pos_emb_height; init_pos_emb_width = pos_emb_width;"
     "TABLE_HEIGHT = init_pos_emb_height; TABLE_WIDTH = init_pos_emb_width;"
     "IDLE_KEYS = ['init_pos_emb_time', 'pos_emb_time', 'pos_emb_type'];"},
    {NAMES("mlcd", "mlcd_vision_model", "video_llama_3_vision"),
     "like plain_heads; like axial_rotation;"},
    {NAMES("step3p5_vision"),
     "like paddleocr_vl_vision; GRID_IDS = 'xy'; VIDEO_TIME = none;"
     "HIDDEN = width | usual; LAYERS = layers | usual; HEADS = heads | usual;"},
    /* Its patches come window by window, and each window is as large as its table. */
    {NAMES("muse_glimmer_vision", "muse_spark_vision"),
     "like plain_heads; like axial_rotation; GRID_IDS = 'xy'; SIDE_IDS = 'from_one';"
     "VIDEO_TIME = 'steps'; WINDOW = pos_emb_height; IDLE_KEYS = ['pos_emb_width'];"
     "TABLE_REFUSAL = 'its code resamples the table with zeros beyond the edge';"},
    /* Each axis has a third of a head, under a map that is not a rotation. */
    {NAMES("vjepa2"),
     "like plain_heads; like axial_rotation; like fixed_base; LAYOUT = 'compat_tiled';"
     "ROTARY_DIM = DIM // 6 * 6; SECTIONS = [DIM // 6, DIM // 6, DIM // 6];"
     "PAIRING_WIDTH = DIM // 6 * 2;"
     "GRID_IDS = 'tyx'; VIDEO_TIME = 'steps'; PREDICTOR_CONFIG = self;"
     "PREDICTOR_TYPE = 'vjepa2_predictor';"},
    {NAMES("vjepa2_predictor"),
     "like vjepa2; PREDICTOR_CONFIG = none; HIDDEN = pred_hidden_size | 384;"
     "LAYERS = pred_num_hidden_layers | 12; HEADS = pred_num_attention_heads | 12;"
     "IDLE_KEYS = ['hidden_size', 'num_hidden_layers', 'num_attention_heads'];"},
    /* It rotates all heads as one. Pairs follow the row and the column in turn. */
    {NAMES("efficientloftr"),
     "like axial_rotation; LAYOUT = 'interleaved'; LAYERS = num_attention_layers;"
     "SIDE_IDS = 'from_one';"
     "HEADS = 1; KEY_HEADS = 1; SOFTMAX_SCALE = 1 / sqrt(HIDDEN / num_attention_heads);"
     "FRACTION = none;"
     "AXES = 'explicit'; AXIS = j % 2; FREQUENCY = frequency(j - j % 2);"
     "IDLE_KEYS = ['num_key_value_heads', 'partial_rotary_factor'];"
     "OWN_FRACTION = BLOCK.partial_rotary_factor | partial_rotary_factor;"
     "invalid(OWN_FRACTION, 'it must be half of num_attention_heads')"
     "  if 2 * OWN_FRACTION != num_attention_heads;"},

    /* SAM's video models rotate in their attention to memory. */
    {NAMES("edgetam_video", "sam2_video", "sam3_tracker_video"),
     "like axial_rotation; LAYOUT = 'interleaved'; GRID_IDS = 'xy'; KEY_HEADS = HEADS;"
     "HIDDEN = memory_attention_hidden_size // memory_attention_downsample_rate;"
     "LAYERS = memory_attention_num_layers; HEADS = memory_attention_num_attention_heads;"
     "rope_theta = memory_attention_rope_theta | usual;"
     "IDLE_KEYS = ['memory_attention_rope_dropout', 'memory_attention_rope_feat_sizes',"
     "  'memory_attention_rope_k_sizes', 'enable_temporal_pos_encoding_for_object_pointers'];"},
    /* Its global layers squeeze the whole image into the positions of one window. The others count
     * from their window's corner, which changes no score. */
    {NAMES("sam3_vit_model"),
     "like plain_heads; like axial_rotation; LAYOUT = 'interleaved'; GRID_IDS = 'xy';"
     "AXES = 'sections';"
     "LAYER_TYPE = 'G' if i in (global_attn_indexes | [7, 15, 23, 31]) else 'L';"
     "FREQUENCY = frequency(2 * j % PAIRS)"
     "  * (1 if SLIDING else window_size / (each(image_size, 0) // each(patch_size, 0)));"
     "TABLE_REFUSAL = 'it repeats its table across the image, like tiles';"},
    {0}};
