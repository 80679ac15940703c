/* Typed reads of keys. A number may have any of the format's numeric types. */
#include "file.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

pcfg_gguf_key *pcfg_gguf_find(pcfg_gguf *file, const char *name) {
    const size_t prefix = strlen(file->prefix);
    pcfg_gguf_key *found = NULL;
    for (size_t i = 0; i < file->key_count && pcfg_gguf_ok(file); i++) {
        pcfg_gguf_key *key = &file->keys[i];
        if (strncmp(key->name, file->prefix, prefix) != 0 ||
            strcmp(key->name + prefix, name) != 0) {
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

static pcfg_excerpt text_of(pcfg_gguf *file, const pcfg_gguf_key *key) {
    char text[GGUF_NAME_BYTES];
    file->bytes.position = key->position;
    pcfg_take_string(&file->bytes, text, sizeof text);
    return pcfg_quote(text);
}

double pcfg_gguf_entry(pcfg_gguf *file, const pcfg_gguf_key *key, uint64_t index) {
    const pcfg_gguf_type type = key->type;
    if (type == GGUF_STRING || type == GGUF_ARRAY || index >= key->length) {
        return NAN;
    }
    const size_t width = pcfg_gguf_width(type);
    file->bytes.position = key->position + index * width;
    if (type == GGUF_F32 || type == GGUF_F64) {
        return pcfg_take_float(&file->bytes, width);
    }
    const uint64_t bits = pcfg_take_unsigned(&file->bytes, width);
    const uint64_t all_ones = UINT64_MAX >> (64 - 8 * width);
    const bool is_signed =
        type == GGUF_I8 || type == GGUF_I16 || type == GGUF_I32 || type == GGUF_I64;
    return is_signed && bits > all_ones / 2 ? -1 - (double)(all_ones - bits) : (double)bits;
}

void pcfg_gguf_refuse(pcfg_gguf *file, const char *name, posenc_status status, const char *format,
                      ...) {
    char value[96] = "missing", reason[160];
    const pcfg_gguf_key *key = pcfg_gguf_find(file, name);
    if (key && key->is_list) {
        snprintf(value, sizeof value, "a list of %llu", (unsigned long long)key->length);
    } else if (key && key->type == GGUF_STRING) {
        snprintf(value, sizeof value, "\"%s\"", text_of(file, key).text);
    } else if (key) {
        snprintf(value, sizeof value, "%.10g", pcfg_gguf_entry(file, key, 0));
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    pcfg_fail(&file->config->fault, status, "%s%s is %s; %s", file->prefix, name, value, reason);
}

static const pcfg_gguf_key *take_key(pcfg_gguf *file, const char *name, bool is_required) {
    pcfg_gguf_key *key = pcfg_gguf_find(file, name);
    if (key) {
        key->is_read = true;
    } else if (is_required) {
        pcfg_gguf_refuse(file, name, POSENC_ERROR_INVALID, "this GGUF file needs it");
    }
    return key;
}

static double scalar(pcfg_gguf *file, const pcfg_gguf_key *key) {
    return key->is_list ? NAN : pcfg_gguf_entry(file, key, 0);
}

static bool is_integer_within(double value, int64_t least, int64_t most) {
    return value >= (double)least && value <= (double)most && value == floor(value);
}

int64_t pcfg_gguf_integer(pcfg_gguf *file, const char *name, int64_t fallback, int64_t least,
                          int64_t most) {
    const pcfg_gguf_key *key = take_key(file, name, fallback == GGUF_REQUIRED);
    if (!key) {
        return fallback == GGUF_REQUIRED ? least : fallback;
    }
    const double value = scalar(file, key);
    if (!is_integer_within(value, least, most)) {
        pcfg_gguf_refuse(file, name, POSENC_ERROR_INVALID,
                         "it must be an integer from %lld to %lld", (long long)least,
                         (long long)most);
        return least;
    }
    return (int64_t)value;
}

static double number(pcfg_gguf *file, const char *name, double fallback, bool may_be_zero) {
    const pcfg_gguf_key *key = take_key(file, name, fallback == GGUF_REQUIRED);
    if (!key) {
        return fallback == GGUF_REQUIRED ? 1 : fallback;
    }
    const double value = scalar(file, key);
    if (!isfinite(value) || value < 0 || (value == 0 && !may_be_zero)) {
        pcfg_gguf_refuse(file, name, POSENC_ERROR_INVALID, "it must be a finite number %s 0",
                         may_be_zero ? "of at least" : "above");
        return 1;
    }
    return value;
}

double pcfg_gguf_number(pcfg_gguf *file, const char *name, double fallback) {
    return number(file, name, fallback, true);
}

double pcfg_gguf_positive(pcfg_gguf *file, const char *name, double fallback) {
    return number(file, name, fallback, false);
}

bool pcfg_gguf_integers(pcfg_gguf *file, const char *name, bool is_required, int32_t *values,
                        int64_t count, int32_t most) {
    const pcfg_gguf_key *key = take_key(file, name, is_required);
    for (int64_t i = 0; key && i < count; i++) {
        const double value = pcfg_gguf_entry(file, key, key->is_list ? (uint64_t)i : 0);
        if (!is_integer_within(value, 0, most)) {
            pcfg_gguf_refuse(file, name, POSENC_ERROR_INVALID,
                             "it must give %d integers from 0 to %d", (int)count, (int)most);
            break;
        }
        values[i] = (int32_t)value;
    }
    return key != NULL;
}

pcfg_excerpt pcfg_gguf_string(pcfg_gguf *file, const char *name, const char *fallback) {
    const pcfg_gguf_key *key = take_key(file, name, !fallback);
    if (key && key->type == GGUF_STRING && !key->is_list) {
        return text_of(file, key);
    }
    if (key) {
        pcfg_gguf_refuse(file, name, POSENC_ERROR_INVALID, "it must be a string");
    }
    return pcfg_quote(fallback ? fallback : "");
}
