/* The widest rotation fits the 128 KiB stack that musl gives a thread. */
#include "core/fixtures.h"
#include "sanitizers.h"
#include "tour.h"

#include <pthread.h>

enum { PROMISED_STACK = 128 << 10, WIDEST_ROTATION = 8192 };

struct errand {
    const struct tour *tour;
    const posenc_rope *gather;
    const posenc_alibi *alibi;
    posenc_tensor large_in, large_out;
    const posenc_tensor *fractional_ids;
    int failures;
};

/* A call that is large enough to be streamed has a buffer more. These two are then the deepest. */
static struct errand new_errand(int32_t isa) {
    enum { TOKENS = 2, HEADS = 768, DIM = 4096 };
    return (struct errand){
        .tour = new_tour(isa, WIDEST_ROTATION),
        .gather = new_rope(ROPE(.threads = 1, .isa = isa, .layout = POSENC_LAYOUT_COMPAT_GATHER,
                                .dim = DIM, .cache_positions = 1)),
        .alibi = new_alibi(ALIBI(.threads = 1, .isa = isa, .heads = HEADS)),
        .large_in = new_tensor(POSENC_F32, SHAPE(1, TOKENS, HEADS, DIM)),
        .large_out = new_tensor(POSENC_F32, SHAPE(1, TOKENS, HEADS, DIM)),
        .fractional_ids = new_ids(POSENC_F32, TOKENS, 1, DOUBLES(0.5, 7))};
}

static void *run_errand(void *argument) {
    struct errand *errand = argument;
    errand->failures = run_tour(errand->tour, &last_error);
    const posenc_tensor *in = &errand->large_in;
    const posenc_tensor *out = &errand->large_out;
    const posenc_call *call = CALL(.ids = errand->fractional_ids);
    errand->failures +=
        posenc_rope_apply_ex(errand->gather, in, out, 1, call, &last_error) != POSENC_OK;
    errand->failures +=
        posenc_alibi_apply_ex(errand->alibi, in, out, call, &last_error) != POSENC_OK;
    return NULL;
}

static void every_call_runs_on_a_small_stack(void **state) {
    int32_t isa = require_isa(state);
    if (SANITIZED) {
        skip_because("a sanitizer enlarges every frame");
    }
    struct errand errand = new_errand(isa);
    /* The stack is far larger than promised, and is then measured: a large frame could jump over
     * a guard page unnoticed. */
    size_t size = (size_t)16 * PROMISED_STACK;
    unsigned char *stack = guarded_memory(size, GUARD_BEFORE);
    pthread_attr_t attributes;
    pthread_t thread;
    reset_last_error();
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstack(&attributes, stack, size), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_errand, &errand), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
    check_ok(HERE, errand.failures);

    size_t unused = 0;
    while (stack[unused] == UNTOUCHED_BYTE) {
        unused++;
    }
    print_message("The thread used %zu KiB of stack.\n", (size - unused + 1023) / 1024);
    assert_in_range(size - unused, 1, PROMISED_STACK);
}

int main(void) {
    const struct CMUnitTest tests[] = {ISA_TESTS(every_call_runs_on_a_small_stack)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
