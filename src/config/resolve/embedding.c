/* The learned table or the sinusoids that a model adds to its embeddings. */
#include "resolver.h"

#include <math.h>

enum { MAX_TABLE_ROW = 1 << 30, MAX_TABLE_SIDE = 32768 };

static void read_table_grid(pcfg_rules *rules, posenc_learned_options *table) {
    const int resampling = pcfg_choice(pcfg_fact(rules, "RESAMPLING"), "bilinear bicubic");
    if (resampling) {
        table->grid_height = pcfg_size(rules, "TABLE_HEIGHT", MAX_TABLE_SIDE);
        table->grid_width = pcfg_size(rules, "TABLE_WIDTH", MAX_TABLE_SIDE);
        table->interpolation =
            resampling == 1 ? POSENC_INTERPOLATION_BILINEAR : POSENC_INTERPOLATION_BICUBIC;
        table->antialias = pcfg_is(rules, "ANTIALIAS");
        table->align_corners = pcfg_is(rules, "ALIGN_CORNERS");
    }
}

/* A model that has sinusoids keeps them in a table too, with the same offset and padding. */
static void read_sinusoids(pcfg_rules *rules, const posenc_learned_options *table,
                           posenc_sinusoidal_options *sinusoids) {
    const pcfg_value *dim = pcfg_fact(rules, "TABLE_DIM");
    const bool shifts = pcfg_is(rules, "SINUSOIDS_END_AT_BASE");
    *sinusoids = (posenc_sinusoidal_options){
        .dim = table->dim,
        .order = POSENC_ORDER_SIN_COS,
        .exponent_shift = shifts,
        .zero_pad = shifts && table->dim % 2,
        .input_scale = table->input_scale,
        .position_offset = table->row_offset,
        .has_padding = table->has_padding,
        .padding_position = table->padding_position,
        .axis_count = (int32_t)pcfg_integer(pcfg_fact(rules, "SINUSOID_AXES"), 0, 2, MAX_AXES)};
    if (shifts && table->dim < 4) {
        pcfg_refuse(dim, POSENC_ERROR_INVALID, "these sinusoids need at least 4 channels");
    } else if (sinusoids->axis_count && table->dim % (2 * (int64_t)sinusoids->axis_count) != 0) {
        pcfg_refuse(dim, POSENC_ERROR_INVALID, "sinusoids over %d axes need a multiple of %d",
                    (int)sinusoids->axis_count, 2 * (int)sinusoids->axis_count);
    }
}

int64_t pcfg_resolve_embedding(pcfg_rules *rules) {
    posenc_config *config = rules->source.config;
    const int kind = pcfg_choice(pcfg_fact(rules, "TABLE"), "learned sinusoids");
    config->table_refusal = pcfg_string(pcfg_fact(rules, "TABLE_REFUSAL"));
    config->sinusoid_refusal = pcfg_string(pcfg_fact(rules, "SINUSOID_REFUSAL"));
    if (!kind) {
        return 0;
    }
    const pcfg_value *padding = pcfg_fact(rules, "PADDING_ROW");
    const int64_t padding_row = pcfg_integer(padding, 0, -1, MAX_TABLE_ROW);
    posenc_learned_options table = {
        .dim = pcfg_required_size(rules, "TABLE_DIM", MAX_EMBEDDING_DIM),
        .row_offset = (int32_t)pcfg_integer(pcfg_fact(rules, "FIRST_ROW"), 0, 0, MAX_TABLE_ROW + 1),
        .has_padding = padding->type != IS_ABSENT};
    table.padding_position = table.has_padding ? padding_row - table.row_offset : 0;
    table.input_scale = pcfg_is(rules, "SCALES_TOKENS") ? sqrt((double)table.dim) : 0;
    read_table_grid(rules, &table);
    const pcfg_value *positions = pcfg_fact(rules, "TABLE_POSITIONS");
    table.max_positions =
        pcfg_integer(kind == 1 ? pcfg_require(positions) : positions, 0, 1, MAX_POSITIONS);
    if (kind == 1) {
        config->learned = table;
    } else {
        read_sinusoids(rules, &table, &config->sinusoidal);
    }
    return table.max_positions;
}
