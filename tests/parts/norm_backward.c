/* posenc_rope_norm_backward against differences of a double-precision norm. */
#include <math.h>

#include "step.h"

enum { TOKENS = 2, HEADS = 3, MOST_CHANNELS = 70 };

/* What the gradients are of: the sum of a token's normed values times `incoming`. */
static double loss_of(const posenc_norm *norm, double x[HEADS][MOST_CHANNELS],
                      const posenc_tensor *incoming, int64_t token, double *units) {
    const int64_t dim = incoming->dim;
    const int64_t count = norm->across_heads ? HEADS * dim : dim;
    double loss = 0;
    for (int64_t first = 0; first < HEADS * dim; first += count) {
        double mean = 0;
        double square = norm->epsilon;
        for (int64_t i = first; i < first + count && norm->kind == POSENC_NORM_LAYER; i++) {
            mean += x[i / dim][i % dim] / (double)count;
        }
        for (int64_t i = first; i < first + count; i++) {
            square += pow(x[i / dim][i % dim] - mean, 2) / (double)count;
        }
        for (int64_t i = first; i < first + count; i++) {
            const posenc_tensor *weight = norm->weight;
            const double gain =
                weight ? get_element(weight, 0, 0, i / dim % weight->heads, i % dim) : 1;
            units[i] = (x[i / dim][i % dim] - mean) / sqrt(square);
            loss += units[i] * (gain + norm->weight_offset) *
                    get_element(incoming, 0, token, i / dim, i % dim);
        }
    }
    return loss;
}

static void assert_gradients(const posenc_rope *rope, struct random *random,
                             const posenc_norm *norm, const posenc_tensor *in) {
    const int64_t dim = in->dim;
    const posenc_tensor incoming = random_tensor(random, POSENC_F32, shape_of(in));
    const posenc_tensor earlier = random_tensor(random, POSENC_F32, SHAPE(1, 1, HEADS, dim));
    const posenc_tensor found[] = {clone_tensor(&incoming), clone_tensor(&earlier),
                                   clone_tensor(&earlier)};
    assert_ok(posenc_rope_norm_backward(rope, norm, in, found, found + 1, found + 2, &last_error));
    double x[TOKENS][HEADS][MOST_CHANNELS] = {0};
    for (int64_t i = 0; i < dim * TOKENS * HEADS; i++) {
        const int64_t row = i / dim;
        x[row / HEADS][row % HEADS][i % dim] =
            get_element(in, 0, row / HEADS, row % HEADS, i % dim);
    }
    for (int64_t i = 0; i < HEADS * dim; i += 5) {
        const int64_t h = i / dim;
        const int64_t d = i % dim;
        double of_weight = get_element(&earlier, 0, 0, h, d);
        double of_bias = of_weight;
        for (int64_t t = 0; t < TOKENS; t++) {
            double units[HEADS * MOST_CHANNELS] = {0};
            double slope = 0;
            for (int side = -1; side <= 1; side += 2) {
                x[t][h][d] = get_element(in, 0, t, h, d) + side * 1e-7;
                slope += side * loss_of(norm, x[t], &incoming, t, units) / 2e-7;
            }
            assert_near(get_element(found, 0, t, h, d), slope, 1e-5);
            of_weight += units[i] * get_element(&incoming, 0, t, h, d);
            of_bias += get_element(&incoming, 0, t, h, d);
        }
        assert_near(get_element(found + 1, 0, 0, h, d), of_weight, 1e-5);
        assert_near(get_element(found + 2, 0, 0, h, d), of_bias, 1e-5);
    }
}

static void gradients_are_the_norms_slopes(void **state) {
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 2, .isa = require_isa(state)));
    struct random random = random_stream(0);
    const int64_t widths[] = {3, 64, MOST_CHANNELS};
    for (int n = 0; n < 24; n++) {
        const int64_t dim = widths[n % 3];
        const int32_t dtype = (int32_t)random_int(&random, POSENC_F32, POSENC_BF16);
        const posenc_tensor in = new_strided_tensor(&random, dtype, SHAPE(1, TOKENS, HEADS, dim));
        fill_random(&random, &in, -1, 2);
        const posenc_tensor weight =
            random_tensor(&random, dtype, SHAPE(1, 1, one_in(&random, 2) ? 1 : HEADS, dim));
        posenc_norm norm = *NORM(RMS, .epsilon = 0.25, .across_heads = n / 2 % 2);
        norm.kind = n % 2 ? POSENC_NORM_LAYER : POSENC_NORM_RMS;
        norm.weight = n / 4 % 2 ? &weight : NULL;
        norm.weight_offset = n / 4 % 2;
        assert_gradients(rope, &random, &norm, &in);
    }
}

static void threads_change_no_bit(void **state) {
    (void)state;
    struct random random = random_stream(0);
    const posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(2, 128, HEADS, 128));
    const posenc_tensor incoming = random_tensor(&random, POSENC_F32, shape_of(&in));
    const posenc_tensor earlier = random_tensor(&random, POSENC_F32, SHAPE(1, 1, HEADS, 128));
    posenc_tensor found[2][2];
    for (int n = 0; n < 2; n++) {
        found[n][0] = clone_tensor(&incoming);
        found[n][1] = clone_tensor(&earlier);
        assert_ok(posenc_rope_norm_backward(new_rope(HALF_ROPE(.dim = 2, .threads = n + 1)),
                                            NORM(RMS, .epsilon = 0), &in, &found[n][0],
                                            &found[n][1], NULL, &last_error));
    }
    assert_same_bits(&found[0][0], &found[1][0]);
    assert_same_bits(&found[0][1], &found[1][1]);
}

static void bad_views_are_refused(void **state) {
    (void)state;
    struct random random = random_stream(0);
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 2));
    const posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(1, TOKENS, HEADS, 4));
    const posenc_tensor out = clone_tensor(&in);
    const posenc_tensor half = new_tensor(POSENC_F16, shape_of(&in));
    const posenc_tensor row = new_tensor(POSENC_F32, SHAPE(1, 1, HEADS, 4));
    const posenc_tensor shared = slice_heads(&row, 0, 1);
    const posenc_norm *rms = NORM(RMS, .epsilon = 0);
#define assert_backward_refused(words, norm, ...)                                                  \
    assert_refused(posenc_rope_norm_backward(rope, norm, &in, __VA_ARGS__, &last_error), INVALID,  \
                   words)
    assert_backward_refused("norm is NULL", NULL, &out, NULL, NULL);
    assert_backward_refused("norm.epsilon", NORM(RMS, .epsilon = -1), &out, NULL, NULL);
    assert_backward_refused("gradient is NULL", rms, NULL, NULL, NULL);
    assert_backward_refused("gradient.dtype", rms, &half, NULL, NULL);
    assert_backward_refused("gradient|overlaps", rms, &in, NULL, NULL);
    assert_backward_refused("weight_gradient|heads", rms, &out, &shared, NULL);
    assert_backward_refused("bias_gradient|overlaps", rms, &out, &row, &row);
    assert_same_bits(&out, &in);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(gradients_are_the_norms_slopes),
        TEST(threads_change_no_bit),
        TEST(bad_views_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
