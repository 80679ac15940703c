/* Evaluates a formula's tree. */
#include "rules.h"

#include <math.h>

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
static void combine(pcfg_rules *rules, const pcfg_node *node, pcfg_value *a, const pcfg_value *b) {
    const char sign = node->token.start[0];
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
        number = calculate(node->token, a->number, b->number);
    }
    if (!pcfg_is_stated(a) && (pcfg_is_stated(b) || !a->origin.key.start)) {
        a->origin = b->origin;
    }
    pcfg_compute(a, node->form == FORM_COMPARISON ? IS_BOOLEAN : IS_NUMBER, number);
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

static bool is_true(pcfg_rules *rules, pcfg_node *node, pcfg_value *result) {
    pcfg_evaluate(rules, node, result);
    pcfg_compute(result, IS_BOOLEAN, pcfg_flag(result, false));
    return result->number != 0;
}

/* The right operand is evaluated only if the result depends on it. */
static void evaluate_pair(pcfg_rules *rules, const pcfg_node *node, pcfg_value *result) {
    pcfg_value right;
    pcfg_evaluate(rules, node->first, result);
    if (node->form == FORM_FALLBACK ? result->type != IS_ABSENT : result->type == IS_ABSENT) {
        result->origin.is_null &= node->form != FORM_INDEX; /* What a null lacks is not null. */
        return;
    }
    pcfg_evaluate(rules, node->first->next, &right);
    if (node->form == FORM_FALLBACK) {
        fall_back(result, &right);
    } else if (node->form != FORM_INDEX) {
        combine(rules, node, result, &right);
    } else if (right.type == IS_TEXT) {
        pcfg_enter(result, right.text);
    } else {
        *result = pcfg_entry_at(rules, result, pcfg_integer(pcfg_require(&right), 0, 0, INT32_MAX));
    }
}

static void evaluate_literal(pcfg_rules *rules, const pcfg_node *node, pcfg_value *result) {
    const pcfg_text token = node->token;
    if (node->form == FORM_OBJECT) {
        /* json-c takes apostrophes for quotation marks. */
        json_object **object = &node->formula->object;
        *object = *object ? *object : pcfg_parse(token, rules->source.fault);
        pcfg_hold(result, *object);
        result->origin.is_default = true;
    } else if (node->form == FORM_TEXT || node->form == FORM_LIST) {
        result->type = node->form == FORM_LIST ? IS_LIST : IS_TEXT;
        result->text = (pcfg_text){token.start + 1, token.length - 2};
        result->entries = node->first;
    } else if (node->form != FORM_NONE) {
        result->type = node->form == FORM_NUMBER ? IS_NUMBER : IS_BOOLEAN;
        result->number = node->form == FORM_NUMBER ? number_in(token) : token.start[0] == 't';
    }
}

void pcfg_evaluate(pcfg_rules *rules, pcfg_node *node, pcfg_value *result) {
    *result = rules->absent;
    if (!node || !pcfg_ok(&rules->source)) {
        return;
    }
    pcfg_node *first = node->first;
    switch (node->form) {
    case FORM_IF:
        pcfg_evaluate(rules, is_true(rules, first->next, result) ? first : first->next->next,
                      result);
        break;
    case FORM_OR:
    case FORM_AND:
        if (is_true(rules, first, result) == (node->form == FORM_AND)) {
            is_true(rules, first->next, result);
        }
        break;
    case FORM_NOT:
        pcfg_compute(result, IS_BOOLEAN, !is_true(rules, first, result));
        break;
    case FORM_SELF:
        *result = rules->self;
        break;
    case FORM_USUAL:
        pcfg_evaluate(rules, pcfg_tree_of(rules, node->formula->usual), result);
        break;
    case FORM_NAME:
        *result = *pcfg_look_up(rules, node->token);
        break;
    case FORM_MEMBER:
        pcfg_evaluate(rules, first, result);
        pcfg_enter(result, node->token);
        break;
    case FORM_CALL:
        pcfg_call(rules, node, result);
        break;
    case FORM_FALLBACK:
    case FORM_COMPARISON:
    case FORM_SUM:
    case FORM_PRODUCT:
    case FORM_INDEX:
        evaluate_pair(rules, node, result);
        break;
    default:
        evaluate_literal(rules, node, result);
    }
}
