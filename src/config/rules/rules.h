/* One model's rules, and the facts that they give for one file. docs/catalogue.md describes the
 * formulas. A fact is worked out when it is first asked for, and kept until the layer changes. */
#ifndef POSENC_CONFIG_RULES_H
#define POSENC_CONFIG_RULES_H

#include "values.h"

/* The operators come first, from the one that binds most loosely. */
typedef enum {
    FORM_IF,
    FORM_FALLBACK,
    FORM_OR,
    FORM_AND,
    FORM_NOT,
    FORM_COMPARISON,
    FORM_SUM,
    FORM_PRODUCT,
    FORM_INDEX,
    FORM_BOOLEAN,
    FORM_NONE,
    FORM_SELF,
    FORM_USUAL,
    FORM_NUMBER,
    FORM_TEXT,
    FORM_LIST,
    FORM_OBJECT,
    FORM_NAME,
    FORM_MEMBER,
    FORM_CALL
} pcfg_form;

typedef struct pcfg_formula {
    const char *text;           /* It ends at a semicolon. */
    struct pcfg_formula *usual; /* The formula that this one replaced, or NULL. */
    bool is_check;              /* The rule names no fact. */
    /* These are NULL until the formula is first evaluated. */
    pcfg_node *root;
    pcfg_node *block;    /* Any that was allocated for its nodes. Later formulas use the rest. */
    json_object *object; /* A formula may spell out one. */
} pcfg_formula;

/* A node of a formula's tree. Its operands are `first`, and those that follow that by `next`. */
struct pcfg_node {
    pcfg_form form;
    int function; /* Of a call: what pcfg_find_function() gave. */
    pcfg_text token;
    pcfg_node *first, *next;
    pcfg_formula *formula;
};

/* A fact, a key of the file, or a variable such as the layer. */
typedef struct {
    pcfg_text name;
    pcfg_formula *formula;
    pcfg_value value;
    uint32_t known_since; /* The `moment` at which `value` was worked out, or 0. */
    bool varies;          /* The value follows a variable. */
    bool is_variable;
} pcfg_rule;

typedef struct pcfg_rules {
    pcfg_source source;
    const char *family; /* It is static. */
    /* NULL, or a front end's last word on a rotation, for what formulas cannot read. */
    void (*amend_rotation)(struct pcfg_rules *rules, posenc_rope_options *options);
    pcfg_value self, absent; /* The object that has the model's keys, and no value. */
    pcfg_rule table[512];    /* A hash table, with room for all the names that a model uses. */
    pcfg_formula formulas[416];
    size_t formula_count, spare_count;
    pcfg_node *spare_nodes;
    const double *frequencies; /* What frequency() reads. */
    uint32_t moment;           /* Counts the changes of variables. */
    bool has_varied;           /* The formula at hand has read a value that varies. */
} pcfg_rules;

/* rules.c */

/* Takes a zeroed struct. Its faults and warnings go to `config`. */
void pcfg_begin_rules(pcfg_rules *rules, posenc_config *config);
/* Adds "NAME = formula;", which replaces an earlier rule of that name, or a check. It is static. */
void pcfg_add_rule(pcfg_rules *rules, const char *rule);
/* Returns NULL unless a formula has been given for that name. */
const pcfg_rule *pcfg_rule_for(pcfg_rules *rules, const char *name);
/* Sets a variable with a static name, and returns it. */
pcfg_value *pcfg_set(pcfg_rules *rules, const char *name, double number);
/* The value of a fact, or of a key with a static name. It lasts until a variable changes. */
const pcfg_value *pcfg_look_up(pcfg_rules *rules, pcfg_text name);

static inline const pcfg_value *pcfg_fact(pcfg_rules *rules, const char *name) {
    return pcfg_look_up(rules, pcfg_text_of(name));
}

/* These give false or 0 for a fact that has no value. A size is from 1 to `most`. */
static inline bool pcfg_is(pcfg_rules *rules, const char *fact) {
    return pcfg_flag(pcfg_fact(rules, fact), false);
}

static inline int64_t pcfg_size(pcfg_rules *rules, const char *fact, int64_t most) {
    return pcfg_integer(pcfg_fact(rules, fact), 0, 1, most);
}

static inline int64_t pcfg_required_size(pcfg_rules *rules, const char *fact, int64_t most) {
    return pcfg_integer(pcfg_require(pcfg_fact(rules, fact)), 1, 1, most);
}

/* syntax.c */

/* Returns the formula's tree, or NULL for a NULL formula or after a fault. */
pcfg_node *pcfg_tree_of(pcfg_rules *rules, pcfg_formula *formula);
void pcfg_free_trees(pcfg_rules *rules);

/* formula.c */

/* A NULL node has no value. */
void pcfg_evaluate(pcfg_rules *rules, pcfg_node *node, pcfg_value *result);
/* Makes a value the result of a calculation, which keeps its origin. */
void pcfg_compute(pcfg_value *value, pcfg_type type, double number);

/* lists.c: a list comes from the file or from a formula, and a text is a list of letters. */

int64_t pcfg_length(const pcfg_value *list);
/* An absent list has only absent entries. */
pcfg_value pcfg_entry_at(pcfg_rules *rules, const pcfg_value *list, int64_t index);
bool pcfg_are_equal(const pcfg_value *a, const pcfg_value *b);
bool pcfg_contains(pcfg_rules *rules, const pcfg_value *list, const pcfg_value *wanted);
bool pcfg_lists_key(pcfg_rules *rules, const pcfg_value *list, pcfg_text key);

/* functions.c */

int pcfg_find_function(pcfg_rules *rules, pcfg_text name);
void pcfg_call(pcfg_rules *rules, const pcfg_node *node, pcfg_value *result);

#endif
