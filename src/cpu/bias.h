/* Adding a bias to scores, for ALiBi and a relative table. Both depend only on the head and on the
   relative position, j - i, so consecutive queries read one line of biases, each a step further
   back. */
#ifndef PENC_CPU_BIAS_H
#define PENC_CPU_BIAS_H

#include "cpu/machine.h"
#include "cpu/scores.h"
#include "describe/call.h"

enum { PENC_MAX_HEADS = 65536, PENC_MAX_LINES = 64 };

/* Stands in for a missing input, in any dtype. */
enum { PENC_ZERO_STRIP_WIDTH = 2048 };
extern const float penc_zero_strip[PENC_ZERO_STRIP_WIDTH];

/* Lines for an encoding to fill. It may write PENC_LINE_MARGIN entries past the end of each. */
typedef struct {
    float *values;
    int64_t length, pitch;
    int64_t first_head, heads; /* a line for each, and at most PENC_MAX_LINES */
    int64_t first;             /* entry n is for the relative position first + n, */
    const double *relative;    /* or for relative[n], unless this is NULL */
} penc_lines;

/* The first field of whatever `fill` reads. */
typedef struct penc_bias penc_bias;
struct penc_bias {
    penc_machine machine;
    const char *subject; /* for messages */
    bool whole_positions;
    int32_t axes;            /* that ids may have, though lines serve only one */
    int64_t lowest, highest; /* the bias is constant beyond these relative positions */
    /* If set, all heads share one line, and each multiplies it by its entry here. */
    const float *scales;
    float scale; /* otherwise, what multiplies every line */
    void (*fill)(const penc_bias *bias, const penc_lines *lines);
};

typedef struct {
    const penc_bias *bias;
    const posenc_tensor *in, *out;
    posenc_call call;
    penc_score_positions positions;
} penc_bias_job;

/* Makes every check that both encodings need, which leaves the number of heads. */
posenc_status penc_prepare_bias_job(const penc_bias *bias, const posenc_tensor *in,
                                    const posenc_tensor *out, const posenc_call *call,
                                    penc_bias_job *job, posenc_error *error);

void penc_run_bias_job(const penc_bias_job *job);

/* Whether `count` tokens are at consecutive whole numbers, of which it gives the first. */
bool penc_are_in_line(const penc_positions *positions, int64_t batch, int64_t token, int64_t count,
                      int64_t *first);

#endif
