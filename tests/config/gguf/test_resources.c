/* The memory and the stack that reading a GGUF file takes. */
#include "host/failing_malloc.h"
#include "host/own_stack.h"
#include "recipes.h"

static const char *split_model(void) {
    saved("m-00002-of-00002.gguf", image_of("split.no=1 @rope_factors_long.weight=2,8"));
    return saved("m-00001-of-00002.gguf",
                 image_of("phi3" SMALL "split.count=2 rope.scaling.factor=2.0 "
                          "@rope_factors_short.weight=1,2"));
}

static void fail_each_allocation(const char *path) {
    int refusals = 0;
    bool failed = true;
    for (int turn = 1; failed; turn++) {
        posenc_config *config = NULL;
        describe_case("allocation %d for %s", turn, path);
        watch_allocations(turn);
        const posenc_status status = posenc_config_load(path, &config, NULL);
        const bool has_result = config != NULL;
        posenc_config_destroy(config);
        const struct allocations seen = stop_watching();
        failed = seen.attempts >= turn;
        assert_int_equal(seen.live, 0);
        /* stdio can do without its buffer. */
        assert_int_equal(status, has_result ? POSENC_OK : POSENC_ERROR_MEMORY);
        assert_true(failed || has_result);
        refusals += !has_result;
    }
    assert_true(refusals >= 8);
}

static void each_failing_allocation_is_reported_and_leaks_nothing(void **state) {
    (void)state;
    fail_each_allocation(split_model());
    fail_each_allocation(saved("llama", image_of("llama" SMALL "@rope_freqs.weight=1,4")));
    fail_each_allocation(saved("vl", image_of("qwen3vl" SMALL "rope.dimension_sections=1,1,0,0")));
    fail_each_allocation(
        saved("sections", image_of("qwen2vl" SMALL "rope.dimension_sections=1,1,0,0")));
    fail_each_allocation(saved("t5", image_of("t5" SMALL "attention.relative_buckets_count=8")));
}

static void memory_follows_neither_the_weights_nor_the_vocabulary(void **state) {
    (void)state;
    const char *path = saved("large.gguf", image_of("llama" SMALL "tokenizer.tokens=*262144 "
                                                    "@weights:24=100000x1000000"));
    posenc_config *config = NULL;
    watch_allocations(0);
    const posenc_status status = posenc_config_load(path, &config, NULL);
    const struct allocations seen = stop_watching();
    keep_until_end(config);
    assert_int_equal(status, POSENC_OK);
    assert_in_range(seen.bytes, 1, 256 << 10);
}

static void loading_and_its_refusals_run_on_32_kib(void **state) {
    (void)state;
    saved("n-00002-of-00002.gguf", image_of("split.no=0.5"));
    struct loading errand = {
        .paths = {split_model(),
                  saved("n-00001-of-00002.gguf", image_of("llama" SMALL "split.count=2")),
                  saved("base", image_of("llama" SMALL "rope.freq_base=1.0e-30"))}};
    assert_in_range(stack_used_by(load_each, &errand), 1, NARROW_STACK);
    assert_int_equal(errand.loaded, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(each_failing_allocation_is_reported_and_leaks_nothing),
        TEST(memory_follows_neither_the_weights_nor_the_vocabulary),
        TEST(loading_and_its_refusals_run_on_32_kib),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
