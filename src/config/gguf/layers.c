/* A model's layers: their heads, and which of them attend, slide and rotate. */
#include "reader.h"

#include <string.h>

static const char sliding_pattern[] = "attention.sliding_window_pattern";

/* The layers that predict further tokens follow the model's own, unless they are all it has. */
static int32_t count_layers(pcfg_gguf *file) {
    const int64_t all = pcfg_gguf_integer(file, "block_count", GGUF_REQUIRED, 1, GGUF_MAX_LAYERS);
    const int64_t predicting = pcfg_gguf_integer(file, "nextn_predict_layers", 0, 0, all);
    return (int32_t)(predicting < all ? all - predicting : all);
}

static bool read_head_counts(pcfg_gguf_reader *reader, const char *name, bool is_required,
                             int32_t *counts) {
    pcfg_gguf *file = &reader->file;
    const pcfg_gguf_key *key = pcfg_gguf_find(file, name);
    const int64_t blocks = pcfg_gguf_integer(file, "block_count", 0, 1, GGUF_MAX_LAYERS);
    if (key && key->is_list && key->length != (uint64_t)blocks) {
        pcfg_gguf_refuse(file, name, POSENC_ERROR_INVALID, "block_count is %d", (int)blocks);
    }
    return pcfg_gguf_integers(file, name, is_required, counts, blocks, MAX_HEADS);
}

static void remove_linear_layers(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    int32_t *is_linear = reader->scratch;
    if (!pcfg_gguf_integers(file, "attention.recurrent_layers", false, is_linear, reader->layers,
                            1)) {
        const int32_t usual = reader->architecture->period;
        const int64_t period = pcfg_gguf_integer(file, "full_attention_interval",
                                                 usual ? usual : GGUF_REQUIRED, 1, INT32_MAX);
        for (int32_t i = 0; i < reader->layers; i++) {
            is_linear[i] = (i + 1) % period != 0;
        }
    }
    for (int32_t i = 0; i < reader->layers; i++) {
        reader->key_heads[i] = is_linear[i] ? 0 : reader->key_heads[i];
    }
}

/* Returns the heads that share out the hidden size: those of the first layer that has any. */
static int32_t read_heads(pcfg_gguf_reader *reader) {
    read_head_counts(reader, "attention.head_count", true, reader->heads);
    if (!read_head_counts(reader, "attention.head_count_kv", false, reader->key_heads)) {
        memcpy(reader->key_heads, reader->heads, sizeof reader->heads);
    }
    if (pcfg_gguf_has(reader, LINEAR_LAYERS)) {
        remove_linear_layers(reader);
    }
    if (reader->heads[0] == 0 && pcfg_gguf_has(reader, HALF_PAIRS | ADJACENT_PAIRS)) {
        pcfg_warn(reader->file.config,
                  "%sattention.head_count starts with 0, so llama.cpp rotates nothing; the layers "
                  "that attend are given the rotation that the file describes",
                  reader->file.prefix);
    }
    for (int32_t i = 0; i < reader->layers; i++) {
        if (reader->heads[i] > 0) {
            return reader->heads[i];
        }
    }
    pcfg_gguf_refuse(&reader->file, "attention.head_count", POSENC_ERROR_INVALID,
                     "some layer must have heads");
    return 1;
}

static void read_widths(pcfg_gguf_reader *reader, int32_t heads) {
    pcfg_gguf *file = &reader->file;
    pcfg_gguf_kind *full = &reader->kinds[GGUF_FULL], *sliding = &reader->kinds[GGUF_SLIDING];
    full->dim =
        pcfg_gguf_integer(file, "attention.key_length", reader->hidden / heads, 1, MAX_HEAD_DIM);
    if (full->dim < 1 || full->dim > MAX_HEAD_DIM) {
        pcfg_gguf_refuse(file, "embedding_length", POSENC_ERROR_INVALID,
                         "each of %d heads must get 1 to %d channels", (int)heads, MAX_HEAD_DIM);
    }
    sliding->dim = pcfg_gguf_integer(file, "attention.key_length_swa", full->dim, 1, MAX_HEAD_DIM);
    full->rotary_dim = pcfg_gguf_integer(file, "rope.dimension_count", full->dim, 0, MAX_HEAD_DIM);
    sliding->rotary_dim =
        pcfg_gguf_integer(file, "rope.dimension_count_swa", full->rotary_dim, 0, MAX_HEAD_DIM);
    if (pcfg_gguf_has(reader, LATENT_ATTENTION)) {
        full->dim = pcfg_gguf_integer(file, "attention.key_length_mla", full->dim, 1, MAX_HEAD_DIM);
        sliding->dim =
            pcfg_gguf_integer(file, "attention.key_length_mla_swa", full->dim, 1, MAX_HEAD_DIM);
    }
}

static void read_sliding_layers(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    const int32_t usual = pcfg_gguf_has(reader, LINEAR_LAYERS) ? 0 : reader->architecture->period;
    if ((usual == 0 && !pcfg_gguf_has(reader, LISTS_SLIDING)) ||
        (pcfg_gguf_has(reader, SLIDES_IF_WINDOW) &&
         pcfg_gguf_integer(file, "attention.sliding_window", 0, 0, MAX_POSITIONS) == 0)) {
        return;
    }
    const pcfg_gguf_key *pattern = pcfg_gguf_find(file, sliding_pattern);
    if (pattern && pattern->is_list) {
        pcfg_gguf_integers(file, sliding_pattern, true, reader->slides, reader->layers, 1);
        return;
    }
    if (usual == 0) {
        pcfg_gguf_refuse(file, sliding_pattern, POSENC_ERROR_INVALID,
                         "it must be a list with a flag for each layer");
    }
    const int64_t period = pcfg_gguf_integer(file, sliding_pattern, usual, 0, INT32_MAX);
    const int64_t full = pcfg_gguf_has(reader, FULL_LAYER_FIRST) ? 0 : period - 1;
    for (int32_t i = 0; i < reader->layers; i++) {
        reader->slides[i] = period == 0 || i % period != full;
    }
}

static void read_rotating_layers(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    const bool any = pcfg_gguf_has(reader, HALF_PAIRS | ADJACENT_PAIRS) &&
                     (!pcfg_gguf_has(reader, ROTATES_IF_FINETUNED) ||
                      pcfg_gguf_integer(file, "rope.scaling.finetuned", 1, 0, 1));
    for (int32_t i = 0; i < reader->layers; i++) {
        reader->rotates[i] = any &&
                             (reader->slides[i] || !pcfg_gguf_has(reader, ONLY_SLIDING_ROTATE)) &&
                             (i % 4 != 3 || !pcfg_gguf_has(reader, EACH_FOURTH_IS_NOPE));
    }
    if (pcfg_gguf_has(reader, READS_ROPE_PATTERN)) {
        pcfg_gguf_integers(file, "attention.rope_pattern", false, reader->rotates, reader->layers,
                           1);
    }
}

void pcfg_gguf_read_layers(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    reader->layers = count_layers(file);
    reader->positions = pcfg_gguf_integer(file, "context_length", GGUF_REQUIRED, 0, MAX_POSITIONS);
    reader->hidden = pcfg_gguf_integer(file, "embedding_length", GGUF_REQUIRED, 1, MAX_HIDDEN);
    read_widths(reader, pcfg_gguf_has(reader, NO_ATTENTION) ? 1 : read_heads(reader));
    read_sliding_layers(reader);
    read_rotating_layers(reader);
}
