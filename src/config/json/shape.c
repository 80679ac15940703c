/* The number of layers, and the number and width of their heads. */
#include "reader.h"

#include <stdlib.h>
#include <string.h>

static void read_latent_widths(pcfg_reader *reader) {
    reader->dim_source = pcfg_get(&reader->scope, "qk_nope_head_dim");
    reader->rotary_source = pcfg_get(&reader->scope, "qk_rope_head_dim");
    reader->rotary_dim = pcfg_integer(reader->rotary_source, 64, 2, MAX_ROTARY_DIM);
    reader->usual.dim = reader->rotary_dim +
                        pcfg_integer(reader->dim_source, 128, 0, MAX_HEAD_DIM - MAX_ROTARY_DIM);
}

bool pcfg_check_split_dim(const pcfg_reader *reader, pcfg_value hidden) {
    const bool fits = reader->usual.dim >= 1 && reader->usual.dim <= MAX_HEAD_DIM;
    if (!fits) {
        pcfg_refuse(hidden, POSENC_ERROR_INVALID,
                    "over num_attention_heads, %d, it must give a head 1 to %d channels",
                    (int)reader->usual.heads, MAX_HEAD_DIM);
    }
    return fits;
}

static void read_head_dim(pcfg_reader *reader, pcfg_value hidden, pcfg_value head_dim) {
    const int64_t split = reader->hidden / reader->usual.heads;
    const int64_t preset = reader->family->head_dim;
    const bool splits = !preset || (pcfg_has(reader, NULL_HEAD_DIM_SPLITS_HIDDEN) &&
                                    pcfg_is_null(&reader->scope, "head_dim"));
    reader->usual.dim = pcfg_integer(head_dim, splits ? split : preset, 1, MAX_HEAD_DIM);
    reader->dim_source = head_dim.json || !splits ? head_dim : hidden;
    if (pcfg_check_split_dim(reader, hidden) && pcfg_has(reader, HEADS_SPLIT_HIDDEN) &&
        reader->usual.dim != split) {
        pcfg_refuse(head_dim, POSENC_ERROR_INVALID,
                    "a %s head is hidden_size / num_attention_heads wide, which is %d",
                    reader->family->name, (int)split);
    }
}

static int64_t read_size(pcfg_value value, int64_t preset, int64_t highest) {
    return pcfg_integer(preset ? value : pcfg_require(value), preset ? preset : 1, 1, highest);
}

static void read_decoder(pcfg_reader *reader, const pcfg_size_keys *keys) {
    const pcfg_family *preset = reader->family;
    const pcfg_value heads = pcfg_get(&reader->scope, keys->decoder_heads);
    reader->encoder_layers = reader->layers;
    reader->layers += pcfg_integer(pcfg_get(&reader->scope, keys->decoder_layers),
                                   preset->decoder_layers ? preset->decoder_layers : reader->layers,
                                   0, MAX_LAYERS);
    reader->decoder_heads = pcfg_integer(heads, preset->decoder_heads, 1, MAX_HEADS);
    if (reader->decoder_heads > reader->hidden) {
        pcfg_refuse(heads, POSENC_ERROR_INVALID, "a width of %d leaves each head no channel",
                    (int)reader->hidden);
    }
}

void pcfg_read_shape(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const pcfg_family *preset = reader->family;
    const pcfg_size_keys alias =
        reader->family->size_keys ? *reader->family->size_keys : (pcfg_size_keys){0};
    const pcfg_value hidden = pcfg_get_either(
        scope, pcfg_has(reader, IGNORES_HIDDEN_SIZE) ? alias.hidden : "hidden_size", alias.hidden);
    pcfg_plan *usual = &reader->usual;

    reader->hidden = read_size(hidden, preset->hidden, MAX_HIDDEN);
    reader->layers = read_size(pcfg_get_either(scope, "num_hidden_layers", alias.layers),
                               preset->layers, MAX_LAYERS);
    const pcfg_value positions = pcfg_get_either(scope, "max_position_embeddings", alias.positions);
    reader->positions = pcfg_integer(positions, preset->positions, 1, MAX_POSITIONS);
    reader->states_positions = positions.json != NULL;
    usual->encodings = pcfg_has(reader, NEVER_ROTATES) || (preset->embedding && !preset->axes)
                           ? 0
                           : POSENC_ENCODING_ROPE;
    usual->heads = read_size(pcfg_get_either(scope, "num_attention_heads", alias.heads),
                             preset->heads, MAX_HEADS);
    usual->key_heads = usual->heads;
    if (!pcfg_has(reader, UNGROUPED_KEYS | LATENT_ATTENTION) && !preset->embedding) {
        const bool grouped = preset->key_heads && !(pcfg_has(reader, NULL_UNGROUPS_KEYS) &&
                                                    pcfg_is_null(scope, "num_key_value_heads"));
        usual->key_heads =
            pcfg_integer(pcfg_get_either(scope, "num_key_value_heads", alias.key_heads),
                         grouped ? preset->key_heads : usual->heads, 1, MAX_HEADS);
    }
    if (pcfg_has(reader, LATENT_ATTENTION)) {
        read_latent_widths(reader);
    } else {
        read_head_dim(reader, hidden, pcfg_get_either(scope, "head_dim", alias.head_dim));
    }
    if (pcfg_has(reader, ENCODER_DECODER)) {
        read_decoder(reader, &alias);
    }
}

static void check_override(pcfg_value value, const void *context) {
    const pcfg_reader *reader = context;
    if (!pcfg_among(value.key, "sliding_window attention_chunk_size intermediate_size") &&
        !(pcfg_has(reader, READS_PER_LAYER_CONFIG) &&
          pcfg_among(value.key, "head_dim num_attention_heads num_key_value_heads"))) {
        pcfg_refuse(value, POSENC_ERROR_UNSUPPORTED, "a single %s layer cannot change that key",
                    reader->family->name);
    }
}

static void read_overrides(pcfg_value value, const void *context) {
    const pcfg_reader *reader = context;
    const size_t digits = strspn(value.key, "0123456789");
    const long layer = strtol(value.key, NULL, 10);
    if (digits == 0 || value.key[digits] != '\0' || layer >= reader->layers) {
        pcfg_refuse(value, POSENC_ERROR_INVALID, "its key must be a layer from 0 to %d",
                    (int)reader->layers - 1);
        return;
    }
    pcfg_scope scope = pcfg_object(value);
    scope.reads = NULL; /* Each layer may have these keys. */
    pcfg_plan *plan = &reader->plans[layer];
    pcfg_each(&scope, check_override, reader);
    plan->dim = pcfg_integer(pcfg_get(&scope, "head_dim"), plan->dim, 1, MAX_HEAD_DIM);
    plan->heads = pcfg_integer(pcfg_get(&scope, "num_attention_heads"), plan->heads, 1, MAX_HEADS);
    plan->key_heads =
        pcfg_integer(pcfg_get(&scope, "num_key_value_heads"), plan->key_heads, 1, MAX_HEADS);
}

void pcfg_read_layer_shapes(pcfg_reader *reader) {
    const pcfg_scope overrides = pcfg_object(pcfg_get(&reader->scope, "per_layer_config"));
    pcfg_each(&overrides, read_overrides, reader);
}
