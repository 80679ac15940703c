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

static void append_excerpt(pcfg_statement *statement, pcfg_text text) {
    char whole[sizeof(pcfg_excerpt) + 1] = "";
    memcpy(whole, text.start, text.length < sizeof whole ? text.length : sizeof whole - 1);
    append(statement, "%s", pcfg_quote(whole).text);
}

/* Appends the way from one object or list to `target`, if it lies within `depth` steps. */
static bool append_path(pcfg_statement *path, json_object *from, const json_object *target,
                        int depth) {
    const size_t length = strlen(path->text);
    if (from == target || depth == 0) {
        return from == target;
    }
    const size_t entries =
        json_object_is_type(from, json_type_array) ? json_object_array_length(from) : 0;
    for (size_t i = 0; i < entries; i++) {
        if (json_object_array_get_idx(from, i) == target) {
            path->text[length - 1] = '\0';
            append(path, "[%d].", (int)i);
            return true;
        }
    }
    for (struct lh_entry *member = json_object_is_type(from, json_type_object)
                                       ? json_object_get_object(from)->head
                                       : NULL;
         member; member = member->next) {
        json_object *inner = lh_entry_v(member);
        if (json_object_is_type(inner, json_type_object) ||
            json_object_is_type(inner, json_type_array)) {
            append_excerpt(path, pcfg_text_of(lh_entry_k(member)));
            append(path, ".");
            if (append_path(path, inner, target, depth - 1)) {
                return true;
            }
            path->text[length] = '\0';
        }
    }
    return false;
}

void pcfg_name(const pcfg_value *value, pcfg_statement *statement) {
    enum { DEEPEST_KEY = 12 };
    const pcfg_origin *origin = &value->origin;
    snprintf(statement->text, sizeof statement->text, "%s",
             value->source->prefix ? value->source->prefix : "");
    if (origin->holder) {
        append_path(statement, value->source->root, origin->holder, DEEPEST_KEY);
    }
    append_excerpt(statement, origin->key.start ? origin->key : pcfg_text_of("a value"));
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
        append_excerpt(statement, pcfg_text_of(shown ? shown : ""));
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
