/* Views that reach beyond 2^31 elements, in address space that takes almost no memory. */
#include "address_space.h"
#include "core/fixtures.h"

static const int64_t beyond_32_bits = ((int64_t)1 << 32) + 4096;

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

int main(void) {
    const struct CMUnitTest tests[] = {
        ISA_TESTS(strides_beyond_32_bits_reach_their_elements),
        TEST(a_slot_and_a_learned_row_beyond_31_bits_are_reached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
