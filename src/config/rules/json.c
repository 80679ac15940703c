/* From bytes to a JSON object, within the limits of size, nesting and number of values. */
#include "values.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* json-c spends up to 200 bytes on a value, and 800 on an object. */
enum { MAX_JSON_NESTING = 64, MAX_VALUES = 500000, MAX_OBJECTS = 100000 };

/* A value follows each comma and each opening bracket outside a string. json-c also takes comments
 * and single quotes, in which a quotation mark starts no string, so after one all marks count. */
static bool is_within_limits(const char *text, size_t length, posenc_error *fault) {
    if (length > MAX_JSON_BYTES) {
        return pcfg_fail(fault, POSENC_ERROR_RANGE,
                         "the config is longer than the limit of 16 MiB");
    }
    size_t values = 0, objects = 0;
    bool is_in_string = false, is_plain = true;
    for (size_t i = 0; i < length; i++) {
        if (is_in_string) {
            is_in_string = text[i] != '"';
            i += text[i] == '\\';
        } else {
            is_plain &= text[i] != '/' && text[i] != '\'';
            is_in_string = is_plain && text[i] == '"';
            values += text[i] == ',' || text[i] == '[' || text[i] == '{';
            objects += text[i] == '{';
        }
    }
    return (values <= MAX_VALUES && objects <= MAX_OBJECTS) ||
           pcfg_fail(fault, POSENC_ERROR_RANGE,
                     "the config holds more than the limit of %d values, or of %d objects",
                     MAX_VALUES, MAX_OBJECTS);
}

static void refuse_syntax(const char *text, size_t length, enum json_tokener_error error,
                          size_t place, posenc_error *fault) {
    char start[96] = "";
    for (size_t i = 0, end = 0; i < length && end < 64; i++) {
        const unsigned char byte = (unsigned char)text[i];
        end += (size_t)snprintf(start + end, sizeof start - end,
                                byte >= ' ' && byte <= '~' ? "%c" : "\\x%02X", byte);
    }
    pcfg_fail(fault, POSENC_ERROR_INVALID,
              "the config is not UTF-8 JSON: %s at byte %d. It starts with \"%s\"",
              json_tokener_error_desc(error ? error : json_tokener_error_parse_unexpected),
              (int)(place < length ? place : length), start);
}

/* The text ends in a NUL, which tells json-c that no more will come. Its strict mode is not used,
 * since from 0.17 on that refuses valid JSON, such as letters beyond ASCII. */
static json_object *parse_object(json_tokener *tokener, const char *text, size_t length,
                                 posenc_error *fault) {
    const size_t mark = strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_tokener_set_flags(tokener, JSON_TOKENER_VALIDATE_UTF8);
    errno = 0;
    json_object *root = json_tokener_parse_ex(tokener, text + mark, (int)(length - mark + 1));
    const enum json_tokener_error error = json_tokener_get_error(tokener);
    const size_t end = mark + json_tokener_get_parse_end(tokener);
    if (error == json_tokener_error_depth) {
        pcfg_fail(fault, POSENC_ERROR_RANGE, "the config nests deeper than %d levels",
                  MAX_JSON_NESTING);
    } else if ((!root || end < length) && errno == ENOMEM) {
        pcfg_fail(fault, POSENC_ERROR_MEMORY, "no memory to parse the config");
    } else if (error != json_tokener_success || end < length) {
        refuse_syntax(text, length, error, end, fault);
    } else if (!json_object_is_type(root, json_type_object)) {
        pcfg_fail(fault, POSENC_ERROR_INVALID, "the config is a JSON %s; it must be an object",
                  json_type_to_name(json_object_get_type(root)));
    } else {
        return root;
    }
    json_object_put(root);
    return NULL;
}

json_object *pcfg_parse(pcfg_text text, posenc_error *fault) {
    if (fault->status != POSENC_OK || !is_within_limits(text.start, text.length, fault)) {
        return NULL;
    }
    json_object *root = NULL;
    char *terminated = calloc(text.length + 1, 1);
    /* json-c's own limit counts the innermost value too. */
    json_tokener *tokener = terminated ? json_tokener_new_ex(MAX_JSON_NESTING + 1) : NULL;
    if (tokener) {
        root =
            parse_object(tokener, memcpy(terminated, text.start, text.length), text.length, fault);
        json_tokener_free(tokener);
    } else {
        pcfg_fail(fault, POSENC_ERROR_MEMORY, "no memory to parse the config");
    }
    free(terminated);
    return root;
}
