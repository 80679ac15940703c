#include "attention.h"

#include "positions.h"

#include <math.h>

double reference_slope(const posenc_alibi_options *options, int64_t head) {
    double n = exp2(floor(log2((double)options->heads)));
    double k = (double)head;
    double exponent = k < n ? (k + 1) / n : (2 * (k - n) + 1) / (2 * n);
    double slope = options->slopes ? options->slopes[head]
                                   : pow(2, -value_or(options->max_bias, 8) * exponent);
    return slope * value_or(options->scale, 1);
}

int64_t reference_bucket(const posenc_t5_options *options, double query, double key) {
    int64_t side = options->bidirectional ? options->buckets / 2 : options->buckets;
    int64_t first = options->bidirectional && key > query ? side : 0;
    double n = options->bidirectional ? fabs(query - key) : fmax(query - key, 0);
    double exact = floor((double)side / 2);
    if (n < exact) {
        return first + (int64_t)n;
    }
    double steps =
        ((double)side - exact) * log(n / exact) / log((double)options->max_distance / exact);
    /* Lifts a distance that is exactly on an edge over the rounding of the logarithms. */
    return first + (int64_t)fmin((double)side - 1, exact + floor(steps + 1e-11));
}

double reference_temperature(const posenc_temperature_options *options, double position) {
    double i = fmax(position, 0);
    double length = (double)options->original_length;
    switch (options->formula) {
    case POSENC_TEMPERATURE_LLAMA4:
        return 1 + options->beta * log1p(floor((i + 1) / length));
    case POSENC_TEMPERATURE_MINISTRAL3:
        return 1 + options->beta * log1p(floor(i / length));
    case POSENC_TEMPERATURE_LOG_N:
        return fmax(1, log1p(i) / log(length));
    default:
        return 1;
    }
}

double reference_distance(const posenc_rerope_options *options, double distance) {
    double window = (double)options->window;
    if (distance < window) {
        return distance;
    }
    return options->leak == 0 ? window : window + (distance - window) / options->leak;
}
