/* The front end for a config.json. */
#ifndef POSENC_CONFIG_JSON_FRONT_END_H
#define POSENC_CONFIG_JSON_FRONT_END_H

#include "resolve/resolver.h"

/* Fills an empty description. `family` is NULL, or overrides the model type. */
void pcfg_read_json(posenc_config *config, pcfg_text text, const char *family);

/* Fills an empty description from one of the file's objects, as a model of that type. `depth`
 * counts the models that hold it. Any `replaced` object is checked against the result. */
void pcfg_read_model(posenc_config *config, const pcfg_value *object, const pcfg_value *type,
                     const pcfg_value *replaced, int depth);

/* towers.c: adds each tower of the model that has an object of its own. */
void pcfg_read_towers(pcfg_rules *rules, int depth);

/* unread.c: checks the keys of an object against the model's layers. `holder` has the rules that
 * read the object. Outside the model's own object, heads and layers may be those of anything. */
void pcfg_check_unread_keys(pcfg_resolver *model, pcfg_rules *holder, const pcfg_value *object,
                            bool has_sizes);

#endif
