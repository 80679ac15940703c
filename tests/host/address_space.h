/* Gigabytes of addresses, with memory behind only a few of them. */
#ifndef TESTS_HOST_ADDRESS_SPACE_H
#define TESTS_HOST_ADDRESS_SPACE_H

#include <stddef.h>

/* Pages that fault until they are opened. They live until end_case(). */
unsigned char *reserve(size_t size);

void open_pages(void *bytes, size_t size);

#endif
