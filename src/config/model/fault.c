#include "fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

pcfg_excerpt pcfg_quote(const char *text) {
    pcfg_excerpt excerpt = {{0}};
    size_t length = strlen(text);
    if (length >= sizeof excerpt.text) {
        length = sizeof excerpt.text - sizeof "...";
        while (length > 0 && continues_character(text[length])) {
            length--;
        }
        memcpy(excerpt.text + length, "...", sizeof "...");
    }
    for (size_t i = 0; i < length; i++) {
        excerpt.text[i] = (char)((unsigned char)text[i] < ' ' ? '?' : text[i]);
    }
    return excerpt;
}

bool pcfg_fail(posenc_error *fault, posenc_status status, const char *format, ...) {
    if (fault->status != POSENC_OK) {
        return false;
    }
    char message[sizeof fault->message + 1] = {0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    size_t length = sizeof fault->message - 1;
    while (length > 0 && continues_character(message[length])) {
        length--;
    }
    memcpy(fault->message, message, length);
    fault->message[length] = '\0';
    fault->status = status;
    return false;
}

bool pcfg_has_size(const void *target, pcfg_sizes sizes, const char *name, posenc_error *fault) {
    if (!pcfg_is_given(target, name, fault)) {
        return false;
    }
    const uint32_t size = *(const uint32_t *)target;
    if (size < sizes.first || size > 4096) {
        return pcfg_fail(
            fault, POSENC_ERROR_INVALID,
            "%s.size is %u; set it to the struct's sizeof, which is %u in this release", name,
            (unsigned)size, (unsigned)sizes.known);
    }
    for (size_t i = sizes.known; i < size; i++) {
        if (((const unsigned char *)target)[i] != 0) {
            return pcfg_fail(fault, POSENC_ERROR_UNSUPPORTED,
                             "%s sets a field at byte %u, which this release does not know", name,
                             (unsigned)i);
        }
    }
    return true;
}
