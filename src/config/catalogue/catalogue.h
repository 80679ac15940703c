/* What each family's code decides and its files leave unsaid. docs/catalogue.md tells how to read
 * and write an entry. */
#ifndef POSENC_CONFIG_CATALOGUE_H
#define POSENC_CONFIG_CATALOGUE_H

#include "rules/rules.h"

typedef struct {
    const char *const *names;
    const char *rules; /* Each ends in a semicolon. In a table of refusals, this is the reason. */
} pcfg_entry;

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Each table ends with an entry that has no names. */
extern const pcfg_entry pcfg_facts[], pcfg_traits[], pcfg_defaults[];
extern const pcfg_entry pcfg_text_families[], pcfg_remote_families[], pcfg_embedding_families[],
    pcfg_vision_families[], pcfg_diffusion_families[], pcfg_audio_families[],
    pcfg_relative_families[], pcfg_wrappers[], pcfg_refused_types[];
extern const pcfg_entry pcfg_gguf_traits[], pcfg_architectures[], pcfg_refused_architectures[];

/* Adds static rules, and those of each entry that they are `like`. */
void pcfg_add_rules(pcfg_rules *rules, const char *text);
/* These add all the rules of a model type or of a GGUF architecture. They leave the rules without a
 * `family` if the name is unknown. */
void pcfg_add_family(pcfg_rules *rules, pcfg_text type);
void pcfg_add_architecture(pcfg_rules *rules, pcfg_text architecture);

bool pcfg_is_family(pcfg_text type);
bool pcfg_ships_own_code(pcfg_text type);
/* Refuses a name that has no entry, with the reason if `refusals` has one. */
void pcfg_refuse_family(const pcfg_value *name, const pcfg_entry *refusals);

#endif
