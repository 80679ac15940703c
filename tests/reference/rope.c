#include "rope.h"

#include "positions.h"
#include "scaling.h"

#include <math.h>
#include <stdbool.h>

static void assign_pair(struct reference_rope *rope, const posenc_rope_options *options, int i) {
    int axis = 0;
    int first = 0;
    if (options->axis_layout == POSENC_AXES_EXPLICIT) {
        axis = options->pair_axes[i];
    } else if (options->axis_layout == POSENC_AXES_CYCLED) {
        int turn = i % rope->axis_count;
        axis = i / rope->axis_count < options->sections[turn] ? turn : 0;
    } else if (options->axis_layout != POSENC_AXES_SINGLE) {
        while (i >= first + options->sections[axis]) {
            first += options->sections[axis++];
        }
    }
    rope->axes[i] = axis;
    rope->frequencies[i] =
        options->axis_layout == POSENC_AXES_AXIAL
            ? reference_frequency(options, first, options->sections[axis], i - first)
            : reference_frequency(options, 0, rope->pairs, i);
    if (options->frequency_factors) {
        rope->frequencies[i] /= (long double)options->frequency_factors[i];
    }
}

void reference_rope_init(struct reference_rope *rope, const posenc_rope_options *options) {
    rope->layout = options->layout;
    rope->float32_angles = options->float32_angles;
    rope->dim = (int)options->dim;
    rope->start = (int)options->rotary_start;
    rope->width = options->rotary_dim ? (int)options->rotary_dim : rope->dim - rope->start;
    if (options->layout == POSENC_LAYOUT_NONE) {
        rope->width = 0;
    }
    rope->pairs = rope->width / 2;
    rope->block = options->block_dim ? (int)options->block_dim : rope->width;
    rope->axis_count = options->axis_count ? options->axis_count : 1;
    rope->amplitude = reference_amplitude(options);
    rope->softmax_multiplier = reference_softmax_multiplier(options);
    for (int i = 0; i < rope->pairs; i++) {
        assign_pair(rope, options, i);
    }
}

int reference_rope_pair(const struct reference_rope *rope, int j) {
    int half = rope->block / 2;
    switch (rope->layout) {
    case POSENC_LAYOUT_INTERLEAVED:
    case POSENC_LAYOUT_COMPAT_ROLL:
    case POSENC_LAYOUT_COMPAT_GATHER:
        return j / 2;
    default:
        return j / rope->block * half + j % half;
    }
}

void reference_rope_angles(const struct reference_rope *rope, const double *position,
                           struct reference_angles *angles) {
    static double cosines[REFERENCE_MAX_WIDTH / 2];
    static double sines[REFERENCE_MAX_WIDTH / 2];
    for (int i = 0; i < rope->pairs; i++) {
        double p = position[rope->axes[i]];
        double angle = rope->float32_angles
                           ? (double)((float)p * (float)rope->frequencies[i])
                           : reference_reduce((long double)p * rope->frequencies[i]);
        cosines[i] = cos(angle);
        sines[i] = sin(angle);
    }
    for (int j = 0; j < rope->width; j++) {
        int i = reference_rope_pair(rope, j);
        angles->cos[j] = cosines[i];
        angles->sin[j] = sines[i];
    }
}

/* Row j of the matrix has one entry on the diagonal, and one in this column with this sign. */
struct partner {
    int column;
    double sign;
};

static struct partner partner_of(const struct reference_rope *rope, int j) {
    int half = rope->block / 2;
    switch (rope->layout) {
    case POSENC_LAYOUT_INTERLEAVED:
    case POSENC_LAYOUT_COMPAT_TILED:
        return j % 2 == 0 ? (struct partner){j + 1, -1} : (struct partner){j - 1, 1};
    case POSENC_LAYOUT_COMPAT_ROLL:
        return (struct partner){j == 0 ? rope->width - 1 : j - 1, 1};
    case POSENC_LAYOUT_COMPAT_GATHER:
        return j < half ? (struct partner){2 * j + 1, -1} : (struct partner){2 * (j - half), 1};
    default:
        return j % rope->block < half ? (struct partner){j + half, -1}
                                      : (struct partner){j - half, 1};
    }
}

void reference_rope_apply(const struct reference_rope *rope, int32_t operation,
                          const struct reference_angles *angles, const double *x, double *y,
                          double *lengths) {
    bool swapped = rope->layout == POSENC_LAYOUT_COMPAT_SWAPPED;
    bool transposed = operation == POSENC_OP_BACKWARD || operation == POSENC_OP_INVERSE;
    double gain = operation == POSENC_OP_INVERSE ? 1 / rope->amplitude : rope->amplitude;
    if (operation == POSENC_OP_SHIFT) {
        /* The swapped layout turns by π/2 - a, so a later position is a turn backwards. */
        transposed = swapped;
        swapped = false;
        gain = 1;
    }
    for (int j = 0; j < rope->dim; j++) {
        y[j] = x[j];
        lengths[j] = 0;
    }
    const double *diagonal = swapped ? angles->sin : angles->cos;
    const double *off_diagonal = swapped ? angles->cos : angles->sin;
    for (int j = 0; j < rope->width; j++) {
        struct partner partner = partner_of(rope, j);
        int to = transposed ? partner.column : j;
        double own = x[rope->start + to];
        double other = x[rope->start + (transposed ? j : partner.column)];
        y[rope->start + to] = gain * (own * diagonal[to] + partner.sign * other * off_diagonal[j]);
        lengths[rope->start + to] = fabs(gain) * sqrt(own * own + other * other);
    }
}
