/* Makes each of the library's own allocations fail in turn. */
#include "support/support.h"

#include <json.h>
#include <posenc/config.h>
#include <stdbool.h>
#include <stdio.h>

static int allocations, failing = -1, live;

static bool fails(void) {
    return allocations++ == failing;
}

/* The linker chooses these names. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);
json_tokener *__real_json_tokener_new_ex(int depth);
posenc_status __real_posenc_rope_create(const posenc_rope_options *options, posenc_rope **handle,
                                        posenc_error *error);

void *__wrap_calloc(size_t count, size_t size) {
    return fails() ? NULL : (live++, __real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t size) {
    return fails() ? NULL : (live += !memory, __real_realloc(memory, size));
}

void __wrap_free(void *memory) {
    live -= memory != NULL;
    __real_free(memory);
}

json_tokener *__wrap_json_tokener_new_ex(int depth) {
    return fails() ? NULL : __real_json_tokener_new_ex(depth);
}

posenc_status __wrap_posenc_rope_create(const posenc_rope_options *options, posenc_rope **handle,
                                        posenc_error *error) {
    if (fails()) {
        *error = (posenc_error){POSENC_ERROR_MEMORY, "no memory"};
        return error->status;
    }
    return __real_posenc_rope_create(options, handle, error);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static const char path[] = "memory-config.json";

/* Reads `json`, from the file if `path` holds it. Returns what that gives when nothing fails. */
static posenc_status fail_in_turn(const char *json, bool from_file) {
    describe_case("%.200s", json);
    for (int turn = 0;; turn++) {
        posenc_config *config = NULL;
        posenc_error error = {0};
        allocations = live = 0;
        failing = turn;
        const posenc_status status = from_file
                                         ? posenc_config_load(path, &config, &error)
                                         : posenc_config_parse(json, strlen(json), &config, &error);
        failing = -1;
        assert_int_equal(config == NULL, status != POSENC_OK);
        posenc_config_destroy(config);
        assert_int_equal(live, 0);
        assert_int_equal(error.status, status);
        if (allocations <= turn) {
            assert_true(status != POSENC_OK || turn > 4);
            return status;
        }
        assert_int_equal(status, POSENC_ERROR_MEMORY);
    }
}

static void fail_each_allocation(const char *json) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%-20000s", json); /* Long enough for the buffer to grow. */
    fclose(file);
    assert_int_equal(fail_in_turn(json, true), POSENC_OK);
    remove(path);
}

#define JSON(...) #__VA_ARGS__

static void every_failure_is_reported_and_leaks_nothing(void **state) {
    (void)state;
    // clang-format off
    fail_each_allocation(JSON({"model_type": "phi3", "head_dim": 4, "rope_scaling":
        {"type": "longrope", "short_factor": [1, 1], "long_factor": [1, 4]}}));
    fail_each_allocation(JSON({"model_type": "cohere_compass_text", "rope_parameters":
        {"full_attention": {"rope_theta": 5e4}}}));
    fail_each_allocation(JSON({"model_type": "voxtral", "text_config": {"model_type": "gpt_oss"}}));
    fail_each_allocation(JSON({"model_type": "qwen2_vl"}));
    fail_each_allocation(JSON({"model_type": "nanochat"}));
    fail_each_allocation(JSON({"model_type": "gemma4_text"}));
    fail_each_allocation(JSON({"model_type": "t5"}));
    fail_each_allocation(JSON({"model_type": "qwen2", "num_attention_heads": 8}));
    fail_each_allocation(JSON({"model_type": "pixtral"}));
    fail_each_allocation(JSON({"model_type": "clip", "text_config_dict": {},
        "text_config": {"rope_theta": 2}, "vision_config_dict": {}}));
    // clang-format on
}

static void the_same_holds_for_each_family_and_its_towers(void **state) {
    (void)state;
    size_t count = 0, accepted = 0;
    for (; posenc_config_family(count); count++) {
        char json[256];
        snprintf(json, sizeof json,
                 "{\"model_type\": \"%s\", \"text_config\": {}, \"vision_config\": {}}",
                 posenc_config_family(count));
        accepted += fail_in_turn(json, false) == POSENC_OK;
    }
    assert_in_range(accepted, count * 3 / 4, count);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_failure_is_reported_and_leaks_nothing),
        TEST(the_same_holds_for_each_family_and_its_towers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
