/* xPos, which is RoPE with a decay over distance, through the caller's own tables. */
#include <math.h>

#include "example.h"

enum { TOKENS = 64, DIM = 32, PAIRS = DIM / 2, OFFSET = 100000, CENTRE = OFFSET + TOKENS / 2 };

/* What is left of a pair's product after 512 positions. */
static double decay(int pair) {
    return (2 * pair + 0.4 * DIM) / (1.4 * DIM);
}

/* `sign` is 1 for queries and -1 for keys. */
static void apply_xpos(const posenc_rope *rope, const posenc_tensor *x, int sign) {
    static float cosines[TOKENS][PAIRS], sines[TOKENS][PAIRS];
    const posenc_rope_tables tables = {
        .size = sizeof tables,
        .columns = POSENC_TABLE_PER_PAIR,
        .rows = POSENC_TABLE_BY_TOKEN,
        .cos = posenc_tensor_bshd(cosines, POSENC_F32, 1, TOKENS, 1, PAIRS),
        .sin = posenc_tensor_bshd(sines, POSENC_F32, 1, TOKENS, 1, PAIRS)};
    const posenc_call positions = {.size = sizeof positions, .offset = OFFSET};
    check(posenc_rope_export_tables(rope, &tables, &positions, &error));
    for (int t = 0; t < TOKENS; t++) {
        for (int i = 0; i < PAIRS; i++) {
            const float scale = (float)pow(decay(i), sign * (OFFSET + t - CENTRE) / 512.0);
            cosines[t][i] *= scale;
            sines[t][i] *= scale;
        }
    }
    const posenc_call call = {.size = sizeof call};
    check(posenc_rope_apply_tables(rope, x, x, 1, &tables, &call, &error));
}

/* The score as xPos defines it, from the distance and the unrotated vectors alone. */
static double defined_score(const float *q, const float *k, int distance) {
    double score = 0;
    for (int i = 0; i < PAIRS; i++, q += 2, k += 2) {
        const double angle = distance * pow(10000, -2.0 * i / DIM);
        const double q0 = q[0], q1 = q[1], k0 = k[0], k1 = k[1];
        score += pow(decay(i), distance / 512.0) *
                 ((q0 * k0 + q1 * k1) * cos(angle) + (q0 * k1 - q1 * k0) * sin(angle));
    }
    return score;
}

int main(void) {
    const posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_INTERLEAVED, .dim = DIM};
    posenc_rope *rope = NULL;
    check(posenc_rope_create(&options, &rope, &error));

    static float plain[2][TOKENS][DIM], q[TOKENS][DIM], k[TOKENS][DIM];
    fill((float *)plain, sizeof plain / sizeof(float), 1);
    memcpy(q, plain[0], sizeof q);
    memcpy(k, plain[1], sizeof k);
    const posenc_tensor queries = posenc_tensor_bshd(q, POSENC_F32, 1, TOKENS, 1, DIM);
    const posenc_tensor keys = posenc_tensor_bshd(k, POSENC_F32, 1, TOKENS, 1, DIM);
    apply_xpos(rope, &queries, 1);
    apply_xpos(rope, &keys, -1);

    for (int query = 0; query < TOKENS; query++) {
        for (int key = 0; key <= query; key++) {
            double score = 0;
            for (int channel = 0; channel < DIM; channel++) {
                score += (double)q[query][channel] * (double)k[key][channel];
            }
            expect(fabs(score - defined_score(plain[0][query], plain[1][key], query - key)) < 1e-5,
                   "each score is the one that xPos defines");
        }
    }
    printf("The scores of %d tokens from position %d are those of xPos.\n", TOKENS, OFFSET);
    posenc_rope_destroy(rope);
    return 0;
}
