/* Finds a model type in the tables. */
#include "family.h"

#include <posenc/config.h>
#include <string.h>

static const pcfg_family *const tables[] = {pcfg_text_families, pcfg_remote_families,
                                            pcfg_embedding_families, pcfg_vision_families, NULL};

bool pcfg_find_family(const char *name, pcfg_family *family) {
    for (const pcfg_family *const *table = tables; *table; table++) {
        for (const pcfg_family *entry = *table; entry->name; entry++) {
            if (strcmp(entry->name, name) == 0) {
                *family = *entry;
                const bool found = !entry->same_as || pcfg_find_family(entry->same_as, family);
                family->name = entry->name;
                return found;
            }
        }
    }
    return false;
}

bool pcfg_ships_own_code(const char *name) {
    const pcfg_family *entry = pcfg_remote_families;
    while (entry->name && strcmp(entry->name, name) != 0) {
        entry++;
    }
    return entry->name;
}

const pcfg_wrapper *pcfg_find_wrapper(const char *name) {
    const pcfg_wrapper *entry = pcfg_wrappers;
    while (entry->name && strcmp(entry->name, name) != 0) {
        entry++;
    }
    return entry->name ? entry : NULL;
}

const char *posenc_config_family(size_t index) {
    for (const pcfg_family *const *table = tables; *table; table++) {
        for (const pcfg_family *entry = *table; entry->name; entry++) {
            if (index-- == 0) {
                return entry->name;
            }
        }
    }
    const pcfg_wrapper *entry = pcfg_wrappers;
    while (entry->name && index-- > 0) {
        entry++;
    }
    return entry->name;
}
