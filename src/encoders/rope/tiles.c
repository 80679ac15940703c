/* Parts whose heads lie in runs. An input's are gathered before its first stage. An output's wait
   in a tile of a few tokens, so that their runs fill whole cache lines. */
#include "base/stack.h"
#include "cpu/runs.h"
#include "encoders/rope/pipeline.h"

void penc_gather_group(penc_pipeline *p) {
    const penc_region in = penc_in_region(&p->route->part);
    const int64_t run = penc_bytes(in.view->dtype, in.runs.length);
    /* The heads take the place of tokens. */
    penc_copy_runs(
        p->gathered, (penc_run_steps){penc_head_bytes(in.view), run, 0}, p->heads.in,
        (penc_run_steps){p->heads.in_step, penc_bytes(in.view->dtype, in.runs.stride), 0},
        p->heads.count, penc_run_count(in), run);
    p->heads.in = p->gathered;
    p->heads.in_step = penc_head_bytes(in.view);
    p->heads.in_ahead = 0;
}

/* Takes a group through its stages for each token of a tile, and then stores it in runs. */
static PENC_NOINLINE void run_tile(penc_pipeline *p, int64_t head) {
    const penc_strips *given = p->given;
    const penc_region out = penc_out_region(&p->route->part);
    const int64_t run = penc_bytes(out.view->dtype, out.runs.length);
    const int64_t count = p->by_head ? 1 : penc_min(p->route->group_heads, given->count - head);
    const bool as_it_is = !p->route->stages && !p->gathered && given->in_dtype == given->out_dtype;
    for (int64_t token = 0; !as_it_is && token < p->at->tokens;
         token += p->by_head ? p->heads.count : 1) {
        penc_run_all_stages(p, head, token);
    }
    const penc_run_steps to = {penc_token_step(out.view),
                               penc_bytes(out.view->dtype, out.runs.stride), given->out_ahead};
    const penc_run_steps from = {
        as_it_is ? penc_token_step(p->route->part.in) : count * penc_head_bytes(out.view), run, 0};
    /* Where each head follows the last on both sides, their runs are one sequence. */
    const int64_t runs = penc_run_count(out);
    const bool joined =
        given->out_step == runs * to.run && (!as_it_is || given->in_step == runs * run);
    for (int64_t n = 0; n < (joined ? 1 : count); n++) {
        penc_copy_runs(given->out + (head + n) * given->out_step, to,
                       as_it_is ? given->in + (head + n) * given->in_step
                                : p->tile + n * penc_head_bytes(out.view),
                       from, p->at->tokens, joined ? count * runs : runs, run);
    }
}

void penc_run_with_runs(penc_pipeline *p, int64_t group) {
    const penc_part *part = &p->route->part;
    const int64_t gathered = group * penc_head_bytes(part->in);
    const int64_t tile = p->at->tokens * (p->by_head ? 1 : group) * penc_head_bytes(part->out);
    p->gathered = part->newer->in_run ? PENC_SCRATCH(char, gathered) : NULL;
    p->tile = part->newer->out_run ? PENC_SCRATCH(char, tile) : NULL;
    if (part->fields->norm && part->fields->norm->across_heads) {
        penc_measure_across_heads(p, part->fields->norm);
    }
    for (int64_t head = 0; head < p->given->count; head += p->by_head ? 1 : group) {
        if (p->tile) {
            run_tile(p, head);
        } else {
            penc_run_all_stages(p, head, 0);
        }
    }
    p->gathered = p->tile = NULL;
}
