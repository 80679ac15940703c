/* A token's heads go through their stages a group at a time. The first stage reads the input, the
   last writes the output, and between them the group lies in L1, as float32. The usual RMS norm is
   applied by the rotation's own kernel, so that most parts have only one stage that writes. */
#include "encoders/rope/stages.h"

#include "base/stack.h"

/* One token's way through a part's stages, and the group of heads that is on it. */
typedef struct {
    const penc_kernels *kernels;
    const penc_route *route;
    const penc_route_arguments *at;
    const penc_strips *token; /* all of its heads that this thread takes */
    penc_head_arguments rotation;
    float *buffer;
    int64_t head;      /* the group's first, among those of `token` */
    penc_strips heads; /* its `in` is where the group is now */
    _Alignas(PENC_LINE_BYTES) float means[PENC_MAX_GROUP], factors[PENC_MAX_GROUP];
} pipeline;

static inline int64_t head_step(const posenc_tensor *view) {
    return view ? penc_stride(view, view->heads, view->head_stride) : 0;
}

static inline void start_group(pipeline *p, int64_t head) {
    const penc_strips *token = p->token;
    p->head = head;
    p->heads.in = token->in + head * token->in_step;
    p->heads.in_step = token->in_step;
    p->heads.in_dtype = token->in_dtype;
    p->heads.in_ahead = token->in_ahead;
    p->heads.count = penc_min(p->route->group_heads, token->count - head);
}

/* Runs a kernel from where the group is: into the output if it is the last, else the buffer. */
static inline void run_kernel(pipeline *p, bool is_last, penc_kernel *kernel,
                              const void *arguments) {
    const penc_strips *token = p->token;
    penc_strips *heads = &p->heads;
    heads->out = is_last ? token->out + p->head * token->out_step : (char *)p->buffer;
    heads->out_step =
        is_last ? token->out_step : penc_bytes(POSENC_F32, penc_whole_lines(heads->width));
    heads->out_dtype = is_last ? token->out_dtype : POSENC_F32;
    heads->out_ahead = is_last ? token->out_ahead : 0;
    kernel(heads, arguments);
    heads->in = heads->out;
    heads->in_step = heads->out_step;
    heads->in_dtype = POSENC_F32;
    heads->in_ahead = 0;
}

static inline void widen_group(pipeline *p) {
    if (p->heads.in_dtype != POSENC_F32) {
        run_kernel(p, false, p->kernels->copy, NULL);
    }
}

static inline penc_quantise_arguments scales_at(const posenc_tensor *scales, int64_t batch,
                                                int64_t row, int64_t head) {
    return (penc_quantise_arguments){
        scales ? penc_element(scales, penc_broadcast(scales->batch, batch), row, head, 0) : NULL,
        head_step(scales)};
}

static void mix_group(pipeline *p, int stage) {
    const penc_route *route = p->route;
    const penc_hadamard_arguments arguments = {route->part.fields->hadamard,
                                               route->hadamard_factor};
    widen_group(p);
    run_kernel(p, route->last_stage == stage, p->kernels->hadamard, &arguments);
}

static inline const char *head_of(const posenc_tensor *view, int64_t head) {
    return view ? penc_element(view, 0, 0, penc_broadcast(view->heads, head), 0) : NULL;
}

static PENC_HOT void norm_group(pipeline *p, const posenc_norm *norm, int stage) {
    if (!norm->across_heads) {
        const float n = (float)p->heads.width;
        const bool centred = norm->kind == POSENC_NORM_LAYER;
        if (centred) {
            p->kernels->sum(&p->heads, false, NULL, p->means);
            for (int64_t i = 0; i < p->heads.count; i++) {
                p->means[i] /= n;
            }
        }
        p->kernels->sum(&p->heads, true, centred ? p->means : NULL, p->factors);
        p->kernels->invert_roots(p->factors, p->heads.count, n, (float)norm->epsilon);
    }
    if (!p->route->turn_norms) {
        const penc_norm_arguments arguments = {
            .means = norm->kind == POSENC_NORM_LAYER ? p->means : NULL,
            .factors = p->factors,
            .weights = head_of(norm->weight, p->at->head + p->head),
            .biases = head_of(norm->bias, p->at->head + p->head),
            .weight_step = head_step(norm->weight),
            .bias_step = head_step(norm->bias),
            .weight_dtype = norm->weight ? norm->weight->dtype : 0,
            .bias_dtype = norm->bias ? norm->bias->dtype : 0,
            .weight_offset = (float)norm->weight_offset};
        run_kernel(p, p->route->last_stage == stage, p->kernels->norm, &arguments);
    }
}

PENC_INLINE void run_group(pipeline *p, int stages) {
    const penc_route_arguments *at = p->at;
    const posenc_rope_part *fields = p->route->part.fields;
    const int last = p->route->last_stage;
    if (stages & PENC_DEQUANTISE) {
        const penc_quantise_arguments scales =
            scales_at(fields->in_scales, at->batch, at->token, at->head + p->head);
        run_kernel(p, last == PENC_DEQUANTISE, p->kernels->dequantise, &scales);
    }
    if (stages & PENC_UNMIX) {
        mix_group(p, PENC_UNMIX);
    }
    const posenc_norm *norm = fields->norm;
    if (norm && stages & PENC_NORM_BEFORE) {
        norm_group(p, norm, PENC_NORM_BEFORE);
    }
    if (stages & PENC_ROTATE) {
        run_kernel(p, last == PENC_ROTATE, p->route->turn, &p->rotation);
    }
    if (norm && stages & PENC_NORM_AFTER) {
        norm_group(p, norm, PENC_NORM_AFTER);
    }
    if (stages & PENC_MIX) {
        mix_group(p, PENC_MIX);
    }
    if (stages & PENC_SCALE) {
        const int64_t token = p->heads.token;
        p->heads.token = 0;
        run_kernel(p, last == PENC_SCALE, p->kernels->scale,
                   &(penc_scale_arguments){&p->route->scale});
        p->heads.token = token;
    }
    if (stages & PENC_QUANTISE) {
        const penc_quantise_arguments scales =
            scales_at(fields->out_scales, at->place.batch, at->place.row, at->head + p->head);
        widen_group(p);
        run_kernel(p, true, p->kernels->quantise, &scales);
    }
}

/* The sum over all of a token's heads of what its norm takes in. Nothing is kept of the stages
   before the norm, which run again when the heads are stored. */
static float sum_across_heads(pipeline *p, bool squares, const float *means) {
    const int stages = p->route->stages;
    const int norm = stages & (PENC_NORM_BEFORE | PENC_NORM_AFTER);
    float total = 0;
    for (int64_t head = 0; head < p->token->count; head += p->route->group_heads) {
        float sums[PENC_MAX_GROUP];
        start_group(p, head);
        run_group(p, stages & (norm - 1));
        p->kernels->sum(&p->heads, squares, means, sums);
        for (int64_t i = 0; i < p->heads.count; i++) {
            total += sums[i];
        }
    }
    return total;
}

static void fill_group(float *values, float value) {
    for (int i = 0; i < PENC_MAX_GROUP; i++) {
        values[i] = value;
    }
}

static PENC_NOINLINE void measure_across_heads(pipeline *p, const posenc_norm *norm) {
    const float n = (float)(p->token->count * p->token->width);
    const bool centred = norm->kind == POSENC_NORM_LAYER;
    if (centred) {
        fill_group(p->means, sum_across_heads(p, false, NULL) / n);
    }
    fill_group(p->factors, sum_across_heads(p, true, centred ? p->means : NULL));
    p->kernels->invert_roots(p->factors, PENC_MAX_GROUP, n, (float)norm->epsilon);
}

PENC_HOT void penc_run_stages(const penc_strips *strips, const void *arguments) {
    const penc_route_arguments *at = arguments;
    const penc_route *route = at->route;
    const posenc_norm *norm = route->part.fields->norm;
    pipeline p;
    p.kernels = at->rotation.rope->machine.kernels;
    p.route = route;
    p.at = at;
    p.token = strips;
    p.rotation = at->rotation;
    p.heads.width = strips->width;
    p.heads.token = strips->token;
    p.heads.token_step = 0;
    p.heads.table_ahead = 0;
    _Alignas(PENC_LINE_BYTES) float weights[PENC_USUAL_DIM];
    if (route->turn_norms) {
        p.kernels->import(norm->weight->data, norm->weight->dtype, (float)norm->weight_offset,
                          weights, strips->width);
        p.rotation.block.factors = p.factors;
        p.rotation.block.weights = weights;
    }
    const bool direct = route->turn_norms && route->stages == (PENC_NORM_BEFORE | PENC_ROTATE);
    p.buffer = PENC_SCRATCH(float, direct ? 1
                                          : penc_min(route->group_heads, strips->count) *
                                                penc_whole_lines(strips->width));
    if (norm && norm->across_heads) {
        measure_across_heads(&p, norm);
    }
    for (int64_t head = 0; head < strips->count; head += route->group_heads) {
        start_group(&p, head);
        run_group(&p, route->stages);
        if (route->last_stage == 0) {
            run_kernel(&p, true, p.kernels->copy, NULL);
        }
    }
}
