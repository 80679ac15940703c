/* Calls need no more stack than common.h states, and on less they stop at its guard page. */
#include "core/fixtures.h"
#include "own_stack.h"
#include "parts/case.h"
#include "parts/step.h"
#include "tour.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { NARROW = 512, WIDEST_ROTATION = 8192 };

struct errand {
    const struct tour *tour;
    const posenc_rope *gather;
    const posenc_alibi *alibi;
    posenc_tensor large_in, large_out;
    const posenc_tensor *fractional_ids;
    int failures;
};

static void run_errand(void *argument) {
    struct errand *errand = argument;
    errand->failures = run_tour(errand->tour, &last_error);
    const posenc_tensor *in = &errand->large_in;
    const posenc_tensor *out = &errand->large_out;
    const posenc_call *call = CALL(.ids = errand->fractional_ids);
    errand->failures +=
        posenc_rope_apply_ex(errand->gather, in, out, 1, call, &last_error) != POSENC_OK;
    errand->failures +=
        posenc_alibi_apply_ex(errand->alibi, in, out, call, &last_error) != POSENC_OK;
}

/* A call that is large enough to be streamed has a buffer more. */
static size_t stack_for(int32_t isa, int64_t width, int64_t streamed_width) {
    const struct shape large = SHAPE(1, 2, (3 << 20) / streamed_width, streamed_width);
    struct errand errand = {
        .tour = new_tour(isa, width),
        .gather = new_rope(ROPE(.threads = 1, .isa = isa, .layout = POSENC_LAYOUT_COMPAT_GATHER,
                                .dim = large.dim, .cache_positions = 1)),
        .alibi = new_alibi(ALIBI(.threads = 1, .isa = isa, .heads = large.heads)),
        .large_in = new_tensor(POSENC_F32, large),
        .large_out = new_tensor(POSENC_F32, large),
        .fractional_ids = new_ids(POSENC_F32, large.seq, 1, DOUBLES(0.5, 7))};
    reset_last_error();
    const size_t used = stack_used_by(run_errand, &errand);
    check_ok(HERE, errand.failures);
    return used;
}

static void every_call_runs_on_128_kib(void **state) {
    require_plain_frames();
    assert_in_range(stack_for(require_isa(state), WIDEST_ROTATION, 4096), 1, WIDE_STACK);
}

static void heads_of_512_channels_run_on_32_kib(void **state) {
    require_plain_frames();
    assert_in_range(stack_for(require_isa(state), NARROW, NARROW), 1, NARROW_STACK);
}

enum { MAX_VIEWS = 1024, KEYS = 9000, STEPS = 40 };

/* What is large in another way than its heads, and what is no call on tensors. */
static struct {
    int32_t isa;
    const posenc_rope *rope;
    posenc_tensor views[MAX_VIEWS];
    posenc_rope_part parts[MAX_VIEWS];
    const posenc_alibi *alibi;
    const posenc_t5 *t5;
    const posenc_relative *relative[2]; /* without a class token, and with one */
    const posenc_rerope *rerope;
    posenc_tensor q, k, scores, weights, gradient, key_ids;
    const struct parts_case *steps[STEPS];
    const posenc_rope *step_ropes[STEPS];
    int surprises;
} chores;

static void expect(posenc_status expected, posenc_status status) {
    chores.surprises += status != expected;
}

static void create_and_refuse(const struct encoder *encoder) {
    posenc_error error;
    void *handle = NULL;
    struct encoder_setup setup = {
        .threads = 1, .isa = chores.isa, .heads = 1, .dim = NARROW, .positions = 8};
    expect(POSENC_OK, encoder->create(&setup, &handle, &error));
    const posenc_tensor ids = posenc_tensor_bshd(DOUBLES(1e300), POSENC_F64, 1, 1, 1, 1);
    expect(RANGE,
           encoder->apply_ex(handle, chores.views, chores.views + 1, CALL(.ids = &ids), &error));
    encoder->destroy(handle);
    setup.threads = -1;
    expect(INVALID, encoder->create(&setup, &handle, &error));
}

static void run_chores(void *argument) {
    (void)argument;
    posenc_error error;
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        create_and_refuse(encoder);
    }
    const posenc_call *call = CALL(.threads = 1);
    for (posenc_status status = POSENC_OK; status <= INVALID; status++) {
        expect(status, posenc_rope_apply_ex(chores.rope, chores.views, chores.views, MAX_VIEWS,
                                            call, &error));
        expect(status, posenc_rope_apply_parts(chores.rope, chores.parts, MAX_VIEWS, call, &error));
        chores.views[MAX_VIEWS - 1] = chores.parts[MAX_VIEWS - 1].out = chores.views[0];
    }
    for (int by_id = 0; by_id <= 1; by_id++) {
        const posenc_call *keys =
            CALL(.threads = 1, .offset = KEYS / 2, .key_ids = by_id ? &chores.key_ids : NULL);
        const posenc_tensor *scores = &chores.scores;
        expect(POSENC_OK,
               posenc_rerope_apply_ex(chores.rerope, &chores.q, &chores.k, scores, keys, &error));
        expect(POSENC_OK, posenc_alibi_apply_ex(chores.alibi, scores, scores, keys, &error));
        expect(POSENC_OK, posenc_t5_apply_ex(chores.t5, scores, scores, keys, &error));
        expect(POSENC_OK,
               posenc_t5_accumulate_gradient(chores.t5, scores, &chores.gradient, keys, &error));
        const posenc_relative_terms terms = {.size = sizeof terms,
                                             .table = by_id ? &chores.weights : NULL,
                                             .by_query = &chores.q,
                                             .by_key = &chores.k};
        const posenc_relative_gradients gradients = {.size = sizeof gradients,
                                                     .table = &chores.gradient};
        for (int i = 0; i < 2; i++) {
            expect(POSENC_OK, posenc_relative_apply_ex(chores.relative[i], &terms, scores, scores,
                                                       keys, &error));
            expect(POSENC_OK, posenc_relative_accumulate_gradient(
                                  chores.relative[i], &terms, scores, &gradients, keys, &error));
        }
    }
    for (int i = 0; i < STEPS; i++) {
        const struct parts_case *c = chores.steps[i];
        if (c) {
            expect(POSENC_OK, posenc_rope_apply_parts(chores.step_ropes[i], c->parts, c->count,
                                                      &c->call, &error));
        }
    }
}

static bool is_narrow(const struct parts_case *c) {
    bool narrow = c->options.dim <= NARROW;
    for (size_t i = 0; i < c->count; i++) {
        narrow = narrow && c->parts[i].in.dim <= NARROW;
    }
    return narrow;
}

static void so_do_creation_refusals_and_many_views_or_keys(void **state) {
    require_plain_frames();
    const int32_t isa = chores.isa = require_isa(state);
    struct random random = random_stream(0);
    const posenc_rope_options *options = HALF_ROPE(.isa = isa, .dim = NARROW, .cache_positions = 1);
    const posenc_tensor heads = new_tensor(POSENC_F32, SHAPE(1, 1, MAX_VIEWS, NARROW));
    for (int i = 0; i < MAX_VIEWS; i++) {
        const posenc_tensor view = chores.views[i] = slice_heads(&heads, 389 * i % MAX_VIEWS, 1);
        chores.parts[i] = (posenc_rope_part){
            .size = sizeof *chores.parts, .in = view, .out = view, .hadamard = i % 2 ? NARROW : 0};
    }
    const posenc_tensor weights = random_tensor(&random, POSENC_F32, SHAPE(1, 1024, 1, 1));
    chores.rope = new_rope(options);
    chores.alibi = new_alibi(ALIBI(.isa = isa, .heads = 1));
    chores.t5 = new_t5(T5(.isa = isa, .max_distance = KEYS, .weights = &weights));
    for (int i = 0; i < 2; i++) {
        chores.relative[i] =
            new_relative(RELATIVE_MAP(CLIPPED, .isa = isa, .highest = 400, .class_tokens = i));
    }
    chores.rerope = new_rerope(REROPE(.isa = isa, .window = 9, .leak = 2, .rope = options));
    chores.q = random_tensor(&random, POSENC_F32, SHAPE(1, 2, 1, NARROW));
    chores.k = *CHANGED(chores.q, it.seq = KEYS; it.seq_stride = 0);
    chores.key_ids =
        *CHANGED(*new_ids(POSENC_I32, 1, 1, DOUBLES(KEYS - 1)), it.seq = KEYS; it.seq_stride = 0);
    chores.scores = new_tensor(POSENC_F16, SHAPE(1, 2, 1, KEYS));
    chores.weights = weights;
    chores.gradient = clone_tensor(&weights);
    for (int i = 0; i < STEPS; i++) {
        const struct parts_case *c = random_parts_case(i);
        chores.steps[i] = is_narrow(c) ? c : NULL;
        chores.step_ropes[i] = new_rope(CHANGED(c->options, it.isa = isa; it.threads = 1));
    }
    chores.surprises = 0;
    assert_in_range(stack_used_by(run_chores, NULL), 1, NARROW_STACK);
    assert_int_equal(chores.surprises, 0);
}

struct relative_errand {
    const posenc_relative *relative;
    posenc_relative_terms terms;
    posenc_tensor scores;
    posenc_status status;
};

static void add_terms(void *argument) {
    struct relative_errand *errand = argument;
    errand->status =
        posenc_relative_apply(errand->relative, &errand->terms, NULL, &errand->scores, 0, NULL);
}

/* The largest tiles, with each set of terms. Scores of 24 MiB are streamed through a buffer more.
 */
static void so_do_the_relative_encoders_tiles(void **state) {
    require_plain_frames();
    enum { QUERIES = 256, HEADS = 24, TILE_KEYS = 2048, ROWS = 64 };
    struct relative_errand errand = {
        .relative = new_relative(
            RELATIVE_MAP(DEBERTA, .threads = 1, .isa = require_isa(state), .buckets = ROWS / 2))};
    const posenc_tensor all = new_tensor(POSENC_BF16, SHAPE(1, QUERIES, HEADS, TILE_KEYS));
    const posenc_tensor table = new_tensor(POSENC_BF16, SHAPE(1, ROWS, 1, HEADS));
    for (int has = 1; has < 4; has++) {
        const int64_t heads = has & 2 ? 1 : HEADS;
        const posenc_tensor by_query = {table.data, POSENC_BF16, 0, 1, QUERIES,
                                        heads,      ROWS,        0, 0, 0};
        errand.scores = slice_heads(&all, 0, heads);
        errand.terms = (posenc_relative_terms){
            .size = sizeof errand.terms,
            .table = has & 1 ? CHANGED(table, it.dim = heads) : NULL,
            .by_query = &by_query,
            .by_key = has & 2 ? CHANGED(by_query, it.seq = TILE_KEYS) : NULL,
            .gate = CHANGED(by_query, it.dim = 1)};
        assert_in_range(stack_used_by(add_terms, &errand), 1, NARROW_STACK);
        assert_int_equal(errand.status, POSENC_OK);
    }
}

enum { CACHES = 20, CACHE_TOKENS = 70, CACHE_HEADS = 2, WIDEST_RUNS = 2048 };

/* A call takes the most stack if it has many parts, tokens and stages, and runs on both sides. */
struct caches {
    const posenc_rope *rope, *shifter; /* Not every layout can shift. */
    posenc_rope_part stores[CACHES], moves[CACHES];
    const posenc_rope_plan *plan;
    posenc_part_arrays others[CACHES];
    const posenc_tensor *ids;
    int failures;
};

static void store_and_move(void *argument) {
    struct caches *c = argument;
    const posenc_call *shift = CALL(.operation = POSENC_OP_SHIFT, .offset = 1000);
    const posenc_status statuses[] = {
        posenc_rope_apply_parts(c->rope, c->stores, CACHES, CALL(.ids = c->ids), &last_error),
        posenc_rope_apply_parts(c->rope, c->stores, CACHES, CALL(.workers = 2), &last_error),
        posenc_rope_apply_parts(c->shifter, c->moves, CACHES, shift, &last_error),
        posenc_rope_plan_run(c->plan, RUN(.workers = 2), &last_error),
        posenc_rope_move_rows(c->shifter, c->moves, CACHES, INT64S(1), INT64S(0), 1, shift,
                              &last_error)};
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        c->failures += statuses[i] != POSENC_OK;
    }
}

static void store_to_other_buffers(void *argument) {
    struct caches *c = argument;
    c->failures += posenc_rope_plan_run(c->plan, RUN(.parts = c->others), &last_error) != POSENC_OK;
}

static void assert_caches_fit(int32_t isa, int32_t layout, int64_t dim, int64_t rotated,
                              size_t stack) {
    static struct caches c;
    static int64_t slots[CACHE_TOKENS];
    static double ids[CACHE_TOKENS * 2];
    for (int64_t i = 0; i < CACHE_TOKENS; i++) {
        slots[i] = i;
        ids[2 * i] = 0.5;
    }
    const int32_t dtypes[] = {POSENC_F32, POSENC_BF16, POSENC_F8_E4M3, POSENC_Q4_0};
    const struct shape shape = SHAPE(1, CACHE_TOKENS, CACHE_HEADS, dim);
    const posenc_tensor in = new_tensor(POSENC_F32, shape);
    const posenc_tensor weight = new_tensor(POSENC_F16, SHAPE(1, 1, 1, dim));
    const posenc_norm *norm = NORM(RMS, .weight = &weight);
    for (int i = 0; i < CACHES; i++) {
        posenc_rope_part part =
            PART(.in = in, .out = new_tensor(dtypes[i % 4], shape), .slots = slots, .in_run = 2,
                 .in_run_stride = 2, .hadamard = 32, .norm = i / 4 % 2 ? norm : NULL,
                 .no_rotation = i / 8 % 2);
        part.out.seq_stride = part.out_run = dtype_block(part.out.dtype);
        part.out.head_stride = CACHE_TOKENS * dim;
        part.out_run_stride = CACHE_TOKENS * part.out_run;
        c.stores[i] = part;
        c.moves[i] =
            *CHANGED(part, it.in = it.out; it.in_run = it.out_run;
                     it.in_run_stride = it.out_run_stride; it.slots = NULL; it.norm = NULL);
        c.others[i] = ARRAYS(.slots = guarded_copy(slots, sizeof slots));
    }
    c.rope =
        new_rope(ROPE(.threads = 1, .isa = isa, .layout = layout, .dim = dim, .rotary_dim = rotated,
                      .cache_positions = 1, .axis_count = 2, .axis_layout = POSENC_AXES_SECTIONS,
                      .sections = INT32S(1, (int32_t)rotated / 2 - 1)));
    c.shifter = new_rope(HALF_ROPE(.threads = 1, .isa = isa, .dim = dim, .rotary_dim = rotated,
                                   .cache_positions = 1));
    c.plan = new_plan(c.rope, c.stores, CACHES, CALL(.offset = 0));
    c.ids = new_ids(POSENC_F64, CACHE_TOKENS, 2, ids);
    c.failures = 0;
    assert_in_range(stack_used_by(store_and_move, &c), 1, stack);
    /* plan.h allows such a run 1 KiB more for each part. */
    assert_in_range(stack_used_by(store_to_other_buffers, &c), 1, stack + CACHES * 1024);
    check_ok(HERE, c.failures);
    end_case();
}

static void so_do_caches_in_runs_with_their_plans_and_moves(void **state) {
    require_plain_frames();
    const int32_t isa = require_isa(state);
    for (int64_t dim = 128; dim <= NARROW; dim *= 2) {
        assert_caches_fit(isa, POSENC_LAYOUT_HALF, dim, dim, NARROW_STACK);
        assert_caches_fit(isa, POSENC_LAYOUT_COMPAT_GATHER, dim, dim / 2, NARROW_STACK);
    }
    assert_caches_fit(isa, POSENC_LAYOUT_COMPAT_GATHER, NARROW, NARROW, NARROW_STACK);
    assert_caches_fit(isa, POSENC_LAYOUT_HALF, WIDEST_RUNS, WIDEST_RUNS, WIDE_STACK);
}

struct fiber {
    const struct tour *tour;
    int stopped, jumped;
};

static sigjmp_buf escape;

static void on_fault(int signal) {
    siglongjmp(escape, signal);
}

/* Whether the call was stopped by a fault. */
static bool faults(const struct tour *tour, int call) {
    if (sigsetjmp(escape, 1) != 0) {
        return true;
    }
    run_tour_call(tour, call, NULL);
    return false;
}

/* Plants a guard page in this thread's stack, at another depth for each call. */
static void run_before_guard_pages(void *argument) {
    static unsigned char signal_stack[1 << 16];
    static unsigned char untouched[WIDE_STACK];
    struct fiber *fiber = argument;
    memset(untouched, UNTOUCHED_BYTE, sizeof untouched);
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *top = __builtin_frame_address(0);
    top -= (uintptr_t)top % page;
    const size_t step = 1 + 31 / (size_t)property_cases(6);
    struct sigaction before;
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK},
              &before);
    for (int call = 0, length = tour_length(fiber->tour); call < length; call++) {
        for (size_t pages = 2 + (size_t)call % step; pages * page < WIDE_STACK; pages += step) {
            unsigned char *guard = top - pages * page;
            memset(guard - sizeof untouched, UNTOUCHED_BYTE, sizeof untouched);
            mprotect(guard, page, PROT_NONE);
            fiber->stopped += faults(fiber->tour, call);
            mprotect(guard, page, PROT_READ | PROT_WRITE);
            fiber->jumped += memcmp(guard - sizeof untouched, untouched, sizeof untouched) != 0;
        }
    }
    sigaction(SIGSEGV, &before, NULL);
}

static void no_call_jumps_a_guard_page(void **state) {
    require_plain_frames();
    struct fiber fiber = {.tour = new_tour(require_isa(state), WIDEST_ROTATION)};
    /* This also has the loader bind every function, which it does in a frame of its own. */
    assert_ok(run_tour(fiber.tour, &last_error));
    stack_used_by(run_before_guard_pages, &fiber);
    print_message("%d calls stopped at a guard page.\n", fiber.stopped);
    assert_near(fiber.jumped, 0, 0);
    assert_true(fiber.stopped > 0 || sysconf(_SC_PAGESIZE) > NARROW_STACK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(every_call_runs_on_128_kib),
        ISA_TESTS(heads_of_512_channels_run_on_32_kib),
        ISA_TESTS(so_do_creation_refusals_and_many_views_or_keys),
        ISA_TESTS(so_do_the_relative_encoders_tiles),
        ISA_TESTS(so_do_caches_in_runs_with_their_plans_and_moves),
        ISA_TESTS(no_call_jumps_a_guard_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
