/* Parses a formula into a tree, by precedence climbing. The tests check the catalogue's syntax. */
#include "rules.h"

#include <stdlib.h>

enum { NODES_IN_BLOCK = 128 };

static const struct {
    const char *token;
    pcfg_form form;
} keywords[] = {{"if", FORM_IF},         {"|", FORM_FALLBACK},    {"or", FORM_OR},
                {"and", FORM_AND},       {"not", FORM_NOT},       {"==", FORM_COMPARISON},
                {"!=", FORM_COMPARISON}, {"<", FORM_COMPARISON},  {"<=", FORM_COMPARISON},
                {">", FORM_COMPARISON},  {">=", FORM_COMPARISON}, {"in", FORM_COMPARISON},
                {"+", FORM_SUM},         {"-", FORM_SUM},         {"*", FORM_PRODUCT},
                {"/", FORM_PRODUCT},     {"//", FORM_PRODUCT},    {"%", FORM_PRODUCT},
                {"true", FORM_BOOLEAN},  {"false", FORM_BOOLEAN}, {"none", FORM_NONE},
                {"self", FORM_SELF},     {"usual", FORM_USUAL},   {"[", FORM_LIST}};

typedef struct {
    pcfg_rules *rules;
    pcfg_formula *formula;
    pcfg_text token; /* The next one. It is empty at the end. */
    pcfg_form form;  /* What that token starts, or continues. */
} parser;

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static bool is_in_word(char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           is_digit(letter) || letter == '_';
}

static const char *end_of_token(const char *at, bool names_have_dots) {
    if (*at == '\'') {
        /* An apostrophe before a letter is part of a word, as in "the model's". */
        do {
            at = strchr(at + 1, '\'');
        } while (at[1] >= 'a' && at[1] <= 'z');
        return at + 1;
    }
    if (*at == '{') {
        for (at++; *at != '}';) {
            at = end_of_token(at, false);
        }
        return at + 1;
    }
    if (!is_in_word(*at)) {
        return *at == ';' ? at : at + 1 + (*at != ' ' && (at[1] == '=' || at[1] == '/'));
    }
    const bool takes_dots = names_have_dots || is_digit(*at);
    while (is_in_word(*at) || (takes_dots && *at == '.')) {
        at++;
    }
    return at;
}

static pcfg_form form_of(pcfg_text token) {
    const char first = token.start[0];
    for (size_t i = 0; i < PCFG_COUNT(keywords); i++) {
        if (*keywords[i].token == first && pcfg_same_text(token, pcfg_text_of(keywords[i].token))) {
            return keywords[i].form;
        }
    }
    return first == '\''     ? FORM_TEXT
           : first == '{'    ? FORM_OBJECT
           : is_digit(first) ? FORM_NUMBER
                             : FORM_NAME;
}

static void advance(parser *in) {
    const char *start = in->token.start + in->token.length;
    start += strspn(start, " ");
    /* A GGUF file has no objects, and the dots in its keys are part of their names. */
    const char *end = end_of_token(start, in->rules->source.fetch != NULL);
    in->token = (pcfg_text){start, (size_t)(end - start)};
    in->form = form_of(in->token);
}

static bool skip(parser *in, const char *token) {
    const bool is_next = pcfg_same_text(in->token, pcfg_text_of(token));
    if (is_next) {
        advance(in);
    }
    return is_next;
}

static pcfg_node *add_node(parser *in, pcfg_form form, pcfg_node *first) {
    pcfg_node *node = in->rules->spare_nodes++;
    in->rules->spare_count--;
    *node = (pcfg_node){.form = form, .token = in->token, .first = first, .formula = in->formula};
    return node;
}

/* Makes a node of the next token. */
static pcfg_node *take_node(parser *in, pcfg_form form, pcfg_node *first) {
    pcfg_node *node = add_node(in, form, first);
    advance(in);
    return node;
}

static pcfg_node *parse_operators(parser *in, pcfg_form loosest);

/* Parses what follows an opening bracket, up to the closing one. */
static pcfg_node *parse_series(parser *in) {
    pcfg_node *first = NULL;
    for (pcfg_node **last = &first; !strchr(")];", in->token.start[0]); last = &(*last)->next) {
        *last = parse_operators(in, FORM_IF);
        skip(in, ",");
    }
    return first;
}

static pcfg_node *parse_term(parser *in) {
    if (skip(in, "(")) {
        pcfg_node *inner = parse_operators(in, FORM_IF);
        skip(in, ")");
        return inner;
    }
    if (in->form == FORM_SUM) { /* A sign applies to 0, for which an empty number stands. */
        pcfg_node *zero = add_node(in, FORM_NUMBER, NULL);
        pcfg_node *sum = take_node(in, FORM_SUM, zero);
        zero->token.length = 0;
        zero->next = parse_operators(in, FORM_INDEX);
        return sum;
    }
    pcfg_node *node = take_node(in, in->form, NULL);
    if (node->form == FORM_NOT) {
        node->first = parse_operators(in, FORM_NOT);
    } else if (node->form == FORM_LIST) {
        node->first = parse_series(in);
        node->token.length = (size_t)(in->token.start + 1 - node->token.start);
        skip(in, "]");
    } else if (skip(in, "(")) {
        node->form = FORM_CALL;
        node->function = pcfg_find_function(in->rules, node->token);
        node->first = parse_series(in);
        skip(in, ")");
    }
    return node;
}

/* A term, with any indices and members after it. */
static pcfg_node *parse_operand(parser *in) {
    for (pcfg_node *node = parse_term(in);;) {
        if (skip(in, ".")) {
            node = take_node(in, FORM_MEMBER, node);
        } else if (skip(in, "[")) {
            node->next = parse_operators(in, FORM_IF);
            node = take_node(in, FORM_INDEX, node);
        } else {
            return node;
        }
    }
}

/* Takes each operator that binds at least as tightly as `loosest`. The operands of "a if c else b"
 * are in that order. */
static pcfg_node *parse_operators(parser *in, pcfg_form loosest) {
    pcfg_node *left = parse_operand(in);
    while (in->form >= loosest && in->form <= FORM_PRODUCT) {
        pcfg_node *node = take_node(in, in->form, left);
        const bool groups_from_right = node->form == FORM_FALLBACK;
        left->next = parse_operators(in, groups_from_right ? node->form : node->form + 1);
        if (node->form == FORM_IF && skip(in, "else")) {
            left->next->next = parse_operators(in, FORM_IF);
        }
        left = node;
    }
    return left;
}

static bool reserve_nodes(pcfg_rules *rules, pcfg_formula *formula) {
    size_t most = 0; /* A minus sign may make two nodes, and any other token at most one. */
    for (const char *at = formula->text; *at != ';'; at = end_of_token(at, false)) {
        most += *at == '-' ? 2 : *at != ' ';
    }
    if (rules->spare_count < most) {
        formula->block =
            pcfg_allocate(rules->source.config, most + NODES_IN_BLOCK, sizeof(pcfg_node));
        rules->spare_nodes = formula->block;
        rules->spare_count = formula->block ? most + NODES_IN_BLOCK : 0;
    }
    return rules->spare_nodes != NULL;
}

pcfg_node *pcfg_tree_of(pcfg_rules *rules, pcfg_formula *formula) {
    if (formula && !formula->root && reserve_nodes(rules, formula)) {
        parser in = {rules, formula, .token = {formula->text, 0}};
        advance(&in);
        formula->root = parse_operators(&in, FORM_IF);
    }
    return formula ? formula->root : NULL;
}

void pcfg_free_trees(pcfg_rules *rules) {
    for (size_t i = 0; i < rules->formula_count; i++) {
        json_object_put(rules->formulas[i].object);
        free(rules->formulas[i].block);
    }
}
