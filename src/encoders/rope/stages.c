/* A token's heads go through their stages a group at a time. The first stage reads the input, the
   last writes the output, and between them the group lies in L1, as float32. The usual RMS norm is
   applied by the rotation's own kernel, so that most parts have only one stage that writes. */
#include "encoders/rope/stages.h"

#include "base/stack.h"
#include "encoders/rope/pipeline.h"

PENC_INLINE void start_group(penc_pipeline *p, int64_t head, int64_t token) {
    const penc_strips *given = p->given;
    p->head = head;
    p->token = token;
    p->heads.in = given->in + head * given->in_step +
                  (token ? token * penc_token_step(p->route->part.in) : 0);
    p->heads.in_step = p->by_head ? penc_token_step(p->route->part.in) : given->in_step;
    p->heads.in_dtype = given->in_dtype;
    p->heads.in_ahead = p->by_head ? given->in_step : given->in_ahead;
    p->heads.count =
        penc_min(p->route->group_heads, p->by_head ? p->at->tokens - token : given->count - head);
    p->heads.token = given->token + token;
    if (p->gathered) {
        penc_gather_group(p);
    }
}

/* Runs a kernel from where the group is: into the output if it is the last, else the buffer. */
PENC_INLINE void run_kernel(penc_pipeline *p, bool is_last, penc_kernel *kernel,
                            const void *arguments) {
    const penc_strips *given = p->given;
    penc_strips *heads = &p->heads;
    heads->out_dtype = is_last ? given->out_dtype : POSENC_F32;
    heads->out_ahead = 0;
    if (!is_last) {
        heads->out = (char *)p->buffer;
        heads->out_step = penc_bytes(POSENC_F32, penc_whole_lines(heads->width));
    } else if (p->tile) {
        heads->out_step = penc_head_bytes(p->route->part.out);
        heads->out = p->tile + p->token * (p->by_head ? 1 : heads->count) * heads->out_step;
    } else {
        heads->out = given->out + p->head * given->out_step;
        heads->out_step = given->out_step;
        heads->out_ahead = given->out_ahead;
    }
    kernel(heads, arguments);
    heads->in = heads->out;
    heads->in_step = heads->out_step;
    heads->in_dtype = POSENC_F32;
    heads->in_ahead = 0;
}

static inline void widen_group(penc_pipeline *p) {
    if (p->heads.in_dtype != POSENC_F32) {
        run_kernel(p, false, p->kernels->copy, NULL);
    }
}

/* Fixed scales have one entry on each axis that they do not follow. */
static penc_quantise_arguments scales_at(const penc_pipeline *p, const posenc_tensor *scales,
                                         penc_place first) {
    if (!scales) {
        return (penc_quantise_arguments){.factor = 1};
    }
    return (penc_quantise_arguments){
        penc_element(scales, penc_broadcast(scales->batch, first.batch),
                     penc_broadcast(scales->seq, first.row + p->token),
                     penc_broadcast(scales->heads, p->at->head + p->head), 0),
        p->by_head ? penc_token_step(scales) : penc_head_step(scales), scales->dim > 1,
        .factor = 1};
}

static void load_group(penc_pipeline *p) {
    const penc_quantise_arguments scales =
        scales_at(p, penc_load_scales(&p->route->part), (penc_place){p->at->batch, p->at->token});
    run_kernel(p, p->route->last_pass == PENC_DEQUANTISE, p->kernels->dequantise, &scales);
}

PENC_INLINE void store_group_quantised(penc_pipeline *p) {
    const penc_part *part = &p->route->part;
    const posenc_tensor *view = penc_store_scales(part);
    penc_quantise_arguments scales = {.factor = 1};
    if (view) {
        scales = scales_at(p, view, p->at->place);
        scales.fits = part->fields->out_scales;
        scales.rounds_up = part->newer->power_of_two_scales;
        scales.least = (float)part->newer->least_scale;
    }
    scales.factor = p->route->passes & PENC_SCALE ? 1 : p->route->scale;
    widen_group(p);
    run_kernel(p, true, p->kernels->quantise, &scales);
}

static void mix_group(penc_pipeline *p, int stage) {
    const penc_route *route = p->route;
    const penc_hadamard_arguments arguments = {route->part.fields->hadamard,
                                               route->hadamard_factor};
    widen_group(p);
    run_kernel(p, route->last_pass == stage, p->kernels->hadamard, &arguments);
}

static PENC_HOT void norm_group(penc_pipeline *p, const posenc_norm *norm, int stage) {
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
            .weights = penc_head_address(norm->weight, 0, 0, p->at->head + p->head),
            .biases = penc_head_address(norm->bias, 0, 0, p->at->head + p->head),
            .weight_step = norm->weight ? penc_head_step(norm->weight) : 0,
            .bias_step = norm->bias ? penc_head_step(norm->bias) : 0,
            .weight_dtype = norm->weight ? norm->weight->dtype : 0,
            .bias_dtype = norm->bias ? norm->bias->dtype : 0,
            .weight_offset = (float)norm->weight_offset};
        run_kernel(p, p->route->last_pass == stage, p->kernels->norm, &arguments);
    }
}

PENC_INLINE void run_group(penc_pipeline *p, int stages) {
    const posenc_rope_part *fields = p->route->part.fields;
    const int last = p->route->last_pass;
    if (stages & PENC_DEQUANTISE) {
        load_group(p);
    }
    if (stages & PENC_UNMIX) {
        mix_group(p, PENC_UNMIX);
    }
    const posenc_norm *norm = fields->norm;
    if (norm && stages & PENC_NORM_BEFORE) {
        norm_group(p, norm, PENC_NORM_BEFORE);
    }
    if (stages & PENC_ROTATE) {
        run_kernel(p, last == PENC_ROTATE, p->route->turn, &p->at->rotation);
    }
    if (norm && stages & PENC_NORM_AFTER) {
        norm_group(p, norm, PENC_NORM_AFTER);
    }
    if (stages & PENC_MIX) {
        mix_group(p, PENC_MIX);
    }
    if (stages & p->route->passes & PENC_SCALE) {
        const int64_t token = p->heads.token;
        p->heads.token = 0;
        run_kernel(p, last == PENC_SCALE, p->kernels->scale,
                   &(penc_scale_arguments){&p->route->scale});
        p->heads.token = token;
    }
    if (stages & PENC_QUANTISE) {
        store_group_quantised(p);
    }
}

/* The sum over all of a token's heads of what its norm takes in. Nothing is kept of the stages
   before the norm, which run again when the heads are stored. */
static float sum_across_heads(penc_pipeline *p, bool squares, const float *means) {
    const int stages = p->route->stages;
    const int norm = stages & (PENC_NORM_BEFORE | PENC_NORM_AFTER);
    float total = 0;
    for (int64_t head = 0; head < p->given->count; head += p->route->group_heads) {
        float sums[PENC_MAX_GROUP];
        start_group(p, head, 0);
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

void penc_measure_across_heads(penc_pipeline *p, const posenc_norm *norm) {
    const float n = (float)(p->given->count * p->given->width);
    const bool centred = norm->kind == POSENC_NORM_LAYER;
    if (centred) {
        fill_group(p->means, sum_across_heads(p, false, NULL) / n);
    }
    fill_group(p->factors, sum_across_heads(p, true, centred ? p->means : NULL));
    p->kernels->invert_roots(p->factors, PENC_MAX_GROUP, n, (float)norm->epsilon);
}

PENC_INLINE void run_all_stages(penc_pipeline *p, int64_t head, int64_t token) {
    start_group(p, head, token);
    run_group(p, p->route->stages);
    if (p->route->last_pass == 0) {
        run_kernel(p, true, p->kernels->copy, NULL);
    }
}

void penc_run_all_stages(penc_pipeline *p, int64_t head, int64_t token) {
    run_all_stages(p, head, token);
}

PENC_HOT void penc_run_stages(const penc_strips *strips, const void *arguments) {
    penc_route_arguments *at = (penc_route_arguments *)arguments;
    const penc_route *route = at->route;
    const penc_part *part = &route->part;
    const posenc_norm *norm = part->fields->norm;
    penc_pipeline p;
    p.kernels = at->rotation.rope->machine.kernels;
    p.route = route;
    p.at = at;
    p.given = strips;
    p.heads.width = strips->width;
    p.heads.token_step = 0;
    p.heads.table_ahead = 0;
    at->rotation.block.factors = p.factors;
    p.by_head = route->by_head && at->tokens > 1;
    const int64_t group = penc_min(route->group_heads, p.by_head ? at->tokens : strips->count);
    const int64_t floats = group * penc_whole_lines(strips->width);
    p.buffer = route->buffered ? PENC_SCRATCH(float, floats) : NULL;
    p.gathered = p.tile = NULL;
    if (PENC_UNLIKELY(part->newer->in_run | part->newer->out_run)) {
        penc_run_with_runs(&p, group);
        return;
    }
    if (norm && norm->across_heads) {
        penc_measure_across_heads(&p, norm);
    }
    for (int64_t head = 0; head < strips->count; head += route->group_heads) {
        run_all_stages(&p, head, 0);
    }
}

PENC_INLINE void run_normed(const penc_strips *strips, penc_route_arguments *at) {
    const penc_route *route = at->route;
    if (!route->direct) {
        penc_run_stages(strips, at);
        return;
    }
    const penc_kernels *kernels = at->rotation.rope->machine.kernels;
    _Alignas(PENC_LINE_BYTES) float factors[PENC_MAX_GROUP];
    kernels->sum(strips, true, NULL, factors);
    kernels->invert_roots(factors, strips->count, (float)strips->width,
                          (float)route->part.fields->norm->epsilon);
    at->rotation.block.factors = factors;
    route->turn(strips, &at->rotation);
}

void penc_run_normed(const penc_strips *strips, const void *arguments) {
    run_normed(strips, (penc_route_arguments *)arguments);
}

PENC_HOT void penc_import_and_run_normed(const penc_strips *strips, const void *arguments) {
    penc_route_arguments *at = (penc_route_arguments *)arguments;
    _Alignas(PENC_LINE_BYTES) float weights[PENC_USUAL_DIM];
    penc_import_weights(at, weights);
    run_normed(strips, at);
    at->rotation.block.weights = NULL;
}
