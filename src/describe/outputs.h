/* Whether the outputs of a rotary call overlap anything. */
#ifndef PENC_DESCRIBE_OUTPUTS_H
#define PENC_DESCRIBE_OUTPUTS_H

#include "describe/parts.h"
#include "describe/placement.h"

/* Refuses an output that shares a byte with any view or array of the call, but its own input. */
posenc_status penc_check_outputs(const penc_parts *parts, const penc_positions *positions,
                                 posenc_error *error);

#endif
