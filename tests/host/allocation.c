/* Only creation allocates, and it survives the failure of each allocation. */
#include "core/fixtures.h"
#include "failing_malloc.h"
#include "tour.h"

static void each_allocation_of_a_handle_fails_in_turn(void **state) {
    (void)state;
    const struct encoder_setup setup = {.threads = 1, .heads = 4, .dim = 64};
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        describe_case("%s", encoder->name);
        void *handle = NULL;
        watch_allocations(0);
        posenc_status status = encoder->create(&setup, &handle, NULL);
        encoder->destroy(handle);
        struct allocations needed = stop_watching();
        assert_ok(status);
        assert_int_equal(needed.live, 0);
        assert_true(needed.attempts > 0);

        for (int failing = 1; failing <= needed.attempts; failing++) {
            describe_case("%s, allocation %d", encoder->name, failing);
            handle = NULL;
            reset_last_error();
            watch_allocations(failing);
            status = encoder->create(&setup, &handle, &last_error);
            struct allocations left = stop_watching();
            check_refused(HERE, status, POSENC_ERROR_MEMORY, "memory");
            assert_null(handle);
            assert_int_equal(left.live, 0);
        }
    }
}

static void no_call_on_tensors_allocates(void **state) {
    int32_t isa = require_isa(state);
    for (int64_t width = 8; width <= 8192; width *= 32) {
        const struct tour *tour = new_tour(isa, width);
        reset_last_error();
        watch_allocations(0);
        int failures = run_tour(tour, &last_error);
        struct allocations made = stop_watching();
        check_ok(HERE, failures);
        assert_int_equal(made.attempts, 0);
        end_case();
    }
}

static size_t bytes_to_create(const posenc_rope_options *options) {
    watch_allocations(0);
    new_rope(options);
    return stop_watching().bytes;
}

static void a_handles_memory_follows_its_cache_and_not_its_context(void **state) {
    (void)state;
    assert_in_range(bytes_to_create(HALF_ROPE(.dim = 128, .sequence_length = 10485760)), 1,
                    4 << 20);
    assert_in_range(bytes_to_create(HALF_ROPE(.dim = 8192)), 1, 4 << 20);
    assert_in_range(bytes_to_create(HALF_ROPE(.dim = 128, .cache_positions = -1)), 1, 16 << 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_allocation_of_a_handle_fails_in_turn),
        ISA_TESTS(no_call_on_tensors_allocates),
        TEST(a_handles_memory_follows_its_cache_and_not_its_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
