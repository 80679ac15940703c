/* Finds the value that a name stands for. */
#include "rules.h"

/* Returns the name's place in the table, which is empty if the name is new. */
static pcfg_rule *place_of(pcfg_rules *rules, pcfg_text name) {
    size_t hash = 0;
    for (size_t i = 0; i < name.length; i++) {
        hash = hash * 31 + (unsigned char)name.start[i];
    }
    for (size_t step = 0; step < PCFG_COUNT(rules->table); step++) {
        pcfg_rule *rule = &rules->table[(hash + step) % PCFG_COUNT(rules->table)];
        if (!rule->name.start || pcfg_same_text(rule->name, name)) {
            return rule;
        }
    }
    pcfg_fail(rules->source.fault, POSENC_ERROR_RANGE, "the family's rules use too many names");
    return rules->table;
}

pcfg_value *pcfg_set(pcfg_rules *rules, const char *name, double number) {
    pcfg_rule *rule = place_of(rules, pcfg_text_of(name));
    *rule = (pcfg_rule){.name = pcfg_text_of(name),
                        .value = {.source = &rules->source, .type = IS_NUMBER, .number = number},
                        .known_since = ++rules->moment,
                        .varies = true,
                        .is_variable = true};
    return &rule->value;
}

void pcfg_begin_rules(pcfg_rules *rules, posenc_config *config) {
    pcfg_report_to(&rules->source, config);
    rules->self = rules->absent = (pcfg_value){.source = &rules->source};
    pcfg_set(rules, "i", 0);
    pcfg_set(rules, "j", 0);
    pcfg_set(rules, "PAIRS", 0);
}

void pcfg_add_rule(pcfg_rules *rules, const char *rule) {
    const pcfg_text name = {rule, strcspn(rule, " ;")};
    if (rules->formula_count == PCFG_COUNT(rules->formulas)) {
        pcfg_fail(rules->source.fault, POSENC_ERROR_RANGE, "the family has too many rules");
        return;
    }
    pcfg_formula *formula = &rules->formulas[rules->formula_count++];
    *formula = (pcfg_formula){.text = rule, .is_check = true};
    if (strncmp(rule + name.length, " = ", 3) == 0) {
        pcfg_rule *place = place_of(rules, name);
        *formula = (pcfg_formula){.text = rule + name.length + 3, .usual = place->formula};
        *place = (pcfg_rule){.name = name, .formula = formula};
    }
}

const pcfg_rule *pcfg_rule_for(pcfg_rules *rules, const char *name) {
    const pcfg_rule *rule = place_of(rules, pcfg_text_of(name));
    return rule->formula ? rule : NULL;
}

static bool is_key(pcfg_text name) {
    size_t i = 0;
    while (i < name.length && (name.start[i] < 'a' || name.start[i] > 'z')) {
        i++;
    }
    return i < name.length;
}

static void read_from_file(pcfg_rules *rules, pcfg_rule *rule) {
    rule->value = rules->self;
    pcfg_enter(&rule->value, rule->name);
    if (rules->source.fetch) {
        pcfg_hold(&rule->value, rules->source.fetch(rules->source.file, rule->name));
    }
}

/* A key's formula gives its default. As in Python, a null in place of a switch is false. */
static void apply_formula(pcfg_rules *rules, pcfg_rule *rule, bool gives_default) {
    const pcfg_origin own = rule->value.origin;
    pcfg_value result;
    pcfg_evaluate(rules, pcfg_tree_of(rules, rule->formula), &result);
    if (gives_default && (!result.type || (own.is_null && result.type == IS_BOOLEAN))) {
        return;
    }
    if (gives_default && !pcfg_is_stated(&result)) {
        result.origin = (pcfg_origin){own.key, own.holder,
                                      result.origin.is_computed ? NULL : result.origin.json,
                                      .is_default = true};
    }
    result.origin.is_null |= own.is_null;
    rule->value = result;
}

const pcfg_value *pcfg_look_up(pcfg_rules *rules, pcfg_text name) {
    pcfg_rule *rule = place_of(rules, name);
    if (!rule->name.start && !is_key(name)) {
        return &rules->absent;
    }
    if (!rule->known_since ||
        (rule->varies && !rule->is_variable && rule->known_since != rules->moment)) {
        const bool had_varied = rules->has_varied;
        rules->has_varied = false;
        rule->name = rule->name.start ? rule->name : name;
        /* Its own formula may name it, and then sees only what the file says. */
        rule->known_since = rules->moment;
        rule->value = rules->absent;
        if (is_key(name)) {
            read_from_file(rules, rule);
        }
        if (!rule->value.type && rule->formula) {
            apply_formula(rules, rule, is_key(name));
        }
        /* A fault may be one tower's alone, so what it spoiled is not kept. */
        rule->known_since = pcfg_ok(&rules->source) ? rule->known_since : 0;
        rule->varies = rules->has_varied;
        rules->has_varied = had_varied;
    }
    rules->has_varied |= rule->varies;
    return &rule->value;
}
