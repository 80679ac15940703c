#include "sinusoidal.h"

#include "positions.h"

#include <math.h>

void reference_sinusoids(const posenc_sinusoidal_options *options, double position,
                         double *encoding) {
    int64_t cosines = options->dim / 2;
    int64_t sines = options->zero_pad ? cosines : options->dim - cosines;
    long double half = (long double)(sines + cosines) / 2;
    long double ratio = powl((long double)value_or(options->base, 10000),
                             -1 / (half - (long double)options->exponent_shift));
    /* In long double, each product adds only 2^-64 to the relative error. */
    long double frequency = 1;
    encoding[options->dim - 1] = 0;
    for (int64_t i = 0; i < sines; i++) {
        double angle = reference_reduce((long double)position * frequency);
        int64_t sine_at = 2 * i;
        int64_t cosine_at = 2 * i + 1;
        if (options->order != POSENC_ORDER_INTERLEAVED) {
            sine_at = options->order == POSENC_ORDER_SIN_COS ? i : cosines + i;
            cosine_at = options->order == POSENC_ORDER_SIN_COS ? sines + i : i;
        }
        encoding[sine_at] = sin(angle);
        if (i < cosines) {
            encoding[cosine_at] = cos(angle);
        }
        frequency *= ratio;
    }
}
