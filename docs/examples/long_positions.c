/* Prints RoPE's error at long positions, beside the error that float32 angles give. */
#include <math.h>

#include "example.h"

enum { DIM = 128, PAIRS = DIM / 2 };
static const double base = 10000;

/* Rotates one head, and returns the worst pair's error as a fraction of that pair's length. */
static double worst_error(const posenc_rope *rope, int64_t position) {
    float head[DIM], rotated[DIM] = {0};
    fill(head, DIM, 1);
    const posenc_tensor in = posenc_tensor_bshd(head, POSENC_F32, 1, 1, 1, DIM);
    const posenc_tensor out = posenc_tensor_bshd(rotated, POSENC_F32, 1, 1, 1, DIM);
    check(posenc_rope_apply(rope, &in, &out, position, &error));

    double worst = 0;
    for (int i = 0; i < PAIRS; i++) {
        const double angle = (double)position * pow(base, -2.0 * i / DIM);
        const double u = head[i], v = head[PAIRS + i];
        const double miss = hypot((double)rotated[i] - (u * cos(angle) - v * sin(angle)),
                                  (double)rotated[PAIRS + i] - (v * cos(angle) + u * sin(angle)));
        worst = fmax(worst, miss / hypot(u, v));
    }
    return worst;
}

int main(void) {
    posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = DIM, .base = base};
    posenc_rope *exact = NULL, *usual = NULL;
    check(posenc_rope_create(&options, &exact, &error));
    options.float32_angles = 1;
    check(posenc_rope_create(&options, &usual, &error));

    printf("RoPE's largest error in a head of %d, as a fraction of a pair's length.\n"
           "Most libraries form their angles in float32.\n\n",
           DIM);
    printf("%10s  %10s  %15s\n", "position", "libposenc", "float32 angles");
    for (int32_t position = 100; position <= 10000000; position *= 10) {
        const double ours = worst_error(exact, position);
        printf("%10d  %10.1e  %15.1e\n", position, ours, worst_error(usual, position));
        expect(ours <= 2.5e-7, "the error is within the documented bound");
    }
    posenc_rope_destroy(exact);
    posenc_rope_destroy(usual);
    return 0;
}
