/* Turns the plan of a whole model into that of one of its towers. */
#include "hooks.h"
#include "json/reader.h"

#include <string.h>

void pcfg_keep_encoder_layers(pcfg_reader *reader) {
    reader->layers = reader->encoder_layers;
}

void pcfg_keep_decoder_layers(pcfg_reader *reader) {
    reader->layers -= reader->encoder_layers;
    memmove(reader->plans, reader->plans + reader->encoder_layers,
            (size_t)reader->layers * sizeof *reader->plans);
    reader->encoder_layers = 0;
    if (reader->layers == 0) {
        pcfg_fail(reader->scope.fault, POSENC_ERROR_UNSUPPORTED, "it has no layers");
    }
}

static void keep_if_indexed(pcfg_plan *plan, bool is_indexed) {
    plan->kind = is_indexed ? plan->kind : KIND_NO_ATTENTION;
}

static bool entry_is(pcfg_value list, int64_t index, const char *name) {
    return pcfg_among(pcfg_string(pcfg_entry(list, index), ""), name);
}

static void read_indexer_sizes(pcfg_reader *reader, pcfg_value heads, pcfg_value dim) {
    const pcfg_value pairing = pcfg_get(&reader->scope, "indexer_rope_interleave");
    const bool is_interleaved = reader->tower->traits & INTERLEAVED_PAIRS;
    reader->indexer =
        (posenc_config_layer_info){.heads = pcfg_integer(heads, reader->tower->heads, 1, MAX_HEADS),
                                   .key_heads = 1,
                                   .dim = pcfg_integer(dim, 128, 1, MAX_HEAD_DIM)};
    if (pcfg_flag(pairing, is_interleaved) != is_interleaved) {
        pcfg_refuse(pairing, POSENC_ERROR_UNSUPPORTED,
                    "transformers overlooks it and vLLM follows it, so the pairing is in doubt");
    }
}

void pcfg_index_every_layer(pcfg_reader *reader) {
    read_indexer_sizes(reader, pcfg_get(&reader->scope, "index_n_heads"),
                       pcfg_get(&reader->scope, "index_head_dim"));
}

void pcfg_index_every_layer_by_indexer_keys(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    read_indexer_sizes(reader, pcfg_require(pcfg_get(scope, "indexer_n_heads")),
                       pcfg_require(pcfg_get(scope, "indexer_head_dim")));
    reader->indexer.key_heads = pcfg_integer(pcfg_get(scope, "indexer_kv_heads"), 1, 1, MAX_HEADS);
}

/* A "shared" layer has no indexer, and takes the choice of the last that has one. By default the
 * first `offset` layers have one, and then every `period`th. */
static void index_full_layers(pcfg_reader *reader, pcfg_value types, int64_t offset,
                              int64_t period) {
    pcfg_index_every_layer(reader);
    const bool listed = pcfg_lists_layers(reader, types);
    for (int64_t i = 0; i < reader->layers; i++) {
        keep_if_indexed(&reader->plans[i], listed ? !entry_is(types, i, "shared")
                                                  : i < offset || (i - offset + 1) % period == 0);
    }
}

void pcfg_index_every_fourth_layer(pcfg_reader *reader) {
    index_full_layers(reader, pcfg_get(&reader->scope, "indexer_types"), 2, 4);
}

void pcfg_index_by_topk_pattern(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const pcfg_value types = pcfg_get_either(scope, "indexer_types", "index_topk_pattern");
    if (!json_object_is_type(types.json, json_type_string)) {
        const int64_t period = pcfg_integer(pcfg_get(scope, "index_topk_freq"), 1, 0, MAX_LAYERS);
        index_full_layers(reader, types,
                          pcfg_integer(pcfg_get(scope, "index_skip_topk_offset"), 2, 0, MAX_LAYERS),
                          period ? period : 1);
        return;
    }
    const char *letters = pcfg_string(types, "");
    pcfg_index_every_layer(reader);
    if ((int64_t)strspn(letters, "FS") < reader->layers) {
        pcfg_refuse(types, POSENC_ERROR_INVALID, "it must have an F or an S for each layer");
    }
    for (int64_t i = 0; i < reader->layers && pcfg_ok(scope); i++) {
        keep_if_indexed(&reader->plans[i], letters[i] == 'F');
    }
}

/* DeepSeek V4 indexes the layers that compress by 4, and not those that compress by 128. */
void pcfg_index_lightly_compressed_layers(pcfg_reader *reader) {
    const pcfg_value types = pcfg_get(&reader->scope, "layer_types");
    const pcfg_value ratios = pcfg_get(&reader->scope, "compress_ratios");
    const bool listed = pcfg_lists_layers(reader, types.json ? types : ratios);
    pcfg_index_every_layer(reader);
    for (int64_t i = 0; i < reader->layers; i++) {
        bool is_indexed = i > 2 && i % 2 == 1;
        if (listed) {
            is_indexed = types.json ? entry_is(types, i, "compressed_sparse_attention")
                                    : pcfg_number(pcfg_entry(ratios, i).json) == 4;
        }
        keep_if_indexed(&reader->plans[i], is_indexed);
    }
}

/* MiniMax M3's old spelling has the sizes in an object, where they come first. */
void pcfg_index_sparse_layers(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const pcfg_scope old = pcfg_object(pcfg_get(scope, "sparse_attention_config"));
    const pcfg_value heads = pcfg_get(&old, "sparse_num_index_heads");
    const pcfg_value dim = pcfg_get(&old, "sparse_index_dim");
    const pcfg_value types = pcfg_get(scope, "layer_types");
    const pcfg_value list = types.json ? types : pcfg_get(&old, "sparse_attention_freq");
    const bool listed = pcfg_lists_layers(reader, list);
    read_indexer_sizes(reader, heads.json ? heads : pcfg_get(scope, "index_n_heads"),
                       dim.json ? dim : pcfg_get(scope, "index_head_dim"));
    for (int64_t i = 0; i < reader->layers; i++) {
        keep_if_indexed(&reader->plans[i],
                        listed &&
                            (types.json ? entry_is(types, i, "indexed_attention minimax_m3_sparse")
                                        : pcfg_flag(pcfg_entry(list, i), false)));
    }
}
