/* Reading a config under a host's conditions: a small stack, and another rounding mode. */
#include "fixtures.h"
#include "host/own_stack.h"

#include <fenv.h>
#include <stdio.h>
#include <unistd.h>

/* No double is exactly any of these numbers, nor the factor that the two lengths imply. */
static const char scaled[] =
    OF("llama",
       TINY ", 'rope_theta': 10000.1, 'max_position_embeddings': 1000, 'rope_local_base_freq': 0.1,"
            "'rope_scaling': {'rope_type': 'yarn', 'factor': null, "
            "'original_max_position_embeddings': 300, 'beta_fast': 30.3, 'beta_slow': 1.1}");

static void remove_file(void *path) {
    unlink(path);
}

static const char *file_of(const char *fixture) {
    char *path = destroy_later(free, strdup("/tmp/posenc-XXXXXX"));
    const int file = mkstemp(path);
    assert_true(file >= 0);
    destroy_later(remove_file, path);
    assert_int_equal(write(file, json_of(fixture), strlen(fixture)), strlen(fixture));
    close(file);
    return path;
}

/* As deep as the parser goes. */
static const char *deepest_config(void) {
    static char json[4096];
    char accepted[sizeof json] = "";
    char opening[1024] = "";
    char closing[1024] = "";
    for (size_t depth = 0; depth + 1 < sizeof opening; depth++) {
        opening[depth] = '[';
        closing[depth] = ']';
        snprintf(json, sizeof json, OF("llama", TINY ", 'nest': %s1.5%s"), opening, closing);
        posenc_config *config = NULL;
        const posenc_status status = try_parse(json, &config);
        posenc_config_destroy(config);
        end_case();
        if (status != POSENC_OK) {
            break;
        }
        memcpy(accepted, json, sizeof json);
    }
    return memcpy(json, accepted, sizeof json);
}

static void loading_and_its_refusals_run_on_32_kib(void **state) {
    (void)state;
    require_plain_frames();
    const char *deepest = deepest_config();
    struct loading errand = {
        .paths = {file_of(scaled), file_of(deepest),
                  file_of(OF("llava", "'text_config': " OF("gemma3_text", TINY))),
                  file_of(OF("llama", TINY ", 'rope_theta': -1e300")), file_of("not JSON")}};
    assert_in_range(stack_used_by(load_each, &errand), 1, NARROW_STACK);
    assert_int_equal(errand.loaded, 3);
}

static void the_rounding_mode_changes_no_number(void **state) {
    (void)state;
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const posenc_rope_options nearest = options_of(parsed(scaled), 0);
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        fesetround(modes[i]);
        const posenc_rope_options directed = options_of(parsed(scaled), 0);
        const int left = fegetround();
        fesetround(FE_TONEAREST);
        assert_int_equal(left, modes[i]);
        assert_near(directed.base, nearest.base, 0);
        assert_near(directed.factor, nearest.factor, 0);
        assert_near(directed.beta_fast, nearest.beta_fast, 0);
        assert_near(directed.beta_slow, nearest.beta_slow, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(loading_and_its_refusals_run_on_32_kib),
        TEST(the_rounding_mode_changes_no_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
