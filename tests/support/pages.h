/* Whole pages between two that fault, from each system that the tests run on. */
#ifndef TESTS_SUPPORT_PAGES_H
#define TESTS_SUPPORT_PAGES_H

#include <stddef.h>

size_t page_size(void);

/* `size` is a multiple of the page size. Returns NULL if there is no memory. */
unsigned char *map_between_guards(size_t size);
void unmap_with_guards(unsigned char *pages, size_t size);

#endif
