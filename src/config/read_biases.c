/* The families that bias their attention scores. */
#include "model.h"
#include "readers.h"

#include <math.h>

/* An old name for the hidden size, which wins over the new one. */
static void read_n_embed(pcfg_model *model) {
    const pcfg_value hidden = pcfg_get(&model->scope, "n_embed");
    if (hidden.json) {
        const int64_t heads = model->usual.heads;
        model->usual.dim = pcfg_integer(hidden, heads, heads, heads * MAX_HEAD_DIM) / heads;
        model->dim_source = hidden;
    }
}

void pcfg_read_bloom(pcfg_model *model) {
    read_n_embed(model);
    model->usual.encodings = POSENC_ENCODING_ALIBI;
}

void pcfg_read_falcon(pcfg_model *model) {
    const pcfg_scope *scope = &model->scope;
    read_n_embed(model);
    if (pcfg_flag(pcfg_get(scope, "new_decoder_architecture"), false)) {
        model->usual.key_heads =
            pcfg_integer(pcfg_get(scope, "num_kv_heads"), model->usual.heads, 1, MAX_HEADS);
    } else if (pcfg_flag(pcfg_get(scope, "multi_query"), true)) {
        model->usual.key_heads = 1;
    }
    if (pcfg_flag(pcfg_get(scope, "alibi"), false)) {
        model->usual.encodings = POSENC_ENCODING_ALIBI;
        model->alibi.scale = 1 / sqrt((double)model->usual.dim);
    }
}

void pcfg_read_mpt(pcfg_model *model) {
    const pcfg_scope scope = pcfg_object(pcfg_get(&model->scope, "attn_config"));
    const char *type = pcfg_string(pcfg_get(&scope, "attn_type"), "multihead_attention");
    if (!pcfg_flag(pcfg_get(&scope, "alibi"), true)) {
        pcfg_refuse(pcfg_get(&scope, "alibi"), POSENC_ERROR_UNSUPPORTED,
                    "only MPT's ALiBi is supported");
    }
    if (pcfg_flag(pcfg_get(&scope, "rope"), false)) {
        pcfg_refuse(pcfg_get(&scope, "rope"), POSENC_ERROR_UNSUPPORTED,
                    "only MPT's ALiBi is supported");
    }
    if (pcfg_among(type, "multiquery_attention")) {
        model->usual.key_heads = 1;
    } else if (!pcfg_among(type, "multihead_attention")) {
        model->usual.key_heads =
            pcfg_integer(pcfg_require(pcfg_get(&scope, "kv_n_heads")), 1, 1, MAX_HEADS);
    }
    model->usual.encodings = POSENC_ENCODING_ALIBI;
    model->alibi.max_bias = (double)pcfg_integer(pcfg_get(&scope, "alibi_bias_max"), 8, 1, 64);
}

void pcfg_read_t5(pcfg_model *model) {
    const pcfg_scope *scope = &model->scope;
    const pcfg_value distance = pcfg_get(scope, "relative_attention_max_distance");
    model->usual.encodings = POSENC_ENCODING_T5;
    model->t5.buckets =
        pcfg_integer(pcfg_get(scope, "relative_attention_num_buckets"), 32, 4, 1024);
    model->t5.max_distance = pcfg_integer(distance, 128, 1, MAX_POSITIONS);
    if (model->t5.max_distance <= model->t5.buckets / 2) {
        pcfg_refuse(distance, POSENC_ERROR_INVALID,
                    "it must be above half of relative_attention_num_buckets, which is %d",
                    (int)model->t5.buckets);
    }
    model->encoder_layers = model->layers;
    model->layers +=
        pcfg_integer(pcfg_get(scope, "num_decoder_layers"), model->layers, 0, MAX_LAYERS);
}
