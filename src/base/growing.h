/* Structs that start with their size, and gain fields from release to release. */
#ifndef PENC_BASE_GROWING_H
#define PENC_BASE_GROWING_H

#include <string.h>

#include "base/error.h"

/* The size of `type` in release 1.0, whose last field was `last`. Smaller sizes are refused. */
#define PENC_FIRST_SIZE(type, last) (offsetof(type, last) + sizeof(((type *)0)->last))

/* Checks a caller's struct against the sizes that it had in release 1.0 and has now. */
posenc_status penc_check_struct(const void *given, size_t first_size, size_t size, const char *name,
                                posenc_error *error);

static inline size_t penc_common_size(const void *given, size_t size) {
    const uint32_t given_size = *(const uint32_t *)given;
    return given_size < size ? given_size : size;
}

/* Copies a caller's checked struct into ours, where fields that it predates are zero. */
static inline void penc_copy_struct(const void *given, void *copy, size_t size) {
    if (PENC_UNLIKELY(*(const uint32_t *)given != size)) {
        memset(copy, 0, size);
        memcpy(copy, given, penc_common_size(given, size));
        *(uint32_t *)copy = (uint32_t)size; /* the copy may be read as a caller's in its turn */
    } else {
        memcpy(copy, given, size);
    }
}

static inline posenc_status penc_read_struct(const void *given, void *copy, size_t first_size,
                                             size_t size, const char *name, posenc_error *error) {
    PENC_TRY(given ? POSENC_OK : PENC_INVALID(error, "%s is NULL", name));
    if (PENC_UNLIKELY(*(const uint32_t *)given != size)) {
        PENC_TRY(penc_check_struct(given, first_size, size, name, error));
    }
    penc_copy_struct(given, copy, size);
    return POSENC_OK;
}

/* Checks a caller's struct and fills it from ours, keeping its size. */
posenc_status penc_write_struct(void *given, const void *ours, size_t first_size, size_t size,
                                const char *name, posenc_error *error);

#endif
