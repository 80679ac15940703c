/* ALiBi's slopes. */
#ifndef PENC_SCHEDULE_SLOPES_H
#define PENC_SCHEDULE_SLOPES_H

#include <math.h>
#include <stdint.h>

/* The largest power of two of the heads take a geometric series, and the others fall between. */
static inline double penc_alibi_slope(int64_t head, int64_t heads, double max_bias) {
    int64_t n = 1;
    while (2 * n <= heads) {
        n *= 2;
    }
    const int64_t half_steps = head < n ? 2 * (head + 1) : 2 * (head - n) + 1;
    return exp2(-max_bias * ((double)half_steps / (double)(2 * n)));
}

#endif
