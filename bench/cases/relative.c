/* The relative encoder, on head-major scores and products. */
#include "../harness/buffers.h"
#include "suites.h"

#include <math.h>

enum { TABLE = 1, BY_QUERY = 2, BY_KEY = 4, IN_PLACE = 8, NO_INPUT = 16, BOTH = BY_QUERY | BY_KEY };

static const posenc_relative_options DEBERTA = {.map = POSENC_RELATIVE_DEBERTA, .buckets = 256};
static const posenc_relative_options SHAW = {
    .map = POSENC_RELATIVE_CLIPPED, .lowest = -8, .highest = 64, .reversed = 1};
static const posenc_relative_options SWIN = {
    .map = POSENC_RELATIVE_WINDOW, .height = 7, .width = 7};
static const posenc_relative_options BEIT = {
    .map = POSENC_RELATIVE_WINDOW, .height = 14, .width = 14, .class_tokens = 1};
static const posenc_relative_options SAM = {
    .map = POSENC_RELATIVE_WINDOW, .height = 64, .width = 64, .separate_axes = 1};
static const posenc_relative_options SAM_WINDOW = {
    .map = POSENC_RELATIVE_WINDOW, .height = 14, .width = 14, .separate_axes = 1};

typedef struct {
    const char *name;
    const posenc_relative_options *map;
    int has;
    int64_t batch, heads, queries, keys, offset;
    double target;
} relative_case;

static const relative_case CASES[] = {
    {"deberta-512/table", &DEBERTA, TABLE, 1, 12, 512, 512, 0, 1.5},
    {"deberta-512/by_query", &DEBERTA, BY_QUERY, 1, 12, 512, 512, 0, 1.5},
    {"deberta-512/both", &DEBERTA, BOTH, 1, 12, 512, 512, 0, 3},
    {"deberta-512/both-in-place", &DEBERTA, BOTH | IN_PLACE, 1, 12, 512, 512, 0, 3},
    {"deberta-512/both-no-input", &DEBERTA, BOTH | NO_INPUT, 1, 12, 512, 512, 0, 3},
    {"deberta-512-one-head/table", &DEBERTA, TABLE, 1, 1, 512, 512, 0, 1.5},
    {"deberta-512-one-head/by_query", &DEBERTA, BY_QUERY, 1, 1, 512, 512, 0, 1.5},
    {"deberta-512-one-head/both", &DEBERTA, BOTH, 1, 1, 512, 512, 0, 3},
    {"deberta-32/both-no-input", &DEBERTA, BOTH | NO_INPUT, 1, 12, 32, 32, 0, 0},
    {"swin-64-windows/table", &SWIN, TABLE, 64, 3, 49, 49, 0, 0},
    {"swin-1-window/table-no-input", &SWIN, TABLE | NO_INPUT, 1, 24, 49, 49, 0, 0},
    {"beit/table-no-input", &BEIT, TABLE | NO_INPUT, 1, 12, 197, 197, 0, 0},
    {"sam-768x4096-one-head/by_query-no-input", &SAM, BY_QUERY | NO_INPUT, 1, 1, 768, 4096, 1024,
     0},
    {"sam-25-windows/by_query-no-input", &SAM_WINDOW, BY_QUERY | NO_INPUT, 25, 1, 196, 196, 0, 0},
    {"shaw-1x8192/by_query", &SHAW, BY_QUERY, 1, 16, 1, 8192, 8191, 0},
};

typedef struct {
    const relative_case *spec;
    posenc_relative *relative;
    posenc_relative_terms terms;
    posenc_tensor in, out, table, by_query, by_key;
} relative_job;

static void run_relative(void *state) {
    const relative_job *job = state;
    const int has = job->spec->has;
    const posenc_tensor *in = has & NO_INPUT ? NULL : has & IN_PLACE ? &job->out : &job->in;
    posenc_error error;
    bench_require(
        posenc_relative_apply(job->relative, &job->terms, in, &job->out, job->spec->offset, &error),
        &error);
}

static void restore_scores(void *state) {
    const posenc_tensor *out = &((relative_job *)state)->out;
    buffer_fill(out->data, out->dtype, (size_t)(out->batch * out->batch_stride));
}

/* Returns the first row that a tile reaches, and stores how many it does. */
static int64_t reach(const relative_job *job, int64_t query, int64_t queries, int64_t key,
                     int64_t keys, int64_t *rows) {
    const posenc_call call = {
        .size = sizeof call, .offset = job->spec->offset + query, .key_offset = key};
    int64_t first;
    posenc_error error;
    bench_require(
        posenc_relative_reach(job->relative, 1, queries, keys, &call, &first, rows, &error),
        &error);
    return first;
}

static size_t index_of(const posenc_tensor *view, int64_t token, int64_t head, int64_t channel) {
    return (size_t)(token * view->seq_stride + head * view->head_stride + channel);
}

/* Checks the last head of the first batch entry. A score's rows are the two ends of its reach. */
static double relative_error(const relative_job *job) {
    const relative_case *c = job->spec;
    const int64_t head = c->heads - 1;
    double worst = 0;
    for (int64_t query = 0; query < c->queries; query = next_checked_token(query, c->queries)) {
        for (int64_t key = 0; key < c->keys; key++) {
            const size_t score = index_of(&job->out, query, head, key);
            double sum = c->has & NO_INPUT ? 0 : buffer_value(score);
            int64_t rows;
            int64_t row = reach(job, query, 1, key, 1, &rows) - job->terms.first_row;
            for (int axis = 0; axis <= c->map->separate_axes; axis++, row += rows - 1) {
                sum += c->has & TABLE ? buffer_value(index_of(&job->table, row, 0, head)) : 0;
                sum += c->has & BY_QUERY ? buffer_value(index_of(&job->by_query, query, head, row))
                                         : 0;
                sum += c->has & BY_KEY ? buffer_value(index_of(&job->by_key, key, head, row)) : 0;
            }
            const double miss = buffer_read(job->out.data, job->out.dtype, score) - sum;
            worst = worse_error(worst, fabs(miss) / fmax(fabs(sum), 1));
        }
    }
    return worst;
}

static posenc_tensor head_major(const relative_case *c, int32_t dtype, int64_t seq, int64_t dim) {
    return posenc_tensor_bhsd(buffer_view(dtype, c->batch, seq, c->heads, dim).data, dtype,
                              c->batch, c->heads, seq, dim);
}

static void relative_row(bench *b, const relative_case *c, int32_t dtype) {
    bench_row row;
    if (!bench_wanted(b, &row, "relative/%s/%s", c->name, dtype_name(dtype))) {
        return;
    }
    posenc_relative_options options = *c->map;
    options.size = sizeof options;
    options.threads = 1;
    options.isa = b->isa;
    relative_job job = {.spec = c, .terms = {.size = sizeof job.terms}};
    posenc_error error;
    bench_require(posenc_relative_create(&options, &job.relative, &error), &error);
    int64_t rows;
    job.terms.first_row = reach(&job, 0, c->queries, 0, c->keys, &rows);
    /* Terms hold all rows from the first, unless a sliver is much smaller. */
    if (job.terms.first_row < rows) {
        job.terms.first_row = 0;
        bench_require(posenc_relative_rows(job.relative, &rows, &error), &error);
    }
    job.in = head_major(c, dtype, c->queries, c->keys);
    job.out = head_major(c, dtype, c->queries, c->keys);
    job.table = buffer_view(dtype, 1, rows, 1, c->heads);
    job.by_query = head_major(c, dtype, c->queries, rows);
    job.by_key = head_major(c, dtype, c->has & BY_KEY ? c->keys : 1, rows);
    job.terms.table = c->has & TABLE ? &job.table : NULL;
    job.terms.by_query = c->has & BY_QUERY ? &job.by_query : NULL;
    job.terms.by_key = c->has & BY_KEY ? &job.by_key : NULL;

    row.bytes = dtype_bytes(dtype, (size_t)(c->batch * job.out.batch_stride));
    row.restore = c->has & IN_PLACE ? restore_scores : NULL;
    row.state = &job;
    bench_contender *libposenc = bench_add(&row, "libposenc", run_relative, &job);
    bench_measure_memory(&row);
    libposenc->error = relative_error(&job);
    libposenc->tolerance = 2.5e-7 + dtype_rounding(dtype);
    bench_add_memcpy(&row, "memcpy", job.out.data, job.in.data, 1)->target = c->target;
    bench_measure(b, &row);

    posenc_relative_destroy(job.relative);
    const posenc_tensor *views[] = {&job.in, &job.out, &job.table, &job.by_query, &job.by_key};
    for (size_t i = 0; i < BENCH_COUNT(views); i++) {
        buffer_free(views[i]->data);
    }
}

void relative_suite(bench *b) {
    for (size_t i = 0; i < BENCH_COUNT(CASES); i++) {
        relative_row(b, &CASES[i], POSENC_F32);
        relative_row(b, &CASES[i], POSENC_BF16);
    }
}
