#include "address_space.h"

#include "support/support.h"

#include <sys/mman.h>
#include <unistd.h>

static void unmap(void *object) {
    const struct span *span = object;
    munmap(span->bytes, span->size);
}

unsigned char *reserve(size_t size) {
    void *bytes = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED) {
        skip_because("%zu bytes of address space are not to be had", size);
    }
    destroy_later(unmap, guarded_copy(&(struct span){bytes, size}, sizeof(struct span)));
    return bytes;
}

void open_pages(void *bytes, size_t size) {
    size_t lead = (uintptr_t)bytes % (uintptr_t)sysconf(_SC_PAGESIZE);
    assert_int_equal(mprotect((char *)bytes - lead, size + lead, PROT_READ | PROT_WRITE), 0);
}
