/* Adding a bias to scores, for ALiBi and a relative table. Both depend only on the head and on the
   relative position, j - i, so consecutive queries read one line of biases, each a step further
   back. */
#ifndef PENC_CPU_BIAS_H
#define PENC_CPU_BIAS_H

#include "cpu/scores.h"

enum { PENC_MAX_LINES = 64 };

/* Lines for an encoding to fill. It may write PENC_LINE_MARGIN entries past the end of each. */
typedef struct {
    float *values;
    int64_t length, pitch;
    int64_t first_head, heads; /* a line for each, and at most PENC_MAX_LINES */
    int64_t first;             /* entry n is for the relative position first + n, */
    const double *relative;    /* or for relative[n], unless this is NULL */
} penc_lines;

typedef struct {
    void (*fill)(const penc_job *job, const penc_lines *lines);
    int64_t lowest, highest; /* the bias is constant beyond these relative positions */
    /* If set, all heads use one line, and each multiplies it by its entry here. */
    const float *scales;
    float scale; /* otherwise, what multiplies every line */
} penc_bias;

/* Adds the bias to a visit's scores, which are of one batch entry. */
void penc_add_bias(const penc_visit *at, const penc_bias *bias);

#endif
