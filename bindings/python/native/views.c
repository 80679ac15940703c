/* Describes an array as a posenc_tensor, by the letters that spell its dimensions. */
#include "native.h"

#include <structmember.h>

#define MEMBER(name, type)                                                                         \
    { #name, type, offsetof(view, tensor.name), 0, NULL }

static PyMemberDef members[] = {
    MEMBER(dtype, T_INT),
    MEMBER(batch, T_LONGLONG),
    MEMBER(seq, T_LONGLONG),
    MEMBER(heads, T_LONGLONG),
    MEMBER(dim, T_LONGLONG),
    MEMBER(batch_stride, T_LONGLONG),
    MEMBER(seq_stride, T_LONGLONG),
    MEMBER(head_stride, T_LONGLONG),
    {"run", T_LONGLONG, offsetof(view, run), READONLY, NULL},
    {"run_stride", T_LONGLONG, offsetof(view, run_stride), READONLY, NULL},
    {"takes_runs", T_BOOL, offsetof(view, takes_runs), 0, NULL},
    {"array", T_OBJECT, offsetof(view, array), READONLY, NULL},
    {0},
};

static void release(PyObject *self) {
    Py_XDECREF(((view *)self)->array);
    PyObject_Free(self);
    Py_DECREF(view_type);
}

static PyType_Slot slots[] = {
    {Py_tp_dealloc, __extension__(void *) release}, {Py_tp_members, members}, {0}};
PyType_Spec view_spec = {"posenc._native.View", sizeof(view), 0, Py_TPFLAGS_DEFAULT, slots};
PyTypeObject *view_type;

/* Both ways to make a view begin with these arguments. */
enum { NAME, ARRAY, DIMS, DTYPE, SHARED_ARGUMENTS };

/* Returns a letter for each dimension. Dims such as ".bsd" may lose their first letters. */
static const char *letters_of(PyObject *name, PyObject *dims, int ndim) {
    const char *letters = dims == Py_None ? "sd" : PyUnicode_AsUTF8AndSize(dims, NULL);
    if (!letters) {
        return NULL;
    }
    int count = (int)strlen(letters);
    if (letters[0] == '.' && ndim < count) {
        return letters + count - ndim;
    }
    if (ndim != count || letters[0] == '.') {
        bool given = dims != Py_None && letters[0] != '.';
        refuse(POSENC_ERROR_INVALID,
               given ? "%U has %d dimensions, and so is not %R"
                     : "%U has %d dimensions, so give dims, such as 'bshd', 'bhsd' or 'shd'",
               name, ndim, dims);
        return NULL;
    }
    return letters;
}

static PyObject *new_view(PyObject *const *arguments, const Py_buffer *memory) {
    static const char axes[] = "bshdx"; /* With an x, d counts runs of x channels. */
    PyObject *name = arguments[NAME];
    const char *letters = letters_of(name, arguments[DIMS], memory->ndim);
    if (!letters) {
        return NULL;
    }
    int64_t sizes[] = {1, 1, 1, 1, 1}, strides[] = {0, 0, 0, 0, 1};
    bool empty = false, aligned = (uintptr_t)memory->buf % (size_t)memory->itemsize == 0;
    for (int i = 0; i < memory->ndim; i++) {
        const char *axis = strchr(axes, letters[i]);
        if (!axis || strchr(letters, letters[i]) != letters + i) {
            return refuse(POSENC_ERROR_INVALID,
                          "dims is '%s'; it must be distinct letters of 'bshd'", letters);
        }
        sizes[axis - axes] = memory->shape[i];
        if (memory->shape[i] != 1) { /* Libraries give any stride to an axis of one entry. */
            strides[axis - axes] = memory->strides[i] / memory->itemsize;
            aligned &= memory->strides[i] % memory->itemsize == 0;
        }
        empty |= memory->shape[i] == 0;
    }
    if (!empty && !aligned) {
        return refuse(POSENC_ERROR_INVALID,
                      "%U is not aligned to its elements, as can happen in a memory-mapped "
                      "checkpoint; copy() or clone() it",
                      name);
    }
    if (!empty && strides[4] != 1) {
        return refuse(POSENC_ERROR_INVALID, "%U has runs whose channels are apart", name);
    }
    bool has_runs = !empty && sizes[3] > 1 && strides[3] != sizes[4];
    int32_t dtype = (int32_t)PyLong_AsLong(arguments[DTYPE]);
    view *result = PyErr_Occurred() ? NULL : PyObject_New(view, view_type);
    if (result) {
        result->tensor = (posenc_tensor){
            memory->buf,         dtype,      0,          sizes[0],  sizes[1], sizes[2],
            sizes[3] * sizes[4], strides[0], strides[1], strides[2]};
        result->run = has_runs ? sizes[4] : 0;
        result->run_stride = has_runs ? strides[3] : 0;
        result->takes_runs = false;
        result->array = Py_NewRef(arguments[ARRAY]);
    }
    return (PyObject *)result;
}

PyObject *view_buffer(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    enum { WRITES = SHARED_ARGUMENTS, COUNT };
    /* No format is asked for, since NumPy has none for ml_dtypes' types. */
    Py_buffer memory;
    if (count != COUNT || PyObject_GetBuffer(arguments[ARRAY], &memory, PyBUF_STRIDES) < 0) {
        return count != COUNT ? PyErr_Format(PyExc_TypeError, "it takes %d arguments", COUNT)
                              : NULL;
    }
    PyObject *result = memory.readonly && arguments[WRITES] == Py_True
                           ? refuse(POSENC_ERROR_INVALID, "%U is read-only", arguments[NAME])
                           : new_view(arguments, &memory);
    PyBuffer_Release(&memory);
    return result;
}

PyObject *view_dlpack(PyObject *Py_UNUSED(module), PyObject *const *arguments, Py_ssize_t count) {
    enum { CAPSULE = SHARED_ARGUMENTS, STORAGE_BYTES, STORAGE_OFFSET, COUNT };
    dl_tensor x;
    bool read_only = false;
    if (count != COUNT || !open_dlpack(arguments[CAPSULE], arguments[ARRAY], &x, &read_only)) {
        return count != COUNT ? PyErr_Format(PyExc_TypeError, "it takes %d arguments", COUNT)
                              : NULL;
    }
    /* A sixth dimension is refused before it is read, since it repeats a letter. */
    Py_ssize_t shape[5], strides[5], size = (x.bits + 7) / 8;
    Py_ssize_t room = PyLong_AsSsize_t(arguments[STORAGE_BYTES]);
    Py_ssize_t end = (PyLong_AsSsize_t(arguments[STORAGE_OFFSET]) + 1) * size;
    bool empty = false;
    for (int i = 0; i < x.ndim && i < 5; i++) {
        shape[i] = (Py_ssize_t)x.shape[i];
        strides[i] = (Py_ssize_t)x.strides[i] * size;
        end += (shape[i] - 1) * strides[i];
        empty |= shape[i] == 0;
    }
    if (end > room && !empty) {
        return refuse(POSENC_ERROR_RANGE, "%U reaches outside the %zd bytes of its buffer",
                      arguments[NAME], room);
    }
    Py_buffer memory = {.buf = x.data + x.byte_offset,
                        .itemsize = size,
                        .ndim = x.ndim,
                        .shape = shape,
                        .strides = strides};
    return new_view(arguments, &memory);
}
