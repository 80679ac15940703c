/* Running a part that does more than rotate or copy. */
#ifndef PENC_ENCODERS_ROPE_STAGES_H
#define PENC_ENCODERS_ROPE_STAGES_H

#include "encoders/rope/route.h"

/* Takes the heads of one token, and penc_route_arguments, whose norm operands it sets. */
penc_kernel penc_run_stages;

#endif
