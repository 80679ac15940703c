/* What the fuzzers of config.json and GGUF share. */
#ifndef TESTS_FUZZ_CONFIG_H
#define TESTS_FUZZ_CONFIG_H

#include <stddef.h>

/* The bytes must be refused with a message, or give options from which handles can be made.
 * `family` may be NULL. The segments that the model then places are drawn. */
void read_as(const char *bytes, size_t size, const char *family);
void read_file(const char *path);

#endif
