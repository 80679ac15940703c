/* One head of DeBERTa's attention, a tile of queries at a time. The plain loops stand for an
   engine's own matrix product and softmax. */
#include <math.h>

#include "example.h"

enum { TOKENS = 300, DIM = 16, BUCKETS = 256, ROWS = 2 * BUCKETS, TILE = 64 };

static float q[TOKENS][DIM], k[TOKENS][DIM], v[TOKENS][DIM];
/* The model's table of positions, after the projections of its keys and of its queries. */
static float position_keys[ROWS][DIM], position_queries[ROWS][DIM];

/* out[i][j] = factor × a[i] · b[j] */
static void multiply(const float *a, int64_t a_rows, const float *b, int64_t b_rows, float factor,
                     float *out) {
    for (int64_t n = 0; n < a_rows * b_rows; n++) {
        float sum = 0;
        for (int c = 0; c < DIM; c++) {
            sum += a[n / b_rows * DIM + c] * b[n % b_rows * DIM + c];
        }
        out[n] = factor * sum;
    }
}

static void weigh_values(const float *scores, float *out) {
    float highest = scores[0];
    for (int j = 0; j < TOKENS; j++) {
        highest = fmaxf(highest, scores[j]);
    }
    float total = 0;
    memset(out, 0, DIM * sizeof *out);
    for (int j = 0; j < TOKENS; j++) {
        const float weight = expf(scores[j] - highest);
        total += weight;
        for (int c = 0; c < DIM; c++) {
            out[c] += weight * v[j][c];
        }
    }
    for (int c = 0; c < DIM; c++) {
        out[c] /= total;
    }
}

static void attend(const posenc_relative *relative, int64_t tile, float out[TOKENS][DIM]) {
    /* These have room for the largest tile that this program takes. */
    static float scores[TOKENS * TOKENS], by_query[TOKENS * ROWS], by_key[TOKENS * ROWS];
    const float scale = 1 / sqrtf(3 * DIM);
    /* Each key's products serve every tile, so they cover all rows that the input reaches. */
    posenc_call call = {.size = sizeof call};
    int64_t input_first, input_rows;
    check(posenc_relative_reach(relative, 1, TOKENS, TOKENS, &call, &input_first, &input_rows,
                                &error));
    multiply(k[0], TOKENS, position_queries[input_first], input_rows, 1, by_key);
    const posenc_tensor all_keys = posenc_tensor_bhsd(by_key, POSENC_F32, 1, 1, TOKENS, input_rows);

    for (call.offset = 0; call.offset < TOKENS; call.offset += tile) {
        const int64_t count = TOKENS - call.offset < tile ? TOKENS - call.offset : tile;
        int64_t first, rows;
        check(posenc_relative_reach(relative, 1, count, TOKENS, &call, &first, &rows, &error));
        multiply(q[call.offset], count, k[0], TOKENS, scale, scores);
        multiply(q[call.offset], count, position_keys[first], rows, 1, by_query);

        posenc_tensor view = posenc_tensor_bhsd(scores, POSENC_F32, 1, 1, count, TOKENS);
        posenc_tensor queries = posenc_tensor_bhsd(by_query, POSENC_F32, 1, 1, count, rows);
        posenc_tensor keys = all_keys;
        keys.data = by_key + (first - input_first);
        keys.dim = rows;
        posenc_relative_terms terms = {.size = sizeof terms,
                                       .scale = scale,
                                       .first_row = first,
                                       .by_query = &queries,
                                       .by_key = &keys};
        check(posenc_relative_apply_ex(relative, &terms, &view, &view, &call, &error));
        for (int64_t i = 0; i < count; i++) {
            weigh_values(scores + i * TOKENS, out[call.offset + i]);
        }
    }
}

int main(void) {
    fill((float *)q, TOKENS * DIM, 0);
    fill((float *)k, TOKENS * DIM, 1);
    fill((float *)v, TOKENS * DIM, 2);
    fill((float *)position_keys, ROWS * DIM, 3);
    fill((float *)position_queries, ROWS * DIM, 4);
    posenc_relative_options options = {
        .size = sizeof options, .map = POSENC_RELATIVE_DEBERTA, .buckets = BUCKETS};
    posenc_relative *relative;
    check(posenc_relative_create(&options, &relative, &error));

    static float tiled[TOKENS][DIM], whole[TOKENS][DIM];
    attend(relative, TILE, tiled);
    attend(relative, TOKENS, whole);
    expect(same_bits(tiled, whole, sizeof whole), "tiles equal one call");
    printf("tiles of %d queries gave the bits of all %d at once\n", TILE, TOKENS);
    posenc_relative_destroy(relative);
    return 0;
}
