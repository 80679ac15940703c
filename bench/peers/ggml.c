/* ggml's CPU rope and the step around it, as a planned graph over the benchmark's own buffers. */
#include "../harness/buffers.h"
#include "peer.h"

#include <ggml-cpu.h>
#include <ggml.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { NODES_PER_VIEW = 12, GGML_AXES = 4 };

typedef struct {
    struct ggml_context *context;
    struct ggml_cgraph *graph;
    struct ggml_cplan plan;
    struct ggml_tensor *positions, *factors, *weights[2];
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
    buffer_free(job->scratch);
    ggml_free(job->context);
    buffer_free(job);
}

/* By name, since only some releases have e4m3. GGML_TYPE_COUNT if this one lacks the type. */
static enum ggml_type type_of(int32_t dtype) {
    const char *name = dtype == POSENC_F8_E4M3 ? "f8_e4m3" : dtype_name(dtype);
    enum ggml_type type = 0;
    while (type < GGML_TYPE_COUNT &&
           (!ggml_type_name(type) || strcmp(ggml_type_name(type), name) != 0)) {
        type++;
    }
    return type;
}

/* ggml has no positions for each sequence, so a batch is one run of tokens, as in llama.cpp. */
static struct ggml_tensor *point_at(struct ggml_tensor *tensor, const posenc_tensor *view) {
    tensor->data = view->data;
    tensor->nb[1] = dtype_bytes(view->dtype, (size_t)view->head_stride);
    tensor->nb[2] = dtype_bytes(view->dtype, (size_t)view->seq_stride);
    return tensor;
}

static struct ggml_tensor *wrap(const ggml_job *job, const posenc_tensor *view) {
    return point_at(ggml_new_tensor_3d(job->context, type_of(view->dtype), view->dim, view->heads,
                                       view->batch * view->seq),
                    view);
}

static void make_positions_and_factors(ggml_job *job, const peer_work *work) {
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

static struct ggml_tensor *rope(const ggml_job *job, const peer_work *work,
                                struct ggml_tensor *in) {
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

/* A token's heads are adjacent, so they can be taken as rows of any width. */
static struct ggml_tensor *with_width(const ggml_job *job, struct ggml_tensor *x, int64_t width) {
    return ggml_view_3d(job->context, x, width, x->ne[0] * x->ne[1] / width, x->ne[2],
                        ggml_row_size(x->type, width), x->nb[2], 0);
}

static struct ggml_tensor *scatter(const ggml_job *job, const peer_work *work,
                                   struct ggml_tensor *x, const posenc_tensor *out) {
    int64_t tokens = x->ne[2], row = out->heads * out->dim;
    struct ggml_tensor *slots = ggml_new_tensor_1d(job->context, GGML_TYPE_I64, tokens);
    slots->data = (void *)work->slots;
    struct ggml_tensor *cache = ggml_reshape_2d(job->context, wrap(job, out), row, out->seq);
    return ggml_set_rows(job->context, cache,
                         ggml_view_2d(job->context, x, row, tokens, x->nb[2], 0), slots);
}

/* Its rope neither scatters nor converts: those take a second node, as they do in llama.cpp. */
static struct ggml_tensor *rotate_view(const ggml_job *job, const peer_work *work, int v) {
    const posenc_tensor *in = &work->in[v], *out = &work->out[v];
    bool scatters = work->slots && v > 0;
    struct ggml_tensor *rotated = rope(job, work, wrap(job, in));
    if (!scatters && in->dtype == out->dtype) {
        return point_at(rotated, out);
    }
    rotated->data = job->scratch;
    return scatters ? scatter(job, work, rotated, out)
                    : ggml_cpy(job->context, rotated, wrap(job, out));
}

/* The hint makes it a fast transform, which reads nothing of the matrix but its width. */
static struct ggml_tensor *hadamard(const ggml_job *job, struct ggml_tensor *x, int64_t width,
                                    posenc_tensor home) {
    struct ggml_tensor *matrix = ggml_new_tensor_2d(job->context, GGML_TYPE_F32, width, width);
    matrix->data = job->scratch;
    x = ggml_mul_mat(job->context, matrix, with_width(job, x, width));
    ggml_mul_mat_set_hint(x, GGML_HINT_SRC0_IS_HADAMARD);
    home.head_stride = width;
    return point_at(x, &home);
}

/* llama.cpp's nodes, all in place on one float32 tensor. ggml fuses the norm with its weights. */
static struct ggml_tensor *step_view(const ggml_job *job, const peer_work *work, int v) {
    struct ggml_context *context = job->context;
    const posenc_tensor *in = &work->in[v], *out = &work->out[v];
    bool in_place = v == 0 && in->dtype == POSENC_F32;
    posenc_tensor home =
        in_place ? *out
                 : posenc_tensor_bshd(job->scratch, POSENC_F32, 1, in->seq, in->heads, in->dim);
    struct ggml_tensor *x = wrap(job, in);
    if (in->dtype != POSENC_F32 && (v < 2 || in->dtype != out->dtype)) {
        x = ggml_cpy(context, x, wrap(job, &home));
    }
    if (v < 2) {
        x = point_at(ggml_rms_norm(context, x, (float)work->epsilon), &home);
        x = point_at(ggml_mul(context, x, job->weights[v]), &home);
        x = point_at(rope(job, work, x), &home);
    }
    if (work->hadamard[v]) {
        x = hadamard(job, x, work->hadamard[v], home);
    }
    if (v == 0) {
        return in_place ? x : ggml_cpy(context, x, wrap(job, out));
    }
    if (work->cache_scale != 1) {
        x = ggml_scale_inplace(context, x, (float)work->cache_scale);
    }
    return scatter(job, work, x, out);
}

/* In float32, as a GGUF file has them. */
static void make_weights(ggml_job *job, const peer_work *work) {
    for (int v = 0; v < 2; v++) {
        const posenc_tensor *given = &work->weights[v];
        job->weights[v] = ggml_new_tensor_1d(job->context, GGML_TYPE_F32, given->dim);
        for (size_t i = 0; i < (size_t)given->dim; i++) {
            ((float *)job->weights[v]->data)[i] = (float)buffer_read(given->data, given->dtype, i);
        }
    }
}

static void prepare(peer_work *work, bench_contender *contender) {
    if (work->layout != POSENC_LAYOUT_HALF && work->layout != POSENC_LAYOUT_INTERLEAVED) {
        contender->note = "no such layout";
        return;
    }
    if (type_of(work->out[work->view_count - 1].dtype) == GGML_TYPE_COUNT) {
        contender->note = "no such type in this release";
        return;
    }
    bool step = work->kind == WORK_STEP;
    const posenc_tensor *widest = work->in;
    bool two_nodes = work->slots || work->in->dtype != work->out->dtype;
    size_t tokens = (size_t)(widest->batch * widest->seq);
    size_t scratch = two_nodes ? tokens * (size_t)(widest->heads * widest->dim) * sizeof(float) : 0;
    size_t nodes = (size_t)work->chain * WORK_MAX_VIEWS * NODES_PER_VIEW + 8;
    ggml_job *job = buffer_new(sizeof *job, 0);
    job->context = ggml_init((struct ggml_init_params){
        .mem_size = 2 * nodes * ggml_tensor_overhead() + ggml_graph_overhead_custom(nodes, false) +
                    tokens * GGML_AXES * sizeof(int32_t) + 65536});
    make_positions_and_factors(job, work);
    if (step) {
        make_weights(job, work);
    }
    job->scratch = buffer_new(scratch, BUFFER_ALIGNED);
    ggml_set_no_alloc(job->context, true);
    job->graph = ggml_new_graph_custom(job->context, nodes, false);
    for (int64_t call = 0; call < work->chain; call++) {
        for (int v = 0; v < work->view_count; v++) {
            ggml_build_forward_expand(job->graph, (step ? step_view : rotate_view)(job, work, v));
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
        return (bench_peer){"ggml", "since this build of it has no AVX2 or NEON", NULL, 0};
    }
    snprintf(about, sizeof about, "%s, built for %s", ggml_version(), isa);
    return (bench_peer){"ggml", about, prepare, WORK_ROTATION | WORK_STEP};
}
