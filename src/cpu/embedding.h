/* Adding a row of a table for each position to embeddings, for the sinusoidal and learned
 * encodings. */
#ifndef PENC_CPU_EMBEDDING_H
#define PENC_CPU_EMBEDDING_H

#include "cpu/machine.h"
#include "cpu/positions.h"
#include "describe/call.h"

/* A token's position: `at[axis × step]`. A step of 0 puts all axes at one position. */
typedef struct {
    const double *at;
    int64_t step;
} penc_point;

/* The first field of both handles. */
typedef struct penc_embedding penc_embedding;
struct penc_embedding {
    penc_machine machine;
    const char *subject; /* for messages */
    int64_t dim;
    int32_t axes;
    float input_scale;
    bool whole_positions;
    int32_t row_dtype;
    /* `width` channels of a position's row, from `first` on: where they lie, or else in `scratch`.
       `first` is even. */
    const void *(*row)(const penc_embedding *embedding, penc_point position, int64_t first,
                       int64_t width, float *scratch);
};

typedef struct {
    const penc_embedding *embedding;
    const posenc_tensor *in, *out;
    posenc_call call;
    penc_positions positions;
} penc_embedding_job;

/* Reads the two padding options. Without padding it gives NaN, which equals no position. */
posenc_status penc_resolve_padding(int32_t has_padding, int64_t padding_position, int64_t least,
                                   int64_t most, double *position, posenc_error *error);

/* Makes every check that both encodings need. */
posenc_status penc_prepare_embedding_job(const penc_embedding *handle, const posenc_tensor *in,
                                         const posenc_tensor *out, const posenc_call *call,
                                         penc_embedding_job *job, posenc_error *error);

/* Reads the call, and places the tokens of a checked view. */
posenc_status penc_place_embeddings(const penc_embedding *handle, const posenc_tensor *view,
                                    penc_name name, const posenc_call *call,
                                    penc_embedding_job *job, posenc_error *error);

void penc_run_embedding_job(const penc_embedding_job *job);

#endif
