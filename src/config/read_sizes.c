/* Keys of a few families that change the whole model. */
#include "model.h"
#include "readers.h"

void pcfg_read_rotary_dim(pcfg_model *model) {
    model->rotary_source = pcfg_get(&model->scope, "rotary_dim");
    model->rotary_dim = pcfg_integer(model->rotary_source, 0, 2, MAX_ROTARY_DIM);
}

/* transformers rotates a whole head unless a partial factor repeats what `rotary_dim` says. */
void pcfg_read_checked_rotary_dim(pcfg_model *model) {
    pcfg_read_rotary_dim(model);
    const pcfg_value partial = pcfg_rope_of(model, KIND_FULL)->partial_source;
    if (!partial.json && model->rotary_dim != model->usual.dim) {
        pcfg_refuse(model->rotary_source, POSENC_ERROR_UNSUPPORTED,
                    "transformers overlooks it, so partial_rotary_factor must say the same");
    }
}

/* ESM's other choices are encodings that a config cannot report. */
void pcfg_read_rotary_switch(pcfg_model *model) {
    const pcfg_value type = pcfg_get(&model->scope, "position_embedding_type");
    if (!pcfg_among(pcfg_string(type, "absolute"), "rotary")) {
        pcfg_refuse(type, POSENC_ERROR_UNSUPPORTED, "only \"rotary\" is supported");
    }
}

void pcfg_read_rope_switch(pcfg_model *model) {
    const pcfg_value type = pcfg_get(&model->scope, "position_embedding_type");
    const char *name = pcfg_string(type, "nope");
    if (!pcfg_among(name, "rope nope")) {
        pcfg_refuse(type, POSENC_ERROR_UNSUPPORTED, "it must be \"rope\" or \"nope\"");
    }
    model->usual.encodings = pcfg_among(name, "rope") ? POSENC_ENCODING_ROPE : 0;
}

/* A null base turns the rotation off. */
void pcfg_read_null_theta(pcfg_model *model) {
    const pcfg_scope block = pcfg_object(pcfg_rope_block(model));
    if (pcfg_is_null(&block, "rope_theta") ||
        (!pcfg_get(&block, "rope_theta").json && pcfg_is_null(&model->scope, "rope_theta"))) {
        model->usual.encodings = 0;
    }
}

/* DBRX */
void pcfg_read_attn_config(pcfg_model *model) {
    model->other_scope = pcfg_object(pcfg_get(&model->scope, "attn_config"));
    model->other_theta = pcfg_get(&model->other_scope, "rope_theta");
    model->usual.key_heads =
        pcfg_integer(pcfg_get(&model->other_scope, "kv_n_heads"), 1, 1, MAX_HEADS);
}

/* JetMoE has a query head for each key head and active expert. */
void pcfg_read_expert_heads(pcfg_model *model) {
    model->usual.heads =
        model->usual.key_heads * pcfg_integer(pcfg_get(&model->scope, "num_experts_per_tok"), 2, 1,
                                              MAX_HEADS / model->usual.key_heads);
}

/* Zamba2 attends over the hidden state and the embedding, side by side. */
void pcfg_read_shared_attention(pcfg_model *model) {
    const pcfg_scope *scope = &model->scope;
    if (!pcfg_get_either(scope, "head_dim", "attention_head_dim").json) {
        model->usual.dim = 2 * model->hidden / model->usual.heads;
        pcfg_check_split_dim(model, pcfg_get(scope, "hidden_size"));
    }
    if (pcfg_flag(pcfg_get(scope, "use_long_context"), false)) {
        model->positions = 16384;
    }
    if (!pcfg_flag(pcfg_get(scope, "use_mem_rope"), false)) {
        model->usual.encodings = 0;
    }
}

/* HRM runs its two stacks in cycles, and each pass through a layer counts as one. */
void pcfg_read_layer_cycles(pcfg_model *model) {
    const pcfg_scope *scope = &model->scope;
    const int64_t stack =
        pcfg_integer(pcfg_get(scope, "num_layers_per_stack"), model->layers, 1, MAX_LAYERS);
    model->layers = stack * pcfg_integer(pcfg_get(scope, "H_cycles"), 2, 1, MAX_LAYERS) *
                    (pcfg_integer(pcfg_get(scope, "L_cycles"), 3, 1, MAX_LAYERS) + 1);
    if (model->layers > MAX_LAYERS) {
        pcfg_refuse(pcfg_get(scope, "H_cycles"), POSENC_ERROR_INVALID,
                    "with L_cycles, that makes more than %d layers", MAX_LAYERS);
    }
}

/* Each LongCat block attends twice. */
void pcfg_read_double_layers(pcfg_model *model) {
    model->layers = 2 * pcfg_integer(pcfg_get(&model->scope, "num_layers"),
                                     model->family->shape.layers / 2, 1, MAX_LAYERS / 2);
}

/* DeepSeek V4's old spelling gives the rotated width, and its new one the share. It has one
 * key head, whatever the config says. */
void pcfg_read_compressed_width(pcfg_model *model) {
    model->usual.key_heads = 1;
    if (!pcfg_get(&model->scope, "partial_rotary_factor").json) {
        model->rotary_source = pcfg_get(&model->scope, "qk_rope_head_dim");
        model->rotary_dim = pcfg_integer(model->rotary_source, 0, 2, MAX_ROTARY_DIM);
    }
}
