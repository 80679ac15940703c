/* The fused step as one custom operation of a ggml graph, on ggml's own threads, checked against
   the nodes that it replaces. It is built where POSENC_GGML_DIR is set. */
#include <math.h>

#include <ggml-cpu.h>
#include <ggml.h>

#include "example.h"

enum { TOKENS = 37, HEADS = 8, KV_HEADS = 2, DIM = 128, CACHE_ROWS = 64, THREADS = 4 };
static const float BASE = 1000000, EPSILON = 1e-6F;

/* The operation's sources. Its result is Q, in place. */
enum { Q, K, V, Q_WEIGHT, K_WEIGHT, K_CACHE, V_CACHE, POSITIONS, ROWS, SOURCES };

typedef struct {
    const posenc_rope *rope;
    int32_t hadamard;
} step_settings;

/* Of a tensor whose sizes are channels, heads and tokens. ggml's strides count bytes. */
static posenc_tensor view_of(const struct ggml_tensor *t) {
    static const int32_t dtypes[GGML_TYPE_COUNT] = {[GGML_TYPE_F32] = POSENC_F32,
                                                    [GGML_TYPE_F16] = POSENC_F16,
                                                    [GGML_TYPE_BF16] = POSENC_BF16,
                                                    [GGML_TYPE_Q8_0] = POSENC_Q8_0,
                                                    [GGML_TYPE_Q4_0] = POSENC_Q4_0};
    posenc_tensor view =
        posenc_tensor_bshd(t->data, dtypes[t->type], 1, t->ne[2], t->ne[1], t->ne[0]);
    view.head_stride = (int64_t)(t->nb[1] / t->nb[0]) * ggml_blck_size(t->type);
    view.seq_stride = (int64_t)(t->nb[2] / t->nb[0]) * ggml_blck_size(t->type);
    return view;
}

/* ggml calls this on each of its threads. */
static void run_step(struct ggml_tensor *result, int ith, int nth, void *argument) {
    const step_settings *settings = argument;
    struct ggml_tensor *const *source = result->src;
    const posenc_tensor weights[] = {view_of(source[Q_WEIGHT]), view_of(source[K_WEIGHT])};
    posenc_norm norms[2];
    for (int i = 0; i < 2; i++) {
        norms[i] = (posenc_norm){.size = sizeof *norms,
                                 .kind = POSENC_NORM_RMS,
                                 .epsilon = EPSILON,
                                 .weight = &weights[i]};
    }
    const struct ggml_tensor *outputs[] = {result, source[K_CACHE], source[V_CACHE]};
    posenc_rope_part parts[3];
    for (int i = Q; i <= V; i++) {
        parts[i] = (posenc_rope_part){.size = sizeof *parts,
                                      .in = view_of(source[i]),
                                      .out = view_of(outputs[i]),
                                      .slots = i == Q ? NULL : source[ROWS]->data,
                                      .norm = i == V ? NULL : &norms[i],
                                      .no_rotation = i == V,
                                      .hadamard = settings->hadamard};
    }

    const struct ggml_tensor *positions = source[POSITIONS];
    const posenc_tensor ids =
        posenc_tensor_bshd(positions->data, POSENC_I32, 1, positions->ne[0], 1, 1);
    const posenc_call call = {.size = sizeof call, .ids = &ids, .worker = ith, .workers = nth};
    posenc_error failure;
    if (posenc_rope_apply_parts(settings->rope, parts, 3, &call, &failure) != POSENC_OK) {
        GGML_ABORT("%s", failure.message);
    }
}

static struct ggml_tensor *our_step(struct ggml_context *context, struct ggml_tensor **source,
                                    step_settings *settings) {
    return ggml_custom_inplace(context, source[Q], &source[K], SOURCES - 1, run_step,
                               GGML_N_TASKS_MAX, settings);
}

static struct ggml_tensor *hadamard_matrix(struct ggml_context *context) {
    struct ggml_tensor *matrix = ggml_new_tensor_2d(context, GGML_TYPE_F32, DIM, DIM);
    for (unsigned i = 0; i < DIM * DIM; i++) {
        ((float *)matrix->data)[i] =
            (__builtin_parity(i / DIM & i % DIM) ? -1.0F : 1.0F) / sqrtf(DIM);
    }
    return matrix;
}

static struct ggml_tensor *ggmls_step(struct ggml_context *context, struct ggml_cgraph *graph,
                                      struct ggml_tensor **source, bool hadamard) {
    struct ggml_tensor *x[] = {source[Q], source[K], source[V]};
    for (int i = Q; i <= K; i++) {
        x[i] = ggml_mul(context, ggml_rms_norm(context, x[i], EPSILON), source[Q_WEIGHT + i]);
        x[i] = ggml_rope_ext(context, x[i], source[POSITIONS], NULL, DIM, GGML_ROPE_TYPE_NEOX, 0,
                             BASE, 1, 0, 1, 0, 0);
    }
    for (int i = Q; hadamard && i <= V; i++) {
        x[i] = ggml_mul_mat(context, hadamard_matrix(context), x[i]);
    }
    for (int i = K; i <= V; i++) {
        struct ggml_tensor *cache = source[i == K ? K_CACHE : V_CACHE];
        cache = ggml_reshape_2d(context, cache, KV_HEADS * DIM, CACHE_ROWS);
        x[i] = ggml_reshape_2d(context, x[i], KV_HEADS * DIM, TOKENS);
        ggml_build_forward_expand(graph, ggml_set_rows(context, cache, x[i], source[ROWS]));
    }
    return x[Q];
}

static void make_sources(struct ggml_context *context, enum ggml_type cache_type,
                         struct ggml_tensor **source) {
    for (int i = Q; i <= K_WEIGHT; i++) {
        source[i] = i <= V ? ggml_new_tensor_3d(context, GGML_TYPE_F32, DIM,
                                                i == Q ? HEADS : KV_HEADS, TOKENS)
                           : ggml_new_tensor_1d(context, GGML_TYPE_F32, DIM);
        fill(source[i]->data, (size_t)ggml_nelements(source[i]), (uint64_t)i);
    }
    for (int i = K_CACHE; i <= V_CACHE; i++) {
        source[i] =
            ggml_set_zero(ggml_new_tensor_3d(context, cache_type, DIM, KV_HEADS, CACHE_ROWS));
    }
    source[POSITIONS] = ggml_new_tensor_1d(context, GGML_TYPE_I32, TOKENS);
    source[ROWS] = ggml_new_tensor_1d(context, GGML_TYPE_I64, TOKENS);
    for (int t = 0; t < TOKENS; t++) {
        ((int32_t *)source[POSITIONS]->data)[t] = 100 + t;
        ((int64_t *)source[ROWS]->data)[t] = t * 5 % CACHE_ROWS;
    }
}

static void read_head(const struct ggml_tensor *t, int64_t head, float values[DIM]) {
    const char *bytes = (const char *)t->data + (size_t)head * t->nb[1];
    if (t->type == GGML_TYPE_F32) {
        memcpy(values, bytes, t->nb[1]);
    } else {
        ggml_get_type_traits(t->type)->to_float(bytes, values, DIM);
    }
}

/* ggml's angles are float32, and a value that they move can round to the type's next step. */
static void expect_close(const struct ggml_tensor *ours, const struct ggml_tensor *theirs,
                         float step) {
    const float angle_error = 5e-5F;
    for (int64_t head = 0; head < ggml_nrows(ours); head++) {
        float a[DIM];
        float b[DIM];
        read_head(ours, head, a);
        read_head(theirs, head, b);
        float largest = 0;
        for (int i = 0; i < DIM; i++) {
            largest = fmaxf(largest, fabsf(b[i]));
        }
        for (int i = 0; i < DIM; i++) {
            expect(fabsf(a[i] - b[i]) <= (angle_error + step) * largest, "the two steps agree");
        }
    }
}

/* `step` is the spacing of the cache's values, over the largest of them. */
static void compare(const posenc_rope *rope, enum ggml_type cache_type, float step) {
    struct ggml_context *context = ggml_init((struct ggml_init_params){.mem_size = 8 << 20});
    struct ggml_tensor *ours[SOURCES];
    struct ggml_tensor *theirs[SOURCES];
    make_sources(context, cache_type, ours);
    make_sources(context, cache_type, theirs);

    step_settings settings = {rope, ggml_is_quantized(cache_type) ? DIM : 0};
    struct ggml_cgraph *graph = ggml_new_graph(context);
    struct ggml_tensor *our_q = our_step(context, ours, &settings);
    struct ggml_tensor *their_q = ggmls_step(context, graph, theirs, settings.hadamard != 0);
    ggml_build_forward_expand(graph, our_q);
    ggml_build_forward_expand(graph, their_q);
    expect(ggml_graph_compute_with_ctx(context, graph, THREADS) == GGML_STATUS_SUCCESS,
           "the graph runs");

    expect_close(our_q, their_q, 0);
    expect_close(ours[K_CACHE], theirs[K_CACHE], step);
    expect_close(ours[V_CACHE], theirs[V_CACHE], step);
    printf("%s cache: one operation on %d threads agrees with ggml's own nodes\n",
           ggml_type_name(cache_type), THREADS);
    ggml_free(context);
}

int main(void) {
    const posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = DIM, .base = BASE};
    posenc_rope *rope;
    check(posenc_rope_create(&options, &rope, &error));
    compare(rope, GGML_TYPE_F16, 0x1p-10F);
    compare(rope, GGML_TYPE_Q8_0, 1.0F / 127 + 0x1p-10F);
    compare(rope, GGML_TYPE_Q4_0, 1.0F / 8 + 0x1p-10F);
    posenc_rope_destroy(rope);
    return 0;
}
