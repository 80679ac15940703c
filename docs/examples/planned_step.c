/* A plan that norms and rotates Q and K, stores K and V in a paged cache, and runs for each token.
 */
#include "example.h"

enum { HEADS = 4, DIM = 64, PAGES = 2, ROWS = 16, CONTEXT = PAGES * ROWS };

static float q[HEADS * DIM], k[HEADS * DIM], v[HEADS * DIM], weight[DIM];
static uint16_t keys[CONTEXT][HEADS * DIM], values[CONTEXT][HEADS * DIM];

/* Whether one call, given the same token at every position, writes what the cache holds. */
static int matches_prefill(const posenc_rope *rope, posenc_rope_part part) {
    static uint16_t prefilled[CONTEXT][HEADS * DIM];
    const void *cache = part.out.data;
    part.in.seq = CONTEXT;
    part.in.seq_stride = 0;
    part.out = posenc_tensor_bshd(prefilled, POSENC_F16, 1, CONTEXT, HEADS, DIM);
    part.slots = NULL;
    part.paged = 0;
    const posenc_call call = {.size = sizeof call};
    check(posenc_rope_apply_parts(rope, &part, 1, &call, &error));
    return same_bits(cache, prefilled, sizeof prefilled);
}

int main(void) {
    const posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = DIM};
    posenc_rope *rope = NULL;
    check(posenc_rope_create(&options, &rope, &error));
    fill(weight, DIM, 4);

    int64_t slot = 0; /* the token's row in the cache, counted across its pages */
    const posenc_tensor weights = posenc_tensor_bshd(weight, POSENC_F32, 1, 1, 1, DIM);
    const posenc_norm norm = {
        .size = sizeof norm, .kind = POSENC_NORM_RMS, .epsilon = 1e-6, .weight = &weights};
    const posenc_tensor query = posenc_tensor_bshd(q, POSENC_F32, 1, 1, HEADS, DIM);
    const posenc_rope_part parts[] = {
        {.size = sizeof *parts, .in = query, .out = query, .norm = &norm},
        {.size = sizeof *parts,
         .in = posenc_tensor_bshd(k, POSENC_F32, 1, 1, HEADS, DIM),
         .out = posenc_tensor_bshd(keys, POSENC_F16, PAGES, ROWS, HEADS, DIM),
         .norm = &norm,
         .paged = 1,
         .slots = &slot},
        {.size = sizeof *parts,
         .in = posenc_tensor_bshd(v, POSENC_F32, 1, 1, HEADS, DIM),
         .out = posenc_tensor_bshd(values, POSENC_F16, PAGES, ROWS, HEADS, DIM),
         .no_rotation = 1,
         .paged = 1,
         .slots = &slot}};
    const posenc_call call = {.size = sizeof call};
    posenc_rope_plan *plan = NULL;
    check(posenc_rope_plan_create(rope, parts, 3, &call, &plan, &error));

    for (int64_t position = 0; position < CONTEXT; position++) {
        fill(q, HEADS * DIM, 1); /* your model's projections */
        fill(k, HEADS * DIM, 2);
        fill(v, HEADS * DIM, 3);
        slot = position;
        const posenc_run run = {.size = sizeof run, .offset = position};
        check(posenc_rope_plan_run(plan, &run, &error));
    }
    posenc_rope_plan_destroy(plan);

    expect(matches_prefill(rope, parts[1]) && matches_prefill(rope, parts[2]),
           "decoding gives the bits of a prefill");
    printf("Decoded %d tokens through one plan, with the bits of a prefill.\n", CONTEXT);
    posenc_rope_destroy(rope);
    return 0;
}
