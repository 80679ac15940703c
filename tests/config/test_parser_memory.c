/* Makes each allocation fail in turn, those inside json-c too. */
#include "fixtures.h"
#include "host/failing_malloc.h"

#include <json.h>

/* json-c can do without some allocations, so the usual outcome is allowed too. */
static void fail_each_allocation(const char *json, posenc_status usual, const char *usual_message) {
    int refusals = 0;
    bool failed = true;
    for (int turn = 1; failed; turn++) {
        posenc_config *config = NULL;
        posenc_error error = {0};
        describe_case("allocation %d", turn);
        watch_allocations(turn);
        const posenc_status status = posenc_config_parse(json, strlen(json), &config, &error);
        failed = stop_watching().attempts >= turn;
        keep_until_end(config);
        if (failed && status == POSENC_ERROR_MEMORY) {
            refusals++;
            continue;
        }
        assert_string_equal(error.message, usual_message);
        assert_int_equal(status, usual);
        if (config) {
            assert_frequencies(rope_of(config, 0, 0), 0.5, 0.0005);
        }
    }
    assert_true(refusals > 8);
}

/* Older releases of json-c return the part that they have read, and report success. */
static void a_list_that_cannot_grow_is_no_syntax_error(void **state) {
    (void)state;
    char json[4096] = "[null";
    size_t length = strlen(json);
    for (; length < sizeof json - 8; length += strlen(",null")) {
        memcpy(json + length, ",null", sizeof ",null");
    }
    memcpy(json + length, "]", sizeof "]");
    fail_each_allocation(json, POSENC_ERROR_INVALID,
                         "the config is a JSON array; it must be an object");
}

static void no_failure_changes_the_result(void **state) {
    (void)state;
    if (json_c_version_num() < 0x1200) {
        skip_because("json-c %s does not check its allocations for a key", json_c_version());
    }
    fail_each_allocation(json_of("{'model_type': 'llama', " TINY ", 'rope_theta': 1e6, "
                                 "'rope_scaling': {'type': 'linear', 'factor': 2}}"),
                         POSENC_OK, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_list_that_cannot_grow_is_no_syntax_error),
        TEST(no_failure_changes_the_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
