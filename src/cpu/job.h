/* What every encoder but RoPE does with a call: it checks the views, places the tokens, and walks
   over them on its threads. */
#ifndef PENC_CPU_JOB_H
#define PENC_CPU_JOB_H

#include "cpu/positions.h"
#include "cpu/walk.h"
#include "describe/call.h"

/* The first field of each handle, so that a job's `encoder` also points to the handle. */
typedef struct {
    penc_machine machine;
    const char *subject; /* names the encoding in messages */
    int takes;           /* PENC_TAKES_KEYS among these bits means that the views are scores */
    int32_t axes;        /* that ids may have */
    bool whole_positions;
} penc_encoder;

/* A checked call. */
typedef struct {
    const penc_encoder *encoder;
    const penc_kernels *kernels;
    const posenc_tensor *in, *out; /* `in` may be NULL */
    posenc_call call;
    penc_positions tokens; /* of scores, the queries */
    penc_positions keys;   /* of scores; in any other job only `ids` is set, to NULL */
} penc_job;

/* Reads the call, and checks the positions of the tokens and keys that `view` has. */
posenc_status penc_place_job(const penc_encoder *encoder, const posenc_tensor *view,
                             const posenc_call *call, penc_job *job, posenc_error *error);

/* Refuses an output that would overwrite the job's positions. */
posenc_status penc_check_job_apart(const penc_job *job, const posenc_tensor *out, penc_name name,
                                   posenc_error *error);

/* Makes the checks that every `apply` needs. */
posenc_status penc_prepare_job(const penc_encoder *encoder, const posenc_tensor *in,
                               const posenc_tensor *out, const posenc_call *call, penc_job *job,
                               posenc_error *error);

/* Checks the output's gradient, and makes it the `in` of a job that has no `out`. */
posenc_status penc_prepare_gradient_job(const penc_encoder *encoder,
                                        const posenc_tensor *out_gradient, const posenc_call *call,
                                        penc_job *job, posenc_error *error);

/* Checks the view that a gradient is added to. It is float32, and apart from the job's arrays. */
posenc_status penc_check_gradient_view(const penc_job *job, const posenc_tensor *view,
                                       penc_name name, posenc_error *error);

/* Whether all batch entries have the same positions. */
static inline bool penc_job_agrees(const penc_job *job) {
    return penc_batch_agrees(&job->tokens) && (!job->keys.ids || penc_batch_agrees(&job->keys));
}

/* Where a thread is in its walk over a job. */
typedef struct {
    const penc_job *job;
    penc_pass pass;
    const penc_span *span;
    int64_t batches; /* the batch entries, from the span's on, that the span stands for */
    void *scratch;   /* keeps its contents from one span to the next */
} penc_visit;

typedef struct {
    void (*visit)(penc_visit *at); /* NULL copies the input */
    int64_t span_limit;
    int64_t scratch_bytes;
    bool whole_batch; /* where the batch entries agree, one visit serves them all */
} penc_visitor;

/* Visits each span of the output's tokens, on the call's threads. */
void penc_walk_job(const penc_job *job, const penc_visitor *visitor);

#endif
