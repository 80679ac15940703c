#include <stdio.h>

#include <posenc/posenc.h>

int main(void) {
    posenc_rope_options options = {.size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = 4};
    posenc_rope *rope = NULL;
    posenc_error error;
    float head[] = {1, 2, 3, 4};
    /* One sequence, one token, one head, four channels. */
    posenc_tensor q = posenc_tensor_bshd(head, POSENC_F32, 1, 1, 1, 4);

    posenc_status status = posenc_rope_create(&options, &rope, &error);
    if (status == POSENC_OK) {
        status = posenc_rope_apply(rope, &q, &q, 1, &error); /* in place, at position 1 */
    }
    posenc_rope_destroy(rope);
    if (status != POSENC_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%.4f %.4f %.4f %.4f\n", head[0], head[1], head[2], head[3]);
    return 0;
}
