/* Refuses what the file says of positions and llama.cpp passes over. The converter copied it from
 * the model's config, so a result without it would not be the model's. */
#include "reader.h"

#include <math.h>
#include <string.h>

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* Whether some layer has a rotation for which `value` is not the base. */
static bool contradicts_base(const pcfg_gguf_reader *reader, int kind, double value) {
    return reader->rotations[kind].layout && reader->rotations[kind].base != value;
}

static bool contradicts_rotation(pcfg_gguf_reader *reader, const char *name, double value) {
    const pcfg_gguf_scaling *scaling = &reader->scaling;
    if (strcmp(name, "rope.freq_base") == 0 || strcmp(name, "rope.freq_base_swa") == 0) {
        return contradicts_base(reader, strstr(name, "_swa") ? GGUF_SLIDING : GGUF_FULL, value);
    }
    const posenc_rope_options *rotation = &reader->rotations[!reader->rotations[GGUF_FULL].layout];
    const bool is_yarn = scaling->is_yarn && scaling->factor != 1;
    const struct {
        const char *name;
        bool matters;
        double followed;
    } keys[] = {
        {"rope.dimension_sections", false, 0}, /* Text has the same id on every axis. */
        {"rope.scale_linear", value != 0, scaling->factor},
        {"rope.scaling.alpha", value != 0, 1},
        {"rope.scaling.attn_factor", true, 1},
        {"rope.scaling.factor", value != 0, scaling->factor},
        {"rope.scaling.finetuned", false, 0},
        {"rope.scaling.original_context_length", false, 0},
        {"rope.scaling.type", false, 0},
        {"rope.scaling.yarn_attn_factor", is_yarn, rotation->amplitude},
        {"rope.scaling.yarn_ext_factor", is_yarn, 1},
        {"rope.scaling.yarn_log_multiplier", is_yarn, 0},
    };
    for (size_t i = 0; i < PCFG_COUNT(keys); i++) {
        if (strcmp(name, keys[i].name) == 0) {
            return keys[i].matters && !(fabs(value - keys[i].followed) <= 1e-5 * keys[i].followed);
        }
    }
    return true;
}

static bool contradicts_pattern(pcfg_gguf_reader *reader, const pcfg_gguf_key *key) {
    for (int32_t i = 0; i < reader->layers; i++) {
        const double flag = pcfg_gguf_entry(&reader->file, key, key->is_list ? (uint64_t)i : 0);
        if (reader->key_heads[i] && flag != reader->rotates[i]) {
            return true;
        }
    }
    return false;
}

static bool contradicts_result(pcfg_gguf_reader *reader, const pcfg_gguf_key *key,
                               const char *name) {
    pcfg_gguf *file = &reader->file;
    if (starts_with(name, "rope.")) {
        return (reader->rotations[GGUF_FULL].layout || reader->rotations[GGUF_SLIDING].layout) &&
               contradicts_rotation(reader, name, pcfg_gguf_entry(file, key, 0));
    }
    if (strcmp(name, "attention.max_alibi_bias") == 0) {
        return pcfg_gguf_entry(file, key, 0) != reader->max_alibi_bias;
    }
    if (strcmp(name, "attention.temperature_scale") == 0) {
        return !(fabs(pcfg_gguf_entry(file, key, 0) - reader->temperature.beta) < 1e-6);
    }
    return strcmp(name, "attention.rope_pattern") == 0 && contradicts_pattern(reader, key);
}

void pcfg_gguf_object_to(const pcfg_gguf_reader *reader, const char *name) {
    posenc_config *config = reader->file.config;
    if (reader->is_forced) {
        pcfg_warn(config, "%s is not followed, since llama.cpp does not apply it to a %s model",
                  pcfg_quote(name).text, reader->architecture->name);
    } else {
        pcfg_fail(&config->fault, POSENC_ERROR_UNSUPPORTED,
                  "%s changes the positions, but llama.cpp does not apply it to a %s model, so the "
                  "result is in doubt. The model's config.json may settle it",
                  pcfg_quote(name).text, reader->architecture->name);
    }
}

void pcfg_gguf_check_unread(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    int warnings = 0;
    for (size_t i = 0; i < file->key_count && warnings < MAX_WARNINGS; i++) {
        const pcfg_gguf_key *key = &file->keys[i];
        if (!key->is_read && starts_with(key->name, file->prefix) &&
            contradicts_result(reader, key, key->name + strlen(file->prefix))) {
            pcfg_gguf_object_to(reader, key->name);
            warnings++;
        }
    }
    for (int role = 0; role < FACTOR_TENSORS; role++) {
        if (file->tensors[role].name && !file->tensors[role].is_read) {
            pcfg_gguf_object_to(reader, file->tensors[role].name);
        }
    }
}
