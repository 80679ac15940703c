/* DeepSeek's latent attention, into a cache whose rows hold an fp8 latent, its scales and a
   bfloat16 key. */
#include <math.h>

#include "example.h"

enum { TOKENS = 3, HEADS = 4, UNROTATED = 128, ROTATED = 64, GROUPS = 4, GROUP = 128 };
enum { LATENT = GROUPS * GROUP, ROWS = 8, POSITION = 5 };

typedef struct {
    uint8_t latent[GROUPS][GROUP];
    float scales[GROUPS];
    uint16_t key[ROTATED];
} cache_row;

static cache_row cache[ROWS];
static float q[TOKENS][HEADS][UNROTATED + ROTATED], kv[TOKENS][LATENT + ROTATED], weights[LATENT];

/* One field of `count` rows that lie `stride` elements apart. */
static posenc_tensor field(void *first, int32_t dtype, int64_t count, size_t stride, int64_t heads,
                           int64_t dim) {
    posenc_tensor view = posenc_tensor_bshd(first, dtype, 1, count, heads, dim);
    view.seq_stride = (int64_t)stride;
    view.batch_stride = count * view.seq_stride;
    return view;
}

static void check_latent(const cache_row *row, const float *projected) {
    double squares = 0;
    for (int i = 0; i < LATENT; i++) {
        squares += (double)projected[i] * projected[i];
    }
    for (int i = 0; i < LATENT; i++) {
        const int code = row->latent[i / GROUP][i % GROUP], exponent = code >> 3 & 15;
        const double magnitude =
            ldexp((code & 7) + (exponent ? 8 : 0), (exponent ? exponent : 1) - 10);
        const double stored = (code & 128 ? -magnitude : magnitude) * row->scales[i / GROUP];
        const double exact = (double)projected[i] * weights[i] / sqrt(squares / LATENT + 1e-6);
        expect(fabs(stored - exact) <= fabs(exact) / 16 + 1e-5,
               "the latent is normed and rounded once");
    }
}

int main(void) {
    const posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_INTERLEAVED, .dim = ROTATED};
    posenc_rope *rope = NULL;
    check(posenc_rope_create(&options, &rope, &error));
    fill(&q[0][0][0], sizeof q / sizeof(float), 0);
    fill(&kv[0][0], sizeof kv / sizeof(float), 1);
    fill(weights, LATENT, 2);
    const int64_t slots[TOKENS] = {POSITION, POSITION + 1, POSITION + 2};
    const posenc_tensor weight = posenc_tensor_bshd(weights, POSENC_F32, 1, 1, GROUPS, GROUP);
    const posenc_tensor scales =
        field(cache->scales, POSENC_F32, ROWS, sizeof *cache / 4, GROUPS, 1);

    posenc_tensor query = posenc_tensor_bshd(q, POSENC_F32, 1, TOKENS, HEADS, UNROTATED + ROTATED);
    check(posenc_tensor_narrow(&query, POSENC_ALONG_DIM, UNROTATED, ROTATED, &query, &error));
    const posenc_norm norm = {.size = sizeof norm,
                              .kind = POSENC_NORM_RMS,
                              .epsilon = 1e-6,
                              .weight = &weight,
                              .across_heads = 1};
    const posenc_rope_part parts[] = {
        {.size = sizeof *parts, .in = query, .out = query},
        {.size = sizeof *parts,
         .in = field(&kv[0][LATENT], POSENC_F32, TOKENS, LATENT + ROTATED, 1, ROTATED),
         .out = field(cache->key, POSENC_BF16, ROWS, sizeof *cache / 2, 1, ROTATED),
         .slots = slots},
        {.size = sizeof *parts,
         .in = field(kv, POSENC_F32, TOKENS, LATENT + ROTATED, GROUPS, GROUP),
         .norm = &norm,
         .no_rotation = 1,
         .out = field(cache->latent, POSENC_F8_E4M3, ROWS, sizeof *cache, GROUPS, GROUP),
         .out_scales = &scales,
         .least_scale = 1e-4 / 448,
         .power_of_two_scales = 1,
         .slots = slots}};
    const posenc_call call = {.size = sizeof call, .offset = POSITION};
    check(posenc_rope_apply_parts(rope, parts, 3, &call, &error));

    for (int t = 0; t < TOKENS; t++) {
        check_latent(&cache[slots[t]], kv[t]);
        const float *pair = &kv[t][LATENT];
        const uint32_t bits = (uint32_t)cache[slots[t]].key[0] << 16;
        float stored;
        memcpy(&stored, &bits, sizeof stored);
        expect(fabs(stored - (pair[0] * cos(POSITION + t) - pair[1] * sin(POSITION + t))) < 0.01,
               "the key is rotated");
    }
    printf("Stored %d tokens in rows of %zu bytes.\n", TOKENS, sizeof *cache);
    posenc_rope_destroy(rope);
    return 0;
}
