#include "failing_malloc.h"

#include "sanitizers.h"
#include "support/harness.h"

#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>

static bool watching;
static int failing_attempt;
static struct allocations seen;

void watch_allocations(int failing) {
#ifndef __GLIBC__
    skip_because("replacing malloc needs glibc");
#endif
    seen = (struct allocations){0};
    failing_attempt = failing;
    watching = true;
}

struct allocations stop_watching(void) {
    watching = false;
    return seen;
}

#ifdef __GLIBC__

/* The allocator that would have run has a second name. A sanitizer calls the functions below
 * before it is ready to check them. */
#if SANITIZED
#define ORIGINAL(name) __asm__("__interceptor_" #name)
#else
#define ORIGINAL(name) __asm__("__libc_" #name)
#endif
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

void *original_malloc(size_t size) ORIGINAL(malloc);
void *original_calloc(size_t count, size_t size) ORIGINAL(calloc);
void *original_realloc(void *block, size_t size) ORIGINAL(realloc);
void *original_memalign(size_t alignment, size_t size) ORIGINAL(memalign);
void original_free(void *block) ORIGINAL(free);

static void *live_blocks[4096];

static UNCHECKED bool fails(size_t size) {
    if (!watching) {
        return false;
    }
    seen.bytes += size;
    if (++seen.attempts != failing_attempt) {
        return false;
    }
    errno = ENOMEM;
    return true;
}

static UNCHECKED void *remember(void *block) {
    if (watching && block) {
        if (seen.live == COUNT_OF(live_blocks)) {
            abort();
        }
        live_blocks[seen.live++] = block;
    }
    return block;
}

static UNCHECKED void forget(const void *block) {
    for (int i = 0; watching && i < seen.live; i++) {
        if (live_blocks[i] == block) {
            live_blocks[i] = live_blocks[--seen.live];
            return;
        }
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved. */
UNCHECKED void *malloc(size_t size) {
    return fails(size) ? NULL : remember(original_malloc(size));
}

UNCHECKED void *calloc(size_t count, size_t size) {
    return fails(count * size) ? NULL : remember(original_calloc(count, size));
}

UNCHECKED void *realloc(void *block, size_t size) {
    if (fails(size)) {
        return NULL;
    }
    forget(block);
    return remember(original_realloc(block, size));
}

UNCHECKED void *aligned_alloc(size_t alignment, size_t size) {
    return fails(size) ? NULL : remember(original_memalign(alignment, size));
}

UNCHECKED int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = aligned_alloc(alignment, size);
    return *block ? 0 : ENOMEM;
}

UNCHECKED void free(void *block) {
    forget(block);
    original_free(block);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
