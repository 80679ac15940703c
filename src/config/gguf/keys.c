/* Gives the rules a key's value as JSON. A number may have any of the format's numeric types. */
#include "file.h"

#include <math.h>

/* One more than the most layers, so that a list that is too long still shows. */
enum { LONGEST_LIST = 1025 };

static pcfg_gguf_key *find_key(pcfg_gguf *file, pcfg_text name) {
    const size_t prefix = strlen(file->prefix);
    pcfg_gguf_key *found = NULL;
    for (size_t i = 0; i < file->key_count && pcfg_gguf_ok(file); i++) {
        pcfg_gguf_key *key = &file->keys[i];
        if (strncmp(key->name, file->prefix, prefix) != 0 ||
            !pcfg_same_text(pcfg_text_of(key->name + prefix), name)) {
            continue;
        }
        if (found) {
            pcfg_fail(&file->config->fault, POSENC_ERROR_INVALID, "the GGUF file has %s twice",
                      pcfg_quote(key->name).text);
        }
        found = key;
    }
    return pcfg_gguf_ok(file) ? found : NULL;
}

static double take_number(pcfg_bytes *bytes, pcfg_gguf_type type) {
    const size_t width = pcfg_gguf_width(type);
    if (type == GGUF_F32 || type == GGUF_F64) {
        return pcfg_take_float(bytes, width);
    }
    const uint64_t bits = pcfg_take_unsigned(bytes, width);
    const uint64_t all_ones = UINT64_MAX >> (64 - 8 * width);
    const bool is_signed =
        type == GGUF_I8 || type == GGUF_I16 || type == GGUF_I32 || type == GGUF_I64;
    return is_signed && bits > all_ones / 2 ? -1 - (double)(all_ones - bits) : (double)bits;
}

/* Returns NULL if memory runs out. No rule looks into a list within a list. */
static json_object *take_json(pcfg_bytes *bytes, pcfg_gguf_type type) {
    if (type == GGUF_STRING) {
        char text[GGUF_NAME_BYTES];
        pcfg_take_string(bytes, text, sizeof text);
        return json_object_new_string(text);
    }
    const double number = type == GGUF_ARRAY ? (double)NAN : take_number(bytes, type);
    return fabs(number) < 0x1p53 && number == floor(number) ? json_object_new_int64((int64_t)number)
                                                            : json_object_new_double(number);
}

static json_object *json_of_key(pcfg_gguf *file, pcfg_gguf_key *key) {
    if (key->json) {
        return key->json;
    }
    file->bytes.position = key->position;
    key->json = key->is_list ? json_object_new_array() : take_json(&file->bytes, key->type);
    bool is_whole = key->json != NULL;
    for (uint64_t i = 0; is_whole && key->is_list && i < key->length && i < LONGEST_LIST; i++) {
        json_object *entry = take_json(&file->bytes, key->type);
        is_whole = entry && json_object_array_add(key->json, entry) == 0;
        json_object_put(is_whole ? NULL : entry);
    }
    if (!is_whole) {
        pcfg_fail(&file->config->fault, POSENC_ERROR_MEMORY, "no memory to read the config");
    }
    return key->json;
}

/* The rules ask for a tensor as for a key. It stands for a value of no meaning, if it is there. */
static json_object *fetch_key(void *opened, pcfg_text name) {
    pcfg_gguf *file = opened;
    const pcfg_tensor_role role = pcfg_role_of(name);
    if (role < TENSOR_ROLES) {
        return pcfg_gguf_tensor_for(file, role) ? json_of_key(file, file->keys) : NULL;
    }
    pcfg_gguf_key *key = find_key(file, name);
    return key ? json_of_key(file, key) : NULL;
}

void pcfg_gguf_attach(pcfg_gguf *file, pcfg_source *source) {
    file->source = source;
    source->fetch = fetch_key;
    source->file = file;
    source->prefix = file->prefix;
}

pcfg_value pcfg_gguf_get(pcfg_gguf *file, const char *name) {
    pcfg_value value = {.source = file->source, .origin.key = pcfg_text_of(name)};
    pcfg_hold(&value, fetch_key(file, value.origin.key));
    return value;
}

int64_t pcfg_gguf_integer(pcfg_gguf *file, const char *name, int64_t fallback, int64_t least,
                          int64_t most) {
    const pcfg_value value = pcfg_gguf_get(file, name);
    return pcfg_integer(&value, fallback, least, most);
}
