#include "values.h"

#include <math.h>

/* Above any real base or factor, and below where json-c clamps an integer. */
static const double largest_number = 1e18;

static int place_among(pcfg_text word, const char *words) {
    for (int place = 1; *words; place++) {
        size_t length = 0; /* strcspn() takes longer to start than these words take to end. */
        while (words[length] > ' ') {
            length++;
        }
        if (pcfg_same_text(word, (pcfg_text){words, length})) {
            return place;
        }
        words += length + (words[length] == ' ');
    }
    return 0;
}

bool pcfg_among(pcfg_text word, const char *words) {
    return place_among(word, words) > 0;
}

void pcfg_hold(pcfg_value *value, json_object *json) {
    static const pcfg_type types[] = {
        [json_type_null] = IS_ABSENT,   [json_type_boolean] = IS_BOOLEAN,
        [json_type_double] = IS_NUMBER, [json_type_int] = IS_NUMBER,
        [json_type_object] = IS_OBJECT, [json_type_array] = IS_LIST,
        [json_type_string] = IS_TEXT};
    value->origin.json = json;
    value->type = types[json_object_get_type(json)];
    value->text = (pcfg_text){0};
    if (value->type == IS_TEXT) {
        value->text =
            (pcfg_text){json_object_get_string(json), (size_t)json_object_get_string_len(json)};
    } else if (value->type == IS_BOOLEAN || value->type == IS_NUMBER) {
        value->number = json_object_get_double(json);
    }
}

void pcfg_enter(pcfg_value *object, pcfg_text key) {
    const bool is_object = pcfg_holds(object, IS_OBJECT);
    pcfg_origin *origin = &object->origin;
    char name[96] = "";
    memcpy(name, key.start, key.length < sizeof name ? key.length : 0);
    json_object *member = NULL;
    *origin = (pcfg_origin){.key = key,
                            .holder = is_object ? origin->json : NULL,
                            .is_default = origin->is_default,
                            .is_in_list = origin->is_in_list};
    origin->is_null = json_object_object_get_ex(origin->holder, name, &member) && !member;
    if (is_object && !member && json_object_object_get_ex(object->under, name, &member)) {
        origin->holder = object->under;
    }
    pcfg_hold(object, member);
}

pcfg_members pcfg_members_of(const pcfg_value *object) {
    const pcfg_origin origin = {.holder = object->origin.json,
                                .is_default = object->origin.is_default};
    pcfg_members members = {.value = {.source = object->source, .origin = origin}};
    if (pcfg_holds(object, IS_OBJECT)) {
        members.next = json_object_iter_begin(origin.holder);
        members.end = json_object_iter_end(origin.holder);
    }
    return members;
}

bool pcfg_next_member(pcfg_members *members) {
    pcfg_value *value = &members->value;
    value->type = IS_ABSENT;
    while (!value->type && pcfg_ok(value->source) &&
           !json_object_iter_equal(&members->next, &members->end)) {
        value->origin.key = pcfg_text_of(json_object_iter_peek_name(&members->next));
        pcfg_hold(value, json_object_iter_peek_value(&members->next));
        json_object_iter_next(&members->next);
    }
    return value->type != IS_ABSENT;
}

bool pcfg_was_read(const pcfg_value *value) {
    for (size_t i = 0; i < value->source->read_count; i++) {
        if (value->source->reads[i] == value->origin.json) {
            return true;
        }
    }
    return false;
}

/* Returns whether there is a value, which then counts as read. */
static bool take(const pcfg_value *value) {
    pcfg_source *source = value->source;
    if (value->origin.json && !value->origin.is_in_list &&
        source->read_count < PCFG_COUNT(source->reads) && !pcfg_was_read(value)) {
        source->reads[source->read_count++] = value->origin.json;
    }
    return value->type != IS_ABSENT;
}

/* A formula may reckon with its own truths, but a file's `true` is no number. */
static bool is_number(const pcfg_value *value) {
    return value->type == IS_NUMBER ||
           (value->type == IS_BOOLEAN && (value->origin.is_computed || !value->origin.json));
}

bool pcfg_holds(const pcfg_value *value, pcfg_type type) {
    static const char *const names[] = {[IS_BOOLEAN] = "true or false",
                                        [IS_NUMBER] = "a number",
                                        [IS_TEXT] = "a string",
                                        [IS_LIST] = "a list",
                                        [IS_OBJECT] = "an object"};
    return take(value) && ((type == IS_NUMBER ? is_number(value) : value->type == type) ||
                           pcfg_refuse(value, POSENC_ERROR_INVALID, "it must be %s", names[type]));
}

const pcfg_value *pcfg_require(const pcfg_value *value) {
    if (!value->type) {
        pcfg_refuse(value, POSENC_ERROR_INVALID, "a value is required");
    }
    return value;
}

static bool lies_within(const pcfg_value *value, double lowest, double highest) {
    return is_number(value) && value->number >= lowest && value->number <= highest;
}

int64_t pcfg_integer(const pcfg_value *value, int64_t fallback, int64_t lowest, int64_t highest) {
    if (!take(value)) {
        return fallback;
    }
    if (lies_within(value, (double)lowest, (double)highest) &&
        value->number == floor(value->number)) {
        return (int64_t)value->number;
    }
    pcfg_refuse(value, POSENC_ERROR_INVALID, "it must be a whole number from %.0f to %.0f",
                (double)lowest, (double)highest);
    return lowest;
}

static double bounded(const pcfg_value *value, double fallback, double lowest, double highest,
                      const char *range) {
    if (!take(value)) {
        return fallback;
    }
    if (lies_within(value, lowest, highest)) {
        return value->number;
    }
    pcfg_refuse(value, POSENC_ERROR_INVALID, "it must be a number %s", range);
    return 1;
}

double pcfg_positive(const pcfg_value *value, double fallback) {
    return bounded(value, fallback, 1 / largest_number, largest_number, "from 1e-18 to 1e18");
}

double pcfg_not_negative(const pcfg_value *value, double fallback) {
    return bounded(value, fallback, 0, largest_number, "from 0 to 1e18");
}

double pcfg_above_one(const pcfg_value *value, double fallback) {
    return bounded(value, fallback, nextafter(1, 2), largest_number, "above 1, and at most 1e18");
}

double pcfg_fraction(const pcfg_value *value, double fallback) {
    return bounded(value, fallback, 1 / largest_number, 1, "from 1e-18 to 1");
}

bool pcfg_flag(const pcfg_value *value, bool fallback) {
    const bool counts = take(value) && value->type == IS_NUMBER &&
                        (value->number == 0 || value->number == 1 || value->origin.is_computed);
    return counts || pcfg_holds(value, IS_BOOLEAN) ? value->number != 0 : fallback;
}

pcfg_text pcfg_string(const pcfg_value *value) {
    return pcfg_holds(value, IS_TEXT) ? value->text : pcfg_text_of("");
}

int pcfg_choice(const pcfg_value *value, const char *words) {
    const int place = place_among(pcfg_string(value), words);
    if (value->type && !place) {
        pcfg_refuse(value, POSENC_ERROR_UNSUPPORTED, "it must be one of: %s", words);
    }
    return place;
}
