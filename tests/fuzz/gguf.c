/* A file from a recipe, which reaches the keys' meanings, and then damage to its bytes, which
 * reaches the format. The input is the recipe, a NUL, and three bytes for each change. */
#include "../config/gguf/writer.h"
#include "config.h"
#include "require.h"

enum { MOST_VALUES = 4096, MOST_BYTES = 1 << 19, CUT = 0xfe };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *recipe = strndup((const char *)data, size);
    require(recipe, "the fuzzer has memory");
    const gguf_image image = gguf_from(recipe, MOST_VALUES);
    size_t length = image.length < MOST_BYTES ? image.length : MOST_BYTES;
    for (size_t i = strlen(recipe) + 1; i + 3 <= size; i += 3) {
        const size_t at = (data[i] + 256U * data[i + 1]) % image.written;
        image.data[at] = (char)data[i + 2];
        length = data[i + 2] == CUT ? at + 1 : length;
    }
    /* Of the exact size, so that the sanitizer sees a read past the end. */
    char *file = calloc(length, 1);
    require(file, "the fuzzer has memory");
    memcpy(file, image.data, length < image.written ? length : image.written);
    read_as(file, length, NULL);
    free(file);
    free(image.data);
    free(recipe);
    return 0;
}
