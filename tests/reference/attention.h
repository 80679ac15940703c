/* The attention-side encodings, one score or factor at a time, for valid options. */
#ifndef TESTS_REFERENCE_ATTENTION_H
#define TESTS_REFERENCE_ATTENTION_H

#include <posenc/posenc.h>

/* With the scale applied. `head` counts from the model's first. */
double reference_slope(const posenc_alibi_options *options, int64_t head);

/* `buckets` and `max_distance` must be given. */
int64_t reference_bucket(const posenc_t5_options *options, double query, double key);

double reference_temperature(const posenc_temperature_options *options, double position);

/* The distance at which RoPE gives ReRoPE's score for this one, which is not negative. */
double reference_distance(const posenc_rerope_options *options, double distance);

#endif
