/* Sinusoidal encodings, for valid options. */
#ifndef TESTS_REFERENCE_SINUSOIDAL_H
#define TESTS_REFERENCE_SINUSOIDAL_H

#include <posenc/sinusoidal.h>

/* Writes the `dim` channels of the encoding alone, for options with one axis. */
void reference_sinusoids(const posenc_sinusoidal_options *options, double position,
                         double *encoding);

/* The same with any axes, for token `s` of batch entry `b`. Returns the promised error there. */
double reference_token_sinusoids(const posenc_sinusoidal_options *options, const posenc_call *call,
                                 int64_t b, int64_t s, double *encoding);

#endif
