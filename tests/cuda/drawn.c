/* The fuzzer's options and steps, malformed ones too, on the CPU and on the stand-in's device that
   reaches host memory. */
#include "device.h"

#include "fuzz/draw.h"
#include "fuzz/options.h"
#include "fuzz/parts.h"

enum { REACHES_HOST = 3 };

typedef struct {
    posenc_status created, applied;
    uint64_t bad_tokens;
    bool wrote, has_work;
    uint64_t digest;
    int32_t workers;
    posenc_error error;
} outcome;

static outcome outcome_of(uint64_t seed, bool on_cpu) {
    start_drawing_noise(seed);
    posenc_rope_options options = draw_rope_options();
    options.cache_positions = -1;
    const step s = draw_step(&options);
    const uint64_t before = digest_views(false);
    outcome o = {0};
    o.workers = s.call->size == sizeof *s.call ? s.call->workers : 0;
    for (size_t i = 0; i < s.count; i++) {
        const posenc_tensor *in = &s.parts[i].in;
        o.has_work |= in->batch && in->seq && in->heads && in->dim;
    }
    if (on_cpu) {
        posenc_rope *rope = NULL;
        o.created = posenc_rope_create(&options, &rope, NULL);
        o.applied = posenc_rope_apply_parts(rope, s.parts, s.count, s.call, &o.error);
        posenc_rope_destroy(rope);
    } else {
        posenc_cuda_rope *rope = NULL;
        posenc_cuda_fault fault = {0};
        o.created = posenc_cuda_rope_create(&options, REACHES_HOST, &rope, NULL);
        o.applied = posenc_cuda_rope_apply_parts(rope, s.parts, s.count, s.call,
                                                 LAUNCH(.fault = &fault), &o.error);
        o.bad_tokens = fault.count;
        posenc_cuda_rope_destroy(rope);
    }
    o.wrote = digest_views(false) != before;
    o.digest = digest_views(true);
    forget_views();
    finish_drawing();
    return o;
}

static void drawn_calls_end_as_on_the_cpu(void **state) {
    (void)state;
    const int cases = property_cases(3000);
    int same_bits = 0, refused = 0, recorded = 0;
    for (int number = 0; number < cases; number++) {
        struct random random = random_stream((uint64_t)number);
        const uint64_t seed = random_bits(&random);
        const outcome cpu = outcome_of(seed, true), gpu = outcome_of(seed, false);
        describe_case("%d: \"%s\" and \"%s\"", number, cpu.error.message, gpu.error.message);
        assert_int_equal(gpu.created, cpu.created);
        if (gpu.applied != POSENC_OK) {
            /* Of two faults, each may name another. */
            assert_true(cpu.applied != POSENC_OK || cpu.workers > 1);
            assert_false(gpu.wrote || gpu.bad_tokens);
            refused++;
        } else if (cpu.applied != POSENC_OK) {
            assert_true(gpu.bad_tokens > 0 || !gpu.has_work);
            recorded++;
        } else {
            assert_int_equal(gpu.bad_tokens, 0);
            assert_true(gpu.digest == cpu.digest);
            same_bits++;
        }
    }
    print_message("%d had the same bits, %d were refused, and %d had bad tokens.\n", same_bits,
                  refused, recorded);
    assert_true(same_bits >= cases / 10 && refused >= cases / 10 && recorded >= cases / 200);
}

int main(void) {
    if (!has_stand_in()) {
        return EXIT_FAILURE;
    }
    const struct CMUnitTest tests[] = {TEST(drawn_calls_end_as_on_the_cpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
