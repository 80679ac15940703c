/* Keeping a step's outputs apart from each other, and from all that it reads. */
#ifndef PENC_DESCRIBE_OUTPUTS_H
#define PENC_DESCRIBE_OUTPUTS_H

#include "describe/overlap.h"
#include "describe/step.h"

/* For a step whose views are checked. Takes time n log n in its parts where the outputs lie apart,
   or all interleave with one period. Others that interleave are compared pair by pair.
   Plain views are held only to the listed overlaps with ids, so penc_check_stores must follow. */
posenc_status penc_check_outputs(const penc_step *step, posenc_error *error);

#endif
