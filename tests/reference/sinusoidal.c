#include "sinusoidal.h"

#include "positions.h"

#include <math.h>
#include <string.h>

void reference_sinusoids(const posenc_sinusoidal_options *options, double position,
                         double *encoding) {
    if (options->has_padding && position == (double)options->padding_position) {
        memset(encoding, 0, (size_t)options->dim * sizeof *encoding);
        return;
    }
    position += (double)options->position_offset;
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

double reference_token_sinusoids(const posenc_sinusoidal_options *options, const posenc_call *call,
                                 int64_t b, int64_t s, double *encoding) {
    int32_t axes = options->axis_count ? options->axis_count : 1;
    posenc_sinusoidal_options one = *options;
    double bound = 0;
    for (int32_t axis = 0; axis < axes; axis++) {
        double position = reference_position(call, b, s, axis);
        one.dim = options->axis_dims ? options->axis_dims[axis] : options->dim / axes;
        reference_sinusoids(&one, position, encoding);
        encoding += one.dim;
        bound = fmax(bound, reference_bound(position + (double)options->position_offset));
    }
    return bound;
}
