/* Finds an entry, and gathers its rules. A later rule replaces an earlier one. */
#include "catalogue.h"

static const pcfg_entry *const family_tables[] = {
    pcfg_text_families,     pcfg_remote_families,    pcfg_embedding_families,
    pcfg_vision_families,   pcfg_diffusion_families, pcfg_audio_families,
    pcfg_relative_families, pcfg_wrappers,           NULL};
static const pcfg_entry *const trait_tables[] = {pcfg_facts, pcfg_traits, pcfg_gguf_traits, NULL};

typedef struct {
    const char *name, *rules; /* Both are NULL for an unknown name. */
} found_entry;

static found_entry find_entry(const pcfg_entry *table, pcfg_text wanted) {
    for (; table->names; table++) {
        for (const char *const *name = table->names; *name; name++) {
            if (wanted.length && **name == *wanted.start &&
                pcfg_same_text(pcfg_text_of(*name), wanted)) {
                return (found_entry){*name, table->rules};
            }
        }
    }
    return (found_entry){0};
}

static found_entry find_among(const pcfg_entry *const *tables, pcfg_text wanted) {
    found_entry found = {0};
    while (wanted.length && *tables && !found.name) {
        found = find_entry(*tables++, wanted);
    }
    return found;
}

/* Returns the name in a rule that is `opening` and a name, or an empty text for any other rule. */
static pcfg_text name_after(const char *opening, const char *rule) {
    const size_t skipped = strlen(opening);
    return strncmp(rule, opening, skipped) == 0
               ? (pcfg_text){rule + skipped, strcspn(rule + skipped, ";")}
               : (pcfg_text){0};
}

void pcfg_add_rules(pcfg_rules *rules, const char *text) {
    for (const char *rule = text; *rule; rule = strchr(rule, ';') + 1) {
        rule += strspn(rule, " ");
        const pcfg_text liked = name_after("like ", rule);
        const found_entry trait = find_among(trait_tables, liked);
        const found_entry entry = trait.name ? trait : find_among(family_tables, liked);
        if (entry.name) {
            pcfg_add_rules(rules, entry.rules);
        } else if (liked.length) {
            pcfg_fail(rules->source.fault, POSENC_ERROR_UNSUPPORTED,
                      "the catalogue has no entry %.*s", (int)liked.length, liked.start);
        } else if (!name_after("from ", rule).length) {
            pcfg_add_rule(rules, rule);
        }
    }
}

/* A type without a config class has the defaults of the one that it starts by being like. */
static void add_defaults(pcfg_rules *rules, found_entry family) {
    if (!family.name) {
        return;
    }
    const found_entry defaults = find_entry(pcfg_defaults, pcfg_text_of(family.name));
    if (defaults.name) {
        pcfg_add_rules(rules, defaults.rules);
    } else {
        add_defaults(rules, find_among(family_tables, name_after("like ", family.rules)));
    }
}

static void add_usual_rules(pcfg_rules *rules, const char *name, found_entry family) {
    pcfg_value *variable = pcfg_set(rules, "FAMILY", 0);
    variable->type = IS_TEXT;
    variable->text = pcfg_text_of(name);
    rules->family = name;
    pcfg_add_rules(rules, "like any_model;");
    add_defaults(rules, family);
    pcfg_add_rules(rules, family.name ? family.rules : "");
}

void pcfg_add_family(pcfg_rules *rules, pcfg_text type) {
    const found_entry family = find_among(family_tables, type);
    if (family.name) {
        add_usual_rules(rules, family.name, family);
    }
}

/* An architecture may start "from" a model type. The format's rules replace that type's checks,
 * and the rules for its keys. */
void pcfg_add_architecture(pcfg_rules *rules, pcfg_text architecture) {
    const found_entry own = find_entry(pcfg_architectures, architecture);
    if (own.name) {
        add_usual_rules(rules, own.name, find_among(family_tables, name_after("from ", own.rules)));
        for (size_t i = 0; i < rules->formula_count; i++) {
            rules->formulas[i].is_check = false;
        }
        pcfg_add_rules(rules, "like any_gguf;");
        pcfg_add_rules(rules, own.rules);
    }
}

bool pcfg_is_family(pcfg_text type) {
    return find_among(family_tables, type).name;
}

bool pcfg_ships_own_code(pcfg_text type) {
    return find_entry(pcfg_remote_families, type).name;
}

void pcfg_refuse_family(const pcfg_value *name, const pcfg_entry *refusals) {
    const found_entry refusal = find_entry(refusals, pcfg_string(name));
    if (refusal.name) {
        pcfg_refuse(name, POSENC_ERROR_UNSUPPORTED, "that is not supported: %s", refusal.rules);
    } else {
        pcfg_refuse(name, POSENC_ERROR_UNSUPPORTED, "that family is unknown%s",
                    name->source->config->name
                        ? ""
                        : ". Give a family to read it as (posenc_config_load_as), perhaps wrongly: "
                          "each positional key that goes unread then gets a warning");
    }
}

const char *posenc_config_family(size_t index) {
    for (const pcfg_entry *const *table = family_tables; *table; table++) {
        for (const pcfg_entry *entry = *table; entry->names; entry++) {
            for (const char *const *name = entry->names; *name; name++) {
                if (index-- == 0) {
                    return *name;
                }
            }
        }
    }
    return NULL;
}
