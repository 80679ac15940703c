/* Checking where a described step stores. */
#ifndef PENC_CPU_SLOTS_H
#define PENC_CPU_SLOTS_H

#include "describe/step.h"

posenc_status penc_check_slots(const penc_step *step, posenc_error *error);

/* For plain views with checked slots: refuses a store over the ids or the list of slots. As in
   release 1.0, either may lie in those bytes of an output that the call leaves alone. */
posenc_status penc_check_stores(const penc_step *step, posenc_error *error);

#endif
