/* With e exact buckets, m logarithmic ones and the maximum distance D, bucket e + k starts at the
   least n with n^m ≥ D^k e^(m-k). */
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

static bool reaches(int64_t n, int64_t k, int64_t m, int64_t exact, int64_t max_distance) {
    /* Where the two sides are equal, this leaves a power of at most 32. */
    const int64_t root = common_divisor(m, k);
    uint32_t *limbs = PENC_SCRATCH(uint32_t, 2 * (m + 1));
    memset(limbs, 0, 2 * (size_t)(m + 1) * sizeof *limbs);
    product left = {1, limbs};
    product right = {1, limbs + m + 1};
    left.limbs[0] = right.limbs[0] = 1;
    multiply(&left, n, m / root);
    multiply(&right, max_distance, k / root);
    multiply(&right, exact, (m - k) / root);
    int i = (left.length > right.length ? left.length : right.length) - 1;
    while (i > 0 && left.limbs[i] == right.limbs[i]) {
        i--;
    }
    return left.limbs[i] >= right.limbs[i];
}

/* The least distance in this bucket or a later one. */
static int64_t bucket_start(int64_t bucket, int64_t side, int64_t max_distance) {
    const int64_t exact = side / 2;
    if (bucket <= exact) {
        return bucket;
    }
    const int64_t k = bucket - exact;
    const int64_t m = side - exact;
    /* Good to a relative 4e-15, so only an estimate next to a whole number needs the integers. */
    const double estimate =
        (double)exact * pow((double)max_distance / (double)exact, (double)k / (double)m);
    const int64_t nearest = llround(estimate);
    if (fabs(estimate - (double)nearest) > estimate * 1e-13) {
        return (int64_t)ceil(estimate);
    }
    return reaches(nearest, k, m, exact, max_distance) ? nearest : nearest + 1;
}

int64_t penc_bucket_runs(int64_t side, bool bidirectional, int64_t max_distance,
                         penc_bucket_run *runs) {
    int64_t *starts = PENC_SCRATCH(int64_t, side + 1);
    for (int64_t bucket = 0; bucket < side; bucket++) {
        starts[bucket] = bucket_start(bucket, side, max_distance);
    }
    starts[side] = PENC_ENDLESS;
    int64_t count = 0;
    for (int64_t bucket = side - 1; bucket > 0; bucket--) {
        if (starts[bucket] < starts[bucket + 1]) {
            runs[count++] = (penc_bucket_run){1 - starts[bucket], bucket};
        }
    }
    runs[count++] = (penc_bucket_run){bidirectional ? 1 : PENC_ENDLESS, 0};
    for (int64_t bucket = 1; bidirectional && bucket < side; bucket++) {
        if (starts[bucket] < starts[bucket + 1]) {
            runs[count++] = (penc_bucket_run){starts[bucket + 1], side + bucket};
        }
    }
    return count;
}
