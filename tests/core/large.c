/* Calls large enough for several threads or for streaming stores, against small ones. */
#include "fixtures.h"

/* Random floats are slow to make, so a few of them are repeated with a period that fits no row. */
static posenc_tensor large_input(int32_t dtype, struct shape shape) {
    struct random random = random_stream(0);
    posenc_tensor period = random_tensor(&random, dtype, SHAPE(1, 1, 1, 4099));
    posenc_tensor view = new_tensor(dtype, shape);
    size_t size = (size_t)(row_count(&view) * view.dim) * dtype_size(dtype);
    size_t step = (size_t)period.dim * dtype_size(dtype);
    for (size_t done = 0; done < size; done += step) {
        memcpy((char *)view.data + done, period.data, size - done < step ? size - done : step);
    }
    return view;
}

/* Decodes on one thread, `step` tokens of one sequence at a time, and compares with `prefill`. */
static void assert_decoding_equals(const struct encoder *encoder, const void *handle,
                                   const posenc_tensor *in, const posenc_tensor *prefill,
                                   int32_t operation, int64_t step) {
    posenc_tensor scratch = new_tensor(prefill->dtype, SHAPE(1, step, in->heads, in->dim));
    for (int64_t b = 0; b < in->batch; b++) {
        posenc_tensor sequence_in = slice_batch(in, b, 1);
        posenc_tensor sequence_out = slice_batch(prefill, b, 1);
        for (int64_t s = 0; s < in->seq; s += step) {
            scratch.seq = in->seq - s < step ? in->seq - s : step;
            posenc_tensor tokens = slice_seq(&sequence_in, s, scratch.seq);
            posenc_tensor expected = slice_seq(&sequence_out, s, scratch.seq);
            assert_ok(encoder->apply_ex(handle, &tokens, &scratch,
                                        CALL(.threads = 1, .operation = operation, .offset = s),
                                        &last_error));
            assert_same_bits(&scratch, &expected);
        }
    }
}

static const void *handle_for(const struct encoder *encoder, int32_t isa, struct shape shape) {
    return new_handle(encoder, (struct encoder_setup){.threads = 4,
                                                      .isa = isa,
                                                      .heads = shape.heads,
                                                      .dim = shape.dim,
                                                      .positions = shape.seq});
}

/* The work must be split across the batch, the tokens and the heads in turn. */
static void decoding_equals_prefill_on_any_number_of_threads(void **state) {
    static const struct shape shapes[] = {
        {1, 1021, 3, 130}, {67, 5, 7, 128}, {1, 1, 61, 8190}, {1021, 1, 4, 96}};
    int32_t isa = require_isa(state);
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        for (size_t i = 0; i < COUNT_OF(shapes) && !encoder->makes_scores; i++) {
            const void *handle = handle_for(encoder, isa, shapes[i]);
            posenc_tensor in = large_input(POSENC_F32, shapes[i]);
            for (int32_t threads = 2; threads <= 3; threads++) {
                describe_case("%s, shape %zu, %d threads", encoder->name, i, threads);
                posenc_tensor out = new_tensor(POSENC_F32, shapes[i]);
                assert_ok(
                    encoder->apply_ex(handle, &in, &out, CALL(.threads = threads), &last_error));
                assert_decoding_equals(encoder, handle, &in, &out, POSENC_OP_FORWARD, 1);
            }
            end_case();
        }
    }
}

/* Each thread must find its first token's sequence, id and slot for itself. */
static void threads_agree_on_every_kind_of_position(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(24); number++) {
        describe_case("%d", number);
        struct random random = random_stream((uint64_t)number);
        const posenc_rope *rope = new_rope(ROPE(.layout = layouts[number % LAYOUT_COUNT], .dim = 96,
                                                .threads = 4, .cache_positions = 300));
        int64_t batch = number % 3 ? 1 : 7;
        struct shape shape = SHAPE(batch, 700 / batch, 5, 96);
        posenc_call call = random_call(&random, shape, (struct position_range){-9, 900, 1, true});
        posenc_tensor q = large_input(POSENC_F32, shape);
        const posenc_tensor in[] = {q, slice_heads(&q, 1, 2)};
        int64_t *slots = guarded_memory(700 * sizeof *slots, GUARD_AFTER);
        for (int64_t i = 0; i < 700; i++) {
            slots[i] = i % 9 ? i * 11 % 700 : -1;
        }
        call.slots = (const int64_t *const[]){NULL, slots};
        posenc_tensor out[2][2];
        for (int i = 0; i < 2; i++) {
            out[i][0] = new_tensor(POSENC_F32, shape);
            out[i][1] = new_tensor(POSENC_F16, SHAPE(1, 700, 2, 96));
            call.threads = i ? 2 + number % 3 : 1;
            assert_ok(posenc_rope_apply_ex(rope, in, out[i], 2, &call, &last_error));
        }
        assert_same_bits(&out[0][0], &out[1][0]);
        assert_same_bits(&out[0][1], &out[1][1]);
        end_case();
    }
}

static void the_learned_gradient_does_not_depend_on_threads_or_instruction_set(void **state) {
    int32_t isa = require_isa(state);
    struct random random = random_stream(0);
    struct shape table = SHAPE(1, 20, 1, 777);
    posenc_tensor upstream = large_input(POSENC_F32, SHAPE(3, 150, 2, table.dim));
    posenc_tensor ids = new_tensor(POSENC_I32, SHAPE(3, 150, 1, 1));
    fill_random(&random, &ids, 0, 19);
    posenc_tensor gradients[4];
    for (int i = 0; i < 4; i++) {
        const posenc_learned *learned =
            new_learned(LEARNED(.isa = i ? isa : POSENC_ISA_PORTABLE, .threads = i + 1,
                                .dim = table.dim, .max_positions = table.seq));
        gradients[i] = large_input(POSENC_F32, table);
        assert_ok(posenc_learned_accumulate_gradient(learned, &upstream, &gradients[i],
                                                     CALL(.ids = &ids), &last_error));
        assert_same_bits(&gradients[i], &gradients[0]);
    }
}

enum { STREAMED_BYTES = 32 << 20 };

/* One input and one output buffer serve all cases, as page faults would outweigh the calls. */
struct arena {
    posenc_tensor values[VALUE_DTYPE_COUNT];
    unsigned char *output;
};

struct stream {
    int dtype_index;
    bool head_major;
    int64_t dim;
    int64_t misalignment; /* Elements from a page's start to the output. */
    int64_t gap;          /* Elements after each row of the output. */
};

static void check_stream(const struct arena *arena, const struct encoder *encoder,
                         const void *handle, struct stream stream, int32_t operation) {
    const posenc_tensor *values = &arena->values[stream.dtype_index];
    size_t element = dtype_size(values->dtype);
    int64_t pitch = stream.dim + stream.gap;
    int64_t seq = (STREAMED_BYTES / (int64_t)element - stream.misalignment) / (64 * pitch);
    posenc_tensor in = posenc_tensor_bshd(values->data, values->dtype, 1, seq, 64, stream.dim);
    char *start = (char *)arena->output + (size_t)stream.misalignment * element;
    posenc_tensor out = stream.head_major ? posenc_tensor_bhsd(start, in.dtype, 1, 64, seq, pitch)
                                          : posenc_tensor_bshd(start, in.dtype, 1, seq, 64, pitch);
    out.dim = stream.dim;
    posenc_tensor gaps = out;
    gaps.data = start + (size_t)stream.dim * element;
    gaps.dim = stream.gap;
    memset(arena->output, UNTOUCHED_BYTE, STREAMED_BYTES);
    assert_ok(encoder->apply_ex(handle, &in, &out, CALL(.operation = operation), &last_error));
    assert_decoding_equals(encoder, handle, &in, &out, operation, 7);
    posenc_tensor before =
        posenc_tensor_bshd(arena->output, out.dtype, 1, 1, 1, stream.misalignment);
    posenc_tensor after =
        posenc_tensor_bshd(start + (size_t)(seq * 64 * pitch) * element, out.dtype, 1, 1, 1, 64);
    assert_untouched(&before);
    assert_untouched(&gaps);
    assert_untouched(&after);
}

static struct arena new_arena(void) {
    struct arena arena = {.output = guarded_memory(STREAMED_BYTES + 256, GUARD_BEFORE)};
    for (int i = 0; i < VALUE_DTYPE_COUNT; i++) {
        int64_t count = STREAMED_BYTES / (int64_t)dtype_size(value_dtypes[i]);
        arena.values[i] = large_input(value_dtypes[i], SHAPE(1, 1, 1, count));
    }
    return arena;
}

static const struct stream streams[] = {
    {.dtype_index = 0, .dim = 128},
    {.dtype_index = 1, .dim = 128, .misalignment = 8},
    {.dtype_index = 2, .dim = 128, .misalignment = 1},
    {.dtype_index = 0, .dim = 134, .misalignment = 4, .head_major = true},
    {.dtype_index = 0, .dim = 4096, .misalignment = 3, .gap = 5}, /* the widest row that streams */
    {.dtype_index = 0, .dim = 4098}};

/* Plain C has no streaming stores, so one case shows that it can be asked for them. */
static size_t case_count(int32_t isa, size_t count) {
    return isa == POSENC_ISA_PORTABLE ? 1 : count;
}

static void streamed_outputs_equal_small_ones(void **state) {
    int32_t isa = require_isa(state);
    struct arena arena = new_arena();
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        for (size_t i = 0; i < case_count(isa, COUNT_OF(streams)) && !encoder->makes_scores; i++) {
            describe_case("%s, stream %zu", encoder->name, i);
            const void *handle = handle_for(encoder, isa, SHAPE(1, 4096, 64, streams[i].dim));
            check_stream(&arena, encoder, handle, streams[i], POSENC_OP_FORWARD);
        }
    }
}

static void every_layout_and_partial_rotation_streams_alike(void **state) {
    int32_t isa = require_isa(state);
    struct arena arena = new_arena();
    for (int i = 0; i < (int)case_count(isa, (size_t)2 * LAYOUT_COUNT); i++) {
        bool partial = i >= LAYOUT_COUNT;
        describe_case("layout %d, partial %d", layouts[i % LAYOUT_COUNT], partial);
        const posenc_rope *rope = new_rope(
            ROPE(.isa = isa, .layout = layouts[i % LAYOUT_COUNT], .dim = 128,
                 .rotary_start = partial ? i % 2 * 32 + i % 3 : 0, .rotary_dim = partial ? 64 : 0));
        check_stream(&arena, &encoders[0], rope, streams[i % 3], i % 2 ^ partial);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(decoding_equals_prefill_on_any_number_of_threads),
        TEST(threads_agree_on_every_kind_of_position),
        ISA_TESTS(the_learned_gradient_does_not_depend_on_threads_or_instruction_set),
        ISA_TESTS(streamed_outputs_equal_small_ones),
        ISA_TESTS(every_layout_and_partial_rotation_streams_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
