/* Adding a row for each position to embeddings, for the sinusoidal and learned encodings. */
#ifndef PENC_CPU_EMBEDDING_H
#define PENC_CPU_EMBEDDING_H

#include "cpu/job.h"

/* A token's position: `at[axis × step]`. A step of 0 puts all axes at one position. */
typedef struct {
    const double *at;
    int64_t step;
} penc_point;

/* Channels `first` to `end` of a row. */
typedef struct {
    int64_t first, end;
    float *values;
} penc_row_piece;

/* The first field of both handles. */
typedef struct penc_embedding penc_embedding;
struct penc_embedding {
    penc_encoder encoder;
    float input_scale;
    double padding_position; /* NaN, which equals no position, if there is none */
    /* 1 × rows × 1 × dim: the weights or the cache. Position p has the row p + `row_offset`. */
    posenc_tensor table;
    int64_t row_offset;
    /* Makes a piece of a float32 row that the table lacks. The piece's `first` is even. */
    void (*compute)(const penc_embedding *embedding, penc_point position, penc_row_piece row);
};

/* Reads the two padding options. */
posenc_status penc_resolve_padding(int32_t has_padding, int64_t padding_position, int64_t least,
                                   int64_t most, double *position, posenc_error *error);

/* Makes every check that both encodings need. */
posenc_status penc_prepare_embedding_job(const penc_embedding *embedding, const posenc_tensor *in,
                                         const posenc_tensor *out, const posenc_call *call,
                                         penc_job *job, posenc_error *error);

void penc_run_embedding_job(const penc_job *job);

#endif
