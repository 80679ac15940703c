/* What the files of posenc._native share. posenc/_native.pyi describes the module to Python. */
#ifndef POSENC_NATIVE_H
#define POSENC_NATIVE_H

#include <Python.h>

#include <posenc/common.h>
#include <stdbool.h>
#include <string.h>

/* A type of the library's headers. declarations.inc lists them all. */
typedef struct c_type {
    enum { OPAQUE_TYPE, INTEGER, REAL, TEXT, POINTER, STRUCT } kind;
    size_t size;
    const struct c_type *target;  /* of a pointer */
    const struct c_field *fields; /* of a struct; the last has no name */
} c_type;

typedef struct c_field {
    const char *name;
    const c_type *type;
    size_t offset;
} c_field;

/* An argument or a result. */
typedef union c_value {
    int32_t int32;
    int64_t int64;
    size_t size;
    double real;
    void *pointer;
} c_value;

/* The memory that a call's arguments point to, as a list that is freed after the call. */
typedef struct block {
    struct block *next;
    c_value data[];
} block;

typedef struct view {
    PyObject head;
    posenc_tensor tensor;
    /* Where channels are not contiguous, they lie in runs. Only a view marked for that may have
     * any. */
    int64_t run, run_stride;
    char takes_runs;
    PyObject *array;
} view;

/* DLPack's DLTensor. Its strides count elements. */
typedef struct dl_tensor {
    char *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

extern const c_type type_posenc_tensor;
extern PyType_Spec view_spec;
extern PyTypeObject *view_type;

/* Raises the exception for a status, and returns NULL. */
PyObject *refuse(posenc_status status, const char *format, ...);

/* Returns zeroed values, in which each growing struct has its size. */
void *allocate(const c_type *type, size_t count, block **blocks);
/* Writes a Python value to zeroed memory as a C type. Failing that, it raises and returns false. */
bool store(const char *name, const c_type *type, PyObject *value, void *to, block **blocks);
PyObject *load(const c_type *type, const void *from);

/* Reads a DLPack capsule, or asks the capsule of an exchange table about `array`. */
bool open_dlpack(PyObject *capsule, PyObject *array, dl_tensor *tensor, bool *read_only);

PyObject *view_buffer(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *view_dlpack(PyObject *module, PyObject *const *arguments, Py_ssize_t count);
PyObject *read_dlpack(PyObject *module, PyObject *capsule);

#endif
