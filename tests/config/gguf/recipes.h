/* Configs from the recipes of writer.h. All that these return lives until the test ends. */
#ifndef TESTS_CONFIG_GGUF_RECIPES_H
#define TESTS_CONFIG_GGUF_RECIPES_H

#include "../fixtures.h"
#include "writer.h"

/* Two layers, with two heads of width 4. */
#define SMALL " block_count=2 context_length=64 embedding_length=8 attention.head_count=2 "

gguf_image image_of(const char *recipe);
/* Parses a copy that ends at a guard page. */
posenc_status try_bytes(const void *data, size_t size, posenc_config **config);
posenc_status try_recipe(const char *recipe, posenc_config **config);
posenc_config *from_recipe(const char *recipe);

/* Writes a file of that name in a new folder of the test's, and returns its path. */
const char *saved(const char *name, gguf_image image);
posenc_config *loaded(const char *path);

#endif
