/* The number of layers, and the number and width of their heads. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

static void read_latent_widths(pcfg_model *model) {
    model->dim_source = pcfg_get(&model->scope, "qk_nope_head_dim");
    model->rotary_source = pcfg_get(&model->scope, "qk_rope_head_dim");
    model->rotary_dim = pcfg_integer(model->rotary_source, 64, 2, MAX_ROTARY_DIM);
    model->usual.dim =
        model->rotary_dim + pcfg_integer(model->dim_source, 128, 0, MAX_HEAD_DIM - MAX_ROTARY_DIM);
}

bool pcfg_check_split_dim(const pcfg_model *model, pcfg_value hidden) {
    const bool fits = model->usual.dim >= 1 && model->usual.dim <= MAX_HEAD_DIM;
    if (!fits) {
        pcfg_refuse(hidden, POSENC_ERROR_INVALID,
                    "over num_attention_heads, %d, it must give a head 1 to %d channels",
                    (int)model->usual.heads, MAX_HEAD_DIM);
    }
    return fits;
}

static void read_head_dim(pcfg_model *model, pcfg_value hidden, pcfg_value head_dim) {
    const int64_t split = model->hidden / model->usual.heads;
    const int64_t preset = model->family->shape.head_dim;
    const bool splits =
        !preset || (pcfg_has(model, NULL_SPLITS) && pcfg_is_null(&model->scope, "head_dim"));
    model->usual.dim = pcfg_integer(head_dim, splits ? split : preset, 1, MAX_HEAD_DIM);
    model->dim_source = head_dim.json || !splits ? head_dim : hidden;
    if (pcfg_check_split_dim(model, hidden) && pcfg_has(model, SPLIT_HEADS) &&
        model->usual.dim != split) {
        pcfg_refuse(head_dim, POSENC_ERROR_INVALID,
                    "a %s head is hidden_size / num_attention_heads wide, which is %d",
                    model->family->name, (int)split);
    }
}

void pcfg_read_shape(pcfg_model *model) {
    const pcfg_scope *scope = &model->scope;
    const pcfg_shape *preset = &model->family->shape;
    const pcfg_aliases alias = model->family->aliases ? *model->family->aliases : (pcfg_aliases){0};
    const pcfg_value hidden = pcfg_get_either(scope, "hidden_size", alias.hidden);
    pcfg_plan *usual = &model->usual;

    model->hidden = pcfg_integer(hidden, preset->hidden, 1, MAX_HIDDEN);
    model->layers = pcfg_integer(pcfg_get_either(scope, "num_hidden_layers", alias.layers),
                                 preset->layers, 1, MAX_LAYERS);
    model->positions =
        pcfg_integer(pcfg_get_either(scope, "max_position_embeddings", alias.positions),
                     preset->positions, 1, MAX_POSITIONS);
    usual->encodings = pcfg_has(model, NO_ROPE) ? 0 : POSENC_ENCODING_ROPE;
    usual->heads = pcfg_integer(pcfg_get_either(scope, "num_attention_heads", alias.heads),
                                preset->heads, 1, MAX_HEADS);
    usual->key_heads = usual->heads;
    if (!pcfg_has(model, UNGROUPED | LATENT)) {
        const bool grouped = preset->key_heads && !(pcfg_has(model, NULL_UNGROUPS) &&
                                                    pcfg_is_null(scope, "num_key_value_heads"));
        usual->key_heads =
            pcfg_integer(pcfg_get_either(scope, "num_key_value_heads", alias.key_heads),
                         grouped ? preset->key_heads : usual->heads, 1, MAX_HEADS);
    }
    if (pcfg_has(model, LATENT)) {
        read_latent_widths(model);
    } else {
        read_head_dim(model, hidden, pcfg_get_either(scope, "head_dim", alias.head_dim));
    }
}

static void check_override(pcfg_value value, const void *context) {
    const pcfg_model *model = context;
    if (!pcfg_among(value.key, "sliding_window attention_chunk_size intermediate_size") &&
        !(pcfg_has(model, LAYER_SHAPES) &&
          pcfg_among(value.key, "head_dim num_attention_heads num_key_value_heads"))) {
        pcfg_refuse(value, POSENC_ERROR_UNSUPPORTED, "a single %s layer cannot change that key",
                    model->family->name);
    }
}

static void read_overrides(pcfg_value value, const void *context) {
    const pcfg_model *model = context;
    const size_t digits = strspn(value.key, "0123456789");
    const long layer = strtol(value.key, NULL, 10);
    if (digits == 0 || value.key[digits] != '\0' || layer >= model->layers) {
        pcfg_refuse(value, POSENC_ERROR_INVALID, "its key must be a layer from 0 to %d",
                    (int)model->layers - 1);
        return;
    }
    const pcfg_scope scope = pcfg_object(value);
    pcfg_plan *plan = &model->plans[layer];
    pcfg_each(&scope, check_override, model);
    plan->dim = pcfg_integer(pcfg_get(&scope, "head_dim"), plan->dim, 1, MAX_HEAD_DIM);
    plan->heads = pcfg_integer(pcfg_get(&scope, "num_attention_heads"), plan->heads, 1, MAX_HEADS);
    plan->key_heads =
        pcfg_integer(pcfg_get(&scope, "num_key_value_heads"), plan->key_heads, 1, MAX_HEADS);
}

void pcfg_read_layer_shapes(pcfg_model *model) {
    const pcfg_scope overrides = pcfg_object(pcfg_get(&model->scope, "per_layer_config"));
    pcfg_each(&overrides, read_overrides, model);
}
