/* Vision encoders that rotate. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_vision_families[] = {
    /* Patches come cell by cell, as they will merge. */
    {NAMES("ernie4_5_vl_moe_vision", "glm_ocr_vision"),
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
           "qwen4_exp_vision"),
     "like square_table; like glm_ocr_vision; PATCHES = num_position_embeddings;"
     "RESAMPLING = 'bilinear'; ALIGN_CORNERS = true;"},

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
    /* Its frequencies count turns, not radians. */
    {NAMES("dinov3_vit"),
     "like plain_heads; like axial_rotation; like no_rope_block; AXES = 'sections';"
     "FREQUENCY = 6.283185307179586 * frequency(2 * j % PAIRS); SIDE_IDS = 'unit_square';"
     "IDLE_KEYS = ['pos_embed_jitter', 'pos_embed_rescale', 'pos_embed_shift'];"},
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
    {0}};
