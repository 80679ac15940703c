/* Checking and reading the positions of a call's tokens. */
#ifndef PENC_CPU_POSITIONS_H
#define PENC_CPU_POSITIONS_H

#include "describe/placement.h"

posenc_status penc_check_any_positions(penc_positions *positions, bool whole, posenc_error *error);

/* Checks every position against the limit of ±2^32, and with `whole` refuses fractions. Finds
   `lowest` and `highest`, which are +∞ and -∞ if there are no tokens. */
PENC_INLINE posenc_status penc_check_positions(penc_positions *positions, bool whole,
                                               posenc_error *error) {
    if (penc_has_arrays(positions) || positions->batch == 0 || positions->seq == 0 ||
        positions->offset < 0 || positions->offset > PENC_MAX_POSITION - positions->seq) {
        return penc_check_any_positions(positions, whole, error);
    }
    positions->lowest = (double)positions->offset;
    positions->highest = (double)(positions->offset + (positions->seq - 1) * positions->index_step);
    return POSENC_OK;
}

/* Writes the positions, on one axis, of `count` tokens of a batch entry. */
void penc_get_positions(const penc_positions *positions, int64_t batch, int64_t first,
                        int64_t count, int32_t axis, double *out);

/* Whether a cache of the first `cache_positions` whole positions holds this one. */
static inline bool penc_is_cached(double position, int64_t cache_positions) {
    const int64_t index = (int64_t)position;
    return (double)index == position && index >= 0 && index < cache_positions;
}

#endif
