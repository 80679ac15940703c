/* Each way to spoil a valid fused step gets its status, a message that names the part and the
 * cause, and no byte written. */
#include "step.h"

enum { TOKENS = 3, HEADS = 2, DIM = 64, PAGES = 2, PAGE_ROWS = 4, ROWS = PAGES * PAGE_ROWS };
enum { WIDEST = 8192 };

/* Q is valid and comes first, so a refusal of K must be found before Q is written. */
static struct {
    float q[TOKENS * HEADS * DIM], k[TOKENS * HEADS * DIM];
    float cache[ROWS * HEADS * DIM], scales[ROWS * HEADS], in_scales[ROWS * HEADS];
    float weight[2 * HEADS * DIM], bias[2 * HEADS * DIM];
    float wide[2][TOKENS * (WIDEST + 2)];
    int64_t slots[TOKENS], positions[TOKENS];
    int32_t starts[2];
} memory;

static const posenc_rope *rope;
static posenc_call call;
static posenc_rope_part parts[2], *const q = &parts[0], *const k = &parts[1];
static posenc_norm norm;
static posenc_tensor weight, bias, scales, in_scales, ids;

static posenc_tensor tokens_at(const void *data, int32_t dtype, int64_t dim) {
    return posenc_tensor_bshd(data, dtype, 1, TOKENS, HEADS, dim);
}

static posenc_status run(void) {
    return posenc_rope_apply_parts(rope, parts, COUNT_OF(parts), &call, &last_error);
}

static void make_valid_step(void) {
    end_case();
    memset(&memory, 0x3c, sizeof memory);
    memcpy(memory.slots, INT64S(6, -1, 1), sizeof memory.slots);
    memcpy(memory.positions, INT64S(1, 2, 3), sizeof memory.positions);
    memcpy(memory.starts, INT32S(0, TOKENS), sizeof memory.starts);
    rope = new_rope(HALF_ROPE(.dim = DIM, .cache_positions = -1));
    call = *CALL(.offset = 5);
    weight = posenc_tensor_bshd(memory.weight, POSENC_F32, 1, 1, 1, DIM);
    bias = posenc_tensor_bshd(memory.bias, POSENC_F32, 1, 1, HEADS, DIM);
    scales = posenc_tensor_bshd(memory.scales, POSENC_F32, PAGES, PAGE_ROWS, HEADS, 1);
    in_scales = tokens_at(memory.in_scales, POSENC_F32, 1);
    ids = posenc_tensor_bshd(memory.positions, POSENC_I64, 1, TOKENS, 1, 1);
    norm = *NORM(RMS, .weight = &weight, .bias = &bias);
    *q = PART(.in = tokens_at(memory.q, POSENC_F32, DIM),
              .out = tokens_at(memory.q, POSENC_F32, DIM));
    *k = PART(.in = tokens_at(memory.k, POSENC_F32, DIM),
              .out = posenc_tensor_bshd(memory.cache, POSENC_F8_E4M3, PAGES, PAGE_ROWS, HEADS, DIM),
              .paged = 1, .slots = memory.slots, .norm = &norm, .hadamard = 32,
              .out_scales = &scales);
}

static void check_refusal(struct site site, posenc_status status, const char *cause) {
    const void *before = guarded_copy(&memory, sizeof memory);
    reset_last_error();
    check_refused(site, run(), status, cause);
    if (call.workers == 0) {
        call.workers = 3;
        for (call.worker = 0; call.worker < call.workers; call.worker++) {
            reset_last_error();
            check_refused(site, run(), status, cause);
        }
    }
    if (memcmp(before, (const char *)&memory, sizeof memory) != 0) {
        fail_at(site, "A call that was refused wrote something.");
    }
}

/* The arguments after the cause are the changes that spoil the step. */
#define REFUSED(status, cause, ...)                                                                \
    (make_valid_step(), __VA_ARGS__, check_refusal(HERE, status, cause))
#define K_REFUSED(status, cause, ...) REFUSED(status, "parts[1]|" cause, __VA_ARGS__)
#define ACCEPTED(...) (make_valid_step(), __VA_ARGS__, assert_ok(run()))

static void store_as(int32_t dtype) {
    k->out.dtype = dtype;
    k->out_scales = NULL;
}

static void load_with_scales(void) {
    k->in.dtype = POSENC_I8;
    k->in_scales = &in_scales;
}

static void work_in_place(void) {
    *k = PART(.in = k->in, .out = k->in);
}

static void copy_heads_of(int64_t dim) {
    *k = PART(.in = posenc_tensor_bshd(memory.wide[0], POSENC_F32, 1, TOKENS, 1, dim),
              .out = posenc_tensor_bshd(memory.wide[1], POSENC_F16, 1, TOKENS, 1, dim),
              .no_rotation = 1);
}

/* With one scale forgotten, a shift would store values that the other no longer describes. */
static void a_part_in_place_has_both_scales_or_neither(void **state) {
    (void)state;
    K_REFUSED(INVALID, "out_scales is NULL", load_with_scales(), work_in_place(),
              k->in_scales = &in_scales);
    K_REFUSED(INVALID, "in_scales is NULL", load_with_scales(), work_in_place(),
              k->out_scales = &in_scales);
    ACCEPTED(load_with_scales(), work_in_place(), k->in_scales = k->out_scales = &in_scales);
}

static void the_arguments_are_checked(void **state) {
    (void)state;
    ACCEPTED((void)0);
    assert_refused(posenc_rope_apply_parts(rope, NULL, 2, &call, &last_error), INVALID,
                   "parts|NULL");
    assert_refused(posenc_rope_apply_parts(rope, parts, 2, NULL, &last_error), INVALID,
                   "call|NULL");
    assert_refused(posenc_rope_apply_parts(rope, parts, 1025, &call, &last_error), RANGE,
                   "count|1025");
    assert_int_equal(posenc_rope_apply_parts(NULL, parts, 2, &call, NULL), INVALID);
    REFUSED(INVALID, "handle|NULL", rope = NULL);
    REFUSED(INVALID, "slots", call.slots = (const int64_t *const[]){NULL, memory.slots});
    REFUSED(INVALID, "key_offset", call.key_offset = 1);
    REFUSED(INVALID, "operation|4", call.operation = 4);
    REFUSED(RANGE, "position", call.offset = MAX_POSITION);
    REFUSED(RANGE, "position", call.ids = &ids, memory.positions[TOKENS - 1] = 2 * MAX_POSITION);
    REFUSED(INVALID, "worker|3", call.workers = 3, call.worker = 3);
    REFUSED(INVALID, "worker|-1", call.workers = 3, call.worker = -1);
    REFUSED(INVALID, "workers|-1", call.workers = -1);
    REFUSED(INVALID, "threads|2", call.workers = 3, call.threads = 2);
}

static void a_parts_fields_are_checked(void **state) {
    (void)state;
    REFUSED(INVALID, "parts[0]|size", q->size = 0);
    K_REFUSED(INVALID, "size", k->size = 8);
    K_REFUSED(INVALID, "size", k->size += 8);
    K_REFUSED(INVALID, "paged|2", k->paged = 2);
    K_REFUSED(INVALID, "no_rotation|2", k->no_rotation = 2);
    K_REFUSED(INVALID, "hadamard|-32", k->hadamard = -32);
    K_REFUSED(INVALID, "hadamard|24", copy_heads_of(48), k->hadamard = 24);
    K_REFUSED(INVALID, "hadamard|128", k->hadamard = 128);
    K_REFUSED(INVALID, "scale|nan", k->scale = NOT_A_NUMBER);
    K_REFUSED(INVALID, "scale|inf", k->scale = ENDLESS);
}

static void longer_structs_are_accepted_while_their_tails_are_zero(void **state) {
    (void)state;
    make_valid_step();
    struct {
        posenc_norm norm;
        int64_t tail;
    } longer_norm = {norm, 0};
    struct {
        posenc_rope_part part;
        int64_t tail;
    } longer[] = {{*q, 0}, {*k, 0}};
    longer_norm.norm.size = sizeof longer_norm;
    longer[0].part.size = longer[1].part.size = sizeof *longer;
    longer[1].part.norm = &longer_norm.norm;
    assert_ok(run());
    const void *expected = guarded_copy(&memory, sizeof memory);
    memset(memory.q, 0x3c, sizeof memory.q);
    memset(memory.cache, 0x3c, sizeof memory.cache);
    assert_ok(posenc_rope_apply_parts(rope, &longer->part, 2, &call, &last_error));
    assert_memory_equal(&memory, expected, sizeof memory);
    longer_norm.tail = 1;
    assert_refused(posenc_rope_apply_parts(rope, &longer->part, 2, &call, &last_error), UNSUPPORTED,
                   "parts[1]|norm");
    longer_norm.tail = 0;
    longer[1].tail = 1;
    assert_refused(posenc_rope_apply_parts(rope, &longer->part, 2, &call, &last_error), UNSUPPORTED,
                   "parts[1]");
}

static void views_are_checked(void **state) {
    (void)state;
    K_REFUSED(INVALID, "in.data|NULL", k->in.data = NULL);
    K_REFUSED(INVALID, "out.data|NULL", k->out.data = NULL);
    K_REFUSED(INVALID, "in.dtype", k->in.dtype = POSENC_I32);
    K_REFUSED(INVALID, "out.dtype|12", store_as(12));
    K_REFUSED(INVALID, "in.dim|32", k->in.dim = k->out.dim = 32);
    K_REFUSED(INVALID, "in.seq|2", k->in.seq = 2);
    K_REFUSED(INVALID, "out.heads|1", k->out.heads = 1);
    K_REFUSED(INVALID, "out.dim|32", k->no_rotation = 1, k->out.dim = 32);
    K_REFUSED(INVALID, "out|seq 2", copy_heads_of(DIM), k->out.seq = 2);
}

static void only_a_plain_part_may_be_wider_than_8192(void **state) {
    (void)state;
    ACCEPTED(copy_heads_of(WIDEST + 2));
    ACCEPTED(copy_heads_of(WIDEST), k->hadamard = 2);
    K_REFUSED(RANGE, "dim|8194", copy_heads_of(WIDEST + 2), k->hadamard = 2);
    K_REFUSED(RANGE, "dim|8194", copy_heads_of(WIDEST + 2), k->out.dtype = POSENC_F8_E5M2);
}

static void no_block_may_be_split(void **state) {
    (void)state;
    for (int32_t dtype = POSENC_Q8_0; dtype <= POSENC_Q4_0; dtype++) {
        ACCEPTED(store_as(dtype));
        K_REFUSED(INVALID, "out|block|dim 48|32", copy_heads_of(48), k->out.dtype = dtype);
        K_REFUSED(INVALID, "in|block|dim 48|32", copy_heads_of(48), k->in.dtype = dtype);
        K_REFUSED(INVALID, "out|block|stride|80|32", store_as(dtype), k->out.head_stride = 80,
                  k->out.seq_stride = 160, k->out.batch_stride = 640);
        K_REFUSED(INVALID, "out|block|stride|130|32", store_as(dtype), k->out.seq_stride = 130,
                  k->out.batch_stride = 640);
        K_REFUSED(INVALID, "out|block|stride|520|32", store_as(dtype), k->out.batch_stride = 520);
        K_REFUSED(INVALID, "in|block|stride|130|32", k->in.dtype = dtype, k->in.seq_stride = 130);
        K_REFUSED(INVALID, "out.data|align", store_as(dtype),
                  k->out.data = (char *)memory.cache + 1);
    }
}

static void slots_are_checked(void **state) {
    (void)state;
    ACCEPTED(memory.slots[2] = ROWS - 1);
    K_REFUSED(RANGE, "slots[2]|8", memory.slots[2] = ROWS);
    K_REFUSED(RANGE, "slots[2]|-2", memory.slots[2] = -2);
    K_REFUSED(RANGE, "slots[0]", memory.slots[0] = INT64_MAX);
    K_REFUSED(RANGE, "slots[0]", memory.slots[0] = INT64_MIN);
    K_REFUSED(RANGE, "slots[0]|6", store_as(POSENC_F16), k->paged = 0, k->out.batch = 1);
    K_REFUSED(RANGE, "slots[0]|6", store_as(POSENC_F16), k->out.seq = 0);
    K_REFUSED(INVALID, "out.batch|2", store_as(POSENC_F16), k->paged = 0);
    K_REFUSED(INVALID, "paged|slots", k->slots = NULL);
    K_REFUSED(INVALID, "slots[2]|in place", work_in_place(), k->slots = memory.slots,
              memory.slots[0] = 0);
}

static void a_norm_is_checked(void **state) {
    (void)state;
    K_REFUSED(INVALID, "norm|size", norm.size = 0);
    K_REFUSED(INVALID, "kind|0", norm.kind = 0);
    K_REFUSED(INVALID, "kind|3", norm.kind = 3);
    K_REFUSED(INVALID, "epsilon|-1", norm.epsilon = -1);
    K_REFUSED(INVALID, "epsilon|nan", norm.epsilon = NOT_A_NUMBER);
    K_REFUSED(INVALID, "epsilon|inf", norm.epsilon = ENDLESS);
    K_REFUSED(INVALID, "across_heads|2", norm.across_heads = 2);
    K_REFUSED(INVALID, "after_rotation|-1", norm.after_rotation = -1);
    K_REFUSED(INVALID, "weight_offset", norm.weight = NULL, norm.weight_offset = 1);
    K_REFUSED(INVALID, "weight_offset|nan", norm.weight_offset = NOT_A_NUMBER);
    K_REFUSED(INVALID, "weight.data|NULL", weight.data = NULL);
    K_REFUSED(INVALID, "weight.dtype", weight.dtype = POSENC_I8);
    K_REFUSED(INVALID, "weight.dim|32", weight.dim = 32);
    K_REFUSED(INVALID, "weight.heads|3", weight.heads = 3);
    K_REFUSED(INVALID, "weight.seq|3", weight.seq = TOKENS);
    K_REFUSED(INVALID, "bias.batch|2", bias.batch = 2);
    K_REFUSED(INVALID, "bias.dtype", bias.dtype = POSENC_F64);
    K_REFUSED(INVALID, "bias.heads|0", bias.heads = 0);
}

static void scales_are_checked(void **state) {
    (void)state;
    ACCEPTED(load_with_scales());
    K_REFUSED(INVALID, "out_scales", k->out.dtype = POSENC_F16);
    K_REFUSED(INVALID, "out_scales", k->out.dtype = POSENC_Q8_0);
    K_REFUSED(INVALID, "out_scales.data|NULL", scales.data = NULL);
    K_REFUSED(INVALID, "out_scales.dtype", scales.dtype = POSENC_F16);
    K_REFUSED(INVALID, "out_scales.batch|1", scales.batch = 1);
    K_REFUSED(INVALID, "out_scales.seq|3", scales.seq = TOKENS);
    K_REFUSED(INVALID, "out_scales.heads|1", scales.heads = 1);
    K_REFUSED(INVALID, "out_scales.dim|0", scales.dim = 0);
    K_REFUSED(INVALID, "in_scales", k->in_scales = &in_scales);
    K_REFUSED(INVALID, "in_scales.dtype", load_with_scales(), in_scales.dtype = POSENC_BF16);
    K_REFUSED(INVALID, "in_scales.seq|2", load_with_scales(), in_scales.seq = 2);
}

static void an_int8_store_needs_a_scale(void **state) {
    (void)state;
    K_REFUSED(INVALID, "int8|scale", store_as(POSENC_I8));
    K_REFUSED(INVALID, "int8|scale", store_as(POSENC_I8), k->norm = NULL, k->no_rotation = 1);
    K_REFUSED(INVALID, "int8|scale", store_as(POSENC_I8), k->in.dtype = POSENC_I8);
    K_REFUSED(INVALID, "int8|scale", store_as(POSENC_I8), k->norm = NULL, load_with_scales());
    ACCEPTED(store_as(POSENC_I8), k->scale = 1);
    ACCEPTED(k->out.dtype = POSENC_I8);
    ACCEPTED(store_as(POSENC_I8), k->in.dtype = POSENC_I8, k->norm = NULL);
}

static void pack_keys(void) {
    k->out.seq_stride = k->out_run = 16;
    k->out.head_stride = DIM * PAGE_ROWS;
    k->out_run_stride = PAGE_ROWS * 16;
}

static void runs_are_checked(void **state) {
    (void)state;
    ACCEPTED(pack_keys());
    K_REFUSED(INVALID, "out_run|24", pack_keys(), k->out_run = 24);
    K_REFUSED(INVALID, "out_run|-16", pack_keys(), k->out_run = -16);
    K_REFUSED(INVALID, "out_run|0", pack_keys(), k->out_run = 0);
    K_REFUSED(INVALID, "in_run|0", k->in_run_stride = 8);
    K_REFUSED(INVALID, "out_run|blocks", store_as(POSENC_Q8_0), k->out_run = 16,
              k->out_run_stride = 32);
    K_REFUSED(INVALID, "overlaps itself", pack_keys(), k->out_run_stride--);
    K_REFUSED(INVALID, "overlaps itself", pack_keys(), k->out_run_stride = 0);
    K_REFUSED(RANGE, "out_run_stride", pack_keys(), k->out_run_stride = INT64_MIN);
    K_REFUSED(RANGE, "in_run_stride", k->in_run = 1, k->in_run_stride = INT64_C(1) << 44);
    K_REFUSED(RANGE, "2048", copy_heads_of(2050), k->in_run = 2, k->in_run_stride = 2);
    /* Only the second run reaches Q. */
    K_REFUSED(INVALID, "overlap", k->in_run = DIM / 2,
              k->in_run_stride = -(int64_t)COUNT_OF(memory.q));
    K_REFUSED(INVALID, "overlap", store_as(POSENC_F32), work_in_place(), k->in_run = 1,
              k->in_run_stride = 2);
}

static void fix_scales(void) {
    k->out_scales = NULL;
    k->fixed_scales = &scales;
    scales = posenc_tensor_bshd(memory.scales, POSENC_F32, 1, 1, HEADS, 1);
}

static void fixed_and_rounded_scales_are_checked(void **state) {
    (void)state;
    ACCEPTED(fix_scales(), k->out.dtype = POSENC_I8);
    K_REFUSED(INVALID, "fixed_scales|neither", fix_scales(), k->out.dtype = POSENC_F16);
    K_REFUSED(INVALID, "fixed_scales|neither", k->fixed_scales = &weight);
    K_REFUSED(INVALID, "fixed_scales.dtype", fix_scales(), scales.dtype = POSENC_F16);
    K_REFUSED(INVALID, "fixed_scales.seq", fix_scales(), scales.seq = 2);
    K_REFUSED(INVALID, "fixed_scales.heads", fix_scales(), scales.heads = 3);
    K_REFUSED(INVALID, "fixed_scales.dim", fix_scales(), scales.dim = 2);
    K_REFUSED(INVALID, "fixed_scales|overlap", fix_scales(), scales.data = memory.cache + 9);
    K_REFUSED(INVALID, "least_scale|out_scales", fix_scales(), k->least_scale = 1);
    K_REFUSED(INVALID, "power_of_two_scales|out_scales", fix_scales(), k->power_of_two_scales = 1);
    K_REFUSED(INVALID, "least_scale|2^127", k->least_scale = 3e38);
    K_REFUSED(INVALID, "least_scale|-1", k->least_scale = -1);
    K_REFUSED(INVALID, "least_scale|nan", k->least_scale = NOT_A_NUMBER);
    K_REFUSED(INVALID, "power_of_two_scales|2", k->power_of_two_scales = 2);
    K_REFUSED(INVALID, "reserved", k->reserved = 1);
    K_REFUSED(INVALID, "reserved_pointer", k->reserved_pointer = k);
}

static void parts_of_release_1_1_are_read_no_further_than_their_size(void **state) {
    (void)state;
    enum { SIZE = offsetof(posenc_rope_part, out_run) };
    make_valid_step();
    const void *before = guarded_copy(&memory, sizeof memory);
    assert_ok(run());
    const void *expected = guarded_copy(&memory, sizeof memory);
    char *older = guarded_memory(2 * SIZE, GUARD_AFTER);
    q->size = k->size = SIZE;
    memcpy(older, q, SIZE);
    memcpy(older + SIZE, k, SIZE);
    posenc_rope_plan *plan = NULL;
    assert_ok(posenc_rope_plan_create(rope, (void *)older, 2, &call, &plan, &last_error));
    for (int planned = 0; planned < 2; planned++) {
        memcpy(&memory, before, sizeof memory);
        assert_ok(planned ? posenc_rope_plan_run(plan, &(posenc_run){.size = sizeof(posenc_run)},
                                                 &last_error)
                          : posenc_rope_apply_parts(rope, (void *)older, 2, &call, &last_error));
        assert_memory_equal(&memory, expected, sizeof memory);
    }
    posenc_rope_plan_destroy(plan);
    REFUSED(INVALID, "parts[0].size", q->size = k->size = SIZE + 8);
}

static void an_operation_that_a_stage_does_not_define_is_refused(void **state) {
    (void)state;
    for (int32_t operation = POSENC_OP_BACKWARD; operation <= POSENC_OP_SHIFT; operation++) {
        K_REFUSED(UNSUPPORTED, "norm", call.operation = operation);
        ACCEPTED(call.operation = operation, k->norm = NULL);
    }
    K_REFUSED(UNSUPPORTED, "scale", call.operation = POSENC_OP_SHIFT, k->norm = NULL, k->scale = 2);
    REFUSED(UNSUPPORTED, "operation", call.operation = POSENC_OP_SHIFT, k->norm = NULL,
            rope = new_rope(
                ROPE(.layout = POSENC_LAYOUT_COMPAT_ROLL, .dim = DIM, .cache_positions = -1)));
}

static void no_output_may_overlap_anything(void **state) {
    (void)state;
    K_REFUSED(INVALID, "out|overlap", k->out.seq_stride = DIM);
    K_REFUSED(INVALID, "out_scales|overlap", scales.head_stride = 0);
    K_REFUSED(INVALID, "overlap", k->out.data = memory.k);
    K_REFUSED(INVALID, "overlap", work_in_place(), k->out.dtype = POSENC_F16);
    K_REFUSED(INVALID, "parts[0]|overlap", k->out.data = memory.q + 9);
    K_REFUSED(INVALID, "parts[0]|overlap", k->in = q->in);
    K_REFUSED(INVALID, "parts[0]|overlap", *k = *q);
    K_REFUSED(INVALID, "out_scales|overlap", scales.data = memory.cache + 9);
    K_REFUSED(INVALID, "out_scales|overlap", scales.data = memory.k + 9);
    K_REFUSED(INVALID, "in_scales|overlap", load_with_scales(), in_scales.data = memory.scales);
    K_REFUSED(INVALID, "in_scales|overlap", load_with_scales(), in_scales.data = memory.q + 9);
    K_REFUSED(INVALID, "weight|overlap", weight.data = memory.q + 9);
    K_REFUSED(INVALID, "bias|overlap", bias.data = memory.cache + 9);
    K_REFUSED(INVALID, "slots|overlap",
              k->slots = memcpy(memory.q + 8, memory.slots, sizeof memory.slots));
    K_REFUSED(INVALID, "slots|overlap",
              k->slots = memcpy(memory.scales + 2, memory.slots, sizeof memory.slots));
    K_REFUSED(INVALID, "ids|overlap", call.ids = &ids,
              ids.data = memcpy(memory.cache + 8, memory.positions, sizeof memory.positions));
    K_REFUSED(INVALID, "offsets|overlap",
              call.offsets = memcpy(memory.scales + 2, memory.positions, sizeof(int64_t)));
    K_REFUSED(INVALID, "cu_seqlens|overlap", call.sequence_count = 1,
              call.cu_seqlens = memcpy(memory.cache + 8, memory.starts, sizeof memory.starts));
}

static void plain_calls_take_no_quantised_view(void **state) {
    (void)state;
    for (int32_t dtype = POSENC_F8_E4M3; dtype <= POSENC_Q4_0; dtype++) {
        for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
            describe_case("%s, %s", encoder->name, dtype_name(dtype));
            const void *handle = new_handle(
                encoder, (struct encoder_setup){.heads = HEADS, .dim = DIM, .positions = TOKENS});
            const posenc_tensor plain = new_tensor(POSENC_F32, SHAPE(1, TOKENS, HEADS, DIM));
            const posenc_tensor quantised = new_tensor(dtype, shape_of(&plain));
            assert_refused(encoder->apply(handle, &plain, &quantised, 0, &last_error), INVALID,
                           "dtype");
            assert_refused(encoder->apply(handle, &quantised, &plain, 0, &last_error), INVALID,
                           "dtype");
            end_case();
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_arguments_are_checked),
        TEST(a_part_in_place_has_both_scales_or_neither),
        TEST(a_parts_fields_are_checked),
        TEST(longer_structs_are_accepted_while_their_tails_are_zero),
        TEST(views_are_checked),
        TEST(only_a_plain_part_may_be_wider_than_8192),
        TEST(no_block_may_be_split),
        TEST(slots_are_checked),
        TEST(a_norm_is_checked),
        TEST(scales_are_checked),
        TEST(an_int8_store_needs_a_scale),
        TEST(runs_are_checked),
        TEST(fixed_and_rounded_scales_are_checked),
        TEST(parts_of_release_1_1_are_read_no_further_than_their_size),
        TEST(an_operation_that_a_stage_does_not_define_is_refused),
        TEST(no_output_may_overlap_anything),
        TEST(plain_calls_take_no_quantised_view),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
