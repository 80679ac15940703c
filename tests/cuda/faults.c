/* A bad token is skipped in every part and recorded, and the others go ahead. Without a record,
 * it stops the kernel. */
#include "suites.h"

enum { TOKENS = 6, BAD = 4 };

/* Each test runs on each kind of kernel, with several blocks to a token, and on both devices. */
enum { VARIANTS = 6 };

static struct parts_case *sound_case(int variant, int64_t batch) {
    const int32_t dim = INT32S(64, 12, 128)[variant / 2];
    return layer_case(HALF_ROPE(.dim = dim, .axis_layout = POSENC_AXES_SECTIONS, .axis_count = 2,
                                .sections = guarded_copy(INT32S(2, dim / 2 - 2), 8)),
                      SHAPE(batch, TOKENS / batch, 64, 0), POSENC_F8_E4M3);
}

/* The CPU's result, but that the tokens in `skipped` keep what they had. */
static const struct parts_case *result_without(struct parts_case *c, unsigned skipped) {
    find_buffers(c);
    struct parts_case *result = cpu_result(c);
    for (size_t p = 0; p < c->count; p++) {
        const posenc_rope_part *part = &c->parts[p];
        for (int64_t token = 0; token < TOKENS; token++) {
            const int64_t number = part->slots ? part->slots[token] : token;
            for (int64_t head = 0; skipped >> token & 1 && head < part->out.heads; head++) {
                const struct row row = {number / part->out.seq, number % part->out.seq, head};
                memcpy(row_address(&result->parts[p].out, row), row_address(&part->out, row),
                       (size_t)bytes_of(part->out.dtype, part->out.dim));
            }
        }
    }
    return result;
}

/* Stores `value` in an entry of the call's array, and in the same entry of the expected memory. */
#define SPOIL(c, expected, array, type, index, value)                                              \
    (((type *)(c)->array)[index] = ((type *)(expected)->array)[index] = (value))

/* Only the stand-in's context can be used again afterwards. */
static void assert_stops(const struct parts_case *c, int32_t device, int32_t cause) {
    static const char *const words[] = {"", "position", "slot", "cu_seqlens"};
    const struct parts_case *there = on_device(c);
    const posenc_cuda_rope *rope = new_cuda_rope(&c->options, device);
    assert_ok(posenc_cuda_rope_apply_parts(rope, there->parts, c->count, &there->call,
                                           LAUNCH(.fault = NULL), &last_error));
    assert_int_equal(DRIVER(cuStreamSynchronize)(NULL), CUDA_ERROR_ASSERT);
    assert_non_null(strstr(the_stand_in()->failed_assertion, words[cause]));
    the_stand_in()->failed_assertion = NULL;
}

static void assert_skipped(const struct parts_case *c, const struct parts_case *expected,
                           int variant, posenc_cuda_fault wanted) {
    if (the_stand_in()) {
        assert_stops(c, use_device(0), wanted.cause);
    }
    const posenc_cuda_fault fault = run_on_device(c, use_device(variant));
    assert_int_equal(fault.count, wanted.count);
    assert_int_equal(fault.cause, wanted.cause);
    assert_int_equal(fault.part, wanted.part);
    assert_true(wanted.count > 1 ? fault.token >= 0 && fault.token < TOKENS
                                 : fault.token == wanted.token);
    assert_true(fault.value == wanted.value || (isnan(fault.value) && isnan(wanted.value)));
    assert_same_memory(c, expected);
    end_case();
}

static void a_bad_slot_of_one_part_skips_the_token_in_all(void **state) {
    (void)state;
    const int64_t slots[] = {-2, 8, (int64_t)1 << 32, INT64_MAX, INT64_MIN};
    for (int i = 0; i < VARIANTS * (int)COUNT_OF(slots); i++) {
        const int64_t slot = slots[i / VARIANTS];
        struct parts_case *c = sound_case(i % VARIANTS, 2);
        c->parts[2].slots = guarded_copy(c->parts[1].slots, TOKENS * sizeof slot);
        const struct parts_case *expected = result_without(c, 1 << BAD);
        SPOIL(c, expected, parts[2].slots, int64_t, BAD, slot);
        assert_skipped(c, expected, i,
                       (posenc_cuda_fault){1, POSENC_CUDA_FAULT_SLOT, 2, BAD, (double)slot});
    }
}

static void a_shared_array_must_suit_the_smallest_output(void **state) {
    (void)state;
    for (int i = 0; i < VARIANTS; i++) {
        struct parts_case *c = sound_case(i, 1);
        c->parts[1].out = new_tensor(POSENC_F16, SHAPE(3, 4, 16, c->options.dim));
        const struct parts_case *expected = result_without(c, 1 << BAD);
        SPOIL(c, expected, parts[1].slots, int64_t, BAD, 9);
        assert_skipped(c, expected, i, (posenc_cuda_fault){1, POSENC_CUDA_FAULT_SLOT, 2, BAD, 9});
    }
}

static void a_slot_in_place_must_be_the_tokens_own(void **state) {
    (void)state;
    for (int i = 0; i < 2 * VARIANTS; i++) {
        const bool paged = i >= VARIANTS;
        struct parts_case *c = sound_case(i % VARIANTS, paged ? 2 : 1);
        c->parts[0].slots = guarded_copy(INT64S(0, -1, 2, 3, 4, 5), TOKENS * sizeof(int64_t));
        c->parts[0].paged = paged;
        const struct parts_case *expected = result_without(c, 1 << BAD);
        SPOIL(c, expected, parts[0].slots, int64_t, BAD, 1);
        assert_skipped(c, expected, i, (posenc_cuda_fault){1, POSENC_CUDA_FAULT_SLOT, 0, BAD, 1});
    }
}

static void a_bad_id_on_any_axis_skips_its_token(void **state) {
    (void)state;
    const double ids[] = {NOT_A_NUMBER, ENDLESS, 0x1p32 - 999, -0x1p32 - 1001};
    for (int i = 0; i < VARIANTS * (int)COUNT_OF(ids); i++) {
        const double id = ids[i / VARIANTS];
        struct parts_case *c = sound_case(i % VARIANTS, 1);
        c->call.ids = new_ids(POSENC_F64, TOKENS, 2, DOUBLES(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
        const struct parts_case *expected = result_without(c, 1 << BAD);
        SPOIL(c, expected, call.ids->data, double, 2 * BAD + i % 2, id);
        assert_skipped(c, expected, i,
                       (posenc_cuda_fault){1, POSENC_CUDA_FAULT_POSITION, 0, BAD, 1000 + id});
    }
}

static void offsets_do_not_wrap_round(void **state) {
    (void)state;
    for (int i = 0; i < VARIANTS; i++) {
        struct parts_case *c = sound_case(i, TOKENS);
        const int64_t back = -INT64_MAX;
        c->call.offset = INT64_MAX;
        c->call.offsets =
            guarded_copy(INT64S(back, back, back, back, back, back), TOKENS * sizeof back);
        const struct parts_case *expected = result_without(c, 1 << BAD);
        SPOIL(c, expected, call.offsets, int64_t, BAD, INT64_MAX);
        assert_skipped(c, expected, i,
                       (posenc_cuda_fault){1, POSENC_CUDA_FAULT_POSITION, 0, BAD, 0x1p63});
    }
}

static void a_position_beyond_the_handles_length_is_bad(void **state) {
    (void)state;
    struct parts_case *c = layer_case(HALF_ROPE(.dim = 64, .scaling = POSENC_SCALING_DYNAMIC_NTK,
                                                .factor = 2, .original_length = 1001),
                                      SHAPE(TOKENS, 1, 4, 0), POSENC_BF16);
    c->call.offsets = guarded_copy(INT64S(0, 0, 0, 0, 0, 0), TOKENS * sizeof(int64_t));
    const struct parts_case *expected = result_without(c, 1 << BAD);
    SPOIL(c, expected, call.offsets, int64_t, BAD, 1);
    assert_skipped(c, expected, 0,
                   (posenc_cuda_fault){1, POSENC_CUDA_FAULT_POSITION, 0, BAD, 1001});
}

static void malformed_packing_is_recorded(void **state) {
    (void)state;
    const struct {
        int index;
        int32_t entry;
        unsigned skipped;
    } spoiled[] = {{0, -1, 63}, {3, TOKENS + 1, 63}, {1, -5, 1}};
    for (int i = 0; i < VARIANTS * (int)COUNT_OF(spoiled); i++) {
        const int32_t entry = spoiled[i / VARIANTS].entry;
        const unsigned skipped = spoiled[i / VARIANTS].skipped;
        struct parts_case *c = sound_case(i % VARIANTS, 1);
        c->call.sequence_count = 3;
        c->call.cu_seqlens = guarded_copy(INT32S(0, 1, 1, TOKENS), 4 * sizeof entry);
        const struct parts_case *expected = result_without(c, skipped);
        SPOIL(c, expected, call.cu_seqlens, int32_t, spoiled[i / VARIANTS].index, entry);
        assert_skipped(c, expected, i,
                       (posenc_cuda_fault){skipped == 1 ? 1 : TOKENS, POSENC_CUDA_FAULT_SEQUENCES,
                                           0, 0, entry});
    }
}

/* Only the last part has slots, and it is in the third launch. */
static void further_launches_skip_the_same_tokens_and_count_them_once(void **state) {
    (void)state;
    enum { PARTS = 20, DIM = 8 };
    const int32_t device = use_device(0);
    struct random random = random_stream(3);
    const posenc_tensor before = random_tensor(&random, POSENC_F32, SHAPE(1, TOKENS, PARTS, DIM));
    const size_t bytes = TOKENS * PARTS * DIM * sizeof(float);
    const posenc_tensor there = *CHANGED(before, it.data = device_copy(before.data, bytes));
    posenc_rope_part parts[PARTS];
    for (int p = 0; p < PARTS; p++) {
        const posenc_tensor head = slice_heads(&there, p, 1);
        parts[p] = (posenc_rope_part){.size = sizeof *parts, .in = head, .out = head};
    }
    parts[PARTS - 1].slots = device_copy(INT64S(0, 1, 2, 3, 99, 5), TOKENS * sizeof(int64_t));
    posenc_cuda_fault fault = {0};
    const posenc_cuda_launch *launch = LAUNCH(.fault = device_copy(&fault, sizeof fault));
    assert_ok(posenc_cuda_rope_apply_parts(new_cuda_rope(HALF_ROPE(.dim = DIM), device), parts,
                                           PARTS, CALL(.offset = 7), launch, &last_error));

    const posenc_tensor expected =
        rotated(new_rope(HALF_ROPE(.dim = DIM)), &before, CALL(.offset = 7));
    const posenc_tensor kept = slice_seq(&before, BAD, 1);
    const posenc_tensor skipped = slice_seq(&expected, BAD, 1);
    copy_elements(&kept, &skipped);
    download(before.data, there.data, bytes);
    assert_same_bits(&before, &expected);
    download(&fault, launch->fault, sizeof fault);
    assert_true(fault.count == 1 && fault.part == PARTS - 1 && fault.token == BAD);
}

static void a_record_keeps_its_first_fault(void **state) {
    (void)state;
    const int32_t device = use_device(0);
    struct parts_case *c = sound_case(0, 1);
    const posenc_cuda_rope *rope = new_cuda_rope(&c->options, device);
    const struct parts_case *there = on_device(c);
    posenc_cuda_fault fault = {0};
    posenc_cuda_fault *record = device_copy(&fault, sizeof fault);
    for (int64_t slot = 101; slot < 103; slot++) {
        upload(there->parts[1].slots + BAD, &slot, sizeof slot);
        assert_ok(posenc_cuda_rope_apply_parts(rope, there->parts, c->count, &there->call,
                                               LAUNCH(.fault = record), &last_error));
    }
    download(&fault, record, sizeof fault);
    assert_true(fault.count == 2 && fault.value == 101);
}

const struct CMUnitTest fault_tests[] = {
    TEST(a_bad_slot_of_one_part_skips_the_token_in_all),
    TEST(a_shared_array_must_suit_the_smallest_output),
    TEST(a_slot_in_place_must_be_the_tokens_own),
    TEST(a_bad_id_on_any_axis_skips_its_token),
    TEST(offsets_do_not_wrap_round),
    TEST(a_position_beyond_the_handles_length_is_bad),
    TEST(malformed_packing_is_recorded),
    TEST(further_launches_skip_the_same_tokens_and_count_them_once),
    TEST(a_record_keeps_its_first_fault),
    {0}};
