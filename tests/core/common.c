/* The functions of common.h. */
#include "fixtures.h"

#ifdef _WIN32
#define setenv(name, value, overwrite) _putenv_s(name, value)
#define unsetenv(name) _putenv_s(name, "")
#endif

/* Field by field, since a 32-bit target may pad the struct. */
static void assert_view(posenc_tensor view, posenc_tensor expected) {
    const size_t sizes = offsetof(posenc_tensor, batch);
    assert_ptr_equal(view.data, expected.data);
    assert_int_equal(view.dtype, expected.dtype);
    assert_int_equal(view.device, expected.device);
    assert_memory_equal((char *)&view + sizes, (char *)&expected + sizes, sizeof view - sizes);
}

static void dense_views_take_their_sizes_in_memory_order(void **state) {
    (void)state;
    float data[1] = {0};
    assert_view(posenc_tensor_bshd(data, POSENC_F16, 2, 3, 5, 7),
                (posenc_tensor){data, POSENC_F16, 0, 2, 3, 5, 7, 105, 35, 7});
    assert_view(posenc_tensor_bhsd(data, POSENC_BF16, 2, 5, 3, 7),
                (posenc_tensor){data, POSENC_BF16, 0, 2, 3, 5, 7, 105, 7, 21});
}

static void narrowing_moves_the_start_and_keeps_the_strides(void **state) {
    (void)state;
    static float data[2 * 3 * 5 * 64];
    const posenc_tensor whole = posenc_tensor_bshd(data, POSENC_F32, 2, 3, 5, 64);
    const posenc_tensor expected[] = {{data + 960, POSENC_F32, 0, 1, 3, 5, 64, 960, 320, 64},
                                      {data + 320, POSENC_F32, 0, 2, 1, 5, 64, 960, 320, 64},
                                      {data + 64, POSENC_F32, 0, 2, 3, 1, 64, 960, 320, 64},
                                      {data + 1, POSENC_F32, 0, 2, 3, 5, 1, 960, 320, 64}};
    for (int32_t axis = POSENC_ALONG_BATCH; axis <= POSENC_ALONG_DIM; axis++) {
        posenc_tensor view = whole;
        assert_ok(posenc_tensor_narrow(&view, axis, 1, 1, &view, &last_error));
        assert_view(view, expected[axis - POSENC_ALONG_BATCH]);
    }
    posenc_tensor cut;
    assert_ok(posenc_tensor_narrow(&whole, POSENC_ALONG_HEADS, 5, 0, &cut, &last_error));
    assert_int_equal(cut.heads, 0);
    const posenc_tensor blocks = *CHANGED(whole, it.dtype = POSENC_Q8_0);
    assert_ok(posenc_tensor_narrow(&blocks, POSENC_ALONG_DIM, 32, 32, &cut, &last_error));
    assert_ptr_equal(cut.data, (char *)data + 34);

    cut = whole;
#define assert_cut_refused(view, axis, start, count, status, words)                                \
    assert_refused(posenc_tensor_narrow(view, axis, start, count, &cut, &last_error), status, words)
    assert_cut_refused(&whole, POSENC_ALONG_HEADS, 3, 3, RANGE, "view.heads|5");
    assert_cut_refused(&whole, POSENC_ALONG_SEQ, -1, 1, RANGE, "start");
    assert_cut_refused(&whole, POSENC_ALONG_SEQ, INT64_MAX, INT64_MAX, RANGE, "start");
    assert_cut_refused(&whole, 0, 0, 1, INVALID, "axis");
    assert_cut_refused(NULL, POSENC_ALONG_SEQ, 0, 1, INVALID, "view");
    assert_cut_refused(CHANGED(whole, it.dtype = 0), POSENC_ALONG_SEQ, 0, 1, INVALID, "dtype");
    assert_cut_refused(&blocks, POSENC_ALONG_DIM, 16, 32, INVALID, "block");
    assert_view(cut, whole);
}

static void dense_views_whose_strides_overflow_are_refused(void **state) {
    (void)state;
    const posenc_rope *rope = new_rope(HALF_ROPE(.dim = 4));
    posenc_tensor memory = new_tensor(POSENC_F32, SHAPE(1, 1, 1, 4));
    const int64_t huge = (int64_t)1 << 31;
    const posenc_tensor views[] = {
        posenc_tensor_bshd(memory.data, POSENC_F32, 2, huge, huge, 4),
        posenc_tensor_bhsd(memory.data, POSENC_F32, 2, huge, huge, 4),
        posenc_tensor_bshd(memory.data, POSENC_F32, 1, 2, huge * huge, 4),
        posenc_tensor_bshd(memory.data, POSENC_F32, INT64_MAX, 1, 1, 4),
    };
    for (size_t i = 0; i < COUNT_OF(views); i++) {
        describe_case("row %zu", i);
        assert_refused(posenc_rope_apply(rope, &views[i], &views[i], 0, &last_error), RANGE,
                       "extent");
    }
}

static void the_library_is_the_release_of_its_headers(void **state) {
    (void)state;
    assert_int_equal(posenc_version(), POSENC_VERSION);
}

static void instruction_sets_have_names(void **state) {
    (void)state;
    assert_string_equal(posenc_isa_name(POSENC_ISA_PORTABLE), "portable");
    assert_string_equal(posenc_isa_name(POSENC_ISA_AVX2), "avx2");
    assert_string_equal(posenc_isa_name(POSENC_ISA_AVX512), "avx512");
    assert_string_equal(posenc_isa_name(POSENC_ISA_NEON), "neon");
    assert_string_equal(posenc_isa_name(POSENC_ISA_SIMD128), "simd128");
    assert_non_null(posenc_isa_name(POSENC_ISA_AUTO));
    assert_non_null(posenc_isa_name(-1));
    assert_non_null(posenc_isa_name(LAST_ISA + 1));
}

static int32_t automatic_choice(void) {
    int32_t isa = 0;
    assert_ok(posenc_isa_resolve(POSENC_ISA_AUTO, &isa, &last_error));
    assert_int_equal(info_of(new_rope(HALF_ROPE(.dim = 2))).isa, isa);
    return isa;
}

/* Without this, a fault in detection would only skip tests. */
static void the_automatic_choice_is_the_best_that_the_compiler_detects(void **state) {
    (void)state;
    int32_t best = POSENC_ISA_PORTABLE;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl")) {
        best = POSENC_ISA_AVX512;
    } else if (__builtin_cpu_supports("avx2")) {
        best = POSENC_ISA_AVX2;
    }
#elif defined(__aarch64__)
    best = POSENC_ISA_NEON;
#elif defined(__wasm__) && defined(WITH_SIMD128)
    best = POSENC_ISA_SIMD128;
#endif
    unsetenv("POSENC_ISA");
    print_message("This machine runs %s.\n", posenc_isa_name(automatic_choice()));
    assert_int_equal(automatic_choice(), best);
}

static void the_environment_caps_the_automatic_choice_alone(void **state) {
    (void)state;
    int32_t isas[LAST_ISA];
    size_t count = available_isas(isas);
    int32_t best = isas[count - 1];
    for (size_t i = 0; i < count; i++) {
        setenv("POSENC_ISA", posenc_isa_name(isas[i]), 1);
        assert_int_equal(automatic_choice(), isas[i]);
        assert_int_equal(info_of(new_rope(HALF_ROPE(.dim = 2, .isa = best))).isa, best);
    }
    setenv("POSENC_ISA", posenc_isa_name(POSENC_ISA_AUTO), 1);
    assert_int_equal(automatic_choice(), best);
    if (best <= POSENC_ISA_AVX512) {
        setenv("POSENC_ISA", "avx512", 1);
        assert_int_equal(automatic_choice(), best);
    }
    unsetenv("POSENC_ISA");
}

static void an_unknown_instruction_set_is_refused(void **state) {
    (void)state;
    int32_t isa = -7;
    posenc_rope *rope = NULL;
    assert_refused(posenc_isa_resolve(9, &isa, &last_error), INVALID, "9");
    assert_refused(posenc_isa_resolve(POSENC_ISA_AUTO, NULL, &last_error), INVALID, "isa|NULL");
    setenv("POSENC_ISA", "mmx", 1);
    assert_refused(posenc_isa_resolve(POSENC_ISA_AUTO, &isa, &last_error), INVALID,
                   "POSENC_ISA|mmx");
    assert_refused(posenc_rope_create(HALF_ROPE(.dim = 2), &rope, &last_error), INVALID,
                   "POSENC_ISA|mmx");

    char too_long[1000] = {0};
    setenv("POSENC_ISA", memset(too_long, 'x', sizeof too_long - 1), 1);
    assert_refused(posenc_isa_resolve(POSENC_ISA_AUTO, &isa, &last_error), INVALID, "POSENC_ISA");
    unsetenv("POSENC_ISA");
    assert_int_equal(isa, -7);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(dense_views_take_their_sizes_in_memory_order),
        TEST(narrowing_moves_the_start_and_keeps_the_strides),
        TEST(dense_views_whose_strides_overflow_are_refused),
        TEST(the_library_is_the_release_of_its_headers),
        TEST(instruction_sets_have_names),
        TEST(the_automatic_choice_is_the_best_that_the_compiler_detects),
        TEST(the_environment_caps_the_automatic_choice_alone),
        TEST(an_unknown_instruction_set_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
