#include "cpu/walk.h"

/* With this many tokens each, portions are even to within an eighth. */
enum { TOKENS_FOR_BALANCE = 8 };

enum {
    PREFETCH_FROM_BYTES = 1 << 20, /* a smaller view is likely to be in L2 already */
    PREFETCH_DISTANCE = 2048
};

penc_walk penc_start_walk(const penc_grid *grid, penc_portion portion) {
    const int64_t enough = TOKENS_FOR_BALANCE * portion.count;
    penc_walk walk = {.grid = grid, .span = {.heads = {0, 1}}};
    walk.batch_first =
        grid->batch_agrees && grid->batch > 1 && grid->seq >= enough && !grid->in_order;
    walk.left = walk.batch_first ? grid->seq : grid->batch * grid->seq;
    if (portion.count == 1) {
        return walk;
    }
    if (grid->in_order && grid->heads == 1) {
        walk.left = portion.index == 0 ? walk.left : 0;
        return walk;
    }
    if (grid->in_order || (walk.left < enough && grid->heads > walk.left)) {
        walk.span.heads = portion;
        return walk;
    }
    const int64_t start = penc_portion_start(walk.left, portion);
    walk.left = penc_portion_end(walk.left, portion) - start;
    walk.span.batch = start / grid->seq;
    walk.span.first = start % grid->seq;
    return walk;
}

bool penc_next_span(penc_walk *walk) {
    const penc_grid *grid = walk->grid;
    penc_span *span = &walk->span;
    if (walk->batch_first && span->count > 0) {
        span->repeats = ++span->batch < grid->batch;
        if (span->repeats) {
            return true;
        }
        span->batch = 0;
    }
    if (walk->left == 0) {
        return false;
    }
    const int64_t previous_first = span->first;
    const int64_t previous_count = span->count;
    span->first += span->count;
    if (span->first == grid->seq) {
        span->first = 0;
        span->batch++;
    }
    span->count = penc_min(penc_min(grid->span_limit, grid->seq - span->first), walk->left);
    span->repeats =
        grid->batch_agrees && span->first == previous_first && span->count <= previous_count;
    walk->left -= span->count;
    return true;
}

static int64_t distance_ahead(const posenc_tensor *view, bool across_heads) {
    if (across_heads) {
        return penc_head_step(view);
    }
    const bool dense = (view->heads == 1 || view->head_stride == view->dim) &&
                       view->seq_stride == view->heads * view->dim;
    return dense ? PREFETCH_DISTANCE : penc_token_step(view);
}

/* CPUs foresee neither the jump to another head nor the lines that stores need, and even a plain
   run of loads gains. Streamed stores need no lines, and those in place have their input's. */
void penc_look_ahead(const penc_pass *pass, bool across_heads, bool streams, penc_strips *strips) {
    if (penc_view_bytes(pass->out) < PREFETCH_FROM_BYTES) {
        return;
    }
    /* A table whose rows no strips share is read as fast as they are. */
    if (pass->out->batch * pass->out->heads == 1) {
        strips->table_ahead = PREFETCH_DISTANCE;
    }
    if (pass->in) {
        strips->in_ahead = distance_ahead(pass->in, across_heads);
    }
    if (!streams && !(pass->in && pass->in->data == pass->out->data)) {
        strips->out_ahead = distance_ahead(pass->out, across_heads);
    }
}

void penc_run_sheets(const penc_pass *pass, const penc_strips *strips, int64_t heads,
                     penc_kernel *kernel, const void *arguments) {
    const posenc_tensor *in = pass->in ? pass->in : pass->out;
    penc_sheet sheet = {*strips, heads, penc_bytes(in->dtype, in->head_stride),
                        penc_bytes(pass->out->dtype, pass->out->head_stride)};
    penc_strips *first = &sheet.first;
    for (; first->token < strips->count; first->token += first->count) {
        first->count = penc_min(PENC_SHEET_ELEMENTS / strips->width, strips->count - first->token);
        first->in = strips->in ? strips->in + first->token * strips->in_step : NULL;
        first->out = strips->out + first->token * strips->out_step;
        if (pass->sheet_kernel && pass->sheet_kernel(&sheet, arguments)) {
            continue;
        }
        for (int64_t head = 0; head < heads; head++) {
            const penc_strips some = penc_head_of_sheet(&sheet, head);
            kernel(&some, arguments);
        }
    }
}
