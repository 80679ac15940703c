/* The facts as llama.cpp finds them in a GGUF file, and the rules that architectures share. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_gguf_traits[] = {
    {NAMES("any_gguf"), "like gguf_layers; like gguf_rotation; like gguf_doubts;"},

    /* The layers that predict further tokens follow the model's own, unless they are all it has.
     * A size may be a list, of which a layer takes the entry ROW. */
    {NAMES("gguf_layers"),
     "BLOCKS = whole(need(block_count), 1, 1024);"
     "OWN_BLOCKS = BLOCKS - whole(nextn_predict_layers | 0, 0, BLOCKS) % BLOCKS;"
     "LAYERS = OWN_BLOCKS; PREDICTION_LAYERS = BLOCKS - OWN_BLOCKS; LAYER_OVERRIDES = none;"
     "HIDDEN = need(embedding_length); POSITIONS = context_length if need(context_length) != 0;"
     "ROW = i; HEADS = whole(each(need(attention.head_count), ROW), 0, 65536);"
     "STORED_KEY_HEADS = whole(each(attention.head_count_kv, ROW) | HEADS, 0, 65536);"
     "KEY_HEADS = STORED_KEY_HEADS;"
     "FIRST_HEADS = first_nonzero(attention.head_count)"
     "  if first_nonzero(need(attention.head_count)) > 0"
     "  else invalid(attention.head_count, 'some layer must have heads');"
     "ATTENDS = FIRST_HEADS > 0 and HEADS > 0 and STORED_KEY_HEADS > 0;"
     "FULL_DIM = attention.key_length | (HIDDEN // FIRST_HEADS if HIDDEN >= FIRST_HEADS"
     "  else invalid(HIDDEN, 'each of {FIRST_HEADS} heads must get a channel'));"
     "DIM = (attention.key_length_swa if SLIDING) | FULL_DIM;"
     "SLIDES = given(PATTERN); SLIDING = SLIDES and IN_WINDOW;"
     "WINDOW_PATTERN = attention.sliding_window_pattern | PATTERN;"
     "IN_WINDOW = WINDOW_PATTERN[i] if is_list(WINDOW_PATTERN)"
     "  else WINDOW_PATTERN == 0 or not every(WINDOW_PATTERN, FULL_PLACE);"
     "HAS_INDEXER = given(attention.indexer.head_count);"
     "INDEXED = refuse(attention.indexer.head_count, 'only the model's config.json describes it');"
     "invalid(attention.head_count, 'block_count is {BLOCKS}')"
     "  if is_list(attention.head_count) and len(attention.head_count) != BLOCKS;"
     "invalid(attention.head_count_kv, 'block_count is {BLOCKS}')"
     "  if is_list(attention.head_count_kv) and len(attention.head_count_kv) != BLOCKS;"
     "warn(attention.head_count, 'so llama.cpp rotates nothing. The layers that attend are given "
     "the rotation that the file describes') if ROTATES and each(attention.head_count, 0) == 0;"},

    /* ggml's kernel multiplies by YaRN's correction for the layer's FACTOR. llama.cpp divides out
     * that for the model's STRETCH beforehand, so the two cancel except in an unscaled layer. The
     * model was trained with the file's ramp, though llama.cpp seldom reads it. */
    {NAMES("gguf_rotation"),
     "BLOCK = none; FRACTION = none; ROPE_KEYS = rope; FACTOR_TENSORS = none;"
     "ROTARY_DIM = (rope.dimension_count_swa if SLIDING) | rope.dimension_count | FULL_DIM;"
     "ROTATES = usual and ROTARY_DIM != 0;"
     "FULL_BASE = rope.freq_base | 10000; SLIDING_BASE = none;"
     "BASE = (SLIDING_BASE if SLIDING) | FULL_BASE;"
     "ROPE_TYPE = rope.scaling.type | 'linear'"
     "    if (rope.scaling.type | 'linear') in ['none', 'linear', 'yarn', 'longrope']"
     "  else refuse(rope.scaling.type, 'the known ones are none, linear, yarn and longrope');"
     "STATED_FACTOR = rope.scaling.factor | rope.scale_linear;"
     "STRETCH = STATED_FACTOR if ROPE_TYPE != 'none' and STATED_FACTOR != 0 else 1;"
     "FACTOR = STRETCH;"
     "IS_YARN = ROPE_TYPE == 'yarn';"
     "SCALING = 'default' if FACTOR == 1 else 'yarn' if IS_YARN else 'linear';"
     "ORIGINAL_LENGTH = rope.scaling.original_context_length"
     "  if rope.scaling.original_context_length != 0 else POSITIONS;"
     "BETA_FAST = rope.scaling.yarn_beta_fast | 32; BETA_SLOW = rope.scaling.yarn_beta_slow | 1;"
     "TRUNCATES = rope.scaling.yarn_truncate;"
     "ATTENTION_FACTOR = rope.scaling.attn_factor | 1; YARN_MSCALE = 1; YARN_ALL_DIM = none;"
     "KERNEL_FACTOR = ATTENTION_FACTOR * (mscale(max(STRETCH, 1), YARN_MSCALE)"
     "  / mscale(max(STRETCH, 1), YARN_ALL_DIM | 0) / mscale(STRETCH, 1) if IS_YARN else 1);"
     "AMPLITUDE = KERNEL_FACTOR * (mscale(FACTOR, 1) if IS_YARN else 1);"
     "SOFTMAX_MULTIPLIER = none;"},

    /* The converter copied these keys from the model's config, so a result that does not follow
     * them may not be the model's. */
    {NAMES("gguf_doubts"),
     /* Any other key that starts with "rope." is in doubt too. */
     "KNOWN_ROPE_KEYS = ['freq_base', 'freq_base_swa', 'dimension_count', 'dimension_count_swa',"
     "  'dimension_sections', 'section_order', 'scale_linear', 'scaling.type', 'scaling.factor',"
     "  'scaling.alpha', 'scaling.attn_factor', 'scaling.finetuned', 'scaling.yarn_attn_factor',"
     "  'scaling.original_context_length', 'scaling.yarn_beta_fast', 'scaling.yarn_beta_slow',"
     "  'scaling.yarn_ext_factor', 'scaling.yarn_log_multiplier', 'scaling.yarn_truncate'];"
     "NOT_APPLIED = 'llama.cpp does not apply it to a {FAMILY} model, so the result is in doubt';"
     "USES_YARN = ROTATES and SCALING == 'yarn'; READS_ALPHA = false;"
     "doubt(rope.freq_base_swa, NOT_APPLIED) if ROTATES and SLIDING and rope.freq_base_swa != BASE;"
     "doubt(rope.scale_linear, NOT_APPLIED)"
     "  if ROTATES and rope.scale_linear != 0 and rope.scale_linear != STATED_FACTOR;"
     "doubt(rope.scaling.alpha, NOT_APPLIED)"
     "  if ROTATES and not READS_ALPHA and rope.scaling.alpha != 0 and rope.scaling.alpha != 1;"
     "doubt(rope.scaling.yarn_attn_factor, NOT_APPLIED)"
     "  if USES_YARN and differs(rope.scaling.yarn_attn_factor, AMPLITUDE);"
     "doubt(rope.scaling.yarn_ext_factor, NOT_APPLIED)"
     "  if USES_YARN and rope.scaling.yarn_ext_factor != 1;"
     "doubt(rope.scaling.yarn_log_multiplier, NOT_APPLIED)"
     "  if USES_YARN and not given(YARN_ALL_DIM) and rope.scaling.yarn_log_multiplier != 0;"
     "doubt(attention.max_alibi_bias, NOT_APPLIED)"
     "  if attention.max_alibi_bias != (ALIBI_MAX_BIAS if ALIBI else 0);"
     "doubt(attention.temperature_scale, NOT_APPLIED)"
     "  if differs(attention.temperature_scale, TEMPERATURE_BETA | 0);"
     "LAYER_CHECK = doubt(attention.rope_pattern, NOT_APPLIED)"
     "  if each(attention.rope_pattern) != (not not ROTATES);"},

    /* Tensors of factors. The converter permutes Llama's Q and K. */
    {NAMES("frequency_factors"), "FACTOR_TENSORS = 'frequencies';"},
    {NAMES("any_factors"),
     "FACTOR_TENSORS = 'lengths' if ROPE_TYPE == 'longrope' else 'frequencies';"},
    {NAMES("permuted_llama"), "like any_factors; LAYOUT = 'interleaved';"},

    /* Sliding layers */
    {NAMES("slides_if_window"), "SLIDES = attention.sliding_window > 0;"},
    {NAMES("lists_sliding_layers"),
     "SLIDES = true; WINDOW_PATTERN = attention.sliding_window_pattern"
     "    if is_list(attention.sliding_window_pattern)"
     "  else invalid(attention.sliding_window_pattern,"
     "    'it must be a list with a flag for each layer');"},
    {NAMES("only_sliding_rotate"), "ROTATES = usual and SLIDING;"},
    {NAMES("sliding_base"), "SLIDING_BASE = rope.freq_base_swa;"},
    {NAMES("sliding_unscaled"), "FACTOR = 1 if SLIDING else STRETCH;"},
    {NAMES("never_stretched"),
     "FACTOR = 1; doubt(STRETCH, NOT_APPLIED) if ROTATES and STRETCH != 1;"},
    {NAMES("sliding_plain"), "like sliding_unscaled; AMPLITUDE = usual if not SLIDING;"},
    {NAMES("sliding_as_gemma3"),
     "like sliding_unscaled; SLIDING_BASE = rope.freq_base_swa | 10000;"},
    {NAMES("sliding_as_gemma4"),
     "like sliding_as_gemma3; like lists_sliding_layers;"
     "FACTOR_TENSORS = 'frequencies' if not SLIDING;"},

    /* Layers that do not rotate, or do not attend */
    {NAMES("rope_pattern"),
     "like lists_sliding_layers; ROTATES = usual and each(attention.rope_pattern | true);"},
    {NAMES("rotates_if_finetuned"), "ROTATES = usual and (rope.scaling.finetuned | true);"},
    {NAMES("recurrent_layers"),
     "SLIDES = false; ATTENDS = usual and (each(attention.recurrent_layers) == false"
     "  | every(need(full_attention_interval | PATTERN)));"},

    /* The key sizes are the cache's, and those with _mla the heads'. */
    {NAMES("latent_sizes"),
     "KEY_HEADS = HEADS; LAYOUT = 'interleaved'; ROTATES_LAST = true;"
     "DIM = (attention.key_length_mla_swa if SLIDING) | attention.key_length_mla | FULL_DIM;"},
    /* The file has mscale_all_dim times the float32 nearest to a tenth. With it, YaRN's correction
     * goes into the softmax scale, squared. Without it, llama.cpp scales the softmax all the same,
     * and the model does not. */
    {NAMES("latent_as_deepseek"),
     "like latent_sizes; PREDICTION_FOLLOWS_LAYERS = true;"
     "YARN_ALL_DIM = rope.scaling.yarn_log_multiplier * 134217728 / 13421773;"
     "SOFTMAX_MULTIPLIER = pow(KERNEL_FACTOR * mscale(FACTOR, 1) * mscale(FACTOR, YARN_ALL_DIM), 2)"
     "  if YARN_ALL_DIM != 0;"},
    {NAMES("stated_temperature"),
     "TEMPERATURE_BETA = attention.temperature_scale;"
     "TEMPERATURE = 'ministral3' if TEMPERATURE_BETA > 0;"
     "TEMPERATURE_LENGTH = attention.temperature_length;"},
    {NAMES("stated_softmax_scale"), "SOFTMAX_SCALE = attention.scale if attention.scale != 0;"},

    /* ggml has four positions: time, row, column and a spare one, which is left out unless a pair
     * follows it. The sections repeat if they end before the pairs do. */
    {NAMES("sections_in_runs"),
     "HAS_AXES = true; STATED_SECTIONS = need(rope.dimension_sections); AXIS_COUNT = 3;"
     "TIME = whole(each(STATED_SECTIONS, 0), 0, 65536);"
     "ROWS = whole(each(STATED_SECTIONS, 1), 0, 65536);"
     "COLUMNS = whole(each(STATED_SECTIONS, 2), 0, 65536);"
     "SPARE = whole(each(STATED_SECTIONS, 3), 0, 65536);"
     "TOTAL = TIME + ROWS + COLUMNS + SPARE; PLACE = j % TOTAL;"
     "AXES = ('sections' if TOTAL == PAIRS else 'explicit') if HAS_AXES;"
     "SECTIONS = [TIME, ROWS, COLUMNS, SPARE] if SPARE > 0 else [TIME, ROWS, COLUMNS];"
     "AXIS = (PLACE >= TIME) + (PLACE >= TIME + ROWS) + (PLACE >= TIME + ROWS + COLUMNS);"
     "LAYOUT = 'half' if HAS_AXES else usual;"
     "refuse(rope.section_order, 'only tyxz gives text and images the same axes')"
     "  if HAS_AXES and rope.section_order != 'tyxz';"
     "invalid(STATED_SECTIONS,"
     "    'one of the first three must be above 0, and their sum at most {DIM}')"
     "  if HAS_AXES and (TOTAL == SPARE or TOTAL > DIM);"},
    {NAMES("sections_if_given"),
     "like sections_in_runs; HAS_AXES = given(rope.dimension_sections) and TIME > 0 and ROWS > 0;"},
    {NAMES("sections_in_turn"),
     "like sections_in_runs; AXES = 'explicit';"
     "AXIS = PLACE % 3 if PLACE // 3 < each(STATED_SECTIONS, PLACE % 3) else 3;"},
    {0}};
