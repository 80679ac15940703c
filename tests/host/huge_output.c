/* One call that writes more than 2^31 elements. */
#include "address_space.h"
#include "core/fixtures.h"

#include <sys/mman.h>
#include <unistd.h>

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
        TEST(a_dense_output_of_more_than_2_to_the_31_elements_is_filled)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
