/* Overlaps that the checks must find, against a count of the bytes. */
#include "entries.h"

enum { TOKENS = 4, HEADS = 2, DIM = 4, PITCH = 24, MARGIN = 64 };
enum { IDS, STRIDED_IDS, KEY_IDS, OFFSETS, CU_SEQLENS, SLOTS, ARRAY_KINDS };

static const char *const array_names[] = {"ids",     "ids",        "key_ids",
                                          "offsets", "cu_seqlens", "slots"};

/* Writes a valid array of this kind at `address`, and returns a call that has it. */
static posenc_call call_with_array(int kind, void *address, posenc_tensor *array) {
    static const int64_t *slots;
    const int32_t dtype = kind == CU_SEQLENS || kind == STRIDED_IDS ? POSENC_I32 : POSENC_I64;
    const int64_t count = kind == OFFSETS ? 1 : kind == CU_SEQLENS ? 3 : TOKENS;
    const double *values = kind == CU_SEQLENS ? DOUBLES(0, 1, TOKENS) : DOUBLES(3, 0, 2, 1);
    *array = posenc_tensor_bshd(address, dtype, 1, count, 1, 1);
    array->seq_stride = kind == STRIDED_IDS ? 5 : 1;
    for (int64_t i = 0; i < count; i++) {
        set_element(array, 0, i, 0, 0, values[i]);
    }
    slots = address;
    return *CALL(.ids = kind <= STRIDED_IDS ? array : NULL,
                 .key_ids = kind == KEY_IDS ? array : NULL,
                 .offsets = kind == OFFSETS ? address : NULL,
                 .cu_seqlens = kind == CU_SEQLENS ? address : NULL,
                 .sequence_count = kind == CU_SEQLENS ? 2 : 0,
                 .slots = kind == SLOTS ? &slots : NULL);
}

static bool share_a_byte(const posenc_tensor *a, const posenc_tensor *b) {
    for (int64_t i = 0; i < row_count(a) * row_count(b); i++) {
        const char *first = row_address(a, row_at(a, i / row_count(b)));
        const char *second = row_address(b, row_at(b, i % row_count(b)));
        if (first < second + bytes_of(b->dtype, b->dim) &&
            second < first + bytes_of(a->dtype, a->dim)) {
            return true;
        }
    }
    return false;
}

/* Slides the array from before the output, through its first rows and their gaps, and past its end.
 */
static void assert_refused_inside_the_output_alone(const struct entry *entry,
                                                   const posenc_tensor *in, int kind) {
    const struct shape shape = entry->out;
    const size_t size = 2 * MARGIN + (size_t)(shape.seq * shape.heads * PITCH) * sizeof(float);
    char *memory = guarded_memory(size, GUARD_AFTER);
    char *before = guarded_memory(size, GUARD_AFTER);
    posenc_tensor out =
        posenc_tensor_bshd(memory + MARGIN, POSENC_F32, 1, shape.seq, shape.heads, PITCH);
    out.dim = shape.dim;
    posenc_tensor array;
    posenc_call call = call_with_array(kind, before, &array);
    memset(memory, 0, size);
    assert_ok(entry->run(entry, in, &out, &call));
    const posenc_tensor expected = clone_tensor(&out);
    for (size_t at = 0; at + MARGIN <= size; at += 8) {
        if (at > 256 && at + 256 < size) {
            continue;
        }
        describe_case("%s, with %s at byte %d", entry->name, array_names[kind], (int)at - MARGIN);
        memset(memory, 0, size);
        call = call_with_array(kind, memory + at, &array);
        memcpy(before, memory, size);
        if (share_a_byte(&out, &array)) {
            assert_refused(entry->run(entry, in, &out, &call), INVALID, "overlap");
            assert_non_null(strstr(last_error.message, array_names[kind]));
            assert_memory_equal(memory, before, size);
        } else {
            assert_ok(entry->run(entry, in, &out, &call));
            assert_same_bits(&out, &expected);
        }
    }
}

/* An array is checked before the stores and trusted after them. */
static void no_array_may_lie_in_an_output_but_in_its_gaps(void **state) {
    (void)state;
    for (int kind = 0; kind < ARRAY_KINDS; kind++) {
        struct random random = random_stream(0);
        const posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(1, TOKENS, HEADS, DIM));
        for (const struct entry *entry = new_entries(POSENC_ISA_AUTO, shape_of(&in)); entry->name;
             entry++) {
            if ((kind != KEY_IDS || entry->has_keys) && (kind != SLOTS || entry->has_slots)) {
                describe_case("%s, with %s", entry->name, array_names[kind]);
                assert_refused_inside_the_output_alone(entry, &in, kind);
            }
        }
        end_case();
    }
}

/* Ids 3, 0, 2 and 1, each `step` floats after the last. */
static const posenc_call *call_with_ids(float *first, int64_t step) {
    posenc_tensor *ids =
        CHANGED(posenc_tensor_bshd(first, POSENC_F32, 1, TOKENS, 1, 1), it.seq_stride = step);
    for (int64_t i = 0; i < TOKENS; i++) {
        set_element(ids, 0, i, 0, 0, DOUBLES(3, 0, 2, 1)[i]);
    }
    return guarded_copy(CALL(.ids = guarded_copy(ids, sizeof *ids)), sizeof(posenc_call));
}

static void no_array_may_lie_in_a_row_that_no_slot_names(void **state) {
    (void)state;
    enum { ROW = HEADS * DIM, POOL_ROWS = 6 };
    struct random random = random_stream(0);
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM));
    const posenc_tensor in = random_tensor(&random, POSENC_F32, SHAPE(1, TOKENS, HEADS, DIM));
    const int64_t *slots = INT64S(4, -1, 0, 2);
    for (int row = 0; row < 2 * POOL_ROWS; row++) {
        describe_case("row %d", row);
        const posenc_tensor pool =
            random_tensor(&random, POSENC_F32, SHAPE(1, POOL_ROWS, HEADS, DIM));
        float *inside = (float *)pool.data + row % POOL_ROWS * ROW;
        posenc_call call = *CALL(.slots = &slots);
        if (row < POOL_ROWS) {
            call.ids = call_with_ids(inside, 2)->ids;
        } else {
            call.slots = memcpy(inside, (const void *)&slots, sizeof slots);
        }
        const posenc_tensor before = clone_tensor(&pool);
        assert_refused(posenc_rope_apply_ex(rope, &in, &pool, 1, &call, &last_error), INVALID,
                       row < POOL_ROWS ? "overlaps call.ids" : "overlaps call.slots");
        assert_same_bits(&pool, &before);
    }
}

static void in_place_no_ids_may_lie_in_channels_that_stay(void **state) {
    (void)state;
    enum { WIDE = 8 };
    struct random random = random_stream(0);
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = WIDE, .rotary_start = 2, .rotary_dim = 4));
    const posenc_temperature *none =
        new_temperature(TEMPERATURE(.formula = POSENC_TEMPERATURE_NONE));
    const posenc_tensor x = random_tensor(&random, POSENC_F32, SHAPE(1, TOKENS, HEADS, WIDE));
    const posenc_call *call = call_with_ids((float *)x.data + 1, WIDE);
    assert_refused(posenc_temperature_apply_ex(none, &x, &x, call, &last_error), INVALID,
                   "overlap");
    assert_refused(posenc_rope_apply_ex(rope, &x, &x, 1, call, &last_error), INVALID, "overlap");
}

/* Neither view is dense, and their strides differ. */
static void every_encoder_finds_each_overlap_of_its_input_and_output(void **state) {
    (void)state;
    enum { FLOATS = 1024 };
    const struct shape shape = SHAPE(1, TOKENS, HEADS, DIM);
    float *memory = guarded_memory(FLOATS * sizeof(float), GUARD_AFTER);
    posenc_tensor in = posenc_tensor_bshd(memory + 64, POSENC_F32, 1, TOKENS, HEADS, 4 * DIM);
    in.dim = DIM;
    for (const struct entry *entry = new_entries(POSENC_ISA_AUTO, shape); entry->name; entry++) {
        const bool reads_input = !strstr(entry->name, "export");
        int refusals = 0;
        for (int start = 0; reads_input && start < 200; start++) {
            describe_case("%s, with its output at %d", entry->name, start);
            posenc_tensor out = posenc_tensor_bshd(memory + start, POSENC_F32, 1, entry->out.seq,
                                                   entry->out.heads, 6 * DIM);
            out.dim = entry->out.dim;
            memset(memory, 0, FLOATS * sizeof(float));
            const posenc_status status = entry->run(entry, &in, &out, CALL(.offset = 0));
            assert_int_equal(status, share_a_byte(&in, &out) ? POSENC_ERROR_INVALID : POSENC_OK);
            refusals += status != POSENC_OK;
        }
        assert_true(!reads_input || (refusals > 0 && refusals < 200));
    }
}

enum {
    MAX_VIEWS = 1024,
    WIDTH = 2,
    ROWS = 2,
    PLACES = 2 * MAX_VIEWS,
    COLUMNS = (PLACES + 1) * WIDTH
};

/* Views of one buffer: dense and one after another, or a few columns each of the same rows. */
struct crowd {
    size_t count;
    posenc_tensor in[MAX_VIEWS], out[MAX_VIEWS];
    float memory[ROWS * COLUMNS];
};

static void gather_crowd(struct random *random, struct crowd *crowd) {
    static int64_t places[PLACES];
    const bool interleaved = one_in(random, 2);
    const int64_t order = random_int(random, 0, 3); /* Rising, falling or shuffled. */
    crowd->count =
        one_in(random, 10) ? MAX_VIEWS : (size_t)random_int(random, 2, one_in(random, 2) ? 8 : 200);
    const int64_t used = 2 * (int64_t)crowd->count;
    for (int64_t i = 0; i < used; i++) {
        const int64_t other = order < 2 ? i : random_int(random, 0, i);
        places[i] = places[other];
        places[other] = order == 1 ? used - 1 - i : i;
    }
    for (size_t i = 0; i < 2 * crowd->count; i++) {
        posenc_tensor *view = i % 2 ? &crowd->out[i / 2] : &crowd->in[i / 2];
        *view = posenc_tensor_bshd(crowd->memory + places[i] * WIDTH * (interleaved ? 1 : ROWS),
                                   POSENC_F32, 1, ROWS, 1, WIDTH);
        view->seq_stride = interleaved ? COLUMNS : WIDTH;
        if (i % 2 && one_in(random, 3)) {
            *view = crowd->in[i / 2];
        }
    }
    /* One view moves onto another, or partly so. Between inputs that does no harm. */
    posenc_tensor *moved =
        (one_in(random, 2) ? crowd->in : crowd->out) + random_bits(random) % crowd->count;
    float *start =
        crowd->memory + random_int(random, 0, used - 1) * WIDTH * (interleaved ? 1 : ROWS);
    moved->data = one_in(random, 4) ? moved->data : start + random_int(random, 0, 1);
}

static bool is_in_conflict(const struct crowd *crowd) {
    static int writers[ROWS * COLUMNS];
    static int users[ROWS * COLUMNS];
    memset(writers, 0, sizeof writers);
    memset(users, 0, sizeof users);
    bool conflict = false;
    for (size_t i = 0; i < 2 * crowd->count; i++) {
        const bool writes = i % 2;
        const posenc_tensor *view = writes ? &crowd->out[i / 2] : &crowd->in[i / 2];
        for (int64_t j = 0; j < ROWS * WIDTH && (writes || view->data != crowd->out[i / 2].data);
             j++) {
            const ptrdiff_t at =
                (float *)view->data - crowd->memory + j / WIDTH * view->seq_stride + j % WIDTH;
            writers[at] += writes;
            users[at]++;
            conflict = conflict || (writers[at] > 0 && users[at] > 1);
        }
    }
    return conflict;
}

static void one_overlap_among_many_views_is_found(void **state) {
    (void)state;
    static struct crowd crowd;
    static posenc_rope_part parts[MAX_VIEWS];
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = WIDTH, .cache_positions = -1));
    const posenc_call *call = CALL(.offset = 1);
    const int cases = property_cases(1000);
    int conflicts = 0;
    for (int number = 0; number < cases; number++) {
        struct random random = random_stream((uint64_t)number);
        gather_crowd(&random, &crowd);
        describe_case("%d: %zu views", number, crowd.count);
        for (size_t i = 0; i < crowd.count; i++) {
            parts[i] =
                (posenc_rope_part){.size = sizeof *parts, .in = crowd.in[i], .out = crowd.out[i]};
        }
        if (is_in_conflict(&crowd)) {
            assert_refused(
                posenc_rope_apply_ex(rope, crowd.in, crowd.out, crowd.count, call, &last_error),
                INVALID, "overlap");
            assert_refused(posenc_rope_apply_parts(rope, parts, crowd.count, call, &last_error),
                           INVALID, "overlap");
            conflicts++;
        } else {
            assert_ok(
                posenc_rope_apply_ex(rope, crowd.in, crowd.out, crowd.count, call, &last_error));
            assert_ok(posenc_rope_apply_parts(rope, parts, crowd.count, call, &last_error));
        }
    }
    assert_in_range(conflicts, cases / 5, cases * 4 / 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(no_array_may_lie_in_an_output_but_in_its_gaps),
        TEST(no_array_may_lie_in_a_row_that_no_slot_names),
        TEST(in_place_no_ids_may_lie_in_channels_that_stay),
        TEST(every_encoder_finds_each_overlap_of_its_input_and_output),
        TEST(one_overlap_among_many_views_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
