/* A token's heads go through their stages a group at a time. The first stage reads the input, the
   last writes the output, and between them the group lies in L1, as float32. The usual RMS norm is
   applied by the rotation's own kernel, so that most parts have only one stage that writes. */
#include "encoders/rope/stages.h"

#include "base/stack.h"

enum { GROUP_FLOATS = 2048 };

/* A part's way through its stages, and the group that is on it. */
typedef struct {
    const penc_kernels *kernels;
    const posenc_rope_part *part;
    int stages;
    int last; /* the stage that writes the output; 0 if a conversion must follow them all */
    float scale;
    penc_hadamard_arguments hadamard;
    penc_head_arguments rotation; /* with `factors` if it applies the norm */
    float *buffer;
    int64_t pitch, group_heads;

    int64_t batch, token;
    penc_place place;
    int64_t in_ahead, out_ahead;
    int64_t head;
    penc_strips heads; /* its `in` is where the group is now */
    _Alignas(PENC_LINE_BYTES) float means[PENC_MAX_GROUP], factors[PENC_MAX_GROUP];
} pipeline;

static inline int64_t head_step(const posenc_tensor *view) {
    return view ? penc_stride(view, view->heads, view->head_stride) : 0;
}

static inline void start_group(pipeline *p, int64_t head, int64_t end) {
    const posenc_tensor *in = &p->part->in;
    p->head = head;
    p->heads.in = penc_element(in, p->batch, p->token, head, 0);
    p->heads.in_step = head_step(in);
    p->heads.in_dtype = in->dtype;
    p->heads.in_ahead = p->in_ahead;
    p->heads.count = penc_min(p->group_heads, end - head);
}

/* Runs a kernel from where the group is: into the output if it is the last, else the buffer. */
static inline void run_kernel(pipeline *p, bool is_last, penc_kernel *kernel,
                              const void *arguments) {
    const posenc_tensor *out = &p->part->out;
    penc_strips *heads = &p->heads;
    heads->out =
        is_last ? penc_element(out, p->place.batch, p->place.row, p->head, 0) : (char *)p->buffer;
    heads->out_step = is_last ? head_step(out) : penc_bytes(POSENC_F32, p->pitch);
    heads->out_dtype = is_last ? out->dtype : POSENC_F32;
    heads->out_ahead = is_last ? p->out_ahead : 0;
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
    return (penc_quantise_arguments){scales ? penc_element(scales, batch, row, head, 0) : NULL,
                                     head_step(scales)};
}

static void mix_group(pipeline *p, int stage) {
    widen_group(p);
    run_kernel(p, p->last == stage, p->kernels->hadamard, &p->hadamard);
}

static inline const char *head_of(const posenc_tensor *view, int64_t head) {
    return view ? penc_element(view, 0, 0, penc_broadcast(view->heads, head), 0) : NULL;
}

static void norm_group(pipeline *p, const posenc_norm *norm, int stage) {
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
    if (!p->rotation.block.factors) {
        const penc_norm_arguments arguments = {
            .means = norm->kind == POSENC_NORM_LAYER ? p->means : NULL,
            .factors = p->factors,
            .weights = head_of(norm->weight, p->head),
            .biases = head_of(norm->bias, p->head),
            .weight_step = head_step(norm->weight),
            .bias_step = head_step(norm->bias),
            .weight_dtype = norm->weight ? norm->weight->dtype : 0,
            .bias_dtype = norm->bias ? norm->bias->dtype : 0,
            .weight_offset = (float)norm->weight_offset};
        run_kernel(p, p->last == stage, p->kernels->norm, &arguments);
    }
}

PENC_INLINE void run_group(pipeline *p, int stages) {
    if (stages & PENC_DEQUANTISE) {
        const penc_quantise_arguments scales =
            scales_at(p->part->in_scales, p->batch, p->token, p->head);
        run_kernel(p, p->last == PENC_DEQUANTISE, p->kernels->dequantise, &scales);
    }
    if (stages & PENC_UNMIX) {
        mix_group(p, PENC_UNMIX);
    }
    const posenc_norm *norm = p->part->norm;
    if (norm && stages & PENC_NORM_BEFORE) {
        norm_group(p, norm, PENC_NORM_BEFORE);
    }
    if (stages & PENC_ROTATE) {
        run_kernel(p, p->last == PENC_ROTATE,
                   penc_head_kernel(p->rotation.rope, p->rotation.pairing), &p->rotation);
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
        run_kernel(p, p->last == PENC_SCALE, p->kernels->scale, &(penc_scale_arguments){&p->scale});
        p->heads.token = token;
    }
    if (stages & PENC_QUANTISE) {
        const penc_quantise_arguments scales =
            scales_at(p->part->out_scales, p->place.batch, p->place.row, p->head);
        widen_group(p);
        run_kernel(p, true, p->kernels->quantise, &scales);
    }
}

/* The sum over all of a token's heads of what its norm takes in. Nothing is kept of the stages
   before the norm, which run again when the heads are stored. */
static float sum_across_heads(pipeline *p, bool squares, const float *means) {
    const int norm = p->stages & (PENC_NORM_BEFORE | PENC_NORM_AFTER);
    float total = 0;
    for (int64_t head = 0; head < p->part->in.heads; head += p->group_heads) {
        float sums[PENC_MAX_GROUP];
        start_group(p, head, p->part->in.heads);
        run_group(p, p->stages & (norm - 1));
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

static void measure_across_heads(pipeline *p) {
    const posenc_norm *norm = p->part->norm;
    const float n = (float)(p->part->in.heads * p->part->in.dim);
    const bool centred = norm->kind == POSENC_NORM_LAYER;
    if (centred) {
        fill_group(p->means, sum_across_heads(p, false, NULL) / n);
    }
    fill_group(p->factors, sum_across_heads(p, true, centred ? p->means : NULL));
    p->kernels->invert_roots(p->factors, PENC_MAX_GROUP, n, (float)norm->epsilon);
}

static bool rotation_applies_norm(const pipeline *p) {
    const posenc_norm *norm = p->part->norm;
    const penc_rotation *rotation = &p->rotation.rope->rotation;
    return p->stages & PENC_NORM_BEFORE && p->stages & PENC_ROTATE &&
           norm->kind == POSENC_NORM_RMS && norm->weight && norm->weight->heads == 1 &&
           !norm->bias && rotation->block == rotation->dim && rotation->dim <= PENC_USUAL_DIM &&
           rotation->dim % PENC_NORMED_WIDTH == 0 && !penc_is_per_channel(p->rotation.pairing);
}

static int last_stage(int stages, int32_t out_dtype) {
    int last = PENC_QUANTISE;
    while (!(stages & last)) {
        last >>= 1;
    }
    const int float32_only = PENC_DEQUANTISE | PENC_UNMIX | PENC_MIX;
    return last & float32_only && out_dtype != POSENC_F32 ? 0 : last;
}

static void run_token(pipeline *p, int64_t first_head, int64_t end) {
    if (p->part->norm && p->part->norm->across_heads) {
        measure_across_heads(p);
    }
    for (int64_t head = first_head; head < end; head += p->group_heads) {
        start_group(p, head, end);
        run_group(p, p->stages);
        if (p->last == 0) {
            run_kernel(p, true, p->kernels->copy, NULL);
        }
    }
}

PENC_HOT void penc_run_stages(const penc_part *part, int32_t operation, const penc_pass *pass,
                              const penc_span *span, const penc_head_arguments *rotation) {
    const posenc_tensor *in = part->in;
    pipeline p;
    p.kernels = rotation->rope->machine.kernels;
    p.part = part->given;
    p.stages = part->stages;
    p.last = last_stage(part->stages, part->out->dtype);
    p.scale = p.stages & PENC_SCALE ? penc_scale_of(p.part, operation) : 1;
    p.hadamard.width = p.part->hadamard;
    p.hadamard.factor = p.part->hadamard ? penc_hadamard_factor(p.part->hadamard) : 1;
    p.rotation = *rotation;
    p.pitch = penc_whole_lines(in->dim);
    p.heads.width = in->dim;
    p.heads.token_step = 0;
    p.heads.table_ahead = 0;
    p.batch = span->batch;

    _Alignas(PENC_LINE_BYTES) float weights[PENC_USUAL_DIM];
    if (rotation_applies_norm(&p)) {
        const posenc_norm *norm = p.part->norm;
        p.kernels->import(norm->weight->data, norm->weight->dtype, (float)norm->weight_offset,
                          weights, in->dim);
        p.rotation.block.factors = p.factors;
        p.rotation.block.weights = weights;
    }
    const bool direct = p.rotation.block.factors && p.stages == (PENC_NORM_BEFORE | PENC_ROTATE);
    p.group_heads =
        direct ? PENC_MAX_GROUP : penc_max(penc_min(GROUP_FLOATS / p.pitch, PENC_MAX_GROUP), 1);
    p.buffer = PENC_SCRATCH(float, direct ? 1 : penc_min(p.group_heads, in->heads) * p.pitch);

    const bool whole = span->heads.count == 1;
    const int64_t first_head = whole ? 0 : penc_share_start(in->heads, span->heads);
    const int64_t end = whole ? in->heads : penc_share_end(in->heads, span->heads);
    const bool prefetches_out = (in->batch > 1 || in->seq > 1) && in->data != part->out->data;
    p.in_ahead = in->seq > 1 ? penc_bytes(in->dtype, in->seq_stride)
                             : penc_stride(in, in->batch, in->batch_stride);
    for (int64_t t = 0; t < span->count; t++) {
        p.token = span->first + t;
        p.heads.token = t;
        p.place = penc_place_of(pass, p.batch, p.token);
        p.out_ahead = prefetches_out ? penc_bytes_to_next(pass, p.batch, p.token, p.place) : 0;
        if (p.place.row >= 0) {
            run_token(&p, first_head, end);
        }
    }
}
