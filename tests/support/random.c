#include "random.h"

#include <math.h>
#include <stdlib.h>

struct random random_stream(uint64_t stream) {
    const char *seed = getenv("POSENC_TEST_SEED");
    struct random random = {seed ? strtoull(seed, NULL, 0) : 0};
    random.state = random_bits(&random) ^ stream;
    random.state = random_bits(&random);
    return random;
}

/* SplitMix64 (Steele, Lea and Flood, 2014). */
uint64_t random_bits(struct random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

int64_t random_int(struct random *random, int64_t low, int64_t high) {
    return low + (int64_t)(random_bits(random) % (uint64_t)(high - low + 1));
}

double random_real(struct random *random, double low, double high) {
    return low + (high - low) * ((double)(random_bits(random) >> 11) * 0x1p-53);
}

bool one_in(struct random *random, int64_t n) {
    return random_int(random, 1, n) == 1;
}

int property_cases(int quick) {
    const char *effort = getenv("POSENC_TEST_EFFORT");
    return effort ? (int)fmin(fmax(quick * strtod(effort, NULL), 1), INT32_MAX) : quick;
}
