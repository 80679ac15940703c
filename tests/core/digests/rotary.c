/* RoPE and ReRoPE. Frequencies are explicit, so that far positions owe nothing to libm. */
#include "cases.h"

enum { MAX_PAIRS = 4096 };

static struct position_range anywhere(int axes) {
    return (struct position_range){-MAX_POSITION, MAX_POSITION, axes, true};
}

static posenc_rope_options explicit_options(const struct digest *digest, int32_t layout,
                                            int64_t dim, int64_t rotary_dim) {
    static double frequencies[MAX_PAIRS];
    const int32_t pairs = (int32_t)rotary_dim / 2;
    frequencies[0] = 1;
    for (int32_t i = 1; i < pairs; i++) {
        frequencies[i] = frequencies[i - 1] * pairs / (pairs + 11);
    }
    return *ROPE(.isa = digest->isa, .layout = layout, .dim = dim, .rotary_dim = rotary_dim,
                 .scaling = POSENC_SCALING_EXPLICIT, .pair_count = pairs,
                 .frequencies = frequencies, .cache_positions = dim > 256 ? 4 : 48);
}

static int32_t last_operation_of(int32_t layout) {
    return layout == POSENC_LAYOUT_NONE ? POSENC_OP_SHIFT : last_operation(layout);
}

/* Each operation on every `step`th form. */
static void add_rotations(struct digest *digest, const posenc_rope_options *options,
                          struct position_range range, int step) {
    const posenc_rope *rope = new_rope(options);
    int form = digest->count % step;
    for (int32_t operation = 0; operation <= last_operation_of(options->layout); operation++) {
        for (form %= FORM_COUNT; form < FORM_COUNT; form += step) {
            const struct views views = views_in_form(digest, form, options->dim);
            posenc_call call = fixed_call(digest, shape_of(&views.in), range);
            call.operation = operation;
            assert_ok(posenc_rope_apply_ex(rope, &views.in, &views.out, 1, &call, &last_error));
            add_output(digest, &views.out, "%s, %d rotated from %d, operation %d", views.name,
                       (int)options->rotary_dim, (int)options->rotary_start, operation);
            free_guarded_memory();
        }
    }
    end_case();
}

void digest_whole_heads(struct digest *digest, int32_t layout) {
    static const int64_t dims[] = {64, 128, 2, 14, 32, 50, 80, 96, 134, 256};
    for (size_t i = 0; i < COUNT_OF(dims); i++) {
        posenc_rope_options options = explicit_options(digest, layout, dims[i], dims[i]);
        add_rotations(digest, &options, anywhere(1), dims[i] == 256 ? 4 : 1);
        options.amplitude = 1.1;
        options.float32_angles = i % 2 == 0;
        add_rotations(digest, &options, anywhere(1), 7);
    }
}

void digest_partial_heads(struct digest *digest, int32_t layout) {
    static const struct {
        int64_t dim, start, rotated, block;
    } heads[] = {{128, 0, 64, 0}, {192, 128, 64, 0}, {80, 0, 20, 0},  {77, 5, 38, 0},
                 {64, 0, 64, 32}, {128, 0, 128, 64}, {71, 3, 66, 22}, {24, 0, 24, 2}};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        if (heads[i].block == 0 || layout == POSENC_LAYOUT_HALF) {
            posenc_rope_options options =
                explicit_options(digest, layout, heads[i].dim, heads[i].rotated);
            options.rotary_start = heads[i].start;
            options.block_dim = heads[i].block;
            options.amplitude = i % 2 ? 0.7 : 0;
            add_rotations(digest, &options, anywhere(1), 2);
        }
    }
}

void digest_wide_heads(struct digest *digest, int32_t layout) {
    static const struct {
        int64_t dim, start, rotated, block;
        int step;
    } heads[] = {{512, 0, 512, 0, 2},       {514, 0, 514, 0, 4},   {896, 0, 896, 0, 4},
                 {2051, 1, 2046, 682, 7},   {8192, 0, 8192, 0, 7}, {8190, 0, 8190, 2730, 13},
                 {20001, 9000, 4100, 0, 23}};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        posenc_rope_options options =
            explicit_options(digest, layout, heads[i].dim, heads[i].rotated);
        options.rotary_start = heads[i].start;
        options.block_dim = layout == POSENC_LAYOUT_HALF ? heads[i].block : 0;
        options.amplitude = i % 2 ? 1.3 : 0;
        add_rotations(digest, &options, anywhere(1), heads[i].step);
    }
}

void digest_several_axes(struct digest *digest, int32_t layout) {
    static const int32_t sections[][3] = {{24, 20, 20}, {5, 7, 7}, {300, 200, 100}};
    static int32_t pair_axes[MAX_PAIRS];
    for (int32_t i = 0; i < MAX_PAIRS; i++) {
        pair_axes[i] = i * i / 5 % 3;
    }
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        const int64_t dim = 2 * (sections[i][0] + sections[i][1] + sections[i][2]);
        for (int32_t axes = POSENC_AXES_SECTIONS; axes <= POSENC_AXES_EXPLICIT; axes++) {
            posenc_rope_options options = explicit_options(digest, layout, dim, dim);
            options.axis_layout = axes;
            options.axis_count = 3;
            options.sections = axes == POSENC_AXES_EXPLICIT ? NULL : sections[i];
            options.pair_axes = axes == POSENC_AXES_EXPLICIT ? pair_axes : NULL;
            add_rotations(digest, &options, anywhere(3), dim > 256 ? 17 : 7);
        }
    }
}

/* Q as it comes, and K to the rows of a pool, in one call. */
void digest_slots(struct digest *digest, int32_t layout) {
    enum { ROWS = 23 };
    int64_t slots[ROWS];
    for (int64_t i = 0; i < ROWS; i++) {
        slots[i] = i % 5 == 3 ? -1 : (7 * i + 2) % ROWS;
    }
    static const int64_t dims[] = {64, 128, 38};
    for (int i = 0; i < FORM_COUNT * (int)COUNT_OF(dims); i++) {
        const int64_t dim = dims[i / FORM_COUNT];
        const posenc_rope_options options = explicit_options(digest, layout, dim, dim);
        const struct views q = views_in_form(digest, i % FORM_COUNT, dim);
        const posenc_tensor in[] = {
            q.in, fixed_input(digest, q.in.dtype, SHAPE(q.in.batch, q.in.seq, 2, dim))};
        const posenc_tensor out[] = {q.out, new_tensor(q.out.dtype, SHAPE(1, ROWS, 2, dim))};
        posenc_call call = fixed_call(digest, shape_of(in), anywhere(1));
        call.slots = (const int64_t *const[]){NULL, slots};
        assert_ok(posenc_rope_apply_ex(new_rope(&options), in, out, 2, &call, &last_error));
        add_output(digest, &out[0], "Q, %s", q.name);
        add_output(digest, &out[1], "K, %s", q.name);
        end_case();
    }
}

static void add_tables(struct digest *digest, const posenc_rope_options *options, int32_t columns,
                       int32_t rows, int form) {
    enum { POSITIONS = 26 };
    const posenc_rope *rope = new_rope(options);
    const struct views views = views_in_form(digest, form, options->dim);
    const bool by_token = rows == POSENC_TABLE_BY_TOKEN;
    const int64_t width =
        columns == POSENC_TABLE_PER_PAIR ? options->pair_count : options->rotary_dim;
    const struct shape shape =
        by_token ? SHAPE(views.in.batch, views.in.seq, 1, width) : SHAPE(1, POSITIONS, 1, width);
    const int32_t dtype = value_dtypes[digest->count / 3 % VALUE_DTYPE_COUNT];
    posenc_rope_tables tables = {.size = sizeof tables, .columns = columns, .rows = rows};
    tables.cos = new_tensor(dtype, shape);
    tables.sin = new_tensor(dtype, shape);
    const struct position_range range =
        by_token ? anywhere(1) : (struct position_range){0, POSITIONS - 1, 1, false};
    posenc_call placed = fixed_call(digest, shape_of(&views.in), range);
    posenc_call unplaced = {.size = sizeof unplaced};
    assert_ok(
        posenc_rope_export_tables(rope, &tables, by_token ? &placed : &unplaced, &last_error));
    add_output(digest, &tables.cos, "cosines for %s", views.name);
    add_output(digest, &tables.sin, "sines for %s", views.name);

    /* Tables are used verbatim, so the two channels of a pair need not agree. */
    if (form % 2) {
        tables.sin = fixed_input(digest, dtype, shape);
    }
    posenc_call *call = by_token ? &unplaced : &placed;
    call->operation = digest->count % 4 < 2 ? POSENC_OP_FORWARD : POSENC_OP_BACKWARD;
    assert_ok(posenc_rope_apply_tables(rope, &views.in, &views.out, 1, &tables, call, &last_error));
    add_output(digest, &views.out, "%s, columns %d, rows %d, operation %d", views.name, columns,
               rows, call->operation);
    end_case();
}

void digest_tables(struct digest *digest, int32_t layout) {
    static const struct {
        int64_t dim, start, rotated, block;
        int step;
    } heads[] = {
        {128, 0, 128, 0, 2}, {64, 0, 64, 32, 4}, {45, 3, 38, 0, 4}, {4100, 0, 4100, 0, 23}};
    for (size_t i = 0; i < COUNT_OF(heads); i++) {
        posenc_rope_options options =
            explicit_options(digest, layout, heads[i].dim, heads[i].rotated);
        options.rotary_start = heads[i].start;
        options.block_dim = layout == POSENC_LAYOUT_HALF ? heads[i].block : 0;
        options.amplitude = 1.1;
        options.cache_positions = 4;
        for (int kind = 0; kind < 4; kind++) {
            for (int form = kind; form < FORM_COUNT; form += heads[i].step) {
                add_tables(digest, &options, 1 + kind % 2, 1 + kind / 2, form);
            }
        }
    }
}

/* These frequencies come from libm. Below position 64, its last bit is far below float32's. */
void digest_scalings(struct digest *digest, int32_t layout) {
    enum { PAIRS = 32 };
    double factors[2 * PAIRS];
    for (int i = 0; i < 2 * PAIRS; i++) {
        factors[i] = 1 + i * 0.375;
    }
    const posenc_rope_options scalings[] = {
        {.base = 500000},
        {.scaling = POSENC_SCALING_LINEAR, .factor = 3},
        {.scaling = POSENC_SCALING_NTK, .factor = 3},
        {.scaling = POSENC_SCALING_DYNAMIC_NTK,
         .factor = 3,
         .original_length = 512,
         .sequence_length = 999},
        {.scaling = POSENC_SCALING_LLAMA3, .factor = 8, .original_length = 512},
        {.scaling = POSENC_SCALING_YARN, .factor = 5, .original_length = 512},
        {.scaling = POSENC_SCALING_YARN,
         .factor = 40,
         .original_length = 512,
         .no_truncate = 1,
         .mscale = 1,
         .mscale_all_dim = 0.707},
        {.scaling = POSENC_SCALING_LONGROPE,
         .factor = 5,
         .original_length = 512,
         .sequence_length = 999,
         .pair_count = PAIRS,
         .short_factors = factors,
         .long_factors = factors + PAIRS},
        {.scaling = POSENC_SCALING_PROPORTIONAL, .factor = 3, .fraction = 0.25},
        {.axis_layout = POSENC_AXES_AXIAL, .axis_count = 3, .sections = INT32S(8, 12, 12)}};
    for (size_t i = 0; i < COUNT_OF(scalings); i++) {
        posenc_rope_options options = scalings[i];
        options.size = sizeof options;
        options.isa = digest->isa;
        options.layout = layout;
        options.dim = 2 * PAIRS;
        options.cache_positions = 16;
        const int axes = options.axis_count ? options.axis_count : 1;
        add_rotations(digest, &options, (struct position_range){0, 63, axes, true}, 7);
    }
}

static const posenc_rerope *rerope_of(const struct digest *digest, int32_t layout, int64_t dim,
                                      double leak) {
    posenc_rope_options rope = explicit_options(digest, layout, dim, dim - dim % 4);
    rope.amplitude = 1.1;
    rope.cache_positions = 4;
    return new_rerope(
        REROPE(.isa = digest->isa, .window = 9, .leak = leak, .scale = 0.3, .rope = &rope));
}

void digest_rerope_rotations(struct digest *digest, int32_t layout) {
    for (int i = 0; i < 2 * FORM_COUNT; i++) {
        const int64_t dim = i < FORM_COUNT ? 64 : 39;
        const struct views views = views_in_form(digest, i % FORM_COUNT, dim);
        const int32_t part = POSENC_REROPE_NEAR + i % 3;
        posenc_call call = fixed_call(digest, shape_of(&views.in), anywhere(1));
        call.operation = i % 4 == 3 ? POSENC_OP_BACKWARD : POSENC_OP_FORWARD;
        assert_ok(posenc_rerope_rotate(rerope_of(digest, layout, dim, i % 7 < 4 ? 3 : 0), &views.in,
                                       &views.out, part, &call, &last_error));
        add_output(digest, &views.out, "%s, part %d", views.name, part);
        end_case();
    }
}

void digest_rerope_scores(struct digest *digest, int32_t layout) {
    static const struct {
        int64_t dim, queries, keys;
        int count;
    } sizes[] = {
        {64, 19, 41, 27}, {128, 1, 300, 9}, {39, 70, 70, 4}, {512, 3, 21, 4}, {8192, 2, 13, 2}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const int64_t dim = sizes[i].dim;
        const int64_t queries = sizes[i].queries;
        const int64_t keys = sizes[i].keys;
        for (int n = 0; n < sizes[i].count; n++) {
            const posenc_tensor q =
                fixed_input(digest, value_dtypes[n / 9], SHAPE(1, queries, 4, dim));
            const posenc_tensor k =
                fixed_input(digest, value_dtypes[n % 3], SHAPE(1, keys, 2, dim));
            const posenc_tensor scores =
                new_tensor(value_dtypes[n / 3 % 3], SHAPE(1, queries, 4, keys));
            posenc_call call = *CALL(.offset = keys - queries + 1000, .key_offset = 1000);
            if (n % 4 == 3) {
                call =
                    fixed_call(digest, shape_of(&q), (struct position_range){0, keys + 6, 1, true});
                call.cu_seqlens = NULL;
                call.sequence_count = 0;
            }
            assert_ok(posenc_rerope_apply_ex(rerope_of(digest, layout, dim, n % 2 ? 3 : 0), &q, &k,
                                             &scores, &call, &last_error));
            add_output(digest, &scores, "dim %d, case %d", (int)dim, n);
            end_case();
        }
    }
}
