/* Says which key of the file a value came from, and what the key holds. */
#include "values.h"

#include <stdarg.h>
#include <stdio.h>

static void append(pcfg_statement *statement, const char *format, ...) PCFG_PRINTF(2, 3);

static void append(pcfg_statement *statement, const char *format, ...) {
    const size_t length = strlen(statement->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(statement->text + length, sizeof statement->text - length, format, arguments);
    va_end(arguments);
}

static pcfg_excerpt excerpt_of(pcfg_text text) {
    char whole[sizeof(pcfg_excerpt) + 1] = "";
    memcpy(whole, text.start, text.length < sizeof whole ? text.length : sizeof whole - 1);
    return pcfg_quote(whole);
}

/* A key, or else the index of an entry. */
typedef struct {
    const char *key;
    size_t index;
} path_step;

/* Fills `steps` with the way to `target`, and returns their number, or -1 if there is no room. */
static int find_path(json_object *from, const json_object *target, path_step *steps, int room) {
    if (from == target || room == 0) {
        return from == target ? 0 : -1;
    }
    int found = -1;
    if (json_object_is_type(from, json_type_array)) {
        for (size_t i = 0; found < 0 && i < json_object_array_length(from); i++) {
            *steps = (path_step){.index = i};
            found = find_path(json_object_array_get_idx(from, i), target, steps + 1, room - 1);
        }
    } else if (json_object_is_type(from, json_type_object)) {
        struct json_object_iterator at = json_object_iter_begin(from);
        const struct json_object_iterator end = json_object_iter_end(from);
        for (; found < 0 && !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
            *steps = (path_step){.key = json_object_iter_peek_name(&at)};
            found = find_path(json_object_iter_peek_value(&at), target, steps + 1, room - 1);
        }
    }
    return found < 0 ? found : found + 1;
}

void pcfg_name(const pcfg_value *value, pcfg_statement *statement) {
    const pcfg_origin *origin = &value->origin;
    path_step steps[12];
    const int count = origin->holder ? find_path(value->source->root, origin->holder, steps,
                                                 (int)PCFG_COUNT(steps))
                                     : 0;
    snprintf(statement->text, sizeof statement->text, "%s",
             value->source->prefix ? value->source->prefix : "");
    for (int i = 0; i < count; i++) {
        if (steps[i].key) {
            append(statement, "%s%s", i ? "." : "", pcfg_quote(steps[i].key).text);
        } else {
            append(statement, "[%d]", (int)steps[i].index);
        }
    }
    append(statement, "%s%s", count > 0 ? "." : "",
           origin->key.start ? excerpt_of(origin->key).text : "a value");
    if (origin->entry) {
        append(statement, "[%d]", (int)origin->entry - 1);
    }
}

void pcfg_state(const pcfg_value *value, pcfg_statement *statement) {
    const pcfg_origin *origin = &value->origin;
    pcfg_name(value, statement);
    append(statement, " is ");
    if (origin->json) {
        const char *shown =
            json_object_to_json_string_ext(origin->json, JSON_C_TO_STRING_NOSLASHESCAPE);
        if (!shown) {
            pcfg_fail(value->source->fault, POSENC_ERROR_MEMORY, "no memory to read the config");
        }
        append(statement, "%s", pcfg_quote(shown ? shown : "").text);
    } else if (!value->type || origin->is_computed) {
        append(statement, origin->is_null ? "null" : "missing");
    } else if (value->type <= IS_NUMBER) {
        append(statement, "%.10g", value->number);
    } else {
        append(statement, value->type == IS_TEXT ? "\"%.*s\"" : "[%.*s]", (int)value->text.length,
               value->text.start);
    }
    if (value->type && origin->is_default && (origin->json || !origin->is_computed)) {
        append(statement, " by default");
    }
    if (value->type == IS_NUMBER && origin->is_computed) {
        append(statement, ", which gives %.10g", value->number);
    }
}

bool pcfg_refuse(const pcfg_value *value, posenc_status status, const char *reason, ...) {
    pcfg_source *source = value->source;
    if (!pcfg_ok(source) || (status == POSENC_OK && source->config->warnings[MAX_WARNINGS - 1])) {
        return false;
    }
    pcfg_statement statement;
    char why[sizeof source->fault->message];
    va_list arguments;
    va_start(arguments, reason);
    vsnprintf(why, sizeof why, reason, arguments);
    va_end(arguments);
    pcfg_state(value, &statement);
    if (status == POSENC_OK) {
        pcfg_warn(source->config, "%s, %s", statement.text, why);
        return false;
    }
    return pcfg_fail(source->fault, status, "%s; %s", statement.text, why);
}
