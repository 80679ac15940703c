/* One model's rules, and the facts that they give for one file. docs/catalogue.md describes the
 * formulas. A fact is worked out when it is first asked for, and kept until the layer changes. */
#ifndef POSENC_CONFIG_RULES_H
#define POSENC_CONFIG_RULES_H

#include "values.h"

typedef struct pcfg_formula {
    pcfg_text text;
    const struct pcfg_formula *usual; /* The one that it replaced, or NULL. */
} pcfg_formula;

/* A fact, a key of the file, or a variable such as the layer. */
typedef struct {
    pcfg_text name;
    const pcfg_formula *formula;
    pcfg_value value;
    uint32_t known_since; /* The `moment` at which `value` was worked out, or 0. */
    bool varies;          /* The value follows a variable. */
    bool is_variable;
} pcfg_rule;

typedef struct {
    pcfg_source source;
    pcfg_value self, absent; /* The object that has the model's keys, and no value. */
    pcfg_rule table[512];    /* A hash table, with room for all the names that a model uses. */
    pcfg_formula formulas[384];
    pcfg_text checks[32]; /* The rules that name no fact. */
    size_t formula_count, check_count;
    const pcfg_formula *usual; /* What that word stands for in the formula at hand. */
    json_object *literals[8];  /* The objects that formulas spell out. */
    const double *frequencies; /* What frequency() reads. */
    uint32_t moment;           /* Counts the changes of variables. */
    bool has_varied;           /* The formula at hand has read a value that varies. */
} pcfg_rules;

/* rules.c */

/* Takes a zeroed struct with its `source`. `self` is NULL for a GGUF file. */
void pcfg_begin_rules(pcfg_rules *rules, json_object *self);
void pcfg_release_rules(pcfg_rules *rules);
/* Adds "NAME = formula", which replaces an earlier rule of that name, or a check. It is static. */
void pcfg_add_rule(pcfg_rules *rules, pcfg_text rule);
/* Returns NULL unless a formula has been given for that name. */
const pcfg_rule *pcfg_rule_for(pcfg_rules *rules, const char *name);
void pcfg_apply(pcfg_rules *rules, const pcfg_formula *formula, pcfg_value *result);
/* Sets a variable with a static name, and returns it. */
pcfg_value *pcfg_set(pcfg_rules *rules, const char *name, double number);
/* The value of a fact, or of a key with a static name. It lasts until a variable changes. */
const pcfg_value *pcfg_look_up(pcfg_rules *rules, pcfg_text name);
void pcfg_run_checks(pcfg_rules *rules);

static inline const pcfg_value *pcfg_fact(pcfg_rules *rules, const char *name) {
    return pcfg_look_up(rules, pcfg_text_of(name));
}

/* tokens.c */

/* Takes a word, a quoted text, a whole pair of brackets or an operator off the front. */
pcfg_text pcfg_take_token(pcfg_text *text);
/* Takes all up to the next `mark` outside brackets, and the mark too, off the front. */
pcfg_text pcfg_take_until(pcfg_text *text, const char *mark);

/* formula.c */

void pcfg_evaluate(pcfg_rules *rules, pcfg_text formula, pcfg_value *result);
/* Makes a value the result of a calculation, which keeps its origin. */
void pcfg_compute(pcfg_value *value, pcfg_type type, double number);

/* lists.c: a list comes from the file or from a formula, and a text is a list of letters. */

int64_t pcfg_length(const pcfg_value *list);
/* Replaces a list by one of its entries. An absent list has only absent entries. */
void pcfg_select(pcfg_rules *rules, pcfg_value *list, int64_t index);
bool pcfg_are_equal(const pcfg_value *a, const pcfg_value *b);
bool pcfg_contains(pcfg_rules *rules, const pcfg_value *list, const pcfg_value *wanted);
/* Whether a list of texts has the key of `member`. */
bool pcfg_lists_key(pcfg_rules *rules, const pcfg_value *list, const pcfg_value *member);

/* functions.c */
void pcfg_call(pcfg_rules *rules, pcfg_text function, pcfg_text arguments, pcfg_value *result);

#endif
