/* The bytes of a GGUF file, on disk or in memory. After a fault, each read gives nothing. */
#ifndef POSENC_CONFIG_GGUF_BYTES_H
#define POSENC_CONFIG_GGUF_BYTES_H

#include "model/model.h"

#include <stdio.h>

/* The limit on the header bounds the time that a wrong count can cost in a large file. */
enum { GGUF_WINDOW_BYTES = 1 << 16, GGUF_MAX_HEADER_MIB = 256 };

typedef struct {
    posenc_config *config;
    uint64_t size, position;
    const char *subject; /* What is being read, for messages. */

    const uint8_t *window;
    uint64_t window_start, window_end;
    FILE *file; /* NULL where the window holds everything. */
    uint8_t *buffer;
} pcfg_bytes;

pcfg_bytes pcfg_bytes_in_memory(posenc_config *config, const void *data, size_t size);
/* The caller closes the file, and frees `buffer`. */
pcfg_bytes pcfg_bytes_in_file(posenc_config *config, FILE *file);

static inline bool pcfg_bytes_ok(const pcfg_bytes *bytes) {
    return bytes->config->fault.status == POSENC_OK;
}

/* Returns the next bytes, at most a window's worth, which last until the next read; or NULL. */
const uint8_t *pcfg_take(pcfg_bytes *bytes, size_t count);
/* Reads a little-endian integer of `width` bytes. */
uint64_t pcfg_take_unsigned(pcfg_bytes *bytes, size_t width);
double pcfg_take_float(pcfg_bytes *bytes, size_t width);
/* Reads a count of things in the header, and refuses it unless they fit at `each` bytes apiece. */
uint64_t pcfg_take_count(pcfg_bytes *bytes, uint64_t each, const char *things);
/* Reads a string. One that is too long or holds a NUL ends in "...", and so matches no name. */
void pcfg_take_string(pcfg_bytes *bytes, char *text, size_t capacity);

#endif
