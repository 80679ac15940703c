/* Sinusoidal encodings, for valid options. */
#ifndef TESTS_REFERENCE_SINUSOIDAL_H
#define TESTS_REFERENCE_SINUSOIDAL_H

#include <posenc/sinusoidal.h>

/* Writes the `dim` channels of the encoding alone. */
void reference_sinusoids(const posenc_sinusoidal_options *options, double position,
                         double *encoding);

#endif
