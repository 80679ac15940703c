#include "writer.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { U32 = 4, I32 = 5, F32 = 6, BOOL = 7, STRING = 8, LIST = 9, I64 = 11, F64 = 12 };
enum { ALIGNMENT = 32, NO_TYPE = -1 };

typedef struct {
    const char *name, *value; /* No value for an architecture. */
    long type;
} word;

static void put_integer(FILE *out, uint64_t value, size_t width) {
    for (size_t i = 0; i < width; i++) {
        fputc((int)(value >> 8 * i & 0xff), out);
    }
}

static void put_string(FILE *out, const char *prefix, const char *text) {
    put_integer(out, strlen(text) + (prefix ? strlen(prefix) + 1 : 0), 8);
    fprintf(out, "%s%s%s", prefix ? prefix : "", prefix ? "." : "", text);
}

static void put_number(FILE *out, long type, const char *text) {
    static const size_t widths[] = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
    const double wide = strtod(text, NULL);
    const float narrow = strtof(text, NULL);
    if (type == F32) {
        fwrite(&narrow, sizeof narrow, 1, out);
    } else if (type == F64) {
        fwrite(&wide, sizeof wide, 1, out);
    } else if (type >= 0 && type <= I64) {
        put_integer(out, text[0] == 't' ? 1 : strtoull(text, NULL, 10), widths[type]);
    }
}

static const char *next_entry(const char *list) {
    const char *comma = strchr(list, ',');
    return comma && comma[1] ? comma + 1 : NULL;
}

static size_t count_entries(const char *list) {
    size_t count = 0;
    for (; list; list = next_entry(list)) {
        count++;
    }
    return count;
}

static size_t count_in(const char *text, size_t most) {
    const size_t count = strtoul(text, NULL, 10);
    return count < most ? count : most;
}

static long type_of(const word *key) {
    const char *value = key->value;
    if (key->type != NO_TYPE) {
        return key->type;
    }
    if (strcmp(value, "true") == 0 || strcmp(value, "false") == 0) {
        return BOOL;
    }
    if (isalpha((unsigned char)value[0]) || value[0] == '*') {
        return STRING;
    }
    return strchr(value, '.') ? F32 : strpbrk(value, "-,") ? I32 : U32;
}

static void put_value(FILE *out, const word *key, size_t most) {
    const long type = type_of(key);
    if (key->value[0] == '*') {
        const size_t count = count_in(key->value + 1, most);
        put_integer(out, LIST, 4);
        put_integer(out, STRING, 4);
        put_integer(out, count, 8);
        for (size_t i = 0; i < count; i++) {
            put_string(out, NULL, &"a long token"[i % 12]);
        }
    } else if (type == STRING) {
        put_integer(out, STRING, 4);
        put_string(out, NULL, key->value);
    } else {
        const bool is_list = strchr(key->value, ',');
        put_integer(out, LIST, is_list ? 4 : 0);
        put_integer(out, (uint64_t)type, 4);
        put_integer(out, count_entries(key->value), is_list ? 8 : 0);
        for (const char *entry = key->value; entry; entry = next_entry(entry)) {
            put_number(out, type, entry);
        }
    }
}

static uint64_t aligned(uint64_t offset) {
    return (offset + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void pad_to(FILE *out, uint64_t offset) {
    for (uint64_t at = (uint64_t)ftell(out); at < offset; at++) {
        fputc(0, out);
    }
}

/* Returns where the tensor's data ends. */
static uint64_t put_tensor(FILE *out, FILE *data, const word *tensor, uint64_t offset,
                           size_t most) {
    const char *by = strchr(tensor->value, 'x'), *step = strchr(tensor->value, '+');
    const uint64_t rows = by ? strtoull(by + 1, NULL, 10) : 1;
    const uint64_t columns = by     ? strtoull(tensor->value, NULL, 10)
                             : step ? count_in(tensor->value, most)
                                    : count_entries(tensor->value);
    const uint64_t type = tensor->type == NO_TYPE ? 0 : (uint64_t)tensor->type;
    put_string(out, NULL, tensor->name + 1);
    put_integer(out, by ? 2 : 1, 4);
    put_integer(out, columns, 8);
    put_integer(out, rows, by ? 8 : 0);
    put_integer(out, type, 4);
    put_integer(out, offset, 8);
    if (!by && offset <= most) {
        pad_to(data, offset);
        const char *entry = tensor->value;
        for (uint64_t i = 0; i < columns; i++) {
            const float value = step ? 1 + (float)i * strtof(step + 1, NULL) : strtof(entry, NULL);
            fwrite(&value, sizeof value, 1, data);
            entry = step ? entry : next_entry(entry);
        }
    }
    return offset + columns * rows * (type == 0 ? sizeof(float) : 1);
}

static size_t split(char *text, word *words) {
    size_t count = 0;
    char *rest = NULL;
    for (char *name = strtok_r(text, " \n", &rest); name; name = strtok_r(NULL, " \n", &rest)) {
        char *value = strchr(name, '=');
        if (value) {
            *value++ = '\0';
        }
        char *type = strchr(name, ':');
        if (type) {
            *type++ = '\0';
        }
        size_t at = 0;
        while (at < count && strcmp(words[at].name, name) != 0) {
            at++;
        }
        words[at] = (word){name, value, type ? strtol(type, NULL, 10) : NO_TYPE};
        count += at == count;
    }
    return count;
}

static bool has_prefix(const char *name) {
    return strncmp(name, "general.", 8) != 0 && strncmp(name, "split.", 6) != 0 &&
           strncmp(name, "tokenizer.", 10) != 0;
}

static bool is_tensor(const word *entry) {
    return entry->name[0] == '@' && entry->value && entry->value[0];
}

static bool is_key(const word *entry) {
    return !entry->value || (entry->name[0] != '@' && entry->value[0]);
}

static void put_counts_and_keys(FILE *out, const word *words, size_t count, size_t most) {
    uint64_t tensors = 0, keys = 0;
    for (size_t i = 0; i < count; i++) {
        tensors += is_tensor(&words[i]);
        keys += is_key(&words[i]);
    }
    put_integer(out, tensors, 8);
    put_integer(out, keys, 8);
    const char *architecture = NULL;
    for (const word *key = words; key < words + count; key++) {
        if (!key->value) {
            architecture = key->name;
            put_string(out, NULL, "general.architecture");
            put_value(out, &(word){.value = architecture, .type = STRING}, most);
        } else if (is_key(key)) {
            put_string(out, has_prefix(key->name) ? architecture : NULL, key->name);
            put_value(out, key, most);
        }
    }
}

gguf_image gguf_from(const char *recipe, size_t most) {
    gguf_image image = {0}, tensors = {0};
    char *text = strdup(recipe);
    word *words = calloc(strlen(recipe) / 2 + 1, sizeof *words);
    FILE *out = open_memstream(&image.data, &image.written);
    FILE *data = open_memstream(&tensors.data, &tensors.written);
    if (!text || !words || !out || !data) {
        abort();
    }
    const size_t count = split(text, words);
    fputs("GGUF", out);
    put_integer(out, 3, 4);
    put_counts_and_keys(out, words, count, most);
    for (size_t i = 0; i < count; i++) {
        if (is_tensor(&words[i])) {
            tensors.length = put_tensor(out, data, &words[i], aligned(tensors.length), most);
        }
    }
    image.length = image.header = (size_t)ftell(out);
    fclose(data);
    if (tensors.length > 0) {
        image.length = aligned(image.header) + tensors.length;
        pad_to(out, aligned(image.header));
        fwrite(tensors.data, 1, tensors.written, out);
    }
    fclose(out);
    free(tensors.data);
    free(words);
    free(text);
    return image;
}
