/* Keys of a few families that change the whole model. */
#include "hooks.h"
#include "json/reader.h"

void pcfg_read_rotary_dim(pcfg_reader *reader) {
    reader->rotary_source = pcfg_get(&reader->scope, "rotary_dim");
    reader->rotary_dim = pcfg_integer(reader->rotary_source, 0, 2, MAX_ROTARY_DIM);
}

/* transformers rotates a whole head unless a partial factor repeats what `rotary_dim` says. */
void pcfg_require_share_to_match_rotary_dim(pcfg_reader *reader) {
    pcfg_read_rotary_dim(reader);
    const pcfg_value partial = pcfg_rope_of(reader, KIND_FULL)->partial_source;
    if (!partial.json && reader->rotary_dim != reader->usual.dim) {
        pcfg_refuse(reader->rotary_source, POSENC_ERROR_UNSUPPORTED,
                    "transformers overlooks it, so partial_rotary_factor must say the same");
    }
}

/* ESM's own code may rotate in place of the table. Jina's does that in an XLM-RoBERTa, and has
 * ALiBi in a BERT. */
void pcfg_read_position_embedding_type(pcfg_reader *reader) {
    const pcfg_value type = pcfg_get(&reader->scope, "position_embedding_type");
    const char *name = pcfg_string(type, "absolute");
    const char *other = reader->family->other_embedding_type;
    if (pcfg_among(name, other)) {
        reader->family->embedding = NO_EMBEDDING;
        reader->usual.encodings =
            pcfg_among(name, "alibi") ? POSENC_ENCODING_ALIBI : POSENC_ENCODING_ROPE;
    } else if (!pcfg_among(name, "absolute")) {
        pcfg_refuse(type, POSENC_ERROR_UNSUPPORTED, "for %s it must be absolute%s%s",
                    reader->family->name, other ? " or " : "", other ? other : "");
    }
}

void pcfg_rotate_if_embedding_type_is_rope(pcfg_reader *reader) {
    const pcfg_value type = pcfg_get(&reader->scope, "position_embedding_type");
    const char *name = pcfg_string(type, "nope");
    if (!pcfg_among(name, "rope nope")) {
        pcfg_refuse(type, POSENC_ERROR_UNSUPPORTED, "it must be \"rope\" or \"nope\"");
    }
    reader->usual.encodings = pcfg_among(name, "rope") ? POSENC_ENCODING_ROPE : 0;
}

/* A null base turns the rotation off. */
void pcfg_rotate_unless_theta_is_null(pcfg_reader *reader) {
    const pcfg_scope block = pcfg_object(pcfg_rope_block(reader));
    if (pcfg_is_null(&block, "rope_theta") ||
        (!pcfg_get(&block, "rope_theta").json && pcfg_is_null(&reader->scope, "rope_theta"))) {
        reader->usual.encodings = 0;
    }
}

/* DBRX */
void pcfg_read_theta_in_attn_config(pcfg_reader *reader) {
    reader->other_scope = pcfg_object(pcfg_get(&reader->scope, "attn_config"));
    reader->other_theta = pcfg_get(&reader->other_scope, "rope_theta");
    reader->usual.key_heads =
        pcfg_integer(pcfg_get(&reader->other_scope, "kv_n_heads"), 1, 1, MAX_HEADS);
}

/* JetMoE has a query head for each key head and active expert. */
void pcfg_count_heads_per_expert(pcfg_reader *reader) {
    reader->usual.heads =
        reader->usual.key_heads * pcfg_integer(pcfg_get(&reader->scope, "num_experts_per_tok"), 2,
                                               1, MAX_HEADS / reader->usual.key_heads);
}

/* Zamba2 attends over the hidden state and the embedding, side by side. */
void pcfg_read_double_width_attention(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    if (!pcfg_get_either(scope, "head_dim", "attention_head_dim").json) {
        reader->usual.dim = 2 * reader->hidden / reader->usual.heads;
        pcfg_check_split_dim(reader, pcfg_get(scope, "hidden_size"));
    }
    if (pcfg_flag(pcfg_get(scope, "use_long_context"), false)) {
        reader->positions = 16384;
    }
    if (!pcfg_flag(pcfg_get(scope, "use_mem_rope"), false)) {
        reader->usual.encodings = 0;
    }
}

/* HRM runs its two stacks in cycles, and each pass through a layer counts as one. */
void pcfg_count_each_cycle_of_layers(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const int64_t stack =
        pcfg_integer(pcfg_get(scope, "num_layers_per_stack"), reader->layers, 1, MAX_LAYERS);
    reader->layers = stack * pcfg_integer(pcfg_get(scope, "H_cycles"), 2, 1, MAX_LAYERS) *
                     (pcfg_integer(pcfg_get(scope, "L_cycles"), 3, 1, MAX_LAYERS) + 1);
    if (reader->layers > MAX_LAYERS) {
        pcfg_refuse(pcfg_get(scope, "H_cycles"), POSENC_ERROR_INVALID,
                    "with L_cycles, that makes more than %d layers", MAX_LAYERS);
    }
}

/* Each LongCat block attends twice. */
void pcfg_count_two_layers_per_block(pcfg_reader *reader) {
    reader->layers = 2 * pcfg_integer(pcfg_get(&reader->scope, "num_layers"),
                                      reader->family->layers / 2, 1, MAX_LAYERS / 2);
}

/* DeepSeek V4's old spelling gives the rotated width, and its new one the share. It has one
 * key head, whatever the config says. */
void pcfg_read_rope_head_dim_with_one_key_head(pcfg_reader *reader) {
    reader->usual.key_heads = 1;
    if (!pcfg_get(&reader->scope, "partial_rotary_factor").json) {
        reader->rotary_source = pcfg_get(&reader->scope, "qk_rope_head_dim");
        reader->rotary_dim = pcfg_integer(reader->rotary_source, 0, 2, MAX_ROTARY_DIM);
    }
}

/* Nomic's own code reads these keys, and transformers none of them. */
void pcfg_read_rotary_emb_keys(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const pcfg_value share = pcfg_get(scope, "rotary_emb_fraction");
    const pcfg_value factor = pcfg_get(scope, "rotary_scaling_factor");
    const pcfg_value decay = pcfg_get(scope, "rotary_emb_scale_base");
    if (decay.json) {
        pcfg_refuse(decay, POSENC_ERROR_UNSUPPORTED, "that turns on xPos, which is not supported");
    }
    if (pcfg_number(share.json) == 0) {
        pcfg_refuse(share, POSENC_ERROR_UNSUPPORTED,
                    "Nomic's code then adds a table, where transformers still rotates");
    }
    if (pcfg_fraction(share, 1) < 1) {
        reader->rotary_source = share;
        reader->rotary_dim = (int64_t)(pcfg_fraction(share, 1) * (double)reader->usual.dim);
    }
    if (pcfg_truth(scope, "rotary_emb_interleaved", false)) {
        reader->family->traits |= INTERLEAVED_PAIRS;
    }
    if (!pcfg_rope_of(reader, KIND_FULL)->options.scaling && pcfg_not_negative(factor, 0) > 0) {
        posenc_rope_options *options = &reader->ropes[KIND_FULL].options;
        options->scaling = POSENC_SCALING_DYNAMIC_NTK;
        options->factor = pcfg_positive(factor, 1);
        options->original_length =
            pcfg_integer(pcfg_get(scope, "max_trained_positions"), 2048, 1, MAX_POSITIONS);
    }
}

void pcfg_read_multi_query(pcfg_reader *reader) {
    reader->usual.key_heads =
        pcfg_truth(&reader->scope, "multi_query", true) ? 1 : reader->usual.heads;
}

void pcfg_warn_of_rotated_values(pcfg_reader *reader) {
    const pcfg_value values = pcfg_get(&reader->scope, "rotary_value");
    if (json_object_is_type(values.json, json_type_boolean) && pcfg_flag(values, false)) {
        pcfg_warn(reader->config, "%s, so rotate the values too, as the queries and keys are",
                  pcfg_state(values).text);
    }
}
