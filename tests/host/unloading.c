/* A host that loads the library as a plug-in, and unloads it while OpenMP's threads are idle.
 * This program links neither the library nor OpenMP. Its argument is the library's path. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <posenc/rope.h>

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HEADS = 1 << 16, DIM = 4, ROUNDS = 20 };

static const char *library_path = "libposenc.so.1";

#define FIND(library, function) (__extension__(__typeof__(function) *) dlsym(library, #function))

static void rotate_on_two_threads(void *library) {
    static float values[HEADS][DIM];
    for (int i = 0; i < HEADS * DIM; i++) {
        values[i / DIM][i % DIM] = (float)(i % DIM + 1);
    }
    const posenc_rope_options options = {.size = sizeof options,
                                         .threads = 2,
                                         .layout = POSENC_LAYOUT_HALF,
                                         .dim = DIM,
                                         .cache_positions = -1};
    posenc_rope *rope = NULL;
    assert_int_equal(FIND(library, posenc_rope_create)(&options, &rope, NULL), POSENC_OK);
    posenc_tensor view = FIND(library, posenc_tensor_bshd)(values, POSENC_F32, 1, 1, HEADS, DIM);
    assert_int_equal(FIND(library, posenc_rope_apply)(rope, &view, &view, 1, NULL), POSENC_OK);
    FIND(library, posenc_rope_destroy)(rope);
    assert_float_equal(values[0][0], -1.984111F, 1e-6F);
    assert_float_equal(values[HEADS - 1][3], 4.019800F, 1e-6F);
}

static void the_library_can_be_loaded_and_unloaded_again_and_again(void **state) {
    (void)state;
    assert_null(dlopen(library_path, RTLD_NOW | RTLD_NOLOAD));
    for (int round = 0; round < ROUNDS; round++) {
        void *library = dlopen(library_path, RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            fail_msg("%s", dlerror());
            return;
        }
        rotate_on_two_threads(library);
        assert_int_equal(dlclose(library), 0);
    }
    /* The idle threads would crash at a time of their choosing, so check the cause instead. */
    assert_non_null(dlopen(library_path, RTLD_NOW | RTLD_NOLOAD));

    /* A fork runs the handlers that the library has registered. */
    pid_t child = fork();
    if (child == 0) {
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        library_path = argv[1];
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_library_can_be_loaded_and_unloaded_again_and_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
