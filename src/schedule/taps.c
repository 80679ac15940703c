#include "schedule/taps.h"

#include <math.h>

/* Keys' cubic convolution (1981), in factors, so that it is exactly zero at 1 and 2. */
static double keys_cubic(double a, double x) {
    return x < 1 ? (x - 1) * (((a + 2) * x - 1) * x - 1) : a * (x - 1) * (x - 2) * (x - 2);
}

double penc_tap_weight(const penc_taps *taps, int64_t tap) {
    const double x = fabs((double)tap - taps->centre) / taps->stretch;
    /* PyTorch follows Pillow with antialiasing, and OpenCV without. */
    const double a = taps->filter.antialias ? -0.5 : -0.75;
    return (taps->filter.cubic ? keys_cubic(a, x) : 1 - x) / taps->total;
}

penc_taps penc_find_taps(penc_filter filter, int64_t from, int64_t to, int64_t index) {
    double step = (double)from / (double)to;
    if (filter.align_corners) {
        step = to > 1 ? (double)(from - 1) / (double)(to - 1) : 0;
    }
    /* With antialiasing, PyTorch lets `align_corners` change the step alone. */
    const double inset = filter.align_corners && !filter.antialias ? 0 : 0.5;
    penc_taps taps = {.filter = filter,
                      .centre = step * ((double)index + inset) - inset,
                      .stretch = filter.antialias && step > 1 ? step : 1,
                      .total = 1};
    const double radius = (filter.cubic ? 2 : 1) * taps.stretch;
    taps.first = (int64_t)floor(taps.centre - radius) + 1;
    taps.last = (int64_t)floor(taps.centre + radius);
    if (filter.antialias) {
        taps.first = penc_max(taps.first, 0);
        taps.last = penc_min(taps.last, from - 1);
        double total = 0;
        for (int64_t tap = taps.first; tap <= taps.last; tap++) {
            total += penc_tap_weight(&taps, tap);
        }
        taps.total = total;
    }
    return taps;
}
