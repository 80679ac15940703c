/* An engine with its own threads has each make the same call, as one of its workers. */
#include <pthread.h>

#include "example.h"

enum { WORKERS = 4, TOKENS = 250, HEADS = 8, DIM = 64, OFFSET = 1000 };

static float keys[TOKENS][HEADS][DIM];
static uint16_t cache[TOKENS][HEADS][DIM];
static uint16_t expected[TOKENS][HEADS][DIM];
static const posenc_norm norm = {.size = sizeof norm, .kind = POSENC_NORM_RMS, .epsilon = 1e-6};
static posenc_rope *rope;
static posenc_rope_part part;

typedef struct {
    int32_t index;
    posenc_status status;
    posenc_error error;
} worker;

static void *run_portion(void *argument) {
    worker *own = argument;
    const posenc_call call = {
        .size = sizeof call, .offset = OFFSET, .worker = own->index, .workers = WORKERS};
    own->status = posenc_rope_apply_parts(rope, &part, 1, &call, &own->error);
    return NULL;
}

int main(void) {
    posenc_rope_options options = {
        .size = sizeof options, .threads = 1, .layout = POSENC_LAYOUT_HALF, .dim = DIM};
    check(posenc_rope_create(&options, &rope, &error));
    fill((float *)keys, TOKENS * HEADS * DIM, 0);
    part =
        (posenc_rope_part){.size = sizeof part,
                           .in = posenc_tensor_bshd(keys, POSENC_F32, 1, TOKENS, HEADS, DIM),
                           .out = posenc_tensor_bshd(expected, POSENC_F16, 1, TOKENS, HEADS, DIM),
                           .norm = &norm};
    const posenc_call whole = {.size = sizeof whole, .offset = OFFSET};
    check(posenc_rope_apply_parts(rope, &part, 1, &whole, &error));

    part.out.data = cache;
    pthread_t threads[WORKERS];
    worker workers[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        workers[i].index = i;
        expect(pthread_create(&threads[i], NULL, run_portion, &workers[i]) == 0, "a thread starts");
    }
    for (int i = 0; i < WORKERS; i++) {
        pthread_join(threads[i], NULL);
        expect(workers[i].status == POSENC_OK, workers[i].error.message);
    }
    expect(same_bits(cache, expected, sizeof cache), "the portions equal one call");
    printf("%d threads gave the bits of one call\n", WORKERS);
    posenc_rope_destroy(rope);
    return 0;
}
