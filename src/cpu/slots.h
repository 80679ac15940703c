/* Checking the slots of a described step. */
#ifndef PENC_CPU_SLOTS_H
#define PENC_CPU_SLOTS_H

#include "describe/step.h"

posenc_status penc_check_slots(const penc_step *step, posenc_error *error);

#endif
