/* With e exact buckets, m logarithmic ones and the maximum distance D, the edge k is the n with
   n^m = D^k e^(m-k). A distance on an edge lies above it in T5, and below it in DeBERTa. */
#include "schedule/buckets.h"

#include <math.h>
#include <string.h>

#include "base/stack.h"

/* A product of at most m factors, each at most 2^32, in limbs from the lowest. */
typedef struct {
    int length;
    uint32_t *limbs;
} product;

static void multiply(product *number, int64_t factor, int64_t times) {
    for (; times > 0; times--) {
        uint64_t carry = 0;
        for (int i = 0; i < number->length; i++) {
            carry += number->limbs[i] * (uint64_t)factor;
            number->limbs[i] = (uint32_t)carry;
            carry >>= 32;
        }
        if (carry != 0) {
            number->limbs[number->length++] = (uint32_t)carry;
        }
    }
}

static int64_t common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

typedef struct {
    int64_t exact, steps, max_distance; /* e, m and D */
    bool edge_is_above;
} log_scale;

static bool reaches(int64_t n, int64_t k, log_scale scale) {
    const int64_t m = scale.steps;
    /* Where the two sides are equal, this leaves a power of at most 32. */
    const int64_t root = common_divisor(m, k);
    uint32_t *limbs = PENC_SCRATCH(uint32_t, 2 * (m + 1));
    memset(limbs, 0, 2 * (size_t)(m + 1) * sizeof *limbs);
    product left = {1, limbs};
    product right = {1, limbs + m + 1};
    left.limbs[0] = right.limbs[0] = 1;
    multiply(&left, n, m / root);
    multiply(&right, scale.max_distance, k / root);
    multiply(&right, scale.exact, (m - k) / root);
    int i = (left.length > right.length ? left.length : right.length) - 1;
    while (i > 0 && left.limbs[i] == right.limbs[i]) {
        i--;
    }
    return left.limbs[i] == right.limbs[i] ? scale.edge_is_above : left.limbs[i] > right.limbs[i];
}

/* The least distance that lies above the edge k. */
static int64_t first_above(int64_t k, log_scale scale) {
    const double exact = (double)scale.exact;
    /* Good to a relative 4e-15, so only an estimate next to a whole number needs the integers. */
    const double estimate =
        exact * pow((double)scale.max_distance / exact, (double)k / (double)scale.steps);
    const int64_t nearest = llround(estimate);
    if (fabs(estimate - (double)nearest) > estimate * 1e-13) {
        return (int64_t)ceil(estimate);
    }
    return reaches(nearest, k, scale) ? nearest : nearest + 1;
}

void penc_add_t5_runs(penc_map_axis *axis, int64_t buckets, bool bidirectional,
                      int64_t max_distance, int64_t first_row) {
    const int64_t side = bidirectional ? buckets / 2 : buckets;
    const log_scale scale = {side / 2, side - side / 2, max_distance, true};
    int64_t *starts = PENC_SCRATCH(int64_t, side + 1);
    for (int64_t bucket = 0; bucket < side; bucket++) {
        starts[bucket] = bucket <= scale.exact ? bucket : first_above(bucket - scale.exact, scale);
    }
    starts[side] = PENC_ENDLESS;
    for (int64_t bucket = side - 1; bucket > 0; bucket--) {
        penc_add_run(axis, 1 - starts[bucket], first_row + bucket, 0);
    }
    penc_add_run(axis, bidirectional ? 1 : PENC_ENDLESS, first_row, 0);
    for (int64_t bucket = 1; bidirectional && bucket < side; bucket++) {
        penc_add_run(axis, starts[bucket + 1], first_row + side + bucket, 0);
    }
}

void penc_add_deberta_runs(penc_map_axis *axis, int64_t buckets, int64_t max_distance) {
    const int64_t half = buckets / 2;
    const log_scale scale = {half, half - 1, max_distance - 1, false};
    /* Entry k is the least distance that counts as half + k + 1. */
    int64_t *starts = PENC_SCRATCH(int64_t, half + 1);
    for (int64_t k = 0; k < half; k++) {
        starts[k] = first_above(k, scale);
    }
    starts[half] = PENC_ENDLESS;
    for (int64_t k = half - 2; k >= 0; k--) {
        penc_add_run(axis, 1 - starts[k], buckets + half + k + 1, 0);
    }
    penc_add_run(axis, half + 1, half, -1);
    for (int64_t k = 0; k < half; k++) {
        penc_add_run(axis, starts[k + 1], half - k - 1, 0);
    }
}
