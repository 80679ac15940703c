/* The families that bias their attention scores. */
#include "hooks.h"
#include "json/reader.h"

#include <math.h>

/* An old name for the hidden size, which wins over the new one. */
static void read_n_embed(pcfg_reader *reader) {
    const pcfg_value hidden = pcfg_get(&reader->scope, "n_embed");
    if (hidden.json) {
        const int64_t heads = reader->usual.heads;
        reader->usual.dim = pcfg_integer(hidden, heads, heads, heads * MAX_HEAD_DIM) / heads;
        reader->dim_source = hidden;
    }
}

void pcfg_use_alibi(pcfg_reader *reader) {
    read_n_embed(reader);
    reader->usual.encodings = POSENC_ENCODING_ALIBI;
}

void pcfg_read_multi_query_and_alibi(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    read_n_embed(reader);
    if (pcfg_flag(pcfg_get(scope, "new_decoder_architecture"), false)) {
        reader->usual.key_heads =
            pcfg_integer(pcfg_get(scope, "num_kv_heads"), reader->usual.heads, 1, MAX_HEADS);
    } else if (pcfg_truth(scope, "multi_query", true)) {
        reader->usual.key_heads = 1;
    }
    if (pcfg_flag(pcfg_get(scope, "alibi"), false)) {
        reader->usual.encodings = POSENC_ENCODING_ALIBI;
        reader->alibi.scale = 1 / sqrt((double)reader->usual.dim);
    }
}

void pcfg_read_alibi_in_attn_config(pcfg_reader *reader) {
    const pcfg_scope scope = pcfg_object(pcfg_get(&reader->scope, "attn_config"));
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
        reader->usual.key_heads = 1;
    } else if (!pcfg_among(type, "multihead_attention")) {
        reader->usual.key_heads =
            pcfg_integer(pcfg_require(pcfg_get(&scope, "kv_n_heads")), 1, 1, MAX_HEADS);
    }
    reader->usual.encodings = POSENC_ENCODING_ALIBI;
    reader->alibi.max_bias = (double)pcfg_integer(pcfg_get(&scope, "alibi_bias_max"), 8, 1, 64);
}

void pcfg_use_t5_bias(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const pcfg_value distance = pcfg_get(scope, "relative_attention_max_distance");
    reader->usual.encodings = POSENC_ENCODING_T5;
    reader->t5.buckets =
        pcfg_integer(pcfg_get(scope, "relative_attention_num_buckets"), 32, 4, 1024);
    reader->t5.max_distance = pcfg_integer(distance, 128, 1, MAX_POSITIONS);
    if (reader->t5.max_distance <= reader->t5.buckets / 2) {
        pcfg_refuse(distance, POSENC_ERROR_INVALID,
                    "it must be above half of relative_attention_num_buckets, which is %d",
                    (int)reader->t5.buckets);
    }
}

/* MPNet's buckets are fixed in its code, whatever size the config gives their table. */
void pcfg_add_fixed_t5_bias(pcfg_reader *reader) {
    const pcfg_value buckets = pcfg_get(&reader->scope, "relative_attention_num_buckets");
    if (pcfg_integer(buckets, 32, 1, INT32_MAX) != 32) {
        pcfg_refuse(buckets, POSENC_ERROR_UNSUPPORTED, "the model's code always uses 32");
    }
    reader->usual.encodings = POSENC_ENCODING_T5;
    reader->t5 = (posenc_t5_options){.buckets = 32, .max_distance = 128};
    reader->encoder_layers = reader->layers;
}
