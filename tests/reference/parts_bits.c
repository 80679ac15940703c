#include "parts.h"
#include "quantised.h"
#include "support/dtype.h"

#include <math.h>
#include <string.h>

void reference_load_head(const posenc_tensor *view, struct row row, float *values) {
    reference_load(view->dtype, row_address(view, row), view->dim, values);
}

bool reference_find_slot(const posenc_rope_part *part, struct row *row) {
    if (!part->slots) {
        return true;
    }
    const int64_t slot = part->slots[row->batch * part->in.seq + row->seq];
    row->batch = part->paged ? slot / part->out.seq : part->out.batch == 1 ? 0 : row->batch;
    row->seq = part->paged ? slot % part->out.seq : slot;
    return slot != -1;
}

double reference_parameter(const posenc_tensor *view, int64_t head, int64_t channel) {
    return get_element(view, 0, 0, view->heads == 1 ? 0 : head, channel);
}

static void multiply(float *x, int64_t count, float factor) {
    for (int64_t i = 0; i < count; i++) {
        x[i] *= factor;
    }
}

static float sum_of_head(const float *x, int64_t dim, bool squared) {
    enum { PARTIAL_SUMS = 32 };
    float sums[PARTIAL_SUMS] = {0};
    for (int64_t i = 0; i < dim; i++) {
        sums[i % PARTIAL_SUMS] += squared ? x[i] * x[i] : x[i];
    }
    for (int left = PARTIAL_SUMS / 2; left > 0; left /= 2) {
        for (int j = 0; j < left; j++) {
            sums[j] = sums[2 * j] + sums[2 * j + 1];
        }
    }
    return sums[0];
}

static float mean_of_heads(const float *x, int64_t heads, int64_t dim, bool squared) {
    float sum = 0;
    for (int64_t head = 0; head < heads; head++) {
        sum += sum_of_head(x + head * dim, dim, squared);
    }
    return sum / (float)(heads * dim);
}

static void standardise(const posenc_norm *norm, float *x, int64_t heads, int64_t dim) {
    if (norm->kind == POSENC_NORM_LAYER) {
        const float mean = mean_of_heads(x, heads, dim, false);
        for (int64_t i = 0; i < heads * dim; i++) {
            x[i] -= mean;
        }
    }
    const float root = sqrtf(mean_of_heads(x, heads, dim, true) + (float)norm->epsilon);
    multiply(x, heads * dim, root == 0 ? 0 : 1 / root);
}

static void normalise(const posenc_norm *norm, const posenc_tensor *dense) {
    const int64_t together = norm->across_heads ? dense->heads : 1;
    const float offset = (float)norm->weight_offset;
    for (int64_t i = 0; i < row_count(dense); i++) {
        const struct row row = row_at(dense, i);
        float *x = row_address(dense, row);
        if (i % together == 0) {
            standardise(norm, x, together, dense->dim);
        }
        for (int64_t j = 0; norm->weight && j < dense->dim; j++) {
            const float weight = (float)reference_parameter(norm->weight, row.head, j);
            x[j] *= offset != 0 ? weight + offset : weight;
        }
        for (int64_t j = 0; norm->bias && j < dense->dim; j++) {
            x[j] += (float)reference_parameter(norm->bias, row.head, j);
        }
    }
}

static void mix(float *x, int64_t count, int32_t width) {
    for (int64_t distance = 1; distance < width; distance *= 2) {
        for (int64_t i = 0; i < count; i++) {
            if ((i & distance) == 0) {
                const float a = x[i];
                x[i] = a + x[i + distance];
                x[i + distance] = a - x[i + distance];
            }
        }
    }
    if (width != 0) {
        multiply(x, count, 1 / sqrtf((float)width));
    }
}

static void run_stages(const posenc_rope_part *part, int32_t operation,
                       const struct reference_rotation *rotation, const posenc_tensor *dense) {
    const int64_t count = row_count(dense) * dense->dim;
    if (operation != POSENC_OP_FORWARD) {
        mix(dense->data, count, part->hadamard);
    }
    if (part->norm && !part->norm->after_rotation) {
        normalise(part->norm, dense);
    }
    if (rotation) {
        rotation->apply(rotation->context, dense);
    }
    if (part->norm && part->norm->after_rotation) {
        normalise(part->norm, dense);
    }
    if (operation == POSENC_OP_FORWARD || operation == POSENC_OP_SHIFT) {
        mix(dense->data, count, part->hadamard);
    }
    if (part->scale != 0) {
        const float scale = (float)part->scale;
        multiply(dense->data, count, operation == POSENC_OP_INVERSE ? 1 / scale : scale);
    }
}

/* Returns the scale that the head has been divided by. */
static float fit_head(float *x, int64_t dim, int32_t dtype) {
    float largest = 0;
    for (int64_t j = 0; j < dim; j++) {
        largest = isnan(x[j]) || fabsf(x[j]) > largest ? fabsf(x[j]) : largest;
    }
    const float scale = largest / reference_largest(dtype);
    for (int64_t j = 0; scale != 0 && j < dim; j++) {
        x[j] /= scale;
    }
    return scale;
}

void reference_part_bits(const posenc_rope_part *part, int32_t operation,
                         const struct reference_rotation *rotation) {
    const posenc_tensor *in = &part->in;
    const posenc_tensor dense = new_tensor(POSENC_F32, shape_of(in));
    for (int64_t i = 0; i < row_count(in); i++) {
        const struct row row = row_at(in, i);
        reference_load_head(in, row, row_address(&dense, row));
        if (part->in_scales) {
            multiply(row_address(&dense, row), in->dim,
                     *(float *)row_address(part->in_scales, row));
        }
    }
    const bool scales = part->scale != 0 && part->scale != 1;
    const bool has_stages =
        rotation || (operation != POSENC_OP_SHIFT && (part->norm || part->hadamard || scales));
    if (has_stages) {
        run_stages(part, operation, rotation, &dense);
    }
    const bool copies =
        !has_stages && !part->in_scales && !part->out_scales && in->dtype == part->out.dtype;
    for (int64_t i = 0; i < row_count(in); i++) {
        const struct row from = row_at(in, i);
        struct row to = from;
        if (!reference_find_slot(part, &to)) {
            continue;
        }
        float *x = row_address(&dense, from);
        if (part->out_scales) {
            *(float *)row_address(part->out_scales, to) = fit_head(x, in->dim, part->out.dtype);
        }
        if (copies) {
            memmove(row_address(&part->out, to), row_address(in, from),
                    (size_t)bytes_of(in->dtype, in->dim));
        } else {
            reference_store(part->out.dtype, x, in->dim, row_address(&part->out, to));
        }
    }
}
