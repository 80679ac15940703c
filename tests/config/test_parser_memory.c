/* Makes each allocation fail in turn, those inside json-c too. Only parsing makes any. */
#include "host/failing_malloc.h"
#include "segments.h"

#include <json.h>

static void fail_each_allocation(const char *json, posenc_status usual, const char *usual_message) {
    if (json_c_version_num() < 0x1200) {
        skip_because("json-c before 0.18 does not report each of its failed allocations");
    }
    bool failed = true;
    for (int turn = 1; failed; turn++) {
        posenc_config *config = NULL;
        posenc_error error = {0};
        describe_case("allocation %d", turn);
        watch_allocations(turn);
        const posenc_status status = posenc_config_parse(json, strlen(json), &config, &error);
        failed = stop_watching().attempts >= turn;
        if (failed && status == POSENC_ERROR_MEMORY) {
            continue;
        }
        assert_string_equal(error.message, usual_message);
        assert_int_equal(status, usual);
        if (config) {
            assert_frequencies(rope_of(config, 0, 0), 0.5, 0.0005);
            assert_non_null(strstr(posenc_config_warning(config, 0), "rotary_pct is 0.5,"));
        }
        posenc_config_destroy(config);
        end_case();
    }
}

static void a_list_that_cannot_grow_is_no_syntax_error(void **state) {
    (void)state;
    char json[512] = "[null";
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
    /* The long number outgrows json-c's buffer, and the last keys its table. */
    static const char json[] =
        "{\"model_type\": \"llama\", \"head_dim\": 4, \"a\": 1, \"b\": 2.5, \"c\": \"d\", \"e\": "
        "[],"
        " \"f\": {}, \"g\": true, \"h\": null, \"i\": 1, \"j\": 1, \"k\": 1, \"l\": 1,"
        " \"rope_theta\": 1.0000000000000000000000000000000000000000000000000000000e6 ,"
        " \"rope_scaling\": {\"type\": \"linear\", \"factor\": 2}, \"rotary_pct\": 0.5}";
    fail_each_allocation(json, POSENC_OK, "");
}

static void no_query_allocates(void **state) {
    (void)state;
    const posenc_config *config = parsed(VISION("qwen3_vl", "")), *tower = NULL;
    const posenc_tensor ids = new_tensor(POSENC_I32, SHAPE(1, 24, 2, 1));
    posenc_positions_info info = {.size = sizeof info};
    posenc_learned_options table = {.size = sizeof table};
    watch_allocations(0);
    const bool failed =
        posenc_config_tower(config, "vision", &tower, NULL) ||
        posenc_config_learned_options(tower, &table, NULL) ||
        posenc_config_describe_positions(config, SEGMENTS(TEXT(2), IMAGE(4, 6)), &info, NULL) ||
        posenc_config_positions(tower, SEGMENTS(IMAGE(4, 6)), &ids, NULL, NULL);
    assert_int_equal(stop_watching().attempts, 0);
    assert_false(failed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_list_that_cannot_grow_is_no_syntax_error),
        TEST(no_failure_changes_the_result),
        TEST(no_query_allocates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
