/* Random calls of the fused step. Some are shaped as a model's, which kernels specialise for. */
#include "case.h"
#include "core/random_rope.h"
#include "reference/quantised.h"

enum { MAX_DIM = 8192 };

struct builder {
    struct random *random;
    struct parts_case *c;
    struct shape tokens;
    bool like_a_model, large;
};

#define ANY_OF(random, type, ...)                                                                  \
    ((const type[]){__VA_ARGS__})[random_int(                                                      \
        random, 0, (int64_t)(sizeof((const type[]){__VA_ARGS__}) / sizeof(type)) - 1)]

static posenc_rope_options choose_options(const struct builder *b) {
    struct random *random = b->random;
    if (b->like_a_model) {
        const int32_t layout = layouts[random_int(random, 0, 1)];
        const int64_t dim = !b->large && one_in(random, 12)
                                ? ANY_OF(random, int64_t, 512, 544, 1024, MAX_DIM)
                                : ANY_OF(random, int64_t, 64, 128, 128, 96, 256);
        return *ROPE(.layout = layout, .dim = dim, .rotary_dim = one_in(random, 5) ? dim / 2 : 0,
                     .cache_positions = dim > 256 ? 2 : 40);
    }
    const int32_t layout =
        one_in(random, 15) ? POSENC_LAYOUT_NONE : layouts[random_int(random, 0, LAYOUT_COUNT - 1)];
    posenc_rope_options options = random_rope_options(random, layout);
    options.isa = options.threads = 0;
    if (!one_in(random, 3)) {
        if (options.rotary_dim == 0) {
            options.rotary_dim = options.dim - options.rotary_start;
        }
        const int64_t multiple = ANY_OF(random, int64_t, 4, 16, 32, 32, 32, 64, 128);
        options.dim += (multiple - options.dim % multiple) % multiple;
    }
    return options;
}

static struct shape choose_tokens(const struct builder *b) {
    struct random *random = b->random;
    if (b->large) {
        return SHAPE(2 + 512 / b->c->options.dim, random_int(random, 40, 64), 0, 0);
    }
    if (one_in(random, 5)) {
        return SHAPE(1, 1, 0, 0);
    }
    const int64_t batch = one_in(random, 2) ? 1 : random_int(random, 2, 3);
    const bool long_run = b->c->options.dim <= 256 && one_in(random, 10);
    return SHAPE(batch, random_int(random, 1, long_run ? 40 : 4), 0, 0);
}

static int32_t choose_dtype(struct random *random, int64_t dim, bool quantised) {
    return (int32_t)(quantised
                         ? random_int(random, POSENC_F8_E4M3, dim % 32 ? POSENC_I8 : POSENC_Q4_0)
                         : random_int(random, POSENC_F32, POSENC_BF16));
}

/* Its bytes are no NaN in any dtype, so that a NaN that was not stored stands out. */
static posenc_tensor new_view(const struct builder *b, int32_t dtype, struct shape shape) {
    posenc_tensor view = b->like_a_model || one_in(b->random, 4)
                             ? new_tensor(dtype, shape)
                             : new_strided_tensor(b->random, dtype, shape);
    if (b->like_a_model && one_in(b->random, 3)) {
        view = posenc_tensor_bhsd(view.data, dtype, shape.batch, shape.heads, shape.seq, shape.dim);
    }
    const struct span buffer = guarded_span_of(view.data);
    memset(buffer.bytes, 0x5a, buffer.size);
    return view;
}

static void choose_values(const struct builder *b, float *x, int64_t dim) {
    struct random *random = b->random;
    const bool extreme = b->c->has_extremes && one_in(random, 2);
    const int exponent = extreme && one_in(random, 2)
                             ? ANY_OF(random, int, -160, -140, -124, -70, -20, 17, 25, 66, 127)
                             : (int)random_int(random, -6, 9);
    const double size = ldexp(1, exponent);
    const double centre = one_in(random, 4) ? 0.75 : 0;
    /* Coarse values tie, in rounding and for the largest magnitude. */
    const double steps = one_in(random, 4) ? ANY_OF(random, double, 1, 16, 254) : 0x1p40;
    for (int64_t j = 0; j < dim; j++) {
        x[j] = (float)((rint(random_real(random, -1, 1) * steps) / steps + centre) * size);
    }
    for (int64_t left = extreme ? random_int(random, 0, 2) : 0; left > 0; left--) {
        const float value = ANY_OF(random, float, INFINITY, -INFINITY, NAN, -NAN, 3e38F, -0.0F);
        x[random_int(random, 0, dim - 1)] = value;
    }
}

static posenc_tensor new_input(const struct builder *b, struct shape shape) {
    static float values[MAX_DIM];
    struct random *random = b->random;
    const bool quantised = one_in(random, b->c->call.operation == POSENC_OP_FORWARD ? 6 : 2);
    const posenc_tensor view = new_view(b, choose_dtype(random, shape.dim, quantised), shape);
    for (int64_t i = 0; i < row_count(&view); i++) {
        unsigned char *head = row_address(&view, row_at(&view, i));
        if (b->c->has_extremes && one_in(random, 8)) {
            for (int64_t j = 0; j < bytes_of(view.dtype, view.dim); j++) {
                head[j] = (unsigned char)random_bits(random);
            }
        } else {
            choose_values(b, values, view.dim);
            reference_store(view.dtype, values, view.dim, head);
        }
    }
    return view;
}

static const posenc_tensor *new_scales(const struct builder *b, const posenc_tensor *values) {
    const posenc_tensor scales =
        new_view(b, POSENC_F32, SHAPE(values->batch, values->seq, values->heads, 1));
    fill_random(b->random, &scales, 0.01, 2);
    return guarded_copy(&scales, sizeof scales);
}

static const posenc_tensor *new_parameter(const struct builder *b, const posenc_tensor *in) {
    const int64_t heads = one_in(b->random, 3) ? in->heads : 1;
    const posenc_tensor view = new_view(b, random_dtype(b->random), SHAPE(1, 1, heads, in->dim));
    fill_random(b->random, &view, -2, 2);
    return guarded_copy(&view, sizeof view);
}

static const posenc_norm *new_norm(const struct builder *b, const posenc_tensor *in) {
    struct random *random = b->random;
    const int64_t rarity = b->like_a_model ? 6 : 2;
    posenc_norm norm = {.size = sizeof norm};
    norm.kind = one_in(random, rarity) ? POSENC_NORM_LAYER : POSENC_NORM_RMS;
    norm.epsilon = ANY_OF(random, double, 0, 1e-6, 1e-5, 0.3);
    norm.weight = one_in(random, 5) ? NULL : new_parameter(b, in);
    norm.bias = one_in(random, rarity) ? new_parameter(b, in) : NULL;
    norm.weight_offset = norm.weight && one_in(random, 3) ? ANY_OF(random, double, 1, -0.3) : 0;
    norm.across_heads = one_in(random, rarity + 1);
    norm.after_rotation = one_in(random, rarity + 1);
    return guarded_copy(&norm, sizeof norm);
}

static void choose_stages(const struct builder *b, posenc_rope_part *part) {
    struct random *random = b->random;
    const int32_t operation = b->c->call.operation;
    if (operation == POSENC_OP_FORWARD && one_in(random, 2)) {
        part->norm = new_norm(b, &part->in);
    }
    const int64_t widest = part->in.dim & -part->in.dim;
    if (widest > 1 && one_in(random, 3)) {
        const int64_t halvings =
            one_in(random, 2) ? 0 : random_int(random, 0, ilogb((double)widest) - 1);
        part->hadamard = (int32_t)(widest >> halvings);
    }
    if (operation != POSENC_OP_SHIFT && one_in(random, 4)) {
        part->scale = ANY_OF(random, double, 0.1, 0.5, 3, 41.7, -1.3);
    }
}

/* Each token gets another of `rows`, from its own sequence's unless they are `pooled`. */
static const int64_t *new_slots(const struct builder *b, int64_t rows, bool pooled, bool own_rows) {
    const int64_t count = b->tokens.batch * b->tokens.seq;
    const int64_t run = pooled ? count : b->tokens.seq;
    int64_t *slots = guarded_memory((size_t)count * sizeof *slots, GUARD_AFTER);
    int64_t *order = guarded_memory((size_t)rows * sizeof *order, GUARD_AFTER);
    for (int64_t i = 0; i < rows; i++) {
        order[i] = i;
    }
    const bool shuffled = !own_rows && !one_in(b->random, 4);
    for (int64_t i = 0; i < count; i++) {
        const int64_t other = shuffled ? random_int(b->random, i % run, rows - 1) : i % run;
        const int64_t row = order[other];
        order[other] = order[i % run];
        order[i % run] = row;
        slots[i] = one_in(b->random, 6) ? -1 : row;
    }
    return slots;
}

/* 0, or a length of runs for heads of this dtype and width. */
static int64_t choose_run(struct random *random, int32_t dtype, int64_t dim) {
    const int64_t run =
        dtype >= POSENC_Q8_0 ? 32 : ANY_OF(random, int64_t, 1, 1, 1, 2, 3, 4, 8, 16);
    return dim <= 2048 && dim % run == 0 && one_in(random, 4) ? run : 0;
}

/* Takes a view whose heads are runs, and returns the stride of those. */
static int64_t join_runs(struct random *random, posenc_tensor *view, int64_t dim) {
    const int64_t runs = dim / view->dim;
    const int64_t stride = view->head_stride;
    view->heads /= runs;
    view->dim = dim;
    if (one_in(random, 4)) {
        return stride * view->heads;
    }
    view->head_stride *= runs;
    return stride;
}

static struct shape split_into_runs(struct shape shape, int64_t run) {
    return run ? SHAPE(shape.batch, shape.seq, shape.heads * (shape.dim / run), run) : shape;
}

static void choose_newer_scales(const struct builder *b, posenc_rope_part *part) {
    struct random *random = b->random;
    if (part->out_scales) {
        part->least_scale = ANY_OF(random, double, 0, 0, 1e-4, 0.3);
        part->power_of_two_scales = one_in(random, 3);
    }
    const bool loads = reference_largest(part->in.dtype) != 0 && !part->in_scales;
    const bool stores = reference_largest(part->out.dtype) != 0 && !part->out_scales;
    if ((loads || stores) && one_in(random, 2)) {
        const int64_t heads = one_in(random, 2) ? 1 : part->in.heads;
        const int64_t dim = one_in(random, 2) ? 1 : part->in.dim;
        const posenc_tensor scales = new_view(b, POSENC_F32, SHAPE(1, 1, heads, dim));
        fill_random(random, &scales, 0.01, 2);
        if (one_in(random, 4)) {
            set_element(&scales, 0, 0, heads - 1, dim / 2, 0);
        }
        part->fixed_scales = guarded_copy(&scales, sizeof scales);
    }
}

static void choose_output(const struct builder *b, posenc_rope_part *part, bool in_place) {
    struct random *random = b->random;
    const bool has_slots = one_in(random, in_place ? 5 : 2);
    const int64_t tokens = b->tokens.batch * b->tokens.seq;
    struct shape shape = shape_of(&part->in);
    part->paged = has_slots && one_in(random, 2);
    if (has_slots && !in_place) {
        if (part->paged) {
            shape.seq = shape.dim > 256 ? 2 : ANY_OF(random, int64_t, 1, 3, 4, 16);
            shape.batch = (tokens - 1) / shape.seq + random_int(random, 1, 2);
        } else {
            shape.batch = one_in(random, 2) ? 1 : shape.batch;
            shape.seq = tokens / shape.batch + random_int(random, 0, 3);
        }
    }
    if (has_slots) {
        part->slots = new_slots(b, part->paged ? shape.batch * shape.seq : shape.seq,
                                part->paged || shape.batch == 1, in_place);
    }
    if (in_place) {
        part->out = part->in;
        part->out_run = part->in_run;
        part->out_run_stride = part->in_run_stride;
    } else {
        const int32_t dtype = choose_dtype(random, shape.dim, !one_in(random, 3));
        part->out_run = choose_run(random, dtype, shape.dim);
        part->out = new_view(b, dtype, split_into_runs(shape, part->out_run));
        part->out_run_stride = part->out_run ? join_runs(random, &part->out, shape.dim) : 0;
    }
    if (reference_largest(part->in.dtype) != 0 && one_in(random, 2)) {
        part->in_scales = new_scales(b, &part->in);
    }
    if (in_place && part->in_scales && !one_in(random, 4)) {
        part->out_scales = part->in_scales;
    } else if (in_place ? part->in_scales != NULL
                        : reference_largest(part->out.dtype) != 0 && one_in(random, 2)) {
        part->out_scales = new_scales(b, &part->out);
    }
    choose_newer_scales(b, part);
    if (part->out.dtype == POSENC_I8 && !part->out_scales && !part->fixed_scales &&
        part->scale == 0) {
        part->scale = 1;
    }
}

/* Inputs are apart, or the heads of one projection, or one view that several parts read. */
static void choose_parts(const struct builder *b) {
    enum { MAX_HEADS = 5 };
    struct random *random = b->random;
    struct parts_case *c = b->c;
    struct shape shape = SHAPE(b->tokens.batch, b->tokens.seq, 0, c->options.dim);
    const bool many_heads = shape.dim <= 128 && shape.seq <= 4 && one_in(random, 10);
    int64_t heads[MAX_PARTS] = {0};
    for (size_t i = 0; i < c->count; i++) {
        heads[i] = random_int(random, 1, many_heads ? 40 : shape.dim > 1024 ? 2 : MAX_HEADS);
        heads[i] += b->large ? 4 : 0;
        shape.heads += heads[i];
    }
    const posenc_tensor projection = one_in(random, 2) ? new_input(b, shape) : (posenc_tensor){0};
    int64_t first_head = 0;
    for (size_t i = 0; i < c->count; first_head += heads[i++]) {
        posenc_rope_part *part = &c->parts[i];
        *part = (posenc_rope_part){.size = sizeof *part, .no_rotation = one_in(random, 4)};
        const bool shares = i > 0 && part[-1].in.data != part[-1].out.data &&
                            part[-1].in.dim == c->options.dim && one_in(random, 6);
        const bool in_place = !shares && one_in(random, 3);
        if (shares) {
            part->in = part[-1].in;
            part->in_run = part[-1].in_run;
            part->in_run_stride = part[-1].in_run_stride;
        } else if (projection.data) {
            part->in = slice_heads(&projection, first_head, heads[i]);
        } else {
            shape.heads = heads[i];
            shape.dim = part->no_rotation && one_in(random, 2)
                            ? ANY_OF(random, int64_t, 1, 7, 32, 40, 64, 160, 576)
                            : c->options.dim;
            part->in_run =
                choose_run(random, one_in(random, 5) ? POSENC_Q8_0 : POSENC_F32, shape.dim);
            part->in = new_input(b, split_into_runs(shape, part->in_run));
            part->in_run_stride = part->in_run ? join_runs(random, &part->in, shape.dim) : 0;
            if (!in_place && one_in(random, 10)) {
                *ANY_OF(random, __typeof__(int64_t *), &part->in.batch_stride, &part->in.seq_stride,
                        &part->in.head_stride) = 0;
            }
        }
        choose_stages(b, part);
        choose_output(b, part, in_place);
    }
}

static struct parts_case *new_case(int number, bool large) {
    struct random random = random_stream((uint64_t)number);
    struct parts_case *c = guarded_copy(&(struct parts_case){0}, sizeof *c);
    struct builder b = {&random, c, .like_a_model = one_in(&random, 3), .large = large};
    c->has_extremes = one_in(&random, 4);
    c->options = choose_options(&b);
    b.tokens = choose_tokens(&b);
    c->call = random_call(&random, b.tokens, random_range(&random, &c->options));
    if (one_in(&random, 3)) {
        c->call.operation = (int32_t)random_int(&random, 1, last_operation(c->options.layout));
    }
    c->count = (size_t)random_int(&random, 1, MAX_PARTS);
    choose_parts(&b);
    find_buffers(c);
    describe_case("%d: %d parts of %d x %d tokens, layout %d, dim %d, scaling %d, axis layout %d, "
                  "operation %d",
                  number, (int)c->count, (int)b.tokens.batch, (int)b.tokens.seq, c->options.layout,
                  (int)c->options.dim, c->options.scaling, c->options.axis_layout,
                  c->call.operation);
    return c;
}

struct parts_case *random_parts_case(int number) {
    return new_case(number, false);
}

struct parts_case *large_parts_case(int number) {
    return new_case(number, true);
}
