/* RoPE's main job: rotate a prompt in one call, then one token at a time at an offset. */
#include <time.h>

#include "example.h"

enum { PROMPT = 1024, TOKENS = PROMPT + 256, HEADS = 32, DIM = 128, ROUNDS = 5 };

static float projected[TOKENS][HEADS][DIM];
static float cache[TOKENS][HEADS][DIM];

/* Rotates `count` new keys into the cache, behind the `cached` ones that it holds. */
static void append(const posenc_rope *rope, int64_t cached, int64_t count) {
    posenc_tensor in = posenc_tensor_bshd(projected[cached], POSENC_F32, 1, count, HEADS, DIM);
    posenc_tensor out = posenc_tensor_bshd(cache[cached], POSENC_F32, 1, count, HEADS, DIM);
    check(posenc_rope_apply(rope, &in, &out, cached, &error));
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* Appends tokens `first` to `end`, `count` at a time. Gives the best time of a few rounds. */
static double time_appends(const posenc_rope *rope, int64_t first, int64_t end, int64_t count) {
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = microseconds();
        for (int64_t cached = first; cached < end; cached += count) {
            append(rope, cached, count);
        }
        const double time = microseconds() - start;
        best = round == 0 || time < best ? time : best;
    }
    return best;
}

int main(void) {
    posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = DIM, .base = 500000};
    posenc_rope *rope;
    check(posenc_rope_create(&options, &rope, &error));
    posenc_rope_info info = {.size = sizeof info};
    check(posenc_rope_describe(rope, &info, &error));
    printf("RoPE on %d heads of %d float32 channels, with the %s kernels\n", HEADS, DIM,
           posenc_isa_name(info.isa));
    for (int token = 0; token < TOKENS; token++) {
        fill((float *)projected[token], HEADS * DIM, (uint64_t)token);
    }

    const double prefill = time_appends(rope, 0, PROMPT, PROMPT);
    printf("prefill: %d tokens in %.2f ms, %.1f GB/s of keys\n", PROMPT, prefill / 1e3,
           PROMPT * (double)sizeof cache[0] / prefill / 1e3);
    const double decode = time_appends(rope, PROMPT, TOKENS, 1);
    printf("decode:  %d tokens from offset %d, %.2f us each\n", TOKENS - PROMPT, PROMPT,
           decode / (TOKENS - PROMPT));
    const float *before = projected[TOKENS - 1][0];
    const float *after = cache[TOKENS - 1][0];
    printf("at position %d, the pair (%.6f, %.6f) became (%.6f, %.6f)\n", TOKENS - 1, before[0],
           before[DIM / 2], after[0], after[DIM / 2]);

    posenc_tensor all = posenc_tensor_bshd(projected, POSENC_F32, 1, TOKENS, HEADS, DIM);
    check(posenc_rope_apply(rope, &all, &all, 0, &error));
    expect(same_bits(projected, cache, sizeof cache), "decoding equals prefill");
    printf("the cache has the same bits as one prefill of all %d tokens\n", TOKENS);

    posenc_rope_destroy(rope);
    return 0;
}
