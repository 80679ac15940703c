/* The memory that a config owns. */
#include "model.h"

#include <stdlib.h>
#include <string.h>

struct pcfg_array {
    pcfg_array *next;
    size_t bytes;
    double data[]; /* Of any type that is aligned no more strictly. */
};

void *pcfg_allocate(pcfg_model *model, size_t count, size_t size) {
    if (!pcfg_ok(&model->scope)) {
        return NULL;
    }
    void *memory = calloc(count, size);
    if (!memory) {
        pcfg_fail(model->scope.fault, POSENC_ERROR_MEMORY, "no memory to read the config");
    }
    return memory;
}

const void *pcfg_keep(pcfg_model *model, const void *data, size_t bytes) {
    for (const pcfg_array *kept = model->config->arrays; kept; kept = kept->next) {
        if (kept->bytes == bytes && memcmp(kept->data, data, bytes) == 0) {
            return kept->data;
        }
    }
    pcfg_array *array = pcfg_allocate(model, 1, sizeof *array + bytes);
    if (!array) {
        return NULL;
    }
    array->next = model->config->arrays;
    array->bytes = bytes;
    model->config->arrays = array;
    return memcpy(array->data, data, bytes);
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
    free(config->layer_variants);
    free(config->variants);
    free(config);
}
