#include "base/memory.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/sizes.h"

posenc_status penc_allocate(const int64_t *bytes, void **blocks, int count, posenc_error *error) {
    int64_t total = bytes[0];
    for (int i = 1; i < count; i++) {
        total += PENC_LINE_BYTES + bytes[i];
    }
    if (penc_is_unaddressable(total, 1)) {
        return PENC_RANGE(
            error, "the handle's memory would be %" PRId64 " bytes" PENC_UNADDRESSABLE, total);
    }
    char *next = malloc((size_t)total);
    if (!next) {
        return PENC_FAIL(error, POSENC_ERROR_MEMORY,
                         "out of memory: could not allocate %" PRId64 " bytes for the handle",
                         total);
    }
    blocks[0] = next;
    for (int i = 1; i < count; i++) {
        next += bytes[i - 1];
        next += -(uintptr_t)next % PENC_LINE_BYTES;
        blocks[i] = next;
    }
    return POSENC_OK;
}
