/* ALiBi and T5's bias, added to head-major scores, and the temperature of queries. */
#include "reference/attention.h"
#include "../harness/buffers.h"
#include "suites.h"

#include <math.h>

enum { HEADS = 32, BUCKETS = 32, MAX_DISTANCE = 128, ORIGINAL_LENGTH = 64 };

typedef enum { ALIBI, T5, TEMPERATURE } encoding;

/* `width` counts keys, or a query's channels. */
typedef struct {
    encoding kind;
    const char *name;
    int64_t queries, width, offset;
} attention_case;

static const attention_case CASES[] = {
    {ALIBI, "alibi/1x8192-keys", 1, 8192, 8191},   {ALIBI, "alibi/1x81920-keys", 1, 81920, 81919},
    {ALIBI, "alibi/512x512-keys", 512, 512, 0},    {T5, "t5/1x8192-keys", 1, 8192, 8191},
    {T5, "t5/1x81920-keys", 1, 81920, 81919},      {T5, "t5/512x512-keys", 512, 512, 0},
    {TEMPERATURE, "temperature/512", 512, 128, 0},
};

typedef struct {
    const attention_case *spec;
    posenc_alibi *alibi;
    posenc_t5 *t5;
    posenc_temperature *temperature;
    posenc_tensor in, out;
} attention_job;

static void run_attention(void *state) {
    const attention_job *job = state;
    const int64_t offset = job->spec->offset;
    posenc_error error;
    bench_require(
        job->alibi ? posenc_alibi_apply(job->alibi, &job->in, &job->out, offset, &error)
        : job->t5  ? posenc_t5_apply(job->t5, &job->in, &job->out, offset, &error)
                  : posenc_temperature_apply(job->temperature, &job->in, &job->out, offset, &error),
        &error);
}

static const posenc_alibi_options ALIBI_OPTIONS = {
    .size = sizeof ALIBI_OPTIONS, .threads = 1, .heads = HEADS};
static const posenc_t5_options T5_OPTIONS = {
    .size = sizeof T5_OPTIONS, .threads = 1, .buckets = BUCKETS, .max_distance = MAX_DISTANCE};
static const posenc_temperature_options TEMPERATURE_OPTIONS = {.size = sizeof TEMPERATURE_OPTIONS,
                                                               .threads = 1,
                                                               .formula = POSENC_TEMPERATURE_LLAMA4,
                                                               .original_length = ORIGINAL_LENGTH,
                                                               .beta = 0.1};

/* What the encoding adds to `x`. */
static double change(encoding kind, double x, int64_t query, int64_t head, int64_t key) {
    if (kind == ALIBI) {
        return -reference_slope(&ALIBI_OPTIONS, head) * fabs((double)(query - key));
    }
    if (kind == T5) {
        const int64_t bucket = reference_bucket(&T5_OPTIONS, (double)query, (double)key);
        return buffer_value((size_t)(bucket * HEADS + head));
    }
    return x * (reference_temperature(&TEMPERATURE_OPTIONS, (double)query) - 1);
}

static double attention_error(const attention_job *job) {
    const posenc_tensor *out = &job->out;
    double worst = 0;
    for (int64_t query = 0; query < out->seq; query = next_checked_token(query, out->seq)) {
        for (int64_t head = 0; head < HEADS; head++) {
            for (int64_t key = 0; key < out->dim; key++) {
                size_t i = (size_t)(query * out->seq_stride + head * out->head_stride + key);
                double x = buffer_value(i);
                double added = change(job->spec->kind, x, job->spec->offset + query, head, key);
                double miss = fabs(buffer_read(out->data, out->dtype, i) - (x + added));
                worst = worse_error(worst, miss / (fabs(x) + fabs(added)));
            }
        }
    }
    return worst;
}

static posenc_status create(attention_job *job, int32_t isa, const posenc_tensor *weights,
                            posenc_error *error) {
    if (job->spec->kind == ALIBI) {
        posenc_alibi_options options = ALIBI_OPTIONS;
        options.isa = isa;
        return posenc_alibi_create(&options, &job->alibi, error);
    }
    if (job->spec->kind == T5) {
        posenc_t5_options options = T5_OPTIONS;
        options.isa = isa;
        options.weights = weights;
        return posenc_t5_create(&options, &job->t5, error);
    }
    posenc_temperature_options options = TEMPERATURE_OPTIONS;
    options.isa = isa;
    return posenc_temperature_create(&options, &job->temperature, error);
}

static posenc_tensor new_operand(const attention_case *c, int32_t dtype) {
    posenc_tensor view = buffer_view(dtype, 1, c->queries, HEADS, c->width);
    return c->kind == TEMPERATURE
               ? view
               : posenc_tensor_bhsd(view.data, dtype, 1, HEADS, c->queries, c->width);
}

static void attention_row(bench *b, const attention_case *c, int32_t dtype) {
    bench_row row;
    if (!bench_wanted(b, &row, "%s/%s", c->name, dtype_name(dtype))) {
        return;
    }
    attention_job job = {.spec = c, .in = new_operand(c, dtype), .out = new_operand(c, dtype)};
    posenc_tensor weights = buffer_view(POSENC_F32, 1, BUCKETS, 1, HEADS);
    posenc_error error;
    bench_require(create(&job, b->isa, &weights, &error), &error);

    row.bytes = (size_t)(c->queries * HEADS * c->width) * dtype_size(dtype);
    bench_contender *libposenc = bench_add(&row, "libposenc", run_attention, &job);
    bench_measure_memory(&row);
    libposenc->error = attention_error(&job);
    libposenc->tolerance = 2.5e-7 + dtype_rounding(dtype);
    bench_add_memcpy(&row, "memcpy", job.out.data, job.in.data, 1)->target = 1.3;
    bench_measure(b, &row);

    posenc_alibi_destroy(job.alibi);
    posenc_t5_destroy(job.t5);
    posenc_temperature_destroy(job.temperature);
    buffer_free(job.in.data);
    buffer_free(job.out.data);
    buffer_free(weights.data);
}

void attention_suite(bench *b) {
    for (size_t i = 0; i < BENCH_COUNT(CASES); i++) {
        attention_row(b, &CASES[i], POSENC_F32);
        attention_row(b, &CASES[i], POSENC_BF16);
    }
}
