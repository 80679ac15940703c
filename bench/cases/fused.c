/* The fused step at Qwen3-8B's shape: Q stays in place, and K and V go to scattered pages. */
#include "../harness/buffers.h"
#include "fused_job.h"
#include "suites.h"

#include <math.h>
#include <string.h>

enum { HEADS = 32, KV_HEADS = 8, FUSED_HEADS = HEADS + 2 * KV_HEADS };
/* Pages are scattered by an odd multiplier, which permutes any power-of-two range. */
enum { PAGE_ROWS = 16, POOL_PAGES = 256, SCATTER = 2654435, DECODED_POSITION = 1000 };

typedef struct {
    int64_t tokens;
    int32_t dtype, cache_dtype;
    bool hadamard;
    double target; /* over a memcpy of the QKV; 0: none */
} fused_case;

static const fused_case CASES[] = {
    {512, POSENC_F32, POSENC_F16, false, 0.7},   {512, POSENC_F32, POSENC_Q8_0, false, 0.85},
    {512, POSENC_BF16, POSENC_BF16, false, 2.2}, {512, POSENC_BF16, POSENC_F8_E4M3, false, 2.6},
    {1, POSENC_F32, POSENC_F16, false, 2.5},     {512, POSENC_F32, POSENC_Q8_0, true, 0},
    {1, POSENC_F32, POSENC_Q8_0, true, 0},
};

/* Near ±1, since a Q that is normed in place over and over would otherwise reach subnormals. */
static posenc_tensor new_weights(int32_t dtype, size_t first_value) {
    posenc_tensor weights = buffer_view(dtype, 1, 1, 1, FUSED_DIM);
    for (size_t i = 0; i < FUSED_DIM; i++) {
        double magnitude = 1 + (double)(i % 3) / 128;
        buffer_write(weights.data, dtype, i,
                     (float)copysign(magnitude, buffer_value(first_value + i)));
    }
    return weights;
}

static size_t dense_bytes(const posenc_tensor *dense) {
    return dtype_bytes(dense->dtype, (size_t)(dense->batch * dense->batch_stride));
}

static void describe_work(fused_job *job, const fused_case *c) {
    static const int64_t first_head[] = {0, HEADS, HEADS + KV_HEADS};
    peer_work *work = &job->work;
    job->qkv = buffer_view(c->dtype, 1, c->tokens, FUSED_HEADS, FUSED_DIM);
    job->copy = buffer_view(c->dtype, 1, c->tokens, FUSED_HEADS, FUSED_DIM);
    for (int v = 0; v < WORK_MAX_VIEWS; v++) {
        work->in[v] = job->qkv;
        work->in[v].data =
            (char *)job->qkv.data + dtype_bytes(c->dtype, (size_t)first_head[v] * FUSED_DIM);
        work->in[v].heads = v == 0 ? HEADS : KV_HEADS;
    }
    work->out[0] = work->in[0];
    work->spare[0] = posenc_tensor_bshd(job->copy.data, c->dtype, 1, c->tokens, HEADS, FUSED_DIM);
    for (int v = 1; v < WORK_MAX_VIEWS; v++) {
        work->out[v] = posenc_tensor_bshd(NULL, c->cache_dtype, 1, POOL_PAGES * PAGE_ROWS, KV_HEADS,
                                          FUSED_DIM);
        work->out[v].data = buffer_new(dense_bytes(&work->out[v]), BUFFER_ALIGNED);
        work->weights[v - 1] = new_weights(c->dtype, (size_t)v * FUSED_DIM);
    }
    if (c->hadamard) { /* llama.cpp's widths */
        work->hadamard[0] = work->hadamard[1] = FUSED_DIM;
        work->hadamard[2] = 64;
    }
    work->epsilon = 1e-6;
    work->cache_scale = c->cache_dtype == POSENC_F8_E4M3 ? 48 : 1;

    job->call =
        (posenc_call){.size = sizeof job->call, .offset = c->tokens == 1 ? DECODED_POSITION : 0};
    for (int64_t t = 0; t < c->tokens; t++) {
        int64_t position = job->positions[t] = job->call.offset + t;
        job->slots[t] =
            position / PAGE_ROWS * SCATTER % POOL_PAGES * PAGE_ROWS + position % PAGE_ROWS;
    }
    work->positions = job->positions;
    work->slots = job->slots;
}

static void describe_parts(fused_job *job) {
    const peer_work *work = &job->work;
    for (int v = 0; v < WORK_MAX_VIEWS; v++) {
        posenc_rope_part *part = &job->parts[v];
        *part = (posenc_rope_part){.size = sizeof *part,
                                   .in = work->in[v],
                                   .out = work->out[v],
                                   .no_rotation = v == 2,
                                   .hadamard = work->hadamard[v]};
        if (v < 2) {
            job->norms[v] = (posenc_norm){.size = sizeof *job->norms,
                                          .kind = POSENC_NORM_RMS,
                                          .epsilon = work->epsilon,
                                          .weight = &work->weights[v]};
            part->norm = &job->norms[v];
        }
        if (v > 0) {
            part->out = posenc_tensor_bshd(part->out.data, part->out.dtype, POOL_PAGES, PAGE_ROWS,
                                           KV_HEADS, FUSED_DIM);
            part->paged = 1;
            part->slots = work->slots;
            part->scale = work->cache_scale;
        }
    }
}

static void restore(void *state) {
    const fused_job *job = state;
    buffer_fill(job->qkv.data, job->qkv.dtype, (size_t)job->qkv.batch_stride);
}

static void init_job(fused_job *job, const fused_case *c, int32_t isa) {
    posenc_rope_options options = {.size = sizeof options,
                                   .threads = 1,
                                   .isa = isa,
                                   .layout = POSENC_LAYOUT_HALF,
                                   .dim = FUSED_DIM,
                                   .base = 1000000};
    job->options = options;
    posenc_rope_info info = {.size = sizeof info};
    posenc_error error;
    bench_require(posenc_rope_create(&options, &job->handle, &error), &error);
    bench_require(posenc_rope_describe(job->handle, &info, &error), &error);
    job->work = (peer_work){.kind = WORK_STEP,
                            .layout = options.layout,
                            .threads = 1,
                            .view_count = WORK_MAX_VIEWS,
                            .axis_count = 1,
                            .rotary_dim = FUSED_DIM,
                            .base = options.base,
                            .amplitude = 1,
                            .frequencies = info.frequencies,
                            .pair_axes = info.pair_axes};
    describe_work(job, c);
    describe_parts(job);
}

static void free_job(fused_job *job) {
    void *buffers[] = {job->qkv.data,         job->copy.data,
                       job->work.out[1].data, job->work.weights[0].data,
                       job->work.out[2].data, job->work.weights[1].data};
    for (size_t i = 0; i < BENCH_COUNT(buffers); i++) {
        buffer_free(buffers[i]);
    }
    posenc_rope_destroy(job->handle);
}

static void run_step(void *state) {
    const fused_job *job = state;
    posenc_error error;
    bench_require(
        posenc_rope_apply_parts(job->handle, job->parts, WORK_MAX_VIEWS, &job->call, &error),
        &error);
}

static double error_of_one_call(void *state, const bench_contender *contender) {
    const fused_job *job = state;
    const posenc_tensor *outputs[] = {&job->copy, &job->work.out[1], &job->work.out[2]};
    for (size_t i = 0; i < BENCH_COUNT(outputs); i++) {
        memset(outputs[i]->data, 0, dense_bytes(outputs[i]));
    }
    restore(state);
    contender->run(contender->state);
    return fused_error(job);
}

static void fused_row(bench *b, const fused_case *c) {
    bench_row row;
    if (!bench_wanted(b, &row, "fused/%d%s/%s-to-%s", (int)c->tokens,
                      c->hadamard ? "-hadamard" : "", dtype_name(c->dtype),
                      dtype_name(c->cache_dtype))) {
        return;
    }
    fused_job job;
    init_job(&job, c, b->isa);
    row.bytes = dense_bytes(&job.qkv);
    row.restore = restore;
    row.state = &job;

    bench_contender *libposenc = bench_add(&row, "libposenc", run_step, &job);
    libposenc->error = error_of_one_call(&job, libposenc);
    libposenc->tolerance = 1e-6;
    bench_add_memcpy(&row, "memcpy", job.copy.data, job.qkv.data, 1)->target = c->target;

    /* Peers form their angles in float32. */
    double farthest = (double)job.positions[c->tokens - 1];
    peers_add_checked(b, &row, &job.work, error_of_one_call, 1e-6 + 4e-7 * farthest);
    for (bench_contender *peer = &row.contenders[2]; peer < &row.contenders[row.count]; peer++) {
        bool fuses = strcmp(peer->name, "torch.compile") == 0;
        peer->aim = 1 / (fuses ? 1.5 : c->tokens > 1 ? 3 : 5);
    }
    bench_measure(b, &row);
    free_job(&job);
}

void fused_suite(bench *b) {
    for (size_t i = 0; i < BENCH_COUNT(CASES); i++) {
        fused_row(b, &CASES[i]);
    }
}
