/* A machine whose driver is absent, or else unusable, with the argument for its message. */
#include "device.h"

static const char *cause;

static void creation_names_the_driver(void **state) {
    (void)state;
    if (!cause && DRIVER(cuInit)) {
        skip_because("this machine has a CUDA driver");
    }
    posenc_cuda_rope *rope = NULL;
    assert_refused(posenc_cuda_rope_create(HALF_ROPE(.dim = 64), 0, &rope, &last_error),
                   UNSUPPORTED, cause ? cause : "no CUDA driver|libcuda.so.1");
    assert_true(rope == NULL);
}

static void bad_arguments_are_named_first(void **state) {
    (void)state;
    posenc_cuda_rope *rope = NULL;
    assert_refused(posenc_cuda_rope_create(HALF_ROPE(.dim = 63), 0, &rope, &last_error), INVALID,
                   "odd");
    assert_refused(posenc_cuda_rope_create(NULL, 0, &rope, &last_error), INVALID,
                   "options is NULL");
    assert_refused(posenc_cuda_rope_create(HALF_ROPE(.dim = 64), 0, NULL, &last_error), INVALID,
                   "handle is NULL");
    posenc_cuda_rope_destroy(NULL);
}

int main(int count, char **arguments) {
    cause = count > 1 ? arguments[1] : NULL;
    const struct CMUnitTest tests[] = {TEST(creation_names_the_driver),
                                       TEST(bad_arguments_are_named_first)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
