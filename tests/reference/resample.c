#include "resample.h"

#include "support/tensor.h"

#include <math.h>

static double filter_at(const posenc_learned_options *options, double distance) {
    double x = fabs(distance);
    double a = options->antialias ? -0.5 : -0.75;
    if (options->interpolation == POSENC_INTERPOLATION_BILINEAR) {
        return fmax(1 - x, 0);
    }
    if (x <= 1) {
        return (a + 2) * x * x * x - (a + 3) * x * x + 1;
    }
    return x < 2 ? a * (x * x * x - 5 * x * x + 8 * x - 4) : 0;
}

/* What each source entry gives to one entry of the result. */
struct shares {
    double weights[REFERENCE_LONGEST_SIDE];
    double magnitudes[REFERENCE_LONGEST_SIDE]; /* The same, with no signs to cancel. */
    int terms;
};

static struct shares shares_of(const posenc_learned_options *options, int64_t from, int64_t to,
                               int64_t index) {
    double scale = (double)from / (double)to;
    if (options->align_corners) {
        scale = to == 1 ? 0 : (double)(from - 1) / (double)(to - 1);
    }
    double middle = scale * ((double)index + 0.5);
    double total = 0;
    struct shares shares = {0};
    for (int64_t i = -3; i < from + 3; i++) {
        int64_t source = i < 0 ? 0 : i < from ? i : from - 1;
        double weight = 0;
        if (!options->antialias) {
            weight = filter_at(options, (double)i - (options->align_corners ? scale * (double)index
                                                                            : middle - 0.5));
        } else if (i == source) {
            weight = filter_at(options, ((double)i + 0.5 - middle) / fmax(scale, 1));
        }
        shares.weights[source] += weight;
        shares.magnitudes[source] += fabs(weight);
        shares.terms += weight != 0;
        total += weight;
    }
    for (int64_t i = 0; i < from; i++) {
        shares.weights[i] /= total;
        shares.magnitudes[i] /= total;
    }
    return shares;
}

void reference_resampled_row(const posenc_learned_options *options, int64_t height, int64_t width,
                             int64_t row, double *values, double *bounds) {
    const posenc_tensor *table = options->weights;
    int64_t patches = options->grid_height * options->grid_width;
    int64_t kept = table->seq - patches;
    for (int64_t d = 0; d < table->dim; d++) {
        values[d] = row < kept ? get_element(table, 0, row, 0, d) : 0;
        bounds[d] = 0;
    }
    if (row < kept) {
        return;
    }
    struct shares down = shares_of(options, options->grid_height, height, (row - kept) / width);
    struct shares across = shares_of(options, options->grid_width, width, (row - kept) % width);
    /* On each axis a term is rounded as a weight, as a product, and by each later sum. */
    double rounding = 0x1p-24 * (down.terms + across.terms + 2);
    for (int64_t patch = 0; patch < patches; patch++) {
        int64_t y = patch / options->grid_width;
        int64_t x = patch % options->grid_width;
        double magnitude = down.magnitudes[y] * across.magnitudes[x];
        for (int64_t d = 0; magnitude != 0 && d < table->dim; d++) {
            double value = get_element(table, 0, kept + patch, 0, d);
            values[d] += down.weights[y] * across.weights[x] * value;
            /* The last term is for weights that are zero but for the rounding of a double. */
            bounds[d] += rounding * magnitude * fabs(value) + 0x1p-44;
        }
    }
}
