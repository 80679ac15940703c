/* One row for each way of giving ids to grids: in a prompt, in a vision tower, and in a diffusion
 * model. Any other model type takes text alone. */
#include "family.h"

// clang-format off
const pcfg_placement_row pcfg_placements[] = {
    {"paddleocr_vl qwen2_vl", .rule = {"tyx", .time = TIME_IN_STEPS, .merge = 2}},
    {"ernie4_5_vl_moe", .rule = {"tyx", .time = TIME_IN_STEPS, .merge = 2, .merged_steps = 2}},
    {"qwen2_5_vl", .rule = {"tyx", .time = TIME_IN_WHOLE_STEP_TICKS, .merge = 2, .ticks = 4}},
    {"qwen2_5_omni_thinker",
     .rule = {"tyx", .time = TIME_IN_WHOLE_TICKS, .merge = 2, .ticks = 25}},
    {"qwen3_omni_moe_thinker", .rule = {"tyx", .time = TIME_IN_TICKS, .merge = 2, .ticks = 25}},
    {"cohere_compass cosmos3_edge cosmos3_omni glm46v glm4v glm4v_moe glm_ocr glmga qwen3_5 "
     "qwen3_5_moe qwen3_vl qwen3_vl_moe qwen4_exp",
     .rule = {"tyx", .time = ONE_STEP_AT_A_TIME, .merge = 2}},

    {"cohere_compass_vision ernie4_5_vl_moe_vision glm4v_moe_vision glm4v_vision glm_ocr_vision "
     "qwen2_vl_vision qwen3_5_moe_vision qwen3_5_vision qwen3_omni_moe_vision_encoder "
     "qwen3_vl_moe_vision qwen3_vl_vision qwen4_exp_vision",
     .rule = {"yx", NO_TEXT, TIME_IN_STEPS, .merge = 2}},
    {"exaone4_5_vision qwen2_5_omni_vision_encoder qwen2_5_vl_vision",
     .rule = {"yx", NO_TEXT, TIME_IN_STEPS, .merge = 2}, .window_size = 112, .patch_size = 14},
    {"paddleocr_vl_vision", .rule = {"yx", NO_TEXT, .time = TIME_IN_STEPS}},
    {"gemma4_vision", .rule = {"xy", NO_TEXT, .time = TIME_IN_STEPS}},
    {"pixtral", .rule = {"yx", .text = NO_TEXT}},
    {"llama4_vision_model", .rule = {"xy", NO_TEXT, .sides = COUNTED_FROM_ONE},
     .image_size = 448, .patch_size = 14},
    {"dinov3_vit", .rule = {"yx", NO_TEXT, .sides = SCALED_TO_UNIT}},

    {"FluxTransformer2DModel",
     .rule = {"tyx", TEXT_AT_ZERO, .time_per_grid = 1, .most_grids = 2}},
    {"Flux2Transformer2DModel", .rule = {"tyx0", TEXT_ON_LAST_AXIS, .time_per_grid = 10}},
    {"QwenImageTransformer2DModel",
     .rule = {"tyx", TEXT_BEYOND_GRIDS, TIME_IN_STEPS, COUNTED_FROM_MIDDLE, .time_per_grid = 1},
     .refused_switch = "use_layer3d_rope"},
    {"WanTransformer3DModel WanVACETransformer3DModel",
     .rule = {"tyx", NO_TEXT, .time = TIME_IN_STEPS}},
    {0}};
// clang-format on
