/* Reads a DLPack capsule. The capsule is not consumed, so the memory lives as long as it does. */
#include "native.h"

/* DLPack's DLManagedTensorVersioned. */
typedef struct dl_versioned {
    uint32_t major, minor;
    void *context, (*deleter)(struct dl_versioned *);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

/* The start of DLPack's DLPackExchangeAPI, which describes an array without allocating. */
typedef struct dl_exchange {
    uint32_t major, minor;
    void *unused[4];
    int (*describe)(void *array, dl_tensor *tensor);
} dl_exchange;

enum { READ_ONLY = 1, COPIED = 2 };

bool open_dlpack(PyObject *capsule, PyObject *array, dl_tensor *tensor, bool *read_only) {
    const char *kind = PyCapsule_GetName(capsule);
    const void *content = kind ? PyCapsule_GetPointer(capsule, kind) : NULL;
    const dl_exchange *exchange = content;
    const dl_versioned *versioned = content;
    if (content && strcmp(kind, "dlpack_exchange_api") == 0 && exchange->major == 1 && array) {
        return exchange->describe(array, tensor) == 0;
    }
    if (content && strcmp(kind, "dltensor_versioned") == 0 && versioned->major == 1) {
        *tensor = versioned->tensor;
        *read_only = versioned->flags & (READ_ONLY | COPIED);
    } else if (content && strcmp(kind, "dltensor") == 0) {
        *tensor = *(const dl_tensor *)content;
        *read_only =
            true; /* This older form cannot say that an array is immutable, as JAX's are. */
    } else {
        refuse(POSENC_ERROR_UNSUPPORTED, "%R is no capsule of DLPack 0 or 1", capsule);
        return false;
    }
    return true;
}

static PyObject *tuple_of(const int64_t *values, int32_t count) {
    PyObject *tuple = PyTuple_New(values ? count : 0);
    for (int32_t i = 0; values && tuple && i < count; i++) {
        PyObject *value = PyLong_FromLongLong(values[i]);
        if (!value || PyTuple_SetItem(tuple, i, value) < 0) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

PyObject *read_dlpack(PyObject *Py_UNUSED(module), PyObject *capsule) {
    dl_tensor x;
    bool read_only = true;
    if (!open_dlpack(capsule, NULL, &x, &read_only)) {
        return NULL;
    }
    return Py_BuildValue("(KN)i(iii)NN", (unsigned long long)(uintptr_t)x.data + x.byte_offset,
                         PyBool_FromLong(read_only), x.device_type, x.code, x.bits, x.lanes,
                         tuple_of(x.shape, x.ndim), tuple_of(x.strides, x.ndim));
}
