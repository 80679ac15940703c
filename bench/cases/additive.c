/* Sinusoidal and learned encodings, added to embeddings. */
#include "additive.h"

#include "../harness/buffers.h"
#include "../peers/peer.h"
#include "reference/sinusoidal.h"
#include "suites.h"

#include <math.h>
#include <string.h>

/* All buffers hold the same values, so without it a token would equal its own row. */
enum { ROW_OFFSET = 2 };

static const additive_case CASES[] = {
    {"8x512-width-768", 8, 512, 768, 0},
    {"1x512-width-768", 1, 512, 768, 0},
    {"1x2048-width-1024", 1, 2048, 1024, 2048},
    {"1x512-width-768-uncached", 1, 512, 768, -1},
};

typedef struct {
    posenc_sinusoidal *sinusoidal;
    posenc_learned *learned;
    posenc_tensor in, out;
} additive_job;

static void run_sinusoidal(void *state) {
    const additive_job *job = state;
    posenc_error error;
    bench_require(posenc_sinusoidal_apply(job->sinusoidal, &job->in, &job->out, 0, &error), &error);
}

static void run_learned(void *state) {
    const additive_job *job = state;
    posenc_error error;
    bench_require(posenc_learned_apply(job->learned, &job->in, &job->out, 0, &error), &error);
}

static void find_encoding(const additive_job *job, int64_t position, double *encoding) {
    const posenc_sinusoidal_options options = {.dim = job->in.dim};
    if (job->sinusoidal) {
        reference_sinusoids(&options, (double)position, encoding);
    }
    for (int64_t channel = 0; job->learned && channel < job->in.dim; channel++) {
        encoding[channel] = buffer_value((size_t)((position + ROW_OFFSET) * job->in.dim + channel));
    }
}

/* The largest error, over the most that the sum could be. */
static double error_of_one_call(void *state, const bench_contender *contender) {
    const additive_job *job = state;
    int64_t tokens = job->in.batch * job->in.seq;
    memset(job->out.data, 0, dtype_bytes(job->out.dtype, (size_t)(tokens * job->out.dim)));
    contender->run(contender->state);
    double worst = 0, *encoding = buffer_new((size_t)job->in.dim * sizeof *encoding, 0);
    for (int64_t token = 0; token < tokens; token = next_checked_token(token, tokens)) {
        find_encoding(job, token % job->in.seq, encoding);
        for (int64_t channel = 0; channel < job->in.dim; channel++) {
            size_t i = (size_t)(token * job->in.dim + channel);
            double x = buffer_value(i), added = encoding[channel];
            double miss = fabs(buffer_read(job->out.data, job->out.dtype, i) - (x + added));
            worst = worse_error(worst, miss / (fabs(x) + fmax(1, fabs(added))));
        }
    }
    buffer_free(encoding);
    return worst;
}

/* A peer gets the encoding's rows ready made. */
static void add_peers(const bench *b, bench_row *row, const additive_job *job,
                      posenc_tensor table) {
    table.data = (char *)table.data + dtype_bytes(table.dtype, (size_t)(ROW_OFFSET * table.dim));
    table.seq -= ROW_OFFSET;
    if (job->sinusoidal) {
        posenc_error error;
        bench_require(posenc_sinusoidal_apply(job->sinusoidal, NULL, &table, 0, &error), &error);
    }
    peer_work work = {.kind = WORK_SUM, .threads = 1, .in = {job->in, table}, .out = {job->out}};
    peers_add_checked(b, row, &work, error_of_one_call, row->contenders[0].tolerance);
}

void additive_row(bench *b, const char *prefix, const additive_case *c, int32_t dtype, bool learned,
                  bool with_peers) {
    bench_row row;
    if ((learned && c->cache_positions < 0) ||
        !bench_wanted(b, &row, "%s%s/%s", prefix, c->name, dtype_name(dtype))) {
        return;
    }
    additive_job job = {.in = buffer_view(dtype, c->batch, c->seq, 1, c->dim),
                        .out = buffer_view(dtype, c->batch, c->seq, 1, c->dim)};
    posenc_tensor weights = buffer_view(dtype, 1, c->seq + ROW_OFFSET, 1, c->dim);
    posenc_error error;
    if (learned) {
        posenc_learned_options options = {.size = sizeof options,
                                          .threads = 1,
                                          .isa = b->isa,
                                          .row_offset = ROW_OFFSET,
                                          .weights = &weights};
        bench_require(posenc_learned_create(&options, &job.learned, &error), &error);
    } else {
        posenc_sinusoidal_options options = {.size = sizeof options,
                                             .threads = 1,
                                             .isa = b->isa,
                                             .dim = c->dim,
                                             .cache_positions = c->cache_positions};
        bench_require(posenc_sinusoidal_create(&options, &job.sinusoidal, &error), &error);
    }

    row.bytes = (size_t)(c->batch * c->seq * c->dim) * dtype_size(dtype);
    row.state = &job;
    bench_contender *libposenc =
        bench_add(&row, "libposenc", learned ? run_learned : run_sinusoidal, &job);
    libposenc->error = error_of_one_call(&job, libposenc);
    libposenc->tolerance = 2.5e-7 + dtype_rounding(dtype);
    bench_add_memcpy(&row, "memcpy", job.out.data, job.in.data, 1)->target = 1.5;
    if (with_peers) {
        add_peers(b, &row, &job, weights);
    }
    bench_measure(b, &row);

    posenc_learned_destroy(job.learned);
    posenc_sinusoidal_destroy(job.sinusoidal);
    buffer_free(job.in.data);
    buffer_free(job.out.data);
    buffer_free(weights.data);
}

typedef struct {
    posenc_learned *handle;
    int64_t height, width;
    posenc_tensor out;
} resample_job;

static void run_resample(void *state) {
    const resample_job *job = state;
    posenc_error error;
    bench_require(posenc_learned_resample(job->handle, job->height, job->width, &job->out, &error),
                  &error);
}

/* Bicubic and antialiased. All the table's rows are alike, so the result's must be too. */
static void resample_row(bench *b, int from_height, int from_width, int height, int width,
                         int dim) {
    bench_row row;
    if (!bench_wanted(b, &row, "resample/%dx%d-to-%dx%d-width-%d", from_height, from_width, height,
                      width, dim)) {
        return;
    }
    const posenc_tensor table =
        buffer_view(POSENC_F32, 1, (int64_t)from_height * from_width, 1, dim);
    for (int64_t i = 0; i < table.seq * dim; i++) {
        buffer_write(table.data, POSENC_F32, (size_t)i, (float)buffer_value((size_t)(i % dim)));
    }
    const posenc_learned_options options = {.size = sizeof options,
                                            .threads = 1,
                                            .isa = b->isa,
                                            .weights = &table,
                                            .interpolation = POSENC_INTERPOLATION_BICUBIC,
                                            .antialias = 1,
                                            .grid_height = from_height,
                                            .grid_width = from_width};
    resample_job job = {NULL, height, width,
                        buffer_view(POSENC_F32, 1, (int64_t)height * width, 1, dim)};
    posenc_error error;
    bench_require(posenc_learned_create(&options, &job.handle, &error), &error);
    bench_contender *libposenc = bench_add(&row, "libposenc", run_resample, &job);
    run_resample(&job);
    for (int64_t i = 0; i < job.out.seq * dim; i++) {
        const double miss =
            buffer_read(job.out.data, POSENC_F32, (size_t)i) - buffer_value((size_t)(i % dim));
        libposenc->error = worse_error(libposenc->error, fabs(miss));
    }
    libposenc->tolerance = 1e-5;
    const posenc_tensor copy = buffer_view(POSENC_F32, 1, job.out.seq, 1, dim);
    row.bytes = (size_t)(job.out.seq * dim) * sizeof(float);
    bench_add_memcpy(&row, "memcpy", copy.data, job.out.data, 1);
    bench_measure(b, &row);
    posenc_learned_destroy(job.handle);
    buffer_free(copy.data);
    buffer_free(table.data);
    buffer_free(job.out.data);
}

void additive_suite(bench *b) {
    resample_row(b, 14, 14, 32, 32, 768);
    resample_row(b, 2000, 16, 16, 2000, 16);
    for (int learned = 0; learned < 2; learned++) {
        for (size_t i = 0; i < BENCH_COUNT(CASES); i++) {
            for (int32_t dtype = POSENC_F32; dtype <= POSENC_BF16; dtype++) {
                additive_row(b, learned ? "learned/" : "sinusoidal/", &CASES[i], dtype, learned,
                             false);
            }
        }
    }
}
