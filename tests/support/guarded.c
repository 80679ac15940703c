#include "guarded.h"

#include "harness.h"
#include "pages.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_MAPPINGS = 4096, SPARE_BYTES = 256 };

#ifdef __wasm__
enum { MAX_KEPT_SIZE = 0 }; /* Its guards are checked as they are freed. */
#else
enum { MAX_KEPT_SIZE = 1 << 16 };
#endif

/* Small mappings are used again, as system calls would take most of a test's time. */
static struct mapping {
    struct span pages; /* Without the guards. */
    struct span buffer;
    bool in_use;
} mappings[MAX_MAPPINGS];
static size_t mapping_count;

static struct mapping *free_mapping(size_t size) {
    for (size_t i = 0; i < mapping_count; i++) {
        if (!mappings[i].in_use && mappings[i].pages.size == size) {
            return &mappings[i];
        }
    }
    if (mapping_count == MAX_MAPPINGS) {
        fail_at(HERE, "Too many guarded buffers: call end_case() after each case.");
    }
    unsigned char *start = map_between_guards(size);
    if (!start) {
        fail_at(HERE, "Cannot map %zu bytes.", size);
    }
    mappings[mapping_count].pages = (struct span){start, size};
    return &mappings[mapping_count++];
}

void *guarded_memory(size_t size, enum guard_side side) {
    size_t page = page_size();
    size_t padded = size + SPARE_BYTES;
    struct mapping *mapping = free_mapping((padded + page - 1) / page * page);
    unsigned char *start = mapping->pages.bytes;
    if (side == GUARD_AFTER) {
        start += mapping->pages.size - padded;
    }
    mapping->buffer = (struct span){start, padded};
    mapping->in_use = true;
    memset(start, UNTOUCHED_BYTE, padded);
    return side == GUARD_AFTER ? start + SPARE_BYTES : start;
}

void *guarded_copy(const void *bytes, size_t size) {
    return memcpy(guarded_memory(size, GUARD_AFTER), bytes, size);
}

struct span guarded_span_of(const void *address) {
    for (size_t i = 0; i < mapping_count; i++) {
        struct span buffer = mappings[i].buffer;
        if (mappings[i].in_use && (uintptr_t)address - (uintptr_t)buffer.bytes <= buffer.size) {
            return buffer;
        }
    }
    fail_at(HERE, "%p is not in guarded memory.", address);
}

void free_guarded_memory(void) {
    size_t kept = 0;
    for (size_t i = 0; i < mapping_count; i++) {
        struct span pages = mappings[i].pages;
        if (pages.size > MAX_KEPT_SIZE) {
            unmap_with_guards(pages.bytes, pages.size);
        } else {
            mappings[kept++] = (struct mapping){.pages = pages};
        }
    }
    mapping_count = kept;
}
