/* Files as people save them, and files that are no config. */
#include "fixtures.h"

#include <locale.h>
#include <stdio.h>
#include <unistd.h>

enum { LIMIT = 16 << 20 };

#define CLEAN                                                                                      \
    "{'model_type': 'phi', 'head_dim': 8, 'partial_rotary_factor': 0.5, 'rope_theta': 1e6}"

static void remove_file(void *path) {
    remove(path);
    free(path);
}

/* In the working directory, under a name that is not ASCII. */
static const char *file_with(const char *text, size_t length) {
    char *path = destroy_later(remove_file, strdup("mod\xC3\xA8le XXXXXX"));
    FILE *file = fdopen(mkstemp(path), "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(text, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
    return path;
}

static void assert_reads_as_clean(const char *text, size_t length) {
    posenc_config *config = NULL;
    assert_ok(posenc_config_load(file_with(text, length), &config, &last_error));
    keep_until_end(config);
    assert_frequencies(rope_of(config, 0, 0), 1, 0.001);
}

static void any_spelling_reads_the_same(void **state) {
    (void)state;
    static const char *const fixtures[] = {
        CLEAN,
        "\xEF\xBB\xBF" CLEAN,
        "{'model_type': 'phi', 'head_dim': 8, 'rope_theta': 1e6, 'id2label': {'0': "
        "'n\xC3\xA9gatif'}, 'label2id': {'n\xC3\xA9gatif': 0}, 'eps': 1e-05, 'zero': -0.0}",
        "\r\n{\r\n\t'rope_theta' : 1000000.0,\r\n\t'partial_rotary_factor': 5E-1,\r\n"
        "\t'head_dim': 8.0,\r\n\t'model_type': 'phi'\r\n}\r\n\r\n",
        "{'model_type':'\\u0070hi','head_dim':8,'rope_theta':1000000,'rope_scaling':null,"
        "'rope_parameters':{'rope_type':null,'factor':null},'partial_rotary_factor':null,"
        "'hidden_size':null,'_name_or_path':'mod\xC3\xA8le'}",
        "{'model_type': 'phi', 'head_dim': 8, 'rope_theta': 1e6, "
        "'tokenizer_model_max_length': 1000000000000000019884624838656}",
        "{'model_type': 'phi', 'head_dim': 8, 'rope_theta': 5, 'rope_theta': 1e+06, 'rope_scaling':"
        " {}, 'time_step_limit': [0.0, Infinity, -Infinity, NaN, {'__float__': 'Infinity'}]}"};
    for (size_t i = 0; i < COUNT_OF(fixtures); i++) {
        describe_case("%s", fixtures[i]);
        assert_reads_as_clean(json_of(fixtures[i]), strlen(fixtures[i]));
    }
}

static void restore_locale(void *unused) {
    (void)unused;
    setlocale(LC_ALL, "C");
}

static void a_decimal_comma_in_the_host_changes_nothing(void **state) {
    (void)state;
#ifdef COMMA_LOCALE_PATH
    assert_int_equal(setenv("LOCPATH", COMMA_LOCALE_PATH, 1), 0);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    assert_int_equal(unsetenv("LOCPATH"), 0);
#else
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) {
        skip_because("localedef cannot be used here, and de_DE.UTF-8 is not installed");
    }
#endif
    destroy_later(restore_locale, &last_error);
    assert_near(strtod("0.5", NULL), 0, 0);
    assert_reads_as_clean(json_of(CLEAN), strlen(CLEAN));
    assert_near(rope_of(parsed("{'model_type': 'laguna'}"), 0, 0).pair_count, 32, 0);
    assert_string_equal(localeconv()->decimal_point, ",");
}

static void what_is_not_utf8_json_is_refused_as_that(void **state) {
    (void)state;
#define BYTES(text) text, sizeof(text) - 1
    static const struct {
        const char *text;
        size_t length;
        const char *cause;
    } cases[] = {
        {BYTES(""), "not UTF-8 JSON|end of data at byte 0"},
        {BYTES("{\"model_type\": \"lla"), "not UTF-8 JSON|end of data at byte 19"},
        {BYTES("\xEF\xBB\xBF{]"), "not UTF-8 JSON|at byte 4"},
        {BYTES("\xFF\xFE{\0}\0"), "not UTF-8 JSON|at byte 0|\\xFF\\xFE{\\x00}\\x00"},
        {BYTES("{\0}\0"), "not UTF-8 JSON|at byte 1"},
        {BYTES("\0{\0}"), "not UTF-8 JSON|at byte 0"},
        {BYTES("{\"a\": \"mod\xE8le\"}"), "not UTF-8 JSON|utf-8"},
        {BYTES("{\"a\": \"\xC3\xA8\"} {}"), "not UTF-8 JSON|at byte 12"},
        {BYTES("{} {}"), "not UTF-8 JSON|at byte 3"},
        {BYTES("{}\0{}"), "not UTF-8 JSON|at byte 2"},
        {BYTES("version https://git-lfs"), "not UTF-8 JSON|at byte 0|\"version https://git-lfs\""},
        {BYTES("{\"tokenizer_class\": \"A\"}"), "model_type is missing|no model's config"},
        {BYTES("[{}]"), "array|object"},
        {BYTES("12"), "int|object"},
        {BYTES("null"), "null|object"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        posenc_config *config = NULL;
        describe_case("%zu", i);
        assert_refused(
            posenc_config_load(file_with(cases[i].text, cases[i].length), &config, &last_error),
            POSENC_ERROR_INVALID, cases[i].cause);
        assert_null(config);
    }
}

static void no_byte_past_the_length_is_read(void **state) {
    (void)state;
    const char *json = json_of(CLEAN);
    for (size_t length = 1; length < strlen(json); length++) {
        char *cut = memcpy(malloc(length), json, length);
        posenc_config *config;
        assert_refused(posenc_config_parse(cut, length, &config, &last_error), POSENC_ERROR_INVALID,
                       "not UTF-8 JSON");
        free(cut);
    }
}

static void a_config_may_have_16_mib(void **state) {
    (void)state;
    char *text = memset(destroy_later(free, malloc(LIMIT + 1)), ' ', LIMIT + 1);
    posenc_config *config;
    memcpy(text, json_of(CLEAN), sizeof CLEAN - 1);
    assert_reads_as_clean(text, LIMIT);
    assert_refused(posenc_config_parse(text, LIMIT + 1, &config, &last_error), POSENC_ERROR_RANGE,
                   "16 MiB");
    assert_refused(posenc_config_load(file_with(text, LIMIT + 1), &config, &last_error),
                   POSENC_ERROR_RANGE, "16 MiB");
}

static const char *nested(int levels, const char *innermost) {
    static char fixture[256];
    char opening[80] = "", closing[80] = "";
    memset(opening, '[', (size_t)levels - 1);
    memset(closing, ']', (size_t)levels - 1);
    snprintf(fixture, sizeof fixture, "{'model_type': 'llama', 'x': %s%s%s}", opening, innermost,
             closing);
    return fixture;
}

static void a_config_may_nest_64_levels(void **state) {
    (void)state;
    posenc_config *config = parsed(nested(64, "1"));
    assert_string_equal(info_of(config).family, "llama");
    assert_refused(try_parse(nested(65, "1"), &config), POSENC_ERROR_RANGE, "64 levels");
    assert_refused(try_parse(nested(66, ""), &config), POSENC_ERROR_RANGE, "64 levels");
}

/* A config whose last key holds a list of `count` entries. It has two values beside those. */
static posenc_status parse_list(const char *entry, size_t count) {
    char *text = destroy_later(free, malloc(64 + count * (strlen(entry) + 1)));
    char *end = text + sprintf(text, "{\"model_type\": \"llama\", \"x\": [");
    for (size_t i = 0; i < count; i++) {
        end += sprintf(end, "%s%s", entry, i + 1 < count ? "," : "]}");
    }
    posenc_config *config = NULL;
    const posenc_status status =
        posenc_config_parse(text, (size_t)(end - text), &config, &last_error);
    posenc_config_destroy(config);
    return status;
}

static void values_and_objects_have_limits(void **state) {
    (void)state;
    assert_ok(parse_list("\",{\\\"[\"", 499998));
    assert_refused(parse_list("1", 499999), POSENC_ERROR_RANGE, "500000 values");
    assert_ok(parse_list("{}", 99999));
    assert_refused(parse_list("{}", 100000), POSENC_ERROR_RANGE, "100000 objects");
    assert_refused(parse_list("/*\"*/{},{}/*\"*/", 50000), POSENC_ERROR_RANGE, "100000 objects");
}

static void a_file_that_cannot_be_read_is_named(void **state) {
    (void)state;
    posenc_config *config;
    assert_refused(posenc_config_load("absent/config.json", &config, &last_error), POSENC_ERROR_IO,
                   "absent/config.json|No such file");
    assert_refused(posenc_config_load(".", &config, &last_error), POSENC_ERROR_IO, "cannot read");
}

static void a_file_is_read_as_the_family_given(void **state) {
    (void)state;
    const char *json = json_of("{'model_type': 'alpaca9', " TINY "}");
    posenc_config *config = NULL;
    assert_ok(posenc_config_load_as(file_with(json, strlen(json)), "qwen2", &config, &last_error));
    keep_until_end(config);
    assert_string_equal(info_of(config).family, "qwen2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(any_spelling_reads_the_same),
        TEST(a_decimal_comma_in_the_host_changes_nothing),
        TEST(what_is_not_utf8_json_is_refused_as_that),
        TEST(no_byte_past_the_length_is_read),
        TEST(a_config_may_have_16_mib),
        TEST(a_config_may_nest_64_levels),
        TEST(values_and_objects_have_limits),
        TEST(a_file_that_cannot_be_read_is_named),
        TEST(a_file_is_read_as_the_family_given),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
