/* What is past a limit is refused before any memory or time is spent on it. Both are capped here,
 * so a library that tried would report a failed allocation, or be killed. */
#include "core/fixtures.h"
#include "sanitizers.h"

#include <sys/resource.h>

static const int64_t four_gib = (int64_t)4 << 30;

static int cap_memory_and_time(void **state) {
    (void)state;
    /* A sanitizer needs terabytes of address space for itself. */
    return (!SANITIZED && setrlimit(RLIMIT_AS, &(struct rlimit){512 << 20, 512 << 20}) != 0) ||
           setrlimit(RLIMIT_CPU, &(struct rlimit){20, 20}) != 0;
}

static void caches_and_tables_above_4_gib_are_refused(void **state) {
    (void)state;
    const int64_t counts[] = {four_gib / (128 * 4) + 1, MAX_POSITION, INT64_MAX / 2, INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        describe_case("%.0f positions", (double)counts[i]);
        assert_refused(posenc_rope_create(HALF_ROPE(.dim = 128, .cache_positions = counts[i]),
                                          &(posenc_rope *){NULL}, &last_error),
                       RANGE, "cache_positions");
        assert_refused(
            posenc_sinusoidal_create(SINUSOIDAL(.dim = 128, .cache_positions = counts[i]),
                                     &(posenc_sinusoidal *){NULL}, &last_error),
            RANGE, "cache_positions");
        assert_refused(posenc_learned_create(LEARNED(.dim = 128, .max_positions = counts[i]),
                                             &(posenc_learned *){NULL}, &last_error),
                       RANGE, "max_positions");
    }
    assert_refused(
        posenc_learned_create(LEARNED(.dim = 128, .max_positions = 1, .row_offset = INT32_MAX),
                              &(posenc_learned *){NULL}, &last_error),
        RANGE, "row_offset");
}

static void a_cache_at_the_limit_is_attempted(void **state) {
    (void)state;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        skip_because("memory cannot be capped under a sanitizer or an emulator");
    }
    const int64_t bytes = sizeof(void *) == 8 ? four_gib : four_gib / 2 - 4096;
    assert_refused(posenc_rope_create(HALF_ROPE(.dim = 128, .cache_positions = bytes / 512),
                                      &(posenc_rope *){NULL}, &last_error),
                   POSENC_ERROR_MEMORY, "memory");
}

static void absurd_widths_are_refused(void **state) {
    (void)state;
    const int64_t widths[] = {65538, ((int64_t)1 << 32) + 4, INT64_MAX - 1};
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        for (size_t i = 0; i < COUNT_OF(widths) && encoder->has_width; i++) {
            describe_case("%s, width %.0f", encoder->name, (double)widths[i]);
            assert_refused(encoder->create(&(struct encoder_setup){.dim = widths[i]},
                                           &(void *){NULL}, &last_error),
                           RANGE, "dim");
        }
    }
}

/* Checking these tokens one by one would outlast the cap on time. */
static void more_tokens_than_positions_are_refused(void **state) {
    (void)state;
    if (sizeof(void *) != 8) {
        skip_because("no view holds so many tokens on a 32-bit target");
    }
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        describe_case("%s", encoder->name);
        const void *handle = new_handle(encoder, (struct encoder_setup){.heads = 1, .dim = 2});
        posenc_tensor in = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 2));
        posenc_tensor out = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 2));
        posenc_tensor long_out = out;
        /* The output runs away from the input, or the two would overlap. */
        long_out.seq_stride = (uintptr_t)in.data < (uintptr_t)out.data ? 2 : -2;
        in.seq_stride = 0;
        in.seq = long_out.seq = (int64_t)1 << 33;
        assert_refused(encoder->apply(handle, &in, &long_out, 0, &last_error), RANGE, "position");
        assert_untouched(&out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(caches_and_tables_above_4_gib_are_refused),
        TEST(a_cache_at_the_limit_is_attempted),
        TEST(absurd_widths_are_refused),
        TEST(more_tokens_than_positions_are_refused),
    };
    return cmocka_run_group_tests(tests, cap_memory_and_time, NULL);
}
