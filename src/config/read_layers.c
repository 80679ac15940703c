/* Keys of a few families that change single layers. */
#include "model.h"
#include "readers.h"

static bool lists_types(const pcfg_model *model) {
    return pcfg_get(&model->scope, "layer_types").json != NULL;
}

static void set_rotation(pcfg_plan *plan, bool rotates) {
    plan->encodings = rotates ? POSENC_ENCODING_ROPE : 0;
}

/* Despite the name, 1 marks a layer that rotates. */
void pcfg_read_no_rope_layers(pcfg_model *model) {
    const pcfg_value list = pcfg_get(&model->scope, "no_rope_layers");
    const int64_t length = pcfg_length(list);
    const bool listed = length >= model->layers || (length > 0 && pcfg_lists_layers(model, list));
    const int64_t interval =
        pcfg_integer(pcfg_get(&model->scope, "no_rope_layer_interval"), 4, 1, MAX_LAYERS);
    for (int64_t i = 0; i < model->layers; i++) {
        set_rotation(&model->plans[i],
                     listed ? pcfg_flag(pcfg_entry(list, i), true) : (i + 1) % interval != 0);
    }
}

void pcfg_read_irope(pcfg_model *model) {
    const pcfg_scope *scope = &model->scope;
    pcfg_read_no_rope_layers(model);
    /* The first Llama 4 configs have a 4 here. */
    const pcfg_value tuning = pcfg_get(scope, "attn_temperature_tuning");
    const bool tuned = json_object_is_type(tuning.json, json_type_int)
                           ? pcfg_integer(tuning, 1, 0, INT32_MAX) != 0
                           : pcfg_flag(tuning, true);
    model->temperature = (posenc_temperature_options){
        .formula = POSENC_TEMPERATURE_LLAMA4,
        .original_length = pcfg_integer(pcfg_get(scope, "floor_scale"), 8192, 1, MAX_POSITIONS),
        .beta = pcfg_not_negative(pcfg_get(scope, "attn_scale"), 0.1)};
    for (int64_t i = 0; tuned && i < model->layers; i++) {
        if (!model->plans[i].encodings) {
            model->plans[i].encodings = POSENC_ENCODING_TEMPERATURE;
        }
    }
}

/* A base for each layer; 0 for one that does not rotate. */
void pcfg_read_layer_thetas(pcfg_model *model) {
    const pcfg_value list = pcfg_get(&model->scope, "layer_rope_theta");
    for (int64_t i = 0; i < model->layers && pcfg_lists_layers(model, list); i++) {
        const pcfg_value theta = pcfg_entry(list, i);
        const bool rotates = pcfg_not_negative(theta, 0) != 0;
        set_rotation(&model->plans[i], rotates);
        model->plans[i].theta = rotates ? pcfg_read_base(theta, 0) : 0;
    }
}

/* The same list, of which transformers reads only whether an entry is 0. */
void pcfg_read_layer_switches(pcfg_model *model) {
    const pcfg_value list = pcfg_get(&model->scope, "layer_rope_theta");
    const double base = pcfg_rope_of(model, KIND_FULL)->options.base;
    pcfg_read_layer_thetas(model);
    for (int64_t i = 0; i < model->layers; i++) {
        if (!list.json) {
            set_rotation(&model->plans[i], (model->layers - 1 - i) % 4 != 0);
        } else if (model->plans[i].theta != 0 && model->plans[i].theta != base) {
            pcfg_refuse(pcfg_entry(list, i), POSENC_ERROR_UNSUPPORTED,
                        "it must be 0 or rope_theta");
        }
    }
}

/* Without a window, every layer rotates. */
void pcfg_read_null_window(pcfg_model *model) {
    for (int64_t i = 0; i < model->layers && pcfg_is_null(&model->scope, "sliding_window"); i++) {
        set_rotation(&model->plans[i], true);
    }
}

/* A kind whose block is null does not rotate. */
void pcfg_read_null_blocks(pcfg_model *model) {
    const pcfg_scope blocks = pcfg_object(pcfg_rope_block(model));
    for (int64_t i = 0; i < model->layers; i++) {
        pcfg_plan *plan = &model->plans[i];
        set_rotation(plan,
                     plan->kind != KIND_NO_ATTENTION &&
                         !pcfg_is_null(&blocks, model->family->spelling->block_names[plan->kind]));
    }
}

/* ModernBERT's sliding layers then share the base of the full ones. */
void pcfg_read_null_local_theta(pcfg_model *model) {
    if (!pcfg_is_null(&model->scope, "local_rope_theta") ||
        pcfg_get(&pcfg_rope_of(model, KIND_SLIDING)->block, "rope_theta").json) {
        return;
    }
    model->ropes[KIND_SLIDING].options.base = pcfg_rope_of(model, KIND_FULL)->options.base;
}

/* Cohere's dense first layers have their own pattern, and all rotate if none of them slides. */
void pcfg_read_dense_prefix(pcfg_model *model) {
    const pcfg_scope *scope = &model->scope;
    const pcfg_value mlp_types = pcfg_get(scope, "mlp_layer_types");
    const bool listed = pcfg_lists_layers(model, mlp_types);
    const int64_t dense =
        pcfg_integer(pcfg_get(scope, "first_k_dense_replace"), 0, 0, model->layers);
    const int64_t period =
        pcfg_integer(pcfg_get(scope, "prefix_dense_sliding_window_pattern"), 1, 1, MAX_LAYERS);
    /* Backward, since the pattern that was laid from layer 0 moves behind the prefix. */
    for (int64_t i = model->layers - 1; i >= 0; i--) {
        pcfg_plan *plan = &model->plans[i];
        if (!lists_types(model) && i >= dense) {
            plan->kind = model->plans[i - dense].kind;
        } else if (!lists_types(model)) {
            plan->kind = (i + 1) % period ? KIND_SLIDING : KIND_FULL;
        }
        const bool is_dense =
            listed ? pcfg_among(pcfg_string(pcfg_entry(mlp_types, i), ""), "dense") : i < dense;
        set_rotation(plan, plan->kind == KIND_SLIDING || (is_dense && period == 1));
    }
}

/* Layers that attend to an image alone. */
void pcfg_read_cross_layers(pcfg_model *model) {
    pcfg_mark_layers(model, pcfg_get(&model->scope, "cross_attention_layers"), 0, KIND_SLIDING);
    for (int64_t i = 0; i < model->layers; i++) {
        set_rotation(&model->plans[i], model->plans[i].kind == KIND_FULL);
    }
}

void pcfg_read_attention_period(pcfg_model *model) {
    const int64_t period =
        pcfg_integer(pcfg_get(&model->scope, "attn_layer_period"), 1, 1, MAX_LAYERS);
    const int64_t offset =
        pcfg_integer(pcfg_get(&model->scope, "attn_layer_offset"), 0, 0, period - 1);
    for (int64_t i = 0; i < model->layers; i++) {
        model->plans[i].kind = i % period == offset ? KIND_FULL : KIND_NO_ATTENTION;
    }
}

void pcfg_read_linear_attn_config(pcfg_model *model) {
    const pcfg_scope scope = pcfg_object(pcfg_get(&model->scope, "linear_attn_config"));
    const pcfg_value full = pcfg_get(&scope, "full_attn_layers");
    const pcfg_value linear = pcfg_get(&scope, "kda_layers");
    if (!lists_types(model) && full.json && linear.json) {
        pcfg_mark_layers(model, full, 1, KIND_FULL);
        pcfg_mark_layers(model, linear, 1, KIND_NO_ATTENTION);
    }
}

void pcfg_read_compress_ratios(pcfg_model *model) {
    const pcfg_value ratios = pcfg_get(&model->scope, "compress_ratios");
    for (int64_t i = 0;
         i < model->layers && !lists_types(model) && pcfg_lists_layers(model, ratios); i++) {
        model->plans[i].kind =
            pcfg_integer(pcfg_entry(ratios, i), 0, 0, INT32_MAX) ? KIND_FULL : KIND_SLIDING;
    }
}

/* Gemma 4's full layers have their own heads, which `per_layer_config` may list instead. */
void pcfg_read_global_heads(pcfg_model *model) {
    const pcfg_scope *scope = &model->scope;
    if (pcfg_get(scope, "per_layer_config").json) {
        return;
    }
    const int64_t dim = pcfg_integer(pcfg_get(scope, "global_head_dim"), 512, 1, MAX_HEAD_DIM);
    int64_t key_heads = model->usual.key_heads;
    if (pcfg_flag(pcfg_get(scope, "attention_k_eq_v"), false)) {
        key_heads =
            pcfg_integer(pcfg_get(scope, "num_global_key_value_heads"), key_heads, 1, MAX_HEADS);
    }
    for (int64_t i = 0; i < model->layers; i++) {
        if (model->plans[i].kind == KIND_FULL) {
            model->plans[i].dim = dim;
            model->plans[i].key_heads = key_heads;
        }
    }
}

void pcfg_read_heads_per_layer(pcfg_model *model) {
    const pcfg_value list = pcfg_get(&model->scope, "num_attention_heads_per_layer");
    for (int64_t i = 0; i < model->layers && pcfg_lists_layers(model, list); i++) {
        model->plans[i].heads = pcfg_integer(pcfg_entry(list, i), 1, 1, MAX_HEADS);
    }
}

void pcfg_double_sliding_key_heads(pcfg_model *model) {
    for (int64_t i = 0; i < model->layers; i++) {
        model->plans[i].key_heads *= model->plans[i].kind == KIND_SLIDING ? 2 : 1;
    }
}

static void check_scaled_types(const pcfg_model *model) {
    const pcfg_value types = pcfg_get(&model->scope, "yarn_only_types");
    const pcfg_value switches = pcfg_get(&model->scope, "use_rope_layers");
    for (int64_t i = 0; i < pcfg_length(types); i++) {
        if (!pcfg_among(pcfg_string(pcfg_entry(types, i), ""), "full_attention")) {
            pcfg_refuse(types, POSENC_ERROR_UNSUPPORTED, "only full_attention layers are scaled");
        }
    }
    for (int64_t i = 0; i < pcfg_length(switches); i++) {
        if (!pcfg_flag(pcfg_entry(switches, i), true)) {
            pcfg_refuse(switches, POSENC_ERROR_UNSUPPORTED, "transformers rotates every layer");
        }
    }
}

/* Step 3.5's old spelling lists a base and a partial factor for each layer. */
void pcfg_read_layer_lists(pcfg_model *model) {
    const pcfg_scope *scope = &model->scope;
    const pcfg_value thetas = pcfg_get(scope, "rope_theta");
    const pcfg_value partials = pcfg_get(scope, "partial_rotary_factors");
    const pcfg_scope other = pcfg_object(pcfg_get(scope, "attention_other_setting"));
    const int64_t sliding_heads = pcfg_integer(
        pcfg_get(scope, "num_sliding_attention_heads"),
        pcfg_integer(pcfg_get(&other, "num_attention_heads"), model->usual.heads, 1, MAX_HEADS), 1,
        MAX_HEADS);
    const bool has_blocks = pcfg_get(scope, "rope_parameters").json != NULL;
    check_scaled_types(model);
    for (int64_t i = 0; i < model->layers; i++) {
        pcfg_plan *plan = &model->plans[i];
        if (plan->kind == KIND_SLIDING && !pcfg_get(scope, "per_layer_config").json) {
            plan->heads = sliding_heads;
        }
        if (!has_blocks && json_object_is_type(thetas.json, json_type_array) &&
            pcfg_lists_layers(model, thetas)) {
            plan->theta = pcfg_read_base(pcfg_entry(thetas, i), 0);
        }
        if (!has_blocks && pcfg_lists_layers(model, partials)) {
            plan->partial = pcfg_fraction(pcfg_entry(partials, i), 1);
        }
    }
}
