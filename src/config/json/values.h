/* Typed reads of a JSON document, with messages that name the key.
 *
 * The first fault sticks. After it, reads return harmless values, so a caller needs to check only
 * before it acts on them. A null counts as an absent key.
 */
#ifndef POSENC_CONFIG_VALUES_H
#define POSENC_CONFIG_VALUES_H

#include "model/fault.h"

#include <json.h>

enum { PCFG_SCOPE_DEPTH = 3 };

/* The values that have been read. The code names far fewer keys than there is room for. */
typedef struct {
    const json_object *values[192];
    size_t count;
} pcfg_reads;

/* Objects that are searched in turn for a key: a part of the config, then its defaults. */
typedef struct {
    posenc_error *fault;
    pcfg_reads *reads; /* NULL: they go unrecorded. */
    json_object *objects[PCFG_SCOPE_DEPTH];
    bool has_defaults; /* The objects after the first are not from the file. */
    char path[96];     /* Such as "text_config.rope_scaling.". */
} pcfg_scope;

/* A key's value, or an entry of it. `json` is NULL where there is none. */
typedef struct {
    const pcfg_scope *scope;
    const char *key;
    int64_t index; /* Negative for the whole value. */
    json_object *json;
} pcfg_value;

/* "<key> is <value>" */
typedef struct {
    char text[320];
} pcfg_statement;

pcfg_statement pcfg_state(pcfg_value value);

/* As pcfg_fail(), with the message "<key> is <value>; <reason>". */
bool pcfg_refuse(pcfg_value value, posenc_status status, const char *reason, ...) PCFG_PRINTF(3, 4);

static inline bool pcfg_ok(const pcfg_scope *scope) {
    return scope->fault->status == POSENC_OK;
}

/* parse.c: returns the top-level object, which the caller releases, or NULL after a fault. */
json_object *pcfg_parse(const char *text, size_t length, posenc_error *fault);

/* A NULL key has no value. */
pcfg_value pcfg_get(const pcfg_scope *scope, const char *key);

/* The value of `key`, or else of its other spelling, which may be NULL. */
pcfg_value pcfg_get_either(const pcfg_scope *scope, const char *key, const char *alias);

/* For the few keys whose null means something else than their absence. */
bool pcfg_is_null(const pcfg_scope *scope, const char *key);

pcfg_value pcfg_require(pcfg_value value);
pcfg_value pcfg_entry(pcfg_value list, int64_t index);

/* These check the type and the range. An absent value gives the fallback, or else is empty. */
pcfg_scope pcfg_object(pcfg_value value);
int64_t pcfg_length(pcfg_value list);
int64_t pcfg_integer(pcfg_value value, int64_t fallback, int64_t lowest, int64_t highest);
double pcfg_positive(pcfg_value value, double fallback);
double pcfg_not_negative(pcfg_value value, double fallback);
double pcfg_above_one(pcfg_value value, double fallback);
double pcfg_fraction(pcfg_value value, double fallback);
bool pcfg_flag(pcfg_value value, bool fallback);
const char *pcfg_string(pcfg_value value, const char *fallback);

/* As pcfg_flag(), for a key that Python tests for truth, so that a null is false. */
bool pcfg_truth(const pcfg_scope *scope, const char *key, bool fallback);

/* Whether one of the reads above has taken the value, which is no object. */
bool pcfg_was_read(pcfg_value value);

/* Checks and records nothing: NaN, which equals nothing, for anything but a number. */
double pcfg_number(json_object *json);

/* Calls `visit` with each value of the scope's objects that is not null, until a fault. */
void pcfg_each(const pcfg_scope *scope, void (*visit)(pcfg_value, const void *),
               const void *context);

/* Whether `word` is one of the space-separated `words`. */
bool pcfg_among(const char *word, const char *words);

#endif
