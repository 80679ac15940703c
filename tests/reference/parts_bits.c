#include "parts.h"
#include "quantised.h"
#include "support/dtype.h"

#include <math.h>
#include <string.h>

enum { MOST_HEAD_BYTES = 4 * (8192 + 2) };

/* Copies a head's bytes between their runs and `side_by_side`. */
static void copy_head(const posenc_tensor *view, int64_t run, int64_t run_stride, struct row row,
                      char *side_by_side, bool stores) {
    run = run ? run : view->dim;
    for (int64_t d = 0; d < view->dim; d += run) {
        char *there = (char *)row_address(view, row) + bytes_of(view->dtype, d / run * run_stride);
        char *here = side_by_side + bytes_of(view->dtype, d);
        memcpy(stores ? there : here, stores ? here : there, (size_t)bytes_of(view->dtype, run));
    }
}

void reference_load_head(const posenc_rope_part *part, struct row row, float *values) {
    static _Alignas(4) char bytes[MOST_HEAD_BYTES];
    copy_head(&part->in, part->in_run, part->in_run_stride, row, bytes, false);
    reference_load(part->in.dtype, bytes, part->in.dim, values);
}

static float fixed_scale(const posenc_tensor *scales, int64_t head, int64_t channel) {
    return (float)reference_parameter(scales, head, scales->dim == 1 ? 0 : channel);
}

bool reference_load_scale(const posenc_rope_part *part, struct row row, int64_t channel,
                          float *scale) {
    if (part->in_scales) {
        *scale = *(float *)row_address(part->in_scales, row);
    } else if (part->fixed_scales && reference_largest(part->in.dtype) != 0) {
        *scale = fixed_scale(part->fixed_scales, row.head, channel);
    } else {
        return false;
    }
    return true;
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
static float fit_head(float *x, const posenc_rope_part *part) {
    const int64_t dim = part->in.dim;
    float largest = 0;
    for (int64_t j = 0; j < dim; j++) {
        largest = isnan(x[j]) || fabsf(x[j]) > largest ? fabsf(x[j]) : largest;
    }
    float scale = largest / reference_largest(part->out.dtype);
    scale = scale < (float)part->least_scale ? (float)part->least_scale : scale;
    if (part->power_of_two_scales && scale > 0) {
        float power = 0x1p-126F;
        while (power < scale) {
            power *= 2;
        }
        scale = power;
    }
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
        float *x = row_address(&dense, row);
        reference_load_head(part, row, x);
        float scale;
        for (int64_t j = 0; j < in->dim && reference_load_scale(part, row, j, &scale); j++) {
            x[j] *= scale;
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
            *(float *)row_address(part->out_scales, to) = fit_head(x, part);
        } else if (part->fixed_scales && reference_largest(part->out.dtype) != 0) {
            for (int64_t j = 0; j < in->dim; j++) {
                const float scale = fixed_scale(part->fixed_scales, from.head, j);
                x[j] = scale != 0 ? x[j] / scale : x[j];
            }
        }
        static _Alignas(4) char bytes[MOST_HEAD_BYTES];
        if (copies) {
            copy_head(in, part->in_run, part->in_run_stride, from, bytes, false);
        } else {
            reference_store(part->out.dtype, x, in->dim, bytes);
        }
        copy_head(&part->out, part->out_run, part->out_run_stride, to, bytes, true);
    }
}
