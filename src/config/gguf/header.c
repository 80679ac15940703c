/* Walks a header once, and notes where each key's value lies. */
#include "file.h"

#include <stdlib.h>

enum { MAX_NESTING = 8, LEAST_KEY_BYTES = 14, LEAST_TENSOR_BYTES = 25 };

size_t pcfg_gguf_width(pcfg_gguf_type type) {
    static const uint8_t widths[GGUF_TYPES] = {
        [GGUF_U8] = 1,  [GGUF_I8] = 1,     [GGUF_BOOL] = 1,  [GGUF_U16] = 2, [GGUF_I16] = 2,
        [GGUF_U32] = 4, [GGUF_I32] = 4,    [GGUF_F32] = 4,   [GGUF_U64] = 8, [GGUF_I64] = 8,
        [GGUF_F64] = 8, [GGUF_STRING] = 8, [GGUF_ARRAY] = 12};
    return widths[type];
}

static pcfg_gguf_type take_type(pcfg_bytes *bytes) {
    const uint64_t type = pcfg_take_unsigned(bytes, 4);
    if (type >= GGUF_TYPES) {
        pcfg_fail(&bytes->config->fault, POSENC_ERROR_INVALID,
                  "the GGUF file is corrupt: %s has the unknown type %llu",
                  pcfg_quote(bytes->subject).text, (unsigned long long)type);
        return GGUF_U8;
    }
    return (pcfg_gguf_type)type;
}

/* The caller has made sure that `count` values of the least width fit. */
static void skip_values(pcfg_bytes *bytes, pcfg_gguf_type type, uint64_t count, int depth) {
    if (type != GGUF_STRING && type != GGUF_ARRAY) {
        bytes->position += count * pcfg_gguf_width(type);
        return;
    }
    if (depth > MAX_NESTING) {
        pcfg_fail(&bytes->config->fault, POSENC_ERROR_RANGE, "%s nests more than %d lists",
                  pcfg_quote(bytes->subject).text, MAX_NESTING);
    }
    for (uint64_t i = 0; i < count && pcfg_bytes_ok(bytes); i++) {
        if (type == GGUF_STRING) {
            const uint64_t length = pcfg_take_count(bytes, 1, "bytes of text");
            bytes->position += length;
        } else {
            const pcfg_gguf_type inner = take_type(bytes);
            skip_values(bytes, inner, pcfg_take_count(bytes, pcfg_gguf_width(inner), "entries"),
                        depth + 1);
        }
    }
}

static void read_key(pcfg_bytes *bytes, pcfg_gguf_key *key) {
    bytes->subject = "the name of a key";
    pcfg_take_string(bytes, key->name, sizeof key->name);
    if (!key->name[0]) {
        pcfg_fail(&bytes->config->fault, POSENC_ERROR_INVALID,
                  "the GGUF file is corrupt: a key has no name");
    }
    bytes->subject = key->name;
    key->type = take_type(bytes);
    key->is_list = key->type == GGUF_ARRAY;
    key->length = 1;
    if (key->is_list) {
        key->type = take_type(bytes);
        key->length = pcfg_take_count(bytes, pcfg_gguf_width(key->type), "entries");
    }
    key->position = bytes->position;
    if (key->is_list || key->type == GGUF_STRING) {
        skip_values(bytes, key->type, key->length, 1);
    } else {
        pcfg_take(bytes, pcfg_gguf_width(key->type));
    }
}

static void check_version(pcfg_bytes *bytes) {
    posenc_error *fault = &bytes->config->fault;
    const uint64_t magic = pcfg_take_unsigned(bytes, 4), version = pcfg_take_unsigned(bytes, 4);
    if (magic != 0x46554747) {
        pcfg_fail(fault, POSENC_ERROR_INVALID, "the file does not start with \"GGUF\"");
    } else if (version == 2 << 24 || version == 3 << 24) {
        pcfg_fail(fault, POSENC_ERROR_UNSUPPORTED,
                  "the GGUF file is big-endian; only little-endian ones are read");
    } else if (version != 2 && version != 3) {
        pcfg_fail(fault, POSENC_ERROR_UNSUPPORTED,
                  "the GGUF file has version %llu; only 2 and 3 are read",
                  (unsigned long long)version);
    }
}

static uint64_t take_total(pcfg_bytes *bytes, uint64_t each, const char *things, int most) {
    const uint64_t count = pcfg_take_count(bytes, each, things);
    if (count > (uint64_t)most) {
        pcfg_fail(&bytes->config->fault, POSENC_ERROR_RANGE,
                  "the GGUF file claims %llu %s; the limit is %d", (unsigned long long)count,
                  things, most);
    }
    return count;
}

void pcfg_gguf_read_header(pcfg_gguf *file) {
    pcfg_bytes *bytes = &file->bytes;
    bytes->subject = "its header";
    check_version(bytes);
    const uint64_t tensors = take_total(bytes, LEAST_TENSOR_BYTES, "tensors", GGUF_MAX_TENSORS);
    const uint64_t keys = take_total(bytes, LEAST_KEY_BYTES, "keys", GGUF_MAX_KEYS);
    file->keys = pcfg_allocate(file->config, (size_t)keys + 1, sizeof *file->keys);
    while (file->keys && file->key_count < keys && pcfg_gguf_ok(file)) {
        read_key(bytes, &file->keys[file->key_count++]);
    }
    pcfg_gguf_read_tensors(file, tensors);
}

void pcfg_gguf_release(pcfg_gguf *file) {
    for (int role = 0; role < TENSOR_ROLES; role++) {
        free(file->tensors[role].values);
    }
    for (size_t i = 0; i < file->key_count; i++) {
        json_object_put(file->keys[i].json);
    }
    free(file->keys);
    free(file->bytes.buffer);
}
