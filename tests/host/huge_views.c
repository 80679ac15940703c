/* Views that reach beyond 2^31 elements, in address space that takes almost no memory. */
#include "core/fixtures.h"

#include <sys/mman.h>
#include <unistd.h>

static const int64_t beyond_32_bits = ((int64_t)1 << 32) + 4096;

static void unmap(void *object) {
    const struct span *span = object;
    munmap(span->bytes, span->size);
}

/* Pages that fault until they are opened. They live until end_case(). */
static unsigned char *reserve(size_t size) {
    void *bytes = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED) {
        skip_because("%zu bytes of address space are not to be had", size);
    }
    destroy_later(unmap, guarded_copy(&(struct span){bytes, size}, sizeof(struct span)));
    return bytes;
}

static void open_pages(void *bytes, size_t size) {
    size_t lead = (uintptr_t)bytes % (uintptr_t)sysconf(_SC_PAGESIZE);
    assert_int_equal(mprotect((char *)bytes - lead, size + lead, PROT_READ | PROT_WRITE), 0);
}

/* A copy of a dense view in which one axis, of size 2, has a stride beyond 32 bits. */
static posenc_tensor spread(const posenc_tensor *dense, int axis, bool backwards) {
    size_t element = dtype_size(dense->dtype);
    posenc_tensor view = *dense;
    int64_t *const strides[] = {&view.batch_stride, &view.seq_stride, &view.head_stride};
    *strides[axis] = backwards ? -beyond_32_bits : beyond_32_bits;
    unsigned char *bytes = reserve((size_t)(beyond_32_bits + 4096) * element);
    view.data = bytes + (backwards ? (size_t)beyond_32_bits * element : 0);
    for (int64_t i = 0; i < row_count(&view); i++) {
        open_pages(row_address(&view, row_at(&view, i)), (size_t)view.dim * element);
    }
    copy_elements(dense, &view);
    return view;
}

static void strides_beyond_32_bits_reach_their_elements(void **state) {
    int32_t isa = require_isa(state);
    struct shape shape = SHAPE(2, 2, 2, 40);
    for (const struct encoder *encoder = encoders; encoder->name; encoder++) {
        for (int axis = 0; axis < 3; axis++) {
            describe_case("%s, axis %d", encoder->name, axis);
            struct random random = random_stream(0);
            const void *handle = new_handle(
                encoder, (struct encoder_setup){.isa = isa, .heads = 2, .dim = 40, .positions = 9});
            posenc_tensor in = random_tensor(&random, POSENC_F16, shape);
            posenc_tensor out = random_tensor(&random, POSENC_BF16, shape);
            posenc_tensor ids = tensor_of(POSENC_I32, SHAPE(2, 2, 1, 1), DOUBLES(1, 8, 5, 3));
            posenc_tensor far_in = spread(&in, axis, axis == 0);
            posenc_tensor far_out = spread(&out, axis, axis == 1);
            posenc_tensor far_ids = spread(&ids, axis, false);
            assert_ok(encoder->apply_ex(handle, &in, &out, CALL(.ids = &ids), &last_error));
            assert_ok(
                encoder->apply_ex(handle, &far_in, &far_out, CALL(.ids = &far_ids), &last_error));
            assert_same_bits(&far_out, &out);
            end_case();
        }
    }
}

static void a_slot_and_a_learned_row_beyond_31_bits_are_reached(void **state) {
    (void)state;
    const int64_t row = MAX_POSITION - 1;
    posenc_tensor pool =
        posenc_tensor_bshd(reserve((size_t)(row + 1) * 4), POSENC_F16, 1, row + 1, 1, 2);
    posenc_tensor last = slice_seq(&pool, row, 1);
    open_pages(last.data, 4);
    posenc_tensor key = tensor_of(POSENC_F16, SHAPE(1, 1, 1, 2), DOUBLES(1, 0));
    const int64_t *slots = &row;
    assert_ok(posenc_rope_apply_ex(new_rope(HALF_ROPE(.dim = 2)), &key, &pool, 1,
                                   CALL(.offset = 1, .slots = &slots), &last_error));
    assert_values(&last, DOUBLES(cos(1), sin(1)), 0);

    assert_ok(
        posenc_learned_apply(new_learned(LEARNED(.weights = &pool)), NULL, &key, row, &last_error));
    assert_same_bits(&key, &last);
}

/* All windows of the output but the last are the same memory, which a single thread fills with
 * one token after another. */
static void a_dense_output_of_more_than_2_to_the_31_elements_is_filled(void **state) {
    (void)state;
    enum { HEADS = 8192, DIM = 128, WINDOW = HEADS * DIM * 2, TOKENS = 2048 + 1 };
    unsigned char *bytes = reserve((size_t)TOKENS * WINDOW);
    int window = memfd_create("window", 0);
    assert_int_equal(ftruncate(window, WINDOW), 0);
    for (size_t i = 0; i < TOKENS - 1; i++) {
        assert_ptr_not_equal(mmap(bytes + i * WINDOW, WINDOW, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_FIXED | MAP_POPULATE, window, 0),
                             MAP_FAILED);
    }
    close(window);
    open_pages(bytes + (size_t)(TOKENS - 1) * WINDOW, WINDOW);

    struct random random = random_stream(0);
    posenc_tensor in = random_tensor(&random, POSENC_F16, SHAPE(1, 1, 1, DIM));
    in.seq = TOKENS;
    in.heads = HEADS;
    in.seq_stride = in.head_stride = 0;
    posenc_tensor out = posenc_tensor_bshd(bytes, POSENC_F16, 1, TOKENS, HEADS, DIM);
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = DIM, .threads = 1));
    assert_ok(posenc_rope_apply(rope, &in, &out, 0, &last_error));

    in.seq = 2;
    posenc_tensor expected = rotated(rope, &in, CALL(.offset = TOKENS - 2));
    posenc_tensor end = slice_seq(&out, TOKENS - 2, 2);
    assert_same_bits(&end, &expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(strides_beyond_32_bits_reach_their_elements),
        TEST(a_slot_and_a_learned_row_beyond_31_bits_are_reached),
        TEST(a_dense_output_of_more_than_2_to_the_31_elements_is_filled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
