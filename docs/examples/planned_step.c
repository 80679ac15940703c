/* A plan that rotates Q in place and K into a float16 cache, and then runs for each token. */
#include "example.h"

enum { HEADS = 4, DIM = 64, CONTEXT = 32 };

int main(void) {
    const posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = DIM};
    posenc_rope *rope = NULL;
    check(posenc_rope_create(&options, &rope, &error));

    static float q[HEADS * DIM], k[HEADS * DIM];
    static uint16_t cache[CONTEXT][HEADS * DIM];
    int64_t slot = 0; /* the token's row in the cache */
    const posenc_tensor query = posenc_tensor_bshd(q, POSENC_F32, 1, 1, HEADS, DIM);
    const posenc_rope_part parts[] = {
        {.size = sizeof *parts, .in = query, .out = query},
        {.size = sizeof *parts,
         .in = posenc_tensor_bshd(k, POSENC_F32, 1, 1, HEADS, DIM),
         .out = posenc_tensor_bshd(cache, POSENC_F16, 1, CONTEXT, HEADS, DIM),
         .slots = &slot}};
    const posenc_call call = {.size = sizeof call};
    posenc_rope_plan *plan = NULL;
    check(posenc_rope_plan_create(rope, parts, 2, &call, &plan, &error));

    for (int64_t position = 0; position < CONTEXT; position++) {
        fill(q, HEADS * DIM, 1); /* your model's projections */
        fill(k, HEADS * DIM, 2);
        slot = position;
        const posenc_run run = {.size = sizeof run, .offset = position};
        check(posenc_rope_plan_run(plan, &run, &error));
    }
    posenc_rope_plan_destroy(plan);

    static uint16_t prefilled[CONTEXT][HEADS * DIM];
    posenc_tensor same_key = posenc_tensor_bshd(k, POSENC_F32, 1, CONTEXT, HEADS, DIM);
    same_key.seq_stride = 0;
    const posenc_tensor all = posenc_tensor_bshd(prefilled, POSENC_F16, 1, CONTEXT, HEADS, DIM);
    check(posenc_rope_apply(rope, &same_key, &all, 0, &error));
    expect(same_bits(cache, prefilled, sizeof cache), "decoding gives the bits of a prefill");
    printf("Decoded %d tokens through one plan, with the bits of a prefill.\n", CONTEXT);
    posenc_rope_destroy(rope);
    return 0;
}
