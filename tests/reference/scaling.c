#include "scaling.h"

#include "positions.h"

#include <math.h>
#include <stdbool.h>

static long double option_or(double value, double fallback) {
    return (long double)value_or(value, fallback);
}

static bool is_long(const posenc_rope_options *options) {
    return options->sequence_length > options->original_length;
}

static long double blend(long double from, long double to, long double share) {
    return from + (to - from) * fminl(fmaxl(share, 0), 1);
}

/* Multiplying the base by stretch^(d/(d-2)) divides the last frequency by the stretch. */
static long double ntk(long double plain, long double stretch, int pairs, int i) {
    return i == 0 ? plain : plain / powl(stretch, (long double)i / (pairs - 1));
}

static long double llama3(const posenc_rope_options *options, long double plain) {
    long double slowed = plain / (long double)options->factor;
    long double low = option_or(options->low_frequency_factor, 1);
    long double high = option_or(options->high_frequency_factor, 4);
    long double turns = (long double)options->original_length * plain / REFERENCE_TURN;
    if (low == high) {
        return turns < low ? slowed : plain;
    }
    return blend(slowed, plain, (turns - low) / (high - low));
}

/* The pair, as a real number, that turns so many times in the original length. */
static long double pair_turning(const posenc_rope_options *options, int pairs, long double turns) {
    return pairs * logl((long double)options->original_length / (turns * REFERENCE_TURN)) /
           logl(option_or(options->base, 10000));
}

static long double yarn(const posenc_rope_options *options, long double plain, int pairs, int i) {
    long double start = pair_turning(options, pairs, option_or(options->beta_fast, 32));
    long double end = pair_turning(options, pairs, option_or(options->beta_slow, 1));
    start = fmaxl(options->no_truncate ? start : floorl(start), 0);
    end = fminl(options->no_truncate ? end : ceill(end), 2 * pairs - 1);
    long double length = start == end ? 0.001L : end - start;
    return blend(plain, plain / (long double)options->factor, (i - start) / length);
}

long double reference_frequency(const posenc_rope_options *options, int first, int pairs, int i) {
    long double plain = powl(option_or(options->base, 10000), -(long double)i / pairs);
    long double factor = option_or(options->factor, 1);
    switch (options->scaling) {
    case POSENC_SCALING_LINEAR:
        return plain / factor;
    case POSENC_SCALING_NTK:
        return ntk(plain, factor, pairs, i);
    case POSENC_SCALING_DYNAMIC_NTK: {
        long double ratio =
            fmaxl((long double)options->sequence_length / (long double)options->original_length, 1);
        return ntk(plain, factor * ratio - (factor - 1), pairs, i);
    }
    case POSENC_SCALING_STEPPED_NTK: {
        long double ratio =
            (long double)options->sequence_length / (long double)options->original_length;
        return ntk(plain, factor * exp2l(ceill(log2l(fmaxl(ratio, 1)))) - (factor - 1), pairs, i);
    }
    case POSENC_SCALING_LLAMA3:
        return llama3(options, plain);
    case POSENC_SCALING_YARN:
        return yarn(options, plain, pairs, i);
    case POSENC_SCALING_LONGROPE: {
        const double *factors = is_long(options) ? options->long_factors : options->short_factors;
        return plain / (long double)factors[first + i];
    }
    case POSENC_SCALING_PROPORTIONAL:
        return i < floor(value_or(options->fraction, 1) * pairs) ? plain / factor : 0;
    case POSENC_SCALING_EXPLICIT:
        return (long double)options->frequencies[first + i];
    default:
        return plain;
    }
}

static double yarn_magnitude(const posenc_rope_options *options, double weight) {
    return options->factor <= 1 ? 1 : 0.1 * weight * log(options->factor) + 1;
}

double reference_amplitude(const posenc_rope_options *options) {
    double derived = 1;
    if (options->scaling == POSENC_SCALING_YARN) {
        derived = options->mscale != 0 && options->mscale_all_dim != 0
                      ? yarn_magnitude(options, options->mscale) /
                            yarn_magnitude(options, options->mscale_all_dim)
                      : yarn_magnitude(options, 1);
    } else if (options->scaling == POSENC_SCALING_LONGROPE) {
        if (is_long(options) && options->long_amplitude != 0) {
            return options->long_amplitude;
        }
        if (options->factor > 1) {
            derived = sqrt(1 + log(options->factor) / log((double)options->original_length));
        }
    }
    return value_or(options->amplitude, derived);
}

double reference_softmax_multiplier(const posenc_rope_options *options) {
    double magnitude = yarn_magnitude(options, options->mscale_all_dim);
    return value_or(options->softmax_multiplier, magnitude * magnitude);
}
