/* posenc_rope_move_rows against one shift, or one copy, for each move. */
#include "case.h"
#include "reference/quantised.h"
#include "step.h"

enum { HEADS = 3, DIM = 64, ROWS = 4, PAGES = 3, MOVES = 9 };

static posenc_rope_part random_cache(struct random *random, int64_t batch, bool paged) {
    const int32_t dtypes[] = {POSENC_F32,     POSENC_F16, POSENC_BF16,
                              POSENC_F8_E4M3, POSENC_I8,  POSENC_Q8_0};
    const int32_t dtype = dtypes[random_int(random, 0, 5)];
    const struct shape shape =
        paged ? SHAPE(PAGES, ROWS, HEADS, DIM) : SHAPE(batch, PAGES * ROWS, HEADS, DIM);
    posenc_rope_part part = PART(.in = random_tensor(random, POSENC_F32, shape),
                                 .out = new_tensor(dtype, shape), .no_rotation = 1, .scale = 1);
    if (dtype != POSENC_Q8_0 && one_in(random, 2)) {
        part.out.seq_stride = part.out_run = one_in(random, 2) ? 1 : 8;
        part.out.head_stride = DIM * shape.seq;
        part.out_run_stride = shape.seq * part.out_run;
    }
    if (reference_largest(dtype) != 0) {
        const bool fixed = one_in(random, 2);
        const posenc_tensor scales = new_tensor(
            POSENC_F32, fixed ? SHAPE(1, 1, HEADS, DIM) : SHAPE(shape.batch, shape.seq, HEADS, 1));
        fill_random(random, &scales, 0.01, 0.02);
        *(fixed ? &part.fixed_scales : &part.out_scales) = guarded_copy(&scales, sizeof scales);
    }
    run_part(new_rope(HALF_ROPE(.dim = 2, .cache_positions = -1)), part, CALL(.offset = 0));
    part.in = part.out;
    part.in_run = part.out_run;
    part.in_run_stride = part.out_run_stride;
    part.in_scales = part.out_scales;
    part.paged = paged;
    part.no_rotation = one_in(random, 3);
    part.hadamard = one_in(random, 4) ? 32 : 0;
    return part;
}

static posenc_tensor row_of(const posenc_tensor *view, bool paged, int64_t batch, int64_t row) {
    const posenc_tensor entry = slice_batch(view, paged ? row / ROWS : batch, 1);
    return slice_seq(&entry, paged ? row % ROWS : row, 1);
}

static void move_one(const posenc_rope *rope, const posenc_rope_part *cache, int64_t batch,
                     int64_t from, int64_t to, int64_t distance) {
    posenc_rope_part part = *cache;
    part.paged = 0;
    part.in = row_of(&cache->in, cache->paged, batch, from);
    part.out = row_of(&cache->in, cache->paged, batch, to);
    const bool copies = distance == 0 || cache->no_rotation;
    posenc_tensor scales[2];
    if (cache->in_scales) {
        scales[0] = row_of(cache->in_scales, cache->paged, batch, from);
        scales[1] = row_of(cache->in_scales, cache->paged, batch, to);
        part.in_scales = copies ? NULL : &scales[0];
        part.out_scales = copies ? NULL : &scales[1];
        if (copies) {
            copy_elements(&scales[0], &scales[1]);
        }
    }
    part.no_rotation = copies;
    run_part(rope, part, CALL(.operation = POSENC_OP_SHIFT, .offset = distance));
}

static void moves_are_made_in_their_order(void **state) {
    const int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(200); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        const posenc_rope *rope =
            new_rope(ROPE(.layout = layouts[number % ROTATION_COUNT], .dim = DIM, .isa = isa,
                          .amplitude = 1.5, .cache_positions = 2));
        const int64_t batch = 1 + number % 2;
        struct parts_case c = {.count = (size_t)random_int(&random, 1, MAX_PARTS)};
        for (size_t i = 0; i < c.count; i++) {
            c.parts[i] = random_cache(&random, batch, batch == 1 && one_in(&random, 2));
        }
        find_buffers(&c);
        const struct parts_case *expected = copy_of_case(&c);
        const bool has_ids = one_in(&random, 2);
        const int64_t offset = random_int(&random, -1, 1);
        int64_t from[MOVES];
        int64_t to[MOVES];
        int64_t distances[MOVES];
        for (int64_t m = 0; m < MOVES; m++) {
            from[m] = random_int(&random, 0, PAGES * ROWS - 1);
            to[m] = one_in(&random, 4) ? from[m] : random_int(&random, 0, PAGES * ROWS - 1);
            distances[m] = has_ids ? random_int(&random, -2, 2) : 0;
            for (size_t i = 0; i < c.count * (size_t)batch; i++) {
                move_one(rope, &expected->parts[i % c.count], (int64_t)(i / c.count), from[m],
                         to[m], offset + distances[m]);
            }
        }
        const posenc_tensor ids = posenc_tensor_bshd(distances, POSENC_I64, 1, MOVES, 1, 1);
        posenc_call call = *CALL(.operation = POSENC_OP_SHIFT, .offset = offset,
                                 .ids = has_ids ? &ids : NULL, .workers = number % 5);
        do {
            assert_ok(
                posenc_rope_move_rows(rope, c.parts, c.count, from, to, MOVES, &call, &last_error));
        } while (++call.worker < call.workers);
        assert_same_memory(&c, expected);
        end_case();
    }
}

static void every_layer_moves_in_one_call(void **state) {
    (void)state;
    enum { LAYERS = 60 };
    struct random random = random_stream(0);
    const posenc_tensor layers =
        random_tensor(&random, POSENC_F16, SHAPE(LAYERS, ROWS, HEADS, DIM));
    const posenc_tensor expected = clone_tensor(&layers);
    const posenc_tensor rows[] = {slice_seq(&expected, 3, 1), slice_seq(&expected, 1, 1)};
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM));
    const posenc_call *call = CALL(.operation = POSENC_OP_SHIFT, .offset = -2);
    assert_ok(posenc_rope_apply_ex(rope, &rows[0], &rows[1], 1, call, &last_error));
    static posenc_rope_part parts[LAYERS];
    for (int64_t i = 0; i < LAYERS; i++) {
        parts[i] = PART(.in = slice_batch(&layers, i, 1), .out = slice_batch(&layers, i, 1));
    }
    assert_ok(
        posenc_rope_move_rows(rope, parts, LAYERS, INT64S(3), INT64S(1), 1, call, &last_error));
    assert_ok(posenc_rope_move_rows(rope, parts, LAYERS, NULL, NULL, 0, call, &last_error));
    assert_same_bits(&layers, &expected);
}

static void bad_moves_are_refused(void **state) {
    (void)state;
    struct random random = random_stream(0);
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM));
    const posenc_tensor keys = random_tensor(&random, POSENC_F32, SHAPE(PAGES, ROWS, HEADS, DIM));
    const posenc_tensor values = random_tensor(&random, POSENC_F32, SHAPE(1, 5, HEADS, DIM));
    memset(keys.data, 0, 2 * sizeof(int64_t));
    const posenc_tensor before = clone_tensor(&keys);
    const posenc_tensor scales[] = {new_tensor(POSENC_F32, SHAPE(1, 5, HEADS, 1)),
                                    new_tensor(POSENC_F32, SHAPE(1, 5, HEADS, 1))};
#define assert_move_refused(status, words, change)                                                 \
    do {                                                                                           \
        posenc_rope_part parts[] = {PART(.in = keys, .out = keys, .paged = 1),                     \
                                    PART(.in = values, .out = values)};                            \
        const int64_t *from = (int64_t[]){1, 2};                                                   \
        const int64_t *to = (int64_t[]){0, 1};                                                     \
        size_t moves = 2;                                                                          \
        posenc_call call = *CALL(.operation = POSENC_OP_SHIFT, .offset = 1);                       \
        change;                                                                                    \
        assert_refused(posenc_rope_move_rows(rope, parts, 2, from, to, moves, &call, &last_error), \
                       status, words);                                                             \
    } while (0)
    assert_move_refused(RANGE, "from[1]|parts[1]|5", from = INT64S(1, 5));
    assert_move_refused(RANGE, "to[1]|-1", to = INT64S(1, -1));
    assert_move_refused(RANGE, "moves", moves = SIZE_MAX);
    assert_move_refused(RANGE, "2^32", call.offset = INT64_MAX);
    assert_move_refused(INVALID, "to is NULL", to = NULL);
    assert_move_refused(INVALID, "overlaps from", from = keys.data);
    assert_move_refused(INVALID, "shift", call.operation = POSENC_OP_FORWARD);
    assert_move_refused(INVALID, "parts[1].slots", parts[1].slots = from);
    assert_move_refused(INVALID, "parts[1].in", parts[1].in = clone_tensor(&values));
    assert_move_refused(INVALID, "parts[1]|batch", parts->paged = 0);
    assert_move_refused(INVALID, "overlaps", parts[1] = parts[0]);
    assert_move_refused(INVALID, "in_scales", parts[1].in.dtype = parts[1].out.dtype = POSENC_I8;
                        parts[1].in_scales = &scales[0]; parts[1].out_scales = &scales[1]);
    assert_move_refused(UNSUPPORTED, "norm", parts[1].norm = NORM(RMS, .epsilon = 0));
    assert_same_bits(&keys, &before);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(moves_are_made_in_their_order),
        TEST(every_layer_moves_in_one_call),
        TEST(bad_moves_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
