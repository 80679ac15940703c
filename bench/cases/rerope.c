/* ReRoPE's scores for one new query over a KV cache, beside a plain q·K. */
#include "../harness/buffers.h"
#include "suites.h"

#include <math.h>

enum { HEADS = 32, KEY_HEADS = 8, GROUP = HEADS / KEY_HEADS, DIM = 128, PAIRS = DIM / 2 };

typedef struct {
    int64_t keys, window;
} rerope_case;

static const rerope_case CASES[] = {{8192, 512}, {8192, 2048}, {81920, 2048}};

typedef struct {
    posenc_rerope *handle;
    posenc_tensor q, k, scores;
} rerope_job;

static void run_rerope(void *state) {
    const rerope_job *job = state;
    posenc_error error;
    bench_require(
        posenc_rerope_apply(job->handle, &job->q, &job->k, &job->scores, job->k.seq - 1, &error),
        &error);
}

#ifdef __x86_64__
#define FOR_EACH_ISA __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_ISA
#endif

/* As an engine would write it: each float32 key is read once for its whole group of heads. */
FOR_EACH_ISA static void run_simd_loop(void *state) {
    const rerope_job *job = state;
    const int64_t keys = job->k.seq;
    for (int64_t key = 0; key < keys; key++) {
        for (int64_t key_head = 0; key_head < KEY_HEADS; key_head++) {
            const float *k = (const float *)job->k.data + (key * KEY_HEADS + key_head) * DIM;
            const float *q = (const float *)job->q.data + key_head * GROUP * DIM;
            float a = 0, b = 0, c = 0, d = 0;
#pragma omp simd reduction(+ : a, b, c, d)
            for (int i = 0; i < DIM; i++) {
                a += q[i] * k[i];
                b += q[DIM + i] * k[i];
                c += q[2 * DIM + i] * k[i];
                d += q[3 * DIM + i] * k[i];
            }
            float *score = (float *)job->scores.data + key_head * GROUP * keys + key;
            score[0] = a;
            score[keys] = b;
            score[2 * keys] = c;
            score[3 * keys] = d;
        }
    }
}

/* The error of one score, over the sum of its terms' sizes. */
static double score_error(const rerope_job *job, int64_t window, int64_t head, int64_t key) {
    const double distance = fmin((double)(job->k.seq - 1 - key), (double)window);
    const size_t q = (size_t)head * DIM, k = (size_t)(key * KEY_HEADS + head / GROUP) * DIM;
    double score = 0, size = 0;
    for (size_t i = 0; i < PAIRS; i++) {
        double q_u = buffer_value(q + i), q_v = buffer_value(q + i + PAIRS);
        double k_u = buffer_value(k + i), k_v = buffer_value(k + i + PAIRS);
        double angle = distance * pow(10000, -(double)i / PAIRS);
        score += (q_u * k_u + q_v * k_v) * cos(angle) + (q_u * k_v - q_v * k_u) * sin(angle);
        size += hypot(q_u, q_v) * hypot(k_u, k_v);
    }
    size_t at = (size_t)(head * job->k.seq + key);
    return fabs(buffer_read(job->scores.data, POSENC_F32, at) - score) / size;
}

static posenc_rerope *create(int32_t isa, int32_t layout, int64_t window) {
    posenc_rope_options rope = {.size = sizeof rope, .layout = layout, .dim = DIM};
    posenc_rerope_options options = {
        .size = sizeof options, .threads = 1, .isa = isa, .window = window, .rope = &rope};
    posenc_rerope *handle;
    posenc_error error;
    bench_require(posenc_rerope_create(&options, &handle, &error), &error);
    return handle;
}

static void rerope_row(bench *b, rerope_case c, int32_t dtype) {
    bench_row row;
    if (!bench_wanted(b, &row, "rerope/%d-keys-window-%d/%s", (int)c.keys, (int)c.window,
                      dtype_name(dtype))) {
        return;
    }
    rerope_job job = {.handle = create(b->isa, POSENC_LAYOUT_HALF, c.window),
                      .q = buffer_view(dtype, 1, 1, HEADS, DIM),
                      .k = buffer_view(dtype, 1, c.keys, KEY_HEADS, DIM),
                      .scores = buffer_view(POSENC_F32, 1, 1, HEADS, c.keys)};
    bench_contender *libposenc = bench_add(&row, "libposenc", run_rerope, &job);
    bench_measure_memory(&row);
    libposenc->tolerance = 1e-6;
    for (int64_t key = 0; key < c.keys; key = next_checked_token(key, c.keys)) {
        for (int64_t head = 0; head < HEADS; head++) {
            libposenc->error =
                worse_error(libposenc->error, score_error(&job, c.window, head, key));
        }
    }
    /* Without a rotation, the library's own kernel is a plain q·K. */
    rerope_job plain = job;
    plain.handle = create(b->isa, POSENC_LAYOUT_NONE, 1);
    bench_add(&row, "plain", run_rerope, &plain)->target = 1.3;
    if (dtype == POSENC_F32) {
        bench_add(&row, "simd loop", run_simd_loop, &job)->target = 1.3;
    }
    bench_measure(b, &row);

    posenc_rerope_destroy(job.handle);
    posenc_rerope_destroy(plain.handle);
    buffer_free(job.q.data);
    buffer_free(job.k.data);
    buffer_free(job.scores.data);
}

void rerope_suite(bench *b) {
    for (size_t i = 0; i < BENCH_COUNT(CASES); i++) {
        rerope_row(b, CASES[i], POSENC_F32);
        rerope_row(b, CASES[i], POSENC_F16);
    }
}
