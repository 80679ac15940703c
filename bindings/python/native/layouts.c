/* Reads where an array's elements lie: by the buffer protocol, by DLPack, or from NumPy. */
#include "native.h"

/* DLPack's DLTensor. Its strides count elements, and a dense array may have none. */
typedef struct dl_tensor {
    char *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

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

/* The start of NumPy's PyArrayObject, which is part of NumPy's C ABI. */
typedef struct numpy_array {
    PyObject head;
    char *data;
    int ndim;
    Py_ssize_t *shape, *strides;
    PyObject *base, *dtype;
    int flags;
} numpy_array;

enum { DL_READ_ONLY = 1, DL_COPIED = 2, NUMPY_WRITEABLE = 0x400 };

static bool copy_dl_tensor(const dl_tensor *x, bool read_only, array_layout *layout) {
    layout->address = (intptr_t)x->data + (int64_t)x->byte_offset;
    layout->read_only = read_only;
    layout->device = x->device_type;
    layout->dtype = x->code | x->bits << 8 | (int64_t)x->lanes << 16;
    layout->itemsize = (x->bits + 7) / 8;
    layout->ndim = x->ndim;
    int64_t dense_stride = 1;
    for (int i = Py_MIN(x->ndim, MOST_DIMS) - 1; i >= 0; i--) {
        layout->shape[i] = x->shape[i];
        layout->strides[i] = (x->strides ? x->strides[i] : dense_stride) * layout->itemsize;
        dense_stride *= x->shape[i];
    }
    return true;
}

bool read_dlpack(PyObject *array, PyObject *capsule, array_layout *layout) {
    const char *kind = PyCapsule_GetName(capsule);
    const void *content = kind ? PyCapsule_GetPointer(capsule, kind) : NULL;
    const dl_exchange *exchange = content;
    const dl_versioned *versioned = content;
    if (content && strcmp(kind, "dlpack_exchange_api") == 0 && exchange->major == 1) {
        dl_tensor x;
        return exchange->describe(array, &x) == 0 && copy_dl_tensor(&x, false, layout);
    }
    if (content && strcmp(kind, "dltensor_versioned") == 0 && versioned->major == 1) {
        return copy_dl_tensor(&versioned->tensor, versioned->flags & (DL_READ_ONLY | DL_COPIED),
                              layout);
    }
    if (content && strcmp(kind, "dltensor") == 0) {
        /* This older form cannot say whether an array is immutable, as JAX's are. */
        return copy_dl_tensor(content, true, layout);
    }
    return refuse(POSENC_ERROR_UNSUPPORTED, "%R is no capsule of DLPack 0 or 1", capsule);
}

static void copy_buffer(const Py_buffer *x, array_layout *layout) {
    layout->address = (intptr_t)x->buf;
    layout->read_only = x->readonly;
    layout->itemsize = x->itemsize;
    layout->ndim = x->ndim;
    for (int i = 0; i < x->ndim && i < MOST_DIMS; i++) {
        layout->shape[i] = x->shape[i];
        layout->strides[i] = x->strides[i];
    }
}

bool read_buffer(PyObject *array, array_layout *layout) {
    /* No format is asked for, since NumPy has none for ml_dtypes' types. */
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES) < 0) {
        return false;
    }
    copy_buffer(&buffer, layout);
    PyBuffer_Release(&buffer);
    return true;
}

/* The buffer protocol would double the time of a plan's run, and would not show the dtype. */
static void read_numpy(const numpy_array *x, bool written, array_layout *layout) {
    Py_buffer buffer = {.buf = x->data, .ndim = x->ndim, .shape = x->shape, .strides = x->strides};
    buffer.readonly = written && !(x->flags & NUMPY_WRITEABLE);
    copy_buffer(&buffer, layout);
    layout->dtype = (intptr_t)x->dtype;
}

static bool read_source(PyObject *array, PyObject *exporter, array_layout *layout) {
    if (PyBool_Check(exporter)) {
        read_numpy((const numpy_array *)array, exporter == Py_True, layout);
        return true;
    }
    PyObject *capsule = PyCallable_Check(exporter)
                            ? PyObject_CallFunctionObjArgs(exporter, array, NULL)
                            : Py_NewRef(exporter);
    bool done = capsule && read_dlpack(array, capsule, layout);
    Py_XDECREF(capsule);
    return done;
}

PyObject *read_layouts(PyObject *Py_UNUSED(module), PyObject *sources) {
    Py_ssize_t count = PyList_Size(sources), size = count * (Py_ssize_t)sizeof(array_layout);
    PyObject *bytes = count < 0 ? NULL : PyBytes_FromStringAndSize(NULL, size);
    array_layout *layouts = bytes ? memset(PyBytes_AsString(bytes), 0, (size_t)size) : NULL;
    for (Py_ssize_t i = 0; bytes && i < count; i++) {
        PyObject *source = PyList_GetItem(sources, i);
        if (!read_source(PyTuple_GetItem(source, 0), PyTuple_GetItem(source, 1), &layouts[i])) {
            Py_CLEAR(bytes);
        }
    }
    return bytes;
}
