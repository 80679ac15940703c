/* The stand-in's device memory, which is the host's heap. */
#include "state.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Larger allocations are mapped, so that they cost only the pages that are touched. */
enum { MOST_HEAP_BYTES = 1 << 28 };

static struct allocation {
    struct allocation *next;
    char *start;
    size_t size;
    CUcontext context;
} * allocations;

static CUdeviceptr address_of(const struct allocation *allocation) {
    return (uintptr_t)allocation->start;
}

static struct allocation **find(CUdeviceptr address) {
    struct allocation **link = &allocations;
    while (*link && address - address_of(*link) >= (*link)->size) {
        link = &(*link)->next;
    }
    return link;
}

void show_device_memory(bool shown) {
    for (const struct allocation *at = allocations; at; at = at->next) {
        if (at->size <= MOST_HEAP_BYTES) {
            ASAN_UNPOISON_MEMORY_REGION(at->start, at->size);
            ASAN_POISON_MEMORY_REGION(at->start, shown ? 0 : at->size);
        }
    }
    (void)shown;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) {
    NEEDS(NO_CAPTURE)
    if (bytesize == 0) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    void *start = MAP_FAILED;
    if (bytesize > MOST_HEAP_BYTES) {
        start = mmap(NULL, bytesize, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    } else if (posix_memalign(&start, 256, bytesize) == 0) {
        memset(start, 0xcd, bytesize);
        ASAN_POISON_MEMORY_REGION(start, bytesize);
    }
    if (start == MAP_FAILED) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    struct allocation *added = malloc(sizeof *added);
    *added = (struct allocation){allocations, start, bytesize, current_context()};
    allocations = added;
    stand_in.live_objects++;
    *dptr = address_of(added);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr) {
    NEEDS(NO_CAPTURE)
    struct allocation **link = find(dptr);
    struct allocation *freed = *link;
    if (!freed || address_of(freed) != dptr) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (freed->size > MOST_HEAP_BYTES) {
        munmap(freed->start, freed->size);
    } else {
        free(freed->start);
    }
    *link = freed->next;
    free(freed);
    stand_in.live_objects--;
    return CUDA_SUCCESS;
}

/* One of `to` and `from` is NULL, and stands for `device`. */
static CUresult copy(void *to, const void *from, CUdeviceptr device, size_t bytes) {
    NEEDS(NO_CAPTURE)
    const struct allocation *in = *find(device);
    if (!in || bytes > in->size - (device - address_of(in))) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    char *at = in->start + (device - address_of(in));
    show_device_memory(true);
    memcpy(to ? to : at, from ? from : at, bytes);
    show_device_memory(false);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount) {
    return copy(NULL, srcHost, dstDevice, ByteCount);
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
    return copy(dstHost, NULL, srcDevice, ByteCount);
}

/* Devices have no access to each other's memory. */
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr) {
    NEEDS(CONTEXT)
    const struct allocation *in = *find(ptr);
    for (unsigned i = 0; i < numAttributes; i++) {
        switch (attributes[i]) {
        case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
            *(CUdeviceptr *)data[i] = in && in->context == current_context() ? ptr : 0;
            break;
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
            *(unsigned *)data[i] = in ? CU_MEMORYTYPE_DEVICE : 0;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
            *(CUdeviceptr *)data[i] = in ? address_of(in) : 0;
            break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
            *(size_t *)data[i] = in ? in->size : 0;
            break;
        default:
            return CUDA_ERROR_INVALID_VALUE;
        }
    }
    return CUDA_SUCCESS;
}
