#include "tour.h"

#include "parts/step.h"

#include <fenv.h>

enum { TOKENS = 2, MAX_ENCODERS = 12, FUSED_HEADS = 2, MAP_ROWS = 16, WIDEST_RUNS = 2048 };

struct tour {
    const void *handles[MAX_ENCODERS];
    const posenc_rope *ropes[LAYOUT_COUNT];
    const posenc_sinusoidal *two_axes;
    const posenc_learned *grid;
    posenc_tensor in, out[VALUE_DTYPE_COUNT];
    posenc_rope_tables tables[2];
    posenc_tensor learned_gradient, t5_gradient;
    const posenc_tensor *ids, *fractional_ids;
    posenc_tensor projection, cache, scales, weight;
    const posenc_rope_plan *plan;
    posenc_tensor planned_out, other_out;
    const posenc_relative *maps[2]; /* without a class token, and with one */
    posenc_tensor products, products_gradient;
};

static const void *handle_named(const struct tour *tour, const char *name) {
    size_t i = 0;
    while (encoders[i].name && strcmp(encoders[i].name, name) != 0) {
        i++;
    }
    return tour->handles[i];
}

const struct tour *new_tour(int32_t isa, int64_t width) {
    const int mode = fegetround();
    fesetround(FE_TONEAREST);
    struct random random = random_stream(0);
    struct shape shape = SHAPE(1, TOKENS, 1, width);
    struct tour tour = {.in = random_tensor(&random, POSENC_F32, shape),
                        .learned_gradient = random_tensor(&random, POSENC_F32, shape),
                        .t5_gradient =
                            random_tensor(&random, POSENC_F32, SHAPE(1, T5_BUCKETS, 1, 1)),
                        .fractional_ids = new_ids(POSENC_F32, TOKENS, 1, DOUBLES(0.5, 7)),
                        .ids = new_ids(POSENC_F32, TOKENS, 2, DOUBLES(0, 0, 0.5, 1000))};
    for (int i = 0; i < VALUE_DTYPE_COUNT; i++) {
        tour.out[i] = random_tensor(&random, value_dtypes[i], shape);
    }
    tour.two_axes =
        new_sinusoidal(SINUSOIDAL(.threads = 1, .isa = isa, .dim = width, .cache_positions = 1,
                                  .axis_count = 2, .axis_dims = INT32S(2, (int32_t)width - 2)));
    tour.grid = new_learned(LEARNED(.threads = 1, .isa = isa, .dim = width, .max_positions = 4,
                                    .grid_height = 1, .grid_width = 3,
                                    .interpolation = POSENC_INTERPOLATION_BICUBIC, .antialias = 1));
    tour.projection = random_tensor(&random, POSENC_BF16, SHAPE(1, TOKENS, FUSED_HEADS, width));
    tour.cache = new_tensor(POSENC_F32, shape_of(&tour.projection));
    tour.scales = new_tensor(POSENC_F32, SHAPE(1, TOKENS, FUSED_HEADS, 1));
    tour.weight = random_tensor(&random, POSENC_F16, SHAPE(1, 1, 1, width));
    tour.planned_out = new_tensor(POSENC_F16, shape_of(&tour.projection));
    tour.other_out = new_tensor(POSENC_F16, shape_of(&tour.projection));
    tour.products = random_tensor(&random, POSENC_BF16, SHAPE(1, width, 1, MAP_ROWS));
    tour.products_gradient = random_tensor(&random, POSENC_F32, shape_of(&tour.products));
    for (int i = 0; i < 2; i++) {
        shape.dim = i ? width : width / 2;
        tour.tables[i] =
            (posenc_rope_tables){.size = sizeof(posenc_rope_tables),
                                 .columns = i ? POSENC_TABLE_PER_CHANNEL : POSENC_TABLE_PER_PAIR,
                                 .rows = POSENC_TABLE_BY_TOKEN,
                                 .cos = new_tensor(POSENC_BF16, shape),
                                 .sin = new_tensor(POSENC_BF16, shape)};
    }
    fesetround(mode);
    for (size_t i = 0; encoders[i].name; i++) {
        tour.handles[i] = new_handle(
            &encoders[i], (struct encoder_setup){
                              .threads = 1, .isa = isa, .heads = 1, .dim = width, .positions = 2});
    }
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        tour.ropes[i] = new_rope(ROPE(.threads = 1, .isa = isa, .layout = layouts[i], .dim = width,
                                      .cache_positions = 1, .amplitude = 2, .axis_count = 2,
                                      .axis_layout = POSENC_AXES_SECTIONS,
                                      .sections = INT32S(1, (int32_t)width / 2 - 1)));
    }
    for (int i = 0; i < 2; i++) {
        tour.maps[i] = new_relative(
            RELATIVE_MAP(CLIPPED, .threads = 1, .isa = isa, .lowest = -9, .class_tokens = i));
    }
    tour.plan = new_plan(tour.ropes[0],
                         &PART(.in = tour.projection, .out = tour.planned_out, .scale = 0.3,
                               .norm = NORM(RMS, .weight = &tour.weight, .epsilon = 0.1)),
                         1, CALL(.offset = 0));
    return guarded_copy(&tour, sizeof tour);
}

enum { EVERY_CALL = -1, NO_CALL = -2 };

struct walk {
    int chosen;
    posenc_error *error;
    int passed, failures;
};

#define VISIT(call)                                                                                \
    (walk->failures +=                                                                             \
     (walk->passed++ == walk->chosen || walk->chosen == EVERY_CALL) && (call) != POSENC_OK)

static void run_rope(const struct tour *tour, int layout, const posenc_tensor *out,
                     struct walk *walk) {
    const posenc_rope *rope = tour->ropes[layout];
    for (int32_t operation = 0; operation <= last_operation(layouts[layout]); operation++) {
        const posenc_call *call = CALL(.operation = operation, .ids = tour->ids);
        VISIT(posenc_rope_apply_ex(rope, &tour->in, out, 1, call, walk->error));
        VISIT(posenc_rope_apply_ex(rope, out, out, 1, call, walk->error));
    }
    for (int i = 0; i < 4; i++) {
        const posenc_rope_tables *tables = &tour->tables[i / 2];
        VISIT(posenc_rope_export_tables(rope, tables, CALL(.ids = tour->ids), walk->error));
        VISIT(posenc_rope_apply_tables(rope, out, out, 1, tables, CALL(.operation = i % 2),
                                       walk->error));
    }
}

/* Stores to a cache with few stages and with all, and then undoes or shifts it in place. */
static void run_fused_step(const struct tour *tour, int layout, int32_t dtype, struct walk *walk) {
    const posenc_rope *rope = tour->ropes[layout];
    const posenc_call *forward = CALL(.ids = tour->ids);
    posenc_norm *norm = NORM(RMS, .weight = &tour->weight);
    posenc_rope_part part = PART(.in = tour->projection, .out = tour->cache, .paged = 1,
                                 .slots = INT64S(0, 1), .norm = norm, .scale = 1);
    part.out.dtype = dtype;
    VISIT(posenc_rope_apply_parts(rope, &part, 1, forward, walk->error));
    *norm = *NORM(LAYER, .weight = &tour->weight, .bias = &tour->weight, .across_heads = 1,
                  .after_rotation = layout % 2);
    part.hadamard = (int32_t)(part.in.dim & -part.in.dim);
    part.out_scales = dtype >= POSENC_F8_E4M3 && dtype <= POSENC_I8 ? &tour->scales : NULL;
    VISIT(posenc_rope_apply_parts(rope, &part, 1, forward, walk->error));
    part.in = part.out;
    part.in_scales = part.out_scales;
    part.norm = NULL;
    const posenc_call *last = CALL(.ids = tour->ids, .operation = last_operation(layouts[layout]));
    VISIT(posenc_rope_apply_parts(rope, &part, 1, last, walk->error));
}

/* Stores to a cache in the shortest runs that its dtype allows, and then moves a row in it. */
static void run_packed_cache(const struct tour *tour, int32_t dtype, struct walk *walk) {
    const posenc_rope *rope = tour->ropes[0];
    const posenc_tensor per_channel = slice_seq(&tour->in, 0, 1);
    posenc_rope_part part = PART(.in = tour->projection, .out = tour->cache, .hadamard = 2);
    part.out.dtype = dtype;
    part.fixed_scales = dtype >= POSENC_F8_E4M3 && dtype <= POSENC_I8 ? &per_channel : NULL;
    if (part.in.dim <= WIDEST_RUNS) {
        part.out.seq_stride = part.out_run = dtype_block(dtype);
        part.out.head_stride = TOKENS * part.in.dim;
        part.out_run_stride = TOKENS * part.out_run;
    }
    VISIT(posenc_rope_apply_parts(rope, &part, 1, CALL(.offset = 0), walk->error));
    part.in = part.out;
    part.in_run = part.out_run;
    part.in_run_stride = part.out_run_stride;
    VISIT(posenc_rope_move_rows(rope, &part, 1, INT64S(1, 0), INT64S(0, 1), TOKENS,
                                CALL(.operation = POSENC_OP_SHIFT, .ids = tour->ids), walk->error));
}

/* One token is run with its angles cached and with them computed, and then all the tokens are. */
static void run_plan(const struct tour *tour, struct walk *walk) {
    const posenc_part_arrays other = ARRAYS(.out = tour->other_out.data);
    for (int i = 0; i < 6; i++) {
        VISIT(posenc_rope_plan_run(
            tour->plan, RUN(.offset = i % 3, .tokens = i % 3 < 2, .parts = i < 3 ? NULL : &other),
            walk->error));
    }
}

static void run_relative(const struct tour *tour, const posenc_tensor *out, struct walk *walk) {
    const posenc_tensor by_query = slice_seq(&tour->products, 0, TOKENS);
    const posenc_tensor gate = slice_dim(&by_query, 0, 1);
    const posenc_tensor table = posenc_tensor_bshd(gate.data, POSENC_BF16, 1, MAP_ROWS, 1, 1);
    const posenc_relative_terms terms = {.size = sizeof terms,
                                         .scale = 0.3,
                                         .table = &table,
                                         .by_query = &by_query,
                                         .by_key = &tour->products,
                                         .gate = &gate};
    const posenc_relative_gradients gradients = {
        .size = sizeof gradients, .table = &tour->t5_gradient, .by_key = &tour->products_gradient};
    for (int i = 0; i < 2; i++) {
        VISIT(posenc_relative_apply(tour->maps[i], &terms, out, out, 3, walk->error));
        VISIT(posenc_relative_accumulate_gradient(tour->maps[i], &terms, out, &gradients,
                                                  CALL(.offset = 3), walk->error));
    }
}

static void walk_tour(const struct tour *tour, struct walk *walk) {
    const posenc_call *call = CALL(.offset = 0);
    for (const posenc_tensor *out = tour->out; out < tour->out + VALUE_DTYPE_COUNT; out++) {
        for (size_t i = 0; encoders[i].name; i++) {
            VISIT(encoders[i].apply(tour->handles[i], &tour->in, out, 0, walk->error));
        }
        VISIT(posenc_sinusoidal_apply(handle_named(tour, "sinusoidal"), NULL, out, 1000,
                                      walk->error));
        VISIT(posenc_sinusoidal_apply_ex(tour->two_axes, out, out, CALL(.ids = tour->ids),
                                         walk->error));
        VISIT(posenc_learned_resample(tour->grid, 1, TOKENS - 1, out, walk->error));
        for (int layout = 0; layout < LAYOUT_COUNT; layout++) {
            run_rope(tour, layout, out, walk);
        }
        VISIT(posenc_learned_accumulate_gradient(handle_named(tour, "learned"), out,
                                                 &tour->learned_gradient, call, walk->error));
        VISIT(posenc_t5_accumulate_gradient(handle_named(tour, "t5"), out, &tour->t5_gradient, call,
                                            walk->error));
        VISIT(posenc_alibi_apply_ex(handle_named(tour, "alibi"), NULL, out,
                                    CALL(.ids = tour->fractional_ids), walk->error));
        VISIT(posenc_rerope_rotate(handle_named(tour, "rerope"), out, out, POSENC_REROPE_FAR_KEY,
                                   call, walk->error));
        run_relative(tour, out, walk);
    }
    run_plan(tour, walk);
    VISIT(posenc_rope_norm_backward(tour->ropes[0], NORM(LAYER, .weight = &tour->weight), &tour->in,
                                    &tour->learned_gradient, NULL, NULL, walk->error));
    for (int32_t dtype = POSENC_F32; dtype <= POSENC_Q4_0; dtype++) {
        const bool holds_values = dtype <= POSENC_BF16 || dtype >= POSENC_F8_E4M3;
        const bool fits = tour->cache.dim % dtype_block(dtype) == 0;
        if (holds_values && fits) {
            run_packed_cache(tour, dtype, walk);
        }
        for (int layout = 0; holds_values && fits && layout < LAYOUT_COUNT; layout++) {
            run_fused_step(tour, layout, dtype, walk);
        }
    }
}

int run_tour_call(const struct tour *tour, int call, posenc_error *error) {
    struct walk walk = {.chosen = call, .error = error};
    walk_tour(tour, &walk);
    return walk.failures;
}

int run_tour(const struct tour *tour, posenc_error *error) {
    return run_tour_call(tour, EVERY_CALL, error);
}

int tour_length(const struct tour *tour) {
    struct walk walk = {.chosen = NO_CALL};
    walk_tour(tour, &walk);
    return walk.passed;
}

void assert_same_outputs(const struct tour *a, const struct tour *b) {
    for (int i = 0; i < VALUE_DTYPE_COUNT; i++) {
        assert_same_bits(&a->out[i], &b->out[i]);
    }
    for (int i = 0; i < 2; i++) {
        assert_same_bits(&a->tables[i].cos, &b->tables[i].cos);
        assert_same_bits(&a->tables[i].sin, &b->tables[i].sin);
    }
    assert_same_bits(&a->learned_gradient, &b->learned_gradient);
    assert_same_bits(&a->t5_gradient, &b->t5_gradient);
    assert_same_bits(&a->products_gradient, &b->products_gradient);
    assert_same_bits(&a->planned_out, &b->planned_out);
    assert_same_bits(&a->other_out, &b->other_out);
    assert_same_bits(&a->scales, &b->scales);
    assert_same_bits(&a->cache, &b->cache);
}
