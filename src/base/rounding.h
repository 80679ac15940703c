/* Rounding to nearest, whatever mode the host has set. The reduction of angles and the narrowing
   stores depend on it, and the threads of one call would otherwise each round in their own way. */
#ifndef PENC_BASE_ROUNDING_H
#define PENC_BASE_ROUNDING_H

#include "base/compiler.h"

#if defined(PENC_X87_LIBM)
#include <xmmintrin.h>

/* Each unit has a mode of its own. Their bits lie apart, so one number holds both. */
enum { PENC_X87_MODES = 0x0c00 };

#define PENC_GET_ROUNDING() ((int)_MM_GET_ROUNDING_MODE() | (penc_x87_control() & PENC_X87_MODES))
#define PENC_SET_ROUNDING(modes) penc_set_both_modes((unsigned)(modes))
#define PENC_NEAREST 0

static inline void penc_set_both_modes(unsigned modes) {
    _MM_SET_ROUNDING_MODE(modes & _MM_ROUND_MASK);
    penc_set_x87_control(
        (uint16_t)((penc_x87_control() & ~PENC_X87_MODES) | (uint16_t)(modes & PENC_X87_MODES)));
}
#elif defined(__SSE2_MATH__)
#include <xmmintrin.h>

/* fegetround() would read the x87 unit's mode, which a host need not have set too. */
#define PENC_GET_ROUNDING() ((int)_MM_GET_ROUNDING_MODE())
#define PENC_SET_ROUNDING(mode) _MM_SET_ROUNDING_MODE((unsigned)(mode))
#define PENC_NEAREST _MM_ROUND_NEAREST
#else
#include <fenv.h>

#define PENC_GET_ROUNDING() fegetround()
#define PENC_SET_ROUNDING(mode) fesetround(mode)
#define PENC_NEAREST FE_TONEAREST
#endif

static inline int penc_round_to_nearest(void) {
    const int hosts = PENC_GET_ROUNDING();
    if (PENC_UNLIKELY(hosts != PENC_NEAREST)) {
        PENC_SET_ROUNDING(PENC_NEAREST);
    }
    PENC_BARRIER();
    return hosts;
}

static inline void penc_restore_rounding(const int *hosts) {
    PENC_BARRIER();
    if (PENC_UNLIKELY(*hosts != PENC_NEAREST)) {
        PENC_SET_ROUNDING(*hosts);
    }
}

/* Starts each entry that computes. The host's mode comes back at the end of the block. */
#define PENC_ROUND_TO_NEAREST                                                                      \
    const int hosts_rounding PENC_ON_EXIT(penc_restore_rounding) = penc_round_to_nearest()

#endif
