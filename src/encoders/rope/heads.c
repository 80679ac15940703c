#include "encoders/rope/heads.h"

static penc_strips channels_of(const penc_strips *strips, int64_t first, int64_t width) {
    penc_strips some = *strips;
    some.in += penc_bytes(strips->in_dtype, first);
    some.out += penc_bytes(strips->out_dtype, first);
    some.width = width;
    return some;
}

static void copy_channels(const posenc_rope *rope, const penc_strips *strips, int64_t first,
                          int64_t end) {
    if (first < end && strips->in != strips->out) {
        const penc_strips some = channels_of(strips, first, end - first);
        rope->machine.kernels->copy(&some, NULL);
    }
}

void penc_rotate_in_pieces(const penc_strips *strips, const void *arguments) {
    const penc_head_arguments *head = arguments;
    const posenc_rope *rope = head->rope;
    const penc_pairing pairing = head->pairing;
    const penc_angles *whole = head->block.angles;
    copy_channels(rope, strips, 0, rope->rotation.start);
    penc_rotate_arguments block = head->block;
    penc_angles block_angles[PENC_MAX_SPAN];
    for (int64_t first = 0; first < rope->rotation.width; first += rope->rotation.block) {
        const int64_t column = penc_is_per_channel(pairing) ? first : first / 2;
        const int64_t last = strips->token + (strips->count - 1) * strips->token_step;
        for (int64_t t = strips->token; first > 0 && t <= last; t++) {
            block_angles[t] = (penc_angles){whole[t].cos + column, whole[t].sin + column};
            block.angles = block_angles;
        }
        const penc_strips some =
            channels_of(strips, rope->rotation.start + first, rope->rotation.block);
        rope->machine.kernels->rotate[pairing](&some, &block);
    }
    copy_channels(rope, strips, rope->rotation.start + rope->rotation.width, rope->rotation.dim);
}

bool penc_rotate_sheet(const penc_sheet *sheet, const void *arguments) {
    const penc_head_arguments *head = arguments;
    const posenc_rope *rope = head->rope;
    const penc_rotation *rotation = &rope->rotation;
    if (rotation->start != 0 || rotation->block != rotation->width ||
        !rope->machine.kernels->rotate_sheet(sheet, head->pairing, &head->block)) {
        return false;
    }
    for (int64_t n = 0; rotation->width < rotation->dim && n < sheet->heads; n++) {
        const penc_strips strips = penc_head_of_sheet(sheet, n);
        copy_channels(rope, &strips, rotation->width, rotation->dim);
    }
    return true;
}
