/* Only creation allocates, and it survives the failure of each allocation. */
#include "core/fixtures.h"
#include "failing_malloc.h"
#include "parts/step.h"
#include "tour.h"

static void fail_each_allocation(const struct encoder *encoder) {
    const struct encoder_setup setup = {.threads = 1, .heads = 4, .dim = 64};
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

/* Defines the functions of an encoder `name`, which is a V with these options. */
#define VARIANT(name, V, options)                                                                  \
    static posenc_status create_##name(const struct encoder_setup *setup, void **handle,           \
                                       posenc_error *error) {                                      \
        (void)setup;                                                                               \
        posenc_##V *made = NULL;                                                                   \
        const posenc_status status = posenc_##V##_create(options, &made, error);                   \
        *handle = made;                                                                            \
        return status;                                                                             \
    }                                                                                              \
    static void destroy_##name(void *handle) {                                                     \
        posenc_##V##_destroy(handle);                                                              \
    }

VARIANT(factors, rope, HALF_ROPE(.dim = 4, .pair_count = 2, .frequency_factors = DOUBLES(2, 5)))
VARIANT(axes, sinusoidal,
        SINUSOIDAL(.dim = 6, .axis_count = 2, .axis_dims = INT32S(2, 4), .has_padding = 1))
VARIANT(grid, learned,
        LEARNED(.dim = 4, .max_positions = 7, .grid_height = 2, .grid_width = 3,
                .interpolation = POSENC_INTERPOLATION_BICUBIC))

static void each_allocation_of_a_handle_fails_in_turn(void **state) {
    (void)state;
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        fail_each_allocation(encoder);
    }
    fail_each_allocation(&(struct encoder){"factors", create_factors, .destroy = destroy_factors});
    fail_each_allocation(&(struct encoder){"axes", create_axes, .destroy = destroy_axes});
    fail_each_allocation(&(struct encoder){"grid", create_grid, .destroy = destroy_grid});
}

static void a_plan_survives_the_failure_of_its_one_allocation(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 64, .threads = 1));
    struct random random = random_stream(0);
    const posenc_tensor x = random_tensor(&random, POSENC_F32, SHAPE(1, 3, 2, 64));
    const posenc_rope_part part = PART(.in = x, .out = x, .norm = NORM(RMS, .epsilon = 0));
    const posenc_call *call = CALL(.offset = 1);
    posenc_rope_plan *plan = NULL;
    watch_allocations(1);
    const posenc_status status = posenc_rope_plan_create(rope, &part, 1, call, &plan, &last_error);
    stop_watching();
    assert_int_equal(status, POSENC_ERROR_MEMORY);
    assert_null(plan);

    watch_allocations(0);
    assert_ok(posenc_rope_plan_create(rope, &part, 1, call, &plan, &last_error));
    posenc_rope_plan_destroy(plan);
    const struct allocations made = stop_watching();
    assert_int_equal(made.attempts, 1);
    assert_int_equal(made.live, 0);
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
        TEST(a_plan_survives_the_failure_of_its_one_allocation),
        ISA_TESTS(no_call_on_tensors_allocates),
        TEST(a_handles_memory_follows_its_cache_and_not_its_context),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
