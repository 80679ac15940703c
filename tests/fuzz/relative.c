/* Any map of the relative encoder, and any terms and gradients. */
#include "trial.h"

static void draw_map(posenc_relative_options *options) {
    options->map = draw_int32(POSENC_RELATIVE_EXPLICIT, POSENC_RELATIVE_WINDOW);
    options->class_tokens = draw_below(4) == 3 ? draw_int(1, 2) : 0;
    if (options->map == POSENC_RELATIVE_EXPLICIT) {
        const int count = 1 + draw_below(draw_below(4) == 3 ? 8 : 3);
        posenc_relative_axis *axes = scratch((size_t)count * sizeof *axes);
        for (int a = 0; a < count; a++) {
            const int entries = 1 + draw_below(count > 3 ? 3 : 20);
            const int slope = draw_below(3);
            int32_t *rows = scratch((size_t)entries * sizeof *rows);
            for (int n = 0; n < entries; n++) {
                rows[n] = slope ? slope * n : draw_int32(-1, 20);
            }
            axes[a] = (posenc_relative_axis){draw_int(-20, 3), entries, rows};
        }
        options->axis_count = count;
        options->axes = axes;
        options->separate_axes = draw_int32(0, 1);
    } else if (options->map == POSENC_RELATIVE_CLIPPED) {
        options->lowest = draw_int(-30, 0);
        options->highest = draw_int(0, 30);
        options->reversed = draw_int32(0, 1);
        options->beyond = draw_int32(0, POSENC_BEYOND_REFUSE);
    } else if (options->map == POSENC_RELATIVE_WINDOW) {
        options->height = draw_int(4, 9);
        options->width = draw_int(4, 9);
        options->separate_axes = draw_int32(0, 1);
    } else {
        options->buckets = draw_int(4, 30);
        options->max_distance = draw_int(0, 60);
        options->bidirectional = options->map == POSENC_RELATIVE_T5 ? draw_int32(0, 1) : 0;
        options->spatial_buckets = draw_below(4) == 3 ? draw_int(2, 8) : 0;
    }
}

void fuzz_relative(trial *t) {
    posenc_relative_options options = {.size = draw_size(sizeof options), .isa = t->isa};
    draw_map(&options);
    posenc_relative *relative;
    if (!created(t, posenc_relative_create(&options, &relative, &t->error))) {
        return;
    }
    const int64_t keys = 1 + draw_below(draw_below(4) == 3 ? 128 : 40);
    const shape s = {1 + draw_below(2), 1 + draw_below(18), 1 + draw_below(2), keys};
    const posenc_tensor in = draw_values(s);
    const posenc_tensor out = draw_output(&in, s);
    const int32_t axes = options.height            ? 2
                         : options.spatial_buckets ? 3
                         : options.axes            ? (int32_t)options.axis_count
                                                   : 1;
    posenc_call *call = draw_call(&out, axes, s.dim);
    call->key_ids = draw_below(2)
                        ? call->key_ids
                        : draw_call(&(posenc_tensor){.batch = s.batch, .seq = s.dim}, axes, 0)->ids;
    posenc_relative_terms terms = {.size = draw_size(sizeof terms), .scale = draw_real(0.25)};
    int64_t rows = 0;
    if (out.batch == s.batch && out.seq == s.seq) {
        CALL(t, posenc_relative_reach, relative, s.batch, s.seq, s.dim, call, &terms.first_row,
             &rows);
    }
    terms.first_row = draw_usually(terms.first_row);
    rows = rows < 300 ? rows : 1;
    const shape shapes[] = {{1, rows, 1, s.heads},
                            {s.batch, s.seq, s.heads, rows},
                            {s.batch, s.dim, s.heads, rows},
                            {s.batch, s.seq, s.heads, 1}};
    posenc_relative_gradients gradients = {.size = sizeof gradients};
    const posenc_tensor **fields[] = {&terms.table,      &terms.by_query,  &terms.by_key,
                                      &terms.gate,       &gradients.table, &gradients.by_query,
                                      &gradients.by_key, &gradients.gate};
    posenc_tensor views[8];
    for (int i = 0; i < 8; i++) {
        if (draw_below(2)) {
            views[i] = i < 4 ? draw_values(shapes[i]) : draw_view(shapes[i - 4], POSENC_F32);
            *fields[i] = views + i;
        }
    }
    const posenc_tensor *given = draw_below(4) == 3 ? NULL : &in;
    IN_PORTIONS(t, posenc_relative_apply_ex, call, relative, &terms, given, &out);
    IN_PORTIONS(t, posenc_relative_accumulate_gradient, call, relative, &terms, &out, &gradients);
    posenc_relative_destroy(relative);
}
