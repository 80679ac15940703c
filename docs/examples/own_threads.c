/* An engine with its own threads shares one handle, and gives each thread some of the tokens. */
#include <pthread.h>

#include "example.h"

enum { WORKERS = 4, SHARE = 64, TOKENS = WORKERS * SHARE, HEADS = 8, DIM = 64, OFFSET = 1000 };

static float queries[TOKENS][HEADS][DIM];
static float expected[TOKENS][HEADS][DIM];
static posenc_rope *rope;

typedef struct {
    int64_t first;
    posenc_status status;
    posenc_error error;
} share;

static void *rotate_share(void *argument) {
    share *own = argument;
    posenc_tensor part = posenc_tensor_bshd(queries[own->first], POSENC_F32, 1, SHARE, HEADS, DIM);
    own->status = posenc_rope_apply(rope, &part, &part, OFFSET + own->first, &own->error);
    return NULL;
}

int main(void) {
    posenc_rope_options options = {
        .size = sizeof options, .threads = 1, .layout = POSENC_LAYOUT_HALF, .dim = DIM};
    check(posenc_rope_create(&options, &rope, &error));
    fill((float *)queries, TOKENS * HEADS * DIM, 0);
    posenc_tensor in = posenc_tensor_bshd(queries, POSENC_F32, 1, TOKENS, HEADS, DIM);
    posenc_tensor out = posenc_tensor_bshd(expected, POSENC_F32, 1, TOKENS, HEADS, DIM);
    check(posenc_rope_apply(rope, &in, &out, OFFSET, &error));

    pthread_t threads[WORKERS];
    share shares[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        shares[i].first = i * SHARE;
        expect(pthread_create(&threads[i], NULL, rotate_share, &shares[i]) == 0, "a thread starts");
    }
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(threads[i], NULL);
        expect(shares[i].status == POSENC_OK, shares[i].error.message);
    }
    expect(same_bits(queries, expected, sizeof queries), "the shares equal one call");
    printf("%d threads gave the bits of one call\n", WORKERS);
    posenc_rope_destroy(rope);
    return 0;
}
