/* Running a part that does more than rotate or copy. */
#ifndef PENC_ENCODERS_ROPE_STAGES_H
#define PENC_ENCODERS_ROPE_STAGES_H

#include "describe/step.h"
#include "encoders/rope/heads.h"

/* `pass` has the part's views and slots, and `rotation` the span's angles. */
void penc_run_stages(const penc_part *part, int32_t operation, const penc_pass *pass,
                     const penc_span *span, const penc_head_arguments *rotation);

#endif
