/* Many threads use one handle at once. ThreadSanitizer runs this too. */
#include "parts/case.h"
#include "parts/step.h"
#include "workload.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 8, ROUNDS = 20 };

struct worker {
    pthread_t thread;
    pthread_barrier_t *start;
    const struct workload *workload;
    posenc_tensor out;
    const posenc_rope *rope;
    const struct parts_case *step;
    const posenc_rope_plan *plan; /* NULL, or that of the step */
    int number, faults;
};

static void run_workers(struct worker *workers, void *(*work)(void *)) {
    pthread_barrier_t start;
    assert_int_equal(pthread_barrier_init(&start, NULL, THREADS), 0);
    for (int i = 0; i < THREADS; i++) {
        workers[i].start = &start;
        workers[i].number = i;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    int faults = 0;
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
        faults += workers[i].faults;
    }
    pthread_barrier_destroy(&start);
    assert_near(faults, 0, 0);
}

static void *create_handles(void *argument) {
    struct worker *worker = argument;
    const posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = 64, .cache_positions = 8};
    pthread_barrier_wait(worker->start);
    for (int round = 0; round < ROUNDS; round++) {
        posenc_rope *rope = NULL;
        worker->faults += posenc_rope_create(&options, &rope, NULL) != POSENC_OK;
        posenc_rope_destroy(rope);
    }
    return NULL;
}

/* This test comes first, so that the threads also race to detect the CPU. */
static void threads_create_their_first_handles_at_once(void **state) {
    (void)state;
    struct worker workers[THREADS] = {0};
    run_workers(workers, create_handles);
}

static bool gets_its_own_message(const struct worker *worker) {
    const struct workload *workload = worker->workload;
    int32_t operation = 1000 + worker->number;
    char cause[16];
    snprintf(cause, sizeof cause, "%d", operation);
    posenc_error error;
    return workload->encoder->apply_ex(workload->handle, &workload->in, &worker->out,
                                       CALL(.operation = operation), &error) != POSENC_OK &&
           strstr(error.message, cause);
}

static void *use_handle(void *argument) {
    struct worker *worker = argument;
    pthread_barrier_wait(worker->start);
    for (int round = 0; round < ROUNDS; round++) {
        worker->faults += !repeats_exactly(worker->workload, &worker->out, 0);
        worker->faults += !gets_its_own_message(worker);
    }
    return NULL;
}

static void each_thread_gets_the_same_bits_and_its_own_errors(void **state) {
    int32_t isa = require_isa(state);
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        struct workload workload = new_workload(encoder, isa, SMALL_SHAPE);
        struct worker workers[THREADS];
        for (int i = 0; i < THREADS; i++) {
            workers[i] = (struct worker){.workload = &workload, .out = new_output(&workload)};
        }
        run_workers(workers, use_handle);
        end_case();
    }
}

static void *run_portion(void *argument) {
    struct worker *worker = argument;
    const struct parts_case *step = worker->step;
    posenc_call call = step->call;
    call.worker = worker->number;
    call.workers = THREADS;
    pthread_barrier_wait(worker->start);
    const posenc_status status =
        worker->plan ? posenc_rope_plan_run(worker->plan,
                                            RUN(.worker = call.worker, .workers = THREADS), NULL)
                     : posenc_rope_apply_parts(worker->rope, step->parts, step->count, &call, NULL);
    worker->faults += status != POSENC_OK;
    return NULL;
}

static void threads_divide_one_fused_step(void **state) {
    int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(50); number++) {
        const struct parts_case *step = random_parts_case(number);
        const struct parts_case *expected = expected_result(step);
        const posenc_rope *rope = new_rope(CHANGED(step->options, it.isa = isa));
        const posenc_rope_plan *plan =
            number % 2 ? new_plan(rope, step->parts, step->count, &step->call) : NULL;
        struct worker workers[THREADS];
        for (int i = 0; i < THREADS; i++) {
            workers[i] = (struct worker){.rope = rope, .step = step, .plan = plan};
        }
        run_workers(workers, run_portion);
        assert_same_memory(step, expected);
        end_case();
    }
}

/* Each move reads the row that the one before it wrote. */
static posenc_status move_rows(const posenc_rope *rope, const posenc_tensor *cache, int32_t worker,
                               int32_t workers) {
    return posenc_rope_move_rows(
        rope, &PART(.in = *cache, .out = *cache), 1, INT64S(0, 1, 2), INT64S(1, 2, 0), 3,
        CALL(.operation = POSENC_OP_SHIFT, .offset = 7, .worker = worker, .workers = workers),
        NULL);
}

static void *move_portion(void *argument) {
    struct worker *worker = argument;
    pthread_barrier_wait(worker->start);
    worker->faults += move_rows(worker->rope, &worker->out, worker->number, THREADS) != POSENC_OK;
    return NULL;
}

static void threads_divide_one_chain_of_moves(void **state) {
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 70, .isa = require_isa(state)));
    struct random random = random_stream(0);
    const posenc_tensor cache = random_tensor(&random, POSENC_F16, SHAPE(2, 3, 11, 70));
    const posenc_tensor expected = clone_tensor(&cache);
    assert_int_equal(move_rows(rope, &expected, 0, 0), POSENC_OK);
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.rope = rope, .out = cache};
    }
    run_workers(workers, move_portion);
    assert_same_bits(&cache, &expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(threads_create_their_first_handles_at_once),
        ISA_TESTS(each_thread_gets_the_same_bits_and_its_own_errors),
        ISA_TESTS(threads_divide_one_fused_step),
        ISA_TESTS(threads_divide_one_chain_of_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
