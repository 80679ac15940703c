/* Vision encoders that rotate, and diffusers' transformers. The entries follow transformers 5.27
 * and diffusers 0.44. placements.c has their ids. */
#include "family.h"
#include "hooks.h"

#define VISION (REFUSES_SCALING | HEADS_SPLIT_HIDDEN | UNGROUPED_KEYS)
#define CORNER_TO_CORNER (RESAMPLES_BILINEARLY | RESAMPLES_CORNER_TO_CORNER)
#define DIFFUSION (REFUSES_ROPE_BLOCK | INTERLEAVED_PAIRS | UNGROUPED_KEYS)

static const pcfg_size_keys qwen_keys = {
    .layers = "depth", .heads = "num_heads", .patches = "num_position_embeddings"};
static const pcfg_size_keys qwen2_keys = {
    .hidden = "embed_dim", .layers = "depth", .heads = "num_heads"};
static const pcfg_size_keys diffusers_keys = {
    .layers = "num_layers", .head_dim = "attention_head_dim", .positions = "rope_max_seq_len"};
static const pcfg_rope_keys fixed_base = {0};

// clang-format off
const pcfg_family pcfg_vision_families[] = {
    {"cohere_compass_vision", .same_as = "qwen3_vl_vision"},
    {"dinov3_vit", .hidden = 384, .layers = 12, .heads = 6, .theta = 100,
     .traits = VISION | REFUSES_ROPE_BLOCK, .axes = AXES_AXIAL_IN_TURNS,
     .idle_keys = "pos_embed_jitter pos_embed_rescale pos_embed_shift"},
    {"ernie4_5_vl_moe_vision", .hidden = 1280, .layers = 32, .heads = 16, .traits = VISION,
     .axes = AXES_AXIAL, .size_keys = &qwen_keys},
    {"exaone4_5_vision", .hidden = 3584, .layers = 32, .heads = 16, .key_heads = 8,
     .traits = VISION & ~UNGROUPED_KEYS, .axes = AXES_AXIAL, .size_keys = &qwen_keys},
    {"gemma4_vision", .hidden = 768, .layers = 16, .heads = 12, .key_heads = 12, .head_dim = 64,
     .positions = 131072, .theta = 100, .traits = REFUSES_SCALING, .axes = AXES_AXIAL_IN_BLOCKS,
     .idle_keys = "position_embedding_size",
     .table_refusal = "it adds two, the first by column and the second by row. Give each half of "
                      "position_embedding_table a handle of its own"},
    {"glm4v_moe_vision", .same_as = "glm4v_vision"},
    {"glm4v_vision", .hidden = 1536, .layers = 24, .heads = 12, .traits = VISION,
     .axes = AXES_AXIAL, .size_keys = &qwen_keys, .embedding = LEARNED_TABLE, .image_size = 336,
     .patch_size = 14},
    {"glm_ocr_vision", .hidden = 1024, .layers = 24, .heads = 16, .traits = VISION,
     .axes = AXES_AXIAL, .size_keys = &qwen_keys},
    {"llama4_vision_model", .hidden = 768, .layers = 34, .heads = 16,
     .traits = VISION | INTERLEAVED_PAIRS | CLASS_TOKEN_COMES_LAST, .axes = AXES_AXIAL,
     .embedding = LEARNED_TABLE, .image_size = 448, .patch_size = 14, .class_tokens = 1},
    {"paddleocr_vl_vision", .hidden = 1152, .layers = 27, .heads = 16,
     .traits = VISION | RESAMPLES_BILINEARLY, .axes = AXES_AXIAL, .embedding = LEARNED_TABLE,
     .image_size = 384, .patch_size = 14},
    {"pixtral", .hidden = 1024, .layers = 24, .heads = 16, .traits = VISION,
     .axes = AXES_EVEN_THEN_ODD},
    {"qwen2_5_omni_vision_encoder", .same_as = "qwen2_5_vl_vision"},
    {"qwen2_5_vl_vision", .hidden = 3584, .layers = 32, .heads = 16, .traits = VISION,
     .axes = AXES_AXIAL, .size_keys = &qwen_keys},
    {"qwen2_vl_vision", .hidden = 1280, .layers = 32, .heads = 16,
     .traits = VISION | IGNORES_HIDDEN_SIZE, .axes = AXES_AXIAL, .size_keys = &qwen2_keys,
     .idle_keys = "hidden_size"},
    {"qwen3_5_moe_vision", .same_as = "qwen3_vl_vision"},
    {"qwen3_5_vision", .same_as = "qwen3_vl_vision"},
    {"qwen3_omni_moe_vision_encoder", .same_as = "qwen3_vl_vision"},
    {"qwen3_vl_moe_vision", .same_as = "qwen3_vl_vision"},
    {"qwen3_vl_vision", .hidden = 1152, .layers = 27, .heads = 16,
     .traits = VISION | CORNER_TO_CORNER, .axes = AXES_AXIAL, .size_keys = &qwen_keys,
     .embedding = LEARNED_TABLE, .patches = 2304},
    {"qwen4_exp_vision", .same_as = "qwen3_vl_vision"},

    {"Flux2Transformer2DModel", .hidden = 6144, .layers = 8, .heads = 48, .head_dim = 128,
     .theta = 2000, .traits = DIFFUSION, .axes = AXES_AXIAL, .size_keys = &diffusers_keys,
     .model_hook = pcfg_read_axes_dims_and_single_layers,
     .defaults = JSON({"axes_dims_rope": [32, 32, 32, 32], "num_single_layers": 48})},
    {"FluxTransformer2DModel", .hidden = 3072, .layers = 19, .heads = 24, .head_dim = 128,
     .traits = DIFFUSION, .axes = AXES_AXIAL, .size_keys = &diffusers_keys,
     .rope_keys = &fixed_base, .model_hook = pcfg_read_axes_dims_and_single_layers,
     .defaults = JSON({"axes_dims_rope": [16, 56, 56], "num_single_layers": 38})},
    {"QwenImageTransformer2DModel", .hidden = 3072, .layers = 60, .heads = 24, .head_dim = 128,
     .traits = DIFFUSION, .axes = AXES_AXIAL, .size_keys = &diffusers_keys,
     .rope_keys = &fixed_base, .model_hook = pcfg_read_axes_dims,
     .defaults = JSON({"axes_dims_rope": [16, 56, 56]}), .idle_keys = "use_layer3d_rope"},
    {"WanTransformer3DModel", .hidden = 5120, .layers = 40, .heads = 40, .head_dim = 128,
     .positions = 1024, .traits = DIFFUSION, .axes = AXES_AXIAL, .size_keys = &diffusers_keys,
     .rope_keys = &fixed_base, .model_hook = pcfg_share_pairs_in_thirds,
     .idle_keys = "pos_embed_seq_len"},
    {"WanVACETransformer3DModel", .same_as = "WanTransformer3DModel"},
    {0}};
// clang-format on
