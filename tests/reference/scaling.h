/* RoPE's scalings, for valid options. */
#ifndef TESTS_REFERENCE_SCALING_H
#define TESTS_REFERENCE_SCALING_H

#include <posenc/rope.h>

/* The frequency of pair `i` among `pairs` pairs that start at the head's pair `first`. */
long double reference_frequency(const posenc_rope_options *options, int first, int pairs, int i);
double reference_amplitude(const posenc_rope_options *options);
double reference_softmax_multiplier(const posenc_rope_options *options);

#endif
