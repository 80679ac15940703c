/* The rules that every encoder shares for its options, views and calls. */
#include "fixtures.h"

/* As many tokens as channels, so that the same views serve as ReRoPE's scores. */
enum { BATCH = 2, SEQ = 4, HEADS = 2, DIM = 4 };

static const struct encoder_setup setup = {.heads = HEADS, .dim = DIM, .positions = 32};

struct fixture {
    const struct encoder *encoder;
    const void *handle;
    posenc_tensor in, out;
};

static void for_each_encoder(void (*check)(const struct fixture *)) {
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        describe_case("%s", encoder->name);
        struct random random = random_stream(0);
        struct shape shape = SHAPE(BATCH, SEQ, HEADS, DIM);
        check(&(struct fixture){encoder, new_handle(encoder, setup),
                                random_tensor(&random, POSENC_F32, shape),
                                new_tensor(POSENC_F32, shape)});
        end_case();
    }
}

#define FOR_EACH_ENCODER(name)                                                                     \
    static void check_##name(const struct fixture *f);                                             \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        for_each_encoder(check_##name);                                                            \
    }                                                                                              \
    static void check_##name(const struct fixture *f)

struct refusal {
    const posenc_tensor *in, *out;
    const posenc_call *call;
    posenc_status status;
    const char *cause;
};

static void assert_all_refused(const struct fixture *f, const struct refusal *cases, size_t count) {
    posenc_tensor before = clone_tensor(&f->in);
    for (const struct refusal *row = cases; row < cases + count; row++) {
        describe_case("%s, row %td", f->encoder->name, row - cases);
        assert_refused(f->encoder->apply_ex(f->handle, row->in, row->out, row->call, &last_error),
                       row->status, row->cause);
        assert_int_equal(f->encoder->apply_ex(f->handle, row->in, row->out, row->call, NULL),
                         row->status);
        assert_untouched(&f->out);
        assert_same_bits(&f->in, &before);
    }
}

#define ASSERT_REFUSED(in, out, call, status, cause)                                               \
    assert_all_refused(f, &(struct refusal){in, out, call, status, cause}, 1)

FOR_EACH_ENCODER(bad_options_are_refused_and_leave_the_handle_alone) {
    const struct {
        const struct encoder_setup *setup;
        posenc_status status;
        const char *cause;
    } cases[] = {
        {NULL, INVALID, "options"},
        {CHANGED(setup, it.threads = -1), INVALID, "threads|-1"},
        {CHANGED(setup, it.isa = 6), INVALID, "isa|6"},
        {CHANGED(setup, it.isa = -1), INVALID, "isa|-1"},
        {CHANGED(setup, it.extra_size = -8 - f->encoder->added_size), INVALID, "size"},
        {CHANGED(setup, it.extra_size = 8; it.tail = 1ULL << 56), UNSUPPORTED, "options"},
    };
    void *handle = &last_error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        describe_case("%s, row %zu", f->encoder->name, i);
        assert_refused(f->encoder->create(cases[i].setup, &handle, &last_error), cases[i].status,
                       cases[i].cause);
        assert_int_equal(f->encoder->create(cases[i].setup, &handle, NULL), cases[i].status);
        assert_ptr_equal(handle, &last_error);
    }
    assert_refused(f->encoder->create(&setup, NULL, &last_error), INVALID, "handle");
    f->encoder->destroy(NULL);
}

FOR_EACH_ENCODER(an_absent_instruction_set_is_refused) {
    struct encoder_setup absent = setup;
    /* No machine has both. */
    absent.isa = posenc_isa_resolve(POSENC_ISA_NEON, &absent.isa, NULL) == POSENC_OK
                     ? POSENC_ISA_AVX2
                     : POSENC_ISA_NEON;
    void *handle = NULL;
    assert_refused(f->encoder->create(&absent, &handle, &last_error), UNSUPPORTED,
                   posenc_isa_name(absent.isa));
}

FOR_EACH_ENCODER(structs_from_a_later_release_work_while_their_tail_is_zero) {
    struct encoder_setup grown_setup = setup;
    grown_setup.extra_size = 8;
    const void *handle = new_handle(f->encoder, grown_setup);
    struct {
        posenc_call call;
        unsigned char tail[24];
    } grown = {.call = {.size = sizeof grown, .offset = 3}, .tail[23] = 1};
    ASSERT_REFUSED(&f->in, &f->out, &grown.call, UNSUPPORTED, "call");

    grown.tail[23] = 0;
    posenc_tensor expected = new_tensor(POSENC_F32, shape_of(&f->in));
    assert_ok(f->encoder->apply(f->handle, &f->in, &expected, 3, &last_error));
    assert_ok(
        f->encoder->apply_ex(handle, &f->in, &f->out, guarded_copy(&grown, sizeof grown), NULL));
    assert_same_bits(&f->out, &expected);
    assert_true(!isnan(get_element(&f->out, 0, 0, 0, 0)));
}

FOR_EACH_ENCODER(null_arguments_are_refused) {
    const posenc_call *call = CALL(.offset = 1);
    assert_refused(f->encoder->apply(NULL, &f->in, &f->out, 0, &last_error), INVALID, "handle");
    assert_refused(f->encoder->apply_ex(NULL, &f->in, &f->out, call, &last_error), INVALID,
                   "handle");
    ASSERT_REFUSED(&f->in, NULL, call, INVALID, "NULL");
    ASSERT_REFUSED(&f->in, &f->out, NULL, INVALID, "call|NULL");
    if (f->encoder->needs_input) {
        ASSERT_REFUSED(NULL, &f->out, call, INVALID, "NULL");
    }
}

FOR_EACH_ENCODER(malformed_views_are_refused) {
    const posenc_call *call = CALL(.offset = 1);
    for (int is_output = 0; is_output <= 1; is_output++) {
        posenc_tensor view = is_output ? f->out : f->in;
        struct refusal cases[] = {
            {CHANGED(view, it.data = NULL), NULL, call, INVALID, "data|NULL"},
            {CHANGED(view, it.data = (char *)it.data - 2), NULL, call, INVALID, "data|align"},
            {CHANGED(view, it.dtype = 0), NULL, call, INVALID, "dtype|0"},
            {CHANGED(view, it.dtype = -1), NULL, call, INVALID, "dtype|-1"},
            {CHANGED(view, it.dtype = 7), NULL, call, INVALID, "dtype|7"},
            {CHANGED(view, it.dtype = POSENC_I32), NULL, call, INVALID, "dtype"},
            {CHANGED(view, it.dtype = POSENC_F64), NULL, call, INVALID, "dtype"},
            {CHANGED(view, it.device = 1), NULL, call, UNSUPPORTED, "device|1"},
            {CHANGED(view, it.batch = -1), NULL, call, INVALID, "-1"},
            {CHANGED(view, it.seq = -1), NULL, call, INVALID, "-1"},
            {CHANGED(view, it.heads = -1), NULL, call, INVALID, "-1"},
            {CHANGED(view, it.dim = -1), NULL, call, INVALID, "-1"},
            {CHANGED(view, it.batch = 1), NULL, call, INVALID, ""},
            {CHANGED(view, it.seq = SEQ - 1), NULL, call, INVALID, ""},
            {CHANGED(view, it.heads = 1), NULL, call, INVALID, ""},
            {CHANGED(view, it.batch_stride = INT64_MAX), NULL, call, RANGE, "extent"},
            {CHANGED(view, it.seq_stride = INT64_MIN), NULL, call, RANGE, "extent"},
            {CHANGED(view, it.head_stride = INT64_MAX / 4), NULL, call, RANGE, "extent"},
        };
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            cases[i].out = is_output ? cases[i].in : &f->out;
            cases[i].in = is_output ? &f->in : cases[i].in;
        }
        assert_all_refused(f, cases, COUNT_OF(cases));
    }
    posenc_tensor narrow_in = slice_dim(&f->in, 0, DIM - 2);
    posenc_tensor narrow_out = slice_dim(&f->out, 0, DIM - 2);
    ASSERT_REFUSED(&narrow_in, &f->out, call, INVALID, "");
    if (f->encoder->has_width) {
        ASSERT_REFUSED(&narrow_in, &narrow_out, call, INVALID, "dim|2|4");
    }
}

FOR_EACH_ENCODER(overlaps_are_refused) {
    const posenc_call *call = CALL(.offset = 1);
    posenc_tensor in = f->in;
    posenc_tensor out = f->out;
    posenc_tensor first = slice_batch(&in, 0, 1);
    posenc_tensor sparse = *CHANGED(in, it.batch = 1; it.seq_stride = 12);
    const struct refusal cases[] = {
        {&in, CHANGED(out, it.batch_stride = 0), call, INVALID, "overlap"},
        {&in, CHANGED(out, it.seq_stride = DIM), call, INVALID, "overlap"},
        {&in, CHANGED(out, it.head_stride = DIM - 1), call, INVALID, "overlap"},
        {&in, CHANGED(out, it.batch_stride = 2 * it.seq_stride), call, INVALID, "overlap"},
        {&in, CHANGED(in, it.dtype = POSENC_F16), call, INVALID, "overlap"},
        {&in, CHANGED(in, it.seq_stride = DIM; it.head_stride = SEQ * DIM), call, INVALID,
         "overlap"},
        {&first, CHANGED(first, it.data = (float *)it.data + 1), call, INVALID, "overlap"},
        {CHANGED(first, it.data = (float *)it.data + it.batch_stride - 1), &first, call, INVALID,
         "overlap"},
        {&sparse, CHANGED(sparse, it.data = (float *)it.data + 7), call, INVALID, "overlap"},
        {&sparse, CHANGED(sparse, it.data = (float *)it.data + 12), call, INVALID, "overlap"},
    };
    assert_all_refused(f, cases, COUNT_OF(cases));
}

FOR_EACH_ENCODER(views_may_touch_and_interleave) {
    posenc_tensor expected = new_tensor(POSENC_F32, shape_of(&f->in));
    assert_ok(f->encoder->apply(f->handle, &f->in, &expected, 1, &last_error));
    posenc_tensor stacked = new_tensor(POSENC_F32, SHAPE(2 * BATCH, SEQ, HEADS, DIM));
    posenc_tensor fused = new_tensor(POSENC_F32, SHAPE(BATCH, SEQ, 2 * HEADS, DIM));
    posenc_tensor paired = new_tensor(POSENC_F32, SHAPE(BATCH, SEQ, HEADS, 2 * DIM));
    const posenc_tensor halves[] = {
        slice_batch(&stacked, 0, BATCH), slice_batch(&stacked, BATCH, BATCH),
        slice_heads(&fused, 0, HEADS),   slice_heads(&fused, HEADS, HEADS),
        slice_dim(&paired, 0, DIM),      slice_dim(&paired, DIM, DIM)};
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        copy_elements(&f->in, &halves[i]);
        assert_ok(f->encoder->apply(f->handle, &halves[i], &halves[i ^ 1], 1, &last_error));
        assert_same_bits(&halves[i ^ 1], &expected);
    }
}

FOR_EACH_ENCODER(empty_views_succeed_without_data) {
    const struct shape shapes[] = {{0, SEQ, HEADS, DIM}, {BATCH, 0, HEADS, DIM}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        posenc_tensor empty =
            posenc_tensor_bshd(NULL, POSENC_F16, shapes[i].batch, shapes[i].seq, HEADS, DIM);
        assert_ok(f->encoder->apply(f->handle, &empty, &empty, 0, &last_error));
    }
}

FOR_EACH_ENCODER(malformed_calls_are_refused) {
    const posenc_tensor *in = &f->in;
    const posenc_tensor *out = &f->out;
    const posenc_tensor *packed_in = CHANGED(*in, it.batch = 1);
    const posenc_tensor *packed_out = CHANGED(*out, it.batch = 1);
    posenc_tensor ids = *new_ids(POSENC_I32, SEQ, 1, DOUBLES(0, 1, 2, 3));
    const struct refusal cases[] = {
        {in, out, &(posenc_call){.offset = 100}, INVALID, "size|0"},
        {in, out, &(posenc_call){.size = offsetof(posenc_call, slots)}, INVALID, "size"},
        {in, out, CALL(.threads = -1), INVALID, "threads|-1"},
        {in, out, CALL(.operation = 4), INVALID, "operation|4"},
        {in, out, CALL(.operation = -1), INVALID, "operation|-1"},
        {in, out, CALL(.sequence_count = 3), INVALID, "sequence_count|3"},
        {in, out, CALL(.sequence_count = 1, .cu_seqlens = INT32S(0, SEQ)), INVALID, "batch"},
        {packed_in, packed_out, CALL(.sequence_count = -1, .cu_seqlens = INT32S(0, SEQ)), INVALID,
         "sequence_count|-1"},
        {packed_in, packed_out, CALL(.cu_seqlens = INT32S(0)), INVALID, "cu_seqlens"},
        {packed_in, packed_out, CALL(.sequence_count = 1, .cu_seqlens = INT32S(1, SEQ)), INVALID,
         "cu_seqlens"},
        {packed_in, packed_out, CALL(.sequence_count = 1, .cu_seqlens = INT32S(0, 3)), INVALID,
         "cu_seqlens|3"},
        {packed_in, packed_out, CALL(.sequence_count = 1, .cu_seqlens = INT32S(0, 5)), INVALID,
         "cu_seqlens|5"},
        {packed_in, packed_out, CALL(.sequence_count = 2, .cu_seqlens = INT32S(0, -1, SEQ)),
         INVALID, "cu_seqlens[1]|-1"},
        {packed_in, packed_out, CALL(.sequence_count = 2, .cu_seqlens = INT32S(0, SEQ + 1, SEQ)),
         INVALID, "cu_seqlens[2]"},
        {packed_in, packed_out, CALL(.sequence_count = 3, .cu_seqlens = INT32S(0, 3, 2, SEQ)),
         INVALID, "cu_seqlens"},
        {in, out, CALL(.ids = CHANGED(ids, it.data = NULL)), INVALID, "ids|data"},
        {in, out, CALL(.ids = CHANGED(ids, it.dtype = POSENC_BF16)), INVALID, "ids|dtype"},
        {in, out, CALL(.ids = CHANGED(ids, it.device = 1)), UNSUPPORTED, "ids|device"},
        {in, out, CALL(.ids = CHANGED(ids, it.batch = 3)), INVALID, "ids"},
        {in, out, CALL(.ids = CHANGED(ids, it.seq = 1)), INVALID, "ids"},
        {in, out, CALL(.ids = CHANGED(ids, it.heads = 2)), INVALID, "ids"},
        {in, out, CALL(.ids = CHANGED(ids, it.dim = 2)), INVALID, "ids"},
        {in, out, CALL(.ids = CHANGED(ids, it.seq_stride = INT64_MAX)), RANGE, "ids|extent"},
    };
    assert_all_refused(f, cases, COUNT_OF(cases));
}

FOR_EACH_ENCODER(a_field_that_the_handle_has_no_use_for_is_refused) {
    if (!f->encoder->has_keys) {
        const posenc_tensor *ids = new_ids(POSENC_I32, DIM, 1, DOUBLES(0, 1, 2, 3));
        ASSERT_REFUSED(&f->in, &f->out, CALL(.key_offset = 1), INVALID, "key_offset");
        ASSERT_REFUSED(&f->in, &f->out, CALL(.key_ids = ids), INVALID, "key_ids");
    }
    if (!f->encoder->has_slots) {
        const int64_t *slots = INT64S(0, 1, 2, 3, 0, 1, 2, 3);
        ASSERT_REFUSED(&f->in, &f->out, CALL(.slots = &slots), INVALID, "slots");
    }
}

/* In most rows only the last token is wrong, so a check that ran late would leave a trace. */
FOR_EACH_ENCODER(positions_beyond_the_limit_are_refused) {
    const posenc_call *calls[] = {
        CALL(.offset = MAX_POSITION - SEQ + 2),
        CALL(.offset = -MAX_POSITION - 1),
        CALL(.offset = INT64_MAX),
        CALL(.offset = INT64_MIN),
        CALL(.offsets = INT64S(0, INT64_MAX)),
        CALL(.offset = INT64_MAX, .offsets = INT64S(INT64_MAX, INT64_MAX)),
        CALL(.offset = INT64_MIN, .offsets = INT64S(INT64_MIN, INT64_MIN)),
        CALL(.ids = new_ids(POSENC_F32, SEQ, 1, DOUBLES(0, 1, 2, NOT_A_NUMBER))),
        CALL(.ids = new_ids(POSENC_F64, SEQ, 1, DOUBLES(0, 1, 2, -ENDLESS))),
        CALL(.ids = new_ids(POSENC_F64, SEQ, 1, DOUBLES(0, 1, 2, 1e300))),
        CALL(.ids = new_ids(POSENC_I64, SEQ, 1, DOUBLES(0, 1, 2, 0x1p32 + 1))),
        CALL(.offset = 1, .ids = new_ids(POSENC_I64, SEQ, 1, DOUBLES(0, 1, 2, 0x1p32))),
    };
    struct refusal cases[COUNT_OF(calls)];
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        cases[i] = (struct refusal){&f->in, &f->out, calls[i], RANGE, "position"};
    }
    assert_all_refused(f, cases, COUNT_OF(cases));
    assert_refused(f->encoder->apply(f->handle, &f->in, &f->out, INT64_MAX, &last_error), RANGE,
                   "position");
}

/* Terms that cancel must be added as integers: a double has no room for the 3. */
FOR_EACH_ENCODER(only_the_sum_of_a_positions_terms_counts) {
    const int64_t huge = (int64_t)1 << 62;
    posenc_tensor expected = new_tensor(POSENC_F32, shape_of(&f->in));
    assert_ok(f->encoder->apply(f->handle, &f->in, &expected, 3, &last_error));
    posenc_tensor ids = posenc_tensor_bshd(INT64S(huge + 3, huge + 4, huge + 5, huge + 6),
                                           POSENC_I64, 1, SEQ, 1, 1);
    const posenc_call *calls[] = {CALL(.offset = -huge, .offsets = INT64S(huge + 3, huge + 3)),
                                  CALL(.offset = -huge, .ids = &ids)};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        posenc_tensor out = new_tensor(POSENC_F32, shape_of(&f->in));
        assert_ok(f->encoder->apply_ex(f->handle, &f->in, &out, calls[i], &last_error));
        assert_same_bits(&out, &expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(bad_options_are_refused_and_leave_the_handle_alone),
        TEST(an_absent_instruction_set_is_refused),
        TEST(structs_from_a_later_release_work_while_their_tail_is_zero),
        TEST(null_arguments_are_refused),
        TEST(malformed_views_are_refused),
        TEST(overlaps_are_refused),
        TEST(views_may_touch_and_interleave),
        TEST(empty_views_succeed_without_data),
        TEST(malformed_calls_are_refused),
        TEST(a_field_that_the_handle_has_no_use_for_is_refused),
        TEST(positions_beyond_the_limit_are_refused),
        TEST(only_the_sum_of_a_positions_terms_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
