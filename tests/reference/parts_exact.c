#include "parts.h"
#include "positions.h"

#include <math.h>
#include <string.h>

/* The relative error of one float32 operation. */
#define ROUNDING 0x1p-24

/* The heads of a token, and a bound on the error of each channel in float32. */
struct token {
    double *x;
    int64_t heads, dim;
    double error;
};

static double largest_of(const double *x, int64_t count) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++) {
        largest = fabs(x[i]) > largest ? fabs(x[i]) : largest;
    }
    return largest;
}

static void add_roundings(struct token *token, double count) {
    token->error += count * ROUNDING * largest_of(token->x, token->heads * token->dim);
}

/* Gives `count` channels a mean square of 1, and returns their new error. */
static double standardise(const posenc_norm *norm, double *x, int64_t count, double error) {
    const double sum_error = (8 + (double)count / 32) * ROUNDING;
    double mean = 0;
    if (norm->kind == POSENC_NORM_LAYER) {
        for (int64_t i = 0; i < count; i++) {
            mean += x[i] / (double)count;
        }
        error = 2 * error + sum_error * largest_of(x, count);
    }
    double variance = 0;
    for (int64_t i = 0; i < count; i++) {
        variance += (x[i] - mean) * (x[i] - mean) / (double)count;
    }
    const double deviation = sqrt(variance + norm->epsilon);
    if (deviation <= 2 * error) {
        return (double)INFINITY;
    }
    for (int64_t i = 0; i < count; i++) {
        x[i] = (x[i] - mean) / deviation;
    }
    const double largest = largest_of(x, count);
    return (1 + largest) * error / (deviation - error) + largest * sum_error;
}

static void normalise(const posenc_norm *norm, struct token *token) {
    const int64_t count = token->heads * token->dim;
    const int64_t together = norm->across_heads ? count : token->dim;
    double error = 0;
    for (int64_t i = 0; i < count; i += together) {
        error = fmax(error, standardise(norm, token->x + i, together, token->error));
    }
    token->error = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t head = i / token->dim;
        const int64_t j = i % token->dim;
        const double weight = norm->weight ? reference_parameter(norm->weight, head, j) : 1;
        const double reach = fabs(weight) + fabs(norm->weight_offset);
        token->error = fmax(token->error, reach * (error + 3 * ROUNDING * fabs(token->x[i])));
        token->x[i] *= weight + norm->weight_offset;
        token->x[i] += norm->bias ? reference_parameter(norm->bias, head, j) : 0;
    }
    add_roundings(token, 1);
}

static void rotate(const struct reference_rope *rope, const posenc_call *call, int64_t b, int64_t s,
                   struct token *token) {
    static struct reference_angles angles;
    static double turned[REFERENCE_MAX_WIDTH];
    static double lengths[REFERENCE_MAX_WIDTH];
    double position[REFERENCE_MAX_AXES] = {0};
    double bound = 0;
    for (int axis = 0; axis < rope->axis_count; axis++) {
        position[axis] = reference_position(call, b, s, axis);
        bound = fmax(bound, reference_bound(position[axis]));
    }
    reference_rope_angles(rope, position, &angles);
    double longest = 0;
    for (double *x = token->x; x < token->x + token->heads * token->dim; x += token->dim) {
        reference_rope_apply(rope, call->operation, &angles, x, turned, lengths);
        memcpy(x, turned, (size_t)token->dim * sizeof *x);
        longest = fmax(longest, largest_of(lengths, token->dim));
    }
    token->error = 2 * fmax(rope->amplitude, 1 / rope->amplitude) * token->error + bound * longest;
}

static void multiply_by_hadamard_matrix(int32_t width, struct token *token) {
    static double block[REFERENCE_MAX_WIDTH];
    if (width == 0) {
        return;
    }
    const double root = sqrt(width);
    add_roundings(token, log2(width) + 3);
    token->error *= root;
    for (double *x = token->x; x < token->x + token->heads * token->dim; x += width) {
        memcpy(block, x, (size_t)width * sizeof *x);
        for (unsigned i = 0; i < (unsigned)width; i++) {
            double sum = 0;
            for (unsigned j = 0; j < (unsigned)width; j++) {
                sum += __builtin_parity(i & j) ? -block[j] : block[j];
            }
            x[i] = sum / root;
        }
    }
}

static void load(const posenc_rope_part *part, int64_t b, int64_t s, struct token *token) {
    static float head[REFERENCE_MAX_WIDTH];
    for (struct row row = {b, s, 0}; row.head < token->heads; row.head++) {
        reference_load_head(part, row, head);
        for (int64_t j = 0; j < token->dim; j++) {
            float scale = 1;
            reference_load_scale(part, row, j, &scale);
            token->x[row.head * token->dim + j] = (double)head[j] * scale;
        }
    }
    add_roundings(token, part->in_scales || part->fixed_scales ? 1 : 0);
}

double reference_part_exact(const posenc_rope_part *part, const struct reference_rope *rope,
                            const posenc_call *call, int64_t b, int64_t s, double *values) {
    struct token token = {values, part->in.heads, part->in.dim, 0};
    const int32_t operation = call->operation;
    load(part, b, s, &token);
    if (operation != POSENC_OP_FORWARD) {
        multiply_by_hadamard_matrix(part->hadamard, &token);
    }
    if (part->norm && !part->norm->after_rotation) {
        normalise(part->norm, &token);
    }
    if (!part->no_rotation) {
        rotate(rope, call, b, s, &token);
    }
    if (part->norm && part->norm->after_rotation) {
        normalise(part->norm, &token);
    }
    if (operation == POSENC_OP_FORWARD || operation == POSENC_OP_SHIFT) {
        multiply_by_hadamard_matrix(part->hadamard, &token);
    }
    if (part->scale != 0) {
        const double factor = operation == POSENC_OP_INVERSE ? 1 / part->scale : part->scale;
        add_roundings(&token, 3);
        token.error *= fabs(factor);
        for (int64_t i = 0; i < token.heads * token.dim; i++) {
            values[i] *= factor;
        }
    }
    return token.error;
}
