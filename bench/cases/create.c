/* The time and memory of a RoPE handle, beside libm filling in the same frequencies and cache. */
#include "suites.h"

#include <malloc.h>
#include <math.h>

typedef struct {
    posenc_rope_options options;
    posenc_rope_info info;
    volatile float sink;
} create_job;

static posenc_rope *create(const create_job *job) {
    posenc_rope *handle;
    posenc_error error;
    bench_require(posenc_rope_create(&job->options, &handle, &error), &error);
    return handle;
}

static void run_create(void *job) {
    posenc_rope_destroy(create(job));
}

static void run_libm(void *state) {
    create_job *job = state;
    for (int32_t pair = 0; pair < job->info.pair_count; pair++) {
        double frequency = pow(10000, -(double)pair / job->info.pair_count);
        job->sink = (float)frequency;
        for (int64_t position = 0; position < job->info.cache_positions; position++) {
            double angle = (double)position * frequency;
            job->sink = (float)(cos(angle) + sin(angle));
        }
    }
}

static size_t heap_bytes(void) {
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Averaged over many live handles, since the few blocks that malloc keeps at hand count as used. */
static size_t handle_bytes(const create_job *job) {
    posenc_rope *handles[32];
    size_t half = BENCH_COUNT(handles) / 2, before = 0;
    for (size_t i = 0; i < BENCH_COUNT(handles); i++) {
        before = i == half ? heap_bytes() : before;
        handles[i] = create(job);
    }
    size_t bytes = (heap_bytes() - before) / half;
    for (size_t i = 0; i < BENCH_COUNT(handles); i++) {
        posenc_rope_destroy(handles[i]);
    }
    return bytes;
}

static void create_row(bench *b, const char *name, posenc_rope_options options) {
    bench_row row;
    if (!bench_wanted(b, &row, "create/%s", name)) {
        return;
    }
    options.size = sizeof options;
    options.threads = 1;
    options.isa = b->isa;
    options.layout = POSENC_LAYOUT_HALF;
    options.dim = 128;
    create_job job = {.options = options, .info = {.size = sizeof job.info}};
    posenc_rope *handle = create(&job);
    posenc_error error;
    bench_require(posenc_rope_describe(handle, &job.info, &error), &error);
    row.has_memory = true;
    row.memory = handle_bytes(&job);
    bench_add(&row, "libposenc", run_create, &job);
    bench_add(&row, "libm", run_libm, &job);
    bench_measure(b, &row);
    posenc_rope_destroy(handle);
}

void create_suite(bench *b) {
    create_row(b, "default", (posenc_rope_options){0});
    create_row(b, "no-cache", (posenc_rope_options){.cache_positions = -1});
    create_row(b, "no-cache-dynamic-ntk",
               (posenc_rope_options){.cache_positions = -1,
                                     .scaling = POSENC_SCALING_DYNAMIC_NTK,
                                     .factor = 2,
                                     .original_length = 4096,
                                     .sequence_length = 10000});
}
