/* Values from a file or from a formula, and typed reads whose messages name the key to blame.
 *
 * The first fault sticks. After it, reads return harmless values, so a caller needs to check only
 * before it acts on them.
 */
#ifndef POSENC_CONFIG_VALUES_H
#define POSENC_CONFIG_VALUES_H

#include "model/model.h"

#include <json.h>
#include <string.h>

enum { MAX_JSON_BYTES = 16 << 20 };

static inline pcfg_text pcfg_text_of(const char *string) {
    return (pcfg_text){string, strlen(string)};
}

static inline bool pcfg_same_text(pcfg_text a, pcfg_text b) {
    return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}

/* Whether `word` is one of the space-separated `words`. */
bool pcfg_among(pcfg_text word, const char *words);

/* A file, as one model or tower reads it. */
typedef struct pcfg_source {
    posenc_config *config; /* Takes the warnings. */
    posenc_error *fault;
    bool is_forced;    /* The caller chose the family, and the file names another. */
    bool has_own_code; /* The model, or one that holds it, ships code that may read any key. */
    json_object *root; /* Of a JSON file. */
    /* A GGUF file has no objects. It is asked for each key, whose name follows a prefix. */
    json_object *(*fetch)(void *file, pcfg_text key);
    void *file;
    const char *prefix;
    /* The values that have been read. The rules name fewer keys than there is room for. */
    const json_object *reads[192];
    size_t read_count;
} pcfg_source;

/* A null counts as absent. */
typedef enum { IS_ABSENT, IS_BOOLEAN, IS_NUMBER, IS_TEXT, IS_LIST, IS_OBJECT } pcfg_type;

/* Where a value came from. A formula's result has the origin of one of its operands. */
typedef struct {
    pcfg_text key;
    json_object *holder, *json; /* `json` is NULL unless the value was written in JSON. */
    int32_t entry;              /* 0 for the key's whole value, or else its index + 1. */
    bool is_null, is_default, is_in_list, is_computed;
} pcfg_origin;

typedef struct pcfg_node pcfg_node;

typedef struct {
    pcfg_source *source;
    pcfg_origin origin;
    pcfg_node *entries; /* The first of a list that a formula spells out. */
    pcfg_type type;
    union {
        double number;      /* Of a boolean too. */
        pcfg_text text;     /* Of a list in a formula too: what stands between its brackets. */
        json_object *under; /* Of an object: NULL, or another that has the keys that it lacks. */
    };
} pcfg_value;

static inline bool pcfg_ok(const pcfg_source *source) {
    return source->fault->status == POSENC_OK;
}

static inline void pcfg_report_to(pcfg_source *source, posenc_config *config) {
    source->config = config;
    source->fault = &config->fault;
}

/* Whether the file itself gives the value. */
static inline bool pcfg_is_stated(const pcfg_value *value) {
    return value->type && value->origin.json && !value->origin.is_default;
}

/* json.c: returns the top-level object, which the caller releases, or NULL after a fault. */
json_object *pcfg_parse(pcfg_text text, posenc_error *fault);

/* Gives a value the type and the content of `json`, which may be NULL. */
void pcfg_hold(pcfg_value *value, json_object *json);
/* Replaces an object by one of its members. An absent object has only absent members. */
void pcfg_enter(pcfg_value *object, pcfg_text key);

/* A walk over the members of an object that are not null. It ends early after a fault. */
typedef struct {
    pcfg_value value;
    struct json_object_iterator next, end;
} pcfg_members;

pcfg_members pcfg_members_of(const pcfg_value *object);
bool pcfg_next_member(pcfg_members *members);

/* The key's path in the file, or "<path> is <value>". */
typedef struct {
    char text[240];
} pcfg_statement;

void pcfg_name(const pcfg_value *value, pcfg_statement *statement);
void pcfg_state(const pcfg_value *value, pcfg_statement *statement);

/* As pcfg_fail(), with the message "<path> is <value>; <reason>". POSENC_OK makes it a warning. */
bool pcfg_refuse(const pcfg_value *value, posenc_status status, const char *reason, ...)
    PCFG_PRINTF(3, 4);

const pcfg_value *pcfg_require(const pcfg_value *value);

/* Whether the value is there, and then counts as read. Any other type is a fault. */
bool pcfg_holds(const pcfg_value *value, pcfg_type type);

/* These check the type and the range. An absent value gives the fallback, or else is empty. */
int64_t pcfg_integer(const pcfg_value *value, int64_t fallback, int64_t lowest, int64_t highest);
double pcfg_positive(const pcfg_value *value, double fallback);
double pcfg_not_negative(const pcfg_value *value, double fallback);
double pcfg_above_one(const pcfg_value *value, double fallback);
double pcfg_fraction(const pcfg_value *value, double fallback);
bool pcfg_flag(const pcfg_value *value, bool fallback);
pcfg_text pcfg_string(const pcfg_value *value);
/* The text's place among the space-separated `words`, counted from 1, or 0 if it is absent. */
int pcfg_choice(const pcfg_value *value, const char *words);

/* Whether one of the reads above has taken the value. */
bool pcfg_was_read(const pcfg_value *value);

#endif
