/* SAM's terms for whole rows of a window's cells. A query's scores are then one value for each y
   plus one for each x, which takes a single pass and no look-up for each score. */
#include "encoders/relative/handle.h"

bool penc_has_rows_of_cells(const penc_relative_job *job) {
    const penc_job *scores = &job->scores;
    const int64_t width = job->map->width;
    /* The zeros that stand in for a missing input must fill a row of cells. */
    return job->map->separate_axes && width >= scores->kernels->vector_floats &&
           width <= PENC_ZERO_STRIP_WIDTH && scores->out->dim % width == 0 &&
           scores->keys.offset % width == 0 && !scores->keys.ids &&
           !penc_has_arrays(&scores->tokens) && job->terms.by_query && !job->terms.table &&
           !job->terms.by_key && !job->terms.gate;
}

void penc_add_rows_of_cells(penc_visit *at) {
    const penc_relative_job *job = (const penc_relative_job *)at->job;
    const posenc_tensor *term = job->terms.by_query;
    const int64_t height = job->map->height;
    const int64_t width = job->map->width;
    const penc_score_box box = penc_box_of(at);
    /* A strip is one row of cells. */
    penc_strips strips = penc_score_strips(&box, true, box.keys / width);
    strips.in_step = box.in ? penc_bytes(strips.in_dtype, width) : 0;
    strips.out_step = penc_bytes(strips.out_dtype, width);
    strips.width = width;
    /* These are the term's rows for the first key and a query in the window's first cell. The
       kernel reads a whole vector at each y. That stays inside the term, which goes on to hold at
       least `width` rows of x. */
    const int64_t y_row = height - 1 - at->job->keys.offset / width - job->terms.first_row;
    const int64_t x_row = 2 * height - 1 + width - 1 - job->terms.first_row;
    for (int64_t head = box.head; head < box.head + box.heads; head++) {
        for (int64_t query = box.query; query < box.query + box.queries; query++) {
            const int64_t cell = at->job->tokens.offset + query;
            const penc_sides_arguments sides = {
                .ys = penc_element(term, box.batch, query, head, y_row + cell / width),
                .xs = penc_element(term, box.batch, query, head, x_row + cell % width),
                .dtype = term->dtype,
                .scale = (float)job->terms.scale};
            penc_aim_strips(&strips, &box, box.batch, query, head);
            at->job->kernels->sides(&strips, &sides);
        }
    }
}
