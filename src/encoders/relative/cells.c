/* SAM's terms for whole rows of a window's cells. A query's scores are then one value for each y
   plus one for each x, which takes a single pass and no look-up for each score. */
#include "cpu/threads.h"
#include "encoders/relative/handle.h"

enum { MOST_CELLS_ALONG = 256 };

bool penc_has_rows_of_cells(const penc_relative_job *job) {
    const penc_bias_job *scores = &job->scores;
    const int64_t width = job->map->width;
    const int64_t keys = scores->out->dim;
    /* A narrower output is rounded after each axis. */
    return job->map->separate_axes && width >= job->map->bias.machine.kernels->vector_floats &&
           width <= MOST_CELLS_ALONG && keys <= width * MOST_CELLS_ALONG && keys % width == 0 &&
           scores->call.key_offset % width == 0 && !scores->call.key_ids &&
           !penc_has_arrays(&scores->positions.queries) && job->terms.by_query &&
           !job->terms.table && !job->terms.by_key && !job->terms.gate &&
           scores->out->dtype == POSENC_F32 && (!scores->in || scores->in->dtype == POSENC_F32);
}

/* Widens `count` of a query's values, from `row` of the map downward. */
static void read_side(const penc_relative_job *job, const char *query, int64_t row, int64_t count,
                      float *values) {
    const int32_t dtype = job->terms.by_query->dtype;
    job->map->bias.machine.kernels->look_up(
        &(penc_look_up_arguments){.data = query + penc_bytes(dtype, row - job->terms.first_row),
                                  .dtype = dtype,
                                  .key_step = -penc_bytes(dtype, 1),
                                  .count = 1,
                                  .width = count,
                                  .out = values});
}

static void add_to_query(const penc_relative_job *job, int64_t batch, int64_t query, int64_t head) {
    const posenc_tensor *in = job->scores.in;
    const posenc_tensor *out = job->scores.out;
    const int64_t width = job->map->width;
    const int64_t height = job->map->cells / width;
    const int64_t cell = job->scores.call.offset + query;
    const char *terms = penc_element(job->terms.by_query, batch, query, head, 0);
    const penc_strips strips = {.in = in ? penc_element(in, batch, query, head, 0)
                                         : (const char *)penc_zero_strip,
                                .out = penc_element(out, batch, query, head, 0),
                                .in_step = in ? penc_bytes(POSENC_F32, width) : 0,
                                .out_step = penc_bytes(POSENC_F32, width),
                                .count = out->dim / width,
                                .width = width};
    float ys[MOST_CELLS_ALONG];
    float xs[MOST_CELLS_ALONG];
    read_side(job, terms, cell / width - job->scores.call.key_offset / width + height - 1,
              strips.count, ys);
    read_side(job, terms, 2 * height - 1 + cell % width + width - 1, width, xs);
    job->map->bias.machine.kernels->add_sides(&strips, ys, xs, (float)job->terms.scale);
}

static void cells_portion(const void *context, penc_portion portion) {
    const penc_relative_job *job = context;
    const posenc_tensor *out = job->scores.out;
    const int64_t total = out->batch * out->heads * out->seq;
    const int64_t end = penc_portion_end(total, portion);
    for (int64_t n = penc_portion_start(total, portion); n < end; n++) {
        add_to_query(job, n / out->seq / out->heads, n % out->seq, n / out->seq % out->heads);
    }
}

void penc_add_rows_of_cells(const penc_relative_job *job) {
    if (!penc_is_empty(job->scores.out)) {
        penc_run(&job->map->bias.machine, &job->scores.call, penc_view_bytes(job->scores.out),
                 cells_portion, job);
    }
}
