/* Resampling a learned table, for valid options that have weights. */
#ifndef TESTS_REFERENCE_RESAMPLE_H
#define TESTS_REFERENCE_RESAMPLE_H

#include <posenc/learned.h>

enum { REFERENCE_LONGEST_SIDE = 256 };

/* Writes the channels of one row of the table for `height` × `width` patches, and for each the
 * most by which sums in float32 can miss it. */
void reference_resampled_row(const posenc_learned_options *options, int64_t height, int64_t width,
                             int64_t row, double *values, double *bounds);

#endif
