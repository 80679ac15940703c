#include "front_end.h"
#include "reader.h"

#include <stdlib.h>
#include <string.h>

static const char architecture_key[] = "general.architecture";

bool pcfg_is_gguf(const char *start, size_t length) {
    return length >= 4 && memcmp(start, "GGUF", 4) == 0;
}

/* The keys keep the prefix of the file's own architecture, whichever it is read as. */
static void choose_architecture(pcfg_gguf_reader *reader, const char *wanted) {
    pcfg_gguf *file = &reader->file;
    if (strcmp(pcfg_gguf_string(file, "general.type", "model").text, "adapter") == 0) {
        pcfg_gguf_refuse(file, "general.type", POSENC_ERROR_UNSUPPORTED,
                         "give the file of the model that it adapts");
    }
    const pcfg_excerpt own = pcfg_gguf_string(file, architecture_key, NULL);
    const pcfg_gguf_architecture *row = pcfg_gguf_architecture_named(wanted ? wanted : own.text);
    if (wanted && (!row || row->refusal)) {
        pcfg_fail(&file->config->fault, POSENC_ERROR_UNSUPPORTED,
                  "family is \"%s\"; for a GGUF file it must be a supported architecture of "
                  "llama.cpp, such as \"llama\" or \"qwen2\"",
                  pcfg_quote(wanted).text);
    } else if (!row) {
        pcfg_gguf_refuse(file, architecture_key, POSENC_ERROR_UNSUPPORTED,
                         "that is not known, but posenc_config_load_as() can read the file as an "
                         "architecture that is");
    } else if (row->refusal) {
        pcfg_gguf_refuse(file, architecture_key, POSENC_ERROR_UNSUPPORTED,
                         "that is not supported: %s", row->refusal);
    }
    reader->architecture = row;
    reader->is_forced = wanted && strcmp(wanted, own.text) != 0;
    snprintf(file->prefix, sizeof file->prefix, "%s.", own.text);
}

static void read_alibi(pcfg_gguf_reader *reader) {
    const char *key = "attention.max_alibi_bias";
    if (pcfg_gguf_has(reader, FIXED_ALIBI)) {
        reader->max_alibi_bias = 8;
    } else if (pcfg_gguf_has(reader, READS_ALIBI)) {
        reader->max_alibi_bias = pcfg_gguf_number(&reader->file, key, 0);
    }
    if (reader->max_alibi_bias > 64) {
        pcfg_gguf_refuse(&reader->file, key, POSENC_ERROR_INVALID, "it must be at most 64");
    }
}

/* A decoder's layers have the heads of the encoder's first. */
static pcfg_layer layer_at(const pcfg_gguf_reader *reader, int32_t index, int64_t buckets) {
    const int32_t i = index < reader->layers ? index : 0;
    const bool slides = reader->slides[i];
    pcfg_layer layer = {.info = {.dim = reader->kinds[slides].dim}};
    if (!reader->heads[i] || !reader->key_heads[i]) {
        return layer;
    }
    const int32_t heads = reader->heads[i];
    layer.info.heads = heads;
    layer.info.key_heads = pcfg_gguf_has(reader, LATENT_ATTENTION) ? heads : reader->key_heads[i];
    if (reader->rotates[i]) {
        layer.rope = reader->rotations[slides];
    }
    if (!reader->rotates[i] || !reader->only_nope_has_temperature) {
        layer.temperature = reader->temperature;
    }
    if (reader->max_alibi_bias > 0) {
        layer.alibi = (posenc_alibi_options){.heads = heads, .max_bias = reader->max_alibi_bias};
    }
    if (buckets) {
        layer.t5 = (posenc_t5_options){.bidirectional = index < reader->layers,
                                       .heads = heads,
                                       .buckets = buckets,
                                       .max_distance = 128};
    }
    return layer;
}

static void describe_layers(pcfg_gguf_reader *reader, posenc_config *config, int32_t first,
                            int32_t count) {
    pcfg_gguf *file = &reader->file;
    int64_t buckets = 0;
    if (pcfg_gguf_has(reader, T5_BIAS)) {
        buckets =
            pcfg_gguf_integer(file, "attention.relative_buckets_count", GGUF_REQUIRED, 4, 254);
        config->has_t5_table_per_layer = pcfg_gguf_tensor_for(file, TENSOR_SECOND_T5_TABLE);
    }
    char source[GGUF_NAME_BYTES + sizeof "rope"];
    snprintf(source, sizeof source, "%srope", file->prefix);
    pcfg_begin_layers(config, reader->architecture->name, count, reader->positions);
    for (int32_t i = 0; i < count; i++) {
        pcfg_set_layer(config, i, layer_at(reader, first + i, buckets), source);
    }
}

static void describe_tower(pcfg_gguf_reader *reader, const char *name, int32_t first,
                           int32_t count) {
    posenc_config *tower = pcfg_add_tower(reader->file.config, name);
    if (tower) {
        describe_layers(reader, tower, first, count);
    }
}

/* The converter cuts off the rows before position 0, such as RoBERTa's padding row. */
static void describe_table(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    const int64_t dim = pcfg_gguf_integer(file, "embedding_length", 0, 1, MAX_EMBEDDING_DIM);
    const int64_t rows = pcfg_gguf_integer(file, "context_length", 0, 1, INT32_MAX);
    const pcfg_gguf_tensor *table = &file->tensors[TENSOR_POSITION_TABLE];
    if (table->name && (table->rows != (uint64_t)rows || table->columns != (uint64_t)dim)) {
        pcfg_gguf_refuse(file, "context_length", POSENC_ERROR_INVALID,
                         "%s must have that many rows of %d, and has %llu of %llu", table->name,
                         (int)dim, (unsigned long long)table->rows,
                         (unsigned long long)table->columns);
    }
    file->config->learned = (posenc_learned_options){.dim = dim, .max_positions = rows};
}

static void describe_model(pcfg_gguf_reader *reader) {
    pcfg_fail(&reader->file.config->placement_fault, POSENC_ERROR_UNSUPPORTED,
              "a GGUF file does not say how patches are placed, as its config.json does");
    if (reader->adds_table || pcfg_gguf_has(reader, POSITION_TABLE)) {
        describe_table(reader);
    }
    describe_layers(reader, reader->file.config, 0, reader->layers + reader->decoder_layers);
    if (reader->decoder_layers) {
        describe_tower(reader, "encoder", 0, reader->layers);
        describe_tower(reader, "decoder", reader->layers, reader->decoder_layers);
    }
}

static void read_model(pcfg_gguf_reader *reader) {
    pcfg_gguf_hook *const steps[] = {
        pcfg_gguf_read_layers,      pcfg_gguf_read_scaling,  read_alibi,
        reader->architecture->hook, pcfg_gguf_fit_rotations, describe_model,
        pcfg_gguf_check_unread};
    for (size_t i = 0; i < PCFG_COUNT(steps) && pcfg_gguf_ok(&reader->file); i++) {
        if (steps[i]) {
            steps[i](reader);
        }
    }
}

void pcfg_read_gguf(pcfg_bytes bytes, const char *path, const char *architecture) {
    pcfg_gguf_reader *reader = pcfg_allocate(bytes.config, 1, sizeof *reader);
    if (!reader) {
        free(bytes.buffer);
        return;
    }
    reader->file = (pcfg_gguf){.config = bytes.config, .bytes = bytes, .path = path};
    pcfg_gguf_read_header(&reader->file);
    pcfg_gguf_require_first_shard(&reader->file);
    choose_architecture(reader, architecture);
    if (reader->architecture) {
        read_model(reader);
    }
    pcfg_gguf_release(&reader->file);
    free(reader);
}
