/* The host's floating-point settings are left as they were found, and its rounding mode changes no
 * result. */
#include "core/random_rope.h"
#include "tour.h"

#include <fenv.h>

#if defined(__SSE2_MATH__)
#include <xmmintrin.h>

/* Flush to zero, and denormals are zero. */
static const uint64_t flush_bits = 0x8040;

/* Without the flags that record exceptions, which any arithmetic may raise. */
static uint64_t control_register(void) {
    return _mm_getcsr() & ~0x3fU;
}

static void set_control_register(uint64_t bits) {
    _mm_setcsr((unsigned)bits);
}
#elif defined(__aarch64__)
static const uint64_t flush_bits = 1 << 24;

static uint64_t control_register(void) {
    uint64_t bits;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
}

static void set_control_register(uint64_t bits) {
    __asm__ volatile("msr fpcr, %0" : : "r"(bits));
}
#else
/* Elsewhere, only the rounding mode is checked. */
static const uint64_t flush_bits = 0;

static uint64_t control_register(void) {
    return 0;
}

static void set_control_register(uint64_t bits) {
    (void)bits;
}
#endif

/* Linking a shared library with -ffast-math would have turned flushing on as it loaded. */
static void loading_leaves_subnormals_alive(void **state) {
    (void)state;
    volatile float smallest = 0x1p-149F;
    assert_near((double)(smallest * 2), 0x1p-148, 0);
    assert_int_equal(control_register() & flush_bits, 0);
}

static void calls_keep_the_rounding_mode_flushing_and_raised_flags(void **state) {
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    int32_t isa = require_isa(state);
    for (size_t i = 0; i < 2 * COUNT_OF(modes); i++) {
        fesetround(modes[i / 2]);
        set_control_register(control_register() | (i % 2 ? flush_bits : 0));
        feraiseexcept(FE_DIVBYZERO);
        uint64_t before = control_register();

        const struct tour *tour = new_tour(isa, 70);
        reset_last_error();
        int failures = run_tour(tour, &last_error);
        uint64_t after = control_register();
        int mode = fegetround();
        int raised = fetestexcept(FE_DIVBYZERO);
        fesetenv(FE_DFL_ENV);

        check_ok(HERE, failures);
        assert_int_equal(after, before);
        assert_int_equal(mode, modes[i / 2]);
        assert_int_equal(raised, FE_DIVBYZERO);
        end_case();
    }
}

static const int directed_modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

static void every_call_rounds_to_nearest(void **state) {
    int32_t isa = require_isa(state);
    for (size_t i = 0; i < COUNT_OF(directed_modes); i++) {
        fesetround(directed_modes[i]);
        const struct tour *directed = new_tour(isa, 96);
        fesetround(FE_TONEAREST);
        const struct tour *nearest = new_tour(isa, 96);
        for (int call = 0, length = tour_length(nearest); call < length; call++) {
            describe_case("mode %zu, call %d", i, call);
            fesetround(directed_modes[i]);
            int failures = run_tour_call(directed, call, NULL);
            fesetround(FE_TONEAREST);
            assert_int_equal(failures + run_tour_call(nearest, call, NULL), 0);
            assert_same_outputs(directed, nearest);
        }
        end_case();
    }
}

static void so_does_every_scaling_and_slope(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(200); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        const posenc_rope_options options = random_rope_options(&random, POSENC_LAYOUT_HALF);
        const posenc_alibi_options *alibi = ALIBI(.heads = 12, .max_bias = 7, .scale = 0.1);
        posenc_rope_info info[2];
        double slopes[2][12];
        for (int nearest = 0; nearest <= 1; nearest++) {
            fesetround(nearest ? FE_TONEAREST : directed_modes[number % 3]);
            info[nearest] = info_of(new_rope(&options));
            assert_ok(posenc_alibi_slopes(new_alibi(alibi), slopes[nearest], 12, &last_error));
        }
        assert_memory_equal(info[0].frequencies, info[1].frequencies,
                            (size_t)info->pair_count * sizeof(double));
        assert_near(info[0].amplitude, info[1].amplitude, 0);
        assert_near(info[0].softmax_multiplier, info[1].softmax_multiplier, 0);
        assert_memory_equal(slopes[0], slopes[1], sizeof *slopes);
        end_case();
    }
}

/* This amplitude's reciprocal lies at a tie of float32, which its own rounding would tip. */
static void so_does_the_inverse(void **state) {
    (void)state;
    const posenc_rope_options options = {.size = sizeof options,
                                         .layout = POSENC_LAYOUT_HALF,
                                         .dim = 2,
                                         .amplitude = 0x1.555552aaaabp+0};
    const posenc_call call = {.size = sizeof call, .operation = POSENC_OP_INVERSE};
    float x[] = {1, 0};
    const posenc_tensor view = posenc_tensor_bshd(x, POSENC_F32, 1, 1, 1, 2);
    posenc_rope *rope = NULL;
    assert_ok(posenc_rope_create(&options, &rope, &last_error));
    fesetround(FE_DOWNWARD);
    const posenc_status status = posenc_rope_apply_ex(rope, &view, &view, 1, &call, NULL);
    fesetround(FE_TONEAREST);
    posenc_rope_destroy(rope);
    assert_int_equal(status, POSENC_OK);
    assert_near(x[0], 0x1.800004p-1, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(loading_leaves_subnormals_alive),
        ISA_TESTS(calls_keep_the_rounding_mode_flushing_and_raised_flags),
        ISA_TESTS(every_call_rounds_to_nearest),
        TEST(so_does_every_scaling_and_slope),
        TEST(so_does_the_inverse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
