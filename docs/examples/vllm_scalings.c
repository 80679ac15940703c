/* The options for the scalings that vLLM defines in its own way, each checked against the formula
 * that vLLM evaluates. */
#include <math.h>

#include "example.h"

enum { DIM = 128, PAIRS = DIM / 2, LENGTH = 32768 };
static const double base = 1e6, factor = 4;

static double plain_frequency(int pair) {
    return pow(base, -2.0 * pair / DIM);
}

static double ntk_frequency(int pair) {
    return plain_frequency(pair) / pow(factor, 2.0 * (pair + 1) / DIM);
}

/* YaRN ramps between the pairs that make 32 turns and one turn in `length` positions. */
static double ramped_frequency(int pair, double length) {
    const double turn = 2 * acos(-1);
    const double first = floor(PAIRS * log(length / (32 * turn)) / log(base));
    const double last = ceil(PAIRS * log(length / turn) / log(base));
    const double slowed = fmin(fmax((pair - first) / (last - first), 0), 1);
    return plain_frequency(pair) * (1 - slowed + slowed / factor);
}

static double yarn_frequency(int pair) {
    return ramped_frequency(pair, LENGTH);
}

static double mrope_frequency(int pair) {
    return ramped_frequency(pair, 4.0 * LENGTH);
}

static int agrees(posenc_rope_options options, double (*frequency)(int), double amplitude) {
    options.size = sizeof options;
    options.layout = POSENC_LAYOUT_HALF;
    options.dim = DIM;
    posenc_rope *rope = NULL;
    posenc_rope_info info = {.size = sizeof info};
    check(posenc_rope_create(&options, &rope, &error));
    check(posenc_rope_describe(rope, &info, &error));
    int same = fabs(info.amplitude - amplitude) < 1e-12;
    for (int i = 0; i < PAIRS; i++) {
        same = same && fabs(info.frequencies[i] / frequency(i) - 1) < 1e-12;
    }
    posenc_rope_destroy(rope);
    return same;
}

int main(void) {
    const posenc_rope_options ntk = {
        .scaling = POSENC_SCALING_LINEAR, .base = base * factor, .factor = pow(factor, 2.0 / DIM)};
    const posenc_rope_options our_ntk = {
        .scaling = POSENC_SCALING_NTK, .base = base, .factor = factor};
    expect(agrees(ntk, ntk_frequency, 1), "vLLM's ntk is linear scaling of a larger base");
    expect(!agrees(our_ntk, ntk_frequency, 1), "POSENC_SCALING_NTK is another scaling");

    const posenc_rope_options yarn = {
        .scaling = POSENC_SCALING_YARN, .base = base, .factor = factor, .original_length = LENGTH};
    const double mscale = 0.707, amplitude = 0.1 * mscale * log(factor) + 1;
    posenc_rope_options deepseek = yarn;
    deepseek.mscale = mscale;
    expect(!agrees(deepseek, yarn_frequency, amplitude), "mscale alone is not applied");
    deepseek = yarn;
    deepseek.amplitude = amplitude;
    expect(agrees(deepseek, yarn_frequency, amplitude), "amplitude gives vLLM's deepseek_yarn");

    const int32_t sections[] = {16, 24, 24};
    const double yarn_amplitude = 0.1 * log(factor) + 1;
    posenc_rope_options mrope = yarn;
    mrope.axis_layout = POSENC_AXES_SECTIONS;
    mrope.axis_count = 3;
    mrope.sections = sections;
    expect(!agrees(mrope, mrope_frequency, yarn_amplitude), "the config's length ramps elsewhere");
    mrope.original_length *= 4;
    expect(agrees(mrope, mrope_frequency, yarn_amplitude), "vLLM ramps over four times the length");

    printf("These options give vLLM's ntk, deepseek_yarn, and M-RoPE with YaRN.\n");
    return 0;
}
