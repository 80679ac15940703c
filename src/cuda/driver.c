#include "cuda/driver.h"

#include <dlfcn.h>
#include <string.h>

#define LIBRARY "libcuda.so.1"
/* The argument is expanded first, so that cuMemAlloc is looked up as cuMemAlloc_v2. */
#define SYMBOL(name) #name
#define ENTRY(name) {SYMBOL(name), offsetof(penc_driver, name)},

posenc_status penc_driver_status(const penc_driver *driver, CUresult result, const char *name,
                                 posenc_error *error) {
    if (result == CUDA_SUCCESS) {
        return POSENC_OK;
    }
    if (result == CUDA_ERROR_STUB_LIBRARY) { /* which cannot name its own errors */
        return PENC_UNSUPPORTED(error,
                                "there is no CUDA driver: " LIBRARY " is the toolkit's stub");
    }
    const char *code = NULL;
    const char *meaning = NULL;
    driver->cuGetErrorName(result, &code);
    driver->cuGetErrorString(result, &meaning);
    return PENC_FAIL(error,
                     result == CUDA_ERROR_OUT_OF_MEMORY    ? POSENC_ERROR_MEMORY
                     : result == CUDA_ERROR_INVALID_HANDLE ? POSENC_ERROR_INVALID
                     : result == CUDA_ERROR_NO_DEVICE      ? POSENC_ERROR_UNSUPPORTED
                                                           : POSENC_ERROR_DEVICE,
                     "the CUDA driver's %s failed with %s (%d): %s", name,
                     code ? code : "an unknown error", (int)result,
                     meaning ? meaning : "it gives no reason");
}

posenc_status penc_open_driver(penc_driver *driver, posenc_error *error) {
    static const struct {
        const char *symbol;
        size_t offset;
    } entries[] = {PENC_DRIVER_FUNCTIONS(ENTRY)};
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return PENC_UNSUPPORTED(error, "there is no CUDA driver: %s", dlerror());
    }
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
        void *function = dlsym(library, entries[i].symbol);
        if (!function) {
            return PENC_UNSUPPORTED(error, "the CUDA driver is too old: " LIBRARY " lacks %s",
                                    entries[i].symbol);
        }
        memcpy((char *)driver + entries[i].offset, &function, sizeof function);
    }
    /* A driver runs the machine code of any toolkit of its own major release. */
    int version = 0;
    PENC_TRY(PENC_DRIVE(driver, error, cuDriverGetVersion, &version));
    if (version / 1000 < CUDA_VERSION / 1000) {
        return PENC_UNSUPPORTED(error,
                                "the CUDA driver is too old: it serves CUDA %d.%d, and this build "
                                "of libposenc-cuda needs %d.0",
                                version / 1000, version % 1000 / 10, CUDA_VERSION / 1000);
    }
    return PENC_DRIVE(driver, error, cuInit, 0);
}
