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
    /* Channels that are not contiguous lie in runs. A call refuses them unless `takes_runs`. */
    int64_t run, run_stride;
    char takes_runs;
    PyObject *array;
} view;

enum { MOST_DIMS = 5 };

/* Where an array's elements lie. Python compares its bytes, and reads them as an array of int64. */
typedef struct array_layout {
    int64_t address, read_only;
    int64_t device, dtype; /* as DLPack numbers them, or 0 and the address of NumPy's dtype */
    int64_t itemsize, ndim;
    int64_t shape[MOST_DIMS], strides[MOST_DIMS]; /* of the first dimensions; strides in bytes */
} array_layout;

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

bool read_buffer(PyObject *array, array_layout *layout);
/* `capsule` is that of the array, which it does not consume, or that of an exchange table. */
bool read_dlpack(PyObject *array, PyObject *capsule, array_layout *layout);

PyObject *read_layouts(PyObject *module, PyObject *sources);
PyObject *make_view(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
