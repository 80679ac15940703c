/* A table alone, on one axis, is a bias for each head and distance, as ALiBi's is. */
#include <math.h>

#include "cpu/bias.h"
#include "encoders/relative/rows.h"

enum { SLOPED_ENTRIES = 256 };

static PENC_NOINLINE void fill_slope(const penc_relative_job *job, const penc_lines *lines,
                                     penc_stretches stretch) {
    for (const int64_t end = stretch.end; stretch.start < end; stretch.start = stretch.end) {
        int32_t rows[SLOPED_ENTRIES + PENC_LINE_MARGIN] = {0};
        stretch.end = penc_min(stretch.start + SLOPED_ENTRIES, end);
        penc_add_stretch_rows(job->scores.kernels, &stretch, job->terms.first_row, rows);
        penc_look_up_table(job, rows, stretch.end - stretch.start, lines->first_head, lines->heads,
                           lines->values + stretch.start, lines->pitch);
    }
}

/* A line's margins pass the rows that the scores reach, so rows are clamped to the table. */
static void fill_from_table(const penc_job *scores, const penc_lines *lines) {
    const penc_relative_job *job = (const penc_relative_job *)scores;
    const posenc_tensor *table = job->terms.table;
    penc_stretches stretch = {.axis = job->map->axes,
                              .length = lines->length,
                              .given = lines->relative,
                              .shift = lines->first};
    while (penc_next_stretch(&stretch)) {
        if (PENC_UNLIKELY(stretch.run->slope != 0)) {
            fill_slope(job, lines, stretch);
            continue;
        }
        float values[PENC_MAX_LINES];
        const int64_t row = penc_row_at(stretch.run, 0);
        const int64_t held = penc_clamp(row - job->terms.first_row, 0, table->seq - 1);
        scores->kernels->import(penc_element(table, 0, held, 0, lines->first_head), table->dtype, 0,
                                values, lines->heads);
        /* Where there is no term, the scale makes this -0, which changes no score. */
        for (int64_t head = 0; row < 0 && head < lines->heads; head++) {
            values[head] = copysignf(0, (float)-job->terms.scale);
        }
        scores->kernels->repeat(values, lines->heads, lines->values + stretch.start, lines->pitch,
                                stretch.end - stretch.start);
    }
}

void penc_add_table_lines(penc_visit *at) {
    const penc_relative_job *job = (const penc_relative_job *)at->job;
    penc_add_bias(at, &(penc_bias){.fill = fill_from_table,
                                   .lowest = job->map->axes->runs->end - 1,
                                   .highest = penc_last_run_start(job->map->axes),
                                   .scale = (float)job->terms.scale});
}
