/* Rules that several families share. An entry takes them with "like". */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_traits[] = {
    /* Heads */
    {NAMES("heads_split_hidden"),
     "DIM = SPLIT_DIM;"
     "invalid(head_dim, 'a {FAMILY} head is hidden_size / num_attention_heads wide: {SPLIT_DIM}')"
     "  if stated(head_dim) and head_dim != SPLIT_DIM;"},
    {NAMES("plain_heads"), "like heads_split_hidden; KEY_HEADS = HEADS;"},
    {NAMES("layers_with_own_heads"),
     "LAYER_KEYS = ['sliding_window', 'attention_chunk_size', 'intermediate_size', 'head_dim',"
     "  'num_attention_heads', 'num_key_value_heads'];"},
    {NAMES("swa_sizes"),
     "HEADS = (swa_num_attention_heads if SLIDING) | usual; DIM = (swa_head_dim if SLIDING) | usual;"
     "KEY_HEADS = (swa_num_key_value_heads if SLIDING) | usual;"},
    {NAMES("gpt2_size_keys"),
     "hidden_size = n_embd | usual; num_hidden_layers = n_layer | usual;"
     "num_attention_heads = n_head | usual; max_position_embeddings = n_positions | usual;"},
    /* As in DeepSeek V2, rotated channels follow others, and a scaling changes the softmax. */
    {NAMES("latent_attention"),
     "IS_LATENT = true; KEY_HEADS = HEADS; ROTATES_LAST = true;"
     "ROTARY_DIM = whole(qk_rope_head_dim | 64, 2, 8192);"
     "DIM = whole(qk_nope_head_dim | 128, 0, 57344) + ROTARY_DIM;"
     "OWN_BLOCK_KEYS = ['mscale_all_dim'] if SCALING != 'default';"
     "SOFTMAX_MULTIPLIER = pow(mscale(FACTOR, MSCALE_ALL_DIM), 2)"
     "  if not SCALING in ['default', 'yarn'] and FACTOR > 1 and MSCALE_ALL_DIM != 0;"},
    {NAMES("indexer"),
     "HAS_INDEXER = true;"
     "INDEXED = refuse(indexer_rope_interleave,"
     "    'transformers overlooks it and vLLM follows it, so the pairing is in doubt')"
     "  if indexer_rope_interleave != (INDEX_LAYOUT == 'interleaved') else HAS_OWN_INDEXER;"
     "HAS_OWN_INDEXER = true;"},
    {NAMES("encoder_and_decoder"),
     "HAS_DECODER = true; ENCODER_LAYERS = need(num_hidden_layers);"
     "LAYERS = ENCODER_LAYERS + whole(DECODER_LAYERS, 0, 65536);"},

    /* Layers */
    /* Despite the name, 1 marks a layer that rotates. */
    {NAMES("no_rope_layers"),
     "ROTATES = no_rope_layers[i] if len(no_rope_layers) else not every(no_rope_layer_interval);"},

    /* The rope block */
    {NAMES("no_rope_block"),
     "refuse(FILE_BLOCK, '{FAMILY} reads no rope parameters') if ROTATES and filled(FILE_BLOCK);"},
    {NAMES("fixed_base"), "like no_rope_block; BASE = 10000;"},
    {NAMES("no_scaling"),
     "refuse(ROPE_TYPE, '{FAMILY} has no such scaling') if ROTATES and SCALING != 'default';"},
    /* rope_parameters has a block for each kind of layer, and KIND_BASE and KIND_FRACTION stand for
     * what that leaves out. A single block in the old spelling is laid over the blocks of the
     * layers for which OLD_BLOCK_SCALES is true. */
    {NAMES("block_for_each_kind"),
     "LAYER_TYPES = layer_types;"
     "FULL_BLOCK = 'full_attention'; SLIDING_BLOCK = 'sliding_attention';"
     "KIND_BASE = none; KIND_FRACTION = none; OLD_BLOCK_SCALES = none;"
     "HAS_KINDS = given(FILE_BLOCK[FULL_BLOCK] | FILE_BLOCK[SLIDING_BLOCK]);"
     "KIND_BLOCKS = FILE_BLOCK if HAS_KINDS"
     "  else rope_parameters if given(rope_parameters[FULL_BLOCK]"
     "    | rope_parameters[SLIDING_BLOCK]);"
     "OLD_BLOCK = FILE_BLOCK if filled(FILE_BLOCK) and not HAS_KINDS;"
     "UPPER_BLOCK = OLD_BLOCK if OLD_BLOCK_SCALES;"
     "BLOCK = over(UPPER_BLOCK, (KIND_BLOCKS | rope_parameters)[SLIDING_BLOCK if SLIDING"
     "  else FULL_BLOCK]);"
     "ROPE_TYPE = UPPER_BLOCK.rope_type | UPPER_BLOCK.type | usual;"
     "BASE = BLOCK.rope_theta | KIND_BASE | need(BLOCK).rope_theta;"
     "FRACTION = BLOCK.partial_rotary_factor | KIND_FRACTION;"
     "ORIGINAL_LENGTH = POSITIONS if SCALING == 'dynamic'"
     "  else BLOCK.original_max_position_embeddings"
     "  | (POSITIONS if not given(original_max_position_embeddings));"
     "TRUNCATES = BLOCK.truncate | true if (BLOCK.truncate | true)"
     "  else refuse(BLOCK.truncate, 'transformers overlooks it here, so its meaning is in doubt');"
     "NEEDS_KINDS = ROTATES;"
     "LAYER_CHECK = none if not ROTATES"
     "  else refuse(rope_parameters,"
     "    '{FAMILY} needs a block for each of {FULL_BLOCK} and {SLIDING_BLOCK}')"
     "    if NEEDS_KINDS and filled(rope_parameters) and not given(KIND_BLOCKS)"
     "  else refuse(OLD_BLOCK, '{FAMILY} takes its scaling from a block for each kind of layer')"
     "    if given(OLD_BLOCK) and not given(OLD_BLOCK_SCALES);"
     /* transformers leaves a few keys beside the blocks, and never reads them. */
     "only(KIND_BLOCKS, [FULL_BLOCK, SLIDING_BLOCK, 'rope_theta', 'partial_rotary_factor',"
     "    'original_max_position_embeddings', 'rope_type' if KIND_BLOCKS.rope_type == 'default'"
     "  else ''],"
     "  'only {FULL_BLOCK} and {SLIDING_BLOCK} belong there') if ROTATES;"
     /* Here transformers' answer depends on the scaling, and on the order of the kinds. */
     "refuse(BLOCK.partial_rotary_factor, 'each kind of {FAMILY} layer must state its own')"
     "  if ROTATES and not given(BLOCK.partial_rotary_factor) and stated(partial_rotary_factor)"
     "  and partial_rotary_factor != (KIND_FRACTION | 1);"},
    {NAMES("ministral_temperature"),
     "TEMPERATURE_BETA = BLOCK.llama_4_scaling_beta;"
     "TEMPERATURE = 'ministral3' if TEMPERATURE_BETA != 0;"
     "TEMPERATURE_LENGTH = ORIGINAL_LENGTH if SCALING in ['llama3', 'yarn', 'longrope']"
     "  else BLOCK.original_max_position_embeddings;"
     "OWN_BLOCK_KEYS = ['llama_4_scaling_beta', 'mscale_all_dim' if given(usual) else ''];"},
    {NAMES("short_and_long_mscale"),
     "OWN_BLOCK_KEYS = ['short_mscale', 'long_mscale'];"
     "AMPLITUDE = need(BLOCK.short_mscale) if SCALING == 'longrope';"
     "LONG_AMPLITUDE = need(BLOCK.long_mscale);"
     "refuse(ROPE_TYPE, '{FAMILY} has no such scaling')"
     "  if not SCALING in ['default', 'longrope'];"},

    /* Axes. The pairs follow time, rows and columns, in runs or in turn. */
    {NAMES("mrope_in_runs"),
     "AXES = 'sections'; SECTIONS = BLOCK.mrope_section | DEFAULT_SECTIONS;"
     "SCALING = 'default' if ROPE_TYPE == 'mrope' else usual;"
     "OWN_BLOCK_KEYS = ['mrope_section', 'mrope_interleaved', 'interleaved'];"
     "invalid(SECTIONS, 'it must have 3 entries') if ROTATES and len(SECTIONS) != 3;"},
    /* A cycle ends with the head, so the default sections serve any width. */
    {NAMES("mrope_in_turn"),
     "like mrope_in_runs;"
     "AXES = 'cycled' if stated(SECTIONS) or SECTIONS[0] + SECTIONS[1] + SECTIONS[2] == PAIRS"
     "  else 'explicit';"
     "AXIS = j % 3 if j // 3 < SECTIONS[j % 3] else 0; AXIS_COUNT = 3;"},
    /* Two axes have half of the pairs each, with the frequencies of a rotation of that width. */
    {NAMES("axial_rotation"),
     "like no_scaling; ROTATES = true; SCALING = 'default' if ROPE_TYPE == 'axial' else usual;"
     "AXES = 'axial'; SECTIONS = [PAIRS / 2, PAIRS / 2] if PAIRS % 2 == 0"
     "  else invalid(DIM, 'rows and columns cannot share the {PAIRS} pairs of a head evenly');"
     "GRID_IDS = 'yx'; TEXT_IDS = 'refused';"},
    /* A transformer of diffusers. Its ids are unknown until an entry gives GRID_IDS. */
    {NAMES("diffusion_rotation"),
     "like fixed_base; HIDDEN = none; LAYERS = num_hidden_layers | num_layers; KEY_HEADS = HEADS;"
     "DIM = head_dim | attention_head_dim; LAYOUT = 'interleaved'; AXES = 'axial';"
     "TEXT_IDS = 'refused';"},

    /* Relative encodings with a row for each distance of up to SPAN, either way */
    {NAMES("clipped_distances"),
     "ROTATES = false; KEY_HEADS = HEADS; RELATIVE = 'clipped';"
     "HIGHEST = whole(need(SPAN), 0, 536870911); LOWEST = 0 - SPAN;"},
    /* As in Transformer-XL, the rows are projected sinusoids, from the greatest distance down. */
    {NAMES("unclipped_distances"), "like clipped_distances; REVERSED = true; BEYOND = 'refuse';"},
    /* The convolution over a speech model's frames is one of its layers, and no encoding. */
    {NAMES("convolves_frames"),
     "IDLE_KEYS = ['num_conv_pos_embeddings', 'num_conv_pos_embedding_groups',"
     "  'rotary_embedding_base'];"},

    /* Added embeddings */
    {NAMES("learned_table"), "TABLE = 'learned'; ROTATES = false; KEY_HEADS = HEADS;"},
    {NAMES("sinusoids"), "like learned_table; TABLE = 'sinusoids';"},
    {NAMES("rows_follow_padding"),
     "PADDING_ROW = whole(need(pad_token_id), 0, 1073741824); FIRST_ROW = PADDING_ROW + 1;"},
    {NAMES("positions_count_all_rows"),
     "TABLE_POSITIONS = POSITIONS - FIRST_ROW if POSITIONS > FIRST_ROW"
     "  else invalid(POSITIONS, 'it must leave a row after the padding row, {PADDING_ROW}');"},
    /* The key may name another encoding in place of the table, if EMBEDDING_TYPES has it. */
    {NAMES("position_embedding_type"),
     "like learned_table; EMBEDDING_TYPE = position_embedding_type | 'absolute';"
     "like clipped_distances; SPAN = POSITIONS - 1; BEYOND = 'refuse';"
     "RELATIVE = 'clipped' if EMBEDDING_TYPE in ['relative_key', 'relative_key_query']"
     "  and FAMILY in ['albert', 'bert', 'bert-generation', 'camembert', 'data2vec-text', 'electra',"
     "    'ernie', 'megatron-bert', 'roberta', 'roberta-prelayernorm', 'xlm-roberta', 'xlm-roberta-xl'];"
     "EMBEDDING_TYPES = ['absolute']; ROTATION_IS_OPTIONAL = 'rotary' in EMBEDDING_TYPES;"
     "TABLE = 'learned' if EMBEDDING_TYPE == 'absolute';"
     "ALIBI = EMBEDDING_TYPE == 'alibi'; ROTATES = EMBEDDING_TYPE == 'rotary';"
     "refuse(EMBEDDING_TYPE, 'for {FAMILY} it must be one of {EMBEDDING_TYPES}')"
     "  if not EMBEDDING_TYPE in EMBEDDING_TYPES and not given(RELATIVE);"},
    /* A size in pixels is one number, or a height and a width. */
    {NAMES("table_of_patches"),
     "like learned_table; RESAMPLING = 'bicubic'; GRID_IDS = 'i'; TEXT_IDS = 'refused';"
     "TABLE_POSITIONS = CLASS_TOKENS + TABLE_HEIGHT * TABLE_WIDTH;"
     "TABLE_HEIGHT = whole(each(IMAGE, 0), 1, 32768) // whole(each(PATCH, 0), 1, 32768);"
     "TABLE_WIDTH = whole(each(IMAGE, 1), 1, 32768) // whole(each(PATCH, 1), 1, 32768);"
     "PATCH = need(patch_size) if not is_list(patch_size) or len(patch_size) == 2"
     "  else invalid(patch_size, 'a list must hold a height and a width');"
     "IMAGE = invalid(image_size, 'a list must hold a height and a width')"
     "    if is_list(image_size) and len(image_size) != 2"
     "  else invalid(image_size, 'the image must be no smaller than patch_size')"
     "    if each(image_size, 0) < each(PATCH, 0) else need(image_size);"},
    {NAMES("square_table"),
     "like table_of_patches; TABLE_WIDTH = TABLE_HEIGHT;"
     "TABLE_HEIGHT = sqrt(PATCHES) if sqrt(whole(PATCHES, 1, 1073741824)) % 1 == 0"
     "  else invalid(PATCHES, 'the patches must make a square');"},

    /* Ids */
    {NAMES("merged_grids_in_prompt"),
     "GRID_IDS = 'tyx'; MERGE = vision_config.spatial_merge_size | 2;"},
    {NAMES("flat_or_nested"), "TEXT_CONFIG = text_config | self;"},
    {0}};
