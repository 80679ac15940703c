/* vLLM's packed fp8 keys with a calibrated scale, and the compaction of a speculative tree. */
#include "example.h"

enum { HEADS = 2, DIM = 64, PAGES = 2, ROWS = 16, X = 16, DRAFTS = 5, FIRST = 14 };

static uint8_t keys[PAGES][HEADS][DIM / X][ROWS][X];
static float k[DRAFTS][HEADS][DIM];

static int holds_the_same(int64_t slot, const uint8_t plain[HEADS][DIM]) {
    int same = 1;
    for (int i = 0; i < HEADS * DIM; i++) {
        const int head = i / DIM, d = i % DIM;
        same &= keys[slot / ROWS][head][d / X][slot % ROWS][d % X] == plain[head][d];
    }
    return same;
}

int main(void) {
    const posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = DIM};
    posenc_rope *rope = NULL;
    check(posenc_rope_create(&options, &rope, &error));
    fill(&k[0][0][0], DRAFTS * HEADS * DIM, 0);

    /* A tree of drafts: two at its first depth, two at its second, and one at its third. */
    const int64_t depths[DRAFTS] = {0, 0, 1, 1, 2}, slots[DRAFTS] = {14, 15, 16, 17, 18};
    const posenc_tensor ids = posenc_tensor_bshd(depths, POSENC_I64, 1, DRAFTS, 1, 1);
    const posenc_call call = {.size = sizeof call, .offset = FIRST, .ids = &ids};
    const float k_scale = 0.004F;
    const posenc_tensor scale = posenc_tensor_bshd(&k_scale, POSENC_F32, 1, 1, 1, 1);

    posenc_tensor pages = posenc_tensor_bhsd(keys, POSENC_F8_E4M3, PAGES, HEADS, ROWS, DIM);
    pages.seq_stride = X;
    posenc_rope_part part = {.size = sizeof part,
                             .in = posenc_tensor_bshd(k, POSENC_F32, 1, DRAFTS, HEADS, DIM),
                             .out = pages,
                             .out_run = X,
                             .out_run_stride = ROWS * X,
                             .fixed_scales = &scale,
                             .paged = 1,
                             .slots = slots};
    check(posenc_rope_apply_parts(rope, &part, 1, &call, &error));

    static uint8_t plain[DRAFTS][HEADS][DIM];
    const posenc_rope_part unpacked = {
        .size = sizeof unpacked,
        .in = part.in,
        .out = posenc_tensor_bshd(plain, POSENC_F8_E4M3, 1, DRAFTS, HEADS, DIM),
        .fixed_scales = &scale};
    check(posenc_rope_apply_parts(rope, &unpacked, 1, &call, &error));

    /* Drafts 1, 3 and 4 are accepted. They have their positions already, so the distance is 0. */
    part.in = part.out;
    part.in_run = part.out_run;
    part.in_run_stride = part.out_run_stride;
    part.slots = NULL;
    const int64_t from[] = {15, 17, 18}, to[] = {14, 15, 16};
    const posenc_call shift = {.size = sizeof shift, .operation = POSENC_OP_SHIFT};
    check(posenc_rope_move_rows(rope, &part, 1, from, to, 3, &shift, &error));

    for (int i = 0; i < 3; i++) {
        expect(holds_the_same(to[i], (const uint8_t(*)[DIM])plain[from[i] - FIRST]),
               "the accepted keys lie side by side");
    }
    puts("Stored 5 drafts as packed fp8 keys, and kept the 3 that were accepted.");
    posenc_rope_destroy(rope);
    return 0;
}
