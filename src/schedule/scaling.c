/* The mathematics of each scaling, in double precision. posenc/rope.h states the formulas. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/options.h"
#include "base/sizes.h"
#include "schedule/geometric.h"
#include "schedule/rotation.h"

static const double full_turn = 6.283185307179586;

static double clamp_to_unit(double value) {
    return fmin(fmax(value, 0), 1);
}

static bool is_long(const posenc_rope_options *o) {
    return o->sequence_length > o->original_length;
}

static bool is_dynamic(const posenc_rope_options *o) {
    return o->scaling == POSENC_SCALING_DYNAMIC_NTK || o->scaling == POSENC_SCALING_STEPPED_NTK;
}

static double stepped_length(const posenc_rope_options *o) {
    double length = (double)o->original_length;
    while (length < (double)o->sequence_length) {
        length *= 2;
    }
    return length;
}

/* By how much NTK scaling slows the last pair. */
static double ntk_stretch(const posenc_rope_options *o) {
    if (o->scaling == POSENC_SCALING_NTK) {
        return o->factor;
    }
    if (is_dynamic(o) && is_long(o)) {
        const double excess = o->scaling == POSENC_SCALING_STEPPED_NTK
                                  ? stepped_length(o) - (double)o->original_length
                                  : (double)(o->sequence_length - o->original_length);
        return 1 + o->factor * excess / (double)o->original_length;
    }
    return 1;
}

/* The fraction of a frequency that Llama 3 slows down. */
static double llama3_fraction(const posenc_rope_options *o, double frequency) {
    const double low = penc_default(o->low_frequency_factor, PENC_LOW_FREQUENCY_FACTOR);
    const double high = penc_default(o->high_frequency_factor, PENC_HIGH_FREQUENCY_FACTOR);
    const double turns = (double)o->original_length * frequency / full_turn;
    return low == high ? turns < low : clamp_to_unit((high - turns) / (high - low));
}

/* The pair, as a real number, that makes so many turns in the original length. */
static double pair_with_turns(const posenc_rope_options *o, double base, int64_t pairs,
                              double turns) {
    return (double)pairs * log((double)o->original_length / (turns * full_turn)) / log(base);
}

static double blend(double frequency, double factor, double slowed_fraction) {
    return frequency / factor * slowed_fraction + frequency * (1 - slowed_fraction);
}

static void apply_yarn(const posenc_rope_options *o, double base, int64_t pairs,
                       double *frequencies) {
    double low = pair_with_turns(o, base, pairs, penc_default(o->beta_fast, PENC_BETA_FAST));
    double high = pair_with_turns(o, base, pairs, penc_default(o->beta_slow, PENC_BETA_SLOW));
    /* Models were trained with the ramp's end clamped to the last channel, not the last pair, and
       with a ramp of no length made 0.001 long. */
    low = fmax(o->no_truncate ? low : floor(low), 0);
    high = fmin(o->no_truncate ? high : ceil(high), (double)(2 * pairs - 1));
    const double length = low == high ? 0.001 : high - low;
    for (int64_t i = 0; i < pairs; i++) {
        frequencies[i] =
            blend(frequencies[i], o->factor, clamp_to_unit(((double)i - low) / length));
    }
}

/* The frequencies of one rotation of `pairs` pairs, which are the handle's from `first` on. */
static void frequencies_of_rotation(const posenc_rope_options *o, int64_t first, int64_t pairs,
                                    double *frequencies) {
    double base = penc_default(o->base, PENC_DEFAULT_BASE);
    if (pairs > 1) { /* a lone pair has frequency 1 under any base */
        base *= pow(ntk_stretch(o), (double)pairs / (double)(pairs - 1));
    }
    penc_geometric_frequencies(base, (double)pairs, pairs, frequencies);
    if (o->scaling == POSENC_SCALING_YARN) {
        apply_yarn(o, base, pairs, frequencies);
    }
    const int64_t turning = (int64_t)(penc_default(o->fraction, 1) * (double)pairs);
    for (int64_t i = 0; i < pairs; i++) {
        if (o->scaling == POSENC_SCALING_LINEAR || o->scaling == POSENC_SCALING_PROPORTIONAL) {
            frequencies[i] = i < turning ? frequencies[i] / penc_default(o->factor, 1) : 0;
        } else if (o->scaling == POSENC_SCALING_LLAMA3) {
            frequencies[i] = blend(frequencies[i], o->factor, llama3_fraction(o, frequencies[i]));
        } else if (o->scaling == POSENC_SCALING_LONGROPE) {
            frequencies[i] /= (is_long(o) ? o->long_factors : o->short_factors)[first + i];
        }
    }
}

posenc_status penc_resolve_frequencies(const posenc_rope_options *options, int64_t pairs,
                                       double *frequencies, posenc_error *error) {
    if (options->frequencies) {
        memcpy(frequencies, options->frequencies, (size_t)pairs * sizeof *frequencies);
    } else if (options->axis_layout == POSENC_AXES_AXIAL) {
        int64_t first = 0;
        for (int32_t axis = 0; axis < options->axis_count; axis++) {
            frequencies_of_rotation(options, first, options->sections[axis], frequencies + first);
            first += options->sections[axis];
        }
    } else {
        frequencies_of_rotation(options, 0, pairs, frequencies);
    }
    for (int64_t i = 0; options->frequency_factors && i < pairs; i++) {
        frequencies[i] /= options->frequency_factors[i];
    }
    PENC_TRY(penc_check_frequencies(
        frequencies, pairs, options->frequencies ? "frequencies" : "base and the scaling's factors",
        error));
    for (int64_t i = 0; options->float32_angles && i < pairs; i++) {
        frequencies[i] = (float)frequencies[i];
    }
    return POSENC_OK;
}

static double yarn_magnitude(const posenc_rope_options *o, double mscale) {
    return o->scaling == POSENC_SCALING_YARN && o->factor > 1 ? 0.1 * mscale * log(o->factor) + 1
                                                              : 1;
}

static double amplitude_of(const posenc_rope_options *o) {
    if (o->long_amplitude != 0 && is_long(o)) {
        return o->long_amplitude;
    }
    if (o->amplitude != 0) {
        return o->amplitude;
    }
    if (o->scaling == POSENC_SCALING_LONGROPE && o->factor > 1) {
        return sqrt(1 + log(o->factor) / log((double)o->original_length));
    }
    if (o->mscale != 0 && o->mscale_all_dim != 0) {
        return yarn_magnitude(o, o->mscale) / yarn_magnitude(o, o->mscale_all_dim);
    }
    return yarn_magnitude(o, 1);
}

posenc_status penc_resolve_effects(const posenc_rope_options *options,
                                   penc_scaling_effects *effects, posenc_error *error) {
    const double magnitude = yarn_magnitude(options, options->mscale_all_dim);
    *effects = (penc_scaling_effects){
        .amplitude = amplitude_of(options),
        .softmax_multiplier = penc_default(options->softmax_multiplier, magnitude * magnitude)};
    /* The inverse needs the reciprocal in float32 too. */
    if (!(effects->amplitude >= FLT_MIN && effects->amplitude <= 1 / FLT_MIN) ||
        effects->softmax_multiplier > FLT_MAX) {
        return PENC_INVALID(
            error,
            "the amplitude comes to %g and the softmax_multiplier to %g; the first must be "
            "from 2^-126 to 2^126, and the second finite in float32",
            effects->amplitude, effects->softmax_multiplier);
    }
    if (is_dynamic(options) || (options->scaling == POSENC_SCALING_LONGROPE && !is_long(options))) {
        effects->length = penc_max(options->sequence_length, options->original_length);
    }
    return POSENC_OK;
}
