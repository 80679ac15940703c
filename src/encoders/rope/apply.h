/* A rotation of several views, with table rows from any source. */
#ifndef PENC_ENCODERS_ROPE_APPLY_H
#define PENC_ENCODERS_ROPE_APPLY_H

#include "encoders/rope/handle.h"

typedef struct penc_rope_job penc_rope_job;

/* Gives a row for each token of a span. `scratch` holds that many, of 2 × `pitch` floats each. */
typedef void penc_row_source(const penc_rope_job *job, const penc_span *span, float *scratch,
                             penc_angles *rows);

struct penc_rope_job {
    const posenc_rope *rope;
    const posenc_tensor *in, *out;
    int64_t count;
    posenc_call call;
    penc_positions positions;
    /* penc_prepare_rope_job sets the rest for the handle's own rows; a caller may change it. */
    penc_row_source *source;
    const void *source_context;
    penc_pairing pairing;
    int64_t pitch;
    double amplitude;
    bool rows_agree; /* all batch rows take the same table rows */
};

/* Checks the handle, the views and the call, which may use what `takes` allows. The caller then
   places the tokens. */
posenc_status penc_prepare_rope_job(const posenc_rope *handle, const posenc_tensor *in,
                                    const posenc_tensor *out, size_t count, const posenc_call *call,
                                    int takes, const char *subject, penc_rope_job *job,
                                    posenc_error *error);

/* Refuses outputs that would overwrite the positions, and then rotates. */
posenc_status penc_run_rope_job(const penc_rope_job *job, posenc_error *error);

static inline penc_name penc_rope_view_name(const penc_rope_job *job, const char *text,
                                            int64_t index) {
    return (penc_name){text, job->count > 1 ? (int)index : -1};
}

#endif
