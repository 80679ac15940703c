#include <inttypes.h>
#include <posenc/common.h>
#include <posenc/config.h>
#include <posenc/rope.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { TOKENS = 8, PREFILL = 5, HEADS = 2, DIM = 64, WIDTH = HEADS * DIM };

static posenc_status rotate(const posenc_rope *rope, float q[TOKENS][WIDTH], int first, int count,
                            posenc_error *error) {
    const posenc_tensor view = posenc_tensor_bshd(q[first], POSENC_F32, 1, count, HEADS, DIM);
    return posenc_rope_apply(rope, &view, &view, first, error);
}

int main(int argc, char **argv) {
    float q[TOKENS][WIDTH];
    for (int token = 0; token < TOKENS; token++) {
        for (int i = 0; i < WIDTH; i++) {
            q[token][i] = (float)(i - 50) / 16;
        }
    }

    posenc_error error;
    posenc_config *config = NULL;
    posenc_rope *rope = NULL;
    posenc_rope_options options = {.size = sizeof options};
    int failed = posenc_config_load(argv[argc - 1], &config, &error) ||
                 posenc_config_rope_options(config, 0, &options, &error) ||
                 posenc_rope_create(&options, &rope, &error) || rotate(rope, q, 0, PREFILL, &error);
    for (int token = PREFILL; token < TOKENS && !failed; token++) {
        failed = rotate(rope, q, token, 1, &error);
    }
    posenc_rope_destroy(rope);
    posenc_config_destroy(config);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    for (int token = 0; token < TOKENS; token++) {
        for (int i = 0; i < WIDTH; i++) {
            uint32_t bits;
            memcpy(&bits, &q[token][i], sizeof bits);
            printf("%08" PRIx32, bits);
        }
        putchar('\n');
    }
    return 0;
}
