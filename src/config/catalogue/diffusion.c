/* The transformers of diffusers, by their _class_name. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_diffusion_families[] = {
    {NAMES("QwenImageTransformer2DModel"),
     "like diffusion_rotation; AXIS_WIDTHS = axes_dims_rope; IDLE_KEYS = ['use_layer3d_rope'];"
     "TEXT_IDS = 'beyond_grids'; VIDEO_TIME = 'steps'; SIDE_IDS = 'from_middle'; TIME_PER_GRID = 1;"
     "GRID_IDS = refuse(use_layer3d_rope, 'the ids under that key are not known')"
     "  if use_layer3d_rope else 'tyx';"},
    /* The blocks with one stream follow those with two. */
    {NAMES("ChromaTransformer2DModel", "FluxTransformer2DModel"),
     "like diffusion_rotation; AXIS_WIDTHS = axes_dims_rope;"
     "LAYERS = usual + whole(num_single_layers, 0, 65536);"
     "GRID_IDS = 'tyx'; TEXT_IDS = 'zero'; TIME_PER_GRID = 1; MOST_GRIDS = 2;"},
    {NAMES("Flux2Transformer2DModel"),
     "like FluxTransformer2DModel; BASE = rope_theta;"
     "GRID_IDS = 'tyx0'; TEXT_IDS = 'last_axis'; TIME_PER_GRID = 10; MOST_GRIDS = none;"},
    /* Time takes the pairs that rows and columns leave. */
    {NAMES("AnyFlowTransformer3DModel", "SkyReelsV2Transformer3DModel",
           "WanAnimateTransformer3DModel", "WanTransformer3DModel", "WanVACETransformer3DModel"),
     "like diffusion_rotation; POSITIONS = usual | rope_max_seq_len;"
     "SECTIONS = [PAIRS - 2 * (PAIRS // 3), PAIRS // 3, PAIRS // 3];"
     "GRID_IDS = 'tyx'; VIDEO_TIME = 'steps'; IDLE_KEYS = ['pos_embed_seq_len'];"},
    /* Its refiners rotate as its layers do. Its ids depend on how its pipeline pads. */
    {NAMES("ZImageTransformer2DModel"),
     "like diffusion_rotation; hidden_size = dim; num_attention_heads = n_heads;"
     "HIDDEN = hidden_size; LAYERS = n_layers; DIM = SPLIT_DIM; IDLE_KEYS = ['n_kv_heads'];"
     "BASE = rope_theta; AXIS_WIDTHS = axes_dims;"},

    /* These rotate as FLUX or Wan does, and their pipelines give the ids. */
    {NAMES("LongCatImageTransformer2DModel", "OvisImageTransformer2DModel"),
     "like FluxTransformer2DModel; GRID_IDS = none; TEXT_IDS = 'refused';"},
    {NAMES("BriaFiboTransformer2DModel", "BriaTransformer2DModel", "Flux3Transformer2DModel"),
     "like OvisImageTransformer2DModel; BASE = rope_theta; IDLE_KEYS = ['time_theta'];"},
    {NAMES("Krea2Transformer2DModel"),
     "like diffusion_rotation; AXIS_WIDTHS = axes_dims_rope; BASE = rope_theta;"
     "KEY_HEADS = num_key_value_heads;"},
    {NAMES("QwenImage21Transformer2DModel"),
     "like diffusion_rotation; AXIS_WIDTHS = axes_dims_rope;"},
    {NAMES("NucleusMoEImageTransformer2DModel"),
     "like QwenImage21Transformer2DModel; KEY_HEADS = num_key_value_heads | HEADS;"},
    {NAMES("BriaFibo2Transformer2DModel"), "like ZImageTransformer2DModel;"},
    {NAMES("ChronoEditTransformer3DModel"),
     "like WanTransformer3DModel; GRID_IDS = none;"
     "IDLE_KEYS = ['pos_embed_seq_len', 'rope_temporal_skip_len'];"},
    {NAMES("HeliosTransformer3DModel"),
     "like diffusion_rotation; AXIS_WIDTHS = rope_dim; BASE = rope_theta;"},
    {NAMES("Lumina2Transformer2DModel"),
     "like diffusion_rotation; HIDDEN = hidden_size; DIM = SPLIT_DIM; KEY_HEADS = num_kv_heads;"
     "AXIS_WIDTHS = axes_dim_rope;"},
    /* Pairs follow the row and the column in turn, two to a frequency. */
    {NAMES("LuminaNextDiT2DModel"),
     "like diffusion_rotation; HIDDEN = hidden_size; DIM = SPLIT_DIM;"
     "KEY_HEADS = num_kv_heads | HEADS;"
     "AXES = 'explicit'; AXIS = j % 2; FREQUENCY = frequency(j - j % 2); GRID_IDS = 'yx';"},

    /* In these the text does not rotate, and gets no ids. */
    {NAMES("HunyuanVideo15Transformer3DModel", "HunyuanVideoTransformer3DModel",
           "MotifVideoTransformer3DModel"),
     "like diffusion_rotation; LAYERS = usual + whole(num_single_layers | 0, 0, 65536);"
     "AXIS_WIDTHS = rope_axes_dim; BASE = rope_theta; GRID_IDS = 'tyx'; VIDEO_TIME = 'steps';"},
    {NAMES("HunyuanVideoFramepackTransformer3DModel"),
     "like HunyuanVideoTransformer3DModel; GRID_IDS = none;"},
    {NAMES("HunyuanImageTransformer2DModel"),
     "like HunyuanVideoTransformer3DModel; GRID_IDS = 'yx' if len(rope_axes_dim) == 2 else 'tyx';"},
    {NAMES("GlmImageTransformer2DModel"),
     "like diffusion_rotation; LAYOUT = 'half'; SECTIONS = [PAIRS / 2, PAIRS / 2];"
     "GRID_IDS = 'yx';"},
    /* Its ids stretch each side over rope_axes_dim. */
    {NAMES("CogView4Transformer2DModel"),
     "like GlmImageTransformer2DModel; GRID_IDS = none;"
     "IDLE_KEYS = ['rope_axes_dim', 'pos_embed_max_size'];"},
    /* The first release stretches its ids to the size that it was trained at, and 1.5 counts. */
    {NAMES("CogVideoXTransformer3DModel", "ConsisIDTransformer3DModel"),
     "like diffusion_rotation; ROTATES = use_rotary_positional_embeddings;"
     "AXIS_WIDTHS = [DIM // 4, DIM // 8 * 3, DIM // 8 * 3];"
     "GRID_IDS = 'tyx' if ROTATES and given(patch_size_t); VIDEO_TIME = 'steps';"
     "TABLE_REFUSAL = 'it spans time, rows and columns, in runs of unequal width'"
     "  if use_learned_positional_embeddings;"
     "refuse(use_rotary_positional_embeddings,"
     "  'its sinusoids then have axes of unequal width') if not ROTATES;"},
    {NAMES("EasyAnimateTransformer3DModel"),
     "like diffusion_rotation; AXIS_WIDTHS = [DIM // 4, DIM // 8 * 3, DIM // 8 * 3];"
     "IDLE_KEYS = ['time_position_encoding_type'];"},
    /* It rotates all heads as one, by ids from -1 to 1, and its frequencies rise to the base. */
    {NAMES("LTXVideoTransformer3DModel"),
     "like diffusion_rotation; HEADS = 1; DIM = num_attention_heads * attention_head_dim;"
     "SOFTMAX_SCALE = 1 / sqrt(attention_head_dim); ROTARY_DIM = DIM // 6 * 6; ROTATES_LAST = true;"
     "AXES = 'explicit'; AXIS = j % 3;"
     "FREQUENCY = 1.5707963267948966 * pow(BASE, j // 3 / max(PAIRS / 3 - 1, 1));"},

    /* These have one axis. */
    {NAMES("AceStepTransformer1DModel"), "like no_rope_block;"},
    {NAMES("StableAudioDiTModel"),
     "like diffusion_rotation; LAYOUT = 'half'; AXES = none; ROTARY_DIM = DIM // 2;"
     "TEXT_IDS = none;"},

    /* These add sinusoids over the column and the row, and do not rotate. */
    {NAMES("PixArtTransformer2DModel"),
     "like diffusion_rotation; like sinusoids; SINUSOID_AXES = 2; TABLE_DIM = HEADS * DIM;"
     "GRID_IDS = 'xy'; SIDE_IDS = 'stretched'; SAMPLE_SIDE = sample_size // patch_size;"
     "SIDE_SPAN = SAMPLE_SIDE / (interpolation_scale | max(sample_size // 64, 1));"},
    {NAMES("SD3Transformer2DModel"),
     "like PixArtTransformer2DModel; SIDE_SPAN = SAMPLE_SIDE;"
     "CANVAS_SIDE = pos_embed_max_size if not null(pos_embed_max_size);"},
    {0}};
