/* From bytes to a JSON object, within the limits of size and nesting. */
#include "front_end.h"
#include "values.h"

#include <string.h>

enum { MAX_NESTING = 64 };

/* From 0.17 on, json-c's strict mode refuses valid JSON that real configs hold. */
enum {
    FLAGS = JSON_TOKENER_VALIDATE_UTF8 | (JSON_C_VERSION_NUM < 0x1100 ? JSON_TOKENER_STRICT : 0)
};

typedef struct {
    json_object *root;
    enum json_tokener_error error;
    size_t end; /* Where json-c stopped. */
    bool lacks_memory;
} parse_result;

static parse_result tokenize(const char *text, size_t length) {
    json_tokener *tokener = json_tokener_new_ex(MAX_NESTING + 1);
    if (!tokener) {
        return (parse_result){.lacks_memory = true};
    }
    json_tokener_set_flags(tokener, FLAGS);
    parse_result result = {.root = json_tokener_parse_ex(tokener, text, (int)length)};
    result.end = json_tokener_get_parse_end(tokener);
    if (json_tokener_get_error(tokener) == json_tokener_continue) {
        result.root = json_tokener_parse_ex(tokener, "", 1); /* Tells it that the text has ended. */
    }
    result.error = json_tokener_get_error(tokener);
    json_tokener_free(tokener);

    if (result.error == json_tokener_success && result.end < length) {
        /* A strict parse stops early at a NUL, or for want of memory. */
        result.lacks_memory = (FLAGS & JSON_TOKENER_STRICT) && text[result.end] != '\0';
        result.error = json_tokener_error_parse_unexpected;
    }
#if JSON_C_VERSION_NUM >= 0x1100
    result.lacks_memory |= result.error == json_tokener_error_memory;
#endif
    return result;
}

/* json-c's own limit counts the innermost value too, so it needs one level more, which then lets
 * an empty list or object through. */
static bool nests_within(json_object *json, int levels) {
    bool within = true;
    if (json_object_is_type(json, json_type_array)) {
        within = levels > 0;
        for (size_t i = 0; within && i < json_object_array_length(json); i++) {
            within = nests_within(json_object_array_get_idx(json, i), levels - 1);
        }
    } else if (json_object_is_type(json, json_type_object)) {
        struct json_object_iterator at = json_object_iter_begin(json);
        const struct json_object_iterator end = json_object_iter_end(json);
        within = levels > 0;
        for (; within && !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
            within = nests_within(json_object_iter_peek_value(&at), levels - 1);
        }
    }
    return within;
}

json_object *pcfg_parse(const char *text, size_t length, posenc_error *fault) {
    if (length > MAX_JSON_BYTES) {
        pcfg_fail(fault, POSENC_ERROR_RANGE, "the config is longer than the limit of 16 MiB");
        return NULL;
    }
    const size_t mark = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    const parse_result result = tokenize(text + mark, length - mark);

    if (result.lacks_memory) {
        pcfg_fail(fault, POSENC_ERROR_MEMORY, "no memory to parse the config");
    } else if (result.error == json_tokener_error_depth ||
               !nests_within(result.root, MAX_NESTING)) {
        pcfg_fail(fault, POSENC_ERROR_RANGE, "the config nests deeper than %d levels", MAX_NESTING);
    } else if (result.error != json_tokener_success) {
        pcfg_fail(fault, POSENC_ERROR_INVALID, "the config is not UTF-8 JSON: %s at byte %d",
                  json_tokener_error_desc(result.error), (int)(mark + result.end));
    } else if (!json_object_is_type(result.root, json_type_object)) {
        pcfg_fail(fault, POSENC_ERROR_INVALID, "the config is a JSON %s; it must be an object",
                  json_type_to_name(json_object_get_type(result.root)));
    } else {
        return result.root;
    }
    json_object_put(result.root);
    return NULL;
}
