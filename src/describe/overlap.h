/* Whether views share bytes. */
#ifndef PENC_DESCRIBE_OVERLAP_H
#define PENC_DESCRIBE_OVERLAP_H

#include "base/error.h"
#include "describe/layout.h"
#include "describe/names.h"

/* Exact, for a view that is not empty and whose extent does not overflow. */
bool penc_overlaps_itself(const posenc_tensor *view);

/* Refuses two checked views that share a byte. */
posenc_status penc_check_apart(const posenc_tensor *out, penc_name out_name,
                               const posenc_tensor *other, penc_name other_name,
                               posenc_error *error);

#endif
