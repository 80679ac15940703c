/* The functions of formulas. Each leaves its result in its first argument, `x`. */
#include "rules.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    pcfg_rules *rules;
    pcfg_text name;
    pcfg_value *x, y, z;
} function_call;

static bool is_named(const function_call *call, const char *name) {
    return pcfg_same_text(call->name, pcfg_text_of(name));
}

static int64_t layer_of(const function_call *call) {
    return (int64_t)pcfg_fact(call->rules, "i")->number;
}

static void call_test(function_call *call) {
    pcfg_value *x = call->x;
    pcfg_compute(x, IS_BOOLEAN,
                 is_named(call, "given")    ? x->type != IS_ABSENT
                 : is_named(call, "stated") ? pcfg_is_stated(x)
                 : is_named(call, "null")   ? x->origin.is_null
                 : is_named(call, "filled")
                     ? pcfg_holds(x, IS_OBJECT) && json_object_object_length(x->origin.json) > 0
                 : is_named(call, "is_list") ? x->type == IS_LIST
                 : is_named(call, "is_text") ? x->type == IS_TEXT
                                             : x->type == IS_NUMBER);
}

static void call_need(function_call *call) {
    pcfg_require(call->x);
}

static void call_whole(function_call *call) {
    pcfg_integer(call->x, 0, (int64_t)call->y.number, (int64_t)call->z.number);
}

static void call_len(function_call *call) {
    pcfg_compute(call->x, IS_NUMBER, (double)pcfg_length(call->x));
}

static void call_every(function_call *call) {
    const int64_t period = pcfg_integer(call->x, 0, 1, MAX_LAYERS);
    const int64_t place = pcfg_integer(&call->y, period - 1, 0, period - 1);
    if (period) {
        pcfg_compute(call->x, IS_BOOLEAN, layer_of(call) % period == place);
    }
}

static void call_each(function_call *call) {
    if (call->x->type == IS_LIST) {
        const int64_t index = pcfg_integer(&call->y, layer_of(call), 0, INT32_MAX);
        *call->x = pcfg_entry_at(call->rules, call->x, index);
    }
}

static void call_first_nonzero(function_call *call) {
    const pcfg_value list = *call->x;
    for (int64_t i = 0; list.type == IS_LIST && i < pcfg_length(&list); i++) {
        *call->x = pcfg_entry_at(call->rules, &list, i);
        if (pcfg_not_negative(call->x, 0) != 0) {
            return;
        }
    }
}

/* For a list of each stage's layers: how many there are in all, or which stage has this layer. */
static void call_of_stages(function_call *call) {
    const int64_t stages = pcfg_length(call->x);
    if (call->x->type != IS_LIST || stages > 64) {
        pcfg_refuse(call->x, POSENC_ERROR_INVALID, "it must be a list of at most 64 stages");
        return;
    }
    int64_t layers = 0, ended = 0;
    for (int64_t i = 0; i < stages; i++) {
        const pcfg_value stage = pcfg_entry_at(call->rules, call->x, i);
        layers += pcfg_integer(&stage, 0, 1, MAX_LAYERS);
        ended += is_named(call, "stage") && layers <= layer_of(call);
    }
    pcfg_compute(call->x, IS_NUMBER, (double)(is_named(call, "sum") ? layers : ended));
}

static void call_over(function_call *call) {
    if (!pcfg_holds(call->x, IS_OBJECT)) {
        *call->x = call->y;
    } else if (pcfg_holds(&call->y, IS_OBJECT)) {
        call->x->under = call->y.origin.json;
    }
}

static void call_frequency(function_call *call) {
    const int64_t pairs = (int64_t)pcfg_fact(call->rules, "PAIRS")->number;
    pcfg_compute(call->x, IS_NUMBER,
                 call->rules->frequencies[pcfg_integer(call->x, 0, 0, pairs - 1)]);
}

static void call_sqrt(function_call *call) {
    if (pcfg_holds(call->x, IS_NUMBER)) {
        pcfg_compute(call->x, IS_NUMBER, sqrt(call->x->number));
    }
}

static void call_of_two_numbers(function_call *call) {
    if (!pcfg_holds(call->x, IS_NUMBER) || !pcfg_holds(&call->y, IS_NUMBER)) {
        call->x->type = IS_ABSENT;
        return;
    }
    const double x = call->x->number, y = call->y.number;
    pcfg_compute(call->x, IS_NUMBER,
                 is_named(call, "pow")      ? pow(x, y)
                 : is_named(call, "max")    ? fmax(x, y)
                 : is_named(call, "min")    ? fmin(x, y)
                 : is_named(call, "mscale") ? 1 + 0.1 * y * log(x)
                                            : !(fabs(x - y) <= 1e-5 * y));
}

/* Copies a reason, with the value of each {FACT} in it. */
static void spell_reason(pcfg_rules *rules, pcfg_text reason, pcfg_statement *spelled) {
    char *out = spelled->text, *end = out + sizeof spelled->text;
    for (size_t i = 0; i < reason.length && end - out > 48; i++) {
        if (reason.start[i] != '{') {
            *out++ = reason.start[i];
            continue;
        }
        const pcfg_text name = {reason.start + i + 1, strcspn(reason.start + i + 1, "}")};
        const pcfg_value *fact = pcfg_look_up(rules, name);
        out += fact->type == IS_TEXT || fact->type == IS_LIST
                   ? snprintf(out, 48, "%.*s", (int)fmin((double)fact->text.length, 47),
                              fact->text.start)
                   : snprintf(out, 48, "%.10g", fact->number);
        i += name.length + 1;
    }
    *out = '\0';
}

static void object_to(const function_call *call, const pcfg_value *value, pcfg_text reason) {
    const bool warns =
        is_named(call, "warn") || (is_named(call, "doubt") && call->rules->source.is_forced);
    pcfg_statement spelled;
    spell_reason(call->rules, reason, &spelled);
    pcfg_refuse(value,
                warns                       ? POSENC_OK
                : is_named(call, "invalid") ? POSENC_ERROR_INVALID
                                            : POSENC_ERROR_UNSUPPORTED,
                "%s", spelled.text);
}

static void call_objection(function_call *call) {
    object_to(call, call->x, pcfg_string(&call->y));
}

static void call_only(function_call *call) {
    for (pcfg_members each = pcfg_members_of(call->x); pcfg_next_member(&each);) {
        if (!pcfg_lists_key(call->rules, &call->y, each.value.origin.key)) {
            object_to(call, &each.value, pcfg_string(&call->z));
        }
    }
}

static const struct {
    const char *names;
    void (*run)(function_call *);
} functions[] = {{"given stated null filled is_list is_text is_number", call_test},
                 {"need", call_need},
                 {"every", call_every},
                 {"each", call_each},
                 {"len", call_len},
                 {"whole", call_whole},
                 {"sum stage", call_of_stages},
                 {"over", call_over},
                 {"first_nonzero", call_first_nonzero},
                 {"frequency", call_frequency},
                 {"sqrt", call_sqrt},
                 {"pow max min mscale differs", call_of_two_numbers},
                 {"refuse invalid warn doubt", call_objection},
                 {"only", call_only}};

int pcfg_find_function(pcfg_rules *rules, pcfg_text name) {
    for (int i = 0; i < (int)PCFG_COUNT(functions); i++) {
        if (pcfg_among(name, functions[i].names)) {
            return i;
        }
    }
    pcfg_fail(rules->source.fault, POSENC_ERROR_UNSUPPORTED, "the catalogue has no function %.*s",
              (int)name.length, name.start);
    return 0;
}

void pcfg_call(pcfg_rules *rules, const pcfg_node *node, pcfg_value *result) {
    function_call call = {.rules = rules, .name = node->token, .x = result};
    pcfg_node *second = node->first->next;
    pcfg_evaluate(rules, node->first, call.x);
    pcfg_evaluate(rules, second, &call.y);
    pcfg_evaluate(rules, second ? second->next : NULL, &call.z);
    if (pcfg_ok(&rules->source)) {
        functions[node->function].run(&call);
    }
}
