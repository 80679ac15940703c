/* Evaluates a formula: splits it at its loosest operator, and evaluates each side. */
#include "rules.h"

#include <math.h>
#include <stdlib.h>

/* How tightly an operator binds. Up to BINDS_AND, the right side is evaluated only if needed. */
typedef enum {
    BINDS_IF,
    BINDS_FALLBACK,
    BINDS_OR,
    BINDS_AND,
    BINDS_NOT,
    BINDS_COMPARISON,
    BINDS_SUM,
    BINDS_PRODUCT,
    BINDS_OPERAND
} binding;

static binding binding_of(pcfg_text token) {
    switch (token.start[0]) {
    case '|':
        return BINDS_FALLBACK;
    case '=':
    case '!':
    case '<':
    case '>':
        return BINDS_COMPARISON;
    case '+':
    case '-':
        return BINDS_SUM;
    case '*':
    case '/':
    case '%':
        return BINDS_PRODUCT;
    default:
        return token.length > 3           ? BINDS_OPERAND
               : pcfg_among(token, "if")  ? BINDS_IF
               : pcfg_among(token, "or")  ? BINDS_OR
               : pcfg_among(token, "and") ? BINDS_AND
               : pcfg_among(token, "not") ? BINDS_NOT
               : pcfg_among(token, "in")  ? BINDS_COMPARISON
                                          : BINDS_OPERAND;
    }
}

/* A formula without an operator is split before its last token. */
typedef struct {
    pcfg_text left, middle, right;
    binding binds;
} split;

static void split_formula(pcfg_text formula, split *parts) {
    *parts = (split){.binds = BINDS_OPERAND};
    bool follows_operand = false;
    const char *start = NULL;
    for (pcfg_text token; (token = pcfg_take_token(&formula)).length;) {
        const binding own = binding_of(token);
        /* A sign counts only at the start, and binds most tightly. */
        const binding binds = own == BINDS_SUM && !follows_operand ? BINDS_OPERAND : own;
        start = start ? start : token.start;
        if (binds < parts->binds || (binds == parts->binds && binds > BINDS_NOT)) {
            *parts = (split){{start, (size_t)(token.start - start)}, token, formula, binds};
        }
        follows_operand = own == BINDS_OPERAND;
    }
}

void pcfg_compute(pcfg_value *value, pcfg_type type, double number) {
    value->origin.is_computed = true;
    value->type = type;
    value->number = number;
}

/* strtod() would follow the host's locale. */
static double number_in(pcfg_text digits) {
    double whole = 0, divisor = 0;
    for (size_t i = 0; i < digits.length; i++) {
        if (digits.start[i] == '.') {
            divisor = 1;
        } else {
            whole = 10 * whole + (digits.start[i] - '0');
            divisor *= 10;
        }
    }
    return divisor != 0 ? whole / divisor : whole;
}

/* An object is JSON with apostrophes for quotation marks. */
static json_object *object_in(pcfg_rules *rules, pcfg_text text) {
    json_object **kept = rules->literals;
    while (*kept && kept < rules->literals + PCFG_COUNT(rules->literals) - 1) {
        kept++;
    }
    char *json = *kept ? NULL : calloc(text.length, 1);
    if (!json) {
        pcfg_fail(rules->source.fault, POSENC_ERROR_MEMORY, "no memory to read the config");
        return NULL;
    }
    for (size_t i = 0; i < text.length; i++) {
        json[i] = (char)(text.start[i] == '\'' ? '"' : text.start[i]);
    }
    *kept = pcfg_parse(json, text.length, rules->source.fault);
    free(json);
    return *kept;
}

/* Takes a name, and the dot after it, off the front. */
static pcfg_text take_name(pcfg_text *path) {
    const char *dot = memchr(path->start, '.', path->length);
    const pcfg_text name = {path->start, dot ? (size_t)(dot - path->start) : path->length};
    *path = (pcfg_text){name.start + name.length + !!dot, path->length - name.length - !!dot};
    return name;
}

static void follow_path(pcfg_text path, pcfg_value *object) {
    while (path.length) {
        pcfg_enter(object, take_name(&path));
    }
}

static void evaluate_word(pcfg_rules *rules, pcfg_text word, pcfg_value *result) {
    if (word.start[0] <= '9' || pcfg_among(word, "true false")) {
        result->type = word.start[0] <= '9' ? IS_NUMBER : IS_BOOLEAN;
        result->number = word.start[0] <= '9' ? number_in(word) : word.start[0] == 't';
    } else if (pcfg_among(word, "none self")) {
        *result = word.start[0] == 's' ? rules->self : rules->absent;
    } else if (pcfg_among(word, "usual")) {
        if (rules->usual) {
            pcfg_apply(rules, rules->usual, result);
        }
    } else if (rules->source.fetch) {
        *result = *pcfg_look_up(rules, word); /* A GGUF key's dots are part of its name. */
    } else {
        *result = *pcfg_look_up(rules, take_name(&word));
        follow_path(word, result);
    }
}

static pcfg_text inside_of(pcfg_text token) {
    return (pcfg_text){token.start + 1, token.length - 2};
}

static void evaluate_token(pcfg_rules *rules, pcfg_text token, pcfg_value *result) {
    if (token.start[0] == '{') {
        pcfg_hold(result, object_in(rules, token));
        result->origin.is_default = true;
    } else if (token.start[0] == '\'' || token.start[0] == '[') {
        result->type = token.start[0] == '[' ? IS_LIST : IS_TEXT;
        result->text = inside_of(token);
    } else if (token.start[0] == '(') {
        pcfg_evaluate(rules, inside_of(token), result);
    } else {
        evaluate_word(rules, token, result);
    }
}

static void apply_index(pcfg_rules *rules, const pcfg_value *index, pcfg_value *result) {
    if (index->type == IS_TEXT) {
        pcfg_enter(result, index->text);
    } else {
        pcfg_select(rules, result, pcfg_integer(pcfg_require(index), 0, 0, INT32_MAX));
    }
}

static double calculate(pcfg_text sign, double a, double b) {
    const bool is_long = sign.length == 2;
    switch (sign.start[0]) {
    case '<':
        return is_long ? a <= b : a < b;
    case '>':
        return is_long ? a >= b : a > b;
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return is_long ? floor(a / b) : a / b;
    default:
        return a - b * floor(a / b);
    }
}

/* Leaves the result in `a`. It is absent if either side is. */
static void combine(pcfg_rules *rules, const split *parts, pcfg_value *a, const pcfg_value *b) {
    const char sign = parts->middle.start[0];
    double number = 0;
    if (!b->type) {
        *a = *b;
        return;
    }
    if (sign == 'i') {
        number = pcfg_contains(rules, b, a);
    } else if (sign == '=' || sign == '!') {
        number = pcfg_are_equal(a, b) == (sign == '=');
    } else if (pcfg_holds(a, IS_NUMBER) && pcfg_holds(b, IS_NUMBER)) {
        if ((sign == '/' || sign == '%') && b->number == 0) {
            pcfg_refuse(b, POSENC_ERROR_INVALID, "it must not be 0");
        }
        number = calculate(parts->middle, a->number, b->number);
    }
    if (!pcfg_is_stated(a) && (pcfg_is_stated(b) || !a->origin.key.start)) {
        a->origin = b->origin;
    }
    pcfg_compute(a, parts->binds == BINDS_COMPARISON ? IS_BOOLEAN : IS_NUMBER, number);
}

/* A constant that stands in for an absent key is that key's default. */
static void fall_back(pcfg_value *absent, const pcfg_value *other) {
    const pcfg_origin own = absent->origin;
    *absent = *other;
    if (!other->origin.key.start && !other->origin.json) {
        absent->origin = own;
        absent->origin.is_default = true;
    }
}

static bool is_true(pcfg_rules *rules, pcfg_text formula, pcfg_value *result) {
    pcfg_evaluate(rules, formula, result);
    pcfg_compute(result, IS_BOOLEAN, pcfg_flag(result, false));
    return result->number != 0;
}

/* Evaluates a token, or what precedes a call's arguments, an index or a member's name. */
static void evaluate_operand(pcfg_rules *rules, const split *parts, pcfg_value *result,
                             pcfg_value *index) {
    const pcfg_text last = parts->middle;
    if (!parts->left.length) {
        evaluate_token(rules, last, result);
    } else if (parts->left.start[0] == '-') {
        const char *start = parts->left.start + 1;
        pcfg_evaluate(rules, (pcfg_text){start, (size_t)(parts->right.start - start)}, result);
        if (pcfg_holds(result, IS_NUMBER)) {
            pcfg_compute(result, IS_NUMBER, -result->number);
        }
    } else if (last.start[0] == '(') {
        pcfg_call(rules, parts->left, inside_of(last), result);
    } else {
        pcfg_evaluate(rules, parts->left, result);
        if (last.start[0] == '.') {
            follow_path((pcfg_text){last.start + 1, last.length - 1}, result);
        } else if (result->type) {
            pcfg_evaluate(rules, inside_of(last), index);
            apply_index(rules, index, result);
        } else {
            result->origin.is_null = false; /* What a null lacks is not null itself. */
        }
    }
}

void pcfg_evaluate(pcfg_rules *rules, pcfg_text formula, pcfg_value *result) {
    split parts;
    pcfg_value other;
    split_formula(formula, &parts);
    while (parts.binds == BINDS_IF) {
        const pcfg_text condition = pcfg_take_until(&parts.right, "else");
        split_formula(is_true(rules, condition, result) ? parts.left : parts.right, &parts);
    }
    *result = rules->absent;
    if (!parts.middle.length || !pcfg_ok(&rules->source)) {
        return;
    }
    if (parts.binds == BINDS_OPERAND) {
        evaluate_operand(rules, &parts, result, &other);
    } else if (parts.binds == BINDS_NOT) {
        pcfg_compute(result, IS_BOOLEAN, !is_true(rules, parts.right, result));
    } else if (parts.binds == BINDS_OR || parts.binds == BINDS_AND) {
        if (is_true(rules, parts.left, result) == (parts.binds == BINDS_AND)) {
            is_true(rules, parts.right, result);
        }
    } else {
        pcfg_evaluate(rules, parts.left, result);
        if (parts.binds == BINDS_FALLBACK && !result->type) {
            pcfg_evaluate(rules, parts.right, &other);
            fall_back(result, &other);
        } else if (parts.binds != BINDS_FALLBACK && result->type) {
            pcfg_evaluate(rules, parts.right, &other);
            combine(rules, &parts, result, &other);
        }
    }
}
