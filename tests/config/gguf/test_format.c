/* The format itself: versions, types, and files that are damaged or very large. */
#include "recipes.h"

#include <stdio.h>
#include <unistd.h>

enum { VERSION_AT = 4, TENSOR_COUNT_AT = 8, KEY_COUNT_AT = 16 };

/* Its frequencies are 1 and 0.025. */
#define MODEL "llama" SMALL "rope.freq_base=100.0 tokenizer.tokens=*5 @rope_freqs.weight=1,4 "
#define HUNDRED_GB "@weights:24=100000x1000000"

static posenc_config *config;

static gguf_image patched(gguf_image image, size_t at, uint64_t value, size_t width) {
    image.data = guarded_copy(image.data, image.written);
    memcpy(image.data + at, &value, width);
    return image;
}

/* The offset of what follows a name. */
static size_t after(gguf_image image, const char *name) {
    const char *at = memmem(image.data, image.written, name, strlen(name));
    assert_non_null(at);
    return (size_t)(at - image.data) + strlen(name);
}

static posenc_status try_file(gguf_image image) {
    return posenc_config_load(saved("model.gguf", image), &config, &last_error);
}

static void assert_model(const posenc_config *model) {
    assert_frequencies(rope_of(model, 1, 0), 1, 0.025);
}

static void versions_2_and_3_are_read_from_a_file_of_any_name_or_from_memory(void **state) {
    (void)state;
    assert_model(from_recipe(MODEL));
    assert_model(loaded(saved("config.json", image_of(MODEL))));
    assert_model(loaded(saved("2", patched(image_of(MODEL), VERSION_AT, 2, 4))));
}

static void other_versions_are_refused(void **state) {
    (void)state;
    const gguf_image image = image_of(MODEL);
    assert_refused(try_file(patched(image, VERSION_AT, 1, 4)), POSENC_ERROR_UNSUPPORTED,
                   "version 1");
    assert_refused(try_file(patched(image, VERSION_AT, 4, 4)), POSENC_ERROR_UNSUPPORTED,
                   "version 4");
    assert_refused(try_file(patched(image, VERSION_AT, 3 << 24, 4)), POSENC_ERROR_UNSUPPORTED,
                   "big-endian");
}

static void a_number_may_have_any_numeric_type(void **state) {
    (void)state;
    static const int types[] = {0, 1, 2, 3, 4, 5, 6, 10, 11, 12};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        char recipe[256];
        snprintf(recipe, sizeof recipe, MODEL "rope.freq_base:%d=100 other:%d=1,2,3", types[i],
                 types[i]);
        assert_model(from_recipe(recipe));
    }
    assert_refused(try_recipe(MODEL "block_count:1=-2", &config), POSENC_ERROR_INVALID,
                   "llama.block_count is -2;");
    assert_refused(try_recipe(MODEL "block_count:11=-2", &config), POSENC_ERROR_INVALID,
                   "llama.block_count is -2;");
    assert_refused(try_recipe(MODEL "other:13=1", &config), POSENC_ERROR_INVALID,
                   "llama.other has the unknown type 13");
}

static void the_architecture_may_follow_its_keys(void **state) {
    (void)state;
    assert_model(from_recipe("llama.block_count=2 llama.context_length=64 llama.embedding_length=8 "
                             "llama.attention.head_count=2 llama.rope.freq_base=1600.0 llama"));
}

static void lists_may_nest_within_a_limit(void **state) {
    (void)state;
    /* As three integers, 9,1,0 is the start of a list that holds one list. */
    gguf_image image = image_of(MODEL "nest=4,1,0,7");
    const size_t at = after(image, "nest") + 4;
    assert_model(loaded(saved("a", patched(patched(image, at, 9, 4), at + 4, 1, 8))));
    image = image_of(MODEL "nest=9,1,0,9,1,0,9,1,0,9,1,0,9,1,0,9,1,0,9,1,0,9,1,0,4,0,0");
    assert_refused(try_file(patched(patched(image, at, 9, 4), at + 4, 1, 8)), POSENC_ERROR_RANGE,
                   "llama.nest nests more than 8");
}

static void the_data_starts_at_the_file_s_alignment(void **state) {
    (void)state;
    gguf_image image = image_of(MODEL "general.alignment=1024");
    char *moved = memset(guarded_memory(1032, GUARD_AFTER), 0, 1032);
    memcpy(moved, image.data, image.header);
    memcpy(moved + 1024, image.data + image.written - 8, 8);
    assert_ok(try_bytes(moved, 1032, &config));
    keep_until_end(config);
    assert_model(config);
    assert_refused(try_recipe(MODEL "general.alignment=48", &config), POSENC_ERROR_INVALID,
                   "general.alignment is 48|power of two");
    assert_refused(try_recipe(MODEL "general.alignment=0", &config), POSENC_ERROR_INVALID,
                   "general.alignment is 0");
}

static void a_file_that_is_cut_anywhere_is_refused(void **state) {
    (void)state;
    const char *recipe = MODEL "@last=1,2,3";
    for (size_t length = 4, whole = image_of(recipe).written; length < whole; length++) {
        gguf_image image = image_of(recipe);
        describe_case("%zu bytes", length);
        image.length = image.written = length;
        config = NULL;
        assert_refused(try_bytes(image.data, length, &config), POSENC_ERROR_INVALID, "cut short");
        assert_refused(try_file(image), POSENC_ERROR_INVALID, "cut short");
        assert_null(config);
        end_case();
    }
}

static void a_quantised_tensor_must_be_there_to_its_last_byte(void **state) {
    (void)state;
    /* Q4_0, Q8_0, Q4_K, Q6_K, BF16, MXFP4, and a type that is yet to come. */
    static const int row_bytes[][2] = {{2, 144},  {8, 272},  {12, 144}, {14, 210},
                                       {30, 512}, {39, 136}, {200, 32}};
    for (size_t i = 0; i < COUNT_OF(row_bytes); i++) {
        char recipe[256];
        snprintf(recipe, sizeof recipe, MODEL "@weights:%d=256x3", row_bytes[i][0]);
        gguf_image image = image_of(recipe);
        image.length -= (uint64_t)(3 * (256 - row_bytes[i][1]));
        assert_model(loaded(saved("whole", image)));
        image.length--;
        assert_refused(try_file(image), POSENC_ERROR_INVALID, "cut short|its tensors end at");
    }
}

static void counts_that_lie_are_refused_even_where_the_file_has_room(void **state) {
    (void)state;
    const gguf_image image = image_of(MODEL HUNDRED_GB);
    const size_t tokens = after(image, "tokenizer.tokens") + 8;
    const size_t shape = after(image, "weights") + 4;
    const struct {
        size_t at;
        uint64_t value;
        posenc_status status;
        const char *cause;
    } lies[] = {
        {TENSOR_COUNT_AT, UINT64_MAX, POSENC_ERROR_INVALID, "claims 18446744073709551615 tensors"},
        {TENSOR_COUNT_AT, 1000000000, POSENC_ERROR_RANGE, "256 MiB|1000000000 tensors"},
        {TENSOR_COUNT_AT, 2000000, POSENC_ERROR_RANGE, "2000000 tensors; the limit is 1048576"},
        {TENSOR_COUNT_AT, 3, POSENC_ERROR_INVALID, "corrupt"},
        {KEY_COUNT_AT, (uint64_t)1 << 63, POSENC_ERROR_INVALID, "9223372036854775808 keys"},
        {KEY_COUNT_AT, 65537, POSENC_ERROR_RANGE, "65537 keys; the limit is 65536"},
        {KEY_COUNT_AT, 65536, POSENC_ERROR_INVALID, "corrupt"},
        {KEY_COUNT_AT, 2, POSENC_ERROR_INVALID, "corrupt"},
        {KEY_COUNT_AT + 8, 1000000000, POSENC_ERROR_RANGE, "the name of a key claims 1000000000"},
        {tokens, (uint64_t)1 << 61, POSENC_ERROR_INVALID, "tokenizer.tokens claims"},
        {tokens, 4000000000, POSENC_ERROR_RANGE, "256 MiB|tokenizer.tokens claims 4000000000"},
        {tokens + 8, UINT64_MAX - 7, POSENC_ERROR_INVALID, "tokenizer.tokens claims|bytes of text"},
        {shape - 4, 5, POSENC_ERROR_INVALID, "\"weights\" has more than 4 dimensions"},
        {shape, (uint64_t)1 << 58, POSENC_ERROR_INVALID, "cut short"},
        {shape + 20, UINT64_MAX - 31, POSENC_ERROR_INVALID, "cut short"},
        {shape + 20, 8, POSENC_ERROR_INVALID, "\"weights\" has an offset that is not aligned"},
    };
    for (size_t i = 0; i < COUNT_OF(lies); i++) {
        describe_case("lie %zu", i);
        assert_refused(try_file(patched(image, lies[i].at, lies[i].value, 8)), lies[i].status,
                       lies[i].cause);
    }
}

static void factors_are_found_beyond_100_gb_and_a_large_vocabulary(void **state) {
    (void)state;
    const gguf_image image =
        image_of("llama tokenizer.tokens=*262144 tokenizer.merges=*500000" SMALL
                 "rope.freq_base=100.0 " HUNDRED_GB " @rope_freqs.weight=1,4");
    const char *path = saved("large.gguf", image);
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    assert_int_equal(fseek(file, -8, SEEK_END), 0);
    assert_int_equal(fwrite((const float[]){1, 4}, sizeof(float), 2, file), 2);
    assert_int_equal(fclose(file), 0);
    assert_model(loaded(path));
}

static void names_must_be_whole_and_single(void **state) {
    (void)state;
    gguf_image image = image_of(MODEL "block_counts=3");
    assert_model(loaded(saved("a", patched(image, after(image, "block_counts") - 1, 0, 1))));
    image = image_of(MODEL "block_counx=3");
    assert_refused(try_file(patched(image, after(image, "block_counx") - 1, 't', 1)),
                   POSENC_ERROR_INVALID, "llama.block_count twice");
    image = image_of(MODEL "@rope_freqs.weighx=1,1");
    assert_refused(try_file(patched(image, after(image, "weighx") - 1, 't', 1)),
                   POSENC_ERROR_INVALID, "two tensors named rope_freqs.weight");
    char recipe[1024];
    snprintf(recipe, sizeof recipe, MODEL "%0300d=1 @%0300d=1,", 1, 2);
    assert_model(from_recipe(recipe));
}

static void a_pipe_is_refused_with_the_reason(void **state) {
    (void)state;
    const gguf_image image = image_of(MODEL);
    int ends[2];
    char path[32];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], image.data, image.written), image.written);
    close(ends[1]);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    assert_refused(posenc_config_load(path, &config, &last_error), POSENC_ERROR_IO, "not a pipe");
    close(ends[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(versions_2_and_3_are_read_from_a_file_of_any_name_or_from_memory),
        TEST(other_versions_are_refused),
        TEST(a_number_may_have_any_numeric_type),
        TEST(the_architecture_may_follow_its_keys),
        TEST(lists_may_nest_within_a_limit),
        TEST(the_data_starts_at_the_file_s_alignment),
        TEST(a_file_that_is_cut_anywhere_is_refused),
        TEST(a_quantised_tensor_must_be_there_to_its_last_byte),
        TEST(counts_that_lie_are_refused_even_where_the_file_has_room),
        TEST(factors_are_found_beyond_100_gb_and_a_large_vocabulary),
        TEST(names_must_be_whole_and_single),
        TEST(a_pipe_is_refused_with_the_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
