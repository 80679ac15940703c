/* The stages of a part. A GPU's kernels read this file too. */
#ifndef PENC_DESCRIBE_STAGE_BITS_H
#define PENC_DESCRIBE_STAGE_BITS_H

/* As bits, in the order in which they run. A part with none converts or copies. */
enum {
    PENC_DEQUANTISE = 1 << 0,
    PENC_UNMIX = 1 << 1, /* a Hadamard, to undo the one that the input has been through */
    PENC_NORM_BEFORE = 1 << 2,
    PENC_ROTATE = 1 << 3,
    PENC_NORM_AFTER = 1 << 4,
    PENC_MIX = 1 << 5, /* a Hadamard */
    PENC_SCALE = 1 << 6,
    PENC_QUANTISE = 1 << 7
};

#endif
