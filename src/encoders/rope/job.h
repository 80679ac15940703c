/* A described step on the CPU, with angles from any source. */
#ifndef PENC_ENCODERS_ROPE_JOB_H
#define PENC_ENCODERS_ROPE_JOB_H

#include "cpu/slots.h"
#include "describe/shapes.h"
#include "encoders/rope/handle.h"

typedef struct penc_rope_job penc_rope_job;

/* Gives the angles of each token of a span. `scratch` holds that many, of 2 × `pitch` floats. */
typedef void penc_angle_source(const penc_rope_job *job, const penc_span *span, float *scratch,
                               penc_angles *angles);

struct penc_rope_job {
    penc_step step;
    const posenc_rope *rope;
    /* penc_check_job sets the rest for the handle's own angles; a caller may then change it. */
    penc_angle_source *source; /* NULL for the handle's own */
    const void *source_context;
    penc_pairing pairing;
    int64_t pitch;
    bool batch_agrees; /* all batch entries take the same angles */
};

/* Checks the arrays of a job whose step is described. `whole` refuses fractional positions. */
PENC_INLINE posenc_status penc_check_job(const posenc_rope *rope, bool whole, penc_rope_job *job,
                                         posenc_error *error) {
    job->rope = rope;
    job->source = NULL;
    job->pairing = rope->pairing;
    job->pitch = rope->pitch;
    job->batch_agrees = penc_batch_agrees(&job->step.positions);
    if (job->step.parts.given || job->step.call.slots) {
        PENC_TRY(penc_check_slots(&job->step, error));
    }
    if (!job->step.parts.given && (job->step.call.ids || job->step.call.slots)) {
        PENC_TRY(penc_check_stores(&job->step, error));
    }
    return penc_check_positions(&job->step.positions, whole, error);
}

/* Shares the tokens out, and runs each part over them. It cannot fail. */
void penc_run_job(const penc_rope_job *job);

#endif
