/* Times the SIMD128 kernels in turn with the portable ones, in the thread's CPU time, and checks
 * that both write the same bits. For WASI. */
#include <posenc/posenc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wasi/api.h>

enum { TOKENS = 64, HEADS = 32, DIM = 128, ELEMENTS = TOKENS * HEADS * DIM };
enum { WARM_UP_ROUNDS = 10, ROUNDS = 21, CALLS = 8 };

struct bench_case {
    const char *name;
    int32_t layout, in, out;
    int has_norm;
};

static const struct bench_case cases[] = {
    {"rotate float32, half", POSENC_LAYOUT_HALF, POSENC_F32, POSENC_F32, 0},
    {"rotate float32, interleaved", POSENC_LAYOUT_INTERLEAVED, POSENC_F32, POSENC_F32, 0},
    {"rotate float16, half", POSENC_LAYOUT_HALF, POSENC_F16, POSENC_F16, 0},
    {"rotate bfloat16, half", POSENC_LAYOUT_HALF, POSENC_BF16, POSENC_BF16, 0},
    {"norm, rotate, store float16", POSENC_LAYOUT_HALF, POSENC_F32, POSENC_F16, 1},
    {"norm, rotate, store fp8", POSENC_LAYOUT_HALF, POSENC_F32, POSENC_F8_E4M3, 1},
    {"norm, rotate, store Q8_0", POSENC_LAYOUT_HALF, POSENC_F32, POSENC_Q8_0, 1},
};

static float values[ELEMENTS], input[ELEMENTS];
static uint32_t outputs[2][ELEMENTS];
static posenc_error error;

static void require(int holds, const char *complaint) {
    if (!holds) {
        fprintf(stderr, "%s\n", complaint);
        exit(EXIT_FAILURE);
    }
}

static double microseconds(void) {
    __wasi_timestamp_t nanoseconds = 0;
    require(__wasi_clock_time_get(__WASI_CLOCKID_THREAD_CPUTIME_ID, 1, &nanoseconds) == 0,
            "This runtime has no clock of CPU time.");
    return (double)nanoseconds / 1000;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double samples[ROUNDS]) {
    qsort(samples, ROUNDS, sizeof *samples, ascending);
    return samples[ROUNDS / 2];
}

static posenc_tensor view_of(void *data, int32_t dtype) {
    return posenc_tensor_bshd(data, dtype, 1, TOKENS, HEADS, DIM);
}

static void apply(const posenc_rope *rope, posenc_tensor in, posenc_tensor out, int has_norm) {
    static const posenc_norm rms = {.size = sizeof rms, .kind = POSENC_NORM_RMS, .epsilon = 1e-6};
    static const posenc_call call = {.size = sizeof call};
    const posenc_rope_part part = {.size = sizeof part, .in = in, .out = out, .norm = &rms};
    const posenc_status status = has_norm ? posenc_rope_apply_parts(rope, &part, 1, &call, &error)
                                          : posenc_rope_apply(rope, &in, &out, 0, &error);
    require(status == POSENC_OK, error.message);
}

static void compare(const struct bench_case *c) {
    posenc_rope *ropes[2];
    for (int side = 0; side < 2; side++) {
        const posenc_rope_options options = {.size = sizeof options,
                                             .isa = side ? POSENC_ISA_SIMD128 : POSENC_ISA_PORTABLE,
                                             .layout = c->layout,
                                             .dim = DIM};
        require(posenc_rope_create(&options, &ropes[side], &error) == POSENC_OK, error.message);
    }
    apply(ropes[0], view_of(values, POSENC_F32), view_of(input, c->in), 0);

    double times[2][ROUNDS];
    double ratios[ROUNDS];
    /* The first rounds let the runtime optimise the code, and their times are overwritten. */
    for (int round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
        for (int turn = 0; turn < 2; turn++) {
            const int side = (round + turn) % 2;
            const double start = microseconds();
            for (int call = 0; call < CALLS; call++) {
                apply(ropes[side], view_of(input, c->in), view_of(outputs[side], c->out),
                      c->has_norm);
            }
            times[side][round % ROUNDS] = (microseconds() - start) / CALLS;
        }
        ratios[round % ROUNDS] = times[0][round % ROUNDS] / times[1][round % ROUNDS];
    }
    require(memcmp(outputs[0], outputs[1], sizeof *outputs) == 0, "The outputs differ.");
    printf("| %s | %.0f µs | %.0f µs | %.1f× |\n", c->name, median(times[0]), median(times[1]),
           median(ratios));
    posenc_rope_destroy(ropes[0]);
    posenc_rope_destroy(ropes[1]);
}

int main(void) {
    for (uint32_t i = 0; i < ELEMENTS; i++) {
        values[i] = (float)(i * 2654435761U >> 8) * 0x1p-22F - 2;
    }
    printf("| %d tokens of %d × %d | portable | SIMD128 | speed-up |\n| --- | --- | --- | --- |\n",
           TOKENS, HEADS, DIM);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        compare(&cases[i]);
    }
    return 0;
}
