/* Finds a config's text model and its towers, and the family of each. */
#include "front_end.h"
#include "reader.h"

#include <stdlib.h>
#include <string.h>

/* One pass over the file, for the model itself or for a tower. */
typedef struct {
    pcfg_reader reader;
    pcfg_family family;
    pcfg_reads reads;
    const char *wrapper_defaults;
    bool needs_sizes;
} file_pass;

static void read_model(posenc_config *config, const pcfg_scope *scope, pcfg_value replaced,
                       const char *type, const pcfg_tower *tower, bool is_forced);

/* diffusers names a class instead, at the top level. */
static pcfg_value type_key(const pcfg_scope *scope) {
    return pcfg_get_either(scope, "model_type", scope->path[0] ? NULL : "_class_name");
}

static const char *named_type(const pcfg_scope *scope, const char *fallback) {
    const pcfg_value type = type_key(scope);
    if (!type.json && !fallback && !scope->path[0]) {
        pcfg_refuse(type, POSENC_ERROR_INVALID,
                    "this is no model's config, which is usually the file config.json. If it is "
                    "one after all, name its family (posenc_config_load_as)");
    }
    return pcfg_string(fallback ? type : pcfg_require(type), fallback);
}

/* The object that holds a part's keys, and any that it replaces. */
typedef struct {
    pcfg_value read, replaced;
} nesting;

static nesting nested_in(const pcfg_scope *holder, const char *key, const char *winning_key) {
    const pcfg_value usual = pcfg_get(holder, key), winner = pcfg_get(holder, winning_key);
    return winner.json ? (nesting){winner, usual} : (nesting){.read = usual};
}

static void warn_of_replaced(const pcfg_reader *reader, pcfg_value replaced) {
    if (json_object_is_type(replaced.json, json_type_object)) {
        const pcfg_scope scope = pcfg_object(replaced);
        pcfg_warn_of_unread_keys(reader, &scope, NULL, true);
    }
}

static void read_towers(posenc_config *config, const pcfg_scope *holder, const char *type) {
    pcfg_family own = {0};
    pcfg_find_family(type, &own);
    for (const pcfg_tower *tower = pcfg_towers; tower->name; tower++) {
        const bool has_it = pcfg_among(type, tower->of) || (own.traits & tower->of_trait);
        posenc_config *part = has_it ? pcfg_add_tower(config, tower->name) : NULL;
        if (!part) {
            continue;
        }
        pcfg_scope outer = *holder;
        outer.fault = &part->fault;
        const nesting nested = nested_in(&outer, tower->key, tower->winning_key);
        const pcfg_scope scope = tower->key ? pcfg_object(pcfg_require(nested.read)) : outer;
        const char *family = tower->family;
        if (tower->key && (tower->of_any_type || !family)) {
            family = named_type(&scope, family);
        }
        read_model(part, &scope, nested.replaced, family ? family : type, tower, false);
    }
}

/* The top level of an unknown multimodal model would read as nothing but the family's defaults. */
static void require_sizes(const pcfg_scope *scope, const pcfg_family *family) {
    const pcfg_size_keys *own = family->size_keys ? family->size_keys : &(pcfg_size_keys){0};
    const pcfg_value heads = pcfg_get_either(scope, "num_attention_heads", own->heads);
    if (!heads.json && !pcfg_get_either(scope, "hidden_size", own->hidden).json) {
        pcfg_refuse(heads, POSENC_ERROR_INVALID,
                    "this is no model's config, or not the object in it that has the sizes of a %s",
                    family->name);
    }
}

static json_object *parse_defaults(const char *json, posenc_error *fault) {
    return json ? pcfg_parse(json, strlen(json), fault) : NULL;
}

static void read_family(file_pass *pass, const pcfg_scope *scope, const char *type) {
    pcfg_reader *reader = &pass->reader;
    if (!pcfg_find_family(type, &pass->family)) {
        pcfg_refuse(
            type_key(scope), POSENC_ERROR_UNSUPPORTED,
            "that model type is unknown. posenc_config_load_as reads it as another, perhaps "
            "wrongly: each positional key that goes unread then gets a warning");
        return;
    }
    if (pass->needs_sizes) {
        require_sizes(scope, &pass->family);
    }
    reader->family = &pass->family;
    reader->has_own_code |= pcfg_ships_own_code(type);
    reader->scope = *scope;
    reader->scope.has_defaults = true;
    reader->scope.objects[1] = parse_defaults(pass->wrapper_defaults, scope->fault);
    reader->scope.objects[2] = parse_defaults(pass->family.defaults, scope->fault);
    (pass->family.read_instead ? pass->family.read_instead : pcfg_resolve)(reader);
    if (!reader->tower || reader->tower->key) {
        pcfg_warn_of_unread_keys(reader, scope, pass->family.idle_keys, true);
    }
}

/* Goes down through the wrappers, to the family. Each model type on the way may have towers. */
static void descend(file_pass *pass, const pcfg_scope *scope, const char *type,
                    const pcfg_wrapper *wrapper) {
    pass->reader.has_own_code |= pcfg_get(scope, "auto_map").json != NULL;
    if (wrapper) {
        const nesting nested =
            nested_in(scope, wrapper->key ? wrapper->key : "text_config", wrapper->winning_key);
        const pcfg_scope inner = nested.read.json || wrapper->form != NESTED_OR_FLAT
                                     ? pcfg_object(pcfg_require(nested.read))
                                     : *scope;
        const char *name = wrapper->form == NESTED_OF_ANY_TYPE ? named_type(&inner, wrapper->inner)
                                                               : wrapper->inner;
        pass->wrapper_defaults = wrapper->defaults;
        if (pcfg_ok(scope)) {
            name = pcfg_among(name, wrapper->inner_alias) ? wrapper->inner : name;
            descend(pass, &inner, name, pcfg_find_wrapper(name));
        }
        warn_of_replaced(&pass->reader, nested.replaced);
        if (nested.read.json) {
            pcfg_warn_of_unread_keys(&pass->reader, scope, wrapper->idle_keys, false);
        }
    } else {
        read_family(pass, scope, type);
    }
    pcfg_read_placement(pass->reader.config, scope, type);
    if (!pass->reader.tower) {
        read_towers(pass->reader.config, scope, type);
    }
}

static void read_model(posenc_config *config, const pcfg_scope *scope, pcfg_value replaced,
                       const char *type, const pcfg_tower *tower, bool is_forced) {
    file_pass *pass = pcfg_allocate(config, 1, sizeof *pass);
    if (!pass) {
        return;
    }
    pass->reader.config = config;
    pass->reader.tower = tower;
    const pcfg_wrapper *wrapper = pcfg_find_wrapper(type);
    const pcfg_wrapper any_holder = {.inner = type, .form = NESTED_OR_FLAT};
    pass->needs_sizes = is_forced && !wrapper;
    json_object *own_type = type_key(scope).json;
    pass->reader.is_forced = is_forced && !(json_object_is_type(own_type, json_type_string) &&
                                            strcmp(json_object_get_string(own_type), type) == 0);
    pcfg_scope recorded = *scope;
    recorded.reads = &pass->reads;
    descend(pass, &recorded, type, pass->needs_sizes ? &any_holder : wrapper);
    warn_of_replaced(&pass->reader, replaced);
    json_object_put(pass->reader.scope.objects[1]);
    json_object_put(pass->reader.scope.objects[2]);
    free(pass->reader.plans);
    free(pass);
}

void pcfg_read_json(posenc_config *config, const char *text, size_t length, const char *family) {
    const pcfg_scope scope = {.fault = &config->fault,
                              .objects = {pcfg_parse(text, length, &config->fault)}};
    if (family && !pcfg_find_family(family, &(pcfg_family){0}) && !pcfg_find_wrapper(family)) {
        pcfg_fail(&config->fault, POSENC_ERROR_UNSUPPORTED,
                  "family is \"%s\"; posenc_config_family() lists the known ones",
                  pcfg_quote(family).text);
    }
    read_model(config, &scope, (pcfg_value){0}, family ? family : named_type(&scope, NULL), NULL,
               family != NULL);
    json_object_put(scope.objects[0]);
}
