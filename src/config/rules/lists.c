#include "rules.h"

/* Each layer may search a list, so this bounds the time. */
enum { LONGEST_SEARCH = 1024 };

int64_t pcfg_length(const pcfg_value *list) {
    if (!pcfg_holds(list, list->type == IS_TEXT ? IS_TEXT : IS_LIST)) {
        return 0;
    }
    size_t length = list->type == IS_TEXT ? list->text.length
                    : list->origin.json   ? json_object_array_length(list->origin.json)
                                          : 0;
    for (const pcfg_node *node = list->entries; node; node = node->next) {
        length++;
    }
    return (int64_t)length;
}

pcfg_value pcfg_entry_at(pcfg_rules *rules, const pcfg_value *list, int64_t index) {
    const int64_t length = pcfg_length(list);
    pcfg_value entry = *list;
    if (index >= length) {
        if (list->type) {
            pcfg_refuse(list, POSENC_ERROR_INVALID, "it has %d entries, and needs at least %d",
                        (int)length, (int)index + 1);
        }
        entry.type = IS_ABSENT;
    } else if (list->type == IS_TEXT) {
        entry.text = (pcfg_text){list->text.start + index, 1};
    } else if (list->entries) {
        pcfg_node *node = list->entries;
        while (index-- > 0) {
            node = node->next;
        }
        pcfg_evaluate(rules, node, &entry);
    } else {
        pcfg_hold(&entry, json_object_array_get_idx(list->origin.json, (size_t)index));
        entry.origin.entry = (int32_t)index + 1;
        entry.origin.is_in_list = true;
        entry.origin.is_null = !entry.type;
        pcfg_require(&entry);
    }
    return entry;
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
    const int64_t length = pcfg_holds(list, IS_LIST) ? pcfg_length(list) : 0;
    if (length > LONGEST_SEARCH) {
        pcfg_refuse(list, POSENC_ERROR_RANGE, "the limit is %d entries", LONGEST_SEARCH);
    }
    for (int64_t i = 0; i < length && pcfg_ok(list->source); i++) {
        const pcfg_value entry = pcfg_entry_at(rules, list, i);
        if (pcfg_are_equal(wanted, &entry)) {
            return true;
        }
    }
    return false;
}

bool pcfg_lists_key(pcfg_rules *rules, const pcfg_value *list, pcfg_text key) {
    return pcfg_contains(rules, list,
                         &(pcfg_value){.source = list->source, .type = IS_TEXT, .text = key});
}
