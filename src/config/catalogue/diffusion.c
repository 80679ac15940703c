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
    {NAMES("FluxTransformer2DModel"),
     "like diffusion_rotation; AXIS_WIDTHS = axes_dims_rope;"
     "LAYERS = usual + whole(num_single_layers, 0, 65536);"
     "GRID_IDS = 'tyx'; TEXT_IDS = 'zero'; TIME_PER_GRID = 1; MOST_GRIDS = 2;"},
    {NAMES("Flux2Transformer2DModel"),
     "like FluxTransformer2DModel; BASE = rope_theta;"
     "GRID_IDS = 'tyx0'; TEXT_IDS = 'last_axis'; TIME_PER_GRID = 10; MOST_GRIDS = none;"},
    /* Time takes the pairs that rows and columns leave. */
    {NAMES("WanTransformer3DModel", "WanVACETransformer3DModel"),
     "like diffusion_rotation; POSITIONS = usual | rope_max_seq_len;"
     "SECTIONS = [PAIRS - 2 * (PAIRS // 3), PAIRS // 3, PAIRS // 3];"
     "GRID_IDS = 'tyx'; VIDEO_TIME = 'steps'; IDLE_KEYS = ['pos_embed_seq_len'];"},
    /* Its refiners rotate as its layers do. Its ids depend on how its pipeline pads. */
    {NAMES("ZImageTransformer2DModel"),
     "like diffusion_rotation; hidden_size = dim; num_attention_heads = n_heads;"
     "HIDDEN = hidden_size; LAYERS = n_layers; DIM = SPLIT_DIM; IDLE_KEYS = ['n_kv_heads'];"
     "BASE = rope_theta; AXIS_WIDTHS = axes_dims;"},
    {0}};
