/* RoPE as a sparse matrix, one head at a time, for valid options. */
#ifndef TESTS_REFERENCE_ROPE_H
#define TESTS_REFERENCE_ROPE_H

#include <posenc/rope.h>

enum { REFERENCE_MAX_WIDTH = 8192, REFERENCE_MAX_AXES = 8 };

struct reference_rope {
    int32_t layout;
    int32_t float32_angles;
    int dim, start, width, pairs, block, axis_count;
    double amplitude, softmax_multiplier;
    long double frequencies[REFERENCE_MAX_WIDTH / 2];
    int axes[REFERENCE_MAX_WIDTH / 2];
};

/* The cosine and sine that each rotated output channel uses, without the layout's sign. */
struct reference_angles {
    double cos[REFERENCE_MAX_WIDTH];
    double sin[REFERENCE_MAX_WIDTH];
};

void reference_rope_init(struct reference_rope *rope, const posenc_rope_options *options);

/* The pair whose angle the rotated output channel `j` uses. */
int reference_rope_pair(const struct reference_rope *rope, int j);

/* `position` has an entry for each axis. The amplitude is left out. */
void reference_rope_angles(const struct reference_rope *rope, const double *position,
                           struct reference_angles *angles);

/* Turns the head `x` into `y`. `lengths` receives, for each channel, the length of the two inputs
 * that it mixes times the amplitude, or 0 if it passes through. */
void reference_rope_apply(const struct reference_rope *rope, int32_t operation,
                          const struct reference_angles *angles, const double *x, double *y,
                          double *lengths);

#endif
