/* ggml's CPU rope, as a planned graph over the benchmark's own buffers. */
#include "../harness/buffers.h"
#include "peer.h"

#include <ggml-cpu.h>
#include <ggml.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NODES_PER_CALL = 4, GGML_AXES = 4 };

typedef struct {
    struct ggml_context *context;
    struct ggml_cgraph *graph;
    struct ggml_cplan plan;
    struct ggml_tensor *positions, *factors;
    void *scratch;
} ggml_job;

static void run(void *state) {
    ggml_job *job = state;
    if (ggml_graph_compute(job->graph, &job->plan) != GGML_STATUS_SUCCESS) {
        bench_die("ggml failed to compute its graph");
    }
}

static void release(void *state) {
    ggml_job *job = state;
    ggml_threadpool_free(job->plan.threadpool);
    buffer_free(job->plan.work_data);
    ggml_free(job->context);
    buffer_free(job);
}

static enum ggml_type type_of(int32_t dtype) {
    return dtype == POSENC_F32   ? GGML_TYPE_F32
           : dtype == POSENC_F16 ? GGML_TYPE_F16
                                 : GGML_TYPE_BF16;
}

/* ggml has no positions for each sequence, so a batch is one run of tokens, as in llama.cpp. */
static struct ggml_tensor *point_at(struct ggml_tensor *tensor, const posenc_tensor *view) {
    size_t size = dtype_size(view->dtype);
    tensor->data = view->data;
    tensor->nb[1] = (size_t)view->head_stride * size;
    tensor->nb[2] = (size_t)view->seq_stride * size;
    return tensor;
}

static struct ggml_tensor *wrap(const ggml_job *job, const posenc_tensor *view) {
    return point_at(ggml_new_tensor_3d(job->context, type_of(view->dtype), view->dim, view->heads,
                                       view->batch * view->seq),
                    view);
}

static void make_positions_and_factors(ggml_job *job, const rope_work *work) {
    int64_t tokens = work->in->batch * work->in->seq, pairs = work->rotary_dim / 2;
    int64_t axes = work->axis_count > 1 ? GGML_AXES : 1;
    job->positions = ggml_new_tensor_1d(job->context, GGML_TYPE_I32, tokens * axes);
    for (int64_t i = 0; i < tokens * axes; i++) {
        ((int32_t *)job->positions->data)[i] =
            (int32_t)work->positions[i % tokens * work->axis_count + i / tokens % work->axis_count];
    }
    struct ggml_tensor *factors = ggml_new_tensor_1d(job->context, GGML_TYPE_F32, work->in->dim);
    for (int64_t i = 0; i < work->in->dim; i++) {
        double plain = pow(work->base, -(double)i / (double)pairs);
        double factor = i < pairs ? plain / work->frequencies[i] : 1;
        ((float *)factors->data)[i] = (float)factor;
        job->factors = fabs(factor - 1) > 1e-9 ? factors : job->factors;
    }
}

static struct ggml_tensor *rope(const ggml_job *job, const rope_work *work, int v) {
    struct ggml_tensor *in = wrap(job, &work->in[v]);
    int width = (int)work->rotary_dim;
    float base = (float)work->base, amplitude = (float)work->amplitude;
    if (work->axis_count > 1) {
        int sections[GGML_AXES] = {0};
        memcpy(sections, work->sections, (size_t)work->axis_count * sizeof *sections);
        int mode =
            work->axis_layout == POSENC_AXES_CYCLED ? GGML_ROPE_TYPE_IMROPE : GGML_ROPE_TYPE_MROPE;
        return ggml_rope_multi(job->context, in, job->positions, job->factors, width, sections,
                               mode, 0, base, 1, 0, amplitude, 32, 1);
    }
    int mode = work->layout == POSENC_LAYOUT_HALF ? GGML_ROPE_TYPE_NEOX : GGML_ROPE_TYPE_NORMAL;
    return ggml_rope_ext(job->context, in, job->positions, job->factors, width, mode, 0, base, 1, 0,
                         amplitude, 32, 1);
}

/* Its rope neither scatters nor converts: those take a second node, as they do in llama.cpp. */
static struct ggml_tensor *one_view(const ggml_job *job, const rope_work *work, int v) {
    const posenc_tensor *in = &work->in[v], *out = &work->out[v];
    bool scatters = work->slots && v == work->view_count - 1;
    struct ggml_tensor *rotated = rope(job, work, v);
    if (!scatters && in->dtype == out->dtype) {
        return point_at(rotated, out);
    }
    rotated->data = job->scratch;
    if (!scatters) {
        return ggml_cpy(job->context, rotated, wrap(job, out));
    }
    int64_t tokens = in->batch * in->seq, row = in->heads * in->dim;
    struct ggml_tensor *slots = ggml_new_tensor_1d(job->context, GGML_TYPE_I64, tokens);
    slots->data = (void *)work->slots;
    struct ggml_tensor *cache = ggml_reshape_2d(job->context, wrap(job, out), row, out->seq);
    return ggml_set_rows(job->context, cache, ggml_reshape_2d(job->context, rotated, row, tokens),
                         slots);
}

static void prepare(rope_work *work, bench_contender *contender) {
    if (work->layout != POSENC_LAYOUT_HALF && work->layout != POSENC_LAYOUT_INTERLEAVED) {
        contender->note = "no such layout";
        return;
    }
    const posenc_tensor *last = &work->in[work->view_count - 1];
    bool two_nodes = work->slots || work->in->dtype != work->out->dtype;
    size_t tokens = (size_t)(last->batch * last->seq);
    size_t scratch = two_nodes ? tokens * (size_t)(last->heads * last->dim) * sizeof(float) : 0;
    size_t nodes = (size_t)work->chain * ROPE_MAX_VIEWS * NODES_PER_CALL + 8;
    ggml_job *job = buffer_new(sizeof *job, 0);
    job->context = ggml_init((struct ggml_init_params){
        .mem_size = 2 * nodes * ggml_tensor_overhead() + ggml_graph_overhead_custom(nodes, false) +
                    tokens * GGML_AXES * sizeof(int32_t) + scratch + 65536});
    make_positions_and_factors(job, work);
    job->scratch = ggml_new_buffer(job->context, scratch);
    ggml_set_no_alloc(job->context, true);
    job->graph = ggml_new_graph_custom(job->context, nodes, false);
    for (int64_t call = 0; call < work->chain; call++) {
        for (int v = 0; v < work->view_count; v++) {
            ggml_build_forward_expand(job->graph, one_view(job, work, v));
        }
    }
    struct ggml_threadpool_params pool = ggml_threadpool_params_default(work->threads);
    job->plan = ggml_graph_plan(job->graph, work->threads, ggml_threadpool_new(&pool));
    job->plan.work_data = buffer_new(job->plan.work_size, 0);

    contender->run = run;
    contender->release = release;
    contender->state = job;
    contender->calls_per_run = work->chain;
}

bench_peer ggml_peer(void) {
    static char about[128];
    ggml_cpu_init();
    const char *isa = ggml_cpu_has_avx512() ? "AVX-512"
                      : ggml_cpu_has_avx2() ? "AVX2"
                      : ggml_cpu_has_neon() ? "NEON"
                                            : NULL;
    if (!isa) {
        return (bench_peer){"ggml", "since this build of it has no AVX2 or NEON", NULL};
    }
    snprintf(about, sizeof about, "%s, built for %s", ggml_version(), isa);
    return (bench_peer){"ggml", about, prepare};
}
