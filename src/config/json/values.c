#include "values.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Above any real base or factor, and below where json-c clamps an integer. */
static const double largest_number = 1e18;

pcfg_statement pcfg_state(pcfg_value value) {
    char index[24] = "";
    if (value.index >= 0) {
        snprintf(index, sizeof index, "[%d]", (int)value.index);
    }
    const char *shown =
        value.index >= 0 || pcfg_is_null(value.scope, value.key) ? "null" : "missing";
    if (value.json) {
        errno = 0;
        shown = json_object_to_json_string_ext(value.json, JSON_C_TO_STRING_NOSLASHESCAPE);
        if (!shown || errno == ENOMEM) {
            pcfg_fail(value.scope->fault, POSENC_ERROR_MEMORY, "no memory to read the config");
            shown = "";
        }
    }
    const bool is_default = value.json && value.scope->has_defaults &&
                            !json_object_object_get(value.scope->objects[0], value.key);
    pcfg_statement statement;
    snprintf(statement.text, sizeof statement.text, "%s%s%s is %s%s", value.scope->path,
             pcfg_quote(value.key).text, index, pcfg_quote(shown).text,
             is_default ? " by default" : "");
    return statement;
}

bool pcfg_refuse(pcfg_value value, posenc_status status, const char *reason, ...) {
    if (!pcfg_ok(value.scope)) {
        return false;
    }
    char why[sizeof value.scope->fault->message];
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(why, sizeof why, reason, arguments);
    va_end(arguments);
    return pcfg_fail(value.scope->fault, status, "%s; %s", pcfg_state(value).text, why);
}

bool pcfg_was_read(pcfg_value value) {
    const pcfg_reads *reads = value.scope->reads;
    for (size_t i = 0; reads && i < reads->count; i++) {
        if (reads->values[i] == value.json) {
            return true;
        }
    }
    return false;
}

/* Returns whether there is a value, which then counts as read. */
static bool take(pcfg_value value) {
    pcfg_reads *reads = value.json ? value.scope->reads : NULL;
    if (value.index < 0 && reads && reads->count < PCFG_COUNT(reads->values) &&
        !pcfg_was_read(value)) {
        reads->values[reads->count++] = value.json;
    }
    return value.json != NULL;
}

pcfg_value pcfg_get(const pcfg_scope *scope, const char *key) {
    pcfg_value value = {scope, key, -1, NULL};
    for (int i = 0; key && !value.json && i < PCFG_SCOPE_DEPTH; i++) {
        json_object_object_get_ex(scope->objects[i], key, &value.json);
    }
    return value;
}

pcfg_value pcfg_get_either(const pcfg_scope *scope, const char *key, const char *alias) {
    const pcfg_value value = pcfg_get(scope, key);
    return value.json || !pcfg_get(scope, alias).json ? value : pcfg_get(scope, alias);
}

bool pcfg_is_null(const pcfg_scope *scope, const char *key) {
    json_object *value = NULL;
    return key && json_object_object_get_ex(scope->objects[0], key, &value) && !value;
}

pcfg_value pcfg_require(pcfg_value value) {
    if (!value.json) {
        pcfg_refuse(value, POSENC_ERROR_INVALID, "a value is required");
    }
    return value;
}

pcfg_value pcfg_entry(pcfg_value list, int64_t index) {
    list.json = json_object_array_get_idx(list.json, (size_t)index);
    list.index = index;
    return pcfg_require(list);
}

static bool holds(pcfg_value value, json_type type, const char *description) {
    return take(value) && (json_object_is_type(value.json, type) ||
                           pcfg_refuse(value, POSENC_ERROR_INVALID, "it must be %s", description));
}

pcfg_scope pcfg_object(pcfg_value value) {
    pcfg_scope inner = {.fault = value.scope->fault, .reads = value.scope->reads};
    if (json_object_is_type(value.json, json_type_object) ||
        holds(value, json_type_object, "an object")) {
        inner.objects[0] = value.json;
    }
    snprintf(inner.path, sizeof inner.path, value.index < 0 ? "%.54s%.32s." : "%.54s%.28s[%d].",
             value.scope->path, pcfg_quote(value.key).text, (int)(uint16_t)value.index);
    return inner;
}

int64_t pcfg_length(pcfg_value list) {
    return holds(list, json_type_array, "a list") ? (int64_t)json_object_array_length(list.json)
                                                  : 0;
}

double pcfg_number(json_object *json) {
    const json_type type = json_object_get_type(json);
    return type == json_type_int || type == json_type_double ? json_object_get_double(json)
                                                             : (double)NAN;
}

int64_t pcfg_integer(pcfg_value value, int64_t fallback, int64_t lowest, int64_t highest) {
    if (!take(value)) {
        return fallback;
    }
    const double number = pcfg_number(value.json);
    if (number >= (double)lowest && number <= (double)highest && number == floor(number)) {
        return (int64_t)number;
    }
    pcfg_refuse(value, POSENC_ERROR_INVALID, "it must be a whole number from %.0f to %.0f",
                (double)lowest, (double)highest);
    return lowest;
}

static double bounded(pcfg_value value, double fallback, double lowest, double highest,
                      const char *range) {
    if (!take(value)) {
        return fallback;
    }
    const double number = pcfg_number(value.json);
    if (number >= lowest && number <= highest) {
        return number;
    }
    pcfg_refuse(value, POSENC_ERROR_INVALID, "it must be a number %s", range);
    return 1;
}

double pcfg_positive(pcfg_value value, double fallback) {
    return bounded(value, fallback, 1 / largest_number, largest_number, "from 1e-18 to 1e18");
}

double pcfg_not_negative(pcfg_value value, double fallback) {
    return bounded(value, fallback, 0, largest_number, "from 0 to 1e18");
}

double pcfg_above_one(pcfg_value value, double fallback) {
    return bounded(value, fallback, nextafter(1, 2), largest_number, "above 1, and at most 1e18");
}

double pcfg_fraction(pcfg_value value, double fallback) {
    return bounded(value, fallback, 1 / largest_number, 1, "from 1e-18 to 1");
}

bool pcfg_flag(pcfg_value value, bool fallback) {
    const double number = pcfg_number(value.json);
    if (take(value) && (number == 0 || number == 1)) {
        return number == 1;
    }
    return holds(value, json_type_boolean, "true or false") ? json_object_get_boolean(value.json)
                                                            : fallback;
}

bool pcfg_truth(const pcfg_scope *scope, const char *key, bool fallback) {
    return !pcfg_is_null(scope, key) && pcfg_flag(pcfg_get(scope, key), fallback);
}

const char *pcfg_string(pcfg_value value, const char *fallback) {
    if (!holds(value, json_type_string, "a string")) {
        return fallback;
    }
    const char *text = json_object_get_string(value.json);
    if (strlen(text) != (size_t)json_object_get_string_len(value.json)) {
        pcfg_refuse(value, POSENC_ERROR_INVALID, "it must not hold a NUL");
    }
    return text;
}

void pcfg_each(const pcfg_scope *scope, void (*visit)(pcfg_value, const void *),
               const void *context) {
    for (int i = 0; i < PCFG_SCOPE_DEPTH; i++) {
        if (!scope->objects[i]) {
            continue;
        }
        struct json_object_iterator at = json_object_iter_begin(scope->objects[i]);
        const struct json_object_iterator end = json_object_iter_end(scope->objects[i]);
        for (; pcfg_ok(scope) && !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
            const pcfg_value value = {scope, json_object_iter_peek_name(&at), -1,
                                      json_object_iter_peek_value(&at)};
            if (value.json) {
                visit(value, context);
            }
        }
    }
}

bool pcfg_among(const char *word, const char *words) {
    while (words && *words) {
        const size_t length = strcspn(words, " ");
        if (strncmp(word, words, length) == 0 && word[length] == '\0') {
            return true;
        }
        words += length + (words[length] == ' ');
    }
    return false;
}
