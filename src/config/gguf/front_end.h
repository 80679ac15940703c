/* The GGUF front end: fills a description as llama.cpp would run the file. */
#ifndef POSENC_CONFIG_GGUF_FRONT_END_H
#define POSENC_CONFIG_GGUF_FRONT_END_H

#include "bytes.h"

bool pcfg_is_gguf(const char *start, size_t length);

/* `path` leads to any further shards, and `architecture` replaces the file's own. Either may be
 * NULL. Frees the buffer of `bytes`. */
void pcfg_read_gguf(pcfg_bytes bytes, const char *path, const char *architecture);

#endif
