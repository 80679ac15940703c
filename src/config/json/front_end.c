/* Finds a file's model type, and goes down through any wrappers to the text model. */
#include "front_end.h"
#include "catalogue/catalogue.h"

enum { MAX_HOLDERS = 6 };

/* Returns a resolver with the rules of that model type, or NULL after a fault. */
static pcfg_resolver *open_model(posenc_config *config, const pcfg_value *object,
                                 const pcfg_value *type) {
    const pcfg_text name = pcfg_string(type);
    pcfg_holds(pcfg_require(object), IS_OBJECT);
    if (memchr(pcfg_string(pcfg_require(type)).start, '\0', name.length)) {
        pcfg_refuse(type, POSENC_ERROR_INVALID, "it must not hold a NUL");
    }
    pcfg_resolver *resolver = pcfg_create_resolver(config);
    if (!resolver) {
        return NULL;
    }
    pcfg_rules *rules = &resolver->rules;
    rules->source.root = object->source->root;
    rules->source.is_forced = object->source->is_forced && !config->name;
    rules->self = *object;
    rules->self.source = &rules->source;
    pcfg_add_family(rules, name);
    if (!rules->family) {
        /* A type that the catalogue gives has no key to be named by. */
        pcfg_value named = *type;
        named.origin.key = type->origin.key.start ? type->origin.key : pcfg_text_of("its type");
        pcfg_refuse_family(&named, pcfg_refused_types);
        pcfg_destroy_resolver(resolver);
        return NULL;
    }
    rules->source.has_own_code = object->source->has_own_code || pcfg_ships_own_code(name) ||
                                 pcfg_fact(rules, "auto_map")->type;
    return resolver;
}

/* The top level of an unknown multimodal model would read as nothing but the family's defaults. */
static void require_sizes(pcfg_rules *rules) {
    const pcfg_value *heads = pcfg_fact(rules, "num_attention_heads");
    if (!pcfg_is_stated(heads) && !pcfg_is_stated(pcfg_fact(rules, "hidden_size"))) {
        const pcfg_value missing = {
            .source = heads->source,
            .origin = {.key = heads->origin.key, .holder = heads->origin.holder}};
        pcfg_refuse(&missing, POSENC_ERROR_INVALID,
                    "this is no model's config, or not the object in it that has the sizes of a %s",
                    rules->family);
    }
}

/* Opens the model and each one that it holds as its text model. Returns how many there are. */
static int open_chain(posenc_config *config, const pcfg_value *object, const pcfg_value *type,
                      pcfg_resolver **chain) {
    /* The caller's family applies to a text_config, unless it holds a text model itself. */
    const bool is_chosen = !config->name && !type->origin.key.start;
    bool needs_sizes = false;
    for (int count = 0; count < MAX_HOLDERS; count++) {
        chain[count] = open_model(config, object, type);
        if (!chain[count]) {
            return count;
        }
        pcfg_rules *rules = &chain[count]->rules;
        const bool is_wrapper = pcfg_rule_for(rules, "TEXT_TYPE");
        needs_sizes |= is_chosen && count == 0 && !is_wrapper;
        object = pcfg_fact(rules, "TEXT_CONFIG");
        if (is_wrapper) {
            type = pcfg_fact(rules, "TEXT_TYPE");
        } else if (!needs_sizes || count > 0 || !object->type) {
            if (needs_sizes) {
                require_sizes(rules);
            }
            return count + 1;
        }
    }
    pcfg_fail(&config->fault, POSENC_ERROR_RANGE, "the config nests more than %d models",
              MAX_HOLDERS);
    return MAX_HOLDERS;
}

static bool have_same_object(const pcfg_resolver *outer, const pcfg_resolver *inner) {
    return outer->rules.self.origin.json == inner->rules.self.origin.json;
}

static void check_keys(pcfg_resolver **chain, int count, const pcfg_value *replaced) {
    pcfg_resolver *model = chain[count - 1];
    pcfg_check_unread_keys(model, &model->rules, &model->rules.self, true);
    for (int i = count - 2; i >= 0; i--) {
        const pcfg_value *text = pcfg_fact(&chain[i]->rules, "text_config");
        if (text->type == IS_OBJECT && text->origin.json != chain[i + 1]->rules.self.origin.json) {
            pcfg_check_unread_keys(model, &chain[i]->rules, text, true);
        }
        if (!have_same_object(chain[i], chain[i + 1])) {
            pcfg_check_unread_keys(model, &chain[i]->rules, &chain[i]->rules.self, false);
        }
    }
    if (replaced && replaced->type == IS_OBJECT) {
        pcfg_check_unread_keys(model, &model->rules, replaced, true);
    }
}

/* A model whose encoder and decoder have objects of their own lists the layers of both. */
static void join_towers(pcfg_rules *rules, int depth) {
    posenc_config *config = rules->source.config;
    config->info.family = rules->family;
    const posenc_config *encoder = NULL, *decoder = NULL;
    pcfg_read_towers(rules, depth);
    if (!pcfg_ok(&rules->source) ||
        posenc_config_tower(config, "encoder", &encoder, &config->fault) != POSENC_OK ||
        posenc_config_tower(config, "decoder", &decoder, &config->fault) != POSENC_OK) {
        return;
    }
    const int32_t first = encoder->info.layers, count = first + decoder->info.layers;
    pcfg_begin_layers(config, rules->family, count, decoder->info.max_positions);
    config->learned = decoder->learned;
    config->sinusoidal = decoder->sinusoidal;
    pcfg_copy_layers(config, 0, encoder);
    pcfg_copy_layers(config, first, decoder);
}

void pcfg_read_model(posenc_config *config, const pcfg_value *object, const pcfg_value *type,
                     const pcfg_value *replaced, int depth) {
    pcfg_resolver *chain[MAX_HOLDERS];
    const int count = open_chain(config, object, type, chain);
    if (count > 0 && config->fault.status == POSENC_OK) {
        pcfg_resolver *model = chain[count - 1];
        const bool is_joined = pcfg_is(&model->rules, "JOINS_TOWERS");
        if (is_joined) {
            join_towers(&model->rules, depth);
        } else {
            pcfg_resolve(model);
            check_keys(chain, count, replaced);
            pcfg_resolve_towers(model);
        }
        for (int i = count - 1 - is_joined; i >= 0; i--) {
            pcfg_resolve_placement(&chain[i]->rules);
            if (i == 0 || !have_same_object(chain[i - 1], chain[i])) {
                pcfg_read_towers(&chain[i]->rules, depth);
            }
        }
    }
    for (int i = 0; i < count; i++) {
        pcfg_destroy_resolver(chain[i]);
    }
}

/* The model type that a whole file gives itself, or else its absent model_type. */
static pcfg_value type_of_file(const pcfg_value *file) {
    pcfg_value type = {0};
    pcfg_resolver *resolver = pcfg_create_resolver(file->source->config);
    if (resolver) {
        resolver->rules.source.root = file->source->root;
        pcfg_hold(&resolver->rules.self, file->origin.json);
        pcfg_add_rules(&resolver->rules, "like file_type;");
        type = *pcfg_fact(&resolver->rules, "TYPE");
    }
    pcfg_destroy_resolver(resolver);
    type.source = file->source;
    return type;
}

void pcfg_read_json(posenc_config *config, pcfg_text text, const char *family) {
    pcfg_source source = {config, &config->fault, .root = pcfg_parse(text, &config->fault)};
    pcfg_value file = {.source = &source};
    pcfg_hold(&file, source.root);
    pcfg_value type = type_of_file(&file);
    if (family) {
        const pcfg_text chosen = pcfg_text_of(family);
        source.is_forced = type.type != IS_TEXT || !pcfg_same_text(type.text, chosen);
        type = (pcfg_value){.source = &source, .type = IS_TEXT, .text = chosen};
        if (!pcfg_is_family(chosen)) {
            pcfg_fail(&config->fault, POSENC_ERROR_UNSUPPORTED,
                      "family is \"%s\"; posenc_config_family() lists the known ones",
                      pcfg_quote(family).text);
        }
    } else if (!type.type) {
        pcfg_refuse(&type, POSENC_ERROR_INVALID,
                    "this is no model's config, which is usually the file config.json. If it "
                    "is one after all, give a family to read it as (posenc_config_load_as)");
    }
    pcfg_read_model(config, &file, &type, NULL, 0);
    json_object_put(source.root);
}
