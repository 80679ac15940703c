/* The learned table or the sinusoids that a model adds to its embeddings. */
#include "reader.h"

#include <math.h>

/* A size in pixels is one number, or a height and a width. */
static int64_t read_side(const pcfg_scope *scope, const char *key, int side, int64_t fallback) {
    pcfg_value value = pcfg_get(scope, key);
    if (json_object_is_type(value.json, json_type_array)) {
        if (pcfg_length(value) != 2) {
            pcfg_refuse(value, POSENC_ERROR_INVALID, "a list must hold a height and a width");
        }
        value = pcfg_entry(value, side);
    }
    return pcfg_integer(value, fallback, 1, 32768);
}

static void read_grid(const pcfg_reader *reader, posenc_learned_options *table) {
    const pcfg_family *family = reader->family;
    const pcfg_scope *scope = &reader->scope;
    int64_t sides[2];
    if (family->patches) {
        const pcfg_value value = pcfg_get_either(
            scope, "num_patches", family->size_keys ? family->size_keys->patches : NULL);
        const int64_t patches = pcfg_integer(value, family->patches, 1, 1 << 30);
        sides[0] = sides[1] = (int64_t)sqrt((double)patches);
        if (sides[0] * sides[1] != patches) {
            pcfg_refuse(value, POSENC_ERROR_INVALID, "the patches must make a square");
        }
    } else {
        for (int i = 0; i < 2; i++) {
            sides[i] = read_side(scope, "image_size", i, family->image_size) /
                       read_side(scope, "patch_size", i, family->patch_size);
        }
        if (sides[0] * sides[1] == 0) {
            pcfg_refuse(pcfg_get(scope, "image_size"), POSENC_ERROR_INVALID,
                        "the image must be no smaller than patch_size");
        }
    }
    table->max_positions = family->class_tokens + sides[0] * sides[1];
    if (pcfg_has(reader, CLASS_TOKEN_COMES_LAST)) {
        return;
    }
    table->grid_height = sides[0];
    table->grid_width = sides[1];
    table->interpolation = pcfg_has(reader, RESAMPLES_BILINEARLY) ? POSENC_INTERPOLATION_BILINEAR
                                                                  : POSENC_INTERPOLATION_BICUBIC;
    table->antialias = pcfg_has(reader, RESAMPLES_WITH_ANTIALIAS);
    table->align_corners = pcfg_has(reader, RESAMPLES_CORNER_TO_CORNER);
}

static void read_padding(const pcfg_reader *reader, posenc_learned_options *table) {
    const int32_t first_row = reader->family->first_row;
    int32_t row = first_row - 1;
    if (pcfg_has(reader, FIRST_ROW_FOLLOWS_PAD_TOKEN | ZERO_ROW_AT_PAD_TOKEN)) {
        const pcfg_value token = pcfg_get(&reader->scope, "pad_token_id");
        row = (int32_t)pcfg_integer(first_row ? token : pcfg_require(token), row, 0, 1 << 30);
    }
    table->row_offset = pcfg_has(reader, FIRST_ROW_FOLLOWS_PAD_TOKEN) ? row + 1 : first_row;
    table->has_padding = pcfg_has(reader, FIRST_ROW_FOLLOWS_PAD_TOKEN | ZERO_ROW_AT_PAD_TOKEN |
                                              MAX_POSITIONS_COUNTS_ALL_ROWS);
    table->padding_position = table->has_padding ? row - table->row_offset : 0;
    if (pcfg_has(reader, MAX_POSITIONS_COUNTS_ALL_ROWS)) {
        table->max_positions -= table->row_offset;
    }
    if (table->max_positions < 1) {
        pcfg_refuse(pcfg_get(&reader->scope, "max_position_embeddings"), POSENC_ERROR_INVALID,
                    "it must leave a row after the padding row, %d", (int)row);
    }
}

static void read_width(const pcfg_reader *reader, pcfg_embedding embedding,
                       posenc_learned_options *table) {
    const pcfg_scope *scope = &reader->scope;
    const pcfg_size_keys *keys =
        reader->family->size_keys ? reader->family->size_keys : &(pcfg_size_keys){0};
    pcfg_value width = pcfg_get(scope, keys->embedding_dim);
    table->dim = pcfg_integer(width, reader->hidden, 1, MAX_HIDDEN);
    width = width.json ? width : pcfg_get_either(scope, "hidden_size", keys->hidden);
    const int fewest = embedding == FAIRSEQ_SINUSOIDS ? 4 : 1;
    if (table->dim < fewest || table->dim > MAX_EMBEDDING_DIM) {
        pcfg_refuse(width, POSENC_ERROR_INVALID, "this embedding needs %d to %d channels", fewest,
                    MAX_EMBEDDING_DIM);
    } else if (embedding == GRID_SINUSOIDS && table->dim % 4 != 0) {
        pcfg_refuse(width, POSENC_ERROR_INVALID, "sinusoids over two axes need a multiple of 4");
    }
    bool scales = pcfg_has(reader, SCALES_TOKENS);
    if (pcfg_has(reader, READS_SCALE_EMBEDDING)) {
        scales = pcfg_truth(scope, "scale_embedding", scales);
    }
    table->input_scale = scales ? sqrt((double)table->dim) : 0;
}

/* A model that has sinusoids keeps them in a table too, with the same offset and padding. */
static posenc_sinusoidal_options sinusoids_of(const posenc_learned_options *table,
                                              pcfg_embedding embedding) {
    const bool is_grid = embedding == GRID_SINUSOIDS; /* Its class token gets zeros. */
    return (posenc_sinusoidal_options){.dim = table->dim,
                                       .order = POSENC_ORDER_SIN_COS,
                                       .exponent_shift = embedding == FAIRSEQ_SINUSOIDS,
                                       .zero_pad = embedding == FAIRSEQ_SINUSOIDS && table->dim % 2,
                                       .input_scale = table->input_scale,
                                       .position_offset = table->row_offset,
                                       .has_padding = table->has_padding || is_grid,
                                       .padding_position = is_grid ? -1 : table->padding_position,
                                       .axis_count = is_grid ? 2 : 0};
}

void pcfg_read_embedding(pcfg_reader *reader) {
    const pcfg_family *family = reader->family;
    pcfg_embedding embedding = family->embedding;
    posenc_learned_options table = {.max_positions = reader->positions};
    reader->config->table_refusal = family->table_refusal;
    if (!embedding) {
        return;
    }
    /* The whole of an encoder-decoder model has its decoder's embedding. */
    if (reader->layers == reader->encoder_layers && family->encoder_embedding) {
        embedding = family->encoder_embedding;
        table.max_positions = pcfg_integer(pcfg_get(&reader->scope, "max_source_positions"),
                                           family->encoder_positions, 1, MAX_POSITIONS);
    } else if (family->patch_size || family->patches) {
        read_grid(reader, &table);
        reader->config->placement = (pcfg_placement){embedding == GRID_SINUSOIDS ? "xy" : "i",
                                                     NO_TEXT, .first_index = family->class_tokens};
    }
    read_padding(reader, &table);
    read_width(reader, embedding, &table);
    reader->positions = table.max_positions;
    if (embedding == LEARNED_TABLE) {
        reader->config->learned = table;
    } else {
        reader->config->sinusoidal = sinusoids_of(&table, embedding);
    }
}
