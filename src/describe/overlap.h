/* Whether views share bytes. */
#ifndef PENC_DESCRIBE_OVERLAP_H
#define PENC_DESCRIBE_OVERLAP_H

#include "base/error.h"
#include "describe/layout.h"
#include "describe/names.h"

/* Exact, for a region that is not empty and whose extent does not overflow. */
bool penc_overlaps_itself(penc_region region);

/* Refuses two checked regions that share a byte. */
posenc_status penc_check_regions_apart(penc_region out, penc_name out_name, penc_region other,
                                       penc_name other_name, posenc_error *error);

static inline posenc_status penc_check_apart(const posenc_tensor *out, penc_name out_name,
                                             const posenc_tensor *other, penc_name other_name,
                                             posenc_error *error) {
    return penc_check_regions_apart(penc_whole(out), out_name, penc_whole(other), other_name,
                                    error);
}

#endif
