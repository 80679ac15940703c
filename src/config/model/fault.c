#include "fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Returns the greatest length up to `most` that cuts no UTF-8 character in two. */
static size_t whole_characters(const char *text, size_t most) {
    while (most > 0 && ((unsigned char)text[most] & 0xC0) == 0x80) {
        most--;
    }
    return most;
}

pcfg_excerpt pcfg_quote(const char *text) {
    pcfg_excerpt excerpt = {{0}};
    size_t length = strlen(text);
    if (length >= sizeof excerpt.text) {
        length = whole_characters(text, sizeof excerpt.text - sizeof "...");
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

    const size_t length = whole_characters(message, sizeof fault->message - 1);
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
