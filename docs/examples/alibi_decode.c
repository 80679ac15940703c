/* Adds ALiBi to the scores of one decoded query. */
#include "example.h"

enum { HEADS = 8, CACHED = 5, KEYS = CACHED + 1 };

int main(void) {
    static float scores[HEADS][KEYS];
    posenc_alibi_options options = {.size = sizeof options, .heads = HEADS};
    posenc_alibi *alibi;
    check(posenc_alibi_create(&options, &alibi, &error));
    /* One sequence, all heads, one query, and its keys. */
    posenc_tensor view = posenc_tensor_bhsd(scores, POSENC_F32, 1, HEADS, 1, KEYS);
    check(posenc_alibi_apply(alibi, &view, &view, CACHED, &error));
    posenc_alibi_destroy(alibi);

    for (int key = 0; key < KEYS; key++) {
        expect(scores[0][key] == -0.5 * (CACHED - key), "the first of 8 heads has the slope 1/2");
        printf("%g%c", scores[0][key], key < CACHED ? ' ' : '\n');
    }
    return 0;
}
