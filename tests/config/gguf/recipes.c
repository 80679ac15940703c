#include "recipes.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

gguf_image image_of(const char *recipe) {
    describe_case("%.200s", recipe);
    const gguf_image image = gguf_from(recipe, 1 << 20);
    destroy_later(free, image.data);
    return image;
}

posenc_status try_bytes(const void *data, size_t size, posenc_config **config) {
    return posenc_config_parse(guarded_copy(data, size), size, config, &last_error);
}

posenc_status try_recipe(const char *recipe, posenc_config **config) {
    const gguf_image image = image_of(recipe);
    char *whole = destroy_later(free, calloc(image.length, 1));
    return try_bytes(memcpy(whole, image.data, image.written), image.length, config);
}

posenc_config *from_recipe(const char *recipe) {
    posenc_config *config = NULL;
    assert_ok(try_recipe(recipe, &config));
    keep_until_end(config);
    return config;
}

/* The folder goes with its last file. */
static void remove_file(void *path) {
    remove(path);
    *strrchr(path, '/') = '\0';
    remove(path);
    free(path);
}

const char *saved(const char *name, gguf_image image) {
    char *path = NULL;
    assert_true(asprintf(&path, "gguf-%d", (int)getpid()) > 0);
    mkdir(path, 0700);
    free(path);
    assert_true(asprintf(&path, "gguf-%d/%s", (int)getpid(), name) > 0);
    FILE *file = fopen(destroy_later(remove_file, path), "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(image.data, 1, image.written, file), image.written);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(truncate(path, (off_t)image.length), 0);
    return path;
}

posenc_config *loaded(const char *path) {
    posenc_config *config = NULL;
    assert_ok(posenc_config_load(path, &config, &last_error));
    keep_until_end(config);
    return config;
}
