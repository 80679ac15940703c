/* The factor that a temperature gives a position. */
#ifndef PENC_SCHEDULE_TEMPERATURE_H
#define PENC_SCHEDULE_TEMPERATURE_H

#include <math.h>

#include <posenc/temperature.h>

/* For any formula but POSENC_TEMPERATURE_NONE. */
static inline double penc_temperature_factor(const posenc_temperature_options *options,
                                             double position) {
    const double length = (double)options->original_length;
    const double count =
        (position > 0 ? position : 0) + (options->formula != POSENC_TEMPERATURE_MINISTRAL3);
    if (count < length) {
        return 1;
    }
    return options->formula == POSENC_TEMPERATURE_LOG_N
               ? log(count) / log(length)
               : 1 + options->beta * log(1 + floor(count / length));
}

#endif
