#include "rules.h"

/* Each layer may search a list, so this bounds the time. */
enum { LONGEST_SEARCH = 1024 };

static bool is_spelled_out(const pcfg_value *list) {
    return list->type == IS_LIST && list->text.start;
}

int64_t pcfg_length(const pcfg_value *list) {
    int64_t length = 0;
    if (is_spelled_out(list)) {
        for (pcfg_text rest = list->text; rest.length; length++) {
            pcfg_take_until(&rest, ",");
        }
    } else if (pcfg_holds(list, list->type == IS_TEXT ? IS_TEXT : IS_LIST)) {
        length = (int64_t)(list->type == IS_TEXT ? list->text.length
                                                 : json_object_array_length(list->origin.json));
    }
    return length;
}

void pcfg_select(pcfg_rules *rules, pcfg_value *list, int64_t index) {
    const int64_t length = pcfg_length(list);
    if (index >= length) {
        if (list->type) {
            pcfg_refuse(list, POSENC_ERROR_INVALID, "it has %d entries, and needs at least %d",
                        (int)length, (int)index + 1);
        }
        list->type = IS_ABSENT;
    } else if (list->type == IS_TEXT) {
        list->text = (pcfg_text){list->text.start + index, 1};
    } else if (is_spelled_out(list)) {
        pcfg_text rest = list->text;
        while (index-- > 0) {
            pcfg_take_until(&rest, ",");
        }
        pcfg_evaluate(rules, pcfg_take_until(&rest, ","), list);
    } else {
        pcfg_hold(list, json_object_array_get_idx(list->origin.json, (size_t)index));
        list->origin.entry = (int32_t)index + 1;
        list->origin.is_in_list = true;
        list->origin.is_null = !list->type;
        pcfg_require(list);
    }
}

bool pcfg_are_equal(const pcfg_value *a, const pcfg_value *b) {
    /* What the catalogue says decides the type that the file must have. */
    const pcfg_type type = (pcfg_is_stated(b) ? a : b)->type;
    if (type == IS_BOOLEAN) {
        return pcfg_flag(a, false) == pcfg_flag(b, false);
    }
    if (type == IS_TEXT) {
        return pcfg_same_text(pcfg_string(a), pcfg_string(b));
    }
    return pcfg_holds(a, IS_NUMBER) && pcfg_holds(b, IS_NUMBER) && a->number == b->number;
}

bool pcfg_contains(pcfg_rules *rules, const pcfg_value *list, const pcfg_value *wanted) {
    pcfg_value entry;
    bool is_found = false;
    if (is_spelled_out(list)) {
        for (pcfg_text rest = list->text; rest.length && !is_found;) {
            pcfg_evaluate(rules, pcfg_take_until(&rest, ","), &entry);
            is_found = pcfg_are_equal(wanted, &entry);
        }
        return is_found;
    }
    const int64_t length = pcfg_holds(list, IS_LIST) ? pcfg_length(list) : 0;
    if (length > LONGEST_SEARCH) {
        pcfg_refuse(list, POSENC_ERROR_RANGE, "the limit is %d entries", LONGEST_SEARCH);
    }
    for (int64_t i = 0; i < length && !is_found && pcfg_ok(list->source); i++) {
        entry = *list;
        pcfg_select(rules, &entry, i);
        is_found = pcfg_are_equal(wanted, &entry);
    }
    return is_found;
}

bool pcfg_lists_key(pcfg_rules *rules, const pcfg_value *list, const pcfg_value *member) {
    const pcfg_value key = {.source = list->source, .type = IS_TEXT, .text = member->origin.key};
    return pcfg_contains(rules, list, &key);
}
