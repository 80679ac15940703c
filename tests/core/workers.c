/* Callers with their own threads: the shares of any call make up the whole. */
#include "entries.h"

/* In place or in a gradient, work that two shares did would count twice. */
static void assert_shares_make_the_whole(struct random *random, const struct entry *entry,
                                         struct shape shape, int32_t workers) {
    const bool in_place = entry->works_in_place && one_in(random, 2);
    const posenc_tensor in = random_tensor(random, POSENC_F32, shape);
    const posenc_tensor whole = random_tensor(random, POSENC_F32, entry->out);
    const posenc_tensor shared = clone_tensor(&whole);
    posenc_call call =
        random_call(random, shape, (struct position_range){0, ENTRY_POSITIONS - 1, 1, false});
    assert_ok(entry->run(entry, in_place ? &whole : &in, &whole, &call));
    call.workers = workers;
    for (call.worker = workers - 1; call.worker >= 0; call.worker--) {
        assert_ok(entry->run(entry, in_place ? &shared : &in, &shared, &call));
    }
    assert_same_bits(&shared, &whole);
}

static void the_shares_give_the_bits_of_the_whole_call(void **state) {
    const int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(60); number++) {
        struct random random = random_stream((uint64_t)number);
        struct shape shape = {.batch = random_int(&random, 1, 3)};
        shape.seq = one_in(&random, 3) ? 1 : random_int(&random, 2, 20);
        shape.heads = random_int(&random, 1, 5);
        shape.dim = 2 * random_int(&random, 1, number % 10 == 3 ? 400 : 40);
        const int32_t workers = number % 10 == 0 ? 100 : 1 + number % 7;
        for (const struct entry *entry = new_entries(isa, shape); entry->name; entry++) {
            describe_case("%d: %s, %d workers", number, entry->name, workers);
            assert_shares_make_the_whole(&random, entry, shape, workers);
        }
        end_case();
    }
}

static int64_t count_written(const posenc_tensor *dense) {
    int64_t count = 0;
    for (int64_t i = 0; i < row_count(dense) * dense->dim; i++) {
        count += ((const float *)dense->data)[i] != 0;
    }
    return count;
}

static void no_worker_gets_most_of_a_large_call(void **state) {
    (void)state;
    enum { WORKERS = 4 };
    const struct shape shape = SHAPE(2, ENTRY_POSITIONS, 8, 64);
    struct random random = random_stream(0);
    const posenc_tensor in = random_tensor(&random, POSENC_F32, shape);
    for (const struct entry *entry = new_entries(POSENC_ISA_AUTO, shape); entry->name; entry++) {
        describe_case("%s", entry->name);
        const posenc_tensor out = new_tensor(POSENC_F32, entry->out);
        memset(out.data, 0, (size_t)(row_count(&out) * out.dim) * sizeof(float));
        int64_t written[WORKERS + 1] = {0};
        for (int32_t worker = 0; worker < WORKERS; worker++) {
            assert_ok(entry->run(entry, &in, &out, CALL(.worker = worker, .workers = WORKERS)));
            written[worker + 1] = count_written(&out);
        }
        for (int worker = 0; worker < WORKERS; worker++) {
            assert_near((double)(written[worker + 1] - written[worker]) / (double)written[WORKERS],
                        1.0 / WORKERS, 0.15);
        }
    }
}

static void every_worker_gets_the_same_refusal(void **state) {
    (void)state;
    const struct shape shape = SHAPE(1, 4, 2, 4);
    struct random random = random_stream(0);
    const posenc_tensor in = random_tensor(&random, POSENC_F32, shape);
    const posenc_tensor *ids = new_ids(POSENC_F64, 4, 1, DOUBLES(0, 1, 2, 1e10));
    for (const struct entry *entry = new_entries(POSENC_ISA_AUTO, shape); entry->name; entry++) {
        describe_case("%s", entry->name);
        const posenc_tensor out = new_tensor(POSENC_F32, entry->out);
        for (int32_t worker = 0; worker < 4; worker++) {
            assert_refused(
                entry->run(entry, &in, &out, CALL(.ids = ids, .worker = worker, .workers = 4)),
                RANGE, "position");
        }
        assert_refused(entry->run(entry, &in, &out, CALL(.worker = 1)), INVALID, "worker|1");
        assert_refused(entry->run(entry, &in, &out, CALL(.worker = 2, .workers = 2)), INVALID,
                       "worker|2");
        assert_refused(entry->run(entry, &in, &out, CALL(.worker = -1, .workers = 2)), INVALID,
                       "worker|-1");
        assert_refused(entry->run(entry, &in, &out, CALL(.threads = 2, .workers = 2)), INVALID,
                       "threads|2");
        assert_untouched(&out);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(the_shares_give_the_bits_of_the_whole_call),
        TEST(no_worker_gets_most_of_a_large_call),
        TEST(every_worker_gets_the_same_refusal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
