/* One decoded token from float32 into a float16 cache, beside a plain AVX2 loop for that shape. */
#include "../harness/buffers.h"
#include "suites.h"

#include <math.h>
#include <string.h>

enum { PAGES = 64, PAGE_ROWS = 16, POSITION = 1000, MOST_DIM = 128 };

typedef struct {
    int heads, kv_heads, dim;
    bool norms;
    double repeated_target, flushed_target;
} token_case;

static const token_case SMOLLM2 = {9, 3, 64, false, 1.5, 2}, QWEN3 = {32, 8, 128, true, 0.5, 1.5};

typedef struct {
    const token_case *c;
    posenc_tensor qkv, weights, caches[2];
    float *table; /* each position's cosines, then its sines */
    int64_t slot;
    posenc_rope *handle;
    posenc_rope_plan *plan;
    posenc_rope_part parts[3];
    posenc_norm norm;
} token_job;

#ifdef __x86_64__
#include <immintrin.h>

#define PLAIN __attribute__((target("avx2,fma,f16c")))

PLAIN static inline void store_halves(uint16_t *to, __m256 x) {
    _mm_storeu_si128((__m128i *)to, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

PLAIN static inline __m256 inverse_rms(const float *x, int dim) {
    __m256 sums = _mm256_setzero_ps();
    for (int i = 0; i < dim; i += 8) {
        sums = _mm256_fmadd_ps(_mm256_loadu_ps(x + i), _mm256_loadu_ps(x + i), sums);
    }
    __m128 sum = _mm_add_ps(_mm256_castps256_ps128(sums), _mm256_extractf128_ps(sums, 1));
    sum = _mm_hadd_ps(sum, sum);
    return _mm256_set1_ps(1 / sqrtf(_mm_hadd_ps(sum, sum)[0] / (float)dim + 1e-6F));
}

/* What an engine's author would write: constant sizes, fused multiply-adds and no checks. */
PLAIN __attribute__((always_inline)) static inline void plain_loop(const token_job *job,
                                                                   token_case c) {
    const int half = c.dim / 2;
    const float *cos = job->table + POSITION * c.dim, *sin = cos + half;
    const float *weights = job->weights.data;
    uint16_t *keys = (uint16_t *)job->caches[0].data + job->slot * c.kv_heads * c.dim;
    uint16_t *values = (uint16_t *)job->caches[1].data + job->slot * c.kv_heads * c.dim;
    float *x = job->qkv.data;
    for (int head = 0; head < c.heads + c.kv_heads; head++, x += c.dim) {
        const __m256 factor = c.norms ? inverse_rms(x, c.dim) : _mm256_setzero_ps();
        for (int i = 0; i < half; i += 8) {
            __m256 u = _mm256_loadu_ps(x + i), v = _mm256_loadu_ps(x + half + i);
            if (c.norms) {
                u = u * factor * _mm256_loadu_ps(weights + i);
                v = v * factor * _mm256_loadu_ps(weights + half + i);
            }
            const __m256 cosines = _mm256_loadu_ps(cos + i), sines = _mm256_loadu_ps(sin + i);
            const __m256 first = _mm256_fmsub_ps(u, cosines, v * sines);
            const __m256 second = _mm256_fmadd_ps(v, cosines, u * sines);
            if (head < c.heads) {
                _mm256_storeu_ps(x + i, first);
                _mm256_storeu_ps(x + half + i, second);
            } else {
                store_halves(keys + (head - c.heads) * c.dim + i, first);
                store_halves(keys + (head - c.heads) * c.dim + half + i, second);
            }
        }
    }
    for (int i = 0; i < c.kv_heads * c.dim; i += 8) {
        store_halves(values + i, _mm256_loadu_ps(x + i));
    }
}

PLAIN static void plain_smollm2(void *job) {
    plain_loop(job, SMOLLM2);
}

PLAIN static void plain_qwen3(void *job) {
    plain_loop(job, QWEN3);
}

static void (*plain_loop_for(const token_case *c))(void *) {
    const bool runs = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return !runs ? NULL : c == &SMOLLM2 ? plain_smollm2 : plain_qwen3;
}
#else
static void (*plain_loop_for(const token_case *c))(void *) {
    (void)c;
    return NULL;
}
#endif

static void run_plan(void *state) {
    const token_job *job = state;
    static const posenc_run run = {.size = sizeof run, .offset = POSITION};
    posenc_error error;
    bench_require(posenc_rope_plan_run(job->plan, &run, &error), &error);
}

static void run_unplanned(void *state) {
    const token_job *job = state;
    static const posenc_call call = {.size = sizeof call, .offset = POSITION};
    posenc_error error;
    bench_require(posenc_rope_apply_parts(job->handle, job->parts, 3, &call, &error), &error);
}

static void restore(void *state) {
    const token_job *job = state;
    buffer_fill(job->qkv.data, POSENC_F32, (size_t)job->qkv.seq_stride);
}

static void export_table(token_job *job) {
    const int dim = job->c->dim;
    job->table = buffer_new((size_t)(POSITION + 1) * (size_t)dim * sizeof(float), BUFFER_ALIGNED);
    posenc_rope_tables tables = {
        .size = sizeof tables, .columns = POSENC_TABLE_PER_PAIR, .rows = POSENC_TABLE_BY_POSITION};
    const posenc_tensor both =
        posenc_tensor_bshd(job->table, POSENC_F32, 1, POSITION + 1, 2, dim / 2);
    posenc_error error;
    bench_require(posenc_tensor_narrow(&both, POSENC_ALONG_HEADS, 0, 1, &tables.cos, &error) ||
                      posenc_tensor_narrow(&both, POSENC_ALONG_HEADS, 1, 1, &tables.sin, &error) ||
                      posenc_rope_export_tables(job->handle, &tables,
                                                &(posenc_call){.size = sizeof(posenc_call)},
                                                &error),
                  &error);
}

static void init_job(token_job *job, const token_case *c, int32_t isa) {
    const posenc_rope_options options = {.size = sizeof options,
                                         .threads = 1,
                                         .isa = isa,
                                         .layout = POSENC_LAYOUT_HALF,
                                         .dim = c->dim};
    *job = (token_job){.c = c,
                       .qkv = buffer_view(POSENC_F32, 1, 1, c->heads + 2 * c->kv_heads, c->dim),
                       .weights = buffer_view(POSENC_F32, 1, 1, 1, c->dim),
                       .slot = POSITION};
    for (size_t i = 0; i < (size_t)c->dim;
         i++) { /* or Q would shrink to subnormals over the runs */
        buffer_write(job->weights.data, POSENC_F32, i, buffer_value(i) < 0 ? -1 : 1);
    }
    job->norm = (posenc_norm){.size = sizeof job->norm,
                              .kind = POSENC_NORM_RMS,
                              .epsilon = 1e-6,
                              .weight = &job->weights};
    posenc_error error;
    bench_require(posenc_rope_create(&options, &job->handle, &error), &error);
    for (int v = 0; v < 3; v++) {
        posenc_rope_part *part = &job->parts[v];
        *part = (posenc_rope_part){.size = sizeof *part,
                                   .no_rotation = v == 2,
                                   .norm = c->norms && v < 2 ? &job->norm : NULL,
                                   .paged = v > 0,
                                   .slots = v > 0 ? &job->slot : NULL};
        bench_require(posenc_tensor_narrow(&job->qkv, POSENC_ALONG_HEADS,
                                           v ? c->heads + (v - 1) * c->kv_heads : 0,
                                           v ? c->kv_heads : c->heads, &part->in, &error),
                      &error);
        part->out = part->in;
        if (v > 0) {
            part->out = job->caches[v - 1] =
                buffer_view(POSENC_F16, PAGES, PAGE_ROWS, c->kv_heads, c->dim);
        }
    }
    bench_require(posenc_rope_plan_create(job->handle, job->parts, 3,
                                          &(posenc_call){.size = sizeof(posenc_call)}, &job->plan,
                                          &error),
                  &error);
    export_table(job);
}

/* Q, and the rows of both caches, after one run. Returns their number of values. */
static size_t results_of(token_job *job, void (*run)(void *), double *values) {
    const size_t q = (size_t)job->c->heads * (size_t)job->c->dim;
    const size_t row = (size_t)job->caches[0].seq_stride, first = (size_t)job->slot * row;
    restore(job);
    memset((uint16_t *)job->caches[0].data + first, 0, row * sizeof(uint16_t));
    memset((uint16_t *)job->caches[1].data + first, 0, row * sizeof(uint16_t));
    run(job);
    for (size_t i = 0; i < q + 2 * row; i++) {
        values[i] =
            i < q ? buffer_read(job->qkv.data, POSENC_F32, i)
                  : buffer_read(job->caches[(i - q) / row].data, POSENC_F16, first + (i - q) % row);
    }
    return q + 2 * row;
}

static void add_rival(bench_row *row, const char *name, void (*run)(void *), token_job *job) {
    static double ours[48 * MOST_DIM], theirs[48 * MOST_DIM];
    bench_contender *rival = bench_add(row, name, run, job);
    rival->note = run ? NULL : "this CPU has no AVX2";
    const size_t count = run ? results_of(job, run, theirs) : 0;
    results_of(job, run_plan, ours);
    for (size_t i = 0; i < count; i++) {
        rival->error =
            worse_error(fabs(theirs[i] - ours[i]) / fmax(fabs(ours[i]), 1), rival->error);
        rival->tolerance = 2 * dtype_rounding(POSENC_F16);
    }
}

static void token_row(bench *b, const token_case *c, bool flushed) {
    bench_row row;
    if (!bench_wanted(b, &row, "token/%d+%d+%dx%d%s/%s", c->heads, c->kv_heads, c->kv_heads, c->dim,
                      c->norms ? "-norms" : "", flushed ? "flushed" : "repeated")) {
        return;
    }
    token_job job;
    init_job(&job, c, b->isa);
    row.restore = restore;
    row.state = &job;
    row.flushed = flushed;
    bench_add(&row, "libposenc", run_plan, &job);
    add_rival(&row, "plain loop", plain_loop_for(c), &job);
    row.contenders[1].target = flushed ? c->flushed_target : c->repeated_target;
    add_rival(&row, "no plan", run_unplanned, &job);
    bench_measure(b, &row);
    void *buffers[] = {job.qkv.data, job.weights.data, job.caches[0].data, job.caches[1].data,
                       job.table};
    for (size_t i = 0; i < BENCH_COUNT(buffers); i++) {
        buffer_free(buffers[i]);
    }
    posenc_rope_plan_destroy(job.plan);
    posenc_rope_destroy(job.handle);
}

void token_suite(bench *b) {
    for (int i = 0; i < 4; i++) {
        token_row(b, i < 2 ? &SMOLLM2 : &QWEN3, i % 2);
    }
}
