/* Any options and calls. Each input runs twice, on the portable kernels without a cache and on the
   best ones with a cache, with plans and in workers' portions. Both runs must give the same
   statuses and bits, and a failure must write nothing. */
#include "options.h"
#include "trial.h"

static void use_tables(trial *t, const posenc_rope *rope, const posenc_tensor *in,
                       const posenc_tensor *out, size_t count, const posenc_call *call) {
    posenc_rope_info info = {.size = sizeof info};
    CALL(t, posenc_rope_describe, rope, &info);
    posenc_rope_tables tables = {.size = sizeof tables};
    tables.columns = draw_int32(POSENC_TABLE_PER_PAIR, POSENC_TABLE_PER_CHANNEL);
    tables.rows = draw_int32(POSENC_TABLE_BY_TOKEN, POSENC_TABLE_BY_POSITION);
    const bool by_token = tables.rows == POSENC_TABLE_BY_TOKEN;
    const shape table = {by_token && draw_below(2) ? in->batch : 1, by_token ? in->seq : 64, 1,
                         tables.columns == POSENC_TABLE_PER_PAIR ? info.pair_count
                                                                 : 2 * info.pair_count};
    tables.cos = draw_values(table);
    tables.sin = draw_values(table);
    const posenc_call plain = {.size = sizeof plain, .operation = draw_below(2)};
    call = draw_below(2) ? call : &plain;
    IN_PORTIONS(t, posenc_rope_apply_tables, call, rope, in, out, count, &tables);
    const posenc_call *places = draw_below(2) ? draw_call(&tables.cos, info.axis_count, 0) : &plain;
    IN_PORTIONS(t, posenc_rope_export_tables, places, rope, &tables);
}

static void fuzz_rope(trial *t) {
    posenc_rope_options options;
    posenc_rope *rope = draw_rope(t, &options);
    if (!rope) {
        return;
    }
    enum { MAX_COUNT = 3, POOL_ROWS = 9 };
    posenc_tensor in[MAX_COUNT];
    posenc_tensor out[MAX_COUNT];
    const int64_t *slots[MAX_COUNT] = {0};
    const size_t count = 1 + (size_t)draw_below(MAX_COUNT);
    shape each = draw_shape(1, options.dim);
    const bool paged = draw_below(4) == 3;
    for (size_t i = 0; i < count; i++) {
        each.heads = 1 + draw_below(4);
        in[i] = draw_values(each);
        slots[i] = paged && draw_below(2) ? draw_slots(&in[i], POOL_ROWS) : NULL;
        out[i] = slots[i] ? draw_values((shape){1, POOL_ROWS, each.heads, each.dim})
                          : draw_output(&in[i], each);
    }
    posenc_call *call = draw_call(in, options.axis_count ? options.axis_count : 1, 0);
    call->slots = paged ? slots : NULL;
    if (draw_below(4) == 3) {
        use_tables(t, rope, in, out, count, call);
    } else {
        IN_PORTIONS(t, posenc_rope_apply_ex, call, rope, in, out, count);
        CALL(t, posenc_rope_apply, rope, in, out, draw_int(0, 40));
    }
    posenc_rope_destroy(rope);
}

static void fuzz_rerope(trial *t) {
    posenc_rope_options rope = draw_rope_options();
    rope.cache_positions = t->cache_positions;
    rope.amplitude *= draw_below(8) == 7 ? 0x1p55 : 1; /* either side of the limit, 2^56 */
    posenc_rerope_options options = {
        .size = draw_size(sizeof options), .isa = t->isa, .rope = &rope};
    options.window = draw_int(1, 12);
    options.leak = draw_real(0.5);
    options.scale = draw_real(0.1);
    posenc_rerope *rerope;
    if (!created(t, posenc_rerope_create(&options, &rerope, &t->error))) {
        return;
    }
    const int64_t key_heads = 1 + draw_below(2);
    const int64_t keys = 1 + draw_below(40);
    const shape queries = draw_shape(key_heads * (1 + draw_below(5)), rope.dim);
    const posenc_tensor q = draw_values(queries);
    const posenc_tensor out = draw_output(&q, queries);
    const int32_t part = draw_int32(POSENC_REROPE_NEAR, POSENC_REROPE_FAR_KEY);
    const posenc_call *rotation = draw_call(&q, 1, 0);
    IN_PORTIONS(t, posenc_rerope_rotate, rotation, rerope, &q, &out, part);
    const posenc_tensor k = draw_values((shape){queries.batch, keys, key_heads, rope.dim});
    const posenc_tensor scores =
        draw_values((shape){queries.batch, queries.seq, queries.heads, keys});
    const posenc_call *call = draw_call(&q, 1, keys);
    /* The order of its sums differs between instruction sets, and so may their overflow. */
    const uint64_t outcome = t->outcome;
    IN_PORTIONS(t, posenc_rerope_apply_ex, call, rerope, &q, &k, &scores);
    t->outcome = outcome;
    posenc_rerope_destroy(rerope);
}

/* The arguments of an encoder that takes one view. */
typedef struct {
    const posenc_tensor *in;
    posenc_tensor *out;
    const posenc_call *call;
} operands;

static operands draw_operands(int64_t heads, int64_t dim, bool are_scores) {
    const shape each = draw_shape(heads, dim);
    posenc_tensor *views = scratch(2 * sizeof *views);
    views[0] = draw_values(each);
    views[1] = draw_output(views, each);
    const posenc_tensor *in = draw_below(4) == 3 ? NULL : views;
    return (operands){in, views + 1, draw_call(views + 1, 1, are_scores ? dim : 0)};
}

static void fuzz_sinusoidal(trial *t) {
    posenc_sinusoidal_options options = {
        .size = draw_size(sizeof options), .isa = t->isa, .cache_positions = t->cache_positions};
    options.order = draw_int32(0, POSENC_ORDER_COS_SIN);
    options.dim = draw_int(1, 140);
    options.base = draw_real(1000);
    options.exponent_shift = draw_real(0.25);
    options.input_scale = draw_real(0.5);
    options.zero_pad = draw_int32(0, 1);
    options.position_offset = draw_int(0, 3);
    options.has_padding = draw_int32(0, 1);
    options.padding_position = options.has_padding ? draw_int(-1, 3) : draw_usually(0);
    if (draw_below(2)) {
        draw_sinusoidal_axes(&options);
    }
    posenc_sinusoidal *sinusoidal;
    if (created(t, posenc_sinusoidal_create(&options, &sinusoidal, &t->error))) {
        const operands o = draw_operands(1 + draw_below(2), options.dim, false);
        const posenc_call *call =
            options.axis_count ? draw_call(o.out, options.axis_count, 0) : o.call;
        IN_PORTIONS(t, posenc_sinusoidal_apply_ex, call, sinusoidal, o.in, o.out);
        posenc_sinusoidal_destroy(sinusoidal);
    }
}

static void fuzz_learned(trial *t) {
    const shape table = {1, 1 + draw_below(90), 1, 1 + draw_below(70)};
    const posenc_tensor weights = draw_values(table);
    posenc_learned_options options = {
        .size = draw_size(sizeof options), .isa = t->isa, .weights = &weights};
    options.row_offset = draw_int32(0, 3);
    options.dim = draw_usually(table.dim);
    options.max_positions = draw_below(2) ? draw_int(0, 90) : 0;
    options.input_scale = draw_real(0.5);
    options.has_padding = draw_int32(0, 1);
    options.padding_position = options.has_padding ? draw_int(-1, 3) : draw_usually(0);
    /* An own table may be 4 GiB, so only a small one is asked for. */
    if (draw_below(4) == 3 && options.dim == table.dim && options.row_offset < 100) {
        options.weights = NULL;
        options.max_positions = table.seq;
    }
    posenc_learned *learned;
    if (created(t, posenc_learned_create(&options, &learned, &t->error))) {
        const operands o = draw_operands(1 + draw_below(2), table.dim, false);
        const posenc_tensor gradient = draw_view(table, POSENC_F32);
        IN_PORTIONS(t, posenc_learned_apply_ex, o.call, learned, o.in, o.out);
        IN_PORTIONS(t, posenc_learned_accumulate_gradient, o.call, learned, o.out, &gradient);
        posenc_learned_destroy(learned);
    }
}

static void fuzz_resample(trial *t) {
    const int64_t kept = draw_below(3);
    const int64_t sides[] = {1 + draw_below(9), 1 + draw_below(9), 1 + draw_below(9),
                             1 + draw_below(9)};
    const shape table = {1, kept + sides[0] * sides[1], 1, 1 + draw_below(40)};
    const posenc_tensor weights = draw_values(table);
    posenc_learned_options options = {
        .size = draw_size(sizeof options), .isa = t->isa, .weights = &weights};
    options.interpolation = draw_int32(POSENC_INTERPOLATION_BILINEAR, POSENC_INTERPOLATION_BICUBIC);
    options.grid_height = draw_usually(sides[0]);
    options.grid_width = draw_usually(sides[1]);
    options.align_corners = draw_int32(0, 1);
    options.antialias = draw_int32(0, 1);
    posenc_learned *learned;
    if (created(t, posenc_learned_create(&options, &learned, &t->error))) {
        const int64_t height = draw_usually(sides[2]);
        const int64_t width = draw_usually(sides[3]);
        const posenc_tensor out =
            draw_rarely() ? weights
                          : draw_values((shape){1, kept + sides[2] * sides[3], 1, table.dim});
        CALL(t, posenc_learned_resample, learned, height, width, &out);
        posenc_learned_destroy(learned);
    }
}

static void fuzz_alibi(trial *t) {
    posenc_alibi_options options = {.size = draw_size(sizeof options), .isa = t->isa};
    options.heads = draw_int(1, 12);
    options.first_head = draw_int(0, 3);
    options.max_bias = draw_below(2) ? draw_real(1) : 0;
    options.scale = draw_real(0.1);
    double slopes[12];
    if (draw_below(4) == 3 && options.heads <= 12) {
        for (int i = 0; i < 12; i++) {
            slopes[i] = draw_real(0.1);
        }
        options.slopes = slopes;
    }
    posenc_alibi *alibi;
    if (created(t, posenc_alibi_create(&options, &alibi, &t->error))) {
        const int64_t heads = 1 + draw_below(6);
        const operands o = draw_operands(heads, 1 + draw_below(80), true);
        IN_PORTIONS(t, posenc_alibi_apply_ex, o.call, alibi, o.in, o.out);
        CALL(t, posenc_alibi_slopes, alibi, scratch((size_t)heads * sizeof(double)), (size_t)heads);
        posenc_alibi_destroy(alibi);
    }
}

static void fuzz_t5(trial *t) {
    const shape table = {1, 1 + draw_below(40), 1, 1 + draw_below(6)};
    const posenc_tensor weights = draw_values(table);
    posenc_t5_options options = {
        .size = draw_size(sizeof options), .isa = t->isa, .weights = &weights};
    options.bidirectional = draw_int32(0, 1);
    options.heads = draw_usually(0);
    options.buckets = draw_usually(0);
    options.max_distance = draw_int(0, 60);
    posenc_t5 *t5;
    if (created(t, posenc_t5_create(&options, &t5, &t->error))) {
        const operands o = draw_operands(table.dim, 1 + draw_below(80), true);
        const posenc_tensor gradient = draw_view(table, POSENC_F32);
        IN_PORTIONS(t, posenc_t5_apply_ex, o.call, t5, o.in, o.out);
        IN_PORTIONS(t, posenc_t5_accumulate_gradient, o.call, t5, o.out, &gradient);
        posenc_t5_destroy(t5);
    }
}

static void fuzz_temperature(trial *t) {
    posenc_temperature_options options = {.size = draw_size(sizeof options), .isa = t->isa};
    options.formula = draw_int32(POSENC_TEMPERATURE_LLAMA4, POSENC_TEMPERATURE_NONE);
    options.original_length = draw_int(0, 20);
    options.beta = draw_below(2) ? draw_real(0.1) : 0;
    posenc_temperature *temperature;
    if (created(t, posenc_temperature_create(&options, &temperature, &t->error))) {
        const int64_t heads = 1 + draw_below(4);
        const operands o = draw_operands(heads, 1 + draw_below(70), false);
        IN_PORTIONS(t, posenc_temperature_apply_ex, o.call, temperature, o.in, o.out);
        posenc_temperature_destroy(temperature);
    }
}

static uint64_t outcome_of(const uint8_t *data, size_t size, trial t) {
    static void (*const fuzzers[])(trial *) = {
        fuzz_rope, fuzz_rope,        fuzz_rerope, fuzz_sinusoidal,   fuzz_learned,  fuzz_alibi,
        fuzz_t5,   fuzz_temperature, fuzz_parts,  fuzz_parts,        fuzz_resample, fuzz_relative,
        fuzz_plan, fuzz_moves,       fuzz_narrow, fuzz_norm_backward};
    start_drawing(data, size);
    fuzzers[draw_below(sizeof fuzzers / sizeof *fuzzers)](&t);
    forget_views();
    finish_drawing();
    return t.outcome;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    require(
        outcome_of(data, size, (trial){.isa = POSENC_ISA_PORTABLE, .cache_positions = -1}) ==
            outcome_of(
                data, size,
                (trial){.isa = POSENC_ISA_AUTO, .cache_positions = 8, .workers = 3, .plans = true}),
        "the same bits on any instruction set, however the call is made");
    return 0;
}
