/* A table alone, on one axis, is a bias for each head and distance, as ALiBi's is. */
#include <math.h>

#include "encoders/relative/rows.h"

enum { SLOPED_ENTRIES = 256 };

typedef struct {
    penc_bias bias;
    const penc_relative_job *job;
} table_bias;

static PENC_NOINLINE void fill_slope(const penc_relative_job *job, const penc_lines *lines,
                                     penc_stretches line) {
    const penc_kernels *kernels = job->map->bias.machine.kernels;
    const posenc_tensor *table = job->terms.table;
    for (const int64_t end = line.end; line.start < end; line.start = line.end) {
        int32_t rows[SLOPED_ENTRIES + PENC_LINE_MARGIN] = {0};
        line.end = penc_min(line.start + SLOPED_ENTRIES, end);
        penc_add_stretch_rows(kernels, &line, job->terms.first_row, rows);
        kernels->look_up(&(penc_look_up_arguments){
            .tile = {.rows = rows, .held = (int32_t)penc_min(table->seq, PENC_MAX_ROWS)},
            .data = penc_element(table, 0, 0, 0, lines->first_head),
            .dtype = table->dtype,
            .strip_step = penc_bytes(table->dtype, 1),
            .row_step = penc_token_step(table),
            .count = lines->heads,
            .width = line.end - line.start,
            .out = lines->values + line.start,
            .out_pitch = lines->pitch});
    }
}

/* A line's margins pass the rows that the scores reach, so rows are clamped to the table. */
static void fill_from_table(const penc_bias *bias, const penc_lines *lines) {
    const penc_relative_job *job = ((const table_bias *)bias)->job;
    const penc_kernels *kernels = bias->machine.kernels;
    const posenc_tensor *table = job->terms.table;
    penc_stretches line = {.axis = job->map->axes,
                           .length = lines->length,
                           .given = lines->relative,
                           .shift = lines->first};
    while (penc_next_stretch(&line)) {
        if (PENC_UNLIKELY(line.run->slope != 0)) {
            fill_slope(job, lines, line);
            continue;
        }
        float values[PENC_MAX_LINES];
        const int64_t row = penc_row_at(line.run, 0);
        const int64_t held = penc_min(penc_max(row - job->terms.first_row, 0), table->seq - 1);
        kernels->import(penc_element(table, 0, held, 0, lines->first_head), table->dtype, 0, values,
                        lines->heads);
        for (int64_t head = 0; row < 0 && head < lines->heads; head++) {
            values[head] = copysignf(0, -bias->scale); /* scaled, it is -0, which changes nothing */
        }
        kernels->repeat(values, lines->heads, lines->values + line.start, lines->pitch,
                        line.end - line.start);
    }
}

void penc_add_table_lines(const penc_relative_job *job) {
    table_bias table = {job->map->bias, job};
    table.bias.scale = (float)job->terms.scale;
    table.bias.fill = fill_from_table;
    penc_bias_job scores = job->scores;
    scores.bias = &table.bias;
    penc_run_bias_job(&scores);
}
