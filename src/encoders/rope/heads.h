/* Rotating whole heads: the rotated channels block by block, and a copy of the rest. */
#ifndef PENC_ENCODERS_ROPE_HEADS_H
#define PENC_ENCODERS_ROPE_HEADS_H

#include "encoders/rope/handle.h"

typedef struct {
    penc_rotate_arguments block; /* first, so that a plain rotation kernel can take the whole */
    const posenc_rope *rope;
    penc_pairing pairing;
} penc_head_arguments;

penc_kernel penc_rotate_in_pieces;

/* The sheet kernel that goes with penc_head_kernel. */
bool penc_rotate_sheet(const penc_sheet *sheet, const void *arguments);

/* The kernel for strips that are whole heads. It takes penc_head_arguments. */
static inline penc_kernel *penc_head_kernel(const posenc_rope *rope, penc_pairing pairing) {
    return rope->rotation.block == rope->rotation.dim ? rope->machine.kernels->rotate[pairing]
                                                      : penc_rotate_in_pieces;
}

#endif
