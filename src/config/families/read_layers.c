/* Keys of a few families that change single layers. */
#include "hooks.h"
#include "json/reader.h"

static bool lists_types(const pcfg_reader *reader) {
    return pcfg_get(&reader->scope, "layer_types").json != NULL;
}

static void set_rotation(pcfg_plan *plan, bool rotates) {
    plan->encodings = rotates ? POSENC_ENCODING_ROPE : 0;
}

/* Despite the name, 1 marks a layer that rotates. */
void pcfg_read_no_rope_layers(pcfg_reader *reader) {
    const pcfg_value list = pcfg_get(&reader->scope, "no_rope_layers");
    const int64_t length = pcfg_length(list);
    const bool listed = length >= reader->layers || (length > 0 && pcfg_lists_layers(reader, list));
    const int64_t interval =
        pcfg_integer(pcfg_get(&reader->scope, "no_rope_layer_interval"), 4, 1, MAX_LAYERS);
    for (int64_t i = 0; i < reader->layers; i++) {
        set_rotation(&reader->plans[i],
                     listed ? pcfg_flag(pcfg_entry(list, i), true) : (i + 1) % interval != 0);
    }
}

void pcfg_give_no_rope_layers_a_temperature(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    pcfg_read_no_rope_layers(reader);
    /* The first Llama 4 configs have a 4 here. */
    const pcfg_value tuning = pcfg_get(scope, "attn_temperature_tuning");
    const bool tuned = json_object_is_type(tuning.json, json_type_int)
                           ? pcfg_integer(tuning, 1, 0, INT32_MAX) != 0
                           : pcfg_truth(scope, tuning.key, true);
    reader->temperature = (posenc_temperature_options){
        .formula = POSENC_TEMPERATURE_LLAMA4,
        .original_length = pcfg_integer(pcfg_get(scope, "floor_scale"), 8192, 1, MAX_POSITIONS),
        .beta = pcfg_not_negative(pcfg_get(scope, "attn_scale"), 0.1)};
    for (int64_t i = 0; tuned && i < reader->layers; i++) {
        if (!reader->plans[i].encodings) {
            reader->plans[i].encodings = POSENC_ENCODING_TEMPERATURE;
        }
    }
}

/* A base for each layer; 0 for one that does not rotate. */
void pcfg_read_layer_rope_theta(pcfg_reader *reader) {
    const pcfg_value list = pcfg_get(&reader->scope, "layer_rope_theta");
    for (int64_t i = 0; i < reader->layers && pcfg_lists_layers(reader, list); i++) {
        const pcfg_value theta = pcfg_entry(list, i);
        const bool rotates = pcfg_not_negative(theta, 0) != 0;
        set_rotation(&reader->plans[i], rotates);
        reader->plans[i].theta = rotates ? pcfg_above_one(theta, 0) : 0;
    }
}

/* The same list, of which transformers reads only whether an entry is 0. */
void pcfg_read_layer_rope_theta_as_switches(pcfg_reader *reader) {
    const pcfg_value list = pcfg_get(&reader->scope, "layer_rope_theta");
    const double base = pcfg_rope_of(reader, KIND_FULL)->options.base;
    pcfg_read_layer_rope_theta(reader);
    for (int64_t i = 0; i < reader->layers; i++) {
        if (!list.json) {
            set_rotation(&reader->plans[i], (reader->layers - 1 - i) % 4 != 0);
        } else if (reader->plans[i].theta != 0 && reader->plans[i].theta != base) {
            pcfg_refuse(pcfg_entry(list, i), POSENC_ERROR_UNSUPPORTED,
                        "it must be 0 or rope_theta");
        }
    }
}

/* Without a window, every layer rotates. */
void pcfg_rotate_all_if_window_is_null(pcfg_reader *reader) {
    for (int64_t i = 0; i < reader->layers && pcfg_is_null(&reader->scope, "sliding_window"); i++) {
        set_rotation(&reader->plans[i], true);
    }
}

/* A kind whose block is null does not rotate. */
void pcfg_rotate_unless_block_is_null(pcfg_reader *reader) {
    const pcfg_scope blocks = pcfg_object(pcfg_rope_block(reader));
    for (int64_t i = 0; i < reader->layers; i++) {
        pcfg_plan *plan = &reader->plans[i];
        set_rotation(
            plan, plan->kind != KIND_NO_ATTENTION &&
                      !pcfg_is_null(&blocks, reader->family->rope_keys->block_names[plan->kind]));
    }
}

/* ModernBERT's sliding layers then share the base of the full ones. */
void pcfg_share_theta_if_local_is_null(pcfg_reader *reader) {
    if (!pcfg_is_null(&reader->scope, "local_rope_theta") ||
        pcfg_get(&pcfg_rope_of(reader, KIND_SLIDING)->block, "rope_theta").json) {
        return;
    }
    reader->ropes[KIND_SLIDING].options.base = pcfg_rope_of(reader, KIND_FULL)->options.base;
}

/* Cohere's dense first layers have their own pattern, and all rotate if none of them slides. */
void pcfg_rotate_sliding_and_dense_layers(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const pcfg_value mlp_types = pcfg_get(scope, "mlp_layer_types");
    const bool listed = pcfg_lists_layers(reader, mlp_types);
    const int64_t dense =
        pcfg_integer(pcfg_get(scope, "first_k_dense_replace"), 0, 0, reader->layers);
    const int64_t period =
        pcfg_integer(pcfg_get(scope, "prefix_dense_sliding_window_pattern"), 1, 1, MAX_LAYERS);
    /* Backward, since the pattern that was laid from layer 0 moves behind the prefix. */
    for (int64_t i = reader->layers - 1; i >= 0; i--) {
        pcfg_plan *plan = &reader->plans[i];
        if (!lists_types(reader) && i >= dense) {
            plan->kind = reader->plans[i - dense].kind;
        } else if (!lists_types(reader)) {
            plan->kind = (i + 1) % period ? KIND_SLIDING : KIND_FULL;
        }
        const bool is_dense =
            listed ? pcfg_among(pcfg_string(pcfg_entry(mlp_types, i), ""), "dense") : i < dense;
        set_rotation(plan, plan->kind == KIND_SLIDING || (is_dense && period == 1));
    }
}

/* Layers that attend to an image alone. */
void pcfg_skip_cross_attention_layers(pcfg_reader *reader) {
    pcfg_mark_layers(reader, pcfg_get(&reader->scope, "cross_attention_layers"), 0, KIND_SLIDING);
    for (int64_t i = 0; i < reader->layers; i++) {
        set_rotation(&reader->plans[i], reader->plans[i].kind == KIND_FULL);
    }
}

void pcfg_read_attn_layer_period(pcfg_reader *reader) {
    const int64_t period =
        pcfg_integer(pcfg_get(&reader->scope, "attn_layer_period"), 1, 1, MAX_LAYERS);
    const int64_t offset =
        pcfg_integer(pcfg_get(&reader->scope, "attn_layer_offset"), 0, 0, period - 1);
    for (int64_t i = 0; i < reader->layers; i++) {
        reader->plans[i].kind = i % period == offset ? KIND_FULL : KIND_NO_ATTENTION;
    }
}

void pcfg_read_linear_attn_config(pcfg_reader *reader) {
    const pcfg_scope scope = pcfg_object(pcfg_get(&reader->scope, "linear_attn_config"));
    const pcfg_value full = pcfg_get(&scope, "full_attn_layers");
    const pcfg_value linear = pcfg_get(&scope, "kda_layers");
    if (!lists_types(reader) && full.json && linear.json) {
        pcfg_mark_layers(reader, full, 1, KIND_FULL);
        pcfg_mark_layers(reader, linear, 1, KIND_NO_ATTENTION);
    }
}

void pcfg_read_compress_ratios(pcfg_reader *reader) {
    const pcfg_value ratios = pcfg_get(&reader->scope, "compress_ratios");
    for (int64_t i = 0;
         i < reader->layers && !lists_types(reader) && pcfg_lists_layers(reader, ratios); i++) {
        reader->plans[i].kind =
            pcfg_integer(pcfg_entry(ratios, i), 0, 0, INT32_MAX) ? KIND_FULL : KIND_SLIDING;
    }
}

/* Gemma 4's full layers have their own heads, which `per_layer_config` may list instead. */
void pcfg_read_global_head_dim(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    if (pcfg_get(scope, "per_layer_config").json) {
        return;
    }
    const int64_t dim = pcfg_integer(pcfg_get(scope, "global_head_dim"), 512, 1, MAX_HEAD_DIM);
    int64_t key_heads = reader->usual.key_heads;
    if (pcfg_flag(pcfg_get(scope, "attention_k_eq_v"), false)) {
        key_heads =
            pcfg_integer(pcfg_get(scope, "num_global_key_value_heads"), key_heads, 1, MAX_HEADS);
    }
    for (int64_t i = 0; i < reader->layers; i++) {
        if (reader->plans[i].kind == KIND_FULL) {
            reader->plans[i].dim = dim;
            reader->plans[i].key_heads = key_heads;
        }
    }
}

void pcfg_read_heads_per_layer(pcfg_reader *reader) {
    const pcfg_value list = pcfg_get(&reader->scope, "num_attention_heads_per_layer");
    for (int64_t i = 0; i < reader->layers && pcfg_lists_layers(reader, list); i++) {
        reader->plans[i].heads = pcfg_integer(pcfg_entry(list, i), 1, 1, MAX_HEADS);
    }
}

void pcfg_double_sliding_key_heads(pcfg_reader *reader) {
    for (int64_t i = 0; i < reader->layers; i++) {
        reader->plans[i].key_heads *= reader->plans[i].kind == KIND_SLIDING ? 2 : 1;
    }
}

static void check_scaled_types(const pcfg_reader *reader) {
    const pcfg_value types = pcfg_get(&reader->scope, "yarn_only_types");
    const pcfg_value switches = pcfg_get(&reader->scope, "use_rope_layers");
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
void pcfg_read_theta_and_share_lists(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const pcfg_value thetas = pcfg_get(scope, "rope_theta");
    const pcfg_value partials = pcfg_get(scope, "partial_rotary_factors");
    const pcfg_scope other = pcfg_object(pcfg_get(scope, "attention_other_setting"));
    const int64_t sliding_heads = pcfg_integer(
        pcfg_get(scope, "num_sliding_attention_heads"),
        pcfg_integer(pcfg_get(&other, "num_attention_heads"), reader->usual.heads, 1, MAX_HEADS), 1,
        MAX_HEADS);
    const bool has_blocks = pcfg_get(scope, "rope_parameters").json != NULL;
    check_scaled_types(reader);
    for (int64_t i = 0; i < reader->layers; i++) {
        pcfg_plan *plan = &reader->plans[i];
        if (plan->kind == KIND_SLIDING && !pcfg_get(scope, "per_layer_config").json) {
            plan->heads = sliding_heads;
        }
        if (!has_blocks && json_object_is_type(thetas.json, json_type_array) &&
            pcfg_lists_layers(reader, thetas)) {
            plan->theta = pcfg_above_one(pcfg_entry(thetas, i), 0);
        }
        if (!has_blocks && pcfg_lists_layers(reader, partials)) {
            plan->partial = pcfg_fraction(pcfg_entry(partials, i), 1);
        }
    }
}
