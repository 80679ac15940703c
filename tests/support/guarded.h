/* Memory between pages that fault, which lives until the test ends. */
#ifndef TESTS_SUPPORT_GUARDED_H
#define TESTS_SUPPORT_GUARDED_H

#include <stddef.h>

/* Every byte starts as this, which makes a NaN of each floating-point type. */
enum { UNTOUCHED_BYTE = 0xff };

/* Which end of a buffer touches its guard page. */
enum guard_side { GUARD_AFTER, GUARD_BEFORE };

void *guarded_memory(size_t size, enum guard_side side);

/* A copy that ends at a guard page, for the arrays that a call points to. */
void *guarded_copy(const void *bytes, size_t size);

struct span {
    unsigned char *bytes;
    size_t size;
};

/* The buffer that holds `address`, with up to 256 spare bytes on its unguarded side. */
struct span guarded_span_of(const void *address);

/* Frees all buffers. It is part of end_case(), which a long loop calls after each case. */
void free_guarded_memory(void);

#endif
