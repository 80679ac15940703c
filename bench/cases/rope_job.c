#include "rope_job.h"

#include "../harness/buffers.h"

/* Tokens are scattered by an odd multiplier, which permutes any power-of-two range. */
enum { SCATTER = 2654435, SCATTER_RANGE = 4096, CACHE_ROWS_PER_TOKEN = 8, IMAGE_WIDTH = 32 };

static const int32_t SECTIONS[] = {16, 24, 24}, CYCLED_SECTIONS[] = {24, 20, 20};

static int64_t or_default(int64_t value, int64_t usual) {
    return value ? value : usual;
}

static rope_case with_defaults(rope_case c) {
    c.batch = or_default(c.batch, 1);
    c.heads = or_default(c.heads, 32);
    c.dim = or_default(c.dim, 128);
    c.rotary_dim = or_default(c.rotary_dim, c.dim);
    c.out_dtype = (int32_t)or_default(c.out_dtype, c.dtype);
    c.threads = (int32_t)or_default(c.threads, 1);
    return c;
}

static posenc_rope_options options_for(const rope_case *c, int32_t isa) {
    posenc_rope_options options = {.size = sizeof options,
                                   .threads = c->threads,
                                   .isa = isa,
                                   .layout = c->layout,
                                   .dim = c->dim,
                                   .rotary_dim = c->rotary_dim,
                                   .base = 10000,
                                   .scaling = c->scaling,
                                   .axis_layout = c->axis_layout};
    if (c->scaling) {
        options.factor = 8;
        options.original_length = 8192;
    }
    if (c->axis_layout) {
        options.axis_count = 3;
        options.sections = c->axis_layout == POSENC_AXES_CYCLED ? CYCLED_SECTIONS : SECTIONS;
    }
    return options;
}

static posenc_tensor dense_view(const rope_case *c, void *buffer, size_t start, int32_t dtype,
                                int64_t heads) {
    char *data = (char *)buffer + start;
    return c->head_major ? posenc_tensor_bhsd(data, dtype, c->batch, heads, c->seq, c->dim)
                         : posenc_tensor_bshd(data, dtype, c->batch, c->seq, heads, c->dim);
}

static void make_views(rope_job *job) {
    const rope_case *c = &job->spec;
    peer_work *work = &job->work;
    size_t head_count = (size_t)(c->batch * c->seq * c->dim), size = dtype_size(c->dtype);
    size_t query_count = head_count * (size_t)c->heads;
    size_t key_count = head_count * (size_t)c->key_heads;
    size_t page_offset = c->from_malloc ? BUFFER_MALLOC : BUFFER_ALIGNED;
    job->input_count = query_count + key_count * (c->fused ? 2 : 1);
    job->output_bytes = (query_count + key_count * (c->slots ? CACHE_ROWS_PER_TOKEN : 1)) * size;
    job->input = buffer_new(job->input_count * size, page_offset);
    job->output = buffer_new(job->output_bytes, page_offset);
    job->changes_input = c->in_place || c->slots;

    work->view_count = c->key_heads ? 2 : 1;
    for (int v = 0; v < work->view_count; v++) {
        int64_t heads = v ? c->key_heads : c->heads;
        size_t start = v ? query_count * size : 0;
        work->in[v] = dense_view(c, job->input, start, c->dtype, heads);
        work->spare[v] = dense_view(c, job->output, start, c->dtype, heads);
        work->out[v] = dense_view(c, job->output, start, c->out_dtype, heads);
        if (c->fused) {
            work->in[v].data = (char *)job->input + (size_t)(v * c->heads * c->dim) * size;
            work->in[v].seq_stride = (c->heads + 2 * c->key_heads) * c->dim;
            work->in[v].batch_stride = c->seq * work->in[v].seq_stride;
        }
        if (c->slots && v == 1) {
            work->out[v] =
                posenc_tensor_bshd(work->out[v].data, c->out_dtype, 1,
                                   c->batch * c->seq * CACHE_ROWS_PER_TOKEN, heads, c->dim);
        } else if (job->changes_input) {
            work->out[v] = work->in[v];
        }
        job->moved_bytes +=
            (v ? key_count : query_count) * (size + dtype_size(work->out[v].dtype)) / 2;
    }
}

static int64_t *new_integers(int64_t count) {
    return buffer_new((size_t)count * sizeof(int64_t), BUFFER_ALIGNED);
}

static void make_call(rope_job *job) {
    const rope_case *c = &job->spec;
    int64_t tokens = c->batch * c->seq, axes = job->work.axis_count;
    job->call = (posenc_call){.size = sizeof job->call};
    job->work.positions = job->positions = new_integers(tokens * axes);
    job->id_values = new_integers(tokens * axes);
    job->offsets = new_integers(c->batch);
    job->slots = new_integers(tokens);
    for (int64_t t = 0; t < tokens; t++) {
        int64_t *id = &job->id_values[t * axes];
        id[0] = c->scattered ? t * SCATTER % SCATTER_RANGE : t % c->seq;
        if (axes == 3) {
            id[0] = 5;
            id[1] = 5 + t / IMAGE_WIDTH;
            id[2] = 5 + t % IMAGE_WIDTH;
        }
        job->slots[t] = t * SCATTER % (tokens * CACHE_ROWS_PER_TOKEN);
    }
    if (c->scattered || axes > 1) {
        job->ids = posenc_tensor_bshd(job->id_values, POSENC_I64, c->batch, c->seq, axes, 1);
        job->call.ids = &job->ids;
    }
    if (c->batch > 1 && !c->same_offsets) {
        for (int64_t i = 0; i < c->batch; i++) {
            job->offsets[i] = i * SCATTER % (SCATTER_RANGE / 2);
        }
        job->call.offsets = job->offsets;
    }
    if (c->slots) {
        job->work.slots = job->view_slots[1] = job->slots;
        job->call.slots = job->view_slots;
    }
}

void rope_job_place(rope_job *job, int64_t offset) {
    int64_t per_sequence = job->spec.seq * job->work.axis_count;
    job->call.offset = offset;
    for (int64_t i = 0; i < job->spec.batch * per_sequence; i++) {
        job->positions[i] = offset + job->offsets[i / per_sequence] + job->id_values[i];
    }
}

void rope_job_restore(void *job) {
    const rope_job *j = job;
    buffer_fill(j->input, j->spec.dtype, j->input_count);
}

void rope_job_init(rope_job *job, const rope_case *spec, int32_t isa) {
    *job = (rope_job){.spec = with_defaults(*spec)};
    const rope_case *c = &job->spec;
    job->options = options_for(c, isa);
    posenc_error error;
    posenc_rope_info info = {.size = sizeof info};
    bench_require(posenc_rope_create(&job->options, &job->described, &error), &error);
    bench_require(posenc_rope_describe(job->described, &info, &error), &error);
    job->work = (peer_work){.kind = WORK_ROTATION,
                            .layout = c->layout,
                            .threads = c->threads,
                            .axis_layout = c->axis_layout,
                            .axis_count = info.axis_count,
                            .rotary_dim = c->rotary_dim,
                            .base = job->options.base,
                            .amplitude = info.amplitude,
                            .frequencies = info.frequencies,
                            .pair_axes = info.pair_axes,
                            .sections = job->options.sections};
    make_views(job);
    make_call(job);
    rope_job_place(job, c->offset);
    rope_job_restore(job);
}

void rope_job_free(rope_job *job) {
    void *buffers[] = {job->input,     job->output,  job->positions,
                       job->id_values, job->offsets, job->slots};
    for (size_t i = 0; i < BENCH_COUNT(buffers); i++) {
        buffer_free(buffers[i]);
    }
    posenc_rope_destroy(job->described);
}

static void run_apply(void *runner) {
    const rope_runner *r = runner;
    const peer_work *work = &r->job->work;
    posenc_error error;
    bench_require(posenc_rope_apply(r->handle, work->in, work->out, r->job->call.offset, &error),
                  &error);
}

static void run_apply_ex(void *runner) {
    const rope_runner *r = runner;
    const peer_work *work = &r->job->work;
    posenc_error error;
    bench_require(posenc_rope_apply_ex(r->handle, work->in, work->out, (size_t)work->view_count,
                                       &r->job->call, &error),
                  &error);
}

static posenc_tensor token_range(posenc_tensor view, int64_t first, int64_t end) {
    view.data = (char *)view.data + (size_t)(first * view.seq_stride) * dtype_size(view.dtype);
    view.seq = end - first;
    return view;
}

void rope_run_split(void *runner) {
    const rope_runner *r = runner;
    const peer_work *work = &r->job->work;
    int threads = work->threads;
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int i = 0; i < threads; i++) {
        int64_t first = work->in->seq * i / threads, end = work->in->seq * (i + 1) / threads;
        posenc_tensor in = token_range(work->in[0], first, end);
        posenc_tensor out = token_range(work->out[0], first, end);
        posenc_error error;
        bench_require(posenc_rope_apply(r->handle, &in, &out, r->job->call.offset + first, &error),
                      &error);
    }
}

static void release_runner(void *runner) {
    posenc_rope_destroy(((rope_runner *)runner)->handle);
    buffer_free(runner);
}

bench_contender *rope_add_runner(bench_row *row, const char *name, const rope_job *job,
                                 const posenc_rope_options *options) {
    rope_runner *runner = buffer_new(sizeof *runner, 0);
    runner->job = job;
    posenc_error error;
    bench_require(posenc_rope_create(options, &runner->handle, &error), &error);
    bool simple = job->work.view_count == 1 && !job->call.ids && !job->call.offsets;
    bench_contender *contender = bench_add(row, name, simple ? run_apply : run_apply_ex, runner);
    contender->release = release_runner;
    return contender;
}
