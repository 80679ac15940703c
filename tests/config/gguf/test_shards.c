/* Models that are split over several files. */
#include "recipes.h"

#define KEYS SMALL "rope.freq_base=100.0 split.count:2=3 split.no:2=0 "
#define SECOND "split.count:2=3 split.no:2=1 @a=1, "
#define THIRD "split.count:2=3 split.no:2=2 @b=1, "
#define FACTORS "@rope_freqs.weight=1,4"

static posenc_config *config;

static const char *first_of(const char *first, const char *second, const char *third) {
    if (second) {
        saved("m-00002-of-00003.gguf", image_of(second));
    }
    if (third) {
        saved("m-00003-of-00003.gguf", image_of(third));
    }
    return saved("m-00001-of-00003.gguf", image_of(first));
}

static posenc_status try_path(const char *path) {
    return posenc_config_load(path, &config, &last_error);
}

static void factors_are_found_in_any_shard_or_in_none(void **state) {
    (void)state;
    assert_frequencies(rope_of(loaded(first_of("llama" KEYS, SECOND, THIRD FACTORS)), 0, 0), 1,
                       0.025);
    assert_frequencies(rope_of(loaded(first_of("llama" KEYS, SECOND, THIRD)), 0, 0), 1, 0.1);
    const posenc_config *phi = loaded(first_of("phi3" KEYS, SECOND "@rope_factors_long.weight=2,8",
                                               THIRD "@rope_factors_short.weight=1,2"));
    assert_frequencies(rope_of(phi, 0, 64), 1, 0.05);
    assert_frequencies(rope_of(phi, 0, 65), 0.5, 0.0125);
}

static void shards_that_cannot_matter_need_not_be_there(void **state) {
    (void)state;
    assert_frequencies(rope_of(loaded(first_of("llama" KEYS FACTORS, NULL, NULL)), 0, 0), 1, 0.025);
    assert_frequencies(rope_of(from_recipe("qwen2" KEYS), 0, 0), 1, 0.1);
    assert_frequencies(rope_of(loaded(first_of("llama" KEYS, SECOND FACTORS, NULL)), 0, 0), 1,
                       0.025);
}

static void a_later_shard_names_the_first(void **state) {
    (void)state;
    assert_refused(try_path(saved("m-00003-of-00003.gguf", image_of(THIRD))), POSENC_ERROR_INVALID,
                   "shard 3 of 3|give the first, m-00001-of-00003.gguf");
    assert_refused(try_recipe(SECOND, &config), POSENC_ERROR_INVALID,
                   "shard 2 of 3|ends in -00001-of-00003.gguf");
}

static void a_shard_that_is_needed_is_named(void **state) {
    (void)state;
    assert_refused(try_path(first_of("llama" KEYS, SECOND, NULL)), POSENC_ERROR_IO,
                   "m-00003-of-00003.gguf|No such file");
    assert_refused(try_path(first_of("llama" KEYS, THIRD, THIRD)), POSENC_ERROR_INVALID,
                   "m-00002-of-00003.gguf|split.no is 2");
    gguf_image cut = image_of(SECOND);
    cut.length--;
    saved("m-00002-of-00003.gguf", cut);
    assert_refused(try_path(first_of("llama" KEYS, NULL, THIRD)), POSENC_ERROR_INVALID,
                   "m-00002-of-00003.gguf|cut short");
    cut.data[0] = 'x';
    saved("m-00002-of-00003.gguf", cut);
    assert_refused(try_path(first_of("llama" KEYS, NULL, THIRD)), POSENC_ERROR_INVALID,
                   "m-00002-of-00003.gguf|does not start with");
}

static void without_the_usual_name_the_others_cannot_be_found(void **state) {
    (void)state;
    const char *cause = "3 shards|a path that ends in -00001-of-00003.gguf";
    assert_refused(try_path(saved("m", image_of("llama" KEYS))), POSENC_ERROR_INVALID, cause);
    assert_refused(try_recipe("llama" KEYS, &config), POSENC_ERROR_INVALID, cause);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(factors_are_found_in_any_shard_or_in_none),
        TEST(shards_that_cannot_matter_need_not_be_there),
        TEST(a_later_shard_names_the_first),
        TEST(a_shard_that_is_needed_is_named),
        TEST(without_the_usual_name_the_others_cannot_be_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
