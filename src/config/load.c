/* The calls that make a config: each has a front end fill a description. */
#include "gguf/file.h"
#include "json/front_end.h"

#include <errno.h>
#include <stdlib.h>

static bool is_gguf(pcfg_text start) {
    return start.length >= 4 && memcmp(start.start, "GGUF", 4) == 0;
}

/* Asks for no size, so that a pipe works too. Stops past the limit, or on seeing GGUF. */
static char *read_text(FILE *file, size_t *length) {
    char *text = NULL;
    for (size_t capacity = 16384;; capacity *= 2) {
        capacity = capacity > MAX_JSON_BYTES ? MAX_JSON_BYTES + 1 : capacity;
        char *grown = realloc(text, capacity);
        if (!grown) {
            free(text);
            errno = ENOMEM;
            return NULL;
        }
        text = grown;
        *length += fread(text + *length, 1, capacity - *length, file);
        if (*length < capacity || *length > MAX_JSON_BYTES || is_gguf((pcfg_text){text, *length})) {
            return text;
        }
    }
}

static void read_file(posenc_config *config, const char *path, const char *family) {
    FILE *file = fopen(path, "rb");
    size_t length = 0;
    char *text = file ? read_text(file, &length) : NULL;
    if (!text || ferror(file)) {
        pcfg_fail(&config->fault, errno == ENOMEM ? POSENC_ERROR_MEMORY : POSENC_ERROR_IO,
                  "cannot read the config (%s): %s", strerror(errno), path);
    } else if (is_gguf((pcfg_text){text, length})) {
        pcfg_read_gguf(pcfg_bytes_in_file(config, file), path, family);
    } else {
        pcfg_read_json(config, (pcfg_text){text, length}, family);
    }
    free(text);
    if (file) {
        fclose(file);
    }
}

static posenc_status refuse_null(const char *argument, posenc_error *error) {
    posenc_error fault = {0};
    pcfg_is_given(NULL, argument, &fault);
    return pcfg_report(&fault, error);
}

/* Reads the file at `path`, or without a path the bytes. */
static posenc_status create(const char *path, pcfg_text bytes, const char *family,
                            posenc_config **result, posenc_error *error) {
    if (bytes.length > 0 && !bytes.start) {
        return refuse_null("json", error);
    }
    posenc_error fault = {0};
    posenc_config *config = pcfg_is_given(result, "config", &fault) ? pcfg_create(&fault) : NULL;
    if (!config) {
        return pcfg_report(&fault, error);
    }
    /* Reading a number follows the thread's rounding mode, and the result must not. */
    const fenv_t hosts = pcfg_round_to_nearest();
    if (path) {
        read_file(config, path, family);
    } else if (is_gguf(bytes)) {
        pcfg_read_gguf(pcfg_bytes_in_memory(config, bytes.start, bytes.length), NULL, family);
    } else {
        pcfg_read_json(config, bytes.length ? bytes : pcfg_text_of(""), family);
    }
    fesetenv(&hosts);
    return pcfg_finish(config, result, error);
}

posenc_status posenc_config_load(const char *path, posenc_config **config, posenc_error *error) {
    return path ? create(path, (pcfg_text){0}, NULL, config, error) : refuse_null("path", error);
}

posenc_status posenc_config_load_as(const char *path, const char *family, posenc_config **config,
                                    posenc_error *error) {
    return path && family ? create(path, (pcfg_text){0}, family, config, error)
                          : refuse_null(family ? "path" : "family", error);
}

posenc_status posenc_config_parse(const char *json, size_t length, posenc_config **config,
                                  posenc_error *error) {
    return create(NULL, (pcfg_text){json, length}, NULL, config, error);
}

posenc_status posenc_config_parse_as(const char *json, size_t length, const char *family,
                                     posenc_config **config, posenc_error *error) {
    return family ? create(NULL, (pcfg_text){json, length}, family, config, error)
                  : refuse_null("family", error);
}
