/* The weights by which PyTorch's `interpolate` resamples one axis. */
#ifndef PENC_SCHEDULE_TAPS_H
#define PENC_SCHEDULE_TAPS_H

#include <stdbool.h>

#include "base/sizes.h"

typedef struct {
    bool cubic, align_corners, antialias;
} penc_filter;

/* The source entries, `first` to `last`, that make one entry of the result. Those beyond an edge
   stand for the edge. */
typedef struct {
    penc_filter filter;
    int64_t first, last;
    double centre;  /* where the entry lies in the source */
    double stretch; /* of the filter */
    double total;   /* divides the weights */
} penc_taps;

/* For entry `index` of `to`, from a source of `from`. */
penc_taps penc_find_taps(penc_filter filter, int64_t from, int64_t to, int64_t index);

double penc_tap_weight(const penc_taps *taps, int64_t tap);

#endif
