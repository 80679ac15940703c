#include "base/growing.h"

/* A size beyond this is garbage, and scanning its tail could fault. */
enum { MAX_STRUCT_BYTES = 4096 };

posenc_status penc_check_struct(const void *given, size_t first_size, size_t size, const char *name,
                                posenc_error *error) {
    if (!given) {
        return PENC_INVALID(error, "%s is NULL", name);
    }
    const uint32_t given_size = *(const uint32_t *)given;
    if (given_size < first_size || given_size > MAX_STRUCT_BYTES) {
        return PENC_INVALID(error, "%s.size is %" PRIu32 "; set it to the struct's sizeof, %zu",
                            name, given_size, size);
    }
    for (size_t i = size; i < given_size; i++) {
        if (((const unsigned char *)given)[i] != 0) {
            return PENC_UNSUPPORTED(error,
                                    "%s.size is %" PRIu32 " and byte %zu is set, but this release "
                                    "knows only the first %zu bytes",
                                    name, given_size, i, size);
        }
    }
    return POSENC_OK;
}

posenc_status penc_write_struct(void *given, const void *ours, size_t first_size, size_t size,
                                const char *name, posenc_error *error) {
    PENC_TRY(penc_check_struct(given, first_size, size, name, error));
    const size_t skip = sizeof(uint32_t);
    memcpy((char *)given + skip, (const char *)ours + skip, penc_common_size(given, size) - skip);
    return POSENC_OK;
}
