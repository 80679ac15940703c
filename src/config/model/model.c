/* A description's life: its memory, towers and warnings. */
#include "model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pcfg_array {
    pcfg_array *next;
    size_t bytes;
    double data[]; /* Of any type that is aligned no more strictly. */
};

static void *allocate(size_t count, size_t size, posenc_error *fault) {
    void *memory = fault->status == POSENC_OK ? calloc(count, size) : NULL;
    if (!memory) {
        pcfg_fail(fault, POSENC_ERROR_MEMORY, "no memory to read the config");
    }
    return memory;
}

void *pcfg_allocate(posenc_config *config, size_t count, size_t size) {
    return allocate(count, size, &config->fault);
}

const void *pcfg_keep(posenc_config *config, const void *data, size_t bytes) {
    for (const pcfg_array *kept = config->arrays; kept; kept = kept->next) {
        if (kept->bytes == bytes && memcmp(kept->data, data, bytes) == 0) {
            return kept->data;
        }
    }
    pcfg_array *array = pcfg_allocate(config, 1, sizeof *array + bytes);
    if (!array) {
        return NULL;
    }
    array->next = config->arrays;
    array->bytes = bytes;
    config->arrays = array;
    return memcpy(array->data, data, bytes);
}

const void *pcfg_keep_and_free(posenc_config *config, void *data, size_t bytes) {
    const void *kept = data ? pcfg_keep(config, data, bytes) : NULL;
    free(data);
    return kept;
}

posenc_config *pcfg_create(posenc_error *fault) {
    return allocate(1, sizeof(posenc_config), fault);
}

posenc_config *pcfg_add_tower(posenc_config *config, const char *name) {
    posenc_config **end = &config->first_tower;
    for (; *end; end = &(*end)->next_tower) {
        if (strcmp((*end)->name, name) == 0) {
            return NULL;
        }
    }
    *end = pcfg_create(&config->fault);
    if (*end) {
        (*end)->name = name;
    }
    return *end;
}

void pcfg_warn(posenc_config *config, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    size_t i = 0;
    while (i < MAX_WARNINGS - 1 && config->warnings[i] && strcmp(config->warnings[i], text) != 0) {
        i++;
    }
    config->warnings[i] = i < MAX_WARNINGS - 1 ? pcfg_keep(config, text, strlen(text) + 1)
                                               : "further warnings are left out";
}

/* A lack of memory says nothing of the tower that met it. */
static void raise_memory_faults(posenc_config *config) {
    for (posenc_config *tower = config->first_tower; tower; tower = tower->next_tower) {
        raise_memory_faults(tower);
        if (tower->fault.status == POSENC_ERROR_MEMORY) {
            config->fault = tower->fault;
        }
    }
}

posenc_status pcfg_finish(posenc_config *config, posenc_config **result, posenc_error *error) {
    raise_memory_faults(config);
    const posenc_status status = pcfg_report(&config->fault, error);
    if (status == POSENC_OK) {
        *result = config;
    } else {
        posenc_config_destroy(config);
    }
    return status;
}

void posenc_config_destroy(posenc_config *config) {
    if (!config) {
        return;
    }
    while (config->arrays) {
        pcfg_array *next = config->arrays->next;
        free(config->arrays);
        config->arrays = next;
    }
    posenc_config_destroy(config->first_tower);
    posenc_config_destroy(config->next_tower);
    free(config->group_of_layer);
    free(config);
}
