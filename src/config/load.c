/* The calls that make a config: each has a front end fill a description. */
#include "gguf/front_end.h"
#include "json/front_end.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void parse(const char *json, size_t length, const char *family, posenc_config **result,
                  posenc_error *fault) {
    if ((length > 0 && !pcfg_is_given(json, "json", fault)) ||
        !pcfg_is_given(result, "config", fault)) {
        return;
    }
    posenc_config *config = pcfg_create(fault);
    if (!config) {
        return;
    }
    if (json && pcfg_is_gguf(json, length)) {
        pcfg_read_gguf(pcfg_bytes_in_memory(config, json, length), NULL, family);
    } else {
        pcfg_read_json(config, json ? json : "", length, family);
    }
    pcfg_finish(config, result, fault);
}

static void load_gguf(FILE *file, const char *path, const char *family, posenc_config **result,
                      posenc_error *fault) {
    posenc_config *config = pcfg_create(fault);
    if (config) {
        pcfg_read_gguf(pcfg_bytes_in_file(config, file), path, family);
        pcfg_finish(config, result, fault);
    }
}

static void fail_to_read(const char *path, posenc_error *fault) {
    const int cause = errno;
    pcfg_fail(fault, cause == ENOMEM ? POSENC_ERROR_MEMORY : POSENC_ERROR_IO,
              "cannot read the config (%s): %s", strerror(cause), path);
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
        if (*length < capacity || *length > MAX_JSON_BYTES || pcfg_is_gguf(text, *length)) {
            return text;
        }
    }
}

static void load(const char *path, const char *family, posenc_config **result,
                 posenc_error *fault) {
    if (!pcfg_is_given(path, "path", fault) || !pcfg_is_given(result, "config", fault)) {
        return;
    }
    FILE *file = fopen(path, "rb");
    if (!file) {
        fail_to_read(path, fault);
        return;
    }
    size_t length = 0;
    char *text = read_text(file, &length);
    if (!text || ferror(file)) {
        fail_to_read(path, fault);
    } else if (pcfg_is_gguf(text, length)) {
        load_gguf(file, path, family, result, fault);
    } else {
        parse(text, length, family, result, fault);
    }
    free(text);
    fclose(file);
}

typedef struct {
    bool is_file, needs_family;
    const char *path_or_text, *family;
    size_t length;
} request;

/* Reading a number follows the thread's rounding mode, and the result must not. */
static posenc_status create(request asked, posenc_config **config, posenc_error *error) {
    posenc_error fault = {0};
    if (asked.needs_family && !pcfg_is_given(asked.family, "family", &fault)) {
        return pcfg_report(&fault, error);
    }
    const fenv_t hosts = pcfg_round_to_nearest();
    if (asked.is_file) {
        load(asked.path_or_text, asked.family, config, &fault);
    } else {
        parse(asked.path_or_text, asked.length, asked.family, config, &fault);
    }
    fesetenv(&hosts);
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_load(const char *path, posenc_config **config, posenc_error *error) {
    return create((request){.is_file = true, .path_or_text = path}, config, error);
}

posenc_status posenc_config_parse(const char *json, size_t length, posenc_config **config,
                                  posenc_error *error) {
    return create((request){.path_or_text = json, .length = length}, config, error);
}

posenc_status posenc_config_load_as(const char *path, const char *family, posenc_config **config,
                                    posenc_error *error) {
    const request asked = {
        .is_file = true, .needs_family = true, .path_or_text = path, .family = family};
    return create(asked, config, error);
}

posenc_status posenc_config_parse_as(const char *json, size_t length, const char *family,
                                     posenc_config **config, posenc_error *error) {
    const request asked = {
        .needs_family = true, .path_or_text = json, .family = family, .length = length};
    return create(asked, config, error);
}
