/* Q8_0 and Q4_0 against ggml's reference quantisers, byte for byte. */
#include "parts/step.h"

#include <ggml.h>

enum { BLOCK = 32, DIM = 128, HEADS = 2048, COUNT = HEADS * DIM };

static const struct {
    int32_t ours;
    enum ggml_type theirs;
} types[] = {{POSENC_Q8_0, GGML_TYPE_Q8_0}, {POSENC_Q4_0, GGML_TYPE_Q4_0}};

/* A block's d is anywhere from below float16's range to above it. Coarse values tie, in rounding
 * and for the largest magnitude. ggml leaves undefined what is not finite, 1/d included. */
static posenc_tensor varied_blocks(void) {
    static const double grids[] = {0x1p40, 0x1p40, 254, 16, 1, 0.25};
    struct random random = random_stream(0);
    const posenc_tensor view = new_tensor(POSENC_F32, SHAPE(1, 1, HEADS, DIM));
    for (float *x = view.data; x < (float *)view.data + COUNT; x += BLOCK) {
        const double grid = grids[random_int(&random, 0, COUNT_OF(grids) - 1)];
        double step = ldexp(1, (int)random_int(&random, -32, 18)) / grid;
        step *= one_in(&random, 3) ? random_real(&random, 1, 2) : one_in(&random, 2) ? 127 : 1;
        for (int j = 0; j < BLOCK; j++) {
            x[j] = (float)(rint(random_real(&random, -grid, grid)) * step);
        }
    }
    return view;
}

static posenc_tensor stored_as(void **state, posenc_rope_part part, int32_t dtype) {
    part.out = new_tensor(dtype, shape_of(&part.in));
    run_part(new_rope(HALF_ROPE(.isa = require_isa(state), .dim = DIM, .cache_positions = -1)),
             part, CALL(.offset = 77));
    return part.out;
}

static void assert_quantised_as_ggml(void **state, posenc_rope_part part) {
    const posenc_tensor result = stored_as(state, part, POSENC_F32);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const struct ggml_type_traits *ggml = ggml_get_type_traits(types[i].theirs);
        const posenc_tensor ours = stored_as(state, part, types[i].ours);
        const posenc_tensor theirs = new_tensor(types[i].ours, shape_of(&ours));
        ggml->from_float_ref(result.data, theirs.data, COUNT);
        assert_memory_equal(ours.data, theirs.data, ggml_row_size(types[i].theirs, COUNT));

        const posenc_tensor loaded =
            stored_as(state, PART(.in = theirs, .no_rotation = 1), POSENC_F32);
        const posenc_tensor expected = new_tensor(POSENC_F32, shape_of(&ours));
        ggml->to_float(theirs.data, expected.data, COUNT);
        assert_same_bits(&loaded, &expected);
    }
}

static void stores_and_loads_are_ggmls(void **state) {
    assert_quantised_as_ggml(state, PART(.in = varied_blocks(), .no_rotation = 1));
}

static void a_fused_store_quantises_the_float32_result(void **state) {
    assert_quantised_as_ggml(
        state, PART(.in = varied_blocks(), .norm = NORM(RMS, .epsilon = 1e-6), .hadamard = 64));
}

int main(void) {
    /* This fills ggml's table of float16 values. */
    ggml_free(ggml_init((struct ggml_init_params){.no_alloc = true}));
    const struct CMUnitTest tests[] = {
        ISA_TESTS(stores_and_loads_are_ggmls),
        ISA_TESTS(a_fused_store_quantises_the_float32_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
