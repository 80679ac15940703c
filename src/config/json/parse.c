/* From bytes to a JSON object, within the limits of size, nesting and number of values.
 *
 * json-c gets one token at a time. Before 0.18 it overlooks a failed allocation, and then drops a
 * key, cuts a number short or crashes on the next token. Only errno tells, until that next token.
 */
#include "front_end.h"
#include "values.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* json-c spends up to 200 bytes on a value, and 800 on an object. */
enum { MAX_NESTING = 64, MAX_VALUES = 500000, MAX_OBJECTS = 100000 };

/* From 0.17 on, json-c's strict mode refuses valid JSON that real configs hold. */
enum {
    FLAGS = JSON_TOKENER_VALIDATE_UTF8 | (JSON_C_VERSION_NUM < 0x1100 ? JSON_TOKENER_STRICT : 0)
};

typedef struct {
    int depth, values, objects;
    bool is_in_empty_container;
    bool has_comments; /* A quotation mark may then start no string, so none hides what follows. */
} tally;

static bool is_one_of(char byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

static const char blanks[] = " \t\r\n", marks[] = "{}[],:\"'/";

/* A token is a string, a mark, a run of blanks or a run of anything else. */
static size_t token_length(const char *text, size_t length, const tally *seen) {
    size_t end = 1;
    if (is_one_of(text[0], "\"'") && !seen->has_comments) {
        while (end < length && text[end] != text[0]) {
            end += text[end] == '\\' ? 2 : 1;
        }
        return end < length ? end + 1 : length;
    }
    while (end < length && !is_one_of(text[0], marks) && !is_one_of(text[end], marks) &&
           is_one_of(text[end], blanks) == is_one_of(text[0], blanks)) {
        end++;
    }
    return end;
}

static void count_token(tally *seen, char first, posenc_error *fault) {
    if (is_one_of(first, blanks)) {
        return;
    }
    seen->values += first == ',' || (seen->is_in_empty_container && !is_one_of(first, "]}"));
    seen->objects += first == '{';
    seen->is_in_empty_container = is_one_of(first, "[{");
    seen->depth += is_one_of(first, "[{") - is_one_of(first, "]}");
    seen->has_comments |= first == '/';
    if (seen->depth > MAX_NESTING) {
        pcfg_fail(fault, POSENC_ERROR_RANGE, "the config nests deeper than %d levels", MAX_NESTING);
    } else if (seen->values > MAX_VALUES || seen->objects > MAX_OBJECTS) {
        pcfg_fail(fault, POSENC_ERROR_RANGE,
                  "the config holds more than the limit of %d values, or of %d objects", MAX_VALUES,
                  MAX_OBJECTS);
    }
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
              json_tokener_error_desc(error), (int)place, start);
}

static json_object *tokenize(json_tokener *tokener, const char *text, size_t length,
                             posenc_error *fault) {
    json_object *root = NULL;
    tally seen = {0};
    enum json_tokener_error error = json_tokener_continue;
    size_t at = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    for (bool has_ended = false; error == json_tokener_continue && !has_ended;) {
        has_ended = at == length; /* A NUL then tells json-c so. */
        const char *token = has_ended ? "" : text + at;
        const size_t bytes = has_ended ? 1 : token_length(token, length - at, &seen);
        count_token(&seen, token[0], fault);
        errno = 0;
        root = json_tokener_parse_ex(tokener, token, (int)bytes);
        if (errno == ENOMEM) {
            pcfg_fail(fault, POSENC_ERROR_MEMORY, "no memory to parse the config");
        }
        if (fault->status != POSENC_OK) {
            return root;
        }
        error = json_tokener_get_error(tokener);
        at += has_ended ? 0 : json_tokener_get_parse_end(tokener);
    }
    while (error == json_tokener_success && at < length && is_one_of(text[at], blanks)) {
        at++;
    }
    const bool ends_in_comment = !(FLAGS & JSON_TOKENER_STRICT) && at < length && text[at] == '/';
    if (error != json_tokener_success || (at < length && !ends_in_comment)) {
        refuse_syntax(text, length, error ? error : json_tokener_error_parse_unexpected, at, fault);
    }
    return root;
}

/* Where its heap cannot grow in place, glibc's malloc sets errno and succeeds by other means. The
   heap is then larger, so another attempt tells that from a real shortage. */
static json_object *tokenize_patiently(const char *text, size_t length, posenc_error *fault) {
    enum { ATTEMPTS = 3 };
    for (int attempt = 1;; attempt++) {
        /* json-c's own limit counts the innermost value too. */
        json_tokener *tokener = json_tokener_new_ex(MAX_NESTING + 1);
        if (!tokener) {
            pcfg_fail(fault, POSENC_ERROR_MEMORY, "no memory to parse the config");
            return NULL;
        }
        json_tokener_set_flags(tokener, FLAGS);
        posenc_error own = *fault;
        json_object *root = tokenize(tokener, text, length, &own);
        json_tokener_free(tokener);
        if (own.status != POSENC_ERROR_MEMORY || attempt == ATTEMPTS) {
            *fault = own;
            return root;
        }
        json_object_put(root);
    }
}

json_object *pcfg_parse(const char *text, size_t length, posenc_error *fault) {
    if (length > MAX_JSON_BYTES) {
        pcfg_fail(fault, POSENC_ERROR_RANGE, "the config is longer than the limit of 16 MiB");
        return NULL;
    }
    json_object *root = tokenize_patiently(text, length, fault);
    if (!json_object_is_type(root, json_type_object)) {
        pcfg_fail(fault, POSENC_ERROR_INVALID, "the config is a JSON %s; it must be an object",
                  json_type_to_name(json_object_get_type(root)));
    }
    if (fault->status != POSENC_OK) {
        json_object_put(root);
        return NULL;
    }
    return root;
}
