#include <stdio.h>

#include <posenc/posenc.h>

int main(void) {
    float q[4] = {1, 2, 3, 4}, k[4] = {4, 3, 2, 1}; /* one token, with one head of each */
    static uint8_t cache[2][16][4];                 /* fp8 keys, in 2 pages of 16 */
    const int64_t slot = 21;
    const posenc_norm rms = {.size = sizeof rms, .kind = POSENC_NORM_RMS, .epsilon = 1e-6};
    const posenc_tensor query = posenc_tensor_bshd(q, POSENC_F32, 1, 1, 1, 4);
    const posenc_tensor key = posenc_tensor_bshd(k, POSENC_F32, 1, 1, 1, 4);
    const posenc_tensor pages = posenc_tensor_bshd(cache, POSENC_F8_E4M3, 2, 16, 1, 4);
    const posenc_rope_part parts[] = {
        {.size = sizeof *parts, .in = query, .norm = &rms, .out = query},
        {.size = sizeof *parts, .in = key, .norm = &rms, .out = pages, .paged = 1, .slots = &slot}};
    const posenc_call call = {.size = sizeof call, .offset = 1000000}; /* the token's position */

    posenc_rope_options options = {.size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = 4};
    posenc_rope *rope = NULL;
    posenc_error error;
    const int failed = posenc_rope_create(&options, &rope, &error) ||
                       posenc_rope_apply_parts(rope, parts, 2, &call, &error);
    puts(failed ? error.message : "Normed and rotated Q and K, and stored K in its page.");
    posenc_rope_destroy(rope);
    return failed;
}
