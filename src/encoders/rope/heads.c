#include "encoders/rope/heads.h"

static penc_rows channels_of(const penc_rows *rows, int64_t first, int64_t width) {
    penc_rows some = *rows;
    some.in += first * penc_dtype_size(rows->in_dtype);
    some.out += first * penc_dtype_size(rows->out_dtype);
    some.width = width;
    return some;
}

static void copy_channels(const posenc_rope *rope, const penc_rows *rows, int64_t first,
                          int64_t end) {
    if (first < end && rows->in != rows->out) {
        const penc_rows some = channels_of(rows, first, end - first);
        rope->machine.kernels->copy(&some, NULL);
    }
}

void penc_rotate_in_pieces(const penc_rows *rows, const void *arguments) {
    const penc_head_arguments *head = arguments;
    const posenc_rope *rope = head->rope;
    const penc_pairing pairing = head->pairing;
    const penc_angles *whole = head->block.angles;
    copy_channels(rope, rows, 0, rope->start);
    penc_rotate_arguments block = head->block;
    penc_angles block_rows[PENC_MAX_SPAN];
    for (int64_t first = 0; first < rope->width; first += rope->block) {
        const int64_t column = pairing == PENC_HALVES ? first / 2 : first;
        const int64_t last = rows->token + (rows->count - 1) * rows->token_step;
        for (int64_t t = rows->token; first > 0 && t <= last; t++) {
            block_rows[t] = (penc_angles){whole[t].cos + column, whole[t].sin + column};
            block.angles = block_rows;
        }
        const penc_rows some = channels_of(rows, rope->start + first, rope->block);
        rope->machine.kernels->rotate[pairing](&some, &block);
    }
    copy_channels(rope, rows, rope->start + rope->width, rope->dim);
}
