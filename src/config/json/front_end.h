/* The front end for a config.json. */
#ifndef POSENC_CONFIG_JSON_FRONT_END_H
#define POSENC_CONFIG_JSON_FRONT_END_H

#include "model/model.h"

enum { MAX_JSON_BYTES = 16 << 20 };

/* Fills an empty description. `family` is NULL, or overrides the model type. */
void pcfg_read_json(posenc_config *config, const char *text, size_t length, const char *family);

#endif
