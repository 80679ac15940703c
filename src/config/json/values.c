#include "values.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Above any real base or factor, and below where json-c clamps an integer. */
static const double largest_number = 1e18;

bool pcfg_refuse(pcfg_value value, posenc_status status, const char *reason, ...) {
    if (!pcfg_ok(value.scope)) {
        return false;
    }
    char why[sizeof value.scope->fault->message];
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(why, sizeof why, reason, arguments);
    va_end(arguments);

    char index[24] = "";
    if (value.index >= 0) {
        snprintf(index, sizeof index, "[%d]", (int)value.index);
    }
    const char *shown = value.index >= 0 ? "null" : "missing";
    if (value.json) {
        shown = json_object_to_json_string_ext(value.json, JSON_C_TO_STRING_NOSLASHESCAPE);
    }
    return pcfg_fail(value.scope->fault, status, "%s%s%s is %s; %s", value.scope->path,
                     pcfg_quote(value.key).text, index, pcfg_quote(shown ? shown : "set").text,
                     why);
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
    return json_object_object_get_ex(scope->objects[0], key, &value) && !value;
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
    return value.json && (json_object_is_type(value.json, type) ||
                          pcfg_refuse(value, POSENC_ERROR_INVALID, "it must be %s", description));
}

pcfg_scope pcfg_object(pcfg_value value) {
    pcfg_scope inner = {.fault = value.scope->fault};
    if (holds(value, json_type_object, "an object")) {
        inner.objects[0] = value.json;
    }
    snprintf(inner.path, sizeof inner.path, "%.60s%.32s.", value.scope->path, value.key);
    return inner;
}

int64_t pcfg_length(pcfg_value list) {
    return holds(list, json_type_array, "a list") ? (int64_t)json_object_array_length(list.json)
                                                  : 0;
}

/* NaN, which fails every range check, for anything but a number. */
static double number_of(pcfg_value value) {
    const json_type type = json_object_get_type(value.json);
    return type == json_type_int || type == json_type_double ? json_object_get_double(value.json)
                                                             : (double)NAN;
}

int64_t pcfg_integer(pcfg_value value, int64_t fallback, int64_t lowest, int64_t highest) {
    if (!value.json) {
        return fallback;
    }
    const double number = number_of(value);
    if (number >= (double)lowest && number <= (double)highest && number == floor(number)) {
        return (int64_t)number;
    }
    pcfg_refuse(value, POSENC_ERROR_INVALID, "it must be a whole number from %.0f to %.0f",
                (double)lowest, (double)highest);
    return lowest;
}

static double bounded(pcfg_value value, double fallback, double lowest, double highest,
                      const char *range) {
    if (!value.json) {
        return fallback;
    }
    const double number = number_of(value);
    if (number >= lowest && number <= highest) {
        return number;
    }
    pcfg_refuse(value, POSENC_ERROR_INVALID, "it must be a number from %s", range);
    return 1;
}

double pcfg_positive(pcfg_value value, double fallback) {
    return bounded(value, fallback, 1 / largest_number, largest_number, "1e-18 to 1e18");
}

double pcfg_not_negative(pcfg_value value, double fallback) {
    return bounded(value, fallback, 0, largest_number, "0 to 1e18");
}

double pcfg_fraction(pcfg_value value, double fallback) {
    return bounded(value, fallback, 1 / largest_number, 1, "above 0 to 1");
}

bool pcfg_flag(pcfg_value value, bool fallback) {
    if (number_of(value) == 0 || number_of(value) == 1) {
        return number_of(value) == 1;
    }
    return holds(value, json_type_boolean, "true or false") ? json_object_get_boolean(value.json)
                                                            : fallback;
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
