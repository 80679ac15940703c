/* Every fact that the resolver reads, with its usual formula. A family's entry replaces some of
 * them. A fact that is `none` here stays unknown unless an entry gives it. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_facts[] = {
    /* The model type of a whole file. Wan's own config calls its task a model type. */
    {NAMES("file_type"),
     "TYPE = _class_name if _class_name in ['WanModel', 'VaceWanModel']"
     "  else 'mistral_params' if IS_PARAMS and (NAMED_TYPE | 'transformer') == 'transformer'"
     /* PixArt was published under the class that diffusers has since split up. */
     "  else 'PixArtTransformer2DModel'"
     "    if _class_name == 'Transformer2DModel' and norm_type == 'ada_norm_single'"
     "  else NAMED_TYPE | model_type;" /* An absent type takes the name of the usual key. */
     "NAMED_TYPE = speculators_model_type | model_type | _class_name;"
     "IS_PARAMS = given(dim) and given(n_layers) and given(n_heads);"},

    {NAMES("any_model"),
     "like any_sizes; like any_layers; like any_rotation; like any_bias; like any_embedding;"
     "like any_ids; like any_towers;"
     /* These tell the check of unread keys what it may pass over. */
     "IDLE_KEYS = none; IS_LATENT = false; ROTATION_IS_OPTIONAL = none;"},

    {NAMES("any_sizes"),
     "HIDDEN = need(hidden_size); LAYERS = need(num_hidden_layers);"
     "POSITIONS = max_position_embeddings;"
     /* Dual chunk attention, as in Qwen2.5-1M, stretches a model that was trained with the plain
      * rotation. The two agree up to POSITION_LIMIT, which caps the context length. */
     "CHUNKS = dual_chunk_attention_config; CHUNK = whole(need(CHUNKS.chunk_size), 1, 4294967296);"
     "POSITION_LIMIT = none if not filled(CHUNKS)"
     "  else min(CHUNK, CHUNKS.original_max_position_embeddings)"
     "    if CHUNKS.original_max_position_embeddings > 0 else CHUNK;"
     "warn(CHUNKS, 'so the context length is cut to {POSITION_LIMIT}, beyond which the model needs "
     "dual chunk attention') if given(POSITION_LIMIT) and (POSITION_LIMIT < POSITIONS | true);"
     "HEADS = need(num_attention_heads); KEY_HEADS = num_key_value_heads | HEADS;"
     "DIM = head_dim | SPLIT_DIM;"
     "SPLIT_DIM = HIDDEN // HEADS if HIDDEN >= HEADS"
     "  else invalid(HEADS, 'a hidden_size of {HIDDEN} leaves each head no channel');"
     "SOFTMAX_SCALE = none;" /* 1 / sqrt(DIM) */
     /* Single layers may have sizes of their own, if LAYER_KEYS allows it. LAYER_OVERRIDE is
      * the object of the layer at hand. */
     "LAYER_OVERRIDES = per_layer_config;"
     "LAYER_KEYS = ['sliding_window', 'attention_chunk_size', 'intermediate_size'];"},

    /* A layer's type comes from a list, or else from a pattern. That is either a run of letters
     * that repeats (G full, L sliding, M without attention), or the period of the full layers. */
    {NAMES("any_layers"),
     "LAYER_TYPES = none; PATTERN = none; OTHER_LAYERS = 'L';"
     "FULL_PLACE = none;" /* In a period, counted from 0. It is usually the last. */
     "LAYER_TYPE = LAYER_TYPES[i] | PATTERN_TYPE | 'G';"
     "PATTERN_TYPE = none if not given(PATTERN)"
     "  else ('G' if every(PATTERN, FULL_PLACE) else OTHER_LAYERS) if not is_text(PATTERN)"
     "  else LETTER if LETTER in ['G', 'L', 'M', '*', '-', 'E']"
     "  else invalid(PATTERN, 'a pattern is made of the letters GLM*-E');"
     "LETTER = PATTERN[i % max(len(PATTERN), 1)];"
     "SLIDING = LAYER_TYPE in ['L', 'sliding_attention', 'hybrid_sliding'];"
     "ATTENDS = true if SLIDING or LAYER_TYPE in ['G', 'full_attention', '*', 'attention',"
     "    'hybrid', 'indexed_attention', 'deepseek_sparse_attention', 'qwen_sparse_attention',"
     "    'minimax_m3_sparse', 'compressed_sparse_attention', 'heavily_compressed_attention']"
     "  else false if LAYER_TYPE in ['M', 'linear_attention', 'mamba', 'conv', 'recurrent',"
     "    'mlp', 'moe', '-', 'E']"
     "  else refuse(LAYER_TYPE, 'that type of layer is unknown');"
     "IS_LAST = i == LAYERS - 1; IN_ENCODER = i < ENCODER_LAYERS;"
     "LAYER_CHECK = none;" /* It runs for each layer, and other checks for each kind of layer. */
     "invalid(LAYER_TYPES, 'it must have an entry for each of the {LAYERS} layers')"
     "  if given(LAYER_TYPES) and len(LAYER_TYPES) != LAYERS"
     "  and not (PREDICTION_FOLLOWS_LAYERS and len(LAYER_TYPES) > LAYERS);"},

    {NAMES("any_rotation"),
     "ROTATES = true; LAYOUT = 'half'; TURNS_OUTPUT_BACK = false;"
     /* The rotated channels are ROTARY_DIM, a FRACTION of a head, or all. */
     "ROTARY_DIM = none; ROTATES_LAST = false; READS_FRACTION = false;"
     "FRACTION = BLOCK.partial_rotary_factor | partial_rotary_factor;"
     /* BLOCK has this layer's rope parameters, and ROPE_KEYS names them in messages. */
     "FILE_BLOCK = rope_scaling if filled(rope_scaling) else rope_parameters;"
     "BLOCK = FILE_BLOCK; ROPE_KEYS = BLOCK; OWN_BLOCK_KEYS = none;"
     "BASE = BLOCK.rope_theta | rope_theta; rope_theta = 10000;"
     "invalid(rope_parameters.rope_theta, 'rope_scaling would hide it, so merge the two blocks')"
     "  if ROTATES and filled(rope_scaling) and not stated(BASE)"
     "  and stated(rope_parameters.rope_theta) and rope_parameters.rope_theta != BASE;"

     /* Beside transformers' scalings there are 'ntk' and 'stepped_ntk'. */
     "ROPE_TYPE = BLOCK.rope_type | BLOCK.type | 'default';"
     "SCALING = 'longrope' if ROPE_TYPE == 'su' else ROPE_TYPE;"
     "FACTOR = BLOCK.factor | (1 if SCALING == 'proportional' else POSITIONS / ORIGINAL_LENGTH"
     "  if SCALING == 'longrope' or SCALING == 'yarn' and null(BLOCK.factor));"
     "ORIGINAL_LENGTH = POSITIONS if SCALING == 'dynamic'"
     "  else original_max_position_embeddings | BLOCK.original_max_position_embeddings | POSITIONS;"
     "AMPLITUDE = BLOCK.attention_factor if SCALING in ['yarn', 'longrope'];"
     "LOW_FREQUENCY_FACTOR = BLOCK.low_freq_factor; HIGH_FREQUENCY_FACTOR = BLOCK.high_freq_factor;"
     "BETA_FAST = BLOCK.beta_fast; BETA_SLOW = BLOCK.beta_slow;"
     "TRUNCATES = BLOCK.truncate | not null(BLOCK.truncate);"
     "MSCALE = BLOCK.mscale; MSCALE_ALL_DIM = BLOCK.mscale_all_dim;"
     "SOFTMAX_MULTIPLIER = 1 if SCALING == 'yarn' and MSCALE_ALL_DIM != 0;"
     "SHORT_FACTORS = BLOCK.short_factor; LONG_FACTORS = BLOCK.long_factor; LONG_AMPLITUDE = none;"

     /* AXES is 'sections', 'cycled' or 'axial', with each axis's pairs in SECTIONS or its channels
      * in AXIS_WIDTHS. Or it is 'explicit', with the AXIS of pair j, and at least AXIS_COUNT. */
     "AXES = none; SECTIONS = none; AXIS_WIDTHS = none; AXIS = none; AXIS_COUNT = none;"
     "FREQUENCY = none;"       /* Of pair j, where the usual one is frequency(j). */
     "PAIRING_WIDTH = none;"}, /* Half pairs lie within runs of this many channels. */

    {NAMES("any_bias"),
     "ALIBI = false; ALIBI_MAX_BIAS = none; ALIBI_SCALE = none;"
     "T5_BUCKETS = none; T5_MAX_DISTANCE = 128; T5_TABLE_PER_LAYER = false;"
     /* RELATIVE is 'clipped', 'deberta', 't5' or 'window', and each reads its own facts, as
      * posenc/relative.h says. BEYOND is 'nothing' or 'refuse', or none to clamp. */
     "RELATIVE = none; LOWEST = none; HIGHEST = none; REVERSED = false; BEYOND = none;"
     "BUCKETS = none; BUCKETS_END = none; SPATIAL_BUCKETS = none; SPATIAL_BUCKETS_END = none;"
     "WINDOW_HEIGHT = none; WINDOW_WIDTH = none; SEPARATE_AXES = false;"
     /* TEMPERATURE is 'llama4', 'ministral3' or 'log_n'. */
     "TEMPERATURE = none; TEMPERATURE_LENGTH = none; TEMPERATURE_BETA = none;"},

    /* TABLE is 'learned' or 'sinusoids'. A refusal says why one cannot be described. */
    {NAMES("any_embedding"),
     "TABLE = none; TABLE_REFUSAL = none; TABLE_DIM = HIDDEN; TABLE_POSITIONS = POSITIONS;"
     "FIRST_ROW = 0; PADDING_ROW = none; CLASS_TOKENS = 0; SCALES_TOKENS = false;"
     /* RESAMPLING is 'bilinear' or 'bicubic', for a table of patches. */
     "RESAMPLING = none; TABLE_HEIGHT = none; TABLE_WIDTH = none;"
     "ANTIALIAS = false; ALIGN_CORNERS = false;"
     "SINUSOID_AXES = none; SINUSOIDS_END_AT_BASE = false; SINUSOID_REFUSAL = none;"},

    /* model/placement.h describes these. GRID_IDS has a letter for each axis, as in 'tyx'.
     * TEXT_IDS is 'refused', 'zero', 'last_axis' or 'beyond_grids', or none for a prompt.
     * VIDEO_TIME is 'one_step', 'steps', 'whole_step_ticks', 'whole_ticks' or 'ticks'.
     * SIDE_IDS is 'from_one', 'from_middle', 'unit_square' or 'stretched', or none to count
     * from 0. */
    {NAMES("any_ids"),
     "GRID_IDS = none; TEXT_IDS = none; VIDEO_TIME = none; SIDE_IDS = none; MERGE = none;"
     "MERGED_STEPS = none; TICKS = none; WINDOW = none; GRID_SIDE = none; TIME_PER_GRID = none;"
     "MOST_GRIDS = none; SIDE_SPAN = none; CANVAS_SIDE = none;"},

    /* A wrapper gives TEXT_TYPE, the model type of TEXT_CONFIG. Any other tower that has an object
     * of its own is found in the same way, as by VISION_TYPE: see json/towers.c. */
    {NAMES("any_towers"),
     "TEXT_CONFIG = text_config;"
     "JOINS_TOWERS = false;" /* The model is the layers of its towers "encoder" and "decoder". */
     "ENCODER_LAYERS = none; HAS_DECODER = false;"
     "HAS_INDEXER = false; INDEXED = true; INDEX_HEADS = index_n_heads; INDEX_KEY_HEADS = 1;"
     "INDEX_DIM = index_head_dim; INDEX_LAYOUT = 'half'; INDEX_ROTATES_LAST = false;"
     /* The layers that predict further tokens are described if the rules go on past LAYERS. */
     "PREDICTION_LAYERS = num_nextn_predict_layers | mtp_num_hidden_layers | num_mtp_layers"
     "  | num_mtp_modules;"
     "PREDICTION_FOLLOWS_LAYERS = false;"},
    {0}};
