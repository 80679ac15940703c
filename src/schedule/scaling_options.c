/* Which options each scaling reads, and what they may be. */
#include <math.h>

#include "base/error.h"
#include "base/options.h"
#include "schedule/rotation.h"

enum {
    LINEAR = 1 << POSENC_SCALING_LINEAR,
    NTK = 1 << POSENC_SCALING_NTK,
    DYNAMIC = 1 << POSENC_SCALING_DYNAMIC_NTK | 1 << POSENC_SCALING_STEPPED_NTK,
    LLAMA3 = 1 << POSENC_SCALING_LLAMA3,
    YARN = 1 << POSENC_SCALING_YARN,
    LONGROPE = 1 << POSENC_SCALING_LONGROPE,
    PROPORTIONAL = 1 << POSENC_SCALING_PROPORTIONAL,
    EXPLICIT = 1 << POSENC_SCALING_EXPLICIT,
    ALL = (2 << POSENC_SCALING_STEPPED_NTK) - 1,
    NEED_FACTOR = LINEAR | NTK | DYNAMIC | LLAMA3 | YARN,
    NEED_LENGTH = DYNAMIC | LLAMA3 | YARN | LONGROPE
};

static const char *const scaling_names[] = {"none",     "linear",     "NTK",      "dynamic NTK",
                                            "Llama 3",  "YaRN",       "LongRoPE", "proportional",
                                            "explicit", "stepped NTK"};

static posenc_status check_fields(const posenc_rope_options *o, posenc_error *error) {
    const struct {
        const char *name;
        double value; /* an array counts as 1 if it is given */
        int read_by, required_by;
    } fields[] = {
        {"base", o->base, ALL & ~EXPLICIT, 0},
        {"sequence_length", (double)o->sequence_length, ALL, 0},
        {"amplitude", o->amplitude, ALL, 0},
        {"softmax_multiplier", o->softmax_multiplier, ALL, 0},
        {"factor", o->factor, NEED_FACTOR | LONGROPE | PROPORTIONAL,
         NEED_FACTOR | (o->amplitude == 0 ? LONGROPE : 0)},
        {"original_length", (double)o->original_length, NEED_LENGTH, NEED_LENGTH},
        {"low_frequency_factor", o->low_frequency_factor, LLAMA3, 0},
        {"high_frequency_factor", o->high_frequency_factor, LLAMA3, 0},
        {"beta_fast", o->beta_fast, YARN, 0},
        {"beta_slow", o->beta_slow, YARN, 0},
        {"mscale", o->mscale, YARN, 0},
        {"mscale_all_dim", o->mscale_all_dim, YARN, 0},
        {"no_truncate", o->no_truncate, YARN, 0},
        {"long_amplitude", o->long_amplitude, LONGROPE, 0},
        {"short_factors", o->short_factors != NULL, LONGROPE, LONGROPE},
        {"long_factors", o->long_factors != NULL, LONGROPE, LONGROPE},
        {"fraction", o->fraction, PROPORTIONAL, 0},
        {"frequencies", o->frequencies != NULL, EXPLICIT, EXPLICIT},
    };
    const int scaling = 1 << o->scaling;
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        PENC_TRY(penc_check_positive(fields[i].name, fields[i].value, error));
        if (fields[i].value != 0 && !(fields[i].read_by & scaling)) {
            return PENC_INVALID(error, "%s is set, but the scaling (%s) does not read it",
                                fields[i].name, scaling_names[o->scaling]);
        }
        if (fields[i].value == 0 && fields[i].required_by & scaling) {
            return PENC_INVALID(error, "%s is not set, but the scaling (%s) requires it",
                                fields[i].name, scaling_names[o->scaling]);
        }
    }
    return POSENC_OK;
}

static posenc_status check_divisors(const char *name, const double *divisors, int64_t pairs,
                                    posenc_error *error) {
    for (int64_t i = 0; divisors && i < pairs; i++) {
        if (!isfinite(divisors[i]) || divisors[i] <= 0) {
            return PENC_INVALID(error, "%s[%" PRId64 "] is %g; it must be finite and positive",
                                name, i, divisors[i]);
        }
    }
    return POSENC_OK;
}

static posenc_status check_order(const char *low_name, double low, const char *high_name,
                                 double high, posenc_error *error) {
    if (low > high) {
        return PENC_INVALID(error, "%s is %g; it must be at most %s, %g", low_name, low, high_name,
                            high);
    }
    return POSENC_OK;
}

posenc_status penc_check_scaling(const posenc_rope_options *options, int64_t pairs,
                                 posenc_error *error) {
    const posenc_rope_options *o = options;
    PENC_TRY(penc_check_choice("scaling", o->scaling, 0, POSENC_SCALING_STEPPED_NTK, error));
    PENC_TRY(penc_check_choice("no_truncate", o->no_truncate, 0, 1, error));
    PENC_TRY(penc_check_choice("float32_angles", o->float32_angles, 0, 1, error));
    PENC_TRY(check_fields(o, error));
    PENC_TRY(check_order("fraction", o->fraction, "the whole", 1, error));
    PENC_TRY(check_order(
        "low_frequency_factor", penc_default(o->low_frequency_factor, PENC_LOW_FREQUENCY_FACTOR),
        "high_frequency_factor", penc_default(o->high_frequency_factor, PENC_HIGH_FREQUENCY_FACTOR),
        error));
    PENC_TRY(check_order("beta_slow", penc_default(o->beta_slow, PENC_BETA_SLOW), "beta_fast",
                         penc_default(o->beta_fast, PENC_BETA_FAST), error));
    if (o->scaling == POSENC_SCALING_YARN && o->base != 0 && o->base <= 1) {
        return PENC_INVALID(error, "base is %g; YaRN needs one above 1", o->base);
    }
    if (o->scaling == POSENC_SCALING_LONGROPE && o->original_length == 1 && o->amplitude == 0 &&
        o->factor > 1) {
        return PENC_INVALID(error, "original_length is 1; LongRoPE's amplitude needs at least 2");
    }
    const bool has_arrays =
        o->short_factors || o->frequencies || o->pair_axes || o->frequency_factors;
    if (o->pair_count != pairs && (has_arrays || o->pair_count != 0)) {
        return PENC_INVALID(error,
                            "pair_count is %" PRId32 "; it must be %" PRId64 ", half of rotary_dim",
                            o->pair_count, pairs);
    }
    PENC_TRY(check_divisors("frequency_factors", o->frequency_factors, pairs, error));
    PENC_TRY(check_divisors("short_factors", o->short_factors, pairs, error));
    return check_divisors("long_factors", o->long_factors, pairs, error);
}
