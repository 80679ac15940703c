/* The host's floating-point settings are left as they were found. */
#include "tour.h"

#include <fenv.h>

#if defined(__x86_64__)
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

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(loading_leaves_subnormals_alive),
        ISA_TESTS(calls_keep_the_rounding_mode_flushing_and_raised_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
