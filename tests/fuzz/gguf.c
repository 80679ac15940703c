/* A file from a recipe, which reaches the keys' meanings, and then damage to its bytes, which
 * reaches the format. The input is the recipe, a NUL, and three bytes for each change.
 *
 * After a | in the recipe comes that of a second shard, which then takes the damage. */
#include "../config/gguf/writer.h"
#include "config.h"
#include "draw.h"
#include "require.h"

#include <unistd.h>

enum { MOST_VALUES = 4096, MOST_BYTES = 1 << 19, CUT = 0xfe };

typedef struct {
    char *bytes;
    size_t length;
} file;

/* Of the exact size, so that the sanitizer sees a read past the end. */
static file damaged_file(const char *recipe, const uint8_t *changes, size_t count) {
    const gguf_image image = gguf_from(recipe, MOST_VALUES);
    size_t length = image.length < MOST_BYTES ? (size_t)image.length : MOST_BYTES;
    for (const uint8_t *change = changes; change < changes + 3 * count; change += 3) {
        const size_t at = (change[0] + 256U * change[1]) % image.written;
        image.data[at] = (char)change[2];
        length = change[2] == CUT ? at + 1 : length;
    }
    const file made = {calloc(length, 1), length};
    require(made.bytes, "the fuzzer has memory");
    memcpy(made.bytes, image.data, length < image.written ? length : image.written);
    free(image.data);
    return made;
}

static void read_shards(const file shards[2]) {
    char folder[] = "/tmp/posenc-fuzz-XXXXXX", paths[2][64];
    require(mkdtemp(folder), "the fuzzer can make a folder");
    for (int i = 0; i < 2; i++) {
        snprintf(paths[i], sizeof paths[i], "%s/m-0000%d-of-00002.gguf", folder, i + 1);
        FILE *stream = fopen(paths[i], "wb");
        require(stream && fwrite(shards[i].bytes, shards[i].length, 1, stream) == 1 &&
                    fclose(stream) == 0,
                "the fuzzer can write a file");
    }
    read_file(paths[0]);
    remove(paths[0]);
    remove(paths[1]);
    rmdir(folder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const architectures[] = {"llama", "phi3", "gemma3", "qwen2vl", "t5", "x"};
    char *recipe = strndup((const char *)data, size), *second = recipe;
    require(recipe, "the fuzzer has memory");
    const size_t start = strlen(recipe) + (strlen(recipe) < size), changes = (size - start) / 3;
    strsep(&second, "|");
    const file files[2] = {damaged_file(recipe, data + start, second ? 0 : changes),
                           second ? damaged_file(second, data + start, changes) : (file){0}};
    start_drawing_noise(size);
    if (second) {
        read_shards(files);
    } else {
        const size_t forced = size % 32;
        read_as(files->bytes, files->length,
                forced < sizeof architectures / sizeof *architectures ? architectures[forced]
                                                                      : NULL);
    }
    free(files[0].bytes);
    free(files[1].bytes);
    free(recipe);
    return 0;
}
