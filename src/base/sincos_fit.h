/* The constants of the sine and the cosine, which every back end shares to give the same bits. */
#ifndef PENC_BASE_SINCOS_FIT_H
#define PENC_BASE_SINCOS_FIT_H

/* Adding 1.5 × 2^52 rounds to a whole number. */
#define PENC_ROUNDER 0x1.8p52
#define PENC_QUARTER_TURNS_A_RADIAN 0x1.45f306dc9c883p-1

/* π/2 in two parts. The first has 21 bits, so its product with up to 2^32 turns is exact. */
#define PENC_QUARTER_TURN_HIGH 0x1.921fbp+0
#define PENC_QUARTER_TURN_LOW 0x1.5110b4611a626p-22

/* With z = r², sin r = r + r z s(z) and cos r = 1 + z c(z). These cubics, lowest power first, are
   Chebyshev fits on ±π/4, within 2e-11 of the sine and 2e-10 of the cosine. */
#define PENC_SIN_FIT                                                                               \
    -0x1.555555545c0f8p-3, 0x1.11110dea5e8c0p-7, -0x1.a013a11619d19p-13, 0x1.6dbbee1f245d2p-19
#define PENC_COS_FIT                                                                               \
    -0x1.fffffffaa6f9bp-2, 0x1.55554cae0fa7ep-5, -0x1.6c0dff970d45fp-10, 0x1.9a6c494416b74p-16

#endif
