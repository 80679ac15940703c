/* Prints a digest of each layout's results, for comparing machines. They must all print the same,
 * as the inputs and frequencies here owe nothing to libm's rounding. */
#include "fixtures.h"

#include <inttypes.h>

enum { PAIRS = 67, TOKENS = 96 };

/* FNV-1a. */
static uint64_t digest(uint64_t hash, const posenc_tensor *dense) {
    size_t size = (size_t)(row_count(dense) * dense->dim) * dtype_size(dense->dtype);
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const unsigned char *)dense->data)[i]) * 0x100000001b3U;
    }
    return hash;
}

static uint64_t digest_of_layout(int32_t isa, int32_t layout) {
    struct random random = {1};
    double frequencies[PAIRS] = {1};
    for (int i = 1; i < PAIRS; i++) {
        frequencies[i] = frequencies[i - 1] * 0.8125;
    }
    double positions[TOKENS];
    for (int i = 0; i < TOKENS; i++) {
        int64_t reach = (int64_t)1 << (i % 32 + 1);
        positions[i] = (double)random_int(&random, -reach, reach) / (i % 3 ? 1 : 8);
    }
    uint64_t hash = 0xcbf29ce484222325U;
    for (int32_t float32_angles = 0; float32_angles <= 1; float32_angles++) {
        const posenc_rope *rope =
            new_rope(ROPE(.isa = isa, .layout = layout, .dim = 2 * PAIRS, .amplitude = 1.1,
                          .scaling = POSENC_SCALING_EXPLICIT, .pair_count = PAIRS,
                          .frequencies = frequencies, .float32_angles = float32_angles,
                          .cache_positions = 64));
        posenc_call call = *CALL(.ids = new_ids(POSENC_F64, TOKENS, 1, positions));
        for (int i = 0; i < VALUE_DTYPE_COUNT; i++) {
            posenc_tensor in =
                random_tensor(&random, value_dtypes[i], SHAPE(1, TOKENS, 1, 2 * PAIRS));
            for (call.operation = 0; call.operation <= last_operation(layout); call.operation++) {
                posenc_tensor out = rotated(rope, &in, &call);
                hash = digest(hash, &out);
            }
        }
    }
    return hash;
}

static void every_instruction_set_gives_the_portable_digests(void **state) {
    int32_t isa = require_isa(state);
    for (int i = 0; i < LAYOUT_COUNT; i++) {
        uint64_t hash = digest_of_layout(isa, layouts[i]);
        print_message("digest of layout %d: %016" PRIx64 "\n", layouts[i], hash);
        assert_int_equal(hash, digest_of_layout(POSENC_ISA_PORTABLE, layouts[i]));
        end_case();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {ISA_TESTS(every_instruction_set_gives_the_portable_digests)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
