#include "schedule/geometric.h"

#include <math.h>

#include "base/error.h"
#include "base/sizes.h"

void penc_geometric_frequencies(double base, double span, int64_t count, double *frequencies) {
    for (int64_t i = 0; i < count; i++) {
        frequencies[i] = pow(base, -(double)i / span);
    }
}

posenc_status penc_check_frequencies(const double *frequencies, int64_t count, const char *cause,
                                     posenc_error *error) {
    for (int64_t i = 0; i < count; i++) {
        if (!(fabs(frequencies[i]) <= (double)PENC_MAX_FREQUENCY)) {
            return PENC_FAIL(
                error, isfinite(frequencies[i]) ? POSENC_ERROR_RANGE : POSENC_ERROR_INVALID,
                "frequency %" PRId64 " is %g, from %s; it must be finite and within +-%d", i,
                frequencies[i], cause, PENC_MAX_FREQUENCY);
        }
    }
    return POSENC_OK;
}
