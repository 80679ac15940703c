#include "pages.h"

#if defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <windows.h>

size_t page_size(void) {
    return 4096;
}

unsigned char *map_between_guards(size_t size) {
    unsigned char *start = VirtualAlloc(NULL, size + 2 * page_size(), MEM_RESERVE, PAGE_NOACCESS);
    return start ? VirtualAlloc(start + page_size(), size, MEM_COMMIT, PAGE_READWRITE) : NULL;
}

void unmap_with_guards(unsigned char *pages, size_t size) {
    (void)size;
    VirtualFree(pages - page_size(), 0, MEM_RELEASE);
}
#elif defined(__wasm__)
/* No page can fault here. A guard is a pattern instead, which shows stray writes but not reads. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE = 256, PATTERN = 0xa5 };

size_t page_size(void) {
    return PAGE;
}

unsigned char *map_between_guards(size_t size) {
    unsigned char *start = aligned_alloc(PAGE, size + 2 * PAGE);
    if (!start) {
        return NULL;
    }
    memset(start, PATTERN, PAGE);
    memset(start + PAGE + size, PATTERN, PAGE);
    return start + PAGE;
}

void unmap_with_guards(unsigned char *pages, size_t size) {
    for (size_t i = 0; i < PAGE; i++) {
        if ((pages - PAGE)[i] != PATTERN || pages[size + i] != PATTERN) {
            fail_at(HERE, "A guard of %zu bytes at %p was overwritten.", size, (void *)pages);
        }
    }
    free(pages - PAGE);
}
#else
#include <sys/mman.h>
#include <unistd.h>

size_t page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

unsigned char *map_between_guards(size_t size) {
    size_t page = page_size();
    unsigned char *start =
        mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED || mprotect(start + page, size, PROT_READ | PROT_WRITE) != 0) {
        return NULL;
    }
    return start + page;
}

void unmap_with_guards(unsigned char *pages, size_t size) {
    munmap(pages - page_size(), size + 2 * page_size());
}
#endif
