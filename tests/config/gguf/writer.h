/* Writes a GGUF file from a recipe, which is words with spaces between them. Any text will do.
 *
 *   llama                 general.architecture, and the prefix of the keys that follow
 *   block_count=2         a key: an integer, 0.5, true, a string, or a list such as 1,0 or 1,
 *   block_count:10=2      the same, with the format's number for its type
 *   block_count=          takes back an earlier word for the key, as a new value does
 *   split.no=1            no prefix, as for general.* and tokenizer.*
 *   tokenizer.tokens=*9   a list of 9 strings
 *   @name=1,4             a tensor of float32
 *   @name=64+0.25         64 of them, from 1 up in steps of 0.25
 *   @name:12=256x8        8 rows of 256 zeros, with ggml's number for their type
 */
#ifndef TESTS_CONFIG_GGUF_WRITER_H
#define TESTS_CONFIG_GGUF_WRITER_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *data;      /* The caller frees it. */
    size_t written;  /* Bytes of `data`. */
    size_t header;   /* Where the list of tensors ends. */
    uint64_t length; /* Of the file, whose rest is zeros. */
} gguf_image;

/* Zeros count a byte each in a type other than float32. `most` bounds each count of values that
 * is written out, and the zeros that precede them. */
gguf_image gguf_from(const char *recipe, size_t most);

#endif
