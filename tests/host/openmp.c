/* Living beside a host that uses OpenMP and fork. The tests rely on their order, as the threads
 * that OpenMP starts stay until the process ends. */
#include "workload.h"

#include <fenv.h>
#include <glob.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef _OPENMP
#include <omp.h>

enum { TEAM = 3 };

static size_t thread_count(void) {
    glob_t threads;
    if (glob("/proc/self/task/*", 0, NULL, &threads) != 0) {
        skip_because("threads are counted in /proc, which is missing");
    }
    size_t count = threads.gl_pathc;
    globfree(&threads);
    return count;
}

static void assert_every_encoder_repeats(struct shape shape, int32_t threads) {
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        struct workload workload = new_workload(encoder, POSENC_ISA_AUTO, shape);
        posenc_tensor out = new_output(&workload);
        assert_near(repeats_exactly(&workload, &out, threads), true, 0);
        end_case();
    }
}

static void one_thread_and_small_work_start_no_threads(void **state) {
    (void)state;
    size_t before = thread_count();
    assert_every_encoder_repeats(THREADED_SHAPE, 1);
    assert_every_encoder_repeats(SMALL_SHAPE, TEAM);
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        struct workload workload = new_workload(encoder, POSENC_ISA_AUTO, THREADED_SHAPE);
        posenc_tensor out = new_output(&workload);
        workload.handle = new_handle(
            encoder, (struct encoder_setup){.threads = 1, .heads = out.heads, .dim = out.dim});
        assert_near(repeats_exactly(&workload, &out, 0), true, 0);
        end_case();
    }
    assert_int_equal(thread_count(), before);
}

static void a_workers_share_starts_no_threads(void **state) {
    (void)state;
    size_t before = thread_count();
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        struct workload workload = new_workload(encoder, POSENC_ISA_AUTO, THREADED_SHAPE);
        assert_ok(encoder->apply_ex(workload.handle, &workload.in, &workload.expected,
                                    CALL(.workers = 1), &last_error));
        end_case();
    }
    assert_int_equal(thread_count(), before);
}

static void a_ceiling_is_reached_and_never_passed(void **state) {
    (void)state;
    size_t before = thread_count();
    assert_every_encoder_repeats(THREADED_SHAPE, 2);
    assert_int_equal(thread_count(), before + 1);
    assert_every_encoder_repeats(THREADED_SHAPE, 0);
    assert_int_equal(thread_count(), before + TEAM - 1);
}

static void calls_inside_the_hosts_parallel_region_stay_on_their_thread(void **state) {
    (void)state;
    size_t before = thread_count();
    /* With nesting on, only the library itself can keep a second level from starting. */
    omp_set_max_active_levels(2);
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        struct workload workload = new_workload(encoder, POSENC_ISA_AUTO, THREADED_SHAPE);
        posenc_tensor out[TEAM];
        for (int i = 0; i < TEAM; i++) {
            out[i] = new_output(&workload);
        }
        int repeated = 0;
#pragma omp parallel num_threads(TEAM) reduction(+ : repeated)
        repeated += repeats_exactly(&workload, &out[omp_get_thread_num()], TEAM);
        assert_near(repeated, TEAM, 0);
        assert_int_equal(thread_count(), before);
        end_case();
    }
    omp_set_max_active_levels(1);
}

static void a_forked_child_does_not_wait_for_its_parents_threads(void **state) {
    (void)state;
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        struct workload workload = new_workload(encoder, POSENC_ISA_AUTO, THREADED_SHAPE);
        posenc_tensor out = new_output(&workload);
        assert_true(repeats_exactly(&workload, &out, TEAM));
        pid_t child = fork();
        if (child == 0) {
            /* Ends a child that hangs. */
            alarm(60);
            _exit(!repeats_exactly(&workload, &out, TEAM));
        }
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_near(status, 0, 0);
        assert_true(repeats_exactly(&workload, &out, TEAM));
        end_case();
    }
}

static void the_teams_rounding_modes_are_kept_and_change_no_bit(void **state) {
    (void)state;
    static const int modes[TEAM] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        struct workload workload = new_workload(encoder, POSENC_ISA_AUTO, THREADED_SHAPE);
        posenc_tensor out = new_output(&workload);
#pragma omp parallel num_threads(TEAM)
        fesetround(modes[omp_get_thread_num()]);
        bool repeated = repeats_exactly(&workload, &out, TEAM);
        int kept = 0;
#pragma omp parallel num_threads(TEAM) reduction(+ : kept)
        {
            /* fegetround() may read another unit's mode than the one that float arithmetic has. */
            volatile float tiny = 0x1p-30F;
            const int mode = modes[omp_get_thread_num()];
            kept += mode == FE_UPWARD ? 1 + tiny > 1 : 1 - tiny < 1;
            fesetround(FE_TONEAREST);
        }
        assert_near(repeated, true, 0);
        assert_near(kept, TEAM, 0);
        end_case();
    }
}

static void an_absurd_ceiling_is_harmless_and_no_setting_changes(void **state) {
    (void)state;
    assert_every_encoder_repeats(THREADED_SHAPE, INT32_MAX);
    assert_every_encoder_repeats(THREADED_SHAPE, 2);
    assert_int_equal(omp_get_max_threads(), TEAM);
    assert_int_equal(omp_get_dynamic(), 0);
    assert_int_equal(omp_get_max_active_levels(), 1);
}

int main(void) {
    omp_set_num_threads(TEAM);
    omp_set_dynamic(0);
    omp_set_max_active_levels(1);
    const struct CMUnitTest tests[] = {
        TEST(one_thread_and_small_work_start_no_threads),
        TEST(a_workers_share_starts_no_threads),
        TEST(a_ceiling_is_reached_and_never_passed),
        TEST(calls_inside_the_hosts_parallel_region_stay_on_their_thread),
        TEST(a_forked_child_does_not_wait_for_its_parents_threads),
        TEST(the_teams_rounding_modes_are_kept_and_change_no_bit),
        TEST(an_absurd_ceiling_is_harmless_and_no_setting_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#else

static void beside_a_host_that_uses_openmp(void **state) {
    (void)state;
    skip_because("this build has no OpenMP");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(beside_a_host_that_uses_openmp)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#endif
